//! Finds the cheapest path of cells from a start to a goal.
//!
//! A query first makes a [`Reach`], which gathers the usable [`links`] and tells whether a cell can be
//! reached at all: from the island labels, from the [`static_path`], or by a bidirectional [`flood`] fill. A
//! [`Search`] for a [`goal`] then takes the first of these that applies:
//!
//! 1. A direct walk needs no search, if nothing blocks it and no link could be cheaper.
//! 2. The static path is still the cheapest, if the match leaves it open.
//! 3. The JPS+ index answers, if the match closes no cell and no link is usable.
//! 4. [`jps`] runs jump point search (Harabor and Grastien, 2011 and 2014), and stops at links
//!    ([`link_stops`]).
//! 5. [`astar`](mod@astar) runs A* (Hart, Nilsson and Raphael, 1968) over single steps, [`jumps`] and links.
//!
//! The first four need eight-way steps on terrain of one cost and no jumps, and the first three a goal of one
//! cell. If their path meets a soft obstacle or a visited cell, A* searches again. The choice depends on the
//! scene and the request alone.

pub mod astar;
pub mod flood;
pub mod goal;
pub mod jps;
pub mod jumps;
pub mod link_stops;
pub mod links;
pub mod reach;
pub mod static_path;
#[cfg(test)]
mod tests;

use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::Cell;
use crate::grid::path::legs::{Leg, LegKind, Legs};
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::octile::{Numbering, diagonal_first_turn};
use crate::search::{Ending, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};
use astar::StepGraph;
use goal::Goal;
use jps::Jps;
use link_stops::LinkStops;
use reach::Reach;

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
        let ground = self.reach.ground;
        watchdog.spend(64 * self.reach.link_edges.0.len())?;
        self.legs.0.clear();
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
        let start = self.reach.start.cell;
        let octile = ground.rules.octile;
        let stops = (!link_edges.0.is_empty()).then(|| LinkStops::new(link_edges, octile, self.goal.bounds));
        if let Some(goal) = self.goal.only_cell() {
            // A walk that costs no more than the heuristic needs no search.
            if stops.as_ref().is_none_or(|stops| stops.heuristic.from(start) == octile.between(start, goal))
                && let Some((a, b)) = [(start, goal), (goal, start)]
                    .into_iter()
                    .find(|&(a, b)| is_walk_open(&ground.open, a, b))
            {
                self.legs.push_steps(ground, start, diagonal_first_turn(a, b));
                self.legs.push_steps(ground, diagonal_first_turn(a, b), goal);
                return Ok(Ending::Reached);
            }
            let static_path = &self.reach.static_path;
            if static_path.cells.last() == Some(&goal) && static_path.expansions <= self.max_expansions {
                self.max_expansions -= static_path.expansions;
                let cells = static_path.cells.iter().copied();
                [start]
                    .into_iter()
                    .chain(cells.clone())
                    .zip(cells)
                    .for_each(|(from, to)| self.legs.push_walk(ground, from, to));
                return Ok(Ending::Reached);
            }
            if let Some(index) =
                grid.index.as_ref().filter(|_| stops.is_none() && ground.changes.closed.is_none())
            {
                let visit = |from, to| self.legs.push_walk(ground, from, to);
                let ending = with_best_instructions(
                    #[inline(always)]
                    || {
                        index.search(
                            &grid.open,
                            (start, goal),
                            self.max_expansions,
                            self.scratch,
                            watchdog,
                            visit,
                        )
                    },
                );
                self.max_expansions -= self.scratch.expansions;
                return ending;
            }
        }

        let numbering = Numbering::new(ground.frame);
        let graph = Jps { cells: &ground.open, numbering, octile, goal: self.goal, stops: stops.as_ref() };
        let ending = astar(&graph, numbering.node(start), self.max_expansions, self.scratch, watchdog)?;
        self.max_expansions -= self.scratch.expansions;
        for pair in self.scratch.path().windows(2) {
            let (from, to): (Cell, Cell) = (numbering.cell(pair[0]), numbering.cell(pair[1]));
            let link = link_edges
                .leaving(from)
                .iter()
                .filter(|edge| edge.to.cell == to)
                .min_by_key(|edge| edge.cost);
            match link
                .filter(|edge| edge.cost < octile.between(from, to) || !is_walk_open(&ground.open, from, to))
            {
                Some(&edge) => self.legs.0.push(Leg { from, to, kind: LegKind::Link(edge) }),
                None => self.legs.push_walk(ground, from, to),
            }
        }
        Ok(ending)
    }

    /// Searches with plain A*, which honours every cost.
    fn over_single_steps(self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let Reach { ground, link_edges, start, .. } = self.reach;
        let numbering = Numbering::new(ground.frame);
        let graph = StepGraph::new(ground, link_edges, self.goal);
        let ending = astar(&graph, numbering.node(start.cell), self.max_expansions, self.scratch, watchdog)?;
        for pair in self.scratch.path().windows(2) {
            self.legs.push_move(ground, &graph, link_edges, numbering.cell(pair[0]), numbering.cell(pair[1]));
        }
        Ok(ending)
    }
}
