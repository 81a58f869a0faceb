//! Finds the routes of agents that have one goal. An agent borrows the route of one beside it, and many that are scattered share
//! a flood.

use super::Setting;
use crate::backend::flood::{Flood, FloodRequest};
use crate::backend::{Backend, Located, Movement, Position};
use crate::crowd::{Disc, Ending, Ground, MOST_STOPS, Passage, Route, Stop};
use crate::error::Error;
use crate::geom::{Space, Vec3};
use crate::limits::Limits;
use crate::proto::{self, Outcome, RouteRequest, RouteResponse, obstacle};
use crate::query::flood::FloodLimits;
use crate::query::{Query, View};
use crate::scene::Profile;
use crate::watchdog::Watchdog;

/// An agent may borrow the route of one that is within this many of its radii, or cells if those are larger.
const BORROWING_RANGE: f64 = 8.0;
/// It looks at this many of the latest routes.
const LENDERS: usize = 16;
/// A flood takes about as long as this many routes that have no quicker search.
const ROUTES_PER_FLOOD: usize = 4;

pub fn shared<G: Backend>(
    view: &View<G>,
    ground: &dyn Ground,
    (starts, passage): (&[Vec3], Passage),
    limits: &Limits,
    watchdog: &mut Watchdog,
) -> Result<Vec<Route>, Error> {
    let (goal, cell_size) = (passage.goal, view.scene.layout.cell_size());
    let range = BORROWING_RANGE * view.profile.radius.max(cell_size);
    // A route to the goal itself may be far longer than one to within a large `stop_within` of it.
    let sources = Vec::from_iter(view.ground.place(goal.into()).filter(|_| passage.stop_within <= range));
    let mut flood = None;
    let mut wants_flood = !sources.is_empty() && is_flood_quicker(view, starts, goal);
    let (mut routes, mut lenders) = (Vec::<Route>::with_capacity(starts.len()), Vec::<usize>::new());
    for &start in starts {
        if let Some(end) = sources.first().map(|place| place.point().in_3d())
            && ground.traits().allows_shortcuts
            && view.ground.links().is_empty()
            && view.profile.jump.is_none()
            && ground.sees(start, end, watchdog)?
        {
            routes.push(Route::new([start, end].map(Stop::walked_to), goal, Ending::AtGoal));
            continue;
        }
        let mut found = None;
        for lender in lenders.iter().rev().take(LENDERS).map(|&index| &routes[index]) {
            if found.is_none() && start.distance(lender.stops[0].at) <= range.min(start.distance(goal) / 4.0)
            {
                found = borrowed(start, lender, ground, watchdog)?;
            }
        }
        if found.is_none() {
            lenders.push(routes.len());
            if std::mem::take(&mut wants_flood) {
                let request = FloodRequest {
                    toward_sources: true,
                    max_waypoints: if view.scene.space == Space::Flat && !view.profile.four_way {
                        MOST_STOPS
                    } else {
                        16 * MOST_STOPS
                    },
                    smoothing: view.smoothing(smoothing(view.scene.space, view.profile)),
                    ..FloodLimits::of(limits).request(&sources, f64::INFINITY)
                };
                flood = Some((view.ground.flood(request, watchdog)?, request.max_waypoints));
            }
            if let Some(((flood, most), place)) = flood.as_mut().zip(view.ground.place(start.into())) {
                let arrival = flood.arrival(place, watchdog)?.filter(|_| !flood.is_cut_short());
                found = arrival.map(|arrival| {
                    let stops = arrival.waypoints.iter().map(|&(point, movement)| Stop {
                        at: point.in_3d(),
                        is_crossed_to: matches!(movement, Movement::Jump | Movement::Link(_)),
                    });
                    let route = Route::new(stops, goal, Ending::AtGoal);
                    Route { is_whole: route.is_whole && arrival.waypoints.len() <= *most, ..route }
                });
            }
        }
        routes.push(found.map_or_else(|| searched(view, (start, passage), limits, watchdog), Ok)?);
    }
    Ok(routes)
}

fn is_flood_quicker<G: Backend>(view: &View<G>, starts: &[Vec3], goal: Vec3) -> bool {
    let farthest =
        starts.iter().map(|start| start.distance(goal)).fold(0.0, f64::max) / view.scene.layout.cell_size();
    starts.len() >= ROUTES_PER_FLOOD
        && 3.0 * farthest * farthest < starts.len() as f64 * f64::from(view.ground.expansions_per_route())
}

/// Returns another agent's route from `start`, if both ends of its first leg are in sight.
fn borrowed(
    start: Vec3,
    lender: &Route,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Option<Route>, Error> {
    let (from, to) = (lender.stops[0], lender.stops[1]);
    if to.is_crossed_to || !ground.sees(start, from.at, watchdog)? || !ground.sees(start, to.at, watchdog)? {
        return Ok(None);
    }
    let mut route = lender.clone();
    (route.stops[0].at, route.is_snapped) = (start, false);
    Ok(Some(route))
}

/// Taut routes turn at the corners themselves, which is where a crowd needs to look round.
fn smoothing(space: Space, profile: &Profile) -> proto::Smoothing {
    if cuts_corners(space, profile) { proto::Smoothing::Taut } else { proto::Smoothing::Unspecified }
}

/// Whether an agent may graze a corner. On surfaces, one with no radius would then be at the very edge of a step, where rounding
/// decides which floor it is on.
pub fn cuts_corners(space: Space, profile: &Profile) -> bool {
    !profile.four_way && (space == Space::Flat || profile.radius > 0.0)
}

fn request(space: Space, profile: &Profile, (start, passage): (Vec3, Passage)) -> RouteRequest {
    let [start, goal] = [start, passage.goal].map(|point| Some(space.message(point)));
    // The end must still be within reach once it has been rounded.
    let stop_within = passage.stop_within * 0.999;
    RouteRequest {
        start,
        goal,
        stop_within,
        smoothing: smoothing(space, profile).into(),
        ..RouteRequest::default()
    }
}

fn searched<G: Backend>(
    view: &View<G>,
    ends: (Vec3, Passage),
    limits: &Limits,
    watchdog: &mut Watchdog,
) -> Result<Route, Error> {
    let request = request(view.scene.space, view.profile, ends);
    Ok(route_of(&request.answer(&request.check(limits)?, view, watchdog)?, view.scene.space, ends))
}

pub fn detour(
    Setting { steer, grid, profile, .. }: Setting,
    ends: (Vec3, Passage),
    discs: &[Disc],
    watchdog: &mut Watchdog,
) -> Result<Option<Route>, Error> {
    let space = steer.selection.scene.space;
    let obstacle = |&Disc { at, radius }: &Disc| proto::Obstacle {
        geometry: Some(obstacle::Geometry::At(space.message(at))),
        radius,
        ..proto::Obstacle::default()
    };
    let request = RouteRequest {
        obstacles: discs.iter().map(obstacle).collect(),
        require_complete: true,
        ..request(space, profile, ends)
    };
    let checked = request.check(steer.limits)?;
    match grid.answer((&request, &checked), (steer.selection, profile), (steer.world, steer.limits), watchdog)
    {
        Ok(response) if response.outcome() == Outcome::Complete && !response.goal_snapped => {
            Ok(Some(route_of(&response, space, ends)))
        }
        Ok(_) | Err(Error::LimitExceeded { .. } | Error::NoGround) => Ok(None),
        Err(error) => Err(error),
    }
}

fn route_of(response: &RouteResponse, space: Space, (start, passage): (Vec3, Passage)) -> Route {
    let stops = response.waypoints.iter().map(|&proto::Waypoint { x, y, z, movement, .. }| Stop {
        at: space.exchange(Vec3::new(x, y, z)),
        is_crossed_to: movement == proto::Movement::Jump as i32 || movement == proto::Movement::Link as i32,
    });
    let own = response.start_snapped.then_some(Stop::walked_to(start));
    let ending = match response.outcome() {
        Outcome::Partial => Ending::CutOff,
        _ if response.goal_snapped || passage.stop_within > 0.0 => Ending::NearGoal,
        _ => Ending::AtGoal,
    };
    let route = Route::new(own.into_iter().chain(stops), passage.goal, ending);
    let is_snapped = own.is_some()
        && response
            .waypoints
            .first()
            .is_some_and(|first| space.exchange(Vec3::new(first.x, first.y, first.z)) == route.stops[1].at);
    Route { is_snapped, is_whole: route.is_whole && response.outcome() != Outcome::BudgetExhausted, ..route }
}
