//! Moves a crowd of discs for one tick. It sees the scene only through [`Ground`], so it serves every back end.
//!
//! A tick is cut into substeps, in each of which no [`Agent`] moves much farther than its radius. A substep goes:
//!
//! 1. `crossing` carries the agents that are on a jump or a link.
//! 2. `route` points each of the others at its next waypoint, and `routing` finds a route for any that has lost its own.
//!    `detours` finds one round agents that cannot be pushed.
//! 3. `neighbours` puts them all in a k-d tree, and lists those that could touch.
//! 4. `rest` stops those that have arrived, or have joined the pack round their goal.
//! 5. `moves` turns the others away from collisions, and moves them one at a time.
//! 6. `bypass` gets an agent past those that block an end of its jump or link, and `gridlock` out of a jam that no push clears.
//!    Both snap it to a point that `free_ground` finds.
//!
//! The moves are position-based (Weiss et al., 2017), but no disc is ever moved into another, so there is no overlap to relax.
//! An agent lends its right of way to those that it pushes, as in priority inheritance with backtracking (Okumura et al., 2019).
//! That is what clears a jammed door. What an agent remembers between ticks travels in its `memo`.

mod agent;
mod bypass;
mod crossing;
mod detours;
mod free_ground;
mod gridlock;
mod ground;
mod memo;
mod moves;
mod neighbours;
mod rest;
mod route;
mod routing;

use crate::error::Error;
use crate::watchdog::Watchdog;
pub use agent::{Agent, Aim, Body, Motion, State};
pub use ground::{Crossing, Disc, Ending, Ground, Passage, Stop, Traits};
pub use memo::{Memory, checksum};
use moves::{avoidance, pushing, right_of_way};
use neighbours::{Contacts, Tree};
pub use route::{MOST_STOPS, Route};

/// A tick has at most this many substeps. An agent that needs more still hits nothing, but dodges less well.
const MOST_SUBSTEPS: f64 = 16.0;

/// The ground of each profile, which [`Agent::ground`] counts in.
pub type Grounds<'a> = [Box<dyn Ground + 'a>];

/// Moves the agents on by some seconds.
pub fn tick(
    agents: &mut [Agent],
    grounds: &Grounds,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    for agent in agents.iter_mut() {
        let ground = &*grounds[agent.ground];
        if !crossing::resume(agent, ground, watchdog)? {
            let (start, is_snapped) = ground.legal_start(agent.at, watchdog)?;
            // An agent with an old memo may be off the ground because it has taken off since.
            if !(is_snapped
                && !agent.memory.is_new
                && crossing::resume_without_memo(agent, ground, watchdog)?)
            {
                (agent.at, agent.is_snapped) = (start, is_snapped);
            }
        }
        agent.start = agent.at;
    }
    let needed = agents.iter().map(|agent| agent.body.max_speed * seconds / agent.body.scale());
    let substeps = needed.fold(1.0, f64::max).ceil().min(MOST_SUBSTEPS);
    for _ in 0..substeps as u32 {
        substep(agents, grounds, seconds / substeps, watchdog)?;
    }
    Ok(())
}

fn substep(
    agents: &mut [Agent],
    grounds: &Grounds,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    watchdog.spend(64 * agents.len())?;
    routing::aim_all(agents, grounds, seconds, watchdog)?;
    let tree = Tree::new(agents);
    let contacts = Contacts::new(&tree, agents, watchdog)?;
    rest::update(agents, &contacts, seconds);
    right_of_way::give_way(agents, &tree);
    for index in 0..agents.len() {
        let ground = &*grounds[agents[index].ground];
        agents[index].motion = avoidance::plan(index, agents, (&tree, &contacts), ground, seconds, watchdog)?;
    }
    pushing::move_all(agents, &contacts, grounds, seconds, watchdog)?;
    crossing::advance_all(agents, &contacts, seconds);
    bypass::snap_all(agents, &contacts, grounds, watchdog)?;
    gridlock::break_up(agents, &contacts, grounds, seconds, watchdog)?;
    agents.iter_mut().for_each(rest::stop_if_there);
    Ok(())
}
