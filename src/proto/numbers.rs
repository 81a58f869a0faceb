//! The JSON mapping of numbers, which `codegen/` puts in place of pbjson's.
//!
//! The mapping lets an integer be written as `1.0` or `1e2`, which pbjson refuses, and GDScript writes every number
//! with a fraction. An error here also says what kind of number the field takes.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

/// From this size on, a double may not be the whole number that was written.
const FIRST_INEXACT: f64 = (1_u64 << 53) as f64;

/// The value of a numeric field, which is read from a number or from a string that holds one.
#[derive(Clone, Copy, Default)]
pub struct Number<T>(pub T);

/// The type of a numeric field. Its conversions return `None` for a value that the type cannot hold.
trait Numeric: FromStr {
    fn describe(formatter: &mut fmt::Formatter) -> fmt::Result;
    fn from_integer(value: i128) -> Option<Self>;
    fn from_float(value: f64) -> Option<Self>;
}

/// Returns the integer that a double stands for, or `None` if it has a fraction or is too large to be exact.
pub fn whole(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() < FIRST_INEXACT).then_some(value as i64)
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Numeric for $type {
            fn describe(formatter: &mut fmt::Formatter) -> fmt::Result {
                write!(formatter, "a whole number from {} to {}", Self::MIN, Self::MAX)
            }

            fn from_integer(value: i128) -> Option<Self> {
                value.try_into().ok()
            }

            fn from_float(value: f64) -> Option<Self> {
                Self::from_integer(whole(value)?.into())
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Numeric for $type {
            fn describe(formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a number")
            }

            fn from_integer(value: i128) -> Option<Self> {
                Some(value as Self)
            }

            fn from_float(value: f64) -> Option<Self> {
                Some(value as Self)
            }
        }
    )*};
}

integers!(i32, u32, u64);
floats!(f32, f64);

struct NumberVisitor<T>(PhantomData<T>);

impl<T: Numeric> Visitor<'_> for NumberVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        T::describe(formatter)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<T, E> {
        T::from_integer(value.into()).ok_or_else(|| E::invalid_value(Unexpected::Signed(value), &self))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<T, E> {
        T::from_integer(value.into()).ok_or_else(|| E::invalid_value(Unexpected::Unsigned(value), &self))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<T, E> {
        T::from_float(value).ok_or_else(|| E::invalid_value(Unexpected::Float(value), &self))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}

impl<'de, T: Numeric> Deserialize<'de> for Number<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor(PhantomData)).map(Self)
    }
}
