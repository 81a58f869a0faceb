//! What is particular to a scene of surfaces: its axes, its grid, and the fields that only one kind can have.

use super::{Area, framing};
use crate::field::{Fault, Field};
use crate::geom::{Extent, Frame, Space, Vec2, Vec3, cells_to_cover, cells_within};
use crate::limits::Limits;
use crate::proto::{self, SceneKind, UpAxis};

const DEFAULT_CELL_SIZE: f64 = 0.25;
const WALL_FACES: f64 = 6.0;
/// A triangle or a wall's face costs this many units of drawing work in each cell that it touches.
const CELL_WORK: f64 = 16.0;

pub fn needs_surfaces(field: &Field) -> Fault {
    field.invalid("is only for scenes in three dimensions; set the scene's kind to \"surfaces\"")
}

/// Returns the error for a field that only a flat scene can honour.
pub fn needs_flat(field: &Field, advice: &str) -> Fault {
    field.invalid(format!("is only for flat scenes, and this one has surfaces; {advice}"))
}

pub fn space(kind: SceneKind, up: UpAxis, field: &Field) -> Result<Space, Fault> {
    match (kind == SceneKind::Surfaces, up) {
        (true, UpAxis::Unspecified | UpAxis::Y) => Ok(Space::YUp),
        (true, UpAxis::Z) => Ok(Space::ZUp),
        (true, UpAxis::NegativeY) => Err(needs_flat(field, "use y or z")),
        (false, UpAxis::Z) => Err(needs_surfaces(field)),
        (false, _) => Ok(Space::Flat),
    }
}

pub fn check_fields(area: &proto::WalkArea, space: Space, field: &Field) -> Result<(), Fault> {
    let first_set =
        |fields: &[(&'static str, bool)]| fields.iter().find(|field| field.1).map(|field| field.0);
    let fault = if space == Space::Flat {
        let (surfaces, walls, meshes) =
            (!area.surfaces.is_empty(), !area.walls.is_empty(), !area.meshes.is_empty());
        first_set(&[("surfaces", surfaces), ("walls", walls), ("meshes", meshes)])
            .map(|name| needs_surfaces(&field.member(name)))
    } else {
        let (walkable, blocked) = (!area.walkable.is_empty(), !area.blocked.is_empty());
        let (mask, paint) = (area.mask.is_some(), area.paint.is_some());
        first_set(&[("mask", mask), ("walkable", walkable), ("paint", paint), ("blocked", blocked)])
            .map(|name| needs_flat(&field.member(name), "use surfaces, walls and meshes"))
    };
    fault.map_or(Ok(()), Err)
}

pub fn check_flat_profile(profile: &proto::Profile, field: &Field) -> Result<(), Fault> {
    let own = [("height", profile.height), ("max_slope", profile.max_slope), ("max_step", profile.max_step)];
    match own.into_iter().find(|(_, value)| value.is_some()) {
        Some((name, _)) => Err(needs_surfaces(&field.member(name))),
        None => Ok(()),
    }
}

/// Chooses the grid of columns that covers every triangle. The arguments are those of [`framing::frame`].
pub fn frame<'a>(
    scene: &proto::Scene,
    areas: impl Iterator<Item = &'a Area> + Clone,
    scene_field: &Field,
    areas_field: &Field,
    limits: &Limits,
) -> Result<Frame, Fault> {
    if scene.bounds.is_some() {
        return Err(needs_flat(&scene_field.member("bounds"), "its grid always covers all of them"));
    }
    let cell_size = framing::cell_size(scene.cell_size.unwrap_or(DEFAULT_CELL_SIZE), scene_field, limits)?;
    let triangles =
        || areas.clone().flat_map(|area| &area.structure.sheets).flat_map(|sheet| sheet.corners());
    let around = triangles().map(|corners| Extent::around(&corners.map(Vec3::plan))).reduce(Extent::union);
    let Extent { low, high } = around.unwrap_or(Extent::around(&[Vec2::new(0.0, 0.0)]));
    let low = Vec2::new(cells_within(low.x, cell_size), cells_within(low.y, cell_size));
    let high = Vec2::new(cells_to_cover(high.x, cell_size), cells_to_cover(high.y, cell_size));
    let frame = framing::around_cells(Extent { low, high }, cell_size, areas_field, &limits.for_surfaces())?;

    // No convex thing touches more cells than its area and its width and depth come to, or than the grid has.
    let cells = |area: f64, Extent { low, high }: Extent| {
        ((area / cell_size + low.to(high).x + low.to(high).y) / cell_size + 1.0)
            .min(frame.cell_count() as f64)
    };
    let parallelogram = |a: Vec3, b: Vec3, c: Vec3| a.to(b).cross(a.to(c)).z.abs();
    let of_triangles = triangles().map(|corners @ [a, b, c]| {
        cells(parallelogram(a, b, c) / 2.0, Extent::around(&corners.map(Vec3::plan)))
    });
    let of_walls = areas.clone().flat_map(|area| &area.structure.walls).map(|wall| {
        let faces = [(1, 2), (1, 4), (2, 4)]
            .map(|(b, c)| parallelogram(wall.corners[0], wall.corners[b], wall.corners[c]));
        WALL_FACES * cells(faces.iter().sum(), Extent::around(&wall.corners.map(Vec3::plan)))
    });
    let all: f64 = of_triangles.chain(of_walls).sum();
    framing::check_work((all * CELL_WORK) as u64, limits.surface_work(frame.cell_count()), areas_field)?;
    Ok(frame)
}
