//! Marks the cells whose centre is at a corner of a narrow square. Only from those can a half step start.

use std::cell::{Ref, RefCell};

use super::lattice::Lattice;
use super::spot::Spot;
use crate::geom::{CellBox, Frame};
use crate::grid::bitmap::Bitmap;
use crate::grid::bitmap::planes::{Cells, Planes};
use crate::grid::build::clearance::SPOTS_AT_ONCE;
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// After a request, memory for more boxes than this is freed.
const BOXES_KEPT: usize = 1 << 16;

/// These are the narrow places of a whole grid.
#[derive(Debug)]
pub struct NarrowPlaces {
    /// A cell is set here unless it is marked.
    pub unmarked: Planes,
    /// This has a bit for each spot, set for the nodes that are no centres. It is `None` if no cell is marked.
    pub nodes: Option<Bitmap>,
}

impl NarrowPlaces {
    /// Marks a grid's narrow places. It also returns their nodes that are no centres, in order.
    pub fn find(
        lattice: &Lattice,
        frame: &Frame,
        watchdog: &mut Watchdog,
    ) -> Result<(Self, Vec<Spot>), Interrupted> {
        let mut unmarked = Bitmap::new(frame.columns, frame.rows);
        unmarked.fill_box(frame.all_cells(), true);
        // This bitmap is twice as fine as the grid, and sorts the spots without a list of all the repeats.
        let mut near = Bitmap::new(2 * frame.columns, 2 * frame.rows);
        let mut is_any = false;
        lattice.for_each_narrow_spot(frame.all_cells(), watchdog, |spot| {
            let CellBox { low, high } = spot.cells_of_squares();
            unmarked.fill_box(CellBox { low, high }, false);
            let [low, high] = [low, high].map(|cell| Spot::centre_of(cell).doubled());
            near.fill_box(CellBox { low, high }, true);
            is_any = true;
        })?;
        let mut spots = Vec::new();
        for y in (0..near.height()).take_while(|_| is_any) {
            let first = spots.len();
            for x in near.bits().runs(y, 0..near.width(), true).flatten() {
                watchdog.spend(lattice.work())?;
                let spot = Spot::new(x, y);
                // A legal spot of a narrow square is a node, except that one between two open cells may not be.
                let is_between = || spot.touching_cells().all(|cell| lattice.open.is_open(cell));
                if !spot.is_centre() && (lattice.four_way || !is_between()) && lattice.is_legal(spot) {
                    spots.push(spot);
                }
            }
            near.fill(y, 0..near.width(), false);
            spots[first..].iter().for_each(|spot| near.fill(y, spot.x..spot.x + 1, true));
        }
        debug_assert!(spots.iter().all(|&spot| lattice.is_node(spot)));
        Ok((Self { unmarked: Planes::new(unmarked), nodes: is_any.then_some(near) }, spots))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.unmarked.size_in_bytes() + self.nodes.as_ref().map_or(0, Bitmap::size_in_bytes)
    }
}

/// These are the marks that one match adds. They are worked out only when a query first needs them, since
/// most queries do not search.
#[derive(Default)]
pub struct MatchMarks {
    marked: Planes,
    /// These boxes cover all that is set in `marked`.
    boxes: Vec<CellBox>,
    /// The open cells in these boxes have changed since the marks were last brought up to date.
    stale: Vec<CellBox>,
}

impl MatchMarks {
    /// Gives marks that have been cleared the frame's size.
    pub fn reshape(&mut self, frame: &Frame) {
        self.marked.reshape(frame);
    }

    pub fn clear(&mut self) {
        self.boxes.drain(..).for_each(|cells| self.marked.fill(cells, false));
        self.boxes.shrink_to(BOXES_KEPT);
        self.stale.clear();
        self.stale.shrink_to(BOXES_KEPT);
    }

    /// Records that the open cells in a box have changed. It joins the last box if the two are quicker to read
    /// as one, as the rows of a round obstacle are.
    pub fn invalidate(&mut self, cells: CellBox) {
        let work =
            |cells: CellBox| (cells.rows().len() + 1) * (cells.columns().len() / SPOTS_AT_ONCE as usize + 1);
        match self.stale.last_mut() {
            Some(last) if work(last.union(cells)) < work(*last) + work(cells) => *last = last.union(cells),
            _ => self.stale.push(cells),
        }
    }

    /// Brings up to date the marks that the changes in some boxes affect.
    fn update(
        &mut self,
        lattice: &Lattice,
        frame: &Frame,
        is_wanted: &dyn Fn(CellBox) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let was_clear = self.boxes.is_empty();
        let on_grid = |cells: CellBox| cells.intersection(frame.all_cells()).expect("a stamp is on the grid");
        for index in (0..self.stale.len()).rev() {
            if !is_wanted(self.stale[index].grown(2)) {
                continue;
            }
            let changed = self.stale.swap_remove(index);
            // The spots that touch a changed cell are held by it, or by the next one along either axis.
            let mut holders = CellBox { high: changed.high.offset(1, 1), ..changed };
            if !was_clear {
                // A spot marks cells up to one from its own.
                self.marked.fill(on_grid(holders.grown(1)), false);
                holders = holders.grown(2);
            }
            lattice.for_each_narrow_spot(on_grid(holders), watchdog, |spot| {
                self.boxes.push(spot.cells_of_squares());
                self.marked.fill(spot.cells_of_squares(), true);
            })?;
        }
        Ok(())
    }
}

/// These are the marks of the compiled grid and of a match together.
pub struct NarrowMarks<'a> {
    compiled: &'a Planes,
    of_match: Option<Ref<'a, MatchMarks>>,
}

impl NarrowMarks<'_> {
    /// Returns the cells that have no mark. One that has a mark may be at no narrow place in this match.
    pub fn unmarked(&self) -> Cells<'_> {
        self.compiled.minus(self.of_match.as_ref().map(|marks| &marks.marked))
    }
}

impl<'a> Ground<'a> {
    /// Returns the marks under this match, or `None` if no cell has one.
    #[inline]
    pub fn narrow_marks(&self, watchdog: &mut Watchdog) -> Result<Option<NarrowMarks<'a>>, Interrupted> {
        self.narrow_marks_where(&|_| true, watchdog)
    }

    /// Returns marks as [`Self::narrow_marks`] does, but they need be right only in the boxes of cells that `is_wanted`
    /// passes. No marks from an earlier call may still be in use.
    #[inline]
    pub fn narrow_marks_where(
        &self,
        is_wanted: &dyn Fn(CellBox) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<NarrowMarks<'a>>, Interrupted> {
        let Some(compiled) = &self.grid.narrow_places else { return Ok(None) };
        if let Some(marks) = self.changes.narrow.filter(|marks| !marks.borrow().stale.is_empty()) {
            marks.borrow_mut().update(&self.lattice(), self.frame, is_wanted, watchdog)?;
        }
        let of_match = self.changes.narrow.map(RefCell::borrow).filter(|marks| !marks.boxes.is_empty());
        Ok((compiled.nodes.is_some() || of_match.is_some())
            .then_some(NarrowMarks { compiled: &compiled.unmarked, of_match }))
    }
}
