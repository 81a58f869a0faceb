//! Points, shapes, and the mapping between world units and cells.
//!
//! [`Space`] takes a scene's points to the internal axes, as [`Vec3`] or, on flat ground, [`Vec2`]. A scene
//! is drawn with [`Geometry`] shapes, whose polygons [`find_self_crossing`] validates. A [`Frame`] places a
//! grid of [`Cell`]s in the world, and [`Geometry::for_each_span`] rasterises a shape onto it by scan lines.
//! Walk boxes have a [`Plan`] in place of a frame.

mod crossing;
mod frame;
mod rounding;
pub mod rtree;
mod shape;
mod space;
mod spans;

pub use crossing::{SelfCrossing, find_self_crossing};
pub use frame::{Cell, CellBox, EDGE_TOLERANCE, Frame, cells_to_cover, cells_within};
pub use rounding::f32_error;
pub use shape::{Extent, Geometry, edges};
pub use space::{Space, Vec3};

/// Where a scene's walk boxes lie in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub extent: Extent,
    /// Walk boxes have no cells, but their distance from walls is a fraction of this size, in world units.
    pub cell_size: f64,
}

/// A position or a vector, in world units, cells or lattice units as its use says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec2 {
    pub x: f64,
    pub y: f64,
}

impl Vec2 {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// Returns the Euclidean distance. Unlike `hypot`, it is rounded the same way on every platform.
    pub fn distance(self, other: Self) -> f64 {
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        (dx * dx + dy * dy).sqrt()
    }

    /// Returns this point moved by `distance` times `direction`.
    pub fn along(self, direction: Self, distance: f64) -> Self {
        Self::new(self.x + direction.x * distance, self.y + direction.y * distance)
    }

    /// Returns the vector from here to `other`.
    pub fn to(self, other: Self) -> Self {
        Self::new(other.x - self.x, other.y - self.y)
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn times(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }

    /// Returns this vector, shortened to a length if it is longer.
    pub fn at_most(self, length: f64) -> Self {
        if self.dot(self) > length * length { self.times(length / self.length()) } else { self }
    }

    /// Returns a positive number if `point` is to the left of the line from here to `toward`, with y upward,
    /// and zero exactly when it is on that line. The sign is exact (Shewchuk, 1997).
    pub fn side_of_line(self, toward: Self, point: Self) -> f64 {
        let coord = |point: Self| robust::Coord { x: point.x, y: point.y };
        robust::orient2d(coord(self), coord(toward), coord(point))
    }

    /// Returns this vector turned a quarter turn to its left, with y upward.
    pub fn leftward(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// Returns the turn to the left, in radians from -π to π, that points this vector the way of the other.
    pub fn angle_to(self, other: Self) -> f64 {
        libm::atan2(self.leftward().dot(other), self.dot(other))
    }

    /// Returns this vector turned to its left by an angle in radians.
    pub fn turned(self, angle: f64) -> Self {
        let (sine, cosine) = libm::sincos(angle);
        Self::new(self.x * cosine - self.y * sine, self.x * sine + self.y * cosine)
    }

    /// Returns this vector scaled to a length of 1, or `None` if it has no length.
    pub fn unit(self) -> Option<Self> {
        let length = self.length();
        (length > 0.0).then(|| Self::new(self.x / length, self.y / length))
    }

    /// Returns the point of the segment from `a` to `b` that is nearest to this one.
    pub fn nearest_on(self, a: Self, b: Self) -> Self {
        let way = a.to(b);
        match a.to(self).dot(way) {
            ..=0.0 => a,
            along if along >= way.dot(way) => b,
            along => a.along(way, along / way.dot(way)),
        }
    }

    /// Returns the nearest of `points`, or `None` if there are none. Ties go as in
    /// [`Self::compare_distances`].
    pub fn nearest_of(self, points: impl Iterator<Item = Self>) -> Option<Self> {
        points.min_by(|&a, &b| self.compare_distances(a, b))
    }

    /// Orders two points by their distance from this one. Ties go to the lower y, and then the lower x.
    pub fn compare_distances(self, a: Self, b: Self) -> std::cmp::Ordering {
        self.distance(a).total_cmp(&self.distance(b)).then(a.y.total_cmp(&b.y)).then(a.x.total_cmp(&b.x))
    }

    /// Returns this point with x and y swapped.
    pub fn transposed(self) -> Self {
        Self::new(self.y, self.x)
    }
}

impl std::ops::Neg for Vec2 {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}
