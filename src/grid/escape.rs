//! Where a character goes when it is on ground but not on a legal point: under another unit, or too near
//! a wall. The nearest legal centre may be on the wall's far side, and a move must not pass through.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::ground::Ground;
use super::jumps::AXES;
use crate::geom::{Cell, Vec2};
use crate::watchdog::{Interrupted, Watchdog};

/// An obstacle that covers more cells than this is no unit, and is left by the usual snap.
const MOST_CELLS: usize = 1 << 16;

impl Ground<'_> {
    /// The nearest legal centre that no wall or shut door parts from a world point, if one is near.
    pub fn way_out(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Vec2>, Interrupted> {
        let compiled = self.grid.enterable().less(None);
        let is_shut = |cell: Cell| self.changes.shut.iter().any(|(cells, _)| cells.contains(cell));
        let is_ground =
            |cell: Cell| self.enterable.is_open(cell) || (compiled.is_open(cell) && !is_shut(cell));
        let Some(first) = self.frame.cell_at(point).filter(|&cell| is_ground(cell)) else { return Ok(None) };

        // The bits of positive doubles sort as the doubles do. Ties go as in any snap.
        let at = self.frame.in_cells(point);
        let rank = |cell: Cell| Reverse((at.distance(cell.centre()).to_bits(), cell.y, cell.x));
        let (mut queue, mut seen) = (BinaryHeap::from([rank(first)]), HashSet::from([(first.x, first.y)]));
        while seen.len() < MOST_CELLS
            && let Some(Reverse((_, y, x))) = queue.pop()
        {
            watchdog.spend(64 + self.changes.shut.len())?;
            if self.open.is_open(Cell::new(x, y)) {
                return Ok(Some(self.frame.centre(Cell::new(x, y))));
            }
            let around = AXES.into_iter().map(|(dx, dy)| Cell::new(x + dx, y + dy));
            queue.extend(around.filter(|&cell| seen.insert((cell.x, cell.y)) && is_ground(cell)).map(rank));
        }
        Ok(None)
    }
}
