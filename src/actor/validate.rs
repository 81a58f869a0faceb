//! Checks the numbers that a game gives an actor, so that its position always stays finite.

use super::{Settings, Walk};
use crate::field::{Fault, Field};
use crate::geom::Vec3;
use crate::limits::{FARTHEST_COORDINATE, Limits};
use crate::proto::Point;
use crate::scene::values;

/// Returns the loosest limits that any server could have, because the actor cannot know those of its own.
fn limits() -> Limits {
    Limits { max_coordinate: FARTHEST_COORDINATE, ..Limits::default() }
}

pub fn point(point: Point, name: &str) -> Result<Vec3, Fault> {
    values::point(&point, &Field::top(name), &limits())
}

pub fn walk(walk: &Walk) -> Result<(), Fault> {
    point(walk.goal, "goal")?;
    values::not_negative(walk.stop_within, &Field::top("stop_within"))?;
    values::not_negative(walk.max_snap.unwrap_or(0.0), &Field::top("max_snap")).map(drop)
}

pub fn settings(settings: &Settings) -> Result<(), Fault> {
    let Settings {
        axes: _,
        speed,
        body,
        drag_threshold,
        lands_within_reach: _,
        landing_seconds,
        link_seconds,
        turn_rate,
        cell_size,
        cell_origin,
    } = *settings;
    for (name, value) in [("speed", speed), ("turn_rate", turn_rate.unwrap_or(1.0)), ("cell_size", cell_size)]
    {
        values::length(value, &Field::top(name), &limits())?;
    }
    for (name, value) in [
        ("drag_threshold", drag_threshold),
        ("landing_seconds", landing_seconds),
        ("link_seconds", link_seconds.unwrap_or(0.0)),
    ] {
        values::not_negative(value, &Field::top(name))?;
    }
    values::rect(&body, &Field::top("body"), &limits())?;
    point(cell_origin, "cell_origin").map(drop)
}
