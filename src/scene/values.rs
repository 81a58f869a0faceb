//! Checks on single values, for scenes and queries alike.

use crate::field::{Fault, Field};
use crate::geom::{Extent, Vec2, Vec3};
use crate::limits::Limits;
use crate::proto;

const LONGEST_NAME: usize = 200;
const DEAREST_FACTOR: f64 = 1e9;

#[inline]
pub fn coordinate(value: f64, field: &Field, limits: &Limits) -> Result<f64, Fault> {
    if value.abs() <= limits.max_coordinate {
        Ok(value)
    } else if value.is_finite() {
        Err(field.past_limit(format!("{value:e}"), format!("±{:e}", limits.max_coordinate), "max_coordinate"))
    } else {
        Err(field.invalid(format!("must be a finite number, not {value}")))
    }
}

#[inline]
pub fn position(x: f64, y: f64, field: &Field, limits: &Limits) -> Result<Vec2, Fault> {
    Ok(Vec2::new(coordinate(x, &field.member("x"), limits)?, coordinate(y, &field.member("y"), limits)?))
}

/// Checks a point, and returns it in the scene's own axes.
#[inline]
pub fn point(
    &proto::Point { x, y, z }: &proto::Point,
    field: &Field,
    limits: &Limits,
) -> Result<Vec3, Fault> {
    Ok(Vec3::above(position(x, y, field, limits)?, coordinate(z, &field.member("z"), limits)?))
}

#[inline]
pub fn required_point(message: Option<&proto::Point>, field: &Field, limits: &Limits) -> Result<Vec3, Fault> {
    point(message.ok_or_else(|| field.invalid("is required: give its x and y"))?, field, limits)
}

/// Checks that a length is above 0, and no longer than the range of coordinates.
pub fn length(value: f64, field: &Field, limits: &Limits) -> Result<f64, Fault> {
    if !(value > 0.0 && value.is_finite()) {
        return Err(field.invalid(format!("must be a finite number above 0, not {value:?}")));
    }
    let longest = 2.0 * limits.max_coordinate;
    if value > longest {
        return Err(field.past_limit(format!("{value:e}"), format!("{longest:e}"), "twice max_coordinate"));
    }
    Ok(value)
}

#[inline]
pub fn not_negative(value: f64, field: &Field) -> Result<f64, Fault> {
    if value >= 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(field.invalid(format!("must be a finite number, 0 or more, not {value:?}")))
    }
}

/// Checks that a factor on a cost is from `least` to [`DEAREST_FACTOR`].
pub fn cost_factor(value: f64, least: f64, field: &Field) -> Result<f64, Fault> {
    if (least..=DEAREST_FACTOR).contains(&value) {
        Ok(value)
    } else {
        Err(field.invalid(format!("must be from {least:?} to {DEAREST_FACTOR:e}, not {value:?}")))
    }
}

pub fn rect(rect: &proto::Rect, field: &Field, limits: &Limits) -> Result<Extent, Fault> {
    let low = position(rect.x, rect.y, field, limits)?;
    let width = length(rect.width, &field.member("width"), limits)?;
    let height = length(rect.height, &field.member("height"), limits)?;
    Ok(Extent { low, high: Vec2::new(low.x + width, low.y + height) })
}

pub fn name(name: &str, field: &Field) -> Result<(), Fault> {
    if !(1..=LONGEST_NAME).contains(&name.len()) {
        return Err(field.invalid(format!("a name must have 1 to {LONGEST_NAME} bytes, not {}", name.len())));
    }
    match name.chars().find(|character| character.is_control()) {
        Some(control) => Err(field.invalid(format!("a name cannot hold the control character {control:?}"))),
        None => Ok(()),
    }
}

/// Checks a name that may be left empty.
pub fn optional_name(text: &str, field: &Field) -> Result<(), Fault> {
    if text.is_empty() { Ok(()) } else { name(text, field) }
}

/// Checks the number of an enum's value. A client of a later release may send one that this version does not know.
#[inline]
pub fn enum_value<T: TryFrom<i32>>(
    number: i32,
    field: &Field,
    name: fn(&T) -> &'static str,
) -> Result<T, Fault> {
    T::try_from(number).map_err(|_| {
        let known: Vec<&str> = (1..32).filter_map(|number| Some(name(&T::try_from(number).ok()?))).collect();
        field.invalid(format!("{number} is not a value that this version knows; use {}", known.join(" or ")))
    })
}
