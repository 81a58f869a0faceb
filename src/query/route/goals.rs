//! Routes to the cheapest of many goals, or within a cost.
//!
//! One A* search over single steps finds the cheapest goal. Where a single route has a quicker search than that, the A* gets
//! only as many expansions as routes to the likely goals would be worth. If they run out, each goal that a lower bound leaves in
//! doubt gets a route of its own, which is branch and bound.

use super::{Destination, Routing};
use crate::backend::flood::goals::{Choice, Goal, GoalsRequest};
use crate::backend::{Backend, Located, Position, Reachable};
use crate::error::Error;
use crate::proto::{Outcome, RouteResponse};
use crate::query::distance;
use crate::search::dijkstra::COST_TOLERANCE;
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// A goal is likely to need a route of its own if its bound is at most this many times the least.
const RIVAL_BOUND: f64 = 2.0;

/// One of the request's goals.
#[derive(Clone, Copy)]
struct Candidate<Place: Located> {
    index: u32,
    destination: Destination<Place>,
    /// No route there costs less than this.
    bound: f64,
}

/// Which goals may be cheaper than the best so far.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    Every,
    /// A search from the start's own node has ruled out all but those that only another node leads to.
    OtherNodes,
}

impl<G: Backend> Routing<'_, G> {
    pub fn route_to_any(&self, watchdog: &mut Watchdog) -> Result<RouteResponse, Error> {
        let mut candidates = self.candidates(watchdog)?;
        let mut reach = self.view.ground.reach(self.start, watchdog)?;
        let mut cut_off = 0;
        while cut_off < candidates.len()
            && !self.can_reach(&mut candidates[cut_off].destination, &mut reach, watchdog)?
        {
            reach.rejoin();
            cut_off += 1;
        }
        if self.is_start_too_far || (cut_off == candidates.len() && self.request.require_complete) {
            let is_snapped = candidates.iter().all(|candidate| candidate.destination.is_snapped);
            return Ok(self.unreachable(is_snapped));
        }
        if cut_off < candidates.len() {
            candidates.drain(..cut_off);
            candidates.retain(|candidate| !candidate.destination.is_cut_off);
        } else {
            for candidate in &mut candidates {
                self.end_short(&mut candidate.destination, &mut reach, watchdog)?;
                reach.rejoin();
            }
            let gap = |candidate: &Candidate<G::Place>| {
                distance(candidate.destination.wanted, candidate.destination.end.point())
            };
            let nearest =
                candidates.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)).then(a.index.cmp(&b.index)));
            candidates = Vec::from_iter(nearest.map(|&nearest| Candidate { bound: 0.0, ..nearest }));
        }
        let is_snapped = candidates[0].destination.is_snapped;
        candidates.retain(|candidate| candidate.bound <= self.checked.max_cost);
        Ok(self.cheapest(&candidates, &mut reach, watchdog)?.unwrap_or_else(|| self.unreachable(is_snapped)))
    }

    /// Returns the goals, with the lowest bound first.
    fn candidates(&self, watchdog: &mut Watchdog) -> Result<Vec<Candidate<G::Place>>, Error> {
        let (ground, bounds) = (self.view.ground, self.view.ground.lower_bounds());
        let start = bounds.start(ground.node_position(self.start));
        let mut candidates = Vec::with_capacity(self.checked.goals.len());
        for (index, &goal) in (0..).zip(&self.checked.goals) {
            watchdog.spend(64 + bounds.work())?;
            let destination = self.destination(self.view.point(goal), watchdog)?;
            let bound = match self.disc(&destination) {
                Some((middle, radius)) if ground.is_within(self.start, middle, radius) => -1.0,
                Some((middle, radius)) => bounds.between(start, bounds.goal(middle.in_3d().plan(), radius)),
                None => bounds.between(start, bounds.goal(ground.node_position(destination.end), 0.0)),
            };
            candidates.push(Candidate { index, destination, bound });
        }
        candidates.shared_sort_by_float(|item| item.bound);
        Ok(candidates)
    }

    /// Returns the route to the cheapest candidate, or `None` if all are dearer than `max_cost`.
    fn cheapest(
        &self,
        candidates: &[Candidate<G::Place>],
        reach: &mut G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<RouteResponse>, Error> {
        let Some(first) = candidates.first() else { return Ok(None) };
        let goal = |Candidate { destination, .. }: &Candidate<G::Place>| Goal {
            end: destination.end,
            within: self.disc(destination),
        };
        let goals = Vec::from_iter(candidates.iter().map(goal));
        let search = |budget: u32, reach: &G::Reach<'_>, watchdog: &mut Watchdog| {
            let request = GoalsRequest {
                goals: &goals,
                max_cost: self.checked.max_cost,
                max_expansions: budget.min(self.checked.max_expansions),
                wants_any_path: budget == u32::MAX,
                smoothing: self.view.smoothing(self.checked.smoothing),
            };
            reach.with_path_to_any(&request, watchdog, |index, path| {
                Ok(self.numbered(self.response(&candidates[index].destination, &path)?, &candidates[index]))
            })
        };
        let rivals = candidates.partition_point(|candidate| candidate.bound <= RIVAL_BOUND * first.bound);
        let budget = self.view.ground.expansions_per_route().saturating_mul(rivals.max(1) as u32);
        reach.rejoin();
        // A negative bound means that the start is at that goal already.
        let found = match if first.bound < 0.0 { Choice::Undecided } else { search(budget, reach, watchdog)? }
        {
            Choice::Path(response) => Some(Some(response?)),
            Choice::NoWay => Some(None),
            Choice::Undecided => None,
        };
        if let Some(best) = found {
            return match reach.may_join_elsewhere() {
                true => self.by_branch_and_bound(candidates, (best, Doubt::OtherNodes), reach, watchdog),
                false => Ok(best),
            };
        }
        let best = self.by_branch_and_bound(candidates, (None, Doubt::Every), reach, watchdog)?;
        if best.is_some() || !self.view.profile.searches_fast {
            return Ok(best);
        }
        // The fast search's routes may be a little dearer than the cheapest, so only the exact one can say that none is in reach.
        reach.rejoin();
        match search(u32::MAX, reach, watchdog)? {
            Choice::Path(response) => response.map(Some),
            Choice::NoWay | Choice::Undecided => Ok(None),
        }
    }

    /// Improves on the best route so far, with one to each candidate that is in doubt.
    fn by_branch_and_bound(
        &self,
        candidates: &[Candidate<G::Place>],
        (mut best, doubt): (Option<RouteResponse>, Doubt),
        reach: &mut G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<RouteResponse>, Error> {
        let mut unfinished = None;
        for candidate in candidates {
            if best.as_ref().is_some_and(|best| candidate.bound.max(0.0) >= best.cost) {
                break;
            }
            if best.as_ref().is_some_and(|best| best.goal_index.unwrap_or(0) == candidate.index) {
                continue;
            }
            let mut destination = candidate.destination;
            reach.rejoin();
            let is_reachable = match destination.is_cut_off {
                true => !reach.may_join_elsewhere() || reach.includes(destination.end, watchdog)?,
                false => self.can_reach(&mut destination, reach, watchdog)?,
            };
            if !is_reachable || (doubt == Doubt::OtherNodes && !reach.has_joined_elsewhere()) {
                continue;
            }
            let route = self.numbered(self.follow(&destination, reach, watchdog)?, candidate);
            if route.outcome() == Outcome::BudgetExhausted {
                unfinished.get_or_insert(route);
            } else if route.cost <= self.checked.max_cost * (1.0 + COST_TOLERANCE)
                && best.as_ref().is_none_or(|best| route.cost < best.cost)
            {
                best = Some(route);
            }
        }
        // The best route cannot be called the cheapest while another is unfinished.
        Ok(match unfinished {
            Some(route) => Some(RouteResponse { outcome: route.outcome, ..best.unwrap_or(route) }),
            None => best,
        })
    }

    fn numbered(&self, response: RouteResponse, candidate: &Candidate<G::Place>) -> RouteResponse {
        RouteResponse { goal_index: (!self.request.goals.is_empty()).then_some(candidate.index), ..response }
    }
}
