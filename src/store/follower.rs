//! Follows what other replicas write to a shared store.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::keeper::Keeper;
use super::record::Stamp;
use crate::panics::guarded;

/// Notifications can be lost, so all stamps are compared this often. It is well within the five seconds that
/// `min_revision` waits.
const COMPARE_INTERVAL: Duration = Duration::from_secs(2);

/// Starts a thread that runs for as long as the keeper is in use.
pub fn follow(keeper: &Arc<Keeper>) -> io::Result<()> {
    if !keeper.store.is_shared() {
        return Ok(());
    }
    let keeper = Arc::downgrade(keeper);
    let mut follower = Follower { compared_at: Instant::now(), is_cut_off: false, reported: HashMap::new() };
    std::thread::Builder::new().name("follower".to_owned()).spawn(move || {
        while let Some(keeper) = keeper.upgrade() {
            follower.step(&keeper);
        }
    })?;
    Ok(())
}

struct Follower {
    compared_at: Instant,
    is_cut_off: bool,
    /// The records that could not be followed and have been logged.
    reported: HashMap<String, Option<Stamp>>,
}

impl Follower {
    fn step(&mut self, keeper: &Keeper) {
        let wait = COMPARE_INTERVAL.saturating_sub(self.compared_at.elapsed());
        if let Some(name) = keeper.store.next_hint(wait) {
            // The next comparison tries again, and reports.
            let _ = guarded(|| keeper.refresh(&name));
            if !wait.is_zero() {
                return;
            }
        }
        self.compare(keeper);
        self.compared_at = Instant::now();
    }

    fn compare(&mut self, keeper: &Keeper) {
        let outdated = keeper.outdated();
        match (&outdated, std::mem::replace(&mut self.is_cut_off, outdated.is_err())) {
            (Err(error), false) => tracing::error!("{error}; queries go on from the revisions in hand"),
            (Ok(_), true) => tracing::info!("the store {} answers again", keeper.name),
            _ => {}
        }
        for (name, stamp) in outdated.into_iter().flatten() {
            match guarded(|| keeper.refresh(&name)) {
                Ok(()) => {
                    self.reported.remove(&name);
                }
                Err(_) if self.reported.get(&name) == Some(&stamp) => {}
                Err(error) => {
                    tracing::error!(scene = name, "cannot follow a change: {error}");
                    self.reported.insert(name, stamp);
                }
            }
        }
    }
}
