//! Lines that a character keeps its radius from, and a straight move's first contact with one. Lengths are in cells.

use super::convex::{EPSILON, NO_SPAN, only_if, widen};
use crate::geom::Vec2;

/// A line segment along a wall or an edge of the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barrier {
    pub ends: [Vec2; 2],
    /// Whether it is the edge of a terrain that the profile jumps over.
    pub can_be_jumped: bool,
    /// Whether it is an edge of the hull round several small blocks, and so may have ground on both sides.
    pub is_round_clutter: bool,
    /// Whether this is a copy for floors that only border on those that it is near, as on a spiral stair. Nothing is illegal
    /// there, but routes keep off it, so that rounding cannot put them on the floor beside it.
    pub is_margin: bool,
}

impl Barrier {
    #[inline]
    pub fn new(ends: [Vec2; 2], can_be_jumped: bool) -> Self {
        Self { ends, can_be_jumped, is_round_clutter: false, is_margin: false }
    }

    /// Whether a point lies on the segment, to within half of [`EPSILON`].
    #[inline]
    pub fn holds(&self, point: Vec2) -> bool {
        let [a, b] = self.ends;
        let way = self.ends[0].to(self.ends[1]);
        // Most points are far from its line, which takes no division to see.
        way.leftward().dot(a.to(point)).abs() <= EPSILON * (way.x.abs() + way.y.abs())
            && point.distance(point.nearest_on(a, b)) <= EPSILON / 2.0
    }

    #[inline]
    pub fn distance(&self, point: Vec2) -> f64 {
        point.distance(point.nearest_on(self.ends[0], self.ends[1]))
    }
}

/// A straight move.
#[derive(Clone, Copy)]
pub struct Ray {
    pub start: Vec2,
    pub end: Vec2,
    /// The unit vector from the start to the end. A ray of no length points along x.
    pub direction: Vec2,
    pub length: f64,
}

/// The contact that stops a ray.
#[derive(Clone, Copy)]
pub struct Hit {
    /// How far along the ray the contact is.
    pub distance: f64,
    /// The unit vector that points away from what is hit.
    pub normal: Vec2,
}

impl Hit {
    /// Returns the hit that is nearer to the ray's start. A tie goes to `a`.
    #[inline]
    pub fn earlier(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        match (a, b) {
            (Some(first), Some(second)) if second.distance < first.distance => b,
            _ => a.or(b),
        }
    }
}

impl Ray {
    #[inline]
    pub fn new(start: Vec2, end: Vec2) -> Self {
        let (way, length) = (start.to(end), start.distance(end));
        let direction =
            if length > 0.0 { Vec2::new(way.x / length, way.y / length) } else { Vec2::new(1.0, 0.0) };
        Self { start, end, direction, length }
    }

    #[inline]
    pub fn at(&self, distance: f64) -> Vec2 {
        self.start.along(self.direction, distance)
    }

    /// Returns a point in the ray's own axes: x is how far ahead of the start it is, and y how far to the left.
    #[inline(always)]
    fn in_own_axes(&self, point: Vec2) -> Vec2 {
        let way = self.start.to(point);
        Vec2::new(way.dot(self.direction), way.dot(self.direction.leftward()))
    }

    /// Whether a segment is plainly `clearance` from all of the ray past `enter`, because it is to one side or behind.
    #[inline(always)]
    pub fn passes(&self, ends: [Vec2; 2], enter: f64, clearance: f64) -> bool {
        let [a, b] = ends.map(|end| self.in_own_axes(end));
        let before = enter - clearance;
        ((a.y >= clearance) & (b.y >= clearance))
            | ((a.y <= -clearance) & (b.y <= -clearance))
            | ((a.x <= before) & (b.x <= before))
    }

    /// Returns the distance between a segment and the stretch of the ray from `enter` to `leave`, if that is less than
    /// `clearance`. The segment may be a point.
    #[inline(always)]
    pub fn distance_below(&self, ends: [Vec2; 2], (enter, leave): (f64, f64), clearance: f64) -> Option<f64> {
        let [a, b] = ends.map(|end| self.in_own_axes(end));
        let after = leave + clearance;
        if self.passes(ends, enter, clearance) || (a.x >= after) & (b.x >= after) {
            return None;
        }
        // The distance from the segment is convex along the ray's line. It is least at the crossing, or else beside the
        // nearer end, and so on the stretch it is least at the point nearest to there.
        let nearest_x = match a.y * b.y < 0.0 {
            true => a.x + (b.x - a.x) * (a.y / (a.y - b.y)),
            false if a.y.abs() < b.y.abs() => a.x,
            false => b.x,
        };
        let point = Vec2::new(nearest_x.max(enter).min(leave), 0.0);
        let way = point.to(point.nearest_on(a, b));
        let least = way.dot(way);
        (least < clearance * clearance).then(|| least.sqrt())
    }

    /// Does the same as [`Self::distance_below`] for a point.
    #[inline(always)]
    pub fn point_distance_below(
        &self,
        point: Vec2,
        (enter, leave): (f64, f64),
        clearance: f64,
    ) -> Option<f64> {
        let point = self.in_own_axes(point);
        let way = point.to(Vec2::new(point.x.max(enter).min(leave), 0.0));
        (way.dot(way) < clearance * clearance).then(|| way.dot(way).sqrt())
    }

    /// Returns the distances along the ray's whole line between which it is nearer than `clearance` to a segment. The
    /// first is the greater if there are none.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn stretch_near(&self, ends: [Vec2; 2], clearance: f64) -> (f64, f64) {
        let [a, b] = ends.map(|end| self.in_own_axes(end));
        let mut stretch = NO_SPAN;
        // A capsule is convex, so the stretch runs between the outermost crossings of its round ends and its sides.
        for end in [a, b] {
            // The root is NaN if the line misses this end, and NaN widens no span.
            let half = ((clearance - end.y) * (clearance + end.y)).sqrt();
            stretch = widen(widen(stretch, end.x - half), end.x + half);
        }
        let way = a.to(b);
        let scale = clearance / a.distance(b);
        for side in [scale, -scale].map(|scale| a.along(way.leftward(), scale)) {
            let share = -side.y / way.y;
            stretch = widen(stretch, only_if((0.0..=1.0).contains(&share), side.x + way.x * share));
        }
        stretch
    }

    /// Makes a hit from a `normal` in the ray's own axes. Returns `None` if the ray ends before `distance`.
    fn hit(&self, distance: f64, normal: Vec2) -> Option<Hit> {
        let turned =
            Vec2::new(0.0, 0.0).along(self.direction, normal.x).along(self.direction.leftward(), normal.y);
        (distance < self.length).then_some(Hit { distance, normal: turned })
    }

    /// Returns where the ray first enters a disc, if it does. Moving away from the centre is never a hit, so nothing
    /// can trap a character that is too near already.
    pub fn hit_disc(&self, centre: Vec2, radius: f64) -> Option<Hit> {
        let centre = self.in_own_axes(centre);
        if centre.y.abs() >= radius || centre.x <= 0.0 {
            return None;
        }
        let distance = (centre.x - ((radius - centre.y) * (radius + centre.y)).sqrt()).max(0.0);
        self.hit(distance, centre.to(Vec2::new(distance, 0.0)).unit().unwrap_or(Vec2::new(-1.0, 0.0)))
    }

    /// Returns where the ray first comes within `clearance` of a segment, if it does. This is a ray-capsule test.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn hit_segment(&self, ends: [Vec2; 2], clearance: f64) -> Option<Hit> {
        let [a, b] = ends.map(|end| self.in_own_axes(end));
        let is_to_one_side =
            ((a.y >= clearance) & (b.y >= clearance)) | ((a.y <= -clearance) & (b.y <= -clearance));
        let is_past_an_end = ((a.x <= 0.0) & (b.x <= 0.0))
            | ((a.x >= self.length + clearance) & (b.x >= self.length + clearance));
        if is_to_one_side | is_past_an_end { None } else { self.hit_near_segment(ends, [a, b], clearance) }
    }

    /// Tests the capsule's nearer side, and then its round ends. `a` and `b` are `ends` in the ray's own axes.
    fn hit_near_segment(&self, ends: [Vec2; 2], [a, b]: [Vec2; 2], clearance: f64) -> Option<Hit> {
        if let Some(along) = a.to(b).unit() {
            let left = along.leftward();
            let normal = if a.dot(left) <= 0.0 { left } else { Vec2::new(-left.x, -left.y) };
            let distance = ((a.dot(normal) + clearance) / normal.x).max(0.0);
            if normal.x < 0.0 && (0.0..=a.distance(b)).contains(&a.to(Vec2::new(distance, 0.0)).dot(along)) {
                return self.hit(distance, normal);
            }
        }
        Hit::earlier(self.hit_disc(ends[0], clearance), self.hit_disc(ends[1], clearance))
    }
}
