//! Holds a set of cells twice, so that it can be read a word at a time along either axis.

use super::bits::Bits;
use super::{BAND, Bitmap};
use crate::geom::{Cell, CellBox, Frame};

/// The planes are a bitmap and its transpose.
#[derive(Debug, Default)]
pub struct Planes {
    pub rows: Bitmap,
    pub columns: Bitmap,
    /// These are [`Bitmap::banded`] of the rows and of the columns. Only a compiled grid has them.
    bands: Option<[Bitmap; 2]>,
    /// In a set that a match draws, a column of a band is set here if any of its cells may be. This is `None` until
    /// [`Self::keep_touched_bands`] is called.
    touched_bands: Option<[Bitmap; 2]>,
}

impl Planes {
    pub fn new(rows: Bitmap) -> Self {
        let columns = rows.transposed();
        Self { bands: Some([rows.banded(), columns.banded()]), touched_bands: None, rows, columns }
    }

    /// Gives both planes the frame's size. They must be wholly clear.
    #[inline]
    pub fn reshape(&mut self, frame: &Frame) {
        self.rows.reshape(frame.columns, frame.rows);
        self.columns.reshape(frame.rows, frame.columns);
    }

    /// Has the planes record which bands are drawn on, so that a set without these cells can still be read by bands. They
    /// must be wholly clear, and have the frame's size.
    #[inline]
    pub fn keep_touched_bands(&mut self, frame: &Frame) {
        let [rows, columns] = self.touched_bands.get_or_insert_default();
        rows.reshape(frame.columns, frame.rows / BAND + 1);
        columns.reshape(frame.rows, frame.columns / BAND + 1);
    }

    /// Sets or clears a box of cells. Its bands stay touched until it is wiped.
    #[inline(always)]
    pub fn fill(&mut self, cells: CellBox, value: bool) {
        self.rows.fill_box(cells, value);
        self.columns.fill_box(cells.transposed(), value);
        if value {
            self.touch_bands(cells);
        }
    }

    /// Records that cells have been set in a box.
    #[inline(always)]
    pub fn touch_bands(&mut self, cells: CellBox) {
        if let Some([rows, columns]) = &mut self.touched_bands {
            rows.fill_box(bands_of(cells), true);
            columns.fill_box(bands_of(cells.transposed()), true);
        }
    }

    /// Clears a box of cells and maybe others near it, so it is only for clearing the whole set, a box at a time.
    #[inline(always)]
    pub fn wipe(&mut self, cells: CellBox) {
        self.rows.wipe(cells);
        self.columns.wipe(cells.transposed());
        if let Some([rows, columns]) = &mut self.touched_bands {
            rows.wipe(bands_of(cells));
            columns.wipe(bands_of(cells.transposed()));
        }
    }

    /// Returns a view of these cells without any that are in `closed`.
    #[inline]
    pub fn minus<'a>(&'a self, closed: Option<&'a Self>) -> Cells<'a> {
        let bands = self.bands.as_ref();
        match closed {
            Some(closed) => Cells {
                rows: self.rows.minus(&closed.rows),
                columns: self.columns.minus(&closed.columns),
                bands: bands.filter(|_| closed.touched_bands.is_some()),
                closed_bands: closed.touched_bands.as_ref(),
            },
            None => Cells { rows: self.rows.bits(), columns: self.columns.bits(), bands, closed_bands: None },
        }
    }

    pub fn size_in_bytes(&self) -> usize {
        self.bands.iter().flatten().chain([&self.rows, &self.columns]).map(Bitmap::size_in_bytes).sum()
    }
}

/// Returns a box with bands in place of its rows.
#[inline(always)]
fn bands_of(CellBox { low, high }: CellBox) -> CellBox {
    let band = |cell: Cell| Cell::new(cell.x, cell.y >> BAND.ilog2());
    CellBox { low: band(low), high: band(high) }
}

/// This is a read-only view of [`Planes`], in which a set cell is called open.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub rows: Bits<'a>,
    /// This is the transpose of `rows`.
    pub columns: Bits<'a>,
    bands: Option<&'a [Bitmap; 2]>,
    closed_bands: Option<&'a [Bitmap; 2]>,
}

impl<'a> Cells<'a> {
    /// Returns the bands of the columns or of the rows, if they are known. Where a bit is set, all its cells are open.
    #[inline(always)]
    pub fn bands(&self, of_columns: bool) -> Option<Bits<'a>> {
        let (axis, bands) = (usize::from(of_columns), self.bands?);
        Some(self.closed_bands.map_or(bands[axis].bits(), |closed| bands[axis].minus(&closed[axis])))
    }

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
