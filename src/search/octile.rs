//! The octile distance, which is the cost of eight-way steps over open ground, and how a search numbers cells.

use super::{Cost, Node};
use crate::geom::{Cell, CellBox, Frame};

/// The search's cost of a straight step. A power of ten keeps a diagonal of 1.4 exact, and the
/// longest path on the largest grid still needs only 51 bits.
pub const STRAIGHT: Cost = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Octile {
    /// A diagonal step costs this much more than a straight one.
    diagonal_extra: Cost,
}

impl Octile {
    /// A diagonal costs the two straight steps that stand in for it.
    pub const FOUR_WAY: Self = Self { diagonal_extra: STRAIGHT };

    pub fn new(diagonal_cost: f64) -> Self {
        // Jump point search relies on a diagonal costing strictly between one and two straight steps. At either end,
        // the millionth that this adds or takes makes the straightest of equally cheap paths win.
        let extra = ((diagonal_cost - 1.0) * STRAIGHT as f64 + 0.5) as Cost;
        Self { diagonal_extra: extra.clamp(1, STRAIGHT - 1) }
    }

    /// Returns the cost between two cells with nothing in the way.
    #[inline]
    pub fn between(self, a: Cell, b: Cell) -> Cost {
        let (dx, dy) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
        Cost::from(dx.max(dy)) * STRAIGHT + Cost::from(dx.min(dy)) * self.diagonal_extra
    }

    /// Returns the cost to the nearest cell of a box with nothing in the way.
    #[inline]
    pub fn to_box(self, from: Cell, cells: CellBox) -> Cost {
        self.between(from, cells.nearest_to(from))
    }

    pub fn diagonal(self) -> Cost {
        STRAIGHT + self.diagonal_extra
    }
}

/// Numbers cells with the row in the high bits, so that reading one back needs no division.
#[derive(Clone, Copy, Debug)]
pub struct Numbering {
    column_bits: u32,
    rows: usize,
}

impl Numbering {
    pub fn new(frame: &Frame) -> Self {
        Self { column_bits: (frame.columns as u32).next_power_of_two().ilog2(), rows: frame.rows as usize }
    }

    /// Returns a number that every cell's is below.
    pub fn limit(self) -> usize {
        self.rows << self.column_bits
    }

    #[inline]
    pub fn node(self, cell: Cell) -> Node {
        (cell.y << self.column_bits | cell.x) as Node
    }

    #[inline]
    pub fn cell(self, node: Node) -> Cell {
        Cell::new((node & ((1 << self.column_bits) - 1)) as i32, (node >> self.column_bits) as i32)
    }
}

/// Returns the cell where the cheapest walk over open ground turns, if it takes its diagonal steps first.
#[inline]
pub fn diagonal_first_turn(from: Cell, to: Cell) -> Cell {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    let diagonals = dx.abs().min(dy.abs());
    from.offset(dx.signum() * diagonals, dy.signum() * diagonals)
}
