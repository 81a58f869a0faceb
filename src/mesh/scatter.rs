//! Draws random points that are spread evenly over some of the boxes.

use super::ground::{Ground, Place};
use crate::backend::flood::Sampling;
use crate::backend::{Backend, random};
use crate::geom::{Extent, Vec2};
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// An even sample has this many draws, so that it seldom misses a small part that a query wants.
const LEAST_DRAWS: usize = 1 << 14;
/// It has this many more for each point that is wanted.
const DRAWS_PER_POINT: usize = 64;
/// A sample for finding the farthest places has this many draws, besides the corners.
const DRAWS_FOR_EXTREMES: usize = 512;

#[derive(Default)]
pub struct Scatter {
    /// Each box has its bounds within each window here, in lattice units, with the sum of those areas up to its own.
    boxes: Vec<(u32, Extent, f64)>,
    /// These places come before the draws.
    pub corners: Vec<Place>,
    seed: u64,
    pub len: usize,
}

impl Scatter {
    /// Prepares draws from the boxes that `is_wanted` passes, within some windows in world units if there are any.
    pub fn new(
        ground: &Ground,
        (windows, is_wanted): (Option<Vec<Extent>>, &dyn Fn(u32) -> bool),
        sampling: Sampling,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        ground.depend_on_everything();
        let (boxes, lattice) = (ground.boxes, &ground.mesh.lattice);
        let mut parts = Vec::from_iter(
            windows.is_none().then(|| boxes.walkable()).into_iter().flatten().map(|polygon| (polygon, None)),
        );
        for window in apart(windows.unwrap_or_default(), watchdog)? {
            let window = Extent::around(&window.corners().map(|corner| lattice.to_lattice(corner)));
            parts.extend(boxes.intersecting(window).map(|polygon| (polygon, Some(window))));
        }
        parts.shared_sort_by_key(|&(polygon, _)| polygon);
        let (mut scatter, mut total) = (Self::default(), 0.0);
        for (polygon, window) in parts.into_iter().filter(|&(polygon, _)| is_wanted(polygon)) {
            watchdog.spend(64)?;
            let corners =
                Vec::from_iter(boxes.polygon(polygon).sides().map(|side| boxes.side(side).start.as_vec2()));
            let mut part = Extent::around(&corners);
            if let Some(Extent { low, high }) = window {
                let clamped = |at: Vec2| Vec2::new(at.x.clamp(low.x, high.x), at.y.clamp(low.y, high.y));
                part = Extent { low: clamped(part.low), high: clamped(part.high) };
            }
            total += (part.high.x - part.low.x) * (part.high.y - part.low.y);
            scatter.boxes.push((polygon, part, total));
            if matches!(sampling, Sampling::Extremes) {
                let middle = boxes.centre(polygon);
                let inward =
                    |corner: Vec2| Some(corner.along(corner.to(middle).unit()?, 2.0 * lattice.clearance));
                let places =
                    corners.into_iter().filter_map(|corner| place_in(ground, polygon, inward(corner)?));
                scatter.corners.extend(places);
            }
        }
        (scatter.seed, scatter.len) = match sampling {
            Sampling::Even { seed, count } => (seed, LEAST_DRAWS + DRAWS_PER_POINT * count),
            Sampling::Extremes => (0, scatter.corners.len() + DRAWS_FOR_EXTREMES),
        };
        Ok(scatter)
    }

    /// Returns the place with an index below `len`, or `None` if that draw fell beside its box.
    pub fn get(&self, ground: &Ground, index: usize) -> Option<Place> {
        if let Some(&corner) = self.corners.get(index) {
            return Some(corner);
        }
        let [which, x, y] = [0, 1, 2].map(|part| random::fraction(self.seed, 3 * index as u64 + part));
        let area = which * self.boxes.last()?.2;
        let &(polygon, Extent { low, high }, _) =
            self.boxes.get(self.boxes.partition_point(|entry| entry.2 < area))?;
        place_in(ground, polygon, Vec2::new(low.x + x * (high.x - low.x), low.y + y * (high.y - low.y)))
    }
}

/// Joins the windows that meet, so that no ground is drawn from twice as often as the rest.
fn apart(windows: Vec<Extent>, watchdog: &mut Watchdog) -> Result<Vec<Extent>, Interrupted> {
    let mut joined: Vec<Extent> = Vec::new();
    for mut window in windows {
        watchdog.spend(4 * joined.len())?;
        while let Some(index) = joined.iter().position(|other| other.meets(window)) {
            window = window.union(joined.swap_remove(index));
        }
        joined.push(window);
    }
    Ok(joined)
}

/// Returns the place at a point in lattice units, if it is in a box and stays there as 32-bit floats.
fn place_in(ground: &Ground, polygon: u32, at: Vec2) -> Option<Place> {
    let (boxes, lattice) = (ground.boxes, &ground.mesh.lattice);
    let location = boxes.locate(at).filter(|location| location.polygon == polygon)?;
    ground.place(lattice.to_world(location.at)).filter(|_| boxes.holds(polygon, lattice.as_f32(location.at)))
}
