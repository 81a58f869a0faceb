//! Gets an agent out of a notch in the wall, into which another has pushed it.
//!
//! A push goes only straight away from the pusher, so it cannot take an agent out again. The pusher's own route does lead out,
//! so the wedged agent walks some way along that, and only then turns to its own goal again. If two agents wedge each other
//! so that neither can lead that way, one goes off in a direction taken at random, as a randomised planner leaves a local minimum.

use std::f64::consts::TAU;

use super::right_of_way;
use crate::crowd::agent::{Agent, Aim};
use crate::crowd::ground::{Ending, Ground, Passage};
use crate::crowd::route::Route;
use crate::error::Error;
use crate::geom::Vec2;
use crate::watchdog::Watchdog;

/// An agent leads the way for this many of the pusher's radii.
const LEAD: f64 = 14.0;
/// An agent leads after this share of the pushes on it that fail. After the others it pushes its way out, since either may work.
const SHARE: f64 = 0.5;

/// May send an agent that another has pushed in vain ahead along that one's route, and returns whether it has.
pub fn try_to_lead(
    pusher: &Agent,
    pushed: &mut Agent,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<bool, Error> {
    let chance = right_of_way::chance(pusher);
    let is_knot = pusher.is_leading() || pushed.is_leading();
    if (chance >= SHARE && !is_knot) || pushed.is_cut_off() || matches!(pushed.aim, Aim::Velocity(_)) {
        return Ok(false);
    }
    let lead = LEAD * pusher.body.scale();
    let anywhere = || pushed.at.along(Vec2::new(0.5, 0.0).turned(TAU * chance).into(), lead);
    let goal = match &pusher.memory.route {
        Some(route) if !is_knot => route.point_ahead(pusher.at, lead),
        _ => anywhere(),
    };
    let found = ground.routes(&[pushed.at], Passage { goal, stop_within: 0.0 }, watchdog)?.pop();
    let is_a_walk = |route: &Route| !route.stops.iter().any(|stop| stop.is_crossed_to);
    let is_near = |route: &Route| route.ending != Ending::CutOff && route.remaining(pushed.at) <= 2.0 * lead;
    if let Some(route) = found.filter(|route| is_near(route) && is_a_walk(route)) {
        pushed.memory.route = Some(Route {
            goal: pushed.passage().map_or(goal, |own| own.goal),
            ending: Ending::AtGoal,
            is_whole: false,
            is_detour: true,
            is_leading: true,
            world: ground.traits().world,
            ..route
        });
        (pushed.memory.rest, pushed.is_routed) = (None, true);
        return Ok(true);
    }
    Ok(false)
}
