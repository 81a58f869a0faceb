//! Turns an agent away from the collisions ahead of it.
//!
//! A collision is predicted from where the two agents want to go, and not from how they last moved. So both see the same one, and
//! neither reacts to the other's reaction, which is what makes crowds dither.
//!
//! A swerve is the tangent of the angle by which an agent turns to its left, with y upward. The constants were fitted to the
//! crowds of `benches/crowds`.

use std::cmp::Ordering;

use super::right_of_way;
use crate::backend::random;
use crate::crowd::agent::{Agent, Aim, Motion, SQUEEZE};
use crate::crowd::ground::Ground;
use crate::crowd::neighbours::{Contacts, Tree};
use crate::crowd::route::Route;
use crate::error::Error;
use crate::geom::Vec2;
use crate::watchdog::Watchdog;

/// An agent looks this many radii ahead.
const LOOK_AHEAD: f64 = 24.0;
/// A player's character looks only this many, so that it goes where it is told.
const PLAYER_LOOK_AHEAD: f64 = 3.0;
/// It aims to pass another at this many times the sum of their radii.
const CLEARANCE: f64 = 1.15;
/// It keeps right of the oncoming agents that would pass within this range to its left, in sums of their radii.
const LANE: std::ops::Range<f64> = -4.0..1.75;
/// Each of those adds up to this much to its swerve, and all of them together no more than 1.
const LANE_SWERVE: f64 = 0.25;
const SHARPEST_SWERVE: f64 = 1.4;
/// A swerve must leave this many radii of room ahead.
const FEELER: f64 = 3.0;
/// An agent that has been stalled for this many seconds no longer dodges those that it can push.
const DODGING_TIME: f64 = 1.7;
/// One that has given up pushing backs off at about this share of its top speed, which frees whoever it had wedged.
const BACKING_SPEED: f64 = 0.15;
/// Discs that overlap part at up to this share of their top speed.
const PARTING_SPEED: f64 = 0.5;
/// Standing discs are left to overlap by this share of their radii's sum.
const RESTING_OVERLAP: f64 = 0.005;

/// Returns an agent's motion with the move that it would like to make in this substep.
pub fn plan(
    index: usize,
    agents: &[Agent],
    (tree, contacts): (&Tree, &Contacts),
    ground: &dyn Ground,
    seconds: f64,
    watchdog: &mut Watchdog,
) -> Result<Motion, Error> {
    let agent = &agents[index];
    if agent.crossing.is_some() {
        return Ok(agent.motion);
    }
    let (mut velocity, mut faces_stream) = (Vec2::default(), false);
    if agent.is_going() {
        watchdog.spend(128)?;
        let outlook = Outlook::of(agent, agents, tree);
        faces_stream = outlook.lane > 0.7;
        let lane = outlook.lane.min(1.0).min(room_on_right(index, agents, contacts));
        let swerve = (outlook.left - outlook.right - lane).clamp(-SHARPEST_SWERVE, SHARPEST_SWERVE);
        velocity = clear_of_walls(agent, swerve, ground, watchdog)?.times(agent.motion.speed);
    }
    if right_of_way::has_given_up(agent) {
        let turn = 2.0
            * random::fraction(index as u64, (agent.memory.age + agent.memory.yielding).round() as u64)
            - 1.0;
        velocity = agent
            .motion
            .heading
            .along(agent.motion.heading.leftward(), turn)
            .times(-BACKING_SPEED * agent.body.max_speed);
    }
    if agent.memory.rest.is_none() {
        let last = agent.velocity.plan();
        velocity = last.along(last.to(velocity).at_most(agent.body.max_acceleration * seconds), 1.0);
    }
    let wanted =
        velocity.times(seconds).along(parting(index, agents, contacts), 1.0).at_most(agent.motion.limit);
    Ok(Motion { wanted, faces_stream, ..agent.motion })
}

/// The swerves that the agents ahead call for.
#[derive(Default)]
struct Outlook {
    /// This is the sharpest that any one collision needs to the left, and `right` the same to the right.
    left: f64,
    right: f64,
    /// This is the swerve to the right that makes room for an oncoming stream.
    lane: f64,
}

impl Outlook {
    fn of(agent: &Agent, agents: &[Agent], tree: &Tree) -> Self {
        let is_player = matches!(agent.aim, Aim::Velocity(_));
        let (range, mut outlook) =
            (agent.body.scale() * if is_player { PLAYER_LOOK_AHEAD } else { LOOK_AHEAD }, Self::default());
        let middle = agent.at.plan().along(agent.motion.heading, range / 2.0);
        tree.for_each_near(agent, middle, range / 2.0, |other| {
            outlook.add(agent, &agents[other], range, is_player)
        });
        outlook
    }

    #[inline]
    fn add(&mut self, agent: &Agent, other: &Agent, range: f64, is_player: bool) {
        let (heading, speed, way) = (agent.motion.heading, agent.motion.speed, agent.at.to(other.at).plan());
        let (ahead, alignment, touching) =
            (way.dot(heading), heading.dot(other.motion.heading), agent.touching(other));
        // One that has slowed for a corner is not overtaken, unless it has nearly stopped.
        let keeps_up = alignment > 0.5 && other.body.max_speed.min(4.0 * other.motion.speed) >= 0.8 * speed;
        if keeps_up || ahead <= 0.0 || touching == 0.0 || other.crossing.is_some() {
            return;
        }
        let is_past_goal = !is_player && way.length() - 0.9 * touching > agent.motion.remaining;
        let is_own_pack =
            other.memory.rest.is_some() && agent.shares_goal_with(other) && !agent.memory.seeks_place;
        let is_pushed_instead = !other.is_fixed()
            && other.priority <= agent.priority
            && (other.memory.yielding > 0.0 || agent.memory.stalled > DODGING_TIME);
        let take_off = || agent.memory.route.as_ref().and_then(Route::take_off);
        let is_on_take_off =
            other.is_fixed() && take_off().is_some_and(|point| agent.would_overlap(point, other));
        if is_past_goal || is_on_take_off || is_own_pack || is_pushed_instead {
            return;
        }
        let closing = heading.times(speed).along(other.motion.heading, -other.motion.speed);
        let Some(course) = closing.unit().filter(|course| course.dot(way) > 0.0) else { return };
        // The other would pass this far to the left, in sums of their radii.
        let offset = way.dot(course.leftward()) / touching;
        let (urgency, is_oncoming) = ((1.25 - ahead / (range + touching)).clamp(0.0, 1.0), alignment < -0.45);
        let share = match other.priority.cmp(&agent.priority) {
            _ if other.is_fixed() => 1.0,
            Ordering::Less => return,
            Ordering::Equal => 0.55,
            Ordering::Greater => 1.0,
        };
        if is_oncoming && !is_player && LANE.contains(&offset) {
            self.lane += LANE_SWERVE * urgency * (1.0 - 0.6 * offset.max(0.0) / LANE.end);
        }
        // Oncoming agents both turn right, unless they will miss each other as they are.
        let side = if offset >= if is_oncoming { -CLEARANCE } else { -0.01 } { 1.0 } else { -1.0 };
        let shift = (CLEARANCE - side * offset).max(0.0) * touching * share * urgency;
        let run = (way.dot(way) - touching * touching)
            .max(if other.is_fixed() { 0.25 } else { 0.9 } * touching * touching)
            .sqrt();
        let swerve = -side * shift / run * closing.dot(heading) / speed;
        (self.left, self.right) = (self.left.max(swerve), self.right.max(-swerve));
    }
}

/// Returns how far to the right an agent can swerve without cutting in on one that walks beside it. That keeps a stream several
/// agents wide. It is negative if the other is cutting in itself.
fn room_on_right(index: usize, agents: &[Agent], contacts: &Contacts) -> f64 {
    let (agent, mut room) = (&agents[index], f64::INFINITY);
    let (heading, right) = (agent.motion.heading, -agent.motion.heading.leftward());
    for other in contacts.of(index).map(|other| &agents[other]) {
        let way = agent.at.to(other.at).plan().times(1.0 / agent.touching(other));
        if heading.dot(other.motion.heading) > 0.5 && way.dot(right) > 0.9 && way.dot(heading) > -0.5 {
            room =
                room.min(other.memory.drift.dot(right) / agent.body.max_speed + 2.3 * (way.length() - 1.0));
        }
    }
    room.max(-0.45)
}

/// Returns the unit vector that has as much of a swerve as the walls allow. The last step to a waypoint has none.
fn clear_of_walls(
    agent: &Agent,
    swerve: f64,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Vec2, Error> {
    let (heading, feeler) = (agent.motion.heading, agent.motion.limit + FEELER * agent.body.scale());
    for share in
        [1.0, 0.5, 0.25].into_iter().filter(|_| swerve != 0.0 && agent.motion.straight > agent.motion.limit)
    {
        let way = heading.along(heading.leftward(), share * swerve).at_most(1.0);
        if ground.is_clear(agent.at, agent.at.plan().along(way, feeler), watchdog)? {
            return Ok(way);
        }
    }
    Ok(heading)
}

/// Returns the move that takes an agent out of the discs that it overlaps.
fn parting(index: usize, agents: &[Agent], contacts: &Contacts) -> Vec2 {
    let (agent, mut sum) = (&agents[index], Vec2::default());
    // Two that hold their ground part only if they were put on one spot, as by a new building.
    let is_piled = |other: &Agent| {
        other.is_fixed() && agent.at.distance(other.at) < (1.0 - 2.0 * SQUEEZE) * agent.touching(other)
    };
    for other in contacts.of(index).map(|other| &agents[other]) {
        let (away, touching) = (other.at.to(agent.at).plan(), agent.touching(other));
        // One that has squeezed up to a walker to reach its goal stays there. If it backed off, it would only set out again.
        // So does one that has no memo, since it would forget that it had arrived.
        // So does one that has arrived beside one that only waits, which is the one to make room.
        let has_arrived = |agent: &Agent| agent.memory.rest.map(|rest| rest.has_arrived);
        let may_squeeze = agent.is_walking()
            || other.is_walking()
            || agent.memory.is_new
            || [agent, other].map(has_arrived) == [Some(true), Some(false)];
        let allowed = RESTING_OVERLAP + if may_squeeze { SQUEEZE } else { 0.0 };
        let least = (1.0 - allowed) * touching;
        if away.dot(away) < least * least
            && other.crossing.is_none()
            && (!agent.holds_ground || is_piled(other))
        {
            let draw = |axis: u64| random::fraction(index as u64, axis) - 0.5;
            let direction = away.unit().or_else(|| Vec2::new(draw(0), draw(1)).unit());
            sum = sum.along(direction.unwrap_or_default(), (1.05 * touching - away.length()) / 2.0);
        }
    }
    sum.at_most(PARTING_SPEED * agent.motion.limit)
}
