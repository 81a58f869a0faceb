//! Keeps a navigator and a store in step.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use dashmap::{DashMap, DashSet};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

use super::precedence::after_write;
use super::record::{Digest, Metadata, Record, Stamp, encode, new_stamp};
use super::scene_files::KnownFile;
use super::{Lookup, Problem, Store};
use crate::error::Error;
use crate::field::Field;
use crate::navigator::{Journal, Navigator, SceneWriter};
use crate::proto::FileInfo;
use crate::scene::{Scene, values};
use crate::watchdog::Watchdog;

/// The navigator's [`Journal`]: it records each write in the store, and serves what others have recorded
/// there.
pub struct StoreSync {
    pub navigator: Arc<Navigator>,
    /// The store's name, for messages. It holds no password.
    pub name: String,
    pub(super) store: Box<dyn Store>,
    /// The metadata of each record as it was last read or written. An entry changes only under its scene's
    /// lock.
    pub(super) known_records: DashMap<String, Metadata>,
    /// The digest of each scene that this server has a file for, as that file was last read.
    pub(super) files: DashMap<String, Digest>,
    /// What else is known of each of those files.
    pub(super) paths: DashMap<String, KnownFile>,
    /// The scenes that the store has lost or rolled back, as when a backup is restored. Their files must be
    /// applied again.
    pub(super) rewound: DashSet<String>,
    /// Whether the last write to the store, or the last comparison with it, worked.
    pub is_up: AtomicBool,
    pub failures: Counter,
    pub write_seconds: Histogram,
}

impl StoreSync {
    /// Opens what `--store` names, and serves the scenes in it that need no file.
    pub fn open(setting: Option<&str>, navigator: Arc<Navigator>) -> Result<Self, Error> {
        let (name, store) = super::open(setting)?;
        let (known_records, files, paths, rewound, failures) = Default::default();
        let write_seconds = Histogram::new(exponential_buckets(0.000_25, 2.0, 15));
        let store_sync = Self {
            navigator,
            name,
            store,
            known_records,
            files,
            paths,
            rewound,
            is_up: true.into(),
            failures,
            write_seconds,
        };
        store_sync.outdated()?.iter().try_for_each(|(name, _)| store_sync.refresh(name))?;
        Ok(store_sync)
    }

    pub fn close(&self) {
        self.store.close();
    }

    /// Returns the scenes whose records differ from what this server knows, each with its stamp in the store,
    /// or `None` if its record has gone.
    pub(super) fn outdated(&self) -> Result<Vec<(String, Option<Stamp>)>, Error> {
        let stamps: BTreeMap<String, Stamp> = self.track_health(self.store.stamps())?.into_iter().collect();
        let missing = self
            .known_records
            .iter()
            .map(|entry| entry.key().clone())
            .filter(|name| !stamps.contains_key(name));
        let mut outdated: Vec<_> = missing.map(|name| (name, None)).collect();
        let changed = stamps
            .into_iter()
            .filter(|(name, stamp)| self.metadata(name).is_none_or(|metadata| metadata.stamp != *stamp));
        outdated.extend(changed.map(|(name, stamp)| (name, Some(stamp))));
        Ok(outdated)
    }

    /// Locks a scene, and brings it up to date with the store. It fails if the stored revision cannot be served.
    pub(super) fn refresh(&self, name: &str) -> Result<(), Error> {
        let writer = self.navigator.scenes.writer(name, &mut Watchdog::unlimited())?;
        self.catch_up(&writer).and_then(|()| writer.check_is_current())
    }

    pub(super) fn metadata(&self, name: &str) -> Option<Metadata> {
        self.known_records.get(name).map(|metadata| *metadata)
    }

    /// Writes a record under a new stamp. Returns `false` if another server has written it first.
    pub(super) fn write(
        &self,
        writer: &SceneWriter,
        metadata: Metadata,
        scene: Option<Vec<u8>>,
    ) -> Result<bool, Error> {
        debug_assert_eq!(metadata.digest.is_some(), scene.is_some(), "only a deleted scene has no digest");
        let name = writer.name.to_owned();
        let metadata = Metadata { stamp: new_stamp(), ..metadata };
        let known = self.metadata(&name).map(|metadata| metadata.stamp);
        let started = Instant::now();
        let is_written =
            self.track_health(self.store.write(Record { name: name.clone(), metadata, scene }, known))?;
        self.write_seconds.observe(started.elapsed().as_secs_f64());
        if is_written {
            self.known_records.insert(name, metadata);
        }
        Ok(is_written)
    }

    fn track_health<T>(&self, result: Result<T, Problem>) -> Result<T, Error> {
        self.is_up.store(result.is_ok(), Relaxed);
        result.map_err(|problem| self.failure(problem))
    }

    fn failure(&self, problem: Problem) -> Error {
        self.failures.inc();
        Error::StoreUnavailable { store: self.name.clone(), problem }
    }

    /// Serves a record that was read from the store. A scene that only ever came from a file is served only
    /// if this server has that file too.
    fn adopt(&self, writer: &SceneWriter, record: Record) {
        let (navigator, metadata) = (&self.navigator, record.metadata);
        let is_served = metadata.from_api || self.files.contains_key(writer.name);
        let scene = if is_served { record.decode(&navigator.limits) } else { Ok(None) };
        if metadata.revision < writer.revision() {
            self.rewound.insert(writer.name.to_owned());
            tracing::warn!(
                scene = writer.name,
                revision = metadata.revision,
                "the store has gone back to an earlier revision"
            );
        }
        let served = scene.map_err(|problem| self.failure(problem)).and_then(|scene| match scene {
            Some(scene) => self.serve(writer, scene, metadata.revision),
            None => {
                navigator.retire(writer, metadata.revision);
                Ok(())
            }
        });
        if let Err(reason) = served {
            writer.fall_behind(metadata.revision, reason);
        }
        self.known_records.insert(record.name, metadata);
    }

    /// No deadline stops this compile, because the revision is already stored and must be served sooner or later.
    fn serve(&self, writer: &SceneWriter, scene: Scene, revision: u32) -> Result<(), Error> {
        let (mut staged, watchdog) = (self.navigator.stage(writer, scene), &mut Watchdog::unlimited());
        // One variant that is too much to compile must not keep the others, or the server, from starting.
        if let Err(error) = staged.compile_variants(watchdog) {
            tracing::error!(scene = writer.name, "the queries of a variant will fail: {error}");
        }
        staged.compile_grids_in_use(watchdog)?;
        staged.swap(writer, revision);
        Ok(())
    }
}

impl Journal for StoreSync {
    fn file_of(&self, name: &str) -> Option<FileInfo> {
        self.describe_file(name)
    }

    fn catch_up(&self, writer: &SceneWriter) -> Result<(), Error> {
        // No record has such a name, and a database may refuse to look for it.
        if values::name(writer.name, &Field::Root).is_err() {
            return Ok(());
        }
        let known = self.metadata(writer.name);
        let found = self.store.read(writer.name, known.map(|metadata| metadata.stamp));
        match (found.map_err(|problem| self.failure(problem))?, known) {
            (Lookup::Changed(record), _) => {
                self.adopt(writer, record);
                Ok(())
            }
            (Lookup::Missing, Some(metadata)) => {
                tracing::warn!(scene = writer.name, "the store no longer has this scene");
                self.known_records.remove(writer.name);
                self.rewound.insert(writer.name.to_owned());
                self.navigator.retire(writer, metadata.revision);
                Ok(())
            }
            (Lookup::Missing, None) | (Lookup::Unchanged, _) => Ok(()),
        }
    }

    fn record(&self, writer: &SceneWriter, revision: u32, scene: Option<&Scene>) -> Result<bool, Error> {
        let (bytes, digest) = scene.map(encode).unzip();
        let known = self.metadata(writer.name);
        let metadata = after_write(known, revision, digest, self.files.get(writer.name).map(|file| *file));
        if known == Some(metadata) { Ok(true) } else { self.write(writer, metadata, bytes) }
    }
}
