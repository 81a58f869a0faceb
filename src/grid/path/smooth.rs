//! Smooths a walk by line of sight, without ever raising its cost.

use smallvec::SmallVec;

use super::ends::Stretch;
use super::hull::pull_string;
use crate::geom::{Cell, Vec2};
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// Costs are compared with this relative tolerance, so that a straight line never seems to cost more than its
/// two halves.
const ROUNDING: f64 = 1e-9;
/// A shortcut from the start may leave out up to this many turns at once.
const MOST_TURNS_BACK: usize = 6;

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
        self.drop_needless_turns(points, watchdog)?;
        if self.has_uniform_cost() { Ok(()) } else { self.drop_turning_back(points, watchdog) }
    }

    /// Goes straight from the start to a point that the first leg leads away from, if that costs no more. A straight line over
    /// costly ground can be cheaper than any steps. A character that asks again on such a line must not be sent back.
    fn drop_turning_back(&self, points: &mut Vec<Vec2>, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let start = points[0];
        for last in (2..points.len().min(MOST_TURNS_BACK + 2)).rev() {
            let end = points[last];
            if start.to(points[1]).dot(start.to(end)) >= 0.0 {
                continue;
            }
            watchdog.spend(self.smoothing_work(start, end))?;
            let old = || points[..=last].windows(2).map(|leg| self.segment_cost(leg[0], leg[1])).sum();
            if self
                .cost_if_safe(start, end)
                .is_some_and(|new| self.is_no_costlier((new, start.distance(end)), old))
            {
                points.drain(1..last);
                return self.drop_needless_turns(points, watchdog);
            }
        }
        Ok(())
    }

    /// Removes each point whose neighbours can be joined legally and at no more cost. Each removal tests the
    /// point before it again, so none is left that could go.
    pub fn drop_needless_turns(
        &self,
        points: &mut Vec<Vec2>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let is_uniform = self.has_uniform_cost();
        // This holds the cost of the segment to each point that is kept, once that has been needed.
        let mut costs = SmallVec::<[Option<f64>; 64]>::new();
        let mut kept = 0;
        for index in 0..points.len() {
            let (next, mut last_cost) = (points[index], None);
            while let [.., anchor, turn] = points[..kept] {
                if self.is_blocked_beside_turn(anchor, turn, next) {
                    break;
                }
                watchdog.spend(self.smoothing_work(anchor, next))?;
                if is_uniform && !self.is_safe_segment(anchor, next) {
                    break;
                }
                if !is_uniform {
                    let Some(new) = self.cost_if_safe(anchor, next) else { break };
                    let old = || {
                        *costs[kept - 1].get_or_insert_with(|| self.segment_cost(anchor, turn))
                            + *last_cost.get_or_insert_with(|| self.segment_cost(turn, next))
                    };
                    if !self.is_no_costlier((new, anchor.distance(next)), old) {
                        break;
                    }
                    last_cost = Some(new);
                    costs.pop();
                }
                kept -= 1;
            }
            points[kept] = next;
            kept += 1;
            if !is_uniform {
                costs.push(last_cost);
            }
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
        self.is_no_costlier((cost(new), length(new)), || cost(old))
    }

    /// Whether a walk of some cost and length costs no more than a longer one. The cost of that is seldom needed.
    #[inline]
    fn is_no_costlier(&self, (cost, length): (f64, f64), longer: impl FnOnce() -> f64) -> bool {
        cost.is_finite()
            && (cost <= length * self.rules.cheapest_terrain * (1.0 + ROUNDING)
                || cost <= longer() * (1.0 + ROUNDING))
    }
}

pub fn length(polyline: &[Vec2]) -> f64 {
    polyline.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}
