//! Turns shapes into closed chains of edges on the lattice.
//!
//! Curves become polygons that err on the side of the wall: inside a walkable circle, and outside any other.

use std::f64::consts::{PI, TAU};

use crate::geom::{self, Extent, Geometry, Vec2};
use crate::mesh::navmesh::Edge;
use crate::mesh::navmesh::lattice::{Lattice, LatticePoint};
use crate::scene::{Terrain, WALL};

/// A scene's circle becomes a polygon with this many sides, which keeps within 0.13% of its radius.
const CIRCLE_SIDES: usize = 64;
/// A whole turn round an obstacle or a corner has this many sides, which keeps within 0.5% of its radius.
pub const TURN_SIDES: usize = 32;

/// A wall that is thinner than this many lattice units is thickened, or rounding would leave nothing of it.
const THINNEST_WALL: f64 = 16.0;

/// An area of one terrain, or of wall, that covers those before it.
pub struct TerrainLayer {
    pub terrain: Terrain,
    /// The area is wherever the winding number of these edges, with the lone and the buried ones, is not zero.
    pub edges: Vec<Edge>,
    /// These edges come near no others, so they need be neither welded nor cut.
    pub lone: Vec<Edge>,
    /// These edges are deep inside a wall, so they border no ground.
    pub buried: Vec<Edge>,
    /// Whether a crack between it and anything else is closed.
    pub seals: bool,
}

impl TerrainLayer {
    /// Makes a layer from rings in lattice units. What lies outside `frame` is cut off.
    pub fn new(terrain: Terrain, rings: Vec<Vec<Vec2>>, frame: Extent) -> Self {
        let mut edges = Vec::new();
        for ring in rings {
            if terrain == WALL && is_sliver(&ring) {
                for (a, b) in geom::edges(&ring) {
                    add_ring(&mut edges, &clipped(thin_wall(a, b, THINNEST_WALL), frame));
                }
            } else {
                add_ring(&mut edges, &clipped(ring, frame));
            }
        }
        Self { seals: terrain == WALL, ..Self::of_edges(terrain, edges) }
    }

    /// Makes a layer that seals no crack.
    pub fn of_edges(terrain: Terrain, edges: Vec<Edge>) -> Self {
        Self { terrain, edges, lone: Vec::new(), buried: Vec::new(), seals: false }
    }

    pub fn of_shape(geometry: &Geometry, terrain: Terrain, lattice: &Lattice) -> Self {
        let to_lattice =
            |points: &[Vec2]| points.iter().map(|&point| lattice.to_lattice(point)).collect::<Vec<_>>();
        let rings = match geometry {
            Geometry::Rect(extent) => vec![to_lattice(&extent.corners())],
            Geometry::Polygon(points) => vec![to_lattice(points)],
            &Geometry::Circle { centre, radius } => {
                let centre = lattice.to_lattice(centre);
                let radius = radius * lattice.scale;
                let inside = |corner: usize| {
                    centre
                        .along(Vec2::new(1.0, 0.0).turned(TAU * corner as f64 / CIRCLE_SIDES as f64), radius)
                };
                vec![match terrain {
                    WALL => circumscribed_polygon(centre, radius, CIRCLE_SIDES),
                    _ => (0..CIRCLE_SIDES).map(inside).collect(),
                }]
            }
            Geometry::Line(points) => to_lattice(points)
                .windows(2)
                .map(|ends| thin_wall(ends[0], ends[1], lattice.clearance))
                .collect(),
        };
        Self::new(terrain, rings, lattice.extent)
    }

    /// Lists the edges of all three kinds.
    pub fn outline(&self) -> impl Iterator<Item = Edge> {
        self.edges.iter().chain(&self.lone).chain(&self.buried).copied()
    }

    /// Removes edges that are cancelled by their reverses, which changes no winding number.
    pub fn without_opposites(mut self) -> Self {
        let undirected = |&[a, b]: &Edge| [a.min(b), a.max(b)];
        self.edges.sort_unstable_by_key(undirected);
        let cancels = |same: &[Edge]| 2 * same.iter().filter(|[a, b]| a < b).count() == same.len();
        let runs = self.edges.chunk_by(|a, b| undirected(a) == undirected(b));
        Self { edges: runs.filter(|same| !cancels(same)).flatten().copied().collect(), ..self }
    }
}

/// Rounds a closed ring in lattice units, and appends those of its edges that still have a length.
pub fn add_ring(edges: &mut Vec<Edge>, ring: &[Vec2]) {
    let corners = ring.iter().map(|&point| LatticePoint::nearest_to(point));
    edges.extend(corners.clone().zip(corners.cycle().skip(1)).filter(|(a, b)| a != b).map(Edge::from));
}

/// Lists the corners of a chain that stays at least `radius` from `centre`. It starts in the unit direction
/// `first`, and turns left through `angle` radians.
pub fn round_corner(centre: Vec2, first: Vec2, angle: f64, radius: f64) -> impl Iterator<Item = Vec2> {
    // The small allowance stops floating-point error from giving a quarter turn an extra side.
    circumscribed_arc(
        centre,
        first,
        angle,
        radius,
        (angle.abs() / TAU * TURN_SIDES as f64 - 1e-9).ceil().max(1.0) as usize,
    )
}

/// Returns a regular polygon round a circle. It has corners on the axes and the diagonals, because a
/// character moved by the arrow keys would stick on a side that it met head on.
pub fn circumscribed_polygon(centre: Vec2, radius: f64, sides: usize) -> Vec<Vec2> {
    circumscribed_arc(centre, Vec2::new(1.0, 0.0).turned(-PI / sides as f64), TAU, radius, sides).collect()
}

/// Whether a ring's mean width is less than [`THINNEST_WALL`].
fn is_sliver(ring: &[Vec2]) -> bool {
    let twice_area: f64 = geom::edges(ring).map(|(a, b)| ring[0].to(a).leftward().dot(ring[0].to(b))).sum();
    twice_area.abs() < THINNEST_WALL * geom::edges(ring).map(|(a, b)| a.distance(b)).sum::<f64>()
}

/// Lists the points where tangents to an arc meet, one for each of `sides` equal parts of `angle` radians.
fn circumscribed_arc(
    centre: Vec2,
    first: Vec2,
    angle: f64,
    radius: f64,
    sides: usize,
) -> impl Iterator<Item = Vec2> {
    let side_angle = angle / sides as f64;
    (0..sides).map(move |side| {
        centre.along(first.turned(side_angle * (side as f64 + 0.5)), radius / libm::cos(side_angle / 2.0))
    })
}

/// Returns the rectangle that reaches `half_width` beyond a segment on all four sides.
fn thin_wall(a: Vec2, b: Vec2, half_width: f64) -> Vec<Vec2> {
    let along = a.to(b).unit().unwrap_or(Vec2::new(1.0, 0.0));
    let corner = |end: Vec2, forward: f64, left: f64| {
        end.along(along, forward * half_width).along(along.leftward(), left * half_width)
    };
    vec![corner(a, -1.0, -1.0), corner(b, 1.0, -1.0), corner(b, 1.0, 1.0), corner(a, -1.0, 1.0)]
}

/// Clips a ring to a rectangle, by one side after another (Sutherland and Hodgman, 1974). A ring that is cut
/// in two stays joined by edges that cancel.
fn clipped(mut ring: Vec<Vec2>, Extent { low, high }: Extent) -> Vec<Vec2> {
    for (is_y, limit, inward) in
        [(false, low.x, 1.0), (false, high.x, -1.0), (true, low.y, 1.0), (true, high.y, -1.0)]
    {
        let swapped = |point: Vec2| if is_y { point.transposed() } else { point };
        let is_inside = |point: Vec2| (swapped(point).x - limit) * inward >= 0.0;
        if ring.iter().all(|&point| is_inside(point)) {
            continue;
        }
        let mut kept = Vec::with_capacity(ring.len() + 2);
        for (a, b) in geom::edges(&ring) {
            kept.extend(is_inside(a).then_some(a));
            if is_inside(a) != is_inside(b) {
                // The cut is measured from the inner end, so that an edge of two shapes is cut at the same
                // point in both.
                let (inner, outer) =
                    if is_inside(a) { (swapped(a), swapped(b)) } else { (swapped(b), swapped(a)) };
                kept.push(swapped(Vec2::new(
                    limit,
                    inner.y + (outer.y - inner.y) * ((limit - inner.x) / (outer.x - inner.x)),
                )));
            }
        }
        ring = kept;
    }
    ring
}
