//! The server, over real sockets.

mod access;
mod bad_input;
mod bindings;
mod compression;
mod grpc;
#[cfg(unix)]
mod operating;
mod origins;
mod protocols;
#[cfg(unix)]
mod stalling;
mod watching;
