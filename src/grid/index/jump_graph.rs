//! Stores the diagonal-first walks between corners as a graph, with each node's edges grouped by heading.

use std::ops::Range;

use super::corners::Corners;
use super::scan_masks::{HEADINGS, ScanMasks};
use crate::geom::Cell;
use crate::grid::bitmap::planes::{Cells, Planes};
use crate::search::Node;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// Finding the edges may take this many words of scanning for each byte that they are allowed.
const WORK_PER_BYTE: usize = 4;

/// The build takes the corners in strips of this many columns.
const STRIP_COLUMNS: i32 = 256;

/// This says where a node's edges are in [`JumpGraph::edges`], and which of them to follow.
#[derive(Clone, Debug, Default)]
struct NodeEdges {
    first_edge: u32,
    /// The edges of heading `n` end `ends[n]` places after `first_edge`.
    ends: [u16; 8],
    /// For each heading of arrival, this has a bit for each heading that JPS does not prune and that has
    /// edges.
    onward: [u8; 8],
}

#[derive(Debug)]
pub struct JumpGraph {
    node_edges: Vec<NodeEdges>,
    /// This holds the far end of each edge. An edge costs the octile distance between its ends.
    edges: Vec<Node>,
}

impl JumpGraph {
    pub const BYTES_PER_NODE: usize = size_of::<NodeEdges>();

    /// Joins each corner to those at which `scan_masks` stop its walks. Returns `None` if the edges would
    /// take more than `edge_bytes`, or too much work to find. A corner in `mouths`, which is in order,
    /// gets edges on every heading.
    pub fn build(
        open: &Planes,
        corners: &Corners,
        scan_masks: &ScanMasks,
        mouths: &[Cell],
        edge_bytes: usize,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self>, Interrupted> {
        let mut node_edges = vec![NodeEdges::default(); corners.count()];
        let mut edges = Vec::new();
        // Going strip by strip keeps the scanned cells in the processor's cache on a wide grid.
        let mut nodes: Vec<Node> = (0..corners.count() as Node).collect();
        nodes.shared_sort_by_key(|&node| corners.cell(node).x / STRIP_COLUMNS);
        let mut all_work = 0;
        for node in nodes {
            let cell = corners.cell(node);
            let mut work = 0;
            let scan = |heading, edges: &mut Vec<Node>| {
                work += scan_masks.scan(open, corners, cell, heading, |end| edges.push(end))
            };
            let is_mouth = mouths.binary_search_by_key(&(cell.y, cell.x), |cell| (cell.y, cell.x)).is_ok();
            let Some(found) = find_edges(&open.minus(None), cell, is_mouth, &mut edges, scan) else {
                return Ok(None);
            };
            node_edges[node as usize] = found;
            watchdog.spend(64 + work)?;
            all_work += work;
            if size_of_val(&*edges) > edge_bytes || all_work > edge_bytes * WORK_PER_BYTE {
                return Ok(None);
            }
        }
        edges.shrink_to_fit();
        Ok(Some(Self { node_edges, edges }))
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.node_edges) + size_of_val(&*self.edges)
    }

    /// Calls `visit` with each corner worth going on to from `node`, at `cell`, after coming from `before`.
    /// That is `None` after a half step, which rules out no heading.
    #[inline(always)]
    pub fn for_each_successor(
        &self,
        node: Node,
        cell: Cell,
        before: Option<Cell>,
        mut visit: impl FnMut(Node),
    ) {
        let node_edges = &self.node_edges[node as usize];
        let mut headings = before.map_or(u8::MAX, |before| node_edges.onward[arrival(before, cell)]);
        while headings != 0 {
            for &next in &self.edges[node_edges.range(headings.trailing_zeros() as usize)] {
                visit(next);
            }
            headings &= headings - 1;
        }
    }
}

impl NodeEdges {
    /// Returns where the edges of one heading are.
    #[inline(always)]
    fn range(&self, heading: usize) -> Range<usize> {
        let start = if heading == 0 { 0 } else { self.ends[(heading - 1) % 8] };
        self.first_edge as usize + usize::from(start)
            ..self.first_edge as usize + usize::from(self.ends[heading % 8])
    }
}

/// Returns the index of a heading in [`HEADINGS`].
#[inline(always)]
fn heading_number(dx: i32, dy: i32) -> usize {
    let position = (3 * (dy + 1) + dx + 1) as usize;
    (position - usize::from(position > 4)) % 8
}

/// Returns the index of the heading on which a diagonal-first walk ends.
#[inline(always)]
fn arrival(from: Cell, to: Cell) -> usize {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    heading_number(
        dx.signum() * i32::from(dx.abs() >= dy.abs()),
        dy.signum() * i32::from(dy.abs() >= dx.abs()),
    )
}

/// Appends a corner's edges to `edges`, and returns where they are. Returns `None` if their offsets overflow.
fn find_edges(
    open: &Cells,
    cell: Cell,
    is_mouth: bool,
    edges: &mut Vec<Node>,
    mut scan: impl FnMut((i32, i32), &mut Vec<Node>),
) -> Option<NodeEdges> {
    let bit = |dx: i32, dy: i32| 1_u8 << heading_number(dx, dy);
    let mut onward = HEADINGS.map(|(dx, dy)| {
        if !open.can_step(cell, -dx, -dy) {
            return 0;
        }
        if dx != 0 && dy != 0 {
            return bit(dx, dy) | bit(dx, 0) | bit(0, dy);
        }
        // A straight walk turns only toward a side on which it has just passed a wall.
        let sides =
            [(dy, dx), (-dy, -dx)].into_iter().filter(|&(x, y)| !open.is_open(cell.offset(x - dx, y - dy)));
        sides.fold(bit(dx, dy), |headings, (x, y)| headings | bit(x, y) | bit(x + dx, y + dy))
    });
    let wanted = onward.iter().fold(0, |all, headings| all | headings);

    let first_edge = edges.len();
    let mut ends = [0; 8];
    for (number, &heading) in HEADINGS.iter().enumerate() {
        let before = edges.len();
        if is_mouth || wanted >> number & 1 == 1 {
            scan(heading, edges);
        }
        if edges.len() == before {
            onward.iter_mut().for_each(|headings| *headings &= !(1 << number));
        }
        ends[number] = (edges.len() - first_edge).try_into().ok()?;
    }
    Some(NodeEdges { first_edge: first_edge.try_into().ok()?, ends, onward })
}
