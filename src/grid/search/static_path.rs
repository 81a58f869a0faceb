//! The cheapest path of the compiled grid, if a match leaves it open.
//!
//! Closing cells makes no path cheaper, so that one is then still the best. The index finds it in less
//! time than it takes to show by flooding that there is any path.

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
    /// Those after the start that it leads through by diagonal-first walks.
    pub cells: Vec<Cell>,
    /// What finding it took. It may be a route's path only if the route's budget allows as many.
    pub expansions: u32,
}

impl Ground<'_> {
    /// `goal` is on the same island. The way is empty if it is blocked now, or is a direct walk, or the grid has no index.
    pub fn static_path(&self, start: Cell, goal: Cell, watchdog: &mut Watchdog) -> Result<StaticPath, Interrupted> {
        let (compiled, mut cells, mut is_open) = (&self.grid.open, Vec::new(), true);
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
