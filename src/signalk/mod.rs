//! The wire: Signal K's messages, stream, discovery, access requests and recordings.

pub mod access;
pub mod discovery;
pub mod message;
pub mod recording;
mod server;
pub mod stream;

pub use server::{Address, Server, http_client};
