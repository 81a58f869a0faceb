//! `Route`.

use super::{Address, Query, Snapped, View, check_snap};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec2;
use crate::grid::{Path, PathRequest, Smoothing};
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{self, Movement, Outcome, RouteRequest, RouteResponse, Waypoint};
use crate::scene::values;
use crate::search::Ending;

pub struct Checked {
    start: Vec2,
    goal: Vec2,
    smoothing: Smoothing,
    max_expansions: u32,
    max_snap: f64,
}

impl Query for RouteRequest {
    type Checked = Checked;
    type Response = RouteResponse;

    fn address(&self) -> Address<'_> {
        Address { scene: &self.scene, variant: &self.variant, profile: &self.profile }
    }

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        check_snap(self.snap)?;
        let smoothing =
            values::enum_value(self.smoothing, &Field::top("smoothing"), proto::Smoothing::as_str_name)?;
        Ok(Checked {
            start: values::required_point(self.start.as_ref(), &Field::top("start"), limits)?,
            goal: values::required_point(self.goal.as_ref(), &Field::top("goal"), limits)?,
            smoothing: match smoothing {
                proto::Smoothing::Unspecified | proto::Smoothing::LineOfSight => Smoothing::LineOfSight,
                proto::Smoothing::None => Smoothing::None,
            },
            max_expansions: match self.max_expansions {
                0 => limits.max_expansions,
                asked => asked.min(limits.max_expansions),
            },
            max_snap: match self.max_snap {
                Some(distance) => values::not_negative(distance, &Field::top("max_snap"))?,
                None => f64::INFINITY,
            },
        })
    }

    fn answer(&self, checked: Checked, view: &View, meter: &mut Meter) -> Result<RouteResponse, Error> {
        let (start, goal) = (view.snap(checked.start, None, meter)?, view.snap(checked.goal, None, meter)?);
        let mut response = RouteResponse {
            outcome: Outcome::Unreachable.into(),
            start_snapped: start.moved,
            goal_snapped: goal.moved,
            revision: view.revision,
            ..Default::default()
        };
        let is_too_far =
            |from: Vec2, to: Snapped| to.moved && from.distance(to.place.point) > checked.max_snap;
        let island = view.grid.island(start.place);
        let is_cut_off = is_too_far(checked.goal, goal) || view.grid.island(goal.place) != island;
        if is_too_far(checked.start, start) || (is_cut_off && self.require_complete) {
            return Ok(response);
        }

        let request = PathRequest {
            start: start.place,
            end: if is_cut_off {
                view.nearest_centre(checked.goal, Some(island), meter)?
            } else {
                goal.place
            },
            diagonal_cost: view.profile.diagonal_cost,
            max_expansions: checked.max_expansions,
            smoothing: checked.smoothing,
        };
        view.grid.with_path(&request, meter, |path| {
            let outcome = match path.ending {
                Ending::OutOfExpansions => Outcome::BudgetExhausted,
                Ending::Reached if !is_cut_off => Outcome::Complete,
                Ending::Reached | Ending::NoWay => Outcome::Partial,
            };
            response.set_outcome(outcome);
            let hop = (self.exact_goal && goal.moved && outcome == Outcome::Complete).then_some(checked.goal);
            write_waypoints(&mut response, &path, hop, self.max_waypoints);
        })?;
        Ok(response)
    }
}

fn write_waypoints(response: &mut RouteResponse, path: &Path, exempt_hop: Option<Vec2>, max_waypoints: u32) {
    let available = path.points.len() + usize::from(exempt_hop.is_some());
    let count = if max_waypoints == 0 { available } else { available.min(max_waypoints as usize + 1) };
    let walked = path.points.iter().map(|&point| (point, Movement::Walk));
    let mut previous = path.points[0];
    response.waypoints.reserve_exact(count);
    for (point, movement) in walked.chain(exempt_hop.map(|point| (point, Movement::Exempt))).take(count) {
        response.length += previous.distance(point);
        response.waypoints.push(Waypoint { x: point.x, y: point.y, movement: movement.into() });
        previous = point;
    }
    response.truncated = count < available;
    response.cost = path.cost;
}
