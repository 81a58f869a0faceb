//! Leads a path of the compiled surface round what a match has put in its way.
//!
//! Each spoilt stretch is replaced by a small A* search between floors on either side of it. A match only ever adds cost, so the
//! path is still the cheapest if those detours add nothing, and nearly so if they add little.

use std::ops::Range;

use super::steps::{StepGraph, walk_cost};
use super::{Goal, PathNode};
use crate::geom::CellBox;
use crate::search::{Cost, Ending, Scratch, astar};
use crate::surface::ground::Ground;
use crate::surface::tiles::LinkKind;
use crate::watchdog::{Interrupted, Watchdog};

/// A detour leaves the path this many steps before a spoilt stretch, and joins it as many after.
const RUN_UP: usize = 6;
/// It leaves from the start itself if that is within this many cells. Otherwise a character that was already on the detour,
/// and asked again, could be sent back to where it leaves the path.
const NEAR_THE_START: usize = 16;
/// A stretch of more steps than this is not repaired.
const LONGEST_STRETCH: usize = 96;
/// A detour's search may expand this many nodes for each step that it replaces. Its heuristic is weak where the stretch has
/// several terrains, and giving up costs far more than going on, since a flood must then decide whether there is a way.
const EXPANSIONS_PER_STEP: u32 = 96;

/// The detours from any one of them to the goal may together add this many steps, and one part in [`SHARE`] of that way.
/// Neither depends on the start, so a character that asks again on its way gets the same verdict.
const FREE_STEPS: Cost = 4;
const SHARE: Cost = 32;

/// What a match does to a path, from the least harm to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// The path costs no more than it would without the match.
    None,
    Little,
    /// The path is legal, but another may be much cheaper.
    Much,
    /// No detour was found, and the path is not legal.
    Blocked,
}

impl Ground<'_> {
    /// Returns what the search pays for the move to a node of a path, without the match's surcharges.
    #[inline]
    pub fn static_cost(&self, from: &PathNode, to: &PathNode) -> Cost {
        to.link.map_or_else(
            || {
                let costs = self.surface.rules.terrain_step_costs[usize::from(self.floors[to.floor].terrain)];
                walk_cost(costs, self.floors.cell(from.floor), self.floors.cell(to.floor))
            },
            |link| link.cost,
        )
    }

    /// Returns what the search pays for the move to a node of a path that lists every floor.
    #[inline]
    pub fn move_cost(&self, from: &PathNode, to: &PathNode) -> Cost {
        match to.link {
            Some(link) => self.link_cost(&link),
            None if self.may_have_surcharge(to.floor) => {
                let costs = self.surface.rules.step_costs(self.factor(to.floor));
                walk_cost(costs, self.floors.cell(from.floor), self.floors.cell(to.floor))
            }
            None => self.static_cost(from, to),
        }
    }

    /// Returns what the search pays for a path that lists every floor.
    pub fn search_cost_of(&self, path: &[PathNode]) -> Cost {
        path.windows(2).fold(0, |sum, pair| sum.saturating_add(self.move_cost(&pair[0], &pair[1])))
    }

    /// Whether the match blocks the move to a node, or makes it cost more.
    #[inline]
    pub fn is_spoilt(&self, from: &PathNode, to: &PathNode) -> bool {
        let is_free =
            to.link.map_or_else(|| self.is_step_free(from.floor, to.floor), |link| self.is_link_free(&link));
        !is_free
            || ((to.link.is_some() || self.may_have_surcharge(to.floor))
                && self.move_cost(from, to) > self.static_cost(from, to))
    }

    /// Makes every move of a path that lists every floor one that the match allows, if it can. `spare` is scratch.
    pub fn repair(
        &self,
        path: &mut Vec<PathNode>,
        (spare, scratch): (&mut Vec<PathNode>, &mut Scratch),
        watchdog: &mut Watchdog,
    ) -> Result<Harm, Interrupted> {
        watchdog.spend(2 * path.len())?;
        spare.clear();
        let (mut done, mut detours) = (0, Vec::new());
        while let Some(stretch) = self.next_spoilt_stretch(path, done.max(1)) {
            spare.extend_from_slice(&path[done..stretch.start]);
            let Some(extra) =
                self.push_detour(&path[stretch.start - 1..stretch.end], spare, scratch, watchdog)?
            else {
                return Ok(Harm::Blocked);
            };
            done = stretch.end;
            detours.push((stretch, extra));
        }
        if detours.is_empty() {
            return Ok(Harm::None);
        }
        spare.extend_from_slice(&path[done..]);
        let harm = self.judge(path, &detours);
        std::mem::swap(path, spare);
        Ok(harm)
    }

    fn static_cost_of(&self, path: &[PathNode]) -> Cost {
        path.windows(2).fold(0, |sum, pair| sum.saturating_add(self.static_cost(&pair[0], &pair[1])))
    }

    /// Appends the cheapest way between the ends of `old`, and returns how much more it costs. It is `None` if there is none nearby.
    fn push_detour(
        &self,
        old: &[PathNode],
        repaired: &mut Vec<PathNode>,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Cost>, Interrupted> {
        let (from, to) = (old[0].floor, old[old.len() - 1].floor);
        if old.len() > LONGEST_STRETCH || !self.is_open(to) {
            return Ok(None);
        }
        let costs = |node: &PathNode| {
            self.surface.rules.terrain_step_costs[usize::from(self.floors[node.floor].terrain)]
        };
        let least_costs = old.iter().map(costs).min().unwrap_or_default();
        let graph = StepGraph::on_foot(self, Goal { floor: to, within: None }, least_costs);
        if astar(&graph, from, EXPANSIONS_PER_STEP * old.len() as u32, scratch, watchdog)? != Ending::Reached
        {
            return Ok(None);
        }
        let first = repaired.len();
        self.push_steps(scratch.path(), repaired);
        let extra = self.search_cost_of(&repaired[first - 1..]).saturating_sub(self.static_cost_of(old));
        // A character that begins by stepping away may be given another path from there, which leads it straight back.
        let distance = |node: &PathNode| {
            self.surface.rules.octile.between(self.floors.cell(node.floor), self.floors.cell(to))
        };
        let steps_away =
            first == 1 && extra > 0 && repaired.get(1).is_some_and(|next| distance(next) > distance(&old[0]));
        Ok(Some(if steps_away { Cost::MAX } else { extra }))
    }

    /// Works back from the goal over the detours, each with the moves of `path` that it replaces and the cost that it adds.
    fn judge(&self, path: &[PathNode], detours: &[(Range<usize>, Cost)]) -> Harm {
        if detours.iter().all(|&(_, extra)| extra == 0) {
            return Harm::None;
        }
        let (mut onward, mut added, mut counted) = (0_u64, 0_u64, path.len());
        for (moves, extra) in detours.iter().rev() {
            onward = onward.saturating_add(self.static_cost_of(&path[moves.start - 1..counted]));
            (added, counted) = (added.saturating_add(*extra), moves.start);
            let one_step = self.static_cost_of(&path[moves.start - 1..moves.end]) / moves.len() as Cost;
            if added >= one_step.saturating_mul(FREE_STEPS).saturating_add(onward / SHARE) {
                return Harm::Much;
            }
        }
        Harm::Little
    }

    /// Returns the next moves to replace from `first` on: some spoilt ones with their run-ups, which take in no authored link.
    #[inline]
    fn next_spoilt_stretch(&self, path: &[PathNode], first: usize) -> Option<Range<usize>> {
        let is_bad = |index: usize| self.is_spoilt(&path[index - 1], &path[index]);
        let bad = (first..path.len()).find(|&index| is_bad(index))?;
        let can_include = |index: usize| {
            path.get(index)
                .is_some_and(|node| !node.link.is_some_and(|link| matches!(link.kind, LinkKind::Authored(_))))
        };
        let around_start = CellBox::of(self.floors.cell(path[0].floor)).grown(NEAR_THE_START as i32);
        let is_near_start =
            bad <= 2 * NEAR_THE_START && around_start.contains(self.floors.cell(path[bad].floor));
        let (mut start, mut end, mut last_bad) = (bad, bad + 1, bad);
        while start > first && can_include(start - 1) && (start + RUN_UP > bad || is_near_start) {
            start -= 1;
        }
        while can_include(end) && end <= last_bad + RUN_UP {
            last_bad = if is_bad(end) { end } else { last_bad };
            end += 1;
        }
        Some(start..end)
    }
}
