//! Reads a call's deadline from its `grpc-timeout` or `connect-timeout-ms` header, and enforces it.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use http::HeaderMap;

use crate::error::Error;
use crate::field::Field;

/// tonic times calls too, and reports its own expiry as `CANCELLED`. Its timers tick every
/// millisecond, so a deadline this much earlier always answers first.
const HEAD_START: Duration = Duration::from_millis(1);

/// Returns the deadline that `grpc-timeout` sets. A malformed header sets none, as in tonic.
pub fn from_headers(headers: &HeaderMap, now: Instant) -> Option<Instant> {
    let (digits, unit) = match headers.get("grpc-timeout")?.as_bytes() {
        [digits @ .., unit] if digits.len() <= 8 => (digits, unit),
        _ => return None,
    };
    let count: u64 = str::from_utf8(digits).ok()?.parse().ok()?;
    let timeout = match unit {
        b'H' => Duration::from_secs(count * 3600),
        b'M' => Duration::from_secs(count * 60),
        b'S' => Duration::from_secs(count),
        b'm' => Duration::from_millis(count),
        b'u' => Duration::from_micros(count),
        b'n' => Duration::from_nanos(count),
        _ => return None,
    };
    now.checked_add(timeout)
}

/// Returns the deadline of a Connect call. tonic applies any `grpc-timeout` to it too, so the earlier of the
/// two headers counts.
pub fn of_connect(headers: &HeaderMap, now: Instant) -> Result<Option<Instant>, Error> {
    const NAME: &str = "connect-timeout-ms";
    let own = headers.get(NAME).map(|value| {
        let digits = value.to_str().ok().filter(|digits| digits.len() <= 10);
        let milliseconds = digits.and_then(|digits| digits.parse().ok());
        milliseconds.ok_or_else(|| Field::top(NAME).invalid("must be a whole number of up to ten digits"))
    });
    let own = own.transpose()?.and_then(|milliseconds| now.checked_add(Duration::from_millis(milliseconds)));
    Ok(own.into_iter().chain(from_headers(headers, now)).min())
}

/// Awaits `work`, or returns `None` if the deadline comes first. Work that is ready at once always finishes,
/// and sets no timer.
///
/// The work is borrowed, so that this future does not hold a second copy of it.
pub async fn within<T>(deadline: Option<Instant>, mut work: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    let Some(deadline) = deadline else { return Some(work.await) };
    if let Poll::Ready(done) = poll_fn(|context| Poll::Ready(work.as_mut().poll(context))).await {
        return Some(done);
    }
    let early = deadline.checked_sub(HEAD_START).unwrap_or(deadline);
    tokio::time::timeout_at(early.into(), work).await.ok()
}
