//! Hub labels, which give the cheapest way between any two nodes of a graph with no search.
//!
//! Each node has the cheapest way to a few others, its *hubs*, such that any two nodes share a hub on the cheapest way between
//! them. The labels are found by pruned landmark labelling (Akiba, Iwata and Yoshida, 2013).

use std::cmp::Reverse;

use super::trees::{Trees, UndirectedGraph};
use super::{Cost, Node};
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// The nodes are ranked by this many trees of cheapest ways. Four times as many shorten the labels by under 5%.
const SAMPLES: usize = 32;

/// The cheapest way from a node to one of its hubs.
#[derive(Clone, Copy, Debug)]
pub struct HubWay {
    /// This is the hub's rank, from 0 for the node that most ways pass.
    pub hub: u32,
    /// The way goes on to this node, which has the same hub. At the hub, it is the hub itself.
    pub next: Node,
    pub cost: Cost,
}

/// Returns each node's label, in the order of its hubs. It is `None` if there would be more than `most` ways in all.
pub fn label(
    graph: &impl UndirectedGraph,
    most: usize,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec<Vec<HubWay>>>, Interrupted> {
    let count = graph.node_count();
    let mut trees = Trees::new(count);
    let mut labels = vec![Vec::<HubWay>::new(); count];
    let (mut from_source, mut total) = (vec![Cost::MAX; count], 0);
    for (source, hub) in rank(&mut trees, graph, watchdog)?.into_iter().zip(0..) {
        labels[source as usize].iter().for_each(|way| from_source[way.hub as usize] = way.cost);
        // The tree ends wherever a hub of a higher rank gives as cheap a way.
        trees.grow(graph, source, watchdog, &mut |node, next, cost| {
            let label = &mut labels[node as usize];
            let is_new =
                label.iter().all(|way| from_source[way.hub as usize].saturating_add(way.cost) > cost);
            label.extend(is_new.then_some(HubWay { hub, next, cost }));
            total += usize::from(is_new);
            is_new
        })?;
        labels[source as usize].iter().for_each(|way| from_source[way.hub as usize] = Cost::MAX);
        if total > most {
            return Ok(None);
        }
    }
    Ok(Some(labels))
}

/// Returns the nodes in the order of how many of some cheapest ways pass them, from the most.
fn rank(
    trees: &mut Trees,
    graph: &impl UndirectedGraph,
    watchdog: &mut Watchdog,
) -> Result<Vec<Node>, Interrupted> {
    let count = graph.node_count();
    let (mut passing, mut below, mut tree) = (vec![0_u64; count], vec![0; count], Vec::new());
    for sample in 0..SAMPLES.min(count) {
        let source = (sample * count / SAMPLES.min(count)) as Node;
        trees.grow(graph, source, watchdog, &mut |node, parent, _| {
            tree.push((node as usize, parent as usize));
            true
        })?;
        for (node, parent) in tree.drain(..).rev() {
            let ways = std::mem::take(&mut below[node]) + 1;
            if node != parent {
                passing[node] += ways;
                below[parent] += ways;
            }
        }
    }
    let mut ranked = Vec::from_iter(0..count as Node);
    ranked.shared_sort_by_key(|&node| Reverse(passing[node as usize]));
    Ok(ranked)
}
