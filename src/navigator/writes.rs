//! The calls that change scenes. Each compiles, records and only then swaps, so a failure changes nothing.

use std::collections::{BTreeMap, HashSet};

use super::Navigator;
use super::journal::{Journal, NoJournal};
use super::registry::Writer;
use super::swap::Staged;
use crate::error::Error;
use crate::field::Field;
use crate::import::{read_area_source, read_scene_sources};
use crate::meter::Meter;
use crate::proto::rebuild_grid_request::Change;
use crate::proto::{DeleteSceneRequest, DeleteSceneResponse, PutSceneRequest, PutSceneResponse};
use crate::proto::{RebuildGridRequest, RebuildGridResponse, WalkArea};
use crate::scene::{Scene, or_default, patched};

/// How often a write starts again because another replica wrote to its scene first.
const MOST_ATTEMPTS: usize = 100;

impl Navigator {
    pub(crate) fn put(
        &self,
        request: PutSceneRequest,
        journal: &dyn Journal,
        meter: &mut Meter,
    ) -> Result<PutSceneResponse, Error> {
        let PutSceneRequest { scene, expected_revision, mut files } = request;
        let field = Field::top("scene");
        let mut message = scene.ok_or_else(|| field.invalid("is required"))?;
        check_files_are_wanted(&files, message.variants.values())?;
        read_scene_sources(&mut message, &mut files, &field, &self.limits)?;
        let scene = Scene::new(message, &field, &self.limits)?;

        self.write(&scene.header.name, journal, meter, |writer, meter| {
            writer.check_revision(expected_revision)?;
            let mut staged = self.stage(writer, scene.clone());
            let variants = staged.compile_variants(meter)?;
            let revision = commit(staged, writer, journal, meter)?;
            Ok(revision.map(|revision| PutSceneResponse { revision, variants }))
        })
    }

    pub(crate) fn rebuild(
        &self,
        request: RebuildGridRequest,
        journal: &dyn Journal,
        meter: &mut Meter,
    ) -> Result<RebuildGridResponse, Error> {
        let RebuildGridRequest { scene: name, variant, change, expected_revision, dry_run, mut files } =
            request;
        let variant = or_default(&variant);
        let area = if let Some(Change::Area(area)) = &change { Some(area) } else { None };
        check_files_are_wanted(&files, area.into_iter())?;

        self.write(&name, journal, meter, |writer, meter| {
            let old = self.scenes.get(&name)?;
            writer.check_revision(expected_revision)?;
            let (scene, warning) = self.changed(old.scene.clone(), variant, change.clone(), &mut files)?;
            let mut staged = self.stage(writer, scene);
            let mut summary = staged.recompile(variant, meter)?;
            summary.warnings.extend(warning);
            let revision = match (dry_run, &change) {
                (true, _) => Some(old.revision),
                // Compiling again is no edit, so there is nothing to record.
                (false, None) => commit(staged, writer, &NoJournal, meter)?,
                (false, Some(_)) => commit(staged, writer, journal, meter)?,
            };
            Ok(revision.map(|revision| RebuildGridResponse { revision, summary: Some(summary) }))
        })
    }

    pub(crate) fn delete(
        &self,
        request: DeleteSceneRequest,
        journal: &dyn Journal,
        meter: &mut Meter,
    ) -> Result<DeleteSceneResponse, Error> {
        self.write(&request.scene, journal, meter, |writer, _| {
            let revision = self.scenes.get(&request.scene)?.revision;
            writer.check_revision(request.expected_revision)?;
            Ok(journal.record(writer, revision, None)?.then(|| {
                self.retire(writer, revision);
                DeleteSceneResponse {}
            }))
        })
    }

    /// Runs `attempt` on the scene as it was last recorded, and again while that gives `None`.
    pub(crate) fn write<T>(
        &self,
        name: &str,
        journal: &dyn Journal,
        meter: &mut Meter,
        mut attempt: impl FnMut(&Writer, &mut Meter) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        let writer = self.scenes.writer(name, meter)?;
        for _ in 0..MOST_ATTEMPTS {
            journal.catch_up(&writer)?;
            meter.check()?;
            if let Some(done) = attempt(&writer, meter)? {
                return Ok(done);
            }
        }
        Err(Error::Overloaded)
    }

    /// The scene after a rebuild's change, and any warning about the change itself.
    fn changed(
        &self,
        mut scene: Scene,
        variant: &str,
        change: Option<Change>,
        files: &mut BTreeMap<String, Vec<u8>>,
    ) -> Result<(Scene, Option<String>), Error> {
        let limits = &self.limits;
        match change {
            None => Ok((scene, None)),
            Some(Change::Patch(patch)) => {
                let field = Field::top("patch");
                let (area, warning) = patched(&scene, scene.variant(variant)?, patch, &field, limits)?;
                Ok((scene.with_variant(variant, area, &field, limits)?, warning))
            }
            Some(Change::Area(mut area)) => {
                let field = Field::top("area");
                let own_size = read_area_source(&mut area, scene.header.kind(), files, &field, limits)?;
                let mut warning = None;
                if let (Some(own_size), None) = (own_size, scene.header.cell_size) {
                    let size = scene.layout.cell_size();
                    if own_size == size || scene.variants.keys().all(|name| name == variant) {
                        scene.header.cell_size = Some(own_size);
                    } else {
                        // Taking the file's size would redraw variants that the request does not name.
                        warning = Some(format!(
                            "the source's cells of {own_size} are scaled to the scene's {size}"
                        ));
                    }
                }
                Ok((scene.with_variant(variant, area, &field, limits)?, warning))
            }
        }
    }
}

/// Gives the scene's revision, or `None` if another write was recorded first.
fn commit(
    mut staged: Staged,
    writer: &Writer,
    journal: &dyn Journal,
    meter: &mut Meter,
) -> Result<Option<u32>, Error> {
    let revision = if staged.is_unchanged { writer.revision() } else { writer.next_revision()? };
    staged.compile_grids_in_use(meter)?;
    Ok(journal.record(writer, revision, Some(&staged.scene))?.then(|| {
        staged.swap(writer, revision);
        revision
    }))
}

fn check_files_are_wanted<'a>(
    files: &BTreeMap<String, Vec<u8>>,
    areas: impl Iterator<Item = &'a WalkArea>,
) -> Result<(), Error> {
    let wanted: HashSet<&String> = areas.filter_map(|area| Some(&area.source.as_ref()?.file)).collect();
    // A file that is wanted and missing is the likelier mistake, and has a better message of its own.
    match files.keys().find(|name| !wanted.contains(name)) {
        Some(name) if wanted.iter().all(|name| files.contains_key(*name)) => {
            Err(Field::top("files").member(name).invalid("no walk area's source.file names it").into())
        }
        _ => Ok(()),
    }
}
