//! `DropTarget`: the first ground straight below a point, or failing that the nearest.

use super::{Query, View, address_from_fields, required_point};
use crate::backend::{Backend, Located, Position};
use crate::error::Error;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{DropTargetRequest, DropTargetResponse};
use crate::scene::Fall;
use crate::watchdog::Watchdog;

impl Query for DropTargetRequest {
    type Checked = Vec3;
    type Response = DropTargetResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Vec3, Error> {
        required_point(self.point, "point", limits)
    }

    fn answer<G: Backend>(
        &self,
        &release: &Vec3,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<DropTargetResponse, Error> {
        let release = view.point(release);
        let below = view.ground.ground_below(release, view.scene.fall, watchdog)?;
        let landing = match below.or_else(|| view.ground.settled(release)) {
            Some(point) => point,
            None => view.nearest(release, watchdog)?.point(),
        };
        let way = release.in_3d().to(landing.in_3d());
        let descent = match view.scene.fall {
            Fall::TowardHighY => way.y,
            Fall::TowardLowY => -way.y,
            Fall::TowardLowZ => -way.z,
        };
        let fall_height = if descent > 0.0 { descent } else { 0.0 };
        Ok(DropTargetResponse {
            point: Some(view.message(landing)),
            in_column: below.is_some(),
            fall_height,
            fall_seconds: fall_height / view.scene.fall_speed,
            revision: view.revision,
        })
    }
}
