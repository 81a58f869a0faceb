//! Reads an editor's JSON into our own structs, which leave out the fields that do not matter.

use serde::de::DeserializeOwned;

use super::parse_error::{ParseError, json_error};
use super::text::decode;
use crate::field::Field;
use crate::limits::Limits;

/// A file may hold one object for every so many bytes of `max_scene_bytes`. An empty object takes two bytes in the
/// file, but hundreds in memory once it is read as a layer.
const SCENE_BYTES_PER_OBJECT: usize = 32;

pub fn parse<T: DeserializeOwned>(bytes: &[u8], limits: &Limits) -> Result<T, ParseError> {
    let (objects, setting) = (
        bytes.iter().filter(|&&byte| byte == b'{').count(),
        format!("one for every {SCENE_BYTES_PER_OBJECT} of max_scene_bytes"),
    );
    Field::Root
        .at_most(objects, "objects", limits.max_scene_bytes / SCENE_BYTES_PER_OBJECT, &setting)
        .map_err(|fault| ParseError::new(fault.problem))?;
    let text = decode(bytes)?;
    serde_json::from_str(&text).map_err(|error| {
        // Finding the path slows the reading, so that is left until something has gone wrong.
        let path = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(&text))
            .err()
            .map(|error| error.path().to_string());
        let ParseError { line, problem } = json_error(&error);
        ParseError {
            line,
            problem: path
                .filter(|path| path.len() > 1 && path.len() < 200)
                .map_or(problem.clone(), |path| format!("{path}: {problem}")),
        }
    })
}
