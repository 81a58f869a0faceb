//! Finds the static path: the cheapest path on the compiled grid, without the match's flags and obstacles.
//!
//! Closing cells makes no path cheaper, so if the match leaves that path open, it is still the best. The
//! index finds it in less time than a flood takes to show that there is any path.

use crate::backend::cpu_dispatch::with_best_instructions;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Cell;
use crate::grid::ground::Ground;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::{Ending, Scratch};
use crate::watchdog::{Interrupted, Watchdog};

thread_local! {
    static SCRATCH: ScratchSlot<Scratch> = const { ScratchSlot::new(None) };
}

#[derive(Default)]
pub struct StaticPath {
    /// The path leads from the start through these cells, by diagonal-first walks. It is empty if there is no
    /// path to use.
    pub cells: Vec<Cell>,
    /// Finding the path took this many expansions. A route may use it only if its budget allows as many.
    pub expansions: u32,
}

impl Ground<'_> {
    /// Returns the static path to a goal on the start's island. It is empty if the match blocks it, if it is
    /// one diagonal-first walk, or if the grid has no index.
    pub fn static_path(
        &self,
        start: Cell,
        goal: Cell,
        watchdog: &mut Watchdog,
    ) -> Result<StaticPath, Interrupted> {
        debug_assert_eq!(self.grid.island(start), self.grid.island(goal));
        let compiled = &self.grid.open;
        let mut cells = Vec::new();
        let mut is_open = true;
        let Some(index) =
            self.grid.index.as_ref().filter(|_| !is_walk_open(&compiled.minus(None), start, goal))
        else {
            return Ok(StaticPath::default());
        };
        let visit = |from, to| {
            is_open = is_open && is_walk_open(&self.open, from, to);
            cells.extend(is_open.then_some(to));
        };
        let scratch = &mut *ThreadScratch::take(&SCRATCH);
        let ending = with_best_instructions(
            #[inline(always)]
            || index.search(compiled, (start, goal), u32::MAX, scratch, watchdog, visit),
        )?;
        Ok(if is_open && ending == Ending::Reached {
            StaticPath { cells, expansions: scratch.expansions }
        } else {
            StaticPath::default()
        })
    }
}
