//! The extra nodes of the search, in the middles of passages that are too narrow for a chain of legal cell centres.
//!
//! They are numbered on from the floors. Each has a [`Floor`] record with no steps, so that a search can treat it as one,
//! and the moves between them are off-mesh links.

use std::ops::Range;

use super::{Floor, FloorId, Floors, NO_FLOOR, Spot, mark};

#[derive(Debug)]
pub struct Passages {
    /// This is the number of the first node, and the count of true floors.
    first: FloorId,
    /// Where each node is, in the order of their floors.
    middles: Vec<Spot>,
}

impl Passages {
    pub fn none(floors: &Floors) -> Self {
        Self { first: floors.ids().end, middles: Vec::new() }
    }

    /// Appends a record for each of `middles`, which must be in the order of their floors.
    pub fn add_to(floors: &mut Floors, middles: Vec<Spot>) -> Self {
        debug_assert!(middles.is_sorted_by_key(|middle| middle.floor));
        let first = floors.ids().end;
        floors.all.reserve_exact(middles.len());
        for middle in &middles {
            floors.all[middle.floor as usize].marks |= mark::PASSAGE;
            let marks = mark::OPEN | floors[middle.floor].marks & mark::UNEVEN;
            floors.all.push(Floor { next: [NO_FLOOR; 4], steps: 0, marks, ..floors[middle.floor] });
        }
        Self { first, middles }
    }

    /// Returns where a node is, or `None` if it is a true floor.
    #[inline(always)]
    pub fn get(&self, node: FloorId) -> Option<Spot> {
        self.middles.get(node.wrapping_sub(self.first) as usize).copied()
    }

    #[inline(always)]
    pub fn contains(&self, node: FloorId) -> bool {
        node >= self.first
    }

    /// Returns the nodes that are on a true floor.
    pub fn on(&self, floors: &Floors, floor: FloorId) -> Range<FloorId> {
        let before =
            |floor: FloorId| self.first + self.middles.partition_point(|middle| middle.floor < floor) as u32;
        if floors[floor].is(mark::PASSAGE) { before(floor)..before(floor + 1) } else { 0..0 }
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.middles)
    }
}
