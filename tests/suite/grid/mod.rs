//! Scenes that compile to a flat grid of cells.

mod cases;
mod characters;
mod drawing;
mod matches;
mod movingai;
mod properties;
mod slides;
