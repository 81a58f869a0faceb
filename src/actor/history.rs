//! Remembers the cells that an actor has last been in, to notice when it goes round in circles.

use std::collections::VecDeque;

use super::{Settings, to_point, to_vec3};
use crate::geom::{Vec2, Vec3};
use crate::proto::Point;
use crate::query::MOST_VISITED;

/// An actor is circling once it has entered a cell this many times. Going there and back enters a cell only
/// twice.
const CIRCLING_VISITS: usize = 3;
const SAMPLES_PER_CELL: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
struct Visit {
    /// The cell's centre, as seen from above.
    cell: Vec2,
    height: f64,
}

/// The last [`MOST_VISITED`] cells that were entered, oldest first.
#[derive(Clone, Debug, Default)]
pub struct VisitHistory(VecDeque<Visit>);

impl VisitHistory {
    /// Records the cells along a straight move.
    pub fn note_move(&mut self, from: Vec3, to: Vec3, settings: &Settings) {
        let size = settings.cell_size;
        let space = settings.space();
        let length = from.distance(to);
        let origin = space.exchange(to_vec3(settings.cell_origin));
        let centre = |value: f64, origin: f64| origin + (((value - origin) / size).floor() + 0.5) * size;
        // Only the end of a long move is sampled, because the rest would be forgotten at once.
        let samples = (length / size).min(2.0 * MOST_VISITED as f64) * SAMPLES_PER_CELL;
        for back in (0..=samples as u32).rev() {
            let share = if back == 0 { 0.0 } else { f64::from(back) * size / SAMPLES_PER_CELL / length };
            let at = space.exchange(to.along(to.to(from), share));
            let visit =
                Visit { cell: Vec2::new(centre(at.x, origin.x), centre(at.y, origin.y)), height: at.z };
            if self.0.back().is_none_or(|last| last.cell != visit.cell) {
                self.0.drain(..self.0.len().saturating_sub(MOST_VISITED - 1));
                self.0.push_back(visit);
            }
        }
        debug_assert!(self.0.len() <= MOST_VISITED, "a route request would refuse more");
    }

    /// Returns the points to send as a route's `visited`. There are none unless the actor is circling.
    pub fn visited(&self, settings: &Settings) -> Vec<Point> {
        // Floors are farther apart than the ground rises within a cell.
        let is_same = |a: &Visit, b: &Visit| {
            a.cell == b.cell && (a.height - b.height).abs() <= 2.0 * settings.cell_size
        };
        let is_circling = self
            .0
            .iter()
            .any(|visit| self.0.iter().filter(|other| is_same(visit, other)).count() >= CIRCLING_VISITS);
        let point =
            |visit: &Visit| to_point(settings.space().exchange(Vec3::above(visit.cell, visit.height)));
        if is_circling { self.0.iter().map(point).collect() } else { Vec::new() }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
