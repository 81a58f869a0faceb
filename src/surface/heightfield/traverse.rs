//! Follows a ray from floor to floor by their joins, whatever is in its way. It is a grid traversal in the manner of
//! Amanatides and Woo (1987).

use std::hint::select_unpredictable;

use super::{FloorId, Floors, HEADINGS, NO_FLOOR, mark};
use crate::geom::Vec2;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::convex::EPSILON;

impl Floors {
    /// Visits the floors under a ray in order, and returns the last. It stops with a hit if `visit` gives one, or if
    /// the floors end.
    #[inline(always)]
    pub fn traverse(
        &self,
        mut floor: FloorId,
        ray: &Ray,
        mut visit: impl FnMut(FloorId, f64, f64) -> Result<(), Hit>,
    ) -> Result<FloorId, Hit> {
        let cell = self[floor].cell();
        let mut x = Crossings::new(cell.x, (ray.start.x, ray.end.x), ray.direction.x, 0);
        let mut y = Crossings::new(cell.y, (ray.start.y, ray.end.y), ray.direction.y, 1);
        let mut enter = 0.0;
        for _ in 0..x.left.saturating_add(y.left) {
            // The axis is chosen without a branch, which would be mispredicted half the time.
            let is_y = y.next < x.next;
            let (leave, side) =
                (f64::from_bits(x.next.min(y.next)), select_unpredictable(is_y, y.side, x.side));
            x.advance_if(!is_y);
            y.advance_if(is_y);
            visit(floor, enter, leave)?;
            let own = &self[floor];
            floor =
                if own.is(mark::FORKS) { self.fork(floor, side, ray.at(leave)) } else { own.next[side % 4] };
            if floor == NO_FLOOR {
                let (dx, dy) = HEADINGS[side];
                return Err(Hit { distance: leave, normal: Vec2::new((-dx).into(), (-dy).into()) });
            }
            enter = leave;
        }
        visit(floor, enter, ray.length).map(|()| floor)
    }

    /// Returns the floor that a ray enters when it leaves a floor by a side at the point `crossing`, if there is one.
    pub fn floor_across(&self, floor: FloorId, side: usize, crossing: Vec2) -> FloorId {
        let own = &self[floor];
        if own.is(mark::FORKS) { self.fork(floor, side, crossing) } else { own.next[side] }
    }

    /// Returns the floor that a ray enters when it leaves a floor with forks at the point `crossing`.
    #[cold]
    fn fork(&self, floor: FloorId, side: usize, crossing: Vec2) -> FloorId {
        let along = if side.is_multiple_of(2) { crossing.y } else { crossing.x };
        let fork = self.forks_of(floor).iter().find(|fork| {
            fork.side == side
                && (fork.stretch.start - 2.0 * EPSILON..fork.stretch.end + 2.0 * EPSILON).contains(&along)
        });
        fork.map_or(self[floor].next[side], |fork| fork.to)
    }
}

/// Where a ray crosses the cells' edges on one axis.
struct Crossings {
    /// How many crossings remain. They are counted from the cell of the ray's end, so that rounding cannot make it
    /// stop in another.
    left: u64,
    /// The bits of the distance along the ray to the next crossing. They sort as the distances do, and a processor can choose
    /// between integers without a branch.
    next: u64,
    /// The distance along the ray between crossings.
    apart: f64,
    /// The side by which the ray leaves each cell on this axis.
    side: usize,
}

impl Crossings {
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
            side: axis + 2 * usize::from(cells < 0),
        }
    }

    /// Moves on past the next crossing, if it `is_taken`.
    #[inline(always)]
    fn advance_if(&mut self, is_taken: bool) {
        let later = (f64::from_bits(self.next) + self.apart).to_bits();
        let later = select_unpredictable(self.left == 1, f64::INFINITY.to_bits(), later);
        self.next = select_unpredictable(is_taken, later, self.next);
        self.left -= u64::from(is_taken);
    }
}
