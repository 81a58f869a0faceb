//! Scene files and level files, read into the `Scene` message.

mod disk;
mod document;
mod level;
mod sources;
mod text;
mod walkers;

pub use disk::{SceneFile, read_scenes};
pub use sources::{read_area_source, read_scene_sources};
