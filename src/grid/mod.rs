//! The grid back end: compiling a walk area, and the geometric questions that queries are made of.
//!
//! A [`Grid`] is compiled once. An [`Overlay`] lays a match over it and gives each query its ground,
//! on which a reach from a start finds paths.

mod backend;
mod bitmap;
mod build;
mod ground;
mod index;
mod overlay;
mod path;
mod picture;
mod search;
mod spatial;
mod summary;

use crate::backend::rules::Rules;
use crate::geom::{Cell, Frame};
use crate::scene::{Link, Terrain};
use bitmap::planes::Planes;
use build::clearance::Clearance;
use build::conditional_shapes::ConditionalShapes;
use build::islands::{Island, Islands};
use index::Index;
pub use overlay::Overlay;

/// A walk area compiled for one profile, with every cell open that any flags could open. It never
/// changes, so any number of matches can share it.
#[derive(Debug)]
pub struct Grid {
    pub frame: Frame,
    /// Those that the profile may use.
    links: Vec<Link>,
    rules: Rules,
    clearance: Clearance,
    /// The cells whose centre is legal.
    open: Planes,
    open_cells: u32,
    /// The cells that the profile can enter, if its radius makes those more than the open ones.
    enterable: Option<Planes>,
    /// For each cell when no shape that depends on a flag is there; empty if the rules do not need it.
    terrain: Vec<Terrain>,
    conditional_shapes: ConditionalShapes,
    islands: Islands,
    /// For uniform ground, unless it would be too large.
    index: Option<Index>,
    warnings: Vec<String>,
}

impl Grid {
    pub fn size_in_bytes(&self) -> usize {
        let warnings: usize = self.warnings.iter().map(String::len).sum();
        let planes: usize = self.enterable.iter().chain([&self.open]).map(Planes::size_in_bytes).sum();
        let parts = self.islands.size_in_bytes() + self.conditional_shapes.size_in_bytes() + self.terrain.len();
        size_of::<Self>()
            + size_of_val(&*self.links)
            + warnings
            + planes
            + parts
            + self.index.as_ref().map_or(0, Index::size_in_bytes)
    }

    /// The cells that the profile can enter.
    #[inline]
    fn enterable(&self) -> &Planes {
        self.enterable.as_ref().unwrap_or(&self.open)
    }

    /// The island of an open cell. Flags and obstacles can split islands, but never join them.
    #[inline]
    fn island(&self, cell: Cell) -> Island {
        self.islands.of(&self.open.rows, cell)
    }
}
