//! The calls that change scenes. Each validates and compiles first, so a failure changes nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Navigator;
use super::cache::Key;
use super::reads::summary;
use super::registry::{Snapshot, Writer};
use crate::error::Error;
use crate::field::Field;
use crate::grid::Grid;
use crate::import::{read_area_source, read_scene_sources};
use crate::meter::Meter;
use crate::proto::rebuild_grid_request::Change;
use crate::proto::{DeleteSceneRequest, DeleteSceneResponse, GridSummary, PutSceneRequest, PutSceneResponse};
use crate::proto::{RebuildGridRequest, RebuildGridResponse};
use crate::scene::{Scene, Variant, or_default, patched};

/// Grids compiled for a write. They stay out of the cache until the swap, so that they cannot evict
/// the grids that they replace while those still serve.
struct Staged {
    grids: Vec<(Key, Arc<Grid>)>,
    /// Bytes that the cache could still hold. A grid past that is dropped once it is summarised.
    room: usize,
}

impl Staged {
    fn compile(&mut self, scene: &Scene, variant: &Variant, meter: &mut Meter) -> Result<GridSummary, Error> {
        let grid = Grid::compile(&variant.area, &scene.frame, meter)?;
        let figures = summary(&grid);
        if let Some(room) = self.room.checked_sub(grid.size_in_bytes()) {
            self.room = room;
            self.grids.push((Key::new(scene, variant), Arc::new(grid)));
        }
        Ok(figures)
    }
}

impl Navigator {
    pub(crate) fn put(&self, request: PutSceneRequest, meter: &mut Meter) -> Result<PutSceneResponse, Error> {
        let PutSceneRequest { scene, expected_revision, mut files } = request;
        let field = Field::top("scene");
        let mut message = scene.ok_or_else(|| field.invalid("is required"))?;
        check_files_are_wanted(&files, message.variants.values().any(|area| area.source.is_some()))?;
        read_scene_sources(&mut message, &mut files, &field, &self.limits)?;
        let mut scene = Scene::new(message, &field, &self.limits)?;

        let name = scene.header.name.clone();
        let writer = self.scenes.writer(&name, meter)?;
        writer.check_revision(expected_revision)?;
        let old = self.scenes.find(&name);
        let unchanged = old.as_ref().filter(|old| scene.share_with(&old.scene));
        let revision = unchanged.map_or_else(|| writer.next_revision(), |old| Ok(old.revision))?;

        let mut staged = self.stage();
        let mut variants = BTreeMap::new();
        for (name, variant) in &scene.variants {
            let figures = match self.grids.get(&Key::new(&scene, variant)) {
                Some(grid) => summary(&grid),
                None => staged.compile(&scene, variant, meter)?,
            };
            variants.insert(name.clone(), figures);
        }
        self.swap(&writer, old.as_deref(), Snapshot { scene, revision }, staged, meter)?;
        Ok(PutSceneResponse { revision, variants })
    }

    pub(crate) fn rebuild(
        &self,
        request: RebuildGridRequest,
        meter: &mut Meter,
    ) -> Result<RebuildGridResponse, Error> {
        let RebuildGridRequest { scene: name, variant, change, expected_revision, dry_run, mut files } =
            request;
        let variant = or_default(&variant);
        check_files_are_wanted(&files, matches!(&change, Some(Change::Area(area)) if area.source.is_some()))?;

        let writer = self.scenes.writer(&name, meter)?;
        let old = self.scenes.get(&name)?;
        writer.check_revision(expected_revision)?;
        let (mut scene, warning) = self.changed(old.scene.clone(), variant, change, &mut files)?;
        let revision =
            if scene.share_with(&old.scene) || dry_run { old.revision } else { writer.next_revision()? };

        let mut staged = self.stage();
        let mut figures = staged.compile(&scene, scene.variant(variant)?, meter)?;
        figures.warnings.extend(warning);
        if !dry_run {
            // Default bounds follow all the variants, so a change to one can move the others' grids.
            if scene.frame != old.scene.frame {
                for (_, other) in scene.variants.iter().filter(|(other, _)| *other != variant) {
                    if self.grids.has(&Key::new(&old.scene, other)) {
                        staged.compile(&scene, other, meter)?;
                    }
                }
            }
            self.swap(&writer, Some(&old), Snapshot { scene, revision }, staged, meter)?;
        }
        Ok(RebuildGridResponse { revision, summary: Some(figures) })
    }

    pub(crate) fn delete(
        &self,
        request: DeleteSceneRequest,
        meter: &mut Meter,
    ) -> Result<DeleteSceneResponse, Error> {
        let writer = self.scenes.writer(&request.scene, meter)?;
        let old = self.scenes.get(&request.scene)?;
        writer.check_revision(request.expected_revision)?;
        writer.delete();
        keys(&old.scene).for_each(|key| self.grids.remove(&key));
        tracing::debug!(scene = request.scene, "deleted");
        Ok(DeleteSceneResponse {})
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
                let area = patched(scene.variant(variant)?, patch, &field, limits)?;
                Ok((scene.with_variant(variant, area, &field, limits)?, None))
            }
            Some(Change::Area(mut area)) => {
                let field = Field::top("area");
                let own_size = read_area_source(&mut area, files, &field, limits)?;
                let mut warning = None;
                if let (Some(own_size), None) = (own_size, scene.header.cell_size) {
                    let size = scene.frame.cell_size;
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

    fn stage(&self) -> Staged {
        Staged { grids: Vec::new(), room: self.limits.cache_bytes }
    }

    /// The new grids go in before the new revision, and the old ones come out after, so a query
    /// finds the grid of whichever revision it took.
    fn swap(
        &self,
        writer: &Writer,
        old: Option<&Snapshot>,
        new: Snapshot,
        staged: Staged,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        meter.check()?;
        for (key, grid) in staged.grids {
            self.grids.get_or_insert(key, || grid);
        }
        let kept: Vec<Key> = keys(&new.scene).collect();
        tracing::debug!(scene = new.scene.header.name, revision = new.revision, "stored");
        writer.publish(Arc::new(new));
        for key in old.iter().flat_map(|old| keys(&old.scene)).filter(|key| !kept.contains(key)) {
            self.grids.remove(&key);
        }
        self.grids.trim();
        Ok(())
    }
}

fn keys(scene: &Scene) -> impl Iterator<Item = Key> {
    scene.variants.values().map(|variant| Key::new(scene, variant))
}

fn check_files_are_wanted(files: &BTreeMap<String, Vec<u8>>, has_source: bool) -> Result<(), Error> {
    if files.is_empty() || has_source {
        return Ok(());
    }
    Err(Field::top("files").invalid("nothing uses them; name one in a walk area's source.file").into())
}
