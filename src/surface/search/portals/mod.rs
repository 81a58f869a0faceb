//! The fast search on surfaces: hierarchical pathfinding (HPA*; Botea, Müller and Schaeffer, 2004) over the tiles, with landmarks.
//!
//! 1. `tile_portals` chooses each tile's portals, and finds the ways to them with the shared [solver](crate::search::portals).
//!    That depends on no other tile, so it is shared and replaced together with the tile.
//! 2. `graph` numbers the portals of the tiles that no flag touches, and measures the landmarks.
//! 3. `query` searches from portal to portal, and by single steps in *live* tiles, such as those of `round_start`. `refine` turns its
//!    path into runs of steps.
//! 4. `straighten` takes out the detours that the path made to pass through portals.
//!
//! In this graph a step costs the mean of its two floors, so that it costs the same both ways.

pub mod graph;
pub mod query;
mod refine;
mod round_start;
mod straighten;
pub mod tile_portals;
