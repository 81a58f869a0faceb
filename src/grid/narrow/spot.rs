//! Names the points at which a search can stand, and numbers them.

use crate::geom::{Cell, CellBox, Vec2};
use crate::search::octile::{Numbering, Octile};
use crate::search::{Cost, Node};

/// A spot is a cell's centre, the middle of a cell's edge, or a cell's corner. It is measured in half cells, so
/// both coordinates of a centre are odd. Spots sort row after row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub y: i32,
    pub x: i32,
}

impl Spot {
    pub const fn new(x: i32, y: i32) -> Self {
        Self { y, x }
    }

    #[inline]
    pub const fn centre_of(cell: Cell) -> Self {
        Self::new(2 * cell.x + 1, 2 * cell.y + 1)
    }

    pub const fn offset(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    #[inline]
    pub const fn is_centre(self) -> bool {
        self.x & self.y & 1 == 1
    }

    /// Returns the cell that holds the spot. A cell holds its low edges.
    #[inline]
    pub const fn cell(self) -> Cell {
        Cell::new(self.x >> 1, self.y >> 1)
    }

    /// Returns the cell of which the spot is the centre, or `None` if it is no centre.
    #[inline]
    pub fn as_centre(self) -> Option<Cell> {
        self.is_centre().then(|| self.cell())
    }

    /// Returns the spot's position in cells.
    #[inline]
    pub fn position(self) -> Vec2 {
        Vec2::new(f64::from(self.x) / 2.0, f64::from(self.y) / 2.0)
    }

    /// Lists the one, two or four cells that the spot is in or on the edge of.
    pub fn touching_cells(self) -> impl Iterator<Item = Cell> {
        let (low, high) = (self.offset(-1, -1).cell(), self.cell());
        (low.y..high.y + 1).flat_map(move |y| (low.x..high.x + 1).map(move |x| Cell::new(x, y)))
    }

    /// Lists the spots up to `steps` half cells away along each axis, row after row.
    pub fn around(self, steps: i32) -> impl Iterator<Item = Self> {
        (-steps..steps + 1).flat_map(move |dy| (-steps..steps + 1).map(move |dx| self.offset(dx, dy)))
    }

    /// Returns the box of the cells whose centre is at a corner of one of the spot's squares.
    pub fn cells_of_squares(self) -> CellBox {
        CellBox { low: self.cell().offset(-1, -1), high: self.offset(1, 1).cell() }
    }

    /// Returns the spot as a cell of a grid that is twice as fine, on which every distance is double.
    #[inline]
    pub const fn doubled(self) -> Cell {
        Cell::new(self.x, self.y)
    }

    /// Returns the search's cost to another spot with nothing in the way, rounded down.
    #[inline]
    pub fn distance(self, other: Self, octile: Octile) -> Cost {
        octile.between(self.doubled(), other.doubled()) / 2
    }

    /// Returns the spot's node. A centre has its cell's number, and the three other kinds of spot follow in
    /// blocks of their own, so that a search that meets none touches no more memory.
    #[inline]
    pub fn node(self, numbering: Numbering) -> Node {
        let kind = (!self.x & 1 | (!self.y & 1) << 1) as Node;
        numbering.node(self.cell()) + kind * numbering.limit() as Node
    }

    #[inline]
    pub fn of_node(node: Node, numbering: Numbering) -> Self {
        let limit = numbering.limit() as Node;
        if node < limit {
            return Self::centre_of(numbering.cell(node));
        }
        let kind = (node / limit) as i32;
        Self::centre_of(numbering.cell(node % limit)).offset(-(kind & 1), -(kind >> 1))
    }
}
