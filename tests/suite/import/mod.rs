//! Reading scene files and level files.

mod doubts;
mod files;
mod gltf;
mod level_data;
mod levels;
mod tiled;
