//! How far a point moves when a game holds it as 32-bit floats, as game engines do.
//!
//! Every point and leg that footpath computes must stay legal after that rounding. The error grows with the distance from
//! zero, so a small scene near zero needs almost no margin for it.

use std::f64::consts::SQRT_2;

use super::{Extent, Frame, Vec2, Vec3};

/// The promise holds for coordinates up to this many cells from zero. Farther out, the margin grows no more.
const FARTHEST_CELLS: f64 = 10_000.0;

/// Returns the most that rounding can change a coordinate that is up to `farthest` from zero, in cells. It is under a
/// thousandth of a cell.
pub fn f32_error(farthest: f64, cell_size: f64) -> f64 {
    (farthest.abs() / cell_size).min(FARTHEST_CELLS) * f64::from(f32::EPSILON) / 2.0
}

impl Vec3 {
    /// Returns the point as a game holds it.
    pub fn as_f32(self) -> Self {
        let [x, y, z] = [self.x, self.y, self.z].map(|value| f64::from(value as f32));
        Self::new(x, y, z)
    }
}

impl Extent {
    /// Returns the farthest that rounding both its coordinates can move a point of this box, in cells.
    pub fn f32_error(self, cell_size: f64) -> f64 {
        let Self { low, high } = self;
        let farthest = [low.x, low.y, high.x, high.y].into_iter().map(f64::abs).fold(0.0, f64::max);
        SQRT_2 * f32_error(farthest, cell_size)
    }
}

impl Frame {
    /// Returns the farthest that rounding both its coordinates can move a point of the grid, in cells.
    pub fn f32_error(&self) -> f64 {
        let high = self.in_world(Vec2::new(self.columns.into(), self.rows.into()));
        Extent { low: self.origin, high }.f32_error(self.cell_size)
    }
}
