//! Chooses the search that suits the ground. The choice depends on the scene and the request alone.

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
use crate::grid::path::legs::{By, Leg, Legs};
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::octile::{Numbering, elbow};
use crate::search::{Ending, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};
use astar::Steps;
use goal::Goal;
use jps::JumpPoints;
use link_stops::LinkStops;
use reach::Reach;

/// One search, which leaves the cheapest path in `legs`.
pub struct Search<'a> {
    pub reach: &'a Reach<'a>,
    pub goal: &'a Goal,
    pub max_expansions: u32,
    pub scratch: &'a mut Scratch,
    pub legs: &'a mut Legs,
}

impl Search<'_> {
    pub fn run(mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let ground = self.reach.ground;
        watchdog.spend(64 * self.reach.hops.0.len())?;
        self.legs.0.clear();
        if ground.rules.suit_jump_points() {
            let ending = self.over_uniform_ground(watchdog)?;
            // Soft obstacles and visits only add cost, so a path that meets none is still the cheapest.
            if !ground.changes.has_costs || ending != Ending::Reached || self.legs.are_unmarked(ground) {
                return Ok(ending);
            }
            self.legs.0.clear();
        }
        self.step_by_step(watchdog)
    }

    fn over_uniform_ground(&mut self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let Reach { ground, hops, .. } = self.reach;
        let (grid, start, octile) = (ground.grid, self.reach.start.cell, ground.rules.octile);
        let stops = (!hops.0.is_empty()).then(|| LinkStops::new(hops, octile, self.goal.bounds));
        if let Some(goal) = self.goal.only_cell() {
            // A walk that costs no more than the heuristic needs no search.
            if stops.as_ref().is_none_or(|stops| stops.heuristic.from(start) == octile.between(start, goal))
                && let Some((a, b)) = [(start, goal), (goal, start)]
                    .into_iter()
                    .find(|&(a, b)| is_walk_open(&ground.open, a, b))
            {
                self.legs.push_steps(ground, start, elbow(a, b));
                self.legs.push_steps(ground, elbow(a, b), goal);
                return Ok(Ending::Reached);
            }
            let open_way = &self.reach.open_way;
            if open_way.cells.last() == Some(&goal) && open_way.expansions <= self.max_expansions {
                self.max_expansions -= open_way.expansions;
                let way = open_way.cells.iter().copied();
                [start]
                    .into_iter()
                    .chain(way.clone())
                    .zip(way)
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
        let graph =
            JumpPoints { cells: &ground.open, numbering, octile, goal: self.goal, stops: stops.as_ref() };
        let ending = astar(&graph, numbering.node(start), self.max_expansions, self.scratch, watchdog)?;
        self.max_expansions -= self.scratch.expansions;
        for edge in self.scratch.path().windows(2) {
            let (from, to): (Cell, Cell) = (numbering.cell(edge[0]), numbering.cell(edge[1]));
            let link = hops.leaving(from).iter().filter(|hop| hop.to.cell == to).min_by_key(|hop| hop.cost);
            match link
                .filter(|hop| hop.cost < octile.between(from, to) || !is_walk_open(&ground.open, from, to))
            {
                Some(&hop) => self.legs.0.push(Leg { from, to, by: By::Link(hop) }),
                None => self.legs.push_walk(ground, from, to),
            }
        }
        Ok(ending)
    }

    fn step_by_step(self, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let Reach { ground, hops, start, .. } = self.reach;
        let (numbering, graph) = (Numbering::new(ground.frame), Steps::new(ground, hops, self.goal));
        let ending = astar(&graph, numbering.node(start.cell), self.max_expansions, self.scratch, watchdog)?;
        for edge in self.scratch.path().windows(2) {
            self.legs.push_move(ground, &graph, hops, numbering.cell(edge[0]), numbering.cell(edge[1]));
        }
        Ok(ending)
    }
}
