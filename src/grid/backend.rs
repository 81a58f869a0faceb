//! Implements the back ends' traits for a grid, mostly by calling the methods of [`Ground`] and [`Reach`].

use super::ground::{Ground, Place};
use super::narrow::spot::Spot;
use super::search::goal::Goal;
use super::search::node_graph::GridGraph;
use super::search::reach::Reach;
use crate::backend::flood::goals::{self, Choice, GoalsRequest};
use crate::backend::flood::nodes::NodeFlood;
use crate::backend::flood::{FloodRequest, Sampling, Scattered};
use crate::backend::lower_bound::LowerBounds;
use crate::backend::picture::{Framing, Picture};
use crate::backend::{
    Backend, Deflection, LINK_LEEWAY, Located, Path, PathRequest, Reachable, Summary, Sweep,
};
use crate::geom::{Cell, Vec2};
use crate::scene::{Fall, Link};
use crate::watchdog::{Interrupted, Watchdog};

impl Located for Place {
    type Point = Vec2;

    #[inline]
    fn point(self) -> Vec2 {
        self.point
    }
}

impl Backend for Ground<'_> {
    type Point = Vec2;
    type Place = Place;
    type Reach<'a>
        = Reach<'a>
    where
        Self: 'a;
    type Flood<'a>
        = NodeFlood<'a, GridGraph<'a>>
    where
        Self: 'a;

    #[inline]
    fn settled(&self, point: Vec2) -> Option<Vec2> {
        self.is_legal(point).then_some(point)
    }

    fn is_legal_segment(&self, a: Vec2, b: Vec2, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        Ground::is_legal_segment(self, a, b, watchdog)
    }

    fn is_jump(&self, from: Vec2, to: Vec2, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        Ground::is_jump(self, from, to, watchdog)
    }

    #[inline]
    fn place(&self, point: Vec2) -> Option<Place> {
        Ground::place(self, point)
    }

    fn nearest(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        self.nearest_place(point, watchdog)
    }

    fn nearest_corner(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        self.nearest_place(point, watchdog)
    }

    fn along_axes(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Vec<Place>, Interrupted> {
        Ground::along_axes(self, point, watchdog)
    }

    fn way_out(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Vec2>, Interrupted> {
        Ground::way_out(self, point, watchdog)
    }

    fn ground_below(&self, point: Vec2, fall: Fall, _: &mut Watchdog) -> Result<Option<Vec2>, Interrupted> {
        Ok(Ground::ground_below(self, point, fall))
    }

    fn sweep(&self, start: Vec2, target: Vec2, watchdog: &mut Watchdog) -> Result<Sweep<Vec2>, Interrupted> {
        Ok(Sweep::of(Ground::sweep(self, start, target, watchdog)?, target))
    }

    fn deflection(
        &self,
        stop: Vec2,
        normal: Vec2,
        push: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Deflection, Interrupted> {
        Ground::deflection(self, stop, normal, push, watchdog)
    }

    fn is_within(&self, place: Place, middle: Vec2, distance: f64) -> bool {
        Goal::within(distance, middle, self).is_some_and(|disc| disc.holds(place.spot, self))
    }

    #[inline]
    fn reach(&self, start: Place, watchdog: &mut Watchdog) -> Result<Reach<'_>, Interrupted> {
        Reach::new(self, start, watchdog)
    }

    fn flood<'a>(
        &'a self,
        request: FloodRequest<'a, Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self::Flood<'a>, Interrupted> {
        NodeFlood::new(
            GridGraph::new(self, (request.sources[0], request.toward_sources), watchdog)?,
            request,
            watchdog,
        )
    }

    fn scatter(&self, _: Sampling, _: &mut Watchdog) -> Result<Scattered<'_, Place>, Interrupted> {
        let columns = self.frame.columns as usize;
        Ok((
            self.frame.cell_count(),
            Box::new(move |index: usize| {
                let cell = Cell::new((index % columns) as i32, (index / columns) as i32);
                self.open.is_open(cell).then(|| self.place_at(Spot::centre_of(cell)))
            }),
        ))
    }

    fn lower_bounds(&self) -> LowerBounds {
        LowerBounds::new(
            self.rules.metric(),
            (self.links(), self.flags()),
            LINK_LEEWAY * self.frame.cell_size,
        )
    }

    fn node_position(&self, place: Place) -> Vec2 {
        self.frame.in_world(place.spot.position())
    }

    fn expansions_per_route(&self) -> u32 {
        match self.grid.portals {
            _ if self.rules.suit_jump_points() && !self.changes.has_costs => 16,
            Some(_) => 128,
            None => u32::MAX,
        }
    }

    fn is_uniform(&self) -> bool {
        self.uniform_factor().is_some()
    }

    fn flags(&self) -> &[bool] {
        &self.world.flags
    }

    fn links(&self) -> &[Link] {
        &self.grid.links
    }

    fn summary(&self, watchdog: &mut Watchdog) -> Result<Summary, Interrupted> {
        Ground::summary(self, watchdog)
    }

    fn picture(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted> {
        self.draw(framing, watchdog)
    }
}

impl Reachable<Place> for Reach<'_> {
    #[inline]
    fn includes(&mut self, place: Place, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        Reach::includes(self, place, watchdog)
    }

    fn nearest(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        self.nearest_place(point, watchdog)
    }

    fn nearest_corner(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        self.nearest_place(point, watchdog)
    }

    #[inline]
    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Interrupted> {
        Reach::with_path(self, request, watchdog, read)
    }

    fn with_path_to_any<T>(
        &self,
        request: &GoalsRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(usize, Path) -> T,
    ) -> Result<Choice<T>, Interrupted> {
        goals::search(
            &GridGraph::new(self.ground, (self.start, false), watchdog)?,
            self.start,
            request,
            watchdog,
            read,
        )
    }
}
