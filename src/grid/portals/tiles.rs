//! Cuts a grid into tiles along lines of cells.
//!
//! The cells of a line belong to the tiles on both sides. So every step and half step lies within one tile, and a walk
//! can get from tile to tile only by way of a node on a line.

use crate::geom::{Cell, CellBox, Frame};
use crate::grid::narrow::spot::Spot;
use crate::search::portals::Tile;
use crate::search::portals::solver::TileNode;

/// The lines are this many cells apart.
pub const SPACING: i32 = 16;
/// A tile is this many cells wide, with both its lines.
pub const SIDE: i32 = SPACING + 1;
/// A tile numbers this many centres, row after row, whether or not they are open.
pub const CENTRES: TileNode = (SIDE * SIDE) as TileNode;

/// These are the headings of the flow fields, as (dx, dy). The opposite of heading `n` is `n ^ 4`, and the odd ones
/// are diagonal.
pub const HEADINGS: [(i32, i32); 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

/// Tiles are numbered row after row.
#[derive(Clone, Copy, Debug)]
pub struct Tiles {
    pub across: i32,
    pub down: i32,
    last_cell: Cell,
}

impl Tiles {
    pub fn new(frame: &Frame) -> Self {
        let count = |cells: i32| ((cells + SPACING - 2) / SPACING).max(1);
        Self { across: count(frame.columns), down: count(frame.rows), last_cell: frame.all_cells().high }
    }

    pub fn count(self) -> Tile {
        (self.across * self.down) as Tile
    }

    /// Returns a tile's cells, with those of its lines.
    #[inline]
    pub fn cells(self, tile: Tile) -> CellBox {
        let low = Cell::new(tile as i32 % self.across * SPACING, tile as i32 / self.across * SPACING);
        let high =
            Cell::new((low.x + SPACING).min(self.last_cell.x), (low.y + SPACING).min(self.last_cell.y));
        CellBox { low, high }
    }

    /// Returns the columns and rows of the tiles that hold any of a box of spots, given in half cells.
    #[inline(always)]
    fn range(self, spots: CellBox) -> CellBox {
        let index = |half_cells: i32, count: i32| (half_cells >> (2 * SPACING).ilog2()).min(count - 1).max(0);
        let tile = |spot: Cell| Cell::new(index(spot.x, self.across), index(spot.y, self.down));
        CellBox { low: tile(spots.low.offset(-2, -2)), high: tile(spots.high.offset(-1, -1)) }
    }

    /// Lists the tiles that hold any of a box of spots, given in half cells.
    #[inline(always)]
    pub fn meeting(self, spots: CellBox) -> impl Iterator<Item = Tile> + Clone {
        let range = self.range(spots);
        range.rows().flat_map(move |y| range.columns().map(move |x| (y * self.across + x) as Tile))
    }

    /// Lists the tiles that hold any of a box of cells.
    pub fn meeting_cells(self, cells: CellBox) -> impl Iterator<Item = Tile> {
        let [low, high] = [cells.low, cells.high].map(|cell| Spot::centre_of(cell).doubled());
        self.meeting(CellBox { low, high })
    }

    /// Lists the one, two or four tiles that hold a spot.
    #[inline(always)]
    pub fn of(self, spot: Spot) -> impl Iterator<Item = Tile> + Clone {
        self.meeting(CellBox::of(spot.doubled()))
    }

    /// Returns the tiles that hold a spot, with repeats if there are fewer than four.
    #[inline(always)]
    pub fn four_of(self, spot: Spot) -> [Tile; 4] {
        let CellBox { low, high } = self.range(CellBox::of(spot.doubled()));
        let tile = |x: i32, y: i32| (y * self.across + x) as Tile;
        [tile(low.x, low.y), tile(high.x, low.y), tile(low.x, high.y), tile(high.x, high.y)]
    }

    /// Returns the last of the tiles that hold a spot.
    #[inline(always)]
    pub fn last_of(self, spot: Spot) -> Tile {
        self.four_of(spot)[3]
    }

    /// Returns the first tile that holds both spots, if any does.
    pub fn shared(self, a: Spot, b: Spot) -> Option<Tile> {
        self.four_of(a).into_iter().find(|tile| self.four_of(b).contains(tile))
    }

    /// Returns the last tile that holds both spots, if any does.
    pub fn last_shared(self, a: Spot, b: Spot) -> Option<Tile> {
        self.four_of(a).into_iter().rfind(|tile| self.four_of(b).contains(tile))
    }

    /// Returns the cell that a tile numbers as `node`.
    pub fn cell_of(self, tile: Tile, node: TileNode) -> Cell {
        self.cells(tile).low.offset(i32::from(node) % SIDE, i32::from(node) / SIDE)
    }

    /// Returns the number that a form of a tile has for a spot in it, or `None` if that is neither a centre nor among `narrow_spots`.
    #[inline]
    pub fn node_of(
        self,
        (tile, form): (Tile, Tile),
        spot: Spot,
        narrow_spots: &[(Tile, Spot)],
    ) -> Option<TileNode> {
        let Some(cell) = spot.as_centre() else {
            let number = spots_of(narrow_spots, form).binary_search(&(form, spot)).ok()?;
            return Some(CENTRES + number as TileNode);
        };
        let low = self.cells(tile).low;
        Some(((cell.y - low.y) * SIDE + cell.x - low.x) as TileNode)
    }
}

/// Returns one tile's items of a sorted list.
pub fn spots_of(spots: &[(Tile, Spot)], tile: Tile) -> &[(Tile, Spot)] {
    let rest = &spots[spots.partition_point(|&(other, _)| other < tile)..];
    &rest[..rest.iter().take_while(|&&(other, _)| other == tile).count()]
}
