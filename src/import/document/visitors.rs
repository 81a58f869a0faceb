//! Walks over a TOML or JSON document that end in an error, since errors are what carry a position.

use std::collections::HashSet;
use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use crate::error::quoted;
use crate::field::Step;

/// Fails at the value that the path leads to, and succeeds if the document has no such value.
pub struct FailAt<'a>(pub &'a [Step]);

impl<'de> DeserializeSeed<'de> for FailAt<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// A scalar fails by the trait's own methods: it is the value sought, or stands where that would be.
impl<'de> Visitor<'de> for FailAt<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("to pass by")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let [Step::Member(name), rest @ ..] = self.0 else { return Err(A::Error::custom("found")) };
        let camel_case: String = (name.split('_').enumerate())
            .flat_map(|(word, text)| {
                text.chars()
                    .enumerate()
                    .map(move |(at, c)| if word > 0 && at == 0 { c.to_ascii_uppercase() } else { c })
            })
            .collect();
        while let Some(key) = map.next_key::<String>()? {
            if key == *name || key == camel_case {
                map.next_value_seed(FailAt(rest))?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let [Step::Item(index), rest @ ..] = self.0 else { return Err(A::Error::custom("found")) };
        for _ in 0..*index {
            items.next_element::<IgnoredAny>()?;
        }
        items.next_element_seed(FailAt(rest))?;
        while items.next_element::<IgnoredAny>()?.is_some() {}
        Ok(())
    }
}

/// Fails at a key that its object has had before.
pub struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept_scalars {
    ($($method:ident($($scalar:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept_scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some(key) = map.next_key::<String>()? {
            if let Some(repeated) = seen.replace(key) {
                return Err(A::Error::custom(format!("duplicate key {}", quoted(&repeated))));
            }
            map.next_value::<Self>()?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }
}
