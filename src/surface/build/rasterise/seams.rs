//! Closes the hairline seams of a floor that ends at a wall, where wider cracks are not filled.
//!
//! An exporter's rounding leaves them, and so does dropping a sliver of a triangle. Each would be a barrier that
//! stands out from the wall.

use smallvec::SmallVec;

use super::column::{ColumnRasteriser, Piece};
use crate::geom::{Vec2, Vec3};
use crate::surface::geometry::clip::ShapeId;
use crate::surface::geometry::convex::{Convex, HalfPlane};

/// A gap that is narrower than this many cells is a seam. A sliver that is dropped is under half as wide.
const HAIRLINE: f64 = 0.01;

impl ColumnRasteriser<'_> {
    /// Returns the hull, widened to the cell's sides wherever only a seam parts an edge from one of them.
    pub fn close_seams(&mut self, hull: ShapeId) -> ShapeId {
        let centre = self.cell.centre();
        let is_near_side = |offset: f64| offset.abs() >= 0.5 - HAIRLINE;
        let is_along = |a: f64, b: f64| is_near_side(a) & is_near_side(b) & (a * b > 0.0);
        let settle = |offset: f64| if is_near_side(offset) { 0.5_f64.copysign(offset) } else { offset };
        let mut moved = SmallVec::<[Vec3; 4]>::new();
        for (a, b) in self.shapes[hull].inner_edges(self.cell) {
            let ends @ [from, to] = [a, b].map(|end| centre.to(end));
            if (is_along(from.x, to.x) | is_along(from.y, to.y))
                && !self.is_by_a_block(a.along(a.to(b), 0.5), HAIRLINE)
            {
                moved.extend(
                    ends.map(|end| Vec3::new(centre.x + settle(end.x), centre.y + settle(end.y), 0.0)),
                );
            }
        }
        if moved.is_empty() {
            return hull;
        }
        let moved = self.shapes.add(&moved);
        self.shapes.hull([hull, moved].into_iter())
    }

    /// Whether a gap among the pieces is a seam: it is thin, is not beside a block, and has ground or the cell's edge
    /// on both sides.
    pub fn is_seam(&self, gap: ShapeId, pieces: &[Piece]) -> bool {
        let corners = &self.shapes[gap];
        let length = |&(a, b): &(Vec2, Vec2)| a.to(b).dot(a.to(b));
        let Some(longest @ (a, b)) = corners.edges().max_by(|a, b| length(a).total_cmp(&length(b))) else {
            return false;
        };
        let middle = a.along(a.to(b), 0.5);
        let side = HalfPlane::of_any(longest);
        let goes_on = |distance: f64| {
            let past = middle.along(side.inward, distance);
            let offset = self.cell.centre().to(past);
            offset.x.abs().max(offset.y.abs()) > 0.5
                || pieces.iter().any(|piece| self.shapes[piece.shape].holds(past))
        };
        corners.iter().all(|at| side.depth(at.plan()) < HAIRLINE)
            && !self.is_by_a_block(middle, HAIRLINE)
            && goes_on(HAIRLINE)
            && goes_on(-HAIRLINE)
    }

    /// Whether a point is within `limit` cells of the edge of a block.
    #[inline]
    pub fn is_by_a_block(&self, point: Vec2, limit: f64) -> bool {
        let is_near = |is_near: bool, edge: (Vec2, Vec2)| is_near | is_within(point, edge, limit);
        self.blocks.iter().any(|&(block, _)| self.shapes[block].edges().fold(false, is_near))
    }
}

/// Whether a point is no farther than `limit` from a segment.
#[inline(always)]
fn is_within(point: Vec2, (a, b): (Vec2, Vec2), limit: f64) -> bool {
    let way = a.to(b);
    let offset = a.to(point);
    let share = (offset.dot(way) / (way.dot(way) + f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let rest = offset.along(way, -share);
    rest.dot(rest) <= limit * limit
}
