//! Models: their files, the runtime that runs them, and the sessions. Nothing here knows of boats.

mod encoder;
mod files;
mod runtime;

pub use encoder::Encoder;
pub use files::{Cache, MANIFEST, Model, hex, progress};
