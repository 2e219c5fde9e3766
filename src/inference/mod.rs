//! Models: their files, the runtime that runs them, and the sessions. Nothing here knows of boats.

mod convert;
mod encoder;
mod files;
pub mod language;
mod manifest;
mod runtime;

pub use encoder::Encoder;
pub use files::{Cache, hex, progress};
pub use manifest::{MANIFEST, Model};

pub fn unit_length(vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.into_iter().map(|value| value / length).collect()
}

/// Loading a model or answering a long query frees tens of megabytes, which glibc would otherwise keep.
#[allow(unsafe_code)]
pub fn return_freed_memory() {
    // SAFETY: it takes no pointers, and any thread may call it at any time.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
