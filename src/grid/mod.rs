//! The grid back end, for walk areas that are made of square cells.
//!
//! A query passes through the folders in this order:
//!
//! 1. `build` compiles a walk area for one profile into a [`Grid`], once. The grid holds its cells in the
//!    bitmaps of `bitmap`, and has every cell open that any flags could open.
//! 2. `index` adds a JPS+ graph with ALT landmarks to that grid, if all its ground costs the same. `portals` adds
//!    the graph of the fast search, if the profile asks for that.
//! 3. `overlay` draws one match's flags and obstacles over the grid. An [`Overlay`] can only close cells or
//!    change their costs, so a match never needs a compile. It gives each query a `Ground` (`ground.rs`),
//!    which implements the back ends' trait (`backend.rs`).
//! 4. `spatial` answers what needs no path search: line of sight, the nearest open cell and straight moves.
//! 5. `search` decides whether the goal can be reached, and then finds the cheapest path of cells with the
//!    index, with jump point search (JPS) or with plain A*.
//! 6. `path` turns those cells into waypoints, and smooths them.
//!
//! Where a door or a corridor fits the character but no chain of cell centres does, `narrow` adds nodes between
//! the centres for all these stages. `picture.rs` and `summary.rs` describe the grid itself under a match.
//!
//! A cell is *enterable* if the profile may be on its terrain, and *open* if its centre is also at least the
//! character's radius from every cell that is not. Searches move between open cells, and a diagonal step
//! never cuts a corner. A position "in cells" is measured from the grid's low corner with a cell as the unit,
//! so cell (0, 0) has its centre at (0.5, 0.5). "Work" is counted in a
//! [`Watchdog`](crate::watchdog::Watchdog)'s units.

mod backend;
mod bitmap;
mod build;
mod ground;
mod index;
mod narrow;
mod overlay;
mod path;
mod picture;
mod portals;
mod search;
mod spatial;
mod summary;

use crate::backend::rules::Rules;
use crate::geom::Frame;
use crate::scene::{Link, Terrain};
use bitmap::planes::Planes;
use build::clearance::Clearance;
use build::conditional_shapes::ConditionalShapes;
use build::islands::{Island, Islands};
use index::Index;
use narrow::marks::NarrowPlaces;
use narrow::spot::Spot;
pub use overlay::Overlay;
use path::segment_cost::CommonGround;
use portals::Portals;
use search::links::LinkEdges;

/// A grid is a walk area compiled for one profile, with every cell open that any flags could open. It never
/// changes, so any number of matches can share it.
#[derive(Debug)]
pub struct Grid {
    pub frame: Frame,
    /// These are the links that the profile may use, whatever the flags.
    links: Vec<Link>,
    /// These are the edges of all those links whose ends are legal with every door open.
    link_edges: LinkEdges,
    rules: Rules,
    clearance: Clearance,
    /// This is the most that rounding to 32-bit floats can move a point of the grid, in cells.
    f32_error: f64,
    /// A cell is set here if its centre is legal.
    open: Planes,
    open_cells: u32,
    /// A cell is set here if the profile can enter it. This is `None` if the radius rules out no cell centre,
    /// since `open` is then the same.
    enterable: Option<Planes>,
    /// This holds each cell's terrain without the conditional shapes. It is empty if the rules do not need
    /// it.
    terrain: Vec<Terrain>,
    /// This is `None` if `terrain` is empty.
    common_ground: Option<CommonGround>,
    /// This holds the steps that lead from each cell. It is empty if JPS suits the profile.
    legal_steps: Vec<u8>,
    conditional_shapes: ConditionalShapes,
    /// This is `None` if the radius is at most half a cell, since no place is then narrow.
    narrow_places: Option<NarrowPlaces>,
    islands: Islands,
    /// There is an index only if JPS suits the profile, and it fits its budget.
    index: Option<Index>,
    /// There is a portal graph only if the profile asks for the fast search, and it fits its budget.
    portals: Option<Portals>,
    warnings: Vec<String>,
}

impl Grid {
    pub fn size_in_bytes(&self) -> usize {
        let warnings: usize = self.warnings.iter().map(String::len).sum();
        let planes: usize = self.enterable.iter().chain([&self.open]).map(Planes::size_in_bytes).sum();
        let parts =
            self.islands.size_in_bytes() + self.conditional_shapes.size_in_bytes() + self.terrain.len();
        size_of::<Self>()
            + size_of_val(&*self.links)
            + size_of_val(&*self.link_edges.all)
            + warnings
            + planes
            + self.narrow_places.as_ref().map_or(0, NarrowPlaces::size_in_bytes)
            + parts
            + self.legal_steps.len()
            + self.common_ground.as_ref().map_or(0, CommonGround::size_in_bytes)
            + self.index.as_ref().map_or(0, Index::size_in_bytes)
            + self.portals.as_ref().map_or(0, Portals::size_in_bytes)
    }

    /// Returns the cells that the profile can enter.
    #[inline]
    fn enterable(&self) -> &Planes {
        self.enterable.as_ref().unwrap_or(&self.open)
    }

    /// Returns the island of a legal spot. Flags and obstacles can split islands, but never join them.
    #[inline]
    fn island(&self, spot: Spot) -> Island {
        self.islands.of_spot(&self.open.rows, spot)
    }
}
