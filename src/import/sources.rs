//! Reads the level files that walk areas name into those areas.

use std::collections::BTreeMap;
use std::path::Path;

use prost::Message;

use super::common::files::{FileLoader, RequestFiles, canonical};
use super::common::level::{Diagnostics, Level, ReadOptions, SceneSettings};
use super::common::selectors;
use super::document::Syntax;
use super::file_kind::JsonKind;
use super::readers::{LevelFormat, gltf, ldtk, obj, png, tiled};
use crate::error::quoted;
use crate::field::{Fault, Field};
use crate::limits::Limits;
use crate::proto::{self, SceneKind};
use crate::scene::{Mask, needs_cells, needs_flat, values};

type ReadSource = fn(
    &mut proto::WalkArea,
    proto::LevelSource,
    SceneSettings,
    &mut FileLoader,
    &Field,
    &Limits,
) -> Result<(Option<f64>, Diagnostics), Fault>;

/// The level readers, or none. They are reached through pointers, so that a program which never names [`Self::ALL`] links none.
#[derive(Clone, Copy)]
pub struct Readers {
    read: Option<ReadSource>,
    /// This is here too because Unicode's tables for comparing the names of files are large.
    canonical: fn(&str) -> String,
}

impl Readers {
    pub const ALL: Self = Self { read: Some(read_source), canonical };
    pub const NONE: Self = Self { read: None, canonical: str::to_owned };

    /// Offers a request's `files` to these readers.
    pub fn files(self, files: &BTreeMap<String, Vec<u8>>) -> RequestFiles<'_> {
        RequestFiles::new(files, self.canonical)
    }
}

/// Replaces every variant's source by its contents, and stores the files' cell size if none is set.
pub fn read_scene_sources(
    scene: &mut proto::Scene,
    readers: Readers,
    loader: &mut FileLoader,
    field: &Field,
    limits: &Limits,
) -> Result<BTreeMap<String, Diagnostics>, Fault> {
    let variants_field = field.member("variants");
    variants_field.at_most(scene.variants.len(), "variants", limits.max_variants, "max_variants")?;
    let mut sources = scene.variants.values().filter_map(|area| area.source.as_ref());
    if scene.kind == 0
        && sources.any(|source| LevelFormat::of(Path::new(&source.file)).is_some_and(LevelFormat::is_3d))
    {
        scene.set_kind(SceneKind::Surfaces);
    }
    // The readers draw by these, so they cannot wait for the rest of the scene's checks.
    scene.cell_size.map(|size| values::length(size, &field.member("cell_size"), limits)).transpose()?;
    scene.bounds.map(|bounds| values::rect(&bounds, &field.member("bounds"), limits)).transpose()?;
    let settings = SceneSettings {
        kind: scene.kind(),
        up: scene.up(),
        cell_size: scene.cell_size,
        bounds: scene.bounds,
    };
    let (mut all, mut bytes) = (BTreeMap::new(), 0);
    for (name, area) in scene.variants.iter_mut().filter(|(_, area)| area.source.is_some()) {
        let area_field = variants_field.member(name);
        let (own_size, diagnostics) = read_area_source(area, settings, readers, loader, &area_field, limits)?;
        all.insert(name.clone(), diagnostics);
        // The total is limited too, since many variants can name one large file.
        bytes += area.encoded_len();
        variants_field.at_most(bytes, "bytes of level files", limits.max_scene_bytes, "max_scene_bytes")?;
        let Some(own_size) = own_size else { continue };
        let size = *scene.cell_size.get_or_insert(own_size);
        if settings.cell_size.is_none() && size != own_size {
            return Err(area_field.member("source").invalid(format!(
                "has cells of {own_size}, but another variant's has cells of {size}; set the scene's cell_size"
            )));
        }
    }
    Ok(all)
}

/// Replaces the area's source, if it has one, by its contents, and returns the size of any cells that it has.
pub fn read_area_source(
    area: &mut proto::WalkArea,
    settings: SceneSettings,
    readers: Readers,
    loader: &mut FileLoader,
    field: &Field,
    limits: &Limits,
) -> Result<(Option<f64>, Diagnostics), Fault> {
    let Some(source) = area.source.take() else { return Ok(Default::default()) };
    let Some(read) = readers.read else {
        let advice = "let a server read the level, and give this navigator the scene that GetScene returns";
        return Err(field
            .member("source")
            .invalid(format!("this navigator reads no level files, and takes no `files`; {advice}")));
    };
    read(area, source, settings, loader, field, limits)
}

fn read_source(
    area: &mut proto::WalkArea,
    source: proto::LevelSource,
    settings: SceneSettings,
    loader: &mut FileLoader,
    field: &Field,
    limits: &Limits,
) -> Result<(Option<f64>, Diagnostics), Fault> {
    let (source_field, path) = (field.member("source"), Path::new(&source.file));
    let (file_field, named) = (source_field.member("file"), LevelFormat::of(path));
    let no_level = || {
        file_field.invalid(format!(
            "must name a {} file, or Tiled's JSON, not {}{}",
            LevelFormat::EXTENSIONS,
            quoted(&source.file),
            LevelFormat::advice_for(path)
        ))
    };
    match named {
        Some(format) => check_source(&source, format, settings.kind, &source_field)?,
        None if Syntax::of(path) == Some(Syntax::Json) => {}
        None => return Err(no_level()),
    }
    let bytes = loader.read(&source.file).map_err(|problem| file_field.invalid(problem))?;
    let format = named.or_else(|| JsonKind::of(&bytes).level_format()).ok_or_else(no_level)?;
    check_source(&source, format, settings.kind, &source_field)?;
    let options = ReadOptions { file: &source.file, selectors: &source.select, scene: settings, limits };
    let Level { area: beneath, cell_size, diagnostics } =
        (format.read(&bytes, &source.level, options, loader))
            .map_err(|error| file_field.invalid(error.in_file(&source.file).to_string()))?;

    let mask_field = field.member("mask");
    if let Some(mut mask) = beneath.mask {
        if let Some(own) = Mask::new(area.mask.as_ref(), &mask_field, limits)?
            && let Some(beneath) = Mask::new(Some(&mask), &file_field, limits)?
        {
            mask = beneath.beneath(&own, &mask_field, limits)?.to_message();
        }
        area.mask = Some(mask);
    }
    // The order matters only for ground, where the area's own shapes must cover the level's. The level's other
    // shapes go last, so that the indices in an error are those of the scene file.
    area.walkable.splice(..0, beneath.walkable);
    area.blocked.extend(beneath.blocked);
    area.meshes.extend(beneath.meshes);
    Ok((cell_size, diagnostics))
}

fn check_source(
    source: &proto::LevelSource,
    format: LevelFormat,
    kind: SceneKind,
    field: &Field,
) -> Result<(), Fault> {
    match (kind, format) {
        (SceneKind::Surfaces, LevelFormat::Obj | LevelFormat::Gltf) => {}
        (SceneKind::Surfaces, _) => return Err(needs_flat(field, "use a .glb, .gltf or .obj file")),
        (_, LevelFormat::Obj | LevelFormat::Gltf) => {
            return Err(field
                .member("file")
                .invalid("a .glb, .gltf or .obj file needs a scene whose kind is \"surfaces\""));
        }
        (SceneKind::WalkBoxes, LevelFormat::MovingAi | LevelFormat::Walk) => {
            return Err(needs_cells(field, "these level files hold only cells"));
        }
        _ => {}
    }
    if format != LevelFormat::Ldtk && !source.level.is_empty() {
        return Err(field.member("level").invalid("is only for LDtk projects"));
    }
    let conditions = match format {
        LevelFormat::Tiled => tiled::CONDITIONS,
        LevelFormat::Ldtk => ldtk::CONDITIONS,
        LevelFormat::Png => png::CONDITIONS,
        LevelFormat::Obj => obj::CONDITIONS,
        LevelFormat::Gltf => gltf::CONDITIONS,
        _ if source.select.is_empty() => &[],
        _ => return Err(field.member("select").invalid("is only for Tiled, LDtk, PNG, glTF and OBJ files")),
    };
    selectors::check(&source.select, (conditions, format.is_3d()), &field.member("select"))
}
