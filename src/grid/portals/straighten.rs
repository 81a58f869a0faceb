//! Takes out the detours that a path made to pass through portals.
//!
//! The steps round each portal are replaced by the cheapest walk between their ends that uses only the two headings
//! nearest to the straight line. Those walks fill a parallelogram, so dynamic programming finds the cheapest in one pass.

use crate::grid::search::steps::{Step, StepKind, push_cheapest_steps};
use crate::geom::Cell;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::search::{Cost, Scratch};
use crate::watchdog::{Interrupted, Watchdog};

/// The window round a joint has up to this many steps on each side.
const REACH: usize = 10;
/// The search in a window may expand this many nodes.
const MOST_EXPANSIONS: u32 = 256;

/// This holds the buffers that straightening reuses.
#[derive(Default)]
pub struct Straightener {
    straight: Vec<Step>,
}

impl Straightener {
    /// Replaces a path that the match allows by one that costs no more.
    pub fn straighten(
        &mut self,
        ground: &Ground,
        steps: &mut Vec<Step>,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        self.straight.clear();
        let mut done = 0;
        for joint in (0..steps.len()).filter(|&index| steps[index].is_joint) {
            let is_whole = |step: &&Step| step.kind == StepKind::Whole;
            let before = steps[..=joint].iter().rev().take(REACH).take_while(is_whole).count();
            let after = steps[joint + 1..].iter().take(REACH).take_while(is_whole).count();
            let end = joint + after + 1;
            if end > done {
                self.straight.extend_from_slice(&steps[done..end]);
                done = end;
                straighten_end(ground, &mut self.straight, before + after, scratch, watchdog)?;
            }
        }
        self.straight.extend_from_slice(&steps[done..]);
        std::mem::swap(steps, &mut self.straight);
        watchdog.spend(4 * steps.len())
    }
}

/// Replaces up to `length` whole steps at the end of a path, if a cheaper walk is found.
#[inline]
fn straighten_end(
    ground: &Ground,
    steps: &mut Vec<Step>,
    length: usize,
    scratch: &mut Scratch,
    watchdog: &mut Watchdog,
) -> Result<(), Interrupted> {
    let (mut first, mut old) = (steps.len(), 0_u64);
    while steps.len() - first < length && steps[first - 1].kind == StepKind::Whole {
        first -= 1;
        old = old.saturating_add(steps[first].cost);
    }
    let (from, to) = (steps[first - 1].to, steps[steps.len() - 1].to);
    if steps.len() - first < 2 {
        return Ok(());
    }
    let walks = Walks::between(from.cell(), to.cell(), ground.rules.four_way);
    // Steps that go straight to their end on ground of one cost can hardly be bettered.
    let costs = ground.step_costs(to.cell());
    let parts = [(costs[0], walks.counts[0]), (costs[usize::from(walks.is_diagonal)], walks.counts[1])];
    if old == parts.into_iter().fold(0_u64, |sum, (cost, count)| sum.saturating_add(cost.saturating_mul(count as Cost))) {
        return Ok(());
    }
    // A four-way path that goes round a wall too widely pays twice for each cell, and no such walk can mend that.
    let turns_back = !walks.is_diagonal && steps.len() - first > walks.counts[0] + walks.counts[1];
    if !walks.replace(ground, steps, first, old) && turns_back {
        let end = steps.len();
        if push_cheapest_steps(ground, (from, to), MOST_EXPANSIONS, steps, scratch, watchdog)? {
            steps.drain(first..end);
        }
    }
    Ok(())
}

/// These are the walks from a cell that take so many steps on each of two headings, in any order.
struct Walks {
    from: Cell,
    headings: [(i32, i32); 2],
    counts: [usize; 2],
    /// Whether the second heading is diagonal. The first never is.
    is_diagonal: bool,
}

impl Walks {
    #[inline]
    fn between(from: Cell, to: Cell, four_way: bool) -> Self {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let (across, down) = (dx.unsigned_abs() as usize, dy.unsigned_abs() as usize);
        let (x, y) = (dx.signum(), dy.signum());
        let (headings, counts) = match (four_way, across >= down) {
            (true, _) => ([(x, 0), (0, y)], [across, down]),
            (false, true) => ([(x, 0), (x, y)], [across - down, down]),
            (false, false) => ([(0, y), (x, y)], [down - across, across]),
        };
        Self { from, headings, counts, is_diagonal: !four_way }
    }

    #[inline(always)]
    fn cell(&self, first: usize, second: usize) -> Cell {
        let ([a, b], first, second) = (self.headings, first as i32, second as i32);
        self.from.offset(a.0 * first + b.0 * second, a.1 * first + b.1 * second)
    }

    /// Puts the cheapest of the walks in place of `steps[first..]`, if it costs less than `old`, and returns whether it did.
    fn replace(&self, ground: &Ground, steps: &mut Vec<Step>, first: usize, old: Cost) -> bool {
        let (dx, dy) = self.headings[1];
        // `costs[n]` is for the cell that is `n` steps on the first heading and `row` on the second. A bit of `turns` is set
        // if the cheapest walk comes to that cell on the second heading.
        let mut costs = [Cost::MAX; 2 * REACH + 1];
        let mut turns = [0_u64; 2 * REACH + 1];
        for row in 0..=self.counts[1] {
            let (mut before, mut least) = (Cost::MAX, Cost::MAX);
            for (column, cost) in costs[..=self.counts[0]].iter_mut().enumerate() {
                let cell = self.cell(column, row);
                if row + column == 0 {
                    *cost = 0;
                } else if before.min(*cost) >= old || !ground.open.is_open(cell) {
                    *cost = Cost::MAX;
                } else {
                    let own = ground.step_costs(cell);
                    let can_turn = *cost < old && (!self.is_diagonal || ground.open.can_step(cell, -dx, -dy));
                    let by_second = if can_turn { cost.saturating_add(own[usize::from(self.is_diagonal)]) } else { Cost::MAX };
                    let by_first = before.saturating_add(own[0]);
                    turns[row] |= u64::from(by_second < by_first) << column;
                    *cost = by_first.min(by_second);
                }
                (before, least) = (*cost, least.min(*cost));
            }
            if least >= old {
                return false;
            }
        }
        if costs[self.counts[0]] >= old {
            return false;
        }
        steps.truncate(first);
        let [mut column, mut row] = self.counts;
        while row + column > 0 {
            let (cell, is_second) = (self.cell(column, row), turns[row] >> column & 1 == 1);
            let cost = ground.step_cost(cell, is_second && self.is_diagonal);
            steps.push(Step { to: Spot::centre_of(cell), cost, kind: StepKind::Whole, is_live: true, is_joint: false });
            *(if is_second { &mut row } else { &mut column }) -= 1;
        }
        steps[first..].reverse();
        true
    }
}
