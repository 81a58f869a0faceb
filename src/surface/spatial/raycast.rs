//! A straight walk from floor to floor. Every test of sight and every move is one of these.

use crate::backend::{LONGEST_RETREAT, STAND_OFF};
use crate::geom::Vec2;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::convex::HAIR;
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::{FloorId, HEADINGS, NO_FLOOR, mark};

/// What stops a walk.
#[derive(Clone, Copy, PartialEq)]
pub enum Care {
    /// Whatever is within the radius, and so many cells more, up to [`STAND_OFF`].
    Legal(f64),
    /// The same, but for terrain that the profile jumps over.
    Jump,
    /// Only crossing a wall or an edge.
    Escape,
    /// Only the end of the floors.
    Nothing,
}

pub const LEGAL: Care = Care::Legal(0.0);

impl Ground<'_> {
    /// Gives the floor that it ends on, or a hit that need not be the first. `visit` gets each floor that is
    /// crossed, with the distances at which the ray enters and leaves it.
    #[inline(always)]
    pub fn walk(
        &self,
        from: FloorId,
        ray: &Ray,
        care: Care,
        mut visit: impl FnMut(FloorId, f64, f64),
    ) -> Result<FloorId, Hit> {
        self.cross(
            from,
            ray,
            #[inline(always)]
            |floor, enter, leave| {
                let may_hit =
                    care != Care::Nothing && (self.floors[floor].is(mark::FRINGE) || self.crowd.is_some());
                if may_hit && let Some(hit) = self.hit(floor, ray, care) {
                    return Err(hit);
                }
                visit(floor, enter, leave);
                Ok(())
            },
        )
    }

    /// Any one.
    #[inline(never)]
    fn hit(&self, floor: FloorId, ray: &Ray, care: Care) -> Option<Hit> {
        let fences = &self.surface.fences;
        let margin = match care {
            Care::Nothing => return None,
            Care::Escape => return fences.crossing(floor, ray),
            Care::Jump => 0.0,
            Care::Legal(margin) => margin,
        };
        let hit = fences.hits(floor, ray, fences.reach + margin, care == Care::Jump).next();
        hit.or_else(|| self.crowd.as_ref()?.hit(floor, ray, margin))
    }

    #[inline(always)]
    fn cross(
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
            // An index and not a branch, which would be guessed wrong half the time.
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

    #[cold]
    fn fork(&self, floor: FloorId, side: usize, crossing: Vec2) -> FloorId {
        let along = if side.is_multiple_of(2) { crossing.y } else { crossing.x };
        let fork = self.floors.forks_of(floor).iter().find(|fork| {
            fork.side == side
                && (fork.stretch.start - 2.0 * HAIR..fork.stretch.end + 2.0 * HAIR).contains(&along)
        });
        fork.map_or(self.floors[floor].next[side], |fork| fork.to)
    }

    #[inline]
    pub fn sees(&self, from: Spot, to: Spot) -> bool {
        self.gets_to(from, to, LEGAL)
    }

    #[inline(always)]
    pub fn gets_to(&self, from: Spot, to: Spot, care: Care) -> bool {
        self.walk(from.floor, &Ray::new(from.at, to.at), care, |_, _, _| {})
            .is_ok_and(|floor| floor == to.floor)
    }

    /// Where a move from a legal spot stops, unless it stays there, and the normal of anything that stops it.
    pub fn slide(&self, from: Spot, target: Vec2, work: &mut usize) -> (Option<Spot>, Option<Vec2>) {
        let (fences, ray, mut first) = (&self.surface.fences, Ray::new(from.at, target), None);
        let ended = self.cross(from.floor, &ray, |floor, _, leave| {
            *work += 2;
            let of_crowd = self.crowd.as_ref().and_then(|crowd| crowd.hit(floor, &ray, 0.0));
            first = fences
                .hits(floor, &ray, fences.reach, false)
                .map(Some)
                .chain([of_crowd])
                .fold(first, Hit::earlier);
            first.filter(|hit| hit.distance <= leave).map_or(Ok(()), Err)
        });
        let hit = match ended.map(|floor| Spot { floor, at: target }) {
            Ok(end) if self.allows(end) => return (Some(end), None),
            Ok(_) => Hit { distance: ray.length, normal: Vec2::new(-ray.direction.x, -ray.direction.y) },
            Err(hit) => hit,
        };
        let clearance = STAND_OFF + fences.radius - fences.reach;
        let distance = hit.distance - (clearance / hit.normal.dot(ray.direction).abs()).min(LONGEST_RETREAT);
        let at = ray.at(distance);
        let floor =
            (distance > 0.0).then(|| self.walk(from.floor, &Ray::new(from.at, at), LEGAL, |_, _, _| {}).ok());
        (floor.flatten().map(|floor| Spot { floor, at }).filter(|&stop| self.allows(stop)), Some(hit.normal))
    }
}

/// Where a ray crosses the cells' edges on one axis.
struct Crossings {
    /// Counted from the cell of its end, so that rounding cannot make it stop in another.
    left: u64,
    next: f64,
    apart: f64,
    side: usize,
}

impl Crossings {
    #[inline(always)]
    fn new(cell: i32, (start, end): (f64, f64), heading: f64, axis: usize) -> Self {
        let cells = (end as i64 - i64::from(end < 0.0)).saturating_sub(cell.into());
        let (edge, apart) = (f64::from(cell + i32::from(cells > 0)), 1.0 / heading.abs());
        let next = if cells == 0 { f64::INFINITY } else { ((edge - start).abs() * apart).min(f64::MAX) };
        Self { left: cells.unsigned_abs(), next, apart, side: axis + 2 * usize::from(cells < 0) }
    }

    #[inline(always)]
    fn take(&mut self) -> (f64, usize) {
        let now = self.next;
        self.left -= 1;
        self.next = if self.left == 0 { f64::INFINITY } else { now + self.apart };
        (now, self.side)
    }
}
