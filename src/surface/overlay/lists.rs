//! Lists each obstacle on the floors that it is near, with one entry for each page.

use smallvec::SmallVec;

use super::footprint::Footprint;
use crate::backend::STAND_OFF;
use crate::geom::{Cell, CellBox, Extent};
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::heightfield::FloorId;
use crate::surface::settings::Settings;
use crate::surface::tiles::tile::{CHUNK_SIDE, PAGE_FLOORS, bit_of, chunks_of, index_in_chunk};
use crate::surface::tiles::{Floors, TileId};
use crate::watchdog::{Interrupted, Watchdog};

/// A thread keeps the memory of at most this many entries between requests.
const ENTRIES_KEPT: usize = 1 << 16;

/// A linked list of nearby obstacles for each page. All the lists are empty between requests.
#[derive(Default)]
pub struct ObstacleLists {
    /// Each page has one more than the index of its latest entry, or 0 if it has none.
    latest: Vec<u32>,
    entries: Vec<Entry>,
    /// Each tile that has an entry has here one more than the count of floors in those that got one before it. The others have 0.
    tile_offsets: Vec<u32>,
    /// This counts the floors of all the tiles that have an entry.
    pub floors_in_tiles: u32,
    /// This counts the floors that obstacles are listed on, once for each obstacle.
    pub listed: usize,
}

/// A record that one obstacle is near some floors of one page. Each mask has a bit for each cell of the page's chunk.
pub struct Entry {
    page: u32,
    tile: TileId,
    pub obstacle: u32,
    /// The page's previous entry, encoded as in [`ObstacleLists::latest`].
    earlier: u32,
    pub floors: u64,
    /// These floors only border on the obstacle's last, as on a spiral stair. Nothing is illegal there, but routes keep off
    /// the obstacle, so that rounding cannot put them on the floor beside it.
    pub margins: u64,
    /// This is the union of both masks of this entry and all the page's earlier ones.
    any: u64,
}

impl ObstacleLists {
    /// Readies the empty lists for a surface.
    pub fn begin(&mut self, floors: &Floors) {
        for (list, length) in
            [(&mut self.latest, floors.totals().page as usize), (&mut self.tile_offsets, floors.tile_limit())]
        {
            if list.len() < length {
                *list = vec![0; length];
            }
        }
    }

    pub fn clear(&mut self) {
        for entry in self.entries.drain(..) {
            (self.latest[entry.page as usize], self.tile_offsets[entry.tile as usize]) = (0, 0);
        }
        self.entries.shrink_to(ENTRIES_KEPT);
        (self.floors_in_tiles, self.listed) = (0, 0);
    }

    #[inline(always)]
    fn entry(&self, number: u32) -> Option<&Entry> {
        self.entries.get((number as usize).wrapping_sub(1))
    }

    /// Returns the floors of a floor's page on which any obstacle is listed.
    #[inline(always)]
    pub fn any_in_page(&self, floor: FloorId) -> u64 {
        self.entry(self.latest[(floor / PAGE_FLOORS) as usize]).map_or(0, |entry| entry.any)
    }

    /// Lists the entries of a floor's page, the latest first.
    #[inline(always)]
    pub fn of_page(&self, floor: FloorId) -> impl Iterator<Item = &Entry> {
        std::iter::successors(self.entry(self.latest[(floor / PAGE_FLOORS) as usize]), |later| {
            self.entry(later.earlier)
        })
    }

    /// Returns where a tile's floors begin among those of the tiles that have an entry, or `None` if it has none.
    #[inline(always)]
    pub fn offset_of(&self, tile: TileId) -> Option<u32> {
        self.tile_offsets[tile as usize].checked_sub(1)
    }

    /// Lists an obstacle on the floors that are within its heights, and then on those that adjoin them, as far as it matters, but
    /// never on to another storey.
    pub fn add(
        &mut self,
        (floors, settings): (&Floors, &Settings),
        (number, footprint): (u32, &Footprint),
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let clearance = settings.clearance.safe + STAND_OFF;
        let Extent { low, high } = footprint.extent().grown(clearance + STAND_OFF);
        let cells = CellBox { low: Cell::holding(low), high: Cell::holding(high) };
        let Some(cells) = cells.intersection(floors.frame.all_cells()) else { return Ok(()) };
        let ((bottom, top), step) = (footprint.heights, settings.build.max_step + 2.0 * HEIGHT_TOLERANCE);
        // On level ground each page is wholly within the heights or well outside them, and no floor need be read.
        let (mut pages, mut is_level) = (SmallVec::<[(FloorId, CellBox, bool); 8]>::new(), true);
        let mut has_others = false;
        for corner in
            chunks_of(cells).cells().map(|chunk| Cell::new(chunk.x * CHUNK_SIDE, chunk.y * CHUNK_SIDE))
        {
            let (id, far) = (floors.tile_at(corner), corner.offset(CHUNK_SIDE - 1, CHUNK_SIDE - 1));
            let tile = floors.tile(id);
            watchdog.spend(8 + tile.pages_of(corner).len())?;
            for page in tile.pages_of(corner) {
                let [low, high] = tile.pages[page as usize].heights.map(f64::from);
                if high >= bottom - step && low <= top + step {
                    let is_within = bottom < low && high < top;
                    let shared = CellBox { low: cells.nearest_to(corner), high: cells.nearest_to(far) };
                    pages.push((floors.global(id, page * PAGE_FLOORS), shared, is_within));
                    is_level &= is_within;
                } else {
                    has_others = true;
                }
            }
        }
        let mut waiting = Vec::new();
        for (page, cells, is_within) in pages {
            if is_level && footprint.cost.is_none() {
                self.insert(floors, page, number, [mask_of(cells), 0]);
                continue;
            }
            watchdog.spend(4 * cells.cell_count())?;
            for cell in cells.cells().filter(|&cell| footprint.concerns(cell, clearance)) {
                let floor = page + index_in_chunk(cell);
                if !is_level && !floors.is_floor(floor) {
                    continue;
                }
                if is_within || (bottom.next_up()..top).contains(&floors.centre_height(floor)) {
                    self.insert(floors, floor, number, [bit_of(floor), 0]);
                    waiting.extend((!is_level).then_some(floor));
                } else {
                    has_others = true;
                }
            }
        }
        // It can spread only to a floor that is outside its heights.
        match has_others {
            true => self.spread(waiting, (floors, settings), (number, footprint), watchdog),
            false => Ok(()),
        }
    }

    /// Lists an obstacle on the floors that adjoin those that are `waiting`, breadth first.
    fn spread(
        &mut self,
        mut waiting: Vec<FloorId>,
        (floors, settings): (&Floors, &Settings),
        (number, footprint): (u32, &Footprint),
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let (mut next, mut storeys_apart) = (0, Vec::new());
        while let Some(&floor) = waiting.get(next) {
            watchdog.spend(8)?;
            next += 1;
            for other in floors.beside(floor) {
                let cell = floors.cell(other);
                if self.has(other, number) || !footprint.concerns(cell, settings.clearance.safe + STAND_OFF) {
                    continue;
                }
                let gap =
                    |listed: FloorId| (floors.centre_height(listed) - floors.centre_height(other)).abs();
                if floors
                    .in_cell(cell)
                    .any(|listed| self.has(listed, number) && gap(listed) >= settings.build.height)
                {
                    storeys_apart.push(other);
                } else {
                    self.insert(floors, other, number, [bit_of(other), 0]);
                    waiting.push(other);
                }
            }
        }
        for floor in storeys_apart.into_iter().filter(|_| footprint.cost.is_none()) {
            self.insert(floors, floor, number, [0, bit_of(floor)]);
        }
        Ok(())
    }

    /// Whether the obstacle that is being added is listed on a floor.
    #[inline(always)]
    fn has(&self, floor: FloorId, obstacle: u32) -> bool {
        self.of_page(floor)
            .next()
            .is_some_and(|entry| entry.obstacle == obstacle && entry.floors & bit_of(floor) != 0)
    }

    /// Lists the obstacle that is being added on some floors of one floor's page, and on some as margins.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn insert(&mut self, floors: &Floors, floor: FloorId, obstacle: u32, [own, margins]: [u64; 2]) {
        let (page, any) = (floor / PAGE_FLOORS, self.any_in_page(floor) | own | margins);
        let earlier = self.latest[page as usize];
        self.listed += own.count_ones() as usize;
        if let Some(entry) = self
            .entries
            .get_mut((earlier as usize).wrapping_sub(1))
            .filter(|entry| entry.obstacle == obstacle)
        {
            (entry.floors, entry.margins, entry.any) = (entry.floors | own, entry.margins | margins, any);
            return;
        }
        let tile = floors.page(floor).tile;
        if self.offset_of(tile).is_none() {
            self.tile_offsets[tile as usize] = self.floors_in_tiles + 1;
            self.floors_in_tiles += floors.tile(tile).ids().end;
        }
        self.entries.push(Entry { page, tile, obstacle, earlier, floors: own, margins, any });
        self.latest[page as usize] = self.entries.len() as u32;
    }
}

/// Returns the bits of some cells of one chunk.
#[inline]
fn mask_of(cells: CellBox) -> u64 {
    let row = (1_u64 << cells.columns().len()) - 1;
    let rows = u64::MAX >> (64 - 8 * cells.rows().len());
    ((row * 0x0101_0101_0101_0101) & rows) << index_in_chunk(cells.low)
}
