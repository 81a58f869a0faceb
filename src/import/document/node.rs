//! One view of a value in a JSON or a TOML document.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, Unexpected, Visitor};
use toml::Spanned;
use toml::de::{DeValue, ValueDeserializer};

/// A value that has not been looked into yet.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    /// The text is one valid JSON value, with no white space before it, that begins at `offset` in the document.
    Json {
        text: &'a str,
        offset: usize,
    },
    Toml(&'a Spanned<DeValue<'a>>),
}

/// What a node holds. Arrays and objects yield their contents one at a time, so no tree is built for JSON.
pub enum Value<'a> {
    Null,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    String(Cow<'a, str>),
    /// Only TOML has dates and times, and no field takes one.
    Date,
    Array(Box<dyn Iterator<Item = Node<'a>> + 'a>),
    Object(Box<dyn Iterator<Item = Member<'a>> + 'a>),
}

/// A key of an object, with its value.
pub struct Member<'a> {
    pub key: Cow<'a, str>,
    pub key_offset: usize,
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    /// Returns where the value begins, in bytes from the start of the document.
    pub fn offset(self) -> usize {
        match self {
            Self::Json { offset, .. } => offset,
            Self::Toml(value) => value.span().start,
        }
    }

    /// Returns what the node holds. An object comes without its members that are `null`, since the protobuf JSON
    /// mapping takes those as left out. It fails for a TOML number that is too large for 64 bits.
    pub fn value(self) -> Result<Value<'a>, String> {
        match self {
            Self::Json { text, offset } => {
                let contents = || JsonContents { rest: &text[1..], end: offset + text.len() };
                match text.bytes().next() {
                    Some(b'[') => Ok(Value::Array(Box::new(contents()))),
                    Some(b'{') => Ok(Value::Object(Box::new(contents().members()))),
                    _ => serde_json::from_str(text).map_err(|error| error.to_string()),
                }
            }
            Self::Toml(value) => match value.get_ref() {
                DeValue::Array(items) => Ok(Value::Array(Box::new(items.iter().map(Self::Toml)))),
                DeValue::Table(table) => {
                    Ok(Value::Object(Box::new(table.iter().map(|(key, value)| Member {
                        key: Cow::Borrowed(key.get_ref()),
                        key_offset: key.span().start,
                        value: Self::Toml(value),
                    }))))
                }
                DeValue::Datetime(_) => Ok(Value::Date),
                _ => Value::deserialize(ValueDeserializer::from(value.clone()))
                    .map_err(|error| error.message().to_owned()),
            },
        }
    }
}

impl Value<'_> {
    /// Describes the value, for the error of a field that cannot take it.
    pub fn unexpected(&self) -> Unexpected<'_> {
        match self {
            Self::Null => Unexpected::Other("null"),
            Self::Bool(value) => Unexpected::Bool(*value),
            Self::Signed(value) => Unexpected::Signed(*value),
            Self::Unsigned(value) => Unexpected::Unsigned(*value),
            Self::Float(value) => Unexpected::Float(*value),
            Self::String(text) => Unexpected::Str(text),
            Self::Date => Unexpected::Other("a date or a time"),
            Self::Array(_) => Unexpected::Other("a list"),
            Self::Object(_) => Unexpected::Other("a map"),
        }
    }
}

/// Yields the values directly inside a JSON array, or the keys and values of an object in turn.
struct JsonContents<'a> {
    /// This is what is left of the array or object, up to and with its closing bracket.
    rest: &'a str,
    /// This is the offset in the document at which `rest` ends.
    end: usize,
}

impl<'a> Iterator for JsonContents<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let rest = self.rest.trim_start_matches([',', ':', ' ', '\t', '\r', '\n']);
        if rest.starts_with([']', '}']) {
            return None;
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.expect("the document has been checked to be valid JSON");
        let text;
        (text, self.rest) = rest.split_at(values.byte_offset());
        Some(Node::Json { text, offset: self.end - rest.len() })
    }
}

impl<'a> JsonContents<'a> {
    fn members(mut self) -> impl Iterator<Item = Member<'a>> {
        std::iter::from_fn(move || self.next().zip(self.next()))
            .filter(|(_, value)| !matches!(value, Node::Json { text: "null", .. }))
            .map(|(key, value)| match key.value() {
                Ok(Value::String(text)) => Member { key: text, key_offset: key.offset(), value },
                _ => unreachable!("every key in valid JSON is a string"),
            })
    }
}

/// Only a scalar is read this way. [`Node::value`] handles arrays and objects itself.
impl<'de> Deserialize<'de> for Value<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Value<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string, a boolean or a number of at most 64 bits")
    }

    fn visit_unit<E: Error>(self) -> Result<Value<'de>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Value<'de>, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Value<'de>, E> {
        Ok(Value::Signed(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Value<'de>, E> {
        Ok(Value::Unsigned(value))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value<'de>, E> {
        Ok(Value::Float(value))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Value<'de>, E> {
        Ok(Value::String(Cow::Borrowed(text)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value<'de>, E> {
        Ok(Value::String(Cow::Owned(text.to_owned())))
    }
}
