//! Pulls a smoothed stretch tight, by moving and cutting off its turns as far as they will go.

use super::Vertex;
use super::smooth::Smoother;
use crate::backend::{Movement, STAND_OFF};
use crate::geom::Vec2;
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
                for (toward, other) in [(index + 1, index - 1), (index - 1, index + 1)] {
                    let turn = vertices[index].spot.at;
                    let aim = vertices[toward].spot.at;
                    let pivot = Some(vertices[other].spot);
                    self.replace_turn(
                        vertices,
                        index,
                        (|share| [turn.along(turn.to(aim), share)], pivot),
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
                        && self.replace_turn(
                            vertices,
                            index,
                            (cut, None),
                            (WORTH_A_TURN, margin),
                            watchdog,
                        )?,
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
    /// The points lie on the old legs, so just one leg is new. It joins the first point to `pivot`, or else to the second.
    fn replace_turn<const N: usize>(
        &self,
        vertices: &mut Vec<Vertex>,
        index: usize,
        (points, pivot): (impl Fn(f64) -> [Vec2; N], Option<Spot>),
        (least, margin): (f64, f64),
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let old: [Vertex; 3] = [vertices[index - 1], vertices[index], vertices[index + 1]];
        let span = points(0.0)[0].distance(points(1.0)[0]);
        let saving = |share: f64| {
            let [from, turn, to] = old.map(|vertex| vertex.spot.at);
            let new = points(share);
            from.distance(turn) + turn.distance(to)
                - (from.distance(new[0]) + new[0].distance(new[N - 1]) + new[N - 1].distance(to))
        };
        if span <= PRECISION || saving(1.0) <= least {
            return Ok(false);
        }
        // The saving of a cut is in proportion to its share, so no smaller share need be tried.
        let shares = (least / saving(1.0), PRECISION / span);
        let mut best = None;
        // Where costs do not matter, the new leg alone nearly always decides, and the rest is cast just once.
        if !self.is_weighted {
            let is_clear =
                |share: f64| self.is_new_leg_clear(old[1].spot, (&points(share), pivot), margin, watchdog);
            let Some(share) = greatest_share(shares, is_clear)? else { return Ok(false) };
            best = self.through(old[0], points(share), old[2], margin, watchdog)?.map(|way| (share, way));
        }
        if best.is_none() {
            greatest_share(shares, |share| {
                let way = self.through(old[0], points(share), old[2], margin, watchdog)?;
                best = way.map(|way| (share, way)).or(best);
                Ok(way.is_some())
            })?;
        }
        let Some((_, (turns, end))) = best.filter(|&(share, _)| saving(share) > least) else {
            return Ok(false);
        };
        vertices[index + 1..].iter_mut().for_each(|vertex| vertex.weight -= old[2].weight - end);
        vertices.splice(index..=index, turns);
        Ok(true)
    }

    /// Whether the new leg of [`Self::replace_turn`] is legal. It is cast away from the old turn, since whatever stops it
    /// is most often near there.
    fn is_new_leg_clear(
        &self,
        turn: Spot,
        (points, pivot): (&[Vec2], Option<Spot>),
        margin: f64,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let wanted = self.ground.clearance().safe + margin;
        let mut cast = |from: Spot, at: Vec2, filter: CollisionFilter| {
            self.cast(from, (at, Movement::Walk), filter, watchdog).map(|leg| leg.map(|(end, _)| end))
        };
        let Some(start) = cast(turn, points[0], CollisionFilter::Nothing)? else { return Ok(false) };
        let aim = pivot.map_or(points[points.len() - 1], |pivot| pivot.at);
        let Some(end) = cast(start, aim, CollisionFilter::Safe(wanted))? else { return Ok(false) };
        let has_room = |spot: Spot| self.ground.has_room(spot, wanted);
        Ok(has_room(start) && pivot.map_or_else(|| has_room(end), |pivot| pivot.floor == end.floor))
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
            let leg = self.cast(last.spot, (at, to.movement), filter, watchdog)?;
            let Some((spot, weight)) = leg.filter(|&(spot, _)| self.ground.has_room(spot, wanted)) else {
                return Ok(None);
            };
            *turn = Vertex { spot, given: None, weight: last.weight + weight, ..to };
            last = *turn;
        }
        let end = self.weighted_length(last.spot, to, filter, watchdog)?.map(|weight| last.weight + weight);
        Ok(end.filter(|&end| end <= to.weight).map(|end| (turns, end)))
    }
}

/// Returns about the greatest share from `least` to 1 that `allows`, to within `precision`, or `None` if it refuses the least.
fn greatest_share(
    (least, precision): (f64, f64),
    mut allows: impl FnMut(f64) -> Result<bool, Interrupted>,
) -> Result<Option<f64>, Interrupted> {
    // Most turns are tight already, which the least move shows at once. Most others move only a little, so the move grows
    // eightfold until it fails, and bisection starts from there.
    let (mut good, mut bad) = (precision.min(0.5).max(least), 1.0);
    if !allows(good)? {
        return Ok(None);
    }
    while bad - good > precision {
        let share = (8.0 * good).min(good.midpoint(bad));
        *(if allows(share)? { &mut good } else { &mut bad }) = share;
    }
    Ok(Some(good))
}

fn length(vertices: &[Vertex]) -> f64 {
    vertices.windows(2).map(|leg| leg[0].spot.at.distance(leg[1].spot.at)).sum()
}
