//! Follows what other replicas write to a shared store.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::record::Stamp;
use super::sync::StoreSync;
use crate::panics::catch_panic;

/// Notifications can be lost, so all stamps are compared this often. It is well within the five seconds that
/// `min_revision` waits.
const COMPARE_INTERVAL: Duration = Duration::from_secs(2);

/// Starts a thread that follows the store until `store_sync` is dropped. It does nothing if the store is not
/// shared.
pub fn follow(store_sync: &Arc<StoreSync>) -> io::Result<()> {
    if !store_sync.store.is_shared() {
        return Ok(());
    }
    let store_sync = Arc::downgrade(store_sync);
    let mut follower = Follower { compared_at: Instant::now(), is_cut_off: false, reported: HashMap::new() };
    std::thread::Builder::new().name("follower".to_owned()).spawn(move || {
        while let Some(store_sync) = store_sync.upgrade() {
            follower.step(&store_sync);
        }
    })?;
    Ok(())
}

struct Follower {
    compared_at: Instant,
    /// Whether the last comparison failed to reach the store.
    is_cut_off: bool,
    /// The records whose failure to load has been logged, so that each failure is logged once.
    reported: HashMap<String, Option<Stamp>>,
}

impl Follower {
    fn step(&mut self, store_sync: &StoreSync) {
        let wait = COMPARE_INTERVAL.saturating_sub(self.compared_at.elapsed());
        if let Some(name) = store_sync.store.next_notification(wait) {
            self.refresh(store_sync, name, None);
            if !wait.is_zero() {
                return;
            }
        }
        self.compare(store_sync);
        self.compared_at = Instant::now();
    }

    fn compare(&mut self, store_sync: &StoreSync) {
        let outdated = store_sync.outdated();
        match (&outdated, std::mem::replace(&mut self.is_cut_off, outdated.is_err())) {
            (Err(error), false) => tracing::error!("{error}; queries go on from the revisions in hand"),
            (Ok(_), true) => tracing::info!("the store {} answers again", store_sync.name),
            _ => {}
        }
        for (name, stamp) in outdated.into_iter().flatten() {
            self.refresh(store_sync, name, stamp);
        }
    }

    fn refresh(&mut self, store_sync: &StoreSync, name: String, stamp: Option<Stamp>) {
        match catch_panic(|| store_sync.refresh(&name)) {
            Ok(()) => drop(self.reported.remove(&name)),
            Err(error) => {
                let stamp = stamp.or_else(|| Some(store_sync.metadata(&name)?.stamp));
                if self.reported.insert(name.clone(), stamp) != Some(stamp) {
                    tracing::error!(scene = name, "cannot follow a change: {error}");
                }
            }
        }
    }
}
