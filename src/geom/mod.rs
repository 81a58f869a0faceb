//! Points, shapes, and the mapping between world units and cells.

mod crossing;
mod frame;
mod shape;
mod spans;

pub use crossing::{SelfCrossing, find_self_crossing};
pub use frame::{Cell, CellBox, EDGE_TOLERANCE, Frame, cells_to_cover, cells_within};
pub use shape::{Extent, Geometry};

/// A position, in world units or in cells as its use says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vec2 {
    pub x: f64,
    pub y: f64,
}

impl Vec2 {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// Unlike `hypot`, this is rounded the same way on every platform.
    pub fn distance(self, other: Self) -> f64 {
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        (dx * dx + dy * dy).sqrt()
    }

    /// This point moved by `distance` times `direction`.
    pub fn along(self, direction: Self, distance: f64) -> Self {
        Self::new(self.x + direction.x * distance, self.y + direction.y * distance)
    }

    /// The vector from here to `other`.
    pub fn to(self, other: Self) -> Self {
        Self::new(other.x - self.x, other.y - self.y)
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    /// Positive if `point` is to the left of the line from here to `toward`, with y upward, and zero
    /// exactly when it is on that line.
    pub fn side_of_line(self, toward: Self, point: Self) -> f64 {
        let coord = |point: Self| robust::Coord { x: point.x, y: point.y };
        robust::orient2d(coord(self), coord(toward), coord(point))
    }

    pub fn transposed(self) -> Self {
        Self::new(self.y, self.x)
    }
}
