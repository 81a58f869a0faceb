//! Presents the portals and the live tiles to A* as one graph.
//!
//! The portals keep their numbers. One node for the goal follows them, and then one for every spot. A spot is used in a
//! live tile, where it has its steps, and as a start or a landing anywhere else, where it is joined to its tile's portals.

use super::exits::Exits;
use super::joins::Joins;
use super::tile_states::TileStates;
use super::tiles::SPACING;
use super::{BY_A_DOOR, HAS_LINK, LeastCosts, Portals};
use crate::geom::{Cell, CellBox};
use crate::grid::bitmap::planes::Cells;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::astar::StepGraph;
use crate::grid::search::goal::Goal;
use crate::grid::search::links::LinkEdges;
use crate::search::landmark_heuristic::{LandmarkHeuristic, Region, Shortcut};
use crate::search::octile::Numbering;
use crate::search::portals::{Tile, cost_of};
use crate::search::{Cost, Graph, Node, Scratch};
use smallvec::SmallVec;

pub struct PortalSearchGraph<'a> {
    pub portals: &'a Portals,
    pub ground: &'a Ground<'a>,
    pub costs: LeastCosts<'a>,
    pub link_edges: &'a LinkEdges,
    pub states: &'a TileStates,
    goal: &'a Goal,
    /// This is empty unless the goal is one spot.
    pub goal_joins: Joins,
    /// This box holds the portals of `goal_joins`, in half cells.
    goal_tiles: CellBox,
    heuristic: LandmarkHeuristic<'a>,
    exits: Exits,
    steps: &'a StepGraph<'a>,
    unmarked: Option<&'a Cells<'a>>,
    numbering: Numbering,
    pub goal_node: Node,
}

impl<'a> PortalSearchGraph<'a> {
    /// `steps` must have no links. `unmarked` is as for [`WithHalfSteps`](crate::grid::search::half_steps::WithHalfSteps).
    #[inline(always)]
    pub fn new(
        portals: &'a Portals,
        (ground, link_edges): (&'a Ground<'a>, &'a LinkEdges),
        goal: &'a Goal,
        states: &'a TileStates,
        (steps, unmarked): (&'a StepGraph<'a>, Option<&'a Cells<'a>>),
    ) -> Self {
        let costs = LeastCosts::new(ground.grid, portals.cheapest_terrain.as_deref());
        let graph = &portals.graph;
        let goal_joins = goal.only_spot().map_or_else(Joins::new, |spot| portals.joins(spot, costs, states));
        let mut region = match goal.only_spot() {
            Some(spot) if goal_joins.is_empty() => Region::of(&portals.position_of(spot, costs, states)),
            Some(spot) => Region::of(&portals.position(spot, &goal_joins)),
            None => {
                let tiles = portals
                    .tiles
                    .meeting(goal.spots)
                    .filter(|&tile| goal.may_meet(portals.tiles.cells(tile)));
                let mut ways_in =
                    tiles.flat_map(|tile| graph.portals_of(tile)).map(|(portal, _)| graph.position(portal));
                let mut region =
                    Region::of(&ways_in.next().unwrap_or_else(|| portals.position(Spot::new(0, 0), &[])));
                ways_in.for_each(|position| region.include(&position));
                region
            }
        };
        region.bounds = goal.spots;
        let position = |spot: Spot| {
            portals
                .portal_at(spot)
                .map_or_else(|| portals.position_of(spot, costs, states), |portal| graph.position(portal))
        };
        let shortcuts = Vec::from_iter(link_edges.all.iter().map(|edge| Shortcut {
            entry: position(edge.from.spot),
            exit: position(edge.to.spot),
            cost: edge.cost,
        }));
        if goal.only_spot().is_none() {
            let lands_near = |link: &&Shortcut| goal.spots.grown(2 * SPACING).contains(link.exit.at);
            shortcuts.iter().filter(lands_near).for_each(|link| region.include(&link.exit));
            region.bounds = goal.spots;
        }
        let heuristic = LandmarkHeuristic::new(&graph.landmarks, ground.rules.octile, region, &shortcuts);

        let exits = Exits::new(portals, (ground, link_edges), states, &heuristic);
        let goal_tiles =
            goal_joins.iter().fold(goal.spots, |all, join| all.union(CellBox::of(graph.at(join.portal))));
        Self {
            portals,
            ground,
            costs,
            link_edges,
            states,
            goal,
            goal_joins,
            goal_tiles,
            heuristic,
            exits,
            steps,
            unmarked,
            numbering: Numbering::new(ground.frame),
            goal_node: graph.portal_count(),
        }
    }

    #[inline(always)]
    pub fn node_of(&self, spot: Spot) -> Node {
        self.goal_node + 1 + spot.node(self.numbering)
    }

    #[inline(always)]
    pub fn spot(&self, node: Node) -> Spot {
        match node.checked_sub(self.goal_node) {
            None => self.portals.spot(node),
            Some(0) => Spot::new(self.goal.spots.low.x, self.goal.spots.low.y),
            Some(after) => Spot::of_node(after - 1, self.numbering),
        }
    }

    /// Returns the index of a live tile that holds the spot, or `None` if none does.
    #[inline(always)]
    pub fn live_tile_of(&self, spot: Spot) -> Option<usize> {
        if self.states.live().is_empty() {
            return None;
        }
        self.portals.tiles.four_of(spot).into_iter().find_map(|tile| self.states.live_index(tile))
    }

    /// Returns the edges of the links that might be on a path from the start that costs at most `most`.
    pub fn promising_links(&self, start: Spot, scratch: &Scratch, most: Cost) -> LinkEdges {
        let Self { portals, costs, states, .. } = *self;
        let start = portals.position_of(start, costs, states);
        self.link_edges.filtered(|edge| {
            let Some((entry, exit)) = portals.portal_at(edge.from.spot).zip(portals.portal_at(edge.to.spot))
            else {
                return true;
            };
            let on_foot =
                self.heuristic.walk_within_part(&start, &Region::of(&portals.graph.position(entry)));
            let total = on_foot
                .min(scratch.cost_of(entry).unwrap_or(Cost::MAX))
                .saturating_add(edge.cost)
                .saturating_add(self.heuristic(exit));
            // This graph charges half a step for leaving the exit's cell, and the exact search does not.
            total <= most.saturating_add(self.ground.step_cost(edge.to.spot.cell(), true))
        })
    }

    /// Whether a path from the start that costs less than `cost` might take one of the [costly hops](super::costly_hops).
    pub fn may_take_a_costly_hop(&self, start: Spot, scratch: &Scratch, cost: Cost) -> bool {
        let Self { portals, costs, states, .. } = *self;
        let mut hops = portals.costly_hops.that_matter_to(cost).peekable();
        if hops.peek().is_none() {
            return false;
        }
        let position = portals.position_of(start, costs, states);
        let least = |tile: Tile, end: CellBox, bound: &dyn Fn(Node) -> Cost| {
            let is_at_end = portals.tiles.meeting(end).any(|other| other == tile);
            let bounds = portals.graph.portals_of(tile).map(|(portal, _)| bound(portal));
            if is_at_end { 0 } else { bounds.min().unwrap_or(Cost::MAX) }
        };
        let from_start = |portal: Node| {
            let on_foot =
                self.heuristic.walk_within_part(&position, &Region::of(&portals.graph.position(portal)));
            on_foot.min(scratch.cost_of(portal).unwrap_or(Cost::MAX))
        };
        hops.any(|[from, to]| {
            let before = least(from, CellBox::of(start.doubled()), &from_start);
            before < cost && least(to, self.goal.spots, &|portal| self.heuristic(portal)) < cost - before
        })
    }

    /// Calls `visit` with the exit and the cost of each link from a spot.
    #[inline(never)]
    fn links_from(&self, spot: Spot, visit: &mut dyn FnMut(Node, Cost)) {
        for edge in self.link_edges.leaving(spot) {
            visit(
                self.portals.portal_at(edge.to.spot).unwrap_or_else(|| self.node_of(edge.to.spot)),
                edge.cost,
            );
        }
    }

    /// Returns the successors of a spot's own node, but for its whole steps. These are seldom needed, and so are kept out
    /// of the search's loop.
    #[inline(never)]
    fn rare_successors(
        &self,
        (parent, from): (Node, Spot),
        is_live: bool,
        visit: &mut dyn FnMut(Node, Cost),
    ) {
        self.links_from(from, visit);
        if !is_live {
            // After a walk to a line, the spot before has better joins in its own tiles.
            let before = Some(self.spot(parent)).filter(|&before| {
                parent > self.goal_node
                    && before != from
                    && self.live_tile_of(before).is_none()
                    && self.link_edges.leaving(before).is_empty()
            });
            let is_new =
                |tile| before.is_none_or(|before| !self.portals.tiles.four_of(before).contains(&tile));
            let joins = self.portals.joins_where(from, self.costs, self.states, &is_new);
            joins.iter().for_each(|join| visit(join.portal, join.cost));
            let walks = self.walks_to_lines(from).filter(|&(to, _)| to != from);
            return walks.for_each(|(to, cost)| visit(self.node_of(to), cost));
        }
        if parent == self.node_of(from) {
            self.joins_over_lines(from).for_each(|(_, join)| visit(join.portal, join.cost));
        }
        if let Some(portal) = self.portals.portal_at(from) {
            visit(portal, 0);
        }
        if !from.is_centre() || self.unmarked.is_some_and(|unmarked| !unmarked.is_open(from.cell())) {
            for to in self.ground.lattice().half_steps(from).filter(|&to| self.live_tile_of(to).is_some()) {
                visit(
                    self.node_of(to),
                    self.ground.half_step_cost(from, to, Some(self.ground.factor_at(to))),
                );
            }
        }
    }

    #[inline(always)]
    fn successors_of_portal(&self, portal: Node, mut visit: impl FnMut(Node, Cost), rare: &mut Rare) {
        let (graph, spot) = (&self.portals.graph, self.portals.spot(portal));
        let flags = self.portals.flags[portal as usize];
        let is_live = self.live_tile_of(spot).is_some();
        if !is_live && flags & BY_A_DOOR == 0 {
            for edge in graph.edges(portal) {
                visit(edge.to, cost_of(edge.weight));
            }
        } else {
            self.edges_in_use(portal, is_live, rare);
        }
        if self.goal_tiles.contains(spot.doubled()) {
            let joins =
                self.goal_joins.iter().filter(|join| join.portal == portal && self.is_compiled(join.tile));
            rare.extend(joins.map(|join| (self.goal_node, join.cost)));
        }
        if flags & HAS_LINK != 0 {
            self.links_from(spot, &mut |next, cost| rare.push((next, cost)));
        }
    }

    /// Adds the edges of a portal that is by a door or in a live tile. A jump from tile to tile is left out: a grid with
    /// those has no shut forms, and a live tile has the match's own jumps.
    #[inline(never)]
    fn edges_in_use(&self, portal: Node, is_live: bool, found: &mut Rare) {
        let (ground, spot) = (self.ground, self.portals.spot(portal));
        if is_live {
            if !spot
                .as_centre()
                .map_or_else(|| ground.lattice().is_legal(spot), |cell| ground.open.is_open(cell))
            {
                return;
            }
            found.push((self.node_of(spot), 0));
        }
        // A portal's edges are together by tile.
        let mut last = None;
        for (edge, tile) in self.portals.graph.edges_with_tiles(portal) {
            last = last.filter(|&(last, _)| last == tile).or_else(|| Some((tile, self.is_compiled(tile))));
            found.extend((last == Some((tile, true))).then(|| (edge.to, cost_of(edge.weight))));
        }
    }

    /// Whether the search uses the edges of a form.
    #[inline(always)]
    pub fn is_compiled(&self, form: Tile) -> bool {
        self.states.uses(form, self.portals)
    }

    /// Adds the steps and jumps from a centre in a live tile. A step costs the mean of its two cells, as in the portal graph.
    #[inline(never)]
    fn live_steps(&self, from: Cell, parent: Node, found: &mut Rare) -> usize {
        let spot = Spot::centre_of(from);
        let tiles = self.portals.tiles.four_of(spot);
        let is_on_line = tiles[0] != tiles[3];
        // No heading can be pruned where a tile ends, or after anything but a step.
        let before = parent.checked_sub(self.goal_node + 1).filter(|&before| {
            !is_on_line
                && (before as usize) < self.numbering.limit()
                && self.link_edges.leaving(self.spot(parent)).is_empty()
        });
        let own = [false, true].map(|is_diagonal| self.ground.step_cost(from, is_diagonal));
        let node = self.numbering.node(from);
        self.steps.successors(
            node,
            before.unwrap_or(node),
            #[inline(always)]
            |next, cost| {
                let to = self.numbering.cell(next);
                let (dx, dy) = (from.x.abs_diff(to.x), from.y.abs_diff(to.y));
                if dx > 1 || dy > 1 {
                    found.push((self.goal_node + 1 + next, cost));
                } else if !is_on_line
                    || self.live_tile_of(Spot::new(from.x + to.x + 1, from.y + to.y + 1)).is_some()
                {
                    found.push((self.goal_node + 1 + next, cost / 2 + own[(dx & dy) as usize] / 2));
                }
            },
        )
    }

    /// Returns a bound for a spot, from the portals of its tile.
    #[inline(always)]
    fn heuristic_of_spot(&self, spot: Spot) -> Cost {
        let (octile, at) = (self.ground.rules.octile, spot.doubled());
        let to_goal = octile.to_box(at, self.goal.spots) / 2;
        let Some(index) = self.live_tile_of(spot) else { return 0 };
        let is_near_goal = self.goal.spots.grown(2 * SPACING).contains(at);
        self.exits
            .bound(index, at, octile)
            .map_or(0, |least| if is_near_goal { least.min(to_goal) } else { least })
    }
}

type Rare = SmallVec<[(Node, Cost); 32]>;

impl Graph for PortalSearchGraph<'_> {
    /// The bounds of live tiles do not meet those of the portals round them.
    const IS_INCONSISTENT: bool = true;

    fn node_limit(&self) -> usize {
        self.goal_node as usize + 1 + self.numbering.limit() * if self.ground.may_be_narrow() { 4 } else { 1 }
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node == self.goal_node || self.goal.holds(self.spot(node), self.ground)
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        if node < self.goal_node {
            self.heuristic.from(node, self.portals.graph.at(node))
        } else if node == self.goal_node {
            0
        } else {
            self.heuristic_of_spot(self.spot(node))
        }
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a reference to `visit` is not inlined")]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let mut rare = Rare::new();
        let mut work = 8;
        if node < self.goal_node {
            self.successors_of_portal(
                node,
                #[inline(always)]
                |next, cost| visit(next, cost),
                &mut rare,
            );
        } else {
            let spot = self.spot(node);
            let is_live = self.live_tile_of(spot).is_some();
            self.rare_successors((parent, spot), is_live, &mut |next, cost| rare.push((next, cost)));
            if let Some(cell) = spot.as_centre().filter(|_| is_live) {
                work += self.live_steps(cell, parent, &mut rare);
            }
        }
        for &(next, cost) in &rare {
            visit(next, cost);
        }
        work + 4 * rare.len()
    }
}
