//! The index: jump point search worked out in advance, with landmarks to guide it.
//!
//! Its nodes are the open cells diagonally off a wall's convex corner. For each of them and each heading
//! it stores the corners that a diagonal-first walk meets next, and for each way of arriving, the headings
//! that a cheapest path can leave by. It gives exactly the costs that A* gives.

mod corners;
mod landmarks;
mod query;

use std::ops::Range;

use super::cells::Planes;
use super::islands::Islands;
use super::octile::Octile;
use crate::geom::Cell;
use crate::meter::{Meter, Stopped};
use crate::search::Node;
use corners::{Corners, HEADINGS, Scanner};
use landmarks::Landmarks;
pub use query::{Guide, IndexScratch};

/// An index may take this many bytes for each cell, or [`BYTES_ON_ANY_GRID`] if that is more. A grid that
/// needs more, such as a large field of pillars, has none.
const BYTES_PER_CELL: usize = 16;
const BYTES_ON_ANY_GRID: usize = 30_000_000;

/// Nor may finding its edges take more than this many words of scanning for each byte allowed.
const WORK_PER_BYTE: usize = 2;

/// Where a node's edges are.
#[derive(Debug)]
struct Exits {
    first_edge: u32,
    /// For each heading, where its edges end, counted from the first.
    ends: [u16; 8],
    /// For each heading of arrival, a bit for each heading that is worth leaving by and has edges.
    onward: [u8; 8],
}

#[derive(Debug)]
pub struct Index {
    corners: Corners,
    exits: Vec<Exits>,
    /// The far end of each edge. Its cost is the octile distance.
    edges: Vec<Node>,
    landmarks: Landmarks,
    octile: Octile,
}

impl Index {
    /// `None` if it would be too large. That depends on the cells alone.
    pub fn build(
        open: &Planes,
        islands: &Islands,
        octile: Octile,
        meter: &mut Meter,
    ) -> Result<Option<Self>, Stopped> {
        let cells = open.rows.width() as usize * open.rows.height() as usize;
        let allowed = (cells * BYTES_PER_CELL).max(BYTES_ON_ANY_GRID);
        let corner_cells = corners::convex_corners(&open.rows);
        let nodes = corner_cells.count_ones() as usize;
        let node_bytes = nodes * (Corners::BYTES_PER_NODE + size_of::<Exits>() + Landmarks::BYTES_PER_NODE);
        let Some(edge_bytes) = allowed.checked_sub(node_bytes) else { return Ok(None) };

        let corners = Corners::new(corner_cells);
        let mut scanner = Scanner::new(open, &corners);
        let (mut exits, mut edges) = (Vec::with_capacity(nodes), Vec::new());
        for node in 0..nodes as Node {
            let work_before = scanner.work;
            let Some(found) = find_exits(&mut scanner, corners.cell(node), &mut edges) else {
                return Ok(None);
            };
            exits.push(found);
            meter.spend(64 + scanner.work - work_before)?;
            if size_of_val(&*edges) > edge_bytes || scanner.work > allowed * WORK_PER_BYTE {
                return Ok(None);
            }
        }
        edges.shrink_to_fit();
        let mut index = Self { corners, exits, edges, landmarks: Landmarks::default(), octile };
        index.landmarks = Landmarks::choose(&index, open, islands, meter)?;
        Ok(Some(index))
    }

    pub fn size_in_bytes(&self) -> usize {
        let landmarks = self.exits.len() * Landmarks::BYTES_PER_NODE;
        self.corners.size_in_bytes() + size_of_val(&*self.exits) + size_of_val(&*self.edges) + landmarks
    }

    /// Calls `visit` with each corner worth going on to from `node`, at `cell`, after coming from `before`.
    #[inline(always)]
    fn for_each_onward(&self, node: Node, cell: Cell, before: Cell, mut visit: impl FnMut(Node)) {
        let exits = &self.exits[node as usize];
        let mut headings = exits.onward[arrival(before, cell)];
        while headings != 0 {
            for &next in &self.edges[exits.range(headings.trailing_zeros() as usize)] {
                visit(next);
            }
            headings &= headings - 1;
        }
    }
}

impl Exits {
    #[inline(always)]
    fn range(&self, heading: usize) -> Range<usize> {
        let start = if heading == 0 { 0 } else { self.ends[(heading - 1) % 8] };
        self.first_edge as usize + usize::from(start)
            ..self.first_edge as usize + usize::from(self.ends[heading % 8])
    }
}

/// The number of a heading in [`HEADINGS`].
#[inline(always)]
fn heading_number(dx: i32, dy: i32) -> usize {
    let position = (3 * (dy + 1) + dx + 1) as usize;
    (position - usize::from(position > 4)) % 8
}

/// The heading on which a diagonal-first walk ends.
#[inline(always)]
fn arrival(from: Cell, to: Cell) -> usize {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    heading_number(
        dx.signum() * i32::from(dx.abs() >= dy.abs()),
        dy.signum() * i32::from(dy.abs() >= dx.abs()),
    )
}

/// Appends a corner's edges. `None` if they are too many to count.
fn find_exits(scanner: &mut Scanner, cell: Cell, edges: &mut Vec<Node>) -> Option<Exits> {
    let open = scanner.open;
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

    let (first_edge, mut ends) = (edges.len(), [0; 8]);
    for (number, &(dx, dy)) in HEADINGS.iter().enumerate() {
        let before = edges.len();
        if wanted >> number & 1 == 1 {
            scanner.scan(cell, dx, dy, &mut |corner| edges.push(corner));
        }
        if edges.len() == before {
            onward.iter_mut().for_each(|headings| *headings &= !(1 << number));
        }
        ends[number] = (edges.len() - first_edge).try_into().ok()?;
    }
    Some(Exits { first_edge: first_edge.try_into().ok()?, ends, onward })
}
