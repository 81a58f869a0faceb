//! Joins a start and a goal to the index, and searches it.

use super::Index;
use super::corners::{HEADINGS, Scanner};
use super::landmarks::Bearings;
use crate::geom::Cell;
use crate::grid::cells::Planes;
use crate::meter::{Meter, Stopped};
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};

/// What a thread keeps from one search of an index to the next.
#[derive(Default)]
pub struct IndexScratch {
    after_start: Vec<Node>,
    before_goal: Vec<Node>,
    /// A bit for each corner in `before_goal`, and no others.
    leads_to_goal: Vec<u64>,
}

/// What the landmarks say of the way to one goal. Closing cells only makes ways longer, so it stays a
/// lower bound under any flags and obstacles.
pub struct Guide<'a> {
    index: &'a Index,
    goal: Bearings,
}

impl Guide<'_> {
    /// Zero for a cell that is not a corner of the compiled grid.
    #[inline(always)]
    pub fn bound_at(&self, cell: Cell) -> Cost {
        self.index.corners.at(cell).map_or(0, |corner| self.index.landmarks.bound(corner, &self.goal))
    }
}

impl Index {
    /// Calls `found` with each corner that may be the last before the goal.
    #[inline(always)]
    pub fn guide(&self, open: &Planes, goal: Cell, mut found: impl FnMut(Node)) -> Guide<'_> {
        let mut bearings = Bearings::UNKNOWN;
        let mut take = |corner: Node| {
            bearings.improve(self.landmarks.of(corner), self.octile.between(self.corners.cell(corner), goal));
            found(corner);
        };
        match self.corners.at(goal) {
            Some(corner) => take(corner),
            None => Scanner::new(open, &self.corners).scan_nearest(goal, &mut take),
        }
        Guide { index: self, goal: bearings }
    }

    /// Calls `visit` with the ends of each diagonal-first walk of the path. The goal must be on the start's
    /// island, and the direct walk to it must be blocked.
    #[inline(always)]
    pub fn search(
        &self,
        open: &Planes,
        (start, goal): (Cell, Cell),
        max_expansions: u32,
        (scratch, search): (&mut IndexScratch, &mut Scratch),
        meter: &mut Meter,
        mut visit: impl FnMut(Cell, Cell),
    ) -> Result<Ending, Stopped> {
        let IndexScratch { after_start, before_goal, leads_to_goal } = scratch;
        before_goal.drain(..).for_each(|corner| leads_to_goal[corner as usize / 64] = 0);
        if leads_to_goal.len() * 64 < self.exits.len() {
            *leads_to_goal = vec![0; self.exits.len().div_ceil(64)];
        }
        let guide = self.guide(open, goal, |corner| {
            before_goal.push(corner);
            leads_to_goal[corner as usize / 64] |= 1 << (corner % 64);
        });
        let mut scanner = Scanner::new(open, &self.corners);
        after_start.clear();
        for (dx, dy) in HEADINGS {
            scanner.scan(start, dx, dy, &mut |corner| after_start.push(corner));
        }
        meter.spend(2 * scanner.work)?;

        let graph =
            Joined { guide, start, goal, after_start, leads_to_goal, corners: self.exits.len() as Node };
        let ending = astar(&graph, graph.corners, max_expansions, search, meter)?;
        search.path().windows(2).for_each(|edge| visit(graph.cell(edge[0]), graph.cell(edge[1])));
        Ok(ending)
    }
}

/// The index with two more nodes: the start, numbered after the corners, and then the goal.
struct Joined<'a> {
    guide: Guide<'a>,
    start: Cell,
    goal: Cell,
    after_start: &'a [Node],
    leads_to_goal: &'a [u64],
    corners: Node,
}

impl Joined<'_> {
    #[inline(always)]
    fn cell(&self, node: Node) -> Cell {
        match node.checked_sub(self.corners) {
            None => self.guide.index.corners.cell(node),
            Some(0) => self.start,
            Some(_) => self.goal,
        }
    }
}

impl Graph for Joined<'_> {
    fn node_limit(&self) -> usize {
        self.corners as usize + 2
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node > self.corners
    }

    #[inline(always)]
    fn estimate(&self, node: Node) -> Cost {
        let index = self.guide.index;
        let open_ground = index.octile.between(self.cell(node), self.goal);
        if node < self.corners {
            open_ground.max(index.landmarks.bound(node, &self.guide.goal))
        } else {
            open_ground
        }
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let (index, cell) = (self.guide.index, self.cell(node));
        if node == self.corners {
            for &next in self.after_start {
                visit(next, index.octile.between(cell, index.corners.cell(next)));
            }
            return self.after_start.len();
        }
        index.for_each_onward(
            node,
            cell,
            self.cell(parent),
            #[inline(always)]
            |next| {
                visit(next, index.octile.between(cell, index.corners.cell(next)));
            },
        );
        if self.leads_to_goal[node as usize / 64] >> (node % 64) & 1 == 1 {
            visit(self.corners + 1, index.octile.between(cell, self.goal));
        }
        8
    }
}
