//! Reads the vertices and faces of a Wavefront OBJ file. Materials, normals and groups say nothing about the
//! ground.

use earcut::Earcut;

use crate::error::quoted;
use crate::field::Field;
use crate::geom::{Vec2, Vec3};
use crate::import::common::parse_error::ParseError;
use crate::limits::Limits;
use crate::proto::TriangleMesh;
use crate::scene::values;

/// This statement draws a surface that is not made of faces. It is refused, since passing over it would leave a
/// hole.
const FREE_FORM: &str = "surf";
const OTHER_STATEMENTS: [&str; 35] = [
    "vt",
    "vn",
    "vp",
    "vc",
    "p",
    "l",
    "g",
    "o",
    "s",
    "mg",
    "mtllib",
    "usemtl",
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

struct Reader<'a> {
    limits: &'a Limits,
    vertices: Vec<Vec3>,
    /// For each face, this holds its line and the index in `corners` at which its corners end.
    faces: Vec<(usize, usize)>,
    corners: Vec<u32>,
    triangles: usize,
}

pub fn read(text: &str, limits: &Limits) -> Result<TriangleMesh, ParseError> {
    let mut reader =
        Reader { limits, vertices: Vec::new(), faces: Vec::new(), corners: Vec::new(), triangles: 0 };
    let mut continued = String::new();
    for (number, line) in (1..).zip(text.lines().chain([""])) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        // A path in a statement that is passed over may end in a backslash too.
        let may_continue = !continued.is_empty() || matches!(line.split_whitespace().next(), Some("v" | "f"));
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
    reader.mesh()
}

impl Reader<'_> {
    fn statement(&mut self, line: &str, number: usize) -> Result<(), String> {
        let mut words = line.split_whitespace();
        let is = |word: &str, names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        match words.next() {
            None => Ok(()),
            Some("v" | "V") => self.vertex(words),
            Some("f" | "F" | "fo") => self.face(words, number),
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
    fn mesh(self) -> Result<TriangleMesh, ParseError> {
        let (mut indices, mut first, count) =
            (Vec::with_capacity(3 * self.triangles), 0, self.vertices.len());
        let mut work = 0;
        for &(line, end) in &self.faces {
            let corners = &self.corners[std::mem::replace(&mut first, end)..end];
            if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
                return Err(ParseError::at_line(
                    line,
                    format!("there is no vertex {}; the file has {count}", u64::from(*index) + 1),
                ));
            }
            work += triangulate(corners, &self.vertices, &mut indices);
            let limit = self.limits.max_drawing_work as usize;
            (Field::Root.at_most(work, "units of work to cut up concave faces", limit, "max_drawing_work"))
                .map_err(|fault| ParseError::at_line(line, fault.advise("export triangles").problem))?;
        }
        if indices.is_empty() {
            return Err(ParseError::new("it has no faces, which are the lines that begin with `f`"));
        }
        let vertices = self.vertices.iter().flat_map(|vertex| [vertex.x, vertex.y, vertex.z]).collect();
        Ok(TriangleMesh { vertices, indices, ..TriangleMesh::default() })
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
    // A face without area is kept too, so that the scene warns of it.
    if cut.is_empty() {
        indices.extend(corners[1..].windows(2).flat_map(|pair| [corners[0], pair[0], pair[1]]));
    }
    cut.len() * cut.len() / 9
}
