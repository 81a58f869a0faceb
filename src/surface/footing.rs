//! The surfaces' answers to what every back end is asked.

use super::ground::{Ground, Place};
use super::reach::Reach;
use super::relief::Relief;
use crate::footing::{Floors, Footing, Path, PathRequest, Picture, Reachable, Summary, Sweep};
use crate::geom::{Vec2, Vec3};
use crate::meter::{Meter, Stopped};
use crate::scene::{Fall, Link};

/// Floors and cells that can be gone through and encoded on an async thread.
const QUICK_FLOORS: usize = 4096;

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
            Some(_) => self.count_islands(meter)?,
        };
        let summary = Summary { walkable_cells, boxes: 0, islands, warnings: self.level.warnings.clone() };
        // Other flags may lay the ground for a link that these flags switch off.
        let is_judged = |link: &Link| link.condition.holds(self.flags) && link.is_for(profile);
        Ok(summary.checked(links, |link, end| is_judged(link) && self.place(end).is_none()))
    }

    fn picture(&self, meter: &mut Meter) -> Result<Picture, Stopped> {
        let frame = &self.floors.frame;
        if frame.cell_count().max(self.floors.all.len()) > QUICK_FLOORS {
            meter.before_blocking()?;
        }
        let mut bits = vec![0; frame.cell_count().div_ceil(8)];
        let mut floors = Floors { counts: vec![0; frame.cell_count()], ..Floors::default() };
        for floor in self.floors.ids().filter(|&floor| self.is_open(floor)) {
            meter.spend(8)?;
            let (cell, mut steps) = (frame.index(self.floors[floor].cell()), 0);
            self.for_each_step(floor, |heading, _| steps |= 1 << heading);
            bits[cell / 8] |= 1 << (cell % 8);
            floors.counts[cell] += 1;
            floors.heights.push(self.floors.centre_height(floor) as f32);
            floors.steps.push(steps);
        }
        Ok(Picture::Floors(bits, floors))
    }
}

impl Ground<'_> {
    /// The open floors, and the pieces that they are in.
    fn count_islands(&self, meter: &mut Meter) -> Result<(u32, u32), Stopped> {
        let (mut is_seen, mut waiting) = (vec![false; self.floors.all.len()], Vec::new());
        let (mut floors, mut islands) = (0, 0);
        for seed in self.floors.ids().filter(|&floor| self.is_open(floor)) {
            islands += u32::from(!is_seen[seed as usize]);
            waiting.push(seed);
            while let Some(floor) = waiting.pop() {
                if !std::mem::replace(&mut is_seen[floor as usize], true) {
                    meter.spend(8)?;
                    floors += 1;
                    self.for_each_step(floor, |_, next| {
                        waiting.extend((!is_seen[next as usize]).then_some(next))
                    });
                }
            }
        }
        Ok((floors, islands))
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
