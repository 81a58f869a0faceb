//! Builds curves of circular arcs that could replace a sharp turn. `CheckPath` decides whether they are
//! legal.

use crate::geom::Vec2;

/// The heading changes by at most this many radians from one chord of a curve to the next.
const STEP: f64 = 0.05;
/// Chords are shorter than their arcs, by less than this factor, and so would turn a little too fast.
const CHORD_ALLOWANCE: f64 = 1.001;

/// Two legs that meet at a corner. A curve may replace up to `room` world units of each.
pub struct Turn {
    pub before: Vec2,
    pub corner: Vec2,
    pub after: Vec2,
    pub room: f64,
}

impl Turn {
    /// Returns the curves of this radius that fit, the better one first. Each runs from a point of the first
    /// leg to a point of the second.
    ///
    /// One cuts the corner. A route often turns right at a wall's end, so the other swings out first, and then goes
    /// through the corner itself.
    pub fn curves(&self, radius: f64) -> Vec<Vec<Vec2>> {
        let Some((inward, onward)) =
            self.before.to(self.corner).unit().zip(self.corner.to(self.after).unit())
        else {
            return Vec::new();
        };
        let (radius, turn) = (radius * CHORD_ALLOWANCE, inward.angle_to(onward));
        let half = turn.abs() / 2.0;
        let swing = libm::acos(libm::cos(half).midpoint(1.0));
        let outward = -swing.copysign(turn);
        let shapes = [
            (radius * libm::tan(half), vec![turn]),
            (
                radius * (libm::sin(half) + 2.0 * libm::sin(swing)),
                vec![outward, turn - 2.0 * outward, outward],
            ),
        ];
        let fitting = shapes.into_iter().filter(|&(setback, _)| turn.abs() > STEP && setback <= self.room);
        fitting
            .map(|(setback, arcs)| chords(self.corner.along(inward, -setback), inward, radius, &arcs))
            .collect()
    }
}

/// Returns the points along a chain of arcs. `arcs` has the signed angle of each, in radians.
fn chords(start: Vec2, mut heading: Vec2, radius: f64, arcs: &[f64]) -> Vec<Vec2> {
    let (mut at, mut points) = (start, vec![start]);
    for &angle in arcs {
        // An even count puts a point at the arc's middle.
        let count = 2.0 * (angle.abs() / STEP / 2.0).ceil();
        let step = angle / count;
        for _ in 0..count as u32 {
            at = at.along(heading.turned(step / 2.0), 2.0 * radius * libm::sin(step.abs() / 2.0));
            heading = heading.turned(step);
            points.push(at);
        }
    }
    points
}
