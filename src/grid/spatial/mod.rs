//! TODO

pub mod axes;
pub mod escape;
pub mod line_of_sight;
pub mod nearest;
pub mod sweep;
