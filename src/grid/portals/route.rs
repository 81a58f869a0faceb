//! Drives the fast search: searches, repairs, and searches again with more live tiles until a path holds.

use super::graph::PortalSearchGraph;
use super::repair::{Harm, Repairer};
use super::straighten::Straightener;
use super::tile_states::{TileStates, is_changed};
use super::watershed::direction_of;
use super::{HAS_LINK, Portals};
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::{CellBox, Vec2};
use crate::grid::ground::Ground;
use crate::grid::narrow::marks::NarrowMarks;
use crate::grid::narrow::spot::Spot;
use crate::grid::path::legs::Legs;
use crate::grid::search::astar::StepGraph;
use crate::grid::search::goal::Goal;
use crate::grid::search::links::LinkEdges;
use crate::grid::search::steps::{Step, total_cost};
use crate::search::{Cost, Ending, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};

/// After this many paths have failed, every tile that the match has drawn on becomes live.
const MOST_FAILURES: u32 = 3;

/// If more tiles than this are live, and over a quarter of them all, the exact search is the quicker.
const FEW_TILES: usize = 128;

/// These are the ground and the start of a fast search.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub portals: &'a Portals,
    pub ground: &'a Ground<'a>,
    pub link_edges: &'a LinkEdges,
    pub start: Spot,
}

impl Query<'_> {
    /// Returns the most steps that a path may have for the exact search to check it. A detour to a portal takes more
    /// four-way steps than eight-way ones.
    pub fn checked_steps(&self) -> usize {
        if self.ground.rules.four_way { 160 } else { 80 }
    }
}

/// How one search and its repairs ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    Found,
    /// There is no path yet, and the tiles are ready for another search.
    Unfinished,
    OutOfExpansions,
    /// The graph has no path, or is of no use in this match.
    NoWay,
}

/// A fast search keeps what it has learnt of one goal, so that deciding whether that can be reached is not wasted.
#[derive(Default)]
pub struct FastSearch {
    /// This is the goal if it is one spot, with how the last attempt at it ended.
    last: Option<(Spot, Attempt)>,
    failures: u32,
    /// This is the direction in which the first path to that goal set off.
    first_direction: Vec2,
    /// All the searches for that goal have expanded this many nodes.
    pub expansions: u32,
    states: TileStates,
    steps: Vec<Step>,
    /// These are the only links that could be on a cheaper path than the one found. It is `None` if that is not known.
    pub promising_links: Option<LinkEdges>,
    /// Whether a cheaper path than the one found might take one of the [costly hops](super::costly_hops).
    pub may_be_mispriced: bool,
    scratch: Scratch,
    repairer: Repairer,
    straightener: Straightener,
}

impl FastSearch {
    /// Forgets the last query.
    pub fn reset(&mut self) {
        self.last = None;
    }

    /// Tries once, within `max_expansions`, to find a path to a spot. It returns false if it does not, and at once if it has
    /// been asked before, since a query that has met a cut-off goal is better served by a flood.
    pub fn finds_quickly(
        &mut self,
        query: Query,
        goal: Spot,
        max_expansions: u32,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        if self.last.is_some() {
            return Ok(false);
        }
        self.begin(query, &Goal::at(goal), watchdog)?;
        let attempt = self.attempt(query, &Goal::at(goal), max_expansions, watchdog)?;
        self.last = Some((goal, attempt));
        Ok(attempt == Attempt::Found)
    }

    /// Adds a path to `legs`, and returns its number of steps and its cost. It returns `None` if it finds none within
    /// `max_expansions`.
    pub fn find(
        &mut self,
        query: Query,
        goal: &Goal,
        max_expansions: u32,
        legs: &mut Legs,
        watchdog: &mut Watchdog,
    ) -> Result<Option<(usize, Cost)>, Interrupted> {
        let mut attempt = match self.last.take() {
            Some((spot, attempt))
                if goal.only_spot() == Some(spot) && attempt != Attempt::OutOfExpansions =>
            {
                attempt
            }
            _ => self.begin(query, goal, watchdog).map(|()| Attempt::Unfinished)?,
        };
        while attempt == Attempt::Unfinished {
            attempt = self.attempt(query, goal, max_expansions, watchdog)?;
        }
        if attempt != Attempt::Found || self.expansions > max_expansions {
            return Ok(None);
        }
        self.straightener.straighten(query.ground, &mut self.steps, &mut self.scratch, watchdog)?;
        if goal.only_spot().is_none()
            && let Some(last) = self.steps.iter().position(|step| goal.holds(step.to, query.ground))
        {
            self.steps.truncate(last + 1);
        }
        legs.push_path(query.ground, query.link_edges, &self.steps);
        Ok(Some((self.steps.len() - 1, total_cost(&self.steps))))
    }

    /// Sets the tiles' states from the doors, and makes live those in which the compiled ways cannot serve.
    fn begin(&mut self, query: Query, goal: &Goal, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let Query { portals, ground, link_edges, start } = query;
        let tiles = portals.tiles;
        (self.failures, self.expansions) = (0, 0);
        let mut work = self.states.reset(portals, ground);
        let is_node =
            |spot: Spot| portals.tile_node(self.states.form_of(tiles.last_of(spot), portals), spot).is_some();
        let ends = [Some(start), goal.only_spot()].map(|end| end.filter(|&end| !is_node(end)));
        let mut add =
            |tiles: &mut dyn Iterator<Item = _>| work += self.states.make_live(tiles, portals, ground);
        let has_portal = |end: Spot| {
            portals.portal_at(end).is_some_and(|portal| portals.flags[portal as usize] & HAS_LINK != 0)
        };
        let entries = link_edges.all.iter().map(|edge| edge.from.spot).filter(|&entry| !has_portal(entry));
        let exits = link_edges.all.iter().map(|edge| edge.to.spot).filter(|exit| !exit.is_centre());
        for end in ends.into_iter().flatten().chain(entries).chain(exits) {
            add(&mut tiles.of(end));
        }
        match goal.only_spot() {
            Some(goal) => add(&mut tiles.shared(start, goal).into_iter()),
            None => add(&mut tiles.meeting(goal.spots).filter(|&tile| goal.has_rim_in(tiles.cells(tile)))),
        }
        watchdog.spend(work)
    }

    /// Searches once, and repairs the path.
    fn attempt(
        &mut self,
        query: Query,
        goal: &Goal,
        max_expansions: u32,
        watchdog: &mut Watchdog,
    ) -> Result<Attempt, Interrupted> {
        let Query { portals, ground, link_edges, start } = query;
        if self.states.live().len() > FEW_TILES.max(portals.tiles.count() as usize / 4) {
            return Ok(Attempt::NoWay);
        }
        let is_live = |cells: CellBox| {
            portals.tiles.meeting_cells(cells).any(|tile| self.states.live_index(tile).is_some())
        };
        let marks = if self.states.live().is_empty() {
            None
        } else {
            ground.narrow_marks_where(&is_live, watchdog)?
        };
        let unmarked = marks.as_ref().map(NarrowMarks::unmarked);
        let no_links = LinkEdges::default();
        let step_graph = StepGraph::new(ground, &no_links, goal);
        let budget = max_expansions.saturating_sub(self.expansions);
        let is_changed = ground.changes.closed.is_some() || ground.may_cost_more_than_portals();
        let attempt = with_best_instructions(
            #[inline(always)]
            || {
                let graph = PortalSearchGraph::new(
                    portals,
                    (ground, link_edges),
                    goal,
                    &self.states,
                    (&step_graph, unmarked.as_ref()),
                );
                let ending = astar(&graph, graph.node_of(start), budget, &mut self.scratch, watchdog)?;
                self.expansions += self.scratch.expansions;
                match ending {
                    Ending::Reached => graph.list_steps(self.scratch.path(), &mut self.steps),
                    Ending::OutOfExpansions => return Ok(Attempt::OutOfExpansions),
                    Ending::NoWay | Ending::CostOverflow => return Ok(Attempt::NoWay),
                }
                let cost = total_cost(&self.steps);
                self.may_be_mispriced = graph.may_take_a_costly_hop(start, &self.scratch, cost);
                let is_short = self.steps.len() <= query.checked_steps() * 5 / 4;
                self.promising_links = (is_short && !self.may_be_mispriced && !link_edges.all.is_empty())
                    .then(|| graph.promising_links(start, &self.scratch, cost.saturating_add(cost / 8)));
                if self.failures == 0 {
                    self.first_direction = direction_of(&self.steps);
                } else if self.failures < MOST_FAILURES
                    && direction_of(&self.steps).dot(self.first_direction) < 0.0
                {
                    // The start is at a watershed. Its neighbours must choose with the same live tiles, whichever way failed first.
                    self.failures = MOST_FAILURES - 1;
                    return Ok(Attempt::Unfinished);
                }
                let holds = !is_changed
                    || match self.repairer.repair(ground, &mut self.steps, &mut self.scratch, watchdog)? {
                        Harm::None => true,
                        Harm::Little => !graph.may_have_rival(&self.steps, &mut self.scratch, watchdog)?,
                        Harm::Much => false,
                    };
                Ok(if holds { Attempt::Found } else { Attempt::Unfinished })
            },
        )?;
        if attempt == Attempt::Unfinished { self.learn_from_failure(query, watchdog) } else { Ok(attempt) }
    }

    /// Makes live the tiles in which the last path failed.
    fn learn_from_failure(&mut self, query: Query, watchdog: &mut Watchdog) -> Result<Attempt, Interrupted> {
        let Query { portals, ground, .. } = query;
        let before = self.states.live().len();
        let mut failed = self.repairer.spoilt.iter().flat_map(|&spots| portals.tiles.meeting(spots));
        let mut work = self.states.make_live(&mut failed, portals, ground);
        self.failures += 1;
        if self.failures == MOST_FAILURES {
            let stamps = ground.changes.stamps.iter().map(|&(cells, _)| cells);
            for cells in stamps.filter(|cells| is_changed(CellBox::of(cells.low), portals, ground)) {
                let mut tiles = portals.tiles.meeting_cells(cells.grown(ground.clearance.margin()));
                work += self.states.make_live(&mut tiles, portals, ground);
            }
        }
        watchdog.spend(work)?;
        let is_worth_another = self.states.live().len() > before || self.failures == MOST_FAILURES;
        Ok(if is_worth_another { Attempt::Unfinished } else { Attempt::NoWay })
    }
}
