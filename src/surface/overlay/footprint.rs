//! An obstacle's shape as seen from above, and the heights of the floors that it is in the way on. Lengths are in cells.

use smallvec::SmallVec;

use crate::geom::{Cell, Extent, Geometry, Vec2, Vec3, edges};
use crate::scene::Obstacle;
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::clearance::Clearance;
use crate::surface::geometry::clip::Shapes;
use crate::surface::geometry::convex::{Convex, EPSILON};
use crate::surface::heightfield::barrier_lists::square;
use crate::surface::settings::Settings;

enum Outline {
    /// This is a disc of some radius round the middle.
    Disc(f64),
    /// This is a convex polygon that runs anticlockwise: a box's outline, or the cell that an obstacle with no size is in.
    Polygon(SmallVec<[Vec2; 4]>),
}

pub struct Footprint {
    middle: Vec2,
    outline: Outline,
    /// The obstacle is in the way on floors that are strictly between these heights, in world units.
    pub heights: (f64, f64),
    /// A soft obstacle has a cost factor, and a solid one has `None`.
    pub cost: Option<f64>,
}

impl Footprint {
    #[inline]
    pub fn new(obstacle: &Obstacle, Settings { frame, build, .. }: &Settings) -> Self {
        let middle = frame.in_cells(obstacle.middle);
        let mut heights = (obstacle.height - build.height, obstacle.height + build.height);
        let outline = match (&obstacle.corners, &obstacle.geometry) {
            (Some(corners), _) => {
                let (bottom, top) = corners.heights();
                heights = (bottom - build.height + HEIGHT_TOLERANCE, top - HEIGHT_TOLERANCE);
                let mut shapes = Shapes::default();
                let all = shapes.add(&corners.map(|corner| Vec3::from(frame.in_cells(corner.plan()))));
                let hull = shapes.hull([all].into_iter());
                Outline::Polygon(shapes[hull].iter().map(|corner| corner.plan()).collect())
            }
            (None, Some(Geometry::Circle { radius, .. })) => Outline::Disc(radius / frame.cell_size),
            (None, _) => {
                let low = Vec2::new(middle.x.floor(), middle.y.floor());
                Outline::Polygon(Extent { low, high: Vec2::new(low.x + 1.0, low.y + 1.0) }.corners().into())
            }
        };
        Self { middle, outline, heights, cost: obstacle.cost }
    }

    pub fn extent(&self) -> Extent {
        match &self.outline {
            Outline::Disc(radius) => Extent { low: self.middle, high: self.middle }.grown(*radius),
            Outline::Polygon(corners) => corners
                .iter()
                .fold(Extent::around(&[self.middle]), |all, &corner| all.union(Extent::around(&[corner]))),
        }
    }

    /// Calls `visit` with each corner of the shape and its radius. A disc is one round corner.
    pub fn for_each_corner(&self, mut visit: impl FnMut(Vec2, f64)) {
        match &self.outline {
            Outline::Disc(radius) => visit(self.middle, *radius),
            Outline::Polygon(corners) => corners.iter().for_each(|&corner| visit(corner, 0.0)),
        }
    }

    /// Returns how far a point is outside the shape. Inside it, this is 0 or less.
    #[inline]
    pub fn distance(&self, point: Vec2) -> f64 {
        match &self.outline {
            Outline::Disc(radius) => self.middle.distance(point) - radius,
            Outline::Polygon(corners)
                if corners.len() > 2
                    && edges(corners).all(|(a, b)| a.to(b).leftward().dot(a.to(point)) >= 0.0) =>
            {
                0.0
            }
            Outline::Polygon(corners) => edges(corners)
                .map(|(a, b)| point.distance(point.nearest_on(a, b)))
                .fold(f64::INFINITY, f64::min),
        }
    }

    /// Whether the obstacle must be listed on a cell. A solid one is listed wherever it may come within `clearance`. A
    /// soft one is listed on its own cell, and on those whose centre it holds.
    #[inline(always)]
    pub fn concerns(&self, cell: Cell, clearance: f64) -> bool {
        match (self.cost, &self.outline) {
            (Some(_), _) => {
                square(cell).low == Vec2::new(self.middle.x.floor(), self.middle.y.floor())
                    || self.distance(cell.centre()) <= 0.0
            }
            (None, Outline::Disc(radius)) => {
                let way = self.middle.to(cell.centre());
                let gap = |offset: f64| if offset.abs() > 0.5 { offset.abs() - 0.5 } else { 0.0 };
                gap(way.x).powi(2) + gap(way.y).powi(2) <= (radius + clearance).powi(2)
            }
            (None, Outline::Polygon(_)) => {
                self.distance(cell.centre()) <= clearance + std::f64::consts::FRAC_1_SQRT_2
            }
        }
    }

    /// Whether a stretch of a ray comes nearer than `wanted` to the shape's edge.
    #[inline]
    pub fn stops(&self, (ray, stretch): (&Ray, (f64, f64)), clearance: &Clearance, wanted: f64) -> bool {
        match &self.outline {
            Outline::Disc(radius) => clearance.is_too_near_disc(ray, stretch, (self.middle, *radius), wanted),
            Outline::Polygon(corners) => {
                edges(corners).any(|(a, b)| clearance.is_too_near(ray, stretch, [a, b], wanted))
                    || self.distance(ray.at(stretch.0)) <= 0.0
            }
        }
    }

    /// Whether a step between two centres comes nearer than the safe clearance.
    #[inline]
    pub fn stops_step(&self, [start, end]: [Vec2; 2], clearance: &Clearance) -> bool {
        // The ends decide nearly every step past a disc. The point of a step that is nearest to the middle is at most the root of
        // a half from one of them, at a right angle.
        if let Outline::Disc(radius) = self.outline {
            let [a, b] = [start, end].map(|at| self.middle.to(at)).map(|way| way.dot(way));
            let nearer = if a < b { a } else { b };
            let is_inside = nearer + EPSILON < (radius + clearance.legal).powi(2);
            if is_inside || nearer - 0.5 - EPSILON > (radius + clearance.safe).powi(2) {
                return is_inside;
            }
        }
        let ray = Ray::new(start, end);
        // A caller's own walk may end nearer than is safe, but such a centre is not open.
        self.distance(start).min(self.distance(end)) < clearance.safe
            || self.stops((&ray, (0.0, ray.length)), clearance, clearance.safe)
    }

    /// Returns where a ray first comes within `clearance` of the shape, if it does.
    #[inline]
    pub fn hit(&self, ray: &Ray, clearance: f64) -> Option<Hit> {
        match &self.outline {
            Outline::Disc(radius) => ray.hit_disc(self.middle, radius + clearance),
            Outline::Polygon(corners) => {
                edges(corners).map(|(a, b)| ray.hit_segment([a, b], clearance)).fold(None, Hit::earlier)
            }
        }
    }
}
