//! The index: jump point search worked out in advance (JPS+; Harabor and Grastien, 2014), guided by the ALT
//! heuristic (A*, landmarks and the triangle inequality; Goldberg and Harrelson, 2005). It gives exactly the
//! costs that plain A* gives.
//!
//! A *diagonal-first walk* takes all its diagonal steps and then all its straight ones. A cheapest path can
//! always be made of such walks between corners, so the index stores only those, as a jump point graph does
//! (Harabor, Uras, Stuckey and Koenig, 2019).
//!
//! 1. [`corners`] finds and numbers the nodes: the open cells diagonally off a wall's convex corner.
//! 2. [`scan_masks`] makes bitmaps that find the corners at which the walks from any cell stop.
//! 3. [`jump_graph`] stores those walks from every corner as edges, with JPS's pruning rules.
//! 4. [`half_steps`] adds the narrow places. A *mouth* is an open cell from which a half step starts, or
//!    at which a link starts or ends, and counts as a corner.
//! 5. [`landmarks`] lets the shared ALT code measure its distances on such a graph.
//! 6. [`query`] joins a start and a goal to the graph, and runs A* on it.

mod corners;
mod half_steps;
mod jump_graph;
mod landmarks;
mod query;
mod scan_masks;

use crate::grid::bitmap::planes::Planes;
use crate::grid::narrow::lattice::Lattice;
use crate::grid::narrow::spot::Spot;
use crate::search::Node;
use crate::search::landmarks::Landmarks;
use crate::search::octile::Octile;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};
use corners::Corners;
use half_steps::HalfSteps;
use jump_graph::JumpGraph;
use landmarks::DenseGraph;
pub use query::IndexQuery;
use scan_masks::ScanMasks;

/// The nodes and edges may take this many bytes for each cell, or [`BYTES_ON_ANY_GRID`] if that is more. A
/// grid that needs more, such as a large field of pillars, has no index.
const BYTES_PER_CELL: usize = 16;
const BYTES_ON_ANY_GRID: usize = 28_000_000;

/// There may be this many edges for each cell, or [`EDGES_ON_ANY_GRID`] if that is more. Each landmark costs
/// a pass over the edges, so this bounds the time of a build. Thinly scattered pillars see each other from
/// afar, and exceed it.
const EDGES_PER_CELL: usize = 2;
const EDGES_ON_ANY_GRID: usize = 2_000_000;

/// An index finds cheapest paths on the compiled grid. It knows nothing of a match or of terrain costs. A query
/// brings its own links.
#[derive(Debug)]
pub struct Index {
    corners: Corners,
    scan_masks: ScanMasks,
    jump_graph: JumpGraph,
    half_steps: HalfSteps,
    /// These are the nodes at which links may start or end, in order.
    link_ends: Vec<Spot>,
    landmarks: Landmarks,
    octile: Octile,
}

impl Index {
    /// Builds the index, or returns `None` if it would exceed its budget. That depends on the cells alone.
    /// `spots` are the nodes of the narrow places that are no centres, in order. `link_ends` are the nodes
    /// at which links may start or end, in order and without repeats.
    pub fn build(
        open: &Planes,
        lattice: &Lattice,
        (spots, link_ends): (&[Spot], &[Spot]),
        octile: Octile,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self>, Interrupted> {
        let cells = open.rows.width() as usize * open.rows.height() as usize;
        let allowed = (cells * BYTES_PER_CELL).max(BYTES_ON_ANY_GRID);
        let spot_bytes = spots.len() * (HalfSteps::BYTES_PER_SPOT + Landmarks::BYTES_PER_NODE);
        let Some(allowed) = allowed.checked_sub(spot_bytes) else { return Ok(None) };
        // A half step joins every such node to each open cell that it touches.
        let touched = spots
            .iter()
            .flat_map(|spot| spot.touching_cells())
            .chain(link_ends.iter().filter_map(|end| end.as_centre()));
        let mut mouths = Vec::from_iter(touched.filter(|&cell| lattice.open.is_open(cell)));
        mouths.shared_sort_by_key(|cell| (cell.y, cell.x));
        mouths.dedup();
        let node_bytes = Corners::BYTES_PER_NODE + JumpGraph::BYTES_PER_NODE + Landmarks::BYTES_PER_NODE;
        let Some(corners) = Corners::new(&open.rows, &mouths, allowed / node_bytes) else { return Ok(None) };
        let most_edges = (cells * EDGES_PER_CELL).max(EDGES_ON_ANY_GRID);
        let edge_bytes = (allowed - corners.count() * node_bytes).min(most_edges * size_of::<Node>());

        // Landmarks need the distance to every corner, so they are measured on a graph that stops at them
        // all. Searches use a second graph, which skips the corners that a walk only passes or runs into.
        // Most are such.
        let scan_masks = ScanMasks::stopping_at_all_corners(open, &corners);
        let Some(jump_graph) = JumpGraph::build(open, &corners, &scan_masks, &mouths, edge_bytes, watchdog)?
        else {
            return Ok(None);
        };
        let unit_costs =
            [octile.diagonal()].into_iter().chain(spots.first().map(|_| octile.diagonal().div_ceil(2)));
        let half_steps = if spots.is_empty() {
            HalfSteps::default()
        } else {
            HalfSteps::new(lattice, spots.to_vec(), &corners, watchdog)?
        };
        let dense =
            DenseGraph { open, corners: &corners, half_steps: &half_steps, scan_masks, jump_graph, octile };
        let (landmarks, chosen) = Landmarks::choose(&dense, unit_costs, watchdog)?;
        drop(dense);
        let stops =
            Vec::from_iter(chosen.iter().filter_map(|&node| corners.get(node)).chain(mouths.iter().copied()));
        let scan_masks = ScanMasks::stopping_at_jump_points(open, &corners, &stops);
        let jump_graph = JumpGraph::build(open, &corners, &scan_masks, &mouths, edge_bytes, watchdog)?;
        Ok(jump_graph.map(|jump_graph| Self {
            link_ends: link_ends.to_vec(),
            corners,
            scan_masks,
            jump_graph,
            half_steps,
            landmarks,
            octile,
        }))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.corners.size_in_bytes()
            + self.scan_masks.size_in_bytes()
            + self.jump_graph.size_in_bytes()
            + self.half_steps.size_in_bytes()
            + size_of_val(&*self.link_ends)
            + self.landmarks.size_in_bytes()
    }
}
