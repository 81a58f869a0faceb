//! Works out which islands can be reached from a start, before any search.

use std::borrow::Cow;

use crate::backend::links::LinkedIslands;
use crate::mesh::ground::{Ground, Place};
use crate::mesh::links::{LinkEnd, other_end};
use crate::watchdog::{Interrupted, Watchdog};

/// The ground that walks and links lead to from one start.
pub struct Reach<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    pub link_ends: Cow<'a, [LinkEnd]>,
    /// These are the indices, in order, of the reachable ends at which a link can be taken under the flags.
    pub entries: Vec<usize>,
    islands: LinkedIslands,
}

impl<'a> Reach<'a> {
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let link_ends = ground.link_ends(watchdog)?;
        watchdog.spend(16 * link_ends.len())?;
        let is_entry = |&end: &usize| {
            let link = &ground.mesh.links[link_ends[end].link];
            (link.two_way || end.is_multiple_of(2)) && link.condition.holds(ground.flags)
        };
        let mut entries: Vec<usize> = (0..link_ends.len()).filter(is_entry).collect();
        let island = |place: Place| ground.boxes.polygon(place.location.polygon).island;
        let island_of_end = |end: usize| island(link_ends[end].place);
        let islands = LinkedIslands::new(
            island(start),
            entries.iter().map(|&entry| (island_of_end(entry), island_of_end(other_end(entry)))),
        );
        entries.retain(|&entry| islands.contains(island_of_end(entry)));
        Ok(Self { ground, start, link_ends, entries, islands })
    }

    /// Whether a box is on a reachable island.
    pub fn has(&self, polygon: u32) -> bool {
        self.islands.contains(self.ground.boxes.polygon(polygon).island)
    }

    /// Records whether the answer so far takes ground to be reachable without a path to prove it. Any
    /// obstacle could change such an answer.
    pub fn set_lacks_path(&self, lacks: bool) {
        self.ground.dependencies.iter().for_each(|dependencies| dependencies.lacks_path.set(lacks));
    }
}
