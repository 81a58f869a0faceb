//! Finds dead ends, which are trees of boxes that lie beyond a single portal. A shortest path enters one only
//! to end there or to take a link, so a search can skip the others.

use std::ops::Range;

use super::{Boxes, NONE};

/// An entry for each box. The boxes are numbered in preorder, so that the numbers in each dead end make a
/// range.
#[derive(Debug)]
pub struct DeadEnds(Vec<Entry>);

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// This side of the box leads out of its dead end. It is [`NONE`] if the box is on or between loops, or
    /// is the root of an island that has no loop.
    entrance: u32,
    number: u32,
    /// This many boxes lie behind the entrance, this one included.
    size: u32,
}

impl DeadEnds {
    /// Finds the dead ends by peeling off boxes that have one neighbour left, for as long as there are any.
    pub fn of(boxes: &Boxes) -> Self {
        let portals = |polygon: u32| {
            boxes.polygon(polygon).sides().filter_map(|side| Some((side, boxes.beyond(side)?)))
        };
        let mut entries = vec![Entry { entrance: NONE, number: 0, size: 1 }; boxes.polygons.count() as usize];
        let mut neighbours = vec![0; entries.len()];
        let mut peeled = Vec::new();
        boxes.walkable().for_each(|polygon| neighbours[polygon as usize] = portals(polygon).count());
        for first in boxes.walkable() {
            let mut polygon = first as usize;
            while neighbours[polygon] == 1
                && let Some((entrance, outer)) =
                    portals(polygon as u32).find(|&(_, other)| neighbours[other as usize] > 0)
            {
                let outer = outer as usize;
                (neighbours[polygon], entries[polygon].entrance) = (0, entrance);
                neighbours[outer] -= 1;
                // Until the last pass, a box's number is relative to that of the box outside it.
                entries[polygon].number = entries[outer].size;
                entries[outer].size += entries[polygon].size;
                peeled.push((polygon, outer));
                polygon = outer;
            }
        }
        let mut next = 0;
        for entry in entries.iter_mut().filter(|entry| entry.entrance == NONE) {
            (entry.number, next) = (next, next + entry.size);
        }
        peeled
            .into_iter()
            .rev()
            .for_each(|(polygon, outer)| entries[polygon].number += entries[outer].number);
        debug_assert_eq!(next as usize, entries.len(), "every box has a number of its own");
        Self(entries)
    }

    /// Returns a box's preorder number, to compare with the ranges from [`Self::behind`].
    pub fn number(&self, polygon: u32) -> u32 {
        self.0[polygon as usize].number
    }

    /// Returns the numbers in the dead end that is entered by this side of this box, or `None` if the side is
    /// not the entrance of one. Obstacles leave a dead end as it was, but a box that was made round them has no entrance.
    #[inline]
    pub fn behind(&self, polygon: u32, side: u32) -> Option<Range<u32>> {
        let Entry { entrance, number, size } = *self.0.get(polygon as usize)?;
        (entrance == side).then_some(number..number + size)
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
