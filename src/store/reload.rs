//! Reads the files that the server was given, and reads them again when they change.
//!
//! It polls, because mounted volumes and network folders send no events.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::scene_files::{FileStatus, KnownFile};
use super::sync::StoreSync;
use crate::error::Error;
use crate::import::{
    ListedFile, LoadedScene, annotate, is_level_file, is_level_json, list_files, name_clash,
    read_file_of_scenes, real_path,
};
use crate::panics::catch_panic;

/// Something that a poll of the files brought about.
pub enum ReloadEvent<'a> {
    /// A file's scene was read. `status` says whether it is served.
    Read { path: &'a Path, name: &'a str, status: FileStatus },
    /// The scene is no longer served, because its file has gone and it was never written through the API.
    Withdrawn { name: &'a str },
    /// A file could not be listed, read or stored. What was served before is still served.
    Failed(Error),
}

pub struct Reloader {
    store_sync: Arc<StoreSync>,
    paths: Vec<PathBuf>,
    files: BTreeMap<PathBuf, WatchedFile>,
    /// The file that each scene comes from.
    owners: HashMap<String, PathBuf>,
    /// Whether each `.json` file was a level file when it had that fingerprint, which saves parsing it at
    /// every poll.
    is_level: HashMap<PathBuf, (Fingerprint, bool)>,
    has_polled: bool,
    listing_error: Option<Error>,
}

#[derive(Default)]
struct WatchedFile {
    /// The file itself and then its sources, each as it was just before it was last read.
    inputs: Vec<(PathBuf, Fingerprint)>,
    /// The inputs' fingerprints at the last poll. A change must last for two polls, so that no half-saved
    /// file is read.
    seen: Vec<Fingerprint>,
    /// Whether the file was missing at the last poll. It must be missing twice, because editors save by
    /// deleting and renaming.
    was_missing: bool,
    /// The names of the scenes that the file had when it was last read without error.
    names: HashSet<String>,
    /// Scenes that have been read, but that the store has not taken or whose name another file has.
    waiting: Vec<LoadedScene>,
    reported: Option<Error>,
}

/// A file's size, modification time and identity, which change whenever it does. It is `None` if there is no
/// file.
type Fingerprint = Option<(u64, Option<SystemTime>, [i64; 3])>;

fn fingerprint(path: &Path) -> Fingerprint {
    let metadata = path.metadata().ok()?;
    // A copy can keep a file's size and modification time, but not its inode and change time.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        [metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let identity = [0; 3];
    Some((metadata.len(), metadata.modified().ok(), identity))
}

impl Reloader {
    pub fn new(store_sync: Arc<StoreSync>, paths: Vec<PathBuf>) -> Self {
        let (files, owners, is_level) = Default::default();
        Self { store_sync, paths, files, owners, is_level, has_polled: false, listing_error: None }
    }

    /// Reads the files that have changed, or all of them the first time. A failure is reported once, however
    /// long it lasts.
    pub fn poll(&mut self, report: &mut dyn FnMut(ReloadEvent)) {
        let listed = match self.list() {
            Ok(listed) => listed,
            Err(error) => return report_once(&mut self.listing_error, error, report),
        };
        self.listing_error = None;
        let (mut sources, mut present) = (HashSet::new(), Vec::new());
        for ListedFile { path, is_in_folder } in listed {
            let is_source = !sources.is_empty() && sources.contains(&real_path(&path));
            if !(is_source && is_in_folder) {
                let file = self.files.entry(path.clone()).or_default();
                file.read_if_changed(&path, is_in_folder, &self.store_sync, !self.has_polled, report);
                sources.extend(file.inputs.iter().skip(1).map(|(source, _)| real_path(source)));
                present.push((path, is_source));
            }
        }
        let is_present: HashSet<&PathBuf> = present.iter().map(|(path, _)| path).collect();
        self.files.retain(|path, file| {
            let is_missing = !is_present.contains(path);
            !(std::mem::replace(&mut file.was_missing, is_missing) && is_missing)
        });
        let mut orphans = Vec::new();
        self.owners.retain(|name, path| {
            let is_kept = self.files.get(path).is_some_and(|file| file.names.contains(name));
            orphans.extend((!is_kept).then(|| name.clone()));
            is_kept
        });
        present.iter().for_each(|(path, is_source)| self.apply_file(path, *is_source, report));
        for name in orphans.iter().filter(|name| !self.owners.contains_key(*name)) {
            if self.store_sync.withdraw(name) == Ok(true) {
                report(ReloadEvent::Withdrawn { name });
            }
        }
        for (name, path) in &self.owners {
            let fault = self.files.get(path).and_then(|file| file.reported.clone());
            if self.store_sync.paths.get(name).is_none_or(|known| known.path != *path || known.fault != fault)
            {
                let is_level = is_level_file(path, &self.store_sync.navigator.limits);
                self.store_sync.paths.insert(name.clone(), KnownFile { path: path.clone(), is_level, fault });
            }
        }
        self.has_polled = true;
    }

    fn list(&mut self) -> Result<Vec<ListedFile>, Error> {
        // A folder that has vanished is more likely unmounted than emptied.
        let held_files = |path: &&PathBuf| self.files.keys().any(|file| file.parent() == Some(path));
        match self.paths.iter().filter(|path| !path.exists()).find(held_files) {
            Some(folder) => Err(Error::InvalidFile {
                file: folder.display().to_string(),
                line: None,
                problem: "the folder has gone".to_owned(),
            }),
            None => {
                let mut known = std::mem::take(&mut self.is_level);
                list_files(&self.paths, |path| {
                    let (now, limits) = (fingerprint(path), &self.store_sync.navigator.limits);
                    let entry = known
                        .remove(path)
                        .filter(|entry| entry.0 == now)
                        .unwrap_or_else(|| (now, is_level_json(path, limits)));
                    self.is_level.insert(path.to_owned(), entry);
                    entry.1
                })
            }
        }
    }

    fn apply_file(&mut self, path: &Path, is_source: bool, report: &mut dyn FnMut(ReloadEvent)) {
        let Some(file) = self.files.get_mut(path) else { return };
        let mut failure = None;
        file.waiting.retain(|LoadedScene { scene, diagnostics }| {
            let name = &scene.header.name;
            let owner = self.owners.entry(name.clone()).or_insert_with(|| path.to_owned());
            let result = match owner == path {
                // After one failure the rest wait for the next poll, or each of a project's levels would time
                // out on an unreachable store.
                _ if failure.is_some() || (owner != path && is_source) => return true,
                true => catch_panic(|| self.store_sync.apply_file(scene)),
                false => Err(name_clash(path, owner, name)),
            };
            match result {
                Ok(mut status) => {
                    if let FileStatus::Served(variants) = &mut status {
                        annotate(diagnostics, variants);
                    }
                    report(ReloadEvent::Read { path, name, status });
                    file.reported = None;
                }
                Err(error) => failure = Some(error),
            }
            failure.is_some()
        });
        failure.into_iter().for_each(|error| report_once(&mut file.reported, error, report));
    }
}

impl WatchedFile {
    fn read_if_changed(
        &mut self,
        path: &Path,
        is_in_folder: bool,
        store_sync: &StoreSync,
        at_once: bool,
        report: &mut dyn FnMut(ReloadEvent),
    ) {
        let mut fingerprints = vec![fingerprint(path)];
        fingerprints.extend(self.inputs.iter().skip(1).map(|(source, _)| fingerprint(source)));
        let has_changed = !fingerprints.iter().eq(self.inputs.iter().map(|(_, fingerprint)| fingerprint));
        let is_settled = at_once || fingerprints == self.seen;
        self.seen = fingerprints;
        let is_rewound =
            || self.names.iter().filter(|name| store_sync.rewound.remove(*name).is_some()).count() > 0;
        if !(is_settled && (has_changed || is_rewound())) {
            return;
        }
        let mut inputs = vec![(path.to_owned(), self.seen[0])];
        let mut note = |source: &Path| inputs.push((source.to_owned(), fingerprint(source)));
        self.reported = None;
        // A file that has held a scene is broken if it no longer looks like one, and not to be passed over.
        let file = ListedFile { path: path.to_owned(), is_in_folder: is_in_folder && self.names.is_empty() };
        match catch_panic(|| read_file_of_scenes(&file, &store_sync.navigator.limits, &mut note)) {
            Ok(found) => {
                (self.names, self.waiting) =
                    (found.iter().map(|found| found.scene.header.name.clone()).collect(), found)
            }
            Err(error) => {
                // The sources of its last good scene are still not scenes of their own.
                for (source, _) in self.inputs.iter().skip(1) {
                    if inputs.iter().all(|(other, _)| other != source) {
                        inputs.push((source.clone(), fingerprint(source)));
                    }
                }
                report_once(&mut self.reported, error, report);
            }
        }
        self.inputs = inputs;
    }
}

fn report_once(reported: &mut Option<Error>, error: Error, report: &mut dyn FnMut(ReloadEvent)) {
    if reported.as_ref() != Some(&error) {
        *reported = Some(error.clone());
        report(ReloadEvent::Failed(error));
    }
}
