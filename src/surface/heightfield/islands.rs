//! The connected components of the open floors, when there are no obstacles.
//!
//! An island is a piece of ground that steps alone join. A region is a set of islands that jumps join. Authored links
//! may depend on flags and work one way, so each query follows those for itself.

use super::{FloorId, Floors, mark};
use crate::surface::search::links::OffMeshLinks;

const UNLABELLED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Islands {
    /// The region of each open floor.
    regions: Vec<u32>,
    /// The number of islands.
    pub count: u32,
    pub open_floors: u32,
}

impl Islands {
    pub fn label(floors: &Floors, links: &OffMeshLinks) -> Self {
        let mut islands = Self { regions: vec![UNLABELLED; floors.all.len()], ..Self::default() };
        let mut landings = Vec::new();
        let mut waiting = Vec::new();
        for seed in floors.ids().filter(|&floor| floors[floor].is(mark::OPEN)) {
            let region = islands.count;
            landings.push(seed);
            while let Some(landing) = landings.pop() {
                if islands.claim(landing, region) {
                    islands.count += 1;
                    waiting.push(landing);
                }
                while let Some(floor) = waiting.pop() {
                    let own = &floors[floor];
                    let steps = (0..4).filter(|&side| own.can_step(side)).map(|side| own.next[side]);
                    waiting.extend(steps.filter(|&next| islands.claim(next, region)));
                    if own.is(mark::OFF_MESH_LINK) {
                        landings.extend(
                            links
                                .leaving(floor)
                                .iter()
                                .filter(|link| link.authored.is_none())
                                .map(|link| link.to),
                        );
                    }
                }
            }
        }
        islands
    }

    /// Puts a floor in a region unless it has one already, and returns whether it did.
    fn claim(&mut self, floor: FloorId, region: u32) -> bool {
        let is_new = self.regions[floor as usize] == UNLABELLED;
        if is_new {
            self.regions[floor as usize] = region;
            self.open_floors += 1;
        }
        is_new
    }

    /// Returns the region of a floor, which must be open. Regions are numbered below [`Self::count`], with gaps.
    #[inline]
    pub fn region(&self, floor: FloorId) -> u32 {
        debug_assert!(self.regions[floor as usize] < self.count);
        self.regions[floor as usize]
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.regions)
    }
}
