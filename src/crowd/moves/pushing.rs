//! Moves the agents one at a time, so that no move can end in another agent.
//!
//! An agent first pushes whoever is in its way and has not moved yet. That one moves at once, and pushes others in its turn.
//! Then the first takes the move that is nearest to what it wanted, in the room that is left.

use smallvec::SmallVec;

use super::half_planes::{HalfPlane, nearest_allowed};
use super::walls::{Planes, legal_move};
use super::{bends, leading, right_of_way};
use crate::backend::random;
use crate::crowd::agent::{Agent, SQUEEZE};
use crate::crowd::neighbours::Contacts;
use crate::crowd::{Grounds, crossing};
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// A push is passed on through at most this many agents, which bounds the stack.
const LONGEST_CHAIN: usize = 200;
/// Discs that overlap by more than this share began that way. They part by themselves, and do not block each other meanwhile.
const TANGLED: f64 = 0.1;
/// One that stands parts from its neighbours only by moves of at least this many radii, unless its speed allows none so long.
const LEAST_PARTING: f64 = 0.01;
/// An agent is slowed if its pace is less than this.
const SLOWED_PACE: f64 = 0.8;
/// One that is slowed goes back the way that it came at no more than this share of its speed, or it would jitter.
const BACKING_SPEED: f64 = 0.04;
/// It slips out to its left at no more than this share if a stream is coming, or its queue would close that stream's lane.
const BULGING_SPEED: f64 = 0.15;
/// One that stands and has not made way for so many seconds tries other directions at random.
const WEDGED_TIME: f64 = 1.0;
/// A push moves an agent away at no more than this share of its speed, which leaves it some to step aside with.
const FLEEING_SPEED: f64 = 0.95;
/// At a bend it keeps most of its speed for turning, or it would be in the corner before it had got round.
const FLEEING_SPEED_AT_BEND: f64 = 0.2;

#[derive(Clone, Copy)]
struct Push {
    by: usize,
    /// This agent began the push, which `by` may only be passing on.
    first: usize,
    /// The agent is to move by `distance` along this unit vector.
    toward: Vec2,
    distance: f64,
    /// This is the move that the pusher wants to make.
    step: Vec2,
    /// Whether the agent must give way even if it loses ground.
    is_firm: bool,
    /// Whether it makes way for an agent that comes the other way.
    is_oncoming: bool,
    /// Whether it has the same goal as the agent that began the push.
    is_from_mate: bool,
    /// This many agents have passed the push on, counting the first.
    chain: usize,
}

impl Push {
    /// Whether the move that the agent has made takes it next to no way from the pusher.
    fn has_failed(&self, step: Vec2) -> bool {
        step.dot(self.toward) < 0.1 * self.distance
    }
}

struct Mover<'a> {
    agents: &'a mut [Agent],
    contacts: &'a Contacts,
    grounds: &'a Grounds<'a>,
    has_moved: Vec<bool>,
    seconds: f64,
}

pub fn move_all(
    agents: &mut [Agent],
    contacts: &Contacts,
    grounds: &Grounds,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    let mut order = Vec::from_iter(agents.iter().map(right_of_way::rank).zip(0..));
    order.sort_quickly();
    let has_moved = Vec::from_iter(agents.iter().map(|agent| agent.crossing.is_some()));
    let mut mover = Mover { agents, contacts, grounds, has_moved, seconds };
    for (_, index) in order {
        if mover.agents[index].crossing.is_some() {
            mover.clear_landing(index, watchdog)?;
        } else if !mover.has_moved[index] {
            mover.advance(index, None, watchdog)?;
        }
    }
    Ok(())
}

impl Mover<'_> {
    /// Returns the moves of one agent that keep it out of another, or `None` if any will do.
    #[inline]
    fn plane(&self, agent: usize, other: usize) -> Option<HalfPlane> {
        let (agent, other) = (&self.agents[agent], &self.agents[other]);
        let (way, touching) = (agent.at.to(other.position()).plan(), agent.touching(other));
        let distance = way.length();
        let gap = distance - touching * if agent.opposes(other) { 1.0 - SQUEEZE } else { 1.0 };
        // On a steep stair, discs can overlap from above when they first come within each other's height. Those do block.
        let is_tangled = distance < (1.0 - TANGLED) * touching
            && !other.is_fixed()
            && (agent.at.z - other.at.z).abs() < agent.body.height / 4.0;
        (gap < agent.motion.limit && distance > 0.0 && !is_tangled && !crossing::lets_by(other, agent))
            .then(|| HalfPlane { toward: way.times(1.0 / distance), limit: gap.max(0.0) })
    }

    /// Whether an agent is up against another that `is_wanted` passes, at a cosine of more than `ahead` from its heading.
    fn is_behind(&self, index: usize, ahead: f64, is_wanted: impl Fn(usize, &Agent) -> bool) -> bool {
        let motion = &self.agents[index].motion;
        let is_in_way =
            |plane: HalfPlane| plane.toward.dot(motion.heading) > ahead && plane.limit < motion.limit / 2.0;
        self.contacts.of(index).any(|other| {
            is_wanted(other, &self.agents[other]) && self.plane(index, other).is_some_and(is_in_way)
        })
    }

    /// Pushes the walkers out of the place that an agent on a crossing is about to take.
    fn clear_landing(&mut self, index: usize, watchdog: &mut Watchdog) -> Result<(), Error> {
        for other in self.contacts.of(index) {
            let (agent, pushed) = (&self.agents[index], &self.agents[other]);
            let (way, step) = (agent.position().to(pushed.at).plan(), agent.at.to(agent.position()).plan());
            let distance = agent.touching(pushed) - way.length();
            if distance > 0.0
                && !self.has_moved[other]
                && !pushed.is_fixed()
                && !crossing::lets_by(agent, pushed)
            {
                let toward = way.unit().or(step.unit()).unwrap_or(Vec2::new(1.0, 0.0));
                let step = step.at_most(distance);
                let push = Push {
                    by: index,
                    first: index,
                    toward,
                    distance,
                    step,
                    is_firm: true,
                    is_oncoming: true,
                    is_from_mate: false,
                    chain: 1,
                };
                self.advance(other, Some(push), watchdog)?;
            }
        }
        Ok(())
    }

    /// Returns the push that an agent's move gives to another, which is at `plane`. `push` is the one that it has had itself.
    fn push_on(
        &self,
        [index, other]: [usize; 2],
        (step, plane): (Vec2, HalfPlane),
        push: Option<Push>,
        is_firm: bool,
    ) -> Push {
        let (agent, pushed) = (&self.agents[index], &self.agents[other]);
        Push {
            by: index,
            first: push.map_or(index, |push| push.first),
            toward: plane.toward,
            distance: step.dot(plane.toward) - plane.limit,
            step,
            is_firm: is_firm || agent.priority > pushed.priority,
            is_oncoming: match push {
                Some(Push { is_oncoming: true, .. }) => step.dot(pushed.motion.heading) < 0.0,
                _ => agent.opposes(pushed) && step.dot(agent.motion.heading) > 0.0,
            },
            is_from_mate: push.is_none_or(|push| push.is_from_mate) && agent.shares_goal_with(pushed),
            chain: push.map_or(0, |push| push.chain) + 1,
        }
    }

    /// Returns the move that an agent wants, and the share of its speed at which it flees a push.
    fn intent(
        &self,
        index: usize,
        push: Option<Push>,
        insists: bool,
        watchdog: &mut Watchdog,
    ) -> Result<(Vec2, f64), Error> {
        let agent = &self.agents[index];
        if let Some(Push { is_firm: true, is_from_mate: false, is_oncoming, first, toward, .. }) = push
            && (is_oncoming || !agent.is_going())
            && let Some(way) = bends::way_back(
                (index, agent),
                (&self.agents[first], toward),
                &*self.grounds[agent.ground],
                watchdog,
            )?
        {
            return Ok((way.times(agent.motion.limit), FLEEING_SPEED_AT_BEND));
        }
        let pusher = push.map(|push| (push, &self.agents[push.by]));
        Ok((wanted(agent, pusher, insists, self.seconds), FLEEING_SPEED))
    }

    /// Moves an agent, which may have been pushed. It chooses a move as if those that it can push were not there, pushes them, and
    /// chooses again if they are still in its way.
    fn advance(&mut self, index: usize, push: Option<Push>, watchdog: &mut Watchdog) -> Result<(), Error> {
        self.has_moved[index] = true;
        let agent = &self.agents[index];
        if push.is_none() && agent.motion.wanted == Vec2::default() {
            self.record(index, agent.at, push);
            return Ok(());
        }
        let is_leader =
            |other: usize, leader: &Agent| self.has_moved[other] && leader.is_going() && !leader.is_fixed();
        let insists =
            push.is_none() && right_of_way::may_insist(agent) && !self.is_behind(index, 0.5, is_leader);
        let (is_firm, chain) = push.map_or((insists, 0), |push| (push.is_firm, push.chain));
        let ((wanted, fleeing), limit) = (self.intent(index, push, insists, watchdog)?, agent.motion.limit);
        let flight = push.map(|push| (push.toward, push.distance.min(fleeing * limit)));
        let choose = |planes: &[HalfPlane]| choose(wanted, limit, flight, planes);

        // The half-planes are the agent's own limits, then those of the agents that it cannot push, and then those of the walls.
        let mut planes = own_limits(agent, push, is_firm);
        let (first_agent, mut movable) = (planes.len(), SmallVec::<[(usize, HalfPlane); 8]>::new());
        for other in self.contacts.of(index) {
            watchdog.spend(8)?;
            let Some(plane) = self.plane(index, other) else { continue };
            let outranks = self.agents[other].priority > agent.priority && !is_firm;
            match self.has_moved[other] || self.agents[other].is_fixed() || outranks || chain == LONGEST_CHAIN
            {
                true => planes.push(plane),
                false => movable.push((other, plane)),
            }
        }
        let (first_wall, ground) = (planes.len(), &*self.grounds[agent.ground]);
        let mut end = legal_move(agent, &mut planes, choose, ground, watchdog)?;
        let (step, is_against_wall) = (agent.at.to(end).plan(), planes.len() > first_wall);
        movable.retain(|(_, plane)| !plane.holds(step, limit));
        for &(other, plane) in &movable {
            if !self.has_moved[other] {
                self.advance(
                    other,
                    Some(self.push_on([index, other], (step, plane), push, is_firm)),
                    watchdog,
                )?;
            }
        }
        if !movable.is_empty() {
            // The pushes may have moved any neighbour, even one that was too far off to matter.
            planes.drain(first_agent..first_wall);
            let known = planes.len();
            planes.extend(self.contacts.of(index).filter_map(|other| self.plane(index, other)));
            if !planes[known..].iter().all(|plane| plane.holds(step, limit)) {
                end = legal_move(&self.agents[index], &mut planes, choose, ground, watchdog)?;
            }
        }
        let agent = &self.agents[index];
        // Agents that stand and have no room to part would tremble between each other and the walls.
        let first = &self.agents[push.map_or(index, |push| push.first)];
        let is_only_parting = !agent.is_walking() && !first.is_walking() && first.crossing.is_none();
        if is_only_parting
            && is_against_wall
            && agent.at.distance(end) < (LEAST_PARTING * agent.body.scale()).min(limit / 10.0)
        {
            end = agent.at;
        }
        let step = agent.at.to(end).plan();
        self.record(index, end, push);
        // One that is pushed in vain for long is given the right of way, and a way out if it is against a wall.
        if let Some(push) = push.filter(|push| push.is_firm && push.chain == 1)
            && let Ok([pusher, pushed]) = self.agents.get_disjoint_mut([push.by, index])
        {
            if !push.has_failed(step) {
                right_of_way::note_headway(pusher, pushed);
            } else if right_of_way::has_pushed_in_vain(pusher)
                || (!pushed.is_walking()
                    && !push.is_from_mate
                    && right_of_way::loses_patience(pusher, self.seconds))
            {
                let leads = is_against_wall && leading::try_to_lead(pusher, pushed, ground, watchdog)?;
                if leads || pushed.is_walking() {
                    right_of_way::hand_over(pusher, pushed);
                }
            }
        }
        if insists && !movable.is_empty() {
            right_of_way::note_insisting(&mut self.agents[index]);
        }
        Ok(())
    }

    /// Moves an agent, and has it remember how that went.
    fn record(&mut self, index: usize, end: Vec3, push: Option<Push>) {
        let is_obstacle = |_, other: &Agent| self.agents[index].must_go_round(other);
        let is_blocked = self.agents[index].is_stalled() && self.is_behind(index, 0.0, is_obstacle);
        let agent = &mut self.agents[index];
        let (step, was_yielding) = (agent.at.to(end).plan(), !agent.is_going());
        (agent.at, agent.memory.is_blocked) = (end, is_blocked);
        right_of_way::note_move(agent, step, self.seconds);

        let Some(push) = push else { return };
        if !agent.is_walking() {
            // One that is pushed off its goal lets the other by before it goes back.
            if !push.is_from_mate && agent.memory.rest.is_some() {
                right_of_way::note_retreat(agent, true);
            }
            // One that is wedged in a nook walks toward its goal again.
            if !push.is_from_mate
                && push.has_failed(step)
                && self.agents[push.by].memory.stalled > 2.0 * WEDGED_TIME
            {
                self.agents[index].memory.rest = None;
            }
            return;
        }
        if (push.is_firm && step.dot(agent.motion.heading) < 0.0)
            || (push.is_oncoming && (push.is_firm || was_yielding))
        {
            right_of_way::note_retreat(agent, push.is_oncoming);
        }
    }
}

/// Returns the move that an agent wants, now that it is known whether it insists or is pushed.
fn wanted(agent: &Agent, pusher: Option<(Push, &Agent)>, insists: bool, seconds: f64) -> Vec2 {
    let Some((Push { toward, distance, step, is_firm, is_oncoming, is_from_mate, .. }, pusher)) = pusher
    else {
        let goes_straight = insists && agent.is_stalled() && !agent.memory.is_blocked;
        let most = agent.motion.wanted.length().max(agent.body.max_acceleration * seconds * seconds);
        return if goes_straight {
            agent.motion.heading.times(most.min(agent.motion.speed * seconds))
        } else {
            agent.motion.wanted
        };
    };
    let left = step.unit().unwrap_or_default().leftward();
    let aside = left.times(distance.copysign(toward.dot(left)));
    if !agent.is_walking() {
        return match is_from_mate {
            // A member of a pack is shoved on, so that the pack fills the far side of its goal.
            true => step.times(0.45).along(aside, 0.1),
            false if pusher.memory.stalled > WEDGED_TIME => {
                let draw = |axis: u64| {
                    random::fraction((2.0 * pusher.memory.age) as u64 ^ agent.body.max_speed.to_bits(), axis)
                        - 0.5
                };
                Vec2::new(draw(0), draw(1)).unit().unwrap_or(toward).times(agent.motion.limit)
            }
            false => aside,
        };
    }
    if !agent.is_going() || (is_firm && is_oncoming) {
        return step.times(0.4).along(aside, if pusher.priority > agent.priority { 1.0 } else { 0.1 });
    }
    // One that is wedged in a door backs off to each side in turn, since any one way may be jammed.
    let wobble = (2.0 * agent.memory.age).floor() % 3.0 - 1.0;
    if is_firm && agent.is_stalled() {
        toward.times(1.2).along(toward.leftward(), 0.7 * wobble).times(distance)
    } else {
        agent.motion.wanted
    }
}

/// Returns the limits that an agent sets on its own move. A walker loses no ground unless it must, and a pack keeps its shape.
fn own_limits(agent: &Agent, push: Option<Push>, is_firm: bool) -> Planes {
    let (mut planes, motion) = (Planes::new(), &agent.motion);
    if agent.is_going() && !is_firm {
        planes.extend(push.map(|_| HalfPlane { toward: -motion.heading, limit: 0.0 }));
        let drift = agent.memory.drift;
        if agent.memory.pace < SLOWED_PACE && drift.length() > BACKING_SPEED / 2.0 * motion.speed {
            planes.extend(
                drift.unit().map(|ahead| HalfPlane { toward: -ahead, limit: BACKING_SPEED * motion.limit }),
            );
        }
        if motion.faces_stream && agent.memory.pace < SLOWED_PACE {
            planes.push(HalfPlane { toward: motion.heading.leftward(), limit: BULGING_SPEED * motion.limit });
        }
    }
    if let (Some(push), Some(route), Some(_)) = (push, &agent.memory.route, agent.memory.rest)
        && push.is_from_mate
    {
        let outward = if agent.memory.seeks_place { route.goal } else { route.end() }.to(agent.at).plan();
        planes.push(HalfPlane {
            toward: outward.unit().unwrap_or(push.toward),
            limit: (motion.leash - outward.length()).max(0.0),
        });
    }
    planes
}

/// Returns the allowed move that is nearest to `wanted` and clears the pusher, or else one that comes near to clearing it.
/// `flight` is the unit vector and the distance by which it is to clear the pusher.
fn choose(wanted: Vec2, limit: f64, flight: Option<(Vec2, f64)>, planes: &[HalfPlane]) -> Vec2 {
    let step = nearest_allowed(wanted, limit, planes);
    let Some((toward, distance)) = flight.filter(|&(toward, distance)| step.dot(toward) < distance) else {
        return step;
    };
    (HalfPlane { toward: -toward, limit: -distance }.nearest_on_edge(wanted, limit, planes))
        .unwrap_or_else(|| nearest_allowed(step.along(toward, 1.4 * distance), limit, planes))
}
