//! Lines that a character keeps its radius from, and a straight move's first contact with one. Lengths are in cells.

use super::convex::HAIR;
use crate::geom::Vec2;

#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    pub ends: [Vec2; 2],
    /// It is the edge of a terrain that the profile jumps over.
    pub can_be_jumped: bool,
    /// It goes round some clutter, and may have ground on both sides.
    pub is_round_clutter: bool,
}

impl Barrier {
    #[inline]
    pub fn new(ends: [Vec2; 2], can_be_jumped: bool) -> Self {
        Self { ends, can_be_jumped, is_round_clutter: false }
    }

    /// To within half a hair.
    #[inline]
    pub fn holds(&self, point: Vec2) -> bool {
        let ([a, b], way) = (self.ends, self.ends[0].to(self.ends[1]));
        // Most points are far from its line, which takes no division to see.
        way.leftward().dot(a.to(point)).abs() <= HAIR * (way.x.abs() + way.y.abs())
            && point.distance(point.nearest_on(a, b)) <= HAIR / 2.0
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
    /// A unit vector.
    pub direction: Vec2,
    pub length: f64,
}

#[derive(Clone, Copy)]
pub struct Hit {
    /// From the start.
    pub distance: f64,
    /// A unit vector away from what is hit.
    pub normal: Vec2,
}

impl Hit {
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

    /// How far ahead a point is, and how far to the left.
    #[inline(always)]
    fn sees(&self, point: Vec2) -> Vec2 {
        let way = self.start.to(point);
        Vec2::new(way.dot(self.direction), way.dot(self.direction.leftward()))
    }

    /// `normal` is as the ray sees it.
    fn hit(&self, distance: f64, normal: Vec2) -> Option<Hit> {
        let turned =
            Vec2::new(0.0, 0.0).along(self.direction, normal.x).along(self.direction.leftward(), normal.y);
        (distance < self.length).then_some(Hit { distance, normal: turned })
    }

    /// Moving away is never a hit, so nothing can hold a character that is too near already.
    pub fn hit_disc(&self, centre: Vec2, radius: f64) -> Option<Hit> {
        let centre = self.sees(centre);
        if centre.y.abs() >= radius || centre.x <= 0.0 {
            return None;
        }
        let distance = (centre.x - ((radius - centre.y) * (radius + centre.y)).sqrt()).max(0.0);
        self.hit(distance, centre.to(Vec2::new(distance, 0.0)).unit().unwrap_or(Vec2::new(-1.0, 0.0)))
    }

    /// Where it first comes within `reach` of a segment.
    #[inline(always)]
    pub fn hit_segment(&self, ends: [Vec2; 2], reach: f64) -> Option<Hit> {
        let [a, b] = ends.map(|end| self.sees(end));
        let is_to_one_side = ((a.y >= reach) & (b.y >= reach)) | ((a.y <= -reach) & (b.y <= -reach));
        let is_past_an_end =
            ((a.x <= 0.0) & (b.x <= 0.0)) | ((a.x >= self.length + reach) & (b.x >= self.length + reach));
        if is_to_one_side | is_past_an_end { None } else { self.hit_near_segment(ends, [a, b], reach) }
    }

    fn hit_near_segment(&self, ends: [Vec2; 2], [a, b]: [Vec2; 2], reach: f64) -> Option<Hit> {
        if let Some(along) = a.to(b).unit() {
            let left = along.leftward();
            let normal = if a.dot(left) <= 0.0 { left } else { Vec2::new(-left.x, -left.y) };
            let distance = ((a.dot(normal) + reach) / normal.x).max(0.0);
            if normal.x < 0.0 && (0.0..=a.distance(b)).contains(&a.to(Vec2::new(distance, 0.0)).dot(along)) {
                return self.hit(distance, normal);
            }
        }
        Hit::earlier(self.hit_disc(ends[0], reach), self.hit_disc(ends[1], reach))
    }
}
