//! Clips convex polygons by the Sutherland-Hodgman algorithm, in an arena that holds their corners.
//!
//! The loops write every corner and crossing, and count only those that belong, since a branch on each would be
//! mispredicted half the time.

use std::hint::select_unpredictable;
use std::ops::Index;

use super::convex::{Convex, EPSILON, HalfPlane, SLIVER, is_inner, span};
use crate::geom::{Cell, Vec3};
use crate::sort::SharedSort;

/// A handle to a polygon in a [`Shapes`]. The default is the empty polygon.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShapeId {
    start: u32,
    end: u32,
}

impl ShapeId {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// An arena for the corners of many polygons. A cut adds a new polygon, so that none is ever moved.
#[derive(Default)]
pub struct Shapes {
    /// The first `used` corners belong to polygons, and the rest are room to write in.
    corners: Vec<Vec3>,
    used: usize,
    /// This and `cutting` are scratch for [`Self::subtract`].
    sides: Vec<HalfPlane>,
    cutting: Vec<HalfPlane>,
}

impl Index<ShapeId> for Shapes {
    type Output = [Vec3];

    #[inline(always)]
    fn index(&self, shape: ShapeId) -> &[Vec3] {
        &self.corners[shape.start as usize..shape.end as usize]
    }
}

impl Shapes {
    /// Returns the arena's present size, to pass to [`Self::forget_since`].
    pub fn mark(&self) -> usize {
        self.used
    }

    /// Frees the polygons that were added after `mark` was taken. Their handles must not be used again.
    pub fn forget_since(&mut self, mark: usize) {
        debug_assert!(mark <= self.used);
        self.used = mark;
    }

    /// Returns a polygon's corners, and room in which to write at least `count` new ones.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn room(&mut self, shape: ShapeId, count: usize) -> (&[Vec3], &mut [Vec3]) {
        if self.used + count > self.corners.len() {
            self.grow(count);
        }
        let (old, new) = self.corners.split_at_mut(self.used);
        (&old[shape.start as usize..shape.end as usize], new)
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.corners.resize(self.used + count + 128, Vec3::default());
    }

    /// Makes a polygon of the first `count` corners that were written into the room.
    #[inline(always)]
    fn take(&mut self, count: usize) -> ShapeId {
        self.used += count;
        ShapeId { start: (self.used - count) as u32, end: self.used as u32 }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn add(&mut self, corners: &[Vec3]) -> ShapeId {
        self.room(ShapeId::default(), corners.len()).1[..corners.len()].copy_from_slice(corners);
        self.take(corners.len())
    }

    /// Returns the convex hull of some polygons, anticlockwise, by Andrew's monotone chain.
    pub fn hull(&mut self, shapes: impl Iterator<Item = ShapeId>) -> ShapeId {
        let first = self.used;
        for shape in shapes {
            let (corners, room) = self.room(shape, shape.len());
            room[..shape.len()].copy_from_slice(corners);
            self.take(shape.len());
        }
        self.used = first + drop_inner(&mut self.corners[first..self.used]);
        sort_by_x_then_y(&mut self.corners[first..self.used]);
        let all = ShapeId { start: first as u32, end: self.used as u32 };
        let (points, hull) = self.room(all, 2 * all.len());
        let mut count = 0;
        for is_upper in [false, true].into_iter().filter(|_| !all.is_empty()) {
            let chain = count;
            for index in 0..points.len() {
                let point = points[if is_upper { points.len() - 1 - index } else { index }];
                while let [.., a, b] = hull[chain..count]
                    && a.to(b).cross(b.to(point)).z <= 0.0
                {
                    count -= 1;
                }
                hull[count] = point;
                count += 1;
            }
            count -= 1;
        }
        self.take(count)
    }

    /// Returns the polygon wound anticlockwise, or `None` if its area is no more than [`SLIVER`].
    #[inline]
    pub fn with_area(&mut self, shape: ShapeId) -> Option<ShapeId> {
        let area = self[shape].area();
        if area >= -SLIVER {
            return (area > SLIVER).then_some(shape);
        }
        let (corners, room) = self.room(shape, shape.len());
        room.iter_mut().zip(corners.iter().rev()).for_each(|(new, old)| *new = *old);
        Some(self.take(shape.len()))
    }

    /// Returns the part of a polygon where `depth`, which must be linear, is not negative.
    #[inline(always)]
    pub fn keep(&mut self, shape: ShapeId, depth: impl Fn(Vec3) -> f64) -> ShapeId {
        let (corners, new) = self.room(shape, 2 * shape.len());
        let mut count = 0;
        let Some(mut last) = corners.last().copied() else { return shape };
        let mut last_depth = depth(last);
        for &corner in corners {
            let own_depth = depth(corner);
            new[count] = last.along(last.to(corner), last_depth / (last_depth - own_depth));
            count += usize::from(last_depth * own_depth < 0.0);
            new[count] = corner;
            count += usize::from(own_depth >= 0.0);
            (last, last_depth) = (corner, own_depth);
        }
        self.take(count)
    }

    /// Returns the part of a polygon where `value`, which must be linear, is within two limits. If that is all of it,
    /// the same handle comes back.
    #[inline(always)]
    pub fn keep_between(
        &mut self,
        shape: ShapeId,
        value: impl Fn(Vec3) -> f64,
        limits: (f64, f64),
    ) -> ShapeId {
        let (least, most) = span(self[shape].iter().map(|&corner| value(corner)));
        if (most < limits.0) | (least > limits.1) | (limits.0 > limits.1) {
            return ShapeId::default();
        }
        if (least >= limits.0) & (most <= limits.1) {
            return shape;
        }
        let (corners, new) = self.room(shape, 3 * shape.len());
        let count = clip(corners, new, value, limits, |corner, _| corner);
        self.take(count)
    }

    /// Adds the part of a polygon that is in a row of cells. The row includes its edges, and new corners lie exactly
    /// on them.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn add_in_row(&mut self, corners: &[Vec3], row: i32) -> ShapeId {
        let y = f64::from(row);
        let (_, new) = self.room(ShapeId::default(), 3 * corners.len());
        let count = clip(corners, new, |at| at.y, (y, y + 1.0), |at, y| Vec3 { y, ..at });
        self.take(count)
    }

    pub fn keep_in_row(&mut self, shape: ShapeId, row: i32) -> ShapeId {
        let y = f64::from(row);
        let (corners, new) = self.room(shape, 3 * shape.len());
        let count = clip(corners, new, |at| at.y, (y, y + 1.0), |at, y| Vec3 { y, ..at });
        self.take(count)
    }

    #[inline]
    pub fn keep_in_column(&mut self, shape: ShapeId, column: i32) -> ShapeId {
        let x = f64::from(column);
        let (corners, new) = self.room(shape, 3 * shape.len());
        let count = clip(corners, new, |at| at.x, (x, x + 1.0), |at, x| Vec3 { x, ..at });
        self.take(count)
    }

    /// Returns the parts of a polygon inside and outside a half-plane. The latter is `None` if it has no area.
    #[inline(always)]
    fn split(&mut self, shape: ShapeId, side: HalfPlane) -> (ShapeId, Option<ShapeId>) {
        let most = 2 * shape.len();
        let (corners, room) = self.room(shape, 2 * most);
        let mut counts = (0, 0);
        let Some(mut last) = corners.last().copied() else { return (shape, None) };
        let (inside, outside) = room.split_at_mut(most);
        let mut last_depth = side.depth(last.plan());
        for &corner in corners {
            let own_depth = side.depth(corner.plan());
            let crossing = last.along(last.to(corner), last_depth / (last_depth - own_depth));
            let crosses = usize::from(last_depth * own_depth < 0.0);
            (inside[counts.0], outside[counts.1]) = (crossing, crossing);
            (inside[counts.0 + crosses], outside[counts.1 + crosses]) = (corner, corner);
            counts.0 += crosses + usize::from(own_depth >= 0.0);
            counts.1 += crosses + usize::from(own_depth <= 0.0);
            (last, last_depth) = (corner, own_depth);
        }
        let inside = self.take(counts.0);
        self.take(most - counts.0);
        let outside = self.take(counts.1);
        (inside, (self[outside].area() > SLIVER).then_some(outside))
    }

    /// Cuts `other` out of each of `shapes`, and leaves the convex remains in their place. All must be anticlockwise,
    /// have some area, and lie in `cell`.
    pub fn subtract(&mut self, shapes: &mut Vec<ShapeId>, other: ShapeId, cell: Cell) {
        if shapes.is_empty() {
            return;
        }
        if self.sides.len() < other.len() {
            self.sides.resize(other.len(), HalfPlane::default());
            self.cutting.resize(other.len(), HalfPlane::default());
        }
        let mut side_count = 0;
        for edge @ (a, b) in self.corners[other.start as usize..other.end as usize].edges() {
            self.sides[side_count] = HalfPlane::of_any(edge);
            // An edge along the cell's own cuts nothing off.
            side_count += usize::from(is_inner(edge, cell) & (a.distance(b) > EPSILON));
        }
        for index in (0..shapes.len()).rev() {
            let mut rest = shapes[index];
            let mut cuts = 0;
            let mut is_apart = false;
            for &side in &self.sides[..side_count] {
                let (least, most) = span(self[rest].iter().map(|at| side.depth(at.plan())));
                self.cutting[cuts] = side;
                cuts += usize::from(least < -EPSILON);
                is_apart |= most <= EPSILON;
            }
            if is_apart || (cuts > 1 && self[rest].separates(&self[other])) {
                continue;
            }
            shapes.swap_remove(index);
            for cut in (0..cuts).rev() {
                let outside;
                (rest, outside) = self.split(rest, self.cutting[cut]);
                shapes.extend(outside);
            }
        }
    }
}

/// Writes to `new` the part of a polygon where `value` is within two limits, and returns its count of corners.
/// `on_limit` gets each new corner with the limit that it lies on, and may correct its rounding.
#[inline(always)]
fn clip(
    corners: &[Vec3],
    new: &mut [Vec3],
    value: impl Fn(Vec3) -> f64,
    (low, high): (f64, f64),
    on_limit: impl Fn(Vec3, f64) -> Vec3,
) -> usize {
    let Some(mut last) = corners.last().copied() else { return 0 };
    let nearest = |value: f64| {
        let value = if value < low { low } else { value };
        if value > high { high } else { value }
    };
    let mut from = value(last);
    let mut count = 0;
    for &corner in corners {
        let to = value(corner);
        for limit in [nearest(from), nearest(to)] {
            new[count] = on_limit(last.along(last.to(corner), (limit - from) / (to - from)), limit);
            count += usize::from((from - limit) * (to - limit) < 0.0);
        }
        new[count] = corner;
        count += usize::from(nearest(to) == to);
        (last, from) = (corner, to);
    }
    count
}

fn sort_by_x_then_y(corners: &mut [Vec3]) {
    let order = |a: f64, b: f64| i8::from(a > b) - i8::from(a < b);
    corners.shared_sort_by(|a, b| (2 * order(a.x, b.x) + order(a.y, b.y)).cmp(&0));
}

/// Moves to the front the points that may be corners of their hull, and returns their count. The others lie in or on
/// the quadrilateral of the outermost points along the diagonals. This is the Akl-Toussaint heuristic.
fn drop_inner(points: &mut [Vec3]) -> usize {
    if points.len() <= 8 {
        return points.len();
    }
    let mut outermost = [(f64::NEG_INFINITY, 0); 4];
    for (index, at) in points.iter().enumerate() {
        for (best, projection) in
            outermost.iter_mut().zip([at.x + at.y, at.y - at.x, -at.x - at.y, at.x - at.y])
        {
            *best = select_unpredictable(projection > best.0, (projection, index), *best);
        }
    }
    let corners = outermost.map(|(_, index)| points[index].plan());
    let inward = [0, 1, 2, 3].map(|edge| corners[edge].to(corners[(edge + 1) % 4]).leftward());
    let mut count = 0;
    for index in 0..points.len() {
        let at = points[index];
        let is_kept = |edge: usize| {
            (corners[edge].to(at.plan()).dot(inward[edge]) < 0.0) | (outermost[edge].1 == index)
        };
        points[count] = at;
        count += usize::from(is_kept(0) | is_kept(1) | is_kept(2) | is_kept(3));
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geom::Vec2;

    #[test]
    fn hulls_and_cuts_hold_the_points_that_they_should() {
        let cell = Cell::new(0, 0);
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut shapes = Shapes::default();
            // On a lattice, many corners are the same, in line, or on the cell's edge.
            let mut polygon = |shapes: &mut Shapes| {
                let corner = |_| [(); 2].map(|()| f64::from(random.i32(-2..=6)) / 4.0);
                let corners: Vec<Vec3> =
                    (0..3 + seed % 20).map(corner).map(|[x, y]| Vec3::new(x, y, x + y)).collect();
                let all = shapes.add(&corners);
                let hull = shapes.hull([all].into_iter());
                assert!(corners.iter().all(|at| shapes[hull].holds(at.plan())), "seed {seed}");
                let in_row = shapes.keep_in_row(hull, 0);
                let in_cell = shapes.keep_in_column(in_row, 0);
                (shapes.with_area(hull), shapes.with_area(in_cell))
            };
            let (whole, own) = polygon(&mut shapes);
            let (other_whole, other) = polygon(&mut shapes);
            let band = own.and_then(|own| {
                let band = shapes.keep_between(own, |at| at.z, (0.5, 1.25));
                shapes.with_area(band)
            });
            let mut left = Vec::from_iter(own);
            other.into_iter().for_each(|other| shapes.subtract(&mut left, other, cell));
            for point in (0..40).map(|_| Vec2::new(random.f64(), random.f64())) {
                let holds = |shape: Option<ShapeId>| shape.is_some_and(|shape| shapes[shape].holds(point));
                assert_eq!(
                    holds(band),
                    holds(whole) && (0.5..1.25).contains(&(point.x + point.y)),
                    "seed {seed}"
                );
                let count = left.iter().filter(|&&part| holds(Some(part))).count();
                assert_eq!(count, usize::from(holds(whole) && !holds(other_whole)), "seed {seed}");
            }
        }
    }
}
