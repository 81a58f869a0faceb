//! Leads a path of the compiled surface round what a match has put in its way.
//!
//! Each spoilt stretch is replaced by a small A* search between floors on either side of it. A match only ever adds cost, so the
//! path is still the cheapest if those detours add nothing, and nearly so if they add little.

use std::ops::Range;

use super::steps::{StepGraph, walk_cost};
use super::{FloorPath, Goal, PathNode};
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

/// The detours may together add this many steps, and one part in [`SHARE`] of the path.
const FREE_STEPS: Cost = 4;
const SHARE: Cost = 32;
/// If the path was the cheapest, they may instead add one part in this many, since nothing else adds to its cost.
const SHARE_OF_THE_CHEAPEST: Cost = 12;

/// What a match does to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// The detours add only this much, which may be nothing.
    Little(Cost),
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

    /// Makes every move of a path that lists every floor one that the match allows, if it can.
    pub fn repair(
        &self,
        FloorPath { floors: path, spare, scratch, .. }: &mut FloorPath,
        is_cheapest: bool,
        watchdog: &mut Watchdog,
    ) -> Result<Harm, Interrupted> {
        watchdog.spend(2 * path.len())?;
        spare.clear();
        let (mut done, mut added) = (0, 0_u64);
        while let Some(stretch) = self.next_spoilt_stretch(path, done.max(1)) {
            spare.extend_from_slice(&path[done..stretch.start]);
            let Some(extra) =
                self.push_detour(&path[stretch.start - 1..stretch.end], spare, scratch, watchdog)?
            else {
                return Ok(Harm::Blocked);
            };
            (done, added) = (stretch.end, added.saturating_add(extra));
        }
        if done == 0 {
            return Ok(Harm::Little(0));
        }
        spare.extend_from_slice(&path[done..]);
        std::mem::swap(path, spare);
        let whole = self.static_cost_of(spare);
        let one_step = whole / (spare.len() as Cost - 1);
        let usual = one_step.saturating_mul(FREE_STEPS).saturating_add(whole / SHARE);
        let usual = if is_cheapest { usual.max(whole / SHARE_OF_THE_CHEAPEST) } else { usual };
        Ok(if added <= usual { Harm::Little(added) } else { Harm::Much })
    }

    /// Returns what the search pays for a path without the match's surcharges.
    pub fn static_cost_of(&self, path: &[PathNode]) -> Cost {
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
        Ok(Some(self.search_cost_of(&repaired[first - 1..]).saturating_sub(self.static_cost_of(old))))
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
