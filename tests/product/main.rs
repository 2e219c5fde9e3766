//! Tests of the binary as its users run it. One crate, so that it links once.

mod graded;
mod made_up;
mod support;
