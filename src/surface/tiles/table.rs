//! Numbers the pages and components of a list of tiles. A floor's number is [`PAGE_FLOORS`](super::tile::PAGE_FLOORS) times
//! its page's, plus the index of its cell in the chunk.

use std::sync::Arc;

use super::tile::{TILE_BITS, TILE_SIDE, Tile, chunk_corner};
use super::{FloorKey, TileId};
use crate::geom::{Cell, CellBox, Frame};

/// A tile that no flag touches has this in [`Tiling::flagged_indices`].
pub const UNFLAGGED: u32 = u32::MAX;

/// This is what a lookup needs of a [`Page`](super::tile::Page).
#[derive(Clone, Copy, Debug)]
pub struct PageEntry {
    pub tile: TileId,
    pub first: u32,
    /// This is the page's first floor.
    pub corner: FloorKey,
    pub mask: u8,
    pub plain_bits: u8,
}

impl PageEntry {
    /// Returns the index in [`Tile::floors`] of the record of one of the page's floors.
    #[inline(always)]
    pub fn record_of(&self, floor: u32) -> u32 {
        self.first + (floor & u32::from(self.mask))
    }
}

/// These are the numbers of a tile's first page and first component.
#[derive(Clone, Copy, Debug, Default)]
pub struct Starts {
    pub page: u32,
    pub component: u32,
}

#[derive(Debug, Default)]
pub struct TileTable {
    pub tiles: Vec<Arc<Tile>>,
    pub starts: Vec<Starts>,
    pub pages: Vec<PageEntry>,
    /// These numbers come after the last tile's.
    pub end: Starts,
}

impl TileTable {
    /// Numbers some tiles on from those of `earlier`.
    pub fn new(tiles: Vec<Arc<Tile>>, earlier: &Self) -> Self {
        let mut pages = Vec::with_capacity(tiles.iter().map(|tile| tile.pages.len()).sum());
        let (mut starts, mut end) = (Vec::with_capacity(tiles.len()), earlier.end);
        for (tile, id) in tiles.iter().zip(earlier.tiles.len() as TileId..) {
            starts.push(end);
            end.page += tile.pages.len() as u32;
            end.component += tile.components.len() as u32;
            pages.extend(tile.pages.iter().map(|page| PageEntry {
                tile: id,
                first: page.first,
                corner: FloorKey::new(chunk_corner(tile.corner, page.chunk.into()), page.layer),
                mask: page.mask() as u8,
                plain_bits: page.plain_bits,
            }));
        }
        Self { tiles, starts, pages, end }
    }

    /// Returns the size of the table without its tiles.
    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.tiles) + size_of_val(&*self.starts) + size_of_val(&*self.pages)
    }
}

/// The tiles of a grid when no flag is set.
#[derive(Debug)]
pub struct Tiling {
    pub frame: Frame,
    /// This is the count of tiles in a row.
    pub columns: i32,
    pub table: TileTable,
    /// These are the positions of the tiles that flags touch, in order.
    pub flagged: Vec<TileId>,
    /// Each position has here its index in `flagged`, or [`UNFLAGGED`].
    pub flagged_indices: Vec<u32>,
}

/// Returns the counts of tiles across and down a grid.
pub fn tile_counts(frame: &Frame) -> [i32; 2] {
    [frame.columns, frame.rows].map(|cells| (cells + TILE_SIDE - 1) >> TILE_BITS)
}

/// Returns the columns and rows, counted in tiles, of the tiles that hold some cells.
pub fn tiles_of(CellBox { low, high }: CellBox) -> CellBox {
    let [low, high] = [low, high].map(|cell| Cell::new(cell.x >> TILE_BITS, cell.y >> TILE_BITS));
    CellBox { low, high }
}

impl Tiling {
    pub fn new(frame: &Frame, tiles: Vec<Arc<Tile>>, flagged: Vec<TileId>) -> Self {
        let mut flagged_indices = vec![UNFLAGGED; tiles.len()];
        flagged.iter().zip(0..).for_each(|(&position, index)| flagged_indices[position as usize] = index);
        let table = TileTable::new(tiles, &TileTable::default());
        Self { frame: *frame, columns: tile_counts(frame)[0], table, flagged, flagged_indices }
    }

    #[inline(always)]
    pub fn position_of(&self, cell: Cell) -> TileId {
        ((cell.y >> TILE_BITS) * self.columns + (cell.x >> TILE_BITS)) as TileId
    }

    /// Lists the positions of the tiles that hold any of some cells, which may reach outside the grid.
    pub fn positions_in(&self, cells: CellBox) -> impl Iterator<Item = TileId> {
        let tiles =
            cells.intersection(self.frame.all_cells()).into_iter().flat_map(|cells| tiles_of(cells).cells());
        tiles.map(|tile| (tile.y * self.columns + tile.x) as TileId)
    }

    #[inline]
    pub fn is_flagged(&self, position: TileId) -> bool {
        self.flagged_indices[position as usize] != UNFLAGGED
    }

    pub fn size_in_bytes(&self) -> usize {
        let tiles: usize = self.table.tiles.iter().map(|tile| tile.size_in_bytes()).sum();
        tiles + self.table.size_in_bytes() + size_of_val(&*self.flagged) + size_of_val(&*self.flagged_indices)
    }
}

/// The forms that one set of flags puts in place of some tiles.
#[derive(Debug, Default)]
pub struct Changes {
    pub table: TileTable,
    /// Each of [`Tiling::flagged`] has here the number of its form. The list is empty if no tile has changed.
    pub ids: Vec<TileId>,
}
