//! Finds and reads scenes on the disk.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::document::Syntax;
use super::level::{Level, LevelFormat};
use super::sources::{Files, read_scene_sources};
use super::text::{Misread, decode};
use crate::error::{Error, quoted};
use crate::field::Field;
use crate::limits::Limits;
use crate::proto;
use crate::scene::{DEFAULT_NAME, Scene};

/// A scene and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneFile {
    /// The scene file, or the bare level file.
    pub path: PathBuf,
    /// Named, validated, and with its sources read in.
    pub scene: proto::Scene,
}

/// Reads scene files (`.toml`, `.json`), bare level files (`.map`, `.walk`, `.obj`) and folders of them.
///
/// In a folder it passes over subfolders, hidden files, other extensions, and the level files that
/// the folder's scene files use as sources.
///
/// # Errors
///
/// [`Error::InvalidFile`] names the first broken file, with its line, or two scenes of one name.
pub fn read_scenes(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    limits: &Limits,
) -> Result<Vec<SceneFile>, Error> {
    limits.check()?;
    let (mut scenes, mut by_name) = (Vec::new(), HashMap::<String, PathBuf>::new());
    let mut sources = HashSet::new();
    for Listed { path, is_in_folder } in list_files(paths)? {
        let is_source = sources.contains(&real_path(&path));
        if is_source && is_in_folder {
            continue;
        }
        let scene = read_scene(&path, limits, &mut |source| sources.extend([real_path(source)]))?;
        match by_name.get(&scene.header.name) {
            None => {
                by_name.insert(scene.header.name.clone(), path.clone());
                scenes.push(SceneFile { path, scene: scene.to_message() });
            }
            Some(_) if is_source => {}
            Some(other) => return Err(name_clash(&path, other, &scene.header.name)),
        }
    }
    Ok(scenes)
}

/// A file that may hold a scene.
pub struct Listed {
    pub path: PathBuf,
    pub is_in_folder: bool,
}

/// Each file once. Bare levels come last, when it is known which of them are the sources of scene files.
pub fn list_files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<Listed>, Error> {
    let mut files = Vec::new();
    for path in paths {
        let path = path.as_ref();
        if !path.is_dir() {
            files.push(Listed { path: path.to_owned(), is_in_folder: false });
            continue;
        }
        let mut inside: Vec<PathBuf> = fs::read_dir(path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(|error| Misread::whole(error.to_string()).in_file(path))?;
        inside.retain(|path| {
            let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            (Syntax::of(path).is_some() || LevelFormat::of(path).is_some()) && !is_hidden && !path.is_dir()
        });
        inside.sort();
        files.extend(inside.into_iter().map(|path| Listed { path, is_in_folder: true }));
    }
    // A level that is named itself is read even if a scene file in its folder uses it.
    files.sort_by_key(|file| LevelFormat::of(&file.path).map(|_| file.is_in_folder));
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(real_path(&file.path)));
    Ok(files)
}

pub fn name_clash(path: &Path, other: &Path, name: &str) -> Error {
    Misread::whole(format!("{} also has a scene named {}; rename one", other.display(), quoted(name)))
        .in_file(path)
}

/// `on_source` is told of each other file just before it is read.
pub fn read_scene(path: &Path, limits: &Limits, on_source: &mut dyn FnMut(&Path)) -> Result<Scene, Error> {
    scene_in(Beside { scene_file: path, limits, on_source }).map_err(|misread| misread.in_file(path))
}

fn scene_in(mut files: Beside) -> Result<Scene, Misread> {
    let (path, limits) = (files.scene_file, files.limits);
    let bytes = read_file(path, limits).map_err(Misread::whole)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();

    if let Some(format) = LevelFormat::of(path) {
        let (mut scene, mut area) =
            (proto::Scene { name: stem, ..Default::default() }, proto::WalkArea::default());
        match format.read(&bytes, limits)? {
            Level::Cells(mask, cell_size) => (area.mask, scene.cell_size) = (Some(mask), Some(cell_size)),
            Level::Mesh(mesh) => (area.meshes, scene.kind) = (vec![mesh], proto::SceneKind::Surfaces.into()),
        }
        scene.variants = BTreeMap::from([(DEFAULT_NAME.to_owned(), area)]);
        return Scene::new(scene, &Field::Root, limits).map_err(|fault| Misread::whole(fault.problem));
    }
    let syntax = Syntax::of(path).ok_or_else(|| {
        let levels = LevelFormat::EXTENSIONS;
        Misread::whole(format!("expected a scene file (.toml or .json) or a level file ({levels})"))
    })?;
    syntax.check_size(&bytes, limits).map_err(|fault| Misread::whole(fault.problem))?;
    let text = decode(&bytes)?;
    let mut scene = syntax.parse(&text)?;
    if scene.name.is_empty() {
        scene.name = stem;
    }
    read_scene_sources(&mut scene, &mut files, &Field::Root, limits)
        .and_then(|()| Scene::new(scene, &Field::Root, limits))
        .map_err(|fault| syntax.locate(&fault, &text))
}

/// The files that a scene file names, by paths relative to its own.
struct Beside<'a> {
    scene_file: &'a Path,
    limits: &'a Limits,
    on_source: &'a mut dyn FnMut(&Path),
}

impl Files for Beside<'_> {
    fn read(&mut self, name: &str) -> Result<Cow<'_, [u8]>, String> {
        // A scene written on Windows must load on a server that is not.
        let path = self.scene_file.with_file_name("").join(name.replace('\\', "/"));
        (self.on_source)(&path);
        read_file(&path, self.limits)
            .map(Cow::Owned)
            .map_err(|problem| format!("{}: {problem}", path.display()))
    }
}

pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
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
