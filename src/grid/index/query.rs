//! Joins a start and a goal to the index, and searches it.

use super::Index;
use super::scan_masks::HEADINGS;
use crate::geom::Cell;
use crate::grid::bitmap::planes::Planes;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::landmarks::LandmarkDistances;
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};

impl Index {
    /// Returns the goal's distance from each landmark. A cheapest path from the goal to a landmark stops
    /// first at a jump point or at the landmark itself, so the distances follow exactly from those of the
    /// stops.
    #[inline(always)]
    fn distances_of(&self, open: &Planes, goal: Cell) -> LandmarkDistances {
        if let Some(corner) = self.corners.at(goal) {
            return *self.landmarks.of(corner);
        }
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

    /// Finds the cheapest path, and calls `visit` with the ends of each of its diagonal-first walks, in
    /// order. The goal must be on the start's island, and the diagonal-first walk straight to it must be
    /// blocked. If the expansions run out, the path leads to the node that seems nearest to the goal.
    #[inline(always)]
    pub fn search(
        &self,
        open: &Planes,
        (start, goal): (Cell, Cell),
        max_expansions: u32,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(Cell, Cell),
    ) -> Result<Ending, Interrupted> {
        debug_assert!(!is_walk_open(&open.minus(None), start, goal));
        let graph = QueryGraph {
            index: self,
            goal_distances: self.distances_of(open, goal),
            open,
            start,
            goal,
            corners: self.corners.count() as Node,
        };
        let ending = astar(&graph, graph.corners, max_expansions, scratch, watchdog)?;
        scratch.path().windows(2).for_each(|edge| visit(graph.cell(edge[0]), graph.cell(edge[1])));
        Ok(ending)
    }
}

/// This is the index's graph with two more nodes: the start, numbered after the corners, and then the goal.
struct QueryGraph<'a> {
    index: &'a Index,
    goal_distances: LandmarkDistances,
    open: &'a Planes,
    start: Cell,
    goal: Cell,
    /// This is the number of corners, which is also the start's node.
    corners: Node,
}

impl QueryGraph<'_> {
    #[inline(always)]
    fn cell(&self, node: Node) -> Cell {
        match node.checked_sub(self.corners) {
            None => self.index.corners.cell(node),
            Some(0) => self.start,
            Some(_) => self.goal,
        }
    }
}

impl Graph for QueryGraph<'_> {
    fn node_limit(&self) -> usize {
        self.corners as usize + 2
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node > self.corners
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        let index = self.index;
        let octile_distance = index.octile.between(self.cell(node), self.goal);
        if node < self.corners {
            octile_distance.max(index.landmarks.bound(node, &self.goal_distances))
        } else {
            octile_distance
        }
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let index = self.index;
        let cell = self.cell(node);
        let to_goal = index.octile.between(cell, self.goal);
        // The walk is tried only if the landmarks do not already show that the way is longer.
        let may_see_goal =
            node < self.corners && index.landmarks.bound(node, &self.goal_distances) <= to_goal;
        if may_see_goal && is_walk_open(&self.open.minus(None), cell, self.goal) {
            visit(self.corners + 1, to_goal);
            return 8;
        }
        let cost_to = |next: Node| index.octile.between(cell, index.corners.cell(next));
        if node == self.corners {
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
            self.cell(parent),
            #[inline(always)]
            |next| visit(next, cost_to(next)),
        );
        if may_see_goal { 64 } else { 8 }
    }
}
