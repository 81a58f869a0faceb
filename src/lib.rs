//! A navigation service for games: routes, legal points and drop targets on cached grids.
//!
//! [`Navigator`] answers in process the same requests that the server answers over gRPC, and an
//! [`Actor`] follows the routes of either.
//!
//! ```
//! use footpath::proto::{Outcome, Point, PutSceneRequest, RouteRequest};
//! use footpath::{Limits, Navigator, read_scenes};
//!
//! let navigator = Navigator::new();
//! for file in read_scenes(["scenes"], &Limits::default())? {
//!     navigator.put_scene(PutSceneRequest { scene: Some(file.scene), ..Default::default() })?;
//! }
//! let route = navigator.route(&RouteRequest {
//!     scene: "playground".into(),
//!     start: Some(Point::new(150.0, 400.0)),
//!     goal: Some(Point::new(700.0, 400.0)),
//!     ..Default::default()
//! })?;
//! assert_eq!(route.outcome(), Outcome::Complete);
//! # Ok::<(), footpath::Error>(())
//! ```
//!
//! The default feature `server` adds the `server` module, the gRPC clients and the command line.
//! Without it the crate depends on neither tokio nor tonic.
//!
//! # Compatibility
//!
//! Messages gain fields, so build requests and scenes with `..Default::default()`. Responses, enums,
//! oneofs, [`Limits`] and [`Error`] are `#[non_exhaustive]`. These may change in any release: the
//! versions of the re-exported `prost` and `tonic`, whether a message derives `Copy`, `Eq` or `Hash`,
//! and whether a literal that names every field of a message compiles.

pub mod actor;
mod backend;
mod calls;
#[cfg(feature = "server")]
mod cli;
mod crowd;
mod error;
mod field;
mod geom;
mod grid;
mod import;
mod limits;
mod mesh;
mod navigator;
#[cfg(feature = "server")]
mod panics;
pub mod proto;
mod query;
mod scene;
mod search;
#[cfg(feature = "server")]
pub mod server;
mod sort;
#[cfg(feature = "server")]
mod store;
mod surface;
mod watchdog;

pub use actor::Actor;
// This is only for the package's own `main`, and is no part of the API.
#[cfg(feature = "server")]
#[doc(hidden)]
pub use cli::run as __run_command_line;
pub use error::Error;
pub use import::{SceneFile, read_scenes};
pub use limits::Limits;
pub use navigator::Navigator;
pub use prost;
#[cfg(feature = "server")]
pub use tonic;
