//! `Route`: chooses where the route starts and ends, asks the back end for the path, and names the outcome. `goals` does the
//! same for a request with several goals or a greatest cost.

mod goals;

use smallvec::{SmallVec, smallvec};

use super::{Query, View, address_from_fields, check_snap, distance, max_cost, point_list, required_point};
use crate::backend::{Backend, Located, Path, PathRequest, Reachable};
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
    /// There is at least one.
    goals: SmallVec<[Vec3; 1]>,
    max_cost: f64,
    smoothing: proto::Smoothing,
    max_expansions: u32,
    max_snap: f64,
    visited: Vec<Vec3>,
}

/// Where a route is to end.
#[derive(Clone, Copy)]
struct Destination<Place: Located> {
    /// This is the goal as it was asked for.
    wanted: Place::Point,
    end: Place,
    /// Anywhere within `stop_within` of the goal will do as well.
    is_a_disc: bool,
    is_cut_off: bool,
    is_snapped: bool,
}

/// One request on its way to an answer.
struct Routing<'a, G: Backend> {
    request: &'a RouteRequest,
    checked: &'a Checked,
    view: &'a View<'a, G>,
    start: G::Place,
    is_start_snapped: bool,
    /// Whether the start was snapped farther than `max_snap`.
    is_start_too_far: bool,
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
            goals: match (self.goal, &self.goals[..]) {
                (None, []) => {
                    return Err(Field::top("goal").invalid("is required, unless there are goals").into());
                }
                (_, []) => smallvec![required_point(self.goal, "goal", limits)?],
                (None, goals) => point_list(goals, "goals", limits)?.into(),
                _ => {
                    return Err(Field::top("goals")
                        .invalid("takes the place of goal; set only one of them")
                        .into());
                }
            },
            max_cost: max_cost(self.max_cost)?,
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

    fn obstacles(&self) -> &[proto::Obstacle] {
        &self.obstacles
    }

    fn to_explain<'a>(
        &'a self,
        response: &'a mut RouteResponse,
    ) -> Option<(&'a Self, &'a mut RouteResponse)> {
        (self.explain && matches!(response.outcome(), Outcome::Partial | Outcome::Unreachable))
            .then_some((self, response))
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
        let is_start_too_far = own.is_none() && distance(given, start.point()) > checked.max_snap;
        let routing = Routing {
            request: self,
            checked,
            view,
            start,
            is_start_snapped: own.is_none(),
            is_start_too_far,
        };
        match self.goals.is_empty() && self.max_cost.is_none() {
            true => routing.route_to_one(watchdog),
            false => routing.route_to_any(watchdog),
        }
    }
}

impl<G: Backend> Routing<'_, G> {
    #[inline]
    fn route_to_one(&self, watchdog: &mut Watchdog) -> Result<RouteResponse, Error> {
        let mut reach = self.view.ground.reach(self.start, watchdog)?;
        let mut destination = self.destination(self.view.point(self.checked.goals[0]), watchdog)?;
        let is_cut_off = !self.can_reach(&mut destination, &mut reach, watchdog)?;
        if self.is_start_too_far || (is_cut_off && self.request.require_complete) {
            return Ok(self.unreachable(destination.is_snapped));
        }
        if is_cut_off {
            self.end_short(&mut destination, &mut reach, watchdog)?;
        }
        self.follow(&destination, &reach, watchdog)
    }

    /// Returns where a route to a goal ends if nothing is in its way. It is cut off only if it was snapped too far.
    #[inline]
    fn destination(&self, wanted: G::Point, watchdog: &mut Watchdog) -> Result<Destination<G::Place>, Error> {
        let (view, stop_within) = (self.view, self.request.stop_within);
        // If any of a disc is legal, or reachable, then what is nearest to its middle is.
        if stop_within > 0.0
            && let end = view.nearest(wanted, watchdog)?
            && view.ground.is_within(end, wanted, stop_within)
        {
            return Ok(Destination { wanted, end, is_a_disc: true, is_cut_off: false, is_snapped: false });
        }
        let own = view.ground.place(wanted);
        let end = own.map_or_else(|| view.snapped(wanted, self.request.snap(), None, watchdog), Ok)?;
        let is_cut_off = own.is_none() && distance(wanted, end.point()) > self.checked.max_snap;
        Ok(Destination { wanted, end, is_a_disc: false, is_cut_off, is_snapped: own.is_none() })
    }

    /// Whether a route leads to a destination. The end of a disc is moved to the reachable place nearest to its middle.
    #[inline]
    fn can_reach(
        &self,
        destination: &mut Destination<G::Place>,
        reach: &mut G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Error> {
        let Some((middle, radius)) = self.disc(destination) else {
            return Ok(!destination.is_cut_off && reach.includes(destination.end, watchdog)?);
        };
        destination.end = reach.nearest(middle, watchdog)?;
        Ok(self.view.ground.is_within(destination.end, middle, radius))
    }

    /// Makes a destination that [`Self::can_reach`] refused into the end of a partial route.
    fn end_short(
        &self,
        destination: &mut Destination<G::Place>,
        reach: &mut G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Error> {
        if !destination.is_a_disc {
            destination.end = reach.nearest(destination.wanted, watchdog)?;
        }
        (destination.is_a_disc, destination.is_cut_off) = (false, true);
        Ok(())
    }

    #[inline]
    fn disc(&self, destination: &Destination<G::Place>) -> Option<(G::Point, f64)> {
        destination.is_a_disc.then_some((destination.wanted, self.request.stop_within))
    }

    /// Finds the route to a destination whose end can be reached.
    #[inline]
    fn follow(
        &self,
        destination: &Destination<G::Place>,
        reach: &G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<RouteResponse, Error> {
        let request = PathRequest {
            end: destination.end,
            within: self.disc(destination),
            max_expansions: self.checked.max_expansions,
            smoothing: self.view.smoothing(self.checked.smoothing),
        };
        reach.with_path(&request, watchdog, |path| self.response(destination, &path))?
    }

    #[inline]
    fn unreachable(&self, goal_snapped: bool) -> RouteResponse {
        let has_cells = !matches!(self.view.scene.layout, Layout::Boxes(_));
        RouteResponse {
            outcome: Outcome::Unreachable.into(),
            start_snapped: self.is_start_snapped,
            goal_snapped,
            revision: self.view.revision,
            supports_visited: self.request.visited_is_hint().then_some(has_cells),
            ..Default::default()
        }
    }

    #[inline]
    fn response(
        &self,
        destination: &Destination<G::Place>,
        path: &Path<G::Point>,
    ) -> Result<RouteResponse, Error> {
        let outcome = match path.ending {
            Ending::OutOfExpansions => Outcome::BudgetExhausted,
            Ending::Reached if !destination.is_cut_off => Outcome::Complete,
            Ending::Reached | Ending::NoWay => Outcome::Partial,
            Ending::CostOverflow => return Err(cost_overflow()),
        };
        let mut response = self.unreachable(destination.is_snapped);
        response.set_outcome(outcome);
        let has_hop = self.request.exact_goal && destination.is_snapped && outcome == Outcome::Complete;
        write_waypoints(
            &mut response,
            self.view,
            path,
            has_hop.then_some(destination.wanted),
            self.request.max_waypoints,
        );
        Ok(response)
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
    let legal = path.waypoints.iter().map(|&waypoint| (waypoint.0, view.waypoint(waypoint)));
    let exempt =
        |point| (point, Waypoint { movement: Movement::Exempt.into(), ..view.message(point).into() });
    let mut previous = path.waypoints[0].0;
    response.waypoints.reserve_exact(count);
    for (point, waypoint) in legal.chain(exempt_hop.map(exempt)).take(count) {
        response.length += distance(previous, point);
        response.waypoints.push(waypoint);
        previous = point;
    }
    response.truncated = count < available;
    response.cost = path.cost;
}
