//! Integer coordinates, on which every orientation test is exact.

use std::ops::Sub;

use crate::backend::STAND_OFF;
use crate::geom::{Extent, Plan, Vec2, Vec3};

/// The scene's longer side spans at most this many lattice units, and the scale is the finest that keeps to
/// the limits. Two differences of coordinates then multiply within 63 bits, even with a radius added.
const MOST_LATTICE_UNITS: f64 = 1e9;
/// No point of the scene is more lattice units than this from the world's zero. A double holds every integer
/// up to here with room to spare, so a point survives conversion to world units and back.
const LARGEST_COORDINATE: f64 = 1e14;
/// The clearance is at least this many lattice units, since a smaller one would be lost in rounding.
const LEAST_CLEARANCE: f64 = 16.0;
/// The margin is this many times the most that rounding to 32-bit floats can move a point, because a character that
/// follows a leg is rounded again at every tick.
const MARGIN_ROUNDINGS: f64 = 8.0;

/// A point of the lattice, or the vector between two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LatticePoint {
    pub x: i32,
    pub y: i32,
}

impl LatticePoint {
    /// Rounds a point that is in lattice units.
    pub fn nearest_to(point: Vec2) -> Self {
        Self { x: point.x.round() as i32, y: point.y.round() as i32 }
    }

    #[inline]
    pub fn as_vec2(self) -> Vec2 {
        Vec2::new(self.x.into(), self.y.into())
    }

    /// Returns a number that sorts as the points do, and is quicker to compare.
    #[inline]
    pub fn rank(self) -> i64 {
        (i64::from(self.x) << 32) + i64::from(self.y)
    }

    /// Returns the cross product, which is positive if `other` points to the left of this vector, with y
    /// upward.
    #[inline]
    pub fn cross(self, other: Self) -> i64 {
        i64::from(self.x) * i64::from(other.y) - i64::from(self.y) * i64::from(other.x)
    }

    #[inline]
    pub fn dot(self, other: Self) -> i64 {
        i64::from(self.x) * i64::from(other.x) + i64::from(self.y) * i64::from(other.y)
    }

    /// Returns a positive number if `point` is to the left of the line from here to `toward`, and zero if it
    /// is on that line.
    #[inline]
    pub fn side_of_line(self, toward: Self, point: Self) -> i64 {
        (toward - self).cross(point - self)
    }

    #[inline]
    pub fn distance(self, other: Self) -> f64 {
        self.as_vec2().distance(other.as_vec2())
    }

    /// Whether this point is on the segment from `a` to `b`, ends included.
    pub fn is_on(self, a: Self, b: Self) -> bool {
        a.side_of_line(b, self) == 0 && (a - self).dot(b - self) <= 0
    }
}

impl Sub for LatticePoint {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

/// The mapping between world units and lattice units. A lattice unit is a power of ten in world units, so
/// coordinates that are written in decimals lie on the lattice exactly.
#[derive(Clone, Debug)]
pub struct Lattice {
    /// A world unit is this many lattice units.
    pub scale: f64,
    /// The lattice's zero is the middle of the scene, which is this many lattice units from the world's zero.
    origin: Vec2,
    /// No ground lies outside these bounds, which are in lattice units.
    pub extent: Extent,
    /// A computed point is set this many lattice units from a wall.
    pub clearance: f64,
    /// Rounding to 32-bit floats, and then to the lattice, moves a point by at most this many lattice units.
    pub f32_error: f64,
    /// Computed points and legs keep at least this many lattice units from every wall, where there is room. It is more
    /// than [`Self::f32_error`], and at most half the clearance.
    pub margin: f64,
}

impl Lattice {
    pub fn new(plan: &Plan) -> Self {
        let Extent { low, high } = plan.extent;
        let farthest = [low.x, low.y, high.x, high.y].into_iter().map(f64::abs).fold(0.0, f64::max);
        let mut scale = 1e15;
        while plan.extent.longer_side() * scale > MOST_LATTICE_UNITS || farthest * scale > LARGEST_COORDINATE
        {
            scale /= 10.0;
        }
        let origin =
            Vec2::new((low.x.midpoint(high.x) * scale).round(), (low.y.midpoint(high.y) * scale).round());
        let clearance = (plan.cell_size * STAND_OFF * scale).clamp(LEAST_CLEARANCE, MOST_LATTICE_UNITS);
        let f32_error = plan.extent.f32_error(plan.cell_size) * plan.cell_size * scale + 1.0;
        let margin = (MARGIN_ROUNDINGS * f32_error).min(clearance / 2.0);
        let unbounded = Self { scale, origin, extent: Extent::EMPTY, clearance, f32_error, margin };
        let [low, high] =
            [low, high].map(|corner| LatticePoint::nearest_to(unbounded.to_lattice(corner)).as_vec2());
        Self { extent: Extent { low, high }, ..unbounded }
    }

    /// Converts a point from world units to lattice units, without rounding it.
    #[inline]
    pub fn to_lattice(&self, point: Vec2) -> Vec2 {
        Vec2::new(point.x * self.scale - self.origin.x, point.y * self.scale - self.origin.y)
    }

    #[inline]
    pub fn to_world(&self, at: LatticePoint) -> Vec2 {
        Vec2::new(
            (f64::from(at.x) + self.origin.x) / self.scale,
            (f64::from(at.y) + self.origin.y) / self.scale,
        )
    }

    /// Returns the point as it comes back from a game that holds it as 32-bit floats. So far from zero that no margin
    /// allows for that, it returns the point itself.
    pub fn as_f32(&self, at: LatticePoint) -> LatticePoint {
        let rounded = self.to_lattice(Vec3::from(self.to_world(at)).as_f32().plan());
        if rounded.distance(at.as_vec2()) <= self.f32_error { LatticePoint::nearest_to(rounded) } else { at }
    }

    /// Rounds a point that is in lattice units. Returns `None` if it is so far outside the scene that
    /// arithmetic on it might overflow.
    #[inline]
    pub fn checked_round(point: Vec2) -> Option<LatticePoint> {
        (point.x.abs().max(point.y.abs()) <= 0.75 * MOST_LATTICE_UNITS)
            .then(|| LatticePoint::nearest_to(point))
    }

    /// Rounds a point that is in lattice units. If it is too far out for [`Self::checked_round`], returns the
    /// last point in range on the line to it from `from`.
    pub fn clamped_toward(from: LatticePoint, point: Vec2) -> LatticePoint {
        Self::checked_round(point).unwrap_or_else(|| {
            let delta = from.as_vec2().to(point);
            let fraction = |start: i32, delta: f64| {
                ((0.75 * MOST_LATTICE_UNITS).copysign(delta) - f64::from(start)) / delta
            };
            LatticePoint::nearest_to(
                from.as_vec2().along(delta, fraction(from.x, delta.x).min(fraction(from.y, delta.y))),
            )
        })
    }
}
