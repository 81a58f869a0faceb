//! The calls that change scenes. Each compiles, records and only then swaps, so a failure changes nothing.

use super::Navigator;
use super::journal::{Journal, NoJournal};
use super::registry::SceneWriter;
use super::swap::Staged;
use crate::error::Error;
use crate::field::Field;
use crate::import::{
    Diagnostics, FileLoader, RequestFiles, SceneSettings, annotate, read_area_source, read_scene_sources,
};
use crate::proto::rebuild_grid_request::Change;
use crate::proto::{DeleteSceneRequest, DeleteSceneResponse, PutSceneRequest, PutSceneResponse};
use crate::proto::{GetSceneResponse, RebuildGridRequest, RebuildGridResponse};
use crate::scene::{Scene, or_default, patched};
use crate::watchdog::Watchdog;

/// A write is tried at most this many times. It starts again whenever another replica writes to its scene
/// first.
const MOST_ATTEMPTS: usize = 100;

impl Navigator {
    pub(crate) fn put(
        &self,
        request: PutSceneRequest,
        journal: &dyn Journal,
        watchdog: &mut Watchdog,
    ) -> Result<PutSceneResponse, Error> {
        let PutSceneRequest { scene, expected_revision, files } = request;
        let field = Field::top("scene");
        let mut message = scene.ok_or_else(|| field.invalid("is required"))?;
        let mut files = self.readers.files(&files);
        let diagnostics = read_scene_sources(
            &mut message,
            self.readers,
            &mut FileLoader::new(&mut files, &self.limits),
            &field,
            &self.limits,
        )?;
        files.check_all_are_used()?;
        let scene = Scene::new(message, &field, &self.limits)?;

        self.write(&scene.header.name, journal, watchdog, |writer, watchdog| {
            writer.check_revision(expected_revision)?;
            let mut staged = self.stage(writer, scene.clone());
            let mut variants = staged.compile_variants(watchdog)?;
            annotate(&diagnostics, &mut variants);
            let revision = commit(staged, writer, journal, watchdog)?;
            Ok(revision.map(|revision| PutSceneResponse { revision, variants }))
        })
    }

    /// Serves what a server's `GetScene` returned, at that server's revision, so that both give the same answers with the same
    /// `revision`. Call it again whenever `WatchScenes` reports a change. It replaces the scene even with an earlier revision.
    pub fn mirror_scene(&self, fetched: GetSceneResponse) -> Result<PutSceneResponse, Error> {
        let (GetSceneResponse { scene, revision }, field) = (fetched, Field::top("scene"));
        let scene = Scene::new(scene.ok_or_else(|| field.invalid("is required"))?, &field, &self.limits)?;
        if revision == 0 {
            return Err(Field::top("revision").invalid("is required").into());
        }
        let watchdog = &mut Watchdog::unlimited();
        let writer = self.scenes.writer(&scene.header.name, watchdog)?;
        let mut staged = self.stage(&writer, scene.clone());
        let variants = staged.compile_variants(watchdog)?;
        staged.compile_grids_in_use(watchdog)?;
        staged.swap(&writer, revision);
        Ok(PutSceneResponse { revision, variants })
    }

    pub(crate) fn rebuild(
        &self,
        request: RebuildGridRequest,
        journal: &dyn Journal,
        watchdog: &mut Watchdog,
    ) -> Result<RebuildGridResponse, Error> {
        let RebuildGridRequest { scene: name, variant, change, expected_revision, dry_run, files } = request;
        let variant = or_default(&variant);

        self.write(&name, journal, watchdog, |writer, watchdog| {
            writer.check_is_current()?;
            let old = self.scenes.get(&name)?;
            writer.check_revision(expected_revision)?;
            let mut files = self.readers.files(&files);
            let (scene, diagnostics) =
                self.changed(old.scene.clone(), variant, change.clone(), &mut files)?;
            files.check_all_are_used()?;
            let mut staged = self.stage(writer, scene);
            let mut summary = staged.recompile(variant, watchdog)?;
            diagnostics.add_to(&mut summary);
            let revision = match (dry_run, &change) {
                (true, _) => Some(old.revision),
                // Compiling again is no edit, so there is nothing to record.
                (false, None) => commit(staged, writer, &NoJournal, watchdog)?,
                (false, Some(_)) => commit(staged, writer, journal, watchdog)?,
            };
            Ok(revision.map(|revision| RebuildGridResponse { revision, summary: Some(summary) }))
        })
    }

    pub(crate) fn delete(
        &self,
        request: DeleteSceneRequest,
        journal: &dyn Journal,
        watchdog: &mut Watchdog,
    ) -> Result<DeleteSceneResponse, Error> {
        self.write(&request.scene, journal, watchdog, |writer, _| {
            let revision = match writer.revision() {
                0 => self.scenes.get(&request.scene)?.revision,
                revision => revision,
            };
            writer.check_revision(request.expected_revision)?;
            Ok(journal.record(writer, revision, None)?.then(|| {
                self.retire(writer, revision);
                DeleteSceneResponse {}
            }))
        })
    }

    /// Locks a scene, brings it up to date with the journal, and runs `attempt`. It repeats that while
    /// `attempt` returns `None`, which means that another write was recorded first.
    pub(crate) fn write<T>(
        &self,
        name: &str,
        journal: &dyn Journal,
        watchdog: &mut Watchdog,
        mut attempt: impl FnMut(&SceneWriter, &mut Watchdog) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        let writer = self.scenes.writer(name, watchdog)?;
        for _ in 0..MOST_ATTEMPTS {
            journal.catch_up(&writer)?;
            watchdog.check()?;
            if let Some(done) = attempt(&writer, watchdog)? {
                return Ok(done);
            }
        }
        Err(Error::Overloaded)
    }

    /// Returns the scene after a rebuild's change, and any warnings and notes about the change itself.
    fn changed(
        &self,
        mut scene: Scene,
        variant: &str,
        change: Option<Change>,
        files: &mut RequestFiles,
    ) -> Result<(Scene, Diagnostics), Error> {
        let limits = &self.limits;
        match change {
            None => Ok((scene, Diagnostics::default())),
            Some(Change::Patch(patch)) => {
                let field = Field::top("patch");
                let (area, warning) = patched(&scene, scene.variant(variant)?, patch, &field, limits)?;
                Ok((
                    scene.with_variant(variant, area, &field, limits)?,
                    Diagnostics { warnings: Vec::from_iter(warning), ..Diagnostics::default() },
                ))
            }
            Some(Change::Area(mut area)) => {
                let field = Field::top("area");
                // Taking the file's size would redraw variants that the request does not name.
                let (size, is_alone) =
                    (scene.layout.cell_size(), scene.variants.keys().all(|name| name == variant));
                let cell_size = scene.header.cell_size.or((!is_alone).then_some(size));
                let settings = SceneSettings {
                    kind: scene.header.kind(),
                    up: scene.header.up(),
                    cell_size,
                    bounds: scene.header.bounds,
                };
                let (own_size, mut diagnostics) = read_area_source(
                    &mut area,
                    settings,
                    self.readers,
                    &mut FileLoader::new(files, limits),
                    &field,
                    limits,
                )?;
                match own_size.filter(|_| scene.header.cell_size.is_none()) {
                    Some(own_size) if own_size == size || is_alone => scene.header.cell_size = Some(own_size),
                    Some(own_size) => diagnostics
                        .warnings
                        .push(format!("the source's cells of {own_size} are scaled to the scene's {size}")),
                    None => {}
                }
                Ok((scene.with_variant(variant, area, &field, limits)?, diagnostics))
            }
        }
    }
}

/// Records and serves a staged scene. Returns its revision, or `None` if another write was recorded first.
fn commit(
    mut staged: Staged,
    writer: &SceneWriter,
    journal: &dyn Journal,
    watchdog: &mut Watchdog,
) -> Result<Option<u32>, Error> {
    let revision = if staged.is_unchanged { writer.revision() } else { writer.next_revision()? };
    staged.compile_grids_in_use(watchdog)?;
    Ok(journal.record(writer, revision, Some(&staged.scene))?.then(|| {
        staged.swap(writer, revision);
        revision
    }))
}
