//! Runs A* over single steps, with its records in arrays that have an item for each node.
//!
//! This search expands a hundred times as many nodes as the others do, so it has a loop of its own. Its queue is a
//! [`BucketRing`], and it stores a heading in place of each parent.

use std::collections::HashMap;

use super::astar::{NO_ARRIVAL, OFFSETS, StepGraph};
use super::goal::Goal;
use super::links::LinkEdges;
use crate::grid::bitmap::planes::Cells;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::search::bucket_ring::BucketRing;
use crate::search::octile::Numbering;
use crate::search::{Cost, Ending, Node};
use crate::watchdog::{Interrupted, Watchdog};

/// After a search that found more nodes than this, all the memory is handed back.
const NODES_KEPT: usize = 1 << 21;
/// Taking a node from the queue costs this much, in a watchdog's units.
const EXPANSION_WORK: usize = 16;
/// The greatest cost is kept for the nodes that have not been found.
const OVERFLOW: Cost = Cost::MAX - 1;

/// This is what one search is for.
pub struct CellQuery<'a> {
    pub ground: &'a Ground<'a>,
    pub link_edges: &'a LinkEdges,
    /// No half step starts from these cells. It is `None` if there is no narrow place.
    pub unmarked: Option<&'a Cells<'a>>,
    pub start: Spot,
    pub goal: &'a Goal,
    pub max_expansions: u32,
    /// The search gives up on any path that must cost more than this.
    pub ceiling: Cost,
}

/// A thread reuses this memory from one search to the next.
#[derive(Default)]
pub struct CellSearch {
    /// Each node has its cost so far with all the bits flipped, so that untouched memory means not found.
    flipped_costs: Vec<Cost>,
    /// Each node that has been found has the index in [`OFFSETS`] of the step into it, or [`NO_ARRIVAL`].
    arrivals: Vec<u8>,
    /// This holds the parents of the nodes that a half step, a jump or a link leads to.
    parents: HashMap<Node, Node>,
    found: Vec<Node>,
    /// Each item is a node with its cost when it was queued.
    open: BucketRing<(Node, Cost)>,
    /// This is the last search's path, from its start.
    pub path: Vec<Spot>,
}

impl CellSearch {
    /// Leaves in `path` the cheapest path to the goal, or failing that a path to the node with the lowest heuristic.
    pub fn run(&mut self, query: &CellQuery, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let numbering = Numbering::new(query.ground.frame);
        let limit = numbering.limit() * if query.ground.may_be_narrow() { 4 } else { 1 };
        if self.flipped_costs.len() < limit {
            // Fresh zeroed pages cost nothing until they are touched.
            (self.flipped_costs, self.arrivals) = (vec![0; limit], vec![0; limit]);
        }
        let graph = StepGraph::new(query.ground, query.link_edges, query.goal);
        let result = self.search(query, &graph, watchdog).map(|(ending, goal)| {
            let score = |&node: &Node| {
                (graph.heuristic.from(Spot::of_node(node, numbering)), !self.flipped_costs[node as usize])
            };
            // A search that has a ceiling is asked only for a whole path.
            let end = goal.or_else(|| {
                self.found.iter().copied().take_while(|_| query.ceiling == Cost::MAX).min_by_key(score)
            });
            self.trace(query.start, end.map_or(query.start, |end| Spot::of_node(end, numbering)), numbering);
            ending
        });
        if self.found.len() > NODES_KEPT {
            *self = Self { path: std::mem::take(&mut self.path), ..Self::default() };
        }
        self.found.drain(..).for_each(|node| self.flipped_costs[node as usize] = 0);
        self.parents.clear();
        result
    }

    /// Returns how the search ended, with the node of the goal if it got there.
    fn search(
        &mut self,
        query: &CellQuery,
        graph: &StepGraph,
        watchdog: &mut Watchdog,
    ) -> Result<(Ending, Option<Node>), Interrupted> {
        let CellQuery { ground, link_edges, unmarked, start, goal, .. } = *query;
        let numbering = Numbering::new(ground.frame);
        let is_plain = link_edges.all.is_empty() && ground.rules.jump.is_none() && unmarked.is_none();
        self.open.restart(graph.heuristic.from(start));
        if self.open.least_key() > query.ceiling {
            return Ok((Ending::NoWay, None));
        }
        self.offer(start.node(numbering), (0, NO_ARRIVAL), || 0);
        let (mut expansions, mut best) = (0, None);
        loop {
            let Some((node, cost)) = self.open.pop() else {
                if let Some((cost, node)) = best {
                    return Ok((
                        if cost == OVERFLOW { Ending::CostOverflow } else { Ending::Reached },
                        Some(node),
                    ));
                }
                if !self.open.advance() || self.open.least_key() > query.ceiling {
                    return Ok((Ending::NoWay, None));
                }
                continue;
            };
            // A node that was offered again leaves its costlier items in the queue.
            if self.flipped_costs[node as usize] != !cost {
                continue;
            }
            let spot = Spot::of_node(node, numbering);
            // Once a goal is found, only the rest of its bucket can hold a cheaper way.
            if best.is_some_and(|(least, _)| cost.saturating_add(graph.heuristic.from(spot)) >= least) {
                continue;
            }
            if goal.holds(spot, ground) {
                best = Some((cost, node));
                continue;
            }
            if expansions == query.max_expansions {
                return Ok(
                    best.map_or((Ending::OutOfExpansions, None), |(_, node)| (Ending::Reached, Some(node)))
                );
            }
            expansions += 1;
            let mut work = EXPANSION_WORK;
            if let Some(cell) = spot.as_centre() {
                graph.for_each_step(
                    cell,
                    self.arrivals[node as usize],
                    #[inline(always)]
                    |position, step| {
                        let (dx, dy) = OFFSETS[position];
                        let to = cell.offset(dx, dy);
                        self.offer(
                            numbering.node(to),
                            (cost.saturating_add(step).min(OVERFLOW), position as u8),
                            #[inline(always)]
                            || graph.heuristic.at_centre(to),
                        );
                    },
                );
            }
            if !is_plain
                && spot.as_centre().is_none_or(|cell| {
                    graph.may_hop(cell) || unmarked.is_some_and(|cells| !cells.is_open(cell))
                })
            {
                work += self.offer_other_moves(query, graph, (spot, cost));
            }
            watchdog.spend(work)?;
        }
    }

    /// Offers the jumps, links and half steps from a spot that has been reached at a cost. Returns the work done.
    #[inline(never)]
    fn offer_other_moves(
        &mut self,
        query: &CellQuery,
        graph: &StepGraph,
        (from, so_far): (Spot, Cost),
    ) -> usize {
        let (ground, numbering, mut work) = (query.ground, Numbering::new(query.ground.frame), 0);
        let mut moves = graph.jumps_and_links(from, &mut work);
        if query.unmarked.is_some_and(|cells| !from.is_centre() || !cells.is_open(from.cell())) {
            work += ground.lattice().work();
            let half_steps = ground.lattice().half_steps(from);
            moves.extend(
                half_steps.map(|to| (to, ground.half_step_cost(from, to, Some(ground.factor_at(to))))),
            );
        }
        for (to, cost) in moves {
            let cost = so_far.saturating_add(cost).min(OVERFLOW);
            if self.offer(to.node(numbering), (cost, NO_ARRIVAL), || graph.heuristic.from(to)) {
                self.parents.insert(to.node(numbering), from.node(numbering));
            }
        }
        work
    }

    /// Queues a node unless it has been reached as cheaply already, and returns whether it did.
    #[inline(always)]
    fn offer(&mut self, node: Node, (cost, arrival): (Cost, u8), heuristic: impl FnOnce() -> Cost) -> bool {
        let known = &mut self.flipped_costs[node as usize];
        if !cost <= *known {
            return false;
        }
        if std::mem::replace(known, !cost) == 0 {
            self.found.push(node);
        }
        self.arrivals[node as usize] = arrival;
        self.open.push(cost.saturating_add(heuristic()), (node, cost));
        true
    }

    fn trace(&mut self, start: Spot, mut at: Spot, numbering: Numbering) {
        self.path.clear();
        self.path.push(at);
        while at != start {
            let node = at.node(numbering);
            at = match self.arrivals[node as usize] {
                NO_ARRIVAL => Spot::of_node(self.parents[&node], numbering),
                arrival => {
                    let (dx, dy) = OFFSETS[usize::from(arrival)];
                    at.offset(-2 * dx, -2 * dy)
                }
            };
            self.path.push(at);
        }
        self.path.reverse();
    }
}
