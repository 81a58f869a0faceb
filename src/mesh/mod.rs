//! The walk-box back end: shapes become convex boxes with no grid in between.
//!
//! A [`Mesh`] is compiled for one profile and one set of flags. [`Mesh::with_obstacles`] gives each query its ground.

mod backend;
mod build;
mod ground;
mod navmesh;
mod obstacles;
mod path;
mod search;
mod snap;

use crate::backend::terrain::TerrainRules;
use crate::scene::Link;
use navmesh::Boxes;
use navmesh::lattice::Lattice;

/// It never changes, so any number of matches can share it.
#[derive(Debug)]
pub struct Mesh {
    lattice: Lattice,
    /// The legal points.
    boxes: Boxes,
    /// The ground that the profile can enter, if its radius makes that more.
    enterable: Option<Boxes>,
    /// In world units.
    radius: f64,
    rules: TerrainRules,
    /// The least factor of any box, and whether every box has it.
    least_factor: f64,
    is_uniform: bool,
    /// Those that the profile may use.
    links: Vec<Link>,
    warnings: Vec<String>,
}

impl Mesh {
    pub fn size_in_bytes(&self) -> usize {
        let boxes: usize = self.enterable.iter().chain([&self.boxes]).map(Boxes::size_in_bytes).sum();
        let warnings: usize = self.warnings.iter().map(String::len).sum();
        size_of::<Self>() + self.rules.size_in_bytes() + size_of_val(&*self.links) + boxes + warnings
    }
}
