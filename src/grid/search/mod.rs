//! Finds the cheapest path of cells from a start to a goal.
//!
//! A query first makes a [`Reach`], which gathers the usable [`links`] and tells whether a cell can be
//! reached at all: from the island labels, from the [`static_path`], or by a bidirectional [`flood`] fill. A
//! [`Search`] for a [`goal`] then takes the first of these that applies:
//!
//! 1. A direct walk needs no search, if nothing blocks it and no link is usable.
//! 2. The static path is still the cheapest, if the match leaves it open.
//! 3. The JPS+ index answers, if the match closes no cell.
//! 4. [`jps`] runs jump point search (Harabor and Grastien, 2011 and 2014), and stops at links
//!    ([`link_stops`]).
//! 5. [`cell_search`] runs A* (Hart, Nilsson and Raphael, 1968) over the single steps of [`astar`](mod@astar), [`jumps`]
//!    and links.
//!
//! The first four need eight-way steps on terrain of one cost and no jumps, and the first three a goal of one
//! cell. If their path meets a soft obstacle or a visited cell, A* searches again. The choice depends on the
//! scene and the request alone. Where there are narrow places, the last two take [`half_steps`] too.
//!
//! If the profile asks for the fast search, [`portals`](super::portals) takes the place of the last two, except on the short
//! routes that `fast.rs` checks. It mends its path as single [`steps`].
//!
//! [`node_graph`] lends the moves of the exact search to the searches with many ends.

pub mod astar;
mod cell_search;
mod fast;
pub mod flood;
pub mod goal;
pub mod half_steps;
pub mod jps;
pub mod jumps;
pub mod link_stops;
pub mod links;
pub mod node_graph;
pub mod reach;
pub mod static_path;
pub mod steps;
#[cfg(test)]
mod tests;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::CellBox;
use crate::grid::index::IndexQuery;
use crate::grid::narrow::marks::NarrowMarks;
use crate::grid::narrow::spot::Spot;
use crate::grid::path::legs::Legs;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::octile::{Numbering, diagonal_first_turn};
use crate::search::{Cost, Ending, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};
use cell_search::{CellQuery, CellSearch};
use goal::Goal;
use half_steps::WithHalfSteps;
use jps::Jps;
use link_stops::LinkStops;
use links::{Heuristic, LinkEdges};
use reach::Reach;

/// With more links than this, it takes too long to tell which cells a path under a ceiling might pass.
const FEW_LINKS: usize = 8;

thread_local! {
    static CELL_SEARCHES: ScratchSlot<CellSearch> = const { ScratchSlot::new(None) };
}

/// This holds the inputs and the buffers of one search.
pub struct Search<'a> {
    pub reach: &'a Reach<'a>,
    pub goal: &'a Goal,
    /// These are the reach's links, or as many of them as may be of use.
    pub link_edges: &'a LinkEdges,
    /// This budget is shared by all the exact algorithms that the search tries. The fast search has as much again.
    pub max_expansions: u32,
    pub scratch: &'a mut Scratch,
    pub legs: &'a mut Legs,
}

impl<'a> Search<'a> {
    /// Leaves the cheapest path in `legs`. If the goal is not reached, the path leads to the node that seems
    /// nearest to it.
    pub fn run(mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        watchdog.spend(64 * self.reach.link_edges.all.len())?;
        self.legs.0.clear();
        if self.over_portals(watchdog)? { Ok(Ending::Reached) } else { self.exactly(watchdog) }
    }

    /// Leaves the cheapest path in `legs`, which must be empty.
    fn exactly(&mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let ground = self.reach.ground;
        if ground.rules.suit_jump_points() {
            let ending = self.over_uniform_ground(watchdog)?;
            // Soft obstacles and visits only add cost, so a path that meets none is still the cheapest.
            if !ground.changes.has_costs || ending != Ending::Reached || self.legs.have_no_added_cost(ground)
            {
                return Ok(ending);
            }
            self.legs.0.clear();
        }
        self.over_single_steps(watchdog)
    }

    /// Returns the marks of the narrow places, which are right wherever a path under the ceiling could pass.
    fn narrow_marks(&self, watchdog: &mut Watchdog) -> Result<Option<NarrowMarks<'a>>, Interrupted> {
        let (ground, links) = (self.reach.ground, &self.link_edges.all);
        let Some(ceiling) = self.scratch.ceiling.filter(|_| links.len() <= FEW_LINKS) else {
            return ground.narrow_marks(watchdog);
        };
        let octile = ground.rules.octile;
        let may_be_passed = |cells: CellBox| {
            let from = |spot: Spot| octile.to_box(spot.cell(), cells);
            let exits = links.iter().map(|edge| edge.cost.saturating_add(from(edge.to.spot)));
            let entries = links.iter().map(|edge| edge.cost.saturating_add(from(edge.from.spot)));
            let there = exits.fold(from(self.reach.start.spot), Cost::min);
            let nearest = self.goal.spots.nearest_to(Spot::centre_of(cells.low).doubled());
            let onward = entries.fold(from(Spot::new(nearest.x, nearest.y)), Cost::min);
            there.saturating_add(onward) <= ceiling.saturating_add(4 * octile.diagonal())
        };
        ground.narrow_marks_where(&may_be_passed, watchdog)
    }

    /// Searches as if every open cell cost the same, which ignores soft obstacles and visits.
    fn over_uniform_ground(&mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let (ground, link_edges) = (self.reach.ground, self.link_edges);
        let grid = ground.grid;
        let start = self.reach.start.spot;
        let octile = ground.rules.octile;
        let has_links = !link_edges.all.is_empty();
        if let Some(goal) = self.goal.only_spot() {
            if start == goal {
                return Ok(Ending::Reached);
            }
            // Without links, a walk that nothing blocks needs no search.
            if !has_links
                && let Some((start, goal)) = start.as_centre().zip(goal.as_centre())
                && let Some((a, b)) = [(start, goal), (goal, start)]
                    .into_iter()
                    .find(|&(a, b)| is_walk_open(&ground.open, a, b))
            {
                self.legs.push_steps(ground, start, diagonal_first_turn(a, b));
                self.legs.push_steps(ground, diagonal_first_turn(a, b), goal);
                return Ok(Ending::Reached);
            }
            let static_path = &self.reach.static_path;
            if static_path.spots.last() == Some(&goal) && static_path.expansions <= self.max_expansions {
                self.max_expansions -= static_path.expansions;
                let spots = static_path.spots.iter().copied();
                [start].into_iter().chain(spots.clone()).zip(spots).for_each(|(from, to)| {
                    self.legs.push_walk_or_link(ground, &self.reach.link_edges, from, to)
                });
                return Ok(Ending::Reached);
            }
            let query = IndexQuery { open: &grid.open, link_edges, start, goal };
            if let Some(index) =
                grid.index.as_ref().filter(|index| ground.changes.closed.is_none() && index.covers(query))
            {
                let visit = &mut |from, to| self.legs.push_walk_or_link(ground, link_edges, from, to);
                let ending = index.find_path(query, self.max_expansions, self.scratch, watchdog, visit);
                self.max_expansions -= self.scratch.expansions;
                return ending;
            }
        }

        let numbering = Numbering::new(ground.frame);
        let heuristic = &Heuristic::new(octile, self.goal, link_edges);
        let stops = has_links.then(|| LinkStops::new(link_edges, heuristic));
        let marks = self.narrow_marks(watchdog)?;
        let unmarked = marks.as_ref().map(NarrowMarks::unmarked);
        let (stops, unmarked) = (stops.as_ref(), unmarked.as_ref());
        let graph = Jps { cells: &ground.open, numbering, octile, goal: self.goal, stops, unmarked };
        let (goal, start) = (self.goal, start.node(numbering));
        let ending = match unmarked {
            None => astar(&graph, start, self.max_expansions, self.scratch, watchdog),
            Some(unmarked) => {
                let graph = WithHalfSteps {
                    centres: &graph,
                    ground,
                    unmarked,
                    link_edges,
                    goal,
                    heuristic,
                    numbering,
                };
                astar(&graph, start, self.max_expansions, self.scratch, watchdog)
            }
        }?;
        self.max_expansions -= self.scratch.expansions;
        for pair in self.scratch.path().windows(2) {
            let (from, to) = (Spot::of_node(pair[0], numbering), Spot::of_node(pair[1], numbering));
            self.legs.push_walk_or_link(ground, link_edges, from, to);
        }
        Ok(ending)
    }

    /// Searches with plain A*, which honours every cost.
    fn over_single_steps(&mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let Self { reach: &Reach { ground, start, .. }, goal, link_edges, max_expansions, .. } = *self;
        let marks = self.narrow_marks(watchdog)?;
        let unmarked = marks.as_ref().map(NarrowMarks::unmarked);
        let (unmarked, ceiling) = (unmarked.as_ref(), self.scratch.ceiling.unwrap_or(Cost::MAX));
        let query =
            CellQuery { ground, link_edges, unmarked, start: start.spot, goal, max_expansions, ceiling };
        let search = &mut *ThreadScratch::take(&CELL_SEARCHES);
        let ending = search.run(&query, watchdog)?;
        search.path.windows(2).for_each(|pair| self.legs.push_move(ground, link_edges, pair[0], pair[1]));
        Ok(ending)
    }
}
