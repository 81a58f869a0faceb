//! Records how far straight steps go from each floor, so that a scan for subgoals crosses a tile in a few strides. It also marks
//! the floors whose steps need no lookup.

use crate::surface::heightfield::{HEADINGS, mark};
use crate::surface::tiles::tile::{LocalId, PAGE_FLOORS, Page, Tile};

/// Sets [`Floor::run_ends`](crate::surface::tiles::tile::Floor::run_ends) on every record of a tile.
pub fn measure(tile: &mut Tile) {
    let count = tile.pages.len() as u32;
    for side in 0..4 {
        // Each run is measured from the next floor's. Sides 0 and 1 lead to later chunks and cells, and the others to earlier.
        let in_order = |index: u32, count: u32| if side < 2 { count - 1 - index } else { index };
        for page in (0..count).map(|index| in_order(index, count)) {
            let floors = if tile.pages[page as usize].plain_bits > 0 { 1 } else { PAGE_FLOORS };
            for floor in (0..floors).map(|index| page * PAGE_FLOORS + in_order(index, PAGE_FLOORS)) {
                if tile[floor].can_step(side) {
                    tile.floors[tile.record_of(floor) as usize].run_ends[side] = run_end(tile, floor, side);
                }
            }
        }
    }
}

/// Sets [`mark::KEEPS_LAYER`] on the records of a tile.
pub fn mark_layers(tile: &mut Tile) {
    for page @ &Page { layer, first, .. } in &tile.pages {
        let records = &mut tile.floors[first as usize..][..=page.mask() as usize];
        // A diagonal step is two straight ones, so it keeps to the layer if its neighbours' straight ones do.
        let changes = (0..).zip(&*records).fold(0_u64, |changes, (index, floor)| {
            let does_change = (0..4).any(|side| floor.can_step(side) && floor.next[side] != layer);
            changes | u64::from(does_change) << index
        });
        let near = changes | changes << 1 | changes >> 1 | changes << 8 | changes >> 8;
        for (_, floor) in (0..).zip(records).filter(|(index, _)| near >> index & 1 == 0) {
            floor.marks |= mark::KEEPS_LAYER;
        }
    }
}

/// On a plain page, `floor` must be at the side that the run leaves by.
fn run_end(tile: &Tile, floor: LocalId, side: usize) -> i8 {
    let (cell, page) = (tile.cell(floor), &tile.pages[(floor / PAGE_FLOORS) as usize]);
    let goes_on = |&(next, _): &(LocalId, _)| {
        let (beyond, next_page) = (&tile[next], &tile.pages[(next / PAGE_FLOORS) as usize]);
        // A plain page's record stands for all its rows, so its run can go on only over another that is plain.
        (page.plain_bits == 0 || next_page.plain_bits > 0)
            && [next_page.layer, beyond.next[side]] == [page.layer; 2]
            && beyond.can_step(side)
            && !beyond.is(mark::SUBGOAL)
    };
    let (dx, dy) = HEADINGS[side];
    let one_step = if dx == 0 { cell.y + dy - tile.corner.y } else { cell.x + dx - tile.corner.x };
    tile.step((floor, cell), side)
        .filter(goes_on)
        .map_or(one_step as i8, |(next, _)| tile[next].run_ends[side])
}
