//! Bounds the memory of the messages that the server holds: a request from its first byte to its answer, and
//! an answer until it is sent.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::Error;

/// The first 16 KiB of each message are not counted, so that small ones share no counter and are never
/// refused.
pub const FREE_BYTES: usize = 16 << 10;

/// A number of bytes that messages share between them.
pub struct ByteBudget {
    held: AtomicUsize,
    most: usize,
}

/// One message's share of a budget, which is given back when this is dropped.
pub struct Reservation {
    budget: Arc<ByteBudget>,
    received: AtomicUsize,
}

impl ByteBudget {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { held: AtomicUsize::new(0), most })
    }

    /// Returns whether any message is counted.
    pub fn is_in_use(&self) -> bool {
        self.held.load(Relaxed) > 0
    }

    /// Returns a reservation that has been charged nothing yet.
    pub fn open(self: &Arc<Self>) -> Reservation {
        Reservation { budget: Arc::clone(self), received: AtomicUsize::new(0) }
    }

    /// Charges a whole message, or fails with [`Error::Overloaded`]. Returns `None` if it is too small to
    /// count.
    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Option<Reservation>, Error> {
        if bytes <= FREE_BYTES {
            return Ok(None);
        }
        Some(self.open()).filter(|reservation| reservation.charge(bytes)).ok_or(Error::Overloaded).map(Some)
    }
}

impl Reservation {
    /// Adds bytes to the reservation, even if they do not fit, and returns whether the budget still holds. A message
    /// that has the budget to itself always fits, since other limits bound its size.
    pub fn charge(&self, bytes: usize) -> bool {
        let before = self.received.fetch_add(bytes, Relaxed);
        let more = (before + bytes).saturating_sub(FREE_BYTES) - before.saturating_sub(FREE_BYTES);
        more == 0
            || self.budget.held.fetch_add(more, Relaxed) + more
                <= self.budget.most.max(before + bytes - FREE_BYTES)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(counted) = self.received.get_mut().checked_sub(FREE_BYTES) {
            let held = self.budget.held.fetch_sub(counted, Relaxed);
            debug_assert!(held >= counted, "a reservation gives back only what it was charged");
        }
    }
}

/// A buffer that charges its memory to a reservation before taking it. A write fails if the budget is full.
#[derive(Default)]
pub struct CountedBuffer {
    pub bytes: Vec<u8>,
    /// With `None`, nothing is counted.
    pub reservation: Option<Reservation>,
}

impl CountedBuffer {
    #[cold]
    fn grow(&mut self, needed: usize) -> io::Result<()> {
        let more = needed.max(self.bytes.capacity() / 4).max(1024);
        if self.reservation.as_ref().is_some_and(|reservation| !reservation.charge(more)) {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.bytes.reserve_exact(self.bytes.capacity() - self.bytes.len() + more);
        Ok(())
    }
}

impl io::Write for CountedBuffer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > self.bytes.capacity() - self.bytes.len() {
            self.grow(bytes.len())?;
        }
        self.bytes.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsRef<[u8]> for CountedBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
