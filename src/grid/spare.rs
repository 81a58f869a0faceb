//! Memory that a thread lends to one request at a time.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

pub type Shelf<T> = LocalKey<Cell<Option<Box<T>>>>;

/// Goes back on its shelf when dropped. Its holder must first undo what the next one must not find.
pub struct Spare<T: 'static> {
    memory: Option<Box<T>>,
    shelf: &'static Shelf<T>,
}

impl<T: Default> Spare<T> {
    #[inline]
    pub fn take(shelf: &'static Shelf<T>) -> Self {
        Self { memory: Some(shelf.take().unwrap_or_default()), shelf }
    }
}

impl<T> Deref for Spare<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.memory.as_ref().expect("only the drop takes it")
    }
}

impl<T> DerefMut for Spare<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.memory.as_mut().expect("only the drop takes it")
    }
}

impl<T> Drop for Spare<T> {
    fn drop(&mut self) {
        // After a panic it may be in any state, and one match must never show through in another.
        if !std::thread::panicking() {
            self.shelf.set(self.memory.take());
        }
    }
}
