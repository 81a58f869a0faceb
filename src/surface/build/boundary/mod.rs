//! TODO

pub mod clutter;
pub mod spread;
pub mod trace;
pub mod weld;
