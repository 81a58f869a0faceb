//! Takes one step after another, which needs no lookup while they keep to one page.

use super::Floors;
use super::table::PageEntry;
use super::tile::{Floor, PAGE_FLOORS};
use crate::surface::heightfield::{FloorId, HEADINGS, mark};

/// Each cell of a chunk has here a bit for each heading on which a step stays in the chunk.
const IN_CHUNK: [u8; PAGE_FLOORS as usize] = {
    let (mut all, mut number) = ([0; PAGE_FLOORS as usize], 0);
    while number < 8 * all.len() {
        let (cell, (dx, dy)) = (number / 8, HEADINGS[number % 8]);
        let stays = ((cell as i32 % 8 + dx) | (cell as i32 / 8 + dy)) & !7 == 0;
        all[cell] |= (stays as u8) << (number % 8);
        number += 1;
    }
    all
};

/// A step within a page adds this to a floor's number, by its heading.
const OFFSETS: [i32; 8] = [1, 8, -1, -8, 9, 7, -9, -7];

/// A floor, together with the records of its page.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub floor: FloorId,
    page: &'a PageEntry,
    records: &'a [Floor],
}

impl<'a> Cursor<'a> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn new(floors: &Floors<'a>, floor: FloorId) -> Self {
        let page = floors.page(floor);
        Self { floor, page, records: &floors.tile(page.tile).floors[page.first as usize..] }
    }

    #[inline(always)]
    pub fn record(self) -> &'a Floor {
        &self.records[(self.floor & u32::from(self.page.mask)) as usize]
    }

    /// Returns the cursor after a step, which must be one that can be taken.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn step(self, floors: &Floors<'a>, heading: usize) -> Self {
        let in_chunk = IN_CHUNK[(self.floor % PAGE_FLOORS) as usize] >> heading & 1 == 1;
        match in_chunk & self.record().is(mark::KEEPS_LAYER) {
            true => Self { floor: self.floor.wrapping_add_signed(OFFSETS[heading % 8]), ..self },
            false => Self::new(floors, floors.step(self.floor, heading)),
        }
    }
}
