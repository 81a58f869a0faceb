//! The walk-box back end: a navigation mesh of convex polygons, made from a scene's shapes with no grid in
//! between.
//!
//! A *box* is one convex polygon, and a *side* is one of its half-edges. A side with another box beyond it is
//! a *portal*, and any other is a *wall*. All corners have integer coordinates in *lattice units*, so that
//! orientation tests are exact. The *clearance* is the small distance that computed points keep from walls.
//! The *margin* is the smaller one that every point and leg keeps, so that it stays legal as 32-bit floats.
//!
//! Data passes through the parts in this order:
//!
//! 1. [`build`] compiles the shapes into a [`Mesh`] for one profile and one set of flags. That includes measuring its
//!    [`landmarks`] and placing its [`links`].
//! 2. [`navmesh`] holds the boxes, and does point location and raycasts on them.
//! 3. [`overlay`] gives each query a [`ground::Ground`], which is the mesh less the obstacles that matter
//!    to that query. [`backend`] answers the query's questions about it.
//! 4. [`snap`] moves points that are off the ground onto it.
//! 5. [`search`] finds a path: the shortest by Polyanya (Cui, Harabor and Grastien, 2017) if all the ground
//!    costs the same, and otherwise one that is near the cheapest by A*.
//! 6. [`path`] turns that path into waypoints that keep clear of the walls.
//! 7. [`flood`] answers for many places with such paths, and [`scatter`] draws random points.

mod backend;
mod build;
mod flood;
mod ground;
mod landmarks;
mod links;
mod navmesh;
mod overlay;
mod path;
mod scatter;
mod search;
mod snap;
#[cfg(test)]
mod tests;

use smallvec::{SmallVec, smallvec};

use crate::backend::terrain::TerrainRules;
use crate::geom::{Extent, Vec2};
use crate::scene::Link;
use build::weld::SEAL;
use landmarks::{Landmarks, Site};
use links::LinkEnd;
use navmesh::Boxes;
use navmesh::dead_ends::DeadEnds;
use navmesh::lattice::Lattice;
use navmesh::locate::Location;
pub use overlay::{Cuts, Overlay};

/// The walk boxes of one area, for one profile and one set of flags. A mesh never changes, so any number of
/// matches can share it.
#[derive(Debug)]
pub struct Mesh {
    lattice: Lattice,
    /// These boxes cover the points where the character's centre may be.
    boxes: Boxes,
    dead_ends: DeadEnds,
    landmarks: Landmarks,
    /// This is the ground before it was eroded by the radius. It is `None` if the radius is zero.
    enterable: Option<Boxes>,
    /// The character's radius is in world units.
    radius: f64,
    rules: TerrainRules,
    /// This is the lowest terrain cost factor of any box.
    least_factor: f64,
    /// Whether every box has the same cost factor.
    is_uniform: bool,
    /// These are the links that the profile may use.
    links: Vec<Link>,
    /// These are the ends of those that are on the boxes.
    link_ends: Vec<LinkEnd>,
    warnings: Vec<String>,
}

impl Mesh {
    pub fn size_in_bytes(&self) -> usize {
        let boxes: usize = self.enterable.iter().chain([&self.boxes]).map(Boxes::size_in_bytes).sum();
        let warnings: usize = self.warnings.iter().map(String::len).sum();
        let links = size_of_val(&*self.links) + size_of_val(&*self.link_ends);
        let tables =
            self.rules.size_in_bytes() + self.dead_ends.size_in_bytes() + self.landmarks.size_in_bytes();
        size_of::<Self>() + tables + links + boxes + warnings
    }

    /// Lists the compiled boxes that may hold ground within `radius` of a point, in any match. Both are in lattice units.
    fn compiled_near(&self, at: Vec2, radius: f64) -> SmallVec<[u32; 4]> {
        let range = radius + 2.0 * SEAL;
        let near = self.boxes.intersecting(Extent::around(&[at]).grown(range));
        near.filter(|&polygon| self.boxes.nearest_in(polygon, at).distance(at) <= range).collect()
    }

    /// Lists the compiled boxes that may hold a location, whose own box may have been made round an obstacle.
    fn compiled_at(&self, location: Location) -> SmallVec<[u32; 4]> {
        match location.polygon < self.boxes.polygons.count() {
            true => smallvec![location.polygon],
            false => self.compiled_near(location.at.as_vec2(), 0.0),
        }
    }

    fn site_of(&self, location: Location) -> Site {
        self.landmarks.within(&self.boxes, &self.compiled_at(location), location.at.as_vec2(), 0.0)
    }
}
