//! Tells whether a start is near a *watershed*: a place from which two ways of about one cost set off in opposite directions.
//!
//! A repaired path costs a few steps more than the cheapest, by an amount that varies from one start to the next. At a watershed,
//! two neighbouring starts could then each be sent toward the other, and a character that asks on every tick would go to and fro.
//! Anywhere else the cheapest path sets off in much the same direction, so the character gets nearer on every tick.
//!
//! A small flood from the path's second floor finds those that lie *behind* it. A rival path that leads back from there passes one
//! of them, and costs at least as much from that one as the static path does.

use super::steps::{StepGraph, walk_cost};
use super::subgoal_scan::is_direct;
use super::{FloorPath, Goal, PathNode};
use crate::geom::Vec2;
use crate::search::octile::STRAIGHT;
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::surface::geometry::barrier::Ray;
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::watchdog::{Interrupted, Watchdog};

/// A path's first move may be well to one side of its smoothed route, so the direction of this many steps counts too.
const FIRST_STEPS: usize = 4;
/// A static path through portals may cost this many steps more than a search with the match finds.
const PORTAL_STEPS: Cost = 8;
/// The flood goes this many steps farther than the path may be dearer than the cheapest. In the open, one static search then rules
/// out all the floors behind.
const EXTRA_RADIUS: Cost = 3;
/// A start is taken to be at a watershed if the flood needs more expansions than this.
const MOST_EXPANSIONS: u32 = 8192;
/// A start is taken to be at a watershed if this many static searches do not rule out every floor behind.
const MOST_SEARCHES: usize = 6;
/// A rival is taken to have joined a path this many steps after a floor that they share. The first this many floors do not count.
const STEPS_TO_JOIN: usize = 64;

/// The flood's costs are multiplied by this. What is left over says how the cheapest way to a floor sets off, and breaks ties. A way of
/// cost 10 that sets off onward counts as 39, and so beats one that sets off backward, at 40.
const SCALE: Cost = 4;
/// A move back to the path's start costs this much less, so that a floor is behind if any cheapest way to it begins so.
const BACK_TO_THE_START: Cost = 2;
/// A first move that does not lead backward costs this much less, so that a floor is also behind if all the cheapest ways do.
const ONWARD: Cost = 1;

/// Whether a cheaper path could set off against a repaired one.
pub(super) enum Rival {
    None,
    /// One could, and the two have joined again at the floor with this index.
    Joins(usize),
    /// One could, and may keep apart all the way.
    Apart,
}

/// A flood of steps from the second floor of a path.
struct Flood<'a> {
    steps: StepGraph<'a>,
    ground: &'a Ground<'a>,
    /// These are the path's first two floors.
    first_move: [FloorId; 2],
    /// These are the unit directions of that move and of the first [`FIRST_STEPS`].
    directions: [Vec2; 2],
}

impl Flood<'_> {
    /// Returns how many cells a floor is ahead of the flood's source. It is negative if the floor is behind by either direction.
    fn ahead(&self, floor: FloorId) -> f64 {
        let way = self.ground.centre(self.first_move[1]).at.to(self.ground.centre(floor).at);
        way.dot(self.directions[0]).min(way.dot(self.directions[1]))
    }

    /// Returns the floors behind that cost just over `radius` to reach, each with that cost. It is `None` if the flood is
    /// too large.
    fn rim_behind(
        &self,
        radius: Cost,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec<(FloorId, Cost)>>, Interrupted> {
        scratch.ceiling = Some(radius.saturating_mul(SCALE));
        let ending = astar(self, self.first_move[1], MOST_EXPANSIONS, scratch, watchdog);
        scratch.ceiling = None;
        let behind = scratch.found().filter(|(_, cost)| cost % SCALE != SCALE - ONWARD);
        let rim =
            behind.map(|(floor, cost)| (floor, cost.div_ceil(SCALE))).filter(|&(_, cost)| cost > radius);
        Ok((ending? == Ending::NoWay).then(|| rim.collect()))
    }
}

impl Graph for Flood<'_> {
    fn node_limit(&self) -> usize {
        self.steps.node_limit()
    }

    fn is_goal(&self, _: Node) -> bool {
        false
    }

    fn heuristic(&self, _: Node) -> Cost {
        0
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        self.steps.successors(node, parent, |next, cost| {
            let discount = match () {
                () if node != self.first_move[1] => 0,
                () if next == self.first_move[0] => BACK_TO_THE_START,
                () => ONWARD * Cost::from(self.ahead(next) >= 0.0),
            };
            visit(next, cost.saturating_mul(SCALE).saturating_sub(discount))
        })
    }
}

impl Ground<'_> {
    /// Looks for a rival to a repaired path, whose detours have added some cost. `is_cheapest` says whether static paths are.
    pub(super) fn rival_of(
        &self,
        (goal, max_expansions): (Goal, u32),
        (added, is_cheapest): (Cost, bool),
        FloorPath { floors: path, scratch, .. }: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Rival, Interrupted> {
        let (floors, rules, start) = (&self.floors, &self.surface.rules, path[0].floor);
        let Some(second) = path.get(1).filter(|_| self.is_changed()) else { return Ok(Rival::None) };
        let steps = StepGraph::on_foot(self, goal, [0; 2]);
        let on_foot = path[2..].iter().take(FIRST_STEPS - 1).take_while(|node| node.link.is_none());
        let directions = [second, on_foot.last().unwrap_or(second)]
            .map(|node| Ray::new(self.centre(start).at, self.centre(node.floor).at).direction);
        let flood = Flood { steps, ground: self, first_move: [start, second.floor], directions };
        let costs = |floor: FloorId| rules.terrain_step_costs[usize::from(floors[floor].terrain)];
        let margin = if is_cheapest { 0 } else { costs(start)[0].saturating_mul(PORTAL_STEPS) };
        let radius =
            added.saturating_add(margin).saturating_add(costs(start)[0].saturating_mul(EXTRA_RADIUS));
        let Some(mut behind) = flood.rim_behind(radius, scratch, watchdog)? else {
            return Ok(Rival::Apart);
        };
        let (most, bare) = (self.search_cost_of(path).saturating_add(margin), self.without_match());
        let mut rival = FloorPath::take_second();
        for _ in 0..MOST_SEARCHES {
            let hindmost = behind.iter().min_by(|a, b| flood.ahead(a.0).total_cmp(&flood.ahead(b.0)));
            let Some(&(floor, so_far)) = hindmost else { break };
            if bare.find_static_path((floor, goal), max_expansions, &mut rival, watchdog)?.is_none() {
                return Ok(Rival::Apart);
            }
            let onward = bare.static_cost_of(&rival.floors);
            if onward.saturating_add(so_far) < most {
                break;
            }
            // The way on from a floor nearby is cheaper by no more than the walk to there.
            behind.retain(|&(near, so_far)| {
                let walk = walk_cost(costs(floor).max(costs(near)), floors.cell(floor), floors.cell(near));
                onward.saturating_add(so_far) < most.saturating_add(walk) || !is_direct(floors, floor, near)
            });
        }
        Ok(if behind.is_empty() { Rival::None } else { self.joint_of(path, &rival.floors) })
    }

    /// Returns where a rival has joined a path. See [`STEPS_TO_JOIN`].
    fn joint_of(&self, path: &[PathNode], rival: &[PathNode]) -> Rival {
        // Where a diagonal step saves nothing, so many ways tie that one rival says nothing of the others.
        if self.surface.rules.octile.diagonal() >= 2 * STRAIGHT {
            return Rival::Apart;
        }
        let mut passed = Vec::from_iter(rival.iter().map(|node| node.floor));
        passed.sort_unstable();
        let apart =
            path.iter().skip(STEPS_TO_JOIN).take_while(|node| passed.binary_search(&node.floor).is_err());
        let joint = apart.count() + 2 * STEPS_TO_JOIN;
        if joint < path.len() { Rival::Joins(joint) } else { Rival::Apart }
    }
}
