//! Makes the writes to one scene wait their turn without a thread, so that they hold up no other scene.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use tokio::sync::{Mutex, OwnedMutexGuard};

/// Scenes share this many queues, so that a name leaves nothing behind by being asked for.
const QUEUES: usize = 1024;

/// Reads field 1 of any message without copying, and skips the rest.
#[derive(Message)]
struct FirstField {
    #[prost(bytes = "bytes", tag = "1")]
    value: Bytes,
}

pub struct WriteOrder {
    queues: Vec<Arc<Mutex<()>>>,
    hasher: RandomState,
}

impl WriteOrder {
    pub fn new() -> Self {
        Self { queues: (0..QUEUES).map(|_| Arc::default()).collect(), hasher: RandomState::new() }
    }

    /// The scene's name is field 1 of the request, or of field 1, and so on `depth` times. The navigator
    /// has locks of its own, so a request too malformed to name its scene can take any turn.
    pub async fn lock(&self, request: &Bytes, depth: usize) -> OwnedMutexGuard<()> {
        let name =
            (0..depth).fold(request.clone(), |bytes, _| FirstField::decode(bytes).unwrap_or_default().value);
        let queue = self.hasher.hash_one(&name[..name.len().min(256)]) as usize % QUEUES;
        Arc::clone(&self.queues[queue]).lock_owned().await
    }
}
