//! Tells `WatchScenes` streams, and calls that wait for a revision, of changes to scenes.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use parking_lot::Mutex;
use prost::Message;
use tokio::sync::{Notify, Semaphore};
use tonic::Status;
use tonic::codegen::tokio_stream::Stream;

use crate::error::Error;
use crate::field::Field;
use crate::navigator::{ChangeListener, Navigator};
use crate::proto::{WatchScenesRequest, WatchScenesResponse};
use crate::scene::values;

/// At most this many streams may be open, and as many calls may wait for a revision.
const MOST_WAITING: usize = 10_000;
/// One `WatchScenes` request may name at most this many scenes.
const MOST_NAMES: usize = 1000;

/// Listens to a navigator, and wakes the streams and calls that wait for its scenes to change.
pub struct ChangeFeed {
    navigator: Arc<Navigator>,
    watchers: Mutex<Vec<Weak<Watcher>>>,
    any_change: Notify,
    revision_waits: Semaphore,
    is_stopping: AtomicBool,
}

/// The part of a [`WatchStream`] that the feed writes to.
struct Watcher {
    /// The scenes that the stream follows. If this is empty, it follows all of them.
    names: BTreeSet<String>,
    inbox: Mutex<Inbox>,
}

/// The scenes that have changed since the stream last read them. Each is listed once, so a stream that nobody
/// reads holds at most one name for each scene.
#[derive(Default)]
struct Inbox {
    order: VecDeque<String>,
    members: HashSet<String>,
    waker: Option<Waker>,
}

/// The encoded answers of one `WatchScenes` call.
pub struct WatchStream {
    changes: Arc<ChangeFeed>,
    watcher: Arc<Watcher>,
    /// The revision last sent of each scene, and whether it was deleted.
    sent: HashMap<String, (u32, bool)>,
}

impl ChangeFeed {
    pub fn of(navigator: &Arc<Navigator>) -> Arc<Self> {
        let (watchers, any_change, is_stopping) = Default::default();
        let navigator = Arc::clone(navigator);
        let revision_waits = Semaphore::new(MOST_WAITING);
        let changes = Arc::new(Self { navigator, watchers, any_change, revision_waits, is_stopping });
        changes.navigator.scenes.listen(Arc::downgrade(&changes) as _);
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
            Arc::new(Watcher { names: request.scenes.into_iter().collect(), inbox: Mutex::default() });
        {
            let mut watchers = self.watchers.lock();
            watchers.retain(|watcher| watcher.strong_count() > 0);
            if watchers.len() >= MOST_WAITING {
                return Err(Error::Overloaded);
            }
            watchers.push(Arc::downgrade(&watcher));
        }
        // The scenes are listed after the watcher is registered, so that no change falls between the two.
        watcher.names.iter().for_each(|name| watcher.note(name));
        if watcher.names.is_empty() {
            let scenes = self.navigator.scenes.after("", usize::MAX);
            scenes.iter().for_each(|snapshot| watcher.note(&snapshot.scene.header.name));
        }
        Ok(WatchStream { changes: Arc::clone(self), watcher, sent: HashMap::new() })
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
        self.watchers.lock().iter().filter_map(Weak::upgrade).for_each(|watcher| watcher.inbox.lock().wake());
    }
}

impl ChangeListener for ChangeFeed {
    fn changed(&self, name: &str) {
        self.any_change.notify_waiters();
        let watchers: Vec<Arc<Watcher>> = self.watchers.lock().iter().filter_map(Weak::upgrade).collect();
        let wants = |watcher: &&Arc<Watcher>| watcher.names.is_empty() || watcher.names.contains(name);
        watchers.iter().filter(wants).for_each(|watcher| watcher.note(name));
    }
}

impl Watcher {
    fn note(&self, name: &str) {
        let mut inbox = self.inbox.lock();
        if inbox.members.insert(name.to_owned()) {
            inbox.order.push_back(name.to_owned());
            inbox.wake();
        }
        debug_assert_eq!(inbox.order.len(), inbox.members.len(), "each scene is listed once");
    }
}

impl Inbox {
    fn wake(&mut self) {
        self.waker.take().into_iter().for_each(Waker::wake);
    }
}

impl Stream for WatchStream {
    type Item = Result<Vec<u8>, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        let Self { changes, watcher, sent } = &mut *self;
        let mut inbox = watcher.inbox.lock();
        while let Some(scene) = inbox.order.pop_front() {
            inbox.members.remove(&scene);
            let scenes = &changes.navigator.scenes;
            let (revision, deleted) = match scenes.find(&scene) {
                Some(snapshot) => (snapshot.revision, false),
                None => (scenes.last_revision_of_deleted(&scene), true),
            };
            let is_of_interest = !deleted || sent.contains_key(&scene) || watcher.names.contains(&scene);
            if is_of_interest
                && revision > 0
                && sent.insert(scene.clone(), (revision, deleted)) != Some((revision, deleted))
            {
                return Poll::Ready(Some(Ok(
                    WatchScenesResponse { scene, revision, deleted }.encode_to_vec()
                )));
            }
        }
        if changes.is_stopping.load(SeqCst) {
            return Poll::Ready(Some(Err(Error::Stopping.into())));
        }
        inbox.waker = Some(context.waker().clone());
        Poll::Pending
    }
}
