//! Backs an agent round a bend in a corridor, when it is pushed back by one that it cannot pass.
//!
//! A push goes straight away from the pusher, which would wedge the last of a queue in the bend's outer corner. The route of the
//! agent that began the push goes round the bend, so the queue backs along that.

use crate::backend::random;
use crate::crowd::agent::Agent;
use crate::crowd::ground::Ground;
use crate::error::Error;
use crate::geom::Vec2;
use crate::watchdog::Watchdog;

/// An agent is at a bend if a push would take it into a wall within this many radii.
const FEELER: f64 = 3.0;
/// It heads for a point of the route that is this many radii on. The distance varies, so that no jam forms twice alike.
const LOOK_AHEAD: std::ops::Range<f64> = 1.0..5.0;
/// Each agent keeps one such distance for this many seconds.
const STEADY_TIME: f64 = 2.0;
/// Once the first pusher has been stalled for this many seconds, backing along its route has failed, and other ways are tried.
const LONGEST_TRY: f64 = 1.5;

/// Returns the unit vector along which an agent backs off, or `None` if it is at no bend. `first` began the push, which reaches
/// the agent along the unit vector `toward`.
pub fn way_back(
    (index, agent): (usize, &Agent),
    (first, toward): (&Agent, Vec2),
    ground: &dyn Ground,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec2>, Error> {
    let (Some(route), scale) = (&first.memory.route, agent.body.scale()) else { return Ok(None) };
    let is_clear = |to: Vec2, watchdog: &mut Watchdog| ground.is_clear(agent.at, to, watchdog);
    if first.memory.stalled > LONGEST_TRY
        || is_clear(agent.at.plan().along(toward, FEELER * scale), watchdog)?
    {
        return Ok(None);
    }
    let passing = route.distance_to_pass(first.at, agent.at);
    let beside = route.point_ahead(first.at, passing).plan();
    // One that has room to step off the route does that, or it could be driven from the mouth of a corridor into it.
    let aside = beside.to(agent.at.plan()).unit().unwrap_or(toward.leftward());
    if is_clear(beside.along(aside, agent.touching(first)), watchdog)? {
        return Ok(None);
    }
    let draw = random::fraction((first.memory.age / STEADY_TIME) as u64, index as u64);
    let ahead = (LOOK_AHEAD.start + draw * (LOOK_AHEAD.end - LOOK_AHEAD.start)) * scale;
    Ok(agent.at.to(route.point_ahead(first.at, passing + ahead)).plan().unit())
}
