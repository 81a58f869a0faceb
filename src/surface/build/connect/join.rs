//! Joins the floors of neighbouring cells. A step is measured on the side that they share.

use std::ops::Range;

use crate::error::Error;
use crate::geom::{Cell, Vec2, Vec3};
use crate::sort::SharedSort;
use crate::surface::build::context::{BuildContext, CHUNK_FLOORS};
use crate::surface::build::outlines::Outlines;
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::geometry::convex::{EPSILON, only_if, span};
use crate::surface::heightfield::{FloorId, Fork, HEADINGS, Heightfield, NO_FLOOR, mark};

/// One side of a cell.
#[derive(Clone, Copy)]
pub struct Side {
    /// Whether the side is crossed along x, and so runs along y.
    runs_along_y: bool,
    /// The coordinate that is the same all along it.
    across: f64,
    /// The least value of the coordinate that varies along it.
    first: f64,
}

impl Side {
    pub fn of(cell: Cell, side: usize) -> Self {
        let runs_along_y = side.is_multiple_of(2);
        let cell = if runs_along_y { cell } else { cell.transposed() };
        Self { runs_along_y, across: f64::from(cell.x + i32::from(side < 2)), first: cell.y.into() }
    }

    pub fn point(self, along: f64) -> Vec2 {
        if self.runs_along_y { Vec2::new(self.across, along) } else { Vec2::new(along, self.across) }
    }

    /// Returns the range of the side that a polygon in the cell touches, which may be empty. `None` stands for the
    /// whole cell.
    #[inline]
    pub fn stretch_of(self, polygon: Option<&[Vec3]>) -> Range<f64> {
        let Some(corners) = polygon else { return self.first..self.first + 1.0 };
        let on_side = |at: &Vec3| {
            let at = if self.runs_along_y { at.plan() } else { at.plan().transposed() };
            only_if((at.x - self.across).abs() <= EPSILON, at.y)
        };
        let (start, end) = span(corners.iter().map(on_side));
        start..end
    }
}

/// Two floors that are within a step of each other.
struct Meeting {
    floors: [FloorId; 2],
    /// The range of the side on which both floors have ground. It is empty if there is a crack between them.
    stretch: Range<f64>,
    /// Whether the stretch misses the side's middle, whether it is empty, and the difference in height. A step
    /// between the centres passes through the pair with the least rank.
    rank: (bool, bool, f64),
}

/// Sets each floor's `next`, and lists the forks. `max_step` is in world units.
pub fn join(
    floors: &mut Heightfield,
    outlines: &Outlines,
    max_step: f64,
    context: &BuildContext,
) -> Result<(), Error> {
    let joiner = Joiner { floors, outlines, max_step };
    let chunks = context.map_chunks(floors.all.len(), CHUNK_FLOORS, |chunk| {
        let mut forks = Vec::new();
        let onward = Vec::from_iter(chunk.map(|floor| joiner.onward(floor as FloorId, &mut forks)));
        Ok((onward, forks))
    })?;
    for (chunk, first) in chunks.iter().zip((0..).step_by(CHUNK_FLOORS)) {
        for (onward, from) in chunk.0.iter().zip(first..) {
            floors.all[from as usize].next[..2].copy_from_slice(onward);
            for (&to, back) in onward.iter().zip(2..) {
                if let Some(to) = floors.all.get_mut(to as usize) {
                    to.next[back] = from;
                }
            }
        }
    }
    floors.forks.extend(chunks.into_iter().flat_map(|chunk| chunk.1));
    floors.forks.iter().for_each(|fork| floors.all[fork.from as usize].marks |= mark::FORKS);
    floors.forks.shared_sort_by_key(|fork| fork.from);
    Ok(())
}

struct Joiner<'a> {
    floors: &'a Heightfield,
    outlines: &'a Outlines,
    max_step: f64,
}

impl Joiner<'_> {
    /// Returns the floors of a cell that come within a step of the heights of `floor`.
    #[inline(always)]
    fn near(&self, floor: FloorId, cell: Cell) -> Range<FloorId> {
        let [low, high] = self.outlines.heights(floor);
        let step = self.max_step + HEIGHT_TOLERANCE;
        self.outlines.between(self.floors.in_cell(cell), low - step, high + step)
    }

    /// Returns what [`Self::next`] does for sides 0 and 1. Most floors are level with one floor across a side, and far from
    /// every other in the two cells, which is quick to see.
    #[inline(always)]
    fn onward(&self, floor: FloorId, forks: &mut Vec<Fork>) -> [FloorId; 2] {
        let Heightfield { cells, firsts, .. } = self.floors;
        let cell = self.floors[floor].cell();
        let index = cells.index(cell);
        let [low, high] = self.outlines.heights(floor);
        // A floor that is level with this one comes within a step of nothing outside these heights.
        let reach = 2.0 * (self.max_step + HEIGHT_TOLERANCE);
        let is_below = |other: FloorId| self.outlines.heights(other)[1] < low - reach;
        let is_above = |other: FloorId| self.outlines.heights(other)[0] > high + reach;
        let is_alone = (floor == firsts[index] || is_below(floor - 1))
            && (floor + 1 == firsts[index + 1] || is_above(floor + 1));
        let mut onward = [NO_FLOOR; 2];
        let sides =
            [(cell.x < cells.high.x, index + 1), (cell.y < cells.high.y, index + cells.columns().len())];
        for side in 0..2 {
            let (true, index) = sides[side] else { continue };
            let mut others = firsts[index]..firsts[index + 1];
            if others.len() > 1 {
                others = self.outlines.between(others, low - reach, high + reach);
            }
            let Some(other) = others.next() else { continue };
            let is_plain = is_alone && self.are_level(floor, other) && others.is_empty();
            onward[side] = if is_plain { other } else { self.next(floor, side, forks) };
        }
        onward
    }

    /// Whether all the ground of one floor is within a step of all the ground of another.
    #[inline(always)]
    fn are_level(&self, a: FloorId, b: FloorId) -> bool {
        let ([low, high], [other_low, other_high]) = (self.outlines.heights(a), self.outlines.heights(b));
        high - other_low <= self.max_step && other_high - low <= self.max_step
    }

    /// Returns the floor across side 0 or 1, or [`NO_FLOOR`]. Any others that `floor` meets there are added to
    /// `forks`.
    #[inline(never)]
    fn next(&self, floor: FloorId, side: usize, forks: &mut Vec<Fork>) -> FloorId {
        debug_assert!(side < 2);
        let cell = self.floors[floor].cell();
        let (dx, dy) = HEADINGS[side];
        let others = self.near(floor, cell.offset(dx, dy));
        if others.is_empty() {
            return NO_FLOOR;
        }
        let owns = self.near(others.start, cell).start..self.near(others.end - 1, cell).end;
        if (owns.len(), others.len()) == (1, 1) {
            let meets = self.are_level(floor, others.start)
                || self.meeting([floor, others.start], Side::of(cell, side)).is_some();
            return if meets { others.start } else { NO_FLOOR };
        }
        self.choose(floor, side, others, forks)
    }

    /// Does the work of [`Self::next`] where several floors are near each other in height.
    fn choose(&self, floor: FloorId, side: usize, others: Range<FloorId>, forks: &mut Vec<Fork>) -> FloorId {
        let cell = self.floors[floor].cell();
        // Both floors of a pair must each find the other the best that it meets.
        let best = |pairs: &mut dyn Iterator<Item = [FloorId; 2]>| {
            let meetings = pairs.filter_map(|pair| self.meeting(pair, Side::of(cell, side)));
            meetings
                .min_by(|a, b| a.rank.partial_cmp(&b.rank).unwrap_or(std::cmp::Ordering::Equal))
                .map(|best| best.floors)
        };
        let own_best = best(&mut others.clone().map(|other| [floor, other]));
        let mutual = own_best.filter(|&pair @ [_, other]| {
            best(&mut self.near(other, cell).map(|own| [own, other])) == Some(pair)
        });
        let next = mutual.map_or(NO_FLOOR, |[_, other]| other);
        for to in others.filter(|&other| other != next) {
            if let Some(Meeting { stretch, .. }) =
                self.meeting([floor, to], Side::of(cell, side)).filter(|met| !met.stretch.is_empty())
            {
                let back = Fork { from: to, side: side + 2, stretch: stretch.clone(), to: floor };
                forks.extend([Fork { from: floor, side, stretch, to }, back]);
            }
        }
        next
    }

    /// Returns how two floors meet on a side, or `None` if they are not within a step at its middle or near either
    /// end. Where only some of the side is within a step, the rest is among the lower floor's blocks.
    fn meeting(&self, floors: [FloorId; 2], side: Side) -> Option<Meeting> {
        let [a, b] = floors.map(|floor| side.stretch_of(self.outlines.hull(floor)));
        let stretch = a.start.max(b.start) + EPSILON..a.end.min(b.end) - EPSILON;
        let Range { start, end } = if stretch.is_empty() { side.stretch_of(None) } else { stretch.clone() };
        let rise = |fraction: f64| {
            let [own, other] = floors
                .map(|floor| self.floors.height_at(floor, side.point(start + fraction * (end - start))));
            (own - other).abs()
        };
        let rise =
            [0.5, 0.01, 0.99].into_iter().map(rise).find(|&rise| rise <= self.max_step + HEIGHT_TOLERANCE)?;
        let rank = (!stretch.contains(&(side.first + 0.5)), stretch.is_empty(), rise);
        Some(Meeting { floors, stretch, rank })
    }
}
