//! Finds the middles of narrow places, as the middles of the legal stretches of lines across them. Lengths are in cells.

use smallvec::SmallVec;

use crate::geom::{Cell, Vec2};
use crate::sort::SharedSort;
use crate::surface::build::draft::Draft;
use crate::surface::geometry::barrier::{Barrier, Ray};
use crate::surface::geometry::convex::{only_if, widen};
use crate::surface::heightfield::Spot;
use crate::surface::heightfield::{FloorId, HEADINGS, NO_FLOOR, mark};

/// A passage counts only if its legal part is this wide. A narrower one is a seam between two walls, or an exact fit that
/// rounding would decide.
const NARROWEST: f64 = 0.004;
/// A way between two nodes is halved at most this many times to find its bends.
const MOST_HALVINGS: u32 = 4;

type Stretches = SmallVec<[(f64, f64); 4]>;

/// Returns the line from a cell's centre to that of its neighbour on one side.
#[inline(always)]
fn line_from(cell: Cell, side: usize) -> Ray {
    let direction = Vec2::new(HEADINGS[side].0.into(), HEADINGS[side].1.into());
    Ray { start: cell.centre(), end: cell.centre().along(direction, 1.0), direction, length: 1.0 }
}

/// What barriers do to a line from a centre, as distances along it.
#[derive(Clone, Copy)]
struct HalfLine {
    /// The barriers that are too near the centre are too near the line up to here.
    covered: f64,
    /// This is where the first of the other barriers becomes too near.
    closes: f64,
    /// This is where the first of those ceases to be too near.
    reopens: f64,
}

impl HalfLine {
    const CLEAR: Self = Self { covered: 0.0, closes: f64::INFINITY, reopens: f64::INFINITY };

    /// Takes away the stretch that is too near one barrier.
    #[inline(always)]
    fn without(self, low: f64, high: f64) -> Self {
        let is_ahead = (low > 0.0) & (low <= high);
        let least = |old: f64, new: f64| widen((old, old), only_if(is_ahead, new)).0;
        Self {
            covered: widen((0.0, self.covered), only_if(low <= 0.0, high)).1,
            closes: least(self.closes, low),
            reopens: least(self.reopens, high),
        }
    }
}

impl Draft {
    /// Adds the middles that lie on a floor, of the lines from its centre to its neighbours'.
    pub fn find_middles(&self, floor: FloorId, middles: &mut Vec<Spot>) {
        let own = &self.floors[floor];
        let may_have_middle = self.sides_with_stretches(floor);
        for side in (0..4).filter(|&side| may_have_middle[side]) {
            let line = line_from(own.cell(), side);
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
                let is_own = middle.at.x.min(middle.at.y) >= 0.0 && Cell::holding(middle.at) == own.cell();
                if is_own && to - from >= NARROWEST && self.is_safe(middle) {
                    middles.push(middle);
                }
            }
        }
    }

    /// Returns for each side of a floor whether the line that way may have a legal stretch that reaches neither centre. Most
    /// have none, which this shows with few branches.
    fn sides_with_stretches(&self, floor: FloorId) -> [bool; 4] {
        let own = &self.floors[floor];
        let mut may_have = [false; 4];
        for axis in (0..2).filter(|&axis| !own.can_step(axis) || !own.can_step(axis + 2)) {
            let (line, safe) = (line_from(own.cell(), axis), self.clearance().safe);
            let mut lines = [HalfLine::CLEAR; 2];
            for barrier in self.barriers.near(floor) {
                let (low, high) = line.stretch_near(barrier.ends, safe);
                lines = [lines[0].without(low, high), lines[1].without(-high, -low)];
            }
            for (half, side) in lines.into_iter().zip([axis, axis + 2]) {
                let is_closed = !own.is(mark::OPEN);
                may_have[side] = !own.can_step(side)
                    && half.covered < 0.5
                    && (half.reopens < 0.5
                        || (!is_closed && half.covered > 0.0)
                        || (is_closed && (half.closes <= 0.5 || !self.leads_on_to_centre(floor, side))));
            }
        }
        may_have
    }

    /// Whether the line from a floor's centre is plainly legal from one of its sides to the open centre beyond.
    fn leads_on_to_centre(&self, floor: FloorId, side: usize) -> bool {
        let line = line_from(self.floors[floor].cell(), side);
        let next = self.floors.floor_across(floor, side, line.at(0.5));
        let is_clear = |barrier: &Barrier| {
            line.distance_below(barrier.ends, (0.5, 1.0), self.clearance().safe).is_none()
        };
        next != NO_FLOOR && self.floors[next].is(mark::OPEN) && self.barriers.near(next).all(is_clear)
    }

    /// Returns, in order, the stretches of part of a line that keep the safe clearance from the barriers on some floors.
    fn legal_stretches(
        &self,
        floors: impl IntoIterator<Item = FloorId>,
        line: &Ray,
        all: (f64, f64),
    ) -> Stretches {
        let mut stretches = Stretches::from_slice(&[all]);
        for barrier in floors.into_iter().flat_map(|floor| self.barriers.near(floor)) {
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
        floors.sort_quickly();
        floors.dedup();
        let mut stretches = self.legal_stretches(floors, &line, (-reach, reach));
        stretches.retain(|&mut (low, high)| high - low >= NARROWEST);
        stretches.shared_sort_by_float(|(from, to)| (from + to).abs());
        stretches.into_iter().take(2).any(|(low, high)| {
            let at = line.at(low.midpoint(high));
            let floor_from =
                |end: Spot| self.floors.traverse(end.floor, &Ray::new(end.at, at), |_, _, _| Ok(())).ok();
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
