//! Gets an agent past others that stand on an end of its jump or link, and cannot be pushed off it.
//!
//! A crossing starts and ends at exact points, so there is no walking round them. The agent is snapped instead: onto the take-off
//! from just behind those in its way, or to the nearest free ground beside the landing.

use std::f64::consts::TAU;

use super::agent::Agent;
use super::ground::Ground;
use super::neighbours::Contacts;
use super::{Grounds, crossing, right_of_way};
use crate::backend::Sweep;
use crate::error::Error;
use crate::geom::Vec2;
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
    let Some([_, take_off, landing, ..]) = agent.memory.route.as_ref().map(|route| &route.stops[..]) else {
        return Ok(());
    };
    let (at, from) = (agent.at, take_off.at);
    let is_on_way = |other: &Agent| other.at.distance(other.at.nearest_on(at, from)) < agent.touching(other);
    let is_wedged = |other: &Agent| {
        !other.is_going()
            && other.at.distance(from) < at.distance(from)
            && at.distance(from) <= FARTHEST_SNAP * agent.touching(other)
    };
    if !landing.is_crossed_to || !contacts.of(index).any(|other| is_wedged(&agents[other])) {
        return Ok(());
    }
    watchdog.spend(agents.len())?;
    let is_barred = agents.iter().any(|other| other.is_fixed() && is_on_way(other));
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

/// Ends an agent's crossing at the free point nearest to its landing, if there is one that it could walk straight to from there.
fn land_beside(
    index: usize,
    agents: &mut [Agent],
    contacts: &Contacts,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    let agent = &agents[index];
    let Some(landing) = agent.crossing.map(|crossing| crossing.to) else { return Ok(()) };
    let touching = contacts.of(index).map(|other| agent.touching(&agents[other]));
    let range = FARTHEST_SNAP * touching.fold(agent.body.scale(), f64::max);
    let is_near = |&(number, other): &(usize, &Agent)| {
        number != index && landing.plan().distance(other.at.plan()) < range + agent.touching(other)
    };
    let near = Vec::from_iter(agents.iter().enumerate().filter(is_near).map(|(_, other)| other));
    watchdog.spend(agents.len() + (CIRCLES * POINTS) as usize * near.len())?;
    let next = agent.memory.route.as_ref().and_then(|route| route.stops.get(2));
    let onward =
        next.and_then(|next| landing.plan().to(next.at.plan()).unit()).unwrap_or(Vec2::new(1.0, 0.0));
    for offset in offsets(onward, range) {
        if let Sweep { stop, normal: None } =
            ground.sweep(landing, landing.plan().along(offset, 1.0), watchdog)?
            && !near.iter().any(|other| agent.would_overlap(stop, other))
            && ground.settled(stop.as_f32()).is_some()
        {
            crossing::end_at(&mut agents[index], stop);
            break;
        }
    }
    Ok(())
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
