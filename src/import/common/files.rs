//! Fetches the files that a scene or a level names. Those of a request never come from the disk.

use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::parse_error::ParseError;
use crate::error::{choices, quoted};
use crate::field::{Fault, Field};
use crate::limits::Limits;

/// One scene or project may read this many times `max_scene_bytes` in all. Without a total, many tilesets or levels
/// could name one large file.
const READ_LIMIT_FACTOR: usize = 8;
/// Each file counts as this many bytes more than it holds, which limits the number of small files.
const OPENING_BYTES: usize = 4096;

/// A place that files come from: the disk, or a request.
pub trait FileProvider {
    /// Returns the contents of a file, or the reason why it cannot be read. `name` has `/` between folders.
    fn read(&mut self, name: &str) -> Result<Vec<u8>, String>;

    /// Returns the name of a file with this extension in the folder of the file `from`, or in the nearest folder above it.
    fn find_above(&self, from: &str, extension: &str) -> Option<String>;
}

/// Fails if a file is the stand-in that Git leaves for one that it has not downloaded.
pub fn refuse_pointer(bytes: &[u8]) -> Result<(), String> {
    match bytes.starts_with(b"version https://git-lfs") {
        true => Err("this is a Git LFS pointer, and not the file itself; run `git lfs pull`".to_owned()),
        false => Ok(()),
    }
}

/// Folds case and the encoding of accents, so that two names are equal if Windows or macOS would take them to be.
pub fn folded(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// The loader reads files from a provider, and fails once their total size is past the limit.
pub struct FileLoader<'a> {
    files: &'a mut dyn FileProvider,
    limits: &'a Limits,
    bytes: usize,
}

impl<'a> FileLoader<'a> {
    pub fn new(files: &'a mut dyn FileProvider, limits: &'a Limits) -> Self {
        Self { files, limits, bytes: 0 }
    }

    /// Reads a file. `name` may have backslashes, since a scene that was written on Windows must load everywhere.
    pub fn read(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let bytes = self.files.read(&name.replace('\\', "/"))?;
        refuse_pointer(&bytes).map_err(|problem| format!("{name}: {problem}"))?;
        self.bytes += bytes.len() + OPENING_BYTES;
        let (most, setting) = (
            self.limits.max_scene_bytes.saturating_mul(READ_LIMIT_FACTOR),
            format!("{READ_LIMIT_FACTOR} times max_scene_bytes"),
        );
        Field::Root
            .at_most(self.bytes, "bytes of level files", most, &setting)
            .map_err(|fault| fault.problem)?;
        Ok(bytes)
    }

    /// See [`FileProvider::find_above`].
    pub fn find_above(&self, from: &str, extension: &str) -> Option<String> {
        self.files.find_above(&from.replace('\\', "/"), extension)
    }

    /// Reads and parses the file that the file `from` refers to, and returns its name with the result. An error
    /// names that file and its line.
    pub fn follow<T>(
        &mut self,
        from: &str,
        reference: &str,
        parse: impl FnOnce(&[u8]) -> Result<T, ParseError>,
    ) -> Result<(String, T), ParseError> {
        let name = beside(from, reference);
        let bytes = self.read(&name).map_err(ParseError::new)?;
        let parsed = parse(&bytes).map_err(|error| ParseError::new(error.in_file(&name).to_string()))?;
        Ok((name, parsed))
    }
}

/// Returns the name of the file that `reference` leads to from the folder of the file `from`.
pub fn beside(from: &str, reference: &str) -> String {
    let is_absolute = reference.starts_with(['/', '\\']) || reference.get(1..2) == Some(":");
    let folder = from.rfind(['/', '\\']).filter(|_| !is_absolute).map_or("", |end| &from[..=end]);
    format!("{folder}{reference}").replace('\\', "/")
}

/// The `files` field of a request, with a record of which have been read.
pub struct RequestFiles<'a> {
    files: &'a BTreeMap<String, Vec<u8>>,
    /// Two names mean the same file if this makes them equal.
    canonical: fn(&str) -> String,
    /// This finds a key of `files` by its canonical name.
    keys: HashMap<String, &'a String>,
    used: HashSet<&'a String>,
}

impl<'a> RequestFiles<'a> {
    pub fn new(files: &'a BTreeMap<String, Vec<u8>>, canonical: fn(&str) -> String) -> Self {
        let keys = files.keys().map(|key| (canonical(key), key)).collect();
        Self { files, canonical, keys, used: HashSet::new() }
    }

    pub fn check_all_are_used(&self) -> Result<(), Fault> {
        match self.files.keys().find(|key| !self.used.contains(key)) {
            Some(key) => Err(Field::top("files").member(key).invalid(
                "no walk area's source.file names it, and no level needs it; the images of tilesets are never needed",
            )),
            None => Ok(()),
        }
    }
}

impl FileProvider for RequestFiles<'_> {
    fn read(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let key = self
            .files
            .get_key_value(name)
            .map(|(key, _)| key)
            .or_else(|| self.keys.get(&(self.canonical)(name)).copied());
        let key = key.ok_or_else(|| {
            format!("the request's `files` has no {}; {}", quoted(name), choices(self.files.keys()))
        })?;
        self.used.insert(key);
        Ok(self.files[key].clone())
    }

    fn find_above(&self, from: &str, extension: &str) -> Option<String> {
        let (from, folder) =
            ((self.canonical)(from), |name: &str| name.rfind('/').map_or(0, |slash| slash + 1));
        let found = self
            .keys
            .keys()
            .filter(|name| name.ends_with(extension) && from.starts_with(&name[..folder(name)]));
        found.min_by_key(|name| (std::cmp::Reverse(folder(name)), *name)).cloned()
    }
}

/// Returns the name [`folded`], and without the steps that cancel out, such as `.` and `maps/..`.
pub fn canonical(name: &str) -> String {
    let mut steps = Vec::new();
    for step in name.split(['/', '\\']).filter(|step| !["", "."].contains(step)) {
        if step != ".." || steps.pop_if(|last| *last != "..").is_none() {
            steps.push(step);
        }
    }
    folded(&steps.join("/"))
}
