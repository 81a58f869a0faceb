//! Steps along a ray from cell to cell, in the manner of Amanatides and Woo (1987).

use std::hint::select_unpredictable;

use super::barrier::{Hit, Ray};
use crate::geom::{Cell, Vec2};

/// Where a ray crosses the cells' edges on one axis.
pub struct Crossings {
    /// How many crossings remain. They are counted from the cell of the ray's end, so that rounding cannot make it
    /// stop in another.
    pub left: u64,
    /// The bits of the distance along the ray to the next crossing. They sort as the distances do, and a processor can choose
    /// between integers without a branch.
    pub next: u64,
    /// The distance along the ray between crossings.
    apart: f64,
    /// This is the inverse of `apart`.
    rate: f64,
    /// The side by which the ray leaves each cell on this axis.
    pub side: usize,
}

impl Crossings {
    /// Returns the crossings on x and on y of a ray that starts in a cell.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn of(ray: &Ray, cell: Cell) -> [Self; 2] {
        [
            Self::new(cell.x, (ray.start.x, ray.end.x), ray.direction.x, 0),
            Self::new(cell.y, (ray.start.y, ray.end.y), ray.direction.y, 1),
        ]
    }

    #[inline(always)]
    fn new(cell: i32, (start, end): (f64, f64), heading: f64, axis: usize) -> Self {
        let cells = (end as i64 - i64::from(end < 0.0)).saturating_sub(cell.into());
        let edge = f64::from(cell + i32::from(cells > 0));
        let apart = 1.0 / heading.abs();
        let next = if cells == 0 { f64::INFINITY } else { ((edge - start).abs() * apart).min(f64::MAX) };
        Self {
            left: cells.unsigned_abs(),
            next: next.to_bits(),
            apart,
            rate: heading.abs(),
            side: axis + 2 * usize::from(cells < 0),
        }
    }

    /// Moves on past the next crossing, if it `is_taken`.
    #[inline(always)]
    pub fn advance_if(&mut self, is_taken: bool) {
        let later = (f64::from_bits(self.next) + self.apart).to_bits();
        let later = select_unpredictable(self.left == 1, f64::INFINITY.to_bits(), later);
        self.next = select_unpredictable(is_taken, later, self.next);
        self.left -= u64::from(is_taken);
    }

    /// Returns the distance to the crossing that comes after `count` others, which is infinite if there is none.
    #[inline(always)]
    pub fn distance_after(&self, count: u64) -> f64 {
        let later = if count == 0 { 0.0 } else { count as i64 as f64 * self.apart };
        if count < self.left { f64::from_bits(self.next) + later } else { f64::INFINITY }
    }

    /// Moves on past the crossings up to a distance along the ray, but past no more than `most`. Returns the change in the
    /// column or row.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn skip(&mut self, distance: f64, most: u64) -> i32 {
        let passed = ((distance - f64::from_bits(self.next)) * self.rate + 1.0) as u32;
        let count = u64::from(passed).min(most).min(self.left);
        self.next = self.distance_after(count).to_bits();
        self.left -= count;
        if self.side < 2 { count as i32 } else { -(count as i32) }
    }
}

/// Returns the hit of a ray that finds no floor beyond a side of a cell.
pub fn end_of_floors(distance: f64, side: usize) -> Hit {
    let normal = [(-1.0, 0.0), (0.0, -1.0), (1.0, 0.0), (0.0, 1.0)].map(|(x, y)| Vec2::new(x, y))[side];
    Hit { distance, normal }
}
