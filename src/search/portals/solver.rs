//! Finds the cheapest way from every node of a tile to each of its portals, by the Bellman-Ford algorithm.
//!
//! The edges are swept forward and backward in turn, as in a distance transform, so a few sweeps settle most tiles.
//! Each sweep works on many portals at once, in the lanes of vector registers.

use super::Weight;

/// A sweep works on this many portals.
pub const LANES: usize = 16;

/// A tile's own number for one of its cells or other nodes.
pub type TileNode = u16;

/// This is the heading of an edge that is no step between neighbouring cells.
pub const IRREGULAR: u8 = 8;

/// An edge within a tile. It works both ways.
#[derive(Clone, Copy, Debug)]
pub struct TileEdge {
    pub ends: [TileNode; 2],
    /// These are the back end's headings from each end to the other, below 8, or else [`IRREGULAR`].
    pub headings: [u8; 2],
    pub weight: Weight,
}

/// The ground of one tile.
#[derive(Default)]
pub struct TileGraph {
    pub node_count: usize,
    /// Each edge's second end must be its later node, and the edges must be in the order of those. Few sweeps are
    /// needed if the nodes are numbered row after row.
    pub edges: Vec<TileEdge>,
}

/// The ways from one node to each of [`LANES`] portals.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Ways {
    /// A weight is infinite if there is no way.
    pub weights: [Weight; LANES],
    /// Each is twice the index of the way's first edge, plus the index of this node among that edge's ends. It is
    /// [`u32::MAX`] at the portal itself, and where there is no way.
    pub first_edges: [u32; LANES],
}

/// Fills `ways` with an item for each node of the tile. There may be up to [`LANES`] `portals`. Returns the work done,
/// in a watchdog's units.
#[inline(always)]
pub fn solve(tile: &TileGraph, portals: &[TileNode], ways: &mut Vec<Ways>) -> usize {
    debug_assert!(tile.edges.iter().all(|edge| edge.ends[0] < edge.ends[1]));
    debug_assert!(tile.edges.is_sorted_by_key(|edge| edge.ends[1]));
    ways.clear();
    ways.resize(tile.node_count, Ways { weights: [Weight::INFINITY; LANES], first_edges: [u32::MAX; LANES] });
    for (lane, &portal) in portals.iter().enumerate() {
        ways[usize::from(portal)].weights[lane] = 0.0;
    }
    for sweep in 0.. {
        let mut changes = [0; LANES];
        if sweep % 2 == 0 {
            for (index, edge) in tile.edges.iter().enumerate() {
                relax(ways, edge, index, 1, &mut changes);
            }
        } else {
            for (index, edge) in tile.edges.iter().enumerate().rev() {
                relax(ways, edge, index, 0, &mut changes);
            }
        }
        // The order of the edges lets one sweep settle all those that run its way, and this one has undone none.
        if changes == [0; LANES] && sweep > 0 {
            return (sweep + 1) * tile.edges.len();
        }
    }
    unreachable!("the weights only ever fall")
}

/// Lets the node at one `end` of an edge go by way of the other, wherever that is cheaper.
#[inline(always)]
fn relax(ways: &mut [Ways], edge: &TileEdge, index: usize, end: usize, changes: &mut [u32; LANES]) {
    let beyond = ways[usize::from(edge.ends[1 - end])].weights;
    let Ways { weights, first_edges } = &mut ways[usize::from(edge.ends[end])];
    let own = (2 * index + end) as u32;
    for lane in 0..LANES {
        let weight = beyond[lane] + edge.weight;
        let mask = u32::from(weight < weights[lane]).wrapping_neg();
        weights[lane] = if weight < weights[lane] { weight } else { weights[lane] };
        first_edges[lane] = first_edges[lane] & !mask | own & mask;
        changes[lane] |= mask;
    }
}
