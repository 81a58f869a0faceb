//! Counts the objects and strings of a JSON document, without keeping any of them.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// The number of objects and strings in a value, with the value itself and without the keys of objects.
///
/// To count them, serde_json must parse every string and number, and it limits the depth. So a text that has been
/// counted is valid JSON throughout.
pub struct ItemCount(pub usize);

impl<'de> Deserialize<'de> for ItemCount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0))
    }
}

macro_rules! not_counted {
    ($($method:ident($($scalar:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for ItemCount {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    not_counted!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(Self(1))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((Self(_), Self(count))) = members.next_entry()? {
            self.0 += count;
        }
        Ok(Self(self.0 + 1))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self(count)) = items.next_element()? {
            self.0 += count;
        }
        Ok(self)
    }
}
