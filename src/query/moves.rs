//! `Raycast` and `MoveAlong`.

use super::{Query, View, address_from_fields, point_message, required_point};
use crate::error::Error;
use crate::footing::{Contact, Footing, Located};
use crate::geom::Vec2;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{MoveAlongRequest, MoveAlongResponse, Point, RaycastRequest, RaycastResponse};

/// Enough to turn along a wall, round a corner and into a nook.
const MOST_SLIDES: usize = 4;

fn check_ends(start: Option<Point>, target: Option<Point>, limits: &Limits) -> Result<(Vec2, Vec2), Error> {
    Ok((required_point(start, "start", limits)?, required_point(target, "target", limits)?))
}

impl Query for RaycastRequest {
    type Checked = (Vec2, Vec2);
    type Response = RaycastResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<(Vec2, Vec2), Error> {
        check_ends(self.start, self.target, limits)
    }

    fn answer(
        &self,
        &(start, target): &(Vec2, Vec2),
        view: &View<impl Footing>,
        meter: &mut Meter,
    ) -> Result<RaycastResponse, Error> {
        let revision = view.revision;
        if !view.ground.is_legal(start) {
            return Ok(RaycastResponse { clear: false, stop: None, revision });
        }
        let stop = view.ground.sweep(start, target, meter)?.map(|contact| contact.stop);
        Ok(RaycastResponse { clear: stop.is_none(), stop: point_message(stop.unwrap_or(target)), revision })
    }
}

impl Query for MoveAlongRequest {
    type Checked = (Vec2, Vec2);
    type Response = MoveAlongResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<(Vec2, Vec2), Error> {
        check_ends(self.start, self.target, limits)
    }

    fn answer(
        &self,
        &(start, target): &(Vec2, Vec2),
        view: &View<impl Footing>,
        meter: &mut Meter,
    ) -> Result<MoveAlongResponse, Error> {
        let start_snapped = !view.ground.is_legal(start);
        let start = if start_snapped { view.start(start, meter)?.point() } else { start };
        let (point, blocked) = slide(view.ground, start, target, meter)?;
        Ok(MoveAlongResponse { point: point_message(point), blocked, revision: view.revision, start_snapped })
    }
}

/// Where a move from a legal point ends, and whether anything was in its way.
fn slide(ground: &impl Footing, start: Vec2, target: Vec2, meter: &mut Meter) -> Result<(Vec2, bool), Error> {
    let (mut at, mut aim) = (start, target);
    for slides in 0..MOST_SLIDES {
        let Some(Contact { stop, normal }) = ground.sweep(at, aim, meter)? else {
            return Ok((aim, slides > 0));
        };
        let tangent = normal.leftward();
        // To the point along the wall that is nearest the target, so that no slide loses ground.
        (at, aim) = (stop, stop.along(tangent, stop.to(target).dot(tangent)));
    }
    Ok((at, true))
}
