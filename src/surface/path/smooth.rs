//! Drops the vertices that a route can do without, by line of sight.

use super::Vertex;
use crate::backend::{Movement, STAND_OFF};
use crate::geom::Vec2;
use crate::surface::geometry::barrier::Ray;
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::FloorId;
use crate::surface::search::links::octile_length;
use crate::surface::spatial::raycast::CollisionFilter;
use crate::surface::tiles::traverse::Stride;
use crate::watchdog::{Interrupted, Watchdog};

/// No straight line is tried where the cheapest path is this many cells longer than open ground would make it. Beside
/// a legal line there is always a path of steps, but for passages too narrow for a cell's centre.
const LONGEST_DETOUR: f64 = 3.0;

/// No step is longer than this, in cells, even if a diagonal counts as two.
const LONGEST_STEP: f64 = 2.0;

/// A shortcut may be costlier by this share, for rounding.
const WEIGHT_TOLERANCE: f64 = 1e-12;

pub struct Smoother<'a> {
    pub ground: &'a Ground<'a>,
    /// Whether it matters which floors a leg crosses, because they differ in cost or some slide.
    pub is_weighted: bool,
}

impl<'a> Smoother<'a> {
    pub fn new(ground: &'a Ground<'a>) -> Self {
        let rules = &ground.surface.rules;
        Self {
            ground,
            is_weighted: rules.uniform_factor.is_none() || rules.can_slide || ground.has_surcharges(),
        }
    }

    /// Smooths each stretch that is walked or slid, and leaves the ends of jumps and links alone. `kept` is scratch.
    pub fn smooth(
        &self,
        vertices: &mut Vec<Vertex>,
        kept: &mut Vec<Vertex>,
        is_taut: bool,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        for index in 1..vertices.len() {
            vertices[index].step_length = self.after(&vertices[index - 1], vertices[index]).step_length;
        }
        if self.is_weighted {
            for index in 1..vertices.len() {
                let (from, to) = (vertices[index - 1], vertices[index]);
                let leg =
                    match to.is_over_one_terrain && from.given.is_none() && !self.ground.has_surcharges() {
                        true => Some(from.spot.at.distance(to.spot.at) * self.ground.factor(to.spot.floor)),
                        false => self.weighted_length(from.spot, to, CollisionFilter::Nothing, watchdog)?,
                    };
                vertices[index].weight = from.weight + leg.unwrap_or(0.0);
            }
        }
        kept.clear();
        kept.push(vertices[0]);
        let mut first = 0;
        for stretch in vertices[1..].chunk_by(|a, b| a.movement == b.movement && a.is_on_foot()) {
            let all = &vertices[first..=first + stretch.len()];
            first += stretch.len();
            if stretch[0].is_on_foot() {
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
        std::mem::swap(vertices, kept);
        Ok(())
    }

    /// Returns the weighted length of a leg, or 0 if the smoother is not weighted. Returns `None` if `filter` stops
    /// the leg, or if it mixes walking and sliding, which [`CollisionFilter::Nothing`] allows.
    #[inline(always)]
    pub fn weighted_length(
        &self,
        from: Spot,
        to: Vertex,
        filter: CollisionFilter,
        watchdog: &mut Watchdog,
    ) -> Result<Option<f64>, Interrupted> {
        let leg = self.cast(from, (to.spot.at, to.movement), filter, watchdog)?;
        Ok(leg.filter(|&(end, _)| end.floor == to.spot.floor).map(|(_, weight)| weight))
    }

    /// Does the same as [`Self::weighted_length`] for a leg to a position whose floor is not known, and also returns the
    /// spot at which the leg ends.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn cast(
        &self,
        from: Spot,
        (at, movement): (Vec2, Movement),
        filter: CollisionFilter,
        watchdog: &mut Watchdog,
    ) -> Result<Option<(Spot, f64)>, Interrupted> {
        let ground = self.ground;
        let ray = Ray::new(from.at, at);
        watchdog.spend(4 + ray.length as usize)?;
        ground.floors.prefetch_leg(from.at, at, ray.length);
        if !self.is_weighted {
            let end = ground.floor_at_end(from.floor, &ray, filter);
            return Ok(end.map(|floor| (Spot { floor, at }, 0.0)));
        }
        let mut weight = 0.0;
        // Only the floor that the leg ends on may be of the other kind, so only the first such floor need be known.
        let mut first_odd = None;
        let end =
            ground.raycast(from.floor, &ray, filter, |Stride { floor, record, enter, leave, .. }| {
                let terrain = ground.surface.rules.terrains.of(record.terrain);
                weight += (leave - enter)
                    * if ground.may_have_surcharge(floor) { ground.factor(floor) } else { terrain.factor };
                let is_odd = leave - enter > STAND_OFF && terrain.slides != (movement == Movement::Slide);
                first_odd = first_odd.or(is_odd.then_some(floor));
            });
        let is_pure =
            |&end: &FloorId| filter == CollisionFilter::Nothing || first_odd.is_none_or(|odd| odd == end);
        Ok(end.ok().filter(is_pure).map(|floor| (Spot { floor, at }, weight)))
    }

    /// Returns a vertex with the [`Vertex::step_length`] that it has after another.
    #[inline]
    pub fn after(&self, before: &Vertex, vertex: Vertex) -> Vertex {
        // The way between a given point and its centre may be a detour, and must rule nothing out. A start that has passed its
        // centre may still be a step from the path.
        let length = self.octile_length(before, &vertex);
        let forgiven =
            if vertex.is_joining { length } else { before.given.map_or(0.0, |_| length.min(LONGEST_STEP)) };
        Vertex { step_length: before.step_length + length - 2.0 * forgiven, ..vertex }
    }

    /// Returns the length in cells that the steps between two vertices would have on open ground.
    #[inline]
    fn octile_length(&self, from: &Vertex, to: &Vertex) -> f64 {
        octile_length(&self.ground.surface.rules, from.spot.at.to(to.spot.at))
    }

    /// Whether a straight line between two vertices is worth trying. See [`LONGEST_DETOUR`].
    #[inline]
    pub fn may_see(&self, from: &Vertex, to: &Vertex) -> bool {
        self.is_weighted || to.step_length - from.step_length <= self.octile_length(from, to) + LONGEST_DETOUR
    }

    /// Returns the weight of the straight leg between two vertices, if it is legal and no costlier than the route
    /// between them.
    #[inline]
    pub fn shortcut(
        &self,
        from: &Vertex,
        to: &Vertex,
        watchdog: &mut Watchdog,
    ) -> Result<Option<f64>, Interrupted> {
        if !self.may_see(from, to) {
            return Ok(None);
        }
        let allowed = to.weight - from.weight + WEIGHT_TOLERANCE * to.weight;
        let clearance = self.ground.clearance();
        let wanted = if from.given.is_some() { clearance.onward_from_caller() } else { clearance.safe };
        Ok(self
            .weighted_length(from.spot, *to, CollisionFilter::Safe(wanted), watchdog)?
            .filter(|&weight| weight <= allowed))
    }

    /// Appends to `kept` the vertices after the first that the route still needs. From each, it goes to a far one
    /// that is in sight, which it finds by bisection.
    fn pull(
        &self,
        vertices: &[Vertex],
        kept: &mut Vec<Vertex>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let mut anchor = 0;
        let last = vertices.len() - 1;
        while anchor < last {
            let mut seen = anchor + 1;
            let mut weight = vertices[anchor + 1].weight - vertices[anchor].weight;
            // The farthest vertex that might be in sight is tried first, since on open ground it most often is.
            let limit =
                seen + vertices[seen..].partition_point(|vertex| self.may_see(&vertices[anchor], vertex));
            let mut hidden = limit;
            while seen + 1 < hidden {
                let trial = if hidden == limit { limit - 1 } else { seen.midpoint(hidden) };
                match self.shortcut(&vertices[anchor], &vertices[trial], watchdog)? {
                    Some(found) => (seen, weight) = (trial, found),
                    None => hidden = trial,
                }
            }
            kept.push(Vertex { weight: kept[kept.len() - 1].weight + weight, ..vertices[seen] });
            anchor = seen;
        }
        Ok(())
    }

    /// Removes vertices after `first` for as long as a shortcut can skip one.
    pub fn prune(
        &self,
        vertices: &mut Vec<Vertex>,
        first: usize,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let mut count = first + 1;
        let mut saved = 0.0;
        for index in first + 1..vertices.len() {
            let mut vertex = Vertex { weight: vertices[index].weight - saved, ..vertices[index] };
            while count >= first + 2
                && let Some(weight) = self.shortcut(&vertices[count - 2], &vertex, watchdog)?
            {
                let gain = vertex.weight - vertices[count - 2].weight - weight;
                (vertex.weight, saved, count) = (vertex.weight - gain, saved + gain, count - 1);
            }
            vertices[count] = vertex;
            count += 1;
        }
        vertices.truncate(count);
        Ok(())
    }
}
