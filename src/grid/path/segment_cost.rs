//! Adds up what a straight walk costs. It reads the cells a run at a time, and looks only at those that are not of the
//! commonest terrain.

use crate::backend::rules::Rules;
use crate::geom::{Cell, Frame, Vec2};
use crate::grid::bitmap::planes::{Cells, Planes};
use crate::grid::bitmap::{BAND, Bitmap};
use crate::grid::ground::Ground;
use crate::grid::spatial::line_of_sight::{CORNER_MARGIN, in_sight};
use crate::scene::Terrain;

/// A cell counts only if the segment has more than this share of its length there.
const SLIVER: f64 = 1e-12;

/// This is the ground of a grid's commonest cost factor, without any that is slippery.
#[derive(Debug)]
pub struct CommonGround {
    factor: f64,
    cells: Planes,
}

impl CommonGround {
    /// `terrain` has an item for each cell.
    pub fn new(terrain: &[Terrain], rules: &Rules, frame: &Frame) -> Self {
        let mut counts = [0_usize; 256];
        // A sample is enough, since the choice affects only speed.
        terrain.iter().step_by(61).for_each(|&terrain| counts[usize::from(terrain)] += 1);
        let entered = rules.terrains.iter().zip(counts).filter(|(rule, _)| rule.can_enter && !rule.slides);
        let factor = entered.max_by_key(|&(_, count)| count).map_or(1.0, |(rule, _)| rule.factor);
        let factor = rules.uniform_factor.unwrap_or(factor);
        let mut is_common = [false; 256];
        for (is_common, rule) in is_common.iter_mut().zip(rules.terrains.iter()) {
            *is_common = rule.can_enter && rule.factor == factor && !rule.slides;
        }
        let mut cells = Bitmap::new(frame.columns, frame.rows);
        for (row, y) in terrain.chunks(frame.columns as usize).zip(0..) {
            for (chunk, x) in row.chunks(64).zip((0..).step_by(64)) {
                let word = chunk
                    .iter()
                    .rev()
                    .fold(0, |word, &terrain| word << 1 | u64::from(is_common[usize::from(terrain)]));
                cells.set_word(cells.bit(x, y) / 64, word);
            }
        }
        Self { factor, cells: Planes::new(cells) }
    }

    pub fn size_in_bytes(&self) -> usize {
        self.cells.size_in_bytes()
    }
}

impl<'a> Ground<'a> {
    /// Returns the commonest factor, and cells that have it under this match, unless they are closed.
    #[inline]
    pub fn common_ground(&self) -> (f64, Cells<'a>) {
        match &self.grid.common_ground {
            Some(common) => (common.factor, common.cells.minus(self.changes.marked)),
            None => {
                (self.rules.uniform_factor.unwrap_or(1.0), self.grid.enterable().minus(self.changes.marked))
            }
        }
    }

    /// Returns the cost of a segment in cells, or `None` if it is not safe.
    #[inline]
    pub fn cost_if_safe(&self, a: Vec2, b: Vec2) -> Option<f64> {
        let (common, cells) = self.common_ground();
        let is_plain = self.clearance.radius == 0.0 && self.changes.closed.is_none();
        if is_plain && in_sight(&cells, a, b, CORNER_MARGIN + self.grid.f32_error) {
            return Some(common * a.distance(b));
        }
        self.is_safe_segment(a, b).then(|| self.segment_cost(a, b))
    }

    /// Returns the sum of a legal segment's length in each cell times that cell's factor. Its ends are in cells. It is
    /// infinite if the segment passes right through a slippery cell, since the slide there would go unreported.
    pub fn segment_cost(&self, a: Vec2, b: Vec2) -> f64 {
        let (common, cells) = self.common_ground();
        let ends = [a, b].map(Cell::holding);
        let is_steep = (b.y - a.y).abs() > (b.x - a.x).abs();
        let (bits, a, b) =
            if is_steep { (&cells.columns, a.transposed(), b.transposed()) } else { (&cells.rows, a, b) };
        let bands = cells.bands(is_steep);
        let (low, high) = if a.y <= b.y { (a, b) } else { (b, a) };
        let (left, right) = (a.x.min(b.x), a.x.max(b.x));
        let (slope, last_row) = ((high.x - low.x) / (high.y - low.y), high.y as i32);
        let leaves_at = |row: i32| {
            if row < last_row {
                (low.x + (f64::from(row + 1) - low.y) * slope).clamp(left, right)
            } else {
                high.x
            }
        };
        let sliver = SLIVER * (right - left);
        // This is the sum over the other cells of their width along x times what their factor adds.
        let mut added = 0.0;
        let (mut row, mut entered) = (low.y as i32, low.x);
        while row <= last_row {
            if let Some(bands) = bands.as_ref().filter(|_| row % BAND == 0 && row + BAND <= last_row + 1) {
                let beyond = leaves_at(row + BAND - 1);
                if bands.is_run_open(row / BAND, entered.min(beyond) as i32, entered.max(beyond) as i32) {
                    (row, entered) = (row + BAND, beyond);
                    continue;
                }
            }
            let beyond = leaves_at(row);
            let (from, to) = if entered < beyond { (entered, beyond) } else { (beyond, entered) };
            if !bits.is_run_open(row, from as i32, to as i32) {
                let mut begins = from;
                for column in from as i32..to as i32 + 1 {
                    let ends_at = if f64::from(column + 1) < to { f64::from(column + 1) } else { to };
                    let width = ends_at - std::mem::replace(&mut begins, ends_at);
                    let cell = if is_steep { Cell::new(row, column) } else { Cell::new(column, row) };
                    if width > sliver {
                        if self.slides(cell) && !ends.contains(&cell) {
                            return f64::INFINITY;
                        }
                        added += width * (self.factor(cell) - common);
                    }
                }
            }
            (row, entered) = (row + 1, beyond);
        }
        a.distance(b) * if added == 0.0 { common } else { common + added / (right - left) }
    }
}
