//! TODO

pub mod nearest;
pub mod raycast;
