//! The one rule for how near a character may come to a barrier or an obstacle. Lengths are in cells.
//!
//! A point is legal if it is at least [`Clearance::legal`] from everything that is listed on its floor, and a straight walk
//! is legal if all its points are. Whatever footpath computes keeps the slightly greater [`Clearance::safe`], so that it is
//! still legal after a game has rounded it to 32-bit floats, walked along it and rounded again.

use super::barrier::Ray;
use super::convex::EPSILON;
use crate::geom::{Frame, Vec2};

/// A safe point is this many of the scene's rounding errors farther from a wall than a legal one need be.
const ROUNDINGS: f64 = 4.0;
/// A character with no radius still keeps this far from walls. The barriers of one wall can miss each other by half of it.
const LEAST_SAFE: f64 = 2e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clearance {
    /// The profile's radius.
    pub radius: f64,
    /// A nearer point is not legal. This is a little under the radius, and is never 0.
    pub legal: f64,
    /// Computed points keep this distance. It is no more than the radius, unless that is tiny, so an exact fit passes.
    pub safe: f64,
    /// Rounding to 32-bit floats moves a point of the scene by up to this much.
    pub rounding: f64,
}

impl Clearance {
    /// `radius` is in world units.
    pub fn new(radius: f64, frame: &Frame) -> Self {
        let (radius, rounding) = (radius / frame.cell_size, frame.f32_error());
        let safe = (radius - 2.0 * EPSILON).max(LEAST_SAFE + ROUNDINGS * rounding);
        let legal = (radius - 2.0 * EPSILON - ROUNDINGS * rounding).max(EPSILON);
        Self { radius, legal, safe, rounding }
    }

    /// Returns the clearance for a leg from a caller's point, which may be a rounded point of an earlier safe leg.
    pub fn onward_from_caller(&self) -> f64 {
        self.safe - (ROUNDINGS - 1.5) * self.rounding
    }

    /// Whether a stretch of a ray comes nearer than `wanted` to a segment. A ray with an end that is nearer already, but legal,
    /// need only come no nearer than that end.
    #[inline(always)]
    pub fn is_too_near(&self, ray: &Ray, stretch: (f64, f64), ends: [Vec2; 2], wanted: f64) -> bool {
        ray.distance_below(ends, stretch, wanted)
            .is_some_and(|distance| self.forbids(ray, distance, (ends, 0.0)))
    }

    /// Does the same as [`Self::is_too_near`] for a disc.
    #[inline(always)]
    pub fn is_too_near_disc(
        &self,
        ray: &Ray,
        stretch: (f64, f64),
        (middle, radius): (Vec2, f64),
        wanted: f64,
    ) -> bool {
        ray.point_distance_below(middle, stretch, wanted + radius)
            .is_some_and(|distance| self.forbids(ray, distance, ([middle; 2], radius)))
    }

    /// Whether a ray may not pass at `distance` from a segment that is `thickness` thick on every side, given that this is
    /// nearer than was wanted.
    #[inline(always)]
    fn forbids(&self, ray: &Ray, distance: f64, (ends, thickness): ([Vec2; 2], f64)) -> bool {
        let from = |point: Vec2| point.distance(point.nearest_on(ends[0], ends[1]));
        distance < self.legal + thickness || distance < from(ray.start).min(from(ray.end)) - 1e-9
    }
}
