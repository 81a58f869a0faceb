//! Scene files and level files, read into the `Scene` message.

mod canvas;
mod cells;
mod disk;
mod document;
mod files;
mod json;
mod ldtk;
mod level;
mod listing;
mod obj;
mod png;
mod selectors;
mod sniff;
mod sources;
mod text;
mod tiled;
mod walkers;
#[cfg(feature = "server")]
mod writing;

pub use disk::{SceneFile, annotate, read_scenes};
pub use files::{Enclosed, Library};
pub use level::{Remarks, Target};
pub use sources::{read_area_source, read_scene_sources};
#[cfg(feature = "server")]
pub use {
    disk::{Found, Reading, is_level_json, name_clash, read_file_of_scenes},
    document::{Syntax, parse_json},
    level::LevelFormat,
    listing::{Listed, list_files, real_path},
    text::decode,
    writing::write_scene,
};
