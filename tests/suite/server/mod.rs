//! The server, over real sockets.

mod access;
mod bad_input;
mod grpc;
#[cfg(unix)]
mod operating;
mod origins;
mod protocols;
mod watching;
