//! Takes out the detours that a path made to pass through portals.
//!
//! The steps round each portal are replaced by the cheapest walk between their ends that uses only the two headings
//! nearest to the straight line. Those walks fill a parallelogram, so dynamic programming finds the cheapest in one pass.

use crate::grid::search::steps::{Step, StepKind};
use crate::geom::Cell;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::search::Cost;

/// Each of these is tried at a joint, in this order: so many steps before it, and so many after.
const WINDOWS: [(usize, usize); 2] = [(4, 4), (12, 12)];

/// No window has more steps than this.
const LONGEST: usize = 32;

/// This holds the buffers that straightening reuses.
#[derive(Default)]
pub struct Straightener {
    straight: Vec<Step>,
    /// These are the windows to try: the index of each one's last step, and its length.
    windows: Vec<(u32, u32)>,
}

impl Straightener {
    /// Replaces a path that the match allows by one that costs no more. Returns the work done.
    pub fn straighten(&mut self, ground: &Ground, steps: &mut Vec<Step>) -> usize {
        self.windows.clear();
        for (index, _) in steps.iter().enumerate().filter(|(_, step)| step.is_joint) {
            for (before, after) in WINDOWS {
                let after = steps[index + 1..].iter().take(after).take_while(|step| step.kind == StepKind::Whole).count();
                let window = ((index + after) as u32, (before + after) as u32);
                let place = self.windows.iter().rposition(|&earlier| earlier <= window).map_or(0, |found| found + 1);
                self.windows.insert(place, window);
            }
        }
        self.windows.dedup();
        self.straight.clear();
        let mut done = 0;
        for &(last, length) in &self.windows {
            self.straight.extend_from_slice(&steps[done..=last as usize]);
            done = last as usize + 1;
            straighten_end(ground, &mut self.straight, length as usize);
        }
        self.straight.extend_from_slice(&steps[done..]);
        std::mem::swap(steps, &mut self.straight);
        steps.len() + 64 * self.windows.len()
    }
}

/// Replaces up to `length` whole steps at the end of a path, if a cheaper walk is found.
fn straighten_end(ground: &Ground, steps: &mut Vec<Step>, length: usize) {
    let (mut first, mut old, mut cheapest) = (steps.len(), 0_u64, Cost::MAX);
    while steps.len() - first < length && steps[first - 1].kind == StepKind::Whole {
        first -= 1;
        old = old.saturating_add(steps[first].cost);
        cheapest = cheapest.min(steps[first].cost);
    }
    if steps.len() - first < 2 {
        return;
    }
    let (from, to) = (steps[first - 1].to.cell(), steps[steps.len() - 1].to.cell());
    let walks = Walks::between(from, to, ground.rules.four_way);
    // Steps that go straight to their end on ground of one cost can hardly be bettered.
    let [straight, diagonal] = [false, true].map(|is_diagonal| ground.step_cost(to, is_diagonal));
    let direct = [straight, if walks.is_diagonal { diagonal } else { straight }];
    if old == (direct[0].saturating_mul(walks.counts[0] as Cost)).saturating_add(direct[1].saturating_mul(walks.counts[1] as Cost)) {
        return;
    }
    walks.replace(ground, steps, first, old);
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

    /// Puts the cheapest of the walks in place of `steps[first..]`, if it costs less than `old`.
    fn replace(&self, ground: &Ground, steps: &mut Vec<Step>, first: usize, old: Cost) {
        let (dx, dy) = self.headings[1];
        // `costs[n]` is for the cell that is `n` steps on the first heading and `row` on the second. A bit of `turns` is set
        // if the cheapest walk comes to that cell on the second heading.
        let mut costs = [Cost::MAX; LONGEST + 1];
        let mut turns = [0_u64; LONGEST + 1];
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
                return;
            }
        }
        if costs[self.counts[0]] >= old {
            return;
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
    }
}
