//! Implements [`Backend`] and [`Reachable`], the questions that every back end answers, for walk boxes.

use super::flood::RouteFlood;
use super::ground::{Ground, Place};
use super::scatter::Scatter;
use super::search::problem::Problem;
use super::search::reach::Reach;
use super::search::{polyanya, weighted};
use super::snap::FARTHEST_FOR_MARGIN;
use crate::backend::flood::{FloodRequest, Sampling, Scattered};
use crate::backend::lower_bound::{LowerBounds, Metric};
use crate::backend::picture::{Framing, Picture};
use crate::backend::{Backend, Path, PathRequest, Reachable, Summary, Sweep};
use crate::geom::Vec2;
use crate::scene::{Fall, Link};
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// A picture of up to this many boxes is quick enough to copy and encode on an async thread.
const QUICK_BOXES: u32 = 200;

/// Each method must record what it finds legal or reachable in [`Ground::dependencies`], or an obstacle there
/// would be missed.
impl Backend for Ground<'_> {
    type Point = Vec2;
    type Place = Place;
    type Reach<'a>
        = Reach<'a>
    where
        Self: 'a;
    type Flood<'a>
        = RouteFlood<'a>
    where
        Self: 'a;

    fn settled(&self, point: Vec2) -> Option<Vec2> {
        self.place(point).map(|_| point)
    }

    fn is_legal_segment(&self, a: Vec2, b: Vec2, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let Some((from, to)) = self.locate(a).zip(self.locate(b)) else { return Ok(false) };
        let is_legal = self.boxes.has_line_of_sight(from, to, watchdog)?;
        if is_legal {
            self.depend_on(a, b);
        }
        Ok(is_legal)
    }

    fn is_jump(&self, _: Vec2, _: Vec2, _: &mut Watchdog) -> Result<bool, Interrupted> {
        Ok(false)
    }

    fn place(&self, point: Vec2) -> Option<Place> {
        self.locate(point).map(|location| self.depend_on_place(Place { point, location }))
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
            places.extend(
                self.entry_points(point, Vec2::new(x, y), watchdog)?.map(|place| self.depend_on_place(place)),
            );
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
        Ok(self.entry_points(point, down, watchdog)?.next().map(|place| self.depend_on_place(place).point))
    }

    fn sweep(&self, start: Vec2, target: Vec2, watchdog: &mut Watchdog) -> Result<Sweep<Vec2>, Interrupted> {
        Ok(Sweep::of(self.contact(start, target, watchdog)?, target))
    }

    fn is_within(&self, place: Place, centre: Vec2, distance: f64) -> bool {
        place.point.distance(centre) <= distance
    }

    fn reach(&self, start: Place, watchdog: &mut Watchdog) -> Result<Reach<'_>, Interrupted> {
        Reach::new(self, start, watchdog)
    }

    fn flood<'a>(
        &'a self,
        request: FloodRequest<'a, Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self::Flood<'a>, Interrupted> {
        RouteFlood::new(self, request, watchdog)
    }

    fn scatter(
        &self,
        sampling: Sampling,
        watchdog: &mut Watchdog,
    ) -> Result<Scattered<'_, Place>, Interrupted> {
        let scatter = Scatter::new(self, (None, &|_| true), sampling, watchdog)?;
        Ok((scatter.len, Box::new(move |index: usize| scatter.get(self, index))))
    }

    fn lower_bounds(&self) -> LowerBounds {
        let (metric, lattice) =
            (Metric { factor: self.mesh.least_factor, diagonal: None }, &self.mesh.lattice);
        LowerBounds::new(
            metric,
            (self.links(), self.flags),
            FARTHEST_FOR_MARGIN * lattice.clearance / lattice.scale,
        )
    }

    fn node_position(&self, place: Place) -> Vec2 {
        place.point
    }

    fn expansions_per_route(&self) -> u32 {
        0
    }

    fn is_uniform(&self) -> bool {
        self.mesh.is_uniform
    }

    fn flags(&self) -> &[bool] {
        self.flags
    }

    fn links(&self) -> &[Link] {
        &self.mesh.links
    }

    fn summary(&self, watchdog: &mut Watchdog) -> Result<Summary, Interrupted> {
        self.depend_on_everything();
        watchdog.spend(self.boxes.polygons.count() as usize)?;
        let (boxes, islands) = (self.boxes.walkable().count() as u32, self.boxes.island_numbers().0);
        Ok(Summary {
            walkable_cells: 0,
            boxes,
            islands,
            warnings: self.mesh.warnings.clone(),
            notes: Vec::new(),
        })
    }

    fn picture(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted> {
        self.depend_on_everything();
        if self.boxes.polygons.count() > QUICK_BOXES {
            watchdog.before_blocking()?;
        }
        let (_, islands) = self.boxes.island_numbers();
        let each = self.boxes.walkable().map(|polygon| self.boxes.polygon(polygon)).map(|polygon| {
            let corners = polygon.sides().map(|side| self.mesh.lattice.to_world(self.boxes.side(side).start));
            (corners.collect::<Vec<_>>(), polygon.terrain, islands[polygon.island as usize])
        });
        Ok(Picture {
            boxes: each.filter(|(corners, ..)| framing.touches(corners)).collect(),
            ..Picture::default()
        })
    }
}

impl Reachable<Place> for Reach<'_> {
    fn includes(&mut self, place: Place, _: &mut Watchdog) -> Result<bool, Interrupted> {
        let is_included = self.has(place.location.polygon);
        self.set_lacks_path(is_included);
        Ok(is_included)
    }

    fn nearest(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        self.set_lacks_path(true);
        Ok(self.ground.nearest_where(point, |polygon| self.has(polygon), watchdog)?.unwrap_or(self.start))
    }

    fn nearest_corner(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        Ok(self
            .ground
            .nearest_corner_where(point, |polygon| self.has(polygon), watchdog)?
            .unwrap_or(self.start))
    }

    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Interrupted> {
        let problem = Problem::new(self, request, watchdog)?;
        let (ending, legs) = match self.ground.mesh.is_uniform {
            true => polyanya::search(&problem, watchdog)?,
            false => weighted::search(&problem, watchdog)?,
        };
        let end = problem.end_with_margin(&legs, ending, watchdog)?;
        let (waypoints, cost) = self.ground.waypoints_of(self.start, &legs, end, watchdog)?;
        self.set_lacks_path(ending != Ending::Reached);
        Ok(read(Path { ending, waypoints: &waypoints, cost }))
    }
}
