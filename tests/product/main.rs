//! Tests of the binary as its users run it. One crate, so that it links once.

mod board;
mod cloud;
mod conversation;
mod daemon;
mod eval;
mod field_reports;
mod first_use;
mod graded;
mod guard;
mod history;
mod judgements;
mod language;
mod made_up;
mod properties;
mod puppet;
mod real_server;
mod servers;
mod stand_in;
mod store;
mod stream;
mod support;
mod surfaces;
mod survival;
mod verbs;
mod voice;
mod wire;
