//! Finds and reads scenes on the disk.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::document::Syntax;
use super::level::LevelFormat;
use super::sources::{Files, read_scene_sources};
use super::text::{Misread, decode};
use crate::error::{Error, quoted};
use crate::field::{Fault, Field};
use crate::limits::Limits;
use crate::proto;
use crate::scene::{DEFAULT_NAME, Scene};

/// The TOML parser takes over half a kilobyte for each value.
const SCENE_BYTES_PER_TOML_VALUE: usize = 64;

/// A scene and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneFile {
    /// The scene file, or the bare level file.
    pub path: PathBuf,
    /// Named, validated, and with its sources read in.
    pub scene: proto::Scene,
}

/// Reads scene files (`.toml`, `.json`), bare level files (`.map`, `.walk`) and folders of them.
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
    let mut reader = Reader { limits, scenes: Vec::new(), by_name: HashMap::new(), sources: HashSet::new() };
    // Bare levels come last, when it is known which of them are the sources of scene files.
    let (levels, others): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| LevelFormat::of(path.as_ref()).is_some());
    for path in others.iter().chain(&levels).map(AsRef::as_ref) {
        if path.is_dir() { reader.folder(path) } else { reader.file(path) }?;
    }
    Ok(reader.scenes)
}

struct Reader<'a> {
    limits: &'a Limits,
    scenes: Vec<SceneFile>,
    by_name: HashMap<String, PathBuf>,
    /// The real paths of the level files that have been read as sources.
    sources: HashSet<PathBuf>,
}

impl Reader<'_> {
    fn folder(&mut self, folder: &Path) -> Result<(), Error> {
        let mut paths: Vec<PathBuf> = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(|error| Misread::whole(error.to_string()).in_file(folder))?;
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        paths.retain(|path| !is_hidden(path) && !path.is_dir());
        paths.sort();
        for path in paths.iter().filter(|path| Syntax::of(path).is_some()) {
            self.file(path)?;
        }
        for path in paths.iter().filter(|path| LevelFormat::of(path).is_some()) {
            if !self.sources.contains(&real_path(path)) {
                self.file(path)?;
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<(), Error> {
        let scene = self.scene_in(path).map_err(|misread| misread.in_file(path))?;
        match self.by_name.get(&scene.name) {
            None => {
                self.by_name.insert(scene.name.clone(), path.to_owned());
                self.scenes.push(SceneFile { path: path.to_owned(), scene });
            }
            Some(other) if real_path(other) == real_path(path) || self.sources.contains(&real_path(path)) => {
            }
            Some(other) => {
                let problem =
                    format!("{} also has a scene named {}; rename one", other.display(), quoted(&scene.name));
                return Err(Misread::whole(problem).in_file(path));
            }
        }
        Ok(())
    }

    fn scene_in(&mut self, path: &Path) -> Result<proto::Scene, Misread> {
        let limits = self.limits;
        let bytes = read_file(path, limits).map_err(Misread::whole)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let validated = |scene| Scene::new(scene, &Field::Root, limits).map(|scene| scene.to_message());

        if let Some(format) = LevelFormat::of(path) {
            let level = format.read(&bytes, limits)?;
            let area = proto::WalkArea { mask: Some(level.mask), ..Default::default() };
            let variants = BTreeMap::from([(DEFAULT_NAME.to_owned(), area)]);
            let scene =
                proto::Scene { name: stem, cell_size: Some(level.cell_size), variants, ..Default::default() };
            return validated(scene).map_err(|fault: Fault| Misread::whole(fault.problem));
        }
        let syntax = Syntax::of(path).ok_or_else(|| {
            let levels = LevelFormat::EXTENSIONS;
            Misread::whole(format!("expected a scene file (.toml or .json) or a level file ({levels})"))
        })?;
        if syntax == Syntax::Toml {
            let values = bytes.iter().filter(|&&byte| byte == b'=').count();
            let most = limits.max_scene_bytes / SCENE_BYTES_PER_TOML_VALUE;
            Field::Root
                .at_most(
                    values,
                    "values",
                    most,
                    &format!("one for every {SCENE_BYTES_PER_TOML_VALUE} of max_scene_bytes"),
                )
                .map_err(|fault| {
                    Misread::whole(fault.advise("JSON needs far less memory for a scene this large").problem)
                })?;
        }
        let text = decode(&bytes)?;
        let mut scene = syntax.parse(&text)?;
        if scene.name.is_empty() {
            scene.name = stem;
        }
        let mut files = Beside { scene_file: path, limits, sources: &mut self.sources };
        read_scene_sources(&mut scene, &mut files, &Field::Root, limits)
            .and_then(|()| validated(scene))
            .map_err(|fault| syntax.locate(&fault, &text))
    }
}

/// The files that a scene file names, by paths relative to its own.
struct Beside<'a> {
    scene_file: &'a Path,
    limits: &'a Limits,
    sources: &'a mut HashSet<PathBuf>,
}

impl Files for Beside<'_> {
    fn read(&mut self, name: &str) -> Result<Cow<'_, [u8]>, String> {
        // A scene written on Windows must load on a server that is not.
        let path = self.scene_file.with_file_name("").join(name.replace('\\', "/"));
        self.sources.insert(real_path(&path));
        read_file(&path, self.limits)
            .map(Cow::Owned)
            .map_err(|problem| format!("{}: {problem}", path.display()))
    }
}

fn real_path(path: &Path) -> PathBuf {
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
