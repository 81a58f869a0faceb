//! Finds a path of floors.
//!
//! `reach` first decides whether the goal can be reached at all, so that no search has to exhaust an island. Where obstacles
//! may be in the way, it floods the graph in `coarse`. `Ground::find_path` then tries, in this order:
//!
//! 1. a *static* path, which knows nothing of obstacles, and which `repair` leads round them. On ground of one cost it comes from
//!    the labels of `visibility` or from `subgoal_graph`, and is then the cheapest. Otherwise it comes from `portals`, if the profile
//!    has the `fast` search. That keeps a path whose detours add little, unless the start is at a `watershed`;
//! 2. the fast search again, with single steps in the tiles that the match has changed;
//! 3. A* (Hart, Nilsson and Raphael, 1968) over single `steps`.
//!
//! If the goal is a small `disc` on ground of one cost, the static path leads to its cheapest centre.
//! Every search also takes the jumps, passages and authored links of `links`. `node_graph` lends the moves of the exact search
//! to the searches with many ends.

pub mod coarse;
mod disc;
mod fast;
pub mod links;
pub mod node_graph;
pub mod portals;
pub mod reach;
pub mod repair;
pub mod steps;
pub mod subgoal_graph;
mod subgoal_scan;
pub mod visibility;
mod watershed;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::{EDGE_TOLERANCE, Vec3};
use crate::search::{Cost, Ending, Scratch, astar};
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::watchdog::{Interrupted, Watchdog};
use links::OffMeshLink;
use repair::Harm;
use steps::StepGraph;

thread_local! {
    static FLOOR_PATHS: ScratchSlot<FloorPath> = const { ScratchSlot::new(None) };
    static SECOND_PATHS: ScratchSlot<FloorPath> = const { ScratchSlot::new(None) };
}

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
    /// The path lists only corners.
    Labels,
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

    /// Borrows this thread's memory for a search beside those.
    fn take_second() -> ThreadScratch<Self> {
        ThreadScratch::take(&SECOND_PATHS)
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
        match found {
            // A match only adds cost, so the cheapest static path is still the cheapest if its detours add nothing.
            Some(StaticPath { ending, harm: Harm::Little(0), is_cheapest: true, .. }) => Ok(ending),
            Some(found) if self.surface.portals.is_some() => {
                self.finish_fast_path(((start, goal), found), max_expansions, path, watchdog)
            }
            _ => self.search_steps((start, goal), max_expansions, path, watchdog),
        }
    }

    /// Runs the exact search.
    fn search_steps(
        &self,
        (start, goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        self.search_graph((&StepGraph::new(self, goal), start), (max_expansions, None), path, watchdog)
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
        (start, mut goal): (FloorId, Goal),
        max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Option<StaticPath>, Interrupted> {
        if let Some(disc) = self.small_disc(goal) {
            let Some(floor) = self.entry_to_disc((start, goal, disc), max_expansions, path, watchdog)? else {
                return Ok(None);
            };
            goal = Goal { floor, within: None };
        }
        let bare = self.is_changed().then(|| self.without_match());
        let bare = bare.as_ref().unwrap_or(self);
        let graph = self.surface.graph.as_ref().filter(|_| goal.within.is_none());
        let labels = self.surface.labels.as_ref().filter(|_| graph.is_some() && !self.floors.is_changed());
        let is_whole = path.must_be_whole || self.is_changed();
        let is_labelled = labels
            .is_some_and(|(labels, _)| labels.search(bare, (start, goal.floor), is_whole, &mut path.floors));
        let ending = if is_labelled {
            (path.finder, path.scratch.expansions) =
                (if is_whole { Finder::Steps } else { Finder::Labels }, 0);
            watchdog.spend(256 + path.floors.len()).map(|()| Ending::Reached)?
        } else if let Some(graph) = graph {
            path.finder = Finder::Steps;
            let memory = (&mut path.scratch, &mut path.floors);
            graph.search(bare, (start, goal.floor), (max_expansions, is_whole), memory, watchdog)?
        } else if bare.search_portals((start, goal), max_expansions, path, watchdog)? {
            if self.is_changed() && !path.must_be_whole {
                self.fill_in(&mut path.floors, &mut path.spare);
            }
            Ending::Reached
        } else {
            return Ok(None);
        };
        let expansions = path.scratch.expansions;
        let harm = match self.is_changed() {
            true => self.repair(path, graph.is_some(), watchdog)?,
            false => Harm::Little(0),
        };
        Ok(Some(StaticPath { ending, harm, is_cheapest: graph.is_some(), expansions }))
    }

    /// Leaves in `path` what A* finds over a graph of steps. With a ceiling, it leaves the path as it was unless it reaches the goal
    /// for no more than that.
    #[inline(never)]
    fn search_graph(
        &self,
        (graph, start): (&StepGraph, FloorId),
        (max_expansions, ceiling): (u32, Option<Cost>),
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        path.scratch.ceiling = ceiling;
        let ending = astar(graph, start, max_expansions, &mut path.scratch, watchdog);
        path.scratch.ceiling = None;
        if ending? == Ending::Reached || ceiling.is_none() {
            path.floors.clear();
            path.floors.push(PathNode::walked(start));
            self.push_steps(path.scratch.path(), &mut path.floors);
            path.finder = Finder::Steps;
        }
        ending
    }
}
