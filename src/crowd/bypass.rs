//! Gets an agent past others that stand on an end of its jump or link, and cannot be pushed off it.
//!
//! A crossing starts and ends at exact points, so there is no walking round them. The agent is snapped instead: onto the take-off
//! from just behind those in its way, or to the nearest free ground beside the landing.

use super::agent::Agent;
use super::free_ground::{FARTHEST_SNAP, free_point_along, free_point_round, snap_range};
use super::ground::Ground;
use super::moves::right_of_way;
use super::neighbours::Contacts;
use super::route::Route;
use super::{Grounds, crossing};
use crate::error::Error;
use crate::geom::Vec2;
use crate::watchdog::Watchdog;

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
    let is_barred = agents.iter().any(|other| other.is_fixed() && agent.would_hit([at, from], other));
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
    let range = snap_range(index, agents, contacts);
    let next = route.stops.get(2).and_then(|next| crossing.to.to(next.at).plan().unit());
    let ahead = next.unwrap_or(Vec2::new(1.0, 0.0));
    // On a narrow stair or ledge, only the route itself may lead to free ground.
    let onward =
        Vec::from_iter(route.stops[2..].iter().take_while(|stop| !stop.is_crossed_to).map(|stop| stop.at));
    let is_recalled = agent.passage().is_none_or(|passage| passage.goal.distance(route.goal) > range);
    let landing = match free_point_round(index, agents, crossing.to, (ahead, range), ground, watchdog)? {
        None => free_point_along(index, agents, (crossing.to, &onward), range, ground, watchdog)?,
        beside => beside,
    };
    if let Some(point) = landing {
        crossing::end_at(&mut agents[index], point);
    } else if is_recalled
        && let Some(point) =
            free_point_round(index, agents, crossing.from, (-ahead, range), ground, watchdog)?
    {
        agents[index].memory.route = None;
        crossing::end_at(&mut agents[index], point);
    } else {
        crossing::wait_on(&mut agents[index]);
    }
    Ok(())
}
