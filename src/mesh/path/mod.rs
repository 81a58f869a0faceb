//! Turns the legs that a search found into waypoints.
//!
//! [`Ground::waypoints_of`] joins legs that go straight on, moves each turn a clearance away from its corner,
//! mends the legs that still lack the [`margin`], and splits legs where sliding starts or stops. [`segment_cost`] tells it,
//! and the weighted search, what terrain a straight leg crosses and what that costs.

pub mod margin;
pub mod segment_cost;

use std::f64::consts::FRAC_PI_4;

use crate::backend::Movement;
use crate::geom::Vec2;
use crate::mesh::ground::{Ground, Place};
use crate::mesh::navmesh::locate::Location;
use crate::watchdog::{Interrupted, Watchdog};

/// A hairpin turn is moved at most this many clearances from its corner.
const WIDEST_TURN: f64 = 3.0;
/// Moving a turn may raise the cost of its two legs by this fraction.
const COST_LEEWAY: f64 = 1e-4;
/// A stretch of sliding or walking that is shorter than this many clearances is dropped, because moving a
/// turn can put that much of a leg on the ground beside it.
const SHORTEST_STRETCH: f64 = 8.0;

/// One straight walk or one link of a path. It starts where the leg before it ends.
#[derive(Clone, Copy)]
pub struct Leg {
    pub to: Place,
    /// This is the link's index in the mesh's links, or `None` for a walk.
    pub link: Option<usize>,
    /// The cost is in world units.
    pub cost: f64,
}

impl Ground<'_> {
    /// Returns the waypoints of a path, beginning with `start`, and its cost in world units. With `moved_end`, the
    /// path ends at that place, which must be in sight of the last leg's end.
    pub fn waypoints_of(
        &self,
        start: Place,
        found: &[Leg],
        moved_end: Option<Place>,
        watchdog: &mut Watchdog,
    ) -> Result<(Vec<(Vec2, Movement)>, f64), Interrupted> {
        let mut legs = vec![Leg { to: start, link: None, cost: 0.0 }];
        for &(mut leg) in found {
            // A corner that is only brushed is no turn.
            if let [.., before, last] = &legs[..]
                && last.link.is_none()
                && leg.link.is_none()
                && last.to.location.at.is_on(before.to.location.at, leg.to.location.at)
            {
                leg.cost += last.cost;
                legs.pop();
            }
            legs.push(leg);
        }
        // A character that has walked to a link stands where rounding put it, and can get no nearer.
        if let [_, walk @ Leg { link: None, .. }, Leg { link: Some(_), .. }, ..] = legs[..]
            && start.location.at.distance(walk.to.location.at) <= self.mesh.lattice.f32_error
        {
            legs[2].cost += walk.cost;
            legs.remove(1);
        }
        // With several costs there are two passes, because the best place for a turn depends on where the
        // next one went.
        let exact = legs.clone();
        for _ in 0..if self.mesh.is_uniform { 1 } else { 2 } {
            for index in (1..legs.len() - 1)
                .filter(|&index| exact[index].link.is_none() && exact[index + 1].link.is_none())
            {
                let neighbours = [index - 1, index + 1].map(|index| legs[index].to.location);
                legs[index].to = self
                    .offset_turn(&exact[index - 1..=index + 1], neighbours, watchdog)?
                    .unwrap_or(legs[index].to);
            }
        }
        legs.extend(moved_end.map(|to| Leg { to, link: None, cost: 0.0 }));
        self.keep_margin(&mut legs, &exact, watchdog)?;
        let mut waypoints = vec![(start.point, Movement::Walk)];
        let can_slide = self.mesh.rules.can_slide();
        let mut cost = 0.0;
        for index in 1..legs.len() {
            let from = legs[index - 1].to;
            let Leg { to, link, .. } = legs[index];
            self.depend_on(if link.is_some() { to.point } else { from.point }, to.point);
            // Along a border, even a clearance can change what a leg costs.
            let recomputed = if self.mesh.is_uniform || link.is_some() {
                None
            } else {
                self.segment_cost(from.location, to.location.at, watchdog)?
            };
            cost += recomputed.map_or(legs[index].cost, |(_, cost)| cost);
            match link {
                Some(link) => waypoints.push((to.point, Movement::Link(link))),
                None if from.point == to.point => {}
                None if can_slide => self.push_slides(from.location, to, &mut waypoints, watchdog)?,
                None => waypoints.push((to.point, Movement::Walk)),
            }
        }
        Ok((waypoints, cost))
    }

    /// Moves the turn between two legs a little: outward if it can, away from the wall or the costlier ground
    /// that it bends round. `exact` holds the leg before and those two, as the search found them. `from` and `to` are where
    /// the neighbouring turns are by now. Returns `None` if no position is in sight of both.
    fn offset_turn(
        &self,
        exact: &[Leg],
        [from, to]: [Location; 2],
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let boxes = self.boxes;
        let clearance = self.mesh.lattice.clearance;
        let (first, second) = (exact[1], exact[2]);
        let at = first.to.location.at;
        // A slight turn would seem to bend the other way if it were judged from a neighbour that has been moved.
        let [Some(inward), Some(onward)] =
            [exact[0], second].map(|leg| (at - leg.to.location.at).as_vec2().unit())
        else {
            return Ok(None);
        };
        let outward = inward.along(onward, 1.0).unit().unwrap_or(inward.leftward());
        let usual = (outward, clearance * (1.0 / outward.dot(inward.leftward()).abs()).min(WIDEST_TURN));
        let others = [clearance, clearance / 8.0].into_iter().flat_map(|distance| {
            [0, 1, -1, 2, -2, 3, -3, 4]
                .map(|eighths| (outward.turned(f64::from(eighths) * FRAC_PI_4), distance))
        });
        let leeway = (first.cost + second.cost)
            * (COST_LEEWAY + 4.0 * WIDEST_TURN * clearance / (from.at.distance(at) + at.distance(to.at)));
        let mut best = (f64::INFINITY, None);
        // The turn's own position is tried last. It is located afresh, as it would be if a caller sent it
        // back.
        for (direction, distance) in std::iter::once(usual).chain(others).chain([(outward, 0.0)]) {
            let Some(moved) = boxes.locate_near(first.to.location, at.as_vec2().along(direction, distance))
            else {
                continue;
            };
            if !(boxes.has_line_of_sight(from, moved, watchdog)?
                && boxes.has_line_of_sight(moved, to, watchdog)?)
            {
                continue;
            }
            // A leg along a border must stay on its cheaper side.
            let mut cost_between = |from: Location, to: Location| {
                Ok(self.segment_cost(from, to.at, watchdog)?.map_or(0.0, |(_, cost)| cost))
            };
            let cost = if self.mesh.is_uniform {
                0.0
            } else {
                cost_between(from, moved)? + cost_between(moved, to)?
            };
            if cost <= first.cost + second.cost + leeway {
                return Ok(Some(self.place_at(moved)));
            }
            if cost < best.0 {
                best = (cost, Some(self.place_at(moved)));
            }
        }
        Ok(best.1)
    }

    /// Appends the waypoints of one straight leg, with one more wherever it changes between walking and
    /// sliding.
    fn push_slides(
        &self,
        mut from: Location,
        to: Place,
        waypoints: &mut Vec<(Vec2, Movement)>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        // Each entry says whether a stretch slides, and at what fraction of the leg it ends.
        let mut stretches: Vec<(bool, f64)> = Vec::new();
        let merged = |later: &mut (bool, f64), earlier: &mut (bool, f64)| {
            (later.0 == earlier.0).then(|| earlier.1 = later.1).is_some()
        };
        self.trace_terrain(from, to.location.at, watchdog, |rule, fraction| {
            stretches.push((rule.slides, fraction))
        })?;
        stretches.dedup_by(merged);
        let start = from.at.as_vec2();
        let delta = (to.location.at - from.at).as_vec2();
        let least = (SHORTEST_STRETCH * self.mesh.lattice.clearance / from.at.distance(to.location.at))
            .min(0.5 / stretches.len() as f64);
        let mut before = 0.0;
        stretches.retain(|&(_, end)| end - std::mem::replace(&mut before, end) >= least);
        stretches.dedup_by(merged);

        let movement = |slides: bool| if slides { Movement::Slide } else { Movement::Walk };
        let Some((&(last, _), earlier)) = stretches.split_last() else { return Ok(()) };
        for &(slides, fraction) in earlier {
            if let Some(border) = self.boxes.locate(start.along(delta, fraction))
                && let Some(border) =
                    self.with_margin(border, self.boxes.centre(border.polygon), 1.0, |_| true, watchdog)?
                && self.is_legal_as_f32(from.at, border.at, watchdog)?
                && self.is_legal_as_f32(border.at, to.location.at, watchdog)?
                && self.boxes.has_line_of_sight(from, border, watchdog)?
                && self.boxes.has_line_of_sight(border, to.location, watchdog)?
            {
                waypoints.push((self.place_at(border).point, movement(slides)));
                from = border;
            }
        }
        waypoints.push((to.point, movement(last)));
        Ok(())
    }
}
