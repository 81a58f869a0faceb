//! Finds legal points near a given one: for snapping, for getting out of an obstacle, and for dropping to the ground.

use std::f64::consts::TAU;

use smallvec::SmallVec;

use super::raycast::CollisionFilter;
use crate::backend::STAND_OFF;
use crate::geom::{Cell, Vec2, Vec3};
use crate::search::nearest_first;
use crate::sort::SharedSort;
use crate::surface::geometry::barrier::Ray;
use crate::surface::ground::{Ground, Place, Spot};
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::quadtree::{NearestQuery, region_bit};
use crate::watchdog::{Interrupted, Watchdog};

/// An escape tries at most this many floors. An obstacle that covers more is no unit, and is left by the usual snap.
const MOST_FLOORS: usize = 1 << 14;

/// From under a wall or a low roof, a place on the same storey is looked for within this many cells.
const WIDEST_COVER: f64 = 64.0;
/// A nudge is tried in this many directions.
const DIRECTIONS: u32 = 32;

/// A search for the nearest place to a world point whose centre `accept` allows.
struct Nearest<'a, 'm, Accept> {
    ground: &'a Ground<'a>,
    point: Vec3,
    /// The centres of other regions than these are not offered.
    region_bits: u64,
    accept: Accept,
    best: Option<Place>,
    limit: f64,
    watchdog: &'a mut Watchdog<'m>,
}

impl<Accept: FnMut(FloorId, &mut Watchdog) -> Result<bool, Interrupted>> Nearest<'_, '_, Accept> {
    fn offer(&mut self, place: Place) -> Result<(), Interrupted> {
        let is_nearer = self.best.map_or(self.point.distance(place.point) <= self.limit, |best| {
            self.point.compare_distances(place.point, best.point).is_lt()
        });
        if is_nearer && (self.accept)(place.centre, self.watchdog)? {
            (self.best, self.limit) = (Some(place), self.point.distance(place.point));
        }
        Ok(())
    }
}

impl<Accept: FnMut(FloorId, &mut Watchdog) -> Result<bool, Interrupted>> NearestQuery
    for Nearest<'_, '_, Accept>
{
    type Error = Interrupted;

    fn limit(&self) -> f64 {
        self.limit
    }

    #[inline]
    fn consider(&mut self, floor: FloorId) -> Result<(), Interrupted> {
        let floors = &self.ground.floors;
        let is_wanted = self.point.plan().distance(floors.frame.centre(floors.cell(floor))) <= self.limit
            && floors[floor].marks & (mark::OPEN | mark::MIDDLE) == mark::OPEN
            && (self.region_bits == u64::MAX
                || region_bit(self.ground.region(floor)) & self.region_bits != 0);
        if is_wanted && self.ground.is_open(floor) {
            self.offer(self.ground.place_at_centre(floor))?;
        }
        self.watchdog.spend(4)
    }
}

impl Ground<'_> {
    /// Returns the nearest to a world point of the open centres and the places straight above and below it. `accept`
    /// judges a place by its centre, and the result is `None` if it takes none. Regions that are not in `region_bits`
    /// may be skipped.
    pub fn nearest_where(
        &self,
        point: Vec3,
        region_bits: u64,
        accept: impl FnMut(FloorId, &mut Watchdog) -> Result<bool, Interrupted>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let mut nearest =
            Nearest { ground: self, point, region_bits, accept, best: None, limit: f64::INFINITY, watchdog };
        self.places_at(point.plan()).try_for_each(|place| nearest.offer(place))?;
        self.surface.quadtree.search(&self.floors, point, region_bits, &mut nearest)?;
        Ok(nearest.best)
    }

    /// Does the same as [`Self::nearest_where`] if `accept` is known to take no centre but those of `floors`.
    pub fn nearest_among(
        &self,
        (point, floors): (Vec3, &[FloorId]),
        accept: impl FnMut(FloorId, &mut Watchdog) -> Result<bool, Interrupted>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let mut nearest = Nearest {
            ground: self,
            point,
            region_bits: u64::MAX,
            accept,
            best: None,
            limit: f64::INFINITY,
            watchdog,
        };
        self.places_at(point.plan()).try_for_each(|place| nearest.offer(place))?;
        floors.iter().try_for_each(|&floor| nearest.consider(floor))?;
        Ok(nearest.best)
    }

    /// Lists the places at a world position, one for each floor that has one there.
    fn places_at(&self, plan: Vec2) -> impl Iterator<Item = Place> {
        let legal = self.ground_at(plan).filter(|&(spot, _)| self.allows(spot));
        legal.filter_map(move |(spot, height)| self.place_on(spot, Vec3::above(plan, height)))
    }

    /// Returns the places above and below a world point, and those at which its row and its column, followed outward,
    /// first meet each stretch of open floors.
    pub fn places_along_axes(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Vec<Place>, Interrupted> {
        let frame = &self.floors.frame;
        let mut places = Vec::from_iter(self.places_at(point.plan()));
        let at = frame.in_cells(point.plan());
        let own = Cell::new(at.x.floor() as i32, at.y.floor() as i32);
        let row = (0..frame.columns).map(|x| (Cell::new(x, own.y), if x > own.x { 2 } else { 0 }));
        let column = (0..frame.rows).map(|y| (Cell::new(own.x, y), if y > own.y { 3 } else { 1 }));
        for (cell, back) in row.chain(column) {
            watchdog.spend(4)?;
            for floor in self.floors.in_cell(cell).filter(|&floor| self.is_open(floor)) {
                let before = self.floors.next(floor, back);
                let is_first = !self.floors[floor].can_step(back) || !self.is_step_free(floor, before);
                if is_first || cell.x.abs_diff(own.x).max(cell.y.abs_diff(own.y)) <= 1 {
                    let centre = frame.centre(cell);
                    let on_axis = if back % 2 == 0 {
                        Vec2::new(centre.x, point.y)
                    } else {
                        Vec2::new(point.x, centre.y)
                    };
                    let on_axis = self
                        .places_at(on_axis)
                        .find(|place| place.spot.floor == floor && self.is_safe(place.spot));
                    places.push(on_axis.unwrap_or_else(|| self.place_at_centre(floor)));
                }
            }
        }
        Ok(places)
    }

    /// Lists the nodes on at most `most` floors, by a flood from a spot's own, roughly the nearest first. They need not
    /// be open. The flood enters no floor that has one of the marks in `avoid`.
    pub fn nodes_around(&self, from: Spot, most: usize, avoid: u16) -> impl Iterator<Item = FloorId> {
        let distance = move |floor: FloorId| from.at.distance(self.centre(floor).at);
        // Each floor comes with its key, so that ties do not depend on how floors are numbered.
        let keyed = move |floor: FloorId| (self.floors.key(floor), floor);
        let beside = move |(_, floor)| {
            self.floors.beside(floor).filter(move |&next| !self.floors[next].is(avoid)).map(keyed)
        };
        nearest_first(keyed(from.floor), move |(_, floor)| distance(floor), beside).take(most).flat_map(
            move |(_, floor)| {
                let mut nodes: SmallVec<[FloorId; 4]> =
                    self.floors.middles_on(floor).chain([floor]).collect();
                nodes.shared_sort_by_float(|&node| distance(node));
                nodes
            },
        )
    }

    /// Returns the nearest open node that no wall or edge parts from a spot, as a world point. Returns `None` if
    /// there is none among [`MOST_FLOORS`].
    fn escape(&self, from: Spot, watchdog: &mut Watchdog) -> Result<Option<Vec3>, Interrupted> {
        for node in self.nodes_around(from, MOST_FLOORS, 0) {
            let centre = self.centre(node);
            watchdog.spend(64 + from.at.distance(centre.at) as usize)?;
            if self.is_open(node) && self.is_ray_clear(from, centre, CollisionFilter::Escape) {
                return Ok(Some(self.in_world(centre)));
            }
        }
        Ok(None)
    }

    /// Returns a legal world point that is about as near as any to a spot on the ground, or `None` if it finds none
    /// within the radius and a cell.
    pub fn nudge(&self, from: Spot) -> Option<Vec3> {
        let distances = std::iter::successors(Some(2.0 * STAND_OFF), |distance| Some(distance * 1.25));
        let mut rings = distances.take_while(|&distance| distance <= self.clearance().radius + 1.0);
        rings.find_map(|distance| {
            // Of an arc of legal points, the middle is the way straight out.
            let toward = |way: Vec2| {
                let at = from.at.along(way, distance);
                let floor = self.floor_at_end(from.floor, &Ray::new(from.at, at), CollisionFilter::Escape)?;
                Some(Spot { floor, at }).filter(|&spot| self.is_safe(spot))
            };
            let ways = (0..DIRECTIONS)
                .map(|way| Vec2::new(1.0, 0.0).turned(f64::from(way) * TAU / f64::from(DIRECTIONS)));
            let open: Vec<Vec2> = ways.filter(|&way| toward(way).is_some()).collect();
            let middle = open.iter().fold(Vec2::new(0.0, 0.0), |sum, &way| sum.along(way, 1.0)).unit();
            middle.and_then(toward).or_else(|| toward(*open.first()?)).map(|spot| self.in_world(spot))
        })
    }

    /// Returns the nearest open centre on the same storey as a world point on covered ground, or `None` if there is
    /// none within [`WIDEST_COVER`].
    fn beside_cover(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Option<Vec3>, Interrupted> {
        let accept = |floor: FloorId, _: &mut Watchdog| {
            Ok((self.floors.centre_height(floor) - point.z).abs() <= self.leeway(point.z))
        };
        let limit = WIDEST_COVER * self.floors.frame.cell_size;
        let mut nearest =
            Nearest { ground: self, point, region_bits: u64::MAX, accept, best: None, limit, watchdog };
        self.surface.quadtree.search(&self.floors, point, u64::MAX, &mut nearest)?;
        Ok(nearest.best.map(|place| place.point))
    }

    /// Returns where a route can start, on the same storey, from a world point that is on the ground but not legal.
    /// Returns `None` if the point is not on the ground, or nothing legal is near.
    pub fn place_beside(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Option<Vec3>, Interrupted> {
        let is_covered = || {
            self.floors
                .covered_at(self.floors.frame.in_cells(point.plan()))
                .any(|height| (height - point.z).abs() <= self.leeway(point.z))
        };
        match self.under(point) {
            Some((spot, _)) => self.escape(spot, watchdog),
            None if is_covered() => self.beside_cover(point, watchdog),
            None => Ok(None),
        }
    }

    /// Returns the legal point at which something dropped from a world point comes to rest, or `None` if there is
    /// none. A thing does not fall through a floor for being too near its edge, for landing on a unit, or for being
    /// under a table: it is moved aside.
    pub fn landing(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Option<Vec3>, Interrupted> {
        let covered = self.floors.covered_at(self.floors.frame.in_cells(point.plan()));
        // Covered ground is known only roughly, so open ground that is nearly as high comes before it.
        let mut below: Vec<(f64, f64, Option<Spot>)> = (self
            .ground_at(point.plan())
            .map(|(spot, height)| (height + self.leeway(point.z), height, Some(spot))))
        .chain(covered.map(|height| (height, height, None)))
        .filter(|&(_, height, _)| height <= point.z + self.leeway(point.z))
        .collect();
        below.shared_sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, z, spot) in below {
            let landing = match spot {
                Some(spot) if self.allows(spot) => Some(Vec3 { z, ..point }),
                Some(spot) => {
                    self.nudge(spot).map_or_else(|| self.escape(spot, watchdog), |near| Ok(Some(near)))?
                }
                None => self.beside_cover(Vec3 { z, ..point }, watchdog)?,
            };
            if landing.is_some() {
                return Ok(landing);
            }
        }
        Ok(None)
    }
}
