//! The back end for surfaces: 3D walk areas, compiled into a grid that may have several floors in each cell.
//!
//! The floors say which ground adjoins which, and are what is searched. Heights come from the triangles themselves,
//! and walls and edges are barriers that lie where the geometry has them, so neither shows the cells' stair-steps.
//!
//! # From compile to answer
//!
//! 1. `build` rasterises the area's triangles and walls into a `heightfield`, a window at a time. It connects the floors, and
//!    traces the barriers. It uses the polygon clipping in `geometry`, and the measures in `settings`.
//! 2. `tiles` holds the result, which no query changes. A `form` is a tile with its portals for the fast search.
//! 3. `flags` chooses the forms that a match sees, and `overlay` lists its obstacles on the floors near them. That gives each
//!    query a `Ground` (in `ground`), which says what is legal for that query.
//! 4. `spatial` casts rays over the floors and finds the nearest legal points.
//! 5. `search` decides whether a goal can be reached, and finds a path of floors to it.
//! 6. `path` smooths that path, and adds the waypoints that keep it on the ground.
//! 7. `backend` offers all this through the trait that every back end implements. `picture` draws the floors, and `remarks` has
//!    the words of a summary.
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
mod flags;
mod form;
mod geometry;
mod ground;
mod heightfield;
mod overlay;
mod path;
mod picture;
mod remarks;
mod search;
mod settings;
mod spatial;
mod tiles;

use crate::backend::rules::Rules;
use crate::scene::Link;
use flags::{FlagForms, State};
pub use overlay::Overlay;
use path::corners::CornerLegs;
use remarks::Remarks;
use search::portals::graph::PortalGraph;
use search::subgoal_graph::SubgoalGraph;
use search::visibility::SightLabels;
use settings::Settings;
use tiles::quadtree::Quadtree;
use tiles::regions::FixedRegions;
use tiles::table::Tiling;

/// A walk area compiled for one profile. It serves any flags.
#[derive(Debug)]
pub struct Surface {
    settings: Settings,
    rules: Rules,
    /// The authored links that the profile may use.
    links: Vec<Link>,
    tiling: Tiling,
    /// Each tile has here a hash of all that it was compiled from.
    fingerprints: Vec<u64>,
    /// Compiling all the tiles afresh would take no more than about this much of `max_drawing_work`.
    work: u64,
    forms: FlagForms,
    /// This is the state in which no flag is set.
    unflagged: State,
    regions: FixedRegions,
    quadtree: Quadtree,
    /// This is `None` where [`SubgoalGraph::build`] makes no graph.
    graph: Option<SubgoalGraph>,
    /// These are several times quicker than the graph, but slower to compile, so only the fast search may have them too.
    labels: Option<(SightLabels, CornerLegs)>,
    /// This is `None` unless the profile has the fast search.
    portals: Option<PortalGraph>,
    remarks: Remarks,
}

impl Surface {
    /// Tiles that are shared with other surfaces count in full.
    pub fn size_in_bytes(&self) -> usize {
        let ground =
            self.tiling.size_in_bytes() + size_of_val(&*self.fingerprints) + self.forms.size_in_bytes();
        let lookups =
            self.unflagged.size_in_bytes() + self.regions.size_in_bytes() + self.quadtree.size_in_bytes();
        let graphs = self.graph.as_ref().map_or(0, SubgoalGraph::size_in_bytes)
            + self.labels.as_ref().map_or(0, |(labels, legs)| labels.size_in_bytes() + legs.size_in_bytes())
            + self.portals.as_ref().map_or(0, PortalGraph::size_in_bytes);
        size_of::<Self>()
            + size_of_val(&*self.links)
            + ground
            + lookups
            + graphs
            + self.remarks.size_in_bytes()
    }
}
