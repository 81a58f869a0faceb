//! Runs A* over single steps, with its records in arrays that have an item for each node.
//!
//! This search expands a hundred times as many nodes as the others do, so it has a loop of its own. Its queue is a
//! [`BucketRing`], and it stores a heading in place of each parent.

use std::collections::HashMap;

use super::astar::{NO_ARRIVAL, OFFSETS, StepGraph, is_diagonal};
use super::goal::Goal;
use super::links::LinkEdges;
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::{Cell, Frame};
use crate::grid::bitmap::planes::Cells;
use crate::grid::bitmap::set_bits;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::scene::GROUND;
use crate::search::bucket_ring::BucketRing;
use crate::search::{Cost, Ending};
use crate::watchdog::{Interrupted, Watchdog};

/// After a search that found more nodes than this, all the memory is handed back.
const NODES_KEPT: usize = 1 << 21;
/// Taking a node from the queue costs this much, in a watchdog's units.
const EXPANSION_WORK: usize = 16;
/// Expansions are charged to the budget and to the watchdog this many at a time.
const EXPANSIONS_AT_ONCE: u32 = 64;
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

/// This gives each spot its place in the arrays. The centres come first, row after row.
#[derive(Clone, Copy)]
pub struct Layout {
    /// This is a little over the width, and no power of two. Otherwise a column would map to one set of the cache.
    pub stride: usize,
    centres: usize,
}

impl Layout {
    pub fn new(frame: &Frame) -> Self {
        let stride = (frame.columns as usize).next_multiple_of(16) + 8;
        Self { stride, centres: stride * frame.rows as usize }
    }

    /// Returns a number that every slot is below.
    pub fn slots(self, ground: &Ground) -> usize {
        self.centres * if ground.may_be_narrow() { 4 } else { 1 }
    }

    #[inline(always)]
    pub fn slot(self, spot: Spot) -> usize {
        let centre = spot.cell().y as usize * self.stride + spot.cell().x as usize;
        if spot.is_centre() {
            centre
        } else {
            centre + self.centres * (!spot.x & 1 | (!spot.y & 1) << 1) as usize
        }
    }

    #[inline(always)]
    pub fn spot(self, slot: usize) -> Spot {
        let (kind, index) =
            if slot < self.centres { (0, slot) } else { ((slot / self.centres) as i32, slot % self.centres) };
        // Division is quicker in 32 bits, which hold every slot.
        let (index, stride) = (index as u32, self.stride as u32);
        Spot::centre_of(Cell::new((index % stride) as i32, (index / stride) as i32))
            .offset(-(kind & 1), -(kind >> 1))
    }
}

/// A thread reuses this memory from one search to the next.
#[derive(Default)]
pub struct CellSearch {
    /// Each spot has its cost so far with all the bits flipped, so that untouched memory means not found.
    flipped_costs: Vec<Cost>,
    /// Each spot that has been found has the index in [`OFFSETS`] of the step into it, or [`NO_ARRIVAL`].
    arrivals: Vec<u8>,
    /// This holds the parents of the slots that a half step, a jump or a link leads to.
    parents: HashMap<usize, Spot>,
    /// These are the slots that have a cost.
    found: Vec<u32>,
    /// Each item is a spot with its cost when it was queued.
    open: BucketRing<(Spot, Cost)>,
    /// This is the last search's path, from its start.
    pub path: Vec<Spot>,
}

impl CellSearch {
    /// Leaves in `path` the cheapest path to the goal, or failing that a path to the spot with the lowest heuristic.
    pub fn run(&mut self, query: &CellQuery, watchdog: &mut Watchdog) -> Result<Ending, Interrupted> {
        let layout = Layout::new(query.ground.frame);
        let slots = layout.slots(query.ground);
        if self.flipped_costs.len() < slots {
            // Fresh zeroed pages cost nothing until they are touched.
            (self.flipped_costs, self.arrivals) = (vec![0; slots], vec![0; slots]);
        }
        let graph = &StepGraph::new(query.ground, query.link_edges, query.goal);
        let Self { flipped_costs, arrivals, parents, found, open, .. } = self;
        let records = Records {
            flipped_costs: &mut flipped_costs[..slots],
            arrivals: &mut arrivals[..slots],
            found,
            open,
        };
        let result = with_best_instructions(
            #[inline(always)]
            || search(query, graph, records, parents, watchdog),
        );
        let result = result.map(|(ending, goal)| {
            // A search that has a ceiling is asked only for a whole path.
            let found = self
                .found
                .iter()
                .map(|&slot| layout.spot(slot as usize))
                .take_while(|_| query.ceiling == Cost::MAX);
            let score = |&spot: &Spot| (graph.heuristic.from(spot), !self.flipped_costs[layout.slot(spot)]);
            let end = goal.or_else(|| found.min_by_key(score));
            self.trace(query.start, end.unwrap_or(query.start), layout);
            ending
        });
        if self.found.len() > NODES_KEPT {
            *self = Self { path: std::mem::take(&mut self.path), ..Self::default() };
        }
        self.found.drain(..).for_each(|slot| self.flipped_costs[slot as usize] = 0);
        self.parents.clear();
        result
    }

    fn trace(&mut self, start: Spot, mut at: Spot, layout: Layout) {
        self.path.clear();
        self.path.push(at);
        while at != start {
            at = match self.arrivals[layout.slot(at)] {
                NO_ARRIVAL => self.parents[&layout.slot(at)],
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

/// These are the parts of a [`CellSearch`] that every step writes to.
struct Records<'a> {
    flipped_costs: &'a mut [Cost],
    arrivals: &'a mut [u8],
    found: &'a mut Vec<u32>,
    open: &'a mut BucketRing<(Spot, Cost)>,
}

impl Records<'_> {
    /// Queues a spot unless it has been reached as cheaply already, and returns whether it did.
    #[inline(always)]
    fn offer(
        &mut self,
        (slot, spot): (usize, Spot),
        (cost, arrival): (Cost, u8),
        heuristic: impl FnOnce() -> Cost,
    ) -> bool {
        let known = &mut self.flipped_costs[slot];
        if !cost <= *known {
            return false;
        }
        if std::mem::replace(known, !cost) == 0 {
            self.found.push(slot as u32);
        }
        self.arrivals[slot] = arrival;
        self.open.push(cost.saturating_add(heuristic()), (spot, cost));
        true
    }
}

/// Returns how the search ended, with the spot of the goal if it got there.
#[inline(always)]
fn search(
    query: &CellQuery,
    graph: &StepGraph,
    records: Records,
    parents: &mut HashMap<usize, Spot>,
    watchdog: &mut Watchdog,
) -> Result<(Ending, Option<Spot>), Interrupted> {
    // With one length for both arrays, one test of bounds serves both.
    let mut records = Records { arrivals: &mut records.arrivals[..records.flipped_costs.len()], ..records };
    let CellQuery { ground, link_edges, unmarked, start, goal, .. } = *query;
    let layout = Layout::new(ground.frame);
    let only_steps = link_edges.all.is_empty() && ground.rules.jump.is_none() && unmarked.is_none();
    let (terrain, step_costs, width) =
        (&ground.grid.terrain[..], &ground.rules.terrain_step_costs, ground.frame.columns as isize);
    records.open.restart(graph.heuristic.from(start));
    if records.open.least_key() > query.ceiling {
        return Ok((Ending::NoWay, None));
    }
    records.offer((layout.slot(start), start), (0, NO_ARRIVAL), || 0);
    let (mut budget, mut granted, mut best) = (query.max_expansions, 0, None);
    loop {
        let Some((spot, cost)) = records.open.pop() else {
            if let Some((cost, spot)) = best {
                return Ok((
                    if cost == OVERFLOW { Ending::CostOverflow } else { Ending::Reached },
                    Some(spot),
                ));
            }
            if !records.open.advance() || records.open.least_key() > query.ceiling {
                return Ok((Ending::NoWay, None));
            }
            continue;
        };
        let slot = layout.slot(spot);
        // A spot that was offered again leaves its costlier items in the queue. Once a goal is found, only the rest of its
        // bucket can hold a cheaper way.
        if records.flipped_costs[slot] != !cost
            || best.is_some_and(|(least, _)| cost.saturating_add(graph.heuristic.from(spot)) >= least)
        {
            continue;
        }
        if (goal.spots.low.x..=goal.spots.high.x).contains(&spot.x) && goal.holds(spot, ground) {
            best = Some((cost, spot));
            continue;
        }
        if granted == 0 {
            granted = budget.min(EXPANSIONS_AT_ONCE);
            budget -= granted;
            watchdog.spend(granted as usize * EXPANSION_WORK)?;
            if granted == 0 {
                return Ok(
                    best.map_or((Ending::OutOfExpansions, None), |(_, spot)| (Ending::Reached, Some(spot)))
                );
            }
        }
        granted -= 1;
        let (steps, is_marked) =
            spot.as_centre().map_or((0, false), |cell| graph.steps.from(cell, records.arrivals[slot]));
        let may_hop = || {
            spot.as_centre()
                .is_none_or(|cell| graph.may_hop(cell) || unmarked.is_some_and(|cells| !cells.is_open(cell)))
        };
        if is_marked || (!only_steps && may_hop()) {
            let Records { flipped_costs, arrivals, found, open } = &mut records;
            let records = Records { flipped_costs, arrivals, found, open };
            watchdog.spend(offer_any_moves(query, graph, (spot, cost, steps), records, parents))?;
            continue;
        }
        let (cell, index) = (spot.cell(), ground.frame.index(spot.cell()));
        // Each heading is written out, so that its offsets are constants.
        macro_rules! offer_steps {
            ($($position:literal)+) => {$(
                if steps >> $position & 1 == 1 {
                    let (dx, dy) = OFFSETS[$position];
                    let own = terrain.get(index.wrapping_add_signed(dy as isize * width + dx as isize)).map_or(GROUND, |&own| own);
                    let step = step_costs[usize::from(own)][usize::from(is_diagonal($position))];
                    records.offer(
                        (slot.wrapping_add_signed(dy as isize * layout.stride as isize + dx as isize), spot.offset(2 * dx, 2 * dy)),
                        (cost + step.min(OVERFLOW - cost), $position),
                        #[inline(always)]
                        || graph.heuristic.at_centre(cell.offset(dx, dy)),
                    );
                }
            )+};
        }
        if steps & 0o7 != 0 {
            offer_steps!(0 1 2);
        }
        offer_steps!(3 5);
        if steps & 0o700 != 0 {
            offer_steps!(6 7 8);
        }
    }
}

/// Offers some steps, and the jumps, links and half steps, from a spot that has been reached at a cost. Returns the work done.
#[inline(never)]
fn offer_any_moves(
    query: &CellQuery,
    graph: &StepGraph,
    (from, so_far, steps): (Spot, Cost, u16),
    mut records: Records,
    parents: &mut HashMap<usize, Spot>,
) -> usize {
    let (ground, layout, mut work) = (query.ground, Layout::new(query.ground.frame), 0);
    let mut offer = |to: Spot, cost: Cost, arrival: u8| {
        let cost = so_far.saturating_add(cost).min(OVERFLOW);
        if records.offer((layout.slot(to), to), (cost, arrival), || graph.heuristic.from(to))
            && arrival == NO_ARRIVAL
        {
            parents.insert(layout.slot(to), from);
        }
    };
    for position in set_bits(steps.into()) {
        let to = from.offset(2 * OFFSETS[position].0, 2 * OFFSETS[position].1);
        offer(to, ground.step_cost(to.cell(), is_diagonal(position)), position as u8);
    }
    for &(to, cost) in &graph.jumps_and_links(from, &mut work) {
        offer(to, cost, NO_ARRIVAL);
    }
    if query.unmarked.is_some_and(|cells| !from.is_centre() || !cells.is_open(from.cell())) {
        work += ground.lattice().work();
        for to in ground.lattice().half_steps(from) {
            offer(to, ground.half_step_cost(from, to, Some(ground.factor_at(to))), NO_ARRIVAL);
        }
    }
    work
}
