//! `NearestLegal`: a point itself if it is legal, and otherwise where it snaps to.

use super::{Query, View, address_from_fields, check_snap, distance, optional_point, required_point};
use crate::backend::{Backend, Located, Reachable};
use crate::error::Error;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{NearestLegalRequest, NearestLegalResponse};
use crate::watchdog::Watchdog;

pub struct Checked {
    point: Vec3,
    reachable_from: Option<Vec3>,
}

impl Query for NearestLegalRequest {
    type Checked = Checked;
    type Response = NearestLegalResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        check_snap(self.snap)?;
        Ok(Checked {
            point: required_point(self.point, "point", limits)?,
            reachable_from: optional_point(self.reachable_from, "reachable_from", limits)?,
        })
    }

    fn answer<G: Backend>(
        &self,
        checked: &Checked,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<NearestLegalResponse, Error> {
        let click = view.point(checked.point);
        let (own, mut reach) = match checked.reachable_from {
            None => (view.ground.settled(click), None),
            Some(from) => {
                let mut reach = view.ground.reach(view.start(view.point(from), watchdog)?, watchdog)?;
                match view.ground.place(click) {
                    Some(place) if reach.includes(place, watchdog)? => (Some(place.point()), None),
                    _ => (None, Some(reach)),
                }
            }
        };
        let nearest = match own {
            Some(point) => point,
            None => view.snapped(click, self.snap(), reach.as_mut(), watchdog)?.point(),
        };
        Ok(NearestLegalResponse {
            point: Some(view.message(nearest)),
            snapped: own.is_none(),
            distance: distance(click, nearest),
            revision: view.revision,
        })
    }
}
