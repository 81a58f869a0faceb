//! Answers the geometric questions that need no path search. Each file reads the ground's bitmaps directly.
//!
//! - [`line_of_sight`] tests a segment against the cells that it touches, a row at a time. Searches,
//!   smoothing and sweeps all rest on it.
//! - [`sweep`] finds where a straight move is stopped, by bisection on that test.
//! - [`steps`] reads a slanted or round wall from its cells, so that a stopped move can slide along it.
//! - [`place`] finds the node that a point can walk straight to.
//! - [`nearest`] finds the open cell or the middle of a narrow place that is nearest to a point, for snapping.
//! - [`axes`] finds the ground in a point's own row and column.
//! - [`escape`] finds the way out from under an obstacle, with a best-first search that crosses no wall.

pub mod axes;
pub mod escape;
pub mod line_of_sight;
pub mod nearest;
pub mod place;
pub mod steps;
pub mod sweep;
