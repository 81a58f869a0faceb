//! The compiled ground: the floors of every cell, how they adjoin, and their heights.
//!
//! [`Floors`] is laid out like Recast's compact heightfield: each cell has a run of floors in one array, and each
//! floor knows its neighbour on four sides. A floor stores facets in place of a height, so its height is exact
//! everywhere.
//!
//! The other parts are filled in after it, in this order. `holes` has the parts of a cell that are not its floor's
//! ground, and `barrier_lists` the barriers near each floor. Together they say which points are legal. `islands`
//! labels the connected components by union-find, and `quadtree` finds the open floors nearest to a point.

pub mod barrier_lists;
pub mod holes;
pub mod islands;
pub mod passages;
pub mod quadtree;
mod traverse;

use std::ops::Range;

use crate::geom::{Cell, Frame, Vec2};
use crate::scene::Terrain;
use crate::surface::build::parts::Facet;
use crate::surface::geometry::csr::Csr;

/// Floors are numbered row after row, and upward within a cell.
pub type FloorId = u32;
pub const NO_FLOOR: FloorId = FloorId::MAX;

/// The cell offset of each heading. Headings 0 to 3 cross the four sides of a cell, anticlockwise from +x. Heading `4
/// + n` is the diagonal between side `n` and the next.
pub const HEADINGS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// A position in cells, and the floor of its cell that it is on.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub floor: FloorId,
    pub at: Vec2,
}

/// Bits of [`Floor::marks`].
pub mod mark {
    /// The floor's centre is legal.
    pub const OPEN: u8 = 1;
    /// No point of the floor is legal.
    pub const SHUT: u8 = 2;
    /// The floor is made of facets that are not in one plane.
    pub const UNEVEN: u8 = 4;
    /// The floor has a barrier in its list, so points and rays on it must be tested.
    pub const NEAR_BARRIER: u8 = 8;
    /// One of the floor's sides has a [`Fork`](super::Fork).
    pub const FORKS: u8 = 16;
    /// A jump, an authored link or a move through a passage starts or ends on the floor.
    pub const OFF_MESH_LINK: u8 = 32;
    /// The profile can enter none of the floor's terrain.
    pub const BARRED: u8 = 64;
    /// A node in the middle of a narrow passage is on the floor.
    pub const PASSAGE: u8 = 128;
}

/// The ground of one cell at one storey.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    /// The floor across each side, whatever may be in the way, or [`NO_FLOOR`].
    pub next: [FloorId; 4],
    /// An index into [`Floors::facets`], or into [`Floors::uneven`] if the floor is marked uneven.
    pub facets: u32,
    /// The column and row of the floor's cell.
    pub coords: [u16; 2],
    /// A bit for each heading on which the walk to the next centre is legal. A diagonal has its bit only if the
    /// whole square between the four centres is.
    pub steps: u8,
    /// The terrain at the cell's centre.
    pub terrain: Terrain,
    pub marks: u8,
}

impl Floor {
    #[inline(always)]
    pub fn cell(&self) -> Cell {
        Cell::new(self.coords[0].into(), self.coords[1].into())
    }

    /// Whether the floor has any of the bits in `mark`.
    #[inline(always)]
    pub fn is(&self, mark: u8) -> bool {
        self.marks & mark != 0
    }

    #[inline(always)]
    pub fn can_step(&self, heading: usize) -> bool {
        self.steps >> heading & 1 == 1
    }
}

/// A stretch of a floor's side that leads to a floor other than its `next`, as where a stair leaves the ground beside
/// it.
#[derive(Clone, Debug)]
pub struct Fork {
    pub from: FloorId,
    pub side: usize,
    /// The range of y on a side that is crossed along x, and the range of x on the others.
    pub stretch: Range<f64>,
    pub to: FloorId,
}

/// All the floors of a surface.
#[derive(Debug)]
pub struct Floors {
    pub frame: Frame,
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

impl std::ops::Index<FloorId> for Floors {
    type Output = Floor;

    #[inline(always)]
    fn index(&self, floor: FloorId) -> &Floor {
        &self.all[floor as usize]
    }
}

impl Floors {
    pub fn ids(&self) -> Range<FloorId> {
        0..self.all.len() as FloorId
    }

    /// Returns a cell's floors, from the lowest up. A cell outside the grid has none.
    #[inline]
    pub fn in_cell(&self, cell: Cell) -> Range<FloorId> {
        if !self.frame.all_cells().contains(cell) {
            return 0..0;
        }
        let index = self.frame.index(cell);
        self.firsts[index]..self.firsts[index + 1]
    }

    /// Returns the floors of some cells of a row, which may reach outside the grid.
    #[inline]
    pub fn in_row(&self, row: i32, columns: Range<i32>) -> Range<FloorId> {
        let first =
            |column: i32| self.firsts[self.frame.index(Cell::new(column.clamp(0, self.frame.columns), row))];
        if (0..self.frame.rows).contains(&row) { first(columns.start)..first(columns.end) } else { 0..0 }
    }

    /// Returns the floors of the cell that holds a point.
    #[inline]
    pub fn in_column_of(&self, point: Vec2) -> Range<FloorId> {
        if self.frame.holds(point) { self.in_cell(Cell::holding(point)) } else { 0..0 }
    }

    /// Lists the rough heights of the covered ground in the cell that holds a point.
    pub fn covered_at(&self, point: Vec2) -> impl Iterator<Item = f64> {
        let cell = Cell::holding(point);
        let is_inside = self.frame.holds(point);
        let first = self.covered.partition_point(|(other, _)| (other.y, other.x) < (cell.y, cell.x));
        self.covered[first..]
            .iter()
            .take_while(move |(other, _)| is_inside && *other == cell)
            .map(|&(_, height)| height.into())
    }

    /// Returns the floor that a step leads to. The step must be one that can be taken.
    #[inline(always)]
    pub fn step(&self, from: FloorId, heading: usize) -> FloorId {
        let first = self[from].next[heading % 4];
        if heading < 4 { first } else { self[first].next[(heading + 1) % 4] }
    }

    #[inline(always)]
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
    #[inline(always)]
    pub fn height_at(&self, floor: FloorId, point: Vec2) -> f64 {
        let floor = &self[floor];
        match floor.is(mark::UNEVEN) {
            true => self.top_height_at(self.uneven.get(floor.facets), point),
            false => self.facets[floor.facets as usize].height_at(point),
        }
    }

    /// Does the work of [`Self::height_at`] for the facets of an uneven floor.
    fn top_height_at(&self, numbers: &[u32], point: Vec2) -> f64 {
        let facets = || numbers.iter().map(|&facet| &self.facets[facet as usize]);
        let mut top = f64::NEG_INFINITY;
        for facet in facets() {
            let height = facet.height_at(point);
            if height > top && facet.contains(point) {
                top = height;
            }
        }
        if top > f64::NEG_INFINITY {
            return top;
        }
        let edges = facets().map(|facet| (facet, facet.nearest_edge_point(point)));
        let nearest = edges.min_by(|a, b| point.compare_distances(a.1, b.1));
        nearest.map_or(0.0, |(facet, edge)| facet.height_at(edge))
    }

    /// Lists the facets that give a floor its heights.
    pub fn facets_of(&self, floor: FloorId) -> impl Iterator<Item = &Facet> + Clone {
        let floor = &self[floor];
        let numbers = if floor.is(mark::UNEVEN) {
            self.uneven.get(floor.facets)
        } else {
            std::slice::from_ref(&floor.facets)
        };
        numbers.iter().map(|&facet| &self.facets[facet as usize])
    }

    #[inline(always)]
    pub fn centre_height(&self, floor: FloorId) -> f64 {
        self.height_at(floor, self[floor].cell().centre())
    }

    pub fn size_in_bytes(&self) -> usize {
        let lists = size_of_val(&*self.firsts) + self.uneven.size_in_bytes() + size_of_val(&*self.forks);
        size_of_val(&*self.all) + size_of_val(&*self.facets) + size_of_val(&*self.covered) + lists
    }
}

/// Returns the items whose `key` is `floor`, from a list that is sorted by that key.
pub fn of_floor<T>(items: &[T], floor: FloorId, key: impl Fn(&T) -> FloorId) -> &[T] {
    let rest = &items[items.partition_point(|item| key(item) < floor)..];
    &rest[..rest.iter().take_while(|item| key(item) == floor).count()]
}
