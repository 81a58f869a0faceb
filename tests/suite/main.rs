//! Tests of the public API. They are one program, so that they link once.

#[cfg(feature = "server")]
mod bad_input;
mod cases;
mod characters;
#[cfg(feature = "server")]
mod command_line;
mod drawing;
mod files;
#[cfg(feature = "server")]
mod grpc;
mod matches;
mod movingai;
mod properties;
mod support;
mod writes;
