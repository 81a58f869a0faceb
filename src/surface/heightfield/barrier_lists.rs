//! For each floor, the barriers that are near enough to matter there.

use super::holes::Holes;
use super::{FloorId, Floors, mark};
use crate::geom::{Cell, Extent, Vec2};
use crate::surface::geometry::barrier::{Barrier, Hit, Ray};
use crate::surface::geometry::convex::HAIR;
use crate::surface::geometry::csr::Lists;

#[derive(Debug)]
pub struct Fences {
    /// The profile's, in cells.
    pub radius: f64,
    /// A point nearer than this to a barrier is not legal. It is the radius, but allows for rounding and is never 0.
    pub reach: f64,
    pub barriers: Vec<Barrier>,
    pub near: Lists<u32>,
    pub holes: Holes,
}

impl Fences {
    #[inline(always)]
    pub fn near(&self, floor: FloorId) -> impl ExactSizeIterator<Item = &Barrier> {
        self.near.get(floor).iter().map(|&number| &self.barriers[number as usize])
    }

    #[inline(always)]
    pub fn hits(&self, floor: FloorId, ray: &Ray, reach: f64, is_jump: bool) -> impl Iterator<Item = Hit> {
        let barriers = self.near(floor).filter(move |barrier| !(is_jump && barrier.can_be_jumped));
        barriers.filter_map(move |barrier| ray.hit_segment(barrier.ends, reach))
    }

    /// Anywhere that a ray crosses a wall or an edge of the floor.
    pub fn crossing(&self, floor: FloorId, ray: &Ray) -> Option<Hit> {
        let mut exact = self.near(floor).filter(|barrier| !barrier.is_round_clutter);
        let hit = exact.find_map(|barrier| ray.hit_segment(barrier.ends, HAIR));
        hit.or_else(|| self.holes.hit_in_clutter(floor, ray))
    }

    /// Whether a point of the floor's cell is ground that the profile can enter, whatever its radius.
    #[inline]
    pub fn is_ground(&self, floors: &Floors, floor: FloorId, point: Vec2) -> bool {
        !(floors[floor].is(mark::BARRED)
            || (floors[floor].is(mark::FRINGE) && self.holes.contain(floor, point)))
    }

    #[inline]
    pub fn allow(&self, floors: &Floors, floor: FloorId, point: Vec2) -> bool {
        !floors[floor].is(mark::SHUT)
            && (!floors[floor].is(mark::FRINGE)
                || self.near(floor).all(|barrier| barrier.distance(point) >= self.reach))
            && self.is_ground(floors, floor, point)
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.barriers) + self.near.size_in_bytes() + self.holes.size_in_bytes()
    }
}

/// The cell's square.
pub fn square(cell: Cell) -> Extent {
    Extent {
        low: Vec2::new(cell.x.into(), cell.y.into()),
        high: Vec2::new((cell.x + 1).into(), (cell.y + 1).into()),
    }
}

/// Of a point from a box.
#[inline]
pub fn distance_to(Extent { low, high }: Extent, point: Vec2) -> f64 {
    point.distance(Vec2::new(point.x.clamp(low.x, high.x), point.y.clamp(low.y, high.y)))
}
