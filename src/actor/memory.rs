//! The cells that an actor has last been in.

use std::collections::VecDeque;

use super::Settings;
use crate::geom::Vec2;
use crate::proto::Point;
use crate::query::MOST_VISITED;

/// Going there and back enters a cell twice. A third time is a circle.
const CIRCLING_VISITS: usize = 3;
const SAMPLES_PER_CELL: f64 = 4.0;

/// Their centres, the oldest first.
#[derive(Clone, Debug, Default)]
pub struct Memory(VecDeque<Point>);

impl Memory {
    pub fn note_move(&mut self, from: Vec2, to: Vec2, settings: &Settings) {
        let (size, origin, length) = (settings.cell_size, settings.cell_origin, from.distance(to));
        let centre = |value: f64, origin: f64| origin + (((value - origin) / size).floor() + 0.5) * size;
        // Of a long move, only the end would be remembered.
        let samples = (length / size).min(2.0 * MOST_VISITED as f64) * SAMPLES_PER_CELL;
        for back in (0..=samples as u32).rev() {
            let at = to.along(
                to.to(from).unit().unwrap_or(Vec2::new(0.0, 0.0)),
                f64::from(back) * size / SAMPLES_PER_CELL,
            );
            let cell = Point::new(centre(at.x, origin.x), centre(at.y, origin.y));
            if self.0.back() != Some(&cell) {
                self.0.drain(..self.0.len().saturating_sub(MOST_VISITED - 1));
                self.0.push_back(cell);
            }
        }
    }

    /// Empty unless the actor is going round in circles.
    pub fn visited(&self) -> Vec<Point> {
        let is_circling =
            self.0.iter().any(|cell| self.0.iter().filter(|&other| other == cell).count() >= CIRCLING_VISITS);
        if is_circling { self.0.iter().copied().collect() } else { Vec::new() }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
