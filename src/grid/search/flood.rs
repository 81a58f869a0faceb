//! A flood fill that takes a whole run of open cells at each step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::links::LinkEdges;
use crate::geom::{Cell, CellBox, Frame};
use crate::grid::bitmap::Bitmap;
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// After a flood of more runs than this, their memory is handed back.
const RUNS_KEPT: usize = 1 << 18;

#[derive(Default)]
pub struct Flood {
    seen: Bitmap,
    runs: Vec<CellBox>,
    /// The runs still to spread from: each one's distance from the target, and its place in `runs`.
    frontier: BinaryHeap<Reverse<(u32, u32)>>,
}

/// What a flood spreads over and toward.
pub struct FloodContext<'a> {
    pub ground: &'a Ground<'a>,
    pub link_edges: &'a LinkEdges,
    /// The nearest run to this goes first, so that two floods that can meet soon do.
    pub target: Cell,
    pub other: &'a Flood,
}

impl Flood {
    /// It must be empty.
    pub fn reshape(&mut self, frame: &Frame) {
        self.seen.reshape(frame.columns, frame.rows);
    }

    pub fn has(&self, cell: Cell) -> bool {
        self.seen.bits().get(cell.x, cell.y)
    }

    pub fn len(&self) -> usize {
        self.runs.len()
    }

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

    /// Takes in the run of an open cell. Returns whether that is new here and the other flood has it.
    #[inline]
    pub fn enter(&mut self, cell: Cell, context: &FloodContext) -> bool {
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
        let (ground, run) = (context.ground, self.runs[index as usize]);
        let (row, mut work, mut has_met) = (run.low.y, 16 + run.columns().len() / 8, false);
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
