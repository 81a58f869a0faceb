//! The grid back end: compiling a walk area, and the geometric questions that queries are made of.

mod bitmap;
mod cells;
mod elbows;
mod islands;
mod jump_points;
mod nearest;
mod octile;
mod path;
mod rasterise;
mod sight;
mod smooth;
#[cfg(test)]
mod steps;
#[cfg(test)]
mod tests;

use crate::geom::{Cell, Frame, Vec2};
use crate::meter::{Meter, Stopped};
use crate::scene::{Area, Fall};
use cells::Cells;
pub use islands::Island;
use islands::Islands;
pub use path::{Path, PathRequest, Place, Smoothing};

/// A compiled walk area. It never changes, so any number of queries can share it.
#[derive(Debug)]
pub struct Grid {
    pub frame: Frame,
    pub walkable_cells: u32,
    pub warnings: Vec<String>,
    cells: Cells,
    islands: Islands,
}

impl Grid {
    pub fn compile(area: &Area, frame: &Frame, meter: &mut Meter) -> Result<Self, Stopped> {
        let (open, mut warnings) = rasterise::rasterise(area, frame, meter)?;
        let walkable_cells = open.count_ones();
        if walkable_cells == 0 {
            warnings.insert(0, "there is no ground, so every query will fail".to_owned());
        }
        meter.spend(open.word_count())?;
        let islands = Islands::label(&open);
        Ok(Self { frame: *frame, walkable_cells, warnings, cells: Cells::new(open), islands })
    }

    pub fn size_in_bytes(&self) -> usize {
        let warnings: usize = self.warnings.iter().map(String::len).sum();
        size_of::<Self>() + warnings + self.cells.size_in_bytes() + self.islands.size_in_bytes()
    }

    pub fn island_count(&self) -> u32 {
        self.islands.count()
    }

    /// One bit a cell, row after row.
    pub fn packed_cells(&self) -> Vec<u8> {
        self.cells.rows.packed()
    }

    /// The point as a place, if it is legal.
    #[inline]
    pub fn place(&self, point: Vec2) -> Option<Place> {
        self.frame.cell_at(point).filter(|&cell| self.cells.is_open(cell)).map(|cell| Place { point, cell })
    }

    #[inline]
    pub fn island(&self, place: Place) -> Island {
        self.islands.of(&self.cells.rows, place.cell)
    }

    /// The walkable cell centre nearest to a point, on one island or on any.
    pub fn nearest_centre(
        &self,
        point: Vec2,
        island: Option<Island>,
        meter: &mut Meter,
    ) -> Result<Option<Place>, Stopped> {
        let Some(within) = island.map(|island| self.islands.box_of(island)).or(self.islands.ground) else {
            return Ok(None);
        };
        let open = &self.cells.rows;
        let accept = |cell| island.is_none_or(|island| self.islands.of(open, cell) == island);
        let found = nearest::nearest_open(open, self.frame.in_cells(point), within, accept, meter)?;
        Ok(found.map(|cell| Place { point: self.frame.centre(cell), cell }))
    }

    /// The point's x at the centre height of the first walkable cell that a fall from it meets.
    pub fn ground_below(&self, point: Vec2, fall: Fall) -> Option<Vec2> {
        let at = self.frame.in_cells(point);
        // These casts saturate, so a point far outside stays outside.
        let (column, row) = (at.x.floor() as i32, at.y.floor() as i32);
        if !(0..self.frame.columns).contains(&column) {
            return None;
        }
        let last_row = self.frame.rows - 1;
        let landing = match fall {
            Fall::TowardHighY => self.cells.columns.find_forward(column, row.max(0), last_row, true),
            Fall::TowardLowY => self.cells.columns.find_backward(column, row.min(last_row), 0, true),
        }?;
        Some(Vec2::new(point.x, self.frame.centre(Cell::new(column, landing)).y))
    }
}
