//! For each floor, the barriers that are near enough to matter there.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::barrier::{Barrier, Hit, Ray};
use super::convex::HAIR;
use super::flood::Flood;
use super::floors::{FloorId, Floors, mark};
use super::holes::Holes;
use super::lists::Lists;
use super::rims::Rims;
use super::workshop::Workshop;
use crate::error::Error;
use crate::geom::{Cell, Extent, Vec2};

/// What trying a barrier on a floor costs, in units of drawing work.
const SPREAD_WORK: usize = 4;
const SHARE_BARRIERS: usize = 256;

#[derive(Debug)]
pub struct Fences {
    /// The profile's, in cells.
    pub radius: f64,
    /// A point nearer than this to a barrier is not legal. It is the radius, but allows for rounding and is never 0.
    pub reach: f64,
    barriers: Vec<Barrier>,
    near: Lists<u32>,
    holes: Holes,
}

impl Fences {
    /// A barrier spreads from floor to floor, so that one under a bridge is nothing to those on it.
    pub fn new(floors: &mut Floors, rims: Rims, radius: f64, workshop: &Workshop) -> Result<Self, Error> {
        let (Rims { barriers, owners, holes }, reach) = (rims, (radius - 2.0 * HAIR).max(HAIR));
        let is_shut: Vec<AtomicBool> = floors.all.iter().map(|floor| floor.is(mark::SHUT).into()).collect();
        // Only a character that has to get out of a shut floor asks what is on it.
        let matters = |floor: FloorId, number: u32| {
            !is_shut[floor as usize].load(Relaxed) || owners.get(number).contains(&floor)
        };
        let new_flood = || Flood::new(floors, reach, &is_shut);
        let shares =
            workshop.share_out_with((barriers.len(), SHARE_BARRIERS), new_flood, |share, flood| {
                let mut work = 0;
                for number in share.map(|number| number as u32) {
                    work += SPREAD_WORK * flood.spread(number, barriers[number as usize], owners.get(number));
                    if work > 1 << 16 {
                        workshop.spend(std::mem::take(&mut work))?;
                    }
                }
                flood.near.retain(|&(floor, number)| matters(floor, number));
                workshop.spend(work).map(|()| flood.near.split_off(0))
            })?;
        let mut pairs = shares.concat();
        pairs.retain(|&(floor, number)| matters(floor, number));
        let near = Lists::gathered(floors.all.len(), pairs.iter().copied());
        for ((floor, is_shut), number) in floors.all.iter_mut().zip(is_shut).zip(0..) {
            floor.marks |= u8::from(is_shut.into_inner()) * mark::SHUT
                + u8::from(!near.get(number).is_empty()) * mark::FRINGE;
        }
        Ok(Self { radius, reach, barriers, near, holes })
    }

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
