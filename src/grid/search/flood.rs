//! A scanline flood fill, which takes a whole run of open cells at each step, and follows links, jumps
//! and half steps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::links::LinkEdges;
use crate::geom::{Cell, CellBox};
use crate::grid::bitmap::Bitmap;
use crate::grid::bitmap::planes::Cells;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::watchdog::{Interrupted, Watchdog};

/// After a flood, memory for more runs than this is freed.
const RUNS_KEPT: usize = 1 << 18;

/// A run is the spots of one row from `first` to `last`: a run of open cells, or one node that is no centre.
#[derive(Clone, Copy)]
struct Run {
    first: Spot,
    last: Spot,
}

#[derive(Default)]
pub struct Flood {
    seen: Bitmap,
    /// This has a bit for each spot, of which those that are no centres are used.
    seen_spots: Bitmap,
    /// These are the runs that have been seen, in the order in which they were found.
    runs: Vec<Run>,
    /// The flood has yet to spread from these runs. Each is its Manhattan distance from the target and its
    /// index in `runs`.
    frontier: BinaryHeap<Reverse<(u32, u32)>>,
}

/// This says what a flood spreads over, and what it spreads toward.
pub struct FloodContext<'a> {
    pub ground: &'a Ground<'a>,
    pub link_edges: &'a LinkEdges,
    /// No half step starts from these cells. It is `None` if there is no narrow place.
    pub unmarked: Option<&'a Cells<'a>>,
    /// The run nearest to this cell spreads first, so that two floods that can meet do so soon.
    pub target: Cell,
    /// This is the flood that comes from the other end.
    pub other: &'a Flood,
}

impl Flood {
    /// Gives an empty flood the ground's size.
    pub fn reshape(&mut self, ground: &Ground) {
        debug_assert!(self.runs.is_empty());
        let frame = ground.frame;
        self.seen.reshape(frame.columns, frame.rows);
        if ground.may_be_narrow() {
            self.seen_spots.reshape(2 * frame.columns, 2 * frame.rows);
        }
    }

    #[inline]
    pub fn has(&self, spot: Spot) -> bool {
        match spot.as_centre() {
            Some(cell) => self.seen.bits().get(cell.x, cell.y),
            None => self.seen_spots.bits().get(spot.x, spot.y),
        }
    }

    #[inline]
    fn set_seen(&mut self, Run { first, last }: Run, is_seen: bool) {
        match first.as_centre() {
            Some(cell) => self.seen.fill(cell.y, cell.x..last.cell().x + 1, is_seen),
            None => self.seen_spots.fill(first.y, first.x..first.x + 1, is_seen),
        }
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
        (kept..self.runs.len()).for_each(|index| self.set_seen(self.runs[index], false));
        self.runs.truncate(kept);
        self.runs.shrink_to(RUNS_KEPT);
        self.frontier.clear();
        self.frontier.shrink_to(RUNS_KEPT);
    }

    /// Adds the run of a node. Returns whether the node is new to this flood and the other flood has it.
    #[inline]
    pub fn enter(&mut self, spot: Spot, context: &FloodContext) -> bool {
        if self.has(spot) {
            return false;
        }
        let open = &context.ground.open;
        debug_assert!(spot.as_centre().is_none_or(|cell| open.is_open(cell)));
        let end = |dx: i32| {
            spot.offset(spot.as_centre().map_or(0, |cell| 2 * dx * open.rows.ones_after(cell, dx)), 0)
        };
        let run = Run { first: end(-1), last: end(1) };
        let nearest = CellBox { low: run.first.cell(), high: run.last.cell() }.nearest_to(context.target);
        let distance = nearest.x.abs_diff(context.target.x) + nearest.y.abs_diff(context.target.y);
        self.frontier.push(Reverse((distance, self.runs.len() as u32)));
        self.runs.push(run);
        self.set_seen(run, true);
        context.other.has(spot)
    }

    /// Spreads from one run. Returns whether it met the other flood.
    pub fn spread(&mut self, context: &FloodContext, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let Some(Reverse((_, index))) = self.frontier.pop() else { return Ok(false) };
        let ground = context.ground;
        let Run { first, last } = self.runs[index as usize];
        let run = CellBox { low: first.cell(), high: last.cell() };
        let row = run.low.y;
        let mut work = 16 + run.columns().len() / 8;
        let mut has_met = false;
        let mut enter = |spot: Spot| has_met |= self.enter(spot, context);
        context.link_edges.leaving_all(first..last.offset(1, 0)).iter().for_each(|edge| enter(edge.to.spot));
        let lattice = ground.lattice();
        if !first.is_centre() {
            lattice.half_steps(first).for_each(enter);
            return watchdog.spend(lattice.work()).map(|()| has_met);
        }
        if let Some(unmarked) = context.unmarked {
            for x in unmarked.rows.runs(row, run.columns(), false).flatten() {
                work += lattice.work();
                lattice.half_steps(Spot::centre_of(Cell::new(x, row))).for_each(&mut enter);
            }
        }
        let mut enter = |cell: Cell| enter(Spot::centre_of(cell));
        for beside in [row - 1, row + 1] {
            ground
                .open
                .rows
                .runs(beside, run.columns(), true)
                .for_each(|open| enter(Cell::new(open.start, beside)));
        }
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
