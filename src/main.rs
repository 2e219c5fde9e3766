fn main() -> std::process::ExitCode {
    // ONNX Runtime reports to its makers unless this is set before it loads.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    leadsman::cli::main()
}
