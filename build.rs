//! Embeds every file of `models/phrasings`, so that a new subject needs no line of code.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=models/phrasings");
    let mut files =
        fs::read_dir("models/phrasings")?.map(|entry| entry?.path().canonicalize()).collect::<io::Result<Vec<_>>>()?;
    files.sort();
    let entry = |file: &Path| format!("({:?}, include_str!({file:?})),", file.file_stem().unwrap_or_default());
    let entries: String = files.iter().map(|file| entry(file)).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("phrasings.rs"), format!("&[{entries}]"))
}
