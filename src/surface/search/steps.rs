//! A* over single steps and off-mesh links, which honours every cost and obstacle. It searches the whole level for the exact
//! search, and small parts of it for the others.

use super::{Goal, PathNode};
use crate::geom::{Cell, CellBox, Extent};
use crate::search::link_heuristic::LinkHeuristic;
use crate::search::{Cost, Graph, Node};
use crate::surface::ground::{Ground, Step};
use crate::surface::heightfield::{FloorId, HEADINGS, mark};
use crate::surface::tiles::LinkKind;

/// Returns the cost between two cells on open ground, given that of a straight step and of a diagonal one.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub fn walk_cost([straight, diagonal]: [Cost; 2], a: Cell, b: Cell) -> Cost {
    let (dx, dy) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
    Cost::from(dx.abs_diff(dy))
        .saturating_mul(straight)
        .saturating_add(Cost::from(dx.min(dy)).saturating_mul(diagonal))
}

/// Returns the fewest steps between two cells, which is their Chebyshev distance.
#[inline]
pub fn steps_apart(a: Cell, b: Cell) -> u32 {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y))
}

/// Returns the heading and count of the diagonal steps from one cell to another, and then those of the straight
/// steps.
#[inline]
pub fn octile_steps(from: Cell, to: Cell) -> [(usize, i32); 2] {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    let diagonals = dx.abs().min(dy.abs());
    let diagonal = if dy > 0 { 5 - usize::from(dx > 0) } else { 6 + usize::from(dx > 0) };
    let straight = if dx.abs() > dy.abs() { 2 * usize::from(dx < 0) } else { 1 + 2 * usize::from(dy < 0) };
    [(diagonal, diagonals), (straight, dx.abs().max(dy.abs()) - diagonals)]
}

impl Ground<'_> {
    /// Returns what the search pays for a step, with the match's surcharges.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn step_cost(&self, Step { heading, to, terrain }: Step) -> Cost {
        let rules = &self.surface.rules;
        let costs = match self.may_have_surcharge(to) {
            true => rules.step_costs(self.factor(to)),
            false => rules.terrain_step_costs[usize::from(terrain)],
        };
        costs[usize::from(heading >= 4)]
    }

    /// Returns the cost of the step between two floors, or `None` if there is no such step.
    pub fn step_between(&self, from: FloorId, to: FloorId) -> Option<Cost> {
        let (a, b) = (self.floors.cell(from), self.floors.cell(to));
        let heading = HEADINGS.iter().position(|&way| way == (b.x - a.x, b.y - a.y))?;
        let is_step = self.headings(from) >> heading & 1 == 1 && self.floors.step(from, heading) == to;
        (is_step && self.is_step_free(from, to))
            .then(|| self.step_cost(Step { heading, to, terrain: self.floors[to].terrain }))
    }

    /// Appends the floors after the first of a path that a search of a [`StepGraph`] has found.
    pub fn push_steps(&self, nodes: &[Node], path: &mut Vec<PathNode>) {
        for &[from, to] in nodes.windows(2).filter_map(|pair| pair.first_chunk()) {
            path.push(PathNode {
                floor: to,
                link: self.cheaper_link(from, to, || self.step_between(from, to)),
            });
        }
    }

    /// Appends each floor after `at` of the walk to another, which takes its diagonal steps first.
    #[inline]
    pub fn push_walk(&self, mut at: FloorId, to: FloorId, path: &mut Vec<PathNode>) {
        for (heading, count) in octile_steps(self.floors.cell(at), self.floors.cell(to)) {
            path.extend((0..count).map(|_| {
                at = self.floors.step(at, heading);
                PathNode::walked(at)
            }));
        }
    }

    /// Makes a path list every floor. `spare` is scratch.
    pub fn fill_in(&self, path: &mut Vec<PathNode>, spare: &mut Vec<PathNode>) {
        spare.clear();
        spare.push(path[0]);
        for pair in path.windows(2) {
            match pair[1].link {
                Some(_) => spare.push(pair[1]),
                None => self.push_walk(pair[0].floor, pair[1].floor, spare),
            }
        }
        std::mem::swap(path, spare);
    }

    /// Returns a box round all the cells in which a search may end.
    pub fn bounds_of(&self, goal: Goal) -> CellBox {
        let (own, frame) = (CellBox::of(self.floors.cell(goal.floor)), self.floors.frame);
        let Some((middle, distance)) = goal.within else { return own };
        let Extent { low, high } =
            Extent::around(&[frame.in_cells(middle.plan())]).grown(distance / frame.cell_size);
        let [low, high] = [low, high].map(|corner| frame.all_cells().nearest_to(Cell::holding(corner)));
        own.union(CellBox { low, high })
    }
}

enum Estimate {
    /// This allows for the links that are cheaper than walking.
    WithLinks(LinkHeuristic),
    /// No authored link is taken, and no step costs less than these for a straight and a diagonal one.
    OnFoot([Cost; 2]),
}

/// The graph of steps and off-mesh links, together with the goal of one search.
pub struct StepGraph<'a> {
    ground: &'a Ground<'a>,
    goal: Goal,
    /// A box round all the cells in which the search may end.
    pub bounds: CellBox,
    /// The search keeps to these cells. It is `None` if it may go anywhere.
    cells: Option<CellBox>,
    estimate: Estimate,
    /// The heuristic goes by cells, so it may be this much too high if the goal is in a passage.
    goal_offset: Cost,
}

impl<'a> StepGraph<'a> {
    pub fn new(ground: &'a Ground<'a>, goal: Goal) -> Self {
        let on_foot = Self::on_foot(ground, goal, [0; 2]);
        let shortcuts =
            ground.state.links.shortcuts().filter(|link| ground.is_enabled(link, false)).map(|link| {
                let offsets = ground.offset_cost(link.from) + ground.offset_cost(link.to);
                (
                    ground.floors.cell(link.from),
                    ground.floors.cell(link.to),
                    link.cost.saturating_sub(offsets),
                )
            });
        Self {
            estimate: Estimate::WithLinks(LinkHeuristic::new(
                ground.surface.rules.octile,
                on_foot.bounds,
                shortcuts,
            )),
            ..on_foot
        }
    }

    /// Returns a graph without the authored links. Its path is the cheapest if no step costs less than `least_costs`.
    pub fn on_foot(ground: &'a Ground<'a>, goal: Goal, least_costs: [Cost; 2]) -> Self {
        let (bounds, goal_offset) = (ground.bounds_of(goal), ground.offset_cost(goal.floor));
        Self { ground, goal, bounds, cells: None, estimate: Estimate::OnFoot(least_costs), goal_offset }
    }

    pub fn within(self, cells: CellBox) -> Self {
        Self { cells: Some(cells), ..self }
    }
}

impl Graph for StepGraph<'_> {
    fn node_limit(&self) -> usize {
        self.ground.floors.id_limit()
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn is_goal(&self, node: Node) -> bool {
        let ground = self.ground;
        node == self.goal.floor
            || self.goal.within.is_some_and(|(middle, distance)| {
                self.bounds.contains(ground.floors.cell(node))
                    && !ground.floors[node].is(mark::MIDDLE)
                    && ground.is_near(ground.in_world(ground.centre(node)), middle, distance)
            })
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn heuristic(&self, node: Node) -> Cost {
        let cell = self.ground.floors.cell(node);
        let estimate = match &self.estimate {
            Estimate::WithLinks(heuristic) => heuristic.from(cell),
            Estimate::OnFoot(costs) => walk_cost(*costs, cell, self.bounds.nearest_to(cell)),
        };
        estimate.saturating_sub(self.ground.offset_cost(node) + self.goal_offset)
    }

    #[inline(always)]
    fn successors(&self, node: Node, _: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let ground = self.ground;
        if self.cells.is_some_and(|cells| !cells.contains(ground.floors.cell(node))) {
            return 0;
        }
        ground.for_each_step(
            node,
            #[inline(always)]
            |step| visit(step.to, ground.step_cost(step)),
        );
        ground.for_each_link(node, false, |link| {
            if matches!(self.estimate, Estimate::WithLinks(_)) || !matches!(link.kind, LinkKind::Authored(_))
            {
                visit(link.to, ground.link_cost(&link));
            }
        });
        8
    }
}
