//! The connected components of the open floors, when there are no obstacles.
//!
//! An island is a piece of ground that walking alone joins. A region is a set of islands that jumps join. Authored links
//! may depend on flags and work one way, so each query follows those for itself.

use super::passages::Passages;
use super::{FloorId, Floors, mark};
use crate::surface::search::links::{LinkKind, OffMeshLinks};

const UNLABELLED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Islands {
    /// The region of each open floor.
    regions: Vec<u32>,
    /// This counts the islands that have an open centre.
    pub count: u32,
    pub open_floors: u32,
}

impl Islands {
    pub fn label(floors: &Floors, passages: &Passages, links: &OffMeshLinks) -> Self {
        let mut islands = Self { regions: vec![UNLABELLED; floors.all.len()], ..Self::default() };
        let mut landings = Vec::new();
        let mut waiting = Vec::new();
        let mut region = 0;
        for seed in floors.ids().filter(|&floor| floors[floor].is(mark::OPEN)) {
            region += u32::from(islands.regions[seed as usize] == UNLABELLED);
            landings.push(seed);
            while let Some(landing) = landings.pop() {
                if islands.claim(landing, region) {
                    // The centres come first, so an island that begins in a passage has none.
                    islands.count += u32::from(!passages.contains(landing));
                    waiting.push(landing);
                }
                while let Some(floor) = waiting.pop() {
                    let own = &floors[floor];
                    islands.open_floors += u32::from(!passages.contains(floor));
                    let steps = (0..4).filter(|&side| own.can_step(side)).map(|side| own.next[side]);
                    waiting.extend(steps.filter(|&next| islands.claim(next, region)));
                    for link in if own.is(mark::OFF_MESH_LINK) { links.leaving(floor) } else { &[] } {
                        match link.kind {
                            LinkKind::Passage if islands.claim(link.to, region) => waiting.push(link.to),
                            LinkKind::Jump => landings.push(link.to),
                            _ => {}
                        }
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
        }
        is_new
    }

    /// Returns the region of a floor, which must be open.
    #[inline]
    pub fn region(&self, floor: FloorId) -> u32 {
        debug_assert!(self.regions[floor as usize] != UNLABELLED);
        self.regions[floor as usize]
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.regions)
    }
}
