//! Convex polygons in space that are cut and measured as seen from above. Lengths are in cells.

use smallvec::SmallVec;

use crate::geom::{Cell, Extent, Vec2, Vec3};

/// Points this close are one, and an edge this short has no direction.
pub const HAIR: f64 = 1e-6;
/// A polygon with less area than this is what rounding has left of nothing.
pub const SLIVER: f64 = 1e-5;

/// It may be empty, a point or a segment, as an upright wall is from above.
#[derive(Clone, Debug, Default)]
pub struct Convex(pub SmallVec<[Vec3; 8]>);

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
    pub fn of(a: Vec2, b: Vec2) -> Option<Self> {
        let (way, length) = (a.to(b), a.distance(b));
        (length > HAIR).then(|| Self { point: a, inward: Vec2::new(-way.y / length, way.x / length) })
    }

    /// Negative outside.
    #[inline]
    pub fn depth(self, point: Vec2) -> f64 {
        self.point.to(point).dot(self.inward)
    }
}

impl Convex {
    /// Anticlockwise.
    pub fn square(cell: Cell) -> Self {
        let corner = |(dx, dy): (i32, i32)| Vec3::new((cell.x + dx).into(), (cell.y + dy).into(), 0.0);
        Self([(0, 0), (1, 0), (1, 1), (0, 1)].into_iter().map(corner).collect())
    }

    /// Anticlockwise, by Andrew's monotone chain.
    pub fn hull(points: impl Iterator<Item = Vec3>) -> Self {
        let mut points: SmallVec<[Vec3; 32]> = points.collect();
        points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let mut hull = Self::default();
        for _ in 0..2 {
            let first = hull.0.len();
            for &point in &points {
                while let [.., a, b] = hull.0[first..]
                    && a.plan().side_of_line(b.plan(), point.plan()) <= 0.0
                {
                    hull.0.pop();
                }
                hull.0.push(point);
            }
            hull.0.pop();
            points.reverse();
        }
        hull
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn edges(&self) -> impl Iterator<Item = (Vec2, Vec2)> {
        let after = |index: usize| if index + 1 == self.0.len() { 0 } else { index + 1 };
        (0..self.0.len()).map(move |index| (self.0[index].plan(), self.0[after(index)].plan()))
    }

    /// Of an anticlockwise one.
    pub fn sides(&self) -> impl Iterator<Item = HalfPlane> {
        self.edges().filter_map(|(a, b)| HalfPlane::of(a, b))
    }

    /// Negative if it runs clockwise.
    pub fn area(&self) -> f64 {
        self.edges().map(|(a, b)| self.0[0].plan().to(a).leftward().dot(a.to(b))).sum::<f64>() / 2.0
    }

    /// Anticlockwise, if it has any area.
    pub fn solid(mut self) -> Option<Self> {
        let area = self.area();
        if area < 0.0 {
            self.0.reverse();
        }
        (area.abs() > SLIVER).then_some(self)
    }

    /// The lowest and the highest.
    pub fn heights(&self) -> (f64, f64) {
        self.0
            .iter()
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), at| (low.min(at.z), high.max(at.z)))
    }

    pub fn extent(&self) -> Extent {
        self.0.iter().fold(Extent::EMPTY, |all, at| all.union(Extent { low: at.plan(), high: at.plan() }))
    }

    /// Of an anticlockwise one with some area.
    pub fn contains(&self, point: Vec2) -> bool {
        self.sides().all(|side| side.depth(point) >= -HAIR)
    }

    /// Keeps the part where `depth`, which is linear, is not negative. `on_cut` may correct a new corner.
    #[inline]
    fn cut(&mut self, depth: impl Fn(Vec3) -> f64, on_cut: impl Fn(Vec3) -> Vec3) {
        if self.0.iter().all(|&corner| depth(corner) >= 0.0) {
            return;
        }
        let mut kept = SmallVec::new();
        let mut last = self.0[self.0.len() - 1];
        let mut last_depth = depth(last);
        for &corner in &self.0 {
            let own_depth = depth(corner);
            if last_depth * own_depth < 0.0 {
                kept.push(on_cut(last.along(last.to(corner), last_depth / (last_depth - own_depth))));
            }
            if own_depth >= 0.0 {
                kept.push(corner);
            }
            (last, last_depth) = (corner, own_depth);
        }
        self.0 = kept;
    }

    #[inline]
    pub fn keep(&mut self, depth: impl Fn(Vec3) -> f64) {
        self.cut(depth, |corner| corner);
    }

    /// The cell's edges count, and new corners lie exactly on them.
    pub fn keep_in(&mut self, cell: Cell) {
        let (x, y) = (f64::from(cell.x), f64::from(cell.y));
        self.cut(|at| at.y - y, |at| Vec3 { y, ..at });
        self.cut(|at| y + 1.0 - at.y, |at| Vec3 { y: y + 1.0, ..at });
        self.cut(|at| at.x - x, |at| Vec3 { x, ..at });
        self.cut(|at| x + 1.0 - at.x, |at| Vec3 { x: x + 1.0, ..at });
    }

    /// Adds what is left of this without `other` to `rest`. Both are anticlockwise, with some area.
    pub fn subtract(mut self, other: &Self, rest: &mut Vec<Self>) {
        let parts =
            |a: &Self, b: &Self| a.sides().any(|side| b.0.iter().all(|at| side.depth(at.plan()) <= HAIR));
        if parts(other, &self) || parts(&self, other) {
            return rest.push(self);
        }
        for side in other.sides() {
            let mut outside = self.clone();
            outside.keep(|at| -side.depth(at.plan()));
            rest.extend(outside.solid());
            self.keep(|at| side.depth(at.plan()));
        }
    }

    /// Of one that has no area, the two corners that are farthest apart.
    pub fn ends(&self) -> Option<(Vec2, Vec2)> {
        let farthest = |from: Vec2| {
            let corners = self.0.iter().map(|at| at.plan());
            corners.max_by(|&a, &b| from.distance(a).total_cmp(&from.distance(b)))
        };
        let first = farthest(self.0.first()?.plan())?;
        Some((first, farthest(first)?))
    }
}
