//! Measures the true shortest walk from some sources to every corner: Dijkstra's algorithm over the corners, each of which
//! sweeps the ground that it hid from the one before.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Boxes;
use super::interval::{Interval, Seen, beyond_rounding};
use super::lattice::LatticePoint;
use crate::watchdog::{Interrupted, Watchdog};

/// Projecting an interval across a box costs this much, in a watchdog's units.
const PROJECTION_WORK: usize = 16;

struct Sweep<'a> {
    boxes: &'a Boxes,
    distances: Vec<f64>,
    /// Each corner has the directions that it hides from the shortest walk to it so far, until it has swept them.
    hidden: Vec<Option<Interval>>,
    /// The queue holds corners by the bits of their distances, which sort as positive doubles do.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    /// The corner that is sweeping has yet to look through these intervals of portals.
    portals: Vec<(u32, Interval)>,
}

impl Boxes {
    /// Returns each corner's distance from the nearest of the corners `sources`, in lattice units. It counts each box that
    /// it looks across against `allowance`, and returns `None` if that runs out.
    pub fn geodesic_distances(
        &self,
        sources: &[u32],
        allowance: &mut usize,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec<f64>>, Interrupted> {
        let count = self.corners.count() as usize;
        let mut sweep = Sweep {
            boxes: self,
            distances: vec![f64::INFINITY; count],
            hidden: vec![None; count],
            queue: sources.iter().map(|&source| Reverse((0, source))).collect(),
            portals: Vec::new(),
        };
        sources.iter().for_each(|&source| sweep.distances[source as usize] = 0.0);
        while let Some(Reverse((_, corner))) = sweep.queue.pop() {
            let projections = sweep.sweep_from(corner);
            watchdog.spend(PROJECTION_WORK * projections)?;
            let Some(left) = allowance.checked_sub(projections) else { return Ok(None) };
            *allowance = left;
        }
        Ok(Some(sweep.distances))
    }
}

impl Sweep<'_> {
    /// Offers a way to every corner that this one sees. Returns the number of boxes that it looked across.
    fn sweep_from(&mut self, corner: u32) -> usize {
        let boxes = self.boxes;
        let (distance, hidden) = (self.distances[corner as usize], self.hidden[corner as usize].take());
        if distance > 0.0 && hidden.is_none() {
            return 0;
        }
        let wall = boxes.corners[corner].side;
        let from = boxes.side(wall).start;
        let mut projections = 0;
        for side in boxes.fan(wall) {
            projections += 1;
            let see = |seen| self.see(from, distance, seen);
            match hidden {
                Some(interval) => boxes.project(from, side, interval, true, see),
                None => boxes.look_round(from, boxes.side(side).polygon, see),
            }
        }
        // A portal that is the only way on from its box is not worth the test for dominance.
        let mut is_only_way = false;
        while let Some((side, interval)) = self.portals.pop() {
            projections += 1;
            let (others, cost_at) = (self.portals.len(), |corner| self.distances[corner as usize]);
            if is_only_way || !boxes.window(from, side, interval).is_dominated(distance, cost_at) {
                boxes.project(from, side, interval, false, |seen| self.see(from, distance, seen));
            }
            is_only_way = self.portals.len() == others + 1;
        }
        projections
    }

    #[inline(always)]
    fn see(&mut self, from: LatticePoint, distance: f64, seen: Seen) {
        let side = match seen {
            Seen::Portal(side, interval) => return self.portals.push((side, interval)),
            Seen::Corner(side) => self.boxes.side(side),
        };
        let (corner, distance) = (side.corner as usize, distance + from.distance(side.start));
        if distance >= self.distances[corner] {
            return;
        }
        match Interval::hidden_by(&self.boxes.corners[side.corner], side.start - from) {
            Some(hidden) => {
                (self.distances[corner], self.hidden[corner]) = (distance, Some(hidden));
                self.queue.push(Reverse((distance.to_bits(), side.corner)));
            }
            None if beyond_rounding(distance) < self.distances[corner] => {
                (self.distances[corner], self.hidden[corner]) = (beyond_rounding(distance), None)
            }
            None => {}
        }
    }
}
