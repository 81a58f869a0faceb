//! The calls that change scenes. Each validates and compiles first, so a failure changes nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::Navigator;
use super::cache::Key;
use super::registry::{Snapshot, Writer};
use crate::error::Error;
use crate::field::Field;
use crate::grid::Grid;
use crate::import::{read_area_source, read_scene_sources};
use crate::meter::Meter;
use crate::proto::rebuild_grid_request::Change;
use crate::proto::{DeleteSceneRequest, DeleteSceneResponse, PutSceneRequest, PutSceneResponse};
use crate::proto::{RebuildGridRequest, RebuildGridResponse, WalkArea};
use crate::query::summary_message;
use crate::scene::{DEFAULT_NAME, Profile, Scene, Variant, or_default, patched};

/// Grids compiled for a write. They stay out of the cache until the swap, so that they cannot evict
/// the grids that they replace while those still serve.
struct Staged {
    grids: HashMap<Key, Arc<Grid>>,
    /// Bytes that the cache could still hold. A grid past that is dropped once it is summarised.
    room: usize,
}

impl Staged {
    fn compile(
        &mut self,
        scene: &Scene,
        variant: &Variant,
        profile: &Profile,
        meter: &mut Meter,
    ) -> Result<Arc<Grid>, Error> {
        let grid = Arc::new(Grid::compile(&variant.area, &scene.frame, profile, meter)?);
        if let Some(room) = self.room.checked_sub(grid.size_in_bytes()) {
            self.room = room;
            self.grids.insert(Key::new(scene, variant, profile), Arc::clone(&grid));
        }
        Ok(grid)
    }
}

impl Navigator {
    pub(crate) fn put(&self, request: PutSceneRequest, meter: &mut Meter) -> Result<PutSceneResponse, Error> {
        let PutSceneRequest { scene, expected_revision, mut files } = request;
        let field = Field::top("scene");
        let mut message = scene.ok_or_else(|| field.invalid("is required"))?;
        check_files_are_wanted(&files, message.variants.values())?;
        read_scene_sources(&mut message, &mut files, &field, &self.limits)?;
        let mut scene = Scene::new(message, &field, &self.limits)?;

        let name = scene.header.name.clone();
        let writer = self.scenes.writer(&name, meter)?;
        writer.check_revision(expected_revision)?;
        let old = self.scenes.find(&name);
        let unchanged = old.as_ref().filter(|old| scene.share_with(&old.scene));
        let revision = unchanged.map_or_else(|| writer.next_revision(), |old| Ok(old.revision))?;

        let mut staged = self.stage();
        let (mut variants, profile) = (BTreeMap::new(), scene.profile(DEFAULT_NAME)?);
        for (name, variant) in &scene.variants {
            let grid = match self.grids.get(&Key::new(&scene, variant, profile)) {
                Some(grid) => grid,
                None => staged.compile(&scene, variant, profile, meter)?,
            };
            let figures = summary_message(&scene, grid.summary(&variant.area, profile, meter)?);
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
        let area = if let Some(Change::Area(area)) = &change { Some(area) } else { None };
        check_files_are_wanted(&files, area.into_iter())?;

        let writer = self.scenes.writer(&name, meter)?;
        let old = self.scenes.get(&name)?;
        writer.check_revision(expected_revision)?;
        let (mut scene, warning) = self.changed(old.scene.clone(), variant, change, &mut files)?;
        let revision =
            if scene.share_with(&old.scene) || dry_run { old.revision } else { writer.next_revision()? };

        let mut staged = self.stage();
        let (variant, profile) = (scene.variant(variant)?, scene.profile(DEFAULT_NAME)?);
        let grid = staged.compile(&scene, variant, profile, meter)?;
        let mut figures = summary_message(&scene, grid.summary(&variant.area, profile, meter)?);
        figures.warnings.extend(warning);
        if !dry_run {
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
        entries(&old.scene).for_each(|(.., key)| self.grids.remove(&key));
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
                let (area, warning) = patched(&scene, scene.variant(variant)?, patch, &field, limits)?;
                Ok((scene.with_variant(variant, area, &field, limits)?, warning))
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
        Staged { grids: HashMap::new(), room: self.limits.cache_bytes }
    }

    /// The new grids go in before the new revision, and the old ones come out after, so a query
    /// finds the grid of whichever revision it took.
    fn swap(
        &self,
        writer: &Writer,
        old: Option<&Snapshot>,
        new: Snapshot,
        mut staged: Staged,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        // Whatever is in use and changes is compiled now, so that no query has to wait for it.
        let mut outdated = Vec::new();
        for (variant, profile, old_key) in old.iter().flat_map(|old| entries(&old.scene)) {
            let scene = &new.scene;
            let successor = scene.variants.get(variant).zip(scene.profiles.get(profile));
            let key = successor.map(|(variant, profile)| Key::new(scene, variant, profile));
            if key == Some(old_key) {
                continue;
            }
            if let Some(((variant, profile), key)) = successor.zip(key)
                && self.grids.has(&old_key)
                && !staged.grids.contains_key(&key)
            {
                staged.compile(scene, variant, profile, meter)?;
            }
            outdated.push(old_key);
        }
        meter.check()?;
        for (key, grid) in staged.grids {
            self.grids.get_or_insert(key, || grid);
        }
        tracing::debug!(scene = new.scene.header.name, revision = new.revision, "stored");
        writer.publish(Arc::new(new));
        outdated.iter().for_each(|key| self.grids.remove(key));
        self.grids.trim();
        Ok(())
    }
}

/// The name of each variant and profile, with the key of their grid.
fn entries(scene: &Scene) -> impl Iterator<Item = (&String, &String, Key)> {
    scene.variants.iter().flat_map(move |(name, variant)| {
        scene.profiles.values().map(move |profile| (name, &profile.name, Key::new(scene, variant, profile)))
    })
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
