//! TODO

pub mod barrier;
pub mod clip;
pub mod convex;
pub mod csr;
