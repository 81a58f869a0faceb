//! Convex polygons in space that are cut and measured as seen from above. Lengths are in cells.
//!
//! A polygon may be empty, a point or a segment, as an upright wall is from above.

use std::ops::Index;

use smallvec::SmallVec;

use crate::geom::{Cell, Extent, Vec2, Vec3};

/// Points this close are one, and an edge this short has no direction.
pub const HAIR: f64 = 1e-6;
/// A polygon with less area than this is what rounding has left of nothing.
pub const SLIVER: f64 = 1e-5;

/// All on one side of a line.
#[derive(Clone, Copy, Debug)]
pub struct HalfPlane {
    point: Vec2,
    /// A unit vector.
    pub inward: Vec2,
}

impl HalfPlane {
    /// What is on the left of an edge.
    #[inline]
    pub fn of((a, b): (Vec2, Vec2)) -> Option<Self> {
        let (way, length) = (a.to(b), a.distance(b));
        (length > HAIR).then(|| Self { point: a, inward: Vec2::new(-way.y / length, way.x / length) })
    }

    /// Negative outside.
    #[inline]
    pub fn depth(self, point: Vec2) -> f64 {
        self.point.to(point).dot(self.inward)
    }
}

/// `f64::min` also looks for NaN, which shows in these loops.
#[inline(always)]
pub fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen =
        |(low, high), value| (if value < low { value } else { low }, if value > high { value } else { high });
    values.fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// What can be asked of a polygon's corners.
pub trait Convex {
    fn corners(&self) -> &[Vec3];

    #[inline(always)]
    fn edges(&self) -> impl Iterator<Item = (Vec2, Vec2)> {
        let mut last = self.corners().last().copied().unwrap_or_default().plan();
        self.corners().iter().map(move |corner| (std::mem::replace(&mut last, corner.plan()), corner.plan()))
    }

    /// Those that do not lie along the edge of a cell.
    #[inline(always)]
    fn inner_edges(&self, cell: Cell) -> impl Iterator<Item = (Vec2, Vec2)> {
        let centre = cell.centre();
        let is_outer = |a: f64, b: f64, centre: f64| (a.midpoint(b) - centre).abs() >= 0.5 - HAIR / 2.0;
        self.edges().filter(move |(a, b)| !(is_outer(a.x, b.x, centre.x) | is_outer(a.y, b.y, centre.y)))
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

    /// Of an anticlockwise one with some area.
    fn holds(&self, point: Vec2) -> bool {
        self.sides().all(|side| side.depth(point) >= -HAIR)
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

/// Anticlockwise.
#[inline]
pub fn square(cell: Cell) -> [Vec3; 4] {
    [(0, 0), (1, 0), (1, 1), (0, 1)]
        .map(|(dx, dy)| Vec3::new((cell.x + dx).into(), (cell.y + dy).into(), 0.0))
}

/// A polygon of a [`Shapes`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    start: u32,
    end: u32,
}

impl Shape {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// The corners of many polygons. A cut adds a new polygon, so that none is ever moved or copied.
#[derive(Default)]
pub struct Shapes(pub Vec<Vec3>);

impl Index<Shape> for Shapes {
    type Output = [Vec3];

    #[inline(always)]
    fn index(&self, shape: Shape) -> &[Vec3] {
        &self.0[shape.start as usize..shape.end as usize]
    }
}

impl Shapes {
    #[inline]
    fn since(&self, start: usize) -> Shape {
        Shape { start: start as u32, end: self.0.len() as u32 }
    }

    #[inline]
    pub fn add(&mut self, corners: &[Vec3]) -> Shape {
        self.0.extend(corners.iter().copied());
        self.since(self.0.len() - corners.len())
    }

    /// Of all the corners of some polygons, anticlockwise, by Andrew's monotone chain.
    pub fn hull(&mut self, shapes: impl Iterator<Item = Shape>) -> Shape {
        let first = self.0.len();
        shapes.for_each(|shape| self.0.extend_from_within(shape.start as usize..shape.end as usize));
        let (points, start) = (&mut self.0, first..);
        points[start].sort_unstable_by(|a, b| {
            (a.x, a.y).partial_cmp(&(b.x, b.y)).unwrap_or(std::cmp::Ordering::Equal)
        });
        let (end, count) = (points.len(), points.len() - first);
        for is_upper in [false, true].into_iter().filter(|_| count > 0) {
            let chain = points.len();
            for index in 0..count {
                let point = points[if is_upper { end - 1 - index } else { first + index }];
                while let [.., a, b] = points[chain..]
                    && a.to(b).cross(b.to(point)).z <= 0.0
                {
                    points.pop();
                }
                points.push(point);
            }
            points.pop();
        }
        self.since(end)
    }

    /// It anticlockwise, with its area, if it has any.
    #[inline]
    pub fn solid(&mut self, shape: Shape) -> Option<(Shape, f64)> {
        let (area, start) = (self[shape].area(), self.0.len());
        if area >= -SLIVER {
            return (area > SLIVER).then_some((shape, area));
        }
        self.0.extend_from_within(shape.start as usize..shape.end as usize);
        self.0[start..].reverse();
        Some((self.since(start), -area))
    }

    /// The part where `depth`, which is linear, is not negative. `on_cut` may correct a new corner.
    #[inline(always)]
    fn cut(&mut self, shape: Shape, depth: impl Fn(Vec3) -> f64, on_cut: impl Fn(Vec3) -> Vec3) -> Shape {
        let (least, most) = span(self[shape].iter().map(|&corner| depth(corner)));
        if least >= 0.0 || most < 0.0 {
            return if least >= 0.0 { shape } else { Shape::default() };
        }
        // Every corner and crossing is written, and only those that count are kept, since a branch on each would be
        // guessed wrong half the time.
        let (start, mut count) = (self.0.len(), 0);
        self.0.resize(start + 2 * (shape.end - shape.start) as usize, Vec3::default());
        let (old, new) = self.0.split_at_mut(start);
        let corners = &old[shape.start as usize..shape.end as usize];
        let (mut last, mut last_depth) = (corners[corners.len() - 1], depth(corners[corners.len() - 1]));
        for &corner in corners {
            let own_depth = depth(corner);
            new[count] = on_cut(last.along(last.to(corner), last_depth / (last_depth - own_depth)));
            count += usize::from(last_depth * own_depth < 0.0);
            new[count] = corner;
            count += usize::from(own_depth >= 0.0);
            (last, last_depth) = (corner, own_depth);
        }
        self.0.truncate(start + count);
        self.since(start)
    }

    #[inline(always)]
    pub fn keep(&mut self, shape: Shape, depth: impl Fn(Vec3) -> f64) -> Shape {
        self.cut(shape, depth, |corner| corner)
    }

    /// The row's edges count, and new corners lie exactly on them.
    pub fn keep_in_row(&mut self, shape: Shape, row: i32) -> Shape {
        let y = f64::from(row);
        let shape = self.cut(shape, |at| at.y - y, |at| Vec3 { y, ..at });
        self.cut(shape, |at| y + 1.0 - at.y, |at| Vec3 { y: y + 1.0, ..at })
    }

    pub fn keep_in_column(&mut self, shape: Shape, column: i32) -> Shape {
        let x = f64::from(column);
        let shape = self.cut(shape, |at| at.x - x, |at| Vec3 { x, ..at });
        self.cut(shape, |at| x + 1.0 - at.x, |at| Vec3 { x: x + 1.0, ..at })
    }

    /// Takes a polygon out of each of some others. All are anticlockwise, with some area.
    pub fn subtract(&mut self, shapes: &mut Vec<Shape>, other: Shape, cell: Cell) {
        if shapes.is_empty() {
            return;
        }
        // An edge along the cell's own cuts nothing off.
        let mut sides = SmallVec::<[HalfPlane; 8]>::new();
        self[other].inner_edges(cell).filter_map(HalfPlane::of).for_each(|side| sides.push(side));
        'shapes: for index in (0..shapes.len()).rev() {
            let (mut rest, mut cutting) = (shapes[index], SmallVec::<[HalfPlane; 8]>::new());
            for &side in &sides {
                match span(self[rest].iter().map(|at| side.depth(at.plan()))) {
                    (_, most) if most <= HAIR => continue 'shapes,
                    (least, _) if least < -HAIR => cutting.push(side),
                    _ => {}
                }
            }
            if cutting.len() > 1 && self[rest].shuts_out(&self[other]) {
                continue;
            }
            shapes.swap_remove(index);
            while let Some(side) = cutting.pop() {
                let outside = self.keep(rest, |at| -side.depth(at.plan()));
                shapes.extend(self.solid(outside).map(|(shape, _)| shape));
                rest = if cutting.is_empty() { rest } else { self.keep(rest, |at| side.depth(at.plan())) };
            }
        }
    }
}
