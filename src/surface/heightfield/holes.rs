//! What of their cells is not the floors'.

use super::FloorId;
use crate::geom::{Vec2, edges};
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::convex::{HAIR, SLIVER};
use crate::surface::geometry::csr::Lists;

#[derive(Debug, Default)]
pub struct Holes {
    /// Anticlockwise. Two corners stand for all that is on the left of the line through them.
    pub fenced: Polygons,
    /// The blocks that have only a barrier round them all. They run either way, and may have no area.
    pub clutter: Polygons,
}

/// Convex ones, in the order of their floors.
#[derive(Debug, Default)]
pub struct Polygons {
    floors: Vec<FloorId>,
    corners: Lists<Vec2>,
}

impl Polygons {
    pub fn push(&mut self, floor: FloorId, corners: impl IntoIterator<Item = Vec2>) {
        self.floors.push(floor);
        self.corners.push(corners);
    }

    fn joined(all: Vec<Self>) -> Self {
        let floors = all.iter().map(|own| &own.floors[..]).collect::<Vec<_>>().concat();
        Self { floors, corners: Lists::joined(all.into_iter().map(|own| own.corners)) }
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
    pub fn joined(all: Vec<Self>) -> Self {
        let (fenced, clutter) = all.into_iter().map(|holes| (holes.fenced, holes.clutter)).unzip();
        Self { fenced: Polygons::joined(fenced), clutter: Polygons::joined(clutter) }
    }

    pub fn contain(&self, floor: FloorId, point: Vec2) -> bool {
        let twice_area = |(a, b): (Vec2, Vec2)| a.to(b).leftward().dot(a.to(point));
        let is_left = |edge| twice_area(edge) >= -HAIR * HAIR;
        let is_in_fenced = |corners: &[Vec2]| match *corners {
            [a, b] => is_left((a, b)),
            _ => edges(corners).all(is_left),
        };
        let is_in_block = |corners: &[Vec2]| {
            let area = edges(corners).map(twice_area).sum::<f64>() / 2.0;
            area.abs() > SLIVER && edges(corners).all(|edge| area.signum() * twice_area(edge) >= -HAIR * HAIR)
        };
        self.fenced.on(floor).any(is_in_fenced) || self.clutter.on(floor).any(is_in_block)
    }

    /// Any one.
    pub fn hit_in_clutter(&self, floor: FloorId, ray: &Ray) -> Option<Hit> {
        self.clutter.on(floor).flat_map(edges).find_map(|(a, b)| ray.hit_segment([a, b], HAIR))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.fenced.size_in_bytes() + self.clutter.size_in_bytes()
    }
}
