//! Models: their files, the runtime that runs them, and the sessions. Nothing here knows of boats.

mod encoder;
mod files;
mod runtime;

pub use encoder::Encoder;
pub use files::{Cache, MANIFEST, Model, hex, progress};

/// Loading a model frees tens of megabytes, which glibc would otherwise keep.
#[allow(unsafe_code)]
pub fn return_freed_memory() {
    // SAFETY: it takes no pointers, and any thread may call it at any time.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
