//! Spreads a barrier over the floors that are near it, by their joins. Lengths are in cells.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::trace::Rims;
use crate::backend::STAND_OFF;
use crate::error::Error;
use crate::geom::{Cell, Vec2};
use crate::surface::build::context::Workshop;
use crate::surface::geometry::barrier::Barrier;
use crate::surface::geometry::convex::HAIR;
use crate::surface::geometry::csr::Lists;
use crate::surface::heightfield::barrier_lists::Fences;
use crate::surface::heightfield::{Floor, FloorId, Floors, NO_FLOOR, mark};

/// What trying a barrier on a floor costs, in units of drawing work.
const SPREAD_WORK: usize = 4;
const SHARE_BARRIERS: usize = 256;

/// A barrier spreads from floor to floor, so that one under a bridge is nothing to those on it.
pub fn spread(floors: &mut Floors, rims: Rims, radius: f64, workshop: &Workshop) -> Result<Fences, Error> {
    let (Rims { barriers, owners, holes }, reach) = (rims, (radius - 2.0 * HAIR).max(HAIR));
    let is_shut: Vec<AtomicBool> = floors.all.iter().map(|floor| floor.is(mark::SHUT).into()).collect();
    // Only a character that has to get out of a shut floor asks what is on it.
    let matters = |floor: FloorId, number: u32| {
        !is_shut[floor as usize].load(Relaxed) || owners.get(number).contains(&floor)
    };
    let new_flood = || Flood::new(floors, reach, &is_shut);
    let shares = workshop.share_out_with((barriers.len(), SHARE_BARRIERS), new_flood, |share, flood| {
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
    Ok(Fences { radius, reach, barriers, near, holes })
}

/// A barrier's own axes: along it from its middle, and across it.
#[derive(Clone, Copy)]
struct Axes {
    middle: Vec2,
    /// A unit vector.
    way: Vec2,
    half_length: f64,
    /// No point of a cell is farther than this from its centre, on either axis.
    half_cell: f64,
}

impl Axes {
    fn new(Barrier { ends: [start, end], .. }: Barrier) -> Self {
        let way = start.to(end).unit().unwrap_or(Vec2::new(1.0, 0.0));
        let (half_length, half_cell) = (start.distance(end) / 2.0, (way.x.abs() + way.y.abs()) / 2.0);
        Self { middle: start.along(way, half_length), way, half_length, half_cell }
    }

    #[inline(always)]
    fn centre_of(self, cell: Cell) -> Vec2 {
        let offset = self.middle.to(cell.centre());
        Vec2::new(offset.dot(self.way), offset.dot(self.way.leftward()))
    }

    /// With a `sign` of -1, no point of the cell is nearer to the barrier, and with 1 none is farther.
    #[inline(always)]
    fn squared_distance(self, centre: Vec2, sign: f64) -> f64 {
        let squared = |length: f64| if length > 0.0 { length } else { 0.0 }.powi(2);
        let margin = sign * self.half_cell;
        squared(centre.x.abs() + (margin - self.half_length)) + squared(centre.y.abs() + margin)
    }
}

pub struct Flood<'a> {
    floors: &'a Floors,
    reach: f64,
    /// Set for the floors that are wholly within one barrier's reach.
    is_shut: &'a [AtomicBool],
    /// Each other floor that is near a barrier, and each that one lies on, with the barrier's number.
    pub near: Vec<(FloorId, u32)>,
    visits: Visits,
}

/// The floors that a barrier has come to.
struct Visits {
    /// Of `seen`, in cells. It is a power of two.
    side: usize,
    /// For each cell, the first floor that was come to there. It repeats over the grid, but no flood is that wide.
    seen: Vec<FloorId>,
    /// The floors of cells that it has come to on another floor before.
    seen_too: Vec<FloorId>,
    /// They come first, and then room for more.
    floors: Vec<FloorId>,
}

impl Visits {
    /// It may be past the end of `seen`.
    #[inline(always)]
    fn slot(&self, floor: &Floor) -> usize {
        usize::from(floor.place[1]) * self.side + usize::from(floor.place[0])
    }

    /// Adds the floors that are new after `count` others, and gives the new count. A branch on each would be guessed
    /// wrong half the time.
    #[inline(always)]
    fn add<const N: usize>(&mut self, mut count: usize, floors: [FloorId; N], slots: [usize; N]) -> usize {
        if self.floors.len() < count + N {
            self.floors.resize(2 * (count + N), NO_FLOOR);
        }
        let (seen, room) = (&mut self.seen[..], &mut self.floors[..]);
        for (floor, slot) in floors.into_iter().zip(slots) {
            let seen = &mut seen[slot & (seen.len() - 1)];
            let before = *seen;
            *seen = select_unpredictable(before == NO_FLOOR, floor, before);
            room[count] = floor;
            count += usize::from(*seen != before);
            let clashes = select_unpredictable(floor == NO_FLOOR, floor, *seen) != floor;
            if clashes && !self.seen_too.contains(&floor) {
                self.seen_too.push(floor);
                count += 1;
            }
        }
        count
    }
}

impl<'a> Flood<'a> {
    pub fn new(floors: &'a Floors, reach: f64, is_shut: &'a [AtomicBool]) -> Self {
        let side = (2 * reach as usize + 14).next_power_of_two();
        let visits =
            Visits { side, seen: vec![NO_FLOOR; side * side], seen_too: Vec::new(), floors: Vec::new() };
        Self { floors, reach, is_shut, near: Vec::new(), visits }
    }

    /// Gives how many floors it tried.
    pub fn spread(&mut self, number: u32, barrier: Barrier, owners: &[FloorId]) -> usize {
        let (Self { floors, reach, is_shut, near, visits }, axes) = (self, Axes::new(barrier));
        let (near_limit, nowhere) = ((*reach + STAND_OFF).powi(2), AtomicBool::new(false));
        let shut_limit = if barrier.can_be_jumped { 0.0 } else { reach.powi(2) };
        let add_one =
            |visits: &mut Visits, count, floor| visits.add(count, [floor], [visits.slot(&floors[floor])]);
        let owned = owners.iter().fold(0, |count, &floor| add_one(visits, count, floor));
        let (mut tried, mut count) = (0, owned);
        while tried < count {
            let (floor, is_owner) = (visits.floors[tried], tried < owned);
            tried += 1;
            let (own, is_shut) = (&floors[floor], &is_shut[floor as usize]);
            let centre = axes.centre_of(own.cell());
            if axes.squared_distance(centre, -1.0) > near_limit && !is_owner {
                continue;
            }
            let shuts = axes.squared_distance(centre, 1.0) < shut_limit;
            // A floor that is shut would only be dropped later.
            let kept = near.len() + usize::from(is_owner | !(shuts | is_shut.load(Relaxed)));
            near.push((floor, number));
            near.truncate(kept);
            select_unpredictable(shuts, is_shut, &nowhere).store(true, Relaxed);
            let (slot, side) = (visits.slot(own), visits.side);
            count = visits.add(
                count,
                own.next,
                [slot + 1, slot + side, slot.wrapping_sub(1), slot.wrapping_sub(side)],
            );
            count = floors.forks_of(floor).iter().fold(count, |count, fork| add_one(visits, count, fork.to));
        }
        for &floor in &visits.floors[..tried] {
            let slot = visits.slot(&floors[floor]) & (visits.seen.len() - 1);
            visits.seen[slot] = NO_FLOOR;
        }
        visits.seen_too.clear();
        tried
    }
}
