//! Moves a point onto the boxes, and a little way in from their walls.

use std::f64::consts::FRAC_PI_8;

use super::ground::{Ground, Place};
use super::navmesh::lattice::{Lattice, LatticePoint};
use super::navmesh::locate::Location;
use crate::backend::Backend;
use crate::geom::{Extent, Vec2};
use crate::mesh::navmesh::NONE;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// A point is moved at most this many clearances out of a sharp corner.
const DEEPEST_INSET: f64 = 4.0;
/// It is moved up to this many clearances if it would otherwise lack the margin.
pub const FARTHEST_FOR_MARGIN: f64 = 64.0;
/// The search for a way out gives up after this many boxes. If they are all out of sight, the character is
/// too far from legal ground.
const MOST_BOXES_TRIED: usize = 256;
/// Distances that differ by no more than this many lattice units may do so only by rounding.
const TIE: f64 = 2.0;
/// Taking one box from the R-tree costs this much, in a watchdog's units.
const BOX_WORK: usize = 200;

impl Ground<'_> {
    /// Returns the nearest place in a box that `accept` passes, or `None` if it passes none.
    pub fn nearest_where(
        &self,
        point: Vec2,
        accept: impl Fn(u32) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        if let Some(place) = self.place(point).filter(|place| accept(place.location.polygon)) {
            return Ok(Some(place));
        }
        let at = self.mesh.lattice.to_lattice(point);
        self.nearest_accepted(at, |polygon| self.boxes.nearest_in(polygon, at), accept, watchdog)
    }

    /// Returns a place just inside the nearest corner of a box that `accept` passes, or `None` if it passes
    /// none.
    pub fn nearest_corner_where(
        &self,
        point: Vec2,
        accept: impl Fn(u32) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        // Any obstacle may bring a nearer corner.
        self.depend_on_everything();
        let boxes = self.boxes;
        let at = self.mesh.lattice.to_lattice(point);
        let corners =
            |polygon: u32| boxes.polygon(polygon).sides().map(|side| boxes.side(side).start.as_vec2());
        self.nearest_accepted(at, |polygon| at.nearest_of(corners(polygon)).unwrap_or(at), accept, watchdog)
    }

    /// Returns the nearest legal point that a character could walk straight to if it had no radius and there
    /// were no obstacles. Returns `None` if `point` is inside a wall, or no nearby box is in sight.
    pub fn nearest_in_sight(
        &self,
        point: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec2>, Interrupted> {
        let enterable = self.mesh.enterable.as_ref().unwrap_or(&self.mesh.boxes);
        let at = self.mesh.lattice.to_lattice(point);
        let Some(from) = enterable.locate(at) else { return Ok(None) };
        let mut candidates =
            self.boxes.nearest_first(at, |polygon| self.boxes.nearest_in(polygon, at)).take(MOST_BOXES_TRIED);
        while let Some((polygon, edge)) = candidates.next() {
            if let Some(place) = self.inset(polygon, edge, watchdog)?
                && enterable.raycast_to(from, place.location.at, watchdog)?.is_some()
            {
                self.depend_on_ties(at, at.distance(edge), candidates.map(|(_, other)| other));
                return Ok(Some(place.point));
            }
        }
        Ok(None)
    }

    /// Returns a place just inside the accepted box whose point, as `pick` chooses it, is nearest to `at`.
    /// Both points are in lattice units.
    fn nearest_accepted(
        &self,
        at: Vec2,
        pick: impl Fn(u32) -> Vec2,
        accept: impl Fn(u32) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let mut candidates = self.boxes.nearest_first(at, pick);
        while let Some((polygon, edge)) = candidates.next() {
            watchdog.spend(BOX_WORK)?;
            if accept(polygon)
                && let Some(place) = self.inset(polygon, edge, watchdog)?
            {
                self.depend_on_ties(at, at.distance(edge), candidates.map(|(_, other)| other));
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// Records that the answer depends on those of some points, the nearest first, that are as near to `at` as the chosen one.
    /// From the middle of a unit all its sides are, and cutting out another obstacle may round any of them nearer. All are in
    /// lattice units.
    fn depend_on_ties(&self, at: Vec2, distance: f64, points: impl Iterator<Item = Vec2>) {
        if self.dependencies.is_some() {
            for tie in points.take(MOST_BOXES_TRIED).take_while(|&point| at.distance(point) <= distance + TIE)
            {
                let point = self.mesh.lattice.to_world(LatticePoint::nearest_to(tie));
                self.depend_on(point, point);
            }
        }
    }

    /// Returns a place near `edge` that keeps the clearance from the walls if it can. `edge` is a point of
    /// the box, usually on its outline, in lattice units. Returns `None` if the ground there is too thin to stand on as
    /// 32-bit floats.
    fn inset(&self, polygon: u32, edge: Vec2, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        let boxes = self.boxes;
        let clearance = self.mesh.lattice.clearance;
        let sides = boxes.polygon(polygon).sides();
        let start = |side: u32| boxes.side(side).start.as_vec2();
        let distance = |side: u32| edge.distance(edge.nearest_on(start(side), start(boxes.next(side))));
        let corner = sides
            .clone()
            .min_by(|&a, &b| edge.distance(start(a)).total_cmp(&edge.distance(start(b))))
            .unwrap_or(sides.start);
        let wall = sides.clone().filter(|&side| boxes.twin(side).is_none() && distance(side) < 1.0).min();
        let centre = boxes.centre(polygon);

        // The candidates are listed best first. Each is tested by a raycast from a point known to be on the
        // ground.
        let mut candidates = Vec::new();
        if let Some((leaving, arriving)) =
            boxes.walls_at(corner).filter(|_| edge.distance(start(corner)) < clearance)
        {
            let (first, second) = (boxes.normal(leaving), boxes.normal(arriving));
            let between = first.along(second, 1.0).unit().unwrap_or(first);
            let is_recess = boxes.side(leaving).corner == NONE;
            let depth = if is_recess { (1.0 / between.dot(first)).min(DEEPEST_INSET) } else { 1.0 };
            if between.dot(first) < 1.0 - 1e-12 || wall.is_none() {
                candidates.push(start(corner).along(between, depth * clearance));
            }
        }
        candidates.extend(wall.map(|wall| edge.along(boxes.normal(wall), clearance)));
        candidates.push(edge.along(edge.to(centre), (clearance / edge.distance(centre)).min(1.0)));

        let anchor = Location { at: boxes.side(corner).start, polygon };
        let on_edge = boxes
            .locate(edge)
            .filter(|location| boxes.polygon(location.polygon).island == boxes.polygon(polygon).island);
        let from = on_edge.filter(|location| location.at != anchor.at).unwrap_or(anchor);
        self.depend_on_place(self.place_at(from));
        let mut inside = from;
        for at in candidates.into_iter().filter_map(Lattice::checked_round) {
            if let Some(location) = boxes.raycast_to(from, at, watchdog)? {
                inside = location;
                break;
            }
        }
        let safe = self.with_margin(inside, centre, FARTHEST_FOR_MARGIN, |_| true, watchdog)?;
        Ok(safe.map(|location| self.depend_on_place(self.place_at(location))))
    }

    /// Returns the location itself if it has the margin. Otherwise returns a near one in sight that has it, or failing that
    /// the one with most room. That is within `farthest` clearances, and `accept` passes it. The way `toward` a point in
    /// lattice units is tried first. Returns `None` if none of them is legal as 32-bit floats.
    pub fn with_margin(
        &self,
        location: Location,
        toward: Vec2,
        farthest: f64,
        accept: impl Fn(LatticePoint) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Location>, Interrupted> {
        let (boxes, lattice) = (self.boxes, &self.mesh.lattice);
        let room = boxes.room_at(location, lattice.margin, watchdog)?;
        if room == lattice.margin {
            return Ok(Some(location));
        }
        let at = location.at.as_vec2();
        let first = at.to(toward).unit().unwrap_or(Vec2::new(1.0, 0.0));
        let is_legal = boxes.raycast_to(location, lattice.as_f32(location.at), watchdog)?.is_some();
        let mut best = is_legal.then_some((room, location));
        let mut distance = 1.25 * lattice.margin;
        while distance <= farthest * lattice.clearance {
            let ring = (0..16).map(|turn| at.along(first.turned(f64::from(turn) * FRAC_PI_8), distance));
            for point in ring
                .filter_map(Lattice::checked_round)
                .map(|point| lattice.as_f32(point))
                .filter(|&point| accept(point))
            {
                let Some(moved) = boxes.raycast_to(location, point, watchdog)? else { continue };
                let room = boxes.room_at(moved, lattice.margin, watchdog)?;
                if room == lattice.margin {
                    return Ok(Some(moved));
                }
                if room > best.map_or(0.0, |(most, _)| most) {
                    best = Some((room, moved));
                }
            }
            distance *= 2.0;
        }
        Ok(best.map(|(_, location)| location))
    }

    /// Returns where a ray from `point` enters each stretch of ground, nearest first. `direction` is a unit
    /// vector along an axis, and the point's other coordinate is kept exactly.
    pub fn entry_points(
        &self,
        point: Vec2,
        direction: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<impl Iterator<Item = Place>, Interrupted> {
        let boxes = self.boxes;
        let lattice = &self.mesh.lattice;
        // The axes are swapped if need be, so that the ray runs along x.
        let swapped = move |point: Vec2| if direction.x == 0.0 { point.transposed() } else { point };
        let at = swapped(lattice.to_lattice(point));
        let sign = swapped(direction).x;
        let level = at.y.round();
        let far = sign * f64::from(i32::MAX);
        // A stretch is where the ray enters a box, where it leaves, and the box's island.
        let mut stretches = Vec::new();
        for polygon in boxes.intersecting(Extent::around(&[at.x, far].map(|x| swapped(Vec2::new(x, level)))))
        {
            watchdog.spend(BOX_WORK)?;
            let edges =
                boxes.polygon(polygon).sides().map(|side| boxes.edge(side).map(|end| swapped(end.as_vec2())));
            let crossings = edges.filter(|[a, b]| a.y != b.y && (a.y - level) * (b.y - level) <= 0.0);
            let along = crossings.map(|[a, b]| sign * (a.x + (b.x - a.x) * ((level - a.y) / (b.y - a.y))));
            let (first, last) = along
                .fold((f64::INFINITY, f64::NEG_INFINITY), |(first, last), x| (first.min(x), last.max(x)));
            stretches.extend((last >= sign * at.x).then_some((
                first.max(sign * at.x),
                last,
                boxes.polygon(polygon).island,
            )));
        }
        stretches.shared_sort_by_float(|item| item.0);
        stretches.dedup_by(|later, earlier| {
            let goes_on = later.2 == earlier.2 && later.0 <= earlier.1 + 1.0;
            if goes_on {
                earlier.1 = earlier.1.max(later.1);
            }
            goes_on
        });
        Ok(stretches.into_iter().filter_map(move |(first, last, _)| {
            // A ray that enters at a glancing angle must go deeper before rounding leaves it on the ground.
            let middle = (last - first) / 2.0;
            let deeper = |&depth: &f64| (depth < middle).then(|| middle.min(2.0 * depth));
            std::iter::successors(Some(lattice.clearance.min(middle)), deeper).find_map(|depth| {
                let along = sign * (first + depth);
                let entry =
                    swapped(lattice.to_world(LatticePoint::nearest_to(swapped(Vec2::new(along, level)))));
                let point = swapped(Vec2::new(entry.x, swapped(point).y));
                let location = self.locate(point)?;
                boxes.locate(lattice.as_f32(location.at).as_vec2()).map(|_| Place { point, location })
            })
        }))
    }
}
