//! A complete quadtree over the centres of the open floors, for nearest-neighbour search by branch and bound.

use super::barrier_lists::distance_to;
use super::islands::Islands;
use super::{FloorId, Floors, mark};
use crate::geom::{Cell, Extent, Vec2, Vec3};

/// The smallest boxes have two to this power of cells on a side.
const LEAF_BITS: usize = 2;

/// What a node knows of the centres in it: their lowest and highest heights, and their regions.
#[derive(Clone, Copy, Debug)]
struct Bounds {
    low: f64,
    high: f64,
    /// The union of the [`region_bit`] of each region in the node.
    region_bits: u64,
}

impl Bounds {
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, region_bits: 0 };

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
    /// The tiers from the leaves up to the root.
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
    pub fn new(floors: &Floors, islands: &Islands) -> Self {
        let in_cells = 0..floors.firsts[floors.frame.cell_count()];
        let open = in_cells.filter(|&floor| floors[floor].is(mark::OPEN)).map(|floor| {
            let height = floors.centre_height(floor);
            (
                floors[floor].cell(),
                Bounds { low: height, high: height, region_bits: region_bit(islands.region(floor)) },
            )
        });
        let leaves = Tier::new(floors.frame.columns, floors.frame.rows, LEAF_BITS, open);
        let above = |tier: &Tier| {
            let cells = (0..).map(|index| Cell::new(index % tier.columns, index / tier.columns));
            (tier.boxes.len() > 1)
                .then(|| Tier::new(tier.columns, tier.rows, 1, cells.zip(tier.boxes.iter().copied())))
        };
        Self { tiers: std::iter::successors(Some(leaves), above).collect() }
    }

    /// Offers the query each floor that might be within its limit of a world point, and be in one of the regions of
    /// `region_bits`. Nearer nodes are visited first.
    pub fn search<S: NearestQuery>(
        &self,
        floors: &Floors,
        point: Vec3,
        region_bits: u64,
        query: &mut S,
    ) -> Result<(), S::Error> {
        let at = floors.frame.in_cells(point.plan());
        let size = floors.frame.cell_size;
        let mut waiting = smallvec::SmallVec::<[(f64, usize, Cell); 64]>::new();
        waiting.push((0.0, self.tiers.len(), Cell::new(0, 0)));
        while let Some((distance, height, node)) = waiting.pop() {
            // Rounding must not hide a floor that ties.
            if distance > query.limit() * (1.0 + 1e-9) {
                continue;
            }
            let Some(below) = height.checked_sub(1) else {
                let cell = |index: i32| {
                    Cell::new((node.x << LEAF_BITS) + index % 4, (node.y << LEAF_BITS) + index / 4)
                };
                (0..16)
                    .flat_map(|index| floors.in_cell(cell(index)))
                    .try_for_each(|floor| query.consider(floor))?;
                continue;
            };
            let tier = &self.tiers[below];
            let cells = f64::from(1 << (below + LEAF_BITS));
            let first = waiting.len();
            let children =
                [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| Cell::new(2 * node.x + dx, 2 * node.y + dy));
            for child in children.into_iter().filter(|child| child.x < tier.columns && child.y < tier.rows) {
                let bounds = tier.boxes[(child.y * tier.columns + child.x) as usize];
                if bounds.region_bits & region_bits != 0 {
                    let low = Vec2::new(f64::from(child.x) * cells + 0.5, f64::from(child.y) * cells + 0.5);
                    let across =
                        distance_to(Extent { low, high: low.along(Vec2::new(1.0, 1.0), cells - 1.0) }, at);
                    let up = point.z - point.z.clamp(bounds.low, bounds.high);
                    waiting.push((Vec3::new(across * size, 0.0, up).length(), below, child));
                }
            }
            waiting[first..].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        }
        Ok(())
    }

    pub fn size_in_bytes(&self) -> usize {
        self.tiers.iter().map(|tier| size_of_val(&*tier.boxes)).sum()
    }
}
