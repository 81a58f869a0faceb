//! For each floor, the barriers that are near enough to matter there.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::barrier::{Barrier, Hit, Ray};
use super::convex::HAIR;
use super::floors::{FloorId, Floors, NO_FLOOR, mark};
use super::lists::Lists;
use super::rims::{Holes, Rims};
use super::workshop::Workshop;
use crate::error::Error;
use crate::footing::STAND_OFF;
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
        let shares = workshop.share_out(barriers.len(), SHARE_BARRIERS, |share| {
            let (mut flood, mut work) = (Flood::new(floors, reach, &is_shut), 0);
            for number in share.map(|number| number as u32) {
                work += SPREAD_WORK * flood.spread(number, barriers[number as usize], owners.get(number));
                if work > 1 << 16 {
                    workshop.spend(std::mem::take(&mut work))?;
                }
            }

            workshop.spend(work).map(|()| flood.near)
        })?;
        let pairs: Vec<(FloorId, u32)> =
            shares.iter().flatten().copied().filter(|&(floor, number)| matters(floor, number)).collect();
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

struct Flood<'a> {
    floors: &'a Floors,
    reach: f64,
    /// Set for the floors that are wholly within one barrier's reach.
    is_shut: &'a [AtomicBool],
    /// Each other floor that is near a barrier, and each that one lies on, with the barrier's number.
    near: Vec<(FloorId, u32)>,
    /// `seen` has two to this power of cells on a side, and repeats over the grid. No flood is that wide.
    bits: u32,
    /// For each cell, the number of the last barrier that came there, and on which floor.
    seen: Vec<(u32, FloorId)>,
    /// The floors of cells that it has come to on another floor before.
    seen_too: Vec<FloorId>,
    waiting: Vec<FloorId>,
}

impl<'a> Flood<'a> {
    fn new(floors: &'a Floors, reach: f64, is_shut: &'a [AtomicBool]) -> Self {
        let bits = (2 * reach as u32 + 14).next_power_of_two().ilog2();
        let (near, seen_too, waiting) = Default::default();
        Self {
            floors,
            reach,
            is_shut,
            near,
            bits,
            seen: vec![(u32::MAX, 0); 1 << (2 * bits)],
            seen_too,
            waiting,
        }
    }

    #[inline(always)]
    fn meet(&mut self, floor: FloorId, [x, y]: [u16; 2], number: u32) {
        let wrap = |index: u16| usize::from(index) & ((1 << self.bits) - 1);
        let slot = wrap(y) << self.bits | wrap(x);
        match &mut self.seen[slot] {
            seen if seen.0 != number => *seen = (number, floor),
            seen if seen.1 == floor || self.seen_too.contains(&floor) => return,
            _ => self.seen_too.push(floor),
        }
        self.waiting.push(floor);
    }

    /// Gives how many floors it tried.
    fn spread(&mut self, number: u32, barrier: Barrier, owners: &[FloorId]) -> usize {
        let (floors, [start, end]) = (self.floors, barrier.ends);
        let (length, way) = (start.distance(end), start.to(end).unit().unwrap_or(Vec2::new(1.0, 0.0)));
        // No point of a cell is farther than this from its centre, along the barrier or across it.
        let half = (way.x.abs() + way.y.abs()) / 2.0;
        self.seen_too.clear();
        self.waiting.clear();
        owners.iter().for_each(|&floor| self.meet(floor, floors[floor].place, number));
        let (owned, mut tried) = (self.waiting.len(), 0);
        while let Some(&floor) = self.waiting.get(tried) {
            let (own, is_owner) = (&floors[floor], tried < owned);
            tried += 1;
            let offset = start.to(own.cell().centre());
            let (past, beside) =
                ((offset.dot(way) - length / 2.0).abs() - length / 2.0, offset.dot(way.leftward()).abs());
            let squared = |margin: f64| (past + margin).max(0.0).powi(2) + (beside + margin).max(0.0).powi(2);
            if squared(-half) > (self.reach + STAND_OFF).powi(2) && !is_owner {
                continue;
            }
            let shuts = !barrier.can_be_jumped && squared(half) < self.reach * self.reach;
            if shuts {
                self.is_shut[floor as usize].store(true, Relaxed);
            }
            // A floor that another barrier has shut already would only be dropped later.
            if is_owner || !self.is_shut[floor as usize].load(Relaxed) {
                self.near.push((floor, number));
            }
            for (next, (dx, dy)) in own
                .next
                .into_iter()
                .zip([(1, 0), (0, 1), (-1, 0), (0, -1)])
                .filter(|(next, _)| *next != NO_FLOOR)
            {
                self.meet(
                    next,
                    [own.place[0].wrapping_add_signed(dx), own.place[1].wrapping_add_signed(dy)],
                    number,
                );
            }
            floors.forks_of(floor).iter().for_each(|fork| self.meet(fork.to, floors[fork.to].place, number));
        }
        tried
    }
}
