//! Labels the islands, which are sets of boxes joined by portals, and keeps the labels right when boxes are replaced.

use std::ops::Range;

use super::{Boxes, NONE};
use crate::scene::WALL;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// An island that is no wider than about this many lattice units was left by rounding, and is removed.
const SLIVER: f64 = 4.0;
/// Flooding one box costs this much, in a watchdog's units.
const BOX_WORK: usize = 16;

impl Boxes {
    /// Labels the `new` boxes, and any old ones that they have joined or parted. New islands that are slivers are removed.
    pub(super) fn label_islands(
        &mut self,
        new: Range<u32>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        // This holds one box from each connected part of the new boxes that adjoins old ones.
        let mut attached = Vec::new();
        for first in new.clone() {
            if self.polygon(first).island != NONE {
                continue;
            }
            let members = self.flood(first, self.next_island, |polygon| new.contains(&polygon));
            watchdog.spend(BOX_WORK * members.len())?;
            let adjoining = members.iter().flat_map(|&polygon| self.neighbours(polygon));
            let old = adjoining.filter(|polygon| !new.contains(polygon));
            match old.map(|polygon| self.polygon(polygon).island).min() {
                Some(island) => {
                    watchdog.spend(BOX_WORK * self.flood(first, island, |_| true).len())?;
                    attached.push(first);
                }
                None if self.is_sliver(&members) => {
                    members.into_iter().for_each(|polygon| self.polygons[polygon].terrain = WALL)
                }
                None => self.next_island += 1,
            }
        }

        let mut attached: Vec<_> =
            attached.into_iter().map(|part| (self.polygon(part).island, part)).collect();
        attached.shared_sort();
        for parts in attached.chunk_by(|a, b| a.0 == b.0) {
            let (island, mut kept) = parts[0];
            for &(_, part) in &parts[1..] {
                if self.polygon(part).island == island
                    && let Some(smaller) = self.smaller_if_parted([kept, part], watchdog)?
                {
                    self.flood(smaller, self.next_island, |_| true);
                    self.next_island += 1;
                    kept = if smaller == kept { part } else { kept };
                }
            }
        }
        Ok(())
    }

    /// Returns the number of islands, and for each label the number of its island when they are counted without gaps.
    pub fn island_numbers(&self) -> (u32, Vec<u32>) {
        let (mut count, mut numbers) = (0, vec![NONE; self.next_island as usize]);
        for polygon in self.walkable() {
            let number = &mut numbers[self.polygon(polygon).island as usize];
            if *number == NONE {
                (*number, count) = (count, count + 1);
            }
        }
        (count, numbers)
    }

    fn neighbours(&self, polygon: u32) -> impl Iterator<Item = u32> {
        self.polygon(polygon).sides().filter_map(|side| self.beyond(side))
    }

    /// Gives a label to `first`, and spreads it through the boxes that lack it and that `accept` passes. Returns them all.
    fn flood(&mut self, first: u32, island: u32, accept: impl Fn(u32) -> bool) -> Vec<u32> {
        self.polygons[first].island = island;
        let (mut members, mut done) = (vec![first], 0);
        while let Some(&polygon) = members.get(done) {
            done += 1;
            for side in self.polygon(polygon).sides() {
                if let Some(other) = self.beyond(side)
                    && self.polygon(other).island != island
                    && accept(other)
                {
                    self.polygons[other].island = island;
                    members.push(other);
                }
            }
        }
        members
    }

    /// Floods from two boxes by turns (Even and Shiloach, 1981). Returns the one whose flood runs out first, or `None` if
    /// the floods meet.
    fn smaller_if_parted(
        &self,
        firsts: [u32; 2],
        watchdog: &mut Watchdog,
    ) -> Result<Option<u32>, Interrupted> {
        let mut marks = vec![0_u8; self.polygons.count() as usize];
        (marks[firsts[0] as usize], marks[firsts[1] as usize]) = (1, 2);
        let mut floods = firsts.map(|first| vec![first]);
        let mut done = 0;
        loop {
            watchdog.spend(2 * BOX_WORK)?;
            for (mark, flood) in (1..).zip(&mut floods) {
                let Some(&polygon) = flood.get(done) else { return Ok(Some(flood[0])) };
                for other in self.neighbours(polygon) {
                    match std::mem::replace(&mut marks[other as usize], mark) {
                        0 => flood.push(other),
                        earlier if earlier != mark => return Ok(None),
                        _ => {}
                    }
                }
            }
            done += 1;
        }
    }

    fn is_sliver(&self, island: &[u32]) -> bool {
        let sides = island.iter().flat_map(|&polygon| self.polygon(polygon).sides());
        let (mut twice_area, mut perimeter) = (0_i128, 0.0);
        for [a, b] in sides.filter(|&side| self.twin(side).is_none()).map(|wall| self.edge(wall)) {
            twice_area += i128::from(a.cross(b));
            perimeter += a.distance(b);
        }
        twice_area as f64 <= SLIVER * perimeter
    }
}
