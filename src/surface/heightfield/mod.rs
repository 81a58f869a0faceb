//! The floors of one window of cells while it is being compiled: how they adjoin, and their heights.
//!
//! [`Heightfield`] is laid out like Recast's compact heightfield: each cell has a run of floors in one array, and each
//! floor knows its neighbour on four sides. A floor stores facets in place of a height, so its height is exact
//! everywhere. The compile ends by packing it into [tiles](super::tiles), which take far less memory.
//!
//! `holes` has the parts of a cell that are not its floor's ground, and `barrier_lists` the barriers near each floor.
//! Together they say which points are legal, both here and in a tile.

pub mod barrier_lists;
pub mod holes;
mod traverse;

use std::ops::Range;

use crate::geom::{Cell, CellBox, Vec2};
use crate::scene::Terrain;
pub use crate::search::dijkstra::HEADINGS;
use crate::surface::geometry::convex::EPSILON;
use crate::surface::geometry::csr::Csr;
use crate::surface::geometry::facet::{Facet, top_height};

/// This numbers a floor. A [`Heightfield`] numbers them row after row, and upward within a cell.
pub type FloorId = u32;
pub const NO_FLOOR: FloorId = FloorId::MAX;

/// A position in cells, and the floor of its cell that it is on.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub floor: FloorId,
    pub at: Vec2,
}

/// Bits of [`Floor::marks`].
pub mod mark {
    /// The floor's centre is legal.
    pub const OPEN: u16 = 1;
    /// No point of the floor is legal.
    pub const SHUT: u16 = 2;
    /// The floor is made of facets that are not in one plane.
    pub const UNEVEN: u16 = 4;
    /// The floor has a barrier in its list, so points and rays on it must be tested.
    pub const NEAR_BARRIER: u16 = 8;
    /// One of the floor's sides has a [`Fork`](super::Fork).
    pub const FORKS: u16 = 16;
    /// A jump, an authored link or a move through a passage starts or ends on the floor.
    pub const OFF_MESH_LINK: u16 = 32;
    /// The profile can enter none of the floor's terrain.
    pub const BARRED: u16 = 64;
    /// A node in the middle of a narrow passage is on the floor.
    pub const PASSAGE: u16 = 128;
    /// The record is not a floor, but such a node. Only tiles have this mark and those below.
    pub const MIDDLE: u16 = 1 << 8;
    /// The record only fills a gap in its page.
    pub const ABSENT: u16 = 1 << 9;
    /// An end of an authored link joins the search at this node.
    pub const ANCHOR: u16 = 1 << 10;
    /// A cheapest path over ground of one cost may have to turn at this node.
    pub const SUBGOAL: u16 = 1 << 11;
    /// A legal walk keeps to this floor's plane and layer for as long as it is in the chunk.
    pub const PLANAR: u16 = 1 << 12;
    /// Every step from this floor that keeps to its chunk also keeps to its layer.
    pub const KEEPS_LAYER: u16 = 1 << 13;
}

/// The ground of one cell at one storey.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    /// The floor across each side, whatever may be in the way, or [`NO_FLOOR`].
    pub next: [FloorId; 4],
    /// An index into [`Heightfield::facets`], or into [`Heightfield::uneven`] if the floor is marked uneven.
    pub facets: u32,
    /// The column and row of the floor's cell.
    pub coords: [u16; 2],
    /// A bit for each heading on which the walk to the next centre is legal. A diagonal has its bit only if the
    /// whole square between the four centres is.
    pub steps: u8,
    /// The terrain at the cell's centre.
    pub terrain: Terrain,
    pub marks: u16,
}

impl Floor {
    #[inline(always)]
    pub fn cell(&self) -> Cell {
        Cell::new(self.coords[0].into(), self.coords[1].into())
    }

    /// Whether the floor has any of the bits in `mark`.
    #[inline(always)]
    pub fn is(&self, mark: u16) -> bool {
        self.marks & mark != 0
    }

    #[inline(always)]
    pub fn can_step(&self, heading: usize) -> bool {
        self.steps >> heading & 1 == 1
    }
}

/// A stretch of a floor's side that leads to a floor other than its `next`, as where a stair leaves the ground beside
/// it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fork {
    pub from: FloorId,
    pub side: usize,
    /// The range of y on a side that is crossed along x, and the range of x on the others.
    pub stretch: Range<f64>,
    pub to: FloorId,
}

impl Fork {
    /// Whether a ray that leaves by a side at the point `crossing` takes this fork.
    pub fn is_taken(&self, side: usize, crossing: Vec2) -> bool {
        let along = if side.is_multiple_of(2) { crossing.y } else { crossing.x };
        self.side == side
            && (self.stretch.start - 2.0 * EPSILON..self.stretch.end + 2.0 * EPSILON).contains(&along)
    }
}

/// All the floors of a window.
#[derive(Debug)]
pub struct Heightfield {
    /// These are the window's cells, in the columns and rows of the whole grid.
    pub cells: CellBox,
    pub all: Vec<Floor>,
    /// The first floor of each cell, and then the count of all floors.
    pub firsts: Vec<FloorId>,
    pub facets: Vec<Facet>,
    /// Each uneven floor has a list here of indices into `facets`.
    pub uneven: Csr<u32>,
    /// The heights of ground that is under a wall or has no headroom, in the order of their cells.
    pub covered: Vec<(Cell, f32)>,
    /// The forks, sorted by `from`.
    pub forks: Vec<Fork>,
}

impl std::ops::Index<FloorId> for Heightfield {
    type Output = Floor;

    #[inline(always)]
    fn index(&self, floor: FloorId) -> &Floor {
        &self.all[floor as usize]
    }
}

impl Heightfield {
    pub fn ids(&self) -> Range<FloorId> {
        0..self.all.len() as FloorId
    }

    /// Returns a cell's floors, from the lowest up. A cell outside the window has none.
    #[inline]
    pub fn in_cell(&self, cell: Cell) -> Range<FloorId> {
        if !self.cells.contains(cell) {
            return 0..0;
        }
        let index = self.cells.index(cell);
        self.firsts[index]..self.firsts[index + 1]
    }

    /// Returns the floors of some cells of a row, which may reach outside the window.
    #[inline]
    pub fn in_row(&self, row: i32, columns: Range<i32>) -> Range<FloorId> {
        let cells = self.cells;
        let first = |column: i32| {
            self.firsts[cells.index(Cell::new(column.clamp(cells.low.x, cells.high.x + 1), row))]
        };
        if cells.rows().contains(&row) { first(columns.start)..first(columns.end) } else { 0..0 }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn forks_of(&self, floor: FloorId) -> &[Fork] {
        if self[floor].is(mark::FORKS) { of_floor(&self.forks, floor, |fork| fork.from) } else { &[] }
    }

    /// Lists the floors that adjoin one, across its sides and its forks.
    #[inline(always)]
    pub fn beside(&self, floor: FloorId) -> impl Iterator<Item = FloorId> {
        let next = self[floor].next.into_iter().filter(|&next| next != NO_FLOOR);
        next.chain(self.forks_of(floor).iter().map(|fork| fork.to))
    }

    /// Returns the height of a floor's top facet at a point. Over a crack, it returns that of the nearest facet's
    /// edge.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn height_at(&self, floor: FloorId, point: Vec2) -> f64 {
        let floor = &self[floor];
        match floor.is(mark::UNEVEN) {
            true => top_height(
                self.uneven.get(floor.facets).iter().map(|&facet| &self.facets[facet as usize]),
                point,
            ),
            false => self.facets[floor.facets as usize].height_at(point),
        }
    }

    /// Returns the numbers of the facets that give a floor its heights.
    #[inline]
    pub fn facet_numbers(&self, floor: FloorId) -> &[u32] {
        let floor = &self[floor];
        if floor.is(mark::UNEVEN) {
            self.uneven.get(floor.facets)
        } else {
            std::slice::from_ref(&floor.facets)
        }
    }

    pub fn facets_of(&self, floor: FloorId) -> impl Iterator<Item = &Facet> + Clone {
        self.facet_numbers(floor).iter().map(|&facet| &self.facets[facet as usize])
    }
}

/// Returns the items whose `key` is `floor`, from a list that is sorted by that key.
pub fn of_floor<T>(items: &[T], floor: FloorId, key: impl Fn(&T) -> FloorId) -> &[T] {
    let rest = &items[items.partition_point(|item| key(item) < floor)..];
    &rest[..rest.iter().take_while(|item| key(item) == floor).count()]
}
