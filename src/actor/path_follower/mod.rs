//! Follows the route of one walk.
//!
//! A [`PathFollower`] asks for a route, and turns its waypoints into legs. `rounding` may replace their
//! corners with curves. Each update then moves the body along the legs, and asks for more if the route was
//! truncated.

mod rounding;

use std::collections::VecDeque;

use super::body::Body;
use super::questions::QuestionQueue;
use super::{Event, Settings, Ticket, Walk, to_point, to_vec3};
use crate::geom::{EDGE_TOLERANCE, Vec3};
use crate::proto::{Answer, Movement, Outcome, RouteRequest, RouteResponse, answer, query};
use rounding::Curve;

/// A straight segment between two waypoints.
#[derive(Clone, Debug)]
struct Leg {
    /// Identifies the leg, even after earlier legs have been rounded or finished.
    number: u64,
    /// The waypoint at which the leg begins. A curve may replace its first part.
    from: Vec3,
    to: Vec3,
    movement: Movement,
    link: String,
    /// Whether curves have already been proposed for the turn at the leg's end, or the leg is part of one.
    is_settled: bool,
    has_begun: bool,
}

#[derive(Clone, Debug)]
pub struct PathFollower {
    pub walk: Walk,
    legs: VecDeque<Leg>,
    legs_made: u64,
    /// The outcome of the route's last piece. It is `None` while there is more of the route to come.
    outcome: Option<Outcome>,
    is_goal_snapped: bool,
    /// The ticket of the route that has been asked for and has not yet come.
    asked: Option<Ticket>,
    /// The curves that wait for `CheckPath`, by the ticket of their question.
    unchecked_curves: Vec<(Ticket, Vec<Curve>)>,
    /// The time that the last update had left when it reached the end of a truncated route. The next update
    /// uses it.
    spare_seconds: f64,
}

impl Leg {
    fn is_reported(&self) -> bool {
        matches!(self.movement, Movement::Jump | Movement::Slide | Movement::Link)
    }

    fn end_report(&self, body: &mut Body) {
        if self.has_begun && self.is_reported() {
            body.events.push(Event::Ended(self.movement, self.link.clone()));
        }
    }
}

impl PathFollower {
    /// Starts a walk, and asks for its route. If `earlier` is in the middle of a jump or a link, that is
    /// finished first.
    pub fn new(
        walk: Walk,
        earlier: Option<Self>,
        body: &mut Body,
        questions: &mut QuestionQueue,
        settings: &Settings,
    ) -> Self {
        let (legs, unchecked_curves) = Default::default();
        let mut follower = Self {
            walk,
            legs,
            legs_made: 0,
            outcome: None,
            is_goal_snapped: false,
            asked: None,
            unchecked_curves,
            spare_seconds: 0.0,
        };
        if let Some(mut earlier) = earlier {
            follower.legs.extend(earlier.take_airborne_leg().map(|leg| Leg { number: u64::MAX, ..leg }));
            earlier.interrupt(body);
        }
        follower.ask_for_route(body, questions, settings);
        follower
    }

    /// Removes and returns the current leg, if it is a jump or a link that has begun.
    fn take_airborne_leg(&mut self) -> Option<Leg> {
        let is_airborne =
            |leg: &Leg| leg.has_begun && matches!(leg.movement, Movement::Jump | Movement::Link);
        if self.legs.front().is_some_and(is_airborne) { self.legs.pop_front() } else { None }
    }

    /// Ends the walk early. An actor in the middle of a jump or a link is put at the nearer end.
    pub fn interrupt(mut self, body: &mut Body) {
        self.legs.front().into_iter().for_each(|leg| leg.end_report(body));
        body.position = self.take_airborne_leg().map_or(body.position, |leg| {
            if body.position.distance(leg.from) < body.position.distance(leg.to) { leg.from } else { leg.to }
        });
    }

    fn last_point(&self, body: &Body) -> Vec3 {
        self.legs.back().map_or(body.position, |leg| leg.to)
    }

    fn ask_for_route(&mut self, body: &Body, questions: &mut QuestionQueue, settings: &Settings) {
        let Walk {
            goal,
            tag: _,
            stop_within,
            exact_goal,
            require_complete,
            snap,
            max_snap,
            smoothing,
            max_waypoints,
        } = self.walk;
        let start = self.last_point(body);
        let visited = if questions.sends_visited { body.history.visited(settings) } else { Vec::new() };
        let request = RouteRequest {
            start: Some(to_point(start)),
            goal: Some(goal),
            snap: snap.into(),
            smoothing: smoothing.into(),
            stop_within,
            exact_goal,
            require_complete,
            max_snap,
            max_waypoints,
            // The actor does not know the scene's kind, and walk boxes would refuse `visited` without this.
            visited_is_hint: (!visited.is_empty()).then_some(true),
            visited,
            ..questions.route()
        };
        self.asked = Some(questions.ask(vec![query::Query::Route(request)]));
    }

    /// Takes in the answer to a question, and ignores it if this walk did not ask. An error means that the
    /// walk must end.
    pub fn take_answer(
        &mut self,
        ticket: Ticket,
        answers: Result<Vec<Answer>, String>,
        body: &Body,
        questions: &mut QuestionQueue,
        settings: &Settings,
    ) -> Result<(), String> {
        if let Some(index) = self.unchecked_curves.iter().position(|(own, _)| *own == ticket) {
            let (_, unchecked_curves) = self.unchecked_curves.remove(index);
            self.take_curves(unchecked_curves, answers.unwrap_or_default(), body);
            return Ok(());
        }
        if self.asked.take_if(|own| *own == ticket).is_none() {
            return Ok(());
        }
        match answers?.pop().and_then(|answer| answer.answer) {
            Some(answer::Answer::Route(route)) => {
                questions.sends_visited &= route.supports_visited != Some(false);
                self.follow(route, body);
            }
            other => return Err(QuestionQueue::failure_message(other)),
        }
        if let Some(turn_rate) = settings.turn_rate {
            self.propose_curves(settings.speed / turn_rate, settings.space(), body, questions);
        }
        self.look_ahead(body, questions, settings);
        Ok(())
    }

    /// Appends a route's legs. The first waypoint counts too, so an actor that stands off the ground walks to
    /// the snapped start.
    fn follow(&mut self, route: RouteResponse, body: &Body) {
        self.outcome = (!route.truncated).then_some(route.outcome());
        self.is_goal_snapped = route.goal_snapped;
        for waypoint in route.waypoints {
            let from = self.last_point(body);
            let to = to_vec3(waypoint.point());
            let movement = waypoint.movement();
            if from != to {
                self.legs_made += 1;
                let (number, link) = (self.legs_made, waypoint.link);
                self.legs.push_back(Leg {
                    number,
                    from,
                    to,
                    movement,
                    link,
                    is_settled: false,
                    has_begun: false,
                });
            }
        }
    }

    /// Asks for the rest of a truncated route once the actor is on its last leg, which is as late as it can
    /// without a pause.
    fn look_ahead(&mut self, body: &Body, questions: &mut QuestionQueue, settings: &Settings) {
        if self.outcome.is_none() && self.asked.is_none() && self.legs.len() <= 1 {
            self.ask_for_route(body, questions, settings);
        }
    }

    /// Moves the body along the legs for `seconds`. Returns the walk's last event if it has ended.
    pub fn advance(
        &mut self,
        seconds: f64,
        body: &mut Body,
        questions: &mut QuestionQueue,
        settings: &Settings,
    ) -> Option<Event> {
        let is_waiting = self.legs.is_empty();
        let mut left = seconds + std::mem::take(&mut self.spare_seconds);
        while let Some(leg) = self.legs.front_mut() {
            let (from, distance) = (body.position, body.position.distance(leg.to));
            debug_assert!(
                leg.movement != Movement::Link || leg.from != leg.to,
                "a link's length is a divisor"
            );
            let needed = match settings.link_seconds.filter(|_| leg.movement == Movement::Link) {
                Some(whole) => whole * distance / leg.from.distance(leg.to),
                None => distance / settings.speed,
            };
            if left == 0.0 && needed > 0.0 {
                break;
            }
            if !std::mem::replace(&mut leg.has_begun, true) && leg.is_reported() {
                body.events.push(Event::Began(leg.movement, leg.link.clone()));
            }
            body.face(leg.to, settings);
            body.position = if needed <= left { leg.to } else { from.along(from.to(leg.to), left / needed) };
            body.history.note_move(from, body.position, settings);
            if needed > left {
                break;
            }
            left -= needed;
            leg.end_report(body);
            self.legs.pop_front();
        }
        self.look_ahead(body, questions, settings);
        if self.legs.is_empty() && !is_waiting {
            self.spare_seconds = left;
        }
        let outcome = self.outcome.filter(|_| self.legs.is_empty())?;
        // The grid's own test of `stop_within` allows as much for rounding.
        let leeway = if self.walk.stop_within > 0.0 {
            self.walk.stop_within + 2.0 * EDGE_TOLERANCE * settings.cell_size
        } else {
            0.0
        };
        // On surfaces, a legal goal may be a little off the ground that the route ends on.
        let has_arrived = (outcome == Outcome::Complete && !self.is_goal_snapped)
            || body.position.distance(to_vec3(self.walk.goal)) <= leeway;
        Some(if has_arrived { Event::Arrived(self.walk.tag.take()) } else { Event::StoppedShort(outcome) })
    }
}
