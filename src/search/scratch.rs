//! The memory of a search, kept between searches so that a warm one allocates nothing.

use super::queue::Queue;
use super::{Cost, Node};

/// After a search that found more nodes than this, their memory is handed back.
const RECORDS_KEPT: usize = 1 << 20;

/// A position in [`Scratch::records`].
pub(super) type Slot = u32;

/// No graph has so many nodes that a slot needs this bit.
const CLOSED: Slot = 1 << 31;

#[derive(Clone, Copy)]
struct Record {
    cost: Cost,
    node: Node,
    /// It has the bit [`CLOSED`] once the node has been taken from the queue.
    parent: Slot,
}

/// A node taken from the queue.
pub(super) struct Closed {
    pub slot: Slot,
    pub node: Node,
    pub parent: Node,
    pub cost: Cost,
}

#[derive(Default)]
pub struct Scratch {
    /// This and `records` are a sparse set: a slot counts only if its record names the node back. So nothing is
    /// cleared between searches, and a node that is never found costs four bytes.
    slots: Vec<Slot>,
    records: Vec<Record>,
    /// The open list holds slots, keyed by the cost so far plus the heuristic.
    open: Queue,
    path: Vec<Node>,
    /// The last search expanded this many nodes.
    pub expansions: u32,
    /// While this is set, a search gives up on any path that must cost more.
    pub ceiling: Option<Cost>,
}

impl Scratch {
    /// Returns the last search's path, from its start.
    pub fn path(&self) -> &[Node] {
        &self.path
    }

    /// Returns the cost of the cheapest way that the last search found to a node, if it found any.
    pub fn cost_of(&self, node: Node) -> Option<Cost> {
        self.records
            .get(self.slots[node as usize] as usize)
            .filter(|record| record.node == node)
            .map(|record| record.cost)
    }

    /// Lists the nodes that the last search found, each with the cost of its cheapest way there.
    pub fn found(&self) -> impl Iterator<Item = (Node, Cost)> {
        self.records.iter().map(|record| (record.node, record.cost))
    }

    pub(super) fn begin(&mut self, node_limit: usize, start: Node) {
        if self.slots.len() < node_limit {
            // Not `resize`: fresh zeroed pages cost nothing until they are touched.
            self.slots = vec![0; node_limit];
        }
        self.expansions = 0;
        self.records.clear();
        self.records.shrink_to(RECORDS_KEPT);
        self.open.clear(RECORDS_KEPT);
        self.offer(start, 0, 0, || 0);
    }

    /// Queues `node` unless it has been reached as cheaply already.
    #[inline(always)]
    pub(super) fn offer(&mut self, node: Node, cost: Cost, parent: Slot, heuristic: impl FnOnce() -> Cost) {
        let slot = &mut self.slots[node as usize];
        let offered = Record { cost, node, parent };
        match self.records.get_mut(*slot as usize) {
            Some(known) if known.node == node => {
                if known.cost <= cost {
                    return;
                }
                *known = offered;
            }
            _ => {
                *slot = self.records.len() as Slot;
                self.records.push(offered);
            }
        }
        self.open.push(cost.saturating_add(heuristic()), *slot);
    }

    /// Takes the most promising node from the open list, or returns `None` if that is empty.
    #[inline(always)]
    pub(super) fn close_cheapest(&mut self) -> Option<Closed> {
        loop {
            let slot = self.open.pop()?;
            let record = &mut self.records[slot as usize];
            // A node that was offered again leaves its costlier entries in the queue.
            let Record { cost, node, parent } = *record;
            if parent & CLOSED == 0 {
                record.parent |= CLOSED;
                return Some(Closed { slot, node, parent: self.records[parent as usize].node, cost });
            }
        }
    }

    /// Returns the greatest key that has been taken from the open list. No path can cost less.
    #[inline(always)]
    pub(super) fn lower_bound(&self) -> Cost {
        self.open.last_key
    }

    /// Returns the slot of the node found that has the least score, and of those the cheapest.
    pub(super) fn slot_with_least(&self, score: impl Fn(Node) -> Cost) -> Slot {
        let best = self.records.iter().zip(0..).min_by_key(|(record, _)| (score(record.node), record.cost));
        best.map_or(0, |(_, slot)| slot)
    }

    /// Follows the parents from a slot back to the start, and leaves that path in `path`.
    pub(super) fn trace(&mut self, mut slot: Slot) {
        self.path.clear();
        loop {
            let record = &self.records[slot as usize];
            self.path.push(record.node);
            if slot == 0 {
                break;
            }
            slot = record.parent & !CLOSED;
        }
        self.path.reverse();
    }
}
