//! An R-tree of numbered items, such as boxes or edges, by their bounding boxes.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::{Extent, Vec2};

pub type Tree = RTree<Leaf>;
pub type Leaf = GeomWithData<Rectangle<[f64; 2]>, u32>;

pub fn tree(items: impl Iterator<Item = (u32, Extent)>) -> Tree {
    RTree::bulk_load(items.map(|(number, extent)| Leaf::new(envelope(extent).into(), number)).collect())
}

/// Lists the numbers of the items whose bounds overlap or touch `extent`.
pub fn intersecting(tree: &Tree, extent: Extent) -> impl Iterator<Item = u32> {
    tree.locate_in_envelope_intersecting(envelope(extent)).map(|leaf| leaf.data)
}

/// Returns the distance from a point to a bounding box, which is zero inside it.
pub fn distance_to(envelope: &AABB<[f64; 2]>, point: Vec2) -> f64 {
    let [x, y] = envelope.min_point(&[point.x, point.y]);
    point.distance(Vec2::new(x, y))
}

#[inline]
fn envelope(Extent { low, high }: Extent) -> AABB<[f64; 2]> {
    AABB::from_corners([low.x, low.y], [high.x, high.y])
}
