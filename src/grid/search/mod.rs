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
//! 5. [`astar`](mod@astar) runs A* (Hart, Nilsson and Raphael, 1968) over single steps, [`jumps`] and links.
//!
//! The first four need eight-way steps on terrain of one cost and no jumps, and the first three a goal of one
//! cell. If their path meets a soft obstacle or a visited cell, A* searches again. The choice depends on the
//! scene and the request alone. Where there are narrow places, [`half_steps`] adds them to the last two.
//!
//! If the profile asks for the fast search, [`portals`](super::portals) takes the place of the last two, except on short
//! routes. It mends its path as single [`steps`].

pub mod astar;
pub mod flood;
pub mod goal;
pub mod half_steps;
pub mod jps;
pub mod jumps;
pub mod link_stops;
pub mod links;
pub mod reach;
pub mod static_path;
pub mod steps;
#[cfg(test)]
mod tests;

use crate::grid::bitmap::planes::Cells;
use crate::grid::index::IndexQuery;
use crate::grid::narrow::marks::NarrowMarks;
use crate::grid::narrow::spot::Spot;
use crate::grid::path::legs::Legs;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::octile::{Numbering, diagonal_first_turn};
use crate::search::{Ending, Graph, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};
use astar::StepGraph;
use goal::Goal;
use half_steps::WithHalfSteps;
use jps::Jps;
use link_stops::LinkStops;
use links::Heuristic;
use reach::Reach;

/// The fast search gives the exact search's path if that has at most this many steps.
const EXACT_STEPS: usize = 32;
/// It allows the exact search this many expansions for that, which is more than there are cells so near.
const EXACT_EXPANSIONS: u32 = 8192;

/// This holds the inputs and the buffers of one search.
pub struct Search<'a> {
    pub reach: &'a Reach<'a>,
    pub goal: &'a Goal,
    /// This budget is shared by all the algorithms that the search tries.
    pub max_expansions: u32,
    pub scratch: &'a mut Scratch,
    pub legs: &'a mut Legs,
}

impl Search<'_> {
    /// Leaves the cheapest path in `legs`. If the goal is not reached, the path leads to the node that seems
    /// nearest to it.
    pub fn run(mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        watchdog.spend(64 * self.reach.link_edges.all.len())?;
        self.legs.0.clear();
        if self.over_portals(watchdog)? { Ok(Ending::Reached) } else { self.exactly(watchdog) }
    }

    /// Runs the fast search if it applies, and returns whether it has left a path to the goal in `legs`.
    fn over_portals(&mut self, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let Reach { ground, static_path, start, .. } = self.reach;
        let is_known = !ground.changes.has_costs && static_path.spots.last().copied().is_some_and(|end| self.goal.only_spot() == Some(end));
        let Some((search, query)) = self.reach.fast_search().filter(|_| !is_known) else { return Ok(false) };
        let found = search.borrow_mut().find(query, self.goal, self.max_expansions, self.legs, watchdog)?;
        let Some(steps) = found else { eprintln!("FALLBACK"); return Ok(false) };
        let nearest = self.goal.spots.nearest_to(start.spot.doubled());
        let is_near = nearest.x.abs_diff(start.spot.x).max(nearest.y.abs_diff(start.spot.y)) as usize <= 2 * EXACT_STEPS;
        if steps <= EXACT_STEPS + EXACT_STEPS / 4 && (is_near || self.legs.0.iter().any(|leg| !leg.is_on_foot())) {
            self.max_expansions = self.max_expansions.min(EXACT_EXPANSIONS);
            let kept = self.legs.0.split_off(0);
            // The exact path's own length decides, since that only falls on the way. So a character that asks again is
            // never handed back and forth between the two searches.
            if self.exactly(watchdog)? != Ending::Reached || self.legs.step_count() > EXACT_STEPS {
                self.legs.0.clear();
                self.legs.0.extend(kept);
            }
        }
        Ok(true)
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

    /// Searches as if every open cell cost the same, which ignores soft obstacles and visits.
    fn over_uniform_ground(&mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let Reach { ground, link_edges, .. } = self.reach;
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
                [start]
                    .into_iter()
                    .chain(spots.clone())
                    .zip(spots)
                    .for_each(|(from, to)| self.legs.push_walk_or_link(ground, link_edges, from, to));
                return Ok(Ending::Reached);
            }
            let query = IndexQuery { open: &grid.open, link_edges, start, goal };
            if let Some(index) = grid.index.as_ref().filter(|index| ground.changes.closed.is_none() && index.covers(query)) {
                let visit = &mut |from, to| self.legs.push_walk_or_link(ground, link_edges, from, to);
                let ending = index.find_path(query, self.max_expansions, self.scratch, watchdog, visit);
                self.max_expansions -= self.scratch.expansions;
                return ending;
            }
        }

        let numbering = Numbering::new(ground.frame);
        let heuristic = &Heuristic::new(octile, self.goal, link_edges);
        let stops = has_links.then(|| LinkStops::new(link_edges, heuristic));
        let marks = ground.narrow_marks(watchdog)?;
        let unmarked = marks.as_ref().map(NarrowMarks::unmarked);
        let (stops, unmarked) = (stops.as_ref(), unmarked.as_ref());
        let graph = Jps { cells: &ground.open, numbering, octile, goal: self.goal, stops, unmarked };
        let ending = self.search(&graph, unmarked, heuristic, false, watchdog)?;
        for pair in self.scratch.path().windows(2) {
            let (from, to) = (Spot::of_node(pair[0], numbering), Spot::of_node(pair[1], numbering));
            self.legs.push_walk_or_link(ground, link_edges, from, to);
        }
        Ok(ending)
    }

    /// Searches with plain A*, which honours every cost.
    fn over_single_steps(&mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let Reach { ground, link_edges, .. } = self.reach;
        let numbering = Numbering::new(ground.frame);
        let graph = StepGraph::new(ground, link_edges, self.goal);
        let marks = ground.narrow_marks(watchdog)?;
        let unmarked = marks.as_ref().map(NarrowMarks::unmarked);
        let ending = self.search(&graph, unmarked.as_ref(), &graph.heuristic, true, watchdog)?;
        for pair in self.scratch.path().windows(2) {
            let (from, to) = (Spot::of_node(pair[0], numbering), Spot::of_node(pair[1], numbering));
            self.legs.push_move(ground, link_edges, from, to);
        }
        Ok(ending)
    }

    /// Runs A* on a graph of centres, with half steps if there are narrow places, and charges it to the budget.
    #[inline(always)]
    fn search(
        &mut self,
        centres: &impl Graph,
        unmarked: Option<&Cells>,
        heuristic: &Heuristic,
        has_costs: bool,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        let Reach { ground, link_edges, start, .. } = self.reach;
        let (goal, numbering) = (self.goal, Numbering::new(ground.frame));
        let start = start.spot.node(numbering);
        let ending = match unmarked {
            None => astar(centres, start, self.max_expansions, self.scratch, watchdog),
            Some(unmarked) => {
                let graph = WithHalfSteps {
                    centres,
                    ground,
                    unmarked,
                    link_edges,
                    goal,
                    heuristic,
                    numbering,
                    has_costs,
                };
                astar(&graph, start, self.max_expansions, self.scratch, watchdog)
            }
        };
        self.max_expansions -= self.scratch.expansions;
        ending
    }
}
