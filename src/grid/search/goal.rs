//! Describes the cells at which a search may end.

use crate::geom::{Cell, CellBox, EDGE_TOLERANCE, Frame, Vec2};

/// A goal is one cell, or all the cells whose centre is in a disc.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// This box holds all the goal's cells.
    pub bounds: CellBox,
    /// The disc is a centre and a squared radius, in cells. Without it the goal is the one cell of its
    /// bounds.
    disc: Option<(Vec2, f64)>,
}

impl Goal {
    pub fn at(cell: Cell) -> Self {
        Self { bounds: CellBox::of(cell), disc: None }
    }

    /// Returns the goal of the cells whose centre is at most `distance` from `point`, both in world units.
    /// Returns `None` if the box around that disc holds no cell centre of the grid.
    pub fn within(distance: f64, point: Vec2, frame: &Frame) -> Option<Self> {
        let (middle, radius) = (frame.in_cells(point), distance / frame.cell_size + EDGE_TOLERANCE);
        let low = Cell::new((middle.x - radius - 0.5).ceil() as i32, (middle.y - radius - 0.5).ceil() as i32);
        let high =
            Cell::new((middle.x + radius - 0.5).floor() as i32, (middle.y + radius - 0.5).floor() as i32);
        let bounds = CellBox { low, high }.intersection(frame.all_cells())?;
        Some(Self { bounds, disc: Some((middle, radius * radius)) })
    }

    /// Returns the one cell of the goal's bounds, or `None` if they hold more.
    pub fn only_cell(&self) -> Option<Cell> {
        (self.bounds.low == self.bounds.high).then_some(self.bounds.low)
    }

    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.bounds.contains(cell)
            && self.disc.is_none_or(|(middle, squared_radius)| {
                let offset = middle.to(cell.centre());
                offset.dot(offset) <= squared_radius
            })
    }

    /// Returns the first column of the goal that a scan in direction `dx` meets, from a cell outside the
    /// goal. Returns `None`, or a column behind the cell, if it meets none.
    #[inline]
    pub fn first_in_row(&self, from: Cell, dx: i32) -> Option<i32> {
        if !self.bounds.rows().contains(&from.y) {
            return None;
        }
        if self.disc.is_none() { Some(self.bounds.low.x) } else { self.edge_of_disc(from, dx) }
    }

    /// Does for a scan along a column what [`Self::first_in_row`] does for a row, and returns a row.
    #[inline]
    pub fn first_in_column(&self, from: Cell, dy: i32) -> Option<i32> {
        if !self.bounds.columns().contains(&from.x) {
            return None;
        }
        let disc = self.disc.map(|(middle, squared_radius)| (middle.transposed(), squared_radius));
        Self { bounds: self.bounds.transposed(), disc }.first_in_row(from.transposed(), dy)
    }

    /// Finds the disc's first column by bisection on [`Self::contains`], so that the two cannot disagree by
    /// rounding.
    #[cold]
    fn edge_of_disc(&self, from: Cell, dx: i32) -> Option<i32> {
        let (middle, _) = self.disc?;
        let (mut outside, mut inside) = (from.x, self.bounds.nearest_to(Cell::holding(middle)).x);
        if (inside - outside) * dx <= 0 || !self.contains(Cell::new(inside, from.y)) {
            return None;
        }
        while inside.abs_diff(outside) > 1 {
            let between = inside.midpoint(outside);
            *(if self.contains(Cell::new(between, from.y)) { &mut inside } else { &mut outside }) = between;
        }
        Some(inside)
    }
}
