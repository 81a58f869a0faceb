//! Which floors can be walked between.

use super::{FloorId, Floors, mark};
use crate::surface::search::links::Hops;

const UNLABELLED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Islands {
    /// For each open floor. Steps and jumps keep within a region.
    regions: Vec<u32>,
    /// Of the pieces that steps alone join.
    pub count: u32,
    pub open_floors: u32,
}

impl Islands {
    pub fn label(floors: &Floors, hops: &Hops) -> Self {
        let mut islands = Self { regions: vec![UNLABELLED; floors.all.len()], ..Self::default() };
        let (mut landings, mut waiting) = (Vec::new(), Vec::new());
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
                    if own.is(mark::HOPS) {
                        landings.extend(
                            hops.leaving(floor).iter().filter(|hop| hop.link.is_none()).map(|hop| hop.to),
                        );
                    }
                }
            }
        }
        islands
    }

    fn claim(&mut self, floor: FloorId, region: u32) -> bool {
        let is_new = self.regions[floor as usize] == UNLABELLED;
        if is_new {
            self.regions[floor as usize] = region;
            self.open_floors += 1;
        }
        is_new
    }

    /// Below [`Self::count`].
    #[inline]
    pub fn region(&self, floor: FloorId) -> u32 {
        self.regions[floor as usize]
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.regions)
    }
}
