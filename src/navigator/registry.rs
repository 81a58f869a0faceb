//! The current revision of each scene.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Bound;
use std::sync::{Arc, Weak};
use std::time::Duration;

use dashmap::DashMap;
use parking_lot::{Mutex, MutexGuard, RwLock};

use crate::error::{Error, choices};
use crate::field::Field;
use crate::query::Selection;
use crate::scene::Scene;
use crate::watchdog::Watchdog;

/// Names are hashed to this many write locks (lock striping), so that asking for an unknown name allocates
/// nothing.
const WRITE_LOCKS: usize = 256;

/// With more scenes than this, an error does not gather their names.
const MOST_SCENES_NAMED: usize = 1000;

/// A scene as it was at one revision. A query holds one from start to end.
#[derive(Debug)]
pub struct Snapshot {
    pub scene: Scene,
    pub revision: u32,
}

impl Snapshot {
    #[inline]
    pub fn select(&self, variant: &str) -> Result<Selection<'_>, Error> {
        Ok(Selection { scene: &self.scene, variant: self.scene.variant(variant)?, revision: self.revision })
    }
}

/// An observer that is told the name of each scene that has just changed or gone. It must not block.
pub trait ChangeListener: Send + Sync {
    fn changed(&self, name: &str);
}

pub struct Registry {
    current: DashMap<String, Arc<Snapshot>>,
    /// The keys of `current`, in order.
    names: RwLock<BTreeSet<String>>,
    /// Each scene whose latest revision this navigator cannot serve has here that revision, and the reason.
    unserved: DashMap<String, (u32, Error)>,
    /// The last revision of each deleted scene.
    deleted: DashMap<String, u32>,
    write_locks: Vec<Mutex<()>>,
    hasher: RandomState,
    listeners: RwLock<Vec<Weak<dyn ChangeListener>>>,
}

/// A guard that holds one scene's write lock.
pub struct SceneWriter<'a> {
    registry: &'a Registry,
    pub name: &'a str,
    _lock: MutexGuard<'a, ()>,
}

impl Registry {
    pub fn new() -> Self {
        let write_locks = (0..WRITE_LOCKS).map(|_| Mutex::new(())).collect();
        let (current, names, unserved, deleted, hasher, listeners) = Default::default();
        Self { current, names, unserved, deleted, write_locks, hasher, listeners }
    }

    #[cfg(feature = "server")]
    pub fn listen(&self, listener: Weak<dyn ChangeListener>) {
        let mut listeners = self.listeners.write();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(listener);
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<Arc<Snapshot>> {
        self.current.get(name).map(|entry| Arc::clone(&entry))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Result<Arc<Snapshot>, Error> {
        self.find(name).ok_or_else(|| self.not_found(name))
    }

    /// Returns the scene, or [`Error::RevisionNotReached`] if its revision is below `wanted`.
    #[inline]
    pub fn get_at_least(&self, name: &str, wanted: u32) -> Result<Arc<Snapshot>, Error> {
        match self.find(name) {
            Some(snapshot) if snapshot.revision >= wanted => Ok(snapshot),
            found => {
                let actual =
                    found.map_or_else(|| self.last_revision_of_deleted(name), |found| found.revision);
                if actual < wanted && !name.is_empty() {
                    return Err(Error::RevisionNotReached { scene: name.to_owned(), wanted, actual });
                }
                Err(self.not_found(name))
            }
        }
    }

    /// Returns the last revision of a deleted scene, or 0 for any other name.
    pub fn last_revision_of_deleted(&self, name: &str) -> u32 {
        self.deleted.get(name).map_or(0, |last| *last)
    }

    #[cold]
    fn not_found(&self, name: &str) -> Error {
        let choices = if self.current.len() > MOST_SCENES_NAMED {
            "ListScenes gives those that there are".to_owned()
        } else {
            choices(self.after("", MOST_SCENES_NAMED).iter().map(|snapshot| &snapshot.scene.header.name))
        };
        if name.is_empty() {
            Field::top("scene").invalid(format!("is required; {choices}")).into()
        } else {
            Error::SceneNotFound { name: name.to_owned(), choices }
        }
    }

    pub fn len(&self) -> usize {
        self.current.len()
    }

    /// Returns the first `count` scenes whose names sort after `name`, in order.
    pub fn after(&self, name: &str, count: usize) -> Vec<Arc<Snapshot>> {
        let names = self.names.read();
        let later = names.range::<str, _>((Bound::Excluded(name), Bound::Unbounded));
        later.filter_map(|name| self.find(name)).take(count).collect()
    }

    /// Returns the name of every scene that is served or has been deleted.
    #[cfg(feature = "server")]
    pub fn all_names(&self) -> Vec<String> {
        let served = self.names.read().clone();
        served.into_iter().chain(self.deleted.iter().map(|entry| entry.key().clone())).collect()
    }

    /// Takes a scene's write lock, after any other write to it. Queries never take this lock.
    pub fn writer<'a>(&'a self, name: &'a str, watchdog: &mut Watchdog) -> Result<SceneWriter<'a>, Error> {
        let lock = &self.write_locks[self.hasher.hash_one(name) as usize % WRITE_LOCKS];
        loop {
            watchdog.before_blocking()?;
            if let Some(guard) = lock.try_lock_for(Duration::from_millis(5)) {
                return Ok(SceneWriter { registry: self, name, _lock: guard });
            }
        }
    }
}

impl SceneWriter<'_> {
    /// Returns the scene's latest revision, or 0 if there is no such scene.
    pub fn revision(&self) -> u32 {
        let unserved = self.registry.unserved.get(self.name).map(|entry| entry.0);
        unserved.unwrap_or_else(|| self.registry.find(self.name).map_or(0, |snapshot| snapshot.revision))
    }

    /// Notes that the journal has a revision which cannot be served here. The scene can then be replaced or deleted, but not edited.
    #[cfg(feature = "server")]
    pub fn fall_behind(&self, revision: u32, reason: Error) {
        self.registry.unserved.insert(self.name.to_owned(), (revision, reason));
    }

    /// Fails, with the reason, if the latest revision cannot be served here.
    pub fn check_is_current(&self) -> Result<(), Error> {
        self.registry.unserved.get(self.name).map_or(Ok(()), |entry| Err(entry.1.clone()))
    }

    pub fn check_revision(&self, expected: Option<u32>) -> Result<(), Error> {
        let actual = self.revision();
        match expected {
            Some(expected) if expected != actual => Err(Error::StaleRevision { expected, actual }),
            _ => Ok(()),
        }
    }

    pub fn next_revision(&self) -> Result<u32, Error> {
        let last = self.revision().max(self.registry.last_revision_of_deleted(self.name));
        let used_up =
            || Field::top("scene").invalid("its revisions are used up; put it under a new name").into();
        last.checked_add(1).ok_or_else(used_up)
    }

    pub(super) fn publish(&self, snapshot: Arc<Snapshot>) {
        debug_assert_eq!(snapshot.scene.header.name, self.name, "the lock is for another scene");
        debug_assert!(snapshot.revision > 0, "revision 0 means that a scene does not exist");
        self.registry.current.insert(self.name.to_owned(), snapshot);
        self.registry.names.write().insert(self.name.to_owned());
        self.registry.unserved.remove(self.name);
        self.registry.deleted.remove(self.name);
        self.announce();
    }

    /// Stops serving the scene, and returns the snapshot that was served, if there was one.
    pub(super) fn retire(&self, revision: u32) -> Option<Arc<Snapshot>> {
        self.registry.deleted.insert(self.name.to_owned(), revision);
        self.registry.names.write().remove(self.name);
        self.registry.unserved.remove(self.name);
        let old = self.registry.current.remove(self.name);
        self.announce();
        old.map(|(_, snapshot)| snapshot)
    }

    fn announce(&self) {
        for listener in self.registry.listeners.read().iter().filter_map(Weak::upgrade) {
            listener.changed(self.name);
        }
    }
}
