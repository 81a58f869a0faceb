//! One bit a cell, laid out so that a run of a row can be read from any cell in one load.

use std::ops::Range;

/// How many bits of a window are always real. A load starts on a byte, so up to seven are lost.
pub const WINDOW: i32 = 57;

/// Rows of bits with a clear border: columns -1 and `width`, and rows -1 and `height`, can be read.
#[derive(Clone, Debug)]
pub struct Bitmap {
    /// Little-endian 64-bit words: one of padding, the rows with their border, and one more.
    bytes: Vec<u8>,
    /// Bits from one row to the next; a multiple of 64.
    stride: usize,
    width: i32,
    height: i32,
}

impl Bitmap {
    pub fn new(width: i32, height: i32) -> Self {
        let stride = (width as usize / 64 + 1) * 64;
        Self { bytes: vec![0; (height as usize + 2) * stride / 8 + 16], stride, width, height }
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

    /// The position of a cell among all the bits.
    #[inline]
    pub fn bit(&self, x: i32, y: i32) -> usize {
        (y + 1) as usize * self.stride + (x + 64) as usize
    }

    #[inline]
    pub fn get(&self, x: i32, y: i32) -> bool {
        let bit = self.bit(x, y);
        self.bytes[bit / 8] >> (bit % 8) & 1 == 1
    }

    #[inline]
    fn load(&self, byte: usize) -> u64 {
        let mut word = [0; 8];
        word.copy_from_slice(&self.bytes[byte..byte + 8]);
        u64::from_le_bytes(word)
    }

    pub fn word_count(&self) -> usize {
        self.bytes.len() / 8
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.load(index * 8)
    }

    #[inline]
    fn set_word(&mut self, index: usize, word: u64) {
        self.bytes[index * 8..index * 8 + 8].copy_from_slice(&word.to_le_bytes());
    }

    /// A window with `bit` lowest and those after it above.
    #[inline]
    pub fn window_from(&self, bit: usize) -> u64 {
        self.load(bit / 8) >> (bit % 8)
    }

    /// A window with `bit` highest and those before it below.
    #[inline]
    pub fn window_to(&self, bit: usize) -> u64 {
        self.load(bit / 8 - 7) << (7 - bit % 8)
    }

    /// Sets or clears a run of row `y`, which must not be empty.
    #[inline]
    pub fn fill(&mut self, y: i32, columns: Range<i32>, value: bool) {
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

    /// The first column in `from..=to` of row `y` that has `value`.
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

    /// The last column in `to..=from` of row `y` that has `value`.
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

    /// The same cells with columns for rows.
    pub fn transposed(&self) -> Self {
        let mut turned = Self::new(self.height, self.width);
        for y in (0..self.height).step_by(64) {
            for x in (0..self.width).step_by(64) {
                let mut block = [0; 64];
                for (word, row) in block.iter_mut().zip(y..self.height) {
                    *word = self.word(self.bit(x, row) / 64);
                }
                transpose_block(&mut block);
                for (word, column) in block.into_iter().zip(x..self.width) {
                    turned.set_word(turned.bit(y, column) / 64, word);
                }
            }
        }
        turned
    }

    /// The rows end to end without any padding, lowest bit first.
    pub fn packed(&self) -> Vec<u8> {
        const CHUNK: i32 = 56;
        let mut packed = Vec::with_capacity(self.bytes.len());
        let (mut pending, mut pending_bits) = (0_u64, 0);
        for y in 0..self.height {
            for x in (0..self.width).step_by(CHUNK as usize) {
                let count = CHUNK.min(self.width - x);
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

/// The positions of a word's set bits, lowest first.
pub fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(position)
    })
}
