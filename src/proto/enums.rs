//! The JSON mapping of enums, which reads `"grid"` as well as `"SCENE_KIND_GRID"` and `1`.

use std::fmt;

use serde::de::{Error, Unexpected, Visitor};

use super::numbers::whole;

/// Every value of every enum has a number below this.
const NUMBERS: i32 = 32;

/// Reads a value of an enum, given the function that names its values.
struct EnumVisitor<T>(fn(&T) -> &'static str);

impl<T: TryFrom<i32> + Default> EnumVisitor<T> {
    /// Returns each value with its full and its short name.
    fn values(&self) -> impl Iterator<Item = (T, &'static str, &'static str)> {
        let prefix = (self.0)(&T::default()).trim_end_matches("UNSPECIFIED");
        (0..NUMBERS).filter_map(|number| T::try_from(number).ok()).map(move |value| {
            let name = (self.0)(&value);
            (value, name, name.trim_start_matches(prefix))
        })
    }
}

impl<T: TryFrom<i32> + Default> Visitor<'_> for EnumVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<String> = self.values().skip(1).map(|(.., short)| short.to_lowercase()).collect();
        write!(formatter, "one of: {}", names.join(", "))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        let named = |name: &str| name.eq_ignore_ascii_case(text);
        let found = self.values().find(|(_, full, short)| named(full) || named(short));
        found.map(|(value, ..)| value).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<T, E> {
        let found = i32::try_from(number).ok().and_then(|number| T::try_from(number).ok());
        found.ok_or_else(|| E::invalid_value(Unexpected::Signed(number), &self))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<T, E> {
        self.visit_i64(number.try_into().unwrap_or(i64::MAX))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<T, E> {
        let whole = whole(number).ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))?;
        self.visit_i64(whole)
    }
}

macro_rules! json_enum {
    ($name:ident) => {
        impl serde::Serialize for super::$name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str_name())
            }
        }

        impl<'de> serde::Deserialize<'de> for super::$name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(EnumVisitor(Self::as_str_name))
            }
        }
    };
}

include!("../../proto/generated/enums.rs");
