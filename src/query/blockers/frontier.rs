//! Finds where a blocker stops the route that would be open without it.

use super::changes::{Change, LinkFault, Size, middle_of};
use super::trial::Trials;
use crate::backend::{Backend, Located, Position, Reachable};
use crate::error::Error;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{Movement, Point, RouteResponse};
use crate::query::{Address, Query, View};
use crate::watchdog::Watchdog;

/// A route is cut into about this many steps at most, and otherwise into half cells.
const MOST_STEPS: f64 = 4096.0;

/// A query for how far along a route the ground that can be reached from `start` extends. Points are in the scene's own axes.
struct Frontier<'a> {
    start: Vec3,
    steps: &'a [Vec3],
    /// A step counts as reached if ground that is reached lies this near. A narrower character's route runs closer to the walls.
    leeway: f64,
}

impl Query for Frontier<'_> {
    type Checked = ();
    /// This is the index of the step after the last that is reached.
    type Response = usize;

    fn address(&self) -> Address<'_> {
        Address { scene: "", variant: "", profile: "", world: None, ignore: &[] }
    }

    fn check(&self, _: &Limits) -> Result<(), Error> {
        Ok(())
    }

    fn answer<G: Backend>(&self, (): &(), view: &View<G>, watchdog: &mut Watchdog) -> Result<usize, Error> {
        let mut reach = view.ground.reach(view.start(view.point(self.start), watchdog)?, watchdog)?;
        for (index, point) in self.steps.iter().map(|&step| view.point(step)).enumerate().rev() {
            watchdog.spend(64)?;
            let place = match view.ground.place(point) {
                None if self.leeway > 0.0 => view
                    .ground
                    .nearest(point, watchdog)?
                    .filter(|near| near.point().in_3d().distance(point.in_3d()) <= self.leeway),
                place => place,
            };
            if place.map_or(Ok(false), |place| reach.includes(place, watchdog))? {
                return Ok(index + 1);
            }
        }
        Ok(0)
    }
}

/// Returns how far along the route one of the changes is first needed, in steps, and where to mark it.
pub fn locate(
    trials: &mut Trials,
    changes: &[Change],
    index: usize,
    route: &RouteResponse,
) -> Result<(usize, Point), Error> {
    let (selection, profile) = (trials.case.selection, trials.case.profile);
    let cell_size = selection.scene.layout.cell_size();
    let (start, steps) = (vector(trials.request.start.unwrap_or_default()), steps_of(route, cell_size));
    let leeway = if let Change::Size(Size::Radius, radius) = changes[index] {
        profile.radius - radius + cell_size / 2.0
    } else {
        0.0
    };
    let others = [&changes[..index], &changes[index + 1..]].concat();
    let step = trials.ask(&others, &Frontier { start, steps: &steps, leeway })?.unwrap_or(0);
    let Vec3 { x, y, z } = steps.get(step).or(steps.last()).copied().unwrap_or(start);
    let own = match changes[index] {
        Change::Obstacle(obstacle) => Some(middle_of(trials.obstacles[obstacle])),
        Change::Link(link, LinkFault::Exit(_) | LinkFault::OneWay) => {
            selection.variant.message.links[link].exit
        }
        Change::Link(link, _) => selection.variant.message.links[link].entry,
        _ => None,
    };
    Ok((step, own.unwrap_or(Point::new_3d(x, y, z))))
}

pub fn vector(Point { x, y, z }: Point) -> Vec3 {
    Vec3::new(x, y, z)
}

fn steps_of(route: &RouteResponse, cell_size: f64) -> Vec<Vec3> {
    let stride = (cell_size / 2.0).max(route.length / MOST_STEPS);
    let mut steps = Vec::from_iter(route.waypoints.first().map(|first| vector(first.point())));
    for leg in route.waypoints.windows(2) {
        let (from, to) = (vector(leg[0].point()), vector(leg[1].point()));
        let count =
            if leg[1].movement() == Movement::Link { 1 } else { (from.distance(to) / stride).ceil() as u32 };
        steps.extend(
            (1..count).map(|step| from.along(from.to(to), f64::from(step) / f64::from(count))).chain([to]),
        );
    }
    steps
}
