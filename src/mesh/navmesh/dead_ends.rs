//! The boxes that lie beyond a single portal. A shortest path goes in only if it ends there, or takes a link.

use std::ops::Range;

use super::{Boxes, NONE};

/// Boxes are numbered so that those of each dead end make a range.
#[derive(Clone, Debug, Default)]
pub struct DeadEnds(Vec<Entry>);

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The side of this box that leads out, or [`NONE`] if it is on a loop or there is no more outside.
    entrance: u32,
    number: u32,
    /// Of boxes behind that side, this one included.
    size: u32,
}

impl DeadEnds {
    /// Peels off boxes that have one neighbour left, for as long as there are any.
    pub fn of(boxes: &Boxes) -> Self {
        let portals = |polygon: u32| {
            boxes.polygon(polygon).sides().filter_map(|side| Some((side, boxes.beyond(side)?)))
        };
        let mut entries = vec![Entry { entrance: NONE, number: 0, size: 1 }; boxes.polygons.len()];
        let (mut neighbours, mut peeled) = (vec![0; entries.len()], Vec::new());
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
                // For now, its number counts from that of the box outside.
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
        Self(entries)
    }

    pub fn number(&self, polygon: u32) -> u32 {
        self.0[polygon as usize].number
    }

    /// The numbers of the dead end that is entered by this side of this box, if it is one.
    #[inline]
    pub fn behind(&self, polygon: u32, side: u32) -> Option<Range<u32>> {
        let Entry { entrance, number, size } = self.0[polygon as usize];
        (entrance == side).then_some(number..number + size)
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
