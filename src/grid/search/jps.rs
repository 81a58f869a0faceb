//! Jump point search (JPS) with block-based scans (Harabor and Grastien, 2014), for ground of one cost.
//!
//! Of the many equally cheap paths it follows only those that take diagonal steps first, so a path needs a
//! node only where it comes round a corner. Straight scans for corners read 64-bit words. A "jump" here is
//! such a scan, and has nothing to do with a character's jumps.

use super::goal::Goal;
use super::link_stops::LinkStops;
use crate::geom::Cell;
use crate::grid::bitmap::bits::{Bits, WINDOW};
use crate::grid::bitmap::planes::Cells;
use crate::grid::narrow::spot::Spot;
use crate::search::octile::{Numbering, Octile};
use crate::search::{Cost, Graph, Node};

/// A diagonal scan pauses in a node after this many steps, so that the queue can abandon one that
/// leads away from the goal.
const DIAGONAL_STEPS: i32 = 16;

/// Windows overlap by a cell, since a corner shows only beside the cell before it.
const ADVANCE: i32 = WINDOW - 1;

/// This is the grid as JPS sees it. Each edge but a link's runs diagonally and then straight, and either part
/// may be empty.
pub struct Jps<'a> {
    pub cells: &'a Cells<'a>,
    pub numbering: Numbering,
    pub octile: Octile,
    pub goal: &'a Goal,
    /// This is `None` if the query can use no link.
    pub stops: Option<&'a LinkStops<'a>>,
    /// A scan also stops at each cell that is not in this set, where a half step may start. It is `None` if
    /// there is no narrow place.
    pub unmarked: Option<&'a Cells<'a>>,
}

impl Graph for Jps<'_> {
    fn node_limit(&self) -> usize {
        self.numbering.limit()
    }

    #[inline]
    fn is_goal(&self, node: Node) -> bool {
        self.goal.contains(self.numbering.cell(node))
    }

    #[inline]
    fn heuristic(&self, node: Node) -> Cost {
        let cell = self.numbering.cell(node);
        self.stops.map_or_else(
            || self.octile.to_box(cell, self.goal.bounds),
            |stops| stops.heuristic.from(Spot::centre_of(cell)),
        )
    }

    #[inline]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let (from, parent) = (self.numbering.cell(node), self.numbering.cell(parent));
        let links_from =
            |cell: Cell| self.stops.map_or(&[][..], |stops| stops.link_edges.leaving(Spot::centre_of(cell)));
        links_from(from).iter().for_each(|edge| visit(edge.to.spot.node(self.numbering), edge.cost));
        let mut scan = Scan {
            stops: self.stops,
            cells: self.cells,
            unmarked: self.unmarked,
            goal: self.goal,
            work: 0,
            found: |cell| visit(self.numbering.node(cell), self.octile.between(from, cell)),
        };
        let (across, down) = (from.x - parent.x, from.y - parent.y);
        let (dx, dy) = (across.signum(), down.signum());
        let open = |dx, dy| self.cells.is_open(from.offset(dx, dy));
        if from == parent || links_from(parent).iter().any(|edge| edge.to.spot == Spot::centre_of(from)) {
            for sign in [1, -1] {
                scan.along_row(from, sign);
                scan.along_column(from, sign);
                scan.diagonally(from, sign, 1);
                scan.diagonally(from, sign, -1);
            }
        } else if across.abs() == down.abs() {
            scan.along_row(from, dx);
            scan.along_column(from, dy);
            scan.diagonally(from, dx, dy);
        } else if across.abs() > down.abs() {
            scan.along_row(from, dx);
            for side in [1, -1] {
                if open(0, side) & !open(-dx, side) {
                    scan.along_column(from, side);
                    scan.diagonally(from, dx, side);
                }
            }
        } else {
            scan.along_column(from, dy);
            for side in [1, -1] {
                if open(side, 0) & !open(side, -dy) {
                    scan.along_row(from, side);
                    scan.diagonally(from, side, dy);
                }
            }
        }
        scan.work
    }
}

/// This runs the scans of one expansion, and calls `found` with each successor.
struct Scan<'a, F> {
    cells: &'a Cells<'a>,
    goal: &'a Goal,
    stops: Option<&'a LinkStops<'a>>,
    unmarked: Option<&'a Cells<'a>>,
    work: usize,
    found: F,
}

impl<F: FnMut(Cell)> Scan<'_, F> {
    #[inline(always)]
    fn along_row(&mut self, from: Cell, dx: i32) {
        let goal = self.goal.first_in_row(from, dx);
        let goal = self.stops.map_or(goal, |stops| stops.first_in_row(from, dx, goal));
        let unmarked = self.unmarked.map(|cells| &cells.rows);
        if let Some(x) = jump_straight(&self.cells.rows, unmarked, from, dx, goal, &mut self.work) {
            (self.found)(Cell::new(x, from.y));
        }
    }

    #[inline(always)]
    fn along_column(&mut self, from: Cell, dy: i32) {
        let goal = self.goal.first_in_column(from, dy);
        let goal = self.stops.map_or(goal, |stops| stops.first_in_column(from, dy, goal));
        let unmarked = self.unmarked.map(|cells| &cells.columns);
        if let Some(y) =
            jump_straight(&self.cells.columns, unmarked, from.transposed(), dy, goal, &mut self.work)
        {
            (self.found)(Cell::new(from.x, y));
        }
    }

    #[inline]
    fn diagonally(&mut self, mut at: Cell, dx: i32, dy: i32) {
        for step in 1.. {
            if !self.cells.can_step(at, dx, dy) {
                return;
            }
            at = at.offset(dx, dy);
            let is_entry =
                self.stops.is_some_and(|stops| !stops.link_edges.leaving(Spot::centre_of(at)).is_empty());
            let is_marked = self.unmarked.is_some_and(|unmarked| !unmarked.is_open(at));
            if is_entry || is_marked || self.goal.contains(at) || step == DIAGONAL_STEPS {
                return (self.found)(at);
            }
            self.along_row(at, dx);
            self.along_column(at, dy);
        }
    }
}

/// Scans row `y` from `x`, and returns the column of the first jump point: `goal`, a marked cell, or a cell
/// just past a wall in a row beside it. Returns `None` if a wall ends the scan first. Adds to `work`.
#[inline(always)]
fn jump_straight(
    open: &Bits,
    unmarked: Option<&Bits>,
    Cell { x, y }: Cell,
    direction: i32,
    goal: Option<i32>,
    work: &mut usize,
) -> Option<i32> {
    let stride = open.stride;
    let mut bit = open.bit(x, y);
    let mut distance = 0;
    let at_corner = loop {
        *work += 2;
        let (offset, at_corner) = if direction > 0 {
            let [before, own, after] = [bit - stride, bit, bit + stride].map(|bit| open.window_from(bit));
            let marked = unmarked.map_or(0, |unmarked| !unmarked.window_from(bit));
            let corners = (before & !(before << 1) | after & !(after << 1) | marked) & !1;
            let offset = (corners | !own).trailing_zeros();
            bit += ADVANCE as usize;
            (offset as i32, own.wrapping_shr(offset) & 1 == 1)
        } else {
            let [before, own, after] = [bit - stride, bit, bit + stride].map(|bit| open.window_to(bit));
            let marked = unmarked.map_or(0, |unmarked| !unmarked.window_to(bit));
            let corners = (before & !(before >> 1) | after & !(after >> 1) | marked) & (u64::MAX >> 1);
            let offset = (corners | !own).leading_zeros();
            bit -= ADVANCE as usize;
            (offset as i32, own.wrapping_shl(offset) >> 63 == 1)
        };
        if offset < WINDOW {
            distance += offset;
            break at_corner;
        }
        distance += ADVANCE;
    };
    match goal {
        Some(goal) if (1..distance).contains(&((goal - x) * direction)) => Some(goal),
        _ => at_corner.then_some(x + distance * direction),
    }
}
