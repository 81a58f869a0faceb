//! Casts a ray along the ground, from floor to floor. Every test of sight and every move is such a cast.

use crate::backend::STAND_OFF;
use crate::geom::Vec2;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::{FloorId, mark};

/// A ray remembers up to this many barriers that it passes.
const PASSED_BARRIERS: usize = 32;

/// A direct-mapped cache of the numbers of barriers that the rest of a ray is clear of. A barrier is listed on many floors in a
/// row, and this spares testing it on each. Ray tracers call the technique mailboxing.
type Mailbox = [u32; PASSED_BARRIERS];

/// What stops a ray. The end of the floors always does.
#[derive(Clone, Copy, PartialEq)]
pub enum CollisionFilter {
    /// Whatever is not legal stops it. This is the test of a caller's own walk.
    Legal,
    /// Barriers and solid obstacles stop it at this distance, in cells. It is for the legs that footpath computes, and is
    /// about the safe clearance, or up to [`STAND_OFF`] more.
    Safe(f64),
    /// They stop it at the safe clearance, except for the edges of terrain that the profile jumps over.
    Jump,
    /// Only crossing a wall or an edge stops it. The radius and the obstacles are ignored.
    Escape,
    /// Nothing else stops it.
    Nothing,
}

impl Ground<'_> {
    /// Returns the floor that a ray ends on, or a hit at the start of the first floor on which it is stopped.
    /// `visit` gets each floor that is
    /// crossed, with the distances in cells at which the ray enters and leaves it.
    #[inline(always)]
    pub fn raycast(
        &self,
        from: FloorId,
        ray: &Ray,
        filter: CollisionFilter,
        mut visit: impl FnMut(FloorId, f64, f64),
    ) -> Result<FloorId, Hit> {
        let mut passed = [u32::MAX; PASSED_BARRIERS];
        self.floors.traverse(
            from,
            ray,
            #[inline(always)]
            |floor, enter, leave| {
                let may_hit = filter != CollisionFilter::Nothing
                    && (self.floors[floor].is(mark::NEAR_BARRIER | mark::SHUT)
                        || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.is_near(floor)));
                if may_hit && self.is_stopped(floor, ray, (enter, leave), filter, &mut passed) {
                    return Err(Hit {
                        distance: enter,
                        normal: Vec2::new(-ray.direction.x, -ray.direction.y),
                    });
                }
                visit(floor, enter, leave);
                Ok(())
            },
        )
    }

    /// Whether anything stops the stretch of a ray that is over a floor. Only that stretch counts, so a walk is legal just
    /// when each of its parts is, in either direction.
    #[inline(never)]
    fn is_stopped(
        &self,
        floor: FloorId,
        ray: &Ray,
        stretch: (f64, f64),
        filter: CollisionFilter,
        passed: &mut Mailbox,
    ) -> bool {
        let barriers = &self.surface.barriers;
        let clearance = &barriers.clearance;
        let wanted = match filter {
            CollisionFilter::Nothing => return false,
            CollisionFilter::Escape => return barriers.crossing(floor, ray).is_some(),
            CollisionFilter::Legal => clearance.legal,
            CollisionFilter::Safe(wanted) => wanted,
            CollisionFilter::Jump => clearance.safe,
        };
        debug_assert!((clearance.legal..=clearance.safe + STAND_OFF).contains(&wanted));
        let is_in_the_way = |&number: &u32| {
            let slot = &mut passed[number as usize % PASSED_BARRIERS];
            if *slot == number {
                return false;
            }
            let barrier = &barriers.all[number as usize];
            if ray.passes(barrier.ends, stretch.0, wanted) {
                *slot = number;
                return false;
            }
            clearance.is_too_near(ray, stretch, barrier.ends, wanted)
                && barriers.counts(barrier, wanted)
                && !(filter == CollisionFilter::Jump && barrier.can_be_jumped)
        };
        self.floors[floor].is(mark::SHUT)
            || barriers.near.get(floor).iter().any(is_in_the_way)
            || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.stop(floor, ray, stretch, wanted))
    }

    /// Whether the straight walk from one spot to another is safe for a route to take.
    #[inline]
    pub fn has_line_of_sight(&self, from: Spot, to: Spot) -> bool {
        self.is_ray_clear(from, to, CollisionFilter::Safe(self.clearance().safe))
    }

    /// Whether a ray from one spot to another hits nothing, and ends on the other's floor.
    #[inline(always)]
    pub fn is_ray_clear(&self, from: Spot, to: Spot, filter: CollisionFilter) -> bool {
        self.raycast(from.floor, &Ray::new(from.at, to.at), filter, |_, _, _| {})
            .is_ok_and(|floor| floor == to.floor)
    }
}
