//! The portal graph of the fast search: hierarchical pathfinding (HPA*; Botea, Müller and Schaeffer, 2004) with
//! landmarks.
//!
//! A back end cuts its ground into tiles, and chooses a few *portals* on their borders, so that no connection is lost.
//! A search then goes from portal to portal instead of from cell to cell. Its route costs a little more than the
//! cheapest, because it must cross each border at a portal.
//!
//! 1. The back end describes each tile as a [`TileGraph`] of its own cells and steps.
//! 2. [`solver`] finds the cheapest way from every cell of the tile to each of its portals.
//! 3. [`flow_fields`] keeps those ways, at half a byte for each cell and portal. They join any start or goal to the
//!    portals, and turn an edge back into cells, with no search.
//! 4. [`PortalGraphBuilder`] joins the portals of each tile by edges, and measures the landmarks.

mod builder;
pub mod flow_fields;
pub mod solver;

use std::ops::Range;

use super::landmark_heuristic::Position;
use super::landmarks::Landmarks;
use super::{Cost, Node};
use crate::geom::Cell;
pub use builder::{PortalGraphBuilder, SolvedTile};
use flow_fields::{FlowField, FlowFields};
pub use solver::TileGraph;

/// A weight is a cost in thousandths of the cheapest step. It is a whole number, so sums of ordinary weights are
/// exact, and a float, so that a sum of extreme ones is still nearly right.
pub type Weight = f32;

/// A weight of 1 is this much cost. It is the unit in which landmarks store distances, so that their bounds are exact.
const COST_PER_WEIGHT: Cost = 1000;

/// Returns the nearest weight to a cost.
pub fn weight_of(cost: Cost) -> Weight {
    (cost.saturating_add(COST_PER_WEIGHT / 2) / COST_PER_WEIGHT) as Weight
}

#[inline(always)]
pub fn cost_of(weight: Weight) -> Cost {
    (weight as i64 as Cost).saturating_mul(COST_PER_WEIGHT)
}

/// Tiles are numbered in the order in which they were added.
pub type Tile = u32;

/// This is the tile of an edge that leads from one tile into another, as a jump may.
pub const NO_TILE: Tile = Tile::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: Node,
    pub weight: Weight,
}

#[derive(Clone, Copy, Debug)]
struct Portal {
    /// The position is in half cells.
    at: Cell,
    first_edge: u32,
}

#[derive(Clone, Debug)]
struct TileRecord {
    /// This is the tile's range of [`PortalGraph::tile_portals`].
    portals: Range<u32>,
    /// The flow field of the tile's first portal is followed by those of the others.
    first_field: FlowField,
}

/// Every edge works both ways, at one weight.
#[derive(Debug)]
pub struct PortalGraph {
    /// One more record follows the last portal's, to end its edges.
    portals: Vec<Portal>,
    edges: Vec<Edge>,
    /// This holds the tile that each edge crosses. Most searches never read it.
    edge_tiles: Vec<Tile>,
    tiles: Vec<TileRecord>,
    tile_portals: Vec<Node>,
    pub fields: FlowFields,
    pub landmarks: Landmarks,
}

impl PortalGraph {
    pub fn portal_count(&self) -> Node {
        self.portals.len() as Node - 1
    }

    /// Returns where a portal is, in half cells.
    #[inline(always)]
    pub fn at(&self, portal: Node) -> Cell {
        self.portals[portal as usize].at
    }

    #[inline(always)]
    pub fn position(&self, portal: Node) -> Position {
        Position {
            at: self.at(portal),
            distances: *self.landmarks.of(portal),
            part: self.landmarks.part(portal),
        }
    }

    #[inline(always)]
    fn edge_range(&self, portal: Node) -> Range<usize> {
        self.portals[portal as usize].first_edge as usize
            ..self.portals[portal as usize + 1].first_edge as usize
    }

    #[inline(always)]
    pub fn edges(&self, portal: Node) -> &[Edge] {
        &self.edges[self.edge_range(portal)]
    }

    /// Lists a portal's edges, each with the tile that it crosses or [`NO_TILE`].
    #[inline(always)]
    pub fn edges_with_tiles(&self, portal: Node) -> impl Iterator<Item = (Edge, Tile)> {
        self.edges(portal).iter().copied().zip(self.edge_tiles[self.edge_range(portal)].iter().copied())
    }

    /// Lists the portals of a tile, each with the flow field that leads to it.
    #[inline(always)]
    pub fn portals_of(&self, tile: Tile) -> impl Iterator<Item = (Node, FlowField)> {
        let TileRecord { portals, first_field } = self.tiles[tile as usize].clone();
        let portals = self.tile_portals[portals.start as usize..portals.end as usize].iter();
        portals.zip(0..).map(move |(&portal, number)| (portal, first_field.later(number)))
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.portals)
            + size_of_val(&*self.edges)
            + size_of_val(&*self.edge_tiles)
            + size_of_val(&*self.tiles)
            + size_of_val(&*self.tile_portals)
            + self.fields.size_in_bytes()
            + self.landmarks.size_in_bytes()
    }
}
