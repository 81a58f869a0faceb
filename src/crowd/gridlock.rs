//! Gets an agent out of a jam that no push clears, as the last resort.
//!
//! Discs in a passage that they barely fit can lock, as grains arch over a hopper's mouth, and no rule for local moves undoes every
//! such jam. So an agent that has pushed for long without getting on changes places with the one in its way. Or it is
//! snapped along its route to the first free ground.

use super::agent::Agent;
use super::free_ground::{free_point_along, snap_range};
use super::moves::right_of_way;
use super::neighbours::{Contacts, within_range};
use super::{Grounds, rest};
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// An agent is snapped once it has pushed in vain for this many seconds. Nearly every jam clears by itself long before.
const LONGEST_JAM: f64 = 12.0;
/// It pushes in vain while it makes less than this share of the headway that it wants.
const VAIN_PACE: f64 = 0.5;
/// Each second of better headway takes this much off that time. It is little, since agents in a jam back off and come on again.
const FORGETTING: f64 = 0.25;
/// The time runs this many times as fast, at any pace, if it or its opponent keeps losing its goal, since their turns are short.
const HASTE: f64 = 24.0;
/// If it could do either, it changes places in this share of the cases, which is the shorter move.
const EXCHANGE_SHARE: f64 = 0.6;
/// One that can do neither looks again after pushing for this many seconds more.
const RETRY_INTERVAL: f64 = 1.0;
/// At most this many look in one substep, since each scans the whole crowd.
const MOST_TRIES: usize = 8;

/// Counts the time for which each agent is jammed, and snaps those that have been so for too long.
pub fn break_up(
    agents: &mut [Agent],
    contacts: &Contacts,
    grounds: &Grounds,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    let mut tries = 0..MOST_TRIES;
    for index in 0..agents.len() {
        let rate = jam_rate(index, agents, contacts);
        let jammed = &mut agents[index].memory.jammed;
        *jammed = (*jammed + rate * seconds).max(0.0);
        if rate <= 0.0 || *jammed <= LONGEST_JAM || tries.next().is_none() {
            continue;
        }
        *jammed = LONGEST_JAM - RETRY_INTERVAL;
        let agent = &agents[index];
        let (range, ground) = (snap_range(index, agents, contacts), &*grounds[agent.ground]);
        let legs = agent.memory.route.iter().flat_map(|route| route.legs(agent.at));
        let corners = Vec::from_iter(legs.map(|[_, corner]| corner));
        let free = free_point_along(index, agents, (agent.at, &corners), range, ground, watchdog)?;
        // Either way out may lead back into the jam, so the agent does not always take the same.
        let is_exchange_first = right_of_way::chance(agent) < EXCHANGE_SHARE;
        if (is_exchange_first || free.is_none())
            && let Some(other) = opponent_of(index, agents, contacts, |_| true)
            && let Some([ahead, behind]) = exchanged([index, other], agents, grounds, watchdog)?
        {
            snap(&mut agents[index], ahead);
            snap(&mut agents[other], behind);
        } else if let Some(point) = free {
            snap(&mut agents[index], point);
        }
    }
    Ok(())
}

/// Returns by how much each second changes the time for which an agent has been jammed.
fn jam_rate(index: usize, agents: &[Agent], contacts: &Contacts) -> f64 {
    let agent = &agents[index];
    let is_struggle = |other: &Agent| rest::keeps_losing_goal(agent) || rest::keeps_losing_goal(other);
    if agent.passage().is_none() || agent.memory.rest.is_some() {
        -f64::INFINITY
    } else if !agent.is_going() || agent.crossing.is_some() {
        0.0
    } else if !agent.is_leading() && opponent_of(index, agents, contacts, is_struggle).is_some() {
        HASTE
    } else if agent.memory.pace >= VAIN_PACE {
        if agent.is_leading() { 0.0 } else { -FORGETTING }
    } else {
        f64::from(agent.memory.insisting > 0.0)
    }
}

/// Returns an agent that is just ahead of another, and that it may have to pass.
fn opponent_of(
    index: usize,
    agents: &[Agent],
    contacts: &Contacts,
    is_wanted: impl Fn(&Agent) -> bool,
) -> Option<usize> {
    let (agent, heading) = (&agents[index], agents[index].motion.heading);
    contacts.of(index).find(|&other| {
        let other = &agents[other];
        is_wanted(other)
            && agent.at.to(other.at).plan().dot(heading) > agent.touching(other) / 4.0
            && !stays_ahead_of(other, agent)
            && !agent.shares_goal_with(other)
            && !other.bars_way()
            && !rest::gives_up_behind(agent, other)
            && agent.motion.remaining > agent.touching(other) / 2.0
    })
}

/// Whether an agent wants to go the same way as the one behind it, and about as far or farther.
fn stays_ahead_of(agent: &Agent, behind: &Agent) -> bool {
    let route =
        agent.memory.route.as_ref().filter(|_| !agent.memory.rest.is_some_and(|rest| rest.has_arrived));
    route.is_some_and(|route| agent.at.plan().to(route.target().at).dot(behind.motion.heading) > 0.0)
        && agent.motion.remaining + 2.0 * agent.touching(behind) > behind.motion.remaining
}

/// An agent that has been snapped once is likely to have more to pass, so it does not wait as long again.
fn snap(agent: &mut Agent, point: Vec3) {
    agent.snap_to(point);
    let memory = &mut agent.memory;
    (memory.rest, memory.jammed) = (None, memory.jammed / 2.0);
    memory.route.iter_mut().for_each(|route| route.is_stale = true);
}

/// Returns where two agents would stand after changing places, or `None` if they cannot.
fn exchanged(
    pair: [usize; 2],
    agents: &[Agent],
    grounds: &Grounds,
    watchdog: &mut Watchdog,
) -> Result<Option<[Vec3; 2]>, Error> {
    // A wall may keep the larger from the exact place of the smaller, which then stands back by as much.
    let is_first_larger = agents[pair[0]].body.radius >= agents[pair[1]].body.radius;
    let [large, small] = if is_first_larger { pair } else { [pair[1], pair[0]] };
    let [from, to] = [large, small].map(|index| agents[index].at.plan());
    let Some(first) = place_near(to, [large, small], agents, grounds, watchdog)? else { return Ok(None) };
    let apart = from.distance(to).min(agents[large].touching(&agents[small]));
    let away = first.plan().to(from);
    let target = from.along(away.unit().unwrap_or_default(), (apart - away.length()).max(0.0));
    let second = place_near(target, [small, large], agents, grounds, watchdog)?;
    let is_clear =
        |second: &Vec3| second.plan().distance(first.plan()) >= apart - agents[small].body.tolerance();
    Ok(second.filter(is_clear).map(|second| if is_first_larger { [first, second] } else { [second, first] }))
}

/// Returns where an agent would stand as near to a target as its size allows, once the holder of that place has gone. Returns
/// `None` if it has no room there, or would pass one that bars the way.
fn place_near(
    target: Vec2,
    [taker, holder]: [usize; 2],
    agents: &[Agent],
    grounds: &Grounds,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec3>, Error> {
    let (held, agent) = (&agents[holder], &agents[taker]);
    let ground = &*grounds[agent.ground];
    let at = ground.slide(agent.at, target, watchdog)?;
    // One that is no larger overlaps the holder's neighbours no more than that did.
    let fits = at.distance(held.at) <= agent.body.tolerance()
        && agent.body.radius <= held.body.radius
        && agent.body.height <= held.body.height;
    let is_in_way = |other: &Agent| {
        (other.bars_way() && agent.would_hit([agent.at, at], other))
            || (!fits && !std::ptr::eq(other, held) && agent.would_overlap(at, other))
    };
    let others = within_range(taker, agents, (agent.at, agent.at.distance(at)), watchdog)?;
    let is_free = !others.into_iter().any(is_in_way) && ground.settled(at.as_f32()).is_some();
    Ok(Some(at).filter(|at| is_free && at.plan().distance(target) <= agent.body.scale()))
}
