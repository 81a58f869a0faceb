//! Points, shapes, and the mapping between world units and cells.

mod crossing;
mod frame;
mod shape;
mod spans;

pub use crossing::{SelfCrossing, find_self_crossing};
pub use frame::{Cell, CellBox, Frame, cells_to_cover, cells_within};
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

    pub fn transposed(self) -> Self {
        Self::new(self.y, self.x)
    }
}
