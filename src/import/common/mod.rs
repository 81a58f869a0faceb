//! What the readers share.

pub mod canvas;
pub mod editor_json;
pub mod files;
pub mod level;
pub mod parse_error;
pub mod selectors;
pub mod text;
