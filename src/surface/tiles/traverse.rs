//! Follows a ray from floor to floor by their joins, whatever is in its way. It crosses a plain page or tile in one stride.

use std::hint::select_unpredictable;

use super::Floors;
use super::table::PageEntry;
use super::tile::{Floor, NO_LAYER, PAGE_FLOORS, Tile, cell_in_chunk, index_in_chunk};
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::crossings::{Crossings, end_of_floors};
use crate::surface::heightfield::{FloorId, HEADINGS, mark};

/// The part of a ray that is over one floor, or over many that are alike.
#[derive(Clone, Copy)]
pub struct Stride<'a> {
    /// This is the first of those floors.
    pub floor: FloorId,
    pub tile: &'a Tile,
    pub record: &'a Floor,
    /// This and `leave` are distances along the ray, in cells.
    pub enter: f64,
    pub leave: f64,
}

impl<'a> Floors<'a> {
    /// Visits the floors under a ray in order, and returns the last. It stops with a hit if `visit` gives one, or if
    /// the floors end. `stride_bits` gets the first floor of each page, and says over how large a square the floors are alike for
    /// the caller's purpose. It gives that as [`Page::plain_bits`](super::tile::Page::plain_bits) does.
    #[inline(always)]
    pub fn traverse(
        &self,
        mut floor: FloorId,
        ray: &Ray,
        stride_bits: impl Fn(FloorId, &PageEntry, &Floor) -> u8,
        mut visit: impl FnMut(Stride<'a>) -> Result<(), Hit>,
    ) -> Result<FloorId, Hit> {
        let mut cell = cell_in_chunk(self.page(floor).corner.cell(), floor);
        let [mut x, mut y] = Crossings::of(ray, cell);
        let mut enter = 0.0;
        loop {
            let page = self.page(floor);
            let tile = self.tile(page.tile);
            let records = &tile.floors[page.first as usize..];
            let record_of = |floor: FloorId| &records[(floor & u32::from(page.mask)) as usize];
            let bits = stride_bits(floor, page, record_of(floor));
            let entered = cell;
            if bits > 0 {
                let last = (1 << bits) - 1;
                let room = |at: i32, side: usize| (if side < 2 { !at } else { at } & last) as u64;
                let room = [room(cell.x, x.side), room(cell.y, y.side)];
                let exits = [x.distance_after(room[0]), y.distance_after(room[1])];
                // Each axis goes as far as it can before the other leaves the square.
                cell = cell.offset(x.skip(exits[1], room[0]), y.skip(exits[0], room[1]));
            }
            loop {
                let record = record_of(floor);
                let is_last = x.left | y.left == 0;
                // The axis is chosen without a branch, which would be mispredicted half the time.
                let is_y = y.next < x.next;
                let leave = if is_last { ray.length } else { f64::from_bits(x.next.min(y.next)) };
                visit(Stride { floor, tile, record, enter, leave })?;
                if is_last {
                    return Ok(if bits > 0 { self.id(cell, page.corner.layer) } else { floor });
                }
                let side = select_unpredictable(is_y, y.side, x.side) % 4;
                x.advance_if(!is_y);
                y.advance_if(is_y);
                let layer = match () {
                    () if bits > 0 => record_of(index_in_chunk(cell)).next[side],
                    () if record.is(mark::FORKS) => self.fork(floor, side, ray, leave),
                    () => record.next[side],
                };
                if layer == NO_LAYER {
                    return Err(end_of_floors(leave, side));
                }
                (cell, enter) = (cell.offset(HEADINGS[side].0, HEADINGS[side].1), leave);
                let has_left = ((cell.x ^ entered.x) | (cell.y ^ entered.y)) & !7 != 0;
                if has_left | (layer != page.corner.layer) | (bits > 0) {
                    floor = self.id(cell, layer);
                    break;
                }
                floor = floor & !(PAGE_FLOORS - 1) | index_in_chunk(cell);
            }
        }
    }

    /// Returns the layer that a ray enters when it leaves a floor with forks, at a distance along it.
    #[cold]
    fn fork(&self, floor: FloorId, side: usize, ray: &Ray, distance: f64) -> u16 {
        let (tile, floor) = self.local(floor);
        let tile = self.tile(tile);
        let fork = tile.forks_of(floor).iter().find(|fork| fork.is_taken(side, ray.at(distance)));
        fork.map_or(tile[floor].next[side], |fork| fork.to as u16)
    }
}
