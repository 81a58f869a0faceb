//! One agent: what the caller says of it, what it remembers, and what it is doing in this substep.

use super::ground::{Crossing, Ending, Ground, Passage};
use super::memo::Memory;
use super::route::Route;
use crate::geom::{Vec2, Vec3};

/// Two points are the same if they are within this many cells, which is more than rounding to 32-bit floats moves one.
const SAME_POINT: f64 = 2e-3;
/// An agent is stalled if it has lately made less than this share of the headway that it wanted.
const STALLED_PACE: f64 = 0.15;
/// It pushes an agent that is at rest for this many seconds before it looks for a way round.
const PUSHING_TIME: f64 = 1.5;
/// Oncoming agents may overlap by this share of their radii's sum, so that they pass in a corridor of just twice their width.
pub const SQUEEZE: f64 = 0.05;

#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Stand,
    Goal(Passage),
    Velocity(Vec2),
}

impl Aim {
    pub fn passage(self) -> Option<Passage> {
        if let Self::Goal(passage) = self { Some(passage) } else { None }
    }
}

/// The measures of an agent, in world units and seconds.
#[derive(Clone, Copy)]
pub struct Body {
    pub radius: f64,
    pub height: f64,
    pub max_speed: f64,
    /// It is infinite if there is no limit.
    pub max_acceleration: f64,
    pub cell_size: f64,
}

impl Body {
    /// Returns the length by which near and far are judged. It is the radius, unless that is next to nothing.
    pub fn scale(&self) -> f64 {
        if self.radius > 0.0 { self.radius.max(self.cell_size / 16.0) } else { self.cell_size }
    }

    /// Returns the distance within which two points are the same.
    pub fn tolerance(&self) -> f64 {
        SAME_POINT * self.cell_size
    }
}

/// What an agent is doing in one substep.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    /// It would go along this unit vector if it were alone. The vector is zero if it would stand.
    pub heading: Vec2,
    /// It would go at this speed.
    pub speed: f64,
    /// It keeps its heading for this distance.
    pub straight: f64,
    /// This is the length of the rest of its route, as far as it knows it.
    pub remaining: f64,
    /// It tries to make this move, which allows for the agents ahead and for its acceleration.
    pub wanted: Vec2,
    /// Whether several agents are coming the other way.
    pub faces_stream: bool,
    /// It moves no farther than this, even when it is pushed.
    pub limit: f64,
    /// While it rests, agents with the same goal push it no farther than this from that goal.
    pub leash: f64,
    /// On a jump or a link, it moves to this point unless that is taken.
    pub next: Option<Vec3>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Moving,
    Arrived,
    Waiting,
    CutOff,
    Crossing,
}

pub struct Agent {
    pub ground: usize,
    pub body: Body,
    pub aim: Aim,
    pub group: u32,
    pub priority: u32,
    pub holds_ground: bool,
    pub at: Vec3,
    /// It is level, except on a jump or a link.
    pub velocity: Vec3,
    pub memory: Memory,

    /// It was here when the tick began. The straight walk from here stays legal, so that a game can interpolate.
    pub start: Vec3,
    /// It is on this jump or link, or has come to its end in this tick.
    pub crossing: Option<Crossing>,
    pub is_snapped: bool,
    /// Whether it has been given a route in this tick.
    pub is_routed: bool,
    pub motion: Motion,
}

impl Agent {
    pub fn passage(&self) -> Option<Passage> {
        self.aim.passage()
    }

    /// Whether no other agent can push it.
    pub fn is_fixed(&self) -> bool {
        self.holds_ground || self.body.max_speed == 0.0 || self.crossing.is_some()
    }

    /// Whether it may be where it is to bar the way, as a guard or a player's character may. No jam is snapped past it.
    pub fn bars_way(&self) -> bool {
        self.is_fixed() || matches!(self.aim, Aim::Velocity(_))
    }

    /// Whether it must go round another agent. That one is fixed, or has not given way to its pushes, or has taken a place within
    /// reach of their goal while there are more.
    pub fn must_go_round(&self, other: &Self) -> bool {
        let is_in_way = if self.shares_goal_with(other) {
            self.memory.seeks_place
        } else {
            self.memory.stalled > PUSHING_TIME
        };
        (other.is_fixed() || (other.memory.rest.is_some() && is_in_way)) && other.crossing.is_none()
    }

    /// Returns where its route ends, if it is cut off from its goal.
    pub fn cut_off_at(&self) -> Option<Vec3> {
        self.memory.route.as_ref().filter(|route| route.ending == Ending::CutOff).map(Route::end)
    }

    pub fn is_cut_off(&self) -> bool {
        self.cut_off_at().is_some()
    }

    pub fn is_leading(&self) -> bool {
        self.memory.route.as_ref().is_some_and(|route| route.is_leading)
    }

    /// Whether it wants to go anywhere in this substep.
    pub fn is_walking(&self) -> bool {
        self.motion.speed > 0.0
    }

    /// Whether it wants to go somewhere, and is not standing back for another.
    pub fn is_going(&self) -> bool {
        self.is_walking() && self.memory.yielding == 0.0
    }

    pub fn is_stalled(&self) -> bool {
        self.memory.pace < STALLED_PACE
    }

    /// Returns the distance between the centres of two agents that touch.
    pub fn touching(&self, other: &Self) -> f64 {
        self.body.radius + other.body.radius
    }

    /// Whether the two head in opposite directions, or nearly.
    pub fn opposes(&self, other: &Self) -> bool {
        self.motion.heading.dot(other.motion.heading) < -0.25
    }

    /// Whether their goals are too near each other for both to be stood on, and both or neither can get there. Two that
    /// wait at one shut door count too. An archer that has stopped at the edge of its longer reach is no part of a swordsman's pack.
    pub fn shares_goal_with(&self, other: &Self) -> bool {
        let touching = self.touching(other) - self.body.tolerance();
        let Some((own, others)) = self.passage().zip(other.passage()) else { return false };
        let stands_off = || {
            others.stop_within > own.stop_within + 2.0 * touching
                && other.memory.rest.is_some()
                && other.at.distance(others.goal) > others.stop_within - 2.0 * touching
        };
        match [self, other].map(Self::cut_off_at) {
            [None, None] => own.goal.distance(others.goal) < touching && !stands_off(),
            [Some(end), Some(other_end)] => {
                own.goal.distance(others.goal) < touching || end.distance(other_end) < 2.0 * touching
            }
            _ => false,
        }
    }

    /// Returns where others must reckon with it in this substep.
    pub fn position(&self) -> Vec3 {
        self.motion.next.unwrap_or(self.at)
    }

    /// Whether it would be wholly above or below another agent if it were at a point.
    pub fn is_above_or_below(&self, at: Vec3, other: &Self) -> bool {
        at.z >= other.at.z + other.body.height || other.at.z >= at.z + self.body.height
    }

    /// Whether it would overlap another agent if it were at a point.
    pub fn would_overlap(&self, at: Vec3, other: &Self) -> bool {
        at.plan().distance(other.at.plan()) < self.touching(other) && !self.is_above_or_below(at, other)
    }

    /// Whether it would overlap another agent anywhere on a straight walk.
    pub fn would_hit(&self, [from, to]: [Vec3; 2], other: &Self) -> bool {
        self.would_overlap(other.at.nearest_on(from, to), other)
    }

    /// Sets it on a new route.
    pub fn adopt(&mut self, route: Route, ground: &dyn Ground) {
        let memory = &mut self.memory;
        let is_new_order = |old: &Route| old.goal.distance(route.goal) > self.at.distance(route.goal) / 2.0;
        if memory.route.as_ref().is_some_and(is_new_order) {
            memory.age = 0.0;
        }
        if memory.route.as_ref().is_none_or(|old| old.end().distance(route.end()) > self.body.scale()) {
            memory.rest = None;
        }
        // One that has led another out lets that one go first.
        if memory.route.as_ref().is_some_and(|old| old.is_leading) {
            (memory.cornered, memory.insisting) = (0.0, 0.0);
        }
        memory.route = Some(Route { world: ground.traits().world, ..route });
        self.is_routed = true;
    }

    /// Puts it at a point that it does not walk to.
    pub fn snap_to(&mut self, point: Vec3) {
        (self.at, self.start, self.is_snapped, self.motion.speed) = (point, point, true, 0.0);
    }

    pub fn state(&self) -> State {
        let is_held_up = self.passage().is_some() && self.is_stalled() && !self.memory.is_new;
        match self.memory.rest {
            _ if self.crossing.is_some() => State::Crossing,
            _ if self.is_cut_off() => State::CutOff,
            Some(rest) if rest.has_arrived => State::Arrived,
            None if self.at != self.start && !is_held_up => State::Moving,
            _ => State::Waiting,
        }
    }
}
