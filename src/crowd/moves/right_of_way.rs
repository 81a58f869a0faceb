//! Decides who goes first when there is not room for all.
//!
//! An agent that has been stalled for a moment insists: it pushes back those that come after it. An oncoming agent that is
//! pushed yields: it stands until the way is clear. If it cannot back away, it is cornered, and goes first itself.

use std::cmp::Reverse;

use crate::backend::random;
use crate::crowd::agent::{Agent, Aim};
use crate::crowd::ground::Passage;
use crate::crowd::neighbours::Tree;
use crate::geom::Vec2;

/// An agent's pace and its drift are means over about this many seconds.
const SMOOTHING_TIME: f64 = 0.25;
/// An agent insists, or yields, once it has been stalled for this many seconds.
const PATIENCE: f64 = 0.5;
/// It goes on insisting for this many seconds after its last push.
const INSISTING_TIME: f64 = 0.45;
/// It yields for this many seconds after an oncoming agent was last in its way.
const YIELDING_TIME: f64 = 0.4;
/// One that is pushed back in a queue waits this many seconds, so that it does not close the gap at once.
const QUEUEING_TIME: f64 = 0.15;
/// It yields to agents that are up to this many radii ahead.
const YIELDING_RANGE: f64 = 17.0;
/// An agent that has pushed another in vain for this many seconds lets it out instead.
const DEAD_END_TIME: f64 = 2.0;
/// That one has right of way for this many seconds after it last needed it.
const CORNERED_TIME: f64 = 2.0;

/// Returns the key by which the agents take their turns, the least first. Those that stand come last, so that anyone can push them.
pub fn rank(agent: &Agent) -> impl Ord + use<> {
    let is_parting = !agent.is_going() && agent.motion.wanted != Vec2::default();
    (Reverse((agent.crossing.is_some(), agent.is_going(), is_parting)), claim(agent))
}

/// Returns the key by which one walker goes before another. The one that has been on its way longest goes first,
/// so each gets its turn in the end. Those that set out together go by their goals, so that one side of a door clears it
/// before the other, and then from the front of the queue.
fn claim(agent: &Agent) -> impl Ord + use<> {
    let age = if matches!(agent.aim, Aim::Velocity(_)) { f64::INFINITY } else { agent.memory.age };
    let claims = (agent.memory.cornered > 0.0, agent.priority, age.to_bits());
    let side =
        |Passage { goal, .. }| ((goal.x + 0.7 * goal.y + 0.4 * goal.z) / agent.body.cell_size).floor() as i64;
    (Reverse(claims), agent.passage().map(side), agent.motion.remaining.to_bits())
}

/// Whether an agent has waited long enough to push others back.
pub fn may_insist(agent: &Agent) -> bool {
    let memory = &agent.memory;
    let is_due = memory.stalled > PATIENCE || (memory.is_new && agent.is_stalled());
    agent.is_going() && (is_due || memory.insisting > 0.0 || memory.cornered > 0.0)
}

/// Whether an agent is standing back after insisting in vain. No other pause is so long.
pub fn has_given_up(agent: &Agent) -> bool {
    agent.is_walking() && agent.memory.yielding > 2.0 * YIELDING_TIME
}

/// Makes each stalled agent yield while one that goes first is coming toward it.
pub fn give_way(agents: &mut [Agent], tree: &Tree) {
    for index in 0..agents.len() {
        let agent = &agents[index];
        if !agent.is_walking() || agent.is_fixed() || (agent.memory.stalled <= PATIENCE && agent.is_going()) {
            continue;
        }
        let (at, heading, range) =
            (agent.at.plan(), agent.motion.heading, YIELDING_RANGE * agent.body.scale());
        let mut must_wait = false;
        tree.for_each_near(agent, at.along(heading, 0.4 * range), 0.6 * range, |other| {
            let (other, there) = (&agents[other], agents[other].at.plan());
            must_wait = must_wait
                || (agent.opposes(other)
                    && other.is_going()
                    && (!other.is_stalled() || other.memory.insisting > 0.0)
                    && other.motion.heading.dot(there.to(at)) > 0.0
                    && there.distance(there.nearest_on(at, at.along(heading, range)))
                        < agent.touching(other)
                    && !agent.shares_goal_with(other)
                    && claim(other) < claim(agent));
        });
        if must_wait {
            agents[index].memory.yielding = YIELDING_TIME;
        }
    }
}

/// Updates an agent's velocity, and what it remembers of how it is getting on, after a move.
pub fn note_move(agent: &mut Agent, step: Vec2, seconds: f64) {
    let wanted = if agent.passage().is_some() { agent.body.max_speed } else { agent.motion.speed };
    let expected = wanted.min(4.0 * agent.body.max_acceleration * seconds) * seconds;
    let headway = if agent.is_walking() && expected > 0.0 {
        // A move that undoes the last is no headway, even if the heading has swung round with it.
        let most = if step.dot(agent.velocity.plan()) < 0.0 { 0.0 } else { 1.0 };
        (step.dot(agent.motion.heading) / expected).clamp(-1.0, most)
    } else {
        1.0
    };
    agent.velocity = step.times(1.0 / seconds).into();
    let (weight, memory) = ((seconds / SMOOTHING_TIME).min(1.0), &mut agent.memory);
    if memory.is_new {
        memory.pace = headway.max(0.5);
    }
    memory.pace = (memory.pace + (headway - memory.pace) * weight).max(0.0);
    memory.drift = memory.drift.along(memory.drift.to(agent.velocity.plan()), weight);
    let (is_held_up, is_walking) = (agent.is_going() && agent.is_stalled(), agent.is_walking());
    let memory = &mut agent.memory;
    // A stall wears off and does not end at once, or an agent that creeps to and fro would never insist.
    memory.stalled = if is_held_up {
        memory.stalled + seconds
    } else {
        (memory.stalled.min(1.5 * PATIENCE) - 2.0 * seconds).max(0.0)
    };
    memory.age += if is_walking { seconds } else { 0.0 };
    for timer in [&mut memory.insisting, &mut memory.yielding, &mut memory.cornered] {
        *timer = (*timer - seconds).max(0.0);
    }
}

/// Makes an agent that has been pushed back wait.
pub fn note_retreat(agent: &mut Agent, is_for_oncoming: bool) {
    agent.memory.yielding =
        agent.memory.yielding.max(if is_for_oncoming { YIELDING_TIME } else { QUEUEING_TIME });
}

/// Returns a number from 0 to 1 that differs from one moment to the next. Agents that are knotted together would repeat one round
/// of moves for ever without it.
pub fn chance(agent: &Agent) -> f64 {
    random::fraction(agent.memory.age.to_bits(), agent.at.x.to_bits())
}

/// Returns from half to twice a time.
fn varied(seconds: f64, agent: &Agent) -> f64 {
    seconds * (0.5 + 1.5 * chance(agent))
}

/// Keeps an agent insisting after a push. One that has done so in vain stands back, so that the next in rank can try.
pub fn note_insisting(agent: &mut Agent) {
    let (pause, memory) = (varied(DEAD_END_TIME, agent), &mut agent.memory);
    memory.insisting = INSISTING_TIME;
    if memory.stalled > DEAD_END_TIME + PATIENCE {
        (memory.insisting, memory.stalled, memory.cornered, memory.yielding) = (0.0, 0.0, 0.0, pause);
        memory.age = 0.0;
    }
}

/// Whether a walker has been stalled for so long that it must let out whoever it pushes. On a crossing, an agent cannot back off.
pub fn has_pushed_in_vain(pusher: &Agent) -> bool {
    pusher.memory.stalled > DEAD_END_TIME && pusher.crossing.is_none()
}

/// Whether a walker that is pushing in vain lets the other out in this substep, as it does after [`DEAD_END_TIME`] on average. One
/// that slides to and fro round a wedged agent is never stalled for that long.
pub fn loses_patience(pusher: &Agent, seconds: f64) -> bool {
    pusher.memory.insisting > 0.0 && chance(pusher) < seconds / DEAD_END_TIME
}

/// Hands the right of way to an agent that cannot back away.
pub fn hand_over(pusher: &mut Agent, pushed: &mut Agent) {
    (pusher.memory.cornered, pusher.memory.stalled) = (0.0, 0.0);
    (pushed.memory.cornered, pushed.memory.yielding) = (varied(CORNERED_TIME, pushed), 0.0);
}

/// Lets a cornered agent keep the right of way while it pushes walkers back to get out.
pub fn note_headway(pusher: &mut Agent, pushed: &Agent) {
    if pushed.is_walking() && pusher.memory.cornered > 0.0 {
        pusher.memory.cornered = pusher.memory.cornered.max(CORNERED_TIME);
    }
}
