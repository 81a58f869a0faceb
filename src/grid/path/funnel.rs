//! Pulls a legal polyline tight round the corners that it passes, with the funnel algorithm (Lee and
//! Preparata, 1984). The corridor is the runs of open cells that the polyline goes through, and a portal is
//! where two of them overlap.

use crate::geom::{Cell, Vec2};
use crate::grid::bitmap::bits::Bits;
use crate::grid::bitmap::planes::Cells;

/// A taut route turns this far from a corner along each axis, in cells.
pub const CORNER_OFFSET: f64 = 0.01;

/// A run is the open cells of one row from `first` up to but not including `end`, with walls at both ends.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Run {
    row: i32,
    first: i32,
    end: i32,
}

impl Run {
    #[inline(always)]
    fn around(open: &Bits, cell: Cell) -> Self {
        Self {
            row: cell.y,
            first: cell.x - open.ones_after(cell, -1),
            end: cell.x + 1 + open.ones_after(cell, 1),
        }
    }
}

/// Three points whose cross product is below this count as collinear, like the corners of one straight wall.
const STRAIGHT: f64 = 1e-7;

/// This stands for the left side, with y upward. The right side is its negative.
const LEFT: f64 = 1.0;

/// This is one side of the funnel. `points[apex]` is the last settled point, and the corners after it may yet
/// become turns.
#[derive(Default)]
struct Side {
    points: Vec<Vec2>,
    apex: usize,
}

#[derive(Default)]
pub struct Funnel {
    runs: Vec<Run>,
    /// The left side comes first, and then the right.
    sides: [Side; 2],
}

impl Funnel {
    /// Fills `taut` with the shortest polyline that passes each wall on the same side as `polyline` does,
    /// keeping [`CORNER_OFFSET`] from all. Its ends are those of `polyline`, moved to at least twice that far
    /// inside their cells. All points are in cells. Returns the work done.
    #[inline(always)]
    pub fn pull(&mut self, cells: &Cells, polyline: &[Vec2], taut: &mut Vec<Vec2>) -> usize {
        let travel = |axis: fn(Vec2) -> f64| {
            polyline.windows(2).map(|leg| (axis(leg[1]) - axis(leg[0])).abs()).sum::<f64>()
        };
        // The runs lie along whichever axis leaves fewer of them to cross.
        let is_steep = travel(|point| point.y) > travel(|point| point.x);
        let orient = |point: Vec2| if is_steep { point.transposed() } else { point };
        let open = if is_steep { &cells.columns } else { &cells.rows };
        let work = self.gather_runs(open, polyline.iter().map(|&point| orient(point)));

        let inside = |value: f64| {
            value.clamp(value.floor() + 2.0 * CORNER_OFFSET, value.floor() + 1.0 - 2.0 * CORNER_OFFSET)
        };
        let [start, end] = [polyline[0], polyline[polyline.len() - 1]]
            .map(|end| orient(Vec2::new(inside(end.x), inside(end.y))));
        taut.clear();
        taut.push(start);
        for side in &mut self.sides {
            side.points.clear();
            side.points.push(start);
            side.apex = 0;
        }
        for index in 1..self.runs.len() {
            self.cross(index, taut);
        }
        self.add(end, LEFT, taut);
        taut.extend(&self.sides[0].points[self.sides[0].apex + 1..]);
        taut.iter_mut().for_each(|point| *point = orient(*point));
        work
    }

    /// Lists the runs that the polyline crosses, and returns the work done. A run that it leaves the way it
    /// came in is dropped, since a taut path would not enter it.
    #[inline(always)]
    fn gather_runs(&mut self, open: &Bits, mut polyline: impl Iterator<Item = Vec2>) -> usize {
        self.runs.clear();
        let Some(mut from) = polyline.next() else { return 0 };
        self.runs.push(Run::around(open, Cell::holding(from)));
        let mut work = 0;
        for to in polyline {
            let (mut row, last_row) = (from.y as i32, to.y as i32);
            let dy = (last_row - row).signum();
            let slope = (to.x - from.x) / (to.y - from.y);
            let (left, right) = (from.x.min(to.x) as i32, from.x.max(to.x) as i32);
            while row != last_row {
                let crossing = from.x + (f64::from(row + dy.max(0)) - from.y) * slope;
                row += dy;
                let run = Run::around(open, Cell::new((crossing as i32).max(left).min(right), row));
                work += 8 + (run.end - run.first) as usize / 64;
                match self.runs[..] {
                    [.., before, _] if before == run => drop(self.runs.pop()),
                    _ => self.runs.push(run),
                }
            }
            from = to;
        }
        work
    }

    /// Adds the ends of the portal into the run at `index` from the one before.
    #[inline(always)]
    fn cross(&mut self, index: usize, taut: &mut Vec<Vec2>) {
        let (from, to) = (self.runs[index - 1], self.runs[index]);
        let heading = f64::from(to.row - from.row);
        let line = f64::from(from.row.max(to.row));
        // Each end is set off from its wall toward the run that reaches past that wall.
        let end = |x: f64, overhang: i32| {
            Vec2::new(x, line + heading * CORNER_OFFSET * f64::from(overhang.signum()))
        };
        // Going toward higher rows, the low end is on the left.
        let low = end(f64::from(from.first.max(to.first)) + CORNER_OFFSET, from.first - to.first);
        let high = end(f64::from(from.end.min(to.end)) - CORNER_OFFSET, to.end - from.end);

        // Along a straight wall there is nothing to turn at, but a U-turn needs both ends of both portals.
        let turns_back = index > 1 && self.runs[index - 2].row == to.row;
        let needs_both = turns_back || self.runs.get(index + 1).is_some_and(|next| next.row == from.row);
        let is_low_first = if turns_back {
            to.first > self.runs[index - 2].first
        } else {
            (low.y - high.y) * heading <= 0.0
        };
        let (first, second, side) =
            if is_low_first { (low, high, heading * LEFT) } else { (high, low, -heading * LEFT) };
        if turns_back {
            // A point beyond the tip of the wall keeps the funnel under half a circle.
            self.add(Vec2::new(first.x, f64::from(from.row) + 0.5), -side, taut);
        }
        if needs_both || first.y != line {
            self.add(first, side, taut);
        }
        if needs_both || second.y != line {
            self.add(second, -side, taut);
        }
    }

    /// Adds a point that must be passed on one side, and settles any corners of the other that it lies beyond.
    #[inline(always)]
    fn add(&mut self, point: Vec2, side: f64, taut: &mut Vec<Vec2>) {
        let [left, right] = &mut self.sides;
        let (own, other) = if side == LEFT { (left, right) } else { (right, left) };
        let bend = |a: Vec2, b: Vec2| ((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)) * side;
        while let [.., before, last] = own.points[own.apex..]
            && bend(before, last) <= STRAIGHT
        {
            own.points.pop();
        }
        while own.points.len() == own.apex + 1
            && let [apex, corner, ..] = other.points[other.apex..]
            && bend(apex, corner) < -STRAIGHT
        {
            taut.push(corner);
            other.apex += 1;
            own.points[own.apex] = corner;
        }
        own.points.push(point);
    }
}
