//! Chooses the tiles round the start that are live, so that no nearby portal decides which way a path sets off.

use super::tile_portals::SPACING;
use crate::geom::{Cell, CellBox};
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::search::PathNode;
use crate::surface::tiles::table::tiles_of;
use crate::surface::tiles::tile::{CHUNK_SIDE, chunks_of};

/// No portal within this many cells of the start decides which way a path sets off. It is the greatest distance between two portals
/// beside a wall.
const ROUND_THE_START: i32 = SPACING as i32;

impl Ground<'_> {
    /// Returns the cells round a start, if they are in several tiles and are not all open ground of one terrain. The way to a portal
    /// so near may lead against the route's true direction. Of two ways round a wall, each could then be chosen from a little way
    /// along the other, and a character that asks on every tick would go to and fro. In a match they are always returned, since a live
    /// tile can be left anywhere for another.
    pub fn cells_to_step_over(&self, start: FloorId) -> Option<CellBox> {
        let (floors, own) = (&self.floors, self.floors.key(start));
        let cells = CellBox::of(own.cell()).grown(ROUND_THE_START).intersection(floors.frame.all_cells())?;
        let is_open = |chunk: Cell| {
            let floor =
                floors.in_cell(Cell::new(chunk.x * CHUNK_SIDE, chunk.y * CHUNK_SIDE)).nth(own.layer.into());
            floor.is_some_and(|floor| {
                floors.page(floor).plain_bits > 0
                    && floors[floor].is(mark::OPEN)
                    && floors[floor].terrain == floors[start].terrain
            })
        };
        let is_by_a_side = || tiles_of(cells).cell_count() > 1 && !chunks_of(cells).cells().all(is_open);
        (self.is_changed() || is_by_a_side()).then_some(cells)
    }

    /// Returns fewer cells round the start, if a path leaves one of their tiles behind and later comes back to it. That tile would
    /// not be live for a character on its way, who might then find the way dearer and turn back. The start's own tile always stays.
    pub fn cells_that_stay_live(&self, cells: CellBox, path: &[PathNode]) -> Option<CellBox> {
        let own = self.floors.tile(self.floors.page(path[0].floor).tile).cells();
        let (live, mut passed) = (tiles_of(cells), CellBox::of(self.floors.cell(path[0].floor)));
        path.iter().find_map(|node| {
            let here = CellBox::of(self.floors.cell(node.floor));
            passed = passed.union(here);
            live.intersection(tiles_of(here))?;
            let tile = self.floors.page(node.floor).tile;
            let near = self.floors.tile(tile).cells().grown(ROUND_THE_START);
            let mut fewer = cells;
            if passed.low.x < near.low.x || passed.high.x > near.high.x {
                (fewer.low.x, fewer.high.x) = (cells.low.x.max(own.low.x), cells.high.x.min(own.high.x));
            }
            if passed.low.y < near.low.y || passed.high.y > near.high.y {
                (fewer.low.y, fewer.high.y) = (cells.low.y.max(own.low.y), cells.high.y.min(own.high.y));
            }
            (tiles_of(fewer).intersection(tiles_of(here)).is_none() && !self.is_changed_in(tile))
                .then_some(fewer)
        })
    }
}
