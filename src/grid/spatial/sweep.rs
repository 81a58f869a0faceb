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

        let wall =
            self.wall_ahead(from.along(direction, (clear - LOOK_BACK).max(0.0)), direction, watchdog)?;
        let normal = wall.map_or(-direction, |(_, normal)| normal);
        let retreat = (STAND_OFF / -normal.dot(direction)).min(LONGEST_RETREAT);
        let travelled = ((clear - retreat) * PARTS_OF_CELL).round() / PARTS_OF_CELL;
        let stop = start.along(direction, travelled.max(0.0) * self.frame.cell_size);
        let stop = if self.is_legal_segment(start, stop, watchdog)? { stop } else { start };
        Ok(Some(Contact { stop, normal }))
    }

    /// Returns the nearest cell that cannot be entered, among those that a move from `at`, in cells, approaches, with
    /// the unit vector away from it. Returns `None` if none is near.
    pub fn wall_ahead(
        &self,
        at: Vec2,
        direction: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<(Cell, Vec2)>, Interrupted> {
        let range = self.clearance.radius as i32 + 1;
        let around =
            CellBox::of(Cell::holding(at)).grown(range).intersection(self.frame.all_cells().grown(1));
        watchdog.spend((range * range) as usize * 8)?;
        let mut nearest = (f64::INFINITY, None);
        for (x, y) in
            around.iter().flat_map(|cells| cells.rows().flat_map(|y| cells.columns().map(move |x| (x, y))))
        {
            if self.enterable.is_open(Cell::new(x, y)) {
                continue;
            }
            let cell = Cell::new(x, y);
            let (distance, normal) = away_from(cell, at);
            // Of two that touch, a side is a better guide than a corner, or than a side with another wall against it.
            let is_side = (normal.x == 0.0 || normal.y == 0.0)
                && self.enterable.is_open(cell.offset(normal.x as i32, normal.y as i32));
            let rank = distance + PRECISION * f64::from(!is_side);
            if normal.dot(direction) < 0.0 && rank < nearest.0 {
                nearest = (rank, Some((cell, normal)));
            }
        }
        Ok(nearest.1)
    }
}

/// Returns the distance from a cell to a point outside it, in cells, and the unit vector from the cell toward the point.
pub fn away_from(cell: Cell, at: Vec2) -> (f64, Vec2) {
    let away = |position: f64, cell: i32| position - position.clamp(cell.into(), (cell + 1).into());
    let offset = Vec2::new(away(at.x, cell.x), away(at.y, cell.y));
    // The point may be on the cell's edge, which is legal for a character with no radius.
    let normal = offset.unit().or_else(|| cell.centre().to(Cell::holding(at).centre()).unit());
    (offset.dot(offset).sqrt(), normal.unwrap_or_default())
}
