//! Presents the jump point graph to the code that chooses the ALT landmarks and measures their distances.

use super::corners::Corners;
use super::half_steps::HalfSteps;
use super::jump_graph::JumpGraph;
use super::scan_masks::{HEADINGS, ScanMasks};
use crate::grid::bitmap::planes::Planes;
use crate::search::octile::Octile;
use crate::search::trees::UndirectedGraph;
use crate::search::{Cost, Node};

/// The walks of this graph stop at every corner, so that every corner gets its distances.
pub struct DenseGraph<'a> {
    pub open: &'a Planes,
    pub corners: &'a Corners,
    pub half_steps: &'a HalfSteps,
    pub scan_masks: ScanMasks,
    pub jump_graph: JumpGraph,
    pub octile: Octile,
}

impl UndirectedGraph for DenseGraph<'_> {
    fn node_count(&self) -> usize {
        self.corners.count() + self.half_steps.spot_count()
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a reference to `visit` is not inlined")]
    fn for_each_edge(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) {
        self.half_steps.for_each_from(
            node,
            self.corners,
            self.octile,
            #[inline(always)]
            |next, cost| visit(next, cost),
        );
        let Some(cell) = self.corners.get(node) else { return };
        let mut walk_to = |next: Node| visit(next, self.octile.between(cell, self.corners.cell(next)));
        if node == parent {
            for heading in HEADINGS {
                self.scan_masks.scan(self.open, self.corners, cell, heading, &mut walk_to);
            }
        } else {
            self.jump_graph.for_each_successor(node, cell, self.corners.get(parent), walk_to);
        }
    }
}
