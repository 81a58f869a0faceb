//! The nodes that have landmark distances, and the edges between tiles.
//!
//! A tile is *fixed* if it has portals and no flag touches it. Its portals are nodes. Any other tile has sixteen *stand-ins* in
//! their place, joined as if it were open ground that is a little cheaper than its cheapest. So the landmarks' bounds hold
//! whatever form the tile takes, and no flag makes them out of date.

use std::collections::HashSet;
use std::sync::Arc;

use super::tile_portals::{HalfSteps, SPACING, TilePortals};
use crate::backend::prefetch::prefetch;
use crate::error::Error;
use crate::geom::Cell;
use crate::search::landmarks::Landmarks;
use crate::search::portals::{Weight, cost_of, weight_of};
use crate::search::trees::UndirectedGraph;
use crate::search::{Cost, Node};
use crate::surface::Surface;
use crate::surface::build::context::BuildContext;
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, HEADINGS, NO_FLOOR, mark};
use crate::surface::search::steps::walk_cost;
use crate::surface::tiles::tile::TILE_SIDE;
use crate::surface::tiles::{Floors, LinkKind, TileId};

/// Between stand-ins, ground costs this share of the tile's cheapest. That makes up for real portals that lie between them.
const OPTIMISM: f64 = 0.9;
const STAND_INS_ON_A_SIDE: usize = TILE_SIDE as usize / SPACING;

#[derive(Clone, Copy, Debug)]
pub struct GraphNode {
    /// This is [`NO_FLOOR`] for a stand-in.
    pub floor: FloorId,
    pub tile: TileId,
    coords: [u16; 2],
    pub exits: Exits,
}

/// The moves by which a search leaves a portal's tile from that portal. No search comes to a stand-in, so its own means nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exits {
    /// There is one crossing, as for most nodes, and it leads to a portal of `tile`. This copy saves a search two misses of the cache.
    One { to: Node, tile: TileId, weight: Weight },
    /// They are just its [`PortalGraph::crossings`], and lead only to portals.
    Crossings,
    /// They include a link, or a step into a tile that is not fixed.
    Any,
}

impl GraphNode {
    #[inline(always)]
    pub fn cell(&self) -> Cell {
        Cell::new(self.coords[0].into(), self.coords[1].into())
    }

    /// Whether a search leaves the tile from here only by [`PortalGraph::crossings`].
    #[inline(always)]
    pub fn has_only_crossings(&self) -> bool {
        self.exits != Exits::Any
    }
}

#[derive(Debug)]
pub struct PortalGraph {
    /// These are the portals of the tile at each position when no flag is set.
    pub tiles: Vec<Option<Arc<TilePortals>>>,
    /// Each position has here its first node, and then comes the count of all nodes.
    firsts: Vec<Node>,
    /// A position that has stand-ins has here the costs of a straight and a diagonal step between them.
    stand_in_costs: Vec<Option<[Cost; 2]>>,
    pub nodes: Vec<GraphNode>,
    /// Each position has here the [`TilePortals::weights`] of its tile, which saves a search another miss of the cache.
    weights: Vec<Arc<[Weight]>>,
    /// Each node has here its edges to other tiles.
    pub crossings: Csr<(Node, Weight)>,
    pub landmarks: Landmarks,
    pub half_steps: HalfSteps,
}

/// Returns where one of a tile's stand-ins is. They are where the portals of open ground would be, side after side.
fn stand_in(corner: Cell, number: usize) -> Cell {
    let (side, along) =
        (number / STAND_INS_ON_A_SIDE, (number % STAND_INS_ON_A_SIDE * SPACING + SPACING / 2) as i32);
    let across = if side < 2 { TILE_SIDE - 1 } else { 0 };
    if side % 2 == 0 { corner.offset(across, along) } else { corner.offset(along, across) }
}

impl PortalGraph {
    /// `cheapest_in` gives the least factor of any ground that a tile could have under any flags.
    pub fn build(
        surface: &Surface,
        tiles: Vec<Option<Arc<TilePortals>>>,
        cheapest_in: impl Fn(TileId) -> Option<f64>,
        context: &BuildContext,
    ) -> Result<Self, Error> {
        let (ground, rules) = (Ground::new(surface, &surface.unflagged, &[]), &surface.rules);
        let floors = &ground.floors;
        let (mut firsts, mut stand_in_costs, mut nodes) = (vec![0], Vec::new(), Vec::new());
        for (portals, tile) in tiles.iter().zip(0..) {
            let node = |floor: FloorId, cell: Cell| GraphNode {
                floor,
                tile,
                coords: [cell.x as u16, cell.y as u16],
                exits: Exits::Crossings,
            };
            let fixed = portals.as_ref().filter(|_| !floors.tiling.is_flagged(tile));
            match fixed {
                Some(portals) => {
                    let own = portals.nodes.iter().map(|&portal| floors.global(tile, portal.into()));
                    nodes.extend(own.map(|floor| node(floor, floors.cell(floor))));
                }
                None => nodes.extend(
                    (0..4 * STAND_INS_ON_A_SIDE)
                        .map(|number| node(NO_FLOOR, stand_in(floors.tile(tile).corner, number))),
                ),
            }
            let factor = cheapest_in(tile)
                .unwrap_or(rules.cheapest_terrain)
                .min(rules.jump.map_or(f64::INFINITY, |jump| jump.cost));
            // Whole weights keep the landmarks' distances exact, so that a search need not try all of many equal ways.
            let whole = |cost: Cost| cost - cost % cost_of(1.0);
            stand_in_costs.push(fixed.is_none().then(|| rules.step_costs(OPTIMISM * factor).map(whole)));
            firsts.push(nodes.len() as Node);
        }
        nodes.shrink_to_fit();
        let (crossings, landmarks) = Default::default();
        let weights = tiles
            .iter()
            .map(|portals| portals.as_ref().map(|own| own.weights.clone()).unwrap_or_default())
            .collect();
        let mut graph = Self {
            tiles,
            weights,
            firsts,
            stand_in_costs,
            nodes,
            crossings,
            landmarks,
            half_steps: HalfSteps::new(rules),
        };
        graph.add_crossings(&ground);
        graph.landmarks = Landmarks::choose(&graph, [cost_of(1.0)], &mut context.watchdog())?.0;
        Ok(graph)
    }

    fn add_crossings(&mut self, ground: &Ground) {
        let (floors, mut all) = (&ground.floors, Vec::new());
        for node in 0..self.nodes.len() as Node {
            let own @ GraphNode { floor, tile, .. } = self.nodes[node as usize];
            if let Some(costs) = self.stand_in_costs[tile as usize] {
                let (dx, dy) = HEADINGS[(node - self.firsts[tile as usize]) as usize / STAND_INS_ON_A_SIDE];
                let beyond = own.cell().offset(dx, dy);
                let corner = Cell::new(beyond.x & -TILE_SIDE, beyond.y & -TILE_SIDE);
                if floors.frame.all_cells().contains(corner) {
                    let other = self.stand_in_near(floors.tiling.position_of(corner), beyond);
                    all.extend(other.map(|other| (node, other, weight_of(costs[0]))));
                }
                continue;
            }
            let steps = (0..4).filter(|&side| floors[floor].can_step(side)).map(|side| {
                let next = floors.step(floor, side);
                (next, self.half_steps.between(floors[floor].terrain, floors[next].terrain, side))
            });
            let links =
                floors[floor].is(mark::OFF_MESH_LINK).then(|| ground.all_links(floor)).into_iter().flatten();
            let links = links
                .filter(|link| !matches!(link.kind, LinkKind::Authored(_)))
                .map(|link| (link.to, weight_of(link.cost)));
            let mut is_simple = !floors[floor].is(mark::OFF_MESH_LINK);
            for (next, weight) in steps.chain(links).filter(|&(next, _)| floors.page(next).tile != tile) {
                match self.stand_in_near(floors.page(next).tile, floors.cell(next)) {
                    Some(other) => {
                        all.extend([(node, other, weight), (other, node, weight)]);
                        is_simple = false;
                    }
                    None => all.extend(self.portal_at(floors, next).map(|other| (node, other, weight))),
                }
            }
            self.nodes[node as usize].exits = if is_simple { Exits::Crossings } else { Exits::Any };
        }
        let by_node = Csr::from_pairs(self.nodes.len(), all.iter().map(|&(from, ..)| from).zip(0..));
        for node in 0..self.nodes.len() as Node {
            self.crossings
                .push(by_node.get(node).iter().map(|&edge| (all[edge as usize].1, all[edge as usize].2)));
            if let (Exits::Crossings, &[(to, weight)]) =
                (self.nodes[node as usize].exits, self.crossings.get(node))
            {
                self.nodes[node as usize].exits =
                    Exits::One { to, tile: self.nodes[to as usize].tile, weight };
            }
        }
        self.crossings.shrink_to_fit();
    }

    /// Returns the nodes of the tile at a position.
    #[inline(always)]
    pub fn nodes_of(&self, position: TileId) -> std::ops::Range<Node> {
        self.firsts[position as usize]..self.firsts[position as usize + 1]
    }

    /// Returns the weight of the cheapest way from a portal of a fixed tile to each of that tile's.
    #[inline(always)]
    pub fn weights_from(&self, position: TileId, portal: Node) -> &[Weight] {
        let nodes = self.nodes_of(position);
        &self.weights[position as usize][(portal - nodes.start) as usize * nodes.len()..][..nodes.len()]
    }

    /// Prefetches all that a search reads when it enters a fixed tile at a portal.
    #[inline(always)]
    pub fn prefetch(&self, position: TileId, portal: Node) {
        let nodes = self.nodes_of(position);
        prefetch(self.weights_from(position, portal));
        prefetch(&self.nodes[nodes.start as usize..nodes.end as usize]);
        prefetch(self.landmarks.of_all(nodes));
    }

    /// Whether a tile, which may be a form that flags have put in place, has its portals among the nodes.
    #[inline(always)]
    pub fn is_fixed(&self, tile: TileId) -> bool {
        self.stand_in_costs.get(tile as usize).is_some_and(Option::is_none)
    }

    /// Returns the node of a floor of a fixed tile, if it is a portal.
    fn portal_at(&self, floors: &Floors, floor: FloorId) -> Option<Node> {
        let (tile, local) = floors.local(floor);
        Some(self.firsts[tile as usize] + self.tiles[tile as usize].as_ref()?.index_of(local)? as Node)
    }

    /// Returns the stand-in of the tile at a position that is nearest to one of its cells, if it has stand-ins.
    #[inline]
    fn stand_in_near(&self, position: TileId, cell: Cell) -> Option<Node> {
        self.stand_in_costs[position as usize]?;
        let (x, y, last) = (cell.x % TILE_SIDE, cell.y % TILE_SIDE, TILE_SIDE - 1);
        let (side, _) =
            [last - x, last - y, x, y].into_iter().enumerate().min_by_key(|&(_, distance)| distance)?;
        let along = if side % 2 == 0 { y } else { x } as usize / SPACING;
        Some(self.firsts[position as usize] + (side * STAND_INS_ON_A_SIDE + along) as Node)
    }

    /// Returns the stand-in for a cell, and by how much a bound from there may be too high for the cell itself. It is `None` if
    /// the cell's tile is fixed.
    #[inline]
    pub fn stand_in_for(&self, floors: &Floors, cell: Cell) -> Option<(Node, Cost)> {
        let position = floors.tiling.position_of(cell);
        let node = self.stand_in_near(position, cell)?;
        let cost = walk_cost(self.stand_in_costs[position as usize]?, cell, self.nodes[node as usize].cell());
        Some((node, cost.saturating_add(cost / 8)))
    }

    pub fn size_in_bytes(&self) -> usize {
        let mut seen = HashSet::new();
        let own = self
            .tiles
            .iter()
            .flatten()
            .filter(|portals| portals.open_ground.is_none() || seen.insert(Arc::as_ptr(portals)));
        let tiles = own.map(|portals| portals.size_in_bytes()).sum::<usize>()
            + size_of_val(&*self.tiles)
            + size_of_val(&*self.weights);
        let nodes =
            size_of_val(&*self.firsts) + size_of_val(&*self.stand_in_costs) + size_of_val(&*self.nodes);
        tiles + nodes + self.crossings.size_in_bytes() + self.landmarks.size_in_bytes()
    }
}

impl UndirectedGraph for PortalGraph {
    const IS_MOSTLY_OPEN: bool = true;

    fn node_count(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    fn for_each_edge(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) {
        self.crossings.get(node).iter().for_each(|&(next, weight)| visit(next, cost_of(weight)));
        let own = &self.nodes[node as usize];
        let others = self.nodes_of(own.tile);
        // The nodes of a tile are all joined directly, so no cheapest way takes two of those edges in a row.
        if parent != node && others.contains(&parent) {
            return;
        }
        match (self.stand_in_costs[own.tile as usize], &self.tiles[own.tile as usize]) {
            (Some(costs), _) => others.for_each(|other| {
                visit(other, walk_cost(costs, own.cell(), self.nodes[other as usize].cell()))
            }),
            (None, Some(portals)) => {
                let weights = portals.weights_from((node - others.start) as usize);
                others
                    .zip(weights)
                    .filter(|(_, weight)| weight.is_finite())
                    .for_each(|(other, &weight)| visit(other, cost_of(weight)));
            }
            (None, None) => {}
        }
    }
}
