//! Fills the cracks in the ground: seams, gaps between planks, and bevels that are too steep to stand on.
//!
//! A point is in a crack if a line through it meets ground on both sides, at most a cell and a step apart.

use smallvec::SmallVec;

use super::column::HEIGHT_TOLERANCE;
use super::convex::{Convex, HAIR, HalfPlane, SLIVER};
use super::floors::{FloorId, Floors};
use super::join::hull_of;
use super::rasterise::Outlines;
use crate::geom::{Cell, Vec2, Vec3};

/// In cells.
const WIDEST: f64 = 1.0;
/// In cells: how exactly the end of a crack is found.
const PRECISION: f64 = 0.02;

/// The lines that are tried, a sixteenth of a turn apart.
const LINES: [Vec2; 8] = {
    let (near, far, half) =
        (0.382_683_432_365_089_8, 0.923_879_532_511_286_7, std::f64::consts::FRAC_1_SQRT_2);
    let [a, b, c, d] =
        [Vec2::new(1.0, 0.0), Vec2::new(far, near), Vec2::new(half, half), Vec2::new(near, far)];
    [a, b, c, d, Vec2::new(0.0, 1.0), Vec2::new(-near, far), Vec2::new(-half, half), Vec2::new(-far, near)]
};

pub struct Filler<'a> {
    pub floors: &'a Floors,
    pub outlines: &'a Outlines,
    pub max_step: f64,
}

impl Filler<'_> {
    /// The hull of a floor's ground and of the cracks beside it. `None` if that is its whole cell.
    pub fn region(&self, floor: FloorId) -> Option<Convex> {
        let (hull, corners) = (hull_of(self.outlines, floor)?, Convex::square(self.floors[floor].cell()));
        let is_crack = |point: Vec2| !hull.contains(point) && self.is_in_crack(floor, hull, point);
        let in_cracks: SmallVec<[bool; 4]> = corners.0.iter().map(|corner| is_crack(corner.plan())).collect();
        let mut points: SmallVec<[Vec3; 16]> = SmallVec::from_slice(&hull.0);
        points.extend((0..4).filter(|&index| in_cracks[index]).map(|index| corners.0[index]));
        // A crack may end along a side, on the way to a corner that is off the ground.
        for index in (0..4).filter(|&index| !in_cracks[index] && !hull.contains(corners.0[index].plan())) {
            let corner = corners.0[index].plan();
            for other in [(index + 1) % 4, (index + 3) % 4] {
                let far = corners.0[other].plan();
                let on_side = hull
                    .0
                    .iter()
                    .map(|at| at.plan())
                    .filter(|at| at.nearest_on(corner, far).distance(*at) <= HAIR);
                let first = corner
                    .nearest_of(on_side)
                    .map(|end| end.along(corner.to(far), -PRECISION.min(end.distance(corner))));
                let first =
                    first.map_or(in_cracks[other].then_some(far), |first| is_crack(first).then_some(first));
                let Some(mut inside) = first else { continue };
                let mut outside = corner;
                while inside.distance(outside) > PRECISION {
                    let middle = inside.along(inside.to(outside), 0.5);
                    *(if is_crack(middle) { &mut inside } else { &mut outside }) = middle;
                }
                points.push(inside.into());
            }
        }
        let region =
            if points.len() > hull.0.len() { Convex::hull(points.into_iter()) } else { hull.clone() };
        (region.area() < 1.0 - SLIVER).then_some(region)
    }

    /// Of a point on the edge of a floor's cell, outside its hull.
    fn is_in_crack(&self, floor: FloorId, own: &Convex, point: Vec2) -> bool {
        let cells = |at: f64| (at - WIDEST + HAIR).floor() as i32..=(at + WIDEST - HAIR) as i32;
        let height = self.floors.height_at(floor, point);
        let near = cells(point.y)
            .flat_map(|y| cells(point.x).flat_map(move |x| self.floors.in_cell(Cell::new(x, y))));
        let near: SmallVec<[FloorId; 8]> = near
            .filter(|&other| {
                (self.floors.height_at(other, point) - height).abs() <= self.max_step + HEIGHT_TOLERANCE
            })
            .collect();
        let with_hull = |other: FloorId, work: &dyn Fn(&Convex) -> f64| match hull_of(self.outlines, other) {
            Some(hull) => work(hull),
            None => work(&Convex::square(self.floors[other].cell())),
        };

        // At a plain edge, all the ground is farther in than the point.
        let least_depth = |side: HalfPlane| {
            let of_hull =
                |hull: &Convex| hull.0.iter().map(|at| side.depth(at.plan())).fold(f64::INFINITY, f64::min);
            near.iter().map(|&other| with_hull(other, &of_hull)).fold(f64::INFINITY, f64::min)
        };
        if own.sides().any(|side| side.depth(point) < -HAIR && least_depth(side) > side.depth(point) + HAIR) {
            return false;
        }
        let to_ground = |way: Vec2| {
            near.iter()
                .map(|&other| with_hull(other, &|hull| entry(hull, point, way)))
                .fold(f64::INFINITY, f64::min)
        };
        LINES.into_iter().any(|way| to_ground(way) + to_ground(Vec2::new(-way.x, -way.y)) <= WIDEST)
    }
}

/// How far a ray goes before it meets a polygon.
fn entry(polygon: &Convex, start: Vec2, way: Vec2) -> f64 {
    let (mut enter, mut leave) = (0.0_f64, f64::INFINITY);
    for side in polygon.sides() {
        let (depth, gain) = (side.depth(start) + HAIR, side.inward.dot(way));
        match gain {
            gain if gain > 0.0 => enter = enter.max(-depth / gain),
            gain if gain < 0.0 => leave = leave.min(-depth / gain),
            _ if depth < 0.0 => return f64::INFINITY,
            _ => {}
        }
    }
    if enter <= leave { enter } else { f64::INFINITY }
}
