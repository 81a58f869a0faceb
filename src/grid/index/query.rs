//! Joins a start and a goal to the index, and searches it.

use super::Index;
use super::scan_masks::HEADINGS;
use crate::grid::bitmap::planes::Planes;
use crate::grid::narrow::spot::Spot;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::landmarks::LandmarkDistances;
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};

impl Index {
    /// Whether a search can start or end at a legal spot. A node that only a match makes is not in the index.
    #[inline]
    pub fn covers(&self, spot: Spot) -> bool {
        spot.is_centre() || self.half_steps.node_at(spot, &self.corners).is_some()
    }

    /// Returns the goal's distance from each landmark. A cheapest path from the goal to a landmark stops
    /// first at a jump point or at the landmark itself, so the distances follow exactly from those of the
    /// stops.
    #[inline(always)]
    fn distances_of(&self, open: &Planes, goal: Spot) -> LandmarkDistances {
        if let Some(node) = self.half_steps.node_at(goal, &self.corners) {
            return *self.landmarks.of(node);
        }
        let goal = goal.cell();
        let mut distances = LandmarkDistances::UNKNOWN;
        for heading in HEADINGS {
            self.scan_masks.scan(
                open,
                &self.corners,
                goal,
                heading,
                #[inline(always)]
                |corner| {
                    distances.improve(
                        self.landmarks.of(corner),
                        self.octile.between(self.corners.cell(corner), goal),
                    );
                },
            );
        }
        distances
    }

    /// Finds the cheapest path, and calls `visit` with the ends of each of its diagonal-first walks and half
    /// steps, in order. The goal must be on the start's island, and the diagonal-first walk straight to it must be
    /// blocked. If the expansions run out, the path leads to the node that seems nearest to the goal.
    #[inline(always)]
    pub fn search(
        &self,
        open: &Planes,
        (start, goal): (Spot, Spot),
        max_expansions: u32,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(Spot, Spot),
    ) -> Result<Ending, Interrupted> {
        debug_assert!(self.covers(start) && self.covers(goal));
        debug_assert!(start.as_centre().zip(goal.as_centre()).is_none_or(|(start, goal)| !is_walk_open(
            &open.minus(None),
            start,
            goal
        )));
        let nodes = (self.corners.count() + self.half_steps.spot_count()) as Node;
        let own_node =
            |spot: Spot| if spot.is_centre() { None } else { self.half_steps.node_at(spot, &self.corners) };
        let graph = QueryGraph {
            index: self,
            goal_distances: self.distances_of(open, goal),
            open,
            start,
            goal,
            goal_node: own_node(goal).unwrap_or(nodes + 1),
            nodes,
        };
        let ending = astar(&graph, own_node(start).unwrap_or(nodes), max_expansions, scratch, watchdog)?;
        scratch.path().windows(2).for_each(|edge| visit(graph.spot(edge[0]), graph.spot(edge[1])));
        Ok(ending)
    }
}

/// This is the index's graph with two more nodes: the start, numbered after the others, and then the goal. An
/// end that is no centre has a node in the index already, and uses that.
struct QueryGraph<'a> {
    index: &'a Index,
    goal_distances: LandmarkDistances,
    open: &'a Planes,
    start: Spot,
    goal: Spot,
    goal_node: Node,
    /// This is the number of the index's own nodes, which is also the start's node.
    nodes: Node,
}

impl QueryGraph<'_> {
    #[inline(always)]
    fn spot(&self, node: Node) -> Spot {
        if let Some(cell) = self.index.corners.get(node) {
            return Spot::centre_of(cell);
        }
        match node.checked_sub(self.nodes) {
            None => self.index.half_steps.spot(node, &self.index.corners),
            Some(0) => self.start,
            Some(_) => self.goal,
        }
    }
}

impl Graph for QueryGraph<'_> {
    fn node_limit(&self) -> usize {
        self.nodes as usize + 2
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node == self.goal_node
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        let index = self.index;
        let octile_distance = self.spot(node).distance(self.goal, index.octile);
        if node < self.nodes {
            octile_distance.max(index.landmarks.bound(node, &self.goal_distances))
        } else {
            octile_distance
        }
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a reference to `visit` is not inlined")]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let index = self.index;
        if index.half_steps.spot_count() > 0
            && let Some(own) =
                if node == self.nodes { index.corners.at(self.start.cell()) } else { Some(node) }
        {
            index.half_steps.for_each_from(
                own,
                &index.corners,
                index.octile,
                #[inline(always)]
                |next, cost| visit(next, cost),
            );
        }
        let Some(cell) = self.spot(node).as_centre() else { return 8 };
        let to_goal = index.octile.between(cell, self.goal.cell());
        // The walk is tried only if the landmarks do not already show that the way is longer.
        let may_see_goal = node < self.nodes
            && self.goal.is_centre()
            && index.landmarks.bound(node, &self.goal_distances) <= to_goal;
        if may_see_goal && is_walk_open(&self.open.minus(None), cell, self.goal.cell()) {
            visit(self.goal_node, to_goal);
            return 8;
        }
        let cost_to = |next: Node| index.octile.between(cell, index.corners.cell(next));
        if node == self.nodes {
            let mut work = 0;
            for heading in HEADINGS {
                work += index.scan_masks.scan(
                    self.open,
                    &index.corners,
                    cell,
                    heading,
                    #[inline(always)]
                    |next| visit(next, cost_to(next)),
                );
            }
            return 2 * work;
        }
        index.jump_graph.for_each_successor(
            node,
            cell,
            self.spot(parent).as_centre(),
            #[inline(always)]
            |next| visit(next, cost_to(next)),
        );
        if may_see_goal { 64 } else { 8 }
    }
}
