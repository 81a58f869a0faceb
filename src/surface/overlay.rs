//! The obstacles of one match, listed on the floors that they are near. The surface itself is never changed.

use super::Surface;
use super::geometry::barrier::{Hit, Ray};
use super::geometry::clearance::Clearance;
use super::ground::Ground;
use super::heightfield::barrier_lists::{distance_to, square};
use super::heightfield::{FloorId, NO_FLOOR, mark};
use crate::backend::STAND_OFF;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::error::Error;
use crate::field::Field;
use crate::geom::{Cell, CellBox, Extent, Geometry, Vec2, Vec3, edges};
use crate::limits::Limits;
use crate::scene::{Obstacle, World};
use crate::watchdog::Watchdog;

thread_local! {
    static FLOOR_OBSTACLES: ScratchSlot<FloorObstacles> = const { ScratchSlot::new(None) };
}

/// One [`Entry`] counts as this many cells against `max_overlay_cells`, as it takes that much more memory than a flat
/// grid's cell under an obstacle.
const CELLS_PER_ENTRY: usize = 16;
/// A thread keeps the memory of at most this many entries between requests.
const ENTRIES_KEPT: usize = 1 << 16;

/// A linked list of nearby obstacles for each floor. All the lists are empty between requests.
#[derive(Default)]
struct FloorObstacles {
    /// Each floor has one more than the index of its latest entry, or 0 if it has none.
    latest: Vec<u32>,
    entries: Vec<Entry>,
}

/// A record that one obstacle is near one floor.
struct Entry {
    floor: FloorId,
    obstacle: u32,
    /// The floor's previous entry, encoded as in [`FloorObstacles::latest`].
    earlier: u32,
    /// Whether the floor only borders on the obstacle's last floors, as on a spiral stair. Nothing is illegal there, but
    /// routes keep off it, so that rounding cannot put them on the floor beside it.
    is_margin: bool,
}

/// An obstacle's shape as seen from above, in cells.
#[derive(Clone, Copy)]
struct Footprint {
    middle: Vec2,
    /// This is `None` if the obstacle fills just the cell that its middle is in.
    radius: Option<f64>,
    /// A soft obstacle has a cost factor, and a solid one has `None`.
    cost: Option<f64>,
}

impl Footprint {
    /// Returns the square of the cell that the middle is in.
    fn square(&self) -> Extent {
        let low = Vec2::new(self.middle.x.floor(), self.middle.y.floor());
        Extent { low, high: Vec2::new(low.x + 1.0, low.y + 1.0) }
    }

    /// Returns how far a point is outside the shape. Inside it, this is 0 or less.
    fn distance(&self, point: Vec2) -> f64 {
        self.radius
            .map_or_else(|| distance_to(self.square(), point), |radius| self.middle.distance(point) - radius)
    }

    /// Whether the obstacle must be listed on a cell. A solid one is listed wherever it comes within `clearance`. A
    /// soft one is listed on its own cell, and on those whose centre it holds.
    #[inline(always)]
    fn concerns(&self, cell: Cell, clearance: f64) -> bool {
        match (self.cost, self.radius) {
            (Some(_), _) => square(cell) == self.square() || self.distance(cell.centre()) <= 0.0,
            (None, Some(radius)) => {
                let way = self.middle.to(cell.centre());
                let gap = |offset: f64| if offset.abs() > 0.5 { offset.abs() - 0.5 } else { 0.0 };
                gap(way.x).powi(2) + gap(way.y).powi(2) <= (radius + clearance).powi(2)
            }
            (None, None) => distance_to(square(cell).grown(0.5), self.middle_of_cell()) <= clearance,
        }
    }

    fn middle_of_cell(&self) -> Vec2 {
        self.square().low.along(Vec2::new(0.5, 0.5), 1.0)
    }
}

/// The obstacles of one match over one surface. The queries of a batch share an overlay.
pub struct Overlay<'a> {
    surface: &'a Surface,
    world: &'a World<'a>,
    limits: &'a Limits,
    footprints: Vec<Footprint>,
    /// This is `None` until a query needs the obstacles to be listed.
    lists: Option<ThreadScratch<FloorObstacles>>,
    /// Whether the current query ignores each obstacle.
    ignored: Vec<bool>,
}

impl<'a> Overlay<'a> {
    pub fn new(surface: &'a Surface, world: &'a World<'a>, limits: &'a Limits) -> Self {
        Self { surface, world, limits, footprints: Vec::new(), lists: None, ignored: Vec::new() }
    }

    /// Returns the ground for a query that ignores the obstacles named in `ignore` and has been to the world points
    /// in `visited`. The first call lists the obstacles, which fails if they are near too many floors.
    #[inline]
    pub fn ground(
        &mut self,
        ignore: &'a [String],
        visited: impl Iterator<Item = Vec3>,
        watchdog: &mut Watchdog,
    ) -> Result<Ground<'_>, Error> {
        if self.footprints.len() < self.world.obstacles.len() {
            self.list_obstacles(watchdog).inspect_err(|_| self.clear())?;
        }
        self.ignored.clear();
        self.ignored.extend(self.world.ignored(ignore));
        let mut ground = Ground { flags: &self.world.flags, ..Ground::without_obstacles(self.surface) };
        let seen = || self.footprints.iter().zip(&self.ignored).filter(|(_, is_ignored)| !**is_ignored);
        ground.obstacles = self.lists.as_ref().filter(|_| seen().next().is_some()).map(|lists| Obstacles {
            lists,
            footprints: &self.footprints,
            ignored: &self.ignored,
            clearance: &self.surface.barriers.clearance,
            has_soft: seen().any(|(footprint, _)| footprint.cost.is_some()),
        });
        let floors = &self.surface.floors;
        let floor_of = |point: Vec3| {
            let at = floors.frame.in_cells(point.plan());
            let gap = |floor: &FloorId| (floors.height_at(*floor, at) - point.z).abs();
            floors.in_column_of(at).min_by(|a, b| gap(a).total_cmp(&gap(b)))
        };
        ground.visited = visited.filter_map(floor_of).collect();
        Ok(ground)
    }

    fn list_obstacles(&mut self, watchdog: &mut Watchdog) -> Result<(), Error> {
        let lists = self.lists.get_or_insert_with(|| ThreadScratch::take(&FLOOR_OBSTACLES));
        if lists.latest.len() < self.surface.floors.all.len() {
            lists.latest = vec![0; self.surface.floors.all.len()];
        }
        let frame = &self.surface.floors.frame;
        let most = self.limits.max_overlay_cells / CELLS_PER_ENTRY;
        for (obstacle, number) in self.world.obstacles.iter().zip(0..) {
            let radius = match obstacle.geometry {
                Some(Geometry::Circle { radius, .. }) => Some(radius / frame.cell_size),
                _ => None,
            };
            let footprint =
                Footprint { middle: frame.in_cells(obstacle.middle), radius, cost: obstacle.cost };
            self.footprints.push(footprint);
            lists.add(self.surface, obstacle, (number, footprint), most, watchdog)?;
        }
        Ok(())
    }

    /// Empties the lists, so that the thread's next request can use them.
    fn clear(&mut self) {
        self.footprints.clear();
        if let Some(FloorObstacles { latest, entries }) = self.lists.as_deref_mut() {
            entries.drain(..).for_each(|entry| latest[entry.floor as usize] = 0);
            entries.shrink_to(ENTRIES_KEPT);
        }
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}

impl FloorObstacles {
    /// Lists an obstacle on the floors that are within a character's height of it, and then on those that adjoin
    /// them, as far as it matters, but never on to another storey. It fails if that takes more than `most` entries in all.
    fn add(
        &mut self,
        surface: &Surface,
        obstacle: &Obstacle,
        (number, footprint): (u32, Footprint),
        most: usize,
        watchdog: &mut Watchdog,
    ) -> Result<(), Error> {
        let floors = &surface.floors;
        let clearance = surface.barriers.clearance.safe + STAND_OFF;
        let extent =
            Extent::around(&[footprint.middle]).grown(footprint.radius.unwrap_or(1.0) + clearance + 1.0);
        let cells = CellBox { low: Cell::holding(extent.low), high: Cell::holding(extent.high) };
        let Some(cells) = cells.intersection(floors.frame.all_cells()) else { return Ok(()) };
        let mut next = self.entries.len();
        for row in cells.rows() {
            watchdog.spend(4 * cells.columns().len())?;
            for floor in floors.in_row(row, cells.columns()) {
                if footprint.concerns(floors[floor].cell(), clearance)
                    && (floors.centre_height(floor) - obstacle.height).abs() < surface.build.height
                {
                    self.push(floor, (number, false), most)?;
                }
            }
        }
        let mut storeys_apart = Vec::new();
        while let Some(&Entry { floor, .. }) = self.entries.get(next) {
            watchdog.spend(8)?;
            next += 1;
            let is_new = |other: FloorId| {
                !self.has(other, number) && footprint.concerns(floors[other].cell(), clearance)
            };
            // The floors of level ground are all listed already.
            let own = &floors[floor];
            if !own.is(mark::FORKS) && own.next.iter().all(|&other| other == NO_FLOOR || !is_new(other)) {
                continue;
            }
            for other in floors.beside(floor) {
                let cell = floors[other].cell();
                if self.has(other, number) || !footprint.concerns(cell, clearance) {
                    continue;
                }
                let gap =
                    |listed: FloorId| (floors.centre_height(listed) - floors.centre_height(other)).abs();
                if floors
                    .in_cell(cell)
                    .any(|listed| self.has(listed, number) && gap(listed) >= surface.build.height)
                {
                    storeys_apart.push(other);
                } else {
                    self.push(other, (number, false), most)?;
                }
            }
        }
        for floor in storeys_apart.into_iter().filter(|_| footprint.cost.is_none()) {
            if !self.has(floor, number) {
                self.push(floor, (number, true), most)?;
            }
        }
        Ok(())
    }

    /// Whether the obstacle that is being added is listed on a floor.
    #[inline(always)]
    fn has(&self, floor: FloorId, obstacle: u32) -> bool {
        let latest = self.entries.get((self.latest[floor as usize] as usize).wrapping_sub(1));
        latest.is_some_and(|entry| entry.obstacle == obstacle)
    }

    #[inline(always)]
    fn push(&mut self, floor: FloorId, (obstacle, is_margin): (u32, bool), most: usize) -> Result<(), Error> {
        if self.entries.len() >= most {
            let amount = "the count of floors near them";
            let setting = "a sixteenth of max_overlay_cells";
            return Err(Field::top("world").member("obstacles").past_limit(amount, most, setting).into());
        }
        let earlier = std::mem::replace(&mut self.latest[floor as usize], self.entries.len() as u32 + 1);
        self.entries.push(Entry { floor, obstacle, earlier, is_margin });
        Ok(())
    }
}

/// The obstacles that one query sees.
pub struct Obstacles<'a> {
    lists: &'a FloorObstacles,
    footprints: &'a [Footprint],
    ignored: &'a [bool],
    clearance: &'a Clearance,
    /// Whether any of the obstacles only raises costs.
    pub has_soft: bool,
}

impl Obstacles<'_> {
    /// Whether any obstacle is listed on a floor, even one that the query ignores.
    #[inline(always)]
    pub fn is_near(&self, floor: FloorId) -> bool {
        self.lists.latest[floor as usize] != 0
    }

    /// Lists the obstacles on a floor. Margins count only `with_margins`.
    #[inline]
    fn near(&self, floor: FloorId, with_margins: bool) -> impl Iterator<Item = &Footprint> {
        let entry = |number: u32| self.lists.entries.get((number as usize).wrapping_sub(1));
        std::iter::successors(entry(self.lists.latest[floor as usize]), move |later| entry(later.earlier))
            .filter(move |entry| !self.ignored[entry.obstacle as usize] && (with_margins || !entry.is_margin))
            .map(|entry| &self.footprints[entry.obstacle as usize])
    }

    /// Lists the solid obstacles on a floor that matter to a test with this clearance. Margins count only from the safe
    /// clearance up.
    #[inline]
    fn solid(&self, floor: FloorId, clearance: f64) -> impl Iterator<Item = &Footprint> {
        self.near(floor, clearance >= self.clearance.safe).filter(|footprint| footprint.cost.is_none())
    }

    /// Whether a point of a floor is at least `clearance` cells from the solid obstacles.
    #[inline]
    pub fn allows(&self, floor: FloorId, point: Vec2, clearance: f64) -> bool {
        self.solid(floor, clearance).all(|footprint| footprint.distance(point) >= clearance)
    }

    /// Whether a stretch of a ray comes nearer than `wanted` cells to a solid obstacle on a floor.
    #[inline]
    pub fn stop(&self, floor: FloorId, ray: &Ray, stretch: (f64, f64), wanted: f64) -> bool {
        self.solid(floor, wanted).any(|footprint| match footprint.radius {
            Some(radius) => self.clearance.is_too_near_disc(ray, stretch, (footprint.middle, radius), wanted),
            None => edges(&footprint.square().corners())
                .any(|(a, b)| self.clearance.is_too_near(ray, stretch, [a, b], wanted)),
        })
    }

    /// Returns where a ray first comes within the safe clearance of the solid obstacles on a floor, if it does.
    #[inline]
    pub fn hit(&self, floor: FloorId, ray: &Ray) -> Option<Hit> {
        let safe = self.clearance.safe;
        let hits = self.solid(floor, safe).map(|footprint| match footprint.radius {
            Some(radius) => ray.hit_disc(footprint.middle, radius + safe),
            None => edges(&footprint.square().corners())
                .map(|(a, b)| ray.hit_segment([a, b], safe))
                .fold(None, Hit::earlier),
        });
        hits.fold(None, Hit::earlier)
    }

    /// Returns the cost factor of the costliest soft obstacle on a floor, or 1 if there is none.
    #[inline]
    pub fn cost(&self, floor: FloorId) -> f64 {
        self.near(floor, false).filter_map(|footprint| footprint.cost).fold(1.0, f64::max)
    }
}
