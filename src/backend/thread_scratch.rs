//! Scratch memory that each thread keeps between requests, so that a warm query allocates nothing.
//!
//! Declare a slot with `thread_local! { static NAME: ScratchSlot<T> = const { ScratchSlot::new(None) }; }`, and borrow
//! its contents with [`ThreadScratch::take`].

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

/// Holds a thread's scratch memory while no request is using it.
pub type ScratchSlot<T> = Cell<Option<Box<T>>>;

/// Scratch memory that goes back into its slot when it is dropped. The holder must first clear whatever the next
/// request must not find there.
pub struct ThreadScratch<T: 'static> {
    memory: Option<Box<T>>,
    slot: &'static LocalKey<ScratchSlot<T>>,
}

impl<T: Default> ThreadScratch<T> {
    /// Takes this thread's memory, or makes new memory if the slot is empty.
    #[inline]
    pub fn take(slot: &'static LocalKey<ScratchSlot<T>>) -> Self {
        Self { memory: Some(slot.take().unwrap_or_default()), slot }
    }
}

impl<T> Deref for ThreadScratch<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.memory.as_ref().expect("only the drop takes it")
    }
}

impl<T> DerefMut for ThreadScratch<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.memory.as_mut().expect("only the drop takes it")
    }
}

impl<T> Drop for ThreadScratch<T> {
    fn drop(&mut self) {
        // After a panic the memory may be in any state, and one match must never show through in another.
        if !std::thread::panicking() {
            self.slot.set(self.memory.take());
        }
    }
}
