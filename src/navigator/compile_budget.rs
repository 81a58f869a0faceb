//! Bounds the memory of the compiles that queries start, all together. A compile waits until its estimate fits.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::geom::Geometry;
use crate::limits::Limits;
use crate::scene::{Layout, Profile, Scene, Variant};
use crate::watchdog::{Interrupted, Watchdog};

/// A compile of up to this many bytes is not counted, so that small scenes never wait for large ones.
const FREE_BYTES: usize = 4 << 20;
/// The budget is `cache_bytes`, or this if that is less.
const LEAST_BUDGET: usize = 256 << 20;
const POLL: Duration = Duration::from_millis(5);

/// These are the peaks of a compile in bytes, rounded up: for a cell of a grid, a corner of walk boxes, a floor and a triangle.
const CELL_BYTES: usize = 32;
const CORNER_BYTES: usize = 1024;
const FLOOR_BYTES: usize = 128;
const TRIANGLE_BYTES: usize = 384;
/// A radius rounds each shape of walk boxes, which then has about this many corners.
const CORNERS_OF_A_SHAPE: usize = 64;

pub struct CompileBudget {
    most: usize,
    held: Mutex<usize>,
    released: Condvar,
    /// Only the caller that holds this waits for room, so smaller compiles cannot pass a large one for ever.
    turn: Mutex<()>,
}

/// One compile's share of the budget, which is given back when this is dropped.
pub struct Share<'a>(&'a CompileBudget, usize);

/// Returns about the most memory that compiling a variant can take, in bytes.
pub fn peak_bytes(scene: &Scene, variant: &Variant, profile: &Profile, limits: &Limits) -> usize {
    match scene.layout {
        Layout::Cells(frame) => frame.cell_count().saturating_mul(CELL_BYTES),
        Layout::Boxes(_) => {
            let per_corner = if profile.radius > 0.0 { CORNERS_OF_A_SHAPE / 4 } else { 1 };
            let corners = variant.area.shapes().map(|shape| match &shape.geometry {
                Geometry::Polygon(points) | Geometry::Line(points) => per_corner * points.len(),
                _ => CORNERS_OF_A_SHAPE,
            });
            corners.sum::<usize>().min(limits.max_mesh_points).saturating_mul(CORNER_BYTES)
        }
        Layout::Surfaces(frame) => {
            let triangles = || variant.area.structure.sheets.iter().flat_map(|sheet| sheet.corners());
            let area: f64 = triangles().map(|[a, b, c]| a.to(b).cross(a.to(c)).z.max(0.0) / 2.0).sum();
            let floors = ((area / frame.cell_size.powi(2)) as usize).max(frame.cell_count());
            floors.saturating_mul(FLOOR_BYTES).saturating_add(triangles().count() * TRIANGLE_BYTES)
        }
    }
}

impl CompileBudget {
    pub fn new(limits: &Limits) -> Self {
        let (held, released, turn) = Default::default();
        Self { most: limits.cache_bytes.max(LEAST_BUDGET), held, released, turn }
    }

    /// Waits until so many bytes are free, and takes them. A compile that needs more than the whole budget runs alone.
    pub fn take(&self, bytes: usize, watchdog: &mut Watchdog) -> Result<Share<'_>, Interrupted> {
        if bytes <= FREE_BYTES {
            return Ok(Share(self, 0));
        }
        let _turn = loop {
            watchdog.before_blocking()?;
            if let Some(turn) = self.turn.try_lock_for(POLL) {
                break turn;
            }
        };
        let (bytes, mut held) = (bytes.min(self.most), self.held.lock());
        while bytes > self.most - *held {
            self.released.wait_for(&mut held, POLL);
            watchdog.check()?;
        }
        *held += bytes;
        Ok(Share(self, bytes))
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.held.lock() -= self.1;
        self.0.released.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;

    #[test]
    fn a_compile_waits_for_room_unless_it_is_small() {
        let (limits, watchdog) = (Limits::default(), &mut Watchdog::unlimited());
        let budget = CompileBudget::new(&limits);
        let fits = |bytes: usize| {
            let deadline = Some(Instant::now() + Duration::from_millis(200));
            budget.take(bytes, &mut Watchdog { deadline, ..Watchdog::unlimited() }).is_ok()
        };
        let half = budget.take(limits.cache_bytes / 2, watchdog).unwrap();
        assert!(fits(limits.cache_bytes / 2) && !fits(limits.cache_bytes / 2 + 1));
        drop(half);
        let _more_than_all = budget.take(usize::MAX, watchdog).unwrap();
        assert!(fits(FREE_BYTES) && !fits(FREE_BYTES + 1));
    }
}
