//! A complete quadtree over the tiles, for nearest-neighbour search by branch and bound.

use smallvec::SmallVec;

use super::regions::FixedRegions;
use super::table::tile_counts;
use super::tile::{CHUNK_SIDE, PAGE_FLOORS, TILE_BITS, chunk_corner, index_in_chunk};
use super::{Floors, TileId};
use crate::geom::{Cell, CellBox, Extent, Vec2, Vec3};
use crate::sort::SharedSort;
use crate::surface::heightfield::FloorId;
use crate::surface::heightfield::barrier_lists::distance_to;

/// What a node knows of the centres in it: bounds on their heights, and their fixed regions.
#[derive(Clone, Copy, Debug)]
struct Bounds {
    low: f64,
    high: f64,
    /// The union of the [`region_bit`] of each region in the node.
    region_bits: u64,
}

impl Bounds {
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, region_bits: 0 };

    /// A tile that flags touch has these bounds, since it could hold anything.
    const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, region_bits: u64::MAX };

    fn add(&mut self, other: Self) {
        *self = Self {
            low: if other.low < self.low { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
            region_bits: self.region_bits | other.region_bits,
        };
    }
}

/// Returns the bit that stands for a region in a set. Every 64th region shares a bit, so a set may seem to hold a
/// region that it does not, as a Bloom filter may.
pub fn region_bit(region: u32) -> u64 {
    1 << (region % 64)
}

/// The nodes at one depth of the tree, row after row.
#[derive(Debug)]
struct Tier {
    columns: i32,
    rows: i32,
    boxes: Vec<Bounds>,
}

impl Tier {
    /// Makes the tier over a grid of `columns` by `rows` items. Each node covers `1 << bits` of them on a side.
    fn new(columns: i32, rows: i32, bits: usize, below: impl Iterator<Item = (Cell, Bounds)>) -> Self {
        let [columns, rows] = [columns, rows].map(|count| ((count - 1).max(0) >> bits) + 1);
        let mut boxes = vec![Bounds::EMPTY; columns as usize * rows as usize];
        below.for_each(|(cell, bounds)| {
            boxes[((cell.y >> bits) * columns + (cell.x >> bits)) as usize].add(bounds)
        });
        Self { columns, rows, boxes }
    }
}

#[derive(Debug, Default)]
pub struct Quadtree {
    /// The tiers from the tiles up to the root.
    tiers: Vec<Tier>,
}

/// One nearest-neighbour search of a [`Quadtree`].
pub trait NearestQuery {
    type Error;

    /// Returns the distance, in world units, beyond which no floor is wanted. It may shrink as floors are considered.
    fn limit(&self) -> f64;
    /// Takes a candidate, which may be too far or not open. An error ends the search.
    fn consider(&mut self, floor: FloorId) -> Result<(), Self::Error>;
}

impl Quadtree {
    /// `floors` must have no flag set.
    pub fn new(floors: &Floors, regions: &FixedRegions) -> Self {
        let [columns, rows] = tile_counts(floors.frame);
        let tiles = floors.all_tiles().map(|tile| {
            let mut bounds = if floors.tiling.is_flagged(tile) { Bounds::ANY } else { Bounds::EMPTY };
            for [low, high] in floors.tile(tile).pages.iter().map(|page| page.heights.map(f64::from)) {
                bounds.add(Bounds { low, high, region_bits: 0 });
            }
            regions.of_tile(floors, tile).iter().for_each(|&region| bounds.region_bits |= region_bit(region));
            (Cell::new(tile as i32 % columns, tile as i32 / columns), bounds)
        });
        let above = |tier: &Tier| {
            let cells = (0..).map(|index| Cell::new(index % tier.columns, index / tier.columns));
            (tier.boxes.len() > 1)
                .then(|| Tier::new(tier.columns, tier.rows, 1, cells.zip(tier.boxes.iter().copied())))
        };
        Self { tiers: std::iter::successors(Some(Tier::new(columns, rows, 0, tiles)), above).collect() }
    }

    /// Offers the query each floor that might be within its limit of a world point, and be in one of the fixed regions of
    /// `region_bits`. Nearer nodes are visited first.
    pub fn search<S: NearestQuery>(
        &self,
        floors: &Floors,
        point: Vec3,
        region_bits: u64,
        query: &mut S,
    ) -> Result<(), S::Error> {
        let probe = Probe {
            at: floors.frame.in_cells(point.plan()),
            height: point.z,
            cell_size: floors.frame.cell_size,
        };
        let mut waiting = SmallVec::<[(f64, usize, Cell); 64]>::new();
        waiting.push((0.0, self.tiers.len(), Cell::new(0, 0)));
        while let Some((distance, height, node)) = waiting.pop() {
            if is_too_far(distance, query) {
                continue;
            }
            let Some(below) = height.checked_sub(1) else {
                let position = (node.y * floors.tiling.columns + node.x) as TileId;
                probe.search_tile(floors, floors.tile_in(position), query)?;
                continue;
            };
            let tier = &self.tiers[below];
            let side = 1 << (below + usize::from(TILE_BITS));
            let first = waiting.len();
            let children =
                [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| Cell::new(2 * node.x + dx, 2 * node.y + dy));
            for child in children.into_iter().filter(|child| child.x < tier.columns && child.y < tier.rows) {
                let bounds = tier.boxes[(child.y * tier.columns + child.x) as usize];
                if bounds.region_bits & region_bits != 0 {
                    let corner = Cell::new(child.x * side, child.y * side);
                    waiting.push((probe.distance_to(corner, side, [bounds.low, bounds.high]), below, child));
                }
            }
            waiting[first..].shared_sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        Ok(())
    }

    pub fn size_in_bytes(&self) -> usize {
        self.tiers.iter().map(|tier| size_of_val(&*tier.boxes)).sum()
    }
}

fn is_too_far(distance: f64, query: &impl NearestQuery) -> bool {
    // Rounding must not hide a floor that ties.
    distance > query.limit() * (1.0 + 1e-9)
}

/// The point that a search is for. `at` is in cells, and the rest are in world units.
struct Probe {
    at: Vec2,
    height: f64,
    cell_size: f64,
}

impl Probe {
    /// Returns a lower bound on the distance to the centres of a square of cells, whose ground is between two heights.
    #[inline]
    fn distance_to(&self, corner: Cell, side: i32, [low, high]: [f64; 2]) -> f64 {
        let centres = Extent { low: corner.centre(), high: corner.offset(side - 1, side - 1).centre() };
        let up = (low - self.height).max(self.height - high).max(0.0);
        Vec3::new(distance_to(centres, self.at) * self.cell_size, 0.0, up).length()
    }

    fn search_tile<S: NearestQuery>(
        &self,
        floors: &Floors,
        id: TileId,
        query: &mut S,
    ) -> Result<(), S::Error> {
        let tile = floors.tile(id);
        let mut pages = SmallVec::<[(f64, u32); 64]>::new();
        for (page, index) in tile.pages.iter().zip(0..).filter(|(page, _)| page.heights[0] <= page.heights[1])
        {
            let corner = chunk_corner(tile.corner, page.chunk.into());
            let distance = self.distance_to(corner, CHUNK_SIDE, page.heights.map(f64::from));
            pages.extend((!is_too_far(distance, query)).then_some((distance, index)));
        }
        pages.shared_sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for (distance, index) in pages {
            if is_too_far(distance, query) {
                break;
            }
            // The nearest cell goes first, so that the limit rules out most of the others.
            let (first, low) = (floors.global(id, index * PAGE_FLOORS), tile.cell(index * PAGE_FLOORS));
            let cells = CellBox { low, high: low.offset(CHUNK_SIDE - 1, CHUNK_SIDE - 1) };
            let nearest = index_in_chunk(cells.nearest_to(Cell::holding(self.at)));
            (0..PAGE_FLOORS).try_for_each(|index| query.consider(first + (index ^ nearest)))?;
        }
        Ok(())
    }
}
