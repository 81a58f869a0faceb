//! The current revision of each scene.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use parking_lot::{Mutex, MutexGuard};

use crate::error::{Error, choices};
use crate::field::Field;
use crate::meter::Meter;
use crate::query::Setting;
use crate::scene::Scene;

/// Scenes share this many write locks, so that a name leaves nothing behind by being asked for.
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
    pub fn setting(&self, variant: &str) -> Result<Setting<'_>, Error> {
        Ok(Setting { scene: &self.scene, variant: self.scene.variant(variant)?, revision: self.revision })
    }
}

#[derive(Debug)]
pub struct Registry {
    current: DashMap<String, Arc<Snapshot>>,
    /// The last revision of each deleted scene.
    deleted: DashMap<String, u32>,
    write_locks: Vec<Mutex<()>>,
    hasher: RandomState,
}

/// The sole right to change one scene.
pub struct Writer<'a> {
    registry: &'a Registry,
    name: &'a str,
    _lock: MutexGuard<'a, ()>,
}

impl Registry {
    pub fn new() -> Self {
        let write_locks = (0..WRITE_LOCKS).map(|_| Mutex::new(())).collect();
        Self { current: DashMap::new(), deleted: DashMap::new(), write_locks, hasher: RandomState::new() }
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<Arc<Snapshot>> {
        self.current.get(name).map(|entry| Arc::clone(&entry))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Result<Arc<Snapshot>, Error> {
        self.find(name).ok_or_else(|| self.not_found(name))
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

    /// The first `count` scenes whose names come after `name`.
    pub fn after(&self, name: &str, count: usize) -> Vec<Arc<Snapshot>> {
        let later = self.current.iter().filter(|entry| entry.key().as_str() > name);
        let mut scenes: Vec<Arc<Snapshot>> = later.map(|entry| Arc::clone(&entry)).collect();
        scenes.sort_unstable_by(|a, b| a.scene.header.name.cmp(&b.scene.header.name));
        scenes.truncate(count);
        scenes
    }

    /// Waits for any other write to the scene. Queries never take this lock.
    pub fn writer<'a>(&'a self, name: &'a str, meter: &mut Meter) -> Result<Writer<'a>, Error> {
        let lock = &self.write_locks[self.hasher.hash_one(name) as usize % WRITE_LOCKS];
        loop {
            meter.before_blocking()?;
            if let Some(guard) = lock.try_lock_for(Duration::from_millis(5)) {
                return Ok(Writer { registry: self, name, _lock: guard });
            }
        }
    }
}

impl Writer<'_> {
    pub fn check_revision(&self, expected: Option<u32>) -> Result<(), Error> {
        let actual = self.registry.find(self.name).map_or(0, |snapshot| snapshot.revision);
        match expected {
            Some(expected) if expected != actual => Err(Error::StaleRevision { expected, actual }),
            _ => Ok(()),
        }
    }

    pub fn next_revision(&self) -> Result<u32, Error> {
        let current = self.registry.find(self.name).map(|snapshot| snapshot.revision);
        let last = current.or_else(|| self.registry.deleted.get(self.name).map(|last| *last)).unwrap_or(0);
        let used_up =
            || Field::top("scene").invalid("its revisions are used up; put it under a new name").into();
        last.checked_add(1).ok_or_else(used_up)
    }

    pub fn publish(&self, snapshot: Arc<Snapshot>) {
        self.registry.current.insert(self.name.to_owned(), snapshot);
        self.registry.deleted.remove(self.name);
    }

    pub fn delete(&self) {
        if let Some((name, snapshot)) = self.registry.current.remove(self.name) {
            self.registry.deleted.insert(name, snapshot.revision);
        }
    }
}
