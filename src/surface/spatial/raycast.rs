//! Casts a ray along the ground, from floor to floor. Every test of sight and every move is such a cast.

use crate::backend::STAND_OFF;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::convex::EPSILON;
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::barrier_lists::Mailbox;
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::table::PageEntry;
use crate::surface::tiles::tile::{CHUNK_BITS, Tile};
use crate::surface::tiles::traverse::Stride;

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
    /// Returns how many of a plain page's bits a ray may cross in one stride, which is none where the match has changed it.
    #[inline(always)]
    pub fn stride_bits(&self, floor: FloorId, page: &PageEntry) -> u8 {
        match () {
            () if page.plain_bits == 0 || !self.is_changed() || !self.is_changed_in(page.tile) => {
                page.plain_bits
            }
            () if self.is_page_changed(floor) => 0,
            () => CHUNK_BITS,
        }
    }

    /// Returns the floor that a ray ends on, or a hit at the start of the first floor on which it is stopped. `visit` gets each
    /// stride over floors that are alike.
    #[inline(always)]
    pub fn raycast(
        &self,
        from: FloorId,
        ray: &Ray,
        filter: CollisionFilter,
        visit: impl FnMut(Stride),
    ) -> Result<FloorId, Hit> {
        self.raycast_noting_stop(from, (ray, filter), visit, &mut None)
    }

    /// Returns the floor that a ray ends on, or `None` if it is stopped.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn floor_at_end(&self, from: FloorId, ray: &Ray, filter: CollisionFilter) -> Option<FloorId> {
        self.raycast(from, ray, filter, |_| {}).ok()
    }

    /// Does the same as [`Self::raycast`], and leaves in `stop` the floor on which the filter stops the ray, if it does.
    #[inline(always)]
    pub fn raycast_noting_stop(
        &self,
        from: FloorId,
        (ray, filter): (&Ray, CollisionFilter),
        mut visit: impl FnMut(Stride),
        stop: &mut Option<FloorId>,
    ) -> Result<FloorId, Hit> {
        let mut passed = (std::ptr::null(), Mailbox::EMPTY);
        self.floors.traverse(
            from,
            ray,
            #[inline(always)]
            |floor, page, _| self.stride_bits(floor, page),
            #[inline(always)]
            |stride| {
                let may_hit = filter != CollisionFilter::Nothing
                    && (stride.record.is(mark::NEAR_BARRIER | mark::SHUT)
                        || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.is_near(stride.floor)));
                if may_hit && self.is_stopped(&stride, ray, filter, &mut passed) {
                    *stop = Some(stride.floor);
                    return Err(Hit { distance: stride.enter, normal: -ray.direction });
                }
                visit(stride);
                Ok(())
            },
        )
    }

    /// Whether anything stops one stride of a ray. Only that stretch counts, so a walk is legal just when each of its parts is, in
    /// either direction. `passed` is the mailbox, with the tile whose barriers it holds.
    #[inline(never)]
    fn is_stopped(
        &self,
        stride: &Stride,
        ray: &Ray,
        filter: CollisionFilter,
        passed: &mut (*const Tile, Mailbox),
    ) -> bool {
        let (&Stride { floor, tile, record, enter, leave }, clearance) = (stride, self.clearance());
        let wanted = match filter {
            CollisionFilter::Nothing => return false,
            CollisionFilter::Escape => return tile.barriers.crossing(record.list, ray).is_some(),
            CollisionFilter::Legal => clearance.legal,
            CollisionFilter::Safe(wanted) => wanted,
            CollisionFilter::Jump => clearance.safe,
        };
        debug_assert!((clearance.legal..=clearance.safe + STAND_OFF).contains(&wanted));
        if !std::ptr::eq(passed.0, tile) {
            *passed = (tile, Mailbox::EMPTY);
        }
        // Rounding chooses which floor a ray touches at a cell's corner, and the two may list different barriers. So a caller's
        // walk is tested there only on the floors before and after.
        let only_touches =
            enter > 0.0 && leave < ray.length && leave - enter <= EPSILON + 4.0 * clearance.rounding;
        if only_touches && filter == CollisionFilter::Legal {
            return record.is(mark::SHUT);
        }
        record.is(mark::SHUT)
            || tile.barriers.stop(
                record.list,
                (ray, (enter, leave)),
                (wanted, filter == CollisionFilter::Jump),
                &mut passed.1,
            )
            || self
                .obstacles
                .as_ref()
                .is_some_and(|obstacles| obstacles.stop(floor, ray, (enter, leave), wanted))
    }

    /// Whether a ray from one spot to another hits nothing, and ends on the other's floor.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn is_ray_clear(&self, from: Spot, to: Spot, filter: CollisionFilter) -> bool {
        self.floor_at_end(from.floor, &Ray::new(from.at, to.at), filter) == Some(to.floor)
    }
}
