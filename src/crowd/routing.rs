//! Gives each agent its heading and its speed, and finds routes for those that need them.

use super::Grounds;
use super::agent::{Agent, Aim, Body, Motion};
use super::crossing;
use super::ground::{Disc, Ground, Passage, Stop};
use super::rest;
use super::route::{Route, Target};
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// An agent looks for a way round those that hold their ground once they have stalled it for this many seconds.
const DETOUR_DELAY: f64 = 0.2;
/// It does so at most this often, in seconds.
const DETOUR_INTERVAL: f64 = 1.0;
/// An agent in a sliver of legal ground that no search leaves is snapped out, as a route's start is, after this many seconds.
const SNAP_DELAY: f64 = 1.0;
/// A substep searches for at most this many detours, since each draws its own obstacles.
const MOST_DETOURS: usize = 8;
/// A detour allows for this many of the nearest agents that hold their ground.
const MOST_DISCS: usize = 256;

pub fn aim_all(
    agents: &mut [Agent],
    grounds: &Grounds,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    take_detours(agents, grounds, watchdog)?;
    let mut lost = Vec::new();
    for (index, agent) in agents.iter_mut().enumerate() {
        agent.motion = Motion { limit: agent.body.max_speed * seconds, ..Motion::default() };
        if !aim(agent, &*grounds[agent.ground], seconds, watchdog)? {
            lost.extend(agent.passage().map(|passage| (index, agent.ground, passage)));
        }
    }
    let key = |&(_, ground, Passage { goal, stop_within }): &(usize, usize, Passage)| {
        (ground, [goal.x, goal.y, goal.z, stop_within].map(f64::to_bits))
    };
    lost.sort_by_key(key);
    for party in lost.chunk_by(|a, b| key(a) == key(b)) {
        let (ground, passage) = (&*grounds[party[0].1], party[0].2);
        let starts = Vec::from_iter(party.iter().map(|&(index, ..)| agents[index].at));
        for (&(index, ..), route) in party.iter().zip(ground.routes(&starts, passage, watchdog)?) {
            let agent = &mut agents[index];
            adopt(agent, route, ground);
            let whole = agent.memory.route.clone().filter(|route| !route.stops[1].is_crossed_to);
            // The search vouches for the first leg, so the agent sets out on that if it can see no better way.
            if !follow(agent, ground, seconds, watchdog)?
                && let Some(route) = whole
            {
                let snap =
                    Some(route.stops[1].at).filter(|_| route.is_snapped && agent.memory.stalled > SNAP_DELAY);
                let target = agent.memory.route.insert(route).target();
                head_for(agent, target, seconds);
                if let Some(point) = snap {
                    watchdog.spend(agents.len())?;
                    snap_if_free(index, point, agents);
                }
            }
        }
    }
    Ok(())
}

fn snap_if_free(index: usize, point: Vec3, agents: &mut [Agent]) {
    if !(0..agents.len()).any(|other| other != index && agents[index].would_overlap(point, &agents[other])) {
        agents[index].snap_to(point);
    }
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
        (agent.memory.route, agent.memory.rest, agent.memory.age) = (None, None, 0.0);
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
    if route.goal != passage.goal {
        agent.memory.sought = 0.0;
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

fn adopt(agent: &mut Agent, route: Route, ground: &dyn Ground) {
    let memory = &mut agent.memory;
    let is_new_order = |old: &Route| old.goal.distance(route.goal) > agent.at.distance(route.goal) / 2.0;
    if memory.route.as_ref().is_some_and(is_new_order) {
        memory.age = 0.0;
    }
    if memory.route.as_ref().is_none_or(|old| old.end().distance(route.end()) > agent.body.scale()) {
        memory.rest = None;
    }
    // One that has led another out lets that one go first.
    if memory.route.as_ref().is_some_and(|old| old.is_leading) {
        (memory.cornered, memory.insisting) = (0.0, 0.0);
    }
    memory.route = Some(Route { world: ground.traits().world, ..route });
    agent.is_routed = true;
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

/// Routes the agents that are stalled against ones that they cannot push round all such agents nearby.
fn take_detours(agents: &mut [Agent], grounds: &Grounds, watchdog: &mut Watchdog) -> Result<(), Error> {
    let is_due = |agent: &Agent| {
        let is_blocked = agent.memory.stalled >= DETOUR_DELAY && agent.memory.is_blocked;
        agent.memory.rest.map_or(is_blocked, |rest| agent.memory.seeks_place && !rest.has_arrived)
            && agent.crossing.is_none()
            && agent.memory.route.as_ref().is_some_and(|route| route.age >= DETOUR_INTERVAL)
    };
    let mut due = Vec::from_iter((0..agents.len()).filter(|&index| is_due(&agents[index])));
    let waited = |index: usize| agents[index].memory.route.as_ref().map_or(0.0, |route| route.age);
    due.sort_by(|&a, &b| waited(b).total_cmp(&waited(a)));
    for index in due.into_iter().take(MOST_DETOURS) {
        let (agent, ground) = (&agents[index], &*grounds[agents[index].ground]);
        let Some(passage) = agent.passage() else { continue };
        watchdog.spend(16 * agents.len())?;
        let is_obstacle = |&(number, other): &(usize, &Agent)| {
            number != index && agent.must_go_round(other) && other.body.radius > 0.0
        };
        let obstacles = agents.iter().enumerate().filter(is_obstacle);
        let mut discs =
            Vec::from_iter(obstacles.map(|(_, other)| Disc { at: other.at, radius: other.body.radius }));
        discs.sort_by(|a, b| agent.at.compare_distances(a.at, b.at));
        discs.truncate(MOST_DISCS);
        let start = backed_off(agent, &discs, ground, watchdog)?;
        match (ground.detour(start, passage, &discs, watchdog)?, &mut agents[index]) {
            (Some(route), agent) => {
                let stops = [Stop::walked_to(agent.at)].into_iter().chain(route.stops);
                let joined = Route::new(stops, route.goal, route.ending);
                adopt(
                    agent,
                    Route { is_detour: true, is_whole: joined.is_whole && route.is_whole, ..joined },
                    ground,
                );
            }
            (None, agent) => agent.memory.route.iter_mut().for_each(|route| route.age = 0.0),
        }
    }
    Ok(())
}

/// Returns a point a cell back from the discs that an agent is up against. They are drawn on cells, so a search from its own place
/// could be snapped to their far side.
fn backed_off(
    agent: &Agent,
    discs: &[Disc],
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Vec3, Error> {
    let Body { radius, cell_size, .. } = agent.body;
    let near = discs.iter().take_while(|disc| agent.at.distance(disc.at) < disc.radius + radius + cell_size);
    let away = near
        .filter_map(|disc| disc.at.to(agent.at).plan().unit())
        .fold(Vec2::default(), |sum, way| sum.along(way, 1.0));
    Ok(ground
        .sweep(agent.at, agent.at.plan().along(away.unit().unwrap_or_default(), cell_size), watchdog)?
        .stop)
}
