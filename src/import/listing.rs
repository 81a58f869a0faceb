//! Finds the files that may hold scenes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::common::parse_error::ParseError;
use super::document::Syntax;
use super::readers::LevelFormat;
use crate::error::Error;
use crate::sort::SharedSort;

pub struct ListedFile {
    pub path: PathBuf,
    /// It is true if the user named the file's folder and not the file, which may then be passed over.
    pub is_in_folder: bool,
}

/// Lists the named files and those in the named folders, each once. Bare levels come last, so that by then it is
/// known which are the sources of scene files. `is_level` is called for each `.json` file.
pub fn list_files(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    mut is_level: impl FnMut(&Path) -> bool,
) -> Result<Vec<ListedFile>, Error> {
    let mut files = Vec::new();
    for path in paths {
        let path = path.as_ref();
        if !path.is_dir() {
            files.push(ListedFile { path: path.to_owned(), is_in_folder: false });
            continue;
        }
        let mut inside: Vec<PathBuf> = fs::read_dir(path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(|error| ParseError::new(error.to_string()).in_file(path))?;
        inside.retain(|path| {
            let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            (Syntax::of(path).is_some() || LevelFormat::of(path).is_some()) && !is_hidden && !path.is_dir()
        });
        // A level is often exported in two formats side by side. Those would be two scenes of one name, so the glTF gives way.
        let is_gltf = |path: &Path| LevelFormat::of(path) == Some(LevelFormat::Gltf);
        let others: HashSet<PathBuf> =
            inside.iter().filter(|path| !is_gltf(path)).map(|path| path.with_extension("")).collect();
        inside.retain(|path| !(is_gltf(path) && others.contains(&path.with_extension(""))));
        inside.shared_sort();
        files.extend(inside.into_iter().map(|path| ListedFile { path, is_in_folder: true }));
    }
    // A level that is named itself is read even if a scene file in its folder uses it.
    files.sort_by_cached_key(|ListedFile { path, is_in_folder }| {
        (LevelFormat::of(path).is_some() || (Syntax::of(path) == Some(Syntax::Json) && is_level(path)))
            .then_some(*is_in_folder)
    });
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(real_path(&file.path)));
    Ok(files)
}

pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
