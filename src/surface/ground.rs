//! A surface as one query sees it, and which points are legal there.

use super::Surface;
use super::flags::State;
use super::geometry::barrier::Ray;
use super::geometry::clearance::Clearance;
pub use super::heightfield::Spot;
use super::heightfield::{FloorId, HEADINGS, mark};
use super::overlay::Obstacles;
use super::spatial::raycast::CollisionFilter;
use super::tiles::tile::PAGE_FLOORS;
use super::tiles::{Floors, TileId};
use crate::backend::Located;
use crate::geom::{Vec2, Vec3};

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
        self.floors.in_column_of(at).filter_map(move |floor| {
            let (tile, own) = self.floors.get(floor);
            tile.barriers
                .is_ground((own.marks, own.list), at)
                .then(|| (Spot { floor, at }, tile.height_at(own, at)))
        })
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

    /// Returns a bit for each heading on which the profile can step from a floor, whatever the obstacles.
    #[inline(always)]
    pub fn headings(&self, floor: FloorId) -> u8 {
        self.floors[floor].steps & if self.surface.rules.four_way { 0xF } else { 0xFF }
    }

    /// Calls `visit` with the heading and the far end of each step that can be taken from an open floor.
    #[inline(always)]
    pub fn for_each_step(&self, from: FloorId, mut visit: impl FnMut(usize, FloorId)) {
        let mut headings = self.headings(from);
        // From the inside of a plain page, every step keeps to the page.
        let is_inside = self.floors.page(from).plain_bits > 0
            && (from & 7).wrapping_sub(1) < 6
            && (from >> 3 & 7).wrapping_sub(1) < 6;
        while headings != 0 {
            let heading = headings.trailing_zeros() as usize;
            headings &= headings - 1;
            let (dx, dy) = HEADINGS[heading];
            let to = if is_inside {
                from.wrapping_add_signed(dx + 8 * dy)
            } else {
                self.floors.step(from, heading)
            };
            if self.is_step_free(from, to) {
                visit(heading, to);
            }
        }
    }

    /// Whether no obstacle is in the way of a step that the surface allows.
    #[inline(always)]
    pub fn is_step_free(&self, from: FloorId, to: FloorId) -> bool {
        match &self.obstacles {
            Some(obstacles) if obstacles.is_near(from) || obstacles.is_near(to) => {
                self.clears(obstacles, from, to)
            }
            _ => true,
        }
    }

    #[inline(never)]
    fn clears(&self, obstacles: &Obstacles, from: FloorId, to: FloorId) -> bool {
        let ray = Ray::new(self.floors.cell(from).centre(), self.floors.cell(to).centre());
        let safe = self.clearance().safe;
        [from, to].into_iter().all(|floor| !obstacles.stop(floor, &ray, (0.0, ray.length), safe))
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
