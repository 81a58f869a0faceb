//! `Raycast` and `MoveAlong`.

use super::{Query, View, address_from_fields, required_point};
use crate::backend::{Backend, Located, Position, Sweep};
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::limits::Limits;
use crate::proto::{MoveAlongRequest, MoveAlongResponse, Point, RaycastRequest, RaycastResponse};
use crate::watchdog::Watchdog;

/// A move is made of at most this many sweeps: enough to turn along a wall, round a corner and into a nook.
const MOST_SLIDES: usize = 4;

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
        let Some(start) = ground.settled(view.point(start)) else {
            return Ok(RaycastResponse { clear: false, stop: None, revision });
        };
        let Sweep { stop, normal } = ground.sweep(start, target.in_3d().plan(), watchdog)?;
        let clear = normal.is_none() && ground.is_on_floor_of(target, stop);
        Ok(RaycastResponse { clear, stop: Some(view.message(stop)), revision })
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
        let (start, start_snapped) = match view.ground.settled(given) {
            Some(start) => (start, false),
            None => match view.ground.nudged(given) {
                Some(near) => (near, true),
                None => (view.snapped_start(given, watchdog)?.point(), true),
            },
        };
        let (point, blocked) = slide(view.ground, start, target, watchdog)?;
        Ok(MoveAlongResponse {
            point: Some(view.message(point)),
            blocked,
            revision: view.revision,
            start_snapped,
        })
    }
}

/// Returns where a move from a legal point ends, and whether anything was in its way.
fn slide<G: Backend>(
    ground: &G,
    start: G::Point,
    target: Vec2,
    watchdog: &mut Watchdog,
) -> Result<(G::Point, bool), Error> {
    let (mut at, mut aim) = (start, target);
    for slides in 0..MOST_SLIDES {
        let Sweep { stop, normal } = ground.sweep(at, aim, watchdog)?;
        let Some(tangent) = normal.map(Vec2::leftward) else { return Ok((stop, slides > 0)) };
        // To the point along the wall that is nearest the target, so that no slide loses ground.
        let plan = stop.in_3d().plan();
        (at, aim) = (stop, plan.along(tangent, plan.to(target).dot(tangent)));
    }
    Ok((at, true))
}
