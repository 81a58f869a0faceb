//! Gets an agent past others that stand on an end of its jump or link, and cannot be pushed off it.
//!
//! A crossing starts and ends at exact points, so there is no walking round them. The agent is snapped instead: onto the take-off
//! from just behind those in its way, or to the nearest free ground beside the landing.

use std::f64::consts::TAU;

use super::agent::Agent;
use super::ground::Ground;
use super::moves::right_of_way;
use super::neighbours::Contacts;
use super::route::Route;
use super::{Grounds, crossing};
use crate::backend::Sweep;
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// An agent is snapped by at most this many times the sum of its radius and that of the one in its way.
const FARTHEST_SNAP: f64 = 8.0;
/// Free ground is looked for on this many circles round a landing, and at this many points of each.
const CIRCLES: u32 = 16;
const POINTS: u32 = 16;

/// Moves on the agents that have waited too long at either end of a crossing.
pub fn snap_all(
    agents: &mut [Agent],
    contacts: &Contacts,
    grounds: &Grounds,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    for index in 0..agents.len() {
        let ground = &*grounds[agents[index].ground];
        if crossing::is_overdue(&agents[index]) {
            land_beside(index, agents, contacts, ground, watchdog)?;
        } else if right_of_way::has_pushed_in_vain(&agents[index]) {
            take_off_past(index, agents, contacts, ground, watchdog)?;
        }
    }
    Ok(())
}

/// Starts an agent on its next crossing if one that cannot make way is between it and that. One that holds its ground may
/// be there to bar the way, so it is not passed.
fn take_off_past(
    index: usize,
    agents: &mut [Agent],
    contacts: &Contacts,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    let agent = &agents[index];
    let (at, Some(from)) = (agent.at, agent.memory.route.as_ref().and_then(Route::take_off)) else {
        return Ok(());
    };
    let is_wedged = |other: &Agent| {
        !other.is_going()
            && other.at.distance(from) < at.distance(from)
            && at.distance(from) <= FARTHEST_SNAP * agent.touching(other)
    };
    if !contacts.of(index).any(|other| is_wedged(&agents[other])) {
        return Ok(());
    }
    watchdog.spend(agents.len())?;
    let is_barred = agents.iter().any(|other| bars_way(other, agent, [at, from]));
    if !is_barred && ground.sees(at, from, watchdog)? {
        let agent = &mut agents[index];
        agent.at = from;
        match crossing::begin(agent, ground, watchdog)? {
            true => agent.snap_to(from),
            false => agent.at = at,
        }
    }
    Ok(())
}

/// Ends an agent's crossing beside its landing. If there is no room there, it waits on, or goes back if it has been given
/// another goal since it set out.
fn land_beside(
    index: usize,
    agents: &mut [Agent],
    contacts: &Contacts,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    let agent = &agents[index];
    let (Some(crossing), Some(route)) = (agent.crossing, &agent.memory.route) else { return Ok(()) };
    let touching = contacts.of(index).map(|other| agent.touching(&agents[other]));
    let range = FARTHEST_SNAP * touching.fold(agent.body.scale(), f64::max);
    let next = route.stops.get(2).and_then(|next| crossing.to.to(next.at).plan().unit());
    let ahead = next.unwrap_or(Vec2::new(1.0, 0.0));
    let is_recalled = agent.passage().is_none_or(|passage| passage.goal.distance(route.goal) > range);
    if let Some(point) = free_point(index, agents, crossing.to, offsets(ahead, range), ground, watchdog)? {
        crossing::end_at(&mut agents[index], point);
    } else if is_recalled
        && let Some(point) =
            free_point(index, agents, crossing.from, offsets(-ahead, range), ground, watchdog)?
    {
        agents[index].memory.route = None;
        crossing::end_at(&mut agents[index], point);
    } else {
        crossing::wait_on(&mut agents[index]);
    }
    Ok(())
}

/// Returns the first of some points round an end of a crossing at which an agent overlaps no other. The straight walk there must
/// be legal, and pass no guard but one that stands on that end.
fn free_point(
    index: usize,
    agents: &[Agent],
    end: Vec3,
    offsets: impl Iterator<Item = Vec2>,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec3>, Error> {
    let agent = &agents[index];
    let others = || (0..agents.len()).filter(|&other| other != index).map(|other| &agents[other]);
    for offset in offsets {
        if let Sweep { stop, normal: None } = ground.sweep(end, end.plan().along(offset, 1.0), watchdog)? {
            watchdog.spend(agents.len())?;
            let is_in_way = |other: &Agent| {
                agent.would_overlap(stop, other)
                    || (bars_way(other, agent, [end, stop]) && !agent.would_overlap(end, other))
            };
            if !others().any(is_in_way) && ground.settled(stop.as_f32()).is_some() {
                return Ok(Some(stop));
            }
        }
    }
    Ok(None)
}

/// Whether an agent that cannot be pushed is in the way of another's straight walk.
fn bars_way(guard: &Agent, agent: &Agent, [from, to]: [Vec3; 2]) -> bool {
    guard.is_fixed() && agent.would_overlap(guard.at.nearest_on(from, to), guard)
}

/// Returns points within a range of zero, the nearest first. Each circle starts in the direction of a unit vector, and goes on to
/// each side in turn.
fn offsets(ahead: Vec2, range: f64) -> impl Iterator<Item = Vec2> {
    (0..CIRCLES * POINTS).map(move |count| {
        let (circle, point) = (count / POINTS + 1, count % POINTS);
        let turns = f64::from(point.div_ceil(2)) / f64::from(POINTS);
        ahead
            .turned(if point % 2 == 0 { turns } else { -turns } * TAU)
            .times(range * f64::from(circle) / f64::from(CIRCLES))
    })
}
