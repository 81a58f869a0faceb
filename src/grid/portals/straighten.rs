//! Takes out the detours that a path made to pass through portals.
//!
//! The steps round each portal are replaced by the cheapest walk between their ends that uses only the two headings
//! nearest to the straight line. Those walks fill a parallelogram, so dynamic programming finds the cheapest in one pass.

use smallvec::SmallVec;

use crate::geom::{Cell, CellBox};
use crate::grid::bitmap::bits::WINDOW;
use crate::grid::bitmap::set_bits;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::steps::{Step, StepKind, push_cheapest_steps, total_cost};
use crate::search::octile::STRAIGHT;
use crate::search::{Cost, Scratch};
use crate::watchdog::{Interrupted, Watchdog};

/// The window round a joint has up to this many steps on each side.
const REACH: usize = 10;
/// A walk in a window passes at most this many cells on one heading.
const ROWS: usize = 3 * REACH + 1;
/// A window that begins within this many steps of the start must pass each wall on the side that the search chose. From a little way
/// along the other side, the search would lead a character back.
const NEAR_THE_START: usize = 16;
/// The search in a window may expand this many nodes.
const MOST_EXPANSIONS: u32 = 512;

/// A step is costly if it is one part in this many of its whole path.
const COSTLY_SHARE: Cost = 64;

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
        let (mut done, costly) = (0, (total_cost(steps) / COSTLY_SHARE).max(2 * STRAIGHT));
        for joint in (0..steps.len()).filter(|&index| steps[index].is_joint) {
            let is_whole = |step: &&Step| step.kind == StepKind::Whole;
            let after = steps[joint + 1..].iter().take(REACH).take_while(is_whole).count();
            let end = joint + after + 1;
            // A window takes in the start if it can, so that a character that asks again is shown the same way. That goes by
            // distance, which falls along the new walk, where the count of the old steps may grow.
            let is_by_start = joint <= 2 * ROWS && {
                let [first, second] =
                    Walks::between(steps[0].to.cell(), steps[end - 1].to.cell(), ground.rules.four_way)
                        .counts;
                first + second < ROWS
            };
            let reach = if is_by_start { joint } else { REACH };
            let before = steps[..=joint].iter().rev().take(reach).take_while(is_whole).count();
            if end > done {
                self.straight.extend_from_slice(&steps[done..end]);
                done = end;
                // A path that goes round a wall too widely pays twice for each cell. That matters with four-way steps,
                // and on costly ground.
                let may_search = ground.rules.four_way || steps[joint].cost >= costly;
                straighten_end(ground, &mut self.straight, (before + after, may_search), scratch, watchdog)?;
            }
        }
        self.straight.extend_from_slice(&steps[done..]);
        std::mem::swap(steps, &mut self.straight);
        erase_first_loop(steps);
        watchdog.spend(4 * steps.len())
    }
}

/// Cuts out the steps of a path that leaves its start and soon comes back there.
fn erase_first_loop(steps: &mut Vec<Step>) {
    if let Some(back) = steps[..steps.len().min(2 * ROWS)].iter().rposition(|step| step.to == steps[0].to) {
        steps.drain(1..=back);
    }
}

/// Replaces up to `length` whole steps at the end of a path, if a cheaper walk is found. With `may_search`, steps that turn
/// back are replaced by a search.
#[inline]
fn straighten_end(
    ground: &Ground,
    steps: &mut Vec<Step>,
    (length, may_search): (usize, bool),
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
    if walks.counts[0] + walks.counts[1] >= ROWS {
        return Ok(());
    }
    // Steps that go straight to their end on ground of one cost can hardly be bettered.
    let costs = ground.step_costs(to.cell());
    let parts = [(costs[0], walks.counts[0]), (costs[usize::from(walks.is_diagonal())], walks.counts[1])];
    if old
        == parts
            .into_iter()
            .fold(0_u64, |sum, (cost, count)| sum.saturating_add(cost.saturating_mul(count as Cost)))
    {
        return Ok(());
    }
    let turns_back =
        steps.len() - first > walks.counts[0] + walks.counts[1] + 3 * usize::from(walks.is_diagonal());
    let before = (first <= NEAR_THE_START).then(|| SmallVec::<[Step; 64]>::from_slice(&steps[first - 1..]));
    if !walks.replace(ground, steps, first, old) && turns_back && may_search {
        let end = steps.len();
        if push_cheapest_steps(ground, (from, to), MOST_EXPANSIONS, steps, scratch, watchdog)? {
            steps.drain(first..end);
        }
    }
    if let Some(before) = before
        && walls_beside(ground, &before) != walls_beside(ground, &steps[first - 1..])
    {
        steps.truncate(first - 1);
        steps.extend(before);
    }
    Ok(())
}

/// Counts the closed cells to the left of a walk, in each row that it crosses. They count up on the way down, and down on the way up.
/// So two walks with the same ends have the same count unless a wall lies between them. Only the columns near the walk's start count.
fn walls_beside(ground: &Ground, steps: &[Step]) -> i32 {
    let (rows, left) = (&ground.open.rows, (steps[0].to.cell().x - WINDOW / 2).max(0));
    let crossings = steps.windows(2).map(|pair| {
        let (from, to) = (pair[0].to.cell(), pair[1].to.cell());
        let lower = if from.y < to.y { to } else { from };
        let closed =
            !rows.window_from(rows.bit(left, lower.y)) & ((1 << (lower.x - left).clamp(0, WINDOW)) - 1);
        (to.y - from.y) * closed.count_ones() as i32
    });
    crossings.sum()
}

/// These are the walks between two cells that take so many steps on each of two headings, in any order.
///
/// They are laid out so that the first heading leads to higher columns, and the second to the next row. That may take
/// swapping the axes, and the two ends.
struct Walks {
    from: Cell,
    /// The second heading leads this far along and across the rows.
    second: (i32, i32),
    counts: [usize; 2],
    is_transposed: bool,
    is_reversed: bool,
}

impl Walks {
    #[inline]
    fn between(from: Cell, to: Cell, four_way: bool) -> Self {
        let is_transposed = from.y.abs_diff(to.y) > from.x.abs_diff(to.x);
        let (from, to) = if is_transposed { (from.transposed(), to.transposed()) } else { (from, to) };
        let is_reversed = to.x < from.x;
        let (from, to) = if is_reversed { (to, from) } else { (from, to) };
        let (along, rows) = (i32::from(!four_way), (to.y - from.y).abs());
        let counts = [(to.x - from.x - along * rows) as usize, rows as usize];
        Self { from, second: (along, (to.y - from.y).signum()), counts, is_transposed, is_reversed }
    }

    fn is_diagonal(&self) -> bool {
        self.second.0 == 1
    }

    /// Returns the grid's cell that is so many steps on each heading.
    #[inline(always)]
    fn cell(&self, first: usize, second: usize) -> Cell {
        let cell =
            self.from.offset(first as i32 + self.second.0 * second as i32, self.second.1 * second as i32);
        if self.is_transposed { cell.transposed() } else { cell }
    }

    /// Returns, for each count of steps on the second heading, the cells that walks come to, and those that they can come to
    /// by such a step. Bit `n` stands for `n` steps on the first. It returns `None` if no walk gets through.
    #[inline(always)]
    fn reach(&self, ground: &Ground) -> Option<[[u64; 2]; ROWS]> {
        let open = if self.is_transposed { &ground.open.columns } else { &ground.open.rows };
        let (mut rows, all) = ([[0; 2]; ROWS], (2 << self.counts[0]) - 1);
        let (mut reached, mut before) = (0, 0);
        for (number, row) in (0..).zip(&mut rows[..=self.counts[1]]) {
            // The window starts a cell early, for the corner that a diagonal step must not cut.
            let (x, y) = (self.from.x + self.second.0 * number - 1, self.from.y + self.second.1 * number);
            let window = open.window_from(open.bit(x, y));
            let cells = window >> 1 & all;
            let corners = if self.is_diagonal() { window & before >> 2 } else { all };
            let entered = if number == 0 { 1 } else { reached & cells & corners };
            // The carry of a sum runs from each entry to the end of its run.
            (reached, before) = (((cells + entered) ^ cells | entered) & cells, window);
            if reached == 0 {
                return None;
            }
            *row = [reached, entered];
        }
        (reached >> self.counts[0] == 1).then_some(rows)
    }

    /// Puts the cheapest of the walks in place of `steps[first..]`, if it costs less than `old`, and returns whether it did.
    fn replace(&self, ground: &Ground, steps: &mut Vec<Step>, first: usize, old: Cost) -> bool {
        let Some(rows) = self.reach(ground) else { return false };
        let (kind, rows) = (usize::from(self.is_diagonal()), &rows[..=self.counts[1]]);
        let (_, common) = ground.common_ground();
        let ends = [self.cell(0, 0), self.cell(self.counts[0], self.counts[1])];
        let all = CellBox::of(ends[0]).union(CellBox::of(ends[1]));
        // A bit is set if the cheapest walk comes to that cell on the second heading.
        let mut turns = [0; ROWS];
        if all.rows().all(|y| common.rows.is_run_open(y, all.low.x, all.high.x)) {
            let costs = ground.step_costs(ends[0]);
            if costs[0]
                .saturating_mul(self.counts[0] as Cost)
                .saturating_add(costs[kind].saturating_mul(self.counts[1] as Cost))
                >= old
            {
                return false;
            }
            turns
                .iter_mut()
                .zip(rows)
                .for_each(|(turns, &[reached, entered])| *turns = entered & !(reached << 1));
        } else if self.weigh(ground, rows, &mut turns) >= old {
            return false;
        }

        steps.truncate(first);
        let [mut column, mut row] = self.counts;
        while row + column > 0 {
            let (later, is_second) = (self.cell(column, row), turns[row] >> column & 1 == 1);
            *(if is_second { &mut row } else { &mut column }) -= 1;
            let cell = if self.is_reversed { self.cell(column, row) } else { later };
            let cost = ground.step_cost(cell, is_second && self.is_diagonal());
            steps.push(Step {
                to: Spot::centre_of(cell),
                cost,
                kind: StepKind::Whole,
                is_live: true,
                is_joint: false,
            });
        }
        if !self.is_reversed {
            steps[first..].reverse();
        }
        true
    }

    /// Sets `turns` for the cheapest walk over the cells that [`Self::reach`] has found, and returns its cost.
    fn weigh(&self, ground: &Ground, rows: &[[u64; 2]], turns: &mut [u64; ROWS]) -> Cost {
        let kind = usize::from(self.is_diagonal());
        // A step costs what the cell that it enters does, which in a reversed walk is the one that it seems to leave. Each
        // item is for one cell of the last row, with the cost of leaving it on the second heading.
        let mut onward = [Cost::MAX; ROWS];
        let mut total = Cost::MAX;
        for (row, (&[reached, entered], turns)) in rows.iter().zip(turns).enumerate() {
            let mut along = Cost::MAX;
            for column in set_bits(reached) {
                let own = ground.step_costs(self.cell(column, row));
                let (entering, leaving) = if self.is_reversed { ([0; 2], own) } else { (own, [0; 2]) };
                let by_first = if (reached << 1) >> column & 1 == 1 {
                    along.saturating_add(entering[0])
                } else {
                    Cost::MAX
                };
                let by_second = if entered >> column & 1 == 1 {
                    onward[column].saturating_add(entering[kind])
                } else {
                    Cost::MAX
                };
                *turns |= u64::from(by_second < by_first) << column;
                total = if row + column == 0 { 0 } else { by_first.min(by_second) };
                (along, onward[column]) =
                    (total.saturating_add(leaving[0]), total.saturating_add(leaving[kind]));
            }
        }
        total
    }
}
