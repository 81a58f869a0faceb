//! The triangles and walls of an area, for one profile and one set of flags.
//!
//! From here on x and y are in cells from the grid's corner, and heights stay in world units.

use crate::geom::{Cell, Frame, Vec2, Vec3};
use crate::scene::{Area, DEFAULT_NAME, MOST_WARNINGS, Profile, Sheet, Terrain};
use crate::surface::geometry::convex::EPSILON;

/// A slope may be past the limit by this many degrees, because levels are exported with about six digits.
const SLOPE_TOLERANCE: f64 = 0.01;
/// Facets whose heights differ by no more than this, in world units, count as one plane.
const SAME_PLANE: f64 = 1e-9;
/// A quad that is steeper than this, in degrees, is taken to be meant as a wall.
const UPRIGHT: f64 = 89.0;

/// The indices of the corners round each of a wall's six faces.
pub const FACES: [[usize; 4]; 6] =
    [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];

/// A triangle that is flat enough to stand on.
#[derive(Clone, Copy, Debug)]
pub struct Facet {
    /// The corners, which run anticlockwise as seen from above.
    pub corners: [Vec3; 3],
    /// The rise for each cell along x and along y.
    pub slope: Vec2,
    pub terrain: Terrain,
}

impl Facet {
    /// Returns `None` unless the triangle faces upward.
    fn new(corners @ [a, b, c]: [Vec3; 3], terrain: Terrain) -> Option<Self> {
        let normal = a.to(b).cross(a.to(c));
        let slope = Vec2::new(-normal.x / normal.z, -normal.y / normal.z);
        (normal.z > 0.0).then_some(Self { corners, slope, terrain })
    }

    /// Returns the height of the facet's plane at a point, which may be outside the triangle.
    #[inline]
    pub fn height_at(&self, point: Vec2) -> f64 {
        self.corners[0].z + self.corners[0].plan().to(point).dot(self.slope)
    }

    /// Whether the two are one plane all over a cell.
    #[inline]
    pub fn has_plane_of(&self, other: &Self, cell: Cell) -> bool {
        let tilt = self.slope.to(other.slope);
        let centre = cell.centre();
        (other.height_at(centre) - self.height_at(centre)).abs() + tilt.x.abs() + tilt.y.abs() <= SAME_PLANE
    }

    #[inline]
    pub fn edges(&self) -> [(Vec2, Vec2); 3] {
        let [a, b, c] = self.corners.map(Vec3::plan);
        [(a, b), (b, c), (c, a)]
    }

    #[inline]
    pub fn contains(&self, point: Vec2) -> bool {
        self.edges().into_iter().all(|edge| depth(edge, point) >= 0.0)
    }

    pub fn nearest_edge_point(&self, point: Vec2) -> Vec2 {
        point.nearest_of(self.edges().into_iter().map(|(a, b)| point.nearest_on(a, b))).unwrap_or(point)
    }
}

/// Returns how far a point is to the left of an edge, times the edge's length. A small allowance puts a point of a
/// shared edge in both its facets, in spite of rounding.
#[inline(always)]
pub fn depth((a, b): (Vec2, Vec2), point: Vec2) -> f64 {
    let inward = a.to(b).leftward();
    inward.dot(a.to(point)) + 1e-9 * (inward.x.abs() + inward.y.abs())
}

/// The input of the rasteriser. A part is a triangle or a wall. Facets are numbered first, then faces, and then
/// walls.
#[derive(Default)]
pub struct Parts {
    pub facets: Vec<Facet>,
    /// The triangles that are not ground, each with whether it faces upward at all.
    faces: Vec<([Vec3; 3], bool)>,
    walls: Vec<[Vec3; 8]>,
    pub warnings: Vec<String>,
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

impl Parts {
    pub fn new(area: &Area, frame: &Frame, profile: &Profile, flags: &[bool]) -> Self {
        let mut parts = Self { warnings: area.structure.warnings.clone(), ..Self::default() };
        let mut warnings = Vec::new();
        for sheet in area.structure.sheets.iter().filter(|sheet| sheet.condition.holds(flags)) {
            // A ramp that only some kinds of character can climb is no mistake.
            warnings.extend(
                parts.add(sheet, frame, profile.build.max_slope).filter(|_| profile.name == DEFAULT_NAME),
            );
        }
        parts.warnings.extend(warnings.into_iter().take(MOST_WARNINGS));
        let walls = area.structure.walls.iter().filter(|wall| wall.condition.holds(flags));
        parts.walls = walls.map(|wall| wall.corners.map(|corner| in_cells(corner, frame))).collect();
        parts
    }

    /// Adds a sheet's triangles. Returns a warning if the sheet seems to be meant as ground, and has none.
    fn add(&mut self, sheet: &Sheet, frame: &Frame, max_slope: f64) -> Option<String> {
        // The squared sine of half the angle is exact near level ground, where the angle's cosine is not.
        let steepness = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let degrees = |steepness: f64| 2.0 * steepness.sqrt().asin().to_degrees();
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
            if own <= limit {
                self.facets.extend(Facet::new(corners, sheet.terrain));
            } else {
                self.faces.push((corners, normal.z > 0.0));
            }
        }
        let label = &sheet.label;
        match sheet.is_quad {
            _ if least <= limit => None,
            true => (degrees(least) < UPRIGHT).then(|| {
                let least = degrees(least);
                format!(
                    "{label} is not ground: it slopes by {least:.2} degrees, and max_slope is {max_slope}"
                )
            }),
            false => (1.0 - most <= limit).then(|| {
                format!(
                    "{label} has no ground, but would have if it were inside out; check its winding and `up`"
                )
            }),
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
