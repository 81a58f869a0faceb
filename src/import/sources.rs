//! Reads the level files that walk areas name into those areas.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use super::level::{Level, LevelFormat};
use prost::Message;

use crate::error::{choices, quoted};
use crate::field::{Fault, Field};
use crate::limits::Limits;
use crate::proto;
use crate::scene::{Mask, needs_cells, needs_flat};

/// Where sources come from. A request's never come from the disk.
pub trait Files {
    /// The contents of a file, or why they cannot be had.
    fn read(&mut self, name: &str) -> Result<Cow<'_, [u8]>, String>;
}

impl Files for BTreeMap<String, Vec<u8>> {
    fn read(&mut self, name: &str) -> Result<Cow<'_, [u8]>, String> {
        let missing = || format!("the request's `files` has no {}; {}", quoted(name), choices(self.keys()));
        self.get(name).map(|bytes| Cow::Borrowed(bytes.as_slice())).ok_or_else(missing)
    }
}

/// Replaces every variant's source by its contents, and stores the files' cell size if none is set.
pub fn read_scene_sources(
    scene: &mut proto::Scene,
    files: &mut impl Files,
    field: &Field,
    limits: &Limits,
) -> Result<(), Fault> {
    let variants_field = field.member("variants");
    variants_field.at_most(scene.variants.len(), "variants", limits.max_variants, "max_variants")?;
    let sources = scene.variants.values().filter_map(|area| area.source.as_ref());
    if scene.kind == 0
        && sources
            .map(|source| LevelFormat::of(Path::new(&source.file)))
            .any(|format| format == Some(LevelFormat::Obj))
    {
        scene.set_kind(proto::SceneKind::Surfaces);
    }
    let (size_is_given, kind, mut bytes) = (scene.cell_size.is_some(), scene.kind(), 0);
    for (name, area) in &mut scene.variants {
        let area_field = variants_field.member(name);
        let has_source = area.source.is_some();
        let own_size = read_area_source(area, kind, files, &area_field, limits)?;
        // Many variants can name one large file.
        bytes += if has_source { area.encoded_len() } else { 0 };
        variants_field.at_most(bytes, "bytes of level files", limits.max_scene_bytes, "max_scene_bytes")?;
        let Some(own_size) = own_size else { continue };
        let size = *scene.cell_size.get_or_insert(own_size);
        if !size_is_given && size != own_size {
            return Err(area_field.member("source").invalid(format!(
                "has cells of {own_size}, but another variant's has cells of {size}; set the scene's cell_size"
            )));
        }
    }
    Ok(())
}

/// Replaces the area's source, if it has one, by its contents, and returns any cell size of the file's own.
pub fn read_area_source(
    area: &mut proto::WalkArea,
    kind: proto::SceneKind,
    files: &mut impl Files,
    field: &Field,
    limits: &Limits,
) -> Result<Option<f64>, Fault> {
    let Some(proto::LevelSource { file }) = area.source.take() else { return Ok(None) };
    let source_field = field.member("source");
    let file_field = source_field.member("file");
    let format = LevelFormat::of(Path::new(&file)).ok_or_else(|| {
        file_field.invalid(format!("must name a {} file, not {}", LevelFormat::EXTENSIONS, quoted(&file)))
    })?;
    match (kind, format) {
        (proto::SceneKind::Surfaces, LevelFormat::Obj) => {}
        (proto::SceneKind::Surfaces, _) => return Err(needs_flat(&source_field, "use an .obj file")),
        (_, LevelFormat::Obj) => {
            return Err(file_field.invalid("an .obj file needs a scene whose kind is \"surfaces\""));
        }
        (proto::SceneKind::WalkBoxes, _) => {
            return Err(needs_cells(&source_field, "these level files hold only cells"));
        }
        _ => {}
    }
    let bytes = files.read(&file).map_err(|problem| file_field.invalid(problem))?;
    let level = format
        .read(&bytes, limits)
        .map_err(|misread| file_field.invalid(misread.in_file(&file).to_string()))?;

    let mask_field = field.member("mask");
    let (mut mask, cell_size) = match level {
        Level::Cells(mask, cell_size) => (mask, cell_size),
        Level::Mesh(mesh) => {
            area.meshes.insert(0, mesh);
            return Ok(None);
        }
    };
    if let Some(own) = Mask::new(area.mask.as_ref(), &mask_field, limits)?
        && let Some(beneath) = Mask::new(Some(&mask), &file_field, limits)?
    {
        mask = beneath.beneath(&own, &mask_field, limits)?.to_message();
    }
    area.mask = Some(mask);
    Ok(Some(cell_size))
}
