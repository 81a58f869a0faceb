//! `Steer`: checks the agents, and hands them to the `crowd` with a [`ground`] for each of their profiles. [`routes`] shares one
//! search among the agents that have one goal.

mod ground;
mod routes;

use std::sync::Arc;

use prost::Message;

use super::{Compiled, Selection};
use crate::backend::Movement;
use crate::crowd::{self, Agent, Aim, Body, Memory, Motion, Passage, State, checksum};
use crate::error::{Error, quoted};
use crate::field::{Fault, Field};
use crate::geom::{Space, Vec3};
use crate::limits::Limits;
use crate::proto::{self, AgentState, AgentStep, SteerRequest, SteerResponse, agent};
use crate::scene::{Profile, World, or_default, values};
use crate::watchdog::Watchdog;
pub use ground::Setting;

const AGENTS: Field = Field::top("agents");
/// A tick is between these many seconds long.
const SHORTEST_TICK: f64 = 1e-6;
const LONGEST_TICK: f64 = 10.0;
/// The agents of one call may have this many profiles, since the match is drawn once for each.
const MOST_PROFILES: usize = 32;
/// More agents than this seldom finish in the time that a call gets on an async thread, so they are not tried there.
const MOST_AGENTS_INLINE: usize = 100;

/// One tick of one match.
pub struct Steer<'a> {
    pub selection: Selection<'a>,
    pub world: &'a World<'a>,
    /// This is the message that `world` was made from.
    pub world_message: Option<&'a proto::World>,
    pub limits: &'a Limits,
}

impl<'a> Steer<'a> {
    /// Validates a request, without its scene.
    pub fn check(request: &SteerRequest, limits: &Limits) -> Result<(), Error> {
        if !(request.seconds >= SHORTEST_TICK && request.seconds <= LONGEST_TICK) {
            let problem = format!(
                "must be at least {SHORTEST_TICK} and at most {LONGEST_TICK}, not {:?}",
                request.seconds
            );
            return Err(Field::top("seconds").invalid(problem).into());
        }
        AGENTS.at_most(request.agents.len(), "agents", limits.max_agents, "max_agents")?;
        let mut agents = request.agents.iter().enumerate();
        Ok(agents.try_for_each(|(index, agent)| check_agent(agent, &AGENTS.item(index), limits))?)
    }

    /// Answers a request that has been checked. `grid_for` returns the compiled area of a profile. If that returns `None`, so
    /// does this.
    pub fn answer(
        &self,
        request: &SteerRequest,
        mut grid_for: impl FnMut(&Profile, &mut Watchdog) -> Result<Option<Arc<Compiled>>, Error>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<SteerResponse>, Error> {
        if request.agents.len() > MOST_AGENTS_INLINE {
            watchdog.before_blocking()?;
        }
        let (mut profiles, mut grids) = (Vec::<&Profile>::new(), Vec::new());
        let (mut agents, mut owners) =
            (Vec::with_capacity(request.agents.len()), Vec::with_capacity(request.agents.len()));
        for (index, message) in request.agents.iter().enumerate() {
            let known = profiles.iter().position(|profile| profile.name == or_default(&message.profile));
            if known.is_none() {
                if profiles.len() == MOST_PROFILES {
                    let problem = format!("one call's agents can have at most {MOST_PROFILES} profiles");
                    return Err(AGENTS.item(index).member("profile").invalid(problem).into());
                }
                let profile = self.selection.scene.profile(&message.profile)?;
                let Some(grid) = grid_for(profile, watchdog)? else { return Ok(None) };
                profiles.push(profile);
                grids.push(grid);
            }
            let ground = known.unwrap_or(profiles.len() - 1);
            owners.push(self.owner(message));
            agents.push(self.agent(message, (ground, profiles[ground]), owners[index]));
        }

        let world_checksum = self.world_checksum();
        let mut overlays = Vec::from_iter(grids.iter().map(|grid| grid.under(self.world, self.limits)));
        let mut grounds = Vec::with_capacity(overlays.len());
        for ((overlay, grid), &profile) in overlays.iter_mut().zip(&grids).zip(&profiles) {
            grounds
                .push(overlay.for_crowd(Setting { steer: self, grid, profile, world_checksum }, watchdog)?);
        }
        crowd::tick(&mut agents, &grounds, request.seconds, watchdog)?;

        let mut steps = Vec::with_capacity(agents.len());
        for (index, (agent, owner)) in agents.iter().zip(owners).enumerate() {
            if agent.is_snapped {
                self.check_is_no_obstacle(&request.agents[index].id, index)?;
            }
            steps.push(self.step(agent, profiles[agent.ground], owner));
        }
        Ok(Some(SteerResponse { steps, revision: self.selection.revision }))
    }

    /// Returns the checksum of all that must stay the same for an agent's memo to be of use.
    fn owner(&self, agent: &proto::Agent) -> u32 {
        let Selection { scene, variant, .. } = self.selection;
        let names = [&scene.header.name, &variant.name, or_default(&agent.profile), &agent.id];
        checksum(names.map(str::as_bytes).into_iter().chain([&agent.stop_within.to_le_bytes()[..]]))
    }

    fn world_checksum(&self) -> u32 {
        let flags = Vec::from_iter(self.world.flags.iter().map(|&is_set| u8::from(is_set)));
        let obstacles = self.world_message.iter().flat_map(|world| &world.obstacles);
        // The sum does not depend on the order of the obstacles, which a game may keep in a hash map.
        obstacles
            .map(|obstacle| checksum([&*obstacle.encode_to_vec()]))
            .fold(checksum([&*flags]), u32::wrapping_add)
    }

    fn check_is_no_obstacle(&self, id: &str, index: usize) -> Result<(), Fault> {
        let mut obstacles = self.world_message.iter().flat_map(|world| &world.obstacles);
        if id.is_empty() || !obstacles.any(|obstacle| obstacle.id == id) {
            return Ok(());
        }
        let problem = format!(
            "{} is in world.obstacles too, where it blocks itself; leave the agents out of the world",
            quoted(id)
        );
        Err(AGENTS.item(index).member("id").invalid(problem))
    }

    fn agent(&self, message: &proto::Agent, (ground, profile): (usize, &Profile), owner: u32) -> Agent {
        let Selection { scene, revision, .. } = self.selection;
        let internal = |proto::Point { x, y, z }| scene.space.exchange(Vec3::new(x, y, z));
        let [at, velocity] = [message.at, message.velocity].map(|point| internal(point.unwrap_or_default()));
        let body = Body {
            radius: profile.radius,
            height: if scene.space == Space::Flat { 1.0 } else { profile.build.height },
            max_speed: message.max_speed,
            max_acceleration: message.max_acceleration.unwrap_or(f64::INFINITY),
            cell_size: scene.layout.cell_size(),
        };
        let mut memory = Memory::read(&message.memo, owner, revision, body.cell_size);
        if memory.is_new {
            memory.pace = f64::min(velocity.length() / body.max_speed, 1.0);
        }
        Agent {
            ground,
            body,
            aim: match message.aim {
                Some(agent::Aim::Goal(goal)) => {
                    Aim::Goal(Passage { goal: internal(goal), stop_within: message.stop_within })
                }
                Some(agent::Aim::PreferredVelocity(velocity)) => Aim::Velocity(internal(velocity).plan()),
                None => Aim::Stand,
            },
            group: message.group,
            priority: message.priority,
            holds_ground: message.holds_ground,
            at,
            velocity,
            memory,
            start: at,
            crossing: None,
            is_snapped: false,
            is_routed: false,
            motion: Motion::default(),
        }
    }

    fn step(&self, agent: &Agent, profile: &Profile, owner: u32) -> AgentStep {
        let Selection { scene, variant, revision } = self.selection;
        let message = |point: Vec3| scene.space.message(point);
        let crossing = agent.crossing.map(|crossing| {
            let mut links = variant.area.links.iter().filter(|link| link.is_for(&profile.name));
            let link = if let Movement::Link(index) = crossing.movement { links.nth(index) } else { None };
            let movement = if link.is_some() { proto::Movement::Link } else { proto::Movement::Jump };
            let link = link.map(|link| link.name.clone()).unwrap_or_default();
            proto::Waypoint { movement: movement.into(), link, ..message(crossing.to).into() }
        });
        let state = match agent.state() {
            State::Moving => AgentState::Moving,
            State::Arrived => AgentState::Arrived,
            State::Waiting => AgentState::Waiting,
            State::CutOff => AgentState::CutOff,
            State::Crossing => AgentState::Crossing,
        };
        AgentStep {
            at: Some(message(agent.at)),
            velocity: Some(message(agent.velocity)),
            state: state.into(),
            crossing,
            memo: agent.memory.write(owner, revision, agent.body.cell_size),
            snapped: agent.is_snapped,
            routed: agent.is_routed,
        }
    }
}

fn check_agent(agent: &proto::Agent, field: &Field, limits: &Limits) -> Result<(), Fault> {
    values::required_point(agent.at.as_ref(), &field.member("at"), limits)?;
    values::point(&agent.velocity.unwrap_or_default(), &field.member("velocity"), limits)?;
    for (value, name) in [(agent.max_speed, "max_speed"), (agent.stop_within, "stop_within")] {
        values::coordinate(values::not_negative(value, &field.member(name))?, &field.member(name), limits)?;
    }
    if let Some(acceleration) = agent.max_acceleration {
        values::length(acceleration, &field.member("max_acceleration"), limits)?;
    }
    match &agent.aim {
        Some(agent::Aim::Goal(goal)) => values::point(goal, &field.member("goal"), limits).map(drop),
        Some(agent::Aim::PreferredVelocity(velocity)) => {
            values::point(velocity, &field.member("preferred_velocity"), limits).map(drop)
        }
        None => Ok(()),
    }
}
