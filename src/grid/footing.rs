//! The grid's answers to what every back end is asked.

use super::goal::Goal;
use super::ground::{Ground, Place};
use super::reach::Reach;
use crate::footing::{Footing, Located, Path, PathRequest, Reachable, Summary, Sweep};
use crate::geom::Vec2;
use crate::meter::{Meter, Stopped};
use crate::picture::{Framing, Picture};
use crate::scene::{Fall, Link};

impl Located for Place {
    type Point = Vec2;

    #[inline]
    fn point(self) -> Vec2 {
        self.point
    }
}

impl Footing for Ground<'_> {
    type Point = Vec2;
    type Place = Place;
    type Reach<'a>
        = Reach<'a>
    where
        Self: 'a;

    #[inline]
    fn settled(&self, point: Vec2) -> Option<Vec2> {
        self.is_legal(point).then_some(point)
    }

    fn is_legal_segment(&self, a: Vec2, b: Vec2, meter: &mut Meter) -> Result<bool, Stopped> {
        Ground::is_legal_segment(self, a, b, meter)
    }

    fn is_jump(&self, from: Vec2, to: Vec2, meter: &mut Meter) -> Result<bool, Stopped> {
        Ground::is_jump(self, from, to, meter)
    }

    #[inline]
    fn place(&self, point: Vec2) -> Option<Place> {
        Ground::place(self, point)
    }

    fn nearest(&self, point: Vec2, meter: &mut Meter) -> Result<Option<Place>, Stopped> {
        self.nearest_centre(point, meter)
    }

    fn nearest_corner(&self, point: Vec2, meter: &mut Meter) -> Result<Option<Place>, Stopped> {
        self.nearest_centre(point, meter)
    }

    fn along_axes(&self, point: Vec2, meter: &mut Meter) -> Result<Vec<Place>, Stopped> {
        Ground::along_axes(self, point, meter)
    }

    fn way_out(&self, point: Vec2, meter: &mut Meter) -> Result<Option<Vec2>, Stopped> {
        Ground::way_out(self, point, meter)
    }

    fn ground_below(&self, point: Vec2, fall: Fall, _: &mut Meter) -> Result<Option<Vec2>, Stopped> {
        Ok(Ground::ground_below(self, point, fall))
    }

    fn sweep(&self, start: Vec2, target: Vec2, meter: &mut Meter) -> Result<Sweep<Vec2>, Stopped> {
        Ok(Sweep::of(Ground::sweep(self, start, target, meter)?, target))
    }

    fn is_within(&self, place: Place, middle: Vec2, distance: f64) -> bool {
        Goal::within(distance, middle, self.frame).is_some_and(|disc| disc.contains(place.cell))
    }

    #[inline]
    fn reach(&self, start: Place, meter: &mut Meter) -> Result<Reach<'_>, Stopped> {
        Reach::new(self, start, meter)
    }

    fn flags(&self) -> &[bool] {
        &self.world.flags
    }

    fn links(&self) -> &[Link] {
        &self.grid.links
    }

    fn summary(&self, links: &[Link], profile: &str, meter: &mut Meter) -> Result<Summary, Stopped> {
        Ground::summary(self, links, profile, meter)
    }

    fn picture(&self, framing: &Framing, meter: &mut Meter) -> Result<Picture, Stopped> {
        self.draw(framing, meter)
    }
}

impl Reachable<Place> for Reach<'_> {
    #[inline]
    fn includes(&mut self, place: Place, meter: &mut Meter) -> Result<bool, Stopped> {
        Reach::includes(self, place, meter)
    }

    fn nearest(&mut self, point: Vec2, meter: &mut Meter) -> Result<Place, Stopped> {
        self.nearest_centre(point, meter)
    }

    fn nearest_corner(&mut self, point: Vec2, meter: &mut Meter) -> Result<Place, Stopped> {
        self.nearest_centre(point, meter)
    }

    #[inline]
    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        meter: &mut Meter,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Stopped> {
        Reach::with_path(self, request, meter, read)
    }
}
