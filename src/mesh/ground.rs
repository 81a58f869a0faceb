//! The boxes as one query sees them, in world units.

use super::Mesh;
use super::navmesh::Boxes;
use super::navmesh::lattice::{Lattice, LatticePoint};
use super::navmesh::locate::Location;
use super::navmesh::raycast::Raycast;
use super::obstacles::Dependencies;
use crate::backend::terrain::TerrainRule;
use crate::backend::{Backend, Contact, LONGEST_RETREAT, Located, STAND_OFF};
use crate::geom::Vec2;
use crate::watchdog::{Interrupted, Watchdog};

pub struct Ground<'a> {
    pub mesh: &'a Mesh,
    /// The mesh's, less any obstacles that have been cut out.
    pub boxes: &'a Boxes,
    pub flags: &'a [bool],
    /// Kept while there are obstacles that have not been.
    pub dependencies: Option<Dependencies>,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub point: Vec2,
    pub location: Location,
}

impl Located for Place {
    type Point = Vec2;

    fn point(self) -> Vec2 {
        self.point
    }
}

impl Ground<'_> {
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

    /// Notes that the answer rests on this segment's being legal.
    #[inline]
    pub fn depend_on(&self, a: Vec2, b: Vec2) {
        if let Some(dependencies) = &self.dependencies {
            dependencies.segments.borrow_mut().push([a, b]);
        }
    }

    pub fn depend_on_place(&self, place: Place) -> Place {
        self.depend_on(place.point, place.point);
        place
    }

    /// `None` if the whole way is legal.
    pub fn contact(
        &self,
        start: Vec2,
        target: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Contact>, Interrupted> {
        let (lattice, no_move) = (&self.mesh.lattice, Contact { stop: start, normal: Vec2::new(0.0, 0.0) });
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
            // At a corner that belongs to the box on its far side.
            Raycast::Arrived(_) => (1.0, Vec2::new(-direction.x, -direction.y)),
            Raycast::Blocked(fraction, normal) => (fraction, normal),
        };
        let clear = fraction * from.at.distance(to);
        self.depend_on(start, start.along(direction, clear / lattice.scale));
        let retreat =
            lattice.clearance * (1.0 / normal.dot(direction).abs()).min(LONGEST_RETREAT / STAND_OFF);
        let stop = LatticePoint::nearest_to(from.at.as_vec2().along(direction, (clear - retreat).max(0.0)));
        let has_moved = clear > retreat && self.is_legal_segment(start, lattice.to_world(stop), watchdog)?;
        Ok(Some(Contact { stop: if has_moved { lattice.to_world(stop) } else { start }, normal }))
    }

    pub fn depend_on_everything(&self) {
        self.dependencies.iter().for_each(|dependencies| dependencies.is_everywhere.set(true));
    }
}
