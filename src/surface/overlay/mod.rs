//! The flags and obstacles of one match. The surface itself is never changed.
//!
//! The flags choose a [`State`]. Each obstacle gets a `footprint`, which `lists` records on the floors that it is near. A query
//! reads those through [`Obstacles`], which leaves out the ones that it ignores.

mod footprint;
pub mod lists;

use std::sync::Arc;

use super::Surface;
use super::flags::State;
use super::geometry::barrier::{Hit, Ray};
use super::geometry::clearance::Clearance;
use super::ground::Ground;
use super::heightfield::FloorId;
use super::tiles::Floors;
use super::tiles::tile::{PAGE_FLOORS, bit_of};
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::error::Error;
use crate::field::Field;
use crate::geom::{Vec2, Vec3};
use crate::limits::Limits;
use crate::scene::World;
use crate::watchdog::Watchdog;
use footprint::Footprint;
use lists::{Entry, ObstacleLists};

thread_local! {
    static OBSTACLE_LISTS: ScratchSlot<ObstacleLists> = const { ScratchSlot::new(None) };
}

/// A floor that an obstacle is listed on counts as this many cells against `max_overlay_cells`, as it can take that much more
/// work than a flat grid's cell under an obstacle.
const CELLS_PER_FLOOR: usize = 16;

/// One match over one surface. The queries of a batch share an overlay.
pub struct Overlay<'a> {
    surface: &'a Surface,
    world: &'a World<'a>,
    limits: &'a Limits,
    /// Whether `state` and the obstacles have been worked out, which waits until a query needs them.
    is_ready: bool,
    /// This is `None` if the flags touch no tile.
    state: Option<Arc<State>>,
    footprints: Vec<Footprint>,
    lists: Option<ThreadScratch<ObstacleLists>>,
    /// Whether the current query ignores each obstacle.
    ignored: Vec<bool>,
}

impl<'a> Overlay<'a> {
    pub fn new(surface: &'a Surface, world: &'a World<'a>, limits: &'a Limits) -> Self {
        Self {
            surface,
            world,
            limits,
            is_ready: false,
            state: None,
            footprints: Vec::new(),
            lists: None,
            ignored: Vec::new(),
        }
    }

    /// Returns the ground for a query that ignores the obstacles named in `ignore` and has been to the world points
    /// in `visited`. The first call fails if the obstacles are near too many floors, or the flags' tiles cannot be compiled.
    #[inline]
    pub fn ground(
        &mut self,
        ignore: &'a [String],
        visited: &[Vec3],
        watchdog: &mut Watchdog,
    ) -> Result<Ground<'_>, Error> {
        if !self.is_ready {
            self.state = self.surface.state_for(&self.world.flags, self.limits, watchdog)?;
            self.list_obstacles(watchdog).inspect_err(|_| self.clear())?;
            self.is_ready = true;
        }
        self.ignored.clear();
        self.ignored.extend(self.world.ignored(ignore));
        let state = self.state.as_deref().unwrap_or(&self.surface.unflagged);
        let mut ground = Ground::new(self.surface, state, &self.world.flags);
        let seen = || self.footprints.iter().zip(&self.ignored).filter(|(_, is_ignored)| !**is_ignored);
        ground.obstacles = self.lists.as_ref().filter(|_| seen().next().is_some()).map(|lists| Obstacles {
            lists,
            footprints: &self.footprints,
            ignored: &self.ignored,
            clearance: &self.surface.settings.clearance,
            has_soft: seen().any(|(footprint, _)| footprint.cost.is_some()),
        });
        let floors = ground.floors;
        let floor_of = |point: &Vec3| {
            let at = floors.frame.in_cells(point.plan());
            let gap = |floor: &FloorId| (floors.height_at(*floor, at) - point.z).abs();
            floors.in_column_of(at).min_by(|a, b| gap(a).total_cmp(&gap(b)))
        };
        ground.visited = visited.iter().filter_map(floor_of).collect();
        Ok(ground)
    }

    fn list_obstacles(&mut self, watchdog: &mut Watchdog) -> Result<(), Error> {
        let (Surface { tiling, settings, unflagged, .. }, obstacles) = (self.surface, &self.world.obstacles);
        if obstacles.is_empty() {
            return Ok(());
        }
        let floors = Floors::new(tiling, &self.state.as_deref().unwrap_or(unflagged).changes);
        let lists = self.lists.get_or_insert_with(|| ThreadScratch::take(&OBSTACLE_LISTS));
        lists.begin(&floors);
        self.footprints.extend(obstacles.iter().map(|obstacle| Footprint::new(obstacle, settings)));
        let most = self.limits.max_overlay_cells / CELLS_PER_FLOOR;
        for obstacle in (0..).zip(&self.footprints) {
            lists.add((&floors, settings), obstacle, watchdog)?;
            if lists.listed > most {
                let (amount, setting) = ("the count of floors near them", "a sixteenth of max_overlay_cells");
                return Err(Field::top("world").member("obstacles").past_limit(amount, most, setting).into());
            }
        }
        Ok(())
    }

    /// Empties the lists, so that the thread's next request can use them.
    fn clear(&mut self) {
        self.footprints.clear();
        self.lists.as_deref_mut().into_iter().for_each(ObstacleLists::clear);
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}

/// The obstacles that one query sees.
pub struct Obstacles<'a> {
    pub lists: &'a ObstacleLists,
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
        self.lists.any_in_page(floor) & bit_of(floor) != 0
    }

    /// Lists the obstacles on a floor. Margins count only `with_margins`.
    #[inline]
    fn near(&self, floor: FloorId, with_margins: bool) -> impl Iterator<Item = &Footprint> {
        let is_seen = move |entry: &&Entry| {
            (entry.floors | if with_margins { entry.margins } else { 0 }) & bit_of(floor) != 0
                && !self.ignored[entry.obstacle as usize]
        };
        self.lists.of_page(floor).filter(is_seen).map(|entry| &self.footprints[entry.obstacle as usize])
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
        self.solid(floor, wanted).any(|footprint| footprint.stops((ray, stretch), self.clearance, wanted))
    }

    /// Whether a solid obstacle on either floor of a step is in its way. Each end has its floor and its position.
    #[inline]
    pub fn stop_step(&self, [(from, start), (to, end)]: [(FloorId, Vec2); 2]) -> bool {
        let stops = |entry: &Entry, floors: u64| {
            let footprint = &self.footprints[entry.obstacle as usize];
            (entry.floors | entry.margins) & floors != 0
                && !self.ignored[entry.obstacle as usize]
                && footprint.cost.is_none()
                && footprint.stops_step([start, end], self.clearance)
        };
        match from / PAGE_FLOORS == to / PAGE_FLOORS {
            true => self.lists.of_page(from).any(|entry| stops(entry, bit_of(from) | bit_of(to))),
            false => [from, to]
                .into_iter()
                .any(|floor| self.lists.of_page(floor).any(|entry| stops(entry, bit_of(floor)))),
        }
    }

    /// Returns where a ray first comes within the safe clearance of the solid obstacles on a floor, if it does.
    #[inline]
    pub fn hit(&self, floor: FloorId, ray: &Ray) -> Option<Hit> {
        let safe = self.clearance.safe;
        self.solid(floor, safe).map(|footprint| footprint.hit(ray, safe)).fold(None, Hit::earlier)
    }

    /// Calls `visit` with each corner of the solid obstacles on a floor, and its radius in cells.
    pub fn for_each_corner(&self, floor: FloorId, mut visit: impl FnMut(Vec2, f64)) {
        self.solid(floor, self.clearance.safe).for_each(|footprint| footprint.for_each_corner(&mut visit));
    }

    /// Returns the cost factor of the costliest soft obstacle on a floor, or 1 if there is none.
    #[inline]
    pub fn cost(&self, floor: FloorId) -> f64 {
        self.near(floor, false).filter_map(|footprint| footprint.cost).fold(1.0, f64::max)
    }
}
