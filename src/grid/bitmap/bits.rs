//! Reads a bitmap, minus the cells that a request has closed, a run at a time.

use std::ops::Range;

use crate::geom::Cell;

/// A window is 64 bits read with one load, of which this many are always valid. A load starts on a byte, so
/// up to seven are shifted out.
pub const WINDOW: i32 = 57;

/// This is a read-only view of a bitmap. Columns -1 and `width`, and rows -1 and `height`, can be read, and
/// are clear.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    open: &'a [u8],
    /// This is empty if nothing is closed, so the bounds check that every load needs anyway also tests for
    /// that.
    closed: &'a [u8],
    /// One row starts this many bits after the last.
    pub stride: usize,
    pub width: i32,
    pub height: i32,
}

impl<'a> Bits<'a> {
    #[inline]
    pub(super) fn new(open: &'a [u8], closed: &'a [u8], stride: usize, width: i32, height: i32) -> Self {
        Self { open, closed, stride, width, height }
    }

    /// Returns the position of a cell among all the bits.
    #[inline]
    pub fn bit(&self, x: i32, y: i32) -> usize {
        (y + 1) as usize * self.stride + (x + 64) as usize
    }

    #[inline]
    pub fn get(&self, x: i32, y: i32) -> bool {
        let bit = self.bit(x, y);
        (self.open[bit / 8] & !self.closed.get(bit / 8).unwrap_or(&0)) >> (bit % 8) & 1 == 1
    }

    #[inline(always)]
    fn load(&self, byte: usize) -> u64 {
        let word = |bytes: &[u8]| Some(u64::from_le_bytes(bytes.get(byte..byte + 8)?.try_into().ok()?));
        let open = word(self.open).expect("the bitmap is padded");
        word(self.closed).map_or(open, |closed| open & !closed)
    }

    /// Returns a window whose lowest bit is `bit`, with the cells after it above.
    #[inline(always)]
    pub fn window_from(&self, bit: usize) -> u64 {
        self.load(bit / 8) >> (bit % 8)
    }

    /// Returns the window of row `y` that starts at column `x`, which may be anywhere. The columns before the
    /// row are clear, and so is the first after it.
    #[inline(always)]
    pub fn window_at(&self, x: i32, y: i32) -> u64 {
        if (0..self.width).contains(&x) {
            self.window_from(self.bit(x, y))
        } else if x < 0 {
            self.window_from(self.bit(0, y)).unbounded_shl(x.unsigned_abs())
        } else {
            0
        }
    }

    /// Returns a window whose highest bit is `bit`, with the cells before it below.
    #[inline(always)]
    pub fn window_to(&self, bit: usize) -> u64 {
        self.load(bit / 8 - 7) << (7 - bit % 8)
    }

    /// Returns the cells round one of the grid, and that cell, as nine bits row after row.
    #[inline(always)]
    pub fn three_by_three(&self, cell: Cell) -> u32 {
        let (first, stride) = (self.bit(cell.x - 1, cell.y - 1), self.stride / 8);
        let open = nine_bits(self.open, first, stride);
        if self.closed.is_empty() { open } else { open & !nine_bits(self.closed, first, stride) }
    }

    /// Returns the first column in `from..=to` of row `y` that has `value`, if any has.
    #[inline]
    pub fn find_forward(&self, y: i32, mut from: i32, to: i32, value: bool) -> Option<i32> {
        let invert = if value { 0 } else { u64::MAX };
        while from <= to {
            let offset = (self.window_from(self.bit(from, y)) ^ invert).trailing_zeros() as i32;
            if offset < WINDOW {
                return Some(from + offset).filter(|&found| found <= to);
            }
            from += WINDOW;
        }
        None
    }

    /// Whether the columns `first..=last` of row `y` are all set.
    #[inline(always)]
    pub fn is_run_open(&self, y: i32, first: i32, last: i32) -> bool {
        debug_assert!(first <= last);
        if last - first < WINDOW {
            !self.window_from(self.bit(first, y)) << (63 - (last - first)) == 0
        } else {
            self.find_forward(y, first, last, false).is_none()
        }
    }

    /// Returns the last column in `to..=from` of row `y` that has `value`, if any has.
    #[inline]
    pub fn find_backward(&self, y: i32, mut from: i32, to: i32, value: bool) -> Option<i32> {
        let invert = if value { 0 } else { u64::MAX };
        while from >= to {
            let offset = (self.window_to(self.bit(from, y)) ^ invert).leading_zeros() as i32;
            if offset < WINDOW {
                return Some(from - offset).filter(|&found| found >= to);
            }
            from -= WINDOW;
        }
        None
    }

    /// Counts the set cells that follow `from` along its row without a gap. `direction` is 1 or -1. The
    /// border ends every run.
    #[inline(always)]
    pub fn ones_after(&self, from: Cell, direction: i32) -> i32 {
        debug_assert_eq!(direction.abs(), 1);
        let mut steps = 0;
        loop {
            let bit = self.bit(from.x + direction * (steps + 1), from.y);
            let run = if direction > 0 {
                self.window_from(bit).trailing_ones()
            } else {
                self.window_to(bit).leading_ones()
            };
            if (run as i32) < WINDOW {
                return steps + run as i32;
            }
            steps += WINDOW;
        }
    }

    /// Lists the maximal runs of cells that have `value` within some columns of row `y`, from low to high.
    #[inline]
    pub fn runs(self, y: i32, columns: Range<i32>, value: bool) -> impl Iterator<Item = Range<i32>> {
        let mut end = columns.start;
        std::iter::from_fn(move || {
            let start = self.find_forward(y, end, columns.end - 1, value)?;
            end = self.find_forward(y, start, columns.end - 1, !value).unwrap_or(columns.end);
            Some(start..end)
        })
    }

    /// Returns the bits of a box of cells, row after row without padding, lowest bit first.
    pub fn packed(&self, columns: Range<i32>, rows: Range<i32>) -> Vec<u8> {
        const CHUNK: i32 = 56;
        let mut packed = Vec::with_capacity(columns.len() * rows.len() / 8 + 1);
        let (mut pending, mut pending_bits) = (0_u64, 0);
        for y in rows {
            for x in columns.clone().step_by(CHUNK as usize) {
                let count = CHUNK.min(columns.end - x);
                pending |= (self.window_from(self.bit(x, y)) & ((1 << count) - 1)) << pending_bits;
                pending_bits += count;
                let whole_bytes = pending_bits / 8;
                packed.extend_from_slice(&pending.to_le_bytes()[..whole_bytes as usize]);
                pending >>= whole_bytes * 8;
                pending_bits %= 8;
            }
        }
        if pending_bits > 0 {
            packed.push(pending as u8);
        }
        packed
    }
}

/// Returns three bits from each of three rows that are `stride` bytes apart.
#[inline(always)]
fn nine_bits(bytes: &[u8], first: usize, stride: usize) -> u32 {
    let rows = &bytes[first / 8..][..2 * stride + 2];
    let pair = |at: usize| u64::from(u16::from_le_bytes([rows[at], rows[at + 1]]));
    let spread = (pair(0) | pair(stride) << 16 | pair(2 * stride) << 32) >> (first % 8) & 0x7_0007_0007;
    (spread | spread >> 13 | spread >> 26) as u32 & 0o777
}
