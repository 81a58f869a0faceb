//! Presents the jump point graph to the code that chooses the ALT landmarks and measures their distances.

use super::corners::Corners;
use super::jump_graph::JumpGraph;
use super::scan_masks::{HEADINGS, ScanMasks};
use crate::grid::bitmap::planes::Planes;
use crate::search::landmarks::UndirectedGraph;
use crate::search::octile::Octile;
use crate::search::{Cost, Node};

/// The walks of this graph stop at every corner, so that every corner gets its distances.
pub struct DenseGraph<'a> {
    pub open: &'a Planes,
    pub corners: &'a Corners,
    pub scan_masks: ScanMasks,
    pub jump_graph: JumpGraph,
    pub octile: Octile,
}

impl UndirectedGraph for DenseGraph<'_> {
    fn node_count(&self) -> usize {
        self.corners.count()
    }

    #[inline(always)]
    fn for_each_edge(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) {
        let cell = self.corners.cell(node);
        let mut walk_to = |next: Node| visit(next, self.octile.between(cell, self.corners.cell(next)));
        if node == parent {
            for heading in HEADINGS {
                self.scan_masks.scan(self.open, self.corners, cell, heading, &mut walk_to);
            }
        } else {
            self.jump_graph.for_each_successor(node, cell, self.corners.cell(parent), walk_to);
        }
    }
}
