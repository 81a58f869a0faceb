//! Rasterises shapes: finds which cells a shape takes, as runs of columns in each row.

use std::ops::Range;

use super::frame::EDGE_TOLERANCE;
use super::shape::edges;
use super::{Frame, Geometry, Vec2};
use crate::sort::SharedSort;

/// A row of a rectangle costs this much beyond its bitmap words, in a watchdog's units.
const RECT_ROW_WORK: u64 = 4;
/// A row of any other shape costs this much beyond its bitmap words.
const OUTLINE_ROW_WORK: u64 = 32;

/// How many columns or rows there are. Its methods take positions in cells.
#[derive(Clone, Copy)]
struct Axis(i32);

impl Axis {
    fn clamp(self, index: f64) -> i32 {
        (index as i32).clamp(0, self.0)
    }

    fn first_centre_from(self, edge: f64) -> i32 {
        self.clamp((edge - 0.5 - EDGE_TOLERANCE).ceil())
    }

    /// Returns the indices with `low <= centre < high`.
    fn between(self, low: f64, high: f64) -> Range<i32> {
        self.first_centre_from(low)..self.first_centre_from(high)
    }

    /// Returns the indices with `low <= centre <= high`.
    fn within(self, low: f64, high: f64) -> Range<i32> {
        self.first_centre_from(low)..self.clamp(high + 0.5 + EDGE_TOLERANCE)
    }

    /// Returns the indices of the cells that hold `low` and `high`, and of those between.
    fn holding(self, low: f64, high: f64) -> Range<i32> {
        self.clamp(low)..self.clamp(high + 1.0)
    }
}

impl Geometry {
    /// Calls `visit` with a row and some of its columns, until every cell of the shape has been given
    /// or `visit` fails. The runs are inside the frame and not empty, but may overlap.
    pub fn for_each_span<E>(
        &self,
        frame: &Frame,
        mut visit: impl FnMut(i32, Range<i32>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (columns, rows) = (Axis(frame.columns), Axis(frame.rows));
        let mut emit = |row: i32, span: Range<i32>| if span.is_empty() { Ok(()) } else { visit(row, span) };
        match self {
            Self::Rect(rect) => {
                let (low, high) = (frame.in_cells(rect.low), frame.in_cells(rect.high));
                let span = columns.between(low.x, high.x);
                rows.between(low.y, high.y).try_for_each(|row| emit(row, span.clone()))
            }
            Self::Circle { centre, radius } => {
                let (centre, radius) = (frame.in_cells(*centre), radius / frame.cell_size);
                rows.within(centre.y - radius, centre.y + radius).try_for_each(|row| {
                    let across = f64::from(row) + 0.5 - centre.y;
                    let half = ((radius - across) * (radius + across)).max(0.0).sqrt();
                    emit(row, columns.within(centre.x - half, centre.x + half))
                })
            }
            Self::Polygon(points) => polygon_spans(&corners(points, frame), columns, rows, emit),
            Self::Line(points) => (corners(points, frame).windows(2))
                .try_for_each(|ends| segment_spans(ends[0], ends[1], columns, rows, &mut emit)),
        }
    }

    /// Returns an upper estimate of how many cells the shape takes.
    pub fn cells_covered(&self, frame: &Frame) -> u64 {
        if let Self::Line(points) = self {
            let sizes = points.windows(2).map(|ends| box_size(frame, ends[0], ends[1]));
            return sizes.map(|(width, height)| width + 2 * height).sum();
        }
        let extent = self.extent();
        let (width, height) = box_size(frame, extent.low, extent.high);
        width * height
    }

    /// Returns an upper estimate of the work of drawing the shape, in a watchdog's units.
    pub fn drawing_work(&self, frame: &Frame, cells_in_word: u64) -> u64 {
        let size = |a: Vec2, b: Vec2| {
            let (width, height) = box_size(frame, a, b);
            (width / cells_in_word, height + 1)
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

/// Returns how many columns and rows of the frame the box between two world points touches.
fn box_size(frame: &Frame, a: Vec2, b: Vec2) -> (u64, u64) {
    let (a, b) = (frame.in_cells(a), frame.in_cells(b));
    let count = |axis: Axis, a: f64, b: f64| axis.holding(a.min(b), a.max(b)).len() as u64;
    (count(Axis(frame.columns), a.x, b.x), count(Axis(frame.rows), a.y, b.y))
}

/// Converts points to cells, and puts each exactly on the edge or the centre of a cell where only rounding
/// says otherwise.
fn corners(points: &[Vec2], frame: &Frame) -> Vec<Vec2> {
    let settle = |value: f64| {
        let half = (2.0 * value).round() / 2.0;
        if (value - half).abs() < EDGE_TOLERANCE { half } else { value }
    };
    points
        .iter()
        .map(|&point| frame.in_cells(point))
        .map(|at| Vec2::new(settle(at.x), settle(at.y)))
        .collect()
}

struct Edge {
    /// The scan lines of these rows cross the edge.
    rows: Range<i32>,
    low: Vec2,
    high: Vec2,
    /// This is 1 if the outline runs from `low` to `high`, and otherwise -1.
    winding: i32,
}

/// Fills a polygon with a scan line through the centres of each row. It fills where the winding number is not
/// zero, so an outline that laps itself at a shared corner leaves no hole.
fn polygon_spans<E>(
    points: &[Vec2],
    columns: Axis,
    rows: Axis,
    mut emit: impl FnMut(i32, Range<i32>) -> Result<(), E>,
) -> Result<(), E> {
    let mut waiting = Vec::with_capacity(points.len());
    for (a, b) in edges(points) {
        let (low, high, winding) = if a.y <= b.y { (a, b, 1) } else { (b, a, -1) };
        // The scan leaves out an edge's high end, so as to count each corner once, and all of a level edge.
        let other_end = if low.y == high.y { low.x } else { high.x };
        for row in rows.within(high.y, high.y) {
            emit(row, columns.within(high.x.min(other_end), high.x.max(other_end)))?;
        }
        waiting.push(Edge { rows: rows.between(low.y, high.y), low, high, winding });
    }
    waiting.retain(|edge| !edge.rows.is_empty());
    sort_by_last_to_start(&mut waiting);
    let mut row = waiting.last().map_or(0, |edge| edge.rows.start);
    // Each active edge comes with the x at which it crosses the row. The order changes little from row to
    // row, so it sorts quickly.
    let mut active: Vec<(f64, Edge)> = Vec::new();
    while !(waiting.is_empty() && active.is_empty()) {
        while let Some(edge) = waiting.pop_if(|edge| edge.rows.start == row) {
            active.push((0.0, edge));
        }
        active.iter_mut().for_each(|(x, edge)| *x = x_at(edge.low, edge.high, f64::from(row) + 0.5));
        sort_by_crossing(&mut active);
        let (mut winding, mut from) = (0, 0.0);
        for (x, edge) in &active {
            if winding == 0 {
                from = *x;
            }
            winding += edge.winding;
            if winding == 0 {
                emit(row, columns.within(from, *x))?;
            }
        }
        row += 1;
        active.retain(|(_, edge)| edge.rows.end > row);
    }
    Ok(())
}

// A sort inside the generic `polygon_spans` would be compiled again for each of its callers.
fn sort_by_last_to_start(edges: &mut [Edge]) {
    edges.shared_sort_by_key(|edge| -edge.rows.start);
}

fn sort_by_crossing(edges: &mut [(f64, Edge)]) {
    edges.shared_sort_by_float(|item| item.0);
}

/// Returns the x at which the line through two points of different heights reaches `y`.
fn x_at(low: Vec2, high: Vec2, y: f64) -> f64 {
    low.x + (y - low.y) * (high.x - low.x) / (high.y - low.y)
}

/// Emits the cells that must be walkable for the segment to be legal.
fn segment_spans<E>(
    a: Vec2,
    b: Vec2,
    columns: Axis,
    rows: Axis,
    emit: &mut impl FnMut(i32, Range<i32>) -> Result<(), E>,
) -> Result<(), E> {
    let (low, high) = if a.y <= b.y { (a, b) } else { (b, a) };
    let (left, right) = (a.x.min(b.x), a.x.max(b.x));
    rows.holding(low.y, high.y).try_for_each(|row| {
        let (bottom, top) = (f64::from(row), f64::from(row + 1));
        let enter = if bottom > low.y { x_at(low, high, bottom) } else { low.x };
        let leave = if top <= high.y { x_at(low, high, top) } else { high.x };
        let from = (enter.min(leave) - EDGE_TOLERANCE).max(left);
        let to = (enter.max(leave) + EDGE_TOLERANCE).min(right);
        emit(row, columns.holding(from, to))
    })
}
