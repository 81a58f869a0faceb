//! Casts a ray along the ground, from floor to floor. Every test of sight and every move is such a cast.

use crate::backend::{LONGEST_RETREAT, STAND_OFF};
use crate::geom::Vec2;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::convex::EPSILON;
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::{FloorId, HEADINGS, NO_FLOOR, mark};

/// What stops a ray. The end of the floors always does.
#[derive(Clone, Copy, PartialEq)]
pub enum CollisionFilter {
    /// Barriers and solid obstacles stop it at the profile's radius plus this margin, which is in cells and at most
    /// [`STAND_OFF`].
    Legal(f64),
    /// They stop it at the radius, except for the edges of terrain that the profile jumps over.
    Jump,
    /// Only crossing a wall or an edge stops it. The radius and the obstacles are ignored.
    Escape,
    /// Nothing else stops it.
    Nothing,
}

pub const LEGAL: CollisionFilter = CollisionFilter::Legal(0.0);

impl Ground<'_> {
    /// Returns the floor that a ray ends on, or a hit that need not be the first. `visit` gets each floor that is
    /// crossed, with the distances in cells at which the ray enters and leaves it.
    #[inline(always)]
    pub fn raycast(
        &self,
        from: FloorId,
        ray: &Ray,
        filter: CollisionFilter,
        mut visit: impl FnMut(FloorId, f64, f64),
    ) -> Result<FloorId, Hit> {
        self.traverse(
            from,
            ray,
            #[inline(always)]
            |floor, enter, leave| {
                let may_hit = filter != CollisionFilter::Nothing
                    && (self.floors[floor].is(mark::NEAR_BARRIER) || self.obstacles.is_some());
                if may_hit && let Some(hit) = self.hit(floor, ray, filter) {
                    return Err(hit);
                }
                visit(floor, enter, leave);
                Ok(())
            },
        )
    }

    /// Returns a hit on something that is listed on a floor, if there is one. It need not be the first.
    #[inline(never)]
    fn hit(&self, floor: FloorId, ray: &Ray, filter: CollisionFilter) -> Option<Hit> {
        let barriers = &self.surface.barriers;
        let margin = match filter {
            CollisionFilter::Nothing => return None,
            CollisionFilter::Escape => return barriers.crossing(floor, ray),
            CollisionFilter::Jump => 0.0,
            CollisionFilter::Legal(margin) => margin,
        };
        debug_assert!((0.0..=STAND_OFF).contains(&margin));
        let hit =
            barriers.hits(floor, ray, barriers.clearance + margin, filter == CollisionFilter::Jump).next();
        hit.or_else(|| self.obstacles.as_ref()?.hit(floor, ray, margin))
    }

    /// Visits the floors under a ray in order, and returns the last. It stops with a hit if `visit` gives one, or if
    /// the floors end.
    #[inline(always)]
    fn traverse(
        &self,
        mut floor: FloorId,
        ray: &Ray,
        mut visit: impl FnMut(FloorId, f64, f64) -> Result<(), Hit>,
    ) -> Result<FloorId, Hit> {
        let cell = self.floors[floor].cell();
        let mut crossings = [
            Crossings::new(cell.x, (ray.start.x, ray.end.x), ray.direction.x, 0),
            Crossings::new(cell.y, (ray.start.y, ray.end.y), ray.direction.y, 1),
        ];
        let mut enter = 0.0;
        for _ in 0..crossings[0].left.saturating_add(crossings[1].left) {
            // The axis is chosen by an index, since a branch would be mispredicted half the time.
            let (leave, side) = crossings[usize::from(crossings[1].next < crossings[0].next)].take();
            visit(floor, enter, leave)?;
            let own = &self.floors[floor];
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

    /// Returns the floor that a ray enters when it leaves a floor with forks at the point `crossing`.
    #[cold]
    fn fork(&self, floor: FloorId, side: usize, crossing: Vec2) -> FloorId {
        let along = if side.is_multiple_of(2) { crossing.y } else { crossing.x };
        let fork = self.floors.forks_of(floor).iter().find(|fork| {
            fork.side == side
                && (fork.stretch.start - 2.0 * EPSILON..fork.stretch.end + 2.0 * EPSILON).contains(&along)
        });
        fork.map_or(self.floors[floor].next[side], |fork| fork.to)
    }

    /// Whether the straight walk from one spot to another is legal.
    #[inline]
    pub fn has_line_of_sight(&self, from: Spot, to: Spot) -> bool {
        self.is_ray_clear(from, to, LEGAL)
    }

    /// Whether a ray from one spot to another hits nothing, and ends on the other's floor.
    #[inline(always)]
    pub fn is_ray_clear(&self, from: Spot, to: Spot, filter: CollisionFilter) -> bool {
        self.raycast(from.floor, &Ray::new(from.at, to.at), filter, |_, _, _| {})
            .is_ok_and(|floor| floor == to.floor)
    }

    /// Moves from a legal spot straight toward `target`, which is in cells. Returns where the move stops, or `None`
    /// if it cannot leave, and the normal of what stopped it, if anything did. It adds to `work` in a watchdog's
    /// units.
    pub fn sweep_from(&self, from: Spot, target: Vec2, work: &mut usize) -> (Option<Spot>, Option<Vec2>) {
        let barriers = &self.surface.barriers;
        let ray = Ray::new(from.at, target);
        let mut first = None;
        let ended = self.traverse(from.floor, &ray, |floor, _, leave| {
            *work += 2;
            let of_obstacles = self.obstacles.as_ref().and_then(|obstacles| obstacles.hit(floor, &ray, 0.0));
            first = barriers
                .hits(floor, &ray, barriers.clearance, false)
                .map(Some)
                .chain([of_obstacles])
                .fold(first, Hit::earlier);
            first.filter(|hit| hit.distance <= leave).map_or(Ok(()), Err)
        });
        let hit = match ended.map(|floor| Spot { floor, at: target }) {
            Ok(end) if self.allows(end) => return (Some(end), None),
            Ok(_) => Hit { distance: ray.length, normal: Vec2::new(-ray.direction.x, -ray.direction.y) },
            Err(hit) => hit,
        };
        let stand_off = STAND_OFF + barriers.radius - barriers.clearance;
        let distance = hit.distance - (stand_off / hit.normal.dot(ray.direction).abs()).min(LONGEST_RETREAT);
        let at = ray.at(distance);
        let floor = (distance > 0.0)
            .then(|| self.raycast(from.floor, &Ray::new(from.at, at), LEGAL, |_, _, _| {}).ok());
        (floor.flatten().map(|floor| Spot { floor, at }).filter(|&stop| self.allows(stop)), Some(hit.normal))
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
