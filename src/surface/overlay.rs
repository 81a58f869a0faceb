//! The obstacles of one match, noted on the floors that they are near.

use super::Surface;
use super::geometry::barrier::{Hit, Ray};
use super::ground::Ground;
use super::heightfield::FloorId;
use super::heightfield::barrier_lists::{distance_to, square};
use crate::backend::STAND_OFF;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::error::Error;
use crate::field::Field;
use crate::geom::{Cell, CellBox, Extent, Geometry, Vec2, Vec3, edges};
use crate::limits::Limits;
use crate::scene::{Obstacle, World};
use crate::watchdog::Watchdog;

thread_local! {
    static NOTES: ScratchSlot<Notes> = const { ScratchSlot::new(None) };
}

/// A note takes this many times what a flat grid's cell under an obstacle does.
const CELLS_PER_NOTE: usize = 16;
/// After a match that needed more, their memory is handed back.
const NOTES_KEPT: usize = 1 << 16;

/// A list of obstacles for each floor. All are empty between requests.
#[derive(Default)]
struct Notes {
    /// For each floor, one more than the place of its latest note.
    latest: Vec<u32>,
    notes: Vec<Note>,
}

struct Note {
    floor: FloorId,
    obstacle: u32,
    /// As in [`Notes::latest`].
    earlier: u32,
}

/// An obstacle, in cells.
#[derive(Clone, Copy)]
struct Body {
    middle: Vec2,
    /// `None` if it takes only the cell of its middle.
    radius: Option<f64>,
    cost: Option<f64>,
}

impl Body {
    fn square(&self) -> Extent {
        let low = Vec2::new(self.middle.x.floor(), self.middle.y.floor());
        Extent { low, high: Vec2::new(low.x + 1.0, low.y + 1.0) }
    }

    fn distance(&self, point: Vec2) -> f64 {
        self.radius
            .map_or_else(|| distance_to(self.square(), point), |radius| self.middle.distance(point) - radius)
    }

    /// A soft one counts on the cells whose centre it holds, and on its own.
    fn concerns(&self, cell: Cell, reach: f64) -> bool {
        match (self.cost, self.radius) {
            (Some(_), _) => square(cell) == self.square() || self.distance(cell.centre()) <= 0.0,
            (None, Some(radius)) => distance_to(square(cell), self.middle) <= radius + reach,
            (None, None) => distance_to(square(cell).grown(0.5), self.middle_of_cell()) <= reach,
        }
    }

    fn middle_of_cell(&self) -> Vec2 {
        self.square().low.along(Vec2::new(0.5, 0.5), 1.0)
    }
}

/// The queries of a batch share one.
pub struct Overlay<'a> {
    surface: &'a Surface,
    world: &'a World<'a>,
    limits: &'a Limits,
    bodies: Vec<Body>,
    /// Once the obstacles have been noted.
    notes: Option<ThreadScratch<Notes>>,
    ignored: Vec<bool>,
}

impl<'a> Overlay<'a> {
    pub fn new(surface: &'a Surface, world: &'a World<'a>, limits: &'a Limits) -> Self {
        Self { surface, world, limits, bodies: Vec::new(), notes: None, ignored: Vec::new() }
    }

    #[inline]
    pub fn ground(
        &mut self,
        ignore: &'a [String],
        visited: impl Iterator<Item = Vec3>,
        watchdog: &mut Watchdog,
    ) -> Result<Ground<'_>, Error> {
        if self.bodies.len() < self.world.obstacles.len() {
            self.note_obstacles(watchdog).inspect_err(|_| self.wipe())?;
        }
        self.ignored.clear();
        self.ignored.extend(self.world.ignored(ignore));
        let mut ground = Ground { flags: &self.world.flags, ..Ground::bare(self.surface) };
        let seen = || self.bodies.iter().zip(&self.ignored).filter(|(_, is_ignored)| !**is_ignored);
        ground.crowd = self.notes.as_ref().filter(|_| seen().next().is_some()).map(|notes| Crowd {
            notes,
            bodies: &self.bodies,
            ignored: &self.ignored,
            reach: self.surface.fences.reach,
            has_soft: seen().any(|(body, _)| body.cost.is_some()),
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

    fn note_obstacles(&mut self, watchdog: &mut Watchdog) -> Result<(), Error> {
        let notes = self.notes.get_or_insert_with(|| ThreadScratch::take(&NOTES));
        if notes.latest.len() < self.surface.floors.all.len() {
            notes.latest = vec![0; self.surface.floors.all.len()];
        }
        let (frame, most) = (&self.surface.floors.frame, self.limits.max_overlay_cells / CELLS_PER_NOTE);
        for (obstacle, number) in self.world.obstacles.iter().zip(0..) {
            let radius = match obstacle.geometry {
                Some(Geometry::Circle { radius, .. }) => Some(radius / frame.cell_size),
                _ => None,
            };
            let body = Body { middle: frame.in_cells(obstacle.middle), radius, cost: obstacle.cost };
            self.bodies.push(body);
            notes.add(self.surface, obstacle, (number, body), most, watchdog)?;
        }
        Ok(())
    }

    fn wipe(&mut self) {
        self.bodies.clear();
        if let Some(Notes { latest, notes }) = self.notes.as_deref_mut() {
            notes.drain(..).for_each(|note| latest[note.floor as usize] = 0);
            notes.shrink_to(NOTES_KEPT);
        }
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        self.wipe();
    }
}

impl Notes {
    /// On the floors that are near its own height, and then on those that join them.
    fn add(
        &mut self,
        surface: &Surface,
        obstacle: &Obstacle,
        (number, body): (u32, Body),
        most: usize,
        watchdog: &mut Watchdog,
    ) -> Result<(), Error> {
        let (floors, reach) = (&surface.floors, surface.fences.reach + STAND_OFF);
        let extent = Extent::around(&[body.middle]).grown(body.radius.unwrap_or(1.0) + reach + 1.0);
        let cells = CellBox { low: Cell::holding(extent.low), high: Cell::holding(extent.high) };
        let Some(cells) = cells.intersection(floors.frame.all_cells()) else { return Ok(()) };
        let mut next = self.notes.len();
        for row in cells.rows() {
            watchdog.spend(4 * cells.columns().len())?;
            let concerned = cells
                .columns()
                .map(|column| Cell::new(column, row))
                .filter(|&cell| body.concerns(cell, reach));
            for floor in concerned.flat_map(|cell| floors.in_cell(cell)) {
                if (floors.centre_height(floor) - obstacle.height).abs() < surface.build.height {
                    self.note(floor, number, most)?;
                }
            }
        }
        while let Some(&Note { floor, .. }) = self.notes.get(next) {
            watchdog.spend(8)?;
            for other in floors.beside(floor) {
                let latest = self.notes.get((self.latest[other as usize] as usize).wrapping_sub(1));
                if latest.is_none_or(|note| note.obstacle != number)
                    && body.concerns(floors[other].cell(), reach)
                {
                    self.note(other, number, most)?;
                }
            }
            next += 1;
        }
        Ok(())
    }

    fn note(&mut self, floor: FloorId, obstacle: u32, most: usize) -> Result<(), Error> {
        if self.notes.len() >= most {
            let (amount, setting) = ("the count of floors near them", "a sixteenth of max_overlay_cells");
            return Err(Field::top("world").member("obstacles").past_limit(amount, most, setting).into());
        }
        let earlier = std::mem::replace(&mut self.latest[floor as usize], self.notes.len() as u32 + 1);
        self.notes.push(Note { floor, obstacle, earlier });
        Ok(())
    }
}

/// The obstacles that one query sees.
pub struct Crowd<'a> {
    notes: &'a Notes,
    bodies: &'a [Body],
    ignored: &'a [bool],
    reach: f64,
    pub has_soft: bool,
}

impl Crowd<'_> {
    #[inline(always)]
    pub fn is_near(&self, floor: FloorId) -> bool {
        self.notes.latest[floor as usize] != 0
    }

    #[inline]
    fn near(&self, floor: FloorId) -> impl Iterator<Item = &Body> {
        let note = |number: u32| self.notes.notes.get((number as usize).wrapping_sub(1));
        std::iter::successors(note(self.notes.latest[floor as usize]), move |later| note(later.earlier))
            .filter(|note| !self.ignored[note.obstacle as usize])
            .map(|note| &self.bodies[note.obstacle as usize])
    }

    #[inline]
    pub fn allows(&self, floor: FloorId, point: Vec2) -> bool {
        self.near(floor).all(|body| body.cost.is_some() || body.distance(point) >= self.reach)
    }

    /// `margin` is in cells, beyond the profile's radius.
    #[inline]
    pub fn hit(&self, floor: FloorId, ray: &Ray, margin: f64) -> Option<Hit> {
        let reach = self.reach + margin;
        let hits = self.near(floor).filter(|body| body.cost.is_none()).map(|body| match body.radius {
            Some(radius) => ray.hit_disc(body.middle, radius + reach),
            None => edges(&body.square().corners())
                .map(|(a, b)| ray.hit_segment([a, b], reach))
                .fold(None, Hit::earlier),
        });
        hits.fold(None, Hit::earlier)
    }

    /// That of the dearest soft obstacle on a floor.
    #[inline]
    pub fn cost(&self, floor: FloorId) -> f64 {
        self.near(floor).filter_map(|body| body.cost).fold(1.0, f64::max)
    }
}
