//! Stores sets of cells at one bit a cell, so that a scan along a row reads dozens of cells with one load.
//!
//! A [`Bitmap`] owns the bits, and is what the build and the overlay write to. [`planes::Planes`] pairs it
//! with its transpose, so that a column scans as fast as a row. Queries read through views: [`Bits`] shows
//! one bitmap minus the cells that a match has closed, and [`planes::Cells`] holds such a view for each axis.
//!
//! A *run* is a stretch of neighbouring cells in one row. The transpose works on blocks of 64 x 64 bits, by
//! the recursive method in Hacker's Delight (Warren, 2002).

pub mod bits;
pub mod planes;

use std::ops::Range;

use crate::geom::{Cell, CellBox};
use bits::Bits;

/// A band is this many rows merged into one, so that a line of sight can cross open ground in fewer steps.
pub const BAND: i32 = 8;

/// A bitmap is rows of bits with a clear border: columns -1 and `width`, and rows -1 and `height`, can be
/// read.
#[derive(Clone, Debug, Default)]
pub struct Bitmap {
    /// The bytes form little-endian 64-bit words: one of padding, the rows with their border, and one more.
    bytes: Vec<u8>,
    /// One row starts this many bits after the last. It is a multiple of 64.
    stride: usize,
    width: i32,
    height: i32,
}

impl Bitmap {
    pub fn new(width: i32, height: i32) -> Self {
        let mut bitmap = Self::default();
        bitmap.reshape(width, height);
        bitmap
    }

    /// Gives a wholly clear bitmap another size. It takes constant time unless the buffer has to grow.
    #[inline]
    pub fn reshape(&mut self, width: i32, height: i32) {
        (self.stride, self.width, self.height) = ((width as usize / 64 + 1) * 64, width, height);
        let needed = (height as usize + 2) * self.stride / 8 + 16;
        if self.bytes.len() < needed {
            self.bytes = vec![0; needed];
        }
    }

    pub fn width(&self) -> i32 {
        self.width
    }

    pub fn height(&self) -> i32 {
        self.height
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    pub fn size_in_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Returns the position of a cell among all the bits.
    #[inline]
    pub fn bit(&self, x: i32, y: i32) -> usize {
        self.bits().bit(x, y)
    }

    pub fn word_count(&self) -> usize {
        self.bytes.len() / 8
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        u64::from_le_bytes(self.bytes.as_chunks().0[index])
    }

    /// Returns a word shifted by one cell, so that each bit holds the cell before it on a walk along the row.
    /// Forward is toward higher columns.
    #[inline]
    pub fn word_behind(&self, index: usize, is_forward: bool) -> u64 {
        if is_forward {
            self.word(index) << 1 | self.word(index - 1) >> 63
        } else {
            self.word(index) >> 1 | self.word(index + 1) << 63
        }
    }

    #[inline]
    pub fn set_word(&mut self, index: usize, word: u64) {
        self.bytes.as_chunks_mut().0[index] = word.to_le_bytes();
    }

    #[inline]
    pub fn bits(&self) -> Bits<'_> {
        Bits::new(&self.bytes, &[], self.stride, self.width, self.height)
    }

    /// Returns a view of the cells that are set here and not in `closed`, which is as wide and no lower.
    #[inline]
    pub fn minus<'a>(&'a self, closed: &'a Self) -> Bits<'a> {
        debug_assert!(self.width == closed.width && self.height <= closed.height);
        Bits::new(&self.bytes, &closed.bytes, self.stride, self.width, self.height)
    }

    #[inline(always)]
    pub fn fill_box(&mut self, cells: CellBox, value: bool) {
        let width = cells.high.x - cells.low.x + 1;
        if width > bits::WINDOW {
            return self.fill_wide_box(cells, value);
        }
        // A small box, such as a unit's, takes the same bits of one window in each row.
        let ones = (1 << width) - 1;
        self.change_windows(
            cells,
            |_, word, shift| {
                if value { word | ones << shift } else { word & !(ones << shift) }
            },
        );
    }

    /// Clears a box and up to 63 cells beside each of its rows, which is quicker than keeping those.
    #[inline(always)]
    pub fn wipe(&mut self, cells: CellBox) {
        if cells.high.x - cells.low.x >= bits::WINDOW {
            return self.fill_wide_box(cells, false);
        }
        self.change_windows(cells, |_, _, _| 0);
    }

    /// Replaces one window in each row of a box, which may be up to [`bits::WINDOW`] wide. `change` is given the row, the
    /// window, and the position in it of the box's first column.
    #[inline(always)]
    pub fn change_windows(&mut self, cells: CellBox, change: impl Fn(i32, u64, usize) -> u64) {
        let (first, stride) = (self.bit(cells.low.x, cells.low.y), self.stride / 8);
        let (bytes, mut byte, mut y) = (&mut self.bytes[..], first / 8, cells.low.y);
        loop {
            let window: &mut [u8; 8] = (&mut bytes[byte..byte + 8]).try_into().expect("it has eight bytes");
            *window = change(y, u64::from_le_bytes(*window), first % 8).to_le_bytes();
            if y >= cells.high.y {
                return;
            }
            (byte, y) = (byte + stride, y + 1);
        }
    }

    #[inline(never)]
    fn fill_wide_box(&mut self, cells: CellBox, value: bool) {
        cells.rows().for_each(|y| self.fill(y, cells.columns(), value));
    }

    /// Sets or clears a run of row `y`, which must not be empty.
    #[inline]
    pub fn fill(&mut self, y: i32, columns: Range<i32>, value: bool) {
        debug_assert!(!columns.is_empty());
        let (first, last) = (self.bit(columns.start, y), self.bit(columns.end - 1, y));
        let (head, tail) = (u64::MAX << (first % 64), u64::MAX >> (63 - last % 64));
        let (first, last) = (first / 64, last / 64);
        let mut apply = |index: usize, mask: u64| {
            let word = self.word(index);
            self.set_word(index, if value { word | mask } else { word & !mask });
        };
        if first == last {
            apply(first, head & tail);
        } else {
            apply(first, head);
            apply(last, tail);
            self.bytes[(first + 1) * 8..last * 8].fill(if value { u8::MAX } else { 0 });
        }
    }

    pub fn count_ones(&self) -> u32 {
        (0..self.word_count()).map(|index| self.word(index).count_ones()).sum()
    }

    /// Returns a copy with rows and columns swapped.
    pub fn transposed(&self) -> Self {
        let mut transpose = Self::new(self.height, self.width);
        let all = CellBox { low: Cell::new(0, 0), high: Cell::new(self.width - 1, self.height - 1) };
        self.transpose_into(&mut transpose, all);
        transpose
    }

    /// Copies `cells` into `transpose` with rows and columns swapped, along with the rest of the 64 x 64
    /// blocks that they touch.
    pub fn transpose_into(&self, transpose: &mut Self, cells: CellBox) {
        for y in (cells.low.y & !63..=cells.high.y).step_by(64) {
            for x in (cells.low.x & !63..=cells.high.x).step_by(64) {
                let mut block = [0; 64];
                for (word, row) in block.iter_mut().zip(y..self.height) {
                    *word = self.word(self.bit(x, row) / 64);
                }
                transpose_block(&mut block);
                for (word, column) in block.into_iter().zip(x..self.width) {
                    transpose.set_word(transpose.bit(y, column) / 64, word);
                }
            }
        }
    }

    /// Clears every cell that has a clear cell to its left or right.
    pub fn erode_rows(&mut self) {
        let mut before = 0;
        for index in 1..self.word_count() - 1 {
            let (word, after) = (self.word(index), self.word(index + 1));
            self.set_word(index, word & (word << 1 | before >> 63) & (word >> 1 | after << 63));
            before = word;
        }
    }

    /// Keeps cell (x, y) only if `other`, which has the same size, has cell (x, y + `dy`).
    pub fn intersect_shifted(&mut self, other: &Self, dy: i32) {
        debug_assert_eq!((self.width, self.height), (other.width, other.height));
        let shift = dy as isize * (self.stride / 64) as isize;
        for index in 0..self.word_count() {
            let there = index.checked_add_signed(shift).filter(|&there| there < other.word_count());
            self.set_word(index, self.word(index) & there.map_or(0, |there| other.word(there)));
        }
    }

    /// Returns a bitmap with one row for each whole [`BAND`] of rows, in which a column is set if it is set
    /// in all of them.
    pub fn banded(&self) -> Self {
        let mut bands = Self::new(self.width, self.height / BAND);
        for (band, x) in
            (0..bands.height).flat_map(|band| (0..self.width).step_by(64).map(move |x| (band, x)))
        {
            let words = (band * BAND..(band + 1) * BAND).map(|y| self.word(self.bit(x, y) / 64));
            bands.set_word(bands.bit(x, band) / 64, words.fold(u64::MAX, |all, word| all & word));
        }
        bands
    }

    /// Returns the cells that are set here or in `other`, which has the same size.
    pub fn union(&self, other: &Self) -> Self {
        debug_assert_eq!((self.width, self.height), (other.width, other.height));
        Self { bytes: self.bytes.iter().zip(&other.bytes).map(|(own, other)| own | other).collect(), ..*self }
    }

    /// Returns a copy with the cells of `closed`, which has the same size, cleared.
    pub fn without(&self, closed: &Self) -> Self {
        debug_assert_eq!((self.width, self.height), (closed.width, closed.height));
        let bytes = self.bytes.iter().zip(&closed.bytes).map(|(open, closed)| open & !closed).collect();
        Self { bytes, ..*self }
    }
}

/// Swaps the off-diagonal quarters of the block, then of each quarter, down to single bits.
fn transpose_block(block: &mut [u64; 64]) {
    let mut low_halves = u64::from(u32::MAX);
    for half in [32, 16, 8, 4, 2, 1] {
        for rows in block.chunks_exact_mut(2 * half) {
            let (near, far) = rows.split_at_mut(half);
            for (near, far) in near.iter_mut().zip(far) {
                let differing = ((*near >> half) ^ *far) & low_halves;
                *near ^= differing << half;
                *far ^= differing;
            }
        }
        low_halves ^= low_halves << (half / 2);
    }
}

/// Lists the positions of a word's set bits, lowest first.
pub fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(position)
    })
}
