//! Joins the floors of neighbouring cells. A step is measured on the side that they share.

use std::ops::Range;

use smallvec::SmallVec;

use super::column::HEIGHT_TOLERANCE;
use super::convex::{Convex, HAIR};
use super::floors::{FloorId, Floors, Fork, HEADINGS, mark};
use super::rasterise::Outlines;
use super::workshop::Workshop;
use crate::error::Error;
use crate::geom::{Cell, Vec2};

const SHARE_CELLS: usize = 8192;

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

    /// How far along it a point is, if it is on it.
    pub fn position_of(self, point: Vec2) -> Option<f64> {
        let point = if self.runs_along_y { point } else { point.transposed() };
        ((point.x - self.across).abs() <= HAIR).then_some(point.y)
    }

    /// What of it a shape in the cell touches. No shape stands for the whole cell.
    pub fn stretch_of(self, shape: Option<&Convex>) -> Range<f64> {
        let Some(shape) = shape else { return self.first..self.first + 1.0 };
        let on_side = shape.0.iter().filter_map(|corner| self.position_of(corner.plan()));
        on_side.fold(f64::INFINITY..f64::NEG_INFINITY, |all, at| all.start.min(at)..all.end.max(at))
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

pub fn hull_of(outlines: &Outlines, floor: FloorId) -> Option<&Convex> {
    outlines[floor as usize].as_ref()?.hull.as_ref()
}

pub fn join(
    floors: &mut Floors,
    outlines: &Outlines,
    max_step: f64,
    workshop: &Workshop,
) -> Result<(), Error> {
    let (columns, unjoined) = (floors.frame.columns as usize, &*floors);
    let shares = workshop.share_out(floors.frame.cell_count(), SHARE_CELLS, |cells| {
        let (mut joins, mut forks) = (Vec::new(), Vec::new());
        for cell in cells.map(|index| Cell::new((index % columns) as i32, (index / columns) as i32)) {
            for side in 0..2 {
                let first = joins.len();
                for Meeting { floors: [from, to], stretch, .. } in
                    meetings(unjoined, outlines, cell, side, max_step)
                {
                    if joins[first..].iter().all(|&(own, other, _)| own != from && other != to) {
                        joins.push((from, to, side as u8));
                    } else if !stretch.is_empty() {
                        let back = Fork { from: to, side: side + 2, stretch: stretch.clone(), to: from };
                        forks.extend([Fork { from, side, stretch, to }, back]);
                    }
                }
            }
        }
        Ok((joins, forks))
    })?;
    for (joins, forks) in shares {
        for (from, to, side) in joins {
            floors.all[from as usize].next[usize::from(side)] = to;
            floors.all[to as usize].next[usize::from(side) + 2] = from;
        }
        forks.iter().for_each(|fork| floors.all[fork.from as usize].marks |= mark::FORKS);
        floors.forks.extend(forks);
    }
    floors.forks.sort_by_key(|fork| fork.from);
    Ok(())
}

/// In the order of their ranks. Where only some of a side is within a step, the rest is among the lower
/// floor's blocks.
fn meetings(
    floors: &Floors,
    outlines: &Outlines,
    cell: Cell,
    side: usize,
    max_step: f64,
) -> SmallVec<[Meeting; 2]> {
    let ((dx, dy), side) = (HEADINGS[side], Side::of(cell, side));
    let (whole, middle) = (side.stretch_of(None), side.first + 0.5);
    let (mut meetings, mut others) = (SmallVec::<[Meeting; 2]>::new(), floors.in_cell(cell.offset(dx, dy)));
    let height = |floor: FloorId, along: f64| floors.height_at(floor, side.point(along));
    for own in floors.in_cell(cell) {
        // Both cells list their floors upward, so only the nearest few can meet this one.
        while others.len() > 3 && height(others.start + 2, middle) < height(own, middle) {
            others.start += 1;
        }
        for other in others.clone().take(4) {
            let [a, b] = [own, other].map(|floor| side.stretch_of(hull_of(outlines, floor)));
            let stretch = a.start.max(b.start) + HAIR..a.end.min(b.end) - HAIR;
            let Range { start, end } = if stretch.is_empty() { whole.clone() } else { stretch.clone() };
            let mut rises = [0.5, 0.01, 0.99]
                .into_iter()
                .map(|share| start + share * (end - start))
                .map(|along| (height(own, along) - height(other, along)).abs());
            if let Some(rise) = rises.find(|&rise| rise <= max_step + HEIGHT_TOLERANCE) {
                let rank = (!stretch.contains(&middle), stretch.is_empty(), rise);
                meetings.push(Meeting { floors: [own, other], stretch, rank });
            }
        }
    }
    meetings.sort_by(|a, b| a.rank.partial_cmp(&b.rank).unwrap_or(std::cmp::Ordering::Equal));
    meetings
}
