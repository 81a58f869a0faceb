//! Convex polygons in space that are measured as seen from above. Lengths are in cells.
//!
//! A polygon may be empty, a point or a segment, as an upright wall is from above.

use crate::geom::{Cell, Extent, Vec2, Vec3};

/// Points within this many cells of each other count as one, and an edge this short has no direction.
pub const EPSILON: f64 = 1e-6;
/// A polygon with less area than this, in square cells, is taken to be a rounding error.
pub const SLIVER: f64 = 1e-5;

/// The points on one side of a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct HalfPlane {
    point: Vec2,
    /// The line's unit normal, which points into the half-plane.
    pub inward: Vec2,
}

impl HalfPlane {
    /// Returns the half-plane on the left of an edge, or `None` if the edge is too short to have a direction.
    #[inline]
    pub fn of((a, b): (Vec2, Vec2)) -> Option<Self> {
        (a.distance(b) > EPSILON).then(|| Self::of_any((a, b)))
    }

    /// Does the same as [`Self::of`] without the check. The result means nothing if the edge has no length.
    #[inline(always)]
    pub fn of_any((a, b): (Vec2, Vec2)) -> Self {
        let (way, length) = (a.to(b), a.distance(b));
        Self { point: a, inward: Vec2::new(-way.y / length, way.x / length) }
    }

    /// Returns the signed distance of a point from the line, which is negative outside the half-plane.
    #[inline]
    pub fn depth(self, point: Vec2) -> f64 {
        self.point.to(point).dot(self.inward)
    }
}

/// The empty span. A span is the least and the greatest of some values.
pub const NO_SPAN: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);

/// Widens a span to include a value, and ignores NaN. It avoids `f64::min`, which is slower in these loops.
#[inline(always)]
pub fn widen((low, high): (f64, f64), value: f64) -> (f64, f64) {
    (if value < low { value } else { low }, if value > high { value } else { high })
}

/// Returns the least and the greatest of some values, or [`NO_SPAN`] if there are none.
#[inline(always)]
pub fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold(NO_SPAN, widen)
}

/// Returns `value` if it `counts`, and otherwise NaN, which widens no span. Unlike a filter, it takes no branch.
#[inline(always)]
pub fn only_if(counts: bool, value: f64) -> f64 {
    f64::from_bits(value.to_bits() | u64::from(counts).wrapping_sub(1))
}

/// A polygon's signed area, its lowest and highest z, and its bounding box.
#[derive(Clone, Copy, Debug)]
pub struct Measures {
    pub area: f64,
    pub heights: (f64, f64),
    pub extent: Extent,
}

/// Whether an edge in a cell does not lie along a side of that cell.
#[inline(always)]
pub fn is_inner((a, b): (Vec2, Vec2), cell: Cell) -> bool {
    let centre = cell.centre();
    let is_outer = |offsets: f64| offsets.abs() >= 1.0 - EPSILON;
    !(is_outer(a.x + b.x - 2.0 * centre.x) | is_outer(a.y + b.y - 2.0 * centre.y))
}

/// Measures and tests on a convex polygon that is given by its corners.
pub trait Convex {
    fn corners(&self) -> &[Vec3];

    #[inline(always)]
    fn edges(&self) -> impl Iterator<Item = (Vec2, Vec2)> {
        let mut last = self.corners().last().copied().unwrap_or_default().plan();
        self.corners().iter().map(move |corner| (std::mem::replace(&mut last, corner.plan()), corner.plan()))
    }

    /// Lists the edges that do not lie along a side of the cell.
    #[inline(always)]
    fn inner_edges(&self, cell: Cell) -> impl Iterator<Item = (Vec2, Vec2)> {
        self.edges().filter(move |&edge| is_inner(edge, cell))
    }

    /// Lists the half-planes whose intersection is the polygon, which must be anticlockwise.
    #[inline(always)]
    fn sides(&self) -> impl Iterator<Item = HalfPlane> {
        self.edges().filter_map(HalfPlane::of)
    }

    /// Returns the signed area, which is negative if the polygon runs clockwise.
    #[inline]
    fn area(&self) -> f64 {
        let [first, rest @ ..] = self.corners() else { return 0.0 };
        rest.windows(2).map(|edge| first.to(edge[0]).cross(first.to(edge[1])).z).sum::<f64>() / 2.0
    }

    /// Returns the lowest and the highest z.
    #[inline]
    fn heights(&self) -> (f64, f64) {
        span(self.corners().iter().map(|corner| corner.z))
    }

    #[inline]
    fn extent(&self) -> Extent {
        let (x, y) = (span(self.corners().iter().map(|at| at.x)), span(self.corners().iter().map(|at| at.y)));
        Extent { low: Vec2::new(x.0, y.0), high: Vec2::new(x.1, y.1) }
    }

    /// Returns the area, heights and extent, found in one pass.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn measure(&self) -> Measures {
        let mut last = self.corners().last().copied().unwrap_or_default().plan();
        let origin = last;
        let mut area = 0.0;
        let mut spans = [NO_SPAN; 3];
        for &Vec3 { x, y, z } in self.corners() {
            area += origin.to(std::mem::replace(&mut last, Vec2::new(x, y))).leftward().dot(origin.to(last));
            spans = [widen(spans[0], x), widen(spans[1], y), widen(spans[2], z)];
        }
        let [x, y, heights] = spans;
        Measures {
            area: area / 2.0,
            heights,
            extent: Extent { low: Vec2::new(x.0, y.0), high: Vec2::new(x.1, y.1) },
        }
    }

    /// Whether the polygon holds a point, to within [`EPSILON`]. It must be anticlockwise and have some area.
    #[inline]
    fn holds(&self, point: Vec2) -> bool {
        self.edges().fold(true, |holds, (a, b)| {
            let way = a.to(b);
            let depth = a.to(b).leftward().dot(a.to(point));
            holds
                & ((depth * depth.abs() >= -EPSILON * EPSILON * way.dot(way))
                    | (way.dot(way) <= EPSILON * EPSILON))
        })
    }

    /// Whether all of `other` lies outside one edge of this anticlockwise polygon, or on that edge.
    #[inline]
    fn separates(&self, other: &[Vec3]) -> bool {
        self.has_edge_past(other, EPSILON)
    }

    /// Whether this anticlockwise polygon may touch `other`. Only its own edges are tried as separating axes, so this
    /// can be true of two that are apart.
    #[inline]
    fn touches(&self, other: &[Vec3]) -> bool {
        !self.has_edge_past(other, -EPSILON)
    }

    /// Whether there is an edge that `other` comes no more than about `depth` inside of.
    #[inline]
    fn has_edge_past(&self, other: &[Vec3], depth: f64) -> bool {
        self.edges().any(|(a, b)| {
            let inward = a.to(b).leftward();
            let length = inward.x.abs() + inward.y.abs();
            length > EPSILON && span(other.iter().map(|at| a.to(at.plan()).dot(inward))).1 <= depth * length
        })
    }

    /// Returns the two ends of a polygon that has no area, and so is a segment. Returns `None` if it is empty.
    fn ends(&self) -> Option<(Vec2, Vec2)> {
        let Extent { low, high } = self.extent();
        let along = |at: &Vec2| if high.x - low.x >= high.y - low.y { at.x } else { at.y };
        let corners = || self.corners().iter().map(|at| at.plan());
        corners()
            .min_by(|a, b| along(a).total_cmp(&along(b)))
            .zip(corners().max_by(|a, b| along(a).total_cmp(&along(b))))
    }
}

impl Convex for [Vec3] {
    #[inline(always)]
    fn corners(&self) -> &[Vec3] {
        self
    }
}

/// Does the same as [`Convex::separates`] for a triangle, in one pass over `other`.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub fn triangle_separates(triangle: &[Vec3; 3], other: &[Vec3]) -> bool {
    let corners = triangle.map(Vec3::plan);
    let inward = [0, 1, 2].map(|edge| corners[edge].to(corners[(edge + 1) % 3]).leftward());
    let mut depths = [NO_SPAN; 3];
    for at in other {
        depths = [0, 1, 2].map(|edge| widen(depths[edge], corners[edge].to(at.plan()).dot(inward[edge])));
    }
    (0..3).fold(false, |separates, edge| {
        let length = inward[edge].x.abs() + inward[edge].y.abs();
        separates | ((length > EPSILON) & (depths[edge].1 <= EPSILON * length))
    })
}

/// Whether two boxes overlap, or come within [`EPSILON`] of each other.
#[inline(always)]
pub fn boxes_touch(a: Extent, b: Extent) -> bool {
    (a.low.x <= b.high.x + EPSILON)
        & (b.low.x <= a.high.x + EPSILON)
        & (a.low.y <= b.high.y + EPSILON)
        & (b.low.y <= a.high.y + EPSILON)
}

/// Returns the corners of a cell, anticlockwise and at height 0.
#[inline]
pub fn square(cell: Cell) -> [Vec3; 4] {
    [(0, 0), (1, 0), (1, 1), (0, 1)]
        .map(|(dx, dy)| Vec3::new((cell.x + dx).into(), (cell.y + dy).into(), 0.0))
}
