//! Runs the fast search for a route. It decides whether a repaired path will do, and has the exact search check a path near the goal.

use super::portals::query::PortalQuery;
use super::repair::Harm;
use super::steps::{StepGraph, steps_apart};
use super::watershed::Rival;
use super::{Finder, FloorPath, Goal, StaticPath};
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
    /// Takes a repaired static path for the route if it is nearly the cheapest and sets off the right way. Otherwise searches with
    /// the match, as far as is needed.
    pub(super) fn finish_fast_path(
        &self,
        (ends @ (start, goal), found): ((FloorId, Goal), StaticPath),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        if let StaticPath { ending: Ending::Reached, harm: Harm::Little(added), is_cheapest, .. } = found {
            if self.improve_near_goal(ends, max_expansions, path, watchdog)? {
                return Ok(Ending::Reached);
            }
            match self.rival_of((goal, max_expansions), (added, is_cheapest), path, watchdog)? {
                Rival::None => return Ok(Ending::Reached),
                Rival::Joins(joint) => {
                    let rest = path.floors.split_off(joint);
                    let ends = (start, Goal { floor: rest[0].floor, within: None });
                    if self.search_with_match((ends, is_cheapest), max_expansions, path, watchdog)?
                        == Ending::Reached
                    {
                        path.floors.extend_from_slice(&rest[1..]);
                        return Ok(Ending::Reached);
                    }
                }
                Rival::Apart => {}
            }
        }
        self.search_with_match((ends, found.is_cheapest), max_expansions, path, watchdog)
    }

    /// Searches with the obstacles and visits counted everywhere. Where most tiles would be live, the portals save little, so the
    /// exact search does it. The exact search is also used if static paths are the cheapest, since portals might lead against them.
    fn search_with_match(
        &self,
        (ends, must_be_cheapest): ((FloorId, Goal), bool),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        let live = self.obstacles.as_ref().map_or(0, |obstacles| obstacles.lists.floors_in_tiles as usize);
        let suits_portals = !must_be_cheapest && self.is_changed() && 2 * live <= self.floors.id_limit();
        if suits_portals && self.search_portals(ends, max_expansions, path, watchdog)? {
            return self.improve_near_goal(ends, max_expansions, path, watchdog).map(|_| Ending::Reached);
        }
        self.search_steps(ends, max_expansions, path, watchdog)
    }

    /// Returns the cells that count as [`NEAR_THE_GOAL`].
    fn cells_near(&self, goal: Goal) -> CellBox {
        self.bounds_of(goal).grown(NEAR_THE_GOAL)
    }

    /// Searches the portal graph, if there is one, and returns whether it has left a path to the goal.
    pub(super) fn search_portals(
        &self,
        ends @ (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let near_goal = self.cells_near(goal);
        let is_near = |floor: FloorId| near_goal.contains(self.floors.cell(floor));
        let round_start = self.surface.portals.as_ref().and_then(|_| self.cells_to_step_over(start));
        // A path that keeps near the goal gives way to the exact search's, so it need not set off the right way.
        if round_start.is_some()
            && is_near(start)
            && self.search_portals_once((ends, None), max_expansions, path, watchdog)?
            && path.floors.iter().all(|node| is_near(node.floor))
        {
            return Ok(true);
        }
        let is_found = self.search_portals_once((ends, round_start), max_expansions, path, watchdog)?;
        match round_start
            .filter(|_| is_found)
            .and_then(|cells| self.cells_that_stay_live(cells, &path.floors))
        {
            None => Ok(is_found),
            fewer => self.search_portals_once((ends, fewer), max_expansions, path, watchdog),
        }
    }

    #[inline(never)]
    fn search_portals_once(
        &self,
        (ends, round_start): ((FloorId, Goal), Option<CellBox>),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let Some(graph) = &self.surface.portals else { return Ok(false) };
        with_best_instructions(
            #[inline(always)]
            || {
                let Some(query) = PortalQuery::new(graph, self, ends, round_start) else { return Ok(false) };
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
    /// the start, so a character that asks again is never handed back and forth between the two searches. Returns true if no path
    /// at all can be cheaper.
    fn improve_near_goal(
        &self,
        (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let (floors, rules) = (&self.floors, &self.surface.rules);
        let cells = self.cells_near(goal);
        let Some(portals) = self.surface.portals.as_ref().filter(|_| cells.contains(floors.cell(start)))
        else {
            return Ok(false);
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
        let is_settled = cost <= graph.heuristic(start)
            || self.search_graph((&graph, start), (max_expansions, Some(cost)), path, watchdog)?
                != Ending::OutOfExpansions;
        // Any other path walks out of those cells, and then walks back in unless a link brings it.
        let (from, to) = (floors.cell(start), graph.bounds.nearest_to(floors.cell(start)));
        let out_and_back = 2 * NEAR_THE_GOAL as u32 - steps_apart(from, to);
        let has_link_in = self.state.links.all.iter().any(|link| cells.contains(floors.cell(link.to)));
        Ok(is_settled
            && !has_links
            && !has_link_in
            && cost <= least_costs[0].saturating_mul(out_and_back.into()))
    }
}
