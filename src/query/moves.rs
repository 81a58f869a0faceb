//! `Raycast` and `MoveAlong`.

use std::f64::consts::FRAC_PI_4;

use super::blockers::Hit;
use super::{Query, View, address_from_fields, required_point};
use crate::backend::{Backend, Deflection, Position, Sweep};
use crate::error::Error;
use crate::geom::{Extent, Vec2, Vec3};
use crate::limits::Limits;
use crate::proto::{MoveAlongRequest, MoveAlongResponse, Point, RaycastRequest, RaycastResponse};
use crate::watchdog::Watchdog;

/// A move slides at most this many times in a row: enough to turn along a wall, round a corner and into a nook.
const MOST_SLIDES: usize = 3;
/// A move is turned at most this many times in all. That takes it over a hundred steps of a slanted wall, or more.
const MOST_TURNS: usize = 512;
/// A move has got somewhere if it has come this many cells nearer to its target.
const LEAST_ADVANCE: f64 = 0.1;

fn check_ends(start: Option<Point>, target: Option<Point>, limits: &Limits) -> Result<(Vec3, Vec3), Error> {
    Ok((required_point(start, "start", limits)?, required_point(target, "target", limits)?))
}

impl Query for RaycastRequest {
    type Checked = (Vec3, Vec3);
    type Response = RaycastResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<(Vec3, Vec3), Error> {
        check_ends(self.start, self.target, limits)
    }

    fn answer<G: Backend>(
        &self,
        &(start, target): &(Vec3, Vec3),
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<RaycastResponse, Error> {
        let (ground, target, revision) = (view.ground, view.point(target), view.revision);
        let (given, ignore) = (view.point(start), &self.ignore);
        let Some(start) = ground.settled(given) else {
            let hit = Some(Hit { view, ignore }.at(given.in_3d(), None, watchdog)?);
            return Ok(RaycastResponse { clear: false, stop: None, normal: None, hit, revision });
        };
        let sweep @ Sweep { stop, normal } = ground.sweep(start, target.in_3d().plan(), watchdog)?;
        let hit = Hit { view, ignore }.of_sweep(sweep, target, watchdog)?;
        let stop = if normal.is_some() { legal_as_f32(view, stop, plan(start), watchdog)? } else { stop };
        let normal = normal.map(|normal| view.scene.space.message(normal.into()));
        Ok(RaycastResponse { clear: hit.is_none(), stop: Some(view.message(stop)), normal, hit, revision })
    }
}

impl Query for MoveAlongRequest {
    type Checked = (Vec3, Vec3);
    type Response = MoveAlongResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<(Vec3, Vec3), Error> {
        check_ends(self.start, self.target, limits)
    }

    fn answer<G: Backend>(
        &self,
        &(start, target): &(Vec3, Vec3),
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<MoveAlongResponse, Error> {
        let (given, target) = (view.point(start), view.point(target).in_3d().plan());
        let (start, start_snapped) = view.start_of_move(given, watchdog)?;
        let (point, first) = moved(view, start, target, watchdog)?;
        let hit = first
            .normal
            .map(|normal| Hit { view, ignore: &self.ignore }.at(first.stop.in_3d(), Some(normal), watchdog))
            .transpose()?;
        Ok(MoveAlongResponse {
            point: Some(view.message(point)),
            blocked: hit.is_some(),
            hit,
            revision: view.revision,
            start_snapped,
        })
    }
}

/// Returns where a move from a legal point ends, and its first straight stretch.
pub fn moved<G: Backend>(
    view: &View<G>,
    start: G::Point,
    target: Vec2,
    watchdog: &mut Watchdog,
) -> Result<(G::Point, Sweep<G::Point>), Error> {
    let first = view.ground.sweep(start, target, watchdog)?;
    if first.normal.is_none() {
        return Ok((first.stop, first));
    }
    let distance = |point: G::Point| plan(point).distance(target);
    let (stop, mut nearest) = (first.stop, first.stop);
    let end = slide(view.ground, plan(start), first, target, watchdog, |point| {
        nearest = if distance(point) < distance(nearest) { point } else { nearest };
    })?;
    // Going round a step can lead away from the target for a while. A move that has got somewhere leaves that to the next.
    let has_advanced = distance(start) - distance(nearest) > LEAST_ADVANCE * view.scene.layout.cell_size();
    let end = if has_advanced && distance(end) > distance(stop) { nearest } else { end };
    Ok((legal_as_f32(view, end, plan(start), watchdog)?, first))
}

/// Returns where a move from `start` toward `target` ends, given its first sweep. `visit` is given each point
/// at which it meets a wall.
fn slide<G: Backend>(
    ground: &G,
    start: Vec2,
    mut sweep: Sweep<G::Point>,
    mut target: Vec2,
    watchdog: &mut Watchdog,
    mut visit: impl FnMut(G::Point),
) -> Result<G::Point, Error> {
    let Some(push) = start.to(target).unit() else { return Ok(sweep.stop) };
    let asked = start.distance(target);
    // This is how much of the push is left, in world units. A slide uses up more of it than its own length.
    let mut left = plan(sweep.stop).distance(target);
    // This says on which side the wall was in the last sidestep. A wall that sends the move the other way makes a corner.
    let mut is_leftward = None;
    let (mut slides, mut stalls) = (0, 0);
    for _ in 0..MOST_TURNS {
        let Sweep { stop, normal: Some(normal) } = sweep else { break };
        visit(stop);
        let (at, tangent) = (plan(stop), normal.leftward());
        let turns_back = |way: Vec2| is_leftward == Some(way.dot(tangent) < 0.0);
        match ground.deflection(stop, normal, push, watchdog)? {
            Deflection::Slide if slides < MOST_SLIDES && !turns_back(at.to(target)) => {
                // The aim is the point along the wall that is nearest the target, so that no slide loses ground.
                // A second wall could lead there by a way that ends farther from the start than was asked.
                let most = (asked - start.distance(at)).max(0.0);
                sweep = ground.sweep(
                    stop,
                    at.along(tangent, at.to(target).dot(tangent).clamp(-most, most)),
                    watchdog,
                )?;
                left -= at.distance(plan(sweep.stop)) / push.dot(tangent).abs().max(f64::EPSILON);
                slides += 1;
            }
            Deflection::Sidestep { direction, length, speed }
                if left > 0.0 && stalls < MOST_SLIDES && !turns_back(direction) =>
            {
                sweep = ground.sweep(stop, at.along(direction, length.min(left * speed)), watchdog)?;
                let aside = plan(sweep.stop);
                left -= at.distance(aside) / speed;
                target = aside.along(push, left.max(0.0));
                if sweep.normal.is_none() && left > 0.0 {
                    sweep = ground.sweep(sweep.stop, target, watchdog)?;
                    left -= aside.distance(plan(sweep.stop));
                }
                is_leftward = Some(direction.dot(tangent) > 0.0);
                (slides, stalls) = (0, if aside == at { stalls + 1 } else { 0 });
            }
            _ => break,
        }
    }
    Ok(sweep.stop)
}

/// Returns the point at which a wall stopped a character that came from `start`. If rounding to 32-bit floats would put it
/// in a wall, returns a point beside it that is safe from that.
fn legal_as_f32<G: Backend>(
    view: &View<G>,
    point: G::Point,
    start: Vec2,
    watchdog: &mut Watchdog,
) -> Result<G::Point, Error> {
    let (ground, at) = (view.ground, plan(point));
    let is_safe = |point: G::Point, watchdog: &mut Watchdog| {
        ground.is_legal_segment(point, point.in_3d().as_f32().into(), watchdog)
    };
    let Some(back) = at.to(start).unit() else { return Ok(point) };
    if is_safe(point, watchdog)? {
        return Ok(point);
    }
    let cell_size = view.scene.layout.cell_size();
    let distance = 2.0 * Extent::around(&[at, start]).f32_error(cell_size) * cell_size;
    for eighths in [0, 1, -1, 2, -2, 3, -3, 4] {
        let beside = at.along(back.turned(f64::from(eighths) * FRAC_PI_4), distance);
        if let Sweep { stop, normal: None } = ground.sweep(point, beside, watchdog)?
            && is_safe(stop, watchdog)?
        {
            return Ok(stop);
        }
    }
    Ok(point)
}

fn plan(point: impl Position) -> Vec2 {
    point.in_3d().plan()
}
