//! Convex polygons in space that are measured as seen from above. Lengths are in cells.
//!
//! A polygon may be empty, a point or a segment, as an upright wall is from above.

use crate::geom::{Cell, Extent, Vec2, Vec3};

/// Points this close are one, and an edge this short has no direction.
pub const HAIR: f64 = 1e-6;
/// A polygon with less area than this is what rounding has left of nothing.
pub const SLIVER: f64 = 1e-5;

/// All on one side of a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct HalfPlane {
    point: Vec2,
    /// A unit vector.
    pub inward: Vec2,
}

impl HalfPlane {
    /// What is on the left of an edge.
    #[inline]
    pub fn of((a, b): (Vec2, Vec2)) -> Option<Self> {
        (a.distance(b) > HAIR).then(|| Self::of_any((a, b)))
    }

    /// It means nothing if the edge has no length.
    #[inline(always)]
    pub fn of_any((a, b): (Vec2, Vec2)) -> Self {
        let (way, length) = (a.to(b), a.distance(b));
        Self { point: a, inward: Vec2::new(-way.y / length, way.x / length) }
    }

    /// Negative outside.
    #[inline]
    pub fn depth(self, point: Vec2) -> f64 {
        self.point.to(point).dot(self.inward)
    }
}

/// The least and the greatest of no values.
pub const NO_SPAN: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);

/// `f64::min` also looks for NaN, which shows in these loops.
#[inline(always)]
pub fn widen((low, high): (f64, f64), value: f64) -> (f64, f64) {
    (if value < low { value } else { low }, if value > high { value } else { high })
}

#[inline(always)]
pub fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold(NO_SPAN, widen)
}

/// Otherwise what widens no span. Unlike a filter, it takes no branch.
#[inline(always)]
pub fn only_if(counts: bool, value: f64) -> f64 {
    f64::from_bits(value.to_bits() | u64::from(counts).wrapping_sub(1))
}

pub struct Measures {
    pub area: f64,
    pub heights: (f64, f64),
    pub extent: Extent,
}

/// Whether an edge in a cell does not lie along the cell's own.
#[inline(always)]
pub fn is_inner((a, b): (Vec2, Vec2), cell: Cell) -> bool {
    let (centre, is_outer) = (cell.centre(), |offsets: f64| offsets.abs() >= 1.0 - HAIR);
    !(is_outer(a.x + b.x - 2.0 * centre.x) | is_outer(a.y + b.y - 2.0 * centre.y))
}

/// What can be asked of a polygon's corners.
pub trait Convex {
    fn corners(&self) -> &[Vec3];

    #[inline(always)]
    fn edges(&self) -> impl Iterator<Item = (Vec2, Vec2)> {
        let mut last = self.corners().last().copied().unwrap_or_default().plan();
        self.corners().iter().map(move |corner| (std::mem::replace(&mut last, corner.plan()), corner.plan()))
    }

    #[inline(always)]
    fn inner_edges(&self, cell: Cell) -> impl Iterator<Item = (Vec2, Vec2)> {
        self.edges().filter(move |&edge| is_inner(edge, cell))
    }

    /// Of an anticlockwise one.
    #[inline(always)]
    fn sides(&self) -> impl Iterator<Item = HalfPlane> {
        self.edges().filter_map(HalfPlane::of)
    }

    /// Negative if it runs clockwise.
    #[inline]
    fn area(&self) -> f64 {
        let [first, rest @ ..] = self.corners() else { return 0.0 };
        rest.windows(2).map(|edge| first.to(edge[0]).cross(first.to(edge[1])).z).sum::<f64>() / 2.0
    }

    /// The lowest and the highest.
    #[inline]
    fn heights(&self) -> (f64, f64) {
        span(self.corners().iter().map(|corner| corner.z))
    }

    #[inline]
    fn extent(&self) -> Extent {
        let (x, y) = (span(self.corners().iter().map(|at| at.x)), span(self.corners().iter().map(|at| at.y)));
        Extent { low: Vec2::new(x.0, y.0), high: Vec2::new(x.1, y.1) }
    }

    /// Its area, its heights and its extent, in one pass.
    #[inline(always)]
    fn measure(&self) -> Measures {
        let mut last = self.corners().last().copied().unwrap_or_default().plan();
        let (origin, mut area, mut spans) = (last, 0.0, [NO_SPAN; 3]);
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

    /// Of an anticlockwise one with some area, to within a hair.
    #[inline]
    fn holds(&self, point: Vec2) -> bool {
        self.edges().fold(true, |holds, (a, b)| {
            let (way, depth) = (a.to(b), a.to(b).leftward().dot(a.to(point)));
            holds & ((depth * depth.abs() >= -HAIR * HAIR * way.dot(way)) | (way.dot(way) <= HAIR * HAIR))
        })
    }

    /// Whether all of another lies outside one edge of this anticlockwise one, or on it.
    #[inline]
    fn shuts_out(&self, other: &[Vec3]) -> bool {
        self.has_edge_past(other, HAIR)
    }

    /// Of an anticlockwise one. It may be true of two that are apart.
    #[inline]
    fn touches(&self, other: &[Vec3]) -> bool {
        !self.has_edge_past(other, -HAIR)
    }

    /// Whether another comes no deeper than this inside one of its edges.
    #[inline]
    fn has_edge_past(&self, other: &[Vec3], depth: f64) -> bool {
        self.edges().any(|(a, b)| {
            let inward = a.to(b).leftward();
            let length = inward.x.abs() + inward.y.abs();
            length > HAIR && span(other.iter().map(|at| a.to(at.plan()).dot(inward))).1 <= depth * length
        })
    }

    /// Of one that has no area, the two corners that are farthest apart.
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

/// [`Convex::shuts_out`], in one pass.
#[inline(always)]
pub fn triangle_shuts_out(triangle: &[Vec3; 3], other: &[Vec3]) -> bool {
    let corners = triangle.map(Vec3::plan);
    let inward = [0, 1, 2].map(|edge| corners[edge].to(corners[(edge + 1) % 3]).leftward());
    let mut depths = [NO_SPAN; 3];
    for at in other {
        depths = [0, 1, 2].map(|edge| widen(depths[edge], corners[edge].to(at.plan()).dot(inward[edge])));
    }
    (0..3).fold(false, |shuts_out, edge| {
        let length = inward[edge].x.abs() + inward[edge].y.abs();
        shuts_out | ((length > HAIR) & (depths[edge].1 <= HAIR * length))
    })
}

/// Or come within a hair of it.
#[inline(always)]
pub fn boxes_touch(a: Extent, b: Extent) -> bool {
    (a.low.x <= b.high.x + HAIR)
        & (b.low.x <= a.high.x + HAIR)
        & (a.low.y <= b.high.y + HAIR)
        & (b.low.y <= a.high.y + HAIR)
}

/// Anticlockwise.
#[inline]
pub fn square(cell: Cell) -> [Vec3; 4] {
    [(0, 0), (1, 0), (1, 1), (0, 1)]
        .map(|(dx, dy)| Vec3::new((cell.x + dx).into(), (cell.y + dy).into(), 0.0))
}
