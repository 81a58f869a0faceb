//! The surfaces' answers to what every back end is asked.

use super::ground::{Ground, Place};
use super::reach::Reach;
use super::relief::Relief;
use crate::footing::{Footing, Path, PathRequest, Reachable, Summary, Sweep};
use crate::geom::{Vec2, Vec3};
use crate::meter::{Meter, Stopped};
use crate::picture::{Framing, Picture};
use crate::scene::{Fall, Link};

impl Footing for Ground<'_> {
    type Point = Vec3;
    type Place = Place;
    type Reach<'a>
        = Reach<'a>
    where
        Self: 'a;

    fn settled(&self, point: Vec3) -> Option<Vec3> {
        self.locate(point).map(|(_, point)| point)
    }

    fn is_legal_segment(&self, a: Vec3, b: Vec3, meter: &mut Meter) -> Result<bool, Stopped> {
        let Some(((from, _), (to, _))) = self.locate(a).zip(self.locate(b)) else { return Ok(false) };
        let mut relief = Relief::default();
        relief.trace(self, from, to.at, meter)?;
        Ok(self.sees(from, to) && relief.keeps_near((a.z, b.z), self.leeway()))
    }

    fn is_jump(&self, from: Vec3, to: Vec3, meter: &mut Meter) -> Result<bool, Stopped> {
        let Some((from, to)) = self.place(from).zip(self.place(to)) else { return Ok(false) };
        meter.spend(64 + from.spot.at.distance(to.spot.at) as usize)?;
        Ok(self.hops_from(from.centre, false).any(|hop| hop.link.is_none() && hop.to == to.centre))
    }

    #[inline]
    fn place(&self, point: Vec3) -> Option<Place> {
        self.locate(point).and_then(|(spot, point)| self.place_on(spot, point))
    }

    fn nearest(&self, point: Vec3, meter: &mut Meter) -> Result<Option<Place>, Stopped> {
        self.nearest_where(point, u64::MAX, |_, _| Ok(true), meter)
    }

    fn nearest_corner(&self, point: Vec3, meter: &mut Meter) -> Result<Option<Place>, Stopped> {
        self.nearest(point, meter)
    }

    fn along_axes(&self, point: Vec3, meter: &mut Meter) -> Result<Vec<Place>, Stopped> {
        self.places_along_axes(point, meter)
    }

    fn way_out(&self, point: Vec3, meter: &mut Meter) -> Result<Option<Vec3>, Stopped> {
        self.place_beside(point, meter)
    }

    fn nudged(&self, point: Vec3) -> Option<Vec3> {
        self.nudge(self.under(point)?.0)
    }

    fn ground_below(&self, point: Vec3, _: Fall, meter: &mut Meter) -> Result<Option<Vec3>, Stopped> {
        self.landing(point, meter)
    }

    fn sweep(&self, start: Vec3, target: Vec2, meter: &mut Meter) -> Result<Sweep<Vec3>, Stopped> {
        let Some((from, _)) = self.locate(start) else {
            return Ok(Sweep { stop: start, normal: Some(Vec2::new(0.0, 0.0)) });
        };
        let mut work = 16;
        let (stop, normal) = self.slide(from, self.floors.frame.in_cells(target), &mut work);
        let stop = stop.map_or(start, |stop| self.in_world(stop));
        let stop = if normal.is_none() { Vec3::above(target, stop.z) } else { stop };
        meter.spend(work).map(|()| Sweep { stop, normal })
    }

    fn is_on_floor_of(&self, point: Vec3, settled: Vec3) -> bool {
        (point.z - settled.z).abs() <= self.leeway()
    }

    fn is_within(&self, place: Place, middle: Vec3, distance: f64) -> bool {
        self.is_near(place.point, middle, distance)
    }

    #[inline]
    fn reach(&self, start: Place, meter: &mut Meter) -> Result<Reach<'_>, Stopped> {
        Reach::new(self, start, meter)
    }

    fn flags(&self) -> &[bool] {
        self.flags
    }

    fn links(&self) -> &[Link] {
        &self.level.links
    }

    fn summary(&self, links: &[Link], profile: &str, meter: &mut Meter) -> Result<Summary, Stopped> {
        meter.spend(200 * links.len())?;
        let (walkable_cells, islands) = match self.crowd {
            None => (self.level.islands.open_floors, self.level.islands.count),
            Some(_) => self.label_islands(meter).map(|labels| (labels.open_floors, labels.islands))?,
        };
        let summary = Summary { walkable_cells, boxes: 0, islands, warnings: self.level.warnings.clone() };
        // Other flags may lay the ground for a link that these flags switch off.
        let is_judged = |link: &Link| link.condition.holds(self.flags) && link.is_for(profile);
        Ok(summary.checked(links, |link, end| is_judged(link) && self.place(end).is_none()))
    }

    fn picture(&self, framing: &Framing, meter: &mut Meter) -> Result<Picture, Stopped> {
        self.draw(framing, meter)
    }
}

impl Reachable<Place> for Reach<'_> {
    #[inline]
    fn includes(&mut self, place: Place, meter: &mut Meter) -> Result<bool, Stopped> {
        self.has(place.centre, meter)
    }

    fn nearest(&mut self, point: Vec3, meter: &mut Meter) -> Result<Place, Stopped> {
        self.nearest_place(point, meter)
    }

    fn nearest_corner(&mut self, point: Vec3, meter: &mut Meter) -> Result<Place, Stopped> {
        self.nearest_place(point, meter)
    }

    #[inline]
    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        meter: &mut Meter,
        read: impl FnOnce(Path<Vec3>) -> T,
    ) -> Result<T, Stopped> {
        self.path(request, meter, read)
    }
}
