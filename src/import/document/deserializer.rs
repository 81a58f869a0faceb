//! Hands the nodes of a document to the messages' generated `Deserialize` code.
//!
//! That code is compiled once for each `Deserializer` that it meets, and is large. So JSON and TOML share this one.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Error, Expected, MapAccess, SeqAccess, Unexpected, Visitor};

use super::node::{Member, Node, Value};
use crate::error::quoted;
use crate::field::{Fault, Field, Step};

/// A value that its field cannot take. The path and the offset are filled in as the error passes outward.
#[derive(Debug, thiserror::Error)]
#[error("{}", fault.problem)]
pub struct FieldError {
    pub fault: Box<Fault>,
    /// The key or value at fault begins this many bytes into the document.
    pub offset: Option<usize>,
}

impl FieldError {
    /// Sets the offset, unless a value further in has set it.
    fn at(mut self, offset: usize) -> Self {
        self.offset.get_or_insert(offset);
        self
    }

    fn within(mut self, step: Step, offset: usize) -> Self {
        self.fault.path.insert(0, step);
        self.at(offset)
    }

    fn in_member(self, key: &str, offset: usize) -> Self {
        self.within(Step::Member(key.to_owned()), offset)
    }
}

impl Error for FieldError {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self { fault: Box::new(Field::Root.invalid(problem.to_string())), offset: None }
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = if let Unexpected::Str(text) = found { quoted(text) } else { found.to_string() };
        Self::custom(format!("expected {expected}, but found {found}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::custom(format!(
            "duplicate field `{field}`; give each field once, a shape only one geometry, and an agent only one aim"
        ))
    }
}

impl<'de> de::Deserializer<'de> for Node<'de> {
    type Error = FieldError;

    /// This reads a scalar. The generated code asks for every list, map and message by its own method.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        match self.value().map_err(FieldError::custom)? {
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Signed(value) => visitor.visit_i64(value),
            Value::Unsigned(value) => visitor.visit_u64(value),
            Value::Float(value) => visitor.visit_f64(value),
            Value::String(text) => visitor.visit_str(&text),
            other => Err(FieldError::invalid_type(other.unexpected(), &visitor)),
        }
    }

    /// A member that is `null` never gets this far, so the value is always there.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_seq(Items::of(self)?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_map(&mut Members::of(self, None)?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, FieldError> {
        let mut members = Members::of(self, Some(name))?;
        visitor.visit_map(&mut members).map_err(|error| members.at_key(error))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct enum identifier ignored_any
    }
}

/// The items of a repeated field.
struct Items<'a> {
    rest: Box<dyn Iterator<Item = Node<'a>> + 'a>,
    count: usize,
}

impl<'a> Items<'a> {
    fn of(node: Node<'a>) -> Result<Self, FieldError> {
        match node.value().map_err(FieldError::custom)? {
            Value::Array(rest) => Ok(Self { rest, count: 0 }),
            other => Err(FieldError::invalid_type(other.unexpected(), &"a list")),
        }
    }
}

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = FieldError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, FieldError> {
        let Some(item) = self.rest.next() else { return Ok(None) };
        self.count += 1;
        match seed.deserialize(item) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.within(Step::Item(self.count - 1), item.offset())),
        }
    }
}

/// The fields of a message, or the entries of a map.
struct Members<'a> {
    rest: Box<dyn Iterator<Item = Member<'a>> + 'a>,
    /// This is the member whose key was handed out last.
    current: Option<Member<'a>>,
    /// A map records its keys, or a second variant of one name would replace the first unnoticed. A message has
    /// `None`, since its generated code refuses a repeated field.
    keys: Option<HashSet<Cow<'a, str>>>,
}

impl<'a> Members<'a> {
    /// `message` is the full name of the message that the node should hold, or `None` for a map.
    fn of(node: Node<'a>, message: Option<&str>) -> Result<Self, FieldError> {
        match node.value().map_err(FieldError::custom)? {
            Value::Object(rest) => {
                Ok(Self { rest, current: None, keys: message.is_none().then(HashSet::new) })
            }
            other => {
                let name = message.and_then(|name| name.rsplit('.').next());
                let expected = name.map_or("a map".to_owned(), |name| format!("the fields of a {name}"));
                Err(FieldError::invalid_type(other.unexpected(), &expected.as_str()))
            }
        }
    }

    fn advance(&mut self) -> Result<Option<&Member<'a>>, FieldError> {
        self.current = self.rest.next();
        if let (Some(member), Some(keys)) = (&self.current, &mut self.keys)
            && !keys.insert(member.key.clone())
        {
            return Err(
                FieldError::custom(format!("duplicate key {}", quoted(&member.key))).at(member.key_offset)
            );
        }
        Ok(self.current.as_ref())
    }

    /// Puts an error that has no place yet, such as that of a repeated field, at the last key.
    fn at_key(&self, error: FieldError) -> FieldError {
        match &self.current {
            Some(member) => error.at(member.key_offset),
            None => error,
        }
    }
}

impl<'de> MapAccess<'de> for Members<'de> {
    type Error = FieldError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, FieldError> {
        let Some(member) = self.advance()? else { return Ok(None) };
        match seed.deserialize(StrDeserializer::<FieldError>::new(&member.key)) {
            Ok(key) => Ok(Some(key)),
            Err(error) => Err(error.in_member(&member.key, member.key_offset)),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, FieldError> {
        let member = self.current.as_ref().expect("serde asks for a key before its value");
        match seed.deserialize(member.value) {
            Ok(value) => Ok(value),
            Err(error) => Err(error.in_member(&member.key, member.value.offset())),
        }
    }
}
