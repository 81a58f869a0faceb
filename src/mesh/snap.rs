//! Moves a point onto the boxes, and a little way in from their walls.

use super::ground::{Ground, Place};
use super::navmesh::lattice::{Dot, Lattice};
use super::navmesh::locate::Spot;
use crate::backend::Backend;
use crate::geom::{Extent, Vec2};
use crate::mesh::navmesh::NONE;
use crate::watchdog::{Interrupted, Watchdog};

/// In clearances: the farthest that a point is moved out of a sharp nook.
const DEEPEST_INSET: f64 = 4.0;
/// With so many nearer boxes all out of sight, a character is not just under another.
const MOST_BOXES_TRIED: usize = 256;
/// What taking a box from the index costs, in a watchdog's units.
const BOX_WORK: usize = 200;

impl Ground<'_> {
    /// Of the boxes that `accept` passes.
    pub fn nearest_where(
        &self,
        point: Vec2,
        accept: impl Fn(u32) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        if let Some(place) = self.place(point).filter(|place| accept(place.spot.polygon)) {
            return Ok(Some(place));
        }
        let at = self.mesh.lattice.in_steps(point);
        self.first_picked(at, |polygon| self.boxes.nearest_in(polygon, at), accept, watchdog)
    }

    pub fn nearest_corner_where(
        &self,
        point: Vec2,
        accept: impl Fn(u32) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        // Any obstacle may bring a nearer corner.
        self.rely_on_everything();
        let (boxes, at) = (self.boxes, self.mesh.lattice.in_steps(point));
        let corners =
            |polygon: u32| boxes.polygon(polygon).sides().map(|side| boxes.side(side).start.float());
        self.first_picked(at, |polygon| at.nearest_of(corners(polygon)).unwrap_or(at), accept, watchdog)
    }

    /// The nearest place that a point could walk straight to, but for its radius and the obstacles.
    pub fn nearest_in_sight(
        &self,
        point: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec2>, Interrupted> {
        let (enterable, at) =
            (self.mesh.enterable.as_ref().unwrap_or(&self.mesh.boxes), self.mesh.lattice.in_steps(point));
        let Some(from) = enterable.spot(at) else { return Ok(None) };
        for (polygon, edge) in
            self.boxes.nearest_first(at, |polygon| self.boxes.nearest_in(polygon, at)).take(MOST_BOXES_TRIED)
        {
            let place = self.inset(polygon, edge, watchdog)?;
            if enterable.walk_to(from, place.spot.dot, watchdog)?.is_some() {
                return Ok(Some(place.point));
            }
        }
        Ok(None)
    }

    fn first_picked(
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

    /// A place near a point of a box's outline, in steps, that keeps the clearance from the walls if it can.
    fn inset(&self, polygon: u32, edge: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        let (boxes, clearance) = (self.boxes, self.mesh.lattice.clearance);
        let sides = boxes.polygon(polygon).sides();
        let start = |side: u32| boxes.side(side).start.float();
        let distance = |side: u32| edge.distance(edge.nearest_on(start(side), start(boxes.next(side))));
        let corner = sides
            .clone()
            .min_by(|&a, &b| edge.distance(start(a)).total_cmp(&edge.distance(start(b))))
            .unwrap_or(sides.start);
        let wall = sides.clone().filter(|&side| boxes.twin(side).is_none() && distance(side) < 1.0).min();
        let middle = boxes.middle(polygon);

        // Each is tried from a dot that is surely in the box.
        let mut wishes = Vec::new();
        if let Some((leaving, arriving)) =
            boxes.walls_at(corner).filter(|_| edge.distance(start(corner)) < clearance)
        {
            let (first, second) = (boxes.normal(leaving), boxes.normal(arriving));
            let between = first.along(second, 1.0).unit().unwrap_or(first);
            let is_nook = boxes.side(leaving).corner == NONE;
            let depth = if is_nook { (1.0 / between.dot(first)).min(DEEPEST_INSET) } else { 1.0 };
            if between.dot(first) < 1.0 - 1e-12 || wall.is_none() {
                wishes.push(start(corner).along(between, depth * clearance));
            }
        }
        wishes.extend(wall.map(|wall| edge.along(boxes.normal(wall), clearance)));
        wishes.push(edge.along(edge.to(middle), (clearance / edge.distance(middle)).min(1.0)));

        let anchor = Spot { dot: boxes.side(corner).start, polygon };
        let on_edge = boxes
            .spot(edge)
            .filter(|spot| boxes.polygon(spot.polygon).island == boxes.polygon(polygon).island);
        let from = on_edge.filter(|spot| spot.dot != anchor.dot).unwrap_or(anchor);
        self.relied_on(self.at(from));
        for dot in wishes.into_iter().filter_map(Lattice::dot_near) {
            if let Some(spot) = boxes.walk_to(from, dot, watchdog)? {
                return Ok(self.relied_on(self.at(spot)));
            }
        }
        Ok(self.at(from))
    }

    /// Where a line from a point, in a direction along an axis, enters each stretch of ground; the nearest first. The
    /// point's other coordinate is kept.
    pub fn entries(
        &self,
        point: Vec2,
        direction: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<impl Iterator<Item = Place>, Interrupted> {
        let (boxes, lattice) = (self.boxes, &self.mesh.lattice);
        // Turned so that the line runs along x.
        let turned = move |point: Vec2| if direction.x == 0.0 { point.transposed() } else { point };
        let (at, sign) = (turned(lattice.in_steps(point)), turned(direction).x);
        let (level, far) = (at.y.round(), sign * f64::from(i32::MAX));
        let mut stretches = Vec::new();
        for polygon in boxes.meeting(Extent::around(&[at.x, far].map(|x| turned(Vec2::new(x, level))))) {
            watchdog.spend(BOX_WORK)?;
            let edges =
                boxes.polygon(polygon).sides().map(|side| boxes.edge(side).map(|end| turned(end.float())));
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
            let entry = turned(lattice.in_world(Dot::nearest_to(turned(Vec2::new(along, level)))));
            let point = turned(Vec2::new(entry.x, turned(point).y));
            self.spot(point).map(|spot| Place { point, spot })
        }))
    }
}
