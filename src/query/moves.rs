//! `Raycast` and `MoveAlong`.

use super::{Query, View, address_from_fields, point_message, required_point};
use crate::error::Error;
use crate::geom::Vec2;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{MoveAlongRequest, MoveAlongResponse, Point, RaycastRequest, RaycastResponse};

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
        (start, target): (Vec2, Vec2),
        view: &View,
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
        (start, target): (Vec2, Vec2),
        view: &View,
        meter: &mut Meter,
    ) -> Result<MoveAlongResponse, Error> {
        let start_snapped = !view.ground.is_legal(start);
        let start = if !start_snapped {
            start
        } else if let Some(way_out) = view.ground.way_out(start, meter)? {
            way_out
        } else {
            view.nearest_centre(start, meter)?.point
        };
        let (point, blocked) = view.ground.slide(start, target, meter)?;
        Ok(MoveAlongResponse { point: point_message(point), blocked, revision: view.revision, start_snapped })
    }
}
