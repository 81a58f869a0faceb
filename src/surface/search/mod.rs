//! Finds the cheapest path of floors.
//!
//! `reach` first decides whether the goal can be reached at all, so that no search has to exhaust an island.
//! `Ground::find_path` then tries `subgoal_graph`, which is fast but knows nothing of obstacles. If there is no such
//! graph, or its path is blocked or costlier than usual, A* (Hart, Nilsson and Raphael, 1968) runs over single steps.
//! Both searches also take the jumps and authored links of `links`.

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
use links::OffMeshLink;
use subgoal_graph::{is_direct, octile_steps};

thread_local! {
    static FLOOR_PATHS: ScratchSlot<FloorPath> = const { ScratchSlot::new(None) };
}

/// A floor on a path.
#[derive(Clone, Copy)]
pub struct PathNode {
    pub floor: FloorId,
    /// The off-mesh link that leads to the floor, or `None` if steps do.
    pub link: Option<OffMeshLink>,
}

/// A path of floors, and the memory for finding one.
#[derive(Default)]
pub struct FloorPath {
    scratch: Scratch,
    /// The floors of the subgoal graph's path, before the steps between them are filled in.
    nodes: Vec<FloorId>,
    /// The path from the start. Where no link leads to a node, the straight line from the one before is legal.
    pub floors: Vec<PathNode>,
    /// Whether the path has to list every floor. If not, it may list only the subgoals.
    pub must_be_whole: bool,
}

impl FloorPath {
    /// Borrows this thread's path, which still holds whatever the last search left in it.
    pub fn take() -> ThreadScratch<Self> {
        ThreadScratch::take(&FLOOR_PATHS)
    }
}

/// Where a search may end.
#[derive(Clone, Copy)]
pub struct Goal {
    pub floor: FloorId,
    /// A world point and a distance in world units. The search may also end at any centre that is so near to the
    /// point.
    pub within: Option<(Vec3, f64)>,
}

impl Ground<'_> {
    /// Whether two world points are within `distance` of each other, allowing for rounding.
    pub fn is_near(&self, point: Vec3, middle: Vec3, distance: f64) -> bool {
        point.distance(middle) <= distance + EDGE_TOLERANCE * self.floors.frame.cell_size
    }

    /// Leaves in `floor_path` the cheapest path from an open floor to the goal. If the search ends early, the path
    /// leads to the floor that seemed nearest to the goal.
    pub fn find_path(
        &self,
        start: FloorId,
        goal: Goal,
        max_expansions: u32,
        floor_path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        if goal.within.is_none()
            && let Some(ending) =
                self.find_by_subgoals((start, goal.floor), max_expansions, floor_path, watchdog)?
            && (!self.has_surcharges()
                || floor_path.floors[1..]
                    .iter()
                    .all(|node| Some(self.factor(node.floor)) == self.surface.rules.uniform_factor))
        {
            return Ok(ending);
        }
        let ending =
            astar(&StepGraph::new(self, goal), start, max_expansions, &mut floor_path.scratch, watchdog)?;
        floor_path.floors.clear();
        floor_path.floors.push(PathNode { floor: start, link: None });
        for &[from, to] in floor_path.scratch.path().windows(2).filter_map(|pair| pair.first_chunk()) {
            let mut step = None;
            self.for_each_step(from, |heading, next| {
                step = step.or((next == to).then(|| self.step_cost(heading, to)))
            });
            floor_path
                .floors
                .push(PathNode { floor: to, link: cheaper_link(self.links_from(from, false), to, step) });
        }
        Ok(ending)
    }

    /// Whether the path that would be cheapest with no obstacles is free of them. It is false if there is no subgoal
    /// graph.
    pub fn is_static_path_free(
        &self,
        start: FloorId,
        goal: FloorId,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        Ok(self.find_by_subgoals((start, goal), u32::MAX, &mut FloorPath::take(), watchdog)?
            == Some(Ending::Reached))
    }

    /// Searches the subgoal graph. Returns `None` if there is none, or if an obstacle is in the way of its path.
    fn find_by_subgoals(
        &self,
        ends: (FloorId, FloorId),
        max_expansions: u32,
        floor_path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Ending>, Interrupted> {
        let (Some(graph), FloorPath { scratch, nodes, floors: path, must_be_whole }) =
            (&self.surface.graph, &mut *floor_path)
        else {
            return Ok(None);
        };
        nodes.clear();
        let ending = graph.search(self, ends, max_expansions, (scratch, nodes), watchdog)?;
        path.clear();
        path.push(PathNode { floor: ends.0, link: None });
        // A direct walk may pass subgoals, whose corners a straight line between its ends would not clear.
        let is_whole = *must_be_whole || self.obstacles.is_some() || nodes.len() == 2;
        for &[mut at, to] in
            nodes.windows(2).filter_map(|pair| pair.first_chunk()).filter(|[from, to]| from != to)
        {
            let octile_steps = octile_steps(self.floors[at].cell(), self.floors[to].cell());
            let links =
                self.surface.off_mesh_links.leaving(at).iter().filter(|link| self.is_enabled(link, false));
            if let Some(link) = cheaper_link(links, to, None) {
                let walk = octile_steps.map(|(heading, count)| {
                    count as Cost * self.surface.rules.terrain_step_costs[0][heading / 4]
                });
                if link.cost < walk[0] + walk[1] || !is_direct(self.floors, at, to) {
                    path.push(PathNode { floor: to, link: Some(link) });
                    continue;
                }
            }
            path.extend((!is_whole).then_some(PathNode { floor: to, link: None }));
            for (heading, count) in octile_steps.into_iter().filter(|_| is_whole) {
                path.extend((0..count).map(|_| {
                    at = self.floors.step(at, heading);
                    PathNode { floor: at, link: None }
                }));
            }
        }
        watchdog.spend(path.len())?;
        let is_free = |pair: &[PathNode]| {
            pair[1].link.map_or_else(
                || self.is_step_free(pair[0].floor, pair[1].floor),
                |link| self.is_link_free(&link),
            )
        };
        let is_free = self.obstacles.is_none() || path.windows(2).all(is_free);
        Ok(is_free.then_some(ending))
    }

    #[inline(always)]
    fn step_cost(&self, heading: usize, into: FloorId) -> Cost {
        let rules = &self.surface.rules;
        let is_dearer = !self.visited.is_empty()
            || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.has_soft && obstacles.is_near(into));
        let costs = if is_dearer {
            rules.step_costs(self.factor(into))
        } else {
            rules.terrain_step_costs[usize::from(self.floors[into].terrain)]
        };
        costs[usize::from(heading >= 4)]
    }
}

/// Returns the cheapest of `links` that leads to a floor, unless a step there, at the cost `step`, is as cheap.
fn cheaper_link<'a>(
    links: impl Iterator<Item = &'a OffMeshLink>,
    to: FloorId,
    step: Option<Cost>,
) -> Option<OffMeshLink> {
    links
        .filter(|link| link.to == to && step.is_none_or(|step| link.cost < step))
        .min_by_key(|link| link.cost)
        .copied()
}

/// The graph of all steps and off-mesh links, together with the goal of one search.
struct StepGraph<'a> {
    ground: &'a Ground<'a>,
    goal: Goal,
    /// A box round all the cells in which the search may end.
    bounds: CellBox,
    heuristic: LinkHeuristic,
    /// The heuristic goes by cells, so it may be this much too high if the goal is in a passage.
    goal_offset: Cost,
}

impl<'a> StepGraph<'a> {
    fn new(ground: &'a Ground<'a>, goal: Goal) -> Self {
        let floors = ground.floors;
        let mut bounds = CellBox::of(ground.floors[goal.floor].cell());
        if let Some((middle, distance)) = goal.within {
            let Extent { low, high } = Extent::around(&[floors.frame.in_cells(middle.plan())])
                .grown(distance / floors.frame.cell_size);
            bounds = bounds.union(CellBox { low: Cell::holding(low), high: Cell::holding(high) });
        }
        let shortcuts =
            ground.surface.off_mesh_links.shortcuts().filter(|link| ground.is_enabled(link, false));
        let shortcuts = shortcuts.map(|link| {
            let offsets = ground.offset_cost(link.from) + ground.offset_cost(link.to);
            (floors[link.from].cell(), floors[link.to].cell(), link.cost.saturating_sub(offsets))
        });
        Self {
            ground,
            goal,
            bounds,
            goal_offset: ground.offset_cost(goal.floor),
            heuristic: LinkHeuristic::new(ground.surface.rules.octile, bounds, shortcuts),
        }
    }
}

impl Graph for StepGraph<'_> {
    fn node_limit(&self) -> usize {
        self.ground.floors.all.len()
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        let ground = self.ground;
        node == self.goal.floor
            || self.goal.within.is_some_and(|(middle, distance)| {
                self.bounds.contains(ground.floors[node].cell())
                    && !ground.surface.passages.contains(node)
                    && ground.is_near(ground.in_world(ground.centre(node)), middle, distance)
            })
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        let offsets = self.ground.offset_cost(node) + self.goal_offset;
        self.heuristic.from(self.ground.floors[node].cell()).saturating_sub(offsets)
    }

    #[inline(always)]
    fn successors(&self, node: Node, _: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        self.ground.for_each_step(
            node,
            #[inline(always)]
            |heading, next| visit(next, self.ground.step_cost(heading, next)),
        );
        self.ground.links_from(node, false).for_each(|link| visit(link.to, self.ground.link_cost(link)));
        8
    }
}
