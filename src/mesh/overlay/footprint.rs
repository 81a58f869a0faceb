//! The ground that an obstacle takes from a character's centre. Everything here is in lattice units.

use std::f64::consts::FRAC_PI_2;

use crate::geom::{Extent, Geometry, Vec2};
use crate::mesh::Mesh;
use crate::mesh::build::outlines::{TURN_SIDES, circumscribed_polygon, round_corner};
use crate::mesh::navmesh::Boxes;
use crate::scene::Obstacle;

/// The polygon that stands for a circle reaches at most this many times its radius.
const ROUNDNESS: f64 = 1.005;

/// All the points within a radius of a rectangle, which for a round obstacle is a single point.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub core: Extent,
    pub radius: f64,
}

impl Footprint {
    pub fn of(obstacle: &Obstacle, mesh: &Mesh) -> Self {
        let (Extent { low, high }, own) = match &obstacle.geometry {
            Some(Geometry::Circle { centre, radius }) => (Extent { low: *centre, high: *centre }, *radius),
            Some(rect) => (rect.extent(), 0.0),
            None => unreachable!("a world on walk boxes has no obstacle without a size"),
        };
        let core = Extent { low: mesh.lattice.to_lattice(low), high: mesh.lattice.to_lattice(high) };
        Self { core, radius: (own + mesh.radius) * mesh.lattice.scale }
    }

    /// Returns a convex polygon that covers the footprint.
    pub fn ring(&self) -> Vec<Vec2> {
        if self.radius == 0.0 {
            return self.core.corners().into();
        }
        if self.is_round() {
            return circumscribed_polygon(self.core.low, self.radius, TURN_SIDES);
        }
        let outward = [(-1.0, 0.0), (0.0, -1.0), (1.0, 0.0), (0.0, 1.0)].map(|(x, y)| Vec2::new(x, y));
        let corners = self.core.corners().into_iter().zip(outward);
        corners.flat_map(|(corner, first)| round_corner(corner, first, FRAC_PI_2, self.radius)).collect()
    }

    /// Returns bounds that hold the ring.
    #[inline]
    pub fn extent(&self) -> Extent {
        self.core.grown(ROUNDNESS * self.radius)
    }

    /// Whether a segment may come within `range` of the ring or of what it holds. It errs toward `true`.
    #[inline]
    pub fn comes_near(&self, [a, b]: [Vec2; 2], range: f64) -> bool {
        let grown = self.extent().grown(range);
        if !grown.meets(Extent::around(&[a, b])) {
            return false;
        }
        if self.is_round() {
            return self.core.low.nearest_on(a, b).distance(self.core.low) <= ROUNDNESS * self.radius + range;
        }
        let sides = grown.corners().map(|corner| a.side_of_line(b, corner));
        sides.iter().any(|&side| side >= 0.0) && sides.iter().any(|&side| side <= 0.0)
    }

    /// Whether a point is inside the footprint by more than `depth`.
    #[inline]
    pub fn buries(&self, point: Vec2, depth: f64) -> bool {
        let Extent { low, high } = self.core;
        let (x, y) = ((low.x - point.x).max(point.x - high.x), (low.y - point.y).max(point.y - high.y));
        // A footprint that is far larger than the scene is less exact than the lattice.
        let room = self.radius * (1.0 - 1e-9) - depth;
        x.max(y) < room && (x.min(y) <= 0.0 || x * x + y * y < room * room)
    }

    /// Lists the boxes that may come within `range` of the ring.
    pub fn boxes_near(&self, boxes: &Boxes, range: f64) -> impl Iterator<Item = u32> {
        let (corners, reach) = (self.core.corners(), ROUNDNESS * self.radius + range);
        let separates = move |side: u32| {
            let [a, b] = boxes.edge(side).map(|end| end.as_vec2());
            let least = -reach * a.distance(b);
            corners.iter().all(|&corner| a.side_of_line(b, corner) < least)
        };
        let near = boxes.intersecting(self.extent().grown(range));
        near.filter(move |&polygon| !boxes.polygon(polygon).sides().any(separates))
    }

    #[inline]
    fn is_round(&self) -> bool {
        self.core.low == self.core.high
    }
}
