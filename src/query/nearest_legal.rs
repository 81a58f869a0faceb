//! `NearestLegal`.

use super::{Query, View, address_from_fields, check_snap, point_message, required_point};
use crate::error::Error;
use crate::footing::{Footing, Located, Reachable};
use crate::geom::Vec2;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{NearestLegalRequest, NearestLegalResponse};

pub struct Checked {
    point: Vec2,
    reachable_from: Option<Vec2>,
}

impl Query for NearestLegalRequest {
    type Checked = Checked;
    type Response = NearestLegalResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        check_snap(self.snap)?;
        Ok(Checked {
            point: required_point(self.point, "point", limits)?,
            reachable_from: self
                .reachable_from
                .map(|from| required_point(Some(from), "reachable_from", limits))
                .transpose()?,
        })
    }

    fn answer(
        &self,
        checked: &Checked,
        view: &View<impl Footing>,
        meter: &mut Meter,
    ) -> Result<NearestLegalResponse, Error> {
        let click = checked.point;
        let nearest = match checked.reachable_from {
            None if view.ground.is_legal(click) => click,
            None => view.snapped(click, self.snap(), None, meter)?.point(),
            Some(from) => {
                let mut reach = view.ground.reach(view.start(from, meter)?, meter)?;
                match view.ground.place(click) {
                    Some(place) if reach.includes(place, meter)? => click,
                    _ => view.snapped(click, self.snap(), Some(&mut reach), meter)?.point(),
                }
            }
        };
        Ok(NearestLegalResponse {
            point: point_message(nearest),
            snapped: nearest != click,
            distance: click.distance(nearest),
            revision: view.revision,
        })
    }
}
