//! A scanline flood fill, which takes a whole run of open cells at each step, and follows links and jumps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::links::LinkEdges;
use crate::geom::{Cell, CellBox, Frame};
use crate::grid::bitmap::Bitmap;
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// After a flood, memory for more runs than this is freed.
const RUNS_KEPT: usize = 1 << 18;

#[derive(Default)]
pub struct Flood {
    seen: Bitmap,
    /// These are the runs in `seen`, in the order in which they were found.
    runs: Vec<CellBox>,
    /// The flood has yet to spread from these runs. Each is its Manhattan distance from the target and its
    /// index in `runs`.
    frontier: BinaryHeap<Reverse<(u32, u32)>>,
}

/// This says what a flood spreads over, and what it spreads toward.
pub struct FloodContext<'a> {
    pub ground: &'a Ground<'a>,
    pub link_edges: &'a LinkEdges,
    /// The run nearest to this cell spreads first, so that two floods that can meet do so soon.
    pub target: Cell,
    /// This is the flood that comes from the other end.
    pub other: &'a Flood,
}

impl Flood {
    /// Gives an empty flood the frame's size.
    pub fn reshape(&mut self, frame: &Frame) {
        debug_assert!(self.runs.is_empty());
        self.seen.reshape(frame.columns, frame.rows);
    }

    pub fn has(&self, cell: Cell) -> bool {
        self.seen.bits().get(cell.x, cell.y)
    }

    /// Returns the number of runs that the flood has found.
    pub fn len(&self) -> usize {
        self.runs.len()
    }

    /// Whether no run is left to spread from.
    pub fn is_exhausted(&self) -> bool {
        self.frontier.is_empty()
    }

    /// Forgets all but the first `kept` runs, and spreads no further.
    pub fn truncate(&mut self, kept: usize) {
        self.runs.drain(kept..).for_each(|run| self.seen.fill_box(run, false));
        self.runs.shrink_to(RUNS_KEPT);
        self.frontier.clear();
        self.frontier.shrink_to(RUNS_KEPT);
    }

    /// Adds the run of an open cell. Returns whether the cell is new to this flood and the other flood has
    /// it.
    #[inline]
    pub fn enter(&mut self, cell: Cell, context: &FloodContext) -> bool {
        debug_assert!(context.ground.open.is_open(cell));
        if self.has(cell) {
            return false;
        }
        let rows = &context.ground.open.rows;
        let run =
            CellBox::run(cell.y, cell.x - rows.ones_after(cell, -1)..cell.x + 1 + rows.ones_after(cell, 1));
        let nearest = run.nearest_to(context.target);
        let distance = nearest.x.abs_diff(context.target.x) + nearest.y.abs_diff(context.target.y);
        self.frontier.push(Reverse((distance, self.runs.len() as u32)));
        self.runs.push(run);
        self.seen.fill_box(run, true);
        context.other.has(cell)
    }

    /// Spreads from one run. Returns whether it met the other flood.
    pub fn spread(&mut self, context: &FloodContext, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let Some(Reverse((_, index))) = self.frontier.pop() else { return Ok(false) };
        let ground = context.ground;
        let run = self.runs[index as usize];
        let row = run.low.y;
        let mut work = 16 + run.columns().len() / 8;
        let mut has_met = false;
        let mut enter = |cell: Cell| has_met |= self.enter(cell, context);
        for beside in [row - 1, row + 1] {
            ground
                .open
                .rows
                .runs(beside, run.columns(), true)
                .for_each(|open| enter(Cell::new(open.start, beside)));
        }
        context.link_edges.leaving_run(row, run.columns()).iter().for_each(|edge| enter(edge.to.cell));
        if ground.rules.jump.is_some() {
            let take_offs = |dy: i32| {
                ground
                    .open
                    .rows
                    .runs(row + dy, run.columns(), false)
                    .flatten()
                    .map(move |x| (Cell::new(x, row), 0, dy))
            };
            for (from, dx, dy) in
                [(run.low, -1, 0), (run.high, 1, 0)].into_iter().chain(take_offs(-1)).chain(take_offs(1))
            {
                ground.jump(from, dx, dy, &mut work).into_iter().for_each(&mut enter);
            }
        }
        watchdog.spend(work)?;
        Ok(has_met)
    }
}
