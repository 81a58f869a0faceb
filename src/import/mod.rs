//! Scene files and level files, read into the `Scene` message.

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
pub use disk::{SceneFile, annotate, read_scenes};
pub use sources::{read_area_source, read_scene_sources};
#[cfg(feature = "server")]
pub use {
    common::text::decode,
    disk::{LoadedScene, SceneReader, is_level_json, name_clash, read_file_of_scenes},
    document::{Syntax, parse_json},
    listing::{ListedFile, list_files, real_path},
    readers::LevelFormat,
    scene_writer::write_scene,
};
