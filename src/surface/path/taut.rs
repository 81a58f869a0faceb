//! Pulls a smoothed stretch tight, by moving and cutting off its turns as far as they will go.

use smallvec::SmallVec;

use super::Vertex;
use super::shift::Shift;
use super::smooth::Smoother;
use crate::backend::{Movement, STAND_OFF};
use crate::geom::Vec2;
use crate::surface::geometry::barrier::Ray;
use crate::surface::geometry::convex::EPSILON;
use crate::surface::ground::Spot;
use crate::surface::heightfield::FloorId;
use crate::surface::spatial::raycast::CollisionFilter;
use crate::watchdog::{Interrupted, Watchdog};

const MOST_ROUNDS: usize = 6;
/// The farthest that a turn can move is found to within this many cells.
const PRECISION: f64 = STAND_OFF / 2.0;
/// A turn moves only if that saves this many cells.
const LEAST_SAVING: f64 = PRECISION / 2.0;
/// One turn becomes two only if that saves this many cells.
const WORTH_A_TURN: f64 = 0.05;
/// A moved turn keeps this many cells more than the safe clearance. It is a little under where a move stops.
const MARGIN: f64 = 0.9 * STAND_OFF;
/// Later rounds keep less, or a leg that is tight at one turn could hold the next turn where it is.
const LATER_MARGIN: f64 = 0.6 * STAND_OFF;

/// A shift makes one turn or two.
type Turns<T> = SmallVec<[T; 2]>;
/// This is a spot on a route, with the [`Vertex::weight`] there.
type WeightedSpot = (Spot, f64);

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
                    let shift =
                        Shift::slide(vertices[index].spot, vertices[toward].spot.at, vertices[other].spot);
                    self.shift_turn(vertices, (index, shift), (LEAST_SAVING, margin), watchdog)?;
                }
                let [from, to] = [index - 1, index + 1].map(|index| vertices[index].spot.at);
                let is_cut = match Shift::cut(vertices[index].spot, [from, to]) {
                    Some(cut) => self.shift_turn(vertices, (index, cut), (WORTH_A_TURN, margin), watchdog)?,
                    None => false,
                };
                index += 1 + usize::from(is_cut);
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

    /// Shifts the turn at `index` as far as is legal and no costlier. It does so only if that saves more than `least` cells, and
    /// returns whether it did.
    fn shift_turn(
        &self,
        vertices: &mut Vec<Vertex>,
        (index, shift): (usize, Shift),
        (least, margin): (f64, f64),
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let [from, to] = [vertices[index - 1], vertices[index + 1]];
        let wanted = self.ground.clearance().safe + margin;
        let turn_at = |spot: Spot, weight: f64| Vertex { spot, given: None, weight, ..to };
        let is_worth_it = |share: f64| share * shift.span() > PRECISION && shift.saving(share) > least;
        let mut most = 1.0;
        // Where costs do not matter, the corners that stop the new leg nearly always say how far it can go.
        if !self.is_weighted && is_worth_it(most) {
            most = self.share_clear_of(shift.turn.floor, (&shift, most), wanted);
            while is_worth_it(most) {
                let mut stop = None;
                if let Some(spots) = self.cast_new_leg((&shift, most), wanted, &mut stop, watchdog)? {
                    vertices.splice(index..=index, spots.into_iter().map(|spot| turn_at(spot, 0.0)));
                    return Ok(true);
                }
                match stop.map(|floor| self.share_clear_of(floor, (&shift, most), wanted)) {
                    Some(share) if share < most => most = share,
                    _ => break,
                }
            }
        }
        if !is_worth_it(most) {
            return Ok(false);
        }
        // The saving of a cut is in proportion to its share, so no smaller share need be tried.
        let (smallest, mut best) =
            (if shift.pivot.is_some() { 0.0 } else { least / shift.saving(1.0) }, None);
        bisect((smallest, most), PRECISION / shift.span(), |share| {
            let way = self.through(from, &shift.leg(share)[..shift.turn_count()], to, wanted, watchdog)?;
            let is_allowed = way.is_some();
            best = way.map(|way| (share, way)).or(best.take());
            Ok(is_allowed)
        })?;
        let Some((_, (turns, end))) = best.filter(|&(share, _)| shift.saving(share) > least) else {
            return Ok(false);
        };
        vertices[index + 1..].iter_mut().for_each(|vertex| vertex.weight -= to.weight - end);
        vertices.splice(index..=index, turns.into_iter().map(|(spot, weight)| turn_at(spot, weight)));
        Ok(true)
    }

    /// Returns the greatest share up to `most` at which a shift has kept `wanted` cells from the corners that a floor lists.
    fn share_clear_of(&self, floor: FloorId, (shift, mut most): (&Shift, f64), wanted: f64) -> f64 {
        let mut clear =
            |corner: Vec2, radius: f64| most = shift.share_touching(corner, radius + wanted + EPSILON, most);
        let (tile, own) = self.ground.floors.get(floor);
        tile.barriers.near(own.list).flat_map(|barrier| barrier.ends).for_each(|end| clear(end, 0.0));
        self.ground.obstacles.iter().for_each(|obstacles| obstacles.for_each_corner(floor, &mut clear));
        most
    }

    /// Returns the new turns of a shift, if its new leg is legal. If a floor stops that leg, this leaves it in `stop`. The leg is
    /// cast away from the old turn, since whatever stops it is most often near there.
    fn cast_new_leg(
        &self,
        (shift, share): (&Shift, f64),
        wanted: f64,
        stop: &mut Option<FloorId>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Turns<Spot>>, Interrupted> {
        let (ground, leg, mut turns) = (self.ground, shift.leg(share), Turns::new());
        for &at in &leg[..shift.turn_count()] {
            let on_old_leg =
                self.cast(shift.turn, (at, Movement::Walk), CollisionFilter::Nothing, watchdog)?;
            let Some((spot, _)) = on_old_leg else { return Ok(None) };
            turns.push(spot);
        }
        let (ray, far_end) = (Ray::new(leg[0], leg[1]), shift.pivot.unwrap_or(turns[turns.len() - 1]));
        watchdog.spend(64 + ray.length as usize)?;
        let end =
            ground.raycast_noting_stop(turns[0].floor, (&ray, CollisionFilter::Safe(wanted)), |_| {}, stop);
        let is_legal = end.is_ok_and(|floor| floor == far_end.floor)
            && turns.iter().all(|&turn| ground.has_room(turn, wanted));
        Ok(is_legal.then_some(turns))
    }

    /// Returns the spot and the weight at each of some points, and the new weight at `to`, if the way through them is legal and no
    /// costlier.
    fn through(
        &self,
        from: Vertex,
        points: &[Vec2],
        to: Vertex,
        wanted: f64,
        watchdog: &mut Watchdog,
    ) -> Result<Option<(Turns<WeightedSpot>, f64)>, Interrupted> {
        let (mut turns, mut last) = (Turns::new(), (from.spot, from.weight));
        for (index, &at) in points.iter().chain([&to.spot.at]).enumerate() {
            let leg = self.cast(last.0, (at, to.movement), CollisionFilter::Safe(wanted), watchdog)?;
            let is_turn = index < points.len();
            let fits = |spot: Spot| {
                if is_turn { self.ground.has_room(spot, wanted) } else { spot.floor == to.spot.floor }
            };
            let Some((spot, weight)) = leg.filter(|&(spot, _)| fits(spot)) else { return Ok(None) };
            last = (spot, last.1 + weight);
            turns.extend(is_turn.then_some(last));
        }
        Ok((last.1 <= to.weight).then_some((turns, last.1)))
    }
}

/// Tries shares from `least` to `most`, so as to find the greatest that `allows` to within `precision`. `least` must be
/// below `most`.
fn bisect(
    (least, most): (f64, f64),
    precision: f64,
    mut allows: impl FnMut(f64) -> Result<bool, Interrupted>,
) -> Result<(), Interrupted> {
    // Most turns are tight already, which the least move shows at once. Most others move only a little, so the move grows
    // eightfold until it fails, and bisection starts from there.
    let (mut good, mut bad, mut share) = (0.0, most, precision.min(0.5 * most).max(least));
    loop {
        *(if allows(share)? { &mut good } else { &mut bad }) = share;
        if good == 0.0 || bad - good <= precision {
            return Ok(());
        }
        share = (8.0 * good).min(good.midpoint(bad));
    }
}

fn length(vertices: &[Vertex]) -> f64 {
    vertices.windows(2).map(|leg| leg[0].spot.at.distance(leg[1].spot.at)).sum()
}
