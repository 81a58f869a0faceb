//! The validated quads, walls and meshes of a walk area. They are kept with z up, whatever the scene's axes.

use super::names::{Condition, Flags, Terrain, Terrains, WALL};
use super::profile::STEEPEST_SLOPE;
use super::{MOST_WARNINGS, piece, values};
use crate::field::{Fault, Field};
use crate::geom::{Space, Vec3};
use crate::limits::Limits;
use crate::proto;

/// A triangle has no area if it is thinner than this share of its longest side.
const THINNEST: f64 = 1e-12;

#[derive(Debug, Default)]
pub struct Structure {
    /// The meshes come first, and then the quads. Of two sheets in one plane, the later is on top.
    pub sheets: Vec<Sheet>,
    pub walls: Vec<Wall>,
    pub notes: Vec<String>,
}

/// A mesh or a quad.
#[derive(Debug)]
pub struct Sheet {
    /// Warnings refer to the sheet by this label.
    pub label: String,
    /// Warnings give positions in these axes, which are the scene's own.
    pub space: Space,
    pub is_quad: bool,
    /// Whether none of its triangles is ground, however flat.
    pub is_wall: bool,
    /// The steepest slope of its ground in degrees, if that is not the profile's.
    pub max_slope: Option<f64>,
    pub vertices: Vec<Vec3>,
    /// Each triangle has some area, and is anticlockwise as seen from its front.
    pub triangles: Vec<[u32; 3]>,
    /// These triangles have no area. They are not ground, but may be what closes a mesh.
    pub slivers: Vec<[u32; 3]>,
    pub terrain: Terrain,
    pub condition: Condition,
}

#[derive(Debug)]
pub struct Wall {
    /// Bits 0, 1 and 2 of a corner's number say which end of the box's three axes it is at.
    pub corners: [Vec3; 8],
    pub condition: Condition,
}

impl Sheet {
    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|vertex| self.vertices[vertex as usize]))
    }
}

impl Structure {
    pub fn new(
        message: &proto::WalkArea,
        space: Space,
        (terrains, flags): (&mut Terrains, &mut Flags),
        field: &Field,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let (mut structure, list) = (Self::default(), field.member("meshes"));
        let triangles = message.meshes.iter().map(|mesh| mesh.indices.len() / 3).sum();
        list.at_most(triangles, "triangles", limits.max_triangles, "max_triangles")?;
        for (index, mesh) in message.meshes.iter().enumerate() {
            let field = list.item(index);
            values::optional_name(&mesh.name, &field.member("name"))?;
            if mesh.baked() && mesh.wall() {
                return Err(field.member("baked").invalid("makes ground, so it does not go with `wall`"));
            }
            let vertices = vertices(mesh, space, &field.member("vertices"), limits)?;
            let (label, terrain) =
                (piece("meshes", index, &mesh.name), mesh_terrain(mesh, terrains, &field)?);
            let (triangles, slivers, is_wall) = (Vec::new(), Vec::new(), mesh.wall());
            let condition = flags.condition(mesh.when(), mesh.unless(), &field)?;
            let mut sheet = Sheet {
                label,
                space,
                is_quad: false,
                is_wall,
                max_slope: mesh.baked().then_some(STEEPEST_SLOPE),
                vertices,
                triangles,
                slivers,
                terrain,
                condition,
            };
            let note = sheet.take_triangles(&mesh.indices, &field.member("indices"))?;
            structure.notes.extend(note.filter(|_| structure.notes.len() < MOST_WARNINGS));
            structure.sheets.push(sheet);
        }
        let list = field.member("surfaces");
        for (index, quad) in message.surfaces.iter().enumerate() {
            let field = list.item(index);
            values::optional_name(&quad.name, &field.member("name"))?;
            let size = Vec3::new(
                values::length(quad.width, &field.member("width"), limits)?,
                values::length(quad.depth, &field.member("depth"), limits)?,
                0.0,
            );
            let corners = box_corners((quad.center, quad.rotation), size, space, &field, limits)?;
            let faces_up = corners[0].to(corners[1]).cross(corners[0].to(corners[2])).z >= 0.0;
            structure.sheets.push(Sheet {
                label: piece("surfaces", index, &quad.name),
                space,
                is_quad: true,
                is_wall: false,
                max_slope: None,
                vertices: corners[..4].to_vec(),
                triangles: if faces_up { vec![[0, 1, 3], [0, 3, 2]] } else { vec![[0, 3, 1], [0, 2, 3]] },
                slivers: Vec::new(),
                terrain: terrains.number(&quad.terrain, &field.member("terrain"))?,
                condition: flags.condition(&quad.when, &quad.unless, &field)?,
            });
        }
        let list = field.member("walls");
        for (index, wall) in message.walls.iter().enumerate() {
            let field = list.item(index);
            values::optional_name(&wall.name, &field.member("name"))?;
            let size = space.exchange(box_size(wall.size, &field.member("size"), limits)?);
            structure.walls.push(Wall {
                corners: box_corners((wall.center, wall.rotation), size, space, &field, limits)?,
                condition: flags.condition(&wall.when, &wall.unless, &field)?,
            });
        }
        Ok(structure)
    }

    pub fn conditions(&self) -> impl Iterator<Item = Condition> {
        self.sheets.iter().map(|sheet| sheet.condition).chain(self.walls.iter().map(|wall| wall.condition))
    }
}

impl Sheet {
    /// Adds the triangles that have an area, and returns a note if it skips any.
    fn take_triangles(&mut self, indices: &[u32], field: &Field) -> Result<Option<String>, Fault> {
        let (triangles, count) = (whole_triples(indices, "triangle", field)?, self.vertices.len());
        if let Some(index) = indices.iter().position(|&vertex| vertex as usize >= count) {
            let problem =
                format!("there is no vertex {}; the mesh has {count}, counted from 0", indices[index]);
            return Err(field.item(index).invalid(problem));
        }
        let mut first_skipped = None;
        self.triangles.reserve_exact(triangles.len());
        for (number, &[a, b, c]) in triangles.iter().enumerate() {
            let [p, q, r] = [a, b, c].map(|vertex| self.vertices[vertex as usize]);
            let longest = p.distance(q).max(q.distance(r)).max(r.distance(p));
            let corners = if self.space == Space::YUp { [a, c, b] } else { [a, b, c] };
            if p.to(q).cross(p.to(r)).length() > THINNEST * longest * longest {
                self.triangles.push(corners);
            } else {
                self.slivers.push(corners);
                first_skipped.get_or_insert(number);
            }
        }
        let (label, all) = (&self.label, triangles.len());
        let skipped = all - self.triangles.len();
        Ok(first_skipped.map(|first| {
            format!("{label}: skipped {skipped} of {all} triangles for having no area; the first is number {first}")
        }))
    }
}

fn mesh_terrain(
    mesh: &proto::TriangleMesh,
    terrains: &mut Terrains,
    field: &Field,
) -> Result<Terrain, Fault> {
    match (mesh.wall(), mesh.terrain()) {
        (true, "") => Ok(WALL),
        (true, _) => Err(field.member("terrain").invalid("a mesh that is a wall has none")),
        (false, name) => terrains.number(name, &field.member("terrain")),
    }
}

fn whole_triples<'a, T>(numbers: &'a [T], thing: &str, field: &Field) -> Result<&'a [[T; 3]], Fault> {
    match numbers.as_chunks() {
        (triples @ [_, ..], []) => Ok(triples),
        _ => Err(field.invalid(format!("needs three numbers for each {thing}, but has {}", numbers.len()))),
    }
}

fn vertices(
    mesh: &proto::TriangleMesh,
    space: Space,
    field: &Field,
    limits: &Limits,
) -> Result<Vec<Vec3>, Fault> {
    for (index, &value) in mesh.vertices.iter().enumerate() {
        values::coordinate(value, &field.item(index), limits)?;
    }
    let triples = whole_triples(&mesh.vertices, "vertex", field)?;
    Ok(triples.iter().map(|&[x, y, z]| space.exchange(Vec3::new(x, y, z))).collect())
}

/// Checks a box's size, and returns it in the scene's own axes.
pub fn box_size(size: Option<proto::Point>, field: &Field, limits: &Limits) -> Result<Vec3, Fault> {
    let size = size.ok_or_else(|| field.invalid("is required: give its x, y and z"))?;
    let length = |value: f64, axis: &str| values::length(value, &field.member(axis), limits);
    Ok(Vec3::new(length(size.x, "x")?, length(size.y, "y")?, length(size.z, "z")?))
}

/// Returns the corners of a turned box, in the order of [`Wall::corners`]. Both they and `size` have z up.
pub fn box_corners(
    (centre, rotation): (Option<proto::Point>, Option<proto::Point>),
    size: Vec3,
    space: Space,
    field: &Field,
    limits: &Limits,
) -> Result<[Vec3; 8], Fault> {
    let centre = values::point(&centre.unwrap_or_default(), &field.member("center"), limits)?;
    let degrees = values::point(&rotation.unwrap_or_default(), &field.member("rotation"), limits)?;
    let corners = std::array::from_fn(|number| {
        let half = |bit: usize| if number >> bit & 1 == 1 { 0.5 } else { -0.5 };
        let offset = space.exchange(Vec3::new(size.x * half(0), size.y * half(1), size.z * half(2)));
        space.exchange(centre.along(offset.rotated(degrees), 1.0))
    });
    for value in corners.iter().flat_map(|corner| [corner.x, corner.y, corner.z]) {
        values::coordinate(value, field, limits)?;
    }
    Ok(corners)
}
