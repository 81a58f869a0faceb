//! Follows a ray from floor to floor by their joins, whatever is in its way. It is a grid traversal in the manner of
//! Amanatides and Woo (1987).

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
        let mut crossings = [
            Crossings::new(cell.x, (ray.start.x, ray.end.x), ray.direction.x, 0),
            Crossings::new(cell.y, (ray.start.y, ray.end.y), ray.direction.y, 1),
        ];
        let mut enter = 0.0;
        for _ in 0..crossings[0].left.saturating_add(crossings[1].left) {
            // The axis is chosen by an index, since a branch would be mispredicted half the time.
            let (leave, side) = crossings[usize::from(crossings[1].next < crossings[0].next)].take();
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
    /// The distance along the ray to the next crossing.
    next: f64,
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
        Self { left: cells.unsigned_abs(), next, apart, side: axis + 2 * usize::from(cells < 0) }
    }

    /// Returns the distance and the side of the next crossing, and moves on past it.
    #[inline(always)]
    fn take(&mut self) -> (f64, usize) {
        let now = self.next;
        self.left -= 1;
        self.next = if self.left == 0 { f64::INFINITY } else { now + self.apart };
        (now, self.side)
    }
}
