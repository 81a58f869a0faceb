//! `NearestLegal`.

use super::{Address, Query, View, check_snap, point_message};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec2;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{NearestLegalRequest, NearestLegalResponse};
use crate::scene::values;

pub struct Checked {
    point: Vec2,
    reachable_from: Option<Vec2>,
}

impl Query for NearestLegalRequest {
    type Checked = Checked;
    type Response = NearestLegalResponse;

    fn address(&self) -> Address<'_> {
        Address { scene: &self.scene, variant: &self.variant, profile: &self.profile }
    }

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        check_snap(self.snap)?;
        Ok(Checked {
            point: values::required_point(self.point.as_ref(), &Field::top("point"), limits)?,
            reachable_from: (self.reachable_from.as_ref())
                .map(|from| values::position(from.x, from.y, &Field::top("reachable_from"), limits))
                .transpose()?,
        })
    }

    fn answer(
        &self,
        checked: Checked,
        view: &View,
        meter: &mut Meter,
    ) -> Result<NearestLegalResponse, Error> {
        let island = match checked.reachable_from {
            Some(from) => Some(view.grid.island(view.snap(from, None, meter)?.place)),
            None => None,
        };
        let nearest = view.snap(checked.point, island, meter)?;
        Ok(NearestLegalResponse {
            point: point_message(nearest.place.point),
            snapped: nearest.moved,
            distance: checked.point.distance(nearest.place.point),
            revision: view.revision,
        })
    }
}
