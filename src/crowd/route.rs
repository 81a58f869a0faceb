//! The stretch of a route that an agent remembers, and how it follows that.

use super::agent::Body;
use super::ground::{Ending, Ground, Passage, Stop};
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// A memo has room for this many waypoints.
pub const MOST_STOPS: usize = 12;
/// A route serves until its goal has moved by about this share of its distance from the agent.
const GOAL_DRIFT: f64 = 0.125;
/// A route that ends short of its goal is tried again at most this often while the match changes, in seconds.
const RETRY_INTERVAL: f64 = 0.5;
/// An agent leads another for at most this many seconds.
const LONGEST_LEAD: f64 = 4.0;
/// Where the ground has costs, an agent is off its way once it is this many radii from its leg.
const WIDEST_SWERVE: f64 = 12.0;
/// An agent that cannot see the end of its leg joins that so many radii ahead, taking the first that it can see.
const JOINING: [f64; 4] = [4.0, 2.0, 0.5, 0.0];

#[derive(Clone, Debug)]
pub struct Route {
    /// The agent is on the leg from the first to the second. There are from 2 to [`MOST_STOPS`].
    pub stops: Vec<Stop>,
    /// It was found for this goal.
    pub goal: Vec3,
    pub ending: Ending,
    /// Whether `stops` runs to the route's end.
    pub is_whole: bool,
    /// Whether it goes round agents that hold their ground, which a shortcut would run into.
    pub is_detour: bool,
    /// Whether it only leads another agent out of a tight place, and not toward the goal.
    pub is_leading: bool,
    /// Whether the scene has been edited since it was found.
    pub is_stale: bool,
    /// Whether the search had to snap the start, to the second waypoint. A memo does not keep this.
    pub is_snapped: bool,
    /// It was last checked in the match with this checksum.
    pub world: u32,
    /// It was found this many seconds ago.
    pub age: f64,
}

/// The point that an agent walks straight toward.
#[derive(Clone, Copy)]
pub struct Target {
    pub at: Vec2,
    /// The route goes on from there along this unit vector, which is zero if the agent is to stop there.
    pub onward: Vec2,
}

impl Route {
    /// Keeps the first turns of a list of waypoints, which is not empty.
    pub fn new(waypoints: impl IntoIterator<Item = Stop>, goal: Vec3, ending: Ending) -> Self {
        let (mut stops, mut is_whole) = (Vec::<Stop>::with_capacity(MOST_STOPS), true);
        for stop in waypoints {
            match &mut stops[..] {
                [.., before, last] if is_straight([before, last, &stop]) => *last = stop,
                full if full.len() == MOST_STOPS => {
                    is_whole = false;
                    break;
                }
                _ => stops.push(stop),
            }
        }
        if let [only] = stops[..] {
            stops.push(only);
        }
        Self {
            stops,
            goal,
            ending,
            is_whole,
            is_detour: false,
            is_leading: false,
            is_stale: false,
            is_snapped: false,
            world: 0,
            age: 0.0,
        }
    }

    /// Returns where the route ends, or its goal if that is not known.
    pub fn end(&self) -> Vec3 {
        if self.is_whole { self.stops[self.stops.len() - 1].at } else { self.goal }
    }

    /// Returns the length of the rest of the route for an agent at a point. What is past `stops` counts as straight.
    pub fn remaining(&self, at: Vec3) -> f64 {
        let points = self.stops[1..].iter().map(|stop| stop.at).chain([self.end()]);
        points.fold((at, 0.0), |(last, sum), point| (point, sum + last.distance(point))).1
    }

    /// Returns the end of the agent's leg if a jump or a link starts there.
    pub fn take_off(&self) -> Option<Vec3> {
        self.stops.get(2).filter(|next| next.is_crossed_to).map(|_| self.stops[1].at)
    }

    /// Lists the legs that an agent at a point has to walk before its next crossing.
    pub fn legs(&self, at: Vec3) -> impl Iterator<Item = [Vec3; 2]> {
        let ends = self.stops[1..].iter().take_while(|stop| !stop.is_crossed_to);
        ends.scan(at, |from, stop| Some([std::mem::replace(from, stop.at), stop.at]))
    }

    /// Returns the point that is some way ahead of an agent at `at`, or the last that it walks to.
    pub fn point_ahead(&self, at: Vec3, distance: f64) -> Vec3 {
        let (mut last, mut left) = (at, distance);
        for [from, to] in self.legs(at) {
            let length = from.distance(to);
            if length > left {
                return from.along(from.to(to), left / length);
            }
            (last, left) = (to, left - length);
        }
        last
    }

    /// Returns how far an agent at `at` walks before it is nearest to a point.
    pub fn distance_to_pass(&self, at: Vec3, point: Vec3) -> f64 {
        let (mut walked, mut least_gap, mut found) = (0.0, f64::INFINITY, 0.0);
        for [from, to] in self.legs(at) {
            let nearest = point.nearest_on(from, to);
            if point.distance(nearest) < least_gap {
                (least_gap, found) = (point.distance(nearest), walked + from.distance(nearest));
            }
            walked += from.distance(to);
        }
        found
    }

    /// Whether the scene has been edited since the route was found, or it has led another agent for long enough.
    pub fn has_expired(&self) -> bool {
        self.is_stale || (self.is_leading && self.age > LONGEST_LEAD)
    }

    /// Whether a new route would go on much farther than the waypoints that are left of this one.
    pub fn is_running_short(&self) -> bool {
        !self.is_whole
            && !self.is_detour
            && self.stops.len() <= MOST_STOPS * 2 / 3
            && self.age >= RETRY_INTERVAL
    }

    /// Whether the route still serves, in this match and for this goal. Its end moves with a goal that the agent can see.
    pub fn still_serves(
        &mut self,
        (at, body): (Vec3, &Body),
        Passage { goal, .. }: Passage,
        ground: &dyn Ground,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Error> {
        let (traits, can_retry) = (ground.traits(), self.age >= RETRY_INTERVAL);
        if self.has_expired() {
            return Ok(false);
        }
        if self.world != traits.world {
            if !self.is_passable(ground, watchdog)? || (self.ending != Ending::AtGoal && can_retry) {
                return Ok(false);
            }
            if self.ending == Ending::AtGoal {
                self.world = traits.world;
            }
        }
        let (drift, distance) = (self.goal.distance(goal), at.distance(goal));
        let is_near = drift <= (GOAL_DRIFT * distance).max(4.0 * body.scale());
        if let [_, last] = &mut self.stops[..]
            && self.is_whole
            && self.ending == Ending::AtGoal
            && !last.is_crossed_to
            && (is_near || (traits.allows_shortcuts && !self.is_detour))
            && let Some(end) = ground.settled(goal)
            && (end.distance(last.at) <= body.tolerance() || ground.sees(at, end, watchdog)?)
        {
            last.at = end;
            self.goal = if traits.allows_shortcuts { goal } else { self.goal };
            return Ok(true);
        }
        // A power of two makes the chasers at about one distance ask in the same tick, so that they can share the search.
        let most = f64::from_bits((GOAL_DRIFT * distance).to_bits() & f64::INFINITY.to_bits());
        let is_waiting_to_retry = self.ending == Ending::CutOff && !can_retry && is_near;
        Ok(drift <= most.max(body.tolerance()) || is_waiting_to_retry)
    }

    /// Whether the legs after the agent's own can still be taken. [`Self::follow`] checks its own.
    fn is_passable(&self, ground: &dyn Ground, watchdog: &mut Watchdog) -> Result<bool, Error> {
        for leg in self.stops[1..].windows(2) {
            let holds = match leg[1].is_crossed_to {
                true => ground.crossing(leg[0].at, leg[1].at, watchdog)?.is_some_and(|found| found.is_open),
                false => ground.sees(leg[0].at, leg[1].at, watchdog)?,
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Drops the waypoints that an agent is past, and returns where it goes next. Returns `None` if it has lost its way, or has
    /// used up its waypoints. It moves up to `stride` in this substep.
    pub fn follow(
        &mut self,
        (at, body): (Vec3, &Body),
        stride: f64,
        ground: &dyn Ground,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Target>, Error> {
        let (takes_shortcuts, mut is_in_sight) = (ground.traits().allows_shortcuts && !self.is_detour, false);
        while let [before, corner, after, ..] = self.stops[..]
            && !corner.is_crossed_to
            && !after.is_crossed_to
        {
            let distance = at.plan().distance(corner.at.plan());
            // A game that holds 32-bit floats can bring an agent no nearer than the same float.
            let is_there =
                distance <= body.tolerance() / 16.0 || at.as_f32().plan() == corner.at.as_f32().plan();
            let is_round = is_there || is_past(at, [before.at, corner.at, after.at], body);
            let is_near = distance <= if takes_shortcuts { JOINING[0] * body.scale() } else { stride };
            let sees_next =
                (takes_shortcuts || is_round || is_near) && ground.sees(at, after.at, watchdog)?;
            // A leg through a tight door is in sight only from its own line, so it is enough to be able to join that.
            let joining = along_leg(at, [corner.at, after.at], JOINING[0] * body.scale());
            // On winding stairs, a corner that is near as seen from above may be a whole turn away.
            let is_level = (at.z - corner.at.z).abs() <= distance + body.tolerance();
            let is_done = sees_next
                || ((is_round || (is_near && ground.is_clear(at, joining, watchdog)?))
                    && (is_level || ground.sees(at, corner.at, watchdog)?));
            if !is_done {
                break;
            }
            is_in_sight = sees_next;
            self.stops.remove(0);
        }
        let (from, to) = (self.stops[0].at.plan(), self.stops[1]);
        let on_leg = at.plan().nearest_on(from, to.at.plan());
        let swerve = at.plan().distance(on_leg);
        let early = if self.is_leading { 0.5 } else { 4.0 } * body.scale();
        let is_used_up = !self.is_whole && self.stops.len() == 2 && at.distance(to.at) <= stride + early;
        if to.is_crossed_to || is_used_up || (!takes_shortcuts && swerve > WIDEST_SWERVE * body.scale()) {
            return Ok(None);
        }
        if is_in_sight || ground.sees(at, to.at, watchdog)? {
            return Ok(Some(self.target()));
        }
        // An agent that has been pushed behind a corner goes back to its leg, and as far along that as it can see.
        let onward = from.to(to.at.plan()).unit().unwrap_or_default();
        for ahead in JOINING {
            let point = along_leg(at, [self.stops[0].at, to.at], ahead * body.scale());
            // A move that is lost when the game rounds it to 32-bit floats would be made again for ever.
            let is_a_move = Vec3::from(point).as_f32().plan() != at.as_f32().plan();
            if is_a_move && swerve > body.tolerance() / 1024.0 && ground.is_clear(at, point, watchdog)? {
                return Ok(Some(Target { at: point, onward }));
            }
        }
        Ok(None)
    }

    /// Returns the end of the agent's leg.
    pub fn target(&self) -> Target {
        let at = self.stops[1].at.plan();
        let onward = self.stops.get(2).and_then(|next| at.to(next.at.plan()).unit());
        let straight_on = self.stops[0].at.plan().to(at).unit().filter(|_| !self.is_whole);
        Target { at, onward: onward.or(straight_on).unwrap_or_default() }
    }
}

/// Returns the point of a leg that is some way past the one nearest to `at`.
fn along_leg(at: Vec3, [from, to]: [Vec3; 2], ahead: f64) -> Vec2 {
    let nearest = at.plan().nearest_on(from.plan(), to.plan());
    nearest.along(nearest.to(to.plan()).at_most(ahead), 1.0)
}

/// Whether the middle one of three waypoints is no turn as seen from above. On surfaces it may mark a change of slope.
fn is_straight([before, middle, after]: [&Stop; 3]) -> bool {
    let (first, second) = (before.at.plan().to(middle.at.plan()), middle.at.plan().to(after.at.plan()));
    !middle.is_crossed_to
        && !after.is_crossed_to
        && first.leftward().dot(second).abs() < 1e-7 * first.dot(second)
}

/// Whether a point near a corner has crossed the line that halves it.
fn is_past(point: Vec3, [before, corner, after]: [Vec3; 3], body: &Body) -> bool {
    let direction = |from: Vec3, to: Vec3| from.plan().to(to.plan()).unit().unwrap_or_default();
    let across = direction(before, corner).along(direction(corner, after), 1.0);
    corner.plan().to(point.plan()).dot(across) >= 0.0
        && point.distance(corner) <= WIDEST_SWERVE * body.scale()
}
