//! The boxes as one query sees them, in world units.

use super::Mesh;
use super::navmesh::Boxes;
use super::navmesh::lattice::{Dot, Lattice};
use super::navmesh::locate::Spot;
use super::navmesh::raycast::Walked;
use super::obstacles::Trail;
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
    pub trail: Option<Trail>,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub point: Vec2,
    pub spot: Spot,
}

impl Located for Place {
    type Point = Vec2;

    fn point(self) -> Vec2 {
        self.point
    }
}

impl Ground<'_> {
    #[inline]
    pub fn spot(&self, point: Vec2) -> Option<Spot> {
        self.boxes.spot(self.mesh.lattice.in_steps(point))
    }

    pub fn at(&self, spot: Spot) -> Place {
        Place { point: self.mesh.lattice.in_world(spot.dot), spot }
    }

    #[inline]
    pub fn rule(&self, polygon: u32) -> TerrainRule {
        *self.mesh.rules.of(self.boxes.polygon(polygon).terrain)
    }

    /// Notes that the answer rests on this segment's being legal.
    #[inline]
    pub fn rely_on(&self, a: Vec2, b: Vec2) {
        if let Some(trail) = &self.trail {
            trail.segments.borrow_mut().push([a, b]);
        }
    }

    pub fn relied_on(&self, place: Place) -> Place {
        self.rely_on(place.point, place.point);
        place
    }

    /// `None` if the whole way is legal.
    pub fn contact(
        &self,
        start: Vec2,
        target: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Contact>, Interrupted> {
        let (lattice, standing) = (&self.mesh.lattice, Contact { stop: start, normal: Vec2::new(0.0, 0.0) });
        let (Some(from), end) = (self.spot(start), self.spot(target)) else { return Ok(Some(standing)) };
        let to = end.map_or_else(|| Lattice::dot_toward(from.dot, lattice.in_steps(target)), |end| end.dot);
        let Some(direction) = (to - from.dot).float().unit() else {
            return Ok(end.is_none().then_some(standing));
        };
        let (share, normal) = match self.boxes.walk(from, to, watchdog, |_, _| {})? {
            Walked::Arrived(spot) if end.is_some_and(|end| self.boxes.is_same(spot, end)) => {
                self.rely_on(start, target);
                return Ok(None);
            }
            // At a corner that belongs to the box on its far side.
            Walked::Arrived(_) => (1.0, Vec2::new(-direction.x, -direction.y)),
            Walked::Blocked(share, normal) => (share, normal),
        };
        let clear = share * from.dot.distance(to);
        self.rely_on(start, start.along(direction, clear / lattice.scale));
        let retreat =
            lattice.clearance * (1.0 / normal.dot(direction).abs()).min(LONGEST_RETREAT / STAND_OFF);
        let stop = Dot::nearest_to(from.dot.float().along(direction, (clear - retreat).max(0.0)));
        let has_moved = clear > retreat && self.is_legal_segment(start, lattice.in_world(stop), watchdog)?;
        Ok(Some(Contact { stop: if has_moved { lattice.in_world(stop) } else { start }, normal }))
    }

    pub fn rely_on_everything(&self) {
        self.trail.iter().for_each(|trail| trail.is_everywhere.set(true));
    }
}
