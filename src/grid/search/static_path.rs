//! Finds the static path: the cheapest path on the compiled grid, without the match's flags and obstacles.
//!
//! Closing cells makes no path cheaper, so if the match leaves that path open, it is still the best. The
//! index finds it in less time than a flood takes to show that there is any path. The one exception is small:
//! half steps through a gap that only the match makes narrow may save a fraction of a step on whole ones.

use super::links::{LinkEdge, LinkEdges};
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::grid::ground::{Changes, Ground};
use crate::grid::index::{Index, IndexQuery};
use crate::grid::narrow::spot::Spot;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::{Ending, Scratch};
use crate::watchdog::{Interrupted, Watchdog};

thread_local! {
    static SCRATCH: ScratchSlot<Scratch> = const { ScratchSlot::new(None) };
}

#[derive(Default)]
pub struct StaticPath {
    /// The path leads from the start through these spots, by diagonal-first walks, half steps and links. It is empty if
    /// there is no path to use.
    pub spots: Vec<Spot>,
    /// Finding the path took this many expansions. A route may use it only if its budget allows as many.
    pub expansions: u32,
}

impl Index {
    /// Runs [`Index::search`] with the processor's best instructions.
    #[inline(never)]
    pub fn find_path(
        &self,
        query: IndexQuery,
        max_expansions: u32,
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
        visit: &mut dyn FnMut(Spot, Spot),
    ) -> Result<Ending, Interrupted> {
        with_best_instructions(
            #[inline(always)]
            || self.search(query, max_expansions, scratch, watchdog, visit),
        )
    }
}

impl Ground<'_> {
    /// Returns the static path to a goal that the start's island leads to. It is empty if the match blocks it, if it is
    /// one diagonal-first walk and there are no links, or if the grid has no index.
    pub fn static_path(
        &self,
        (start, goal): (Spot, Spot),
        link_edges: &LinkEdges,
        watchdog: &mut Watchdog,
    ) -> Result<StaticPath, Interrupted> {
        let query = IndexQuery { open: &self.grid.open, link_edges, start, goal };
        let is_direct =
            |(from, to)| link_edges.all.is_empty() && is_walk_open(&query.open.minus(None), from, to);
        let Some(index) = (self.grid.index.as_ref())
            .filter(|index| index.covers(query) && start != goal)
            .filter(|_| !start.as_centre().zip(goal.as_centre()).is_some_and(is_direct))
        else {
            return Ok(StaticPath::default());
        };
        let compiled = Ground::new(self.grid, self.world, Changes::default());
        let mut spots = Vec::new();
        let mut is_open = true;
        let visit = &mut |from: Spot, to: Spot| {
            // The search took a link unless a walk on the compiled grid was cheaper.
            let is_link = |edge: &LinkEdge| {
                edge.cost <= from.distance(to, self.rules.octile) || !compiled.is_edge_open(from, to)
            };
            is_open = is_open
                && (link_edges.cheapest(from, to).is_some_and(is_link) || self.is_edge_open(from, to));
            spots.extend(is_open.then_some(to));
        };
        let scratch = &mut *ThreadScratch::take(&SCRATCH);
        let ending = index.find_path(query, u32::MAX, scratch, watchdog, visit)?;
        Ok(if is_open && ending == Ending::Reached {
            StaticPath { spots, expansions: scratch.expansions }
        } else {
            StaticPath::default()
        })
    }
}
