//! Where a grid lies in the world.

use std::ops::Range;

use super::Vec2;

/// Positions within this many cells count as the same, so that an edge at 0.15 goes through the centre of a
/// cell of 0.1 wherever the grid's origin is.
pub const EDGE_TOLERANCE: f64 = 1e-6;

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

    /// Returns the cell of a point that is given in cells and is not negative.
    #[inline]
    pub fn holding(point: Vec2) -> Self {
        Self::new(point.x as i32, point.y as i32)
    }

    pub const fn offset(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    pub const fn transposed(self) -> Self {
        Self::new(self.y, self.x)
    }

    /// Returns the cell's centre, in cells from the grid's corner.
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
    pub const fn of(cell: Cell) -> Self {
        Self { low: cell, high: cell }
    }

    /// Returns a box that is one row high. `columns` must not be empty.
    pub const fn run(row: i32, columns: Range<i32>) -> Self {
        Self { low: Cell::new(columns.start, row), high: Cell::new(columns.end - 1, row) }
    }

    pub const fn columns(self) -> Range<i32> {
        self.low.x..self.high.x + 1
    }

    pub const fn rows(self) -> Range<i32> {
        self.low.y..self.high.y + 1
    }

    /// Returns a cell's index in an array of the box's cells, row after row.
    #[inline]
    pub fn index(self, cell: Cell) -> usize {
        (cell.y - self.low.y) as usize * self.columns().len() + (cell.x - self.low.x) as usize
    }

    pub fn cell_count(self) -> usize {
        self.columns().len() * self.rows().len()
    }

    /// Lists the cells, row after row.
    pub fn cells(self) -> impl Iterator<Item = Cell> + Clone {
        self.rows().flat_map(move |y| self.columns().map(move |x| Cell::new(x, y)))
    }

    pub const fn transposed(self) -> Self {
        Self { low: self.low.transposed(), high: self.high.transposed() }
    }

    pub const fn grown(self, cells: i32) -> Self {
        Self { low: self.low.offset(-cells, -cells), high: self.high.offset(cells, cells) }
    }

    #[inline]
    pub fn nearest_to(self, cell: Cell) -> Cell {
        Cell::new(cell.x.max(self.low.x).min(self.high.x), cell.y.max(self.low.y).min(self.high.y))
    }

    /// The box may be empty, as that of a grid with no cells is.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        (cell.x >= self.low.x) & (cell.x <= self.high.x) & (cell.y >= self.low.y) & (cell.y <= self.high.y)
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let low = Cell::new(self.low.x.max(other.low.x), self.low.y.max(other.low.y));
        let high = Cell::new(self.high.x.min(other.high.x), self.high.y.min(other.high.y));
        (low.x <= high.x && low.y <= high.y).then_some(Self { low, high })
    }

    /// Adds this run to `boxes`, as one more row of the last box if it fits there.
    pub fn stack_on(self, boxes: &mut Vec<Self>) {
        match boxes.last_mut() {
            Some(last) if last.columns() == self.columns() && last.high.y + 1 == self.low.y => {
                last.high = self.high
            }
            _ => boxes.push(self),
        }
    }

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
    /// This is the low corner of cell (0, 0), in world units.
    pub origin: Vec2,
    pub cell_size: f64,
    pub columns: i32,
    pub rows: i32,
    /// Adding this to a mask's own column and row gives the grid's.
    pub mask_shift: (i64, i64),
}

impl Frame {
    /// Converts a point from world units to cells. It divides, as the API defines it, since multiplying by a
    /// reciprocal would round differently.
    #[inline]
    pub fn in_cells(&self, point: Vec2) -> Vec2 {
        Vec2::new((point.x - self.origin.x) / self.cell_size, (point.y - self.origin.y) / self.cell_size)
    }

    #[inline]
    pub fn in_world(&self, point: Vec2) -> Vec2 {
        Vec2::new(self.origin.x + point.x * self.cell_size, self.origin.y + point.y * self.cell_size)
    }

    /// Returns a cell's centre in world units.
    #[inline]
    pub fn centre(&self, cell: Cell) -> Vec2 {
        self.in_world(cell.centre())
    }

    /// Returns the cell that holds a world point, or `None` if the point is off the grid.
    #[inline]
    pub fn cell_at(&self, point: Vec2) -> Option<Cell> {
        let at = self.in_cells(point);
        self.holds(at).then(|| Cell::holding(at))
    }

    /// Whether a point that is given in cells is on the grid.
    #[inline]
    pub fn holds(&self, at: Vec2) -> bool {
        at.x >= 0.0 && at.y >= 0.0 && at.x < f64::from(self.columns) && at.y < f64::from(self.rows)
    }

    pub fn all_cells(&self) -> CellBox {
        CellBox { low: Cell::new(0, 0), high: Cell::new(self.columns - 1, self.rows - 1) }
    }

    /// Returns a cell's index in an array of all the cells, row after row.
    #[inline]
    pub fn index(&self, cell: Cell) -> usize {
        cell.y as usize * self.columns as usize + cell.x as usize
    }

    pub fn cell_count(&self) -> usize {
        self.columns as usize * self.rows as usize
    }
}

/// Returns `length / cell_size` rounded up, without letting 1.1 / 0.1 come to twelve cells.
pub fn cells_to_cover(length: f64, cell_size: f64) -> f64 {
    let cells = length / cell_size;
    if (cells - cells.round()).abs() < EDGE_TOLERANCE { cells.round() } else { cells.ceil() }
}

/// Returns `length / cell_size` rounded down, with the same tolerance as [`cells_to_cover`].
pub fn cells_within(length: f64, cell_size: f64) -> f64 {
    -cells_to_cover(-length, cell_size)
}
