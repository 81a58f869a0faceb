//! Scenes of floors, ramps and walls in three dimensions.

mod cases;
mod edges;
mod fast;
mod files;
mod nooks;
mod passages;
mod properties;
mod solids;
mod stairs;
mod tiles;
