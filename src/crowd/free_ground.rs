//! Finds ground to which an agent can be snapped, where it overlaps no other.

use std::f64::consts::TAU;

use super::agent::Agent;
use super::ground::Ground;
use super::neighbours::{Contacts, within_range};
use crate::backend::Sweep;
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// An agent is snapped by at most this many times the sum of its radius and that of the one in its way.
pub const FARTHEST_SNAP: f64 = 8.0;
/// Free ground is looked for on this many circles round a landing, and at this many points of each.
const CIRCLES: u32 = 16;
const POINTS: u32 = 16;
/// Along a route, it is looked for at this many even steps.
const STEPS: f64 = 32.0;

/// Returns the farthest that an agent may be snapped past those that it touches.
pub fn snap_range(index: usize, agents: &[Agent], contacts: &Contacts) -> f64 {
    let touching = contacts.of(index).map(|other| agents[index].touching(&agents[other]));
    FARTHEST_SNAP * touching.fold(agents[index].body.scale(), f64::max)
}

/// Returns a legal point if an agent would overlap no other there, or else a free one nearby.
pub fn free_point_at(
    index: usize,
    agents: &[Agent],
    point: Vec3,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec3>, Error> {
    let (agent, others) = (&agents[index], within_range(index, agents, (point, 0.0), watchdog)?);
    let Some(holder) = others.iter().find(|other| agent.would_overlap(point, other)) else {
        return Ok(Some(point));
    };
    let away = holder.at.to(point).plan().unit().unwrap_or(Vec2::new(1.0, 0.0));
    free_point_round(index, agents, point, (away, 2.0 * agent.touching(holder)), ground, watchdog)
}

/// Returns the first point of a walk by some corners at which an agent overlaps no other. It is at least a diameter on, and within
/// a range. The way there is swept, since the corners come from a memo.
pub fn free_point_along(
    index: usize,
    agents: &[Agent],
    (start, corners): (Vec3, &[Vec3]),
    range: f64,
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec3>, Error> {
    let agent = &agents[index];
    let others = within_range(index, agents, (start, range), watchdog)?;
    let (mut at, mut walked) = (start, 0.0);
    for &corner in corners {
        while at.plan().distance(corner.plan()) > agent.body.tolerance() {
            watchdog.spend(others.len())?;
            let step = at.to(corner).plan().at_most(range / STEPS);
            let next = ground.sweep(at, at.plan().along(step, 1.0), watchdog)?.stop;
            walked += step.length();
            let is_stopped = at.plan().distance(next.plan()) < step.length() / 2.0;
            if walked > range
                || is_stopped
                || others.iter().any(|other| other.bars_way() && agent.would_hit([at, next], other))
            {
                return Ok(None);
            }
            at = next;
            if walked >= 2.0 * agent.body.radius
                && !others.iter().any(|other| agent.would_overlap(at, other))
                && ground.settled(at.as_f32()).is_some()
            {
                return Ok(Some(at));
            }
        }
    }
    Ok(None)
}

/// Returns the first of the `offsets` from a point, such as the end of a crossing, at which an agent overlaps no other. The
/// straight walk there must be legal, and pass no guard but one that stands on that end.
pub fn free_point_round(
    index: usize,
    agents: &[Agent],
    end: Vec3,
    (ahead, range): (Vec2, f64),
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec3>, Error> {
    let (agent, others) = (&agents[index], within_range(index, agents, (end, range), watchdog)?);
    for offset in offsets(ahead, range) {
        if let Sweep { stop, normal: None } = ground.sweep(end, end.plan().along(offset, 1.0), watchdog)? {
            watchdog.spend(others.len())?;
            let is_in_way = |other: &&Agent| {
                agent.would_overlap(stop, other)
                    || (other.is_fixed()
                        && agent.would_hit([end, stop], other)
                        && !agent.would_overlap(end, other))
            };
            if !others.iter().any(is_in_way) && ground.settled(stop.as_f32()).is_some() {
                return Ok(Some(stop));
            }
        }
    }
    Ok(None)
}

/// Returns points within a range of zero, the nearest first. Each circle starts in the direction of a unit vector, and goes on to
/// each side in turn.
fn offsets(ahead: Vec2, range: f64) -> impl Iterator<Item = Vec2> {
    (0..CIRCLES * POINTS).map(move |count| {
        let (circle, point) = (count / POINTS + 1, count % POINTS);
        let turns = f64::from(point.div_ceil(2)) / f64::from(POINTS);
        ahead
            .turned(if point % 2 == 0 { turns } else { -turns } * TAU)
            .times(range * f64::from(circle) / f64::from(CIRCLES))
    })
}
