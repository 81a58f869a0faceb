//! Finds the static path: the cheapest path on the compiled grid, without the match's flags and obstacles.
//!
//! Closing cells makes no path cheaper, so if the match leaves that path open, it is still the best. The
//! index finds it in less time than a flood takes to show that there is any path. The one exception is small:
//! half steps through a gap that only the match makes narrow may save a fraction of a step on whole ones.

use crate::backend::cpu_dispatch::with_best_instructions;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::{Ending, Scratch};
use crate::watchdog::{Interrupted, Watchdog};

thread_local! {
    static SCRATCH: ScratchSlot<Scratch> = const { ScratchSlot::new(None) };
}

#[derive(Default)]
pub struct StaticPath {
    /// The path leads from the start through these spots, by diagonal-first walks and half steps. It is empty if there is no
    /// path to use.
    pub spots: Vec<Spot>,
    /// Finding the path took this many expansions. A route may use it only if its budget allows as many.
    pub expansions: u32,
}

impl Ground<'_> {
    /// Returns the static path to a goal on the start's island. It is empty if the match blocks it, if it is
    /// one diagonal-first walk, or if the grid has no index.
    pub fn static_path(
        &self,
        start: Spot,
        goal: Spot,
        watchdog: &mut Watchdog,
    ) -> Result<StaticPath, Interrupted> {
        debug_assert_eq!(self.grid.island(start), self.grid.island(goal));
        let compiled = &self.grid.open;
        let is_direct = |(from, to)| is_walk_open(&compiled.minus(None), from, to);
        let Some(index) = (self.grid.index.as_ref())
            .filter(|index| index.covers(start) && index.covers(goal) && start != goal)
            .filter(|_| !start.as_centre().zip(goal.as_centre()).is_some_and(is_direct))
        else {
            return Ok(StaticPath::default());
        };
        let mut spots = Vec::new();
        let mut is_open = true;
        let visit = |from: Spot, to: Spot| {
            is_open = is_open && self.is_edge_open(from, to);
            spots.extend(is_open.then_some(to));
        };
        let scratch = &mut *ThreadScratch::take(&SCRATCH);
        let ending = with_best_instructions(
            #[inline(always)]
            || index.search(compiled, (start, goal), u32::MAX, scratch, watchdog, visit),
        )?;
        Ok(if is_open && ending == Ending::Reached {
            StaticPath { spots, expansions: scratch.expansions }
        } else {
            StaticPath::default()
        })
    }
}
