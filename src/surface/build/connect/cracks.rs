//! Fills the cracks in the ground: seams, gaps between planks, and bevels that are too steep to stand on.
//!
//! A point is in a crack if a line through it meets ground on both sides, at most a cell apart and within a step in
//! height.

use smallvec::SmallVec;

use crate::error::Error;
use crate::geom::{CellBox, Vec2, Vec3};
use crate::surface::build::context::{BuildContext, CHUNK_FLOORS};
use crate::surface::build::outlines::Outlines;
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::geometry::clip::Shapes;
use crate::surface::geometry::convex::{Convex, EPSILON, HalfPlane, SLIVER, only_if, span, square};
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::{FloorId, Heightfield, mark};

/// The widest crack that is filled, in cells.
const WIDEST: f64 = 1.0;
/// The end of a crack is found to within this many cells.
const PRECISION: f64 = 0.02;

/// An edge borders on a crack only if some ground nearby reaches this many cells past its line.
const LEAST_FAR_SIDE: f64 = 0.25;

/// The lines that are tried, a sixteenth of a turn apart.
const LINES: [Vec2; 8] = {
    let (near, far, half) =
        (0.382_683_432_365_089_8, 0.923_879_532_511_286_7, std::f64::consts::FRAC_1_SQRT_2);
    let [a, b, c, d] =
        [Vec2::new(1.0, 0.0), Vec2::new(far, near), Vec2::new(half, half), Vec2::new(near, far)];
    [a, b, c, d, Vec2::new(0.0, 1.0), Vec2::new(-near, far), Vec2::new(-half, half), Vec2::new(-far, near)]
};

/// Widens each floor's hull to take in the cracks beside it.
pub fn fill(
    floors: &Heightfield,
    outlines: &mut Outlines,
    max_step: f64,
    context: &BuildContext,
) -> Result<(), Error> {
    let filler = Filler { floors, outlines, step: max_step + HEIGHT_TOLERANCE };
    let chunks =
        context.map_chunks_with((floors.all.len(), CHUNK_FLOORS), Nearby::default, |chunk, nearby| {
            let mut shapes = Shapes::default();
            let widened = chunk
                .map(|floor| floor as FloorId)
                .filter(|&floor| !floors[floor].is(mark::SHUT) && !filler.outlines.is_plain(floor))
                .filter_map(|floor| {
                    let points = filler.crack_points(floor, nearby)?;
                    let both = [shapes.add(&points), shapes.add(filler.outlines.hull(floor)?)];
                    Some((floor, shapes.hull(both.into_iter())))
                });
            Ok((Vec::from_iter(widened), shapes))
        })?;
    for (widened, shapes) in chunks {
        for (floor, hull) in widened {
            outlines
                .replace_hull(floor, if shapes[hull].area() < 1.0 - SLIVER { &shapes[hull] } else { &[] });
        }
    }
    Ok(())
}

/// The floors round one, and the sides of each one's hull.
#[derive(Default)]
struct Nearby {
    floors: Vec<FloorId>,
    sides: Csr<Border>,
}

/// A side of a hull.
struct Border {
    side: HalfPlane,
    /// How far one goes along each of [`LINES`] to get one cell deeper into the half-plane. The first array has the
    /// lines that lead in, and the second those that lead out. The other entries are NaN, which comparisons pass
    /// over. A parallel line leads in, at infinity.
    runs: [[f64; 8]; 2],
}

impl Border {
    fn new(side: HalfPlane) -> Self {
        let mut runs = [[0.0; 8]; 2];
        for (line, way) in LINES.into_iter().enumerate() {
            // Adding zero turns a negative zero into a plain one.
            let run = 1.0 / (side.inward.dot(way) + 0.0);
            (runs[0][line], runs[1][line]) = (only_if(run >= 0.0, run), only_if(run < 0.0, run));
        }
        Self { side, runs }
    }
}

struct Filler<'a> {
    floors: &'a Heightfield,
    outlines: &'a Outlines,
    /// The highest step, with its tolerance, in world units.
    step: f64,
}

impl Filler<'_> {
    /// Fills `around` with the floors in the three by three cells round a floor that come within a step of its heights.
    #[inline]
    fn list_around(&self, floor: FloorId, around: &mut Vec<FloorId>) {
        let cell = self.floors[floor].cell();
        let [low, high] = self.outlines.heights(floor);
        around.clear();
        for other in CellBox::of(cell).grown(1).cells() {
            around.extend(self.outlines.between(
                self.floors.in_cell(other),
                low - self.step,
                high + self.step,
            ));
        }
    }

    /// Calls `work` with a floor's hull, which may be its cell's square.
    #[inline]
    fn with_hull<T>(&self, floor: FloorId, work: impl FnOnce(&[Vec3]) -> T) -> T {
        work(self.outlines.hull(floor).unwrap_or(&square(self.floors[floor].cell())))
    }

    /// Returns the corners of a floor's cell that are in a crack, and the ends of cracks along the cell's sides.
    /// Returns `None` if there are none. `nearby` is scratch.
    #[inline]
    fn crack_points(&self, floor: FloorId, nearby: &mut Nearby) -> Option<SmallVec<[Vec3; 8]>> {
        let hull = self.outlines.hull(floor).filter(|_| !self.outlines.is_walled(floor))?;
        let cell = self.floors[floor].cell();
        let edges: SmallVec<[HalfPlane; 4]> = hull.inner_edges(cell).filter_map(HalfPlane::of).collect();
        self.list_around(floor, &mut nearby.floors);
        let is_past = |edge: &HalfPlane| {
            // No floor reaches farther than its cell, which rules out most of them.
            let half_cell = (edge.inward.x.abs() + edge.inward.y.abs()) / 2.0;
            let is_far_side = |&other: &FloorId| {
                edge.depth(self.floors[other].cell().centre()) - half_cell <= -LEAST_FAR_SIDE
                    && other != floor
                    && self.outlines.hull(other).is_none_or(|hull| {
                        span(hull.iter().map(|at| edge.depth(at.plan()))).0 <= -LEAST_FAR_SIDE
                    })
            };
            nearby.floors.iter().any(is_far_side)
        };
        if !edges.iter().any(is_past) {
            return None;
        }

        let is_off_ground = |point: Vec2| edges.iter().any(|edge| edge.depth(point) < -EPSILON);
        nearby.sides.clear();
        for &other in &nearby.floors {
            self.with_hull(other, |hull| nearby.sides.push(hull.sides().map(Border::new)));
        }
        let is_crack = |point: Vec2| is_off_ground(point) && self.is_in_crack(floor, point, nearby);
        let corners = square(cell).map(Vec3::plan);
        let in_cracks = corners.map(is_crack);
        let mut points: SmallVec<[Vec3; 8]> =
            (0..4).filter(|&index| in_cracks[index]).map(|index| corners[index].into()).collect();
        // A crack may end along a side, on the way to a corner that is off the ground.
        for index in (0..4).filter(|&index| !in_cracks[index] && is_off_ground(corners[index])) {
            for other in [(index + 1) % 4, (index + 3) % 4] {
                let corner = corners[index];
                let far = corners[other];
                let on_side = hull
                    .iter()
                    .map(|at| at.plan())
                    .filter(|at| at.nearest_on(corner, far).distance(*at) <= EPSILON);
                let first = corner
                    .nearest_of(on_side)
                    .map(|end| end.along(far.to(corner), PRECISION.min(end.distance(corner))));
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
        (!points.is_empty()).then_some(points)
    }

    /// Whether a point on the edge of a floor's cell is in a crack.
    fn is_in_crack(&self, floor: FloorId, point: Vec2, nearby: &Nearby) -> bool {
        let mut to_ground = [[f64::INFINITY; 8]; 2];
        let [low, high] = self.outlines.heights(floor);
        for (other, number) in nearby.floors.iter().zip(0..) {
            let way = point.to(self.floors[*other].cell().centre());
            let [other_low, other_high] = self.outlines.heights(*other);
            let is_level = high - other_low <= self.step && other_high - low <= self.step;
            let rise = || (self.floors.height_at(*other, point) - self.floors.height_at(floor, point)).abs();
            if way.x.abs().max(way.y.abs()) < WIDEST + 0.5 - EPSILON && (is_level || rise() <= self.step) {
                meet(nearby.sides.get(number), point, &mut to_ground);
            }
        }
        (0..8).any(|line| to_ground[0][line] + to_ground[1][line] <= WIDEST)
    }
}

/// Lowers the distances from a point to the ground, forward and backward along each of [`LINES`], to those at which
/// the line meets a convex polygon. This is Cyrus-Beck clipping of eight lines at once.
#[inline]
fn meet(sides: &[Border], point: Vec2, [forward, backward]: &mut [[f64; 8]; 2]) {
    let (mut enter, mut leave) = ([f64::NEG_INFINITY; 8], [f64::INFINITY; 8]);
    for Border { side, runs } in sides {
        let depth = side.depth(point) + EPSILON;
        for line in 0..8 {
            let (entering, leaving) = (-depth * runs[0][line], -depth * runs[1][line]);
            enter[line] = if entering > enter[line] { entering } else { enter[line] };
            leave[line] = if leaving < leave[line] { leaving } else { leave[line] };
        }
    }
    let lower = |least: &mut f64, counts: bool, distance: f64| {
        let distance = only_if(counts, if distance > 0.0 { distance } else { 0.0 });
        *least = if distance < *least { distance } else { *least };
    };
    for line in 0..8 {
        let (enter, leave) = (enter[line], leave[line]);
        lower(&mut forward[line], (enter <= leave) & (leave >= 0.0), enter);
        lower(&mut backward[line], (enter <= leave) & (enter <= 0.0), -leave);
    }
}
