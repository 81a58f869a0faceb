//! Moves a point onto the boxes, and a little way in from their walls.

use super::ground::{Ground, Place};
use super::navmesh::lattice::{Lattice, LatticePoint};
use super::navmesh::locate::Location;
use crate::backend::Backend;
use crate::geom::{Extent, Vec2};
use crate::mesh::navmesh::NONE;
use crate::watchdog::{Interrupted, Watchdog};

/// A point is moved at most this many clearances out of a sharp corner.
const DEEPEST_INSET: f64 = 4.0;
/// The search for a way out gives up after this many boxes. If they are all out of sight, the character is
/// too far from legal ground.
const MOST_BOXES_TRIED: usize = 256;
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
        for (polygon, edge) in
            self.boxes.nearest_first(at, |polygon| self.boxes.nearest_in(polygon, at)).take(MOST_BOXES_TRIED)
        {
            let place = self.inset(polygon, edge, watchdog)?;
            if enterable.raycast_to(from, place.location.at, watchdog)?.is_some() {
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
        for (polygon, edge) in self.boxes.nearest_first(at, pick) {
            watchdog.spend(BOX_WORK)?;
            if accept(polygon) {
                return self.inset(polygon, edge, watchdog).map(Some);
            }
        }
        Ok(None)
    }

    /// Returns a place near `edge` that keeps the clearance from the walls if it can. `edge` is a point of
    /// the box, usually on its outline, in lattice units.
    fn inset(&self, polygon: u32, edge: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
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
        for at in candidates.into_iter().filter_map(Lattice::checked_round) {
            if let Some(location) = boxes.raycast_to(from, at, watchdog)? {
                return Ok(self.depend_on_place(self.place_at(location)));
            }
        }
        Ok(self.place_at(from))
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
        stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
        stretches.dedup_by(|later, earlier| {
            let goes_on = later.2 == earlier.2 && later.0 <= earlier.1 + 1.0;
            if goes_on {
                earlier.1 = earlier.1.max(later.1);
            }
            goes_on
        });
        Ok(stretches.into_iter().filter_map(move |(first, last, _)| {
            let along = sign * (first + lattice.clearance.min((last - first) / 2.0));
            let entry = swapped(lattice.to_world(LatticePoint::nearest_to(swapped(Vec2::new(along, level)))));
            let point = swapped(Vec2::new(entry.x, swapped(point).y));
            self.locate(point).map(|location| Place { point, location })
        }))
    }
}
