//! Grows trees of cheapest ways by Dijkstra's algorithm, for what a compile measures on a graph.

use super::{Cost, Node, Queue};
use crate::watchdog::{Interrupted, Watchdog};

/// Settling one node costs this much, in a watchdog's units.
const SETTLING_WORK: usize = 16;

const UNREACHED: (Cost, Option<Node>) = (Cost::MAX, None);

/// A graph whose edges all work both ways, at one cost.
pub trait UndirectedGraph {
    /// Whether its landmarks should keep to its rim. On open ground, one in the middle bounds few routes well.
    const IS_MOSTLY_OPEN: bool = false;

    fn node_count(&self) -> usize;

    /// Calls `visit` with the far end and cost of each edge worth following from `node`, which was reached from
    /// `parent`. The source is its own parent.
    fn for_each_edge(&self, node: Node, parent: Node, visit: impl FnMut(Node, Cost));
}

/// The memory for growing one tree after another.
pub struct Trees {
    /// Each node has its cost so far, and its parent until it is settled.
    reached: Vec<(Cost, Option<Node>)>,
    settled: Vec<Node>,
    queue: Queue,
}

impl Trees {
    pub fn new(node_count: usize) -> Self {
        Self { reached: vec![UNREACHED; node_count], settled: Vec::new(), queue: Queue::default() }
    }

    /// Calls `goes_on` with each node, its parent and its cost, from the cheapest. The tree ends at a node for which that returns
    /// false. The source is its own parent.
    pub fn grow(
        &mut self,
        graph: &impl UndirectedGraph,
        source: Node,
        watchdog: &mut Watchdog,
        goes_on: &mut dyn FnMut(Node, Node, Cost) -> bool,
    ) -> Result<(), Interrupted> {
        self.settled.drain(..).for_each(|node| self.reached[node as usize] = UNREACHED);
        self.reached[source as usize] = (0, Some(source));
        self.queue.clear(usize::MAX);
        self.queue.push(0, source);
        while let Some(node) = self.queue.pop() {
            let (so_far, parent) = &mut self.reached[node as usize];
            let (so_far, Some(parent)) = (*so_far, parent.take()) else { continue };
            self.settled.push(node);
            watchdog.spend(SETTLING_WORK)?;
            if !goes_on(node, parent, so_far) {
                continue;
            }
            graph.for_each_edge(
                node,
                parent,
                #[inline(always)]
                |next, step| {
                    // The greatest cost is kept for nodes that have not been reached.
                    let cost = so_far.saturating_add(step).min(Cost::MAX - 1);
                    let known = &mut self.reached[next as usize];
                    if cost < known.0 {
                        *known = (cost, Some(node));
                        self.queue.push(cost, next);
                    }
                },
            );
        }
        Ok(())
    }
}
