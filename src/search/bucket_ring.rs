//! A priority queue for the many small rises in key of a search over cells: a ring of buckets (Dial, 1969).
//!
//! A bucket holds the keys of an eighth of a step, in no order. With the usual costs they are all equal. Otherwise a search
//! must allow for a node that comes out a little early, by expanding it again if it then finds a cheaper way there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Cost;

/// A bucket holds the keys that agree in all but this many bits.
const BUCKET_BITS: u32 = 17;
/// The ring holds the keys of about 33 steps. Any beyond it wait in a heap.
const BUCKETS: usize = 256;
/// After a search, a bucket's memory for more items than this is freed.
const ITEMS_KEPT: usize = 4096;

pub struct BucketRing<T> {
    buckets: Box<[Vec<T>; BUCKETS]>,
    /// This is the number of the bucket that is being emptied, before it is wrapped round the ring.
    current: Cost,
    /// No bucket of the ring that is later than this has any item.
    last: Cost,
    distant: BinaryHeap<Reverse<(Cost, T)>>,
}

impl<T: Ord> Default for BucketRing<T> {
    fn default() -> Self {
        Self {
            buckets: Box::new([const { Vec::new() }; BUCKETS]),
            current: 0,
            last: 0,
            distant: BinaryHeap::new(),
        }
    }
}

impl<T: Ord> BucketRing<T> {
    /// Empties the queue, and readies it for keys from `least` on.
    pub fn restart(&mut self, least: Cost) {
        for number in self.current..=self.last {
            let bucket = &mut self.buckets[number as usize % BUCKETS];
            bucket.clear();
            bucket.shrink_to(ITEMS_KEPT);
        }
        self.distant = BinaryHeap::new();
        (self.current, self.last) = (least >> BUCKET_BITS, least >> BUCKET_BITS);
    }

    /// Returns a cost that no key in the queue is below, unless it was added too late for its own bucket.
    #[inline(always)]
    pub fn least_key(&self) -> Cost {
        self.current << BUCKET_BITS
    }

    #[inline(always)]
    pub fn push(&mut self, key: Cost, item: T) {
        let number = key >> BUCKET_BITS;
        if number < self.current || number > self.last {
            return self.push_beyond_the_rest(number, item);
        }
        self.buckets[number as usize % BUCKETS].push(item);
    }

    #[inline(never)]
    fn push_beyond_the_rest(&mut self, number: Cost, item: T) {
        let number = number.max(self.current);
        if number - self.current >= BUCKETS as Cost {
            return self.distant.push(Reverse((number, item)));
        }
        self.last = self.last.max(number);
        self.buckets[number as usize % BUCKETS].push(item);
    }

    /// Takes the newest item of the bucket that is being emptied.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.buckets[self.current as usize % BUCKETS].pop()
    }

    /// Moves on from an empty bucket, and returns whether any item is left.
    pub fn advance(&mut self) -> bool {
        self.buckets[self.current as usize % BUCKETS].shrink_to(ITEMS_KEPT);
        // The emptied bucket's memory is still in the cache, so the next bucket to be filled gets it.
        if self.last + 1 - self.current < BUCKETS as Cost {
            self.buckets.swap(self.current as usize % BUCKETS, (self.last + 1) as usize % BUCKETS);
        }
        self.current = match self.distant.peek() {
            _ if self.current < self.last => self.current + 1,
            Some(&Reverse((number, _))) => number,
            None => return false,
        };
        self.last = self.last.max(self.current);
        while self.distant.peek().is_some_and(|&Reverse((number, _))| number == self.current) {
            self.buckets[self.current as usize % BUCKETS]
                .extend(self.distant.pop().map(|Reverse((_, item))| item));
        }
        true
    }
}
