use std::io::Write;
use std::process::ExitCode;

fn main() {
    // ONNX Runtime reports to its makers unless this is set before it loads.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    // Each further arena keeps megabytes of its own.
    // SAFETY: it takes no pointers.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
    let has_failed = leadsman::cli::main() != ExitCode::SUCCESS;
    _ = std::io::stdout().flush();
    // An ordinary exit runs ONNX Runtime's destructors, which crashes a thread that is still loading a model.
    // SAFETY: it ends the process, and all that must be written has been.
    unsafe { libc::_exit(has_failed.into()) }
}
