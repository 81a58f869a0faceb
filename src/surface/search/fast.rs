//! Runs the search of the portal graph for a route: with which tiles live, and with the exact search to check it near the goal.

use super::portals::query::PortalQuery;
use super::repair::Harm;
use super::steps::StepGraph;
use super::{Finder, FloorPath, Goal};
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::CellBox;
use crate::scene::WALL;
use crate::search::{Ending, Graph, astar};
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::watchdog::{Interrupted, Watchdog};

/// Within this many cells of its goal, the fast search's path is checked by the exact search. A detour to a portal would be a large
/// share of so short a path.
const NEAR_THE_GOAL: i32 = 64;

impl Ground<'_> {
    /// Whether the fast search should try the portals with the match on them. Where most tiles would be live, the portals save
    /// little, and the exact search is better.
    pub(super) fn suits_live_tiles(&self) -> bool {
        let live = self.obstacles.as_ref().map_or(0, |obstacles| obstacles.lists.floors_in_tiles as usize);
        self.is_changed() && 2 * live <= self.floors.id_limit()
    }

    /// Searches the portal graph with the match on it, and returns whether it has left a path to the goal. What harms a long path
    /// much is mostly near its ends, so only those tiles are live at first, and the rest of the path is repaired.
    pub(super) fn search_live_tiles(
        &self,
        ends @ (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let is_long = !self.bounds_of(goal).grown(3 * NEAR_THE_GOAL).contains(self.floors.cell(start));
        if is_long && self.search_portals((ends, NEAR_THE_GOAL / 2), max_expansions, path, watchdog)? {
            self.fill_in(&mut path.floors, &mut path.spare);
            if self.repair(path, false, watchdog)? <= Harm::Little {
                return Ok(true);
            }
        }
        let everywhere = self.floors.frame.columns.max(self.floors.frame.rows);
        self.search_portals((ends, everywhere), max_expansions, path, watchdog)
    }

    /// Searches the portal graph, if there is one, and returns whether it has left a path to the goal.
    pub(super) fn search_portals(
        &self,
        (ends, sight): ((FloorId, Goal), i32),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let (start, near_goal) = (ends.0, self.bounds_of(ends.1).grown(NEAR_THE_GOAL));
        let is_near = |floor: FloorId| near_goal.contains(self.floors.cell(floor));
        let round_start = self.surface.portals.as_ref().and_then(|_| self.cells_to_step_over(start));
        // A path that keeps near the goal gives way to the exact search's, so it need not set off the right way.
        if round_start.is_some()
            && is_near(start)
            && self.search_portals_once((ends, (sight, None)), max_expansions, path, watchdog)?
            && path.floors.iter().all(|node| is_near(node.floor))
        {
            return Ok(true);
        }
        self.search_portals_once((ends, (sight, round_start)), max_expansions, path, watchdog)
    }

    #[inline(never)]
    fn search_portals_once(
        &self,
        (ends, live): ((FloorId, Goal), (i32, Option<CellBox>)),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let Some(graph) = &self.surface.portals else { return Ok(false) };
        with_best_instructions(
            #[inline(always)]
            || {
                let Some(query) = PortalQuery::new(graph, self, ends, live) else { return Ok(false) };
                let is_found =
                    astar(&query, query.start_node(), max_expansions, &mut path.scratch, watchdog)?
                        == Ending::Reached;
                if is_found {
                    query.list_turns(path.scratch.path(), &mut path.floors);
                    self.straighten(&mut path.floors, &mut path.spare);
                    if path.must_be_whole {
                        self.fill_in(&mut path.floors, &mut path.spare);
                    }
                    path.finder = Finder::Portals;
                }
                Ok(is_found)
            },
        )
    }

    /// Replaces a path by the cheapest that keeps [`NEAR_THE_GOAL`], if that is no costlier. Those cells do not depend on
    /// the start, so a character that asks again is never handed back and forth between the two searches.
    pub(super) fn improve_near_goal(
        &self,
        (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let (floors, rules) = (&self.floors, &self.surface.rules);
        let cells = self.bounds_of(goal).grown(NEAR_THE_GOAL);
        let Some(portals) = self.surface.portals.as_ref().filter(|_| cells.contains(floors.cell(start)))
        else {
            return Ok(());
        };
        let has_links = rules.jump.is_some()
            || self.state.links.all.iter().any(|link| cells.contains(floors.cell(link.from)));
        let cheapest =
            floors.tiling.positions_in(cells).filter_map(|position| match portals.is_fixed(position) {
                true => portals.tiles[position as usize].as_ref()?.cheapest,
                false => Some(WALL),
            });
        let least_costs =
            cheapest.map(|terrain| rules.terrain_step_costs[usize::from(terrain)]).min().unwrap_or_default();
        let graph =
            if has_links { StepGraph::new(self, goal) } else { StepGraph::on_foot(self, goal, least_costs) }
                .within(cells);
        let cost = self.search_cost_of(&path.floors);
        if cost <= graph.heuristic(start) {
            return Ok(());
        }
        self.search_graph((&graph, start), (max_expansions, Some(cost)), path, watchdog).map(drop)
    }
}
