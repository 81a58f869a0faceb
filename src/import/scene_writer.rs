//! Writes a scene as a person would: without what is unset, and with a shape to a line.

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};
use serde_json::Value;

use super::document::Syntax;
use crate::error::Error;
use crate::proto::{self, DESCRIPTORS};

/// A value that takes more characters than this is spread over several lines.
const LONGEST_LINE: usize = 100;

/// A node is a value to be written. Unlike a JSON value, it keeps its fields in the order of the message.
enum Node {
    /// This is a string, a number or a boolean.
    Plain(Value),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

/// Returns the text of a scene file.
pub fn write_scene(scene: &proto::Scene, syntax: Syntax) -> Result<String, Error> {
    let internal = |problem: String| Error::Internal { problem };
    let schema =
        Schema(FileDescriptorSet::decode(DESCRIPTORS).map_err(|error| internal(error.to_string()))?, syntax);
    let root =
        schema.message("Scene", serde_json::to_value(scene).map_err(|error| internal(error.to_string()))?);
    let mut text = String::new();
    match syntax {
        Syntax::Json => text = root.spread(syntax, 0) + "\n",
        Syntax::Toml => write_table(&mut text, "", &root),
    }
    Ok(text)
}

struct Schema(FileDescriptorSet, Syntax);

impl Schema {
    fn descriptor(&self, name: &str) -> &DescriptorProto {
        let mut names = name.trim_start_matches(".footpath.v1.").split('.');
        let (outer, inner) = (names.next(), names.next());
        let found = self
            .0
            .file
            .iter()
            .flat_map(|file| &file.message_type)
            .find(|message| Some(message.name()) == outer);
        let nested =
            found.and_then(|found| found.nested_type.iter().find(|message| Some(message.name()) == inner));
        nested.or(found).expect("the descriptors hold every message that they name")
    }

    fn message(&self, name: &str, mut value: Value) -> Node {
        let fields = self.descriptor(name).field.iter().filter_map(|field| {
            let value = value.get_mut(field.json_name())?.take();
            (!is_unset(field, &value)).then(|| (field.name().to_owned(), self.field(field, value)))
        });
        Node::Table(fields.collect())
    }

    fn field(&self, field: &FieldDescriptorProto, value: Value) -> Node {
        match value {
            Value::Array(items) => {
                Node::List(items.into_iter().map(|item| self.field(field, item)).collect())
            }
            Value::Object(entries) if field.type_name().ends_with("Entry") => {
                let value_field = &self.descriptor(field.type_name()).field[1];
                Node::Table(
                    entries.into_iter().map(|(key, value)| (key, self.field(value_field, value))).collect(),
                )
            }
            Value::Object(_) => self.message(field.type_name(), value),
            // Stock protobuf libraries read JSON too, and take only the full names.
            Value::String(name) if field.r#type() == Type::Enum && self.1 == Syntax::Toml => {
                let kinds = self.0.file.iter().flat_map(|file| &file.enum_type);
                let prefixes = kinds.filter_map(|kind| kind.value[0].name().strip_suffix("UNSPECIFIED"));
                let short = prefixes.filter_map(|prefix| name.strip_prefix(prefix)).next();
                Node::Plain(short.unwrap_or(&name).to_lowercase().into())
            }
            // Every whole double up to here is exactly an integer.
            Value::Number(number) => {
                Node::Plain(match number.as_f64().filter(|x| x.fract() == 0.0 && x.abs() < 1e15) {
                    Some(whole) => (whole as i64).into(),
                    None => number.into(),
                })
            }
            value => Node::Plain(value),
        }
    }
}

/// Tells whether leaving the field out gives the same message.
fn is_unset(field: &FieldDescriptorProto, value: &Value) -> bool {
    let is_zero = match value {
        Value::Null => true,
        Value::Bool(truth) => !truth,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) if field.r#type() == Type::Enum => text.ends_with("_UNSPECIFIED"),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty() && field.label() == Label::Repeated,
    };
    // A point reads better with both x and y. An optional field is in a oneof of its own.
    is_zero && field.oneof_index.is_none() && !["x", "y"].contains(&field.name())
}

impl Node {
    fn inline(&self, syntax: Syntax) -> String {
        match self {
            Self::Plain(Value::String(text)) if syntax == Syntax::Toml => {
                toml::Value::from(text.as_str()).to_string()
            }
            Self::Plain(value) => value.to_string(),
            Self::List(items) => {
                format!("[{}]", items.iter().map(|item| item.inline(syntax)).collect::<Vec<_>>().join(", "))
            }
            Self::Table(fields) if fields.is_empty() => "{}".to_owned(),
            Self::Table(fields) => {
                let fields: Vec<String> =
                    fields.iter().map(|(name, node)| key(name, syntax) + &node.inline(syntax)).collect();
                format!("{{ {} }}", fields.join(", "))
            }
        }
    }

    /// Writes a line for each item or field where one line would be too long, for each row of a mask, and for each vertex or
    /// triangle of a mesh.
    fn spread(&self, syntax: Syntax, depth: usize) -> String {
        let line = self.inline(syntax);
        let (lines, [open, close]): (Vec<String>, _) = match self {
            _ if line.len() <= LONGEST_LINE && !self.has_rows() => return line,
            Self::List(items) if matches!(items[0], Self::Plain(Value::Number(_))) => {
                let line =
                    |three: &[Self]| Vec::from_iter(three.iter().map(|item| item.inline(syntax))).join(", ");
                (items.chunks(3).map(line).collect(), ["[", "]"])
            }
            Self::List(items) => {
                (items.iter().map(|item| item.spread(syntax, depth + 1)).collect(), ["[", "]"])
            }
            Self::Table(fields) if syntax == Syntax::Json => (
                fields
                    .iter()
                    .map(|(name, node)| key(name, syntax) + &node.spread(syntax, depth + 1))
                    .collect(),
                ["{", "}"],
            ),
            _ => return line,
        };
        let indent = "  ".repeat(depth);
        format!("{open}\n{indent}  {}\n{indent}{close}", lines.join(&format!(",\n{indent}  ")))
    }

    fn has_rows(&self) -> bool {
        match self {
            Self::List(items) => {
                items.len() > 1
                    && items.iter().all(
                        |item| matches!(item, Self::Plain(Value::String(row)) if row.contains(['.', '#'])),
                    )
            }
            Self::Table(fields) => fields.iter().any(|(_, node)| node.has_rows()),
            Self::Plain(_) => false,
        }
    }
}

fn key(name: &str, syntax: Syntax) -> String {
    match syntax {
        Syntax::Json => format!("{}: ", Value::from(name)),
        Syntax::Toml => format!("{} = ", toml_key(name)),
    }
}

fn toml_key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    // Names hold no control characters, and otherwise JSON's escapes are TOML's.
    if is_bare { name.to_owned() } else { Value::from(name).to_string() }
}

/// Writes a TOML table, in which variants, profiles and masks get headers of their own.
fn write_table(text: &mut String, path: &str, table: &Node) {
    let Node::Table(fields) = table else { return };
    let is_section = |(name, node): &&(String, Node)| {
        matches!(node, Node::Table(_))
            && (["variants", "profiles"].contains(&if path.is_empty() { name } else { path })
                || (path.starts_with("variants.") && ["mask", "paint"].contains(&name.as_str())))
    };
    let (sections, plain): (Vec<_>, Vec<_>) = fields.iter().partition(is_section);
    if !path.is_empty() && (sections.is_empty() || !plain.is_empty()) {
        *text += &format!("\n[{path}]\n");
    }
    for (name, node) in plain {
        *text += &format!("{}{}\n", key(name, Syntax::Toml), node.spread(Syntax::Toml, 0));
    }
    for (name, node) in sections {
        write_table(
            text,
            &format!("{path}{}{}", if path.is_empty() { "" } else { "." }, toml_key(name)),
            node,
        );
    }
}
