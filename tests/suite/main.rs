//! Tests of the public API, in folders named after the modules of `src/`. They are one program, so that they
//! link once.

mod actor;
mod calls;
#[cfg(feature = "server")]
mod cli;
mod crowd;
mod grid;
mod import;
mod mesh;
mod navigator;
mod query;
mod releases;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod store;
mod support;
mod surface;
