//! Scenes of floors, ramps and walls in three dimensions.

mod cases;
mod edges;
mod files;
mod properties;
mod solids;
