//! Dijkstra's algorithm (1959) from many sources, which can stop and go on again. With an estimate it is A*.
//!
//! Unlike the other searches it reports the cost of every node, so it adds up true costs as doubles and not rounded integers.
//! Its records are arrays with an item for each node, of which it touches only those that it finds.

use std::cell::RefCell;

use super::bucket_ring::BucketRing;
use super::octile::STRAIGHT;
use super::{Cost, Node};
use crate::watchdog::{Interrupted, Watchdog};

/// These are the headings of steps, as (dx, dy), in the order that the API gives them. The first four cross a cell's sides,
/// anticlockwise from +x. Heading `4 + n` is the diagonal between side `n` and the next, and the opposite of `n` is `n ^ 2`.
pub const HEADINGS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
/// A source has this in place of a heading.
pub const AT_SOURCE: u8 = 8;
/// A move that is no step between centres has this in place of a heading.
pub const NO_STEP: u8 = 9;

/// Costs that differ by less than this share count as equal to a limit.
pub const COST_TOLERANCE: f64 = 1e-9;
/// Sums that are within this many doubles of each other are a tie, since the order of adding decides their last bits.
const TIE: u64 = 1 << 10;
/// A queued node has this bit if its estimate is zero.
const MAY_BE_GOAL: u64 = 1 << 32;
/// After a search that found more nodes than this, all its memory is handed back.
const NODES_KEPT: usize = 1 << 21;
/// Taking a node from the queue costs this much, in a watchdog's units.
const EXPANSION_WORK: usize = 24;

thread_local! {
    /// A query may run several searches at once, so a thread keeps the memory of each.
    static SPARE_RECORDS: RefCell<Vec<Records>> = const { RefCell::new(Vec::new()) };
}

/// A graph with true costs, and no goal.
pub trait Moves {
    /// Returns a number that every node is below.
    fn node_limit(&self) -> usize;

    /// Calls `visit` with each move that is worth taking from a node: its far end, its cost, and the heading that leads back.
    /// `back` is that heading of the move into the node. Returns the work done, in a watchdog's units.
    fn for_each_move(&self, from: Node, back: u8, visit: impl FnMut(Node, f64, u8)) -> usize;
}

/// How a node was reached.
#[derive(Clone, Copy)]
pub struct Origin(u64);

impl Origin {
    #[inline(always)]
    fn new(parent: Node, source: usize, back: u8) -> Self {
        Self(u64::from(parent) << 32 | (source as u64) << 8 | u64::from(back))
    }

    /// Returns the node before, or `None` at a source.
    #[inline(always)]
    pub fn parent(self) -> Option<Node> {
        (self.back() != AT_SOURCE).then_some((self.0 >> 32) as Node)
    }

    /// Returns the index of the source.
    #[inline(always)]
    pub fn source(self) -> usize {
        (self.0 as u32 >> 8) as usize
    }

    /// Returns the heading of the step to the parent, or else [`AT_SOURCE`] or [`NO_STEP`].
    #[inline(always)]
    pub fn back(self) -> u8 {
        self.0 as u8
    }
}

#[derive(Default)]
struct Records {
    /// Each node has the bits of its cost, all flipped, so that untouched memory means not found. The bits of positive
    /// doubles sort as the doubles do.
    flipped_costs: Vec<u64>,
    origins: Vec<u64>,
    /// These are the nodes that have a cost.
    found: Vec<Node>,
    /// Each item has a node's flipped cost when it was queued, and the node, with the bit [`MAY_BE_GOAL`].
    open: BucketRing<(u64, u64)>,
}

/// What bounds a search, and how it breaks ties.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// No straight step costs less than this.
    pub cheapest_step: f64,
    /// Nothing dearer than this is reached.
    pub max_cost: f64,
    pub max_expansions: u32,
    /// Of equally cheap ways into a node, a diagonal step wins if this is set, and otherwise a straight one.
    pub prefers_diagonals: bool,
}

pub struct Dijkstra {
    records: Records,
    bounds: Bounds,
    keys_per_cost: f64,
    is_finished: bool,
    /// This is the cheapest goal that has been found.
    pub goal: Option<Node>,
    /// Whether the expansions ran out, after which no cost can be trusted.
    pub is_cut_short: bool,
}

impl Dijkstra {
    /// Readies a search from fewer than 2^24 sources. Of several at one node, the first counts.
    pub fn new(graph: &impl Moves, sources: impl Iterator<Item = Node>, bounds: Bounds) -> Self {
        let mut records = SPARE_RECORDS.with_borrow_mut(Vec::pop).unwrap_or_default();
        if records.origins.len() < graph.node_limit() {
            // Fresh zeroed pages cost nothing until they are touched.
            (records.flipped_costs, records.origins) =
                (vec![0; graph.node_limit()], vec![0; graph.node_limit()]);
        }
        records.open.restart(0);
        for (index, node) in sources.enumerate() {
            if std::mem::replace(&mut records.flipped_costs[node as usize], u64::MAX) == 0 {
                records.found.push(node);
                records.origins[node as usize] = Origin::new(node, index, AT_SOURCE).0;
                records.open.push(0, (u64::MAX, u64::from(node) | MAY_BE_GOAL));
            }
        }
        Self {
            records,
            bounds: Bounds { max_cost: bounds.max_cost * (1.0 + COST_TOLERANCE), ..bounds },
            keys_per_cost: STRAIGHT as f64 / bounds.cheapest_step,
            is_finished: false,
            goal: None,
            is_cut_short: false,
        }
    }

    /// Returns the least cost that has been found for a node so far.
    #[inline]
    pub fn cost(&self, node: Node) -> Option<f64> {
        let flipped = self.records.flipped_costs[node as usize];
        (flipped != 0).then_some(f64::from_bits(!flipped))
    }

    /// Returns how a node that has a cost was reached.
    #[inline]
    pub fn origin(&self, node: Node) -> Origin {
        Origin(self.records.origins[node as usize])
    }

    /// Lists the nodes from one that has a cost back to its source.
    pub fn path_back_from(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&node| self.origin(node).parent())
    }

    /// Returns the nodes that have a cost, in the order in which they were found.
    pub fn found(&self) -> &[Node] {
        &self.records.found
    }

    /// Goes on until a node's cost is final, or with `None` to the end.
    pub fn settle(
        &mut self,
        graph: &impl Moves,
        node: Option<Node>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let is_final =
            |this: &Self, cost: f64| ((cost * this.keys_per_cost) as Cost) < this.records.open.least_key();
        while !(self.is_finished
            || node.and_then(|node| self.cost(node)).is_some_and(|cost| is_final(self, cost)))
        {
            self.empty_bucket(graph, |_| 0.0, |_| false, watchdog)?;
        }
        Ok(())
    }

    /// Goes on until [`Self::goal`] is the cheapest, or there is none. `estimate` is a lower bound on the cost from a node to
    /// any goal, and `is_goal` is asked only where that is zero.
    pub fn find_goal(
        &mut self,
        graph: &impl Moves,
        estimate: impl Fn(Node) -> f64,
        is_goal: impl Fn(Node) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        while !self.is_finished {
            self.empty_bucket(graph, &estimate, &is_goal, watchdog)?;
            self.is_finished |= self.goal.is_some();
        }
        Ok(())
    }

    /// Expands the nodes of the lowest keys, and moves on to the next.
    #[inline(always)]
    fn empty_bucket(
        &mut self,
        graph: &impl Moves,
        estimate: impl Fn(Node) -> f64,
        is_goal: impl Fn(Node) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let Records { flipped_costs, origins, found, open } = &mut self.records;
        let (flipped_costs, keys_per_cost) = (&mut flipped_costs[..], self.keys_per_cost);
        let origins = &mut origins[..flipped_costs.len()];
        let preferred = u8::from(self.bounds.prefers_diagonals);
        while let Some((flipped, item)) = open.pop() {
            let (node, may_be_goal) = (item as Node, item >= MAY_BE_GOAL);
            let (cost, max_cost) = (f64::from_bits(!flipped), self.bounds.max_cost);
            // A node that was offered again leaves its costlier items in the queue.
            if flipped_costs[node as usize] != flipped
                || (self.goal.is_some() && cost + estimate(node) >= max_cost)
            {
                continue;
            }
            if may_be_goal && is_goal(node) {
                (self.goal, self.bounds.max_cost) =
                    (Some(node), f64::from_bits(cost.to_bits().saturating_sub(TIE)));
                continue;
            }
            let Some(left) = self.bounds.max_expansions.checked_sub(1) else {
                (self.is_finished, self.is_cut_short) = (true, true);
                return Ok(());
            };
            self.bounds.max_expansions = left;
            let origin = Origin(origins[node as usize]);
            let work = graph.for_each_move(
                node,
                origin.back(),
                #[inline(always)]
                |next, step, back| {
                    let (total, known) = (cost + step, &mut flipped_costs[next as usize]);
                    let offered = !total.to_bits();
                    if offered < known.saturating_sub(TIE) {
                        return;
                    }
                    let from = Origin::new(node, origin.source(), back).0;
                    if offered - TIE <= *known {
                        // A parent must be cheaper than its child, or a path could go round in a circle.
                        if back >> 2 == preferred && *known < flipped {
                            origins[next as usize] = from;
                        }
                        return;
                    }
                    let onward = estimate(next);
                    if total + onward <= max_cost {
                        if std::mem::replace(known, offered) == 0 {
                            found.push(next);
                        }
                        origins[next as usize] = from;
                        // The cast is quicker with a sign, and saturates.
                        open.push(
                            ((total + onward) * keys_per_cost) as i64 as Cost,
                            (offered, u64::from(next) | if onward == 0.0 { MAY_BE_GOAL } else { 0 }),
                        );
                    }
                },
            );
            watchdog.spend(EXPANSION_WORK + work)?;
        }
        self.is_finished = !open.advance();
        Ok(())
    }
}

impl Drop for Dijkstra {
    fn drop(&mut self) {
        let Records { flipped_costs, found, .. } = &mut self.records;
        if found.len() <= NODES_KEPT && !std::thread::panicking() {
            found.drain(..).for_each(|node| flipped_costs[node as usize] = 0);
            SPARE_RECORDS.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.records)));
        }
    }
}
