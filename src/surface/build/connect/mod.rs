//! TODO

pub mod cracks;
pub mod join;
pub mod narrows;
pub mod steps;
