//! Bounds the memory of the messages that the server holds: a request from its first byte to its answer, and
//! an answer until it is sent.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::Frame;
use tonic::Status;
use tonic::body::Body;

use crate::error::Error;

/// The first 16 KiB of each message are not counted, so that small ones share no counter and are never
/// refused.
const FREE_BYTES: usize = 16 << 10;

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

    /// Charges a request's body to the budget as it arrives. The body fails as soon as a frame exceeds the
    /// budget.
    pub fn count(self: &Arc<Self>, body: Body) -> (CountedBody, Arc<Reservation>) {
        let reservation = Arc::new(Reservation { budget: Arc::clone(self), received: AtomicUsize::new(0) });
        (CountedBody { body, reservation: Arc::clone(&reservation) }, reservation)
    }

    /// Charges a whole message, or fails with [`Error::Overloaded`]. Returns `None` if it is too small to
    /// count.
    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Option<Arc<Reservation>>, Error> {
        if bytes <= FREE_BYTES {
            return Ok(None);
        }
        let reservation = Arc::new(Reservation { budget: Arc::clone(self), received: AtomicUsize::new(0) });
        if reservation.charge(bytes) { Ok(Some(reservation)) } else { Err(Error::Overloaded) }
    }
}

struct ReservedBytes {
    data: Bytes,
    _reservation: Arc<Reservation>,
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

impl Reservation {
    /// Returns the same bytes, which now keep this reservation alive until they are dropped.
    pub fn attach_to(self: &Arc<Self>, data: Bytes) -> Bytes {
        Bytes::from_owner(ReservedBytes { data, _reservation: Arc::clone(self) })
    }

    /// Adds bytes to the reservation, even if they do not fit, and returns whether the budget still holds.
    fn charge(&self, bytes: usize) -> bool {
        let before = self.received.fetch_add(bytes, Relaxed);
        let more = (before + bytes).saturating_sub(FREE_BYTES) - before.saturating_sub(FREE_BYTES);
        more == 0 || self.budget.held.fetch_add(more, Relaxed) + more <= self.budget.most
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

/// A request's body that charges each frame to a [`Reservation`].
pub struct CountedBody {
    body: Body,
    reservation: Arc<Reservation>,
}

impl http_body::Body for CountedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        let bytes = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum();
        Poll::Ready(if self.reservation.charge(bytes) { frame } else { Some(Err(Error::Overloaded.into())) })
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
