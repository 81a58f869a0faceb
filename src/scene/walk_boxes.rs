//! What is particular to a scene of walk boxes: its extent, and what it refuses.

use super::{Area, values};
use crate::field::{Fault, Field};
use crate::geom::{Extent, Geometry, Plan, Vec2};
use crate::limits::Limits;
use crate::proto;

/// Unless `cell_size` is set, this many cells fit along the scene's longer side.
const DEFAULT_CELLS: f64 = 1000.0;
const SMALLEST_SIDE: f64 = 1e-6;

/// Returns the error for a field that only a grid can honour.
pub fn needs_cells(field: &Field, advice: &str) -> Fault {
    field.invalid(format!("needs cells, and this scene has walk boxes; {advice}"))
}

pub fn plan<'a>(
    scene: &proto::Scene,
    areas: impl Iterator<Item = &'a Area>,
    field: &Field,
    limits: &Limits,
) -> Result<Plan, Fault> {
    let ground =
        areas.flat_map(|area| &area.walkable).map(|shape| shape.geometry.extent()).reduce(Extent::union);
    let (extent, extent_field) = match &scene.bounds {
        Some(bounds) => (values::rect(bounds, &field.member("bounds"), limits)?, field.member("bounds")),
        None => (
            ground.unwrap_or(Extent { low: Vec2::new(0.0, 0.0), high: Vec2::new(1.0, 1.0) }),
            field.member("variants"),
        ),
    };
    if extent.longer_side() < SMALLEST_SIDE {
        return Err(extent_field.invalid(format!("walk boxes must span at least {SMALLEST_SIDE:e}")));
    }
    // Every point of the ground must be one that a request can hold.
    for value in [extent.low.x, extent.low.y, extent.high.x, extent.high.y] {
        values::coordinate(value, &extent_field, limits)?;
    }
    let cell_size = scene.cell_size.unwrap_or(extent.longer_side() / DEFAULT_CELLS);
    Ok(Plan { extent, cell_size: values::length(cell_size, &field.member("cell_size"), limits)? })
}

pub fn check_area(message: &proto::WalkArea, area: &Area, field: &Field) -> Result<(), Fault> {
    for (name, is_set) in [("mask", message.mask.is_some()), ("paint", message.paint.is_some())] {
        if is_set {
            return Err(needs_cells(&field.member(name), "draw the ground with shapes"));
        }
    }
    match area.walkable.iter().position(|shape| matches!(shape.geometry, Geometry::Line(_))) {
        Some(index) => Err(needs_cells(
            &field.member("walkable").item(index).member("line"),
            "a line has no width to walk on",
        )),
        None => Ok(()),
    }
}

pub fn check_profile(profile: &proto::Profile, field: &Field) -> Result<(), Fault> {
    let refusals = [
        ("four_way", profile.four_way, "routes there go in any direction"),
        ("diagonal_cost", profile.diagonal_cost.is_some(), "routes there cost their true length"),
        ("jump", profile.jump.is_some(), "use a link"),
    ];
    match refusals.into_iter().find(|&(_, is_set, _)| is_set) {
        Some((name, _, advice)) => Err(needs_cells(&field.member(name), advice)),
        None => Ok(()),
    }
}
