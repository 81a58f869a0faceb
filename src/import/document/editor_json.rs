//! Reads an editor's JSON into our own structs, which leave out the fields that do not matter.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::node::JsonText;
use crate::field::{Fault, Field};
use crate::import::common::parse_error::ParseError;
use crate::import::common::text::decode;
use crate::limits::Limits;
use crate::proto::numbers::Number;

/// A file may hold one object for every so many bytes of `max_scene_bytes`. An empty object takes two bytes in the
/// file, but hundreds in memory once it is read as a layer.
const SCENE_BYTES_PER_OBJECT: usize = 32;
/// A path of this many steps, as deeply nested groups give, is left out of a message.
const LONGEST_PATH: usize = 24;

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
    serde_json::from_str(&text).map_err(|error| with_path(&error, &text))
}

/// Names the field that could not be read. The path is found afterwards from the error's position, since tracking it while
/// reading doubles the code that is compiled for each struct.
fn with_path(error: &serde_json::Error, text: &str) -> ParseError {
    let mut located = ParseError::json(error);
    if error.is_data() && serde_json::from_str::<IgnoredAny>(text).is_ok() {
        let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines_before.map(str::len).sum::<usize>() + error.column();
        let path = Vec::from_iter(JsonText::new(text).path_to(offset).take(LONGEST_PATH));
        if path.len() < LONGEST_PATH {
            located.problem = Fault { path, problem: located.problem, is_past_limit: false }.with_field();
        }
    }
    located
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize)]
    #[expect(dead_code)]
    struct Layer {
        #[serde(deserialize_with = "whole")]
        width: u32,
        name: Option<String>,
        layers: Option<Vec<Layer>>,
    }

    #[test]
    fn an_error_names_the_field_at_fault() {
        for (second, path) in [
            (r#"{"width": -12}"#, "layers[1].width"),
            (r#"{"width": null, "name": "é"}"#, "layers[1].width"),
            (r#"{"width": [1, 2]}"#, "layers[1].width"),
            (r#"{"name": {"a": 1}, "width": 1}"#, "layers[1].name"),
            (r#"{"name": "é", "layers": "a", "width": 1}"#, "layers[1].layers"),
            (r#"{"name": "no width"}"#, "layers[1]"),
            ("7", "layers[1]"),
        ] {
            for gap in ["", "\r\n  "] {
                let text = format!(r#"{{"width":1,{gap}"layers":[{{"width":2}},{gap}{second}{gap}]}}"#);
                let problem = parse::<Layer>(text.as_bytes(), &Limits::default()).unwrap_err().problem;
                assert!(problem.starts_with(&format!("{path}: ")), "{text}: {problem}");
            }
        }
    }
}
