//! `Route`.

use super::{Query, View, address_from_fields, check_snap, required_point};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec2;
use crate::grid::{self, Goal, Path, PathRequest, Reach, Smoothing};
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{self, Movement, Outcome, RouteRequest, RouteResponse, Waypoint};
use crate::scene::values;
use crate::search::Ending;

const MOST_VISITED: usize = 50;

pub struct Checked {
    start: Vec2,
    goal: Vec2,
    smoothing: proto::Smoothing,
    max_expansions: u32,
    max_snap: f64,
    visited: Vec<Vec2>,
}

/// Where a route is to end.
struct Destination {
    goal: Goal,
    end: Option<Vec2>,
    is_cut_off: bool,
    is_snapped: bool,
}

impl Query for RouteRequest {
    type Checked = Checked;
    type Response = RouteResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        check_snap(self.snap)?;
        values::not_negative(self.stop_within, &Field::top("stop_within"))?;
        let visited = Field::top("visited");
        if self.visited.len() > MOST_VISITED {
            return Err(visited
                .invalid(format!("can have at most {MOST_VISITED} points, not {}", self.visited.len()))
                .into());
        }
        Ok(Checked {
            start: required_point(self.start, "start", limits)?,
            goal: required_point(self.goal, "goal", limits)?,
            smoothing: values::enum_value(
                self.smoothing,
                &Field::top("smoothing"),
                proto::Smoothing::as_str_name,
            )?,
            max_expansions: match self.max_expansions {
                0 => limits.max_expansions,
                asked => asked.min(limits.max_expansions),
            },
            max_snap: match self.max_snap {
                Some(distance) => values::not_negative(distance, &Field::top("max_snap"))?,
                None => f64::INFINITY,
            },
            visited: (self.visited.iter().enumerate())
                .map(|(index, point)| values::position(point.x, point.y, &visited.item(index), limits))
                .collect::<Result<_, _>>()?,
        })
    }

    fn visited(checked: &Checked) -> &[Vec2] {
        &checked.visited
    }

    fn answer(&self, checked: Checked, view: &View, meter: &mut Meter) -> Result<RouteResponse, Error> {
        let start = view.place(checked.start, meter)?;
        let mut reach = Reach::new(&view.ground, start, meter)?;
        let destination = self.destination(&checked, view, &mut reach, meter)?;
        let mut response = RouteResponse {
            outcome: Outcome::Unreachable.into(),
            start_snapped: start.point != checked.start,
            goal_snapped: destination.is_snapped,
            revision: view.revision,
            ..Default::default()
        };
        if checked.start.distance(start.point) > checked.max_snap
            || (destination.is_cut_off && self.require_complete)
        {
            return Ok(response);
        }

        let request = PathRequest {
            goal: destination.goal,
            end: destination.end,
            max_expansions: checked.max_expansions,
            smoothing: match checked.smoothing {
                proto::Smoothing::Unspecified if view.profile.four_way => Smoothing::None,
                proto::Smoothing::Unspecified | proto::Smoothing::LineOfSight => Smoothing::LineOfSight,
                proto::Smoothing::None => Smoothing::None,
                proto::Smoothing::Taut => Smoothing::Taut,
            },
        };
        reach.with_path(&request, meter, |path| {
            let outcome = match path.ending {
                Ending::OutOfExpansions => Outcome::BudgetExhausted,
                Ending::Reached if !destination.is_cut_off => Outcome::Complete,
                Ending::Reached | Ending::NoWay => Outcome::Partial,
                Ending::TooDear => return Err(too_dear()),
            };
            response.set_outcome(outcome);
            let hop = (self.exact_goal && destination.is_snapped && outcome == Outcome::Complete)
                .then_some(checked.goal);
            write_waypoints(&mut response, view, &path, hop, self.max_waypoints);
            Ok(response)
        })?
    }
}

impl RouteRequest {
    fn destination(
        &self,
        checked: &Checked,
        view: &View,
        reach: &mut Reach,
        meter: &mut Meter,
    ) -> Result<Destination, Error> {
        let cut_off = |nearest: grid::Place, is_snapped| Destination {
            goal: Goal::at(nearest.cell),
            end: None,
            is_cut_off: true,
            is_snapped,
        };
        // If any centre of a disc is legal, or reachable, then the one nearest to its middle is.
        if self.stop_within > 0.0
            && let Some(disc) = Goal::within(self.stop_within, checked.goal, view.ground.frame)
            && disc.contains(view.nearest_centre(checked.goal, meter)?.cell)
        {
            let nearest = reach.nearest_centre(checked.goal, meter)?;
            let within = Destination { goal: disc, end: None, is_cut_off: false, is_snapped: false };
            return Ok(if disc.contains(nearest.cell) { within } else { cut_off(nearest, false) });
        }
        let goal = view.place(checked.goal, meter)?;
        let is_snapped = goal.point != checked.goal;
        if checked.goal.distance(goal.point) <= checked.max_snap && reach.includes(goal, meter)? {
            return Ok(Destination {
                goal: Goal::at(goal.cell),
                end: Some(goal.point),
                is_cut_off: false,
                is_snapped,
            });
        }
        Ok(cut_off(
            if self.require_complete { goal } else { reach.nearest_centre(checked.goal, meter)? },
            is_snapped,
        ))
    }
}

#[cold]
fn too_dear() -> Error {
    let problem = "the route costs over 10^13 times the cheapest step, which is past what the search can add up; bring the \
                   costs of terrains, links and soft obstacles closer together";
    Field::top("profile").invalid(problem).into()
}

fn write_waypoints(
    response: &mut RouteResponse,
    view: &View,
    path: &Path,
    exempt_hop: Option<Vec2>,
    max_waypoints: u32,
) {
    let available = path.waypoints.len() + usize::from(exempt_hop.is_some());
    let count = if max_waypoints == 0 { available } else { available.min(max_waypoints as usize + 1) };
    let legal = path.waypoints.iter().map(|&(point, movement)| match movement {
        grid::Movement::Walk => (point, Movement::Walk, String::new()),
        grid::Movement::Slide => (point, Movement::Slide, String::new()),
        grid::Movement::Jump => (point, Movement::Jump, String::new()),
        grid::Movement::Link(link) => (point, Movement::Link, view.ground.link_name(link).to_owned()),
    });
    let mut previous = path.waypoints[0].0;
    response.waypoints.reserve_exact(count);
    for (point, movement, link) in
        legal.chain(exempt_hop.map(|point| (point, Movement::Exempt, String::new()))).take(count)
    {
        response.length += previous.distance(point);
        response.waypoints.push(Waypoint { x: point.x, y: point.y, movement: movement.into(), link });
        previous = point;
    }
    response.truncated = count < available;
    response.cost = path.cost;
}
