//! Implements [`Backend`] and [`Reachable`] for surfaces.

use super::geometry::barrier::Ray;
use super::ground::{Ground, Place};
use super::path::height_profile::HeightProfile;
use super::search::node_graph::FloorGraph;
use super::search::reach::Reach;
use super::spatial::raycast::CollisionFilter;
use super::tiles::LinkKind;
use crate::backend::flood::goals::{self, Choice, GoalsRequest};
use crate::backend::flood::nodes::NodeFlood;
use crate::backend::flood::{FloodRequest, Sampling, Scattered};
use crate::backend::lower_bound::LowerBounds;
use crate::backend::picture::{Framing, Picture};
use crate::backend::{Backend, LINK_LEEWAY, Path, PathRequest, Reachable, STAND_OFF, Summary, Sweep};
use crate::geom::{Vec2, Vec3};
use crate::scene::{Fall, Link};
use crate::watchdog::{Interrupted, Watchdog};

/// A start in a passage or among obstacles may join the search at a node that is about this many cells from its own.
const START_LEEWAY: f64 = 8.0;

impl Backend for Ground<'_> {
    type Point = Vec3;
    type Place = Place;
    type Reach<'a>
        = Reach<'a>
    where
        Self: 'a;
    type Flood<'a>
        = NodeFlood<'a, FloorGraph<'a>>
    where
        Self: 'a;

    fn settled(&self, point: Vec3) -> Option<Vec3> {
        self.locate(point).map(|(_, point)| point)
    }

    fn is_legal_segment(&self, a: Vec3, b: Vec3, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let Some(((from, _), (to, _))) = self.locate(a).zip(self.locate(b)) else { return Ok(false) };
        watchdog.spend(4 * from.at.distance(to.at) as usize)?;
        if !self.is_ray_clear(from, to, CollisionFilter::Legal) {
            return Ok(false);
        }
        let mut height_profile = HeightProfile::default();
        height_profile.trace(self, from, to.at, watchdog)?;
        // A route's leg may be a little off the ground, and rounding may put it on the other side of a ledge.
        let leeway = self.leeway(a.z) + 2.0 * STAND_OFF * self.floors.frame.cell_size;
        Ok(height_profile.keeps_near((a.z, b.z), leeway))
    }

    fn is_jump(&self, from: Vec3, to: Vec3, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let Some((from, to)) = self.place(from).zip(self.place(to)) else { return Ok(false) };
        watchdog.spend(64 + from.spot.at.distance(to.spot.at) as usize)?;
        let mut is_jump = false;
        self.for_each_link(from.centre, false, |link| {
            is_jump |= link.kind == LinkKind::Jump && link.to == to.centre
        });
        Ok(is_jump)
    }

    #[inline]
    fn place(&self, point: Vec3) -> Option<Place> {
        self.locate(point).and_then(|(spot, point)| self.place_on(spot, point))
    }

    fn nearest(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        self.nearest_where(point, u64::MAX, |_, _| Ok(true), watchdog)
    }

    fn nearest_corner(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        self.nearest(point, watchdog)
    }

    fn along_axes(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Vec<Place>, Interrupted> {
        self.places_along_axes(point, watchdog)
    }

    fn way_out(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<Option<Vec3>, Interrupted> {
        self.place_beside(point, watchdog)
    }

    fn nudged(&self, point: Vec3) -> Option<Vec3> {
        self.nudge(self.under(point)?.0)
    }

    fn ground_below(
        &self,
        point: Vec3,
        _: Fall,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec3>, Interrupted> {
        self.landing(point, watchdog)
    }

    fn sweep(&self, start: Vec3, target: Vec2, watchdog: &mut Watchdog) -> Result<Sweep<Vec3>, Interrupted> {
        let Some((from, _)) = self.locate(start) else {
            return Ok(Sweep { stop: start, normal: Some(Vec2::new(0.0, 0.0)) });
        };
        let mut work = 16;
        let sweep = self.sweep_from(from, start, target, &mut work);
        watchdog.spend(work).map(|()| sweep)
    }

    fn walk(&self, start: Vec3, target: Vec2, watchdog: &mut Watchdog) -> Result<Option<Vec3>, Interrupted> {
        let Some((from, _)) = self.locate(start) else { return Ok(None) };
        let (ray, mut work) = (Ray::new(from.at, self.floors.frame.in_cells(target)), 16);
        let floor = self.raycast(from.floor, &ray, CollisionFilter::Legal, |_| work += 6).ok();
        watchdog.spend(work)?;
        Ok(floor.map(|floor| Vec3::above(target, self.floors.height_at(floor, ray.end))))
    }

    fn is_on_floor_of(&self, point: Vec3, settled: Vec3) -> bool {
        (point.z - settled.z).abs() <= self.leeway(point.z)
    }

    fn is_within(&self, place: Place, middle: Vec3, distance: f64) -> bool {
        self.is_near(place.point, middle, distance)
    }

    #[inline]
    fn reach(&self, start: Place, watchdog: &mut Watchdog) -> Result<Reach<'_>, Interrupted> {
        Reach::new(self, self.resumed_in_passage(start), watchdog)
    }

    fn flood<'a>(
        &'a self,
        request: FloodRequest<'a, Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self::Flood<'a>, Interrupted> {
        NodeFlood::new(FloorGraph { ground: self, is_backward: request.toward_sources }, request, watchdog)
    }

    fn scatter(&self, _: Sampling, _: &mut Watchdog) -> Result<Scattered<'_, Place>, Interrupted> {
        let floors = &self.floors;
        Ok((
            floors.id_limit(),
            Box::new(move |index: usize| {
                let floor = index as u32;
                // A tile that the flags have given another form still has its numbers.
                let is_ground =
                    floors.is_floor(floor) && floors.page(floor).tile == floors.tile_at(floors.cell(floor));
                (is_ground && self.is_open(floor)).then(|| self.place_at_centre(floor))
            }),
        ))
    }

    fn lower_bounds(&self) -> LowerBounds {
        let cell_size = self.floors.frame.cell_size;
        LowerBounds::new(self.surface.rules.metric(), (self.links(), self.flags), LINK_LEEWAY * cell_size)
            .with_start_leeway(START_LEEWAY * cell_size)
    }

    fn node_position(&self, place: Place) -> Vec2 {
        self.floors.frame.in_world(self.centre(place.centre).at)
    }

    fn expansions_per_route(&self) -> u32 {
        let has_subgoals = self.surface.graph.is_some() && !self.has_surcharges();
        if has_subgoals || self.surface.portals.is_some() { 256 } else { u32::MAX }
    }

    fn is_uniform(&self) -> bool {
        self.surface.rules.uniform_factor.is_some() && !self.has_surcharges()
    }

    fn flags(&self) -> &[bool] {
        self.flags
    }

    fn links(&self) -> &[Link] {
        &self.surface.links
    }

    fn summary(&self, watchdog: &mut Watchdog) -> Result<Summary, Interrupted> {
        let (islands, remarks) = (self.label_islands(watchdog)?, &self.surface.remarks);
        let (warnings, notes) = (remarks.warnings(self.flags), remarks.notes(&self.floors));
        Ok(Summary { walkable_cells: islands.open_floors, boxes: 0, islands: islands.count, warnings, notes })
    }

    fn picture(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted> {
        self.draw(framing, watchdog)
    }
}

impl Reachable<Place> for Reach<'_> {
    #[inline]
    fn includes(&mut self, place: Place, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        Ok(self.has(place.centre, watchdog)? || self.start_elsewhere(place.centre, watchdog)?)
    }

    fn nearest(&mut self, point: Vec3, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        self.nearest_place(point, watchdog)
    }

    fn nearest_corner(&mut self, point: Vec3, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        self.nearest_place(point, watchdog)
    }

    fn may_join_elsewhere(&self) -> bool {
        self.ground.may_be_shut_in(self.start)
    }

    fn has_joined_elsewhere(&self) -> bool {
        !self.is_own
    }

    fn rejoin(&mut self) {
        self.change_back();
    }

    #[inline]
    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<Vec3>) -> T,
    ) -> Result<T, Interrupted> {
        self.path(request, watchdog, read)
    }

    fn with_path_to_any<T>(
        &self,
        request: &GoalsRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(usize, Path<Vec3>) -> T,
    ) -> Result<Choice<T>, Interrupted> {
        goals::search(
            &FloorGraph { ground: self.ground, is_backward: false },
            self.start,
            request,
            watchdog,
            read,
        )
    }
}
