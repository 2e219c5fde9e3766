//! The daemon, and its thin adapters. Each turns its protocol into a [`Request`] for the one [`Desk`].

pub mod appliance;
mod bridge;
mod chat;
mod client;
mod daemon;
mod desk;
mod door;
mod guard;
mod http;
pub mod mcp;
mod page;
mod protocol;
pub mod socket;
mod wyoming;

pub use client::{Client, Via};
pub use daemon::{run, stop_signal};
pub use desk::Desk;
pub use guard::Token;
pub use protocol::{About, Form, Reply, Request, WatchOrder};
