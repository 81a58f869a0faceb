//! Which cells a shape takes, as runs of columns in each row.

use std::ops::Range;

use super::shape::edges;
use super::{Frame, Geometry, Vec2};

/// In cells. A line that passes this close to a corner goes through it, despite rounding.
const CORNER_REACH: f64 = 1e-9;

/// What a row costs beyond its words, in a meter's units, for a rectangle and for any other shape.
const RECT_ROW_WORK: u64 = 4;
const OUTLINE_ROW_WORK: u64 = 16;

/// The columns or the rows of a frame.
#[derive(Clone, Copy)]
struct Axis {
    origin: f64,
    cell_size: f64,
    count: i32,
}

impl Axis {
    fn both(frame: &Frame) -> (Self, Self) {
        let axis = |origin, count| Self { origin, cell_size: frame.cell_size, count };
        (axis(frame.origin.x, frame.columns), axis(frame.origin.y, frame.rows))
    }

    fn centre(self, index: i32) -> f64 {
        self.origin + (f64::from(index) + 0.5) * self.cell_size
    }

    /// The first index whose centre `is_past` accepts, which happens close to `near`.
    /// Division only guesses. The test on the centre decides, so rounding cannot move an edge.
    fn first_past(self, near: f64, is_past: impl Fn(f64) -> bool) -> i32 {
        let mut index = (((near - self.origin) / self.cell_size + 0.5) as i32).clamp(0, self.count);
        while index > 0 && is_past(self.centre(index - 1)) {
            index -= 1;
        }
        while index < self.count && !is_past(self.centre(index)) {
            index += 1;
        }
        index
    }

    fn first_from(self, edge: f64) -> i32 {
        self.first_past(edge, |centre| centre >= edge)
    }

    /// The indices with `low <= centre < high`.
    fn between(self, low: f64, high: f64) -> Range<i32> {
        self.first_from(low)..self.first_from(high)
    }

    /// The indices with `low <= centre <= high`.
    fn within(self, low: f64, high: f64) -> Range<i32> {
        self.first_from(low)..self.first_past(high, |centre| centre > high)
    }

    /// The indices whose centre is in a circle, on a line `across` away from the circle's middle.
    fn chord(self, middle: f64, across: f64, radius: f64) -> Range<i32> {
        let inside = |centre: f64| (centre - middle) * (centre - middle) + across * across <= radius * radius;
        let half = (radius * radius - across * across).max(0.0).sqrt();
        self.first_past(middle - half, |centre| centre >= middle || inside(centre))
            ..self.first_past(middle + half, |centre| centre >= middle && !inside(centre))
    }

    /// The cells that hold `low` and `high`, given in cells, and those between.
    fn holding(self, low: f64, high: f64) -> Range<i32> {
        let clamp = |cells: f64| (cells as i32).clamp(0, self.count);
        clamp(low.floor())..clamp(high.floor() + 1.0)
    }
}

impl Geometry {
    /// Calls `visit` with a row and some of its columns, until every cell of the shape has been given.
    /// The runs are inside the frame and not empty, but may overlap.
    pub fn for_each_span(&self, frame: &Frame, mut visit: impl FnMut(i32, Range<i32>)) {
        let (columns, rows) = Axis::both(frame);
        let mut emit = |row: i32, span: Range<i32>| {
            if !span.is_empty() {
                visit(row, span);
            }
        };
        match self {
            Self::Rect(rect) => {
                let span = columns.between(rect.low.x, rect.high.x);
                rows.between(rect.low.y, rect.high.y).for_each(|row| emit(row, span.clone()));
            }
            Self::Circle { centre, radius } => {
                for row in rows.chord(centre.y, 0.0, *radius) {
                    emit(row, columns.chord(centre.x, rows.centre(row) - centre.y, *radius));
                }
            }
            Self::Polygon(points) => polygon_spans(points, columns, rows, emit),
            Self::Line(points) => {
                for ends in points.windows(2) {
                    segment_spans(frame.in_cells(ends[0]), frame.in_cells(ends[1]), columns, rows, &mut emit);
                }
            }
        }
    }

    /// An upper estimate of the work of drawing the shape, in a meter's units.
    pub fn drawing_work(&self, frame: &Frame) -> u64 {
        let (columns, rows) = Axis::both(frame);
        let count = |axis: Axis, a: f64, b: f64| axis.holding(a.min(b), a.max(b)).len() as u64;
        let size = |a: Vec2, b: Vec2| {
            let (a, b) = (frame.in_cells(a), frame.in_cells(b));
            (count(columns, a.x, b.x) / 64, count(rows, a.y, b.y) + 1)
        };
        let extent = self.extent();
        let (words, height) = size(extent.low, extent.high);
        match self {
            Self::Rect(_) => height * (RECT_ROW_WORK + words),
            Self::Circle { .. } => height * (OUTLINE_ROW_WORK + words),
            Self::Polygon(points) => {
                height * words + edges(points).map(|(a, b)| size(a, b).1 * OUTLINE_ROW_WORK).sum::<u64>()
            }
            Self::Line(points) => (points.windows(2).map(|ends| size(ends[0], ends[1])))
                .map(|(words, height)| words + height * OUTLINE_ROW_WORK)
                .sum(),
        }
    }
}

/// A scan line through the centres of each row, filling between pairs of crossings.
fn polygon_spans(points: &[Vec2], columns: Axis, rows: Axis, mut emit: impl FnMut(i32, Range<i32>)) {
    let mut waiting: Vec<(Range<i32>, Vec2, Vec2)> = Vec::with_capacity(points.len());
    for (a, b) in edges(points) {
        // From low y to high, so that two polygons that share the edge round it alike.
        let (low, high) = if a.y <= b.y { (a, b) } else { (b, a) };
        // The scan leaves out an edge's high end, so as to count each corner once, and all of a level edge.
        let other_end = if low.y == high.y { low.x } else { high.x };
        for row in rows.within(high.y, high.y) {
            emit(row, columns.within(high.x.min(other_end), high.x.max(other_end)));
        }
        waiting.push((rows.between(low.y, high.y), low, high));
    }
    waiting.retain(|(crossed, ..)| !crossed.is_empty());
    waiting.sort_by_key(|(crossed, ..)| -crossed.start);
    let Some(mut row) = waiting.last().map(|(crossed, ..)| crossed.start) else { return };
    let mut active = Vec::new();
    let mut crossings = Vec::new();
    while !(waiting.is_empty() && active.is_empty()) {
        while let Some(edge) = waiting.pop_if(|(crossed, ..)| crossed.start == row) {
            active.push(edge);
        }
        let y = rows.centre(row);
        crossings.clear();
        crossings.extend(active.iter().map(|&(_, low, high)| x_at(low, high, y)));
        crossings.sort_unstable_by(f64::total_cmp);
        for pair in crossings.chunks_exact(2) {
            emit(row, columns.within(pair[0], pair[1]));
        }
        row += 1;
        active.retain(|(crossed, ..)| crossed.end > row);
    }
}

/// Where the line through two points of different heights is at `y`.
fn x_at(low: Vec2, high: Vec2, y: f64) -> f64 {
    low.x + (y - low.y) * (high.x - low.x) / (high.y - low.y)
}

/// The cells that must be walkable for the segment, given in cells, to be legal.
fn segment_spans(a: Vec2, b: Vec2, columns: Axis, rows: Axis, emit: &mut impl FnMut(i32, Range<i32>)) {
    let (low, high) = if a.y <= b.y { (a, b) } else { (b, a) };
    let (left, right) = (a.x.min(b.x), a.x.max(b.x));
    for row in rows.holding(low.y, high.y) {
        let (bottom, top) = (f64::from(row), f64::from(row + 1));
        let enter = if bottom > low.y { x_at(low, high, bottom) } else { low.x };
        let leave = if top <= high.y { x_at(low, high, top) } else { high.x };
        let from = (enter.min(leave) - CORNER_REACH).max(left);
        let to = (enter.max(leave) + CORNER_REACH).min(right);
        emit(row, columns.holding(from, to));
    }
}
