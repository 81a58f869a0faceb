//! Leads a path of the compiled grid round what a match has put in its way.
//!
//! Each spoilt stretch is replaced by a small A* search between steps on either side of it. A match only ever adds cost, so
//! the path is still nearly the cheapest as long as those detours add little.

use std::ops::Range;

use crate::geom::CellBox;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::steps::{Step, StepKind, push_cheapest_steps, total_cost};
use crate::search::{Cost, Scratch};
use crate::watchdog::{Interrupted, Watchdog};

/// A detour leaves the path this many steps before a spoilt stretch, and joins it as many after.
const RUN_UP: usize = 3;
/// A detour that adds cost may not leave within this many steps of the start. Where it joins the path decides which way it sets off,
/// and that varies from one start to the next.
const NEAR_THE_START: usize = 16;
/// A stretch of more steps than this is not repaired.
const LONGEST_STRETCH: usize = 56;
/// A detour's search may expand this many nodes for each step that it replaces.
const EXPANSIONS_PER_STEP: u32 = 16;

/// The detours may together add this many steps, and one part in [`SHARE`] of the path.
const FREE_STEPS: Cost = 3;
const SHARE: Cost = 32;

/// What a match does to a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    None,
    /// The path has been repaired, and its detours add little.
    Little,
    /// The path is of no use.
    Much,
}

/// This holds the buffers that repairs reuse.
#[derive(Default)]
pub struct Repairer {
    repaired: Vec<Step>,
    /// These boxes hold the steps of the last path that were spoilt, in half cells.
    pub spoilt: Vec<CellBox>,
}

impl Repairer {
    /// Makes every step one that the match allows, at its true cost, if it can.
    pub fn repair(
        &mut self,
        ground: &Ground,
        steps: &mut Vec<Step>,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
    ) -> Result<Harm, Interrupted> {
        self.repaired.clear();
        self.spoilt.clear();
        let (mut done, mut added) = (0, 0);
        while let Some(stretch) = next_spoilt_stretch(ground, steps, done.max(1)) {
            self.repaired.extend_from_slice(&steps[done..stretch.start]);
            let (from, old) = (steps[stretch.start - 1].to, &steps[stretch.clone()]);
            if added < Cost::MAX {
                let extra = self.push_detour(ground, from, old, scratch, watchdog)?;
                let is_near_start = extra > 0 && stretch.start <= NEAR_THE_START;
                added = if is_near_start { Cost::MAX } else { added.saturating_add(extra) };
            }
            let moves = steps[stretch.start - 1..stretch.end].windows(2);
            self.spoilt.extend(
                moves
                    .filter(|pair| is_spoilt(ground, pair[0].to, &pair[1]))
                    .map(|pair| CellBox::of(pair[0].to.doubled()).union(CellBox::of(pair[1].to.doubled()))),
            );
            done = stretch.end;
        }
        if done == 0 {
            return Ok(Harm::None);
        }
        let whole = total_cost(steps);
        let free = (whole / (steps.len() as Cost - 1)).saturating_mul(FREE_STEPS);
        if added == Cost::MAX || added > free.saturating_add(whole / SHARE) {
            return Ok(Harm::Much);
        }
        self.repaired.extend_from_slice(&steps[done..]);
        std::mem::swap(steps, &mut self.repaired);
        Ok(Harm::Little)
    }

    /// Appends the cheapest way from a spot to the end of `old`, and returns how much more it costs. That is the greatest
    /// cost if no detour was found.
    fn push_detour(
        &mut self,
        ground: &Ground,
        from: Spot,
        old: &[Step],
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
    ) -> Result<Cost, Interrupted> {
        let to = old[old.len() - 1].to;
        let is_open = |spot: Spot| spot.as_centre().is_some_and(|cell| ground.open.is_open(cell));
        // A detour takes whole steps only. It would go round a narrow place that a search from a step further on goes through.
        let is_narrow = old.iter().any(|step| step.kind == StepKind::Half);
        if old.len() > LONGEST_STRETCH || is_narrow || !is_open(from) || !is_open(to) {
            return Ok(Cost::MAX);
        }
        let (first, budget) = (self.repaired.len(), EXPANSIONS_PER_STEP * old.len() as u32);
        if !push_cheapest_steps(ground, (from, to), budget, &mut self.repaired, scratch, watchdog)? {
            return Ok(Cost::MAX);
        }
        let extra = total_cost(&self.repaired[first..]).saturating_sub(total_cost(old));
        let last = self.repaired.len() - 1;
        [first - 1, last].into_iter().for_each(|index| self.repaired[index].is_joint = true);
        Ok(extra)
    }
}

/// Returns the next steps to replace from `first` on: some spoilt ones with their run-ups, but no link.
#[inline]
fn next_spoilt_stretch(ground: &Ground, steps: &[Step], first: usize) -> Option<Range<usize>> {
    let is_bad = |index: usize| is_spoilt(ground, steps[index - 1].to, &steps[index]);
    let bad =
        first + steps[first - 1..].windows(2).position(|pair| is_spoilt(ground, pair[0].to, &pair[1]))?;
    let can_include = |index: usize| steps.get(index).is_some_and(|step| step.kind != StepKind::Link);
    let (mut start, mut end, mut last_bad) = (bad, bad + 1, bad);
    while start > first
        && can_include(start - 1)
        && (start + RUN_UP > bad || !steps[start - 1].to.is_centre())
    {
        start -= 1;
    }
    while can_include(end) && (end <= last_bad + RUN_UP || !steps[end - 1].to.is_centre() || is_bad(end)) {
        last_bad = if is_bad(end) { end } else { last_bad };
        end += 1;
    }
    Some(start..end)
}

/// Whether the match blocks a step, or makes it cost more than it has down.
#[inline(always)]
fn is_spoilt(ground: &Ground, from: Spot, step: &Step) -> bool {
    if step.is_live {
        return false;
    }
    if step.kind != StepKind::Whole {
        return !ground.has_move(from, step.to) || Step::live(from, step.to, ground).cost > step.cost;
    }
    let (from, to) = (from.cell(), step.to.cell());
    let is_diagonal = from.x != to.x && from.y != to.y;
    let is_open = if is_diagonal {
        ground.open.can_step(from, to.x - from.x, to.y - from.y)
    } else {
        ground.open.is_open(to)
    };
    !is_open || (ground.may_cost_more_than_portals() && ground.step_cost(to, is_diagonal) > step.cost)
}

impl Ground<'_> {
    /// Whether any cell may cost more than the portal graph has it.
    #[inline(always)]
    pub(super) fn may_cost_more_than_portals(&self) -> bool {
        self.changes.marks.is_some()
            || self.grid.portals.as_ref().is_some_and(|portals| portals.cheapest_terrain.is_some())
    }
}
