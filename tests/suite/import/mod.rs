//! Reading scene files and level files.

mod files;
mod level_data;
mod levels;
mod tiled;
