//! One view of a value in a JSON or a TOML document.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, Unexpected, Visitor};
use toml::Spanned;
use toml::de::{DeValue, ValueDeserializer};

use crate::field::Step;

/// A value that has not been looked into yet.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    /// The value begins at `offset`, in bytes from the start of the text.
    Json {
        json: &'a JsonText<'a>,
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
            Self::Json { json, offset } => json.value_at(offset).map_err(|error| error.to_string()),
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

/// A valid JSON text, whose values are parsed where they stand.
pub struct JsonText<'a> {
    text: &'a str,
    /// The value that was last read to its end begins and ends at these offsets. Without this, a value would be
    /// scanned once more for each array or object around it, to find the value after it.
    last_read: Cell<Option<(usize, usize)>>,
}

impl<'a> JsonText<'a> {
    /// The caller has checked that `text` is valid JSON.
    pub fn new(text: &'a str) -> Self {
        Self { text, last_read: Cell::new(None) }
    }

    pub fn root(&'a self) -> Node<'a> {
        Node::Json { json: self, offset: self.next_token(0) }
    }

    /// Yields the steps to the innermost value that a parser is at when it has read `offset` bytes. A parser looks at an opening
    /// bracket before it reads it.
    pub fn path_to(&'a self, offset: usize) -> impl Iterator<Item = Step> {
        let is_bracket = |at: usize| matches!(self.text.as_bytes()[at], b'[' | b'{');
        let mut start = self.root().offset();
        std::iter::from_fn(move || {
            let is_object = self.text.as_bytes()[start] == b'{';
            let (mut contents, mut index) = (is_bracket(start).then(|| self.contents(start))?, 0);
            loop {
                let key = if is_object { Some(contents.next()?.offset()) } else { None };
                start = contents.next()?.offset();
                if offset < start + usize::from(!is_bracket(start)) {
                    return None;
                }
                if offset <= self.end_of(start) {
                    return match key {
                        Some(key) => self.parse_at(key).ok().map(|(key, _)| Step::Member(key)),
                        None => Some(Step::Item(index)),
                    };
                }
                index += 1;
            }
        })
    }

    fn value_at(&'a self, offset: usize) -> serde_json::Result<Value<'a>> {
        match self.text.as_bytes()[offset] {
            b'[' => Ok(Value::Array(Box::new(self.contents(offset)))),
            b'{' => Ok(Value::Object(Box::new(self.members(offset)))),
            _ => self.parse_at(offset).map(|(scalar, _)| scalar),
        }
    }

    /// Parses the value at `start`, and also returns where it ends.
    fn parse_at<T: Deserialize<'a>>(&self, start: usize) -> serde_json::Result<(T, usize)> {
        let mut values = serde_json::Deserializer::from_str(&self.text[start..]).into_iter();
        let value = values.next().expect("a value begins there")?;
        let end = start + values.byte_offset();
        self.last_read.set(Some((start, end)));
        Ok((value, end))
    }

    fn end_of(&self, start: usize) -> usize {
        match self.last_read.get() {
            Some((read, end)) if read == start => end,
            _ => self.parse_at::<IgnoredAny>(start).expect("the text is valid JSON").1,
        }
    }

    /// Returns the offset of the next value, key or closing bracket.
    fn next_token(&self, mut offset: usize) -> usize {
        while let b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' = self.text.as_bytes()[offset] {
            offset += 1;
        }
        offset
    }

    /// Yields the values directly inside the array at `start`, or the keys and values of the object there in turn.
    fn contents(&'a self, start: usize) -> impl Iterator<Item = Node<'a>> {
        let mut previous = None;
        std::iter::from_fn(move || {
            let offset = self.next_token(previous.map_or(start + 1, |previous| self.end_of(previous)));
            if let b']' | b'}' = self.text.as_bytes()[offset] {
                self.last_read.set(Some((start, offset + 1)));
                return None;
            }
            previous = Some(offset);
            Some(Node::Json { json: self, offset })
        })
    }

    fn members(&'a self, start: usize) -> impl Iterator<Item = Member<'a>> {
        let mut contents = self.contents(start);
        let members = std::iter::from_fn(move || {
            let key_offset = contents.next()?.offset();
            let Ok(Value::String(key)) = self.value_at(key_offset) else {
                unreachable!("a JSON key is a string")
            };
            Some(Member { key, key_offset, value: contents.next()? })
        });
        members.filter(|member| !self.text[member.value.offset()..].starts_with("null"))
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
