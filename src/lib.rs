//! Answers a skipper's questions from the boat's Signal K server. `docs/architecture.md` has the map.

#![deny(unsafe_code)]

pub mod agent;
pub mod assistant;
pub mod board;
pub mod boat;
pub mod cli;
pub mod config;
pub mod eval;
pub mod gate;
pub mod inference;
mod lines;
pub mod measure;
pub mod serve;
pub mod signalk;
pub mod sim;
pub mod speech;
pub mod store;
pub mod tools;
pub mod vessel;
pub mod voice;
