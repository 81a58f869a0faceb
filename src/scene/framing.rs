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

/// Chooses the grid: the scene's `bounds`, or else the box around all its ground. `scene_field` is the path of the
/// scene's own fields. If what is drawn makes the grid too large, the error names `areas_field`.
pub fn frame<'a>(
    scene: &proto::Scene,
    areas: impl Iterator<Item = &'a Area> + Clone,
    scene_field: &Field,
    areas_field: &Field,
    limits: &Limits,
) -> Result<Frame, Fault> {
    let cell_size = cell_size(scene.cell_size.unwrap_or(DEFAULT_CELL_SIZE), scene_field, limits)?;
    let frame = match &scene.bounds {
        Some(bounds) => {
            let (cells, field) =
                (|length: f64| cells_to_cover(length, cell_size).max(1.0), &scene_field.member("bounds"));
            let origin = values::rect(bounds, field, limits)?.low;
            checked(origin, Vec2::new(cells(bounds.width), cells(bounds.height)), cell_size, field, limits)?
        }
        None => around_cells(cells_around(areas.clone(), cell_size), cell_size, areas_field, limits)?,
    };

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
    check_work(work, limits.max_drawing_work, areas_field).map(|()| frame)
}

pub fn cell_size(size: f64, scene_field: &Field, limits: &Limits) -> Result<f64, Fault> {
    let field = scene_field.member("cell_size");
    if values::length(size, &field, limits)? < SMALLEST_CELL_SIZE {
        return Err(field.invalid(format!("must be at least {SMALLEST_CELL_SIZE:e}, not {size:e}")));
    }
    Ok(size)
}

/// Returns the grid of a box that is given in whole cells from the world's zero.
pub fn around_cells(
    Extent { low, high }: Extent,
    cell_size: f64,
    field: &Field,
    limits: &Limits,
) -> Result<Frame, Fault> {
    // Adding zero turns a negative zero into a plain one.
    let origin = Vec2::new(low.x * cell_size + 0.0, low.y * cell_size + 0.0);
    let frame = checked(origin, low.to(high), cell_size, field, limits)?;
    Ok(Frame { mask_shift: (-low.x as i64, -low.y as i64), ..frame })
}

fn checked(
    origin: Vec2,
    cells: Vec2,
    cell_size: f64,
    field: &Field,
    limits: &Limits,
) -> Result<Frame, Fault> {
    limits
        .check_grid_size(cells.x, cells.y, field)
        .map_err(|fault| fault.advise("use a larger cell_size, or make the scene smaller"))?;
    let frame =
        Frame { origin, cell_size, columns: cells.x as i32, rows: cells.y as i32, mask_shift: (0, 0) };
    check_distance_from_zero(&frame, field, limits).map(|()| frame)
}

/// Fails if `work` is past `most`, which is `max_drawing_work` or a multiple of it.
pub fn check_work(work: u64, most: u64, field: &Field) -> Result<(), Fault> {
    if work <= most {
        return Ok(());
    }
    let amount = format!("{work} units of work to draw the shapes");
    Err(field
        .past_limit(amount, most, "max_drawing_work")
        .advise("use fewer large shapes, or a larger cell_size"))
}

/// Returns the box around every mask, paint and walkable shape, in whole cells from the world's zero.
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

/// Checks that every cell's centre is a point that a request can hold, and that maps back to its cell.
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
