//! A surface as one query sees it, and which points are legal there.

use super::Surface;
use super::flags::State;
use super::geometry::clearance::Clearance;
pub use super::heightfield::Spot;
use super::heightfield::{FloorId, NO_FLOOR, mark};
use super::overlay::Obstacles;
use super::spatial::raycast::CollisionFilter;
use super::tiles::cursor::Cursor;
use super::tiles::tile::{Floor, PAGE_FLOORS, bit_of};
use super::tiles::{Floors, TileId};
use crate::backend::Located;
use crate::geom::{Vec2, Vec3};
use crate::scene::Terrain;

/// A point in a passage that is too narrow for a cell's centre tries this many floors for a centre that it can see.
const MOST_FLOORS_TO_A_CENTRE: usize = 2048;

/// A surface together with the obstacles, flags and visited floors of one query.
pub struct Ground<'a> {
    pub surface: &'a Surface,
    pub state: &'a State,
    pub floors: Floors<'a>,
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

/// A step from a floor.
#[derive(Clone, Copy)]
pub struct Step {
    pub heading: usize,
    pub to: FloorId,
    /// This is the terrain of `to`.
    pub terrain: Terrain,
}

impl Located for Place {
    type Point = Vec3;

    fn point(self) -> Vec3 {
        self.point
    }
}

impl<'a> Ground<'a> {
    /// Returns the ground with no obstacles or visited floors. `state` must be the one for `flags`.
    #[inline]
    pub fn new(surface: &'a Surface, state: &'a State, flags: &'a [bool]) -> Self {
        Self {
            surface,
            state,
            floors: Floors::new(&surface.tiling, &state.changes),
            obstacles: None,
            flags,
            visited: Vec::new(),
        }
    }

    /// Returns this ground without its obstacles and visited floors.
    pub fn without_match(&self) -> Self {
        Self::new(self.surface, self.state, self.flags)
    }

    /// Whether the query sees any obstacle or visited floor.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.obstacles.is_some() || !self.visited.is_empty()
    }

    /// Whether an obstacle is listed in a tile, or a floor there has been visited.
    #[inline]
    pub fn is_changed_in(&self, tile: TileId) -> bool {
        self.has_obstacle_in(tile) || self.visited.iter().any(|&floor| self.floors.page(floor).tile == tile)
    }

    /// Whether the same holds of a floor's page.
    #[inline]
    pub fn is_page_changed(&self, floor: FloorId) -> bool {
        self.obstacles.as_ref().is_some_and(|obstacles| obstacles.lists.any_in_page(floor) != 0)
            || self.visited.iter().any(|&visited| visited / PAGE_FLOORS == floor / PAGE_FLOORS)
    }

    /// Returns [`Settings::leeway`](super::settings::Settings::leeway).
    #[inline]
    pub fn leeway(&self, height: f64) -> f64 {
        self.surface.settings.leeway(height)
    }

    #[inline]
    pub fn clearance(&self) -> &Clearance {
        &self.surface.settings.clearance
    }

    /// Lists the floors that have ground at a world position, from the lowest up, each with its height there.
    #[inline]
    pub fn ground_at(&self, plan: Vec2) -> impl Iterator<Item = (Spot, f64)> {
        let at = self.floors.frame.in_cells(plan);
        self.floors
            .in_column_of(at)
            .filter_map(move |floor| Some((Spot { floor, at }, self.ground_height(floor, at)?)))
    }

    /// Returns the height of a floor at a point of its cell, if it has ground there.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn ground_height(&self, floor: FloorId, at: Vec2) -> Option<f64> {
        let (tile, own) = self.floors.get(floor);
        tile.barriers.is_ground((own.marks, own.list), at).then(|| tile.height_at(own, at))
    }

    /// Returns the region of an open floor.
    #[inline]
    pub fn region(&self, floor: FloorId) -> u32 {
        self.state.regions.of(&self.floors, &self.surface.regions, floor)
    }

    /// Returns the ground that a world point is on, and its height, whether or not the point is legal. Returns `None`
    /// if no ground is within [`Self::leeway`].
    #[inline]
    pub fn under(&self, point: Vec3) -> Option<(Spot, f64)> {
        let (at, mut floor, mut height, mut gap) =
            (self.floors.frame.in_cells(point.plan()), NO_FLOOR, 0.0, f64::INFINITY);
        for own in self.floors.in_column_of(at) {
            if let Some(there) = self.ground_height(own, at).filter(|there| (there - point.z).abs() < gap) {
                (floor, height, gap) = (own, there, (there - point.z).abs());
            }
        }
        (gap <= self.surface.settings.build.max_step || gap <= self.leeway(height))
            .then_some((Spot { floor, at }, height))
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
        let (tile, own) = self.floors.get(floor);
        tile.barriers.allow((own.marks, own.list), at, clearance)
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
        self.floors.centre(node)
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

    /// Whether a place is at its node, but for the rounding of 64-bit floats.
    #[inline]
    pub fn is_at_centre(&self, Place { spot, centre, .. }: Place) -> bool {
        let centre = self.centre(centre);
        let way = spot.at.to(centre.at);
        spot.floor == centre.floor && way.dot(way) < 1e-18
    }

    /// Returns the place of a legal spot, which is at `point` in the world. Returns `None` if it cannot walk straight
    /// to the centre of its own floor, or to another node nearby.
    #[inline]
    pub fn place_on(&self, spot: Spot, point: Vec3) -> Option<Place> {
        let is_in_the_open = self.floors[spot.floor].marks & (mark::OPEN | mark::NEAR_BARRIER) == mark::OPEN
            && self.obstacles.as_ref().is_none_or(|obstacles| !obstacles.is_near(spot.floor));
        let centre = match is_in_the_open || self.can_walk_to(spot, spot.floor) {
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

    /// Returns a bit for each heading on which the profile can step from a floor, whatever the obstacles.
    #[inline(always)]
    pub fn headings(&self, floor: FloorId) -> u8 {
        self.headings_of(&self.floors[floor])
    }

    #[inline(always)]
    fn headings_of(&self, record: &Floor) -> u8 {
        record.steps & if self.surface.rules.four_way { 0xF } else { 0xFF }
    }

    /// Calls `visit` with each step that can be taken from an open floor.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn for_each_step(&self, from: FloorId, mut visit: impl FnMut(Step)) {
        let own = Cursor::new(&self.floors, from);
        let near = |floor: FloorId| self.obstacles.as_ref().map_or(0, |all| all.lists.any_in_page(floor));
        let near_in_page = near(from);
        let mut headings = self.headings_of(own.record());
        while headings != 0 {
            let heading = headings.trailing_zeros() as usize;
            headings &= headings - 1;
            let next @ Cursor { floor: to, .. } = own.step(&self.floors, heading);
            let near_there = if to / PAGE_FLOORS == from / PAGE_FLOORS { near_in_page } else { near(to) };
            if (near_in_page & bit_of(from)) | (near_there & bit_of(to)) == 0 || self.clears(from, to) {
                visit(Step { heading, to, terrain: next.record().terrain });
            }
        }
    }

    /// Whether no obstacle is in the way of a step that the surface allows.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn is_step_free(&self, from: FloorId, to: FloorId) -> bool {
        match &self.obstacles {
            Some(obstacles) if obstacles.is_near(from) || obstacles.is_near(to) => self.clears(from, to),
            _ => true,
        }
    }

    #[inline(never)]
    fn clears(&self, from: FloorId, to: FloorId) -> bool {
        let ends = [(from, self.floors.cell(from).centre()), (to, self.floors.cell(to).centre())];
        self.obstacles.as_ref().is_none_or(|obstacles| !obstacles.stop_step(ends))
    }

    /// Returns what the cost of a step into a floor is multiplied by, for its terrain, soft obstacles and visits.
    #[inline]
    pub fn factor(&self, floor: FloorId) -> f64 {
        if !self.has_surcharges() {
            return self.surface.rules.terrains.of(self.floors[floor].terrain).factor;
        }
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

    /// Whether a step into a floor may cost more than its terrain does.
    #[inline(always)]
    pub fn may_have_surcharge(&self, floor: FloorId) -> bool {
        self.visited.contains(&floor)
            || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.has_soft && obstacles.is_near(floor))
    }

    /// Whether the match or the query makes some floors costlier than their terrain does.
    #[inline]
    pub fn has_surcharges(&self) -> bool {
        !self.visited.is_empty() || self.obstacles.as_ref().is_some_and(|obstacles| obstacles.has_soft)
    }
}
