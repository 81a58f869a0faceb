//! From the legs that a search found to waypoints: turns set clear of their corners, and slides marked.

pub mod segment_cost;

use std::f64::consts::FRAC_PI_4;

use crate::backend::Movement;
use crate::geom::Vec2;
use crate::mesh::ground::{Ground, Place};
use crate::mesh::navmesh::locate::Spot;
use crate::watchdog::{Interrupted, Watchdog};

/// In clearances: the farthest that a hairpin turn is moved out.
const WIDEST_TURN: f64 = 3.0;
/// The share by which setting a turn clear may raise the cost of its legs.
const COST_LEEWAY: f64 = 1e-4;
/// In clearances. Setting a turn clear can put this much of a leg on the ground beside it.
const SHORTEST_STRETCH: f64 = 8.0;

#[derive(Clone, Copy)]
pub struct Leg {
    pub to: Place,
    /// Its place in the mesh's links, if it is not a walk.
    pub link: Option<usize>,
    /// In world units.
    pub cost: f64,
}

impl Ground<'_> {
    /// Gives the cost too.
    pub fn lay(
        &self,
        start: Place,
        found: &[Leg],
        watchdog: &mut Watchdog,
    ) -> Result<(Vec<(Vec2, Movement)>, f64), Interrupted> {
        let mut legs = vec![Leg { to: start, link: None, cost: 0.0 }];
        for &(mut leg) in found {
            // A corner that is only brushed is no turn.
            if let [.., before, last] = &legs[..]
                && last.link.is_none()
                && leg.link.is_none()
                && last.to.spot.dot.is_on(before.to.spot.dot, leg.to.spot.dot)
            {
                leg.cost += last.cost;
                legs.pop();
            }
            legs.push(leg);
        }
        // With terrain, where a turn is best put depends on where the next one went.
        let exact = legs.clone();
        for _ in 0..if self.mesh.is_uniform { 1 } else { 2 } {
            for index in (1..legs.len() - 1)
                .filter(|&index| exact[index].link.is_none() && exact[index + 1].link.is_none())
            {
                legs[index].to = self
                    .set_clear(legs[index - 1].to.spot, exact[index], legs[index + 1], watchdog)?
                    .unwrap_or(legs[index].to);
            }
        }
        let (mut waypoints, can_slide) = (vec![(start.point, Movement::Walk)], self.mesh.rules.can_slide());
        let mut cost = 0.0;
        for index in 1..legs.len() {
            let from = legs[index - 1].to;
            let Leg { to, link, .. } = legs[index];
            self.rely_on(if link.is_some() { to.point } else { from.point }, to.point);
            // Along a border, even a clearance can change what a leg costs.
            let repriced = if self.mesh.is_uniform || link.is_some() {
                None
            } else {
                self.priced_walk(from.spot, to.spot.dot, watchdog)?
            };
            cost += repriced.map_or(legs[index].cost, |(_, cost)| cost);
            match link {
                Some(link) => waypoints.push((to.point, Movement::Link(link))),
                None if from.point == to.point => {}
                None if can_slide => self.lay_slides(from.spot, to, &mut waypoints, watchdog)?,
                None => waypoints.push((to.point, Movement::Walk)),
            }
        }
        Ok((waypoints, cost))
    }

    /// Moves the turn between two legs a little: outward if it can, away from the wall or the dearer ground that it
    /// bends round. `None` if it cannot be moved.
    fn set_clear(
        &self,
        from: Spot,
        first: Leg,
        second: Leg,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let (boxes, clearance, turn, to) =
            (self.boxes, self.mesh.lattice.clearance, first.to, second.to.spot);
        let at = turn.spot.dot;
        let Some((inward, onward)) = (at - from.dot).float().unit().zip((at - to.dot).float().unit()) else {
            return Ok(None);
        };
        let outward = inward.along(onward, 1.0).unit().unwrap_or(inward.leftward());
        let usual = (outward, clearance * (1.0 / outward.dot(inward.leftward()).abs()).min(WIDEST_TURN));
        let others = [clearance, clearance / 8.0].into_iter().flat_map(|distance| {
            [0, 1, -1, 2, -2, 3, -3, 4]
                .map(|eighths| (outward.turned(f64::from(eighths) * FRAC_PI_4), distance))
        });
        let leeway = (first.cost + second.cost)
            * (COST_LEEWAY + 4.0 * WIDEST_TURN * clearance / (from.dot.distance(at) + at.distance(to.dot)));
        let mut best = (f64::INFINITY, None);
        // Where it is comes last. Its spot is looked up, as a caller's would be.
        for (direction, distance) in std::iter::once(usual).chain(others).chain([(outward, 0.0)]) {
            let Some(moved) = boxes.spot(at.float().along(direction, distance)) else { continue };
            if !(boxes.sees(from, moved, watchdog)? && boxes.sees(moved, to, watchdog)?) {
                continue;
            }
            // A leg along a border must stay on its cheaper side.
            let mut price = |from: Spot, to: Spot| {
                Ok(self.priced_walk(from, to.dot, watchdog)?.map_or(0.0, |(_, cost)| cost))
            };
            let cost = if self.mesh.is_uniform { 0.0 } else { price(from, moved)? + price(moved, to)? };
            if cost <= first.cost + second.cost + leeway {
                return Ok(Some(self.at(moved)));
            }
            if cost < best.0 {
                best = (cost, Some(self.at(moved)));
            }
        }
        Ok(best.1)
    }

    fn lay_slides(
        &self,
        mut from: Spot,
        to: Place,
        waypoints: &mut Vec<(Vec2, Movement)>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        // Whether each stretch slides, and the share of the way at which it ends.
        let mut stretches: Vec<(bool, f64)> = Vec::new();
        let merged = |later: &mut (bool, f64), earlier: &mut (bool, f64)| {
            (later.0 == earlier.0).then(|| earlier.1 = later.1).is_some()
        };
        self.trace(from, to.spot.dot, watchdog, |rule, share| stretches.push((rule.slides, share)))?;
        stretches.dedup_by(merged);
        let (start, way) = (from.dot.float(), (to.spot.dot - from.dot).float());
        let least = (SHORTEST_STRETCH * self.mesh.lattice.clearance / from.dot.distance(to.spot.dot))
            .min(0.5 / stretches.len() as f64);
        let mut before = 0.0;
        stretches.retain(|&(_, end)| end - std::mem::replace(&mut before, end) >= least);
        stretches.dedup_by(merged);

        let movement = |slides: bool| if slides { Movement::Slide } else { Movement::Walk };
        let Some((&(last, _), earlier)) = stretches.split_last() else { return Ok(()) };
        for &(slides, share) in earlier {
            if let Some(border) = self.boxes.spot(start.along(way, share))
                && self.boxes.sees(from, border, watchdog)?
                && self.boxes.sees(border, to.spot, watchdog)?
            {
                waypoints.push((self.at(border).point, movement(slides)));
                from = border;
            }
        }
        waypoints.push((to.point, movement(last)));
        Ok(())
    }
}
