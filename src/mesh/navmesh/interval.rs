//! Finds what a point sees through an interval of directions, one box at a time. This is the step that Polyanya repeats.
//!
//! Unlike in the paper, an interval is kept as two rays from its root. Both pass through lattice points, so no orientation
//! test is ever rounded.

use super::lattice::LatticePoint;
use super::{Boxes, Corner, NONE};
use crate::geom::Vec2;

/// The directions from a root, from `right` anticlockwise to `left`, both included. They span more than
/// nothing and less than half a turn.
#[derive(Clone, Copy)]
pub struct Interval {
    pub right: LatticePoint,
    pub left: LatticePoint,
}

/// Something that a root sees in a box.
pub enum Seen {
    /// The root sees this interval of a portal. The side is the one in the box beyond.
    Portal(u32, Interval),
    /// The root sees a corner, which is at the start of this side.
    Corner(u32),
}

/// The part of a portal that a root sees. Its points are relative to the root, in lattice units.
pub struct Window {
    /// These are the right end and the left end of that part.
    pub ends: [Vec2; 2],
    /// These are the distances to those ends.
    pub distances: [f64; 2],
    /// Each end of the whole portal has its corner's number or [`NONE`], and a lead. To any point of the window, the
    /// root's way is longer than that corner's by at least the lead, which may be negative.
    pub corners: [(u32, f64); 2],
}

/// Returns a cost that is surely more than this one, whatever rounding did to either.
#[inline]
pub fn beyond_rounding(cost: f64) -> f64 {
    cost * (1.0 + 1e-12) + 1e-3
}

impl Interval {
    /// Returns the directions that a corner hides from a walk that comes to it along `ahead`, if there are any.
    #[inline]
    pub fn hidden_by(corner: &Corner, ahead: LatticePoint) -> Option<Self> {
        match (ahead.cross(corner.after), ahead.cross(corner.before)) {
            (0.., 1..) => Some(Self { right: ahead, left: corner.before }),
            (..0, ..=0) => Some(Self { right: corner.after, left: ahead }),
            _ => None,
        }
    }

    #[inline]
    pub fn holds(self, ray: LatticePoint) -> bool {
        matches!(self.within(ray), (0.., 0..))
    }

    /// Neither number is negative if the ray is within the interval. The first tests the right ray and the second the left.
    #[inline]
    fn within(self, ray: LatticePoint) -> (i64, i64) {
        (self.right.cross(ray), ray.cross(self.left))
    }
}

impl Window {
    /// Whether every point of the window is reached more cheaply by way of an end of the portal than from a root that has
    /// this cost (Xin and Wang, 2009). No shortest path then passes through it.
    #[inline]
    pub fn is_dominated(&self, cost: f64, cost_at_corner: impl Fn(u32) -> f64) -> bool {
        self.corners
            .iter()
            .any(|&(corner, lead)| corner != NONE && beyond_rounding(cost_at_corner(corner)) < cost + lead)
    }
}

impl Boxes {
    /// Projects an interval from the root at `from` across the box of `side`. The interval comes in through that side, or
    /// with `is_at_root` the side starts at the root.
    #[inline(always)]
    pub fn project(
        &self,
        from: LatticePoint,
        side: u32,
        interval: Interval,
        is_at_root: bool,
        mut see: impl FnMut(Seen),
    ) {
        debug_assert!(!is_at_root || self.side(side).start == from, "the side starts at the root");
        let polygon = self.polygon(self.side(side).polygon);
        let next = |side: u32| if side + 1 == polygon.end { polygon.first } else { side + 1 };
        let mut current = next(side);
        let mut near = self.side(current);
        let mut near_within = interval.within(near.start - from);
        if is_at_root && near.corner != NONE && matches!(near_within, (0.., 0..)) {
            see(Seen::Corner(current));
        }
        while current != side {
            let following = next(current);
            let far = self.side(following);
            let far_within = interval.within(far.start - from);
            let starts_inside = near_within.0 >= 0 && near_within.1 > 0;
            if near.twin != NONE
                && (starts_inside || (near_within.0 < 0 && far_within.0 > 0))
                && from.side_of_line(near.start, far.start) > 0
            {
                let right = if starts_inside { near.start - from } else { interval.right };
                let left = if far_within.1 >= 0 { far.start - from } else { interval.left };
                see(Seen::Portal(near.twin, Interval { right, left }));
            }
            if following != side && far.corner != NONE && matches!(far_within, (0.., 0..)) {
                see(Seen::Corner(following));
            }
            (current, near, near_within) = (following, far, far_within);
        }
    }

    /// Looks in every direction from a point of a box.
    pub fn look_round(&self, from: LatticePoint, polygon: u32, mut see: impl FnMut(Seen)) {
        for side in self.polygon(polygon).sides() {
            if self.side(side).corner != NONE {
                see(Seen::Corner(side));
            }
            let [right, left] = self.edge(side);
            let (right, left) = (right - from, left - from);
            if let Some(twin) = self.twin(side).filter(|_| right.cross(left) > 0) {
                see(Seen::Portal(twin, Interval { right, left }));
            }
        }
    }

    /// Measures the part of a side that the root at `from` sees through an interval.
    #[inline(always)]
    pub fn window(&self, from: LatticePoint, side: u32, interval: Interval) -> Window {
        let (at_left, at_right) = (self.side(side), self.side(self.next(side)));
        let (left, right) = (at_left.start - from, at_right.start - from);
        let origin = Vec2::new(0.0, 0.0);
        let height = right.cross(left) as f64;
        let end = |ray: LatticePoint| origin.along(ray.as_vec2(), height / ray.cross(left - right) as f64);
        let ends = [end(interval.right), end(interval.left)];
        let distances = [origin.distance(ends[0]), origin.distance(ends[1])];
        // A corner's lead only shrinks along the portal, so it is least at the window's far end.
        let corners = [
            (at_right.corner, distances[1] - right.as_vec2().distance(ends[1])),
            (at_left.corner, distances[0] - left.as_vec2().distance(ends[0])),
        ];
        Window { ends, distances, corners }
    }
}
