//! The triangles and walls that the rasteriser reads.
//!
//! From here on x and y are in cells from the grid's corner, and heights stay in world units.

use crate::geom::{Frame, Vec3};
use crate::scene::Sheet;
use crate::surface::geometry::convex::EPSILON;
use crate::surface::geometry::facet::Facet;

/// A slope may be past the limit by this many degrees, because levels are exported with about six digits.
const SLOPE_TOLERANCE: f64 = 0.01;
/// A quad that is steeper than this, in degrees, is taken to be meant as a wall.
const UPRIGHT: f64 = 89.0;

/// The indices of the corners round each of a wall's six faces.
pub const FACES: [[usize; 4]; 6] =
    [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];

/// The input of the rasteriser. A part is a triangle or a wall. Facets are numbered first, then faces, and then
/// walls.
#[derive(Default)]
pub struct Parts {
    pub facets: Vec<Facet>,
    /// The triangles that are not ground, each with whether it faces upward at all.
    faces: Vec<([Vec3; 3], bool)>,
    walls: Vec<[Vec3; 8]>,
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Ground(&'a Facet),
    /// A triangle that faces upward, but is too steep to stand on.
    Slope(&'a [Vec3; 3]),
    /// A triangle that is upright, or faces downward.
    Sheer(&'a [Vec3; 3]),
    /// A solid box, which cannot be stepped on to however low it is.
    Wall(&'a [Vec3; 8]),
}

/// Sorts a sheet's triangles by their slope, and calls `add` with each. Returns a warning if the sheet seems to be meant as
/// ground, and has none.
pub fn classify(sheet: &Sheet, frame: &Frame, max_slope: f64, mut add: impl FnMut(Part)) -> Option<String> {
    // The squared sine of half the angle is exact near level ground, where the angle's cosine is not.
    let steepness = |degrees: f64| libm::sin(degrees.to_radians() / 2.0).powi(2);
    let degrees = |steepness: f64| 2.0 * libm::asin(steepness.sqrt()).to_degrees();
    let max_slope = sheet.max_slope.unwrap_or(max_slope);
    let limit = steepness(max_slope + SLOPE_TOLERANCE);
    let mut least = 1.0_f64;
    let mut most = 0.0_f64;
    let vertices: Vec<Vec3> = sheet.vertices.iter().map(|&vertex| in_cells(vertex, frame)).collect();
    for ([a, b, c], triangle) in sheet.corners().zip(&sheet.triangles) {
        let normal = a.to(b).cross(a.to(c));
        let tilt = normal.to(Vec3::new(0.0, 0.0, normal.length()));
        let own = (tilt.length() / normal.length() / 2.0).powi(2).min(1.0);
        (least, most) = (least.min(own), most.max(own));
        let corners = triangle.map(|vertex| vertices[vertex as usize]);
        match own <= limit {
            true if !sheet.is_wall => {
                Facet::new(corners, sheet.terrain).iter().for_each(|facet| add(Part::Ground(facet)))
            }
            _ if normal.z > 0.0 => add(Part::Slope(&corners)),
            _ => add(Part::Sheer(&corners)),
        }
    }
    let label = &sheet.label;
    match sheet.is_quad {
        _ if least <= limit || sheet.is_wall => None,
        true => (degrees(least) < UPRIGHT).then(|| {
            let least = degrees(least);
            format!("{label} is not ground: it slopes by {least:.2} degrees, and max_slope is {max_slope}")
        }),
        false => (1.0 - most <= limit).then(|| {
            format!("{label} has no ground, but would have if it were inside out; check its winding and `up`")
        }),
    }
}

impl Parts {
    pub fn push(&mut self, part: Part) {
        match part {
            Part::Ground(facet) => self.facets.push(*facet),
            Part::Slope(corners) => self.faces.push((*corners, true)),
            Part::Sheer(corners) => self.faces.push((*corners, false)),
            Part::Wall(corners) => self.walls.push(*corners),
        }
    }

    /// Returns the facets, and frees the other parts.
    pub fn into_facets(self) -> Vec<Facet> {
        self.facets
    }

    pub fn len(&self) -> usize {
        self.facets.len() + self.faces.len() + self.walls.len()
    }

    #[inline]
    pub fn get(&self, number: u32) -> Part<'_> {
        let Some(number) = (number as usize).checked_sub(self.facets.len()) else {
            return Part::Ground(&self.facets[number as usize]);
        };
        match self.faces.get(number) {
            Some((corners, true)) => Part::Slope(corners),
            Some((corners, false)) => Part::Sheer(corners),
            None => Part::Wall(&self.walls[number - self.faces.len()]),
        }
    }
}

/// Converts a world point's x and y to cells. A coordinate within [`EPSILON`] of a cell's edge is put exactly on it.
pub fn in_cells(point: Vec3, frame: &Frame) -> Vec3 {
    let settle = |value: f64| {
        // `round` is a call to the C library on most targets.
        let whole = f64::from((value + 0.5_f64.copysign(value)) as i32);
        if (value - whole).abs() < EPSILON { whole } else { value }
    };
    let at = frame.in_cells(point.plan());
    Vec3::new(settle(at.x), settle(at.y), point.z)
}
