//! An async mutex keyed by scene name. Writes to one scene wait here without a thread, so they hold up no
//! other scene.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use tokio::sync::{Mutex, OwnedMutexGuard};

/// Names are hashed to this many mutexes (lock striping), so that asking for an unknown name allocates
/// nothing.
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

    /// Locks the scene that an encoded request names. The name is found by taking field 1 `depth` times. The
    /// navigator has locks of its own, so it does not matter which mutex a malformed request gets.
    pub async fn lock(&self, request: &Bytes, depth: usize) -> OwnedMutexGuard<()> {
        let name =
            (0..depth).fold(request.clone(), |bytes, _| FirstField::decode(bytes).unwrap_or_default().value);
        let queue = self.hasher.hash_one(&name[..name.len().min(256)]) as usize % QUEUES;
        Arc::clone(&self.queues[queue]).lock_owned().await
    }
}
