//! Point location: finds the boxes at a point, and those nearest to one. Everything here is in lattice units.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rstar::{RTreeNode, RTreeObject};
use smallvec::SmallVec;

use super::lattice::{Lattice, LatticePoint};
use super::{Boxes, NONE};
use crate::geom::rtree::{distance_to, intersecting};
use crate::geom::{Extent, Vec2};
use crate::scene::WALL;

/// Rounding may move a point of an edge off the ground. These offsets are tried to bring it back, shortest
/// first.
const NEARBY_OFFSETS: [(i32, i32); 12] =
    [(0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1), (0, -2), (-2, 0), (2, 0), (0, 2)];

/// A lattice point on the ground, and a box that holds it. Where boxes meet only at a corner, the box says on
/// which side of the walls the point is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Location {
    pub at: LatticePoint,
    pub polygon: u32,
}

impl Boxes {
    /// Lists the walkable boxes whose bounds intersect `extent`.
    pub fn intersecting(&self, extent: Extent) -> impl Iterator<Item = u32> {
        self.trees
            .iter()
            .flat_map(move |tree| intersecting(tree, extent))
            .filter(|&polygon| self.polygon(polygon).terrain != WALL)
    }

    /// Whether a point is inside a box or on its outline.
    #[inline]
    pub fn holds(&self, polygon: u32, at: LatticePoint) -> bool {
        let sides = self.polygon(polygon).sides();
        let mut from = self.side(sides.end - 1).start;
        sides
            .into_iter()
            .all(|side| std::mem::replace(&mut from, self.side(side).start).side_of_line(from, at) >= 0)
    }

    /// Finds a point on the ground, or returns `None` if it is further off than rounding explains. A point
    /// always gets the same location, so that no walk can pass between touching walls by stopping where they
    /// touch.
    pub fn locate(&self, point: Vec2) -> Option<Location> {
        let at = Lattice::checked_round(point)?;
        let near = |margin: f64| self.intersecting(Extent::around(&[at.as_vec2()]).grown(margin));
        let exactly = |at: LatticePoint, margin: f64| {
            near(margin)
                .filter(|&polygon| self.holds(polygon, at))
                .min_by_key(|&polygon| (self.rank_at(polygon, at), polygon))
                .map(|polygon| Location { at, polygon })
        };
        exactly(at, 0.0).or_else(|| {
            near(2.0)
                .find(|&polygon| self.nearest_in(polygon, at.as_vec2()).distance(at.as_vec2()) <= 2.0)?;
            NEARBY_OFFSETS
                .into_iter()
                .find_map(|(x, y)| exactly(LatticePoint { x: at.x + x, y: at.y + y }, 2.0))
        })
    }

    /// Returns what [`Self::locate`] does, but more quickly if the point is inside one of the boxes at `near`.
    pub fn locate_near(&self, near: Location, point: Vec2) -> Option<Location> {
        let at = Lattice::checked_round(point)?;
        let is_inside = |&polygon: &u32| self.edges(polygon).all(|(_, [a, b])| a.side_of_line(b, at) > 0);
        let polygon = self.polygons_at(near).into_iter().find(is_inside);
        polygon.map(|polygon| Location { at, polygon }).or_else(|| self.locate(point))
    }

    /// Whether a caller who sent back the location's point would be given this location, and not one beyond a
    /// wall.
    pub fn is_canonical(&self, location: Location) -> bool {
        self.locate(location.at.as_vec2()).is_some_and(|own| self.is_same(own, location))
    }

    /// Returns the mean of a box's corners.
    pub fn centre(&self, polygon: u32) -> Vec2 {
        let sides = self.polygon(polygon).sides();
        let fraction = 1.0 / sides.len() as f64;
        sides.fold(Vec2::new(0.0, 0.0), |sum, side| sum.along(self.side(side).start.as_vec2(), fraction))
    }

    /// Ranks the boxes that hold a point, and the lowest rank gets it. Where walls touch, the point belongs
    /// to the side on which a path could turn round it. Failing that, the heading of the walls decides, since
    /// it does not depend on how the ground is cut up. Returns `None` unless the point is a corner of the box
    /// on a wall.
    fn rank_at(&self, polygon: u32, at: LatticePoint) -> Option<(bool, i64)> {
        let side = self.polygon(polygon).sides().find(|&side| self.side(side).start == at)?;
        // The normal is turned by a radian, so that the angle wraps round at a heading that no drawn wall
        // has.
        let normal = self.normal(self.walls_at(side)?.0).turned(1.0);
        Some((self.side(side).corner == NONE, (libm::atan2(normal.y, normal.x) * 1e12) as i64))
    }

    /// Returns every box that holds the location on its own side of any wall.
    pub fn polygons_at(&self, location: Location) -> SmallVec<[u32; 4]> {
        let mut sides = self.polygon(location.polygon).sides();
        if let Some(side) = sides.clone().find(|&side| self.side(side).start == location.at) {
            return self.fan(side).map(|side| self.side(side).polygon).collect();
        }
        let on = sides.find(|&side| {
            let [a, b] = self.edge(side);
            location.at.is_on(a, b)
        });
        [location.polygon].into_iter().chain(on.and_then(|side| self.beyond(side))).collect()
    }

    /// Returns the point of a box that is nearest to `point`, which is `point` itself if it is inside.
    pub fn nearest_in(&self, polygon: u32, point: Vec2) -> Vec2 {
        let edges = self.edges(polygon).map(|(_, [a, b])| [a.as_vec2(), b.as_vec2()]);
        let facing = edges.filter(|&[a, b]| a.side_of_line(b, point) < 0.0);
        point.nearest_of(facing.map(|[a, b]| point.nearest_on(a, b))).unwrap_or(point)
    }

    /// Lists each box with the point of it that `pick` gives, in order of that point's distance from `point`.
    /// Ties go to the lower y, then the lower x. This is a lazy best-first search of the R-trees.
    pub fn nearest_first(
        &self,
        point: Vec2,
        pick: impl Fn(u32) -> Vec2,
    ) -> impl Iterator<Item = (u32, Vec2)> {
        // The bits of positive doubles sort as the doubles do. A node is opened before a box as far away is given.
        let mut nodes = Vec::new();
        let mut found = Vec::new();
        let mut queue = BinaryHeap::new();
        let mut opening: Vec<&[RTreeNode<_>]> =
            self.trees.iter().map(|tree| tree.root().children()).collect();
        std::iter::from_fn(move || {
            loop {
                for node in opening.drain(..).flatten() {
                    queue.push(Reverse((distance_to(&node.envelope(), point).to_bits(), None, nodes.len())));
                    nodes.push(node);
                }
                match queue.pop()?.0 {
                    (_, Some(_), index) => return Some(found[index]),
                    (_, None, index) => match nodes[index] {
                        RTreeNode::Parent(parent) => opening.push(parent.children()),
                        RTreeNode::Leaf(leaf) if self.polygon(leaf.data).terrain == WALL => {}
                        RTreeNode::Leaf(leaf) => {
                            let picked = pick(leaf.data);
                            let rank = LatticePoint::nearest_to(picked.transposed());
                            queue.push(Reverse((point.distance(picked).to_bits(), Some(rank), found.len())));
                            found.push((leaf.data, picked));
                        }
                    },
                }
            }
        })
    }
}
