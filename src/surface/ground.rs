//! A level as one query sees it, and which points are legal there.

use super::Surface;
use super::build::rasterise::column::HEIGHT_TOLERANCE;
use super::geometry::barrier::Ray;
use super::heightfield::{FloorId, Floors, mark};
use super::overlay::Crowd;
use crate::backend::{Located, STAND_OFF};
use crate::geom::{Vec2, Vec3};

/// From a point in a passage that is too narrow for a centre, so many floors are tried for one that it can see.
const MOST_FLOORS_TO_A_CENTRE: usize = 2048;

pub struct Ground<'a> {
    pub surface: &'a Surface,
    pub floors: &'a Floors,
    /// `None` if there is no obstacle that the query sees.
    pub crowd: Option<Crowd<'a>>,
    pub flags: &'a [bool],
    /// In order, with repeats.
    pub visited: Vec<FloorId>,
}

/// A position in cells, and the floor of its cell that it is on.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub floor: FloorId,
    pub at: Vec2,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// In world units.
    pub point: Vec3,
    pub spot: Spot,
    /// The open floor whose centre it walks straight to.
    pub centre: FloorId,
}

impl Located for Place {
    type Point = Vec3;

    fn point(self) -> Vec3 {
        self.point
    }
}

impl<'a> Ground<'a> {
    /// With no match.
    pub fn bare(surface: &'a Surface) -> Self {
        Self { surface, floors: &surface.floors, crowd: None, flags: &[], visited: Vec::new() }
    }

    /// How far above or below the ground a legal point may be. Even with no step, a route's legs may be a little off.
    pub fn leeway(&self) -> f64 {
        self.surface.build.max_step.max(2.0 * STAND_OFF * self.floors.frame.cell_size) + HEIGHT_TOLERANCE
    }

    /// The floors of a world point's column that have ground there, each with its height there.
    #[inline]
    pub fn ground_at(&self, plan: Vec2) -> impl DoubleEndedIterator<Item = (Spot, f64)> {
        let at = self.floors.frame.in_cells(plan);
        let floors = self
            .floors
            .in_column_of(at)
            .filter(move |&floor| self.surface.fences.is_ground(self.floors, floor, at));
        floors.map(move |floor| (Spot { floor, at }, self.floors.height_at(floor, at)))
    }

    /// The ground that a world point is on, and its height, whether or not the point is legal.
    #[inline]
    pub fn under(&self, point: Vec3) -> Option<(Spot, f64)> {
        let gap = |height: f64| (height - point.z).abs();
        let nearest = self.ground_at(point.plan()).min_by(|a, b| gap(a.1).total_cmp(&gap(b.1)));
        nearest.filter(|&(_, height)| gap(height) <= self.leeway())
    }

    #[inline]
    pub fn allows(&self, Spot { floor, at }: Spot) -> bool {
        self.surface.fences.allow(self.floors, floor, at)
            && self.crowd.as_ref().is_none_or(|crowd| crowd.allows(floor, at))
    }

    /// Of a legal world point.
    #[inline]
    pub fn locate(&self, point: Vec3) -> Option<(Spot, Vec3)> {
        let (spot, height) = self.under(point).filter(|&(spot, _)| self.allows(spot))?;
        Some((spot, Vec3 { z: height, ..point }))
    }

    #[inline]
    pub fn centre(&self, floor: FloorId) -> Spot {
        Spot { floor, at: self.floors[floor].cell().centre() }
    }

    #[inline]
    pub fn in_world(&self, Spot { floor, at }: Spot) -> Vec3 {
        Vec3::above(self.floors.frame.in_world(at), self.floors.height_at(floor, at))
    }

    #[inline]
    pub fn is_open(&self, floor: FloorId) -> bool {
        self.floors[floor].is(mark::OPEN)
            && self.crowd.as_ref().is_none_or(|crowd| crowd.allows(floor, self.floors[floor].cell().centre()))
    }

    /// Of an open floor.
    pub fn place_at_centre(&self, floor: FloorId) -> Place {
        let spot = self.centre(floor);
        Place { point: self.in_world(spot), spot, centre: floor }
    }

    /// Of a legal point, if it can walk straight to the centre of its own floor or of one nearby.
    #[inline]
    pub fn place_on(&self, spot: Spot, point: Vec3) -> Option<Place> {
        let is_met = |floor: FloorId| self.is_open(floor) && self.sees(spot, self.centre(floor));
        if is_met(spot.floor) {
            return Some(Place { point, spot, centre: spot.floor });
        }
        self.outward(spot, MOST_FLOORS_TO_A_CENTRE, mark::SHUT)
            .find(|&floor| is_met(floor))
            .map(|centre| Place { point, spot, centre })
    }

    /// Calls `visit` with the heading and the far end of each step that can be taken from an open floor.
    #[inline(always)]
    pub fn for_each_step(&self, from: FloorId, mut visit: impl FnMut(usize, FloorId)) {
        let mut headings = self.floors[from].steps & if self.surface.rules.four_way { 0xF } else { 0xFF };
        while headings != 0 {
            let heading = headings.trailing_zeros() as usize;
            headings &= headings - 1;
            let to = self.floors.step(from, heading);
            if self.is_step_free(from, to) {
                visit(heading, to);
            }
        }
    }

    /// Whether no obstacle is in the way of a step that the level allows.
    #[inline(always)]
    pub fn is_step_free(&self, from: FloorId, to: FloorId) -> bool {
        let Some(crowd) = self.crowd.as_ref().filter(|crowd| crowd.is_near(from) || crowd.is_near(to)) else {
            return true;
        };
        let ray = Ray::new(self.centre(from).at, self.centre(to).at);
        [from, to].into_iter().all(|floor| crowd.hit(floor, &ray, 0.0).is_none())
    }

    /// On a step into a floor.
    #[inline]
    pub fn factor(&self, floor: FloorId) -> f64 {
        let visits = self.visited.iter().filter(|&&visited| visited == floor).count();
        let crowding = self.crowd.as_ref().map_or(1.0, |crowd| crowd.cost(floor));
        self.surface.rules.terrains.of(self.floors[floor].terrain).factor * crowding * (visits + 1) as f64
    }

    pub fn slides(&self, floor: FloorId) -> bool {
        self.surface.rules.terrains.of(self.floors[floor].terrain).slides
    }

    /// Whether the match or the query makes some floors dearer than their terrain does.
    pub fn has_surcharges(&self) -> bool {
        !self.visited.is_empty() || self.crowd.as_ref().is_some_and(|crowd| crowd.has_soft)
    }
}
