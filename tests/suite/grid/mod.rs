//! Scenes that compile to a flat grid of cells.

mod cases;
mod characters;
mod drawing;
mod fast;
mod matches;
mod movingai;
mod narrow;
mod properties;
mod rounding;
mod slides;
