//! Reads a message that is written as JSON or TOML. Scene files and the server's JSON requests all come through here.
//!
//! 1. [`Document`] has serde_json or toml check the syntax. For JSON, `item_count` does so without building anything,
//!    which lets the server apply its limit on items before memory is spent.
//! 2. `node` gives one view of the values of either syntax, each with its position.
//! 3. `deserializer` hands those to the message's own `Deserialize`, which has the protobuf JSON mapping.
//!
//! `editor_json` reads the JSON of level files, which is no message, into the readers' own structs.

mod deserializer;
pub mod editor_json;
mod item_count;
mod node;

use std::path::Path;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::common::parse_error::ParseError;
use super::common::text::line_at;
use crate::field::{Fault, Field, Step};
use crate::limits::Limits;
use deserializer::FieldError;
use item_count::ItemCount;
use node::{JsonText, Node, Value};

/// A TOML file may hold one value for every so many bytes of `max_scene_bytes`, since the parser takes over half a
/// kilobyte for each.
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

    /// Checks that a scene file is small enough to be parsed.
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

    pub fn parse(self, text: &str) -> Result<Document<'_>, ParseError> {
        match self {
            Self::Toml => Document::toml(text),
            Self::Json => Document::json(text).map(|(document, _)| document),
        }
    }
}

/// A text whose syntax is valid.
pub struct Document<'a> {
    text: &'a str,
    values: Values<'a>,
}

enum Values<'a> {
    Json(JsonText<'a>),
    Toml(Spanned<DeValue<'a>>),
}

impl<'a> Document<'a> {
    /// Checks a JSON text, and also returns how many objects and strings there are inside its outermost value.
    pub fn json(text: &'a str) -> Result<(Self, usize), ParseError> {
        let ItemCount(count) = serde_json::from_str(text).map_err(|error| ParseError::json(&error))?;
        Ok((Self { text, values: Values::Json(JsonText::new(text)) }, count.saturating_sub(1)))
    }

    fn toml(text: &'a str) -> Result<Self, ParseError> {
        let table = DeTable::parse(text).map_err(|error| ParseError {
            line: error.span().map(|span| line_at(text.as_bytes(), span.start)),
            problem: error.message().to_owned(),
        })?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        Ok(Self { text, values: Values::Toml(root) })
    }

    /// Reads the document as a message. An error has the path of the field at fault, and its line.
    pub fn read<M: DeserializeOwned>(&self) -> Result<M, ParseError> {
        M::deserialize(self.root()).map_err(|FieldError { fault, offset }| {
            self.error_at(offset.unwrap_or(self.root().offset()), &fault)
        })
    }

    /// Puts a fault that was found in the message on the line of its field. If the document leaves that field out,
    /// the line is that of the nearest field around it, or else the first.
    pub fn locate(&self, fault: &Fault) -> ParseError {
        let mut node = self.root();
        let nodes = fault.path.iter().map_while(|step| {
            node = child(node, step)?;
            Some(node)
        });
        self.error_at(nodes.last().map_or(0, Node::offset), fault)
    }

    fn root(&self) -> Node<'_> {
        match &self.values {
            Values::Json(json) => json.root(),
            Values::Toml(root) => Node::Toml(root),
        }
    }

    fn error_at(&self, offset: usize, fault: &Fault) -> ParseError {
        ParseError::at_line(line_at(self.text.as_bytes(), offset), fault.with_field())
    }
}

/// Takes one step of a path. The step has a field's name in `snake_case`, while the document may use `camelCase`.
fn child<'a>(node: Node<'a>, step: &Step) -> Option<Node<'a>> {
    match (node.value().ok()?, step) {
        (Value::Array(mut items), Step::Item(index)) => items.nth(*index),
        (Value::Object(mut members), Step::Member(name)) => {
            let camel_case = camel_case(name);
            members.find(|member| member.key == *name || member.key == camel_case).map(|member| member.value)
        }
        _ => None,
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_').map(str::chars);
    let mut joined: String = words.next().into_iter().flatten().collect();
    for mut word in words {
        joined.extend(word.next().map(|first| first.to_ascii_uppercase()));
        joined.extend(word);
    }
    joined
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn random_value(random: &mut fastrand::Rng, depth: u32) -> Json {
        let texts = ["", "a\":null,", "\\", "]1.0", "{é}"];
        let count = random.usize(0..5);
        match random.u8(0..if depth == 0 { 5 } else { 9 }) {
            0 => Json::Null,
            1 => json!(random.bool()),
            2 => json!(texts[random.usize(0..5)]),
            3 => json!([10.0, -3.0, 1.05, 0.001, 1.0e-30][random.usize(0..5)]),
            4 => json!(random.i64(..)),
            5 | 6 => (0..count).map(|_| random_value(random, depth - 1)).collect(),
            _ => (0..count).map(|key| (texts[key].to_owned(), random_value(random, depth - 1))).collect(),
        }
    }

    /// Also counts the objects and strings.
    fn without_null_members(value: &Json, items: &mut usize) -> Json {
        *items += usize::from(value.is_object() || value.is_string());
        match value {
            Json::Array(all) => all.iter().map(|item| without_null_members(item, items)).collect(),
            Json::Object(all) => (all.iter().filter(|(_, item)| !item.is_null()))
                .map(|(key, item)| (key, without_null_members(item, items)))
                .collect(),
            _ => value.clone(),
        }
    }

    /// Also checks that each value is in the text at its offset.
    fn tree_of(node: Node, text: &str) -> Json {
        let in_text = serde_json::Deserializer::from_str(&text[node.offset()..]).into_iter::<Json>().next();
        let tree = match node.value().unwrap() {
            Value::Null | Value::Date => Json::Null,
            Value::Bool(value) => json!(value),
            Value::Signed(value) => json!(value),
            Value::Unsigned(value) => json!(value),
            Value::Float(value) => json!(value),
            Value::String(value) => json!(value),
            Value::Array(items) => items.map(|item| tree_of(item, text)).collect(),
            Value::Object(members) => {
                members.map(|member| (member.key, tree_of(member.value, text))).collect()
            }
        };
        assert_eq!(tree, without_null_members(&in_text.unwrap().unwrap(), &mut 0));
        tree
    }

    #[test]
    fn the_nodes_and_the_item_count_are_those_of_serde_jsons_tree() {
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let value = json!({"a": random_value(&mut random, 4), "b": random_value(&mut random, 1)});
            let text = if random.bool() { format!("{value}") } else { format!("\r\n {value:#}\n") };
            let (document, counted) = Document::json(&text).unwrap();
            let mut items = 0;
            assert_eq!(tree_of(document.root(), &text), without_null_members(&value, &mut items), "{text}");
            assert_eq!(counted, items - 1, "{text}");
            // This passes over the first member without reading it.
            let second = child(document.root(), &Step::Member("b".into())).map(|node| tree_of(node, &text));
            assert_eq!(second.unwrap_or_default(), without_null_members(&value["b"], &mut 0), "{text}");
        }
    }
}
