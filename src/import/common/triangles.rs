//! Sorts the triangles of a 3D level into meshes, by the selectors that choose them. The OBJ and glTF readers share it.

use super::level::{Diagnostics, Level, ReadOptions};
use super::parse_error::ParseError;
use super::selectors::is_named;
use crate::error::{choices, quoted};
use crate::field::Field;
use crate::geom::Vec3;
use crate::proto::{Selector, TriangleMesh, WalkArea};
use crate::scene::values;
use crate::sort::SharedSort;

/// Some triangles, and only the vertices that they use.
pub struct Triangles {
    pub vertices: Vec<Vec3>,
    pub indices: Vec<u32>,
}

impl Triangles {
    /// `vertex` gives the vertex of an index.
    pub fn using(vertex: impl Fn(usize) -> Vec3, mut indices: Vec<u32>) -> Self {
        let mut used = indices.clone();
        used.sort_quickly();
        used.dedup();
        indices.iter_mut().for_each(|index| *index = used.partition_point(|other| other < index) as u32);
        Self { vertices: used.into_iter().map(|index| vertex(index as usize)).collect(), indices }
    }
}

/// Tells whether a name fits a selector's, whatever its case. A `*` at the end of `wanted` stands for anything, so `Tree*` chooses
/// the `Tree.001` that an editor makes of a copy.
pub fn fits(wanted: &str, name: &str) -> bool {
    match wanted.strip_suffix('*') {
        Some(start) => {
            let length =
                name.char_indices().nth(start.chars().count()).map_or(name.len(), |(offset, _)| offset);
            is_named(start, &name[..length])
        }
        None => is_named(wanted, name),
    }
}

/// Fails unless `wanted` is empty or fits one of the `names` that the file has. `noun` says what they are names of.
pub fn require<'a>(
    wanted: &str,
    noun: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), ParseError> {
    if wanted.is_empty() || names.clone().any(|name| fits(wanted, name)) {
        return Ok(());
    }
    let names = std::collections::BTreeSet::from_iter(names.filter(|name| !name.is_empty()));
    Err(ParseError::new(format!("it has no {noun} {}; {}", quoted(wanted), choices(names))))
}

pub struct MeshSorter<'a> {
    options: ReadOptions<'a>,
    /// Each selector has a mesh here, and then comes the one for what none chooses.
    meshes: Vec<TriangleMesh>,
    /// Whether each of those has been chosen for anything.
    is_used: Vec<bool>,
    vertices: usize,
    triangles: usize,
}

impl<'a> MeshSorter<'a> {
    pub fn new(options: ReadOptions<'a>) -> Self {
        let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let of_selector = |selector: &Selector| TriangleMesh {
            name: selector.part_name().to_owned(),
            terrain: text(&selector.terrain),
            when: text(&selector.when),
            unless: text(&selector.unless),
            wall: (selector.wall || !(selector.makes_ground() || selector.has_flag())).then_some(true),
            baked: selector.baked.then_some(true),
            ..TriangleMesh::default()
        };
        let is_rest_wall = options.selectors.iter().any(|selector| selector.walkable && !selector.has_flag());
        let rest = TriangleMesh { wall: is_rest_wall.then_some(true), ..TriangleMesh::default() };
        let meshes = Vec::from_iter(options.selectors.iter().map(of_selector).chain([rest]));
        Self { options, is_used: vec![false; meshes.len()], meshes, vertices: 0, triangles: 0 }
    }

    /// Returns the mesh of the first selector that `chooses` a part, or `None` if that leaves the part out. A baked navigation mesh
    /// has taken the rest of its level into account, so beside one only what is chosen counts.
    pub fn mesh_for(&mut self, chooses: impl Fn(usize, &Selector) -> bool) -> Option<usize> {
        let selectors = self.options.selectors;
        let is_rest_skipped = selectors.iter().any(|selector| selector.baked);
        let chosen = selectors.iter().enumerate().position(|(index, selector)| chooses(index, selector));
        self.is_used[chosen.unwrap_or(selectors.len())] = true;
        (!chosen.map_or(is_rest_skipped, |index| selectors[index].skip))
            .then_some(chosen.unwrap_or(selectors.len()))
    }

    /// Adds triangles to a mesh, with each vertex moved by `place`. A mirrored part has its winding reversed, so that it keeps
    /// facing the way that it did.
    pub fn add(
        &mut self,
        mesh: usize,
        part: &Triangles,
        place: impl Fn(Vec3) -> Vec3,
        is_mirrored: bool,
    ) -> Result<(), String> {
        let limits = self.options.limits;
        (self.vertices, self.triangles) =
            (self.vertices + part.vertices.len(), self.triangles + part.indices.len() / 3);
        (Field::Root.at_most(self.triangles, "triangles", limits.max_triangles, "max_triangles"))
            .and_then(|()| {
                Field::Root.at_most(
                    self.vertices * size_of::<Vec3>(),
                    "bytes of vertices",
                    limits.max_scene_bytes,
                    "max_scene_bytes",
                )
            })
            .map_err(|fault| fault.problem)?;
        let TriangleMesh { vertices, indices, .. } = &mut self.meshes[mesh];
        let first = (vertices.len() / 3) as u32;
        for Vec3 { x, y, z } in part.vertices.iter().map(|&vertex| place(vertex)) {
            for value in [x, y, z] {
                let checked = values::coordinate(value, &Field::Root, limits);
                vertices.push(checked.map_err(|fault| format!("a vertex: {}", fault.problem))?);
            }
        }
        let triangles = part.indices.as_chunks().0.iter();
        indices.extend(
            triangles
                .flat_map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] })
                .map(|index| first + index),
        );
        Ok(())
    }

    /// Returns the level. Where two meshes coincide, the later is on top, so the first selector's comes last.
    pub fn finish(self, notes: Vec<String>) -> Result<Level, ParseError> {
        let unused = self.options.selectors.iter().zip(&self.is_used).filter(|(_, is_used)| !**is_used);
        let warning = |(selector, _): (&Selector, _)| {
            format!("the selector {} chooses nothing that an earlier one has left", selector.to_toml())
        };
        let diagnostics = Diagnostics { notes, warnings: unused.map(warning).collect() };
        let meshes = Vec::from_iter(self.meshes.into_iter().rev().filter(|mesh| !mesh.indices.is_empty()));
        if meshes.is_empty() {
            let skips = self.options.selectors.iter().any(|selector| selector.skip);
            return Err(ParseError::new(if skips {
                "its selectors leave no triangles"
            } else {
                "it has no triangles"
            }));
        }
        Ok(Level { area: WalkArea { meshes, ..WalkArea::default() }, cell_size: None, diagnostics })
    }
}
