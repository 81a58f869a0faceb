//! Finds a path of floors.
//!
//! `reach` first decides whether the goal can be reached at all, so that no search has to exhaust an island. Where obstacles
//! may be in the way, it floods the graph in `coarse`. `Ground::find_path` then tries, in this order:
//!
//! 1. a *static* path, which knows nothing of obstacles, and which `repair` leads round them. It comes from `subgoal_graph` on
//!    ground of one cost, and is then the cheapest. Otherwise it comes from `portals`, if the profile has the fast search;
//! 2. the fast search again, with single steps in the tiles that the match has changed;
//! 3. A* (Hart, Nilsson and Raphael, 1968) over single `steps`.
//!
//! Every search also takes the jumps, passages and authored links of `links`. `node_graph` lends the moves of the exact search
//! to the searches with many ends.

pub mod coarse;
pub mod index;
pub mod links;
pub mod node_graph;
pub mod portals;
pub mod reach;
pub mod repair;
pub mod steps;
mod subgoal_graph;
mod subgoal_scan;
mod visibility;

use crate::backend::cpu_dispatch::with_best_instructions;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::{EDGE_TOLERANCE, Vec3};
use crate::scene::WALL;
use crate::search::{Ending, Graph, Scratch, astar};
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::watchdog::{Interrupted, Watchdog};
use index::Index;
use links::OffMeshLink;
use portals::query::PortalQuery;
use repair::Harm;
use steps::StepGraph;

thread_local! {
    static FLOOR_PATHS: ScratchSlot<FloorPath> = const { ScratchSlot::new(None) };
}

/// Within this many cells of its goal, the fast search's path is checked by the exact search. A detour to a portal would be a large
/// share of so short a path.
const NEAR_THE_GOAL: i32 = 64;

/// A floor on a path.
#[derive(Clone, Copy)]
pub struct PathNode {
    pub floor: FloorId,
    /// The off-mesh link that leads to the floor, or `None` if steps do.
    pub link: Option<OffMeshLink>,
}

impl PathNode {
    #[inline(always)]
    pub fn walked(floor: FloorId) -> Self {
        Self { floor, link: None }
    }
}

/// What has found a path, which decides how it is best smoothed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Finder {
    /// This is a search of steps or of subgoals.
    #[default]
    Steps,
    Portals,
    /// The path lists only corners, and is already pulled tight round them.
    Sight,
}

/// What has become of a static path.
#[derive(Clone, Copy)]
struct StaticPath {
    ending: Ending,
    harm: Harm,
    /// Whether no path would be cheaper without the match.
    is_cheapest: bool,
    expansions: u32,
}

/// A path of floors, and the memory for finding one.
#[derive(Default)]
pub struct FloorPath {
    scratch: Scratch,
    spare: Vec<PathNode>,
    /// The path from the start. Where no link leads to a node, the straight line from the one before is legal.
    pub floors: Vec<PathNode>,
    /// Whether the path has to list every floor. If not, it may list only the subgoals, or the turns.
    pub must_be_whole: bool,
    pub finder: Finder,
    /// If `floors` is the static path that showed a floor to be reachable, this has that floor and the verdict.
    known: Option<(FloorId, StaticPath)>,
}

impl FloorPath {
    /// Borrows this thread's memory, for searches from one start.
    pub fn take() -> ThreadScratch<Self> {
        let mut path = ThreadScratch::take(&FLOOR_PATHS);
        path.known = None;
        path
    }
}

/// Where a search may end.
#[derive(Clone, Copy)]
pub struct Goal {
    pub floor: FloorId,
    /// A world point and a distance in world units. The search may also end at any centre that is so near to the
    /// point.
    pub within: Option<(Vec3, f64)>,
}

impl Ground<'_> {
    /// Whether two world points are within `distance` of each other, allowing for rounding.
    pub fn is_near(&self, point: Vec3, middle: Vec3, distance: f64) -> bool {
        point.distance(middle) <= distance + EDGE_TOLERANCE * self.floors.frame.cell_size
    }

    /// Leaves in `path` the path from an open floor to the goal. If the search ends early, the path leads to the floor that seemed
    /// nearest to the goal.
    pub fn find_path(
        &self,
        (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        let known = path.known.take().filter(|&(floor, known)| {
            floor == goal.floor && goal.within.is_none() && known.expansions <= max_expansions
        });
        let found = match known {
            Some((_, known)) => Some(known),
            None => self.find_static_path((start, goal), max_expansions, path, watchdog)?,
        };
        if let Some(StaticPath { ending, harm: Harm::None, is_cheapest: true, .. }) = found {
            return Ok(ending);
        }
        if self.surface.portals.is_some() {
            let harm = found.filter(|found| found.ending == Ending::Reached).map(|found| found.harm);
            let repaired = (harm == Some(Harm::Much)).then(|| (path.floors.clone(), path.finder));
            if harm.is_some_and(|harm| harm <= Harm::Little)
                || (self.is_changed()
                    && found.is_some()
                    && self.search_match((start, goal), max_expansions, path, watchdog)?)
            {
                // A detour may cross a tile's side where the search cannot. If it were not kept when it is the cheaper, a
                // character that asks again could be led back to where it is taken, and so to and fro.
                if let Some(repaired) = repaired
                    && self.search_cost_of(&repaired.0) < self.search_cost_of(&path.floors)
                {
                    (path.floors, path.finder) = repaired;
                }
                self.improve_near_goal((start, goal), max_expansions, path, watchdog)?;
                return Ok(Ending::Reached);
            }
        }
        let ending = astar(&StepGraph::new(self, goal), start, max_expansions, &mut path.scratch, watchdog)?;
        self.take_steps(path);
        Ok(ending)
    }

    /// Whether a static path to a floor is free of obstacles, or can be led round them. If so, [`Self::find_path`] takes it up.
    pub fn has_static_path(
        &self,
        (start, floor): (FloorId, FloorId),
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        path.known = None;
        let found = self.find_static_path((start, Goal { floor, within: None }), u32::MAX, path, watchdog)?;
        path.known = found.map(|found| (floor, found));
        Ok(found.is_some_and(|found| found.ending == Ending::Reached && found.harm != Harm::Blocked))
    }

    /// Returns `None` if the surface has no graph that serves this goal, or that finds a path to it.
    fn find_static_path(
        &self,
        ends @ (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Option<StaticPath>, Interrupted> {
        let bare = self.without_match();
        // Where flags have changed tiles the labels do not hold, and the subgoal graph must do without its landmarks.
        let prefers_portals = self.surface.portals.is_some() && self.floors.is_changed();
        let index = self.surface.index.as_ref().filter(|_| goal.within.is_none() && !prefers_portals);
        let is_whole = path.must_be_whole || self.is_changed();
        let ending = match index {
            Some(Index::Labels(labels)) => {
                if !labels.search(&bare, (start, goal.floor), is_whole, &mut path.floors) {
                    return Ok(None);
                }
                (path.finder, path.scratch.expansions) =
                    (if is_whole { Finder::Steps } else { Finder::Sight }, 0);
                watchdog.spend(256 + path.floors.len()).map(|()| Ending::Reached)?
            }
            Some(Index::Subgoals(graph)) => {
                path.finder = Finder::Steps;
                graph.search(
                    &bare,
                    (start, goal.floor),
                    (max_expansions, is_whole),
                    (&mut path.scratch, &mut path.floors),
                    watchdog,
                )?
            }
            None if bare.search_portals((ends, 0), max_expansions, path, watchdog)? => {
                if self.is_changed() && !path.must_be_whole {
                    self.fill_in(&mut path.floors, &mut path.spare);
                }
                Ending::Reached
            }
            None => return Ok(None),
        };
        let expansions = path.scratch.expansions;
        let harm = match self.is_changed() {
            true => self.repair(&mut path.floors, (&mut path.spare, &mut path.scratch), watchdog)?,
            false => Harm::None,
        };
        Ok(Some(StaticPath { ending, harm, is_cheapest: index.is_some(), expansions }))
    }

    /// Searches the portal graph with the match on it, and returns whether it has left a path to the goal. What harms a long path
    /// much is mostly near its ends, so only those tiles are live at first, and the rest of the path is repaired.
    fn search_match(
        &self,
        ends @ (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let is_long = !self.bounds_of(goal).grown(3 * NEAR_THE_GOAL).contains(self.floors.cell(start));
        if is_long && self.search_portals((ends, NEAR_THE_GOAL / 2), max_expansions, path, watchdog)? {
            self.fill_in(&mut path.floors, &mut path.spare);
            if self.repair(&mut path.floors, (&mut path.spare, &mut path.scratch), watchdog)? <= Harm::Little
            {
                return Ok(true);
            }
        }
        let everywhere = self.floors.frame.columns.max(self.floors.frame.rows);
        self.search_portals((ends, everywhere), max_expansions, path, watchdog)
    }

    /// Searches the portal graph, if there is one, and returns whether it has left a path to the goal.
    fn search_portals(
        &self,
        (ends, sight): ((FloorId, Goal), i32),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let Some(graph) = &self.surface.portals else { return Ok(false) };
        with_best_instructions(
            #[inline(always)]
            || {
                let Some(query) = PortalQuery::new(graph, self, ends, sight) else { return Ok(false) };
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
    fn improve_near_goal(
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
        path.scratch.ceiling = Some(cost);
        let ending = astar(&graph, start, max_expansions, &mut path.scratch, watchdog);
        path.scratch.ceiling = None;
        if ending? == Ending::Reached {
            self.take_steps(path);
        }
        Ok(())
    }

    /// Takes the path that the last search of a [`StepGraph`] has found.
    fn take_steps(&self, path: &mut FloorPath) {
        path.floors.clear();
        path.floors.push(PathNode::walked(path.scratch.path()[0]));
        self.push_steps(path.scratch.path(), &mut path.floors);
        path.finder = Finder::Steps;
    }
}
