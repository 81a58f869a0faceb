//! The back end for surfaces: a grid with several floors in a column.
//!
//! The cells say which ground adjoins which, and are what is searched. Heights come from the facets themselves, and
//! walls and edges are barriers that lie where the geometry has them, so neither shows the cells' stair-steps.

mod backend;
mod build;
mod geometry;
mod ground;
mod heightfield;
mod overlay;
mod path;
mod picture;
mod search;
mod spatial;

use crate::backend::rules::Rules;
use crate::scene::{Build, Link};
use heightfield::Floors;
use heightfield::barrier_lists::Fences;
use heightfield::islands::Islands;
use heightfield::quadtree::Pyramid;
pub use overlay::Overlay;
use search::links::Hops;
use search::subgoal_graph::Index;

/// A walk area compiled for one profile and one set of flags.
#[derive(Debug)]
pub struct Surface {
    floors: Floors,
    fences: Fences,
    rules: Rules,
    build: Build,
    /// Those that the profile may use.
    links: Vec<Link>,
    hops: Hops,
    islands: Islands,
    pyramid: Pyramid,
    index: Option<Index>,
    warnings: Vec<String>,
}

impl Surface {
    pub fn size_in_bytes(&self) -> usize {
        let ground = self.floors.size_in_bytes() + self.fences.size_in_bytes() + size_of_val(self.hops.all());
        let guides = self.islands.size_in_bytes() + self.pyramid.size_in_bytes();
        let index = self.index.as_ref().map_or(0, Index::size_in_bytes);
        size_of::<Self>() + size_of_val(&*self.links) + ground + guides + index
    }
}
