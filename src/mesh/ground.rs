//! The boxes as one query sees them, in world units.

use super::boxes::Boxes;
use super::lattice::{Dot, Lattice};
use super::locate::Spot;
use super::obstacles::Trail;
use super::reach::Reach;
use super::walk::Walked;
use super::{Mesh, Rule};
use crate::backend::picture::{Framing, Picture};
use crate::backend::{Backend, Contact, LONGEST_RETREAT, Located, STAND_OFF, Summary, Sweep};
use crate::geom::Vec2;
use crate::scene::{Fall, Link};
use crate::watchdog::{Interrupted, Watchdog};

/// Boxes that can be copied and encoded on an async thread.
const QUICK_BOXES: usize = 200;

pub struct Ground<'a> {
    pub(super) mesh: &'a Mesh,
    /// The mesh's, less any obstacles that have been cut out.
    pub(super) boxes: &'a Boxes,
    pub(super) flags: &'a [bool],
    /// Kept while there are obstacles that have not been.
    pub(super) trail: Option<Trail>,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub(super) point: Vec2,
    pub(super) spot: Spot,
}

impl Located for Place {
    type Point = Vec2;

    fn point(self) -> Vec2 {
        self.point
    }
}

impl Ground<'_> {
    #[inline]
    pub(super) fn spot(&self, point: Vec2) -> Option<Spot> {
        self.boxes.spot(self.mesh.lattice.in_steps(point))
    }

    pub(super) fn at(&self, spot: Spot) -> Place {
        Place { point: self.mesh.lattice.in_world(spot.dot), spot }
    }

    #[inline]
    pub(super) fn rule(&self, polygon: u32) -> Rule {
        self.mesh.rules[usize::from(self.boxes.polygon(polygon).terrain)]
    }

    /// Notes that the answer rests on this segment's being legal.
    #[inline]
    pub(super) fn rely_on(&self, a: Vec2, b: Vec2) {
        if let Some(trail) = &self.trail {
            trail.segments.borrow_mut().push([a, b]);
        }
    }

    pub(super) fn relied_on(&self, place: Place) -> Place {
        self.rely_on(place.point, place.point);
        place
    }

    /// `None` if the whole way is legal.
    fn contact(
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

    pub(super) fn rely_on_everything(&self) {
        self.trail.iter().for_each(|trail| trail.is_everywhere.set(true));
    }
}

/// Whatever a method finds legal or reachable, it must note in the trail, or an obstacle there would be missed.
impl Backend for Ground<'_> {
    type Point = Vec2;
    type Place = Place;
    type Reach<'a>
        = Reach<'a>
    where
        Self: 'a;

    fn settled(&self, point: Vec2) -> Option<Vec2> {
        self.place(point).map(|_| point)
    }

    fn is_legal_segment(&self, a: Vec2, b: Vec2, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let Some((from, to)) = self.spot(a).zip(self.spot(b)) else { return Ok(false) };
        let is_legal = self.boxes.sees(from, to, watchdog)?;
        if is_legal {
            self.rely_on(a, b);
        }
        Ok(is_legal)
    }

    fn is_jump(&self, _: Vec2, _: Vec2, _: &mut Watchdog) -> Result<bool, Interrupted> {
        Ok(false)
    }

    fn place(&self, point: Vec2) -> Option<Place> {
        self.spot(point).map(|spot| self.relied_on(Place { point, spot }))
    }

    fn nearest(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        self.nearest_where(point, |_| true, watchdog)
    }

    fn nearest_corner(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        self.nearest_corner_where(point, |_| true, watchdog)
    }

    fn along_axes(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Vec<Place>, Interrupted> {
        let mut places = Vec::new();
        for (x, y) in [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)] {
            places.extend(self.entries(point, Vec2::new(x, y), watchdog)?.map(|place| self.relied_on(place)));
        }
        Ok(places)
    }

    fn way_out(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Vec2>, Interrupted> {
        self.nearest_in_sight(point, watchdog)
    }

    fn ground_below(
        &self,
        point: Vec2,
        fall: Fall,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec2>, Interrupted> {
        if self.place(point).is_some() {
            return Ok(Some(point));
        }
        let down = Vec2::new(0.0, if fall == Fall::TowardHighY { 1.0 } else { -1.0 });
        Ok(self.entries(point, down, watchdog)?.next().map(|place| self.relied_on(place).point))
    }

    fn sweep(&self, start: Vec2, target: Vec2, watchdog: &mut Watchdog) -> Result<Sweep<Vec2>, Interrupted> {
        Ok(Sweep::of(self.contact(start, target, watchdog)?, target))
    }

    fn is_within(&self, place: Place, middle: Vec2, distance: f64) -> bool {
        place.point.distance(middle) <= distance
    }

    fn reach(&self, start: Place, watchdog: &mut Watchdog) -> Result<Reach<'_>, Interrupted> {
        Reach::new(self, start, watchdog)
    }

    fn flags(&self) -> &[bool] {
        self.flags
    }

    fn links(&self) -> &[Link] {
        &self.mesh.links
    }

    fn summary(
        &self,
        links: &[Link],
        profile: &str,
        watchdog: &mut Watchdog,
    ) -> Result<Summary, Interrupted> {
        self.rely_on_everything();
        watchdog.spend(self.boxes.polygons.len() + 200 * links.len())?;
        let (boxes, islands) = (self.boxes.standing().count() as u32, self.boxes.islands);
        let summary = Summary { walkable_cells: 0, boxes, islands, warnings: self.mesh.warnings.clone() };
        // Other flags may lay the ground for a link that these flags switch off.
        let is_judged = |link: &Link| {
            link.condition.holds(self.flags) && (link.is_for(profile) || self.mesh.goes_anywhere)
        };
        Ok(summary.checked(links, |link, end| is_judged(link) && self.spot(end).is_none()))
    }

    fn picture(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted> {
        self.rely_on_everything();
        if self.boxes.polygons.len() > QUICK_BOXES {
            watchdog.before_blocking()?;
        }
        let each = self.boxes.standing().map(|polygon| self.boxes.polygon(polygon)).map(|polygon| {
            let corners = polygon.sides().map(|side| self.mesh.lattice.in_world(self.boxes.side(side).start));
            (corners.collect::<Vec<_>>(), polygon.terrain, polygon.island)
        });
        Ok(Picture {
            boxes: each.filter(|(corners, ..)| framing.touches(corners)).collect(),
            ..Picture::default()
        })
    }
}
