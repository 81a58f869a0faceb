//! Follows a ray from floor to floor by their joins, whatever is in its way.

use std::hint::select_unpredictable;

use super::{FloorId, Heightfield, NO_FLOOR, mark};
use crate::geom::Vec2;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::crossings::{Crossings, end_of_floors};

impl Heightfield {
    /// Visits the floors under a ray in order, and returns the last. It stops with a hit if `visit` gives one, or if
    /// the floors end.
    #[inline(always)]
    pub fn traverse(
        &self,
        mut floor: FloorId,
        ray: &Ray,
        mut visit: impl FnMut(FloorId, f64, f64) -> Result<(), Hit>,
    ) -> Result<FloorId, Hit> {
        let [mut x, mut y] = Crossings::of(ray, self[floor].cell());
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
                return Err(end_of_floors(leave, side));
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
        let fork = self.forks_of(floor).iter().find(|fork| fork.is_taken(side, crossing));
        fork.map_or(self[floor].next[side], |fork| fork.to)
    }
}
