//! Tells the steps of a slanted or round wall from true corners, so that a move can slide along such a wall.
//!
//! A grid keeps no shapes, and a mask never had any, so the wall is read from the outline of its cells. That outline is a
//! chain of straight *runs*. On a slanted or round wall they turn left and right by turns, and one of every two is a single
//! cell long. A *nose* is a corner of those steps that juts out. The chord between the notches on either side of a nose
//! gives the wall's true direction there, and so says which way a push slides over that nose. The answer does not depend
//! on where the character stands, so a steady push never goes back and forth.

use smallvec::SmallVec;

use super::sweep::away_from;
use crate::backend::{Deflection, STAND_OFF};
use crate::geom::{Cell, Vec2};
use crate::grid::ground::Ground;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// A run is followed for at most this many cells. Steps that are farther apart are corners.
const LONGEST_RUN: f64 = 128.0;
/// The outline is followed for at most this many runs on each side of a nose.
const MOST_RUNS: usize = 11;
/// The notches of a straight wall lie up to 0.71 cells off its line. So a push is along the wall only if it leads at least
/// this many cells deeper from one notch to another.
const LEAST_GAIN: f64 = 0.75;
/// A push is square on if the sine of its angle to the wall's normal is less than this, which is 3°.
const SQUARE_ON: f64 = 0.05;
/// A character climbs a step against its push only if the cosine between the push and the way into that step is at least
/// this. With less, the next push would take it back down.
const LEAST_PRESSURE: f64 = 0.24;
/// A character goes round a nose along tangents that are this many times as long as its distance from the nose.
const TANGENT: f64 = 0.3;
/// The flat side of a round wall sheds a push that is square on to it at this fraction of its speed.
const CROWN_SPEED: f64 = 0.15;
/// A push that is within this many cells of the middle of that side is square on to the round wall.
const DEAD_CENTRE: f64 = 0.05;

/// A straight part of the outline, in cells. Both vectors are unit vectors along an axis.
#[derive(Clone, Copy)]
struct Run {
    start: Vec2,
    heading: Vec2,
    /// This points away from the wall.
    normal: Vec2,
    length: f64,
    /// Whether the wall turns away from the open ground at the run's end.
    ends_in_nose: bool,
}

impl Run {
    fn end(&self) -> Vec2 {
        self.start.along(self.heading, self.length)
    }

    /// Whether this run and the next could be a step of a slanted or round wall. Small circles have steps of 2 by 2.
    fn makes_step_with(&self, next: &Self) -> bool {
        self.length.min(next.length) == 1.0 || self.length + next.length <= 4.0
    }
}

/// The steps that lead away from a nose. The first arm begins with the side that was given, and the second with the other.
struct Stairs {
    arms: [SmallVec<[Run; MOST_RUNS]>; 2],
}

impl Stairs {
    fn runs(&self) -> usize {
        self.arms[0].len() + self.arms[1].len()
    }

    /// Returns the length of the longest run that is parallel to the first side and one step from it.
    fn longest_beside(&self) -> f64 {
        [self.arms[0].get(2), self.arms[1].get(1)]
            .into_iter()
            .flatten()
            .map(|run| run.length)
            .fold(0.0, f64::max)
    }

    /// Returns the unit vector along the wall from the first arm toward the second, as it lies nearest to the nose.
    /// Returns `None` if the unit vector `push` is square on to the wall.
    fn direction(&self, push: Vec2) -> Option<Vec2> {
        let notch = |arm: &[Run], steps: usize| arm[2 * steps.min((arm.len() - 1) / 2)].end();
        (0..MOST_RUNS.div_ceil(2))
            .map(|steps| notch(&self.arms[0], steps).to(notch(&self.arms[1], steps)))
            .find(|chord| chord.dot(push).abs() >= LEAST_GAIN)?
            .unit()
            .filter(|direction| direction.dot(push).abs() >= SQUARE_ON)
    }
}

impl Ground<'_> {
    /// Returns how a move goes on from a world point at which a wall with this `normal` stopped it. `push` is the unit
    /// vector along the move as it was asked for.
    pub fn deflection(
        &self,
        stop: Vec2,
        normal: Vec2,
        push: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Deflection, Interrupted> {
        let at = self.frame.in_cells(stop);
        // The character may be as near to another wall as to the one that stopped it, so the search is from its rim.
        let rim = at.along(normal, -(self.clearance.radius - STAND_OFF).max(0.0));
        let Some((cell, _)) = self.wall_ahead(rim, -normal, watchdog)? else { return Ok(Deflection::Slide) };
        let (_, away) = away_from(cell, at);
        watchdog.spend(8 * LONGEST_RUN as usize)?;
        let found = if away.x == 0.0 || away.y == 0.0 {
            self.along_side(at, cell, away, push)
        } else {
            self.round_nose(at, cell, away, push)
        };
        Ok(found.unwrap_or(Deflection::Slide))
    }

    /// Deflects a character at `at`, in cells, that touches the side of `cell` with this normal. Returns `None` if it
    /// slides as on a flat wall.
    fn along_side(&self, at: Vec2, cell: Cell, normal: Vec2, push: Vec2) -> Option<Deflection> {
        let middle = cell.centre().along(normal, 0.5);
        let mut ways = [normal.leftward(), -normal.leftward()]
            .map(|heading| self.run_from(middle.along(heading, -0.5), heading, normal));
        let distance = |way: &Run| at.to(way.end()).dot(way.heading);
        ways.shared_sort_by(|a, b| {
            b.ends_in_nose.cmp(&a.ends_in_nose).then(distance(a).total_cmp(&distance(b)))
        });
        let [ahead, behind] = ways;
        let stairs_at =
            |way: &Run| way.ends_in_nose.then(|| self.stairs_at(way.end(), normal, way.heading)).flatten();
        let stairs = stairs_at(&ahead)?;
        let length = stairs.arms[0][0].length;
        let climb = |speed: f64| self.sidestep(ahead.heading, distance(&ahead) + STAND_OFF, speed);

        if behind.ends_in_nose {
            // This may be the crown of a round wall, which is flat for up to about five times the length of the next step.
            let is_round = |stairs: &Stairs| {
                length <= 5.0 * stairs.longest_beside() + 4.0
                    && (stairs.runs() > MOST_RUNS || length <= stairs.runs() as f64 + 1.0)
            };
            let is_shed = push.dot(ahead.heading).abs() < CROWN_SPEED
                && distance(&behind) - distance(&ahead) > 2.0 * DEAD_CENTRE
                && is_round(&stairs)
                && is_round(&stairs_at(&behind)?);
            return is_shed.then(|| climb(CROWN_SPEED));
        }
        // A side that is far longer than its neighbours is a wall of its own.
        if length > 3.0 * stairs.longest_beside() + 1.0 {
            return None;
        }
        let Some(direction) = stairs.direction(push) else { return Some(Deflection::Stop) };
        let speed = speed(push, direction, normal, ahead.heading).filter(|_| direction.dot(push) > 0.0);
        speed.map(climb)
    }

    /// Deflects a character at `at`, in cells, that touches a corner of `cell` from the direction `normal`. Returns `None`
    /// if it slides as on a flat wall.
    fn round_nose(&self, at: Vec2, cell: Cell, normal: Vec2, push: Vec2) -> Option<Deflection> {
        let (first, second) = (Vec2::new(normal.x.signum(), 0.0), Vec2::new(0.0, normal.y.signum()));
        let nose = cell.centre().along(first, 0.5).along(second, 0.5);
        let Some(direction) = self.stairs_at(nose, first, second)?.direction(push) else {
            return Some(Deflection::Stop);
        };
        let turn = first.leftward().dot(second) * direction.dot(push).signum();
        let tangent = if turn > 0.0 { normal.leftward() } else { -normal.leftward() };
        let length = (TANGENT * at.distance(nose)).max(2.0 * STAND_OFF);
        speed(push, direction, normal, tangent).map(|speed| self.sidestep(tangent, length, speed))
    }

    fn sidestep(&self, direction: Vec2, cells: f64, speed: f64) -> Deflection {
        Deflection::Sidestep { direction, length: cells * self.frame.cell_size, speed }
    }

    /// Returns the steps on both sides of a nose whose sides have these normals. Returns `None` if it is a true corner.
    fn stairs_at(&self, nose: Vec2, first: Vec2, second: Vec2) -> Option<Stairs> {
        let sides = [self.run_from(nose, -second, first), self.run_from(nose, -first, second)];
        if sides.iter().any(|side| side.length == 0.0) || !sides[0].makes_step_with(&sides[1]) {
            return None;
        }
        let arms = sides.map(|side| {
            let next = |run: &Run| {
                // The runs that are parallel to the first must end in a notch, and the others in a nose.
                let is_parallel = run.normal == side.normal;
                if run.ends_in_nose == is_parallel || run.length == LONGEST_RUN {
                    return None;
                }
                let (heading, normal) =
                    if is_parallel { (run.normal, -run.heading) } else { (side.heading, side.normal) };
                Some(self.run_from(run.end(), heading, normal)).filter(|next| run.makes_step_with(next))
            };
            std::iter::successors(Some(side), next).take(MOST_RUNS).collect()
        });
        let stairs = Stairs { arms };
        // One step in a wall is a corner, unless it is the single cell that is cut from the corner of a small circle.
        let mut inner = stairs.arms.iter().flat_map(|arm| &arm[..arm.len() - 1]);
        let is_slanted = stairs.runs() > 4 || (stairs.runs() == 4 && inner.all(|run| run.length <= 2.0));
        is_slanted.then_some(stairs)
    }

    /// Follows the outline from a corner of a cell until it turns. The run has no length if no such outline starts there.
    fn run_from(&self, start: Vec2, heading: Vec2, normal: Vec2) -> Run {
        let mut run = Run { start, heading, normal, length: 0.0, ends_in_nose: false };
        while run.length < LONGEST_RUN {
            let is_open = |side: f64| {
                let centre = run.end().along(heading, 0.5).along(normal, side);
                self.frame.holds(centre) && self.enterable.is_open(Cell::holding(centre))
            };
            if !is_open(0.5) || is_open(-0.5) {
                return Run { ends_in_nose: is_open(0.5), ..run };
            }
            run.length += 1.0;
        }
        run
    }
}

/// Returns the fraction of its speed at which a character goes along `tangent`, to get over a step with this `normal` in a
/// wall that runs in `direction`. Returns `None` if it cannot. All are unit vectors.
fn speed(push: Vec2, direction: Vec2, normal: Vec2, tangent: Vec2) -> Option<f64> {
    let pace = push.dot(direction).abs();
    (push.dot(tangent) > 0.0 || -push.dot(normal) >= LEAST_PRESSURE).then(|| pace.max(push.dot(tangent)))
}
