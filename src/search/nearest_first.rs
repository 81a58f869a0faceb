//! A greedy best-first flood, by which a character finds its way out from under an obstacle or away from a wall.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::hash::Hash;

/// Lists `start` and the nodes that `neighbours` lead to from it. Each time it yields, of the nodes that adjoin those
/// already listed, the one with the least `distance`, which must not be negative. Ties go to the lesser node.
pub fn nearest_first<Node: Copy + Ord + Hash, Neighbours: Iterator<Item = Node>>(
    start: Node,
    distance: impl Fn(Node) -> f64,
    neighbours: impl Fn(Node) -> Neighbours,
) -> impl Iterator<Item = Node> {
    // The bits of positive doubles sort as the doubles do.
    let ranked = move |node: Node| Reverse((distance(node).to_bits(), node));
    let mut frontier = BinaryHeap::from([ranked(start)]);
    let mut seen = HashSet::from([start]);
    std::iter::from_fn(move || {
        let Reverse((_, node)) = frontier.pop()?;
        frontier.extend(neighbours(node).filter(|&next| seen.insert(next)).map(&ranked));
        Some(node)
    })
}
