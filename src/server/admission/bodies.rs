//! The bodies of requests and answers, each of which gives up its memory if the client stops making progress.

use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Body as _, Frame, SizeHint};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tokio::time::{Instant, Sleep, sleep, sleep_until, timeout};
use tonic::Status;
use tonic::body::Body;

use super::byte_budget::{FREE_BYTES, Reservation};
use crate::error::Error;

type Polled = Poll<Option<Result<Frame<Bytes>, Status>>>;

fn stalled(what: &str, patience: Duration) -> Status {
    Status::deadline_exceeded(format!("no more of {what} for {patience:?} (--stall-timeout)"))
}

/// A request's body that charges each frame to a [`Reservation`]. It fails as soon as a frame exceeds the budget.
pub struct CountedBody {
    body: Body,
    reservation: Arc<Reservation>,
    patience: Duration,
    /// This runs from when the body has had to wait for more bytes.
    timer: Option<Pin<Box<Sleep>>>,
}

impl CountedBody {
    pub fn new(body: Body, reservation: Arc<Reservation>, patience: Duration) -> Self {
        Self { body, reservation, patience, timer: None }
    }
}

impl http_body::Body for CountedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Polled {
        let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) else {
            let patience = self.patience;
            ready!(self.timer.get_or_insert_with(|| Box::pin(sleep(patience))).as_mut().poll(context));
            return Poll::Ready(Some(Err(stalled("the request came", patience))));
        };
        let bytes = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum();
        self.timer.take_if(|_| bytes > 0);
        Poll::Ready(if self.reservation.charge(bytes) { frame } else { Some(Err(Error::Overloaded.into())) })
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

/// What the client has not yet been sent of a large answer.
struct Unsent {
    body: Body,
    /// This is the rest of the body's last frame.
    rest: Bytes,
    last_sent: Instant,
    _reservation: Reservation,
}

/// A large answer's body. The transport keeps whatever it is given for as long as the client stays connected. So it gets small
/// copies, and a task frees the rest if it stops asking for them.
pub struct PacedBody {
    /// This holds `None` once the client has stalled.
    unsent: Arc<Mutex<Option<Unsent>>>,
    patience: Duration,
    task: AbortHandle,
}

impl PacedBody {
    pub fn wrap(body: Body, reservation: Reservation, patience: Duration) -> Body {
        let unsent =
            Unsent { body, rest: Bytes::new(), last_sent: Instant::now(), _reservation: reservation };
        let unsent = Arc::new(Mutex::new(Some(unsent)));
        let task = tokio::spawn(free_when_stalled(Arc::downgrade(&unsent), patience)).abort_handle();
        Body::new(Self { unsent, patience, task })
    }
}

async fn free_when_stalled(unsent: Weak<Mutex<Option<Unsent>>>, patience: Duration) {
    let next_look = || {
        let unsent = unsent.upgrade()?;
        let mut unsent = unsent.lock();
        unsent.take_if(|unsent| unsent.last_sent.elapsed() >= patience);
        unsent.as_ref()?.last_sent.checked_add(patience)
    };
    while let Some(time) = next_look() {
        sleep_until(time).await;
    }
}

impl http_body::Body for PacedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Polled {
        let Some(Unsent { body, rest, last_sent, .. }) = &mut *self.unsent.lock() else {
            return Poll::Ready(Some(Err(stalled("the answer was read", self.patience))));
        };
        *last_sent = Instant::now();
        if rest.is_empty() {
            match ready!(Pin::new(body).poll_frame(context)) {
                Some(Ok(frame)) if frame.is_data() => *rest = frame.into_data().unwrap_or_default(),
                other => return Poll::Ready(other),
            }
        }
        let chunk = Bytes::copy_from_slice(&rest.split_to(rest.len().min(FREE_BYTES)));
        Poll::Ready(Some(Ok(Frame::data(chunk))))
    }

    fn size_hint(&self) -> SizeHint {
        let unsent = self.unsent.lock();
        let bytes = unsent
            .as_ref()
            .and_then(|unsent| Some(unsent.body.size_hint().exact()? + unsent.rest.len() as u64));
        bytes.map_or_else(SizeHint::default, SizeHint::with_exact)
    }
}

impl Drop for PacedBody {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// An HTTP/1 request's body, which is read to its end even if the call is refused. Closing the connection instead would give a
/// client that is still sending a broken pipe, in place of the answer.
pub struct DrainedBody {
    body: Body,
    /// Draining stops after this long.
    patience: Duration,
}

impl DrainedBody {
    pub fn wrap(body: Body, patience: Duration) -> Body {
        Body::new(Self { body, patience })
    }
}

impl http_body::Body for DrainedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Polled {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

impl Drop for DrainedBody {
    fn drop(&mut self) {
        if let Some(runtime) =
            tokio::runtime::Handle::try_current().ok().filter(|_| !self.body.is_end_stream())
        {
            let (mut body, patience) = (std::mem::take(&mut self.body), self.patience);
            runtime.spawn(async move {
                timeout(patience, async { while let Some(Ok(_)) = body.frame().await {} }).await
            });
        }
    }
}
