//! `DropTarget`.

use super::{Query, View, address_from_fields, point_message, required_point};
use crate::error::Error;
use crate::footing::{Footing, Located};
use crate::geom::Vec2;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{DropTargetRequest, DropTargetResponse};
use crate::scene::Fall;

impl Query for DropTargetRequest {
    type Checked = Vec2;
    type Response = DropTargetResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Vec2, Error> {
        required_point(self.point, "point", limits)
    }

    fn answer(
        &self,
        &release: &Vec2,
        view: &View<impl Footing>,
        meter: &mut Meter,
    ) -> Result<DropTargetResponse, Error> {
        let below = view.ground.ground_below(release, view.scene.fall, meter)?;
        let landing = match below {
            Some(point) => point,
            None if view.ground.is_legal(release) => release,
            None => view.nearest(release, meter)?.point(),
        };
        let descent = match view.scene.fall {
            Fall::TowardHighY => landing.y - release.y,
            Fall::TowardLowY => release.y - landing.y,
        };
        let fall_height = if descent > 0.0 { descent } else { 0.0 };
        Ok(DropTargetResponse {
            point: point_message(landing),
            in_column: below.is_some(),
            fall_height,
            fall_seconds: fall_height / view.scene.fall_speed,
            revision: view.revision,
        })
    }
}
