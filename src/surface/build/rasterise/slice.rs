//! A part clipped to one row of cells.

use crate::geom::Cell;
use crate::surface::build::parts::{Part, Parts};
use crate::surface::geometry::clip::{ShapeId, Shapes};
use crate::surface::geometry::convex::{Convex, NO_SPAN, only_if, widen};
use crate::surface::geometry::facet::Facet;

/// [`Slice::corners_of`] returns this for a slice that covers the whole cell.
pub const ALL_CORNERS: u8 = 0b1111;
/// A slice still covers a corner that rounding makes it miss by this many cells.
const CORNER_TOLERANCE: f64 = 1e-9;

pub struct Slice<'a> {
    /// The part's number in [`Parts`].
    pub number: u32,
    pub part: Part<'a>,
    pub shape: ShapeId,
    pub low: f64,
    pub high: f64,
    /// The least and the greatest x.
    pub across: (f64, f64),
    /// The least and the greatest x on each of the row's two edges. They are empty unless the part faces upward and
    /// does more than touch the row.
    on_edges: [(f64, f64); 2],
}

impl<'a> Slice<'a> {
    pub fn new(parts: &'a Parts, number: u32, row: i32, shapes: &mut Shapes) -> Self {
        let part = parts.get(number);
        let shape = match part {
            Part::Ground(Facet { corners, .. }) | Part::Slope(corners) | Part::Sheer(corners) => {
                shapes.add_in_row(corners, row)
            }
            Part::Wall(corners) => {
                let whole = shapes.add(corners);
                let whole = shapes.hull([whole].into_iter());
                shapes.keep_in_row(whole, row)
            }
        };
        let mut heights = NO_SPAN;
        let mut across = NO_SPAN;
        let mut on_edges = [NO_SPAN; 2];
        let faces_up = matches!(part, Part::Ground(_) | Part::Slope(_)) & (shape.len() > 2);
        for at in &shapes[shape] {
            (heights, across) = (widen(heights, at.z), widen(across, at.x));
        }
        for at in if faces_up { &shapes[shape] } else { &[] } {
            for (edge, y) in on_edges.iter_mut().zip([row, row + 1]) {
                *edge = widen(*edge, only_if(at.y == f64::from(y), at.x));
            }
        }
        let (low, high) = if let Part::Wall(corners) = part { corners.heights() } else { heights };
        let on_edges = on_edges.map(|(left, right)| (left - CORNER_TOLERANCE, right + CORNER_TOLERANCE));
        Self { number, part, shape, low, high, across, on_edges }
    }

    /// Returns a lower and an upper bound on the slice's heights in a cell.
    #[inline]
    pub fn heights_in(&self, cell: Cell) -> (f64, f64) {
        let Part::Ground(facet) = self.part else { return (self.low, self.high) };
        let middle = facet.height_at(cell.centre());
        let rise = (facet.slope.x.abs() + facet.slope.y.abs()) / 2.0;
        (self.low.max(middle - rise), self.high.min(middle + rise))
    }

    /// Whether the slice does no more than touch a cell's edge.
    #[inline]
    pub fn is_outside(&self, cell: Cell) -> bool {
        self.shape.len() <= 2 || self.across.1 <= f64::from(cell.x) || self.across.0 >= f64::from(cell.x + 1)
    }

    /// Whether the slice covers the whole of a cell.
    #[inline(always)]
    pub fn fills(&self, cell: Cell) -> bool {
        let [near, far] = self.on_edges;
        let (left, right) = (f64::from(cell.x), f64::from(cell.x + 1));
        (near.0 <= left) & (far.0 <= left) & (right <= near.1) & (right <= far.1)
    }

    /// Returns a bit for each corner of a cell that the slice covers. A part that does not face upward covers none.
    #[inline]
    pub fn corners_of(&self, cell: Cell) -> u8 {
        let holds =
            |(left, right): (f64, f64), x: i32| u8::from((left <= f64::from(x)) & (f64::from(x) <= right));
        let [near, far] = self.on_edges.map(|edge| holds(edge, cell.x) | holds(edge, cell.x + 1) << 1);
        near | far << 2
    }
}
