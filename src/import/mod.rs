//! Scene files and level files, read into the `Scene` message.

mod disk;
mod document;
mod level;
mod obj;
mod sources;
mod text;
mod walkers;
#[cfg(feature = "server")]
mod writing;

pub use disk::{SceneFile, read_scenes};
pub use sources::{read_area_source, read_scene_sources};
#[cfg(feature = "server")]
pub use {
    disk::{Listed, list_files, name_clash, read_scene, real_path},
    document::Syntax,
    text::decode,
    writing::write_scene,
};
