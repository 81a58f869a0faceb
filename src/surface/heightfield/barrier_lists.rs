//! The barriers of a window or a tile, with a list for each floor of those that are near enough to matter there.
//!
//! A heightfield numbers the lists as it does its floors. A tile has one empty list for all the floors that need none.

use super::holes::Holes;
use super::mark;
use crate::geom::{Cell, Extent, Vec2};
use crate::surface::geometry::barrier::{Barrier, Hit, Ray};
use crate::surface::geometry::clearance::Clearance;
use crate::surface::geometry::convex::EPSILON;
use crate::surface::geometry::csr::Csr;

/// A ray remembers up to this many barriers that it passes.
const PASSED_BARRIERS: usize = 32;

/// A direct-mapped cache of the numbers of barriers that the rest of a ray is clear of. A barrier is listed on many floors in a
/// row, and this spares testing it on each. Ray tracers call the technique mailboxing.
pub struct Mailbox([u32; PASSED_BARRIERS]);

impl Mailbox {
    pub const EMPTY: Self = Self([u32::MAX; PASSED_BARRIERS]);
}

#[derive(Debug, PartialEq)]
pub struct BarrierLists {
    pub clearance: Clearance,
    pub all: Vec<Barrier>,
    /// Each list holds indices into `all`.
    pub near: Csr<u32>,
    pub holes: Holes,
}

impl BarrierLists {
    /// Returns what a tile starts with: no barrier, and one empty list.
    pub fn empty(clearance: Clearance) -> Self {
        let mut near = Csr::default();
        near.push([]);
        Self { clearance, all: Vec::new(), near, holes: Holes::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.near.len() == 1
    }

    #[inline(always)]
    pub fn near(&self, list: u32) -> impl ExactSizeIterator<Item = &Barrier> {
        self.near.get(list).iter().map(|&number| &self.all[number as usize])
    }

    /// Whether a stretch of a ray comes nearer than `wanted` cells to a barrier of a list. A jump clears some barriers.
    #[inline(always)]
    pub fn stop(
        &self,
        list: u32,
        (ray, stretch): (&Ray, (f64, f64)),
        (wanted, is_jump): (f64, bool),
        passed: &mut Mailbox,
    ) -> bool {
        self.near.get(list).iter().any(|&number| {
            let slot = &mut passed.0[number as usize % PASSED_BARRIERS];
            if *slot == number {
                return false;
            }
            let barrier = &self.all[number as usize];
            if ray.passes(barrier.ends, stretch.0, wanted) {
                *slot = number;
                return false;
            }
            self.clearance.is_too_near(ray, stretch, barrier.ends, wanted)
                && self.counts(barrier, wanted)
                && !(is_jump && barrier.can_be_jumped)
        })
    }

    /// Whether a barrier matters to a test with this clearance. Margins count only from the safe clearance up, and so not for
    /// a caller's own points.
    #[inline(always)]
    pub fn counts(&self, barrier: &Barrier, clearance: f64) -> bool {
        !barrier.is_margin || clearance >= self.clearance.safe
    }

    /// Returns a place where a ray crosses a wall or an edge near a floor, whatever the radius. It need not be the
    /// first.
    pub fn crossing(&self, list: u32, ray: &Ray) -> Option<Hit> {
        let mut exact = self.near(list).filter(|barrier| !barrier.is_round_clutter && !barrier.is_margin);
        let hit = exact.find_map(|barrier| ray.hit_segment(barrier.ends, EPSILON));
        hit.or_else(|| self.holes.hit_in_clutter(list, ray))
    }

    /// Whether a point of a floor's cell is ground that the profile can enter, whatever its radius. The floor is given by its
    /// marks and its list.
    #[inline]
    pub fn is_ground(&self, (marks, list): (u16, u32), point: Vec2) -> bool {
        marks & mark::BARRED == 0 && (marks & mark::NEAR_BARRIER == 0 || !self.holes.contain(list, point))
    }

    /// Whether such a point is ground, and at least `clearance` from every barrier.
    #[inline]
    pub fn allow(&self, floor @ (marks, list): (u16, u32), point: Vec2, clearance: f64) -> bool {
        let is_clear =
            |barrier: &Barrier| barrier.distance(point) >= clearance || !self.counts(barrier, clearance);
        marks & mark::SHUT == 0
            && (marks & mark::NEAR_BARRIER == 0 || self.near(list).all(is_clear))
            && self.is_ground(floor, point)
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.all) + self.near.size_in_bytes() + self.holes.size_in_bytes()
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
