//! Where the files that a scene or a level names come from. A request's never come from the disk.

use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::parse_error::ParseError;
use crate::error::{choices, quoted};
use crate::field::{Fault, Field};
use crate::limits::Limits;

/// For one scene or project, as a multiple of `max_scene_bytes`. Many tilesets or levels could name one large file.
const READ_LIMIT_FACTOR: usize = 8;
/// What opening a file counts as, in bytes.
const OPENING_BYTES: usize = 4096;

pub trait FileProvider {
    /// The contents of a file, or why they cannot be had. Its name has `/` between folders.
    fn read(&mut self, name: &str) -> Result<Vec<u8>, String>;
}

/// Names that are the same on Windows or macOS are the same once folded.
pub fn folded(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// Reads files up to a total.
pub struct FileLoader<'a> {
    files: &'a mut dyn FileProvider,
    limits: &'a Limits,
    bytes: usize,
}

impl<'a> FileLoader<'a> {
    pub fn new(files: &'a mut dyn FileProvider, limits: &'a Limits) -> Self {
        Self { files, limits, bytes: 0 }
    }

    /// A scene that was written on Windows must load on a server that is not.
    pub fn read(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let bytes = self.files.read(&name.replace('\\', "/"))?;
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

    /// Parses a file that another refers to, and gives its name too. A fault in it is put in terms of that name.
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

/// The name of a file that another refers to.
pub fn beside(from: &str, reference: &str) -> String {
    let is_absolute = reference.starts_with(['/', '\\']) || reference.get(1..2) == Some(":");
    let folder = from.rfind(['/', '\\']).filter(|_| !is_absolute).map_or("", |end| &from[..=end]);
    format!("{folder}{reference}").replace('\\', "/")
}

/// The `files` of a request.
pub struct RequestFiles<'a> {
    files: &'a BTreeMap<String, Vec<u8>>,
    /// The keys by their tidy and folded names.
    keys: HashMap<String, &'a String>,
    used: HashSet<&'a String>,
}

impl<'a> RequestFiles<'a> {
    pub fn new(files: &'a BTreeMap<String, Vec<u8>>) -> Self {
        Self { files, keys: files.keys().map(|key| (canonical(key), key)).collect(), used: HashSet::new() }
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
            .or_else(|| self.keys.get(&canonical(name)).copied());
        let key = key.ok_or_else(|| {
            format!("the request's `files` has no {}; {}", quoted(name), choices(self.files.keys()))
        })?;
        self.used.insert(key);
        Ok(self.files[key].clone())
    }
}

/// Folded, and without the steps that cancel out.
fn canonical(name: &str) -> String {
    let mut steps = Vec::new();
    for step in name.split(['/', '\\']).filter(|step| !["", "."].contains(step)) {
        if step != ".." || steps.pop_if(|last| *last != "..").is_none() {
            steps.push(step);
        }
    }
    folded(&steps.join("/"))
}
