//! Moves a character in a straight line until something is in the way.

use crate::backend::{Contact, LONGEST_RETREAT, STAND_OFF};
use crate::geom::{Cell, CellBox, Vec2};
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// The first contact is found to within this distance, in cells.
const PRECISION: f64 = 1e-7;
/// What was hit is looked for from this far before the contact, in cells.
const LOOK_BACK: f64 = 1e-3;
/// A stop's distance is rounded to this many parts of a cell, which keeps round numbers round.
const PARTS_OF_CELL: f64 = 1e5;

impl Ground<'_> {
    /// Returns where a move from a legal world point stops, a little short of what it hits. Returns `None` if
    /// the whole way is legal.
    pub fn sweep(
        &self,
        start: Vec2,
        target: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Contact>, Interrupted> {
        if self.is_legal_segment(start, target, watchdog)? {
            return Ok(None);
        }
        let from = self.frame.in_cells(start);
        let length = start.distance(target);
        let direction = Vec2::new((target.x - start.x) / length, (target.y - start.y) / length);
        if !(direction.x.is_finite() && direction.y.is_finite()) {
            return Ok(Some(Contact { stop: start, normal: Vec2::new(0.0, 0.0) }));
        }

        // Each half is tested from where the way is known to be clear, so the work halves too.
        let across_grid = f64::from(self.frame.columns + self.frame.rows);
        let (mut clear, mut blocked) = (0.0, (length / self.frame.cell_size).min(across_grid));
        while blocked - clear > PRECISION {
            let middle = f64::midpoint(clear, blocked);
            let (a, b) = (from.along(direction, clear), from.along(direction, middle));
            watchdog.spend(self.sight_work(a, b))?;
            *(if self.frame.holds(b) && self.is_safe_segment(a, b) { &mut clear } else { &mut blocked }) =
                middle;
        }

        let normal =
            self.normal_ahead(from.along(direction, (clear - LOOK_BACK).max(0.0)), direction, watchdog)?;
        let retreat = (STAND_OFF / -normal.dot(direction)).min(LONGEST_RETREAT);
        let travelled = ((clear - retreat) * PARTS_OF_CELL).round() / PARTS_OF_CELL;
        let stop = start.along(direction, travelled.max(0.0) * self.frame.cell_size);
        let stop = if self.is_legal_segment(start, stop, watchdog)? { stop } else { start };
        Ok(Some(Contact { stop, normal }))
    }

    /// Returns the unit vector away from the nearest cell that cannot be entered, among those that a move
    /// from `at`, in cells, approaches. If there is none, it points back along the move.
    fn normal_ahead(&self, at: Vec2, direction: Vec2, watchdog: &mut Watchdog) -> Result<Vec2, Interrupted> {
        let range = self.clearance.radius as i32 + 1;
        let around =
            CellBox::of(Cell::holding(at)).grown(range).intersection(self.frame.all_cells().grown(1));
        watchdog.spend((range * range) as usize * 8)?;
        let mut nearest = (f64::INFINITY, Vec2::new(-direction.x, -direction.y));
        for (x, y) in
            around.iter().flat_map(|cells| cells.rows().flat_map(|y| cells.columns().map(move |x| (x, y))))
        {
            if self.enterable.is_open(Cell::new(x, y)) {
                continue;
            }
            let away = |position: f64, cell: i32| position - position.clamp(cell.into(), (cell + 1).into());
            let mut offset = Vec2::new(away(at.x, x), away(at.y, y));
            let distance = offset.dot(offset).sqrt();
            if distance == 0.0 {
                // The point is on the cell's edge, which is legal for a character with no radius.
                offset = Cell::new(x, y).centre().to(Cell::holding(at).centre());
            }
            // Of two that touch, a side is a better guide than a corner.
            let rank = distance + PRECISION * f64::from(offset.x != 0.0 && offset.y != 0.0);
            if offset.dot(direction) < 0.0 && rank < nearest.0 {
                let length = offset.dot(offset).sqrt();
                nearest = (rank, Vec2::new(offset.x / length, offset.y / length));
            }
        }
        Ok(nearest.1)
    }
}
