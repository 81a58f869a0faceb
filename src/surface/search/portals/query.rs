//! The portal graph as one query sees it. A tile is *live*, and searched by single steps, if it has no portals, if the search may
//! end anywhere in part of it, if the start is near one of its sides, or if the ground that is searched has an obstacle or a visit
//! there.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::graph::{Exits, GraphNode, PortalGraph};
use super::tile_portals::{TilePortals, link_weight};
use crate::geom::{Cell, CellBox};
use crate::scene::Terrain;
use crate::search::landmark_heuristic::{LandmarkHeuristic, Position, Region, Shortcut};
use crate::search::portals::{Weight, cost_of};
use crate::search::{Cost, Graph, Node};
use crate::surface::ground::{Ground, Step};
use crate::surface::heightfield::FloorId;
use crate::surface::search::Goal;
use crate::surface::search::steps::{StepGraph, walk_cost};
use crate::surface::tiles::tile::TILE_SIDE;
use crate::surface::tiles::{LinkKind, TileId};

/// This holds the weight of the cheapest way between one floor and each portal of its tile.
type Joins = SmallVec<[Weight; 32]>;

/// This holds the cell of each portal of a tile, and a lower bound on the cost from there.
type PortalBounds = Vec<(Cell, Cost)>;

/// The tiles of one query. Its nodes are those of the graph, then the start and the goal, and then one for each floor.
pub(super) struct QueryTiles<'a> {
    pub graph: &'a PortalGraph,
    pub ground: &'a Ground<'a>,
    /// The search may end anywhere in these cells. It is `None` if the goal is one floor.
    disc: Option<CellBox>,
    /// The tiles of these cells round the start are live. See [`Ground::cells_to_step_over`].
    round_start: Option<CellBox>,
    /// No cell outside these boxes is in a live tile that has portals, or beside one.
    by_live: [Option<CellBox>; 2],
    pub start_node: Node,
}

impl<'a> QueryTiles<'a> {
    /// Returns a tile's portals, or `None` if it is live.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn portals(&self, tile: TileId) -> Option<&'a TilePortals> {
        let tiles = &self.graph.tiles;
        let portals = tiles
            .get(tile as usize)
            .unwrap_or_else(|| &self.ground.state.portals[tile as usize - tiles.len()]);
        portals.as_deref().filter(|_| self.by_live.iter().all(Option::is_none) || !self.is_live(tile))
    }

    #[inline]
    fn is_live(&self, tile: TileId) -> bool {
        let own = self.ground.floors.tile(tile).cells();
        let overlaps = |cells: &CellBox| cells.intersection(own).is_some();
        self.round_start.iter().chain(&self.disc).any(overlaps) || self.ground.is_changed_in(tile)
    }

    /// Whether a portal's own tile may be live, or one that it steps into.
    #[inline(always)]
    fn is_by_live(&self, portal: &GraphNode) -> bool {
        self.by_live.iter().flatten().any(|cells| cells.contains(portal.cell()))
    }

    fn is_in_disc(&self, tile: TileId) -> bool {
        self.disc.is_some_and(|disc| disc.intersection(self.ground.floors.tile(tile).cells()).is_some())
    }

    #[inline(always)]
    pub fn floor_node(&self, floor: FloorId) -> Node {
        self.start_node + 2 + floor
    }

    /// Returns the node of one of the portals of a tile that is not live.
    #[inline(always)]
    fn portal_node(&self, (tile, portals): (TileId, &TilePortals), index: usize) -> Node {
        match self.graph.is_fixed(tile) {
            true => self.graph.nodes_of(tile).start + index as Node,
            false => self.floor_node(self.ground.floors.global(tile, portals.nodes[index].into())),
        }
    }

    /// Returns the node of a floor, or `None` if it is neither a portal nor in a live tile.
    #[inline]
    fn node_of(&self, floor: FloorId) -> Option<Node> {
        let (tile, local) = self.ground.floors.local(floor);
        match self.portals(tile) {
            Some(portals) => portals.index_of(local).map(|index| self.portal_node((tile, portals), index)),
            None => Some(self.floor_node(floor)),
        }
    }

    /// Returns the weights between a floor and the portals of its tile, of which there are none if it is live.
    pub fn joins(&self, floor: FloorId) -> Joins {
        let (id, local) = self.ground.floors.local(floor);
        let (tile, Some(portals)) = (self.ground.floors.tile(id), self.portals(id)) else {
            return Joins::new();
        };
        let half_steps = &self.graph.half_steps;
        if let Some(terrain) = portals.open_ground {
            let costs = [0, 4].map(|heading| half_steps.between(terrain, terrain, heading) as Cost);
            return portals
                .nodes
                .iter()
                .map(|&node| walk_cost(costs, tile.cell(local), tile.cell(node.into())) as Weight)
                .collect();
        }
        let weight_to = |portal: usize| {
            let mut total = 0.0;
            let arrives = portals.walk(tile, local, portal, |ends @ [from, to], heading| {
                total += match heading {
                    Some(heading) => half_steps.between(tile[from].terrain, tile[to].terrain, heading),
                    None => link_weight(tile, ends, &self.ground.surface.rules),
                };
            });
            if arrives { total } else { Weight::INFINITY }
        };
        (0..portals.nodes.len()).map(weight_to).collect()
    }

    fn position(&self, node: Node) -> Position {
        let landmarks = &self.graph.landmarks;
        Position {
            at: doubled(self.graph.nodes[node as usize].cell()),
            distances: *landmarks.of(node),
            part: landmarks.part(node),
        }
    }

    /// Returns an end of a link as the heuristic sees it, and by how much bounds from there may be too high.
    fn position_of_anchor(&self, floor: FloorId) -> Option<(Position, Cost)> {
        let floors = &self.ground.floors;
        let (tile, local) = floors.local(floor);
        let (node, slack) = self.graph.stand_in_for(floors, floors.cell(floor)).or_else(|| {
            Some((
                self.graph.nodes_of(tile).start
                    + self.graph.tiles[tile as usize].as_ref()?.index_of(local)? as Node,
                0,
            ))
        })?;
        Some((self.position(node), slack))
    }

    /// Returns the goal as the heuristic sees it, and by how much bounds to there may be too high. It is `None` if no portal leads
    /// there. A goal in live tiles is taken to be as near as any of their nodes.
    fn goal_region(&self, goal: FloorId, joins: &[Weight]) -> Option<(Region, Cost)> {
        let (floors, cell) = (&self.ground.floors, self.ground.floors.cell(goal));
        if let Some((node, slack)) = self.graph.stand_in_for(floors, cell).filter(|_| self.disc.is_none()) {
            return Some((Region::of(&self.position(node)), slack));
        }
        if joins.is_empty() {
            let tiles = floors.tiling.positions_in(self.disc.unwrap_or(CellBox::of(cell)));
            let mut positions =
                tiles.flat_map(|tile| self.graph.nodes_of(tile)).map(|node| self.position(node));
            let mut region = Region::of(&positions.next()?);
            positions.for_each(|position| region.include(&position));
            return Some((region, 0));
        }
        let joins = self
            .graph
            .nodes_of(floors.tiling.position_of(cell))
            .zip(joins)
            .filter(|(_, weight)| weight.is_finite());
        let joins = joins.map(|(node, &weight)| (node, cost_of(weight)));
        Some((Region::by_way_of(&self.graph.landmarks, doubled(cell), joins)?, self.ground.offset_cost(goal)))
    }
}

/// Returns a cell's centre in half cells, as the shared heuristic takes it.
#[inline(always)]
fn doubled(cell: Cell) -> Cell {
    Cell::new(2 * cell.x, 2 * cell.y)
}

pub struct PortalQuery<'a> {
    pub(super) tiles: QueryTiles<'a>,
    pub(super) ends: [FloorId; 2],
    goal_tile: TileId,
    goal_joins: Joins,
    steps: StepGraph<'a>,
    heuristic: LandmarkHeuristic<'a>,
    goal_slack: Cost,
    /// Each fixed tile that is live, and that the search has entered, has here its portals and their bounds, in the order of the tiles.
    portal_bounds: RefCell<Vec<(TileId, PortalBounds)>>,
}

impl<'a> PortalQuery<'a> {
    /// Returns `None` if no portal leads to the goal. The search takes single steps in the tiles of `round_start`.
    #[inline(always)]
    pub fn new(
        graph: &'a PortalGraph,
        ground: &'a Ground<'a>,
        (start, goal): (FloorId, Goal),
        round_start: Option<CellBox>,
    ) -> Option<Self> {
        let steps = StepGraph::new(ground, goal);
        let disc = goal.within.map(|_| steps.bounds);
        let changed = ground.is_changed().then(|| ground.floors.frame.all_cells());
        let by_live = [changed.or(round_start), disc].map(|cells| cells.map(|cells| cells.grown(TILE_SIDE)));
        let start_node = graph.nodes.len() as Node;
        let tiles = QueryTiles { graph, ground, disc, round_start, by_live, start_node };
        let goal_joins = tiles.joins(goal.floor);
        let (region, goal_slack) = tiles.goal_region(goal.floor, &goal_joins)?;
        let links =
            ground.state.links.all.iter().filter(|link| ground.is_enabled(link, false)).filter_map(|link| {
                let ((entry, before), (exit, after)) =
                    tiles.position_of_anchor(link.from).zip(tiles.position_of_anchor(link.to))?;
                Some(Shortcut { entry, exit, cost: link.cost.saturating_sub(before.saturating_add(after)) })
            });
        let heuristic = LandmarkHeuristic::new(
            &graph.landmarks,
            ground.surface.rules.octile,
            region,
            &Vec::from_iter(links),
        );
        let goal_tile = ground.floors.page(goal.floor).tile;
        Some(Self {
            tiles,
            ends: [start, goal.floor],
            goal_tile,
            goal_joins,
            steps,
            heuristic,
            goal_slack,
            portal_bounds: RefCell::default(),
        })
    }

    pub fn start_node(&self) -> Node {
        self.tiles.start_node
    }

    #[inline(always)]
    pub(super) fn floor_of(&self, node: Node) -> FloorId {
        match node.checked_sub(self.tiles.start_node) {
            None => self.tiles.graph.nodes[node as usize].floor,
            Some(end @ 0..2) => self.ends[end as usize],
            Some(floor) => floor - 2,
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn bound_from(&self, node: Node) -> Cost {
        self.heuristic
            .from(node, doubled(self.tiles.graph.nodes[node as usize].cell()))
            .saturating_sub(self.goal_slack)
    }

    /// Returns a lower bound on the cost from a floor that is no node of the graph.
    #[inline(never)]
    fn bound_from_floor(&self, floor: FloorId) -> Cost {
        let QueryTiles { graph, ground, .. } = self.tiles;
        let (tile, cell, straight) =
            (ground.floors.page(floor).tile, ground.floors.cell(floor), self.steps.heuristic(floor));
        if tile == self.goal_tile || self.tiles.is_in_disc(tile) {
            return straight;
        }
        if let Some((node, slack)) = graph.stand_in_for(&ground.floors, cell) {
            return straight.max(self.bound_from(node).saturating_sub(slack));
        }
        let mut all = self.portal_bounds.borrow_mut();
        let index = all.binary_search_by_key(&tile, |&(tile, _)| tile).unwrap_or_else(|index| {
            let bounds =
                graph.nodes_of(tile).map(|node| (graph.nodes[node as usize].cell(), self.bound_from(node)));
            all.insert(index, (tile, bounds.collect()));
            index
        });
        let portals = &all[index].1;
        let cheapest =
            graph.tiles[tile as usize].as_ref().and_then(|portals| portals.cheapest).unwrap_or_default();
        let costs = ground.surface.rules.terrain_step_costs[usize::from(cheapest)];
        let by_way_of =
            portals.iter().map(|&(portal, onward)| walk_cost(costs, cell, portal).saturating_add(onward));
        straight.max(by_way_of.min().unwrap_or(0))
    }

    /// Returns what this graph charges for a step from a floor of some terrain.
    #[inline(always)]
    fn step_cost(&self, from: Terrain, step @ Step { heading, terrain, .. }: Step) -> Cost {
        let QueryTiles { graph, ground, .. } = self.tiles;
        let surcharge = ground.step_cost(step)
            - ground.surface.rules.terrain_step_costs[usize::from(terrain)][heading / 4 % 2];
        cost_of(graph.half_steps.between(from, terrain, heading)).saturating_add(surcharge)
    }

    /// Calls `visit` with the moves from a floor to other nodes. From a portal, those are only the moves that leave its tile.
    #[inline(never)]
    fn moves_from(&self, floor: FloorId, is_portal: bool, visit: &mut dyn FnMut(Node, Cost)) {
        let (ground, tiles) = (self.tiles.ground, &self.tiles);
        let (tile, terrain) = (ground.floors.page(floor).tile, ground.floors[floor].terrain);
        ground.for_each_step(floor, |step @ Step { heading, to: next, .. }| {
            let other = ground.floors.page(next).tile;
            // The landmarks know of no diagonal step between two portals.
            let is_wanted = !is_portal || (other != tile && (heading < 4 || tiles.portals(other).is_none()));
            if is_wanted
                && let Some(node) =
                    if other == tile { Some(tiles.floor_node(next)) } else { tiles.node_of(next) }
            {
                visit(node, self.step_cost(terrain, step));
            }
        });
        ground.for_each_link(floor, false, |link| {
            let is_wanted = !is_portal
                || matches!(link.kind, LinkKind::Authored(_))
                || ground.floors.page(link.to).tile != tile;
            tiles
                .node_of(link.to)
                .filter(|_| is_wanted)
                .into_iter()
                .for_each(|node| visit(node, ground.link_cost(&link)));
        });
    }

    /// Does the work of [`Graph::successors`] for nearly all the nodes of a long route: those whose moves are all in the graph.
    #[inline(always)]
    fn fixed_successors(
        &self,
        (node, own): (Node, &GraphNode),
        parent: Node,
        visit: &mut impl FnMut(Node, Cost),
    ) -> usize {
        let QueryTiles { graph, start_node, .. } = self.tiles;
        let portals = graph.nodes_of(own.tile);
        match own.exits {
            Exits::One { to, .. } if to == parent => {}
            Exits::One { to, tile, weight } => {
                graph.prefetch(tile, to);
                visit(to, cost_of(weight));
            }
            _ => graph.crossings.get(node).iter().for_each(|&(next, weight)| visit(next, cost_of(weight))),
        }
        if own.tile == self.goal_tile {
            self.offer_goal((node - portals.start) as usize, visit);
        }
        // The portals of a tile are all joined directly, so no cheapest way takes two of those edges in a row.
        if parent != start_node && !portals.contains(&parent) {
            for (next, &weight) in portals.clone().zip(graph.weights_from(own.tile, node)) {
                if weight < Weight::INFINITY {
                    visit(next, cost_of(weight));
                }
            }
        }
        portals.len()
    }

    /// Calls `visit` with the goal, if one of its tile's portals leads there.
    #[inline(always)]
    fn offer_goal(&self, portal: usize, visit: &mut impl FnMut(Node, Cost)) {
        if self.goal_joins[portal].is_finite() {
            visit(self.tiles.start_node + 1, cost_of(self.goal_joins[portal]));
        }
    }

    /// Calls `visit` with each portal of a tile that has a finite weight.
    #[inline(always)]
    fn offer_portals(
        &self,
        tile: (TileId, &TilePortals),
        weights: &[Weight],
        visit: &mut impl FnMut(Node, Cost),
    ) {
        let first = self.tiles.graph.is_fixed(tile.0).then(|| self.tiles.graph.nodes_of(tile.0).start);
        for (index, &weight) in weights.iter().enumerate() {
            if weight < Weight::INFINITY {
                let node =
                    first.map_or_else(|| self.tiles.portal_node(tile, index), |first| first + index as Node);
                visit(node, cost_of(weight));
            }
        }
    }
}

impl Graph for PortalQuery<'_> {
    /// Each live tile has its own bounds, which do not meet at its sides.
    const IS_INCONSISTENT: bool = true;

    fn node_limit(&self) -> usize {
        self.tiles.floor_node(0) as usize + self.tiles.ground.floors.id_limit()
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node > self.tiles.start_node && self.steps.is_goal(self.floor_of(node))
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn heuristic(&self, node: Node) -> Cost {
        match node.checked_sub(self.tiles.start_node) {
            None => self.bound_from(node),
            Some(0..2) => 0,
            Some(floor) => self.bound_from_floor(floor - 2),
        }
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let QueryTiles { graph, ground, start_node, .. } = self.tiles;
        let own = graph.nodes.get(node as usize);
        if let Some(own) = own.filter(|own| own.has_only_crossings() && !self.tiles.is_by_live(own)) {
            return self.fixed_successors((node, own), parent, &mut visit);
        }
        let floor = self.floor_of(node);
        let tile = own.map_or_else(|| ground.floors.page(floor).tile, |own| own.tile);
        let Some(portals) = self.tiles.portals(tile) else {
            match node == start_node {
                true => visit(self.tiles.floor_node(floor), 0),
                false => self.moves_from(floor, false, &mut visit),
            }
            return 32;
        };
        if node == start_node {
            self.offer_portals((tile, portals), &self.tiles.joins(floor), &mut visit);
            return 1024;
        }
        let index = match own {
            Some(_) => (node - graph.nodes_of(tile).start) as usize,
            None => portals.index_of(ground.floors.local(floor).1).unwrap_or_default(),
        };
        if tile == self.goal_tile {
            self.offer_goal(index, &mut visit);
        }
        self.moves_from(floor, true, &mut visit);
        if !(own.is_some_and(GraphNode::has_only_crossings)
            && (parent == start_node || graph.nodes_of(tile).contains(&parent)))
        {
            self.offer_portals((tile, portals), portals.weights_from(index), &mut visit);
        }
        portals.nodes.len()
    }
}
