//! Reads an editor's JSON into our own structs, which leave out the fields that do not matter.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::parse_error::ParseError;
use super::text::decode;
use crate::field::Field;
use crate::limits::Limits;
use crate::proto::numbers::Number;

/// A file may hold one object for every so many bytes of `max_scene_bytes`. An empty object takes two bytes in the
/// file, but hundreds in memory once it is read as a layer.
const SCENE_BYTES_PER_OBJECT: usize = 32;
/// A path of this many bytes, as deeply nested groups give, is left out of a message.
const LONGEST_PATH: usize = 200;

/// Reads a whole number, which scripts and other editors may write as `6.0`.
pub fn whole<'de, D: Deserializer<'de>, T>(deserializer: D) -> Result<T, D::Error>
where
    Number<T>: Deserialize<'de>,
{
    Number::deserialize(deserializer).map(|Number(value)| value)
}

pub fn optional_whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    Option::deserialize(deserializer).map(|number| number.map(|Number(value)| value))
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8], limits: &Limits) -> Result<T, ParseError> {
    let (objects, setting) = (
        bytes.iter().filter(|&&byte| byte == b'{').count(),
        format!("one for every {SCENE_BYTES_PER_OBJECT} of max_scene_bytes"),
    );
    Field::Root
        .at_most(objects, "objects", limits.max_scene_bytes / SCENE_BYTES_PER_OBJECT, &setting)
        .map_err(|fault| ParseError::new(fault.problem))?;
    let text = decode(bytes)?;
    let mut json = serde_json::Deserializer::from_str(&text);
    let parsed = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let (path, mut located) = (error.path().to_string(), ParseError::json(error.inner()));
        // The path of the root is a single dot.
        if (2..LONGEST_PATH).contains(&path.len()) {
            located.problem = format!("{path}: {}", located.problem);
        }
        located
    })?;
    json.end().map_err(|error| ParseError::json(&error))?;
    Ok(parsed)
}
