//! Sorts the parts into the rows that they cross, leaving out those that are far from any ground.

use std::ops::Range;

use super::row::touched;
use crate::geom::CellBox;
use crate::surface::build::parts::{Part, Parts};
use crate::surface::geometry::convex::{Convex, Measures};
use crate::surface::geometry::csr::Csr;
use crate::surface::geometry::facet::Facet;

/// Returns for each row of a window the numbers of the parts that cross it, in ascending order. `headroom` is the character's
/// height, in world units.
pub fn parts_by_row(parts: &Parts, window: CellBox, headroom: f64) -> Csr<u32> {
    let mut squares = Squares::new(window);
    let mut rows = Vec::with_capacity(parts.len());
    for part in (0..parts.len() as u32).map(|number| parts.get(number)) {
        let Measures { extent, heights: (low, high), .. } = match part {
            Part::Ground(Facet { corners, .. }) | Part::Slope(corners) | Part::Sheer(corners) => {
                corners.measure()
            }
            Part::Wall(corners) => corners.measure(),
        };
        let cells = [
            touched((extent.low.x, extent.high.x), window.columns()),
            touched((extent.low.y, extent.high.y), window.rows()),
        ];
        let is_ground = matches!(part, Part::Ground(_));
        if is_ground {
            squares.add(&cells, low, high);
        }
        let matters = is_ground || squares.meet(&cells, low - headroom, high);
        rows.push(if matters { cells[1].clone() } else { 0..0 });
    }
    Csr::from_ranges(window.rows().len(), rows.iter().cloned())
}

/// The heights of the ground in each square of cells, by which ceilings and roofs are left out at once.
struct Squares {
    columns: usize,
    heights: Vec<(f64, f64)>,
}

impl Squares {
    const SIDE: u32 = 8;

    fn new(window: CellBox) -> Self {
        let [columns, rows] =
            [window.columns(), window.rows()].map(|cells| cells.len() / Self::SIDE as usize + 1);
        Self { columns, heights: vec![(f64::INFINITY, f64::NEG_INFINITY); columns * rows] }
    }

    /// Lists the squares that overlap a range of columns and a range of rows.
    fn over(&self, cells: &[Range<u32>; 2]) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = cells
            .clone()
            .map(|cells| (cells.start / Self::SIDE) as usize..cells.end.div_ceil(Self::SIDE) as usize);
        let width = self.columns;
        rows.flat_map(move |row| row * width + columns.start..row * width + columns.end)
    }

    fn add(&mut self, cells: &[Range<u32>; 2], low: f64, high: f64) {
        self.over(cells).for_each(|square| {
            self.heights[square] = (self.heights[square].0.min(low), self.heights[square].1.max(high))
        });
    }

    /// Whether there may be ground between two heights in some cells.
    fn meet(&self, cells: &[Range<u32>; 2], low: f64, high: f64) -> bool {
        self.over(cells).any(|square| self.heights[square].0 < high && self.heights[square].1 >= low)
    }
}
