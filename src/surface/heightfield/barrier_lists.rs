//! The barriers of a surface, with a list for each floor of those that are near enough to matter there.

use super::holes::Holes;
use super::{FloorId, Floors, mark};
use crate::geom::{Cell, Extent, Vec2};
use crate::surface::geometry::barrier::{Barrier, Hit, Ray};
use crate::surface::geometry::clearance::Clearance;
use crate::surface::geometry::convex::EPSILON;
use crate::surface::geometry::csr::Csr;

#[derive(Debug)]
pub struct BarrierLists {
    pub clearance: Clearance,
    pub all: Vec<Barrier>,
    /// Each floor has a list here of indices into `all`.
    pub near: Csr<u32>,
    pub holes: Holes,
}

impl BarrierLists {
    #[inline(always)]
    pub fn near(&self, floor: FloorId) -> impl ExactSizeIterator<Item = &Barrier> {
        self.near.get(floor).iter().map(|&number| &self.all[number as usize])
    }

    /// Whether a barrier matters to a test with this clearance. Margins count only from the safe clearance up, and so not for
    /// a caller's own points.
    #[inline(always)]
    pub fn counts(&self, barrier: &Barrier, clearance: f64) -> bool {
        !barrier.is_margin || clearance >= self.clearance.safe
    }

    /// Returns a place where a ray crosses a wall or an edge near a floor, whatever the radius. It need not be the
    /// first.
    pub fn crossing(&self, floor: FloorId, ray: &Ray) -> Option<Hit> {
        let mut exact = self.near(floor).filter(|barrier| !barrier.is_round_clutter && !barrier.is_margin);
        let hit = exact.find_map(|barrier| ray.hit_segment(barrier.ends, EPSILON));
        hit.or_else(|| self.holes.hit_in_clutter(floor, ray))
    }

    /// Whether a point of the floor's cell is ground that the profile can enter, whatever its radius.
    #[inline]
    pub fn is_ground(&self, floors: &Floors, floor: FloorId, point: Vec2) -> bool {
        !(floors[floor].is(mark::BARRED)
            || (floors[floor].is(mark::NEAR_BARRIER) && self.holes.contain(floor, point)))
    }

    /// Whether a point of the floor's cell is ground, and at least `clearance` from every barrier.
    #[inline]
    pub fn allow(&self, floors: &Floors, floor: FloorId, point: Vec2, clearance: f64) -> bool {
        !floors[floor].is(mark::SHUT)
            && (!floors[floor].is(mark::NEAR_BARRIER)
                || self
                    .near(floor)
                    .all(|barrier| barrier.distance(point) >= clearance || !self.counts(barrier, clearance)))
            && self.is_ground(floors, floor, point)
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.all) + self.near.size_in_bytes() + self.holes.size_in_bytes()
    }
}

/// Returns a cell's square.
pub fn square(cell: Cell) -> Extent {
    Extent {
        low: Vec2::new(cell.x.into(), cell.y.into()),
        high: Vec2::new((cell.x + 1).into(), (cell.y + 1).into()),
    }
}

/// Returns the distance from a point to a box, which is 0 inside it.
#[inline]
pub fn distance_to(Extent { low, high }: Extent, point: Vec2) -> f64 {
    point.distance(Vec2::new(point.x.clamp(low.x, high.x), point.y.clamp(low.y, high.y)))
}
