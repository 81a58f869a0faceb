//! Keeps one agent's move on legal ground.

use smallvec::SmallVec;

use super::half_planes::HalfPlane;
use crate::backend::Sweep;
use crate::crowd::agent::Agent;
use crate::crowd::ground::Ground;
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// A move is turned by at most this many walls.
const MOST_WALLS: usize = 3;
/// A length of under this many cells is an error of rounding.
const ROUNDING: f64 = 1e-10;

/// A wedged agent moves sideways by up to this many radii to line up with a corridor.
const LINING_UP: f64 = 0.02;

pub type Planes = SmallVec<[HalfPlane; 16]>;

/// Returns where a legal move ends. `choose` picks a move within some half-planes, to which each wall that it meets adds one.
pub fn legal_move(
    agent: &Agent,
    planes: &mut Planes,
    choose: impl Fn(&[HalfPlane]) -> Vec2,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Vec3, Error> {
    let (at, rounding, mut end, known) = (agent.at, ROUNDING * agent.body.cell_size, agent.at, planes.len());
    for _ in 0..=MOST_WALLS {
        let step = choose(planes);
        if step.dot(step) < rounding * rounding {
            end = at;
            break;
        }
        let Sweep { stop, normal } = ground.sweep(at, at.plan().along(step, 1.0), watchdog)?;
        let made = at.to(stop).plan();
        // A sweep that is stopped may step away from the wall, and that could be too far or into another agent.
        let is_allowed = || {
            made.length() <= agent.motion.limit
                && planes.iter().all(|plane| plane.holds(made, agent.motion.limit))
        };
        end = if normal.is_none() || is_allowed() { stop } else { at };
        let Some(toward) = normal.and_then(|normal| (-normal).unit()) else { break };
        planes.push(HalfPlane { toward, limit: made.dot(toward).max(0.0) });
    }
    if planes.len() > known && at.distance(end) <= agent.body.tolerance() {
        end = match lined_up(agent, ground, watchdog)? {
            Some(point) => point,
            None if planes.len() > known + 1 => {
                along_an_axis(agent, &planes[..known], choose, ground, watchdog)?.unwrap_or(end)
            }
            None => end,
        };
    }
    if end == at {
        return Ok(at);
    }
    let end = legal_as_f32(agent, end, ground, watchdog)?;
    Ok(if agent.start == at || ground.sees(agent.start, end, watchdog)? { end } else { at })
}

/// Returns the point beside a wedged agent that is in line with its cell's centre. A corridor that it fits exactly can be entered
/// only along that line, which a push would never hit.
fn lined_up(agent: &Agent, ground: &dyn Ground, watchdog: &mut Watchdog) -> Result<Option<Vec3>, Error> {
    let (at, most) = (agent.at.plan(), (LINING_UP * agent.body.scale()).min(agent.motion.limit));
    let in_line = ground
        .node_near(agent.at)
        .into_iter()
        .flat_map(|node| [Vec2::new(at.x, node.y), Vec2::new(node.x, at.y)]);
    for point in in_line {
        if point != at
            && at.distance(point) <= most
            && let Sweep { stop, normal: None } = ground.sweep(agent.at, point, watchdog)?
        {
            return Ok(Some(stop));
        }
    }
    Ok(None)
}

/// Returns the end of a clear move along an axis that keeps to some half-planes. At the mouth of a corridor that an agent fits
/// exactly, the half-planes of the two corners meet in front of it, and wrongly rule that move out.
fn along_an_axis(
    agent: &Agent,
    planes: &[HalfPlane],
    choose: impl Fn(&[HalfPlane]) -> Vec2,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec3>, Error> {
    for axis in [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)] {
        let rails = [axis.leftward(), -axis.leftward()].map(|toward| HalfPlane { toward, limit: 0.0 });
        let distance = choose(&Planes::from_iter(rails.into_iter().chain(planes.iter().copied()))).dot(axis);
        if distance.abs() > agent.body.tolerance()
            && let Sweep { stop, normal: None } =
                ground.sweep(agent.at, agent.at.plan().along(axis, distance), watchdog)?
        {
            return Ok(Some(stop));
        }
    }
    Ok(None)
}

/// Returns the end of a move, or a point just beside it if rounding to 32-bit floats would put it in a wall.
fn legal_as_f32(
    agent: &Agent,
    end: Vec3,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Vec3, Error> {
    // Far from zero, 32-bit floats are too coarse for any game to use.
    let is_safe = |end: Vec3| {
        end.as_f32().distance(end) > agent.body.tolerance() || ground.settled(end.as_f32()).is_some()
    };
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
