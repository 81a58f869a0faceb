//! Scene files: the `Scene` message as TOML or JSON.

mod visitors;

use std::path::Path;

use serde::de::{DeserializeOwned, DeserializeSeed};

use super::common::parse_error::ParseError;
use super::common::text::line_at;
use crate::field::{Fault, Field, Step};
use crate::limits::Limits;
use crate::proto;
use visitors::{FailAt, UniqueKeys};

/// The TOML parser takes over half a kilobyte for each value.
const SCENE_BYTES_PER_TOML_VALUE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Toml,
    Json,
}

impl Syntax {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "toml" => Some(Self::Toml),
            "json" => Some(Self::Json),
            _ => None,
        }
    }

    pub fn check_size(self, bytes: &[u8], limits: &Limits) -> Result<(), Fault> {
        Field::Root.at_most(bytes.len(), "bytes", limits.max_scene_bytes, "max_scene_bytes")?;
        if self == Self::Json {
            return Ok(());
        }
        let count = |mark: u8| bytes.iter().filter(|&&byte| byte == mark).count();
        let values = count(b'=').max(count(b','));
        let setting = format!("one for every {SCENE_BYTES_PER_TOML_VALUE} of max_scene_bytes");
        Field::Root
            .at_most(values, "values", limits.max_scene_bytes / SCENE_BYTES_PER_TOML_VALUE, &setting)
            .map_err(|fault| fault.advise("JSON needs far less memory for a scene this large"))
    }

    pub fn parse(self, text: &str) -> Result<proto::Scene, ParseError> {
        match self {
            Self::Toml => {
                let document = toml::Deserializer::parse(text).map_err(|error| toml_error(&error, text))?;
                serde_path_to_error::deserialize(document)
                    .map_err(|error| name_field(toml_error(error.inner(), text), error.path()))
            }
            Self::Json => parse_json(text),
        }
    }

    /// Puts a fault of the parsed scene on the line of its field, or of the nearest field around it
    /// that the file has.
    pub fn locate(self, fault: &Fault, text: &str) -> ParseError {
        let line = (1..=fault.path.len()).rev().find_map(|depth| self.line_of(&fault.path[..depth], text));
        ParseError { line: line.or(Some(1)), problem: format!("{}: {}", fault.field(), fault.problem) }
    }

    fn line_of(self, path: &[Step], text: &str) -> Option<usize> {
        match self {
            Self::Toml => {
                let error = FailAt(path).deserialize(toml::Deserializer::parse(text).ok()?).err()?;
                toml_error(&error, text).line
            }
            Self::Json => {
                Some(FailAt(path).deserialize(&mut serde_json::Deserializer::from_str(text)).err()?.line())
            }
        }
    }
}

/// Reads any message.
pub fn parse_json<M: DeserializeOwned>(text: &str) -> Result<M, ParseError> {
    // Unlike TOML, JSON lets a second variant of one name replace the first unnoticed.
    serde_json::from_str::<UniqueKeys>(text).map_err(|error| ParseError::json(&error))?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
        .map_err(|error| name_field(ParseError::json(error.inner()), error.path()))
}

fn toml_error(error: &toml::de::Error, text: &str) -> ParseError {
    let line = error.span().map(|span| line_at(text.as_bytes(), span.start));
    ParseError { line, problem: error.message().to_owned() }
}

fn name_field(mut error: ParseError, path: &serde_path_to_error::Path) -> ParseError {
    if error.problem.starts_with("duplicate field") {
        error.problem += "; give each field once, and a shape only one geometry";
    }
    error.problem = error.problem.replace("struct footpath.v1.", "the fields of a ");
    if path.iter().next().is_some() {
        error.problem = format!("{path}: {}", error.problem);
    }
    error
}
