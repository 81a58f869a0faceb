//! Pulls a smoothed stretch tight, by moving and cutting off its turns as far as they will go.

use super::Vertex;
use super::smooth::Smoother;
use crate::backend::STAND_OFF;
use crate::geom::Vec2;
use crate::surface::geometry::barrier::Ray;
use crate::surface::ground::Spot;
use crate::surface::spatial::raycast::CollisionFilter;
use crate::watchdog::{Interrupted, Watchdog};

const MOST_ROUNDS: usize = 6;
/// The farthest that a turn can move is found to within this many cells.
const PRECISION: f64 = STAND_OFF / 2.0;
/// One turn becomes two only if that saves this many cells.
const WORTH_A_TURN: f64 = 0.05;
/// A moved turn keeps this many cells more than the safe clearance. It is a little under where a move stops.
const MARGIN: f64 = 0.9 * STAND_OFF;
/// Later rounds keep less, or a leg that is tight at one turn could hold the next turn where it is.
const LATER_MARGIN: f64 = 0.6 * STAND_OFF;

impl Smoother<'_> {
    /// Shortens the route by moving and splitting the vertices between `first` and the last. Those two stay where
    /// they are.
    pub fn tighten(
        &self,
        vertices: &mut Vec<Vertex>,
        first: usize,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        for round in 0..MOST_ROUNDS {
            let margin = if round == 0 { MARGIN } else { LATER_MARGIN };
            let before = length(&vertices[first..]);
            let mut index = first + 1;
            while index + 1 < vertices.len() {
                for toward in [index + 1, index - 1] {
                    let turn = vertices[index].spot.at;
                    let aim = vertices[toward].spot.at;
                    self.replace_turn(
                        vertices,
                        index,
                        |share| [turn.along(turn.to(aim), share)],
                        (0.0, margin),
                        watchdog,
                    )?;
                }
                let [from, turn, to] = [index - 1, index, index + 1].map(|index| vertices[index].spot.at);
                let most = turn.distance(from).min(turn.distance(to));
                let cut = |share: f64| {
                    [from, to].map(|end| turn.along(turn.to(end), share * most / turn.distance(end)))
                };
                index += 1 + usize::from(
                    most > PRECISION
                        && self.replace_turn(vertices, index, cut, (WORTH_A_TURN, margin), watchdog)?,
                );
            }
            for index in first + 1..vertices.len() {
                // Turns that have moved are off the path of steps, so its length must rule out no shortcut.
                vertices[index].step_length = vertices[first].step_length;
            }
            self.prune(vertices, first, watchdog)?;
            if before - length(&vertices[first..]) < PRECISION {
                break;
            }
        }
        Ok(())
    }

    /// Replaces the turn at `index` with `points(share)`, for the greatest share from 0 to 1 that bisection finds
    /// legal and no costlier. It does so only if that saves more than `least` cells, and returns whether it did.
    fn replace_turn<const N: usize>(
        &self,
        vertices: &mut Vec<Vertex>,
        index: usize,
        points: impl Fn(f64) -> [Vec2; N],
        (least, margin): (f64, f64),
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let old: [Vertex; 3] = [vertices[index - 1], vertices[index], vertices[index + 1]];
        let span = points(0.0)[0].distance(points(1.0)[0]);
        let mut good = 0.0_f64;
        let mut bad = 1.0;
        let mut best = None;
        while (bad - good) * span > PRECISION {
            // Most turns are tight already, which the least move shows at once. Most others move only a little, so the
            // move grows eightfold until it fails, and bisection starts from there.
            let share = (PRECISION / span).max(8.0 * good).min(good.midpoint(bad));
            match self.through(old[0], points(share), old[2], margin, watchdog)? {
                Some(found) => (good, best) = (share, Some(found)),
                None if good == 0.0 => break,
                None => bad = share,
            }
        }
        let Some((turns, end)) = best else { return Ok(false) };
        let saving = length(&old) - length(&[&old[..1], &turns, &old[2..]].concat());
        if saving > least {
            vertices[index + 1..].iter_mut().for_each(|vertex| vertex.weight -= old[2].weight - end);
            vertices.splice(index..=index, turns);
        }
        Ok(saving > least)
    }

    /// Returns the vertices at some points, and the new weight at `to`, if the way through them is legal and no
    /// costlier.
    fn through<const N: usize>(
        &self,
        from: Vertex,
        points: [Vec2; N],
        to: Vertex,
        margin: f64,
        watchdog: &mut Watchdog,
    ) -> Result<Option<([Vertex; N], f64)>, Interrupted> {
        let (mut turns, mut last) = ([to; N], from);
        let wanted = self.ground.clearance().safe + margin;
        let filter = CollisionFilter::Safe(wanted);
        for (turn, at) in turns.iter_mut().zip(points) {
            let floor = self.ground.raycast(
                last.spot.floor,
                &Ray::new(last.spot.at, at),
                CollisionFilter::Nothing,
                |_, _, _| {},
            );
            let Ok(floor) = floor else { return Ok(None) };
            *turn = Vertex { spot: Spot { floor, at }, given: None, ..to };
            if !self.ground.has_room(turn.spot, wanted) {
                return Ok(None);
            }
            let Some(weight) = self.weighted_length(last.spot, *turn, filter, watchdog)? else {
                return Ok(None);
            };
            turn.weight = last.weight + weight;
            last = *turn;
        }
        let end = self.weighted_length(last.spot, to, filter, watchdog)?.map(|weight| last.weight + weight);
        Ok(end.filter(|&end| end <= to.weight).map(|end| (turns, end)))
    }
}

fn length(vertices: &[Vertex]) -> f64 {
    vertices.windows(2).map(|leg| leg[0].spot.at.distance(leg[1].spot.at)).sum()
}
