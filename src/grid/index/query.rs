//! Joins a start and a goal to the index, and searches it.

use smallvec::SmallVec;

use super::Index;
use super::scan_masks::HEADINGS;
use crate::grid::bitmap::planes::Planes;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::links::LinkEdges;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::landmark_heuristic::{LandmarkHeuristic, Position, Region, Shortcut};
use crate::search::landmarks::LandmarkDistances;
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};

/// This is what one search of the index is for.
#[derive(Clone, Copy)]
pub struct IndexQuery<'a> {
    pub open: &'a Planes,
    pub link_edges: &'a LinkEdges,
    pub start: Spot,
    pub goal: Spot,
}

impl Index {
    /// Whether the index has nodes for a query's ends and links. One that only a match makes is not in it.
    #[inline]
    pub fn covers(&self, query: IndexQuery) -> bool {
        let has_node =
            |spot: Spot| spot.is_centre() || self.half_steps.node_at(spot, &self.corners).is_some();
        has_node(query.start)
            && has_node(query.goal)
            && query.link_edges.ends().all(|end| self.link_ends.binary_search(&end).is_ok())
    }

    #[inline(always)]
    fn position_of_node(&self, node: Node, spot: Spot) -> Position {
        Position { at: spot.doubled(), distances: *self.landmarks.of(node), part: self.landmarks.part(node) }
    }

    /// Returns the goal's distance from each landmark. A cheapest path from the goal to a landmark stops
    /// first at a jump point or at the landmark itself, so the distances follow exactly from those of the
    /// stops.
    #[inline(always)]
    fn position_of_goal(&self, open: &Planes, goal: Spot) -> Position {
        if let Some(node) = self.half_steps.node_at(goal, &self.corners) {
            return self.position_of_node(node, goal);
        }
        let (mut distances, mut any) = (LandmarkDistances::UNKNOWN, None);
        for heading in HEADINGS {
            self.scan_masks.scan(
                open,
                &self.corners,
                goal.cell(),
                heading,
                #[inline(always)]
                |corner| {
                    any = Some(corner);
                    distances.improve(
                        self.landmarks.of(corner),
                        self.octile.between(self.corners.cell(corner), goal.cell()),
                    );
                },
            );
        }
        Position { at: goal.doubled(), distances, part: any.map_or(0, |corner| self.landmarks.part(corner)) }
    }

    fn link_node(&self, end: Spot) -> Node {
        self.half_steps.node_at(end, &self.corners).expect("the index covers the links")
    }

    /// Finds the cheapest path, and calls `visit` with the ends of each of its diagonal-first walks, half steps and links,
    /// in order. The index must cover the query, and the goal must be reachable. Without links, the diagonal-first walk
    /// straight to it must be blocked. If the expansions run out, the path leads to the node that seems nearest to the goal.
    #[inline(always)]
    pub fn search(
        &self,
        query: IndexQuery,
        max_expansions: u32,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(Spot, Spot),
    ) -> Result<Ending, Interrupted> {
        debug_assert!(self.covers(query));
        let IndexQuery { open, link_edges, start, goal } = query;
        let nodes = (self.corners.count() + self.half_steps.spot_count()) as Node;
        let own_node =
            |spot: Spot| if spot.is_centre() { None } else { self.half_steps.node_at(spot, &self.corners) };
        let goal_position = self.position_of_goal(open, goal);
        let position = |end: Spot| self.position_of_node(self.link_node(end), end);
        let shortcuts = Vec::from_iter(link_edges.all.iter().map(|edge| Shortcut {
            entry: position(edge.from.spot),
            exit: position(edge.to.spot),
            cost: edge.cost,
        }));
        let graph = QueryGraph {
            index: self,
            query,
            goal_distances: goal_position.distances,
            with_links: (!shortcuts.is_empty()).then(
                #[inline(always)]
                || {
                    LandmarkHeuristic::new(
                        &self.landmarks,
                        self.octile,
                        Region::of(&goal_position),
                        &shortcuts,
                    )
                },
            ),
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
    query: IndexQuery<'a>,
    goal_distances: LandmarkDistances,
    /// This is the heuristic if there are any links.
    with_links: Option<LandmarkHeuristic<'a>>,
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
            Some(0) => self.query.start,
            Some(_) => self.query.goal,
        }
    }

    /// Lists the far ends and the costs of the half steps and the links from a node.
    #[inline(never)]
    fn half_steps_and_links(&self, node: Node) -> SmallVec<[(Node, Cost); 8]> {
        let (index, mut found) = (self.index, SmallVec::new());
        if let Some(own) =
            if node == self.nodes { index.corners.at(self.query.start.cell()) } else { Some(node) }
        {
            index
                .half_steps
                .for_each_from(own, &index.corners, index.octile, |next, cost| found.push((next, cost)));
        }
        let links = self.query.link_edges.leaving(self.spot(node));
        found.extend(links.iter().map(|edge| (index.link_node(edge.to.spot), edge.cost)));
        found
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
        let (index, spot) = (self.index, self.spot(node));
        match &self.with_links {
            _ if node >= self.nodes => spot.distance(self.query.goal, index.octile),
            Some(heuristic) => heuristic.from(node, spot.doubled()),
            None => spot
                .distance(self.query.goal, index.octile)
                .max(index.landmarks.bound(node, &self.goal_distances)),
        }
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let (index, IndexQuery { open, link_edges, goal, .. }) = (self.index, self.query);
        let spot = self.spot(node);
        let has_links = self.with_links.is_some();
        let may_leave = || {
            node == self.nodes || index.half_steps.any_leaves(node) || !link_edges.leaving(spot).is_empty()
        };
        if (has_links || index.half_steps.spot_count() > 0) && may_leave() {
            for (next, cost) in self.half_steps_and_links(node) {
                visit(next, cost);
            }
        }
        let Some(cell) = spot.as_centre() else { return 8 };
        let to_goal = index.octile.between(cell, goal.cell());
        // The walk is tried only if the landmarks do not already show that the way is longer.
        let may_see_goal = goal.is_centre()
            && if node < self.nodes {
                index.landmarks.bound(node, &self.goal_distances) <= to_goal
            } else {
                has_links
            };
        if may_see_goal && is_walk_open(&open.minus(None), cell, goal.cell()) {
            visit(self.goal_node, to_goal);
            if !has_links || (node < self.nodes && self.heuristic(node) >= to_goal) {
                return 8;
            }
        }
        let cost_to = |next: Node| index.octile.between(cell, index.corners.cell(next));
        if node == self.nodes {
            let mut work = 0;
            for heading in HEADINGS {
                work += index.scan_masks.scan(
                    open,
                    &index.corners,
                    cell,
                    heading,
                    #[inline(always)]
                    |next| visit(next, cost_to(next)),
                );
            }
            return 2 * work;
        }
        // After a link, as after a half step, no heading can be pruned.
        let before = self.spot(parent);
        let is_after_link = has_links && link_edges.cheapest(before, spot).is_some();
        index.jump_graph.for_each_successor(
            node,
            cell,
            if is_after_link { None } else { before.as_centre() },
            #[inline(always)]
            |next| visit(next, cost_to(next)),
        );
        if may_see_goal { 64 } else { 8 }
    }
}
