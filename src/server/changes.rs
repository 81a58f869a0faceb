//! Tells `WatchScenes` streams, and calls that wait for a revision, of changes to scenes.

use std::collections::BTreeSet;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::time::Instant;

use parking_lot::{Mutex, RwLock};
use prost::Message;
use tokio::sync::{Notify, Semaphore};
use tokio::task::coop::poll_proceed;
use tonic::Status;
use tonic::codegen::tokio_stream::Stream;

use super::change_log::{ChangeLog, Cursor};
use crate::error::Error;
use crate::field::Field;
use crate::navigator::{ChangeListener, Navigator};
use crate::proto::WatchScenesRequest;
use crate::scene::values;

/// At most this many streams may be open, and as many calls may wait for a revision.
const MOST_WAITING: usize = 10_000;
/// One `WatchScenes` request may name at most this many scenes.
const MOST_NAMES: usize = 1000;

/// Listens to a navigator, and wakes the streams and calls that wait for its scenes to change.
pub struct ChangeFeed {
    navigator: Arc<Navigator>,
    log: RwLock<ChangeLog>,
    watchers: Mutex<Vec<Weak<Watcher>>>,
    any_change: Notify,
    revision_waits: Semaphore,
    is_stopping: AtomicBool,
}

/// The part of a [`WatchStream`] that the feed wakes.
struct Watcher {
    /// The scenes that the stream follows. If this is empty, it follows all of them.
    names: BTreeSet<String>,
    waker: Mutex<Option<Waker>>,
}

/// The encoded answers of one `WatchScenes` call.
pub struct WatchStream {
    changes: Arc<ChangeFeed>,
    watcher: Arc<Watcher>,
    cursor: Cursor,
}

impl ChangeFeed {
    pub fn of(navigator: &Arc<Navigator>) -> Arc<Self> {
        let (log, watchers, any_change, is_stopping) = Default::default();
        let navigator = Arc::clone(navigator);
        let revision_waits = Semaphore::new(MOST_WAITING);
        let changes = Arc::new(Self { navigator, log, watchers, any_change, revision_waits, is_stopping });
        changes.navigator.scenes.listen(Arc::downgrade(&changes) as _);
        changes.navigator.scenes.all_names().iter().for_each(|name| changes.changed(name));
        changes
    }

    /// Returns the number of open streams.
    pub fn watchers(&self) -> usize {
        self.watchers.lock().iter().filter(|watcher| watcher.strong_count() > 0).count()
    }

    /// Opens a stream, which first reports each scene as it is now.
    pub fn watch(self: &Arc<Self>, request: WatchScenesRequest) -> Result<WatchStream, Error> {
        let field = Field::top("scenes");
        if request.scenes.len() > MOST_NAMES {
            return Err(field
                .invalid(format!("can have at most {MOST_NAMES} names; leave it empty for all"))
                .into());
        }
        request
            .scenes
            .iter()
            .enumerate()
            .try_for_each(|(index, name)| values::name(name, &field.item(index)))?;
        let watcher =
            Arc::new(Watcher { names: request.scenes.into_iter().collect(), waker: Mutex::default() });
        {
            let mut watchers = self.watchers.lock();
            watchers.retain(|watcher| watcher.strong_count() > 0);
            if watchers.len() >= MOST_WAITING {
                return Err(Error::Overloaded);
            }
            watchers.push(Arc::downgrade(&watcher));
        }
        Ok(WatchStream { changes: Arc::clone(self), watcher, cursor: self.log.read().cursor() })
    }

    /// Returns when the scene has reached the revision, or at `until`.
    pub async fn wait_for_revision(&self, scene: &str, revision: u32, until: Instant) -> Result<(), Error> {
        let _permit = self.revision_waits.try_acquire().map_err(|_| Error::Overloaded)?;
        let mut timer = pin!(tokio::time::sleep_until(until.into()));
        loop {
            let change = self.any_change.notified();
            if self.is_stopping.load(SeqCst) {
                return Err(Error::Stopping);
            }
            if !matches!(
                self.navigator.scenes.get_at_least(scene, revision),
                Err(Error::RevisionNotReached { .. })
            ) {
                return Ok(());
            }
            tokio::select! {
                () = change => {}
                () = &mut timer => return Ok(()),
            }
        }
    }

    /// Ends every stream and every wait with [`Error::Stopping`].
    pub fn stop(&self) {
        self.is_stopping.store(true, SeqCst);
        self.any_change.notify_waiters();
        self.watchers.lock().iter().filter_map(Weak::upgrade).for_each(|watcher| watcher.wake());
    }
}

impl ChangeListener for ChangeFeed {
    fn changed(&self, name: &str) {
        self.any_change.notify_waiters();
        let (mut log, scenes) = (self.log.write(), &self.navigator.scenes);
        let is_news = match scenes.find(name) {
            Some(snapshot) => log.record(name, snapshot.revision, false),
            None => log.record(name, scenes.last_revision_of_deleted(name), true),
        };
        drop(log);
        if is_news {
            let watchers: Vec<Arc<Watcher>> = self.watchers.lock().iter().filter_map(Weak::upgrade).collect();
            let wants = |watcher: &&Arc<Watcher>| watcher.names.is_empty() || watcher.names.contains(name);
            watchers.iter().filter(wants).for_each(|watcher| watcher.wake());
        }
    }
}

impl Watcher {
    fn wake(&self) {
        self.waker.lock().take().into_iter().for_each(Waker::wake);
    }
}

impl Stream for WatchStream {
    type Item = Result<Vec<u8>, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        // A long list of scenes must let the thread's other calls run too.
        ready!(poll_proceed(context)).made_progress();
        let Self { changes, watcher, cursor } = &mut *self;
        // The lock is held throughout, so that no change falls between looking and going to sleep.
        let mut waker = watcher.waker.lock();
        if let Some(change) = changes.log.read().next(cursor, &watcher.names) {
            return Poll::Ready(Some(Ok(change.encode_to_vec())));
        }
        if changes.is_stopping.load(SeqCst) {
            return Poll::Ready(Some(Err(Error::Stopping.into())));
        }
        *waker = Some(context.waker().clone());
        Poll::Pending
    }
}
