//! TODO

pub mod funnel;
pub mod polyanya;
pub mod problem;
pub mod reach;
pub mod refract;
pub mod weighted;
