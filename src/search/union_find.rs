//! Disjoint sets, as a union-find forest with path halving (Tarjan and van Leeuwen, 1984).

/// The items are numbered from 0. The root of a set is its lowest item.
#[derive(Clone)]
pub struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    #[inline]
    pub fn root(&mut self, mut item: u32) -> u32 {
        while self.parents[item as usize] != item {
            self.parents[item as usize] = self.parents[self.parents[item as usize] as usize];
            item = self.parents[item as usize];
        }
        item
    }

    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// Numbers the sets from 0, in the order of their roots. Returns the number of each item's set, and the count of sets.
    pub fn into_labels(self) -> (Vec<u32>, u32) {
        let (mut labels, mut count) = (self.parents, 0);
        for item in 0..labels.len() {
            // A parent is never later than its child, so it has its label already.
            let parent = labels[item] as usize;
            labels[item] = if parent < item { labels[parent] } else { count };
            count += u32::from(parent == item);
        }
        (labels, count)
    }
}
