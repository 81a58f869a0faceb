//! Reads scenes from the disk.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::common::files::{FileLoader, FileProvider, beside, folded, refuse_pointer};
use super::common::level::{Diagnostics, Level, ReadOptions, SceneSettings};
use super::common::parse_error::ParseError;
use super::common::text::decode;
use super::document::Syntax;
use super::file_kind::{JsonKind, is_other_toml};
use super::listing::{ListedFile, list_files, real_path};
use super::readers::{LevelFormat, ldtk, png};
use super::sources::{Readers, read_scene_sources};
use crate::error::{Error, quoted};
use crate::field::Field;
use crate::limits::Limits;
use crate::proto;
use crate::scene::{DEFAULT_NAME, Scene};

/// A scene and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneFile {
    /// This is the path of the scene file, or of the bare level file.
    pub path: PathBuf,
    /// The scene has a name, is valid, and has its sources read in.
    pub scene: proto::Scene,
    pub(crate) diagnostics: BTreeMap<String, Diagnostics>,
}

impl SceneFile {
    /// Adds to the summaries of its variants the notes and warnings from reading their level files.
    pub fn annotate(&self, variants: &mut BTreeMap<String, proto::GridSummary>) {
        annotate(&self.diagnostics, variants);
    }
}

pub fn annotate(
    diagnostics: &BTreeMap<String, Diagnostics>,
    variants: &mut BTreeMap<String, proto::GridSummary>,
) {
    for (name, summary) in variants {
        diagnostics.get(name).cloned().unwrap_or_default().add_to(summary);
    }
}

/// A validated scene from a file, with the diagnostics of each variant that came from a level file.
pub struct LoadedScene {
    pub scene: Scene,
    pub diagnostics: BTreeMap<String, Diagnostics>,
}

/// Reads scene files (`.toml`, `.json`), bare level files, and folders of them. Each level of an LDtk project is a scene.
///
/// In a folder it passes over subfolders, hidden files, files that are neither scenes nor levels, and the level
/// files that the folder's scene files use as sources.
///
/// # Errors
///
/// [`Error::InvalidFile`] names the first broken file, with its line, or two scenes of one name.
pub fn read_scenes(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    limits: &Limits,
) -> Result<Vec<SceneFile>, Error> {
    limits.check()?;
    SceneReader::new(limits).read_all(paths)
}

/// The reader takes listed files in their order. It remembers the scenes' names, to refuse a second of one name,
/// and their sources, so that those do not become scenes too.
pub struct SceneReader<'a> {
    limits: &'a Limits,
    by_name: HashMap<String, PathBuf>,
    sources: HashSet<PathBuf>,
}

impl<'a> SceneReader<'a> {
    pub fn new(limits: &'a Limits) -> Self {
        Self { limits, by_name: HashMap::new(), sources: HashSet::new() }
    }

    pub fn is_source(&self, path: &Path) -> bool {
        self.sources.contains(&real_path(path))
    }

    /// Tells whether the file has been read, as a scene or as a scene's source.
    #[cfg(feature = "server")]
    pub fn has_read(&self, path: &Path) -> bool {
        self.is_source(path) || self.by_name.values().any(|file| real_path(file) == real_path(path))
    }

    pub fn read_all(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Vec<SceneFile>, Error> {
        let files = list_files(paths, |path| is_level_json(path, self.limits))?;
        Ok(files.iter().map(|file| self.read(file)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    pub fn read(
        &mut self,
        file @ ListedFile { path, is_in_folder }: &ListedFile,
    ) -> Result<Vec<SceneFile>, Error> {
        let (is_source, mut scenes) = (self.is_source(path), Vec::new());
        if is_source && *is_in_folder {
            return Ok(scenes);
        }
        for LoadedScene { scene, diagnostics } in
            read_file_of_scenes(file, self.limits, &mut |source| self.sources.extend([real_path(source)]))?
        {
            match self.by_name.get(&scene.header.name) {
                None => {
                    self.by_name.insert(scene.header.name.clone(), path.clone());
                    scenes.push(SceneFile { path: path.clone(), scene: scene.to_message(), diagnostics });
                }
                Some(_) if is_source => {}
                Some(other) => return Err(name_clash(path, other, &scene.header.name)),
            }
        }
        Ok(scenes)
    }
}

pub fn is_level_json(path: &Path, limits: &Limits) -> bool {
    read_file(path, limits).is_ok_and(|bytes| JsonKind::of(&bytes).level_format().is_some())
}

/// Tells a level editor's file from a scene file.
#[cfg(feature = "server")]
pub fn is_level_file(path: &Path, limits: &Limits) -> bool {
    LevelFormat::of(path).is_some() || is_level_json(path, limits)
}

pub fn name_clash(path: &Path, other: &Path, name: &str) -> Error {
    ParseError::new(format!("{} also has a scene named {}; rename one", other.display(), quoted(name)))
        .in_file(path)
}

/// Reads the scenes of one file. A file that was found in a folder has none if it is neither a scene nor a level.
/// `on_source` is called with the path of each further file just before that is read.
pub fn read_file_of_scenes(
    file: &ListedFile,
    limits: &Limits,
    on_source: &mut dyn FnMut(&Path),
) -> Result<Vec<LoadedScene>, Error> {
    let mut files = DiskFiles { scene_file: &file.path, limits, on_source };
    scenes_in(file, &mut FileLoader::new(&mut files, limits), limits)
        .map_err(|error| error.in_file(&file.path))
}

fn scenes_in(
    ListedFile { path, is_in_folder }: &ListedFile,
    loader: &mut FileLoader,
    limits: &Limits,
) -> Result<Vec<LoadedScene>, ParseError> {
    let bytes = read_file(path, limits).map_err(ParseError::new)?;
    let (stem, syntax) =
        (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Syntax::of(path));
    let json = (syntax == Some(Syntax::Json)).then(|| JsonKind::of(&bytes));
    let format = LevelFormat::of(path).or_else(|| json?.level_format());
    if *is_in_folder
        && (json == Some(JsonKind::Other)
            || (format == Some(LevelFormat::Png) && !png::is_a_mask(&bytes, limits)?))
    {
        return Ok(Vec::new());
    }
    if *is_in_folder && syntax == Some(Syntax::Toml) && is_other_toml(&bytes, limits) {
        return Ok(Vec::new());
    }
    refuse_pointer(&bytes).map_err(ParseError::new)?;
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let options = ReadOptions { file: &file, selectors: &[], scene: SceneSettings::default(), limits };
    match (format, syntax) {
        (Some(LevelFormat::Ldtk), _) => {
            let (project, mut size) = (ldtk::Project::parse(&bytes, limits)?, 0);
            let read = |(name, level): (String, &ldtk::LdtkLevel)| {
                let loaded =
                    scene_of_level(format!("{stem}/{name}"), project.read(level, options, loader)?, limits)?;
                size += loaded.scene.size_in_bytes();
                Field::Root
                    .at_most(size, "bytes of levels", limits.max_scene_bytes, "max_scene_bytes")
                    .map_err(|fault| ParseError::new(fault.problem))?;
                Ok(loaded)
            };
            project.named_levels().map(read).collect()
        }
        (Some(format), _) => {
            Ok(vec![scene_of_level(stem, format.read(&bytes, "", options, loader)?, limits)?])
        }
        (None, Some(syntax)) => Ok(vec![scene_file(&bytes, syntax, stem, loader, limits)?]),
        (None, None) => Err(ParseError::new(format!(
            "expected a scene file (.toml or .json) or a level file ({}){}",
            LevelFormat::EXTENSIONS,
            LevelFormat::advice_for(path)
        ))),
    }
}

/// Makes a scene of a bare level file, with the level as its default variant.
fn scene_of_level(
    name: String,
    Level { area, cell_size, diagnostics }: Level,
    limits: &Limits,
) -> Result<LoadedScene, ParseError> {
    let kind =
        if area.meshes.is_empty() { proto::SceneKind::Unspecified } else { proto::SceneKind::Surfaces };
    let variants = BTreeMap::from([(DEFAULT_NAME.to_owned(), area)]);
    let scene = proto::Scene { name, kind: kind.into(), cell_size, variants, ..Default::default() };
    let scene = Scene::new(scene, &Field::Root, limits).map_err(|fault| ParseError::new(fault.problem))?;
    Ok(LoadedScene { scene, diagnostics: BTreeMap::from([(DEFAULT_NAME.to_owned(), diagnostics)]) })
}

fn scene_file(
    bytes: &[u8],
    syntax: Syntax,
    stem: String,
    loader: &mut FileLoader,
    limits: &Limits,
) -> Result<LoadedScene, ParseError> {
    syntax.check_size(bytes, limits).map_err(|fault| ParseError::new(fault.problem))?;
    let text = decode(bytes)?;
    let document = syntax.parse(&text)?;
    let mut scene: proto::Scene = document.read()?;
    if scene.name.is_empty() {
        scene.name = stem;
    }
    read_scene_sources(&mut scene, Readers::ALL, loader, &Field::Root, limits)
        .and_then(|diagnostics| {
            Ok(LoadedScene { scene: Scene::new(scene, &Field::Root, limits)?, diagnostics })
        })
        .map_err(|fault| document.locate(&fault))
}

/// This provides the files that a scene file or a level names, by paths relative to its own folder.
struct DiskFiles<'a> {
    scene_file: &'a Path,
    limits: &'a Limits,
    on_source: &'a mut dyn FnMut(&Path),
}

impl FileProvider for DiskFiles<'_> {
    fn read(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let path = as_spelt_on_disk(&self.scene_file.with_file_name("").join(name));
        (self.on_source)(&path);
        read_file(&path, self.limits).map_err(|problem| format!("{}: {problem}", path.display()))
    }

    fn find_above(&self, from: &str, extension: &str) -> Option<String> {
        let file = as_spelt_on_disk(&self.scene_file.with_file_name("").join(from)).canonicalize().ok()?;
        file.ancestors().skip(1).zip(0..).find_map(|(folder, depth)| {
            let names =
                fs::read_dir(folder).ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
            let name = names.filter(|name| name.ends_with(extension)).min()?;
            Some(beside(from, &format!("{}{name}", "../".repeat(depth))))
        })
    }
}

/// Returns the path as the disk spells it. A path that works on Windows or macOS may differ from the files' own
/// names in case, or in how accents are encoded.
fn as_spelt_on_disk(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |folder, step| {
        let (Component::Normal(name), false) = (step, folder.join(step).exists()) else {
            return folder.join(step);
        };
        let (wanted, entries) = (folded(&name.to_string_lossy()), fs::read_dir(Path::new(".").join(&folder)));
        let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
        folder.join(
            names.filter(|own| folded(&own.to_string_lossy()) == wanted).min().unwrap_or(name.to_owned()),
        )
    })
}

fn read_file(path: &Path, limits: &Limits) -> Result<Vec<u8>, String> {
    let metadata = fs::metadata(path).map_err(|error| error.to_string())?;
    // A pipe or a device might never end.
    if !metadata.is_file() {
        return Err("this is not an ordinary file".to_owned());
    }
    let size = metadata.len().try_into().unwrap_or(usize::MAX);
    Field::Root
        .at_most(size, "bytes", limits.max_scene_bytes, "max_scene_bytes")
        .map_err(|fault| fault.problem)?;
    fs::read(path).map_err(|error| error.to_string())
}
