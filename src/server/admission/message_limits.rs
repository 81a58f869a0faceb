//! Derives the server's bounds on messages from `max_query_bytes` and `max_scene_bytes`.

use std::sync::Arc;
use std::time::Duration;

use tonic::body::Body;

use super::bodies::{CountedBody, PacedBody};
use super::byte_budget::{ByteBudget, Reservation};
use super::item_limit::BYTES_PER_ITEM;
use crate::limits::Limits;

/// The budget for queries has room for this many of the largest size.
const LARGEST_QUERIES_HELD: usize = 256;
/// The budgets for uploads and for answers each have room for this many of the largest scenes.
const LARGEST_SCENES_HELD: usize = 8;
/// A request may hold this many items, however low its size limit is set.
const LOWEST_ITEM_LIMIT: usize = 16 << 10;

/// The bounds on one request, and on all the requests and answers in memory together.
///
/// In each method, `uploads` says whether the request may hold a scene's geometry, and so has the larger bounds.
pub struct MessageLimits {
    max_query_bytes: usize,
    max_scene_bytes: usize,
    query_budget: Arc<ByteBudget>,
    upload_budget: Arc<ByteBudget>,
    pub answer_budget: Arc<ByteBudget>,
    /// A client that sends or reads nothing of a message for this long is dropped.
    pub stall_timeout: Duration,
}

impl MessageLimits {
    pub fn new(limits: &Limits, stall_timeout: Duration) -> Self {
        let Limits { max_query_bytes, max_scene_bytes, .. } = *limits;
        Self {
            max_query_bytes,
            max_scene_bytes,
            stall_timeout,
            query_budget: ByteBudget::new(max_query_bytes.saturating_mul(LARGEST_QUERIES_HELD)),
            upload_budget: ByteBudget::new(max_scene_bytes.saturating_mul(LARGEST_SCENES_HELD)),
            answer_budget: ByteBudget::new(max_scene_bytes.max(64 << 20).saturating_mul(LARGEST_SCENES_HELD)),
        }
    }

    pub fn request_budget(&self, uploads: bool) -> &Arc<ByteBudget> {
        if uploads { &self.upload_budget } else { &self.query_budget }
    }

    /// Charges a request's body to its budget as it arrives, and for as long as the reservation is kept.
    pub fn count(&self, body: Body, uploads: bool) -> (CountedBody, Arc<Reservation>) {
        let reservation = Arc::new(self.request_budget(uploads).open());
        (CountedBody::new(body, Arc::clone(&reservation), self.stall_timeout), reservation)
    }

    /// Makes an answer keep its reservation, if it has one, until the client has read it or stalled.
    #[inline]
    pub fn pace(&self, body: Body, reservation: Option<Reservation>) -> Body {
        match reservation {
            Some(reservation) => PacedBody::wrap(body, reservation, self.stall_timeout),
            None => body,
        }
    }

    /// Returns the most bytes that a request may have, and the name of that setting.
    pub fn size_limit(&self, uploads: bool) -> (usize, &'static str) {
        if uploads {
            (self.max_scene_bytes, "max_scene_bytes")
        } else {
            (self.max_query_bytes, "max_query_bytes")
        }
    }

    /// Returns the most strings and messages that a request may hold, and the name of the setting that decides it.
    pub fn item_limit(&self, uploads: bool) -> (usize, &'static str) {
        let (most_bytes, setting) = self.size_limit(uploads);
        ((most_bytes / BYTES_PER_ITEM).max(LOWEST_ITEM_LIMIT), setting)
    }
}
