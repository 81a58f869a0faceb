//! The walkable cells, readable a word at a time along either axis.

use super::bitmap::Bitmap;
use crate::geom::Cell;

#[derive(Debug)]
pub struct Cells {
    pub rows: Bitmap,
    /// The transpose of `rows`.
    pub columns: Bitmap,
}

impl Cells {
    pub fn new(rows: Bitmap) -> Self {
        Self { columns: rows.transposed(), rows }
    }

    /// The cell may be one step outside the grid.
    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.rows.get(cell.x, cell.y)
    }

    /// Whether one step can be taken from an open cell without cutting a corner.
    #[inline]
    pub fn can_step(&self, from: Cell, dx: i32, dy: i32) -> bool {
        self.is_open(from.offset(dx, dy))
            & self.is_open(from.offset(dx, 0))
            & self.is_open(from.offset(0, dy))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.rows.size_in_bytes() + self.columns.size_in_bytes()
    }
}
