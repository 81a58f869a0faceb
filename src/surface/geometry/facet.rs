//! The triangles that give the ground its heights. x and y are in cells, and heights in world units.

use std::borrow::Borrow;

use crate::geom::{Cell, Vec2, Vec3};
use crate::scene::Terrain;

/// Facets whose heights differ by no more than this, in world units, count as one plane.
const SAME_PLANE: f64 = 1e-9;

/// A triangle that is flat enough to stand on.
#[derive(Clone, Copy, Debug)]
pub struct Facet {
    /// The corners, which run anticlockwise as seen from above.
    pub corners: [Vec3; 3],
    /// The rise for each cell along x and along y.
    pub slope: Vec2,
    pub terrain: Terrain,
}

impl Facet {
    /// Returns `None` unless the triangle faces upward.
    pub fn new(corners @ [a, b, c]: [Vec3; 3], terrain: Terrain) -> Option<Self> {
        let normal = a.to(b).cross(a.to(c));
        let slope = Vec2::new(-normal.x / normal.z, -normal.y / normal.z);
        (normal.z > 0.0).then_some(Self { corners, slope, terrain })
    }

    /// Returns the height of the facet's plane at a point, which may be outside the triangle.
    #[inline]
    pub fn height_at(&self, point: Vec2) -> f64 {
        self.corners[0].z + self.corners[0].plan().to(point).dot(self.slope)
    }

    /// Whether the two are one plane all over a cell.
    #[inline]
    pub fn has_plane_of(&self, other: &Self, cell: Cell) -> bool {
        let tilt = self.slope.to(other.slope);
        let centre = cell.centre();
        (other.height_at(centre) - self.height_at(centre)).abs() + tilt.x.abs() + tilt.y.abs() <= SAME_PLANE
    }

    #[inline]
    pub fn edges(&self) -> [(Vec2, Vec2); 3] {
        let [a, b, c] = self.corners.map(Vec3::plan);
        [(a, b), (b, c), (c, a)]
    }

    #[inline]
    pub fn contains(&self, point: Vec2) -> bool {
        self.edges().into_iter().all(|edge| depth(edge, point) >= 0.0)
    }

    pub fn nearest_edge_point(&self, point: Vec2) -> Vec2 {
        point.nearest_of(self.edges().into_iter().map(|(a, b)| point.nearest_on(a, b))).unwrap_or(point)
    }
}

/// Returns how far a point is to the left of an edge, times the edge's length. A small allowance puts a point of a
/// shared edge in both its facets, in spite of rounding.
#[inline(always)]
pub fn depth((a, b): (Vec2, Vec2), point: Vec2) -> f64 {
    let inward = a.to(b).leftward();
    inward.dot(a.to(point)) + 1e-9 * (inward.x.abs() + inward.y.abs())
}

/// Returns the height of the top facet at a point. Over a crack, it returns that of the nearest facet's edge.
pub fn top_height(facets: impl Iterator<Item = impl Borrow<Facet>> + Clone, point: Vec2) -> f64 {
    let mut top = f64::NEG_INFINITY;
    for facet in facets.clone() {
        let height = facet.borrow().height_at(point);
        if height > top && facet.borrow().contains(point) {
            top = height;
        }
    }
    if top > f64::NEG_INFINITY {
        return top;
    }
    let edges = facets.map(|facet| (facet.borrow().nearest_edge_point(point), facet));
    let nearest = edges.min_by(|a, b| point.compare_distances(a.0, b.0));
    nearest.map_or(0.0, |(edge, facet)| facet.borrow().height_at(edge))
}
