//! Chooses the grid that a scene's variants share, and checks that drawing on it is affordable.

use super::{Area, values};
use crate::field::{Fault, Field};
use crate::geom::{Cell, Extent, Frame, Geometry, Vec2, cells_to_cover, cells_within};
use crate::limits::Limits;
use crate::proto;

const DEFAULT_CELL_SIZE: f64 = 10.0;
const SMALLEST_CELL_SIZE: f64 = 1e-6;

/// Within this many cells of zero, a double places a point to a four-millionth of a cell, which
/// the line-of-sight test counts on.
const FARTHEST_CELL: f64 = (1_u64 << 31) as f64;

/// `scene_field` is the path of the scene's own fields. A grid that is too large because of what is
/// drawn on it is blamed on `areas_field`.
pub fn frame<'a>(
    scene: &proto::Scene,
    areas: impl Iterator<Item = &'a Area> + Clone,
    scene_field: &Field,
    areas_field: &Field,
    limits: &Limits,
) -> Result<Frame, Fault> {
    let size_field = scene_field.member("cell_size");
    let cell_size = values::length(scene.cell_size.unwrap_or(DEFAULT_CELL_SIZE), &size_field, limits)?;
    if cell_size < SMALLEST_CELL_SIZE {
        return Err(size_field.invalid(format!("must be at least {SMALLEST_CELL_SIZE:e}, not {cell_size:e}")));
    }
    let bounds_field = scene_field.member("bounds");
    let (origin, size, mask_shift, field) = match &scene.bounds {
        Some(bounds) => {
            let cells = |length: f64| cells_to_cover(length, cell_size).max(1.0);
            let origin = values::rect(bounds, &bounds_field, limits)?.low;
            (origin, Vec2::new(cells(bounds.width), cells(bounds.height)), (0, 0), &bounds_field)
        }
        None => {
            let Extent { low, high } = cells_around(areas.clone(), cell_size);
            // Adding zero turns a negative zero into a plain one.
            let origin = Vec2::new(low.x * cell_size + 0.0, low.y * cell_size + 0.0);
            (origin, Vec2::new(high.x - low.x, high.y - low.y), (-low.x as i64, -low.y as i64), areas_field)
        }
    };
    limits
        .check_grid_size(size.x, size.y, field)
        .map_err(|fault| fault.advise("use a larger cell_size or smaller bounds"))?;
    let frame = Frame { origin, cell_size, columns: size.x as i32, rows: size.y as i32, mask_shift };
    check_distance_from_zero(&frame, field, limits)?;

    let mut work = 0;
    for area in areas {
        // Terrain is drawn in bytes as well as in bits.
        let cells_in_word = if area.terrains.len() > 2 { 16 } else { 64 };
        work += area.shapes().map(|shape| shape.geometry.drawing_work(&frame, cells_in_word)).sum::<u64>();
        let conditional = area.shapes().filter(|shape| !shape.condition.is_constant());
        let cells: u64 = conditional.map(|shape| shape.geometry.cells_covered(&frame)).sum();
        let things = "cells under shapes that depend on flags";
        areas_field.at_most(cells as usize, things, limits.max_overlay_cells, "max_overlay_cells")?;
    }
    if work > limits.max_drawing_work {
        return Err(areas_field
            .past_limit(
                format!("{work} units of work to draw the shapes"),
                limits.max_drawing_work,
                "max_drawing_work",
            )
            .advise("use fewer large shapes, or a larger cell_size"));
    }
    Ok(frame)
}

/// The box around every mask, paint and walkable shape, in whole cells from the world's zero.
fn cells_around<'a>(areas: impl Iterator<Item = &'a Area>, cell_size: f64) -> Extent {
    let mut around = Extent::EMPTY;
    for area in areas {
        for mask in area.mask.iter().chain(&area.paint).map(|layer| &layer.cells) {
            let corner = |x: i64, y: i64| Vec2::new(x as f64, y as f64);
            let (low, high) =
                (corner(mask.columns.start, mask.rows.start), corner(mask.columns.end, mask.rows.end));
            around = around.union(Extent { low, high });
        }
        for shape in &area.walkable {
            // A line takes the cell that holds its end, even where that is on the cell's low edge.
            let is_line = matches!(shape.geometry, Geometry::Line(_));
            let first = |edge: f64| cells_within(edge, cell_size);
            let end = |edge: f64| {
                if is_line { cells_within(edge, cell_size) + 1.0 } else { cells_to_cover(edge, cell_size) }
            };
            let Extent { low, high } = shape.geometry.extent();
            let (low, high) = (Vec2::new(first(low.x), first(low.y)), Vec2::new(end(high.x), end(high.y)));
            around = around.union(Extent { low, high });
        }
    }
    if around == Extent::EMPTY { Extent::around(&[Vec2::new(0.0, 0.0)]) } else { around }
}

/// Every cell centre must be a point that a request can hold, and that maps back to its cell.
fn check_distance_from_zero(frame: &Frame, field: &Field, limits: &Limits) -> Result<(), Fault> {
    let corners =
        [Cell::new(0, 0), Cell::new(frame.columns - 1, frame.rows - 1)].map(|cell| frame.centre(cell));
    let farthest = corners.iter().map(|corner| corner.x.abs().max(corner.y.abs())).fold(0.0, f64::max);
    if farthest > limits.max_coordinate {
        let limit = format!("±{:e}", limits.max_coordinate);
        return Err(field.past_limit(format!("a cell at {farthest:e}"), limit, "max_coordinate"));
    }
    if farthest / frame.cell_size > FARTHEST_CELL {
        return Err(field.invalid(format!(
            "cells of {} cannot be placed exactly as far out as {farthest:e}; move the scene nearer to zero, \
             or use a larger cell_size",
            frame.cell_size
        )));
    }
    Ok(())
}
