//! Takes the many small things that are in the way on a floor as one, where a wide character cannot tell.
//!
//! The foot of a pillar or of a grating is dozens of slivers, and each edge of each would be a barrier.

use smallvec::SmallVec;

use crate::geom::{Vec2, Vec3};
use crate::sort::SharedSort;
use crate::surface::build::rasterise::column::FEW_PARTS;
use crate::surface::geometry::clip::{ShapeId, Shapes};
use crate::surface::geometry::convex::{Convex, HalfPlane, span};

/// A character with a radius of this many cells cannot stand among the blocks of one cell.
const LEAST_RADIUS: f64 = 0.75;
/// A gap is bridged only if a character could lean no more than this many cells into it. A block may be as far behind
/// the bridge.
const PRECISION: f64 = 0.01;
/// This replaces [`PRECISION`] for more than [`FEW_PARTS`] blocks, as at the foot of a grating.
const CROWDED_PRECISION: f64 = 0.1;

/// A point within this many cells of an open edge counts as on it, because blocks are cut off a little inside one.
const ON_THE_EDGE: f64 = 2e-4;

/// Returns the hull of several blocks, or `None` if that would bridge a gap that matters at this radius, which is in
/// cells. `open_edges` are the inner edges of the floor's own hull.
pub fn merge(
    blocks: &[ShapeId],
    open_edges: &[HalfPlane],
    radius: f64,
    shapes: &mut Shapes,
) -> Option<ShapeId> {
    if radius < LEAST_RADIUS || blocks.len() < 2 {
        return None;
    }
    let hull = shapes.hull(blocks.iter().copied());
    let hull = shapes.with_area(hull)?;
    let precision = if blocks.len() > FEW_PARTS { CROWDED_PRECISION } else { PRECISION };
    let widest_gap = 2.0 * (precision * (2.0 * radius - precision)).sqrt();
    let bridges_nothing = |edge @ (a, b): (Vec2, Vec2)| {
        if a.distance(b) <= widest_gap || lies_along(edge, open_edges) {
            return true;
        }
        let side = HalfPlane::of_any(edge);
        let along = |at: &Vec3| at.plan().to(a).dot(side.inward.leftward());
        let stretch = |&block: &ShapeId| {
            span(shapes[block].iter().filter(|at| side.depth(at.plan()) <= precision).map(along))
        };
        let mut stretches: SmallVec<[(f64, f64); 8]> =
            blocks.iter().map(stretch).filter(|(from, to)| from <= to).collect();
        stretches.shared_sort_by_float(|item| item.0);
        stretches
            .iter()
            .try_fold(0.0, |end: f64, &(from, to)| (from - end <= widest_gap).then_some(end.max(to)))
            .is_some()
    };
    shapes[hull].edges().all(bridges_nothing).then_some(hull)
}

/// Whether a block's edge lies along an open edge, and so needs no barrier of its own at this radius.
pub fn is_redundant(edge: (Vec2, Vec2), open_edges: &[HalfPlane], radius: f64) -> bool {
    radius >= LEAST_RADIUS && lies_along(edge, open_edges)
}

fn lies_along((a, b): (Vec2, Vec2), open_edges: &[HalfPlane]) -> bool {
    open_edges.iter().any(|edge| (edge.depth(a) <= ON_THE_EDGE) & (edge.depth(b) <= ON_THE_EDGE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distance(point: Vec2, corners: &[Vec3]) -> f64 {
        corners.edges().map(|(a, b)| point.distance(point.nearest_on(a, b))).fold(f64::INFINITY, f64::min)
    }

    #[test]
    fn a_hull_lets_no_character_nearer_and_keeps_none_much_farther() {
        let mut outcomes = [0; 2];
        for seed in 0..600 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut shapes = Shapes::default();
            let radius = LEAST_RADIUS + 3.0 * random.f64();
            let size = 0.02 + 0.3 * random.f64();
            let block = |_| {
                let [x, y] = [(); 2].map(|()| (1.0 - size) * random.f64());
                shapes
                    .add(&[(); 3].map(|()| Vec3::new(x + size * random.f64(), y + size * random.f64(), 0.0)))
            };
            let blocks: Vec<ShapeId> = (0..2 + seed % 40).map(block).collect();
            let merged = merge(&blocks, &[], radius, &mut shapes);
            outcomes[usize::from(merged.is_some())] += 1;
            let Some(hull) = merged else { continue };
            let allowed = 2.0 * if blocks.len() > FEW_PARTS { CROWDED_PRECISION } else { PRECISION };
            for _ in 0..200 {
                let point = Vec2::new(0.5, 0.5)
                    .along(Vec2::new(1.0, 0.0).turned(7.0 * random.f64()), radius + 0.7 * random.f64());
                let exact =
                    blocks.iter().map(|&block| distance(point, &shapes[block])).fold(f64::INFINITY, f64::min);
                let lost = exact - distance(point, &shapes[hull]);
                assert!(exact < radius || (-1e-9..=allowed).contains(&lost), "seed {seed}: {lost}");
            }
        }
        assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
    }
}
