//! The two ways of shortening a route at one turn, as seen from above. Lengths are in cells.

use crate::geom::Vec2;
use crate::surface::geometry::convex::EPSILON;
use crate::surface::ground::Spot;

/// Slides a turn along one of its legs, or cuts it off with two turns. Either way the new turns lie on the old legs, so just one leg
/// is new. A *share* says how far the shift has gone, from 0 at the old turn to 1.
pub struct Shift {
    pub turn: Spot,
    /// The new leg has these ends when the share is 1.
    ends: [Vec2; 2],
    /// A slide turns the new leg about this, which is its second end. A cut has `None`.
    pub pivot: Option<Spot>,
    /// This is 1 if the leg moves to its left, as seen from its second end, and -1 if it moves to its right.
    side: f64,
}

impl Shift {
    fn new(turn: Spot, ends @ [first, second]: [Vec2; 2], pivot: Option<Spot>) -> Self {
        Self { turn, ends, pivot, side: second.to(turn.at).leftward().dot(second.to(first)).signum() }
    }

    pub fn slide(turn: Spot, toward: Vec2, pivot: Spot) -> Self {
        Self::new(turn, [toward, pivot.at], Some(pivot))
    }

    /// Returns the cut that goes equally far along the legs to two points, or `None` if one has no length.
    pub fn cut(turn: Spot, neighbours: [Vec2; 2]) -> Option<Self> {
        let most = turn.at.distance(neighbours[0]).min(turn.at.distance(neighbours[1]));
        let ends = neighbours.map(|end| turn.at.along(turn.at.to(end), most / turn.at.distance(end)));
        (most > 0.0).then(|| Self::new(turn, ends, None))
    }

    /// Returns how many of the new leg's ends are new turns.
    pub fn turn_count(&self) -> usize {
        if self.pivot.is_some() { 1 } else { 2 }
    }

    /// Returns how far a turn can move.
    pub fn span(&self) -> f64 {
        self.turn.at.distance(self.ends[0])
    }

    /// Returns the ends of the new leg.
    pub fn leg(&self, share: f64) -> [Vec2; 2] {
        let [first, second] = self.ends.map(|end| self.turn.at.along(self.turn.at.to(end), share));
        [first, self.pivot.map_or(second, |pivot| pivot.at)]
    }

    /// Returns how much shorter the route gets.
    pub fn saving(&self, share: f64) -> f64 {
        let [first, second] = self.leg(share);
        first.distance(self.turn.at) + self.turn.at.distance(second) - first.distance(second)
    }

    /// Returns the share at which the new leg first touches a disc, or `most` if that is less or it never does.
    #[inline]
    pub fn share_touching(&self, middle: Vec2, radius: f64, most: f64) -> f64 {
        let (turn, [first, second], side) = (self.turn.at, self.ends, self.side);
        // The leg touches the disc when it lies along a line, which is given by a vector across it and one of its points.
        let (across, on_line) = if self.pivot.is_some() {
            let way = second.to(middle);
            if side * second.to(turn).leftward().dot(way) <= 0.0 {
                return most;
            }
            let tangent = (way.dot(way) - radius * radius).max(0.0).sqrt();
            (Vec2::new(way.x * radius, way.y * radius).along(way.leftward(), side * tangent), second)
        } else {
            let across = second.to(first).leftward();
            (across, middle.along(across, -side * radius / first.distance(second)))
        };
        let share = (across.dot(turn.to(on_line)) / across.dot(turn.to(first))).max(0.0);
        let touches = || {
            let [first, second] = self.leg(share);
            middle.distance(middle.nearest_on(first, second)) <= radius + EPSILON
        };
        if share < most && touches() { share } else { most }
    }
}
