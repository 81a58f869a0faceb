//! Stable sorts that share one copy of the standard library's algorithm.
//!
//! The standard sorts are compiled afresh for each item type and comparison, at about 7 kB of code each. These give the same
//! order from a few hundred bytes, which shortens the build and shrinks the WebAssembly module. Short lists sort as fast as with the
//! standard ones and long lists take about twice as long, so a long list on a hot path should use [`SharedSort::sort_quickly`].

use std::cmp::Ordering;

/// A list of up to this many items is sorted by insertion, with no allocation. The standard sorts have the same limit.
const SHORT: usize = 20;

pub trait SharedSort<T> {
    fn shared_sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn shared_sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.shared_sort_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Sorts by a number, from the least, in the order of [`f64::total_cmp`].
    fn shared_sort_by_float(&mut self, mut key: impl FnMut(&T) -> f64) {
        self.shared_sort_by(|a, b| key(a).total_cmp(&key(b)));
    }

    fn shared_sort(&mut self)
    where
        T: Ord,
    {
        self.shared_sort_by(T::cmp);
    }

    /// Sorts by the standard unstable sort, except in WebAssembly, where size matters more. Items that are equal must be alike in
    /// every way, so that the order is the same.
    fn sort_quickly(&mut self)
    where
        T: Ord;
}

impl<T> SharedSort<T> for [T] {
    fn sort_quickly(&mut self)
    where
        T: Ord,
    {
        if cfg!(target_family = "wasm") { self.shared_sort() } else { self.sort_unstable() }
    }

    fn shared_sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        if self.len() > SHORT {
            for (place, &from) in
                swaps_to_sort(self.len(), &mut |a, b| compare(&self[a], &self[b])).iter().enumerate()
            {
                self.swap(place, from);
            }
            return;
        }
        for mut place in 1..self.len() {
            while place > 0 && compare(&self[place], &self[place - 1]).is_lt() {
                self.swap(place, place - 1);
                place -= 1;
            }
        }
    }
}

/// Returns the place to swap with each place in turn, from the first. `compare` takes the places of two items.
#[inline(never)]
fn swaps_to_sort(count: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources = Vec::from_iter(0..count);
    sources.sort_by(|&a, &b| compare(a, b));
    for place in 0..count {
        // An item whose place has been filled went to where that place's item came from.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

/// Collects items into a `BTreeMap` or a `BTreeSet` by inserting each. Their own `collect` compiles a standard sort for the items.
pub fn inserted<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut all = C::default();
    all.extend(items);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in (0..3 * SHORT).chain([1000]) {
            let mut items = Vec::from_iter((0..count).map(|place| (random.usize(0..=count / 3), place)));
            let mut expected = items.clone();
            expected.sort_by_key(|&(key, _)| key);
            items.shared_sort_by_key(|&(key, _)| key);
            assert_eq!(items, expected);
        }
    }
}
