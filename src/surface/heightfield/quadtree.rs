//! Boxes round the open floors, in fours, for finding the nearest.

use super::barrier_lists::distance_to;
use super::islands::Islands;
use super::{FloorId, Floors, mark};
use crate::geom::{Cell, Extent, Vec2, Vec3};

/// The smallest boxes have two to this power of cells on a side.
const LEAF_BITS: usize = 2;

#[derive(Clone, Copy, Debug)]
struct Bounds {
    low: f64,
    high: f64,
    /// The [`sign`] of each region in it.
    signs: u64,
}

impl Bounds {
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, signs: 0 };

    fn add(&mut self, other: Self) {
        *self = Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            signs: self.signs | other.signs,
        };
    }
}

/// A bit that few regions share.
pub fn sign(region: u32) -> u64 {
    1 << (region % 64)
}

#[derive(Debug)]
struct Tier {
    columns: i32,
    rows: i32,
    boxes: Vec<Bounds>,
}

impl Tier {
    /// Over so many columns and rows of what is below it, with two to the power of `bits` of them on a side.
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
pub struct Pyramid {
    /// Up to one of a single box.
    tiers: Vec<Tier>,
}

/// One search of a pyramid.
pub trait Seeker {
    type Stop;

    /// Nothing farther is wanted.
    fn limit(&self) -> f64;
    fn consider(&mut self, floor: FloorId) -> Result<(), Self::Stop>;
}

impl Pyramid {
    pub fn new(floors: &Floors, islands: &Islands) -> Self {
        let open = floors.ids().filter(|&floor| floors[floor].is(mark::OPEN)).map(|floor| {
            let height = floors.centre_height(floor);
            (floors[floor].cell(), Bounds { low: height, high: height, signs: sign(islands.region(floor)) })
        });
        let leaves = Tier::new(floors.frame.columns, floors.frame.rows, LEAF_BITS, open);
        let above = |tier: &Tier| {
            let cells = (0..).map(|index| Cell::new(index % tier.columns, index / tier.columns));
            (tier.boxes.len() > 1)
                .then(|| Tier::new(tier.columns, tier.rows, 1, cells.zip(tier.boxes.iter().copied())))
        };
        Self { tiers: std::iter::successors(Some(leaves), above).collect() }
    }

    /// Offers each floor that might be within the seeker's limit of a world point, and have one of `signs`.
    pub fn search<S: Seeker>(
        &self,
        floors: &Floors,
        point: Vec3,
        signs: u64,
        seeker: &mut S,
    ) -> Result<(), S::Stop> {
        let (at, size) = (floors.frame.in_cells(point.plan()), floors.frame.cell_size);
        let mut waiting = smallvec::SmallVec::<[(f64, usize, Cell); 64]>::new();
        waiting.push((0.0, self.tiers.len(), Cell::new(0, 0)));
        while let Some((distance, height, place)) = waiting.pop() {
            // Rounding must not hide a floor that ties.
            if distance > seeker.limit() * (1.0 + 1e-9) {
                continue;
            }
            let Some(below) = height.checked_sub(1) else {
                let cell = |index: i32| {
                    Cell::new((place.x << LEAF_BITS) + index % 4, (place.y << LEAF_BITS) + index / 4)
                };
                (0..16)
                    .flat_map(|index| floors.in_cell(cell(index)))
                    .try_for_each(|floor| seeker.consider(floor))?;
                continue;
            };
            let (tier, cells, first) =
                (&self.tiers[below], f64::from(1 << (below + LEAF_BITS)), waiting.len());
            let children = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(dx, dy)| Cell::new(2 * place.x + dx, 2 * place.y + dy));
            for child in children.into_iter().filter(|child| child.x < tier.columns && child.y < tier.rows) {
                let bounds = tier.boxes[(child.y * tier.columns + child.x) as usize];
                if bounds.signs & signs != 0 {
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
