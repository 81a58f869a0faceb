//! Scenes that compile to walk boxes.

mod cases;
mod matches;
mod properties;
mod rounding;
