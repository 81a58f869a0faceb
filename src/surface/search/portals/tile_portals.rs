//! The portals of one tile, and the cheapest ways to them from each of its floors.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::backend::cpu_dispatch::with_best_instructions;
use crate::backend::rules::Rules;
use crate::scene::Terrain;
use crate::search::Cost;
use crate::search::portals::flow_fields::{FlowField, FlowFields, Move};
use crate::search::portals::solver::{IRREGULAR, LANES, TileEdge, TileNode, solve};
use crate::search::portals::{TileGraph, Weight, weight_of};
use crate::sort::SharedSort;
use crate::surface::form::Form;
use crate::surface::heightfield::mark;
use crate::surface::search::links::tile_link_cost;
use crate::surface::tiles::tile::{CHUNKS, Exit, LocalId, TILE_BITS, TILE_SIDE, Tile};

/// The portals of a run of steps over a tile's side are at most this many cells apart.
pub const SPACING: usize = 8;
/// A whole side in the open has only these, if diagonal steps make a detour to them cheap. Most of a zone's runs are such.
const ON_A_WHOLE_SIDE: [usize; 2] = [8, 23];
/// A tile that would need more portals than this, or has more nodes than the next, gets none and is always live.
const MOST_PORTALS: usize = 96;
const MOST_NODES: LocalId = 8192;

/// Each terrain has here half the weight of a straight step on it, and half that of a diagonal one.
#[derive(Debug)]
pub struct HalfSteps([[Weight; 2]; 256]);

impl HalfSteps {
    pub fn new(rules: &Rules) -> Self {
        // They are rounded up, so that no step weighs less than a heuristic takes it to.
        Self(rules.terrain_step_costs.map(|costs| costs.map(|cost| cost.div_ceil(2000) as Weight)))
    }

    #[inline(always)]
    pub fn between(&self, from: Terrain, to: Terrain, heading: usize) -> Weight {
        self.0[usize::from(from)][heading / 4 % 2] + self.0[usize::from(to)][heading / 4 % 2]
    }
}

#[derive(Debug)]
pub struct TilePortals {
    /// These are the portals, in order.
    pub nodes: Box<[TileNode]>,
    /// Each portal has a row here, with the weight of the cheapest way to each. That is infinite where there is none.
    pub weights: Arc<[Weight]>,
    fields: FlowFields,
    first_field: FlowField,
    /// If the tile is all open ground of one terrain and on one storey, this is that terrain.
    pub open_ground: Option<Terrain>,
    /// This is the cheapest terrain of any open floor.
    pub cheapest: Option<Terrain>,
}

impl TilePortals {
    #[inline(always)]
    pub fn index_of(&self, node: LocalId) -> Option<usize> {
        self.nodes.binary_search(&(node as TileNode)).ok()
    }

    #[inline(always)]
    pub fn weights_from(&self, portal: usize) -> &[Weight] {
        &self.weights[portal * self.nodes.len()..][..self.nodes.len()]
    }

    /// Follows the cheapest way from a node to a portal, and returns whether there is one. `visit` gets both ends of each move,
    /// and its heading if it is a step.
    #[inline(always)]
    pub fn walk(
        &self,
        tile: &Tile,
        from: LocalId,
        portal: usize,
        mut visit: impl FnMut([LocalId; 2], Option<usize>),
    ) -> bool {
        let (field, mut at) = (self.first_field.later(portal as u32), (from, tile.cell(from)));
        while let Some(next) = self.fields.move_from(field, at.0 as TileNode) {
            let (next, heading) = match next {
                Move::Step(heading) => (tile.step(at, heading.into()).unwrap_or(at), Some(heading.into())),
                Move::To(node) => ((node.into(), tile.cell(node.into())), None),
            };
            debug_assert_ne!(next.0, at.0, "a flow field keeps to its tile");
            visit([at.0, next.0], heading);
            at = next;
        }
        at.0 == LocalId::from(self.nodes[portal])
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.nodes)
            + size_of_val(&*self.weights)
            + self.fields.size_in_bytes()
    }
}

/// Returns the weight of the cheapest jump or passage between two nodes of a tile.
pub fn link_weight(tile: &Tile, [from, to]: [LocalId; 2], rules: &Rules) -> Weight {
    let links = tile
        .links_of(from)
        .iter()
        .filter(|link| tile.holds(link.to.cell()) && tile.id(link.to.cell(), link.to.layer) == to);
    let ends = [from, to].map(|node| (tile.position(node), tile[node].terrain));
    weight_of(links.map(|link| tile_link_cost(rules, link.kind, ends)).min().unwrap_or(Cost::MAX)).max(1.0)
}

/// The terrain and the nodes of a tile of open ground, which decide its portals.
type OpenGround = (Terrain, Vec<TileNode>);

/// Finds the portals of the tiles of one compile.
pub struct PortalSolver<'a> {
    rules: &'a Rules,
    half_steps: HalfSteps,
    /// Tiles of open ground share their portals.
    shared: Mutex<HashMap<OpenGround, Arc<TilePortals>>>,
}

impl<'a> PortalSolver<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self { rules, half_steps: HalfSteps::new(rules), shared: Mutex::default() }
    }

    /// Gives a tile its portals, if the profile has the fast search and so a solver.
    pub fn form_of(solver: Option<&Self>, tile: Arc<Tile>) -> Form {
        Form { portals: solver.and_then(|solver| solver.portals_of(&tile)), tile }
    }

    fn portals_of(&self, tile: &Tile) -> Option<Arc<TilePortals>> {
        let nodes = (tile.ids().end <= MOST_NODES)
            .then(|| place(tile, self.rules.four_way))
            .filter(|nodes| nodes.len() <= MOST_PORTALS)?;
        let is_open =
            tile.pages.len() == CHUNKS && tile.pages[0].plain_bits == TILE_BITS && tile[0].is(mark::OPEN);
        if !is_open {
            return Some(Arc::new(self.solve(tile, nodes, None)));
        }
        let (terrain, mut shared) = (tile[0].terrain, self.shared.lock());
        Some(Arc::clone(
            shared
                .entry((terrain, nodes.clone()))
                .or_insert_with(|| Arc::new(self.solve(tile, nodes, Some(terrain)))),
        ))
    }

    fn solve(&self, tile: &Tile, nodes: Vec<TileNode>, open_ground: Option<Terrain>) -> TilePortals {
        let (graph, count) = (self.graph_of(tile), nodes.len());
        let (mut fields, mut ways, mut weights) =
            (FlowFields::default(), Vec::new(), Vec::with_capacity(count * count));
        let first_field = fields.next(&graph);
        for some in nodes.chunks(LANES) {
            with_best_instructions(
                #[inline(always)]
                || solve(&graph, some, &mut ways),
            );
            fields.add(&graph, &ways, some.len());
            for lane in 0..some.len() {
                weights.extend(nodes.iter().map(|&from| ways[usize::from(from)].weights[lane]));
            }
        }
        // Open ground's fields are kept once for all its tiles, and are followed most.
        if open_ground.is_none() {
            fields.share_blocks();
        }
        fields.shrink_to_fit();
        let terrains = tile.floors.iter().filter(|floor| floor.is(mark::OPEN)).map(|floor| floor.terrain);
        let cheapest = terrains.min_by_key(|&terrain| self.rules.terrain_step_costs[usize::from(terrain)]);
        TilePortals {
            nodes: nodes.into(),
            weights: weights.into(),
            fields,
            first_field,
            open_ground,
            cheapest,
        }
    }

    /// Describes a tile to the solver. Each edge is listed at its later node.
    fn graph_of(&self, tile: &Tile) -> TileGraph {
        let mut edges = Vec::with_capacity(4 * tile.ids().len());
        let headings = if self.rules.four_way { 0..4 } else { 0..8 };
        for node in tile.ids().filter(|&node| tile[node].is(mark::OPEN)) {
            let (own, cell) = (&tile[node], tile.cell(node));
            for heading in headings.clone().filter(|&heading| own.can_step(heading)) {
                if let Some((earlier, _)) =
                    tile.step((node, cell), heading).filter(|&(other, _)| other < node)
                {
                    let weight = self.half_steps.between(own.terrain, tile[earlier].terrain, heading);
                    edges.push(TileEdge {
                        ends: [earlier, node].map(|end| end as TileNode),
                        headings: [heading as u8 ^ 2, heading as u8],
                        weight,
                    });
                }
            }
            let links = if own.is(mark::OFF_MESH_LINK) { tile.links_of(node) } else { &[] };
            let inside = links
                .iter()
                .filter(|link| tile.holds(link.to.cell()))
                .map(|link| tile.id(link.to.cell(), link.to.layer));
            edges.extend(inside.filter(|&other| other < node).map(|earlier| TileEdge {
                ends: [earlier, node].map(|end| end as TileNode),
                headings: [IRREGULAR; 2],
                weight: link_weight(tile, [earlier, node], self.rules),
            }));
        }
        TileGraph { node_count: tile.ids().len(), edges }
    }
}

/// Returns a tile's portals in order: some floors of each run of steps, and each node from which a link may leave the tile.
fn place(tile: &Tile, is_four_way: bool) -> Vec<TileNode> {
    let mut nodes = Vec::new();
    for &exit in tile.exits.items() {
        match exit {
            Exit::Steps { first, side, count, is_in_the_open } => {
                let offsets = offsets_in_run(count.into(), is_in_the_open, is_four_way);
                let floors =
                    offsets.into_iter().filter_map(|offset| tile.run(first, side, count).nth(offset));
                nodes.extend(floors.map(|node| node as TileNode));
            }
            Exit::Links(node) => {
                let may_leave = tile[node].is(mark::ANCHOR)
                    || tile.links_of(node).iter().any(|link| !tile.holds(link.to.cell()));
                nodes.extend(may_leave.then_some(node as TileNode));
            }
        }
    }
    nodes.shared_sort();
    nodes.dedup();
    nodes
}

/// Returns which floors of a run are portals. Near a barrier both its ends are, since the cheapest way round a corner passes there.
fn offsets_in_run(length: usize, is_in_the_open: bool, is_four_way: bool) -> SmallVec<[usize; 8]> {
    match length {
        ..=2 => SmallVec::from_slice(&[0]),
        _ if is_in_the_open && (is_four_way || length < TILE_SIDE as usize) => {
            let portals = length.div_ceil(SPACING);
            (0..portals).map(|portal| (2 * portal + 1) * length / (2 * portals)).collect()
        }
        _ if is_in_the_open => SmallVec::from_slice(&ON_A_WHOLE_SIDE),
        _ => {
            let gaps = (length - 1).div_ceil(SPACING);
            (0..=gaps).map(|gap| gap * (length - 1) / gaps).collect()
        }
    }
}
