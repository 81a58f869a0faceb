//! Keeps one agent's move on legal ground.

use smallvec::SmallVec;

use super::agent::Agent;
use super::ground::Ground;
use super::half_planes::HalfPlane;
use crate::backend::Sweep;
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// A move is turned by at most this many walls.
const MOST_WALLS: usize = 3;
/// A length of under this many cells is an error of rounding.
const ROUNDING: f64 = 1e-10;

pub type Planes = SmallVec<[HalfPlane; 16]>;

/// Returns where a legal move ends. `choose` picks a move within some half-planes, to which each wall that it meets adds one.
pub fn legal_move(
    agent: &Agent,
    planes: &mut Planes,
    choose: impl Fn(&[HalfPlane]) -> Vec2,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Vec3, Error> {
    let (at, rounding, mut end) = (agent.at, ROUNDING * agent.body.cell_size, agent.at);
    for _ in 0..=MOST_WALLS {
        let step = choose(planes);
        if step.dot(step) < rounding * rounding {
            return Ok(at);
        }
        let Sweep { stop, normal } = ground.sweep(at, at.plan().along(step, 1.0), watchdog)?;
        let made = at.to(stop).plan();
        // A sweep that is stopped may step away from the wall, and that could be too far or into another agent.
        let is_allowed = || made.length() <= agent.motion.limit && planes.iter().all(|plane| plane.holds(made, agent.motion.limit));
        end = if normal.is_none() || is_allowed() { stop } else { at };
        let Some(toward) = normal.and_then(|normal| (-normal).unit()) else { break };
        planes.push(HalfPlane { toward, limit: made.dot(toward).max(0.0) });
    }
    let end = legal_as_f32(agent, end, ground, watchdog)?;
    Ok(if agent.start == at || ground.sees(agent.start, end, watchdog)? { end } else { at })
}

/// Returns the end of a move, or a point just beside it if rounding to 32-bit floats would put it in a wall.
fn legal_as_f32(agent: &Agent, end: Vec3, ground: &dyn Ground, watchdog: &mut Watchdog) -> Result<Vec3, Error> {
    // Far from zero, 32-bit floats are too coarse for any game to use.
    let is_safe = |end: Vec3| end.as_f32().distance(end) > agent.body.tolerance() || ground.settled(end.as_f32()).is_some();
    if is_safe(end) {
        return Ok(end);
    }
    let (step, spacing) = (agent.at.to(end).plan(), end.x.abs().max(end.y.abs()) * f64::from(f32::EPSILON));
    let ahead = step.unit().unwrap_or_default();
    for direction in [ahead.leftward(), -ahead.leftward(), -ahead] {
        let beside = agent.at.plan().along(step.along(direction, spacing).at_most(agent.motion.limit), 1.0);
        if let Sweep { stop, normal: None } = ground.sweep(agent.at, beside, watchdog)?
            && is_safe(stop)
        {
            return Ok(stop);
        }
    }
    Ok(agent.at)
}
