//! A window's floors once their barriers are known. The last steps of a compile ask it what is legal, by the rules that queries
//! use, and add what they find.

use super::solids::carve::Loss;
use crate::geom::Vec3;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::clearance::Clearance;
use crate::surface::heightfield::barrier_lists::{BarrierLists, Mailbox};
use crate::surface::heightfield::{FloorId, Heightfield, Spot, mark};
use crate::surface::tiles::LinkKind;

pub struct Draft {
    pub floors: Heightfield,
    pub barriers: BarrierLists,
    /// Each floor has here a height a little below its lowest ground, and one a little above its highest.
    pub heights: Vec<[f32; 2]>,
    /// These are the nodes in passages, in the order of their floors. They are numbered on from the last floor.
    pub middles: Vec<Spot>,
    /// These are the jumps and the walks through passages, from one node to another. Each is listed from both its ends.
    pub links: Vec<(FloorId, FloorId, LinkKind)>,
    /// Each legal end of an authored link has its world point here, and the node at which it joins the search.
    pub anchors: Vec<(Vec3, FloorId)>,
    pub losses: Vec<Loss>,
}

impl Draft {
    pub fn clearance(&self) -> &Clearance {
        &self.barriers.clearance
    }

    /// Returns where a node is: at the centre of its floor, or in the middle of a passage.
    #[inline]
    pub fn centre(&self, node: FloorId) -> Spot {
        match self.floors.all.get(node as usize) {
            Some(floor) => Spot { floor: node, at: floor.cell().centre() },
            None => self.middles[node as usize - self.floors.all.len()],
        }
    }

    /// Lists the nodes in passages that are on some floors.
    pub fn middles_on(&self, floors: std::ops::Range<FloorId>) -> std::ops::Range<FloorId> {
        let before = |floor: FloorId| self.middles.partition_point(|middle| middle.floor < floor);
        let [first, end] =
            [floors.start, floors.end].map(|floor| (self.floors.all.len() + before(floor)) as FloorId);
        first..end
    }

    /// Whether a spot is on the ground, and at least `clearance` cells from the barriers.
    #[inline]
    pub fn has_room(&self, Spot { floor, at }: Spot, clearance: f64) -> bool {
        self.barriers.allow((self.floors[floor].marks, floor), at, clearance)
    }

    /// Whether a spot is legal, and would still be after rounding.
    #[inline]
    pub fn is_safe(&self, spot: Spot) -> bool {
        self.has_room(spot, self.clearance().safe)
    }

    /// Whether the straight walk from one spot to another is safe for a route to take.
    pub fn has_line_of_sight(&self, from: Spot, to: Spot) -> bool {
        self.is_ray_clear(from, to, (self.clearance().safe, false))
    }

    /// Whether a ray from one spot keeps a clearance from the barriers, and ends on the other's floor. A jump clears some.
    pub fn is_ray_clear(&self, from: Spot, to: Spot, (clearance, is_jump): (f64, bool)) -> bool {
        let (ray, mut passed) = (Ray::new(from.at, to.at), Mailbox::EMPTY);
        let end = self.floors.traverse(from.floor, &ray, |floor, enter, leave| {
            let is_stopped = self.floors[floor].is(mark::SHUT)
                || self.barriers.stop(floor, (&ray, (enter, leave)), (clearance, is_jump), &mut passed);
            if is_stopped { Err(Hit { distance: enter, normal: -ray.direction }) } else { Ok(()) }
        });
        end.is_ok_and(|floor| floor == to.floor)
    }
}
