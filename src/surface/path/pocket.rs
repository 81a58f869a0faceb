//! Keeps a route's first leg out of a *pocket*: an open floor that the leg crosses, but from which no step leads on.
//!
//! A search from there must first go back, and may then find another way cheaper. A character that asks on every tick would be led
//! into the pocket and out again for ever. So such a route keeps its first step, and is smoothed only from there.

use super::{Buffers, Vertex};
use crate::backend::Smoothing;
use crate::geom::Vec2;
use crate::search::Ending;
use crate::surface::geometry::barrier::Ray;
use crate::surface::ground::{Ground, Place, Spot};
use crate::surface::heightfield::{FloorId, HEADINGS, mark};
use crate::surface::search::{FloorPath, Goal};
use crate::surface::spatial::raycast::CollisionFilter;
use crate::watchdog::{Interrupted, Watchdog};

/// A pocket counts within this many cells of the start. A character whose stride is longer seldom stops in one twice.
const NEAR_THE_START: f64 = 2.0;
/// A route leads back if the cosine of its turn is below this. After a lesser turn, a character slips out of the pocket sideways.
const STRAIGHT_BACK: f64 = -0.8;

impl Ground<'_> {
    /// Returns a place in the first pocket that a smoothed route crosses near its start, with the direction of the route there.
    pub(super) fn pocket_on(&self, vertices: &[Vertex]) -> Option<(Place, Vec2)> {
        let [from, to, ..] = vertices else { return None };
        let leg = Some(Ray::new(from.spot.at, to.spot.at)).filter(|_| to.is_on_foot())?;
        let ray = Ray::new(leg.start, leg.at(leg.length.min(NEAR_THE_START)));
        let mut pocket = None;
        let _ = self.raycast(from.spot.floor, &ray, CollisionFilter::Nothing, |stride| {
            let floor = stride.floor;
            let is_by_something = stride.record.is(mark::NEAR_BARRIER)
                || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.is_near(floor));
            if is_by_something && pocket.is_none() && floor != from.spot.floor && floor != to.spot.floor {
                let spot = Spot { floor, at: ray.at(stride.enter.midpoint(stride.leave)) };
                pocket = self.is_dead_end(floor, leg.direction).then_some(spot);
            }
        });
        pocket.and_then(|spot| Some((self.place_on(spot, self.in_world(spot))?, leg.direction)))
    }

    /// Whether a floor is open, and has no step that gains any ground in a direction.
    fn is_dead_end(&self, floor: FloorId, direction: Vec2) -> bool {
        let leads_on = |(heading, &(dx, dy)): (usize, &(i32, i32))| {
            self.headings(floor) >> heading & 1 == 1
                && direction.dot(Vec2::new(dx.into(), dy.into())) > 0.0
                && self.is_step_free(floor, self.floors.step(floor, heading))
        };
        !HEADINGS.iter().enumerate().any(leads_on) && self.is_open(floor)
    }

    /// Whether the route from a pocket leads back against a direction. This leaves `path` as it was, and overwrites the vertices.
    #[cold]
    pub(super) fn leads_back(
        &self,
        (pocket, direction): (Place, Vec2),
        (goal, max_expansions): (Goal, u32),
        (path, buffers): (&mut FloorPath, &mut Buffers),
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let own = (std::mem::take(&mut path.floors), path.finder);
        let ending = self.find_path((pocket.centre, goal), max_expansions, path, watchdog)?;
        let end = self.place_at_centre(path.floors[path.floors.len() - 1].floor);
        self.find_turns((pocket, end), path, (Smoothing::LineOfSight, false), buffers, watchdog)?;
        (path.floors, path.finder) = own;
        let onward = Ray::new(pocket.spot.at, buffers.vertices[1].spot.at).direction;
        Ok(ending == Ending::Reached && onward.dot(direction) < STRAIGHT_BACK)
    }
}
