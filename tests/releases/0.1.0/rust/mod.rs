//! Uses every public Rust item of release 0.1.0. It is compiled and never run.

mod actor;
mod messages;
mod navigator;
#[cfg(feature = "server")]
mod server;
