//! Does taut smoothing, which moves a polyline's turns from cell centres up to the corners themselves.

use super::funnel::{CORNER_OFFSET, Funnel};
use super::smooth::length;
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::Vec2;
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// Where the funnel does not apply, each turn is moved inward this many times. Moving one lets its neighbours
/// move.
const EASING_ROUNDS: usize = 2;

/// This holds the buffers that taut smoothing reuses.
#[derive(Default)]
pub struct Tightener {
    funnel: Funnel,
    taut: Vec<Vec2>,
}

impl Tightener {
    /// Replaces a smoothed polyline, in cells, by one that is no longer and costs no more.
    pub fn tighten(
        &mut self,
        ground: &Ground,
        polyline: &mut Vec<Vec2>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        if polyline.len() <= 2 {
            return Ok(());
        }
        // The funnel knows walls, but neither a radius nor costs.
        if ground.clearance.radius == 0.0 {
            watchdog.spend(with_best_instructions(
                #[inline(always)]
                || self.funnel.pull(&ground.open, polyline, &mut self.taut),
            ))?;
            self.restore_ends(ground, polyline[0], polyline[polyline.len() - 1]);
            if length(&self.taut) <= length(polyline) && ground.costs_no_more(&self.taut, polyline) {
                std::mem::swap(polyline, &mut self.taut);
                return Ok(());
            }
        }
        for _ in 0..EASING_ROUNDS {
            for index in 1..polyline.len() - 1 {
                let (before, after) = (polyline[index - 1], polyline[index + 1]);
                polyline[index] = ease(ground, [before, polyline[index], after], watchdog)?;
                polyline[index] = ease(ground, [after, polyline[index], before], watchdog)?;
            }
            ground.drop_needless_turns(polyline, watchdog)?;
        }
        Ok(())
    }

    /// Puts the true ends back, since the funnel's are a little inside their cells. The funnel's end stays as
    /// a turn if the true end cannot see past it.
    fn restore_ends(&mut self, ground: &Ground, start: Vec2, end: Vec2) {
        let taut = &mut self.taut;
        let last = taut.len() - 1;
        if taut[last] == end || ground.is_safe_segment(taut[last - 1], end) {
            taut.pop();
        }
        taut.push(end);
        if taut[0] == start || ground.is_safe_segment(start, taut[1]) {
            taut[0] = start;
        } else {
            taut.insert(0, start);
        }
    }
}

/// Moves a turn along its segment toward `toward`, by bisection, until the segment to `other` is about to
/// touch a wall or raise the cost. Returns the new turn, or the old one if it cannot move.
fn ease(
    ground: &Ground,
    [toward, turn, other]: [Vec2; 3],
    watchdog: &mut Watchdog,
) -> Result<Vec2, Interrupted> {
    let leg = turn.distance(toward);
    let at = |distance: f64| turn.along(turn.to(toward), distance / leg);
    let mut holds = |moved: Vec2| {
        watchdog.spend(ground.smoothing_work(toward, turn) + ground.smoothing_work(turn, other))?;
        Ok(ground.is_safe_point(moved)
            && ground.is_safe_segment(moved, other)
            && ground.is_safe_segment(toward, moved)
            && ground.costs_no_more(&[toward, moved, other], &[toward, turn, other]))
    };
    let (mut free, mut touching) = (0.0, leg);
    while touching - free > CORNER_OFFSET {
        let middle = f64::midpoint(free, touching);
        *(if holds(at(middle))? { &mut free } else { &mut touching }) = middle;
    }
    let eased = free - CORNER_OFFSET;
    Ok(if eased > CORNER_OFFSET && holds(at(eased))? { at(eased) } else { turn })
}
