//! A surface as one query sees it, and which points are legal there.

use super::Surface;
use super::build::rasterise::column::HEIGHT_TOLERANCE;
use super::geometry::barrier::Ray;
use super::geometry::clearance::Clearance;
pub use super::heightfield::Spot;
use super::heightfield::{FloorId, Floors, mark};
use super::overlay::Obstacles;
use super::spatial::raycast::CollisionFilter;
use crate::backend::{Located, STAND_OFF};
use crate::geom::{Vec2, Vec3, f32_error};

/// A point in a passage that is too narrow for a cell's centre tries this many floors for a centre that it can see.
const MOST_FLOORS_TO_A_CENTRE: usize = 2048;

/// A surface together with the obstacles, flags and visited floors of one query.
pub struct Ground<'a> {
    pub surface: &'a Surface,
    pub floors: &'a Floors,
    /// This is `None` if the query sees no obstacle.
    pub obstacles: Option<Obstacles<'a>>,
    /// Whether each flag is set, by its number.
    pub flags: &'a [bool],
    /// The floors that the character has been on. A floor is listed once for each visit, and each makes it costlier.
    pub visited: Vec<FloorId>,
}

/// A legal point at which a route can start or end.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The point on the ground, in world units.
    pub point: Vec3,
    pub spot: Spot,
    /// The open node that the point can walk straight to. Searches start and end there.
    pub centre: FloorId,
}

impl Located for Place {
    type Point = Vec3;

    fn point(self) -> Vec3 {
        self.point
    }
}

impl<'a> Ground<'a> {
    /// Returns the ground with no obstacles, flags or visited floors.
    pub fn without_obstacles(surface: &'a Surface) -> Self {
        Self { surface, floors: &surface.floors, obstacles: None, flags: &[], visited: Vec::new() }
    }

    /// Returns how far above or below the ground a legal point may be at about this height, in world units. It is more
    /// than 0 even if `max_step` is 0, because a route's legs may be a little off the ground.
    pub fn leeway(&self, height: f64) -> f64 {
        let size = self.floors.frame.cell_size;
        let rounding = (f32_error(height, size) + 2.0 * self.clearance().rounding) * size;
        self.surface.build.max_step.max(2.0 * STAND_OFF * size) + HEIGHT_TOLERANCE + rounding
    }

    #[inline]
    pub fn clearance(&self) -> &Clearance {
        &self.surface.barriers.clearance
    }

    /// Lists the floors that have ground at a world position, from the lowest up, each with its height there.
    #[inline]
    pub fn ground_at(&self, plan: Vec2) -> impl DoubleEndedIterator<Item = (Spot, f64)> {
        let at = self.floors.frame.in_cells(plan);
        let floors = self
            .floors
            .in_column_of(at)
            .filter(move |&floor| self.surface.barriers.is_ground(self.floors, floor, at));
        floors.map(move |floor| (Spot { floor, at }, self.floors.height_at(floor, at)))
    }

    /// Returns the ground that a world point is on, and its height, whether or not the point is legal. Returns `None`
    /// if no ground is within [`Self::leeway`].
    #[inline]
    pub fn under(&self, point: Vec3) -> Option<(Spot, f64)> {
        let gap = |height: f64| (height - point.z).abs();
        let nearest = self.ground_at(point.plan()).min_by(|a, b| gap(a.1).total_cmp(&gap(b.1)));
        nearest.filter(|&(_, height)| gap(height) <= self.leeway(height))
    }

    /// Whether a spot is legal: it is on the ground, and the profile's radius clear of barriers and solid obstacles.
    #[inline]
    pub fn allows(&self, spot: Spot) -> bool {
        self.has_room(spot, self.clearance().legal)
    }

    /// Whether a spot is legal, and would still be after rounding.
    #[inline]
    pub fn is_safe(&self, spot: Spot) -> bool {
        self.has_room(spot, self.clearance().safe)
    }

    /// Whether a spot is on the ground, and at least `clearance` cells from barriers and solid obstacles.
    #[inline]
    pub fn has_room(&self, Spot { floor, at }: Spot, clearance: f64) -> bool {
        self.surface.barriers.allow(self.floors, floor, at, clearance)
            && self.obstacles.as_ref().is_none_or(|obstacles| obstacles.allows(floor, at, clearance))
    }

    /// Returns the spot of a world point, and the point set on the ground, or `None` if it is not legal.
    #[inline]
    pub fn locate(&self, point: Vec3) -> Option<(Spot, Vec3)> {
        let (spot, height) = self.under(point).filter(|&(spot, _)| self.allows(spot))?;
        Some((spot, Vec3 { z: height, ..point }))
    }

    /// Returns where a node of the search is: at the centre of its floor, or in the middle of a passage.
    #[inline]
    pub fn centre(&self, node: FloorId) -> Spot {
        match self.surface.passages.get(node) {
            Some(middle) => middle,
            None => Spot { floor: node, at: self.floors[node].cell().centre() },
        }
    }

    #[inline]
    pub fn in_world(&self, Spot { floor, at }: Spot) -> Vec3 {
        Vec3::above(self.floors.frame.in_world(at), self.floors.height_at(floor, at))
    }

    /// Whether a node of the search is safe to stand on, counting the obstacles.
    #[inline]
    pub fn is_open(&self, node: FloorId) -> bool {
        self.floors[node].is(mark::OPEN)
            && self.obstacles.as_ref().is_none_or(|obstacles| {
                let Spot { floor, at } = self.centre(node);
                obstacles.allows(floor, at, self.clearance().safe)
            })
    }

    /// Returns the place at the centre of a floor, which must be open.
    pub fn place_at_centre(&self, floor: FloorId) -> Place {
        debug_assert!(self.floors[floor].is(mark::OPEN));
        let spot = self.centre(floor);
        Place { point: self.in_world(spot), spot, centre: floor }
    }

    /// Returns the place of a legal spot, which is at `point` in the world. Returns `None` if it cannot walk straight
    /// to the centre of its own floor, or to another node nearby.
    #[inline]
    pub fn place_on(&self, spot: Spot, point: Vec3) -> Option<Place> {
        let centre = match self.can_walk_to(spot, spot.floor) {
            true => spot.floor,
            false => self
                .nodes_around(spot, MOST_FLOORS_TO_A_CENTRE, mark::SHUT)
                .find(|&node| self.can_walk_to(spot, node))?,
        };
        Some(Place { point, spot, centre })
    }

    /// Whether a node is open, and a route from a caller's spot may begin by walking straight to it.
    #[inline]
    pub fn can_walk_to(&self, from: Spot, node: FloorId) -> bool {
        self.is_open(node) && self.can_walk_straight(from, self.centre(node))
    }

    /// Whether a route may have a leg from a caller's spot to another.
    #[inline]
    pub fn can_walk_straight(&self, from: Spot, to: Spot) -> bool {
        self.is_ray_clear(from, to, CollisionFilter::Safe(self.clearance().onward_from_caller()))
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

    /// Whether no obstacle is in the way of a step that the surface allows.
    #[inline(always)]
    pub fn is_step_free(&self, from: FloorId, to: FloorId) -> bool {
        let Some(obstacles) =
            self.obstacles.as_ref().filter(|obstacles| obstacles.is_near(from) || obstacles.is_near(to))
        else {
            return true;
        };
        let ray = Ray::new(self.centre(from).at, self.centre(to).at);
        let safe = self.clearance().safe;
        [from, to].into_iter().all(|floor| !obstacles.stop(floor, &ray, (0.0, ray.length), safe))
    }

    /// Returns what the cost of a step into a floor is multiplied by, for its terrain, soft obstacles and visits.
    #[inline]
    pub fn factor(&self, floor: FloorId) -> f64 {
        let floor = self.centre(floor).floor;
        let visits = self.visited.iter().filter(|&&visited| visited == floor).count();
        let obstacle_factor = self.obstacles.as_ref().map_or(1.0, |obstacles| obstacles.cost(floor));
        self.surface.rules.terrains.of(self.floors[floor].terrain).factor
            * obstacle_factor
            * (visits + 1) as f64
    }

    /// Whether the profile slides over a floor's terrain.
    pub fn slides(&self, floor: FloorId) -> bool {
        self.surface.rules.terrains.of(self.floors[floor].terrain).slides
    }

    /// Whether the match or the query makes some floors costlier than their terrain does.
    pub fn has_surcharges(&self) -> bool {
        !self.visited.is_empty() || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.has_soft)
    }
}
