//! Applies an editor's patch to a walk area.

use std::collections::HashSet;

use super::{AreaReader, Layout, Mask, Scene, Variant, needs_cells, surfaces};
use crate::error::{choices, quoted};
use crate::field::{Fault, Field};
use crate::limits::Limits;
use crate::proto;

/// Returns the variant's walk area with the patch applied, and a warning if some of the paint was left out.
pub fn patched(
    scene: &Scene,
    variant: &Variant,
    patch: proto::Patch,
    field: &Field,
    limits: &Limits,
) -> Result<(proto::WalkArea, Option<String>), Fault> {
    let mut area = variant.whole_message();
    remove(&mut area, &patch.remove, &field.member("remove"))?;

    let Some(mut add) = patch.add else { return Ok((area, None)) };
    let field = field.member("add");
    for (name, is_set) in [("mask", add.mask.is_some()), ("source", add.source.is_some())] {
        if is_set {
            return Err(field.member(name).invalid("cannot be in a patch; use paint, or send a whole area"));
        }
    }
    surfaces::check_fields(&add, scene.space, &field)?;
    let paint_field = field.member("paint");
    if add.paint.is_some() && matches!(scene.layout, Layout::Boxes(_)) {
        return Err(needs_cells(&paint_field, "add shapes instead"));
    }
    let mut stroke = Mask::stroke(add.paint.take().as_ref(), &paint_field, limits)?;
    // The additions are checked on their own first, so that an error names their place in the patch.
    scene.check_area(&add, &AreaReader::new(scene.space, limits).area(&add, &field)?, &field)?;
    area.walkable.append(&mut add.walkable);
    area.blocked.append(&mut add.blocked);
    area.links.append(&mut add.links);
    area.surfaces.append(&mut add.surfaces);
    area.walls.append(&mut add.walls);
    area.meshes.append(&mut add.meshes);

    // Paint is one rectangle, so a stray cell far outside the bounds would bloat it for good.
    let mut warning = None;
    if let (Some(_), Layout::Cells(frame)) = (scene.header.bounds, &scene.layout) {
        let marked = |stroke: &Option<Mask>| stroke.as_ref().map_or(0, Mask::marked_cells);
        let whole = marked(&stroke);
        stroke = stroke.and_then(|stroke| stroke.clipped_to(frame));
        let lost = whole - marked(&stroke);
        warning = (lost > 0).then(|| format!("of the patch's paint, {lost} of {whole} cells are outside the scene's bounds and were left out"));
    }
    if let Some(stroke) = stroke {
        let before = variant.area.paint.as_ref().map(|paint| &paint.cells);
        // Trimming lets the default bounds shrink back when paint is erased.
        let after = match before {
            Some(paint) => paint.beneath(&stroke, &paint_field, limits)?.trimmed(),
            None => stroke.trimmed(),
        };
        if after != before.and_then(Mask::trimmed) {
            area.paint = after.as_ref().map(Mask::to_message);
        }
    }
    Ok((area, warning))
}

fn remove(area: &mut proto::WalkArea, names: &[String], field: &Field) -> Result<(), Fault> {
    if names.is_empty() {
        return Ok(());
    }
    let present = || {
        let shapes = area.walkable.iter().chain(&area.blocked).map(|shape| &shape.name);
        (shapes.chain(area.links.iter().map(|link| &link.name)))
            .chain(area.surfaces.iter().map(|quad| &quad.name))
            .chain(area.walls.iter().map(|wall| &wall.name))
            .chain(area.meshes.iter().map(|mesh| &mesh.name))
            .filter(|name| !name.is_empty())
    };
    let known: HashSet<&String> = present().collect();
    if let Some(index) = names.iter().position(|name| !known.contains(name)) {
        let problem = format!("no shape or link is named {}; {}", quoted(&names[index]), choices(present()));
        return Err(field.item(index).invalid(problem));
    }
    let unwanted: HashSet<&String> = names.iter().collect();
    area.walkable.retain(|shape| !unwanted.contains(&shape.name));
    area.blocked.retain(|shape| !unwanted.contains(&shape.name));
    area.links.retain(|link| !unwanted.contains(&link.name));
    area.surfaces.retain(|quad| !unwanted.contains(&quad.name));
    area.walls.retain(|wall| !unwanted.contains(&wall.name));
    area.meshes.retain(|mesh| !unwanted.contains(&mesh.name));
    Ok(())
}
