//! What of a part is in one row of cells.

use super::convex::{Convex, Shape, Shapes, span};
use super::parts::{Part, Parts};
use crate::geom::Cell;

/// As [`Slice::corners_of`] gives them.
pub const ALL_CORNERS: u8 = 0b1111;
/// In cells, for rounding.
const CORNER_TOLERANCE: f64 = 1e-9;

pub struct Slice<'a> {
    pub number: u32,
    pub part: Part<'a>,
    pub shape: Shape,
    pub low: f64,
    pub high: f64,
    /// The least and the greatest x.
    pub across: (f64, f64),
    /// The same on each of the row's two edges, if it faces upward and does more than touch the row.
    on_edges: [(f64, f64); 2],
}

impl<'a> Slice<'a> {
    pub fn new(parts: &'a Parts, number: u32, row: i32, shapes: &mut Shapes) -> Self {
        let part = parts.get(number);
        let whole = shapes.add(part.corners());
        let whole = if let Part::Wall(_) = part { shapes.hull([whole].into_iter()) } else { whole };
        let shape = shapes.keep_in_row(whole, row);
        let corners = &shapes[shape];
        let (low, high) = if let Part::Wall(corners) = part { corners.heights() } else { corners.heights() };
        let faces_up = matches!(part, Part::Ground(_) | Part::Slope(_)) && corners.len() > 2;
        let on_edge = |y: i32| {
            let (left, right) =
                span(corners.iter().filter(|at| faces_up && at.y == f64::from(y)).map(|at| at.x));
            (left - CORNER_TOLERANCE, right + CORNER_TOLERANCE)
        };
        let across = span(corners.iter().map(|at| at.x));
        Self { number, part, shape, low, high, across, on_edges: [on_edge(row), on_edge(row + 1)] }
    }

    /// In a cell it is no lower and no higher than these.
    #[inline]
    pub fn heights_in(&self, cell: Cell) -> (f64, f64) {
        let Part::Ground(facet) = self.part else { return (self.low, self.high) };
        let (middle, rise) =
            (facet.height_at(cell.centre()), (facet.slope.x.abs() + facet.slope.y.abs()) / 2.0);
        (self.low.max(middle - rise), self.high.min(middle + rise))
    }

    /// Whether it does no more than touch a cell's edge.
    #[inline]
    pub fn is_outside(&self, cell: Cell, shapes: &Shapes) -> bool {
        shapes[self.shape].len() <= 2
            || self.across.1 <= f64::from(cell.x)
            || self.across.0 >= f64::from(cell.x + 1)
    }

    /// A bit for each of a cell's corners that it faces upward over.
    #[inline]
    pub fn corners_of(&self, cell: Cell) -> u8 {
        let holds =
            |(left, right): (f64, f64), x: i32| u8::from((left <= f64::from(x)) & (f64::from(x) <= right));
        let [near, far] = self.on_edges.map(|edge| holds(edge, cell.x) | holds(edge, cell.x + 1) << 1);
        near | far << 2
    }
}
