//! Holds a set of cells twice, so that it can be read a word at a time along either axis.

use super::Bitmap;
use super::bits::Bits;
use crate::geom::{Cell, CellBox, Frame};

/// The planes are a bitmap and its transpose.
#[derive(Debug, Default)]
pub struct Planes {
    pub rows: Bitmap,
    pub columns: Bitmap,
    /// These are [`Bitmap::banded`] of the rows and of the columns. Only a compiled grid has them.
    bands: Option<[Bitmap; 2]>,
}

impl Planes {
    pub fn new(rows: Bitmap) -> Self {
        let columns = rows.transposed();
        Self { bands: Some([rows.banded(), columns.banded()]), rows, columns }
    }

    /// Gives both planes the frame's size. They must be wholly clear.
    #[inline]
    pub fn reshape(&mut self, frame: &Frame) {
        self.rows.reshape(frame.columns, frame.rows);
        self.columns.reshape(frame.rows, frame.columns);
    }

    #[inline]
    pub fn fill(&mut self, cells: CellBox, value: bool) {
        self.rows.fill_box(cells, value);
        self.columns.fill_box(cells.transposed(), value);
    }

    /// Returns a view of these cells without any that are in `closed`.
    #[inline]
    pub fn minus<'a>(&'a self, closed: Option<&'a Self>) -> Cells<'a> {
        match closed {
            Some(closed) => Cells {
                rows: self.rows.minus(&closed.rows),
                columns: self.columns.minus(&closed.columns),
                bands: None,
            },
            None => {
                Cells { rows: self.rows.bits(), columns: self.columns.bits(), bands: self.bands.as_ref() }
            }
        }
    }

    pub fn size_in_bytes(&self) -> usize {
        self.bands.iter().flatten().chain([&self.rows, &self.columns]).map(Bitmap::size_in_bytes).sum()
    }
}

/// This is a read-only view of [`Planes`], in which a set cell is called open.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub rows: Bits<'a>,
    /// This is the transpose of `rows`.
    pub columns: Bits<'a>,
    /// These are the bands of the rows and of the columns, or `None` if a request has closed any cell.
    pub bands: Option<&'a [Bitmap; 2]>,
}

impl Cells<'_> {
    /// Whether the cell is in the set. It may be one step outside the grid.
    #[inline(always)]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.rows.get(cell.x, cell.y)
    }

    /// Returns the cells round one of the grid, and that cell, as nine bits row after row.
    #[inline(always)]
    pub fn three_by_three(&self, cell: Cell) -> u32 {
        self.rows.three_by_three(cell)
    }

    /// Whether a cell of the grid and its eight neighbours are all in the set.
    #[inline(always)]
    pub fn surrounds(&self, cell: Cell) -> bool {
        self.three_by_three(cell) == 0o777
    }

    /// Whether one step can be taken from an open cell without cutting a corner.
    #[inline(always)]
    pub fn can_step(&self, from: Cell, dx: i32, dy: i32) -> bool {
        self.is_open(from.offset(dx, dy))
            & self.is_open(from.offset(dx, 0))
            & self.is_open(from.offset(0, dy))
    }
}
