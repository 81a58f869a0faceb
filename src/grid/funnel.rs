//! Pulls a legal chain tight round the corners that it passes: the funnel algorithm, over the runs of
//! open cells that the chain goes through.

use std::collections::VecDeque;

use super::bits::Bits;
use super::cells::Cells;
use crate::geom::Vec2;

/// In cells: how far from a corner, along each axis, a taut route turns.
pub const CLEARANCE: f64 = 0.01;

/// Open cells of one row, from `first` up to but not including `end`, with walls at both ends.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Run {
    row: i32,
    first: i32,
    end: i32,
}

/// A cross product below this is three corners of one straight wall, and rounding.
const STRAIGHT: f64 = 1e-7;

/// Which hand a corner is passed on, with y upward.
const LEFT: f64 = 1.0;
const RIGHT: f64 = -1.0;

#[derive(Default)]
pub struct Funnel {
    runs: Vec<Run>,
    /// The corners that may yet be turned at, on the left and on the right, from the last settled one on.
    sides: [VecDeque<Vec2>; 2],
}

impl Funnel {
    /// Fills `taut` with the shortest chain that passes each wall on the same side as `chain` does, keeping
    /// [`CLEARANCE`] from all. Its ends are those of `chain`, moved that far into their cells. Returns the
    /// work done.
    pub fn pull(&mut self, cells: &Cells, chain: &[Vec2], taut: &mut Vec<Vec2>) -> usize {
        let travel = |axis: fn(Vec2) -> f64| {
            chain.windows(2).map(|leg| (axis(leg[1]) - axis(leg[0])).abs()).sum::<f64>()
        };
        // Whichever way has fewer runs to cross.
        let is_steep = travel(|point| point.y) > travel(|point| point.x);
        let turned = |point: Vec2| if is_steep { point.transposed() } else { point };
        let open = if is_steep { &cells.columns } else { &cells.rows };
        let work = self.gather_runs(open, chain.iter().map(|&point| turned(point)));

        let inside =
            |value: f64| value.clamp(value.floor() + 2.0 * CLEARANCE, value.floor() + 1.0 - 2.0 * CLEARANCE);
        let [start, end] =
            [chain[0], chain[chain.len() - 1]].map(|end| turned(Vec2::new(inside(end.x), inside(end.y))));
        taut.clear();
        taut.push(start);
        self.sides.iter_mut().for_each(VecDeque::clear);
        for index in 1..self.runs.len() {
            self.cross(index, taut);
        }
        self.add(end, LEFT, taut);
        taut.extend(self.sides[0].drain(..));
        taut.iter_mut().for_each(|point| *point = turned(*point));
        work
    }

    /// A run that the chain leaves the way it came in is dropped, since a taut chain would not enter it.
    fn gather_runs(&mut self, open: &Bits, mut chain: impl Iterator<Item = Vec2>) -> usize {
        let run_at = |x: i32, row: i32| Run {
            row,
            first: open.find_backward(row, x, -1, false).map_or(0, |wall| wall + 1),
            end: open.find_forward(row, x, open.width, false).unwrap_or(open.width),
        };
        self.runs.clear();
        let Some(mut from) = chain.next() else { return 0 };
        self.runs.push(run_at(from.x as i32, from.y as i32));
        let mut work = 0;
        for to in chain {
            let (mut row, last_row) = (from.y as i32, to.y as i32);
            let (dy, slope) = ((last_row - row).signum(), (to.x - from.x) / (to.y - from.y));
            let (left, right) = (from.x.min(to.x) as i32, from.x.max(to.x) as i32);
            while row != last_row {
                let crossing = from.x + (f64::from(row + dy.max(0)) - from.y) * slope;
                row += dy;
                let run = run_at((crossing as i32).max(left).min(right), row);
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

    /// Adds the ends of the opening into the run at `index` from the one before.
    #[inline]
    fn cross(&mut self, index: usize, taut: &mut Vec<Vec2>) {
        let (from, to) = (self.runs[index - 1], self.runs[index]);
        let (heading, line) = (f64::from(to.row - from.row), f64::from(from.row.max(to.row)));
        // Each end is set off from its wall toward the run that reaches past that wall.
        let end = |x: f64, reach_of_to: i32| {
            Vec2::new(x, line + heading * CLEARANCE * f64::from(reach_of_to.signum()))
        };
        let low =
            (end(f64::from(from.first.max(to.first)) + CLEARANCE, from.first - to.first), heading * LEFT);
        let high = (end(f64::from(from.end.min(to.end)) - CLEARANCE, to.end - from.end), heading * RIGHT);

        let mut ends = if (low.0.y - high.0.y) * heading <= 0.0 { [low, high] } else { [high, low] };
        if let Some(before) =
            index.checked_sub(2).map(|index| self.runs[index]).filter(|before| before.row == to.row)
        {
            // A turn back round a wall. A point beyond the wall's tip keeps the funnel under half a circle.
            ends = if to.first > before.first { [low, high] } else { [high, low] };
            self.add(Vec2::new(ends[0].0.x, f64::from(from.row) + 0.5), ends[1].1, taut);
        }
        // Along a straight wall there is nothing to turn at, but a turn back needs both ends of both openings.
        let turns_back = |middle: usize| {
            middle > 0 && self.runs.get(middle + 1).is_some_and(|run| run.row == self.runs[middle - 1].row)
        };
        let needs_both = turns_back(index - 1) || turns_back(index);
        for (point, side) in ends.into_iter().filter(|(point, _)| needs_both || point.y != line) {
            self.add(point, side, taut);
        }
    }

    /// Adds a point that must be passed on one side, and settles any corners of the other that it lies beyond.
    #[inline]
    fn add(&mut self, point: Vec2, side: f64, taut: &mut Vec<Vec2>) {
        let [left, right] = &mut self.sides;
        let (own, other) = if side == LEFT { (left, right) } else { (right, left) };
        let bend = |a: Vec2, b: Vec2| ((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)) * side;
        let mut apex = taut[taut.len() - 1];
        while let Some(&last) = own.back() {
            let before = own.len().checked_sub(2).map_or(apex, |index| own[index]);
            if bend(before, last) > STRAIGHT {
                break;
            }
            own.pop_back();
        }
        while own.is_empty()
            && let Some(&corner) = other.front().filter(|&&corner| bend(apex, corner) < -STRAIGHT)
        {
            other.pop_front();
            taut.push(corner);
            apex = corner;
        }
        own.push_back(point);
    }
}
