//! Adds the nodes and half steps of narrow places to a graph of cell centres on ground of one cost.

use super::goal::Goal;
use super::links::{Heuristic, LinkEdges};
use crate::grid::bitmap::planes::Cells;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::octile::Numbering;
use crate::search::{Cost, Graph, Node};

pub struct WithHalfSteps<'a, G> {
    /// This graph must have a node at every marked cell that its paths pass.
    pub centres: &'a G,
    pub ground: &'a Ground<'a>,
    pub unmarked: &'a Cells<'a>,
    pub link_edges: &'a LinkEdges,
    pub goal: &'a Goal,
    pub heuristic: &'a Heuristic,
    pub numbering: Numbering,
}

impl Ground<'_> {
    /// Whether a diagonal-first walk leads from one centre to another, or a half step between any other nodes.
    #[inline]
    pub fn is_edge_open(&self, from: Spot, to: Spot) -> bool {
        match from.as_centre().zip(to.as_centre()) {
            Some((from, to)) => is_walk_open(&self.open, from, to),
            None => self.lattice().half_steps(from).any(|next| next == to),
        }
    }

    /// Returns the search's cost of a half step on ground of a factor, or with `None` on the cheapest. It is
    /// rounded up, so that two half steps never cost less than a whole one.
    pub fn half_step_cost(&self, from: Spot, to: Spot, factor: Option<f64>) -> Cost {
        let whole = match factor {
            Some(factor) => self.rules.step_costs(factor)[usize::from(from.x != to.x && from.y != to.y)],
            None => self.rules.octile.between(from.doubled(), to.doubled()),
        };
        whole.div_ceil(2)
    }
}

impl<G: Graph> Graph for WithHalfSteps<'_, G> {
    fn node_limit(&self) -> usize {
        4 * self.numbering.limit()
    }

    #[inline]
    fn is_goal(&self, node: Node) -> bool {
        self.goal.holds(Spot::of_node(node, self.numbering), self.ground)
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        self.heuristic.from(Spot::of_node(node, self.numbering))
    }

    #[inline]
    #[expect(clippy::redundant_closure, reason = "a reference to `visit` is not inlined")]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let Self { ground, numbering, .. } = *self;
        let from = Spot::of_node(node, numbering);
        let mut work = 0;
        if from.is_centre() {
            // After a half step no heading can be pruned, just as at the start.
            let parent = if (parent as usize) < numbering.limit() { parent } else { node };
            work = self.centres.successors(
                node,
                parent,
                #[inline(always)]
                |next, cost| visit(next, cost),
            );
            if self.unmarked.is_open(from.cell()) {
                return work;
            }
        } else {
            self.link_edges
                .leaving(from)
                .iter()
                .for_each(|edge| visit(edge.to.spot.node(numbering), edge.cost));
        }
        let lattice = ground.lattice();
        for to in lattice.half_steps(from) {
            visit(to.node(numbering), ground.half_step_cost(from, to, None));
        }
        work + lattice.work()
    }
}
