//! The grid as a graph of single steps, which is what the faster engines are tested against.

use super::cells::Cells;
use super::octile::{Numbering, Octile};
use crate::geom::Cell;
use crate::search::{Cost, Graph, Node};

const DIRECTIONS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

pub struct Steps<'a> {
    pub cells: &'a Cells,
    pub numbering: Numbering,
    pub octile: Octile,
    pub goal: Cell,
}

impl Graph for Steps<'_> {
    fn node_limit(&self) -> usize {
        self.numbering.limit()
    }

    fn is_goal(&self, node: Node) -> bool {
        node == self.numbering.node(self.goal)
    }

    fn estimate(&self, node: Node) -> Cost {
        self.octile.between(self.numbering.cell(node), self.goal)
    }

    fn successors(&self, node: Node, _parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let from = self.numbering.cell(node);
        for (dx, dy) in DIRECTIONS {
            if self.cells.can_step(from, dx, dy) {
                let to = from.offset(dx, dy);
                visit(self.numbering.node(to), self.octile.between(from, to));
            }
        }
        DIRECTIONS.len()
    }
}
