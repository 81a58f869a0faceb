//! Where a grid lies in the world.

use super::Vec2;

/// A column and a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub x: i32,
    pub y: i32,
}

impl Cell {
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    pub const fn offset(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    /// In cells from the grid's corner.
    pub fn centre(self) -> Vec2 {
        Vec2::new(f64::from(self.x) + 0.5, f64::from(self.y) + 0.5)
    }
}

/// The cells from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellBox {
    pub low: Cell,
    pub high: Cell,
}

impl CellBox {
    pub fn union(self, other: Self) -> Self {
        Self {
            low: Cell::new(self.low.x.min(other.low.x), self.low.y.min(other.low.y)),
            high: Cell::new(self.high.x.max(other.high.x), self.high.y.max(other.high.y)),
        }
    }
}

/// A grid's origin, cell size and dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The low corner of cell (0, 0).
    pub origin: Vec2,
    pub cell_size: f64,
    pub columns: i32,
    pub rows: i32,
    /// What to add to a mask's own column and row to get the grid's.
    pub mask_shift: (i64, i64),
}

impl Frame {
    /// From world units to cells, as the contract defines it. A reciprocal would round differently.
    #[inline]
    pub fn in_cells(&self, point: Vec2) -> Vec2 {
        Vec2::new((point.x - self.origin.x) / self.cell_size, (point.y - self.origin.y) / self.cell_size)
    }

    #[inline]
    pub fn in_world(&self, point: Vec2) -> Vec2 {
        Vec2::new(self.origin.x + point.x * self.cell_size, self.origin.y + point.y * self.cell_size)
    }

    /// In world units.
    #[inline]
    pub fn centre(&self, cell: Cell) -> Vec2 {
        self.in_world(cell.centre())
    }

    /// The cell that holds a world point, if the grid has one there.
    #[inline]
    pub fn cell_at(&self, point: Vec2) -> Option<Cell> {
        let at = self.in_cells(point);
        let inside =
            at.x >= 0.0 && at.y >= 0.0 && at.x < f64::from(self.columns) && at.y < f64::from(self.rows);
        inside.then(|| Cell::new(at.x as i32, at.y as i32))
    }

    pub fn cell_count(&self) -> usize {
        self.columns as usize * self.rows as usize
    }
}

/// `length / cell_size` rounded up, without letting 1.1 / 0.1 come to twelve cells.
pub fn cells_to_cover(length: f64, cell_size: f64) -> f64 {
    let cells = length / cell_size;
    if (cells - cells.round()).abs() < 1e-6 { cells.round() } else { cells.ceil() }
}

/// `length / cell_size` rounded down, with the same allowance.
pub fn cells_within(length: f64, cell_size: f64) -> f64 {
    -cells_to_cover(-length, cell_size)
}
