//! A* (Hart, Nilsson and Raphael, 1968) over any graph with integer costs, and the heuristics that the back ends share.
//!
//! A back end describes its ground as a [`Graph`], with a goal and a heuristic built in. [`astar`] takes nodes from a
//! [`Queue`], a radix heap, and records them in a [`Scratch`] that the thread keeps, where it leaves the path. A
//! search over very many cells may use a [`bucket_ring`] instead, as does [`dijkstra`], which has many sources or goals.
//!
//! There are three heuristics: the [`octile`] distance over open ground; [`link_heuristic`], which stays a lower bound
//! when a link is cheaper than walking; and [`landmarks`] (ALT), which knows of walls. [`landmark_heuristic`] puts all three
//! together. [`portals`] is the graph of the fast search, and [`hub_labels`] do without a search on a small graph. Both those and
//! the landmarks are measured with [`trees`]. [`nearest_first`] is no search for a path, but a flood for finding the nearest legal
//! point.

pub mod bucket_ring;
pub mod dijkstra;
pub mod hub_labels;
pub mod landmark_heuristic;
pub mod landmarks;
pub mod link_heuristic;
mod nearest_first;
pub mod octile;
pub mod portals;
mod queue;
mod scratch;
pub mod trees;
pub mod union_find;

use crate::watchdog::{Interrupted, Watchdog};
pub use nearest_first::nearest_first;
pub use queue::Queue;
pub use scratch::Scratch;

/// A graph's own number for a node.
pub type Node = u32;
/// A cost in the search's own units, [`octile::STRAIGHT`] to a step over the cheapest ground.
pub type Cost = u64;

/// Taking a node from the queue costs this much, in a watchdog's units.
const EXPANSION_WORK: usize = 32;

/// A graph together with the goal of one search.
pub trait Graph {
    /// Whether the heuristic often falls by more than an edge costs. The nodes that then have keys below the last one taken are
    /// expanded in rounds. In the queue's own order, newest first, each could be expanded again hundreds of times.
    const IS_INCONSISTENT: bool = false;

    /// Returns a number that every node is below.
    fn node_limit(&self) -> usize;

    fn is_goal(&self, node: Node) -> bool;

    /// Returns a lower bound on the cost to the goal: the heuristic must be admissible. It need not be consistent. If
    /// an edge lowers it by more than the edge costs, a node may be expanded twice, but the path is still the
    /// cheapest.
    fn heuristic(&self, node: Node) -> Cost;

    /// Calls `visit` with the far end and cost of each edge worth following from `node`, which was
    /// reached from `parent`. The start is its own parent. Returns the work done, in a watchdog's units.
    fn successors(&self, node: Node, parent: Node, visit: impl FnMut(Node, Cost)) -> usize;
}

/// How a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Reached,
    /// Everything that can be reached was tried, up to any [`Scratch::ceiling`].
    NoWay,
    OutOfExpansions,
    /// A goal was reached, but at more than a [`Cost`] holds, so the path may not be the cheapest.
    CostOverflow,
}

/// Leaves in [`Scratch::path`] the cheapest path to a goal, or failing that a path to the node with
/// the lowest heuristic.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub fn astar<G: Graph>(
    graph: &G,
    start: Node,
    max_expansions: u32,
    scratch: &mut Scratch,
    watchdog: &mut Watchdog,
) -> Result<Ending, Interrupted> {
    debug_assert!((start as usize) < graph.node_limit());
    scratch.begin(graph.node_limit(), start);
    let ending = loop {
        let Some(current) = scratch.close_cheapest() else { break Ending::NoWay };
        if scratch.ceiling.is_some_and(|most| scratch.lower_bound() > most) {
            scratch.trace(0);
            return Ok(Ending::NoWay);
        }
        if graph.is_goal(current.node) {
            scratch.trace(current.slot);
            return Ok(if current.cost == Cost::MAX { Ending::CostOverflow } else { Ending::Reached });
        }
        if scratch.expansions == max_expansions {
            break Ending::OutOfExpansions;
        }
        scratch.expansions += 1;
        let last_key = scratch.lower_bound();
        let work = graph.successors(
            current.node,
            current.parent,
            #[inline(always)]
            |next, step| {
                let cost = current.cost.saturating_add(step);
                scratch.offer(
                    next,
                    cost,
                    current.slot,
                    #[inline(always)]
                    || match graph.heuristic(next) {
                        bound if G::IS_INCONSISTENT && cost.saturating_add(bound) < last_key => {
                            last_key - cost + 1
                        }
                        bound => bound,
                    },
                );
            },
        );
        watchdog.spend(EXPANSION_WORK + work)?;
    };
    scratch.trace(scratch.slot_with_least(|node| graph.heuristic(node)));
    Ok(ending)
}
