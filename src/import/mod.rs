//! Reads scene files and level files into the `Scene` message.
//!
//! A *scene file* is that message written as TOML or JSON. A *level file* is in another tool's format, such as
//! Tiled's or OBJ, and a [`Level`](common::level::Level) is what has been read from one. Data passes through the
//! parts in this order:
//!
//! 1. `listing` turns the paths that a user gave into a list of files.
//! 2. `disk` reads each file. `file_kind` tells it whether a `.json` or `.toml` file is a scene, a level or
//!    neither.
//! 3. `document` parses a scene file. The server reads its JSON requests with it too.
//! 4. `sources` replaces each walk area's `source` by the contents of the level file that it names. A request that
//!    brings its own files enters here.
//! 5. `readers` has one reader for each level format, and `common` holds what they share.
//!
//! The message then goes to [`crate::scene`] to be validated. `scene_writer` goes the other way, from a message to
//! a scene file.

mod common;
mod disk;
mod document;
mod file_kind;
mod listing;
mod readers;
#[cfg(feature = "server")]
mod scene_writer;
mod sources;

pub use common::files::{FileLoader, RequestFiles};
pub use common::level::{Diagnostics, SceneSettings};
pub use common::parse_error::ParseError;
pub use disk::{SceneFile, annotate, read_scenes};
pub use document::Document;
pub use sources::{Readers, read_area_source, read_scene_sources};
#[cfg(feature = "server")]
pub use {
    common::text::decode,
    disk::{LoadedScene, SceneReader, is_level_file, is_level_json, name_clash, read_file_of_scenes},
    document::Syntax,
    listing::{ListedFile, list_files, real_path},
    scene_writer::write_scene,
};
