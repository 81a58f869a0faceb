//! Joins the floors of neighbouring cells. A step is measured on the side that they share.

use std::ops::Range;

use crate::error::Error;
use crate::geom::{Cell, Vec2, Vec3};
use crate::surface::build::context::{SHARE_FLOORS, Workshop};
use crate::surface::build::outlines::Outlines;
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::geometry::convex::{HAIR, only_if, span};
use crate::surface::heightfield::{FloorId, Floors, Fork, HEADINGS, NO_FLOOR, mark};

/// One side of a cell.
#[derive(Clone, Copy)]
pub struct Side {
    /// Whether it is crossed along x, and so runs along y.
    runs_along_y: bool,
    /// The coordinate that is the same all along it.
    across: f64,
    /// The least of the other.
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

    /// What of it a polygon in the cell touches. `None` stands for the whole cell.
    #[inline]
    pub fn stretch_of(self, polygon: Option<&[Vec3]>) -> Range<f64> {
        let Some(corners) = polygon else { return self.first..self.first + 1.0 };
        let on_side = |at: &Vec3| {
            let at = if self.runs_along_y { at.plan() } else { at.plan().transposed() };
            only_if((at.x - self.across).abs() <= HAIR, at.y)
        };
        let (start, end) = span(corners.iter().map(on_side));
        start..end
    }
}

/// Two floors that are within a step of each other.
struct Meeting {
    floors: [FloorId; 2],
    /// Where both have ground. It is empty if there is a crack between them.
    stretch: Range<f64>,
    /// The least is the pair that a step between the centres passes through.
    rank: (bool, bool, f64),
}

pub fn join(
    floors: &mut Floors,
    outlines: &Outlines,
    max_step: f64,
    workshop: &Workshop,
) -> Result<(), Error> {
    let joiner = Joiner { floors, outlines, max_step };
    let shares = workshop.share_out(floors.all.len(), SHARE_FLOORS, |share| {
        let mut forks = Vec::new();
        let onward: Vec<[FloorId; 2]> = share
            .map(|floor| {
                [joiner.next(floor as FloorId, 0, &mut forks), joiner.next(floor as FloorId, 1, &mut forks)]
            })
            .collect();
        Ok((onward, forks))
    })?;
    for (share, first) in shares.iter().zip((0..).step_by(SHARE_FLOORS)) {
        for (onward, from) in share.0.iter().zip(first..) {
            floors.all[from as usize].next[..2].copy_from_slice(onward);
            for (&to, back) in onward.iter().zip(2..) {
                if let Some(to) = floors.all.get_mut(to as usize) {
                    to.next[back] = from;
                }
            }
        }
    }
    floors.forks.extend(shares.into_iter().flat_map(|share| share.1));
    floors.forks.iter().for_each(|fork| floors.all[fork.from as usize].marks |= mark::FORKS);
    floors.forks.sort_by_key(|fork| fork.from);
    Ok(())
}

struct Joiner<'a> {
    floors: &'a Floors,
    outlines: &'a Outlines,
    max_step: f64,
}

impl Joiner<'_> {
    /// Of a cell's floors, those that come within a step of one's heights.
    #[inline(always)]
    fn near(&self, floor: FloorId, cell: Cell) -> Range<FloorId> {
        let ([low, high], mut near) = (self.outlines.heights(floor), self.floors.in_cell(cell));
        let step = self.max_step + HEIGHT_TOLERANCE;
        while !near.is_empty() && self.outlines.heights(near.start)[1] < low - step {
            near.start += 1;
        }
        while !near.is_empty() && self.outlines.heights(near.end - 1)[0] > high + step {
            near.end -= 1;
        }
        near
    }

    /// The floor across one of the first two sides. Any others that it meets there are added to `forks`.
    #[inline(always)]
    fn next(&self, floor: FloorId, side: usize, forks: &mut Vec<Fork>) -> FloorId {
        let (cell, (dx, dy)) = (self.floors[floor].cell(), HEADINGS[side]);
        let others = self.near(floor, cell.offset(dx, dy));
        if others.is_empty() {
            return NO_FLOOR;
        }
        let owns = self.near(others.start, cell).start..self.near(others.end - 1, cell).end;
        if (owns.len(), others.len()) == (1, 1) {
            let ([low, high], [other_low, other_high]) =
                (self.outlines.heights(floor), self.outlines.heights(others.start));
            let is_level = high - other_low <= self.max_step && other_high - low <= self.max_step;
            let meets = is_level || self.meeting([floor, others.start], Side::of(cell, side)).is_some();
            return if meets { others.start } else { NO_FLOOR };
        }
        self.choose(floor, side, others, forks)
    }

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

    /// Where only some of a side is within a step, the rest is among the lower floor's blocks.
    fn meeting(&self, floors: [FloorId; 2], side: Side) -> Option<Meeting> {
        let [a, b] = floors.map(|floor| side.stretch_of(self.outlines.hull(floor)));
        let stretch = a.start.max(b.start) + HAIR..a.end.min(b.end) - HAIR;
        let Range { start, end } = if stretch.is_empty() { side.stretch_of(None) } else { stretch.clone() };
        let rise = |share: f64| {
            let [own, other] =
                floors.map(|floor| self.floors.height_at(floor, side.point(start + share * (end - start))));
            (own - other).abs()
        };
        let rise =
            [0.5, 0.01, 0.99].into_iter().map(rise).find(|&rise| rise <= self.max_step + HEIGHT_TOLERANCE)?;
        let rank = (!stretch.contains(&(side.first + 0.5)), stretch.is_empty(), rise);
        Some(Meeting { floors, stretch, rank })
    }
}
