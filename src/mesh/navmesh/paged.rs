//! A list whose copies share their memory, by copy-on-write pages.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// A page holds this many items.
const PAGE: usize = 128;

/// A list that is cloned without copying its items. A write to a clone copies only the page that it changes.
#[derive(Clone, Debug)]
pub struct Paged<T> {
    pages: Vec<Arc<[T; PAGE]>>,
    count: u32,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), count: 0 }
    }
}

impl<T: Copy> Paged<T> {
    #[inline]
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn extend(&mut self, items: impl Iterator<Item = T>) {
        let mut items = items.peekable();
        while let Some(&filler) = items.peek() {
            let (page, used) = (self.count as usize / PAGE, self.count as usize % PAGE);
            if used == 0 {
                self.pages.push(Arc::new([filler; PAGE]));
            }
            for (slot, item) in Arc::make_mut(&mut self.pages[page])[used..].iter_mut().zip(&mut items) {
                *slot = item;
                self.count += 1;
            }
        }
    }

    pub fn size_in_bytes(&self) -> usize {
        self.pages.len() * size_of::<[T; PAGE]>()
    }
}

impl<T> Index<u32> for Paged<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        debug_assert!(index < self.count);
        &self.pages[index as usize / PAGE][index as usize % PAGE]
    }
}

impl<T: Copy> IndexMut<u32> for Paged<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        debug_assert!(index < self.count);
        &mut Arc::make_mut(&mut self.pages[index as usize / PAGE])[index as usize % PAGE]
    }
}
