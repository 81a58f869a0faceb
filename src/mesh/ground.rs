//! The boxes as one query sees them, in world units.

use std::cell::{Cell, RefCell};

use super::Mesh;
use super::navmesh::Boxes;
use super::navmesh::lattice::{Lattice, LatticePoint};
use super::navmesh::locate::Location;
use super::navmesh::raycast::Raycast;
use crate::backend::terrain::TerrainRule;
use crate::backend::{Backend, Contact, LONGEST_RETREAT, Located, STAND_OFF};
use crate::geom::Vec2;
use crate::watchdog::{Interrupted, Watchdog};

/// A mesh together with one query's flags and obstacles.
pub struct Ground<'a> {
    pub mesh: &'a Mesh,
    /// These are the mesh's boxes, less any obstacles that have been cut out.
    pub boxes: &'a Boxes,
    /// Whether each flag is set, by its number.
    pub flags: &'a [bool],
    /// This records what the answer depends on. It is `None` once no obstacle is left to cut out.
    pub dependencies: Option<Dependencies>,
}

/// A legal point in world units, with its location on the boxes.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub point: Vec2,
    pub location: Location,
}

/// What an answer depends on, and so which obstacles could change it.
#[derive(Default)]
pub struct Dependencies {
    /// These segments were found legal. They are in world units, and a point is a segment of no length.
    pub segments: RefCell<Vec<[Vec2; 2]>>,
    /// Whether some ground was taken to be reachable without a path to prove it.
    pub lacks_path: Cell<bool>,
    /// Whether the answer depends on all the ground.
    pub is_everywhere: Cell<bool>,
}

impl Located for Place {
    type Point = Vec2;

    fn point(self) -> Vec2 {
        self.point
    }
}

impl Ground<'_> {
    /// Finds a world point on the boxes, or returns `None` if it is not legal. It records no dependency.
    #[inline]
    pub fn locate(&self, point: Vec2) -> Option<Location> {
        self.boxes.locate(self.mesh.lattice.to_lattice(point))
    }

    pub fn place_at(&self, location: Location) -> Place {
        Place { point: self.mesh.lattice.to_world(location.at), location }
    }

    #[inline]
    pub fn rule(&self, polygon: u32) -> TerrainRule {
        *self.mesh.rules.of(self.boxes.polygon(polygon).terrain)
    }

    /// Records that the answer depends on this segment being legal.
    #[inline]
    pub fn depend_on(&self, a: Vec2, b: Vec2) {
        if let Some(dependencies) = &self.dependencies {
            dependencies.segments.borrow_mut().push([a, b]);
        }
    }

    /// Records that the answer depends on this place being legal, and returns the place.
    pub fn depend_on_place(&self, place: Place) -> Place {
        self.depend_on(place.point, place.point);
        place
    }

    /// Whether a straight walk is legal once its ends are rounded to 32-bit floats. It records no dependency.
    pub fn is_legal_as_f32(
        &self,
        a: LatticePoint,
        b: LatticePoint,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        match [a, b].map(|end| self.boxes.locate(self.mesh.lattice.as_f32(end).as_vec2())) {
            [Some(from), Some(to)] => self.boxes.has_line_of_sight(from, to, watchdog),
            _ => Ok(false),
        }
    }

    /// Returns where a straight move stops, a little short of the first wall, or `None` if all of it is
    /// legal. A move from an illegal point stops at once, with a zero normal.
    pub fn contact(
        &self,
        start: Vec2,
        target: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Contact>, Interrupted> {
        let lattice = &self.mesh.lattice;
        let no_move = Contact { stop: start, normal: Vec2::new(0.0, 0.0) };
        let (Some(from), end) = (self.locate(start), self.locate(target)) else { return Ok(Some(no_move)) };
        let to =
            end.map_or_else(|| Lattice::clamped_toward(from.at, lattice.to_lattice(target)), |end| end.at);
        let Some(direction) = (to - from.at).as_vec2().unit() else {
            return Ok(end.is_none().then_some(no_move));
        };
        let (fraction, normal) = match self.boxes.raycast(from, to, watchdog, |_, _| {})? {
            Raycast::Arrived(location) if end.is_some_and(|end| self.boxes.is_same(location, end)) => {
                self.depend_on(start, target);
                return Ok(None);
            }
            // The target is a corner where walls touch, and it belongs to a box on the far side.
            Raycast::Arrived(_) => (1.0, Vec2::new(-direction.x, -direction.y)),
            Raycast::Blocked { fraction, normal } => (fraction, normal),
        };
        let clear = fraction * from.at.distance(to);
        self.depend_on(start, start.along(direction, clear / lattice.scale));
        let retreat =
            lattice.clearance * (1.0 / normal.dot(direction).abs()).min(LONGEST_RETREAT / STAND_OFF);
        let stop = LatticePoint::nearest_to(from.at.as_vec2().along(direction, (clear - retreat).max(0.0)));
        let has_moved = clear > retreat && self.is_legal_segment(start, lattice.to_world(stop), watchdog)?;
        Ok(Some(Contact { stop: if has_moved { lattice.to_world(stop) } else { start }, normal }))
    }

    /// Records that any obstacle could change the answer.
    pub fn depend_on_everything(&self) {
        self.dependencies.iter().for_each(|dependencies| dependencies.is_everywhere.set(true));
    }
}
