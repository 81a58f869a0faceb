//! Routes an agent round others that it cannot push, by making them obstacles for one search.

use super::Grounds;
use super::agent::{Agent, Body};
use super::ground::{Disc, Ground, Stop};
use super::route::Route;
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// An agent looks for a way round those that hold their ground once they have stalled it for this many seconds.
const DELAY: f64 = 0.2;
/// An agent looks at most this often, in seconds.
const INTERVAL: f64 = 1.0;
/// A substep searches for at most this many new detours and goes on with as many, since each draws its own obstacles.
pub const MOST_DETOURS: usize = 8;
/// A detour allows for this many of the nearest agents that hold their ground.
const MOST_DISCS: usize = 256;

/// Gives a detour to the agents that are stalled against ones that they cannot push.
pub fn take_all(agents: &mut [Agent], grounds: &Grounds, watchdog: &mut Watchdog) -> Result<(), Error> {
    let is_due = |agent: &Agent| {
        let is_blocked = agent.memory.stalled >= DELAY && agent.memory.is_blocked;
        agent.memory.rest.map_or(is_blocked, |rest| agent.memory.seeks_place && !rest.has_arrived)
            && agent.crossing.is_none()
            && agent.memory.route.as_ref().is_some_and(|route| route.age >= INTERVAL)
    };
    let mut due = Vec::from_iter((0..agents.len()).filter(|&index| is_due(&agents[index])));
    let waited = |index: usize| agents[index].memory.route.as_ref().map_or(0.0, |route| route.age);
    due.shared_sort_by(|&a, &b| waited(b).total_cmp(&waited(a)));
    for index in due.into_iter().take(MOST_DETOURS) {
        if !take(index, agents, Agent::must_go_round, grounds, watchdog)? {
            agents[index].memory.route.iter_mut().for_each(|route| route.age = 0.0);
        }
    }
    Ok(())
}

/// Whether an agent is on a detour of which its memo holds only the first turns. A plain route from there could lead straight back.
pub fn is_unfinished(agent: &Agent) -> bool {
    agent.memory.rest.is_none()
        && agent
            .memory
            .route
            .as_ref()
            .is_some_and(|route| route.is_detour && !route.is_leading && !route.is_whole)
}

/// Gives an agent the next part of its detour, and returns whether there is one. It no longer knows who was in its way, so it goes
/// round all who may have been.
pub fn go_on(
    index: usize,
    agents: &mut [Agent],
    grounds: &Grounds,
    watchdog: &mut Watchdog,
) -> Result<bool, Error> {
    let may_be_in_way = |agent: &Agent, other: &Agent| {
        agent.must_go_round(other) || (other.memory.rest.is_some() && !agent.shares_goal_with(other))
    };
    take(index, agents, may_be_in_way, grounds, watchdog)
}

/// Routes an agent round the nearest of those that `is_in_way` passes, and returns whether it found a way.
fn take(
    index: usize,
    agents: &mut [Agent],
    is_in_way: fn(&Agent, &Agent) -> bool,
    grounds: &Grounds,
    watchdog: &mut Watchdog,
) -> Result<bool, Error> {
    let (agent, ground) = (&agents[index], &*grounds[agents[index].ground]);
    let Some(passage) = agent.passage() else { return Ok(false) };
    watchdog.spend(16 * agents.len())?;
    let is_obstacle = |&(number, other): &(usize, &Agent)| {
        number != index && is_in_way(agent, other) && other.body.radius > 0.0
    };
    let obstacles = agents.iter().enumerate().filter(is_obstacle);
    let mut discs =
        Vec::from_iter(obstacles.map(|(_, other)| Disc { at: other.at, radius: other.body.radius }));
    discs.shared_sort_by(|a, b| agent.at.compare_distances(a.at, b.at));
    discs.truncate(MOST_DISCS);
    let start = backed_off(agent, &discs, ground, watchdog)?;
    let Some(route) = ground.detour(start, passage, &discs, watchdog)? else { return Ok(false) };
    let joined =
        Route::new([Stop::walked_to(agent.at)].into_iter().chain(route.stops), route.goal, route.ending);
    agents[index]
        .adopt(Route { is_detour: true, is_whole: joined.is_whole && route.is_whole, ..joined }, ground);
    Ok(true)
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
