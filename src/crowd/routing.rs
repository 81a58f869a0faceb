//! Gives each agent its heading and its speed, and finds routes for those that need them.

use super::Grounds;
use super::agent::{Agent, Aim, Motion};
use super::free_ground::free_point_at;
use super::ground::{Ground, Passage};
use super::rest;
use super::route::Target;
use super::{crossing, detours};
use crate::error::Error;
use crate::geom::Vec2;
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// An agent in a sliver of legal ground that no search leaves is snapped out, as a route's start is, after this many seconds.
const SNAP_DELAY: f64 = 1.0;
/// A goal that has moved by less than this many radii, as a body under physics does at rest, is still the one that an agent sought.
const GOAL_WOBBLE: f64 = 0.1;

pub fn aim_all(
    agents: &mut [Agent],
    grounds: &Grounds,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    detours::take_all(agents, grounds, watchdog)?;
    let (mut lost, mut detours_left) = (Vec::new(), detours::MOST_DETOURS);
    for index in 0..agents.len() {
        let agent = &mut agents[index];
        let ground = &*grounds[agent.ground];
        agent.motion = Motion { limit: agent.body.max_speed * seconds, ..Motion::default() };
        let mut is_on_way = aim(agent, ground, seconds, watchdog)?;
        if !is_on_way && detours_left > 0 && detours::is_unfinished(agent) {
            detours_left -= 1;
            is_on_way = detours::go_on(index, agents, grounds, watchdog)?
                && follow(&mut agents[index], ground, seconds, watchdog)?;
        }
        if !is_on_way {
            lost.extend(agents[index].passage().map(|passage| (index, agents[index].ground, passage)));
        }
    }
    let key = |&(_, ground, Passage { goal, stop_within }): &(usize, usize, Passage)| {
        (ground, [goal.x, goal.y, goal.z, stop_within].map(f64::to_bits))
    };
    lost.shared_sort_by_key(key);
    for party in lost.chunk_by(|a, b| key(a) == key(b)) {
        let (ground, passage) = (&*grounds[party[0].1], party[0].2);
        let starts = Vec::from_iter(party.iter().map(|&(index, ..)| agents[index].at));
        for (&(index, ..), route) in party.iter().zip(ground.routes(&starts, passage, watchdog)?) {
            let agent = &mut agents[index];
            agent.adopt(route, ground);
            let whole = agent.memory.route.clone().filter(|route| !route.stops[1].is_crossed_to);
            // The search vouches for the first leg, so the agent sets out on that if it can see no better way.
            if !follow(agent, ground, seconds, watchdog)?
                && let Some(route) = whole
            {
                let snap =
                    Some(route.stops[1].at).filter(|_| route.is_snapped && agent.memory.stalled > SNAP_DELAY);
                let target = agent.memory.route.insert(route).target();
                head_for(agent, target, seconds);
                if let Some(point) = snap
                    && let Some(point) = free_point_at(index, agents, point, ground, watchdog)?
                {
                    agents[index].snap_to(point);
                }
            }
        }
    }
    Ok(())
}

/// Sets an agent's motion, or returns false if it needs a route first.
fn aim(agent: &mut Agent, ground: &dyn Ground, seconds: f64, watchdog: &mut Watchdog) -> Result<bool, Error> {
    if agent.crossing.is_some() {
        crossing::plan(agent, seconds);
        return Ok(true);
    }
    if agent.aim == Aim::Stand
        && !agent.holds_ground
        && let Some(route) =
            agent.memory.route.as_mut().filter(|route| route.is_leading && !route.has_expired())
    {
        route.age += seconds;
        if follow(agent, ground, seconds, watchdog)? {
            return Ok(true);
        }
    }
    let Aim::Goal(passage) = agent.aim else {
        let memory = &mut agent.memory;
        (memory.route, memory.rest, memory.age, memory.sought) = (None, None, 0.0, 0.0);
        if let Aim::Velocity(velocity) = agent.aim {
            let (at, speed) = (agent.at.plan(), velocity.length().min(agent.body.max_speed));
            let ahead = at.along(velocity.unit().unwrap_or_default(), speed * seconds);
            let way = at.to(ground.slide(agent.at, ahead, watchdog)?.plan());
            agent.motion.heading = way.unit().unwrap_or_default();
            (agent.motion.speed, agent.motion.straight) = (way.length() / seconds, f64::INFINITY);
        }
        return Ok(true);
    };
    rest::wake_if_astray(agent);
    let Some(route) = &mut agent.memory.route else { return Ok(false) };
    route.age += seconds;
    if route.goal.distance(passage.goal) > GOAL_WOBBLE * agent.body.scale() {
        agent.memory.sought = 0.0;
    }
    // Those that an agent pushes back need its route to go on past them, and on walk boxes one bend takes most of a memo.
    if agent.memory.insisting > 0.0 && route.is_running_short() {
        return Ok(false);
    }
    Ok(route.still_serves((agent.at, &agent.body), passage, ground, watchdog)?
        && follow(agent, ground, seconds, watchdog)?)
}

/// Sets an agent's motion along its route, or returns false if it has lost its way.
fn follow(
    agent: &mut Agent,
    ground: &dyn Ground,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<bool, Error> {
    if crossing::begin(agent, ground, watchdog)? {
        crossing::plan(agent, seconds);
        return Ok(true);
    }
    let Some(route) = &mut agent.memory.route else { return Ok(false) };
    let target = route.follow((agent.at, &agent.body), agent.motion.limit, ground, watchdog)?;
    Ok(target.map(|target| head_for(agent, target, seconds)).is_some())
}

/// Sets an agent's heading, and the speed from which it can still take the next turn or stop at its goal.
fn head_for(agent: &mut Agent, target: Target, seconds: f64) {
    let (Some(route), body) = (&agent.memory.route, agent.body) else { return };
    let way = agent.at.plan().to(target.at);
    let (heading, straight) = (way.unit().unwrap_or_default(), way.length());
    let remaining = route.remaining(agent.at);
    // This is the speed from which braking in whole substeps comes down to `last` within a distance.
    let braking = |distance: f64, last: f64| {
        let (rate, half) = (body.max_acceleration, body.max_acceleration * seconds / 2.0);
        let speed = (half * half + last * last + 2.0 * rate * distance).sqrt() - half;
        if speed.is_nan() { distance / seconds } else { speed.max(last).min(distance / seconds) }
    };
    // A turn swings wide by about the square of its sideways speed over twice the acceleration.
    let swing = (body.max_acceleration * body.scale()).sqrt() / heading.distance(target.onward);
    // One that keeps missing its goal stops at each turn, since a swing may be what takes it off a stair.
    let at_turn = if target.onward == Vec2::default() || rest::has_sought_long(agent) {
        0.0
    } else {
        swing.min(body.max_speed)
    };
    let to_stop = if let Some(passage) =
        agent.passage().filter(|passage| passage.stop_within > 0.0 && !route.is_leading)
    {
        let outside = agent.at.distance(passage.goal) - passage.stop_within + body.tolerance();
        // On its way round a pack, an agent may skirt the edge of its reach. It must not brake for that.
        let ahead = distance_to_circle(agent.at.plan(), heading, passage.goal.plan(), passage.stop_within);
        remaining.min(outside.max(ahead.min(straight)))
    } else {
        remaining
    };
    let speed = body.max_speed.min(braking(straight, at_turn)).min(braking(to_stop, 0.0));
    agent.motion = Motion { heading, speed, straight, remaining, ..agent.motion };
}

/// Returns how far a point can go along a unit vector before it is within a circle, which is infinite if it never is.
fn distance_to_circle(at: Vec2, heading: Vec2, centre: Vec2, radius: f64) -> f64 {
    let (ahead, aside) = (at.to(centre).dot(heading), at.to(centre).dot(heading.leftward()));
    let half_chord = (radius * radius - aside * aside).sqrt();
    if ahead + half_chord >= 0.0 { (ahead - half_chord).max(0.0) } else { f64::INFINITY }
}
