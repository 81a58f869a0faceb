//! Points in three dimensions, and which way is up.

use super::Vec2;
use crate::proto::Point;

/// A position or a vector in three dimensions. Unless its use says that it is in a scene's own axes, x and y
/// are level and z is up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec3 {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl Vec3 {
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    pub const fn above(plan: Vec2, z: f64) -> Self {
        Self::new(plan.x, plan.y, z)
    }

    /// Returns the point as seen from above, without its height.
    pub const fn plan(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    /// Returns the vector from here to `other`.
    pub fn to(self, other: Self) -> Self {
        Self::new(other.x - self.x, other.y - self.y, other.z - self.z)
    }

    /// Returns this point moved by `distance` times `direction`.
    pub fn along(self, direction: Self, distance: f64) -> Self {
        Self::above(self.plan().along(direction.plan(), distance), self.z + direction.z * distance)
    }

    pub fn length(self) -> f64 {
        (self.x * self.x + self.y * self.y + self.z * self.z).sqrt()
    }

    pub fn distance(self, other: Self) -> f64 {
        self.to(other).length()
    }

    /// Returns the point of the segment from `a` to `b` that is nearest to this one.
    pub fn nearest_on(self, a: Self, b: Self) -> Self {
        let (way, offset) = (a.to(b), a.to(self));
        let along = way.x * offset.x + way.y * offset.y + way.z * offset.z;
        if along <= 0.0 { a } else { a.along(way, (along / (way.length() * way.length())).min(1.0)) }
    }

    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// Returns this vector turned about x, then y, then z, by the right-hand rule.
    pub fn rotated(self, degrees: Self) -> Self {
        let (y, z) = turned(self.y, self.z, degrees.x);
        let (z, x) = turned(z, self.x, degrees.y);
        let (x, y) = turned(x, y, degrees.z);
        Self::new(x, y, z)
    }

    /// Orders two points by their distance from this one. Ties go to the lower y, then the lower x, and then
    /// the lower z.
    pub fn compare_distances(self, a: Self, b: Self) -> std::cmp::Ordering {
        let by_place = a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)).then(a.z.total_cmp(&b.z));
        self.distance(a).total_cmp(&self.distance(b)).then(by_place)
    }
}

/// Rotates a pair of coordinates, from the first axis toward the second. Quarter turns are exact, so that an
/// upright wall stays upright.
fn turned(first: f64, second: f64, degrees: f64) -> (f64, f64) {
    let (sine, cosine) = libm::sincos(degrees.rem_euclid(360.0).to_radians());
    let (sine, cosine) = if degrees % 90.0 == 0.0 { (sine.round(), cosine.round()) } else { (sine, cosine) };
    (first * cosine - second * sine, first * sine + second * cosine)
}

impl From<Vec2> for Vec3 {
    fn from(point: Vec2) -> Self {
        Self::above(point, 0.0)
    }
}

impl From<Vec3> for Vec2 {
    fn from(point: Vec3) -> Self {
        point.plan()
    }
}

/// The axes of a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The scene has two dimensions, and z is ignored.
    Flat,
    /// The internal axes are these with y and z exchanged, which is a mirror image.
    YUp,
    ZUp,
}

impl Space {
    /// Takes a point from the scene's axes to the internal ones, or back: it is the same exchange.
    #[inline]
    pub fn exchange(self, point: Vec3) -> Vec3 {
        match self {
            Self::Flat => point.plan().into(),
            Self::YUp => Vec3::new(point.x, point.z, point.y),
            Self::ZUp => point,
        }
    }

    /// Takes a point from the internal axes to the scene's, as a message.
    #[inline]
    pub fn message(self, point: Vec3) -> Point {
        let Vec3 { x, y, z } = self.exchange(point);
        Point { x, y, z }
    }
}
