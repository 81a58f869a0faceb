//! Smooths a walk by line of sight, without ever raising its cost.

use super::ends::Stretch;
use super::hull::pull_string;
use crate::geom::{Cell, Vec2};
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// Costs are compared with this relative tolerance, so that a straight line never seems to cost more than its
/// two halves.
const ROUNDING: f64 = 1e-9;

impl Ground<'_> {
    /// Fills `points` with a polyline, in cells, that replaces a walk. `turns` is scratch.
    pub fn smooth(
        &self,
        walk: &Stretch,
        turns: &mut Vec<Cell>,
        points: &mut Vec<Vec2>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        points.clear();
        points.extend([self.frame.in_cells(walk.from.point), walk.from.spot.position()]);
        for legs in walk.legs.chunk_by(|a, b| a.is_narrow == b.is_narrow) {
            if legs[0].is_narrow {
                points.extend(legs.iter().map(|leg| leg.to.position()));
                continue;
            }
            turns.clear();
            turns.push(legs[0].from.cell());
            turns.extend(legs.iter().map(|leg| leg.to.cell()));
            watchdog
                .spend(pull_string(&self.open, turns, points, |new, old| self.costs_no_more(new, old)))?;
        }
        points.push(self.frame.in_cells(walk.to.point));
        self.drop_needless_turns(points, watchdog)
    }

    /// Removes each point whose neighbours can be joined legally and at no more cost. Each removal tests the
    /// point before it again, so none is left that could go.
    pub fn drop_needless_turns(
        &self,
        points: &mut Vec<Vec2>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let mut kept = 0;
        for index in 0..points.len() {
            let next = points[index];
            while let [.., anchor, turn] = points[..kept] {
                if self.is_blocked_beside_turn(anchor, turn, next) {
                    break;
                }
                watchdog.spend(self.smoothing_work(anchor, next))?;
                if !(self.is_safe_segment(anchor, next)
                    && self.costs_no_more(&[anchor, next], &[anchor, turn, next]))
                {
                    break;
                }
                kept -= 1;
            }
            points[kept] = next;
            kept += 1;
        }
        points.truncate(kept);
        Ok(())
    }

    /// Whether the point of the shortcut that is nearest the turn is blocked. A turn usually goes round a
    /// wall, so this one cell settles most of the tests that would fail.
    #[inline]
    fn is_blocked_beside_turn(&self, from: Vec2, turn: Vec2, to: Vec2) -> bool {
        let way = from.to(to);
        let share = from.to(turn).dot(way) / way.dot(way);
        // At the very ends, rounding could put the point in a cell that the shortcut never enters.
        share > 0.001 && share < 0.999 && !self.enterable.is_open(Cell::holding(from.along(way, share)))
    }

    /// Whether all ground costs the same and none is slippery, so that a shorter walk is always a better one.
    #[inline]
    pub fn has_uniform_cost(&self) -> bool {
        self.uniform_factor().is_some() && !self.rules.can_slide
    }

    /// Estimates the work of testing a segment, in cells, and of adding up its cost.
    #[inline]
    pub fn smoothing_work(&self, a: Vec2, b: Vec2) -> usize {
        self.sight_work(a, b) + if self.has_uniform_cost() { 0 } else { 4 * a.distance(b) as usize }
    }

    /// Whether the polyline `new` costs no more than `old`, and hides no slide. Both are in cells. `new` must
    /// be no longer than `old`, since on uniform ground nothing is measured.
    #[inline]
    pub fn costs_no_more(&self, new: &[Vec2], old: &[Vec2]) -> bool {
        if self.has_uniform_cost() {
            return true;
        }
        let cost =
            |polyline: &[Vec2]| polyline.windows(2).map(|leg| self.segment_cost(leg[0], leg[1])).sum::<f64>();
        let new = cost(new);
        new.is_finite() && new <= cost(old) * (1.0 + ROUNDING)
    }

    /// Returns the sum of a segment's length in each cell times that cell's factor. It is infinite if the
    /// segment passes right through a slippery cell, since the slide there would go unreported.
    fn segment_cost(&self, a: Vec2, b: Vec2) -> f64 {
        let (first, last) = (Cell::holding(a), Cell::holding(b));
        let (dx, dy) = ((last.x - first.x).signum(), (last.y - first.y).signum());
        let (per_column, per_row) = (1.0 / (b.x - a.x), 1.0 / (b.y - a.y));
        let mut at = first;
        let mut entered = 0.0;
        let mut total = 0.0;
        while at != last {
            // These are the fractions of the segment at which it leaves this column and this row. 2 means
            // never.
            let by_side = if at.x == last.x { 2.0 } else { (f64::from(at.x + dx.max(0)) - a.x) * per_column };
            let by_end = if at.y == last.y { 2.0 } else { (f64::from(at.y + dy.max(0)) - a.y) * per_row };
            let left = by_side.min(by_end);
            if left - entered > 1e-12 {
                if at != first && self.slides(at) {
                    return f64::INFINITY;
                }
                total += (left - entered) * self.factor(at);
                entered = left;
            }
            at = if at.y == last.y || (at.x != last.x && by_side < by_end) {
                at.offset(dx, 0)
            } else {
                at.offset(0, dy)
            };
        }
        (total + (1.0 - entered) * self.factor(last)) * a.distance(b)
    }
}
