//! Snaps and drops.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::floors::FloorId;
use super::ground::{Ground, Place, Spot};
use super::pyramid::Seeker;
use super::walk::Care;
use crate::geom::{Cell, Vec2, Vec3};
use crate::meter::{Meter, Stopped};

/// An obstacle that covers more floors than this is no unit, and is left by the usual snap.
const MOST_FLOORS: usize = 1 << 14;

struct Nearest<'a, 'm, Accept> {
    ground: &'a Ground<'a>,
    point: Vec3,
    accept: Accept,
    best: Option<Place>,
    limit: f64,
    meter: &'a mut Meter<'m>,
}

impl<Accept: FnMut(FloorId, &mut Meter) -> Result<bool, Stopped>> Nearest<'_, '_, Accept> {
    fn offer(&mut self, place: Place) -> Result<(), Stopped> {
        let is_nearer =
            self.best.is_none_or(|best| self.point.compare_distances(place.point, best.point).is_lt());
        if is_nearer && (self.accept)(place.centre, self.meter)? {
            (self.best, self.limit) = (Some(place), self.point.distance(place.point));
        }
        Ok(())
    }
}

impl<Accept: FnMut(FloorId, &mut Meter) -> Result<bool, Stopped>> Seeker for Nearest<'_, '_, Accept> {
    type Stop = Stopped;

    fn limit(&self) -> f64 {
        self.limit
    }

    #[inline]
    fn consider(&mut self, floor: FloorId) -> Result<(), Stopped> {
        let plan = self.ground.floors.frame.centre(self.ground.floors[floor].cell());
        if self.point.plan().distance(plan) <= self.limit && self.ground.is_open(floor) {
            self.offer(self.ground.place_at_centre(floor))?;
        }
        self.meter.spend(4)
    }
}

impl Ground<'_> {
    /// Of the open centres, and the places straight above and below the point. `accept` judges a place by its centre,
    /// and need not be asked of regions whose sign is not in `signs`.
    pub(super) fn nearest_where(
        &self,
        point: Vec3,
        signs: u64,
        accept: impl FnMut(FloorId, &mut Meter) -> Result<bool, Stopped>,
        meter: &mut Meter,
    ) -> Result<Option<Place>, Stopped> {
        let mut nearest = Nearest { ground: self, point, accept, best: None, limit: f64::INFINITY, meter };
        self.places_at(point.plan()).try_for_each(|place| nearest.offer(place))?;
        self.level.pyramid.search(self.floors, point, signs, &mut nearest)?;
        Ok(nearest.best)
    }

    fn places_at(&self, plan: Vec2) -> impl Iterator<Item = Place> {
        let legal = self.ground_at(plan).filter(|&(spot, _)| self.allows(spot));
        legal.filter_map(move |(spot, height)| self.place_on(spot, Vec3::above(plan, height)))
    }

    pub(super) fn places_along_axes(&self, point: Vec3, meter: &mut Meter) -> Result<Vec<Place>, Stopped> {
        let (frame, mut places) = (&self.floors.frame, Vec::from_iter(self.places_at(point.plan())));
        let at = frame.in_cells(point.plan());
        let own = Cell::new(at.x.floor() as i32, at.y.floor() as i32);
        let row = (0..frame.columns).map(|x| (Cell::new(x, own.y), if x > own.x { 2 } else { 0 }));
        let column = (0..frame.rows).map(|y| (Cell::new(own.x, y), if y > own.y { 3 } else { 1 }));
        for (cell, back) in row.chain(column) {
            meter.spend(4)?;
            for floor in self.floors.in_cell(cell).filter(|&floor| self.is_open(floor)) {
                let before = self.floors[floor].next[back];
                let is_first = !self.floors[floor].can_step(back) || !self.is_step_free(floor, before);
                if is_first || cell.x.abs_diff(own.x).max(cell.y.abs_diff(own.y)) <= 1 {
                    let centre = frame.centre(cell);
                    let level = if back % 2 == 0 {
                        Vec2::new(centre.x, point.y)
                    } else {
                        Vec2::new(point.x, centre.y)
                    };
                    let level = self.places_at(level).find(|place| place.spot.floor == floor);
                    places.push(level.unwrap_or_else(|| self.place_at_centre(floor)));
                }
            }
        }
        Ok(places)
    }

    /// The nearest open centre that no wall or edge parts from a spot on the ground.
    pub(super) fn escape(&self, from: Spot, meter: &mut Meter) -> Result<Option<Vec3>, Stopped> {
        // The bits of positive doubles sort as the doubles do. Ties go as in any snap.
        let rank = |floor: FloorId| Reverse((from.at.distance(self.centre(floor).at).to_bits(), floor));
        let (mut queue, mut seen) = (BinaryHeap::from([rank(from.floor)]), HashSet::from([from.floor]));
        while seen.len() < MOST_FLOORS
            && let Some(Reverse((distance, floor))) = queue.pop()
        {
            meter.spend(64 + f64::from_bits(distance) as usize)?;
            if self.is_open(floor) && self.gets_to(from, self.centre(floor), Care::Escape) {
                return Ok(Some(self.in_world(self.centre(floor))));
            }
            queue.extend(self.floors.beside(floor).filter(|&next| seen.insert(next)).map(rank));
        }
        Ok(None)
    }

    /// A thing does not fall through a floor for being too near its edge, or for landing on a unit.
    pub(super) fn landing(&self, point: Vec3, meter: &mut Meter) -> Result<Option<Vec3>, Stopped> {
        let own = self.under(point);
        let below =
            self.ground_at(point.plan()).rev().filter(|&(_, height)| height < point.z - self.leeway());
        for (spot, height) in own.into_iter().chain(below) {
            let landing =
                if self.allows(spot) { Some(Vec3 { z: height, ..point }) } else { self.escape(spot, meter)? };
            if landing.is_some() {
                return Ok(landing);
            }
        }
        Ok(None)
    }
}
