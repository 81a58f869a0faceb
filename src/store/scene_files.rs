//! Serves the scenes of scene files, unless [`verdict`] finds that a write through the API takes precedence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::precedence::{Verdict, after_file, verdict};
use super::record::encode;
use super::sync::StoreSync;
use crate::error::Error;
use crate::proto::{FileInfo, FileState, GridSummary};
use crate::scene::Scene;
use crate::watchdog::Watchdog;

/// The result of applying a file's scene.
pub enum FileStatus {
    /// The file's scene is served. The map has a summary of each variant.
    Served(BTreeMap<String, GridSummary>),
    /// The file is as it was, and the scene has been edited or deleted through the API since.
    Superseded { is_deleted: bool },
    /// The file has changed, and so has the scene through the API. The API's version stays in force.
    InConflict { is_deleted: bool },
}

#[derive(Clone)]
pub struct KnownFile {
    pub path: PathBuf,
    /// It is a level editor's file, so no scene file may be written over it.
    pub is_level: bool,
    /// This is set while the file is broken.
    pub fault: Option<Error>,
}

impl StoreSync {
    /// Stores and serves a file's scene if the file takes precedence. Call this at start-up, and whenever the
    /// file has changed.
    pub(super) fn apply_file(&self, scene: &Scene) -> Result<FileStatus, Error> {
        let navigator = &self.navigator;
        let name = &scene.header.name;
        let (bytes, file) = encode(scene);
        let earlier = self.files.get(name).map(|earlier| *earlier);
        let status = navigator.write(name, self, &mut Watchdog::unlimited(), |writer, watchdog| {
            let known = self.metadata(name);
            let is_deleted = known.is_some_and(|metadata| metadata.digest.is_none());
            let revision = match (verdict(known, file, earlier), known) {
                (Verdict::Superseded, _) => return Ok(Some(FileStatus::Superseded { is_deleted })),
                (Verdict::InConflict, _) => return Ok(Some(FileStatus::InConflict { is_deleted })),
                (Verdict::Agrees, Some(metadata)) => metadata.revision,
                _ => writer.next_revision()?,
            };
            let mut staged = navigator.stage(writer, scene.clone());
            let variants = staged.compile_variants(watchdog)?;
            staged.compile_grids_in_use(watchdog)?;
            let metadata = after_file(known, revision, file);
            Ok((known == Some(metadata) || self.write(writer, metadata, Some(bytes.clone()))?).then(|| {
                self.files.insert(name.clone(), file);
                staged.swap(writer, revision);
                FileStatus::Served(variants)
            }))
        })?;
        self.files.insert(name.clone(), file);
        Ok(status)
    }

    /// Says how a scene's file stands to what is served. It names no folder, since any reader may ask.
    pub(super) fn describe_file(&self, name: &str) -> Option<FileInfo> {
        let KnownFile { path, is_level, fault } = self.paths.get(name)?.clone();
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (file, digest) = (name_of(&path), self.files.get(name).map(|digest| *digest));
        let keep = match is_level {
            true => format!("make it in the editor of {file} too, and then drop it here"),
            false => format!("run `footpath pull {name:?} --output {file:?}` in its folder"),
        };
        let settle = format!("To keep the edit, {keep}. To drop it, run `footpath push {file:?}`.");
        let (state, message) = match (fault, digest.map(|digest| verdict(self.metadata(name), digest, None)))
        {
            (Some(Error::InvalidFile { file, line, problem }), _) => (
                FileState::Broken,
                Error::InvalidFile { file: name_of(Path::new(&file)), line, problem }.to_string(),
            ),
            (Some(fault), _) => (FileState::Broken, format!("{file}: {fault}")),
            (_, Some(Verdict::Superseded)) => (
                FileState::Superseded,
                format!(
                    "The scene has been edited since {file} was read, so that is no longer followed. {settle}"
                ),
            ),
            (_, Some(Verdict::InConflict)) => (
                FileState::InConflict,
                format!(
                    "The scene has been edited, and so has {file}, whose changes are not served. {settle}"
                ),
            ),
            _ => (FileState::Followed, String::new()),
        };
        Some(FileInfo { name: file, state: state.into(), message, is_level })
    }

    /// Forgets a scene that no file has any more. Returns whether it stopped being served, which it does
    /// unless it was ever written through the API.
    pub(super) fn withdraw(&self, name: &str) -> Result<bool, Error> {
        let writer = self.navigator.scenes.writer(name, &mut Watchdog::unlimited())?;
        self.files.remove(name);
        self.paths.remove(name);
        let unedited = self.metadata(name).filter(|metadata| !metadata.from_api);
        Ok(unedited.inspect(|metadata| self.navigator.retire(&writer, metadata.revision)).is_some())
    }
}
