//! One tile: the compiled ground of 32 x 32 cells. It never changes, and holds no number that depends on another tile.
//!
//! A tile is cut into sixteen *chunks* of 8 x 8 cells. A *page* has the lowest floor of each cell of a chunk, or the second
//! lowest, and so on. A page is *plain* if its floors are all alike, and then they share one record.

use std::ops::Range;
use std::sync::Arc;

use super::{FloorKey, LinkKind};
use crate::geom::{Cell, CellBox, Vec2, Vec3};
use crate::scene::Terrain;
use crate::surface::geometry::csr::Csr;
use crate::surface::geometry::facet::{Facet, top_height};
use crate::surface::heightfield::barrier_lists::BarrierLists;
use crate::surface::heightfield::{Fork, HEADINGS, mark, of_floor};

/// A tile has two to this power of cells on a side.
pub const TILE_BITS: u8 = 5;
pub const TILE_SIDE: i32 = 1 << TILE_BITS;
/// A chunk has two to this power of cells on a side.
pub const CHUNK_BITS: u8 = 3;
pub const CHUNK_SIDE: i32 = 1 << CHUNK_BITS;
pub const CHUNKS: usize = 16;
pub const PAGE_FLOORS: u32 = 64;

/// This stands for a missing floor in [`Floor::next`].
pub const NO_LAYER: u16 = u16::MAX;

/// A tile's own number for a floor: [`PAGE_FLOORS`] times the index of its page, plus the index of its cell in the chunk.
pub type LocalId = u32;

/// The ground of one cell at one storey, or of all the cells of a plain page. A node in a passage has such a record too, in a
/// layer above those of its cell's floors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floor {
    /// The layer of the floor across each side, whatever may be in the way, or [`NO_LAYER`].
    pub next: [u16; 4],
    /// An index into [`Tile::facets`], or into [`Tile::uneven`] if the floor is marked uneven.
    pub facets: u32,
    /// The number of the floor's list in [`Tile::barriers`]. For a node in a passage, it is an index into [`Tile::middles`].
    pub list: u32,
    /// Straight steps over each side go on at least to this column or row of the tile, keep to one layer, and pass no subgoal.
    pub run_ends: [i8; 4],
    pub marks: u16,
    /// A bit for each heading on which the walk to the next centre is legal. A diagonal has its bit only if the whole
    /// square between the four centres is.
    pub steps: u8,
    /// The terrain at the cell's centre.
    pub terrain: Terrain,
}

impl Floor {
    pub const ABSENT: Self = Self {
        next: [NO_LAYER; 4],
        facets: 0,
        list: 0,
        run_ends: [0; 4],
        marks: mark::ABSENT | mark::SHUT,
        steps: 0,
        terrain: 0,
    };

    /// Whether the floor has any of the bits in `mark`.
    #[inline(always)]
    pub fn is(&self, mark: u16) -> bool {
        self.marks & mark != 0
    }

    #[inline(always)]
    pub fn can_step(&self, heading: usize) -> bool {
        self.steps >> heading & 1 == 1
    }

    /// Returns a bit for each diagonal heading, less four, that has no step although the straight ones on both its sides do.
    #[inline]
    pub fn missing_diagonals(&self) -> u8 {
        self.steps & (self.steps >> 1 & 7 | self.steps << 3) & !(self.steps >> 4) & 0xF
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Page {
    /// The index in [`Tile::floors`] of the page's first record.
    pub first: u32,
    pub layer: u16,
    pub chunk: u8,
    /// The floors are alike over a square with two to this power of cells on a side: one cell, the chunk or the whole tile.
    pub plain_bits: u8,
    /// No floor of the page that is not shut has ground below the first height, or above the second.
    pub heights: [f32; 2],
}

impl Page {
    /// Returns the bits of a floor's number that choose its record within the page.
    #[inline(always)]
    pub fn mask(&self) -> u32 {
        if self.plain_bits == 0 { PAGE_FLOORS - 1 } else { 0 }
    }
}

/// A facet whose corners are indices into [`Tile::vertices`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IndexedFacet {
    pub corners: [u32; 3],
    pub terrain: Terrain,
    pub slope: Vec2,
}

/// A jump, or a walk through a passage. Each is listed from both its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileLink {
    pub from: LocalId,
    pub to: FloorKey,
    pub kind: LinkKind,
}

/// A set of a tile's open nodes that walks within the tile join.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component {
    /// This is its first centre in the order of [`FloorKey`], or any node if it has none.
    pub first: LocalId,
    pub centres: u32,
}

/// A way out of a component.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// Steps cross a side of the tile from this many floors in a row, toward higher columns or rows. The floors are alike in
    /// layer and terrain, and steps join them. The same holds of those beyond, so the next tile has the same run. It is in the
    /// open if no barrier is near that side.
    Steps { first: LocalId, side: u8, count: u8, is_in_the_open: bool },
    /// A jump or an authored link ends at this node, or a passage leads from it to another tile.
    Links(LocalId),
}

/// The ground that one solid takes away from a tile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SolidLoss {
    /// This is the solid's index among the shells that are near the tile.
    pub shell: u32,
    /// The area is in square cells.
    pub area: f64,
    /// This is a point of the first floor that loses any.
    pub point: Vec3,
}

#[derive(Debug, PartialEq)]
pub struct Tile {
    /// This is the tile's cell with the lowest column and row.
    pub corner: Cell,
    /// Each chunk has here the index of its lowest page, and then comes the count of all pages.
    pub first_pages: [u32; CHUNKS + 1],
    pub pages: Box<[Page]>,
    pub floors: Box<[Floor]>,
    pub vertices: Box<[Vec3]>,
    pub facets: Box<[IndexedFacet]>,
    /// Each uneven floor has a list here of indices into `facets`.
    pub uneven: Csr<u32>,
    /// Most tiles of a zone have no barrier, and share this.
    pub barriers: Arc<BarrierLists>,
    /// The forks are sorted by `from`, which is a [`LocalId`]. Their `to` is a layer.
    pub forks: Box<[Fork]>,
    /// The heights of ground that is under a wall or has no headroom, in the order of their cells.
    pub covered: Box<[(Cell, f32)]>,
    /// Each node in a passage has its position here, and the layer of the floor that it is on.
    pub middles: Box<[(Vec2, u16)]>,
    /// The links are sorted by `from`.
    pub links: Box<[TileLink]>,
    /// Each legal end of an authored link in the tile has its world point here, and the node at which it joins the search.
    pub anchors: Box<[(Vec3, FloorKey)]>,
    pub components: Box<[Component]>,
    /// Each open record has here an index into `components`. The list is empty if there is only one, as in most tiles.
    pub labels: Box<[u32]>,
    /// Each component has a list here.
    pub exits: Csr<Exit>,
    pub losses: Box<[SolidLoss]>,
}

/// Returns the index of a cell's chunk in its tile.
#[inline(always)]
pub fn chunk_of(cell: Cell) -> usize {
    ((cell.y >> 1 & 12) | (cell.x >> 3 & 3)) as usize
}

/// Returns the columns and rows, counted in chunks, of the chunks that hold some cells.
pub fn chunks_of(CellBox { low, high }: CellBox) -> CellBox {
    let [low, high] = [low, high].map(|cell| Cell::new(cell.x >> CHUNK_BITS, cell.y >> CHUNK_BITS));
    CellBox { low, high }
}

/// Returns the index of a cell in its chunk.
#[inline(always)]
pub fn index_in_chunk(cell: Cell) -> u32 {
    ((cell.y & 7) << 3 | (cell.x & 7)) as u32
}

/// Returns a floor's bit in a mask of its page.
#[inline(always)]
pub fn bit_of(floor: u32) -> u64 {
    1 << (floor % PAGE_FLOORS)
}

/// Returns the first cell of one of the chunks of the tile at `corner`.
#[inline(always)]
pub fn chunk_corner(corner: Cell, chunk: usize) -> Cell {
    corner.offset(chunk as i32 % 4 * CHUNK_SIDE, chunk as i32 / 4 * CHUNK_SIDE)
}

/// Returns the cell of a floor, given the first cell of its chunk.
#[inline(always)]
pub fn cell_in_chunk(corner: Cell, floor: u32) -> Cell {
    corner.offset((floor & 7) as i32, (floor >> 3 & 7) as i32)
}

impl std::ops::Index<LocalId> for Tile {
    type Output = Floor;

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn index(&self, floor: LocalId) -> &Floor {
        &self.floors[self.record_of(floor) as usize]
    }
}

impl Tile {
    pub fn cells(&self) -> CellBox {
        CellBox { low: self.corner, high: self.corner.offset(TILE_SIDE - 1, TILE_SIDE - 1) }
    }

    #[inline(always)]
    pub fn holds(&self, cell: Cell) -> bool {
        ((cell.x - self.corner.x) | (cell.y - self.corner.y)) as u32 >> TILE_BITS == 0
    }

    pub fn ids(&self) -> Range<LocalId> {
        0..self.pages.len() as u32 * PAGE_FLOORS
    }

    /// Returns the index in `floors` of a floor's record.
    #[inline(always)]
    pub fn record_of(&self, floor: LocalId) -> u32 {
        let page = &self.pages[(floor / PAGE_FLOORS) as usize];
        page.first + (floor & page.mask())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn cell(&self, floor: LocalId) -> Cell {
        cell_in_chunk(
            chunk_corner(self.corner, self.pages[(floor / PAGE_FLOORS) as usize].chunk.into()),
            floor,
        )
    }

    /// Returns the number of a floor, which must exist in this tile.
    #[inline(always)]
    pub fn id(&self, cell: Cell, layer: u16) -> LocalId {
        debug_assert!(self.holds(cell) && u32::from(layer) < self.pages_of(cell).len() as u32);
        (self.first_pages[chunk_of(cell)] + u32::from(layer)) * PAGE_FLOORS + index_in_chunk(cell)
    }

    /// Returns the indices of the pages of a cell's chunk, from the lowest up.
    #[inline(always)]
    pub fn pages_of(&self, cell: Cell) -> Range<u32> {
        self.first_pages[chunk_of(cell)]..self.first_pages[chunk_of(cell) + 1]
    }

    /// Returns the floor that a step leads to, or `None` if that is in another tile. The step must be one that can be taken.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn step(&self, (from, cell): (LocalId, Cell), heading: usize) -> Option<(LocalId, Cell)> {
        let [(dx, dy), (side_x, side_y)] = [HEADINGS[heading], HEADINGS[heading % 4]];
        let to = Some(cell.offset(dx, dy)).filter(|&to| self.holds(to))?;
        let mut layer = self[from].next[heading % 4];
        if heading >= 4 {
            layer = self[self.id(cell.offset(side_x, side_y), layer)].next[(heading + 1) % 4];
        }
        Some((self.id(to, layer), to))
    }

    /// Returns where a node is: at the centre of its cell, or in the middle of a passage.
    #[inline]
    pub fn position(&self, node: LocalId) -> Vec2 {
        let own = &self[node];
        if own.is(mark::MIDDLE) { self.middles[own.list as usize].0 } else { self.cell(node).centre() }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn facet(&self, number: u32) -> Facet {
        let IndexedFacet { corners, terrain, slope } = self.facets[number as usize];
        Facet { corners: corners.map(|corner| self.vertices[corner as usize]), slope, terrain }
    }

    /// Returns the numbers of a floor's facets.
    #[inline(always)]
    pub fn facets_of<'a>(&'a self, floor: &'a Floor) -> &'a [u32] {
        if floor.is(mark::UNEVEN) {
            self.uneven.get(floor.facets)
        } else {
            std::slice::from_ref(&floor.facets)
        }
    }

    /// Returns the height of a floor's top facet at a point. Over a crack, it returns that of the nearest facet's edge.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn height_at(&self, floor: &Floor, point: Vec2) -> f64 {
        match floor.is(mark::UNEVEN) {
            true => top_height(self.uneven.get(floor.facets).iter().map(|&facet| self.facet(facet)), point),
            false => self.facet(floor.facets).height_at(point),
        }
    }

    /// Returns the index in `components` of an open record's.
    #[inline]
    pub fn component_of_record(&self, record: u32) -> u32 {
        self.labels.get(record as usize).copied().unwrap_or(0)
    }

    pub fn forks_of(&self, floor: LocalId) -> &[Fork] {
        of_floor(&self.forks, floor, |fork| fork.from)
    }

    pub fn links_of(&self, node: LocalId) -> &[TileLink] {
        of_floor(&self.links, node, |link| link.from)
    }

    /// Lists the floors of a run of [`Exit::Steps`].
    pub fn run(&self, first: LocalId, side: u8, count: u8) -> impl Iterator<Item = LocalId> {
        let (cell, layer) = (self.cell(first), self.pages[(first / PAGE_FLOORS) as usize].layer);
        let (dx, dy) = HEADINGS[usize::from(1 - side % 2)];
        (0..i32::from(count)).map(move |along| self.id(cell.offset(dx * along, dy * along), layer))
    }

    /// Returns what the tile counts as against the limit on records. A page counts too, since it takes up floors' numbers.
    pub fn weight(&self) -> usize {
        self.floors.len() + self.pages.len() * PAGE_FLOORS as usize / 4
    }

    pub fn size_in_bytes(&self) -> usize {
        let floors = size_of_val(&*self.pages) + size_of_val(&*self.floors) + size_of_val(&*self.forks);
        let heights = size_of_val(&*self.vertices) + size_of_val(&*self.facets) + self.uneven.size_in_bytes();
        let links = size_of_val(&*self.middles) + size_of_val(&*self.links) + size_of_val(&*self.anchors);
        let components =
            size_of_val(&*self.components) + size_of_val(&*self.labels) + self.exits.size_in_bytes();
        let barriers = if self.barriers.is_empty() { 0 } else { self.barriers.size_in_bytes() };
        let rest = barriers + size_of_val(&*self.covered) + size_of_val(&*self.losses);
        size_of::<Self>() + floors + heights + links + components + rest
    }
}
