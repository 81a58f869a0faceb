//! The compiled ground as it is kept: in tiles, which revisions, profiles and matches share.
//!
//! 1. `tile` is the ground of 32 x 32 cells. A tile that flags touch has a *form* for each way in which they are set.
//! 2. `table` numbers the floors of the tiles with no flag set, and after them those of the forms that one match sees.
//! 3. [`Floors`] reads both as one level. `cursor` takes steps on it, and `traverse` follows a ray across it. `prefetch` loads
//!    the tiles ahead of that.
//! 4. `regions` says which floors are connected, and `quadtree` finds the floors nearest to a point.

pub mod cursor;
mod prefetch;
pub mod quadtree;
pub mod regions;
pub mod table;
pub mod tile;
pub mod traverse;

use std::sync::Arc;

use super::heightfield::{FloorId, HEADINGS, NO_FLOOR, Spot, mark};
use crate::geom::{Cell, Frame, Vec2};
use table::{Changes, PageEntry, Starts, Tiling};
use tile::{Floor, LocalId, NO_LAYER, PAGE_FLOORS, Tile, cell_in_chunk, index_in_chunk};

/// The tiles with no flag set are numbered row after row, and that number is also a tile's *position*. The forms that a match
/// puts in their place are numbered on from there.
pub type TileId = u32;

/// This names a floor in a way that does not depend on how floors are numbered. Keys sort row after row, and then upward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FloorKey {
    pub y: u16,
    pub x: u16,
    /// The layer counts the floors of the cell that are below this one.
    pub layer: u16,
}

impl FloorKey {
    #[inline]
    pub fn new(cell: Cell, layer: u16) -> Self {
        Self { y: cell.y as u16, x: cell.x as u16, layer }
    }

    #[inline]
    pub fn cell(self) -> Cell {
        Cell::new(self.x.into(), self.y.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Jump,
    /// A straight walk between two nodes in or at a narrow passage.
    Passage,
    Authored(Authored),
}

/// One direction of an authored link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Authored {
    /// The link's index among those that the profile may use.
    pub index: u32,
    /// Whether this direction leads from the link's exit to its entry.
    pub is_from_exit: bool,
}

/// All the floors of a surface under one set of flags.
#[derive(Clone, Copy)]
pub struct Floors<'a> {
    pub frame: &'a Frame,
    pub tiling: &'a Tiling,
    changes: &'a Changes,
    /// These three are the tiling's, and are here because every lookup reads them.
    pages: &'a [PageEntry],
    tiles: &'a [Arc<Tile>],
    starts: &'a [Starts],
}

impl std::ops::Index<FloorId> for Floors<'_> {
    type Output = Floor;

    #[inline(always)]
    fn index(&self, floor: FloorId) -> &Floor {
        self.get(floor).1
    }
}

impl<'a> Floors<'a> {
    #[inline]
    pub fn new(tiling: &'a Tiling, changes: &'a Changes) -> Self {
        let table = &tiling.table;
        Self {
            frame: &tiling.frame,
            tiling,
            changes,
            pages: &table.pages,
            tiles: &table.tiles,
            starts: &table.starts,
        }
    }

    /// Returns the counts of all the pages and components that are numbered.
    pub fn totals(&self) -> Starts {
        if self.is_changed() { self.changes.table.end } else { self.tiling.table.end }
    }

    /// Returns a number that every floor's is below.
    pub fn id_limit(&self) -> usize {
        (self.totals().page * PAGE_FLOORS) as usize
    }

    pub fn tile_limit(&self) -> usize {
        self.tiles.len() + self.changes.table.tiles.len()
    }

    /// Whether the flags have given any tile another form.
    #[inline(always)]
    pub fn is_changed(&self) -> bool {
        !self.changes.ids.is_empty()
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn page(&self, floor: FloorId) -> &'a PageEntry {
        let index = (floor / PAGE_FLOORS) as usize;
        self.pages.get(index).unwrap_or_else(|| &self.changes.table.pages[index - self.pages.len()])
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn tile(&self, tile: TileId) -> &'a Tile {
        self.tiles
            .get(tile as usize)
            .unwrap_or_else(|| &self.changes.table.tiles[tile as usize - self.tiles.len()])
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn starts(&self, tile: TileId) -> Starts {
        *self
            .starts
            .get(tile as usize)
            .unwrap_or_else(|| &self.changes.table.starts[tile as usize - self.tiles.len()])
    }

    /// Returns the form that the tile at a position has.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn tile_in(&self, position: TileId) -> TileId {
        if !self.is_changed() {
            return position;
        }
        self.changes
            .ids
            .get(self.tiling.flagged_indices[position as usize] as usize)
            .map_or(position, |&tile| tile)
    }

    /// Returns the tile of a cell, which must be on the grid.
    #[inline(always)]
    pub fn tile_at(&self, cell: Cell) -> TileId {
        self.tile_in(self.tiling.position_of(cell))
    }

    /// Lists the tiles, row after row.
    pub fn all_tiles(&self) -> impl Iterator<Item = TileId> {
        (0..self.tiles.len() as TileId).map(|position| self.tile_in(position))
    }

    /// Lists the floors that are marked as subgoals, in the order of their numbers.
    pub fn subgoals(&self) -> impl Iterator<Item = FloorId> {
        let firsts = (0..self.id_limit() as FloorId).step_by(PAGE_FLOORS as usize);
        let records = firsts.flat_map(|first| first..=first + u32::from(self.page(first).mask));
        records.filter(|&floor| self[floor].is(mark::SUBGOAL))
    }

    /// Returns a floor's record, and the tile that the numbers in it refer to.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn get(&self, floor: FloorId) -> (&'a Tile, &'a Floor) {
        let page = self.page(floor);
        let tile = self.tile(page.tile);
        (tile, &tile.floors[page.record_of(floor) as usize])
    }

    /// Returns a floor's tile, and its number there.
    #[inline(always)]
    pub fn local(&self, floor: FloorId) -> (TileId, LocalId) {
        let tile = self.page(floor).tile;
        (tile, floor - self.global(tile, 0))
    }

    #[inline(always)]
    pub fn global(&self, tile: TileId, floor: LocalId) -> FloorId {
        self.starts(tile).page * PAGE_FLOORS + floor
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn cell(&self, floor: FloorId) -> Cell {
        cell_in_chunk(self.page(floor).corner.cell(), floor)
    }

    #[inline]
    pub fn key(&self, floor: FloorId) -> FloorKey {
        FloorKey::new(self.cell(floor), self.page(floor).corner.layer)
    }

    /// Returns the number of a floor, which must exist.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn id(&self, cell: Cell, layer: u16) -> FloorId {
        let tile = self.tile_at(cell);
        self.global(tile, self.tile(tile).id(cell, layer))
    }

    /// Lists a cell's records: its floors from the lowest up, then its nodes in passages, and then any that are absent.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn records_in(&self, cell: Cell) -> impl Iterator<Item = FloorId> + use<> {
        let pages = self.frame.all_cells().contains(cell).then(|| {
            let tile = self.tile_at(cell);
            let (first, pages) = (self.starts(tile).page, self.tile(tile).pages_of(cell));
            first + pages.start..first + pages.end
        });
        pages.unwrap_or_default().map(move |page| page * PAGE_FLOORS + index_in_chunk(cell))
    }

    /// Lists a cell's floors, from the lowest up. A cell outside the grid has none.
    #[inline]
    pub fn in_cell(&self, cell: Cell) -> impl Iterator<Item = FloorId> {
        self.records_in(cell).take_while(|&floor| self.is_floor(floor))
    }

    /// Whether a number is that of a true floor, and not of a node in a passage or a gap in a page.
    #[inline(always)]
    pub fn is_floor(&self, node: FloorId) -> bool {
        !self[node].is(mark::ABSENT | mark::MIDDLE)
    }

    /// Lists the floors of the cell that holds a point.
    #[inline]
    pub fn in_column_of(&self, point: Vec2) -> impl Iterator<Item = FloorId> {
        self.in_cell(if self.frame.holds(point) { Cell::holding(point) } else { Cell::new(-1, -1) })
    }

    /// Lists the nodes in passages that are on a floor.
    pub fn middles_on(&self, floor: FloorId) -> impl Iterator<Item = FloorId> {
        let records = self[floor].is(mark::PASSAGE).then(|| self.records_in(self.cell(floor)));
        records.into_iter().flatten().filter(move |&node| node != floor && self.centre(node).floor == floor)
    }

    /// Returns where a node of the search is: at the centre of its floor, or in the middle of a passage.
    #[inline]
    pub fn centre(&self, node: FloorId) -> Spot {
        let (tile, own) = self.get(node);
        if !own.is(mark::MIDDLE) {
            return Spot { floor: node, at: self.cell(node).centre() };
        }
        let (at, layer) = tile.middles[own.list as usize];
        Spot { floor: self.id(self.cell(node), layer), at }
    }

    /// Lists the rough heights of the covered ground in the cell that holds a point.
    pub fn covered_at(&self, point: Vec2) -> impl Iterator<Item = f64> {
        let cell = Cell::holding(point);
        let covered = if self.frame.holds(point) { &*self.tile(self.tile_at(cell)).covered } else { &[] };
        let first = covered.partition_point(|(other, _)| (other.y, other.x) < (cell.y, cell.x));
        covered[first..].iter().take_while(move |(other, _)| *other == cell).map(|&(_, height)| height.into())
    }

    /// Returns the floor in a layer of the cell across a side.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn across(&self, floor: FloorId, side: usize, layer: u16) -> FloorId {
        let (corner, (dx, dy)) = (self.page(floor).corner, HEADINGS[side]);
        let (x, y) = ((floor & 7) as i32 + dx, (floor >> 3 & 7) as i32 + dy);
        if layer == corner.layer && (x | y) & !7 == 0 {
            return floor.wrapping_add_signed(dx + 8 * dy);
        }
        self.id(corner.cell().offset(x, y), layer)
    }

    /// Returns the floor across a side, whatever may be in the way, or [`NO_FLOOR`].
    #[inline(always)]
    pub fn next(&self, floor: FloorId, side: usize) -> FloorId {
        let layer = self[floor].next[side];
        if layer == NO_LAYER { NO_FLOOR } else { self.across(floor, side, layer) }
    }

    /// Returns the floor that a step leads to. The step must be one that can be taken.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn step(&self, from: FloorId, heading: usize) -> FloorId {
        let first = self.across(from, heading % 4, self[from].next[heading % 4]);
        let side = (heading + 1) % 4;
        if heading < 4 { first } else { self.across(first, side, self[first].next[side]) }
    }

    /// Lists the floors that adjoin one, across its sides and its forks.
    #[inline(always)]
    pub fn beside(&self, floor: FloorId) -> impl Iterator<Item = FloorId> {
        let (tile, own) = self.get(floor);
        let forks = if own.is(mark::FORKS) { tile.forks_of(self.local(floor).1) } else { &[] };
        let next = (0..4).zip(own.next).filter(|&(_, layer)| layer != NO_LAYER);
        let all = next.chain(forks.iter().map(|fork| (fork.side, fork.to as u16)));
        all.map(move |(side, layer)| self.across(floor, side, layer))
    }

    /// Returns the height of a floor's top facet at a point. Over a crack, it returns that of the nearest facet's edge.
    #[inline]
    pub fn height_at(&self, floor: FloorId, point: Vec2) -> f64 {
        let (tile, own) = self.get(floor);
        tile.height_at(own, point)
    }

    pub fn centre_height(&self, floor: FloorId) -> f64 {
        self.height_at(floor, self.cell(floor).centre())
    }
}
