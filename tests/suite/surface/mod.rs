//! Scenes of floors, ramps and walls in three dimensions.

mod cases;
mod edges;
mod files;
mod passages;
mod properties;
mod solids;
mod stairs;
