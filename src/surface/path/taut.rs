//! Pulls a smoothed stretch tight, by moving and cutting off its turns as far as they will go.

use super::Stop;
use super::smooth::Smoother;
use crate::backend::STAND_OFF;
use crate::geom::Vec2;
use crate::surface::geometry::barrier::Ray;
use crate::surface::ground::Spot;
use crate::surface::spatial::raycast::Care;
use crate::watchdog::{Interrupted, Watchdog};

const MOST_ROUNDS: usize = 6;
/// In cells: how exactly the farthest that a turn can go is found.
const PRECISION: f64 = STAND_OFF / 2.0;
/// In cells. One turn becomes two only if that saves this much.
const WORTH_A_TURN: f64 = 0.05;
/// A little under where a move stops, so that a route from there can be tightened too.
const CARE: Care = Care::Legal(0.9 * STAND_OFF);

impl Smoother<'_> {
    /// The stops between `first` and the last may move.
    pub fn tighten(
        &self,
        stops: &mut Vec<Stop>,
        first: usize,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        for _ in 0..MOST_ROUNDS {
            let (before, mut index) = (length(&stops[first..]), first + 1);
            while index + 1 < stops.len() {
                for toward in [index + 1, index - 1] {
                    let (turn, aim) = (stops[index].spot.at, stops[toward].spot.at);
                    self.replace_turn(
                        stops,
                        index,
                        |share| [turn.along(turn.to(aim), share)],
                        0.0,
                        watchdog,
                    )?;
                }
                let [from, turn, to] = [index - 1, index, index + 1].map(|index| stops[index].spot.at);
                let most = turn.distance(from).min(turn.distance(to));
                let cut = |share: f64| {
                    [from, to].map(|end| turn.along(turn.to(end), share * most / turn.distance(end)))
                };
                index += 1 + usize::from(
                    most > PRECISION && self.replace_turn(stops, index, cut, WORTH_A_TURN, watchdog)?,
                );
            }
            for index in first + 1..stops.len() {
                // Turns that have moved are no longer on the path of steps, so none is ruled out by its paces.
                stops[index].paces = stops[first].paces;
            }
            self.prune(stops, first, watchdog)?;
            if before - length(&stops[first..]) < PRECISION {
                break;
            }
        }
        Ok(())
    }

    /// Puts in a turn's place the points of the greatest share, from 0 to 1, that will do and saves `least`.
    fn replace_turn<const N: usize>(
        &self,
        stops: &mut Vec<Stop>,
        index: usize,
        points: impl Fn(f64) -> [Vec2; N],
        least: f64,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let old: [Stop; 3] = [stops[index - 1], stops[index], stops[index + 1]];
        let span = points(0.0)[0].distance(points(1.0)[0]);
        let (mut good, mut bad, mut best) = (0.0, 1.0, None);
        while (bad - good) * span > PRECISION {
            // Most turns are tight already, which the least move shows at once.
            let share = if good == 0.0 { (PRECISION / span).min(0.5) } else { good.midpoint(bad) };
            match self.through(old[0], points(share), old[2], watchdog)? {
                Some(found) => (good, best) = (share, Some(found)),
                None if good == 0.0 => break,
                None => bad = share,
            }
        }
        let Some((turns, end)) = best else { return Ok(false) };
        let saving = length(&old) - length(&[&old[..1], &turns, &old[2..]].concat());
        if saving > least {
            stops[index + 1..].iter_mut().for_each(|stop| stop.weight -= old[2].weight - end);
            stops.splice(index..=index, turns);
        }
        Ok(saving > least)
    }

    /// The stops at some points, and the weight at `to`, if the way through them is legal and no dearer.
    fn through<const N: usize>(
        &self,
        from: Stop,
        points: [Vec2; N],
        to: Stop,
        watchdog: &mut Watchdog,
    ) -> Result<Option<([Stop; N], f64)>, Interrupted> {
        let (mut turns, mut last) = ([to; N], from);
        for (turn, at) in turns.iter_mut().zip(points) {
            let floor =
                self.ground.walk(last.spot.floor, &Ray::new(last.spot.at, at), Care::Nothing, |_, _, _| {});
            let Ok(floor) = floor else { return Ok(None) };
            *turn = Stop { spot: Spot { floor, at }, given: None, ..to };
            let Some(weight) = self.weigh(last.spot, *turn, CARE, watchdog)? else { return Ok(None) };
            turn.weight = last.weight + weight;
            last = *turn;
        }
        let end = self.weigh(last.spot, to, CARE, watchdog)?.map(|weight| last.weight + weight);
        Ok(end.filter(|&end| end <= to.weight).map(|end| (turns, end)))
    }
}

fn length(stops: &[Stop]) -> f64 {
    stops.windows(2).map(|leg| leg[0].spot.at.distance(leg[1].spot.at)).sum()
}
