//! Finds the cheapest path of floors: by the index where that applies, and otherwise a step at a time.

pub mod links;
pub mod reach;
pub mod subgoal_graph;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::{Cell, CellBox, EDGE_TOLERANCE, Extent, Vec3};
use crate::search::link_heuristic::LinkHeuristic;
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::watchdog::{Interrupted, Watchdog};
use links::Hop;
use subgoal_graph::{is_direct, runs};

thread_local! {
    static TRAILS: ScratchSlot<Trail> = const { ScratchSlot::new(None) };
}

/// A path, and the memory for finding one.
#[derive(Default)]
pub struct Trail {
    scratch: Scratch,
    nodes: Vec<FloorId>,
    /// Each with the hop that leads to it, if no steps do. The straight line from one to the next is legal.
    pub floors: Vec<(FloorId, Option<Hop>)>,
    /// Whether it has to list every floor. If not, it may list only the corners.
    pub must_be_whole: bool,
}

impl Trail {
    pub fn take() -> ThreadScratch<Self> {
        ThreadScratch::take(&TRAILS)
    }
}

/// Where a search may end.
#[derive(Clone, Copy)]
pub struct Goal {
    pub floor: FloorId,
    /// Also at any centre that is so near to this world point.
    pub within: Option<(Vec3, f64)>,
}

impl Ground<'_> {
    pub fn is_near(&self, point: Vec3, middle: Vec3, distance: f64) -> bool {
        point.distance(middle) <= distance + EDGE_TOLERANCE * self.floors.frame.cell_size
    }

    pub fn find(
        &self,
        start: FloorId,
        goal: Goal,
        max_expansions: u32,
        trail: &mut Trail,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        if goal.within.is_none()
            && let Some(ending) = self.find_by_index((start, goal.floor), max_expansions, trail, watchdog)?
            && (!self.has_surcharges()
                || trail.floors[1..]
                    .iter()
                    .all(|&(floor, _)| Some(self.factor(floor)) == self.surface.rules.uniform_factor))
        {
            return Ok(ending);
        }
        let ending = astar(&Steps::new(self, goal), start, max_expansions, &mut trail.scratch, watchdog)?;
        trail.floors.clear();
        trail.floors.push((start, None));
        for &[from, to] in trail.scratch.path().windows(2).filter_map(|pair| pair.first_chunk()) {
            let mut step = None;
            self.for_each_step(from, |heading, next| {
                step = step.or((next == to).then(|| self.step_cost(heading, to)))
            });
            trail.floors.push((to, cheaper_hop(self.hops_from(from, false), to, step)));
        }
        Ok(ending)
    }

    /// Whether the path that the level would have with no obstacles is there in spite of them.
    pub fn is_best_way_free(
        &self,
        start: FloorId,
        goal: FloorId,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        Ok(self.find_by_index((start, goal), u32::MAX, &mut Trail::take(), watchdog)?
            == Some(Ending::Reached))
    }

    /// `None` if there is no index, or an obstacle is in the way of its path.
    fn find_by_index(
        &self,
        ends: (FloorId, FloorId),
        max_expansions: u32,
        trail: &mut Trail,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Ending>, Interrupted> {
        let (Some(index), Trail { scratch, nodes, floors: path, must_be_whole }) =
            (&self.surface.index, &mut *trail)
        else {
            return Ok(None);
        };
        nodes.clear();
        let ending = index.search(self, ends, max_expansions, (scratch, nodes), watchdog)?;
        path.clear();
        path.push((ends.0, None));
        // A direct walk may pass corners, which a straight line between its ends would not clear.
        let is_whole = *must_be_whole || self.crowd.is_some() || nodes.len() == 2;
        for &[mut at, to] in
            nodes.windows(2).filter_map(|pair| pair.first_chunk()).filter(|[from, to]| from != to)
        {
            let runs = runs(self.floors[at].cell(), self.floors[to].cell());
            let hops = self.surface.hops.leaving(at).iter().filter(|hop| self.is_offered(hop, false));
            if let Some(hop) = cheaper_hop(hops, to, None) {
                let walk = runs.map(|(heading, count)| {
                    count as Cost * self.surface.rules.terrain_step_costs[0][heading / 4]
                });
                if hop.cost < walk[0] + walk[1] || !is_direct(self.floors, at, to) {
                    path.push((to, Some(hop)));
                    continue;
                }
            }
            path.extend((!is_whole).then_some((to, None)));
            for (heading, count) in runs.into_iter().filter(|_| is_whole) {
                path.extend((0..count).map(|_| {
                    at = self.floors.step(at, heading);
                    (at, None)
                }));
            }
        }
        watchdog.spend(path.len())?;
        let is_free = |pair: &[(FloorId, Option<Hop>)]| {
            pair[1].1.map_or_else(|| self.is_step_free(pair[0].0, pair[1].0), |hop| self.is_hop_free(&hop))
        };
        let is_free = self.crowd.is_none() || path.windows(2).all(is_free);
        Ok(is_free.then_some(ending))
    }

    #[inline(always)]
    fn step_cost(&self, heading: usize, into: FloorId) -> Cost {
        let rules = &self.surface.rules;
        let is_dearer = !self.visited.is_empty()
            || self.crowd.as_ref().is_some_and(|crowd| crowd.has_soft && crowd.is_near(into));
        let costs = if is_dearer {
            rules.step_costs(self.factor(into))
        } else {
            rules.terrain_step_costs[usize::from(self.floors[into].terrain)]
        };
        costs[usize::from(heading >= 4)]
    }
}

/// The cheapest of some hops that leads to a floor, if it costs less than a step there.
fn cheaper_hop<'a>(hops: impl Iterator<Item = &'a Hop>, to: FloorId, step: Option<Cost>) -> Option<Hop> {
    hops.filter(|hop| hop.to == to && step.is_none_or(|step| hop.cost < step))
        .min_by_key(|hop| hop.cost)
        .copied()
}

struct Steps<'a> {
    ground: &'a Ground<'a>,
    goal: Goal,
    /// Holds all the goal's cells.
    bounds: CellBox,
    heuristic: LinkHeuristic,
}

impl<'a> Steps<'a> {
    fn new(ground: &'a Ground<'a>, goal: Goal) -> Self {
        let (floors, mut bounds) = (ground.floors, CellBox::of(ground.floors[goal.floor].cell()));
        if let Some((middle, distance)) = goal.within {
            let Extent { low, high } = Extent::around(&[floors.frame.in_cells(middle.plan())])
                .grown(distance / floors.frame.cell_size);
            bounds = bounds.union(CellBox { low: Cell::holding(low), high: Cell::holding(high) });
        }
        let shortcuts = ground.surface.hops.shortcuts().filter(|hop| ground.is_offered(hop, false));
        let shortcuts = shortcuts.map(|hop| (floors[hop.from].cell(), floors[hop.to].cell(), hop.cost));
        Self {
            ground,
            goal,
            bounds,
            heuristic: LinkHeuristic::new(ground.surface.rules.octile, bounds, shortcuts),
        }
    }
}

impl Graph for Steps<'_> {
    fn node_limit(&self) -> usize {
        self.ground.floors.all.len()
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        let ground = self.ground;
        node == self.goal.floor
            || self.goal.within.is_some_and(|(middle, distance)| {
                self.bounds.contains(ground.floors[node].cell())
                    && ground.is_near(ground.in_world(ground.centre(node)), middle, distance)
            })
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        self.heuristic.from(self.ground.floors[node].cell())
    }

    #[inline(always)]
    fn successors(&self, node: Node, _: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        self.ground.for_each_step(
            node,
            #[inline(always)]
            |heading, next| visit(next, self.ground.step_cost(heading, next)),
        );
        self.ground.hops_from(node, false).for_each(|hop| visit(hop.to, hop.cost));
        8
    }
}
