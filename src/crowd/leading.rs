//! Gets an agent out of a notch in the wall, into which another has pushed it.
//!
//! A push goes only straight away from the pusher, so it cannot take an agent round a bend. The pusher's own route does go round,
//! so the wedged agent walks some way along that, and only then turns to its own goal again.

use super::agent::Agent;
use super::ground::{Ending, Ground, Passage};
use super::right_of_way;
use super::route::Route;
use crate::backend::random;
use crate::error::Error;
use crate::geom::Vec3;
use crate::watchdog::Watchdog;

/// An agent leads the way for this many of the pusher's radii.
const LEAD: f64 = 14.0;
/// It does so after this share of the pushes that fail. After the others it pushes its way out, since either may be what works.
const SHARE: f64 = 0.5;

/// May send an agent that another has pushed in vain ahead along that one's route.
pub fn try_to_lead(
    [pusher, pushed]: [&mut Agent; 2],
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    let is_chosen = random::fraction(pusher.memory.age.to_bits(), pusher.at.x.to_bits()) < SHARE;
    let Some((own, goal)) =
        pushed.passage().zip(point_ahead(pusher)).filter(|_| is_chosen && !pushed.is_cut_off())
    else {
        return Ok(());
    };
    let found = ground.routes(&[pushed.at], Passage { goal, stop_within: 0.0 }, watchdog)?.pop();
    let is_a_walk = |route: &Route| !route.stops.iter().any(|stop| stop.is_crossed_to);
    if let Some(route) = found.filter(|route| route.ending == Ending::AtGoal && is_a_walk(route)) {
        pushed.memory.route = Some(Route {
            goal: own.goal,
            ending: Ending::AtGoal,
            is_whole: false,
            is_detour: true,
            is_leading: true,
            world: ground.traits().world,
            ..route
        });
        (pushed.memory.rest, pushed.is_routed) = (None, true);
        right_of_way::hand_over([pusher, pushed]);
    }
    Ok(())
}

/// Returns the point of an agent's route that is [`LEAD`] radii ahead of it, or the last that it walks to.
fn point_ahead(agent: &Agent) -> Option<Vec3> {
    let (mut at, mut left) = (agent.at, LEAD * agent.body.scale());
    for stop in agent.memory.route.as_ref()?.stops[1..].iter().take_while(|stop| !stop.is_crossed_to) {
        let length = at.distance(stop.at);
        if length > left {
            return Some(at.along(at.to(stop.at), left / length));
        }
        (at, left) = (stop.at, left - length);
    }
    Some(at)
}
