//! Labels the islands: the connected components of the open cells, which no walk joins.
//!
//! A label is stored for each run of open cells in a row, which on a game map is a few for every hundred
//! cells. Since no step cuts a corner, runs join only where they share a column.

use crate::geom::{Cell, CellBox};
use crate::grid::bitmap::{Bitmap, set_bits};
use crate::watchdog::{Interrupted, Watchdog};

/// Islands are numbered from 0, in the order of their first cells, row after row.
pub type Island = u32;

#[derive(Debug)]
pub struct Islands {
    /// This counts, for each word of the bitmap, the runs that start before it.
    runs_before: Vec<u32>,
    /// This holds each run's island.
    labels: Vec<Island>,
    /// This holds each island's bounding box, as low column, low row, high column and high row.
    boxes: Vec<[u16; 4]>,
    /// This box holds all the open cells. It is `None` if there are none.
    pub bounds: Option<CellBox>,
}

impl Islands {
    pub fn label(open: &Bitmap, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let mut runs_before = Vec::with_capacity(open.word_count());
        let mut runs = 0;
        runs_before.push(0);
        for word in 1..open.word_count() {
            runs_before.push(runs);
            runs += run_starts(open, word).count_ones();
        }
        let mut islands = Self { runs_before, labels: (0..runs).collect(), boxes: Vec::new(), bounds: None };
        islands.join_touching_runs(open, watchdog)?;
        islands.number_and_measure(open, watchdog)?;
        Ok(islands)
    }

    pub fn count(&self) -> u32 {
        self.boxes.len() as u32
    }

    /// Returns the island of an open cell. `open` must be the bitmap that was labelled.
    #[inline]
    pub fn of(&self, open: &Bitmap, cell: Cell) -> Island {
        debug_assert!(open.bits().get(cell.x, cell.y), "only an open cell has an island");
        if self.boxes.len() == 1 { 0 } else { self.labels[self.run_at(open, open.bit(cell.x, cell.y))] }
    }

    pub fn box_of(&self, island: Island) -> CellBox {
        let [low_x, low_y, high_x, high_y] = self.boxes[island as usize].map(i32::from);
        CellBox { low: Cell::new(low_x, low_y), high: Cell::new(high_x, high_y) }
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.runs_before) + size_of_val(&*self.labels) + size_of_val(&*self.boxes)
    }

    /// Returns the number of the run that holds a set bit.
    #[inline]
    fn run_at(&self, open: &Bitmap, bit: usize) -> usize {
        let starts_up_to_bit = run_starts(open, bit / 64) << (63 - bit % 64);
        (self.runs_before[bit / 64] + starts_up_to_bit.count_ones() - 1) as usize
    }

    /// Joins the runs that touch by union-find, with `labels` as the parents. A parent is never later than
    /// its child.
    fn join_touching_runs(&mut self, open: &Bitmap, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let words_in_row = open.stride() / 64;
        for word in words_in_row + 1..open.word_count() {
            watchdog.spend(4)?;
            let shared = open.word(word) & open.word(word - words_in_row);
            for bit in set_bits(shared & !(shared << 1)).map(|offset| word * 64 + offset) {
                let here = self.root(self.run_at(open, bit));
                let before = self.root(self.run_at(open, bit - open.stride()));
                self.labels[here.max(before)] = here.min(before) as u32;
            }
        }
        Ok(())
    }

    fn root(&mut self, mut run: usize) -> usize {
        while self.labels[run] as usize != run {
            self.labels[run] = self.labels[self.labels[run] as usize];
            run = self.labels[run] as usize;
        }
        run
    }

    /// Replaces each parent by an island's number, in the order of the runs, and finds the bounding boxes.
    fn number_and_measure(&mut self, open: &Bitmap, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let mut run = 0;
        for y in 0..open.height() {
            watchdog.spend(open.stride() / 16)?;
            for columns in open.bits().runs(y, 0..open.width(), true) {
                let (first, last, row) = (columns.start as u16, (columns.end - 1) as u16, y as u16);
                let parent = self.labels[run] as usize;
                debug_assert!(parent <= run);
                if parent == run {
                    self.labels[run] = self.count();
                    self.boxes.push([first, row, last, row]);
                } else {
                    self.labels[run] = self.labels[parent];
                    let around = &mut self.boxes[self.labels[run] as usize];
                    *around = [around[0].min(first), around[1], around[2].max(last), row];
                }
                run += 1;
            }
        }
        self.boxes.shrink_to_fit();
        self.bounds = (0..self.count()).map(|island| self.box_of(island)).reduce(CellBox::union);
        Ok(())
    }
}

/// Returns the bits of a word at which a run begins. The bitmap's border keeps a run from going on into the
/// next row.
#[inline]
fn run_starts(open: &Bitmap, word: usize) -> u64 {
    open.word(word) & !open.word_behind(word, true)
}
