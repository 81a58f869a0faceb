//! Brings the tiles that a route is about to cross into the processor's cache.
//!
//! Each function goes over its tiles twice: first for the tile itself, and then for the lists that it points to.

use smallvec::SmallVec;

use super::tile::{CHUNKS, TILE_SIDE};
use super::{Floors, TileId};
use crate::backend::prefetch::prefetch;
use crate::geom::{Cell, Vec2};

/// A level of fewer tiles stays in the cache by itself.
const FEWEST_TILES: usize = 256;
/// A shorter leg crosses too few tiles for their loads to overlap. It is in cells.
const SHORTEST_LEG: f64 = 2.0 * TILE_SIDE as f64;
/// This is enough for a tile of hills, with triangles of eight cells. A ray reads only a small part of a longer list.
const MOST_ITEMS: usize = 64;

type Tiles = SmallVec<[TileId; 128]>;

fn prefetch_first<T>(items: &[T], most: usize) {
    prefetch(&items[..items.len().min(most)]);
}

impl Floors<'_> {
    /// Whether the level is large, and the processor one that [`prefetch`] knows.
    #[inline]
    pub fn is_worth_prefetching(&self) -> bool {
        cfg!(target_arch = "x86_64") && self.tile_limit() >= FEWEST_TILES
    }

    /// Prefetches the floors of some tiles.
    pub fn prefetch_floors(&self, tiles: &[TileId]) {
        for &id in tiles {
            let tile = self.tile(id);
            prefetch(&tile.first_pages);
            prefetch(&tile.floors);
            prefetch_first(self.pages.get(self.starts(id).page as usize..).unwrap_or_default(), CHUNKS);
        }
        tiles.iter().for_each(|&id| prefetch_first(&self.tile(id).floors, CHUNKS));
    }

    /// Prefetches what a ray needs to go from one position to another, which are `length` cells apart.
    #[inline]
    pub fn prefetch_leg(&self, from: Vec2, to: Vec2, length: f64) {
        if length >= SHORTEST_LEG && self.is_worth_prefetching() {
            let mut tiles = Tiles::new();
            self.push_tiles(from, to, &mut tiles);
            self.prefetch_floors(&tiles);
        }
    }

    /// Prefetches the ground's triangles under the legs between some positions.
    pub fn prefetch_heights(&self, mut turns: impl Iterator<Item = Vec2>) {
        let Some(mut from) = turns.next().filter(|_| self.is_worth_prefetching()) else { return };
        let mut ids = Tiles::new();
        turns.for_each(|to| self.push_tiles(std::mem::replace(&mut from, to), to, &mut ids));
        let tiles = || ids.iter().map(|&id| self.tile(id));
        tiles().for_each(prefetch);
        for tile in tiles() {
            prefetch_first(&tile.facets, MOST_ITEMS);
            prefetch_first(&tile.vertices, MOST_ITEMS);
            prefetch_first(tile.uneven.starts(), MOST_ITEMS);
            prefetch_first(tile.uneven.items(), MOST_ITEMS);
        }
    }

    /// Appends the tiles under a leg, but for some whose corners it only clips.
    fn push_tiles(&self, from: Vec2, to: Vec2, tiles: &mut Tiles) {
        let count = (from.distance(to) * 4.0 / f64::from(TILE_SIDE)) as u32 + 1;
        let share = 1.0 / f64::from(count);
        for sample in 0..=count {
            let at = from.along(from.to(to), f64::from(sample) * share);
            let tile = self.tile_at(self.frame.all_cells().nearest_to(Cell::new(at.x as i32, at.y as i32)));
            if tiles.last() != Some(&tile) {
                tiles.push(tile);
            }
        }
    }
}
