//! Many short lists in one allocation, in compressed sparse row (CSR) form.

/// A sequence of lists, which are numbered from 0.
#[derive(Debug, PartialEq)]
pub struct Csr<T> {
    /// The index in `items` at which each list starts, and then the index at which the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Csr<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Csr<T> {
    /// Appends a list, and returns its number.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) -> u32 {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
        self.starts.len() as u32 - 2
    }

    /// Returns the lists of several arrays in one, in order.
    pub fn concat(all: impl IntoIterator<Item = Self>) -> Self {
        let all = Vec::from_iter(all);
        let mut joined = Self::default();
        joined.starts.reserve_exact(all.iter().map(Self::len).sum());
        joined.items.reserve_exact(all.iter().map(|lists| lists.items.len()).sum());
        for Self { starts, items } in all {
            let before = joined.items.len() as u32;
            joined.starts.extend(starts[1..].iter().map(|start| before + start));
            joined.items.extend(items);
        }
        joined
    }

    /// Moves the contents into a new array, and leaves this one empty for reuse.
    pub fn take(&mut self) -> Self {
        let taken = Self { starts: self.starts.clone(), items: self.items.split_off(0) };
        self.clear();
        taken
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    pub fn shrink_to_fit(&mut self) {
        self.starts.shrink_to_fit();
        self.items.shrink_to_fit();
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Returns the number of lists.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn get(&self, number: u32) -> &[T] {
        &self.items[self.starts[number as usize] as usize..self.starts[number as usize + 1] as usize]
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.starts) + size_of_val(&*self.items)
    }
}

impl Csr<u32> {
    /// Makes `count` lists. Each holds, in ascending order, the indices of the ranges that include its number.
    pub fn from_ranges(count: usize, ranges: impl Iterator<Item = std::ops::Range<u32>> + Clone) -> Self {
        let mut starts = vec![0_u32; count + 2];
        for range in ranges.clone() {
            debug_assert!(range.start <= range.end && range.end as usize <= count);
            starts[range.start as usize + 1] = starts[range.start as usize + 1].wrapping_add(1);
            starts[range.end as usize + 1] = starts[range.end as usize + 1].wrapping_sub(1);
        }
        // Each list's start goes one place late, and filling the list moves it on to be the next one's.
        let mut open = 0_u32;
        let mut total = 0;
        for start in &mut starts[1..] {
            open = open.wrapping_add(std::mem::replace(start, total));
            total += open;
        }
        starts.pop();
        let mut items = vec![0; total as usize];
        for (range, item) in ranges.zip(0..) {
            for next in &mut starts[range.start as usize + 1..range.end as usize + 1] {
                items[*next as usize] = item;
                *next += 1;
            }
        }
        Self { starts, items }
    }

    /// Makes `count` lists by counting sort, from pairs of a list's number and an item for it. Each list keeps the
    /// order of its items.
    pub fn from_pairs(count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(list, _)| starts[list as usize + 2] += 1);
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = vec![0; starts.pop().unwrap_or(0) as usize];
        for (list, item) in pairs {
            let next = &mut starts[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Self { starts, items }
    }
}
