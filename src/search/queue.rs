//! A priority queue for integer keys that never go below the last one taken: a radix heap
//! (Ahuja, Mehlhorn, Orlin and Tarjan, 1990).
//!
//! An entry waits in the bucket of the highest six-bit digit in which its key differs from the last
//! key taken. Pushing is constant time, and an entry that is never taken is never sorted.

use super::Cost;

const DIGIT_BITS: u32 = 6;
const LEVELS: usize = Cost::BITS.div_ceil(DIGIT_BITS) as usize;

/// This index ends a list.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    key: Cost,
    value: u32,
    next: u32,
}

pub struct Queue {
    /// The entries of all the linked lists are in this one vector.
    entries: Vec<Entry>,
    /// This is the greatest key that has been taken.
    pub last_key: Cost,
    /// This list has the entries with `last_key`, newest first. In A* the newest is usually the nearest to the goal.
    ready: u32,
    /// This list has the entries that are free to be used again.
    unused: u32,
    /// There is a list for each level and digit. It is valid only where `filled` has its bit.
    buckets: Box<[[u32; 64]; LEVELS]>,
    filled: [u64; LEVELS],
    /// Each level that has a filled bucket has its bit set.
    filled_levels: u32,
}

impl Default for Queue {
    fn default() -> Self {
        let (buckets, filled) = (Box::new([[NONE; 64]; LEVELS]), [0; LEVELS]);
        Self {
            entries: Vec::new(),
            last_key: 0,
            ready: NONE,
            unused: NONE,
            buckets,
            filled,
            filled_levels: 0,
        }
    }
}

impl Queue {
    /// Empties the queue, and keeps the memory of up to `kept` entries.
    pub fn clear(&mut self, kept: usize) {
        self.entries.clear();
        self.entries.shrink_to(kept);
        (self.last_key, self.ready, self.unused, self.filled, self.filled_levels) =
            (0, NONE, NONE, [0; LEVELS], 0);
    }

    /// Adds a value. A key below the last one taken counts as equal to it.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn push(&mut self, key: Cost, value: u32) {
        let entry = Entry { key, value, next: NONE };
        let mut index = self.unused;
        if let Some(unused) = self.entries.get_mut(index as usize) {
            self.unused = std::mem::replace(unused, entry).next;
        } else {
            index = self.entries.len() as u32;
            self.entries.push(entry);
        }
        self.file(index, key);
    }

    /// Takes the value with the least key, or returns `None` if the queue is empty.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn pop(&mut self) -> Option<u32> {
        if self.ready == NONE {
            self.open_first_bucket()?;
        }
        let index = self.ready;
        let entry = &mut self.entries[index as usize];
        self.ready = std::mem::replace(&mut entry.next, self.unused);
        self.unused = index;
        Some(entry.value)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn file(&mut self, index: u32, key: Cost) {
        let next = if key <= self.last_key {
            std::mem::replace(&mut self.ready, index)
        } else {
            let level = (key ^ self.last_key).ilog2() / DIGIT_BITS;
            let digit = (key >> (level * DIGIT_BITS)) % 64;
            let filled = &mut self.filled[level as usize];
            let head = std::mem::replace(&mut self.buckets[level as usize][digit as usize], index);
            let next = if *filled >> digit & 1 == 1 { head } else { NONE };
            *filled |= 1 << digit;
            self.filled_levels |= 1 << level;
            next
        };
        self.entries[index as usize].next = next;
    }

    /// Moves on to the least key, and files the rest of its bucket by their lower digits.
    fn open_first_bucket(&mut self) -> Option<()> {
        let level = self.filled_levels.trailing_zeros() as usize;
        let filled = self.filled.get_mut(level)?;
        let head = self.buckets[level][filled.trailing_zeros() as usize % 64];
        *filled &= *filled - 1;
        self.filled_levels &= !(u32::from(*filled == 0) << level);

        let (mut least, mut most, mut index) = (Cost::MAX, 0, head);
        while let Some(entry) = self.entries.get(index as usize) {
            (least, most, index) = (least.min(entry.key), most.max(entry.key), entry.next);
        }
        self.last_key = least;
        if least == most {
            self.ready = head;
            return Some(());
        }
        index = head;
        while let Some(&Entry { key, next, .. }) = self.entries.get(index as usize) {
            self.file(index, key);
            index = next;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;
    use std::collections::BinaryHeap;

    use super::*;

    #[test]
    fn keys_come_out_as_from_a_binary_heap() {
        let mut queue = Queue::default();
        for seed in 0..64 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut heap, mut keys, mut last) = (BinaryHeap::new(), Vec::new(), 0_u64);
            queue.clear(0);
            for _ in 0..2000 {
                if random.u8(..5) < 3 {
                    let key = last.saturating_add(random.u64(..) >> random.u64(seed..64));
                    queue.push(key, keys.len() as u32);
                    heap.push(Reverse(key));
                    keys.push(key);
                } else {
                    let least = heap.pop().map(|Reverse(key)| key);
                    assert_eq!(queue.pop().map(|value| keys[value as usize]), least);
                    last = least.unwrap_or(last);
                }
            }
        }
    }
}
