//! Scenes that compile to walk boxes.

mod cases;
mod properties;
mod rounding;
