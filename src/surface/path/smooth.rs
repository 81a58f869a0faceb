//! Drops the stops that a route can do without.

use super::Stop;
use crate::backend::Movement;
use crate::surface::geometry::barrier::Ray;
use crate::surface::geometry::convex::{HAIR, span};
use crate::surface::ground::{Ground, Spot};
use crate::surface::spatial::raycast::{Care, LEGAL};
use crate::watchdog::{Interrupted, Watchdog};

/// In cells. Beside a legal straight line there is a path of steps, but for passages too narrow for a cell's centre.
/// So where the cheapest path is longer by this much than open ground would make it, no line need be tried.
const LONGEST_DETOUR: f64 = 3.0;

/// A shortcut may be dearer by this share, for rounding.
const WEIGHT_TOLERANCE: f64 = 1e-12;

pub struct Smoother<'a> {
    pub ground: &'a Ground<'a>,
    /// Whether it matters which floors a leg crosses.
    pub is_priced: bool,
}

impl<'a> Smoother<'a> {
    pub fn new(ground: &'a Ground<'a>) -> Self {
        let rules = &ground.surface.rules;
        Self {
            ground,
            is_priced: rules.uniform_factor.is_none() || rules.can_slide || ground.has_surcharges(),
        }
    }

    /// `kept` is only memory to work in.
    pub fn smooth(
        &self,
        stops: &mut Vec<Stop>,
        kept: &mut Vec<Stop>,
        is_taut: bool,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        for index in 1..stops.len() {
            // The way between a given point and its centre may be a detour, and must rule nothing out.
            let sign = if stops[index - 1].given.or(stops[index].given).is_some() { -1.0 } else { 1.0 };
            stops[index].paces = stops[index - 1].paces + sign * self.paces(&stops[index - 1], &stops[index]);
        }
        if self.is_priced {
            for index in 1..stops.len() {
                let leg = self.weigh(stops[index - 1].spot, stops[index], Care::Nothing, watchdog)?;
                stops[index].weight = stops[index - 1].weight + leg.unwrap_or(0.0);
            }
        }
        kept.clear();
        kept.push(stops[0]);
        let mut first = 0;
        for stretch in stops[1..].chunk_by(|a, b| a.movement == b.movement && is_on_foot(a)) {
            let all = &stops[first..=first + stretch.len()];
            first += stretch.len();
            if is_on_foot(&stretch[0]) {
                let from = kept.len() - 1;
                self.pull(all, kept, watchdog)?;
                self.prune(kept, from, watchdog)?;
                if is_taut {
                    self.tighten(kept, from, watchdog)?;
                }
            } else {
                kept.extend_from_slice(stretch);
            }
        }
        std::mem::swap(stops, kept);
        Ok(())
    }

    /// The weighted length of a leg, if it is legal and is all of its own kind of movement. Where nothing is priced
    /// it is 0.
    #[inline(always)]
    pub fn weigh(
        &self,
        from: Spot,
        to: Stop,
        care: Care,
        watchdog: &mut Watchdog,
    ) -> Result<Option<f64>, Interrupted> {
        let (ground, ray) = (self.ground, Ray::new(from.at, to.spot.at));
        watchdog.spend(4 + ray.length as usize)?;
        if !self.is_priced {
            return Ok(ground
                .walk(from.floor, &ray, care, |_, _, _| {})
                .ok()
                .filter(|&floor| floor == to.spot.floor)
                .map(|_| 0.0));
        }
        let (mut weight, mut is_pure) = (0.0, true);
        let end = ground.walk(from.floor, &ray, care, |floor, enter, leave| {
            weight += (leave - enter) * ground.factor(floor);
            let is_crossed = leave - enter > HAIR && floor != to.spot.floor;
            is_pure &= !is_crossed || ground.slides(floor) == (to.movement == Movement::Slide);
        });
        Ok(((is_pure || care == Care::Nothing) && end.is_ok_and(|floor| floor == to.spot.floor))
            .then_some(weight))
    }

    /// The length of the steps between two stops on open ground.
    #[inline]
    fn paces(&self, from: &Stop, to: &Stop) -> f64 {
        let (way, rules) = (from.spot.at.to(to.spot.at), &self.ground.surface.rules);
        let (short, long) = span([way.x.abs(), way.y.abs()].into_iter());
        long + short * if rules.four_way { 1.0 } else { rules.diagonal_cost - 1.0 }
    }

    #[inline]
    fn may_see(&self, from: &Stop, to: &Stop) -> bool {
        self.is_priced || to.paces - from.paces <= self.paces(from, to) + LONGEST_DETOUR
    }

    /// The weight of the straight leg between two stops, if it will do in place of the route between them.
    #[inline]
    fn shortcut(&self, from: &Stop, to: &Stop, watchdog: &mut Watchdog) -> Result<Option<f64>, Interrupted> {
        if !self.may_see(from, to) {
            return Ok(None);
        }
        let allowed = to.weight - from.weight + WEIGHT_TOLERANCE * to.weight;
        Ok(self.weigh(from.spot, *to, LEGAL, watchdog)?.filter(|&weight| weight <= allowed))
    }

    /// From each stop that it keeps, it goes to a far one that it can see, found by halving.
    fn pull(&self, stops: &[Stop], kept: &mut Vec<Stop>, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let (mut anchor, last) = (0, stops.len() - 1);
        while anchor < last {
            let (mut seen, mut weight) = (anchor + 1, stops[anchor + 1].weight - stops[anchor].weight);
            // The farthest that it might see is tried first, since on open ground that is most often seen.
            let limit = seen + stops[seen..].partition_point(|stop| self.may_see(&stops[anchor], stop));
            let mut hidden = limit;
            while seen + 1 < hidden {
                let trial = if hidden == limit { limit - 1 } else { seen.midpoint(hidden) };
                match self.shortcut(&stops[anchor], &stops[trial], watchdog)? {
                    Some(found) => (seen, weight) = (trial, found),
                    None => hidden = trial,
                }
            }
            kept.push(Stop { weight: kept[kept.len() - 1].weight + weight, ..stops[seen] });
            anchor = seen;
        }
        Ok(())
    }

    /// Until no stop after `first` could be skipped.
    pub fn prune(
        &self,
        stops: &mut Vec<Stop>,
        first: usize,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let (mut count, mut saved) = (first + 1, 0.0);
        for index in first + 1..stops.len() {
            let mut stop = Stop { weight: stops[index].weight - saved, ..stops[index] };
            while count >= first + 2
                && let Some(weight) = self.shortcut(&stops[count - 2], &stop, watchdog)?
            {
                let gain = stop.weight - stops[count - 2].weight - weight;
                (stop.weight, saved, count) = (stop.weight - gain, saved + gain, count - 1);
            }
            stops[count] = stop;
            count += 1;
        }
        stops.truncate(count);
        Ok(())
    }
}

fn is_on_foot(stop: &Stop) -> bool {
    matches!(stop.movement, Movement::Walk | Movement::Slide)
}
