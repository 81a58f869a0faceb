//! Labels the islands: the connected components of the open cells, which no walk joins.
//!
//! A label is stored for each run of open cells in a row, which on a game map is a few for every hundred
//! cells. Since no step cuts a corner, runs join only where they share a column, or through a narrow
//! place. The middles of those have labels of their own, after the runs'.

use crate::geom::{Cell, CellBox};
use crate::grid::bitmap::{Bitmap, set_bits};
use crate::grid::narrow::lattice::Lattice;
use crate::grid::narrow::spot::Spot;
use crate::watchdog::{Interrupted, Watchdog};

/// Islands are numbered from 0, in the order of their first cells, row after row. Any that have only
/// middles come last.
pub type Island = u32;

#[derive(Debug)]
pub struct Islands {
    /// This counts, for each word of the bitmap, the runs that start before it.
    runs_before: Vec<u32>,
    /// This holds each run's island, and then each middle's.
    labels: Vec<Island>,
    /// These are the middles of the narrow places, in order.
    middles: Vec<Spot>,
    /// This many islands have an open cell.
    count: u32,
    /// This holds each island's bounding box, as low column, low row, high column and high row.
    boxes: Vec<[u16; 4]>,
    /// This box holds all the open cells and middles. It is `None` if there are none.
    pub bounds: Option<CellBox>,
}

impl Islands {
    /// Labels the open cells. `spots` are the nodes of the narrow places that are no centres, in order.
    pub fn label(
        open: &Bitmap,
        lattice: &Lattice,
        spots: &[Spot],
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let mut runs_before = Vec::with_capacity(open.word_count());
        let mut runs = 0;
        runs_before.push(0);
        for word in 1..open.word_count() {
            runs_before.push(runs);
            runs += run_starts(open, word).count_ones();
        }
        let middles =
            Vec::from_iter(spots.iter().copied().filter(|&spot| open_cell_at(open, spot).is_none()));
        let labels = (0..runs + middles.len() as u32).collect();
        let mut islands = Self { runs_before, labels, middles, count: 0, boxes: Vec::new(), bounds: None };
        islands.join_touching_runs(open, watchdog)?;
        for &from in spots {
            watchdog.spend(lattice.work())?;
            let here = islands.label_of(open, from);
            lattice.half_steps(from).for_each(|to| islands.join(here, islands.label_of(open, to)));
        }
        islands.number_and_measure(open, watchdog)?;
        Ok(islands)
    }

    /// Returns the number of islands that have an open cell.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Returns the island of an open cell. `open` must be the bitmap that was labelled.
    #[inline]
    pub fn of(&self, open: &Bitmap, cell: Cell) -> Island {
        debug_assert!(open.bits().get(cell.x, cell.y), "only an open cell has an island");
        if self.boxes.len() == 1 { 0 } else { self.labels[self.run_at(open, open.bit(cell.x, cell.y))] }
    }

    /// Returns the island of a legal spot.
    #[inline]
    pub fn of_spot(&self, open: &Bitmap, spot: Spot) -> Island {
        spot.as_centre().map_or_else(|| self.labels[self.label_of(open, spot)], |cell| self.of(open, cell))
    }

    /// Returns the island of any spot on the grid, or `None` if it neither touches an open cell nor is a middle.
    #[inline]
    pub fn find(&self, open: &Bitmap, spot: Spot) -> Option<Island> {
        match spot.as_centre() {
            Some(cell) => open.bits().get(cell.x, cell.y).then(|| self.of(open, cell)),
            None => self.find_label(open, spot).map(|label| self.labels[label]),
        }
    }

    /// Returns where in `labels` a legal spot's island is.
    fn label_of(&self, open: &Bitmap, spot: Spot) -> usize {
        self.find_label(open, spot).expect("a legal spot that touches no open cell is a middle")
    }

    fn find_label(&self, open: &Bitmap, spot: Spot) -> Option<usize> {
        match open_cell_at(open, spot) {
            Some(cell) => Some(self.run_at(open, open.bit(cell.x, cell.y))),
            None => Some(self.labels.len() - self.middles.len() + self.middles.binary_search(&spot).ok()?),
        }
    }

    pub fn box_of(&self, island: Island) -> CellBox {
        let [low_x, low_y, high_x, high_y] = self.boxes[island as usize].map(i32::from);
        CellBox { low: Cell::new(low_x, low_y), high: Cell::new(high_x, high_y) }
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.runs_before)
            + size_of_val(&*self.labels)
            + size_of_val(&*self.middles)
            + size_of_val(&*self.boxes)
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
                self.join(self.run_at(open, bit), self.run_at(open, bit - open.stride()));
            }
        }
        Ok(())
    }

    #[inline]
    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.labels[a.max(b)] = a.min(b) as u32;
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
                self.number(run, CellBox::run(y, columns));
                run += 1;
            }
        }
        self.count = self.boxes.len() as u32;
        for middle in 0..self.middles.len() {
            self.number(run + middle, CellBox::of(self.middles[middle].cell()));
        }
        self.boxes.shrink_to_fit();
        self.bounds = (0..self.boxes.len() as u32).map(|island| self.box_of(island)).reduce(CellBox::union);
        Ok(())
    }

    /// Gives a run or a middle its island. All those before it must have theirs.
    #[inline]
    fn number(&mut self, index: usize, cells: CellBox) {
        let [first, last, row] = [cells.low.x, cells.high.x, cells.low.y].map(|value| value as u16);
        let parent = self.labels[index] as usize;
        debug_assert!(parent <= index);
        if parent == index {
            self.labels[index] = self.boxes.len() as u32;
            self.boxes.push([first, row, last, row]);
        } else {
            self.labels[index] = self.labels[parent];
            let around = &mut self.boxes[self.labels[index] as usize];
            *around = [around[0].min(first), around[1].min(row), around[2].max(last), around[3].max(row)];
        }
    }
}

/// Returns an open cell that a spot touches, if there is one.
fn open_cell_at(open: &Bitmap, spot: Spot) -> Option<Cell> {
    spot.touching_cells().find(|cell| open.bits().get(cell.x, cell.y))
}

/// Returns the bits of a word at which a run begins. The bitmap's border keeps a run from going on into the
/// next row.
#[inline]
fn run_starts(open: &Bitmap, word: usize) -> u64 {
    open.word(word) & !open.word_behind(word, true)
}
