//! The back end for surfaces: 3D walk areas, compiled into a grid that may have several floors in each cell.
//!
//! The floors say which ground adjoins which, and are what is searched. Heights come from the triangles themselves,
//! and walls and edges are barriers that lie where the geometry has them, so neither shows the cells' stair-steps.
//!
//! # From compile to answer
//!
//! 1. `build` rasterises the area's triangles and walls into floors, connects the floors, and traces the barriers. It
//!    uses the polygon clipping in `geometry`.
//! 2. `heightfield` holds the result, which a [`Surface`] owns and no query changes.
//! 3. `overlay` lists the obstacles of a match on the floors near them. It gives each query a `Ground` (in `ground`),
//!    which says what is legal for that query.
//! 4. `spatial` casts rays over the floors and finds the nearest legal points.
//! 5. `search` decides whether a goal can be reached, and finds the cheapest path of floors to it.
//! 6. `path` smooths that path, and adds the waypoints that keep it on the ground.
//! 7. `backend` offers all this through the trait that every back end implements, and `picture` draws the floors.
//!
//! # Terms
//!
//! - A *facet* is a triangle that is flat enough to stand on.
//! - A *floor* is the ground of one cell at one storey. It is *open* if its centre is legal, and *shut* if it is
//!   known to have no legal point.
//! - A *step* is a move between the centres of two floors that adjoin. A height is *within a step* of another if they
//!   differ by no more than the profile's `max_step`.
//! - A *barrier* is a line segment along a wall or an edge, from which a character keeps its radius.
//! - A *passage* is a place that the character fits through, but that no chain of open centres passes.
//! - A *node* of the search is the centre of an open floor, or a point in the middle of a passage.
//! - An *off-mesh link* is a move that is not a step: a jump, a link that the scene's author placed, or a walk between
//!   two nodes in a passage.
//!
//! Inside this back end x and y are in cells from the grid's corner, and heights are in world units. A *world point*
//! is in world units on all three axes.
//!
//! # Compared with Recast
//!
//! A floor is like a span of Recast's compact heightfield. But Recast rounds heights to voxels, erodes the spans by
//! the radius, and goes on to build a polygon mesh. Here the heights and the boundaries stay exact, the radius is
//! kept by measuring the distance to barriers, and the floors themselves are searched.

mod backend;
mod build;
mod geometry;
mod ground;
mod heightfield;
mod overlay;
mod path;
mod picture;
mod search;
mod spatial;

use crate::backend::rules::Rules;
use crate::scene::{Build, Link};
use heightfield::Floors;
use heightfield::barrier_lists::BarrierLists;
use heightfield::islands::Islands;
use heightfield::passages::Passages;
use heightfield::quadtree::Quadtree;
pub use overlay::Overlay;
use search::links::OffMeshLinks;
use search::subgoal_graph::SubgoalGraph;

/// A walk area compiled for one profile and one set of flags.
#[derive(Debug)]
pub struct Surface {
    floors: Floors,
    barriers: BarrierLists,
    passages: Passages,
    rules: Rules,
    build: Build,
    /// The authored links that the profile may use.
    links: Vec<Link>,
    /// The jumps and authored links, as moves between floors.
    off_mesh_links: OffMeshLinks,
    islands: Islands,
    quadtree: Quadtree,
    /// This is `None` where [`SubgoalGraph::build`] makes no graph.
    graph: Option<SubgoalGraph>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl Surface {
    pub fn size_in_bytes(&self) -> usize {
        let ground = self.floors.size_in_bytes()
            + self.barriers.size_in_bytes()
            + self.passages.size_in_bytes()
            + size_of_val(self.off_mesh_links.all());
        let lookups = self.islands.size_in_bytes() + self.quadtree.size_in_bytes();
        let graph = self.graph.as_ref().map_or(0, SubgoalGraph::size_in_bytes);
        size_of::<Self>() + size_of_val(&*self.links) + ground + lookups + graph
    }
}
