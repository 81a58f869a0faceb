//! Tests of the public API. They are one program, so that they link once.

#[cfg(feature = "server")]
mod access;
mod actor;
#[cfg(feature = "server")]
mod bad_input;
mod box_cases;
mod box_properties;
mod cases;
mod characters;
#[cfg(feature = "server")]
mod command_line;
mod contract;
mod drawing;
mod files;
#[cfg(feature = "server")]
mod grpc;
mod level_data;
mod levels;
#[cfg(feature = "server")]
mod managing;
mod matches;
mod movingai;
#[cfg(all(feature = "server", unix))]
mod operating;
#[cfg(feature = "server")]
mod origins;
mod properties;
#[cfg(feature = "server")]
mod protocols;
#[cfg(feature = "server")]
mod reloading;
#[cfg(feature = "server")]
mod rendering;
#[cfg(all(feature = "server", unix))]
mod replicas;
#[cfg(all(feature = "server", unix))]
mod sqlite;
#[cfg(all(feature = "server", unix))]
mod stores;
mod support;
mod surface_cases;
mod surface_edges;
mod surface_files;
mod surface_properties;
mod tiled;
#[cfg(feature = "server")]
mod watching;
mod windows;
mod writes;
