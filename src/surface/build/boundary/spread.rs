//! Lists each barrier on the floors that are near it, by a breadth-first flood over their joins. Lengths are in
//! cells.
//!
//! A barrier is near a point only if a short straight walk leads from one to the other. A flood that comes to just one
//! floor in each cell has found those floors. One that comes to two may have wound round a spiral stair to the storey
//! above, so it is done again, and each floor must then show by a ray that it leads to the barrier.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::trace::Contours;
use crate::backend::STAND_OFF;
use crate::error::Error;
use crate::geom::{Cell, Vec2};
use crate::surface::build::context::BuildContext;
use crate::surface::geometry::barrier::{Barrier, Ray};
use crate::surface::geometry::clearance::Clearance;
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::barrier_lists::BarrierLists;
use crate::surface::heightfield::{Floor, FloorId, Heightfield, NO_FLOOR, mark};

/// Trying a barrier on a floor costs this much, in units of `max_drawing_work`.
const SPREAD_WORK: usize = 4;
/// A thread takes this many barriers at a time.
const CHUNK_BARRIERS: usize = 256;

/// A floor casts up to this many rays at a barrier.
const RAYS: usize = 6;
/// With this bit, the number of a barrier stands for its margin.
const MARGIN: u32 = 1 << 31;

/// Returns the barrier lists, and marks the floors that are near a barrier or wholly within the radius of one. A
/// barrier spreads from floor to floor, so that one under a bridge does not affect the floors on the bridge.
pub fn spread(
    floors: &mut Heightfield,
    contours: Contours,
    clearance: Clearance,
    context: &BuildContext,
) -> Result<BarrierLists, Error> {
    let Contours { mut barriers, owners, holes } = contours;
    let is_shut: Vec<AtomicBool> = floors.all.iter().map(|floor| floor.is(mark::SHUT).into()).collect();
    // Only a character that has to get out of a shut floor asks what is on it.
    let matters = |floor: FloorId, number: u32| {
        !is_shut[floor as usize].load(Relaxed) || (number < MARGIN && owners.get(number).contains(&floor))
    };
    let new_spreader = || Spreader::new(floors, clearance, &is_shut);
    let chunks =
        context.map_chunks_with((barriers.len(), CHUNK_BARRIERS), new_spreader, |chunk, spreader| {
            let mut work = 0;
            for number in chunk.map(|number| number as u32) {
                work += SPREAD_WORK * spreader.spread(number, barriers[number as usize], owners.get(number));
                if work > 1 << 16 {
                    context.spend(std::mem::take(&mut work))?;
                }
            }
            spreader.near.retain(|&(floor, number)| matters(floor, number));
            context.spend(work).map(|()| spreader.near.split_off(0))
        })?;
    let mut pairs = chunks.concat();
    pairs.retain(|&(floor, number)| matters(floor, number));
    for (_, number) in pairs.iter_mut().filter(|(_, number)| *number >= MARGIN) {
        let original = barriers[(std::mem::replace(number, barriers.len() as u32) - MARGIN) as usize];
        barriers.push(Barrier { is_margin: true, ..original });
    }
    let near = Csr::from_pairs(floors.all.len(), pairs.iter().copied());
    for ((floor, is_shut), number) in floors.all.iter_mut().zip(is_shut).zip(0..) {
        floor.marks |= u16::from(is_shut.into_inner()) * mark::SHUT
            + u16::from(!near.get(number).is_empty()) * mark::NEAR_BARRIER;
    }
    Ok(BarrierLists { clearance, all: barriers, near, holes })
}

/// A barrier's own axes: along it from its middle, and across it.
#[derive(Clone, Copy)]
struct Axes {
    middle: Vec2,
    /// The unit vector along the barrier.
    way: Vec2,
    half_length: f64,
    /// No point of a cell is farther than this from its centre, on either axis.
    half_cell: f64,
}

impl Axes {
    fn new(Barrier { ends: [start, end], .. }: Barrier) -> Self {
        let way = start.to(end).unit().unwrap_or(Vec2::new(1.0, 0.0));
        let half_length = start.distance(end) / 2.0;
        let half_cell = (way.x.abs() + way.y.abs()) / 2.0;
        Self { middle: start.along(way, half_length), way, half_length, half_cell }
    }

    /// Returns a cell's centre in these axes.
    #[inline(always)]
    fn centre_of(self, cell: Cell) -> Vec2 {
        let offset = self.middle.to(cell.centre());
        Vec2::new(offset.dot(self.way), offset.dot(self.way.leftward()))
    }

    /// Returns a bound on the squared distance from the barrier to the points of the cell round `centre`: a lower
    /// bound if `sign` is -1, and an upper bound if it is 1.
    #[inline(always)]
    fn squared_distance(self, centre: Vec2, sign: f64) -> f64 {
        let squared = |length: f64| if length > 0.0 { length } else { 0.0 }.powi(2);
        let margin = sign * self.half_cell;
        squared(centre.x.abs() + (margin - self.half_length)) + squared(centre.y.abs() + margin)
    }
}

/// Spreads one barrier at a time. Its memory is reused from barrier to barrier.
pub struct Spreader<'a> {
    floors: &'a Heightfield,
    clearance: Clearance,
    /// Whether each floor is shut. The threads set it for the floors that are wholly within one barrier's clearance.
    is_shut: &'a [AtomicBool],
    /// Pairs of a floor and the number of a barrier that is near it. A shut floor needs only the barriers that lie on
    /// it.
    pub near: Vec<(FloorId, u32)>,
    /// The floors that are wholly within the clearance of the barrier that is being spread.
    covered: Vec<FloorId>,
    visits: Visits,
}

/// The queue and the visited set of one barrier's flood.
struct Visits {
    /// The width and height of `seen`, in cells. It is a power of two.
    side: usize,
    /// The first floor that was visited in each cell. The table wraps round over the grid, but no flood is that wide.
    seen: Vec<FloorId>,
    /// The visited floors whose slot in `seen` another floor had taken.
    seen_too: Vec<FloorId>,
    /// The visited floors in order, followed by room for more.
    floors: Vec<FloorId>,
}

impl Visits {
    /// Returns the index of a floor's cell in `seen`, before it is wrapped to that table's length.
    #[inline(always)]
    fn slot(&self, floor: &Floor) -> usize {
        usize::from(floor.coords[1]) * self.side + usize::from(floor.coords[0])
    }

    /// Appends those of `floors` that are new to the `count` already visited, and returns the new count. It avoids a
    /// branch on each, which would be mispredicted half the time.
    #[inline(always)]
    fn add<const N: usize>(&mut self, mut count: usize, floors: [FloorId; N], slots: [usize; N]) -> usize {
        if self.floors.len() < count + N {
            self.floors.resize(2 * (count + N), NO_FLOOR);
        }
        let seen = &mut self.seen[..];
        let room = &mut self.floors[..];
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

impl<'a> Spreader<'a> {
    pub fn new(floors: &'a Heightfield, clearance: Clearance, is_shut: &'a [AtomicBool]) -> Self {
        let side = (2 * clearance.safe as usize + 14).next_power_of_two();
        let visits =
            Visits { side, seen: vec![NO_FLOOR; side * side], seen_too: Vec::new(), floors: Vec::new() };
        Self { floors, clearance, is_shut, near: Vec::new(), covered: Vec::new(), visits }
    }

    /// Floods from the floors that a barrier lies on, adds to `near`, and returns how many floors it tried.
    pub fn spread(&mut self, number: u32, barrier: Barrier, owners: &[FloorId]) -> usize {
        let first = self.near.len();
        let (mut tried, met_two_floors) = self.flood::<false>(number, barrier, owners);
        if met_two_floors {
            self.near.truncate(first);
            self.covered.clear();
            tried += RAYS * self.flood::<true>(number, barrier, owners).0;
        }
        self.covered.drain(..).for_each(|floor| self.is_shut[floor as usize].store(true, Relaxed));
        tried
    }

    /// Floods as far as the clearance from a barrier. Returns how many floors it tried, and whether it came to two in one
    /// cell, at which it gives up unless it casts rays.
    #[inline(always)]
    fn flood<const CASTS_RAYS: bool>(
        &mut self,
        number: u32,
        barrier: Barrier,
        owners: &[FloorId],
    ) -> (usize, bool) {
        let axes = Axes::new(barrier);
        let Self { floors, clearance, is_shut, near, covered, visits } = self;
        let near_limit = (clearance.safe + STAND_OFF).powi(2);
        let shut_limit = if barrier.can_be_jumped { 0.0 } else { clearance.legal.powi(2) };
        let add_one =
            |visits: &mut Visits, count, floor| visits.add(count, [floor], [visits.slot(&floors[floor])]);
        let owned = owners.iter().fold(0, |count, &floor| add_one(visits, count, floor));
        let mut tried = 0;
        let mut count = owned;
        while tried < count && (CASTS_RAYS || visits.seen_too.is_empty()) {
            let floor = visits.floors[tried];
            let is_owner = tried < owned;
            tried += 1;
            let own = &floors[floor];
            let centre = axes.centre_of(own.cell());
            if axes.squared_distance(centre, -1.0) > near_limit && !is_owner {
                continue;
            }
            if CASTS_RAYS && !is_owner && is_on_another_storey(floors, floor, barrier, owners) {
                near.push((floor, number | MARGIN));
                continue;
            }
            let shuts = axes.squared_distance(centre, 1.0) < shut_limit;
            // A floor that is shut would only be dropped later.
            let is_kept = is_owner | !(shuts | is_shut[floor as usize].load(Relaxed));
            push_if(is_kept, near, (floor, number));
            push_if(shuts, covered, floor);
            let slot = visits.slot(own);
            let side = visits.side;
            count = visits.add(
                count,
                own.next,
                [slot + 1, slot + side, slot.wrapping_sub(1), slot.wrapping_sub(side)],
            );
            count = floors.forks_of(floor).iter().fold(count, |count, fork| add_one(visits, count, fork.to));
        }
        for &floor in &visits.floors[..count] {
            let slot = visits.slot(&floors[floor]) & (visits.seen.len() - 1);
            visits.seen[slot] = NO_FLOOR;
        }
        (tried, visits.seen_too.drain(..).count() > 0)
    }
}

/// Whether straight walks from a floor to a barrier end over or under it, and none on one of the floors that it lies on.
fn is_on_another_storey(floors: &Heightfield, floor: FloorId, barrier: Barrier, owners: &[FloorId]) -> bool {
    const INSET: f64 = 1e-3;
    let [a, b] = barrier.ends;
    let centre = floors[floor].cell().centre();
    let in_cell = |point: Vec2| {
        let offset = centre.to(point);
        let [x, y] = [offset.x, offset.y].map(|offset| offset.clamp(INSET - 0.5, 0.5 - INSET));
        centre.along(Vec2::new(x, y), 1.0)
    };
    let corners =
        [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| centre.along(Vec2::new(x, y), 1.0));
    let mut has_missed = false;
    let starts: [Vec2; RAYS] =
        [centre, centre.nearest_on(a, b), corners[0], corners[1], corners[2], corners[3]];
    for start in starts.map(in_cell) {
        // The ray goes a little past the barrier, which may lie along the far side of its cell.
        let to_barrier = Ray::new(start, start.nearest_on(a, b));
        let mut has_arrived = false;
        let ray = Ray::new(start, to_barrier.at(to_barrier.length + INSET));
        let _ = floors.traverse(floor, &ray, |crossed, _, leave| {
            if leave >= to_barrier.length - INSET {
                has_arrived |= owners.contains(&crossed);
                has_missed |= owners.iter().any(|&owner| floors[owner].coords == floors[crossed].coords);
            }
            Ok(())
        });
        if has_arrived {
            return false;
        }
    }
    has_missed
}

/// Pushes without a branch, which would be mispredicted half the time.
#[inline(always)]
fn push_if<T>(is_wanted: bool, list: &mut Vec<T>, item: T) {
    let length = list.len() + usize::from(is_wanted);
    list.push(item);
    list.truncate(length);
}
