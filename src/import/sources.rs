//! Reads the level files that walk areas name into their masks.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use super::level::LevelFormat;
use crate::error::{choices, quoted};
use crate::field::{Fault, Field};
use crate::limits::Limits;
use crate::proto;
use crate::scene::{Mask, needs_cells};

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

/// Replaces every variant's source by its cells, and stores the files' cell size if none is set.
pub fn read_scene_sources(
    scene: &mut proto::Scene,
    files: &mut impl Files,
    field: &Field,
    limits: &Limits,
) -> Result<(), Fault> {
    let variants_field = field.member("variants");
    variants_field.at_most(scene.variants.len(), "variants", limits.max_variants, "max_variants")?;
    let (size_is_given, kind, mut cells) = (scene.cell_size.is_some(), scene.kind(), 0);
    for (name, area) in &mut scene.variants {
        let area_field = variants_field.member(name);
        let Some(own_size) = read_area_source(area, kind, files, &area_field, limits)? else { continue };
        // Many variants can name one large file.
        cells += area.mask.iter().flat_map(|mask| &mask.rows).map(String::len).sum::<usize>();
        variants_field.at_most(cells, "bytes of level files", limits.max_scene_bytes, "max_scene_bytes")?;
        let size = *scene.cell_size.get_or_insert(own_size);
        if !size_is_given && size != own_size {
            return Err(area_field.member("source").invalid(format!(
                "has cells of {own_size}, but another variant's has cells of {size}; set the scene's cell_size"
            )));
        }
    }
    Ok(())
}

/// Replaces the area's source, if it has one, by its cells, and returns the file's own cell size.
pub fn read_area_source(
    area: &mut proto::WalkArea,
    kind: proto::SceneKind,
    files: &mut impl Files,
    field: &Field,
    limits: &Limits,
) -> Result<Option<f64>, Fault> {
    let Some(proto::LevelSource { file }) = area.source.take() else { return Ok(None) };
    let source_field = field.member("source");
    if kind == proto::SceneKind::WalkBoxes {
        return Err(needs_cells(&source_field, "these level files hold only cells"));
    }
    let file_field = source_field.member("file");
    let format = LevelFormat::of(Path::new(&file)).ok_or_else(|| {
        file_field.invalid(format!("must name a {} file, not {}", LevelFormat::EXTENSIONS, quoted(&file)))
    })?;
    let bytes = files.read(&file).map_err(|problem| file_field.invalid(problem))?;
    let level = format
        .read(&bytes, limits)
        .map_err(|misread| file_field.invalid(misread.in_file(&file).to_string()))?;

    let mask_field = field.member("mask");
    let mut mask = level.mask;
    if let Some(own) = Mask::new(area.mask.as_ref(), &mask_field, limits)?
        && let Some(beneath) = Mask::new(Some(&mask), &file_field, limits)?
    {
        mask = beneath.beneath(&own, &mask_field, limits)?.to_message();
    }
    area.mask = Some(mask);
    Ok(Some(level.cell_size))
}
