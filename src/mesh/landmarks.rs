//! The ALT heuristic (Goldberg and Harrelson, 2005) for any-angle paths.
//!
//! Every corner of the compiled boxes stores its true distance from a few far-flung corners of its island, the landmarks.
//! Any other point has a range of distances, which it takes from the corners of its box. Obstacles only lengthen walks, so
//! the bounds hold in every match.

use super::build::weld::SEAL;
use super::navmesh::{Boxes, NONE};
use crate::geom::Vec2;
use crate::watchdog::{Interrupted, Watchdog};

/// Each island has at most this many landmarks.
const COUNT: usize = 8;
/// A mesh with fewer corners than this is searched quickly without landmarks.
const FEWEST_CORNERS: u32 = 128;
/// Measuring all the landmarks may look across a box this many times for each corner. Open ground uses that up sooner and
/// gets fewer landmarks, which would help it least.
const PROJECTIONS_PER_CORNER: usize = 48;

/// Distances are widened by this fraction, which covers their rounding to 32 bits.
const RELATIVE_ERROR: f32 = 1e-6;
/// They are also widened by this many lattice units, because welding an obstacle to a wall can move the wall.
const ABSOLUTE_ERROR: f64 = 2.0 * SEAL;

/// Each corner's distance from each landmark, in lattice units. It is zero for a landmark that was not measured.
#[derive(Debug, Default)]
pub struct Landmarks(Vec<[f32; COUNT]>);

/// What the landmarks know of a point or a disc. Everything is in lattice units.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub at: Vec2,
    pub radius: f64,
    /// This is its island in the compiled boxes, or [`NONE`] if it may be on several.
    island: u32,
    /// Its distance from each landmark lies between these.
    low: [f32; COUNT],
    high: [f32; COUNT],
}

impl Landmarks {
    /// Chooses each island's landmarks farthest first, beginning with its lowest corner.
    pub fn choose(boxes: &Boxes, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let count = boxes.corners.count();
        if count < FEWEST_CORNERS {
            return Ok(Self::default());
        }
        let side = |corner: u32| boxes.side(boxes.corners[corner].side);
        let islands: Vec<u32> = (0..count).map(|corner| boxes.polygon(side(corner).polygon).island).collect();
        let mut remoteness: Vec<f64> =
            (0..count).map(|corner| -side(corner).start.as_vec2().dot(Vec2::new(1.0, 1.0))).collect();
        let mut table = Vec::new();
        let mut allowance = PROJECTIONS_PER_CORNER * count as usize;
        for landmark in 0..COUNT {
            let mut sources = vec![NONE; boxes.next_island as usize];
            for (corner, &island) in islands.iter().enumerate() {
                let source = &mut sources[island as usize];
                if *source == NONE || remoteness[corner] > remoteness[*source as usize] {
                    *source = corner as u32;
                }
            }
            sources.retain(|&source| source != NONE);
            let before = allowance;
            let Some(distances) = boxes.geodesic_distances(&sources, &mut allowance, watchdog)? else {
                break;
            };
            debug_assert!(distances.iter().all(|distance| distance.is_finite()), "an island is connected");
            table.resize(count as usize, [0.0; COUNT]);
            for ((row, remoteness), distance) in table.iter_mut().zip(&mut remoteness).zip(distances) {
                row[landmark] = distance as f32;
                *remoteness = if landmark == 0 { distance } else { remoteness.min(distance) };
            }
            // The next landmark would take about as much work as this one.
            if before - allowance > allowance {
                break;
            }
        }
        Ok(Self(table))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the site of the corner that starts a side of the compiled boxes.
    #[inline]
    pub fn at_corner(&self, boxes: &Boxes, side: u32) -> Site {
        let side = boxes.side(side);
        let mut site = Site::unmeasured(side.start.as_vec2(), 0.0, boxes.polygon(side.polygon).island);
        self.0.get(side.corner as usize).into_iter().for_each(|distances| site.narrow(distances, 0.0));
        site
    }

    /// Returns the site of the ground that is within `radius` of `at`, and in one of these compiled boxes.
    pub fn within(&self, boxes: &Boxes, polygons: &[u32], at: Vec2, radius: f64) -> Site {
        let in_box = |&polygon: &u32| {
            let polygon = boxes.polygon(polygon);
            let mut site = Site::unmeasured(at, radius, polygon.island);
            for side in polygon.sides().map(|side| boxes.side(side)) {
                if let Some(distances) = self.0.get(side.corner as usize) {
                    site.narrow(distances, side.start.as_vec2().distance(at) + radius);
                }
            }
            site
        };
        polygons.iter().map(in_box).reduce(Site::union).unwrap_or(Site::unmeasured(at, radius, NONE))
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl Site {
    #[inline]
    fn unmeasured(at: Vec2, radius: f64, island: u32) -> Self {
        Self { at, radius, island, low: [0.0; COUNT], high: [f32::INFINITY; COUNT] }
    }

    /// Uses the knowledge that a walk of at most `length` leads to a corner with these distances.
    #[inline]
    fn narrow(&mut self, distances: &[f32; COUNT], length: f64) {
        let length = (length + ABSOLUTE_ERROR) as f32 * (1.0 + RELATIVE_ERROR);
        for ((low, high), distance) in self.low.iter_mut().zip(&mut self.high).zip(distances) {
            *low = low.max(distance * (1.0 - RELATIVE_ERROR) - length);
            *high = high.min(distance * (1.0 + RELATIVE_ERROR) + length);
        }
    }

    fn union(self, other: Self) -> Self {
        if self.island != other.island {
            return Self::unmeasured(self.at, self.radius, NONE);
        }
        let low = std::array::from_fn(|landmark| self.low[landmark].min(other.low[landmark]));
        let high = std::array::from_fn(|landmark| self.high[landmark].max(other.high[landmark]));
        Self { low, high, ..self }
    }

    /// Returns a lower bound on the length of a walk from this point to any of `other`. It is infinite between islands.
    #[inline]
    pub fn bound(&self, other: &Self) -> f64 {
        if self.island != other.island && self.island != NONE && other.island != NONE {
            return f64::INFINITY;
        }
        // Unlike `max`, which must look out for NaN, this compiles to one vector instruction.
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        let gaps: [f32; COUNT] = std::array::from_fn(|landmark| {
            greater(self.low[landmark] - other.high[landmark], other.low[landmark] - self.high[landmark])
        });
        f64::from(gaps.into_iter().fold(0.0, greater)).max(other.straight_from(self.at))
    }

    /// Returns the straight distance from a point to the site.
    #[inline]
    pub fn straight_from(&self, point: Vec2) -> f64 {
        (point.distance(self.at) - self.radius).max(0.0)
    }
}
