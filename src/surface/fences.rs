//! For each floor, the barriers that are near enough to matter there.

use std::collections::BTreeMap;

use super::barrier::{Barrier, Hit, Ray};
use super::convex::HAIR;
use super::floors::{FloorId, Floors, mark, of_floor};
use super::lists::Lists;
use super::rims::Rims;
use super::workshop::Workshop;
use crate::error::Error;
use crate::footing::STAND_OFF;
use crate::geom::{Cell, Extent, Vec2, edges};

/// What trying a barrier on a floor costs, in units of drawing work.
const SPREAD_WORK: usize = 4;
const SHARE_BARRIERS: usize = 2048;

#[derive(Debug)]
pub struct Fences {
    /// The profile's, in cells.
    pub radius: f64,
    /// A point nearer than this to a barrier is not legal. It is the radius, but allows for rounding and is never 0.
    pub reach: f64,
    barriers: Vec<Barrier>,
    near: Lists<u32>,
    holes: Vec<(FloorId, Box<[Vec2]>)>,
}

/// What spreading some of the barriers found.
#[derive(Default)]
struct Spread {
    near: Vec<(FloorId, u32)>,
    /// Floors that are wholly within one's reach.
    shut: Bits,
}

impl Fences {
    /// A barrier spreads from floor to floor, so that one under a bridge is nothing to those on it.
    pub fn new(floors: &mut Floors, rims: Rims, radius: f64, workshop: &Workshop) -> Result<Self, Error> {
        let (Rims { barriers, mut holes }, reach) = (rims, (radius - 2.0 * HAIR).max(HAIR));
        let shares = workshop.share_out(barriers.len(), SHARE_BARRIERS, |share| {
            let (mut spread, mut flood) = (Spread::default(), Flood::new(reach));
            for number in share {
                workshop.spend(
                    SPREAD_WORK * flood.spread(floors, number as u32, barriers[number], &mut spread),
                )?;
            }
            Ok(spread)
        })?;
        for floor in shares.iter().flat_map(|share| share.shut.iter()) {
            floors.all[floor as usize].marks |= mark::SHUT;
        }
        // Only a character that has to get out of a shut floor asks what is on it.
        let matters = |&&(floor, number): &&(FloorId, u32)| {
            !floors[floor].is(mark::SHUT) || barriers[number as usize].0 == floor
        };
        let near = Lists::gathered(
            floors.all.len(),
            shares.iter().flat_map(|share| &share.near).filter(matters).copied(),
        );
        for (floor, number) in floors.all.iter_mut().zip(0..) {
            floor.marks |= if near.get(number).is_empty() { 0 } else { mark::FRINGE };
        }
        holes.shrink_to_fit();
        Ok(Self {
            radius,
            reach,
            barriers: barriers.iter().map(|&(_, barrier)| barrier).collect(),
            near,
            holes,
        })
    }

    #[inline(always)]
    pub fn near(&self, floor: FloorId) -> impl ExactSizeIterator<Item = &Barrier> {
        self.near.get(floor).iter().map(|&number| &self.barriers[number as usize])
    }

    #[inline(always)]
    pub fn hit(&self, floor: FloorId, ray: &Ray, reach: f64, is_jump: bool) -> Option<Hit> {
        let mut first = None;
        for barrier in self.near(floor) {
            if let hit @ Some(_) = ray.hit_segment(barrier.ends, reach)
                && !(is_jump && barrier.can_be_jumped)
            {
                first = Hit::earlier(first, hit);
            }
        }
        first
    }

    /// Whether a point of the floor's cell is ground that the profile can enter, whatever its radius.
    #[inline]
    pub fn is_ground(&self, floors: &Floors, floor: FloorId, point: Vec2) -> bool {
        let is_in =
            |hole: &[Vec2]| edges(hole).all(|(a, b)| a.to(b).leftward().dot(a.to(point)) >= -HAIR * HAIR);
        let is_in_a_hole = || of_floor(&self.holes, floor, |hole| hole.0).iter().any(|(_, hole)| is_in(hole));
        !(floors[floor].is(mark::BARRED) || (floors[floor].is(mark::FRINGE) && is_in_a_hole()))
    }

    #[inline]
    pub fn allow(&self, floors: &Floors, floor: FloorId, point: Vec2) -> bool {
        !floors[floor].is(mark::SHUT)
            && (!floors[floor].is(mark::FRINGE)
                || self.near(floor).all(|barrier| barrier.distance(point) >= self.reach))
            && self.is_ground(floors, floor, point)
    }

    pub fn size_in_bytes(&self) -> usize {
        let holes: usize = self.holes.iter().map(|hole| size_of_val(hole) + size_of_val(&*hole.1)).sum();
        size_of_val(&*self.barriers) + self.near.size_in_bytes() + holes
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

/// A set of floors whose numbers are close together.
#[derive(Default)]
struct Bits(BTreeMap<u32, u64>);

impl Bits {
    fn insert(&mut self, floor: FloorId) {
        *self.0.entry(floor / 64).or_default() |= 1 << (floor % 64);
    }

    fn iter(&self) -> impl Iterator<Item = FloorId> {
        self.0.iter().flat_map(|(word, bits)| {
            (0..64).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| word * 64 + bit)
        })
    }
}

struct Flood {
    reach: f64,
    /// How many cells it may go each way.
    margin: i32,
    /// For each cell round the barrier's own, the number of the last barrier that came there, and on which floor.
    seen: Vec<(u32, FloorId)>,
    /// The floors of cells that it has come to on another floor before.
    seen_too: Vec<FloorId>,
    waiting: Vec<FloorId>,
}

impl Flood {
    fn new(reach: f64) -> Self {
        let margin = (reach + STAND_OFF) as i32 + 2;
        let seen = vec![(u32::MAX, 0); (2 * margin as usize + 1).pow(2)];
        Self { reach, margin, seen, seen_too: Vec::new(), waiting: Vec::new() }
    }

    /// Gives how many floors it tried.
    fn spread(
        &mut self,
        floors: &Floors,
        number: u32,
        (own, barrier): (FloorId, Barrier),
        found: &mut Spread,
    ) -> usize {
        let (home, wanted, mut tried) = (floors[own].cell(), self.reach + STAND_OFF, 0);
        self.seen_too.clear();
        self.waiting.push(own);
        while let Some(floor) = self.waiting.pop() {
            let cell = floors[floor].cell();
            let slot =
                (cell.y - home.y + self.margin) * (2 * self.margin + 1) + cell.x - home.x + self.margin;
            match &mut self.seen[slot as usize] {
                (last, first) if *last == number && (*first == floor || self.seen_too.contains(&floor)) => {
                    continue;
                }
                (last, _) if *last == number => self.seen_too.push(floor),
                seen => *seen = (number, floor),
            }
            tried += 1;
            // No point of a cell is farther than this from its centre.
            let (distance, leeway) = (barrier.distance(cell.centre()), std::f64::consts::FRAC_1_SQRT_2);
            let to_corners = || square(cell).corners().into_iter().map(|corner| barrier.distance(corner));
            let to_ends = barrier.ends.into_iter().map(|end| distance_to(square(cell), end));
            if floor != own
                && distance > wanted + 0.5
                && (distance > wanted + leeway || to_corners().chain(to_ends).all(|gap| gap > wanted))
            {
                continue;
            }
            let shuts = !barrier.can_be_jumped
                && distance < self.reach
                && (distance + leeway < self.reach || to_corners().all(|gap| gap < self.reach));
            if shuts {
                found.shut.insert(floor);
            }
            if !shuts || floor == own {
                found.near.push((floor, number));
            }
            self.waiting.extend(floors.beside(floor));
        }
        tried
    }
}
