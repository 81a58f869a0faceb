//! Carries agents along jumps and links.
//!
//! How far an agent has got is read from its position, and never from its memo. A memo only suggests a crossing, which counts if
//! the scene has it and the agent is on its line.

use super::agent::Agent;
use super::ground::{Crossing, Ending, Ground, Stop};
use super::neighbours::Contacts;
use super::route::Route;
use crate::error::Error;
use crate::geom::Vec3;
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// An agent waits this many seconds for room to land. Then `bypass` sets it down beside the landing.
const LONGEST_WAIT: f64 = 3.0;
/// If there is no free ground there either, it looks again at intervals of this many seconds.
const RETRY_INTERVAL: f64 = 1.0;
/// An agent that waits to land pushes those that are only passing by for this many seconds, and other walkers for twice as long.
const CLEARING_TIME: f64 = 1.0;
/// A walker is passing by if its goal is more than this many times their radii's sum away.
const PASSING_BY: f64 = 3.0;

/// Finds the crossing that an agent is in the middle of when a tick begins, and returns whether there is one.
pub fn resume(agent: &mut Agent, ground: &dyn Ground, watchdog: &mut Watchdog) -> Result<bool, Error> {
    agent.crossing = match &agent.memory.route {
        Some(route) if route.stops[1].is_crossed_to => {
            let found = ground.crossing(route.stops[0].at, route.stops[1].at, watchdog)?;
            // A link that has shut carries its passenger only as far as the ground.
            found.filter(|crossing| {
                is_on(agent, crossing) && (crossing.is_open || ground.settled(agent.at).is_none())
            })
        }
        None if agent.memory.is_new => return resume_without_memo(agent, ground, watchdog),
        _ => None,
    };
    Ok(agent.crossing.is_some())
}

/// Finds the open crossing that an agent is moving along, and returns whether there is one. A walker may happen to be on a link's
/// line, so for one that is on the ground it counts only if the way to its goal is by that link.
pub fn resume_without_memo(
    agent: &mut Agent,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<bool, Error> {
    let speed = agent.velocity.length();
    let Some(passage) = agent.passage().filter(|_| speed > 0.0) else { return Ok(false) };
    let found =
        ground.crossing_through(agent.at, Vec3::default().along(agent.velocity, 1.0 / speed), watchdog)?;
    let Some(crossing) = found.filter(|crossing| crossing.is_open && is_on(agent, crossing)) else {
        return Ok(false);
    };
    let lands_there =
        |stop: &Stop| stop.is_crossed_to && stop.at.distance(crossing.to) <= agent.body.cell_size;
    if ground.settled(agent.at).is_some()
        && !ground.routes(&[crossing.from], passage, watchdog)?[0].stops.iter().take(3).any(lands_there)
    {
        return Ok(false);
    }
    let stops = [Stop::walked_to(crossing.from), Stop { at: crossing.to, is_crossed_to: true }];
    agent.memory.route =
        Some(Route { is_stale: true, is_whole: false, ..Route::new(stops, passage.goal, Ending::AtGoal) });
    agent.crossing = Some(crossing);
    Ok(true)
}

/// Starts an agent on its route's next crossing if it has got to that, and returns whether it has.
pub fn begin(agent: &mut Agent, ground: &dyn Ground, watchdog: &mut Watchdog) -> Result<bool, Error> {
    let Some(route) = &agent.memory.route else { return Ok(false) };
    let Some(leg) = route.stops.iter().skip(1).take(2).position(|stop| stop.is_crossed_to) else {
        return Ok(false);
    };
    let (from, to) = (route.stops[leg].at, route.stops[leg + 1].at);
    let is_at = |point: Vec3| agent.at.distance(point) <= agent.body.tolerance();
    // A game may have put the agent at the far end itself, or sent a memo from before it landed.
    let has_landed = is_at(to) && !is_at(from);
    if agent.memory.rest.is_some() || !is_at(agent.at.nearest_on(from, to)) || has_landed {
        return Ok(false);
    }
    agent.crossing = ground.crossing(from, to, watchdog)?.filter(|crossing| crossing.is_open);
    if let Some(route) = &mut agent.memory.route {
        route.stops.drain(..leg);
    }
    agent.memory.stalled = 0.0;
    Ok(agent.crossing.is_some())
}

fn is_on(agent: &Agent, crossing: &Crossing) -> bool {
    let tolerance = agent.body.tolerance();
    agent.at.distance(agent.at.nearest_on(crossing.from, crossing.to)) <= tolerance
        && agent.at.distance(crossing.to) > tolerance
}

/// Works out where an agent is on its crossing after this substep. One that has landed stays put for the rest of the tick.
pub fn plan(agent: &mut Agent, seconds: f64) {
    let Some(Crossing { from, to, cost, .. }) = agent.crossing else { return };
    let (length, left) = (from.distance(to), agent.at.distance(to));
    let stride = length * agent.body.max_speed * seconds / cost.max(f64::MIN_POSITIVE);
    let lands = left - stride <= 2.0 * agent.body.tolerance();
    agent.motion.next = Some(if lands { to } else { to.along(to.to(from), (left - stride) / length) });
    agent.motion.heading = from.plan().to(to.plan()).unit().unwrap_or_default();
}

/// Whether an agent is over the gap, where it meets only those that cross with it.
pub fn is_aloft(agent: &Agent, clearance: f64) -> bool {
    let at = agent.position();
    agent.crossing.is_some_and(|Crossing { from, to, .. }| at.distance(from).min(at.distance(to)) > clearance)
}

/// Whether an agent that has long waited to land lets a walker pass through it. Its own disc may be what traps that one there.
pub fn lets_by(agent: &Agent, walker: &Agent) -> bool {
    let is_passing_by = || walker.motion.remaining > PASSING_BY * agent.touching(walker);
    agent.crossing.is_some()
        && walker.is_walking()
        && agent.memory.stalled > if is_passing_by() { CLEARING_TIME } else { 2.0 * CLEARING_TIME }
}

/// Moves the agents that cross, unless another is in the way. The walkers have been pushed aside by now.
pub fn advance_all(agents: &mut [Agent], contacts: &Contacts, seconds: f64) {
    let left = |agent: &Agent| agent.crossing.map(|crossing| agent.at.distance(crossing.to));
    let mut order =
        Vec::from_iter((0..agents.len()).filter_map(|index| Some((left(&agents[index])?, index))));
    order.shared_sort_by_float(|item| item.0);
    for (_, index) in order {
        let agent = &agents[index];
        let (Some(next), Some(crossing)) = (agent.motion.next, agent.crossing) else { continue };
        let is_in_way = |other: &Agent| {
            let (touching, apart) = (agent.touching(other), next.plan().distance(other.at.plan()));
            let is_ahead = match other.crossing {
                Some(_) => other.motion.next.is_none(),
                None => other.at.distance(crossing.to) < other.at.distance(crossing.from),
            };
            is_ahead && apart < 0.98 * touching && !agent.is_above_or_below(next, other)
        };
        let holders = || contacts.of(index).map(|other| &agents[other]).filter(|&other| is_in_way(other));
        let is_held = agent.at != next && holders().next().is_some();
        // One that is behind another on its crossing lets walkers by when that one does, but is not overdue before it.
        let ahead = holders().find(|other| other.crossing.is_some()).map(|other| other.memory.stalled);
        let agent = &mut agents[index];
        agent.motion.next = None;
        if is_held {
            agent.memory.stalled = ahead.map_or(agent.memory.stalled + seconds, |ahead| {
                ahead.min(LONGEST_WAIT - RETRY_INTERVAL / 2.0)
            });
            // A creep keeps the direction, by which the crossing is found again without a memo.
            agent.velocity = Vec3::default().along(agent.at.to(next), 1e-6 / seconds);
        } else if agent.at != next {
            (agent.velocity, agent.at) = (Vec3::default().along(agent.at.to(next), 1.0 / seconds), next);
            agent.memory.stalled = 0.0;
            if next == crossing.to {
                land(agent);
            }
        }
    }
}

/// Whether an agent has waited too long for room to land.
pub fn is_overdue(agent: &Agent) -> bool {
    agent.crossing.is_some() && agent.memory.stalled >= LONGEST_WAIT
}

/// Makes an agent that is overdue wait a little longer.
pub fn wait_on(agent: &mut Agent) {
    agent.memory.stalled = LONGEST_WAIT - RETRY_INTERVAL;
}

/// Snaps an agent from its crossing to a legal point near one of its ends.
pub fn end_at(agent: &mut Agent, point: Vec3) {
    land(agent);
    agent.snap_to(point);
    agent.crossing = None;
}

fn land(agent: &mut Agent) {
    let level = agent.velocity.plan().at_most(agent.body.max_speed);
    (agent.velocity, agent.memory.stalled, agent.memory.pace) = (level.into(), 0.0, 1.0);
    let route = agent.memory.route.take().filter(|route| route.stops[1].is_crossed_to);
    agent.memory.route = route.map(|mut route| {
        route.stops.remove(0);
        route.stops[0].is_crossed_to = false;
        if let [only] = route.stops[..] {
            route.stops.push(only);
        }
        route
    });
}
