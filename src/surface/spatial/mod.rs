//! The geometric queries, which need no path search.
//!
//! `raycast` follows a straight line from floor to floor by grid traversal (Amanatides and Woo, 1987), and tests it
//! against the barriers and obstacles listed on each. Line of sight, moves and smoothing are all made of it.
//! `nearest` finds legal points near one that may not be legal: by the quadtree, or by a best-first flood where the
//! way there must cross no wall.

pub mod nearest;
pub mod raycast;
mod sweep;
