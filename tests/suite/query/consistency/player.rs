//! A game's side of the conversation. It holds positions as 32-bit floats, and counts what it compares.

use footpath::Navigator;
use footpath::proto::*;
use serde_json::json;

use crate::support::like;
use crate::support::site::{Xyz, apart, between, stops, xyz};

/// The first thing that was wrong, in words.
pub type Verdict = Result<(), String>;

#[derive(Debug, Default)]
pub struct Counts {
    /// Every route that was checked, those asked for on the way included.
    pub routes: u64,
    pub legs: u64,
    pub points: u64,
    pub moves: u64,
    pub arrivals_by_moving: u64,
    pub arrivals_by_asking: u64,
    pub chases: u64,
    pub jumps_and_links: u64,
}

pub struct Player<'a> {
    pub navigator: &'a Navigator,
    /// This has the scene, the world, the goal and the smoothing.
    pub request: RouteRequest,
    pub cell_size: f64,
    pub is_flat: bool,
    /// While this is set, the character follows a flood toward this point in place of routes.
    pub chased: Option<Xyz>,
    pub counts: &'a mut Counts,
}

pub fn rounded(point: Xyz) -> Xyz {
    point.map(|value| f64::from(value as f32))
}

pub fn point_at([x, y, z]: Xyz) -> Option<Point> {
    Some(Point { x, y, z })
}

fn waypoint([x, y, z]: Xyz) -> Waypoint {
    Waypoint { x, y, z, ..Default::default() }
}

fn is_on_foot(waypoint: &Waypoint) -> bool {
    matches!(waypoint.movement(), Movement::Walk | Movement::Slide)
}

macro_rules! ensure {
    ($holds:expr, $($complaint:tt)+) => {
        if !$holds {
            return Err(format!($($complaint)+));
        }
    };
}

impl Player<'_> {
    /// Returns the distance as seen from above, in cells.
    fn cells_apart(&self, a: Xyz, b: Xyz) -> f64 {
        apart(a, if self.is_flat { b } else { [b[0], a[1], b[2]] }) / self.cell_size
    }

    fn first_blocked(&self, waypoints: Vec<Waypoint>) -> Option<u32> {
        let RouteRequest { scene, world, .. } = self.request.clone();
        let check = CheckPathRequest { scene, world, waypoints, ..Default::default() };
        self.navigator.check_path(&check).unwrap().blocked_waypoint
    }

    /// A point that footpath returned must be legal, as it is and rounded, and so must standing still on it.
    pub fn check_point(&mut self, what: &str, point: Xyz) -> Verdict {
        self.counts.points += 1;
        for (form, point) in [("", point), (" as f32", rounded(point))] {
            let blocked = self.first_blocked(vec![waypoint(point); 2]);
            ensure!(blocked.is_none(), "{what} is not legal{form}: {point:?}, {blocked:?}");
        }
        Ok(())
    }

    /// Returns a flood's answer for one chaser as a route, whose length is right only if it is whole.
    fn next_waypoint(&self, start: Xyz, hero: Xyz) -> Result<RouteResponse, String> {
        let fields = json!({"sources": [point_at(hero)], "toward_sources": true, "probes": [point_at(start)], "max_waypoints": 1});
        let probe = self.navigator.flood(&like(&self.request, fields)).unwrap().probes.remove(0);
        ensure!(probe.reached, "a chaser lost the way: at {start:?}");
        let mut route = RouteResponse::default();
        route.waypoints = [&[waypoint(xyz(probe.start))], &probe.waypoints[..]].concat();
        let next = stops(&route)[probe.waypoints.len()];
        (route.length, route.start_snapped) =
            (apart(xyz(probe.start), next) + apart(next, hero), probe.snapped);
        if probe.waypoints.is_empty() {
            // Rounding may leave a chaser that has arrived on the other side of a ledge.
            ensure!(
                self.cells_apart(next, hero) < 0.02 && apart(next, hero) < 0.32,
                "a chaser has no waypoint: at {start:?}"
            );
            route.length = 0.;
        }
        route.set_outcome(Outcome::Complete);
        Ok(route)
    }

    /// Does as [`Self::ask_on_every_tick`], with a flood toward the end of a route.
    pub fn chase(&mut self, route: &RouteResponse, stride: f64) -> Verdict {
        self.chased = stops(route).pop();
        self.ask_on_every_tick(route, stride).map_err(|complaint| format!("in a chase, {complaint}"))?;
        (self.chased, self.counts.chases) = (None, self.counts.chases + 1);
        Ok(())
    }

    /// Returns a route that passes `CheckPath`, as it is and rounded.
    pub fn route(&mut self, start: Xyz) -> Result<RouteResponse, String> {
        let route = match self.chased {
            Some(hero) => self.next_waypoint(start, hero)?,
            None => self
                .navigator
                .route(&RouteRequest { start: point_at(start), ..self.request.clone() })
                .unwrap(),
        };
        let points = stops(&route);
        self.counts.routes += 1;
        self.counts.legs += points.len() as u64 - 1;
        let repeated = points.windows(2).find(|leg| leg[0] == leg[1]);
        ensure!(repeated.is_none(), "a route repeats a point: {repeated:?}, from {start:?}");
        let as_f32 = route.waypoints.iter().zip(&points).map(|(exact, &point)| {
            let [x, y, z] = rounded(point);
            Waypoint { x, y, z, ..exact.clone() }
        });
        for (form, waypoints) in [("", route.waypoints.clone()), (" as f32", as_f32.collect())] {
            if let Some(index) = self.first_blocked(waypoints).map(|index| index as usize) {
                let (leg, by) = (&points[index.saturating_sub(1)..=index], route.waypoints[index].movement());
                return Err(format!(
                    "a leg is not valid{form}: {leg:?} by {by:?}, waypoint {index} from {start:?}"
                ));
            }
        }
        Ok(route)
    }

    /// The rest of a route must be valid from each of its waypoints, as the multiplayer guide checks it.
    pub fn check_from_each_waypoint(&mut self, route: &RouteResponse) -> Verdict {
        for (index, point) in stops(route).into_iter().enumerate() {
            self.check_point("a waypoint", point)?;
            let own = Waypoint { link: String::new(), movement: 0, ..route.waypoints[index].clone() };
            let rest = route.waypoints[index + 1..].iter().take(2).cloned();
            let blocked = self.first_blocked([waypoint(point), own].into_iter().chain(rest).collect());
            ensure!(blocked.is_none(), "the rest of a route is not valid: from {point:?}, {blocked:?}");
        }
        Ok(())
    }

    /// Moves toward a target, and returns where the game then holds the character to be.
    pub fn move_along(&mut self, from: Xyz, target: Xyz) -> Result<Xyz, String> {
        let RouteRequest { scene, world, .. } = self.request.clone();
        let (start, aim) = (point_at(from), point_at(rounded(target)));
        let request = MoveAlongRequest { scene, world, start, target: aim, ..Default::default() };
        let moved = self.navigator.move_along(&request).unwrap();
        self.counts.moves += 1;
        ensure!(!moved.start_snapped, "a move left the character on an illegal point: {from:?}");
        Ok(rounded(xyz(moved.point)))
    }

    /// Takes one stride, in cells, toward a waypoint. Also returns whether that was enough to get there.
    fn stride(&mut self, from: Xyz, to: Xyz, stride: f64) -> Result<(Xyz, bool), String> {
        let share = stride / self.cells_apart(from, to);
        let end = self.move_along(from, if share >= 1. { to } else { between(from, to, share) })?;
        Ok((end, share >= 1. && self.cells_apart(end, to) < 0.002))
    }

    /// Following the waypoints with `MoveAlong` must end at the last, on its floor.
    pub fn follow(&mut self, route: &RouteResponse, stride: f64) -> Verdict {
        let points = stops(route);
        let mut at = rounded(points[0]);
        for (&to, waypoint) in points.iter().zip(&route.waypoints).skip(1) {
            let (from, mut is_there) = (at, !is_on_foot(waypoint));
            if is_there {
                self.counts.jumps_and_links += 1;
                at = rounded(to);
            }
            for _ in 0..(self.cells_apart(at, to) / stride) as usize + 3 {
                if !is_there {
                    (at, is_there) = self.stride(at, to, stride)?;
                }
            }
            ensure!(
                is_there && apart(at, to) < 0.32,
                "moves did not follow a leg: {from:?} to {to:?} by {stride} ended at {at:?}"
            );
        }
        self.counts.arrivals_by_moving += 1;
        Ok(())
    }

    /// A unit that takes one stride toward the first waypoint of a fresh route on every tick must arrive.
    pub fn ask_on_every_tick(&mut self, first: &RouteResponse, stride: f64) -> Verdict {
        let mut at = rounded(stops(first)[0]);
        let ticks = 100
            + 8 * first.waypoints.len()
            + (8. * first.length.max(first.cost) / self.cell_size / stride) as usize;
        let mut trail = Vec::new();
        for _ in 0..ticks {
            let route = self.route(at)?;
            ensure!(
                route.outcome() == Outcome::Complete,
                "asking again lost the way: at {at:?}, {:?}",
                route.outcome()
            );
            if route.length / self.cell_size < 0.02 {
                self.counts.arrivals_by_asking += u64::from(self.chased.is_none());
                return Ok(());
            }
            let points = stops(&route);
            trail.push((at, points[1]));
            at = match is_on_foot(&route.waypoints[1]) {
                _ if route.start_snapped => rounded(points[0]),
                true => self.stride(at, points[1], stride)?.0,
                false => rounded(points[1]),
            };
        }
        Err(format!("asking again never arrived: by {stride}, last at and toward {:?}", &trail[ticks - 4..]))
    }
}
