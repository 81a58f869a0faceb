//! `CheckPath`.

use super::{Query, View, address_from_fields};
use crate::error::Error;
use crate::field::Field;
use crate::footing::Footing;
use crate::geom::Vec2;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{CheckPathRequest, CheckPathResponse, Movement, Waypoint};
use crate::scene::values;

/// In cells. A waypoint this close to the end of a link is that end, as after a trip through `f32`.
const END_TOLERANCE: f64 = 0.01;

impl Query for CheckPathRequest {
    type Checked = ();
    type Response = CheckPathResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<(), Error> {
        let list = Field::top("waypoints");
        if self.waypoints.is_empty() {
            return Err(list.invalid("needs at least one").into());
        }
        for (index, waypoint) in self.waypoints.iter().enumerate() {
            let field = list.item(index);
            values::position(waypoint.x, waypoint.y, &field, limits)?;
            let movement =
                values::enum_value(waypoint.movement, &field.member("movement"), Movement::as_str_name)?;
            if movement != Movement::Link && !waypoint.link.is_empty() {
                return Err(field.member("link").invalid("goes only with MOVEMENT_LINK").into());
            }
        }
        Ok(())
    }

    fn answer(
        &self,
        (): &(),
        view: &View<impl Footing>,
        meter: &mut Meter,
    ) -> Result<CheckPathResponse, Error> {
        let (ground, position) = (view.ground, |waypoint: &Waypoint| Vec2::new(waypoint.x, waypoint.y));
        let mut blocked_waypoint = (!ground.is_legal(position(&self.waypoints[0]))).then_some(0);
        let mut legs = (1..).zip(self.waypoints.windows(2));
        while blocked_waypoint.is_none()
            && let Some((index, leg)) = legs.next()
        {
            let (from, to) = (position(&leg[0]), position(&leg[1]));
            let holds = match leg[1].movement() {
                Movement::Unspecified | Movement::Walk | Movement::Slide => {
                    ground.is_legal_segment(from, to, meter)?
                }
                Movement::Jump => ground.is_jump(from, to, meter)?,
                Movement::Link => is_link(view, &leg[1].link, from, to, meter)?,
                Movement::Exempt => index as usize + 1 == self.waypoints.len(),
            };
            blocked_waypoint = (!holds).then_some(index);
        }
        Ok(CheckPathResponse { valid: blocked_waypoint.is_none(), blocked_waypoint, revision: view.revision })
    }
}

/// Whether a link of this name leads from one point to another now.
fn is_link(
    view: &View<impl Footing>,
    name: &str,
    from: Vec2,
    to: Vec2,
    meter: &mut Meter,
) -> Result<bool, Error> {
    let (ground, tolerance) = (view.ground, END_TOLERANCE * view.scene.layout.cell_size());
    meter.spend(ground.links().len())?;
    Ok(ground.links().iter().any(|link| {
        let joins = |from: Vec2, to: Vec2| {
            from.distance(link.entry) <= tolerance && to.distance(link.exit) <= tolerance
        };
        link.name == name
            && (joins(from, to) || (link.two_way && joins(to, from)))
            && link.condition.holds(ground.flags())
            && ground.place(link.entry).is_some()
            && ground.place(link.exit).is_some()
    }))
}
