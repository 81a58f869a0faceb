//! Finds the middles of narrow places, as the middles of the legal stretches of lines across them. Lengths are in cells.

use smallvec::SmallVec;

use crate::geom::{Cell, Vec2};
use crate::surface::geometry::barrier::Ray;
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::{FloorId, HEADINGS, NO_FLOOR, mark};
use crate::surface::spatial::raycast::CollisionFilter;

/// A passage counts only if its legal part is this wide. A narrower one is a seam between two walls, or an exact fit that
/// rounding would decide.
const NARROWEST: f64 = 0.004;
/// A way between two nodes is halved at most this many times to find its bends.
const MOST_HALVINGS: u32 = 4;

type Stretches = SmallVec<[(f64, f64); 4]>;

impl Ground<'_> {
    /// Adds the middles that lie on a floor, of the lines from its centre to its neighbours'.
    pub fn find_middles(&self, floor: FloorId, middles: &mut Vec<Spot>) {
        let own = &self.floors[floor];
        let centre = own.cell().centre();
        for side in (0..4).filter(|&side| !own.can_step(side)) {
            let direction = Vec2::new(HEADINGS[side].0.into(), HEADINGS[side].1.into());
            let line = Ray { start: centre, end: centre.along(direction, 1.0), direction, length: 1.0 };
            let mut stretches = self.legal_stretches([floor], &line, (0.0, 0.5));
            if own.is(mark::OPEN) && stretches.first().is_some_and(|&(from, _)| from == 0.0) {
                stretches.remove(0);
            }
            for (from, mut to) in stretches {
                let next =
                    if to == 0.5 { self.floors.floor_across(floor, side, line.at(0.5)) } else { NO_FLOOR };
                if next != NO_FLOOR && !self.floors[next].is(mark::SHUT | mark::BARRED) {
                    let beyond = self.legal_stretches([next], &line, (0.5, 1.0));
                    to = beyond.first().filter(|&&(from, _)| from == 0.5).map_or(to, |&(_, to)| to);
                    if to == 1.0 && self.floors[next].is(mark::OPEN) {
                        continue;
                    }
                }
                // Of the two floors that share a stretch, the one that has its middle adds it.
                let middle = Spot { floor, at: line.at(from.midpoint(to)) };
                let is_own = self.floors.frame.holds(middle.at) && Cell::holding(middle.at) == own.cell();
                if is_own && to - from >= NARROWEST && self.is_safe(middle) {
                    middles.push(middle);
                }
            }
        }
    }

    /// Returns, in order, the stretches of part of a line that keep the safe clearance from the barriers on some floors.
    #[inline]
    fn legal_stretches(
        &self,
        floors: impl IntoIterator<Item = FloorId>,
        line: &Ray,
        all: (f64, f64),
    ) -> Stretches {
        let mut stretches = Stretches::from_slice(&[all]);
        for barrier in floors.into_iter().flat_map(|floor| self.surface.barriers.near(floor)) {
            let (low, high) = line.stretch_near(barrier.ends, self.clearance().safe);
            for index in (0..stretches.len()).rev() {
                let (from, to) = stretches[index];
                match (from < low, high < to) {
                    _ if high <= from || to <= low => {}
                    (true, true) => {
                        stretches[index].1 = low;
                        stretches.insert(index + 1, (high, to));
                    }
                    (true, false) => stretches[index].1 = low,
                    (false, true) => stretches[index].0 = high,
                    (false, false) => drop(stretches.remove(index)),
                }
            }
            if stretches.is_empty() {
                break;
            }
        }
        stretches
    }

    /// Returns the bends of a way between two nearby spots that do not see each other, if it finds one.
    pub fn find_bends(&self, from: Spot, to: Spot) -> Option<Vec<Spot>> {
        let mut bends = Vec::new();
        self.bend(from, to, MOST_HALVINGS, &mut bends).then_some(bends)
    }

    /// Any way between two spots crosses the line that is square to them halfway, so this tries the middles of that.
    fn bend(&self, from: Spot, to: Spot, halvings: u32, bends: &mut Vec<Spot>) -> bool {
        let way = from.at.to(to.at);
        let Some(across) = way.leftward().unit().filter(|_| halvings > 0) else { return false };
        // Exactly halfway between two centres is the corner of four cells, whose floors need not agree on a height there.
        let halfway = from.at.along(way, 0.47);
        let line = Ray::new(halfway, halfway.along(across, 1.0));
        let reach = (0.75 * from.at.distance(to.at)).clamp(0.1, 0.75);
        let around = [from, to].into_iter().flat_map(|end| self.floors.beside(end.floor).chain([end.floor]));
        let mut floors: SmallVec<[FloorId; 12]> =
            around.filter(|&floor| !self.floors[floor].is(mark::SHUT)).collect();
        floors.sort_unstable();
        floors.dedup();
        let mut stretches = self.legal_stretches(floors, &line, (-reach, reach));
        stretches.retain(|&mut (low, high)| high - low >= NARROWEST);
        stretches.sort_by(|a, b| (a.0 + a.1).abs().total_cmp(&(b.0 + b.1).abs()));
        stretches.into_iter().take(2).any(|(low, high)| {
            let at = line.at(low.midpoint(high));
            let floor_from = |end: Spot| {
                self.raycast(end.floor, &Ray::new(end.at, at), CollisionFilter::Nothing, |_, _, _| {}).ok()
            };
            let middle = floor_from(from).or_else(|| floor_from(to)).map(|floor| Spot { floor, at });
            let Some(middle) = middle.filter(|&middle| self.is_safe(middle)) else { return false };
            let known = bends.len();
            let joins = |from: Spot, to: Spot, bends: &mut Vec<Spot>| {
                self.has_line_of_sight(from, to) || self.bend(from, to, halvings - 1, bends)
            };
            let is_found = joins(from, middle, bends) && {
                bends.push(middle);
                joins(middle, to, bends)
            };
            bends.truncate(if is_found { bends.len() } else { known });
            is_found
        })
    }
}
