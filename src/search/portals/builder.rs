//! Builds a portal graph, one tile at a time.

use super::flow_fields::{FlowField, FlowFields};
use super::solver::{LANES, TileGraph, TileNode, Ways, solve};
use super::{Edge, NO_TILE, Portal, PortalGraph, Tile, TileRecord, Weight, cost_of};
use crate::geom::Cell;
use crate::search::landmarks::Landmarks;
use crate::search::trees::UndirectedGraph;
use crate::search::{Cost, Node};
use crate::watchdog::{Interrupted, Watchdog};

/// This is all that a tile adds to the graph but the numbers of its portals, so that tiles that are alike can share it.
#[derive(Clone)]
pub struct SolvedTile {
    first_field: FlowField,
    /// Each edge joins two of the tile's portals, by their indices.
    edges: Vec<([usize; 2], Weight)>,
}

impl SolvedTile {
    /// Drops the edges that the back end knows another tile to have, given the indices of their portals.
    pub fn drop_shared_edges(&mut self, is_shared: impl Fn([usize; 2]) -> bool) {
        self.edges.retain(|&(ends, _)| !is_shared(ends));
    }
}

#[derive(Default)]
pub struct PortalGraphBuilder {
    edges: Vec<([Node; 2], Weight, Tile)>,
    tiles: Vec<TileRecord>,
    tile_portals: Vec<Node>,
    fields: FlowFields,
    /// This and `weights` are scratch for one tile.
    ways: Vec<Ways>,
    weights: Vec<Weight>,
}

impl PortalGraphBuilder {
    /// Finds the ways within a tile to each of its portals.
    #[inline(always)]
    pub fn solve(
        &mut self,
        tile: &TileGraph,
        portals: &[TileNode],
        watchdog: &mut Watchdog,
    ) -> Result<SolvedTile, Interrupted> {
        let (first_field, count) = (self.fields.next(tile), portals.len());
        self.weights.clear();
        for some in portals.chunks(LANES) {
            watchdog.spend(solve(tile, some, &mut self.ways) + count * count * LANES / 4)?;
            self.fields.add(tile, &self.ways, some.len());
            for lane in 0..some.len() {
                self.weights.extend(portals.iter().map(|&from| self.ways[usize::from(from)].weights[lane]));
            }
        }
        // Rounding can part the two directions of a very costly way, and an edge could then be dropped in favour of itself.
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            self.weights[a * count + b] = self.weights[b * count + a];
        }
        let row = |portal: usize| &self.weights[portal * count..][..count];
        let mut edges = Vec::new();
        for a in 0..count {
            for (b, &weight) in row(a).iter().enumerate().skip(a + 1) {
                // An edge is needless if two shorter ones are together as cheap.
                let is_matched = |(&first, &second): (&Weight, &Weight)| {
                    (first < weight) & (second < weight) & (first + second <= weight)
                };
                if weight.is_finite() && !row(a).iter().zip(row(b)).any(is_matched) {
                    edges.push(([a, b], weight));
                }
            }
        }
        Ok(SolvedTile { first_field, edges })
    }

    /// Adds the next tile. `portals` must be in the order in which they were solved.
    pub fn add_tile(&mut self, solved: &SolvedTile, portals: &[Node]) {
        let (tile, first) = (self.tiles.len() as Tile, self.tile_portals.len() as u32);
        self.tile_portals.extend(portals);
        self.tiles.push(TileRecord {
            portals: first..first + portals.len() as u32,
            first_field: solved.first_field,
        });
        self.edges
            .extend(solved.edges.iter().map(|&(ends, weight)| (ends.map(|end| portals[end]), weight, tile)));
    }

    /// Joins two portals by a move that no one tile holds.
    pub fn add_crossing(&mut self, ends: [Node; 2], weight: Weight) {
        self.edges.push((ends, weight, NO_TILE));
    }

    /// Returns about how much memory the edges and the flow fields will take so far.
    pub fn size_in_bytes(&self) -> usize {
        2 * self.edges.len() * (size_of::<Edge>() + size_of::<Tile>()) + self.fields.size_in_bytes()
    }

    /// Finishes the graph, given where each portal is in half cells.
    pub fn finish(
        mut self,
        positions: impl Iterator<Item = Cell>,
        watchdog: &mut Watchdog,
    ) -> Result<PortalGraph, Interrupted> {
        let mut portals =
            Vec::from_iter(positions.chain([Cell::new(0, 0)]).map(|at| Portal { at, first_edge: 0 }));
        // This is a counting sort. Each portal's `first_edge` starts at the end of its edges, and falls as they are placed.
        self.edges.iter().flat_map(|(ends, ..)| ends).for_each(|&end| portals[end as usize].first_edge += 1);
        (1..portals.len()).for_each(|index| portals[index].first_edge += portals[index - 1].first_edge);
        let mut edges = vec![Edge { to: 0, weight: 0.0 }; 2 * self.edges.len()];
        let mut edge_tiles = vec![NO_TILE; edges.len()];
        for ([a, b], weight, tile) in self.edges {
            for (from, to) in [(a, b), (b, a)] {
                let index = &mut portals[from as usize].first_edge;
                *index -= 1;
                (edges[*index as usize], edge_tiles[*index as usize]) = (Edge { to, weight }, tile);
            }
        }
        portals.shrink_to_fit();
        self.fields.shrink_to_fit();
        self.tiles.shrink_to_fit();
        self.tile_portals.shrink_to_fit();
        let Self { tiles, tile_portals, fields, .. } = self;
        let mut graph = PortalGraph {
            portals,
            edges,
            edge_tiles,
            tiles,
            tile_portals,
            fields,
            landmarks: Landmarks::default(),
        };
        graph.landmarks = Landmarks::choose(&graph, [cost_of(1.0)], watchdog)?.0;
        Ok(graph)
    }
}

impl UndirectedGraph for PortalGraph {
    fn node_count(&self) -> usize {
        self.portal_count() as usize
    }

    #[inline(always)]
    fn for_each_edge(&self, node: Node, _: Node, mut visit: impl FnMut(Node, Cost)) {
        for edge in self.edges(node) {
            visit(edge.to, cost_of(edge.weight));
        }
    }
}
