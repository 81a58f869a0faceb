//! The parts of each floor's cell that are not ground.

use super::FloorId;
use crate::geom::{Vec2, edges};
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::convex::{EPSILON, SLIVER};
use crate::surface::geometry::csr::Csr;

#[derive(Debug, Default, PartialEq)]
pub struct Holes {
    /// The holes that have barriers along their own edges. They run anticlockwise, and one with two corners stands
    /// for the half-plane on the left of the line through them.
    pub outlined: Polygons,
    /// The blocks that share one hull of barriers, and have none of their own. They run either way, and may have no
    /// area.
    pub clutter: Polygons,
}

/// Convex polygons, each on one floor, sorted by floor.
#[derive(Debug, Default, PartialEq)]
pub struct Polygons {
    floors: Vec<FloorId>,
    corners: Csr<Vec2>,
}

impl Polygons {
    pub fn push(&mut self, floor: FloorId, corners: impl IntoIterator<Item = Vec2>) {
        debug_assert!(self.floors.last().is_none_or(|&last| last <= floor));
        self.floors.push(floor);
        self.corners.push(corners);
    }

    fn concat(all: Vec<Self>) -> Self {
        let floors = all.iter().map(|own| &own.floors[..]).collect::<Vec<_>>().concat();
        Self { floors, corners: Csr::concat(all.into_iter().map(|own| own.corners)) }
    }

    fn on(&self, floor: FloorId) -> impl Iterator<Item = &[Vec2]> {
        (self.floors.partition_point(|&other| other < floor)..self.floors.len())
            .take_while(move |&number| self.floors[number] == floor)
            .map(|number| self.corners.get(number as u32))
    }

    fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.floors) + self.corners.size_in_bytes()
    }
}

impl Holes {
    pub fn concat(all: Vec<Self>) -> Self {
        let (outlined, clutter) = all.into_iter().map(|holes| (holes.outlined, holes.clutter)).unzip();
        Self { outlined: Polygons::concat(outlined), clutter: Polygons::concat(clutter) }
    }

    /// Adds the holes of a floor of `other`, under a new number that is the highest yet.
    pub fn copy(&mut self, number: FloorId, other: &Self, floor: FloorId) {
        for (own, theirs) in [(&mut self.outlined, &other.outlined), (&mut self.clutter, &other.clutter)] {
            theirs.on(floor).for_each(|corners| own.push(number, corners.iter().copied()));
        }
    }

    pub fn shrink_to_fit(&mut self) {
        for polygons in [&mut self.outlined, &mut self.clutter] {
            polygons.floors.shrink_to_fit();
            polygons.corners.shrink_to_fit();
        }
    }

    /// Whether a point of a floor's cell is in a hole.
    pub fn contain(&self, floor: FloorId, point: Vec2) -> bool {
        let twice_area = |(a, b): (Vec2, Vec2)| a.to(b).leftward().dot(a.to(point));
        let is_left = |edge| twice_area(edge) >= -EPSILON * EPSILON;
        let is_in_outlined = |corners: &[Vec2]| match *corners {
            [a, b] => is_left((a, b)),
            _ => edges(corners).all(is_left),
        };
        let is_in_block = |corners: &[Vec2]| {
            let area = edges(corners).map(twice_area).sum::<f64>() / 2.0;
            area.abs() > SLIVER
                && edges(corners).all(|edge| area.signum() * twice_area(edge) >= -EPSILON * EPSILON)
        };
        self.outlined.on(floor).any(is_in_outlined) || self.clutter.on(floor).any(is_in_block)
    }

    /// Returns a place where a ray crosses an edge of the clutter on a floor. It need not be the first.
    pub fn hit_in_clutter(&self, floor: FloorId, ray: &Ray) -> Option<Hit> {
        self.clutter.on(floor).flat_map(edges).find_map(|(a, b)| ray.hit_segment([a, b], EPSILON))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.outlined.size_in_bytes() + self.clutter.size_in_bytes()
    }
}
