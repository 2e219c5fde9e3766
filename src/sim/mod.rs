//! A stand-in Signal K server, and the made-up boat that it can play.

pub mod demo;
mod model;
mod server;

pub use server::{Programme, serve};
