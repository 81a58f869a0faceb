//! Lets long work notice a deadline or a caller that has gone.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// The clock is read once in this many units of work. A unit is about one word of a bitmap, a few
/// nanoseconds.
const WORK_BETWEEN_CHECKS: usize = 4096;

/// Why work was given up. Interrupted work never yields a part of an answer, so timing cannot change an
/// answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupted {
    OutOfTime,
    Cancelled,
}

/// Counts the work of one call, and stops it when it is no longer wanted.
#[derive(Clone, Debug, Default)]
pub struct Watchdog<'a> {
    pub deadline: Option<Instant>,
    /// Another thread sets this flag when the caller has gone.
    pub cancelled: Option<&'a AtomicBool>,
    /// Whether the call is on an async thread, which must not compile or wait for a lock.
    pub must_not_block: bool,
    /// This much work has been counted since the last check.
    pub unchecked_work: usize,
}

impl Watchdog<'_> {
    /// Returns a watchdog that never interrupts.
    pub fn unlimited() -> Self {
        Self::default()
    }

    /// Counts work, in units of a few nanoseconds, and calls [`Self::check`] when enough has built up.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Interrupted> {
        self.unchecked_work += work;
        if self.unchecked_work < WORK_BETWEEN_CHECKS { Ok(()) } else { self.check() }
    }

    /// Fails if the call has been cancelled or its deadline has passed.
    #[cold]
    pub fn check(&mut self) -> Result<(), Interrupted> {
        self.unchecked_work = 0;
        if self.cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Interrupted::Cancelled);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Interrupted::OutOfTime);
        }
        Ok(())
    }

    /// Checks whether work that cannot be interrupted may start. On a thread that must not block, it always
    /// fails with [`Interrupted::OutOfTime`].
    pub fn before_blocking(&mut self) -> Result<(), Interrupted> {
        if self.must_not_block { Err(Interrupted::OutOfTime) } else { self.check() }
    }
}
