//! Reads the vertices and faces of a Wavefront OBJ file. Selectors choose faces by the names of their object, groups and
//! material. The file of materials is never opened.

use std::rc::Rc;

use earcut::Earcut;

use crate::error::quoted;
use crate::field::Field;
use crate::geom::{Vec2, Vec3};
use crate::import::common::level::{Level, ReadOptions};
use crate::import::common::parse_error::ParseError;
use crate::import::common::triangles::{MeshSorter, Triangles, fits, require};
use crate::limits::Limits;
use crate::scene::values;

/// Selectors can have these conditions in an OBJ file.
pub const CONDITIONS: &[&str] = &["object", "group", "material"];

/// This statement draws a surface that is not made of faces. It is refused, since passing over it would leave a
/// hole.
const FREE_FORM: &str = "surf";
/// Only this many characters of a name count, since it may be compared with every selector for each face.
const LONGEST_NAME: usize = 256;
const OTHER_STATEMENTS: [&str; 32] = [
    "vt",
    "vn",
    "vp",
    "vc",
    "p",
    "l",
    "s",
    "mg",
    "mtllib",
    "maplib",
    "usemap",
    "cstype",
    "deg",
    "bmat",
    "step",
    "curv",
    "curv2",
    "parm",
    "trim",
    "hole",
    "scrv",
    "sp",
    "end",
    "con",
    "bevel",
    "c_interp",
    "d_interp",
    "lod",
    "shadow_obj",
    "trace_obj",
    "ctech",
    "stech",
];

/// The names that some faces in a row have.
#[derive(Clone, Default)]
struct Names {
    /// This is the index of the first of those faces.
    first_face: usize,
    object: Rc<str>,
    /// This is the rest of a `g` line. It may be one name with spaces, or several names.
    groups: Rc<str>,
    material: Rc<str>,
}

impl Names {
    fn groups(&self) -> impl Iterator<Item = &str> + Clone {
        self.groups.split_whitespace().chain([&*self.groups])
    }
}

struct Reader<'a> {
    limits: &'a Limits,
    vertices: Vec<Vec3>,
    /// For each face, this holds its line and the index in `corners` at which its corners end.
    faces: Vec<(usize, usize)>,
    corners: Vec<u32>,
    triangles: usize,
    /// The names change at each of these. The list is never empty.
    names: Vec<Names>,
}

pub fn read(text: &str, options: ReadOptions) -> Result<Level, ParseError> {
    let (limits, names) = (options.limits, vec![Names::default()]);
    let mut reader =
        Reader { limits, vertices: Vec::new(), faces: Vec::new(), corners: Vec::new(), triangles: 0, names };
    let mut continued = String::new();
    for (number, line) in (1..).zip(text.lines().chain([""])) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        // A name or a path may end in a backslash too, but then has no space before it.
        let has_names = matches!(
            line.split_whitespace().next(),
            Some("o" | "g" | "usemtl" | "mtllib" | "maplib" | "usemap")
        );
        let may_continue =
            !continued.is_empty() || !has_names || line.ends_with(" \\") || line.ends_with("\t\\");
        match line.strip_suffix('\\').filter(|_| may_continue) {
            Some(start) => continued.extend([start, " "]),
            None => {
                let whole = if continued.is_empty() {
                    line
                } else {
                    continued.push_str(line);
                    &continued
                };
                reader.statement(whole, number).map_err(|problem| ParseError::at_line(number, problem))?;
                continued.clear();
            }
        }
    }
    reader.level(options)
}

impl Reader<'_> {
    fn statement(&mut self, line: &str, number: usize) -> Result<(), String> {
        let mut words = line.split_whitespace();
        let is = |word: &str, names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        match words.next() {
            None => Ok(()),
            Some("v" | "V") => self.vertex(words),
            Some("f" | "F" | "fo") => self.face(words, number),
            Some(word) if is(word, &["o", "g", "usemtl"]) => {
                let last = self
                    .names
                    .pop_if(|last| last.first_face == self.faces.len())
                    .or_else(|| self.names.last().cloned());
                let mut names = Names { first_face: self.faces.len(), ..last.unwrap_or_default() };
                *match word {
                    "o" | "O" => &mut names.object,
                    "g" | "G" => &mut names.groups,
                    _ => &mut names.material,
                } = line.trim_start()[word.len()..]
                    .trim()
                    .chars()
                    .take(LONGEST_NAME)
                    .collect::<String>()
                    .into();
                self.names.push(names);
                Ok(())
            }
            Some(word) if is(word, &OTHER_STATEMENTS) => Ok(()),
            Some(word) if is(word, &[FREE_FORM]) => {
                Err("this is a free-form surface; export the level as polygons".to_owned())
            }
            Some(word) => Err(format!("{} is no statement of an OBJ file", quoted(word))),
        }
    }

    /// Reads a vertex's coordinates, and ignores any weight or colour after them.
    fn vertex<'t>(&mut self, mut words: impl Iterator<Item = &'t str>) -> Result<(), String> {
        let mut coordinate = |axis: &str| {
            let word = words.next().ok_or_else(|| format!("the vertex has no {axis}"))?;
            let value = word
                .parse()
                .map_err(|_| format!("the vertex's {axis} must be a number, not {}", quoted(word)))?;
            values::coordinate(value, &Field::Root, self.limits)
                .map_err(|fault| format!("the vertex's {axis}: {}", fault.problem))
        };
        let vertex = Vec3::new(coordinate("x")?, coordinate("y")?, coordinate("z")?);
        self.vertices.push(vertex);
        // Each vertex takes three doubles in the scene.
        let bytes = self.vertices.len() * size_of::<Vec3>();
        Field::Root
            .at_most(bytes, "bytes of vertices", self.limits.max_scene_bytes, "max_scene_bytes")
            .map_err(|fault| fault.problem)
    }

    fn face<'t>(&mut self, words: impl Iterator<Item = &'t str> + Clone, line: usize) -> Result<(), String> {
        let (limits, count, known) = (self.limits, words.clone().count(), self.vertices.len() as i64);
        if count < 3 {
            return Err(format!("a face needs at least three vertices, not {count}"));
        }
        self.triangles += count - 2;
        (Field::Root.at_most(count, "vertices in a face", limits.max_outline_points, "max_outline_points"))
            .and_then(|()| {
                Field::Root.at_most(self.triangles, "triangles", limits.max_triangles, "max_triangles")
            })
            .map_err(|fault| fault.problem)?;
        for word in words {
            let index = match word.split('/').next().unwrap_or_default().parse::<i64>() {
                Ok(index @ 1..) => u32::try_from(index - 1).ok(),
                Ok(index) if index < 0 => u32::try_from(known + index).ok(),
                _ => {
                    return Err(format!(
                        "{} is no vertex number; they count up from 1, or back from -1",
                        quoted(word)
                    ));
                }
            };
            self.corners.push(index.ok_or_else(|| {
                format!("there is no vertex {}; the file has {known} so far", quoted(word))
            })?);
        }
        self.faces.push((line, self.corners.len()));
        Ok(())
    }

    /// Cuts the faces into triangles. This waits until the end of the file, since a face may name a later vertex.
    fn level(self, options: ReadOptions) -> Result<Level, ParseError> {
        if self.faces.is_empty() {
            return Err(ParseError::new("it has no faces, which are the lines that begin with `f`"));
        }
        for selector in options.selectors {
            require(&selector.object, "object", self.names.iter().map(|names| &*names.object))?;
            require(&selector.group, "group", self.names.iter().flat_map(Names::groups))?;
            require(&selector.material, "material", self.names.iter().map(|names| &*names.material))?;
        }
        let (mut sorter, mut indices) =
            (MeshSorter::new(options), vec![Vec::new(); options.selectors.len() + 1]);
        let (mut first, mut work, count) = (0, 0, self.vertices.len());
        let (mut names, mut mesh) = (self.names.iter().peekable(), None);
        for (face, &(line, end)) in self.faces.iter().enumerate() {
            if let Some(names) = names.next_if(|names| names.first_face == face) {
                mesh = sorter.mesh_for(|_, selector| {
                    fits(&selector.object, &names.object)
                        && fits(&selector.material, &names.material)
                        && names.groups().any(|group| fits(&selector.group, group))
                });
            }
            let corners = &self.corners[std::mem::replace(&mut first, end)..end];
            if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
                return Err(ParseError::at_line(
                    line,
                    format!("there is no vertex {}; the file has {count}", u64::from(*index) + 1),
                ));
            }
            work += mesh.map_or(0, |mesh| triangulate(corners, &self.vertices, &mut indices[mesh]));
            let limit = self.limits.max_drawing_work as usize;
            (Field::Root.at_most(work, "units of work to cut up concave faces", limit, "max_drawing_work"))
                .map_err(|fault| ParseError::at_line(line, fault.advise("export triangles").problem))?;
        }
        for (mesh, indices) in indices.into_iter().enumerate() {
            // A file that is read whole keeps its vertices as they are numbered.
            let part = match options.selectors {
                [] => Triangles { vertices: self.vertices.clone(), indices },
                _ => Triangles::using(|index| self.vertices[index], indices),
            };
            sorter.add(mesh, &part, |vertex| vertex, false).map_err(ParseError::new)?;
        }
        sorter.finish(Vec::new())
    }
}

/// Adds triangles that face the way the polygon does: a fan where that fits, and otherwise those of ear clipping.
/// Returns a bound on the work of ear clipping, or 0 for a fan.
fn triangulate(corners: &[u32], vertices: &[Vec3], indices: &mut Vec<u32>) -> usize {
    debug_assert!(corners.len() >= 3 && corners.iter().all(|&corner| (corner as usize) < vertices.len()));
    let point = |corner: &u32| vertices[corners[0] as usize].to(vertices[*corner as usize]);
    let fan = || corners[1..].windows(2).map(|pair| point(&pair[0]).cross(point(&pair[1])));
    let normal = fan().fold(Vec3::default(), |sum, part| sum.along(part, 1.0));
    let is_forward = |part: Vec3| part.x * normal.x + part.y * normal.y + part.z * normal.z > 0.0;
    let mut cut = Vec::<usize>::new();
    if corners.len() > 3 && !fan().all(is_forward) {
        // The face is projected along the axis that is nearest to its normal, as seen from its front.
        let [x, y, z] = [normal.x.abs(), normal.y.abs(), normal.z.abs()];
        let flatten = |at: Vec3| match () {
            () if x >= y.max(z) => Vec2::new(at.y, at.z * normal.x.signum()),
            () if y >= z => Vec2::new(at.z, at.x * normal.y.signum()),
            () => Vec2::new(at.x, at.y * normal.z.signum()),
        };
        let flat: Vec<Vec2> = corners.iter().map(|corner| flatten(point(corner))).collect();
        Earcut::new().earcut(flat.iter().map(|at| [at.x, at.y]), &[], &mut cut);
        for &[a, b, c] in cut.as_chunks().0 {
            let triangle = if flat[a].side_of_line(flat[b], flat[c]) >= 0.0 { [a, b, c] } else { [a, c, b] };
            indices.extend(triangle.map(|corner| corners[corner]));
        }
    }
    // A face without area is kept too, so that the scene notes it.
    if cut.is_empty() {
        indices.extend(corners[1..].windows(2).flat_map(|pair| [corners[0], pair[0], pair[1]]));
    }
    cut.len() * cut.len() / 9
}
