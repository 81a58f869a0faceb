//! What the readers of level files share. Nothing here imports a reader.
//!
//! A reader is given the `ReadOptions` of `level`, and fetches any further files through `files`. It turns bytes
//! into text with `text`. `selectors` decide which tiles, objects or colours matter, and `canvas` collects those into a
//! `Level`. For a 3D level, `triangles` does that. A reader that fails returns the error of `parse_error`.

pub mod canvas;
pub mod files;
pub mod level;
pub mod parse_error;
pub mod selectors;
pub mod text;
pub mod triangles;
