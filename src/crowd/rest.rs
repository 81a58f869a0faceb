//! Brings agents to rest: at their goal, or in the pack round it.
//!
//! A pack grows from the agent that is at the goal. A newcomer pushes into it until it is as near as a tight pack of that many
//! would put it, or can get no nearer. If it has a `stop_within`, it first goes round the pack to any free place within that.

use std::f64::consts::PI;

use super::agent::Agent;
use super::ground::{Ending, Passage};
use super::neighbours::Contacts;
use crate::geom::Vec2;
use crate::sort::SharedSort;

/// The discs of a pack cover about this share of its area.
const PACK_DENSITY: f64 = 0.55;
/// Two agents touch if their centres are within this many times the sum of their radii.
const TOUCHING: f64 = 1.05;
/// An agent that waits behind another goes on once the two are this many times their radii's sum apart.
const PARTED: f64 = 1.25;
/// A newcomer gives up pushing into a pack after it has been stalled for this many seconds.
const JOINING_PATIENCE: f64 = 0.8;
/// One that seeks a place within reach waits this long, which leaves time to look for a way round.
const SEEKING_PATIENCE: f64 = 1.5;
/// One that has walked about near its goal for this many seconds settles beside whoever has taken that.
const LONGEST_SEARCH: f64 = 15.0;
/// One that has been driven off its goal and has struggled back for this many seconds is taking turns with another.
const LONGEST_STRUGGLE: f64 = 25.0;
/// After this many, it settles behind whoever rests in its way, up to this many radii from its goal.
const LAST_TRY: f64 = 60.0;
const LAST_TRY_RANGE: f64 = 24.0;
/// Each second at its goal, or of walking freely, takes this much off those times.
const FORGETTING: f64 = 0.1;
/// Agents jostle for a goal within this many radii of it.
const JOSTLING_RANGE: f64 = 6.0;

#[derive(Clone, Copy, Debug)]
pub struct Rest {
    /// If this is false, the agent waits because its goal is taken.
    pub has_arrived: bool,
    /// A member of a pack returns if it is pushed a diameter farther than this from the end of its route.
    pub radius: f64,
}

/// Whether an agent is within `stop_within` of its goal or at the end of its route, give or take a distance.
fn is_there(agent: &Agent, leeway: f64) -> bool {
    let (Some(passage), Some(route)) = (agent.passage(), &agent.memory.route) else { return false };
    let is_for_goal = route.ending == Ending::AtGoal
        && route.end().plan().distance(passage.goal.plan()) <= agent.body.tolerance();
    let is_final = is_for_goal || route.goal.distance(passage.goal) <= agent.body.tolerance();
    let rounding = if is_for_goal { 1e-9 * agent.body.cell_size } else { agent.body.tolerance() };
    is_in_reach(agent, leeway)
        || (route.is_whole && is_final && agent.at.distance(route.end()) <= rounding + leeway)
}

fn is_in_reach(agent: &Agent, leeway: f64) -> bool {
    agent.passage().is_some_and(|passage| agent.at.distance(passage.goal) <= passage.stop_within + leeway)
}

fn distance_to_end(agent: &Agent) -> f64 {
    agent.memory.route.as_ref().map_or(0.0, |route| agent.at.distance(route.end()))
}

pub fn stop_if_there(agent: &mut Agent) {
    let leeway = if agent.memory.stalled > 0.0 { agent.body.tolerance() } else { 0.0 };
    if agent.crossing.is_none()
        && !agent.is_leading()
        && !agent.memory.rest.is_some_and(|rest| rest.has_arrived)
        && is_there(agent, leeway)
    {
        agent.memory.rest = Some(Rest { has_arrived: true, radius: distance_to_end(agent) });
        // On surfaces an agent may have walked through a gap between obstacles that no search knows, so it asks once more.
        if let Some(route) = agent.memory.route.as_mut().filter(|route| route.ending == Ending::CutOff) {
            route.is_stale |= route.stops[0].at.distance(agent.at) > agent.body.tolerance();
        }
    }
}

/// Ends an agent's rest if its goal has moved, or it has been pushed away.
pub fn wake_if_astray(agent: &mut Agent) {
    let (Some(rest), Some(passage)) = (agent.memory.rest, agent.passage()) else { return };
    let is_in_pack = (!rest.has_arrived || (agent.group > 0 && !agent.memory.seeks_place))
        && agent
            .memory
            .route
            .as_ref()
            .is_some_and(|route| route.goal.distance(passage.goal) <= agent.body.tolerance())
        && distance_to_end(agent) <= rest.radius + 2.0 * agent.body.radius;
    if !is_in_pack && !is_there(agent, agent.body.tolerance()) {
        agent.memory.rest = None;
    }
    // One that is cut off may have been pushed through a gap that no search knows, so it asks again where it comes to a stand.
    if let Some(route) = agent.memory.route.as_mut().filter(|route| route.ending == Ending::CutOff)
        && let [start, end] = route.stops[..]
    {
        route.is_stale |=
            start == end && agent.memory.yielding == 0.0 && agent.at.distance(end.at) > agent.body.scale();
    }
}

/// Decides which agents rest in this substep. It goes outward from each goal, so a pack needs no memos to hold.
pub fn update(agents: &mut [Agent], contacts: &Contacts, seconds: f64) {
    let key = |agent: &Agent| {
        agent
            .passage()
            .map(|Passage { goal, .. }| ([goal.x, goal.y, goal.z].map(f64::to_bits), agent.is_cut_off()))
    };
    let may_rest = |index: &usize| agents[*index].crossing.is_none() && !agents[*index].is_leading();
    let mut order =
        Vec::from_iter((0..agents.len()).filter(may_rest).filter_map(|index| {
            Some((key(&agents[index])?, agents[index].motion.remaining.to_bits(), index))
        }));
    order.shared_sort();
    let mut reaches = Vec::new();
    for party in order.chunk_by(|a, b| a.0 == b.0) {
        let area = |agent: &Agent| {
            agent.memory.rest.map_or(0.0, |_| agent.body.radius * agent.body.radius / PACK_DENSITY)
        };
        let mut pack_area: f64 = party.iter().map(|&(.., index)| area(&agents[index])).sum();
        let at_rest =
            party.iter().map(|&(.., index)| &agents[index]).filter(|agent| agent.memory.rest.is_some());
        reaches.clear();
        reaches.extend(at_rest.filter_map(|agent| Some(agent.passage()?.stop_within)));
        reaches.shared_sort_by(f64::total_cmp);
        for &(.., index) in party {
            let agent = &mut agents[index];
            // This many can stand side by side at the edge of their reach. Those with a longer one take none of those places.
            let reach = agent.passage().map_or(0.0, |passage| passage.stop_within);
            let places = PI * reach / agent.body.radius;
            let resting = reaches.partition_point(|&other| other <= reach + 4.0 * agent.body.radius);
            let wants_place = agent
                .memory
                .rest
                .map_or(resting > 0, |rest| !rest.has_arrived || is_in_reach(agent, agent.body.tolerance()));
            agent.memory.seeks_place = wants_place
                && (resting as f64) < places.floor()
                && !agent.is_cut_off()
                && !has_sought_long(agent);
            note_seeking(agent, seconds);
            pack_area -= area(&agents[index]);
            stop_if_there(&mut agents[index]);
            agents[index].memory.rest = rest_of(index, agents, contacts, pack_area.max(0.0).sqrt());
            pack_area += area(&agents[index]);
        }
        // The one that is about to reach the goal goes before the others, or they could jostle it off for ever.
        let (oldest, first) = (
            party.iter().map(|&(.., index)| agents[index].memory.age).fold(0.0, f64::max),
            &mut agents[party[0].2],
        );
        if first.motion.remaining < JOSTLING_RANGE * first.body.radius {
            first.memory.age = oldest;
        }
        for &(.., index) in party {
            let agent = &mut agents[index];
            let (Some(rest), Some(passage)) = (&mut agent.memory.rest, agent.aim.passage()) else { continue };
            // Without a memo, one that was shoved out of its place would forget that it was in the pack.
            let stays_put = (agent.group == 0 && rest.has_arrived) || agent.memory.is_new;
            agent.motion.leash =
                passage.stop_within.max(if stays_put { 0.0 } else { pack_area.max(0.0).sqrt() });
            rest.radius = rest.radius.max(agent.motion.leash);
            (agent.motion.heading, agent.motion.speed, agent.memory.age) = (Vec2::default(), 0.0, 0.0);
            (agent.memory.insisting, agent.memory.cornered) = (0.0, 0.0);
        }
    }
}

pub fn has_sought_long(agent: &Agent) -> bool {
    agent.memory.sought >= LONGEST_SEARCH
}

/// Whether an agent and another keep pushing each other off their goals, as two do that are in a dead end in the wrong order.
pub fn keeps_losing_goal(agent: &Agent) -> bool {
    agent.memory.sought >= LONGEST_STRUGGLE
}

/// Counts the time that an agent spends walking about near its goal, or pushing its way back there. That wears off once it
/// has arrived, and more slowly than it grew, since two agents that want one spot may take it in turns.
fn note_seeking(agent: &mut Agent, seconds: f64) {
    let is_going_round =
        agent.memory.seeks_place && agent.memory.route.as_ref().is_some_and(|route| route.is_detour);
    let memory = &agent.memory;
    // A struggle begins near the goal, or against one that does not give way. A mere queue is none.
    let is_struggling = (memory.sought > 0.0 && memory.insisting + memory.yielding + memory.stalled > 0.0)
        || (memory.is_blocked && memory.insisting > 0.0);
    let change = match agent.memory.rest {
        Some(rest) if rest.has_arrived && is_there(agent, agent.body.tolerance()) => -FORGETTING,
        None if is_going_round
            || is_struggling
            || is_in_reach(agent, JOSTLING_RANGE * agent.body.scale()) =>
        {
            1.0
        }
        None if !agent.is_stalled() => -FORGETTING,
        _ => 0.0,
    };
    agent.memory.sought = (agent.memory.sought + change * seconds).clamp(0.0, LAST_TRY + LONGEST_SEARCH);
}

/// Returns how an agent rests, given the radius of the pack round its goal.
fn rest_of(index: usize, agents: &[Agent], contacts: &Contacts, pack_radius: f64) -> Option<Rest> {
    let agent = &agents[index];
    let (rest, passage, distance) = (agent.memory.rest, agent.passage()?, distance_to_end(agent));
    if rest.is_some_and(|rest| rest.has_arrived) {
        return rest;
    }
    let has_given_up =
        agent.memory.stalled >= JOINING_PATIENCE || (agent.memory.is_new && agent.is_stalled());
    let may_join = match agent.memory.seeks_place {
        true => rest.is_some() || agent.memory.stalled >= SEEKING_PATIENCE,
        false => {
            rest.is_some()
                || has_given_up
                || distance <= pack_radius.max(passage.stop_within) + agent.body.radius
        }
    };
    let mut found = None;
    for other in contacts.of(index).map(|other| &agents[other]) {
        let touching = agent.touching(other);
        if agent.at.plan().distance(other.at.plan())
            > touching * if rest.is_some() { PARTED } else { TOUCHING }
        {
            continue;
        }
        // Those that are cut off from different goals have no pack to tighten, so they queue as they come.
        let is_queue =
            agent.is_cut_off() && other.passage().is_some_and(|others| others.goal != passage.goal);
        let is_mate = (may_join || is_queue) && other.memory.rest.is_some() && agent.shares_goal_with(other);
        if is_mate
            && agent.group > 0
            && agent.group == other.group
            && other.memory.rest.is_some_and(|rest| rest.has_arrived)
        {
            return Some(Rest { has_arrived: true, radius: distance });
        }
        let is_on_goal =
            || other.at.distance(passage.goal) + passage.stop_within < touching - agent.body.tolerance();
        let stays_there =
            (other.is_fixed() && other.crossing.is_none()) || matches!(other.aim, super::Aim::Velocity(_));
        if (is_mate && other.motion.remaining < agent.motion.remaining)
            || (stays_there && is_on_goal())
            || gives_up_behind(agent, other)
        {
            found = rest.or(Some(Rest { has_arrived: false, radius: distance }));
        }
    }
    found
}

/// Whether an agent that has tried for long to reach its goal settles behind another, which it touches.
pub fn gives_up_behind(agent: &Agent, other: &Agent) -> bool {
    let Some(passage) = agent.passage() else { return false };
    let is_ahead = || agent.at.to(other.at).plan().dot(agent.motion.heading) >= 0.0;
    if agent.memory.sought >= LAST_TRY {
        let is_nearer_mate = agent.shares_goal_with(other) && other.motion.remaining < agent.motion.remaining;
        (other.memory.rest.is_some() || other.crossing.is_some() || is_nearer_mate)
            && agent.motion.remaining <= passage.stop_within + LAST_TRY_RANGE * agent.body.scale()
            && is_ahead()
    } else {
        has_sought_long(agent)
            && other.memory.rest.is_some()
            && other.at.distance(agent.cut_off_at().unwrap_or(passage.goal))
                < passage.stop_within + TOUCHING * agent.touching(other)
            && is_ahead()
    }
}
