//! `Route`: chooses where the route starts and ends, asks the back end for the path, and names the outcome.

use super::{Query, View, address_from_fields, check_snap, distance, required_point};
use crate::backend::{self, Backend, Located, Path, PathRequest, Reachable, Smoothing};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{self, Movement, Outcome, RouteRequest, RouteResponse, Waypoint};
use crate::scene::{Layout, needs_cells, values};
use crate::search::Ending;
use crate::watchdog::Watchdog;

/// A request can list at most this many visited positions.
pub const MOST_VISITED: usize = 50;

pub struct Checked {
    start: Vec3,
    goal: Vec3,
    smoothing: proto::Smoothing,
    max_expansions: u32,
    max_snap: f64,
    visited: Vec<Vec3>,
}

/// Where a route is to end.
struct Destination<Place> {
    end: Place,
    /// Anywhere within `stop_within` of the goal will do as well.
    is_a_disc: bool,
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
                .map(|(index, point)| values::point(point, &visited.item(index), limits))
                .collect::<Result<_, _>>()?,
        })
    }

    fn visited(checked: &Checked) -> &[Vec3] {
        &checked.visited
    }

    fn check_for_walk_boxes(&self) -> Result<(), Error> {
        if !self.visited.is_empty() && !self.visited_is_hint() {
            return Err(needs_cells(&Field::top("visited"), "leave it empty").into());
        }
        if self.smoothing() == proto::Smoothing::None {
            return Err(needs_cells(&Field::top("smoothing"), "routes there are always taut").into());
        }
        Ok(())
    }

    fn answer<G: Backend>(
        &self,
        checked: &Checked,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<RouteResponse, Error> {
        let given = view.point(checked.start);
        let own = view.ground.place(given);
        let start = own.map_or_else(|| view.snapped_start(given, watchdog), Ok)?;
        let mut reach = view.ground.reach(start, watchdog)?;
        let destination = self.destination(checked, view, &mut reach, watchdog)?;
        let mut response = RouteResponse {
            outcome: Outcome::Unreachable.into(),
            start_snapped: own.is_none(),
            goal_snapped: destination.is_snapped,
            revision: view.revision,
            supports_visited: self
                .visited_is_hint()
                .then_some(!matches!(view.scene.layout, Layout::Boxes(_))),
            ..Default::default()
        };
        if (own.is_none() && distance(given, start.point()) > checked.max_snap)
            || (destination.is_cut_off && self.require_complete)
        {
            return Ok(response);
        }

        let request = PathRequest {
            end: destination.end,
            within: destination.is_a_disc.then_some((view.point(checked.goal), self.stop_within)),
            max_expansions: checked.max_expansions,
            smoothing: match checked.smoothing {
                proto::Smoothing::Unspecified if view.profile.four_way => Smoothing::None,
                proto::Smoothing::Unspecified | proto::Smoothing::LineOfSight => Smoothing::LineOfSight,
                proto::Smoothing::None => Smoothing::None,
                proto::Smoothing::Taut => Smoothing::Taut,
            },
        };
        reach.with_path(&request, watchdog, |path| {
            let outcome = match path.ending {
                Ending::OutOfExpansions => Outcome::BudgetExhausted,
                Ending::Reached if !destination.is_cut_off => Outcome::Complete,
                Ending::Reached | Ending::NoWay => Outcome::Partial,
                Ending::CostOverflow => return Err(cost_overflow()),
            };
            response.set_outcome(outcome);
            let hop = (self.exact_goal && destination.is_snapped && outcome == Outcome::Complete)
                .then_some(view.point(checked.goal));
            write_waypoints(&mut response, view, &path, hop, self.max_waypoints);
            Ok(response)
        })?
    }
}

impl RouteRequest {
    fn destination<G: Backend>(
        &self,
        checked: &Checked,
        view: &View<G>,
        reach: &mut G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<Destination<G::Place>, Error> {
        let (ground, wanted) = (view.ground, view.point(checked.goal));
        // If any of a disc is legal, or reachable, then what is nearest to its middle is.
        if self.stop_within > 0.0
            && ground.is_within(view.nearest(wanted, watchdog)?, wanted, self.stop_within)
        {
            let end = reach.nearest(wanted, watchdog)?;
            let is_a_disc = ground.is_within(end, wanted, self.stop_within);
            return Ok(Destination { end, is_a_disc, is_cut_off: !is_a_disc, is_snapped: false });
        }
        let own = ground.place(wanted);
        let goal = own.map_or_else(|| view.snapped(wanted, self.snap(), None, watchdog), Ok)?;
        let is_cut_off = (own.is_none() && distance(wanted, goal.point()) > checked.max_snap)
            || !reach.includes(goal, watchdog)?;
        let end = if is_cut_off && !self.require_complete { reach.nearest(wanted, watchdog)? } else { goal };
        Ok(Destination { end, is_a_disc: false, is_cut_off, is_snapped: own.is_none() })
    }
}

#[cold]
fn cost_overflow() -> Error {
    let problem = "the route costs over 10^13 times the cheapest step, which is past what the search can add up; bring the \
                   costs of terrains, links and soft obstacles closer together";
    Field::top("profile").invalid(problem).into()
}

fn write_waypoints<G: Backend>(
    response: &mut RouteResponse,
    view: &View<G>,
    path: &Path<G::Point>,
    exempt_hop: Option<G::Point>,
    max_waypoints: u32,
) {
    let available = path.waypoints.len() + usize::from(exempt_hop.is_some());
    let count = if max_waypoints == 0 { available } else { available.min(max_waypoints as usize + 1) };
    let legal = path.waypoints.iter().map(|&(point, movement)| match movement {
        backend::Movement::Walk => (point, Movement::Walk, String::new()),
        backend::Movement::Slide => (point, Movement::Slide, String::new()),
        backend::Movement::Jump => (point, Movement::Jump, String::new()),
        backend::Movement::Link(link) => (point, Movement::Link, view.ground.links()[link].name.clone()),
    });
    let mut previous = path.waypoints[0].0;
    response.waypoints.reserve_exact(count);
    for (point, movement, link) in
        legal.chain(exempt_hop.map(|point| (point, Movement::Exempt, String::new()))).take(count)
    {
        response.length += distance(previous, point);
        let proto::Point { x, y, z } = view.message(point);
        response.waypoints.push(Waypoint { x, y, z, movement: movement.into(), link });
        previous = point;
    }
    response.truncated = count < available;
    response.cost = path.cost;
}
