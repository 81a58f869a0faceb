//! Reads the triangles of a glTF 2.0 file, as JSON or as GLB.
//!
//! 1. `document` parses the file, with the `gltf` crate's types.
//! 2. This file walks the nodes of its scene, and places each mesh by their `transform`s.
//! 3. `accessors` reads a mesh's numbers, from the bytes that `buffers` fetches and decompresses.

mod accessors;
mod buffers;
mod document;
mod transform;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use gltf::json::Node;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use serde::Deserialize;

use crate::error::quoted;
use crate::geom::Vec3;
use crate::import::common::files::FileLoader;
use crate::import::common::level::{Level, ReadOptions};
use crate::import::common::parse_error::ParseError;
use crate::import::common::selectors::{MOST_SELECTORS, normalised};
use crate::import::common::triangles::{MeshSorter, Triangles, fits, require};
use crate::proto::{Selector, UpAxis};
use accessors::Accessors;
use buffers::Buffers;
use document::{DRACO, Document, INSTANCING, draco_refusal, item};
use transform::Transform;

/// Selectors can have these conditions in a glTF file.
pub const CONDITIONS: &[&str] = &["node", "mesh", "material"];

fn name_of(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or_default()
}

pub fn read(bytes: &[u8], options: ReadOptions, loader: &mut FileLoader) -> Result<Level, ParseError> {
    let (document, binary_chunk) = Document::parse(bytes, options.limits)?;
    let baked = if options.selectors.is_empty() { baked_nodes(&document) } else { Vec::new() };
    let options = if baked.is_empty() { options } else { ReadOptions { selectors: &baked, ..options } };
    for selector in options.selectors {
        require(&selector.node, "node", document.nodes.iter().map(|node| name_of(&node.name)))?;
        require(&selector.mesh, "mesh", document.meshes.iter().map(|mesh| name_of(&mesh.name)))?;
        require(
            &selector.material,
            "material",
            document.materials.iter().map(|material| name_of(&material.name)),
        )?;
    }
    let accessors =
        Accessors::new(&document, Buffers::new(&document, binary_chunk, options, loader), options.limits);
    let mut reader = Reader {
        document: &document,
        accessors,
        sorter: MeshSorter::new(options),
        known: HashMap::new(),
        skinned: 0,
    };
    reader.add_scene(options).map_err(ParseError::new)?;
    let of_skins = (reader.skinned > 0)
        .then(|| format!("past {} skinned meshes, which are taken to be characters", reader.skinned));
    let of_scenes = (document.scenes.len() > 1)
        .then(|| format!("only scene {} of the file's {}", document.scene, document.scenes.len()));
    let of_baked = baked
        .iter()
        .map(|selector| format!("only the node {}, as a baked navigation mesh", quoted(&selector.node)));
    reader.sorter.finish(of_baked.chain(of_skins).chain(of_scenes).collect())
}

/// Returns a selector for each node that has a mesh, and whose name says that it is a navigation mesh.
fn baked_nodes(document: &Document) -> Vec<Selector> {
    let names = document.nodes.iter().filter(|node| node.mesh.is_some()).map(|node| name_of(&node.name));
    let is_navmesh =
        |name: &&str| ["navmesh", "navmeshmesh", "navigationmesh"].contains(&normalised(name).as_str());
    let names = BTreeSet::from_iter(names.filter(is_navmesh)).into_iter().take(MOST_SELECTORS);
    names.map(|name| Selector { node: name.to_owned(), baked: true, ..Selector::default() }).collect()
}

struct Reader<'a, 'l> {
    document: &'a Document,
    accessors: Accessors<'a, 'l>,
    sorter: MeshSorter<'a>,
    /// The triangles of each primitive are found by its mesh, its index there and the bits of its morph weights.
    known: HashMap<(usize, usize, Vec<u32>), Rc<Triangles>>,
    /// This counts the nodes that were left out for having a skin.
    skinned: usize,
}

impl Reader<'_, '_> {
    fn add_scene(&mut self, options: ReadOptions) -> Result<(), String> {
        let document = self.document;
        let world = if options.scene.up == UpAxis::Z { Transform::Z_UP } else { Transform::IDENTITY };
        // Each waiting node has its parent's transform, and whether each selector names a node above it.
        let top = Rc::new(vec![false; options.selectors.len()]);
        let roots = item(&document.scenes, document.scene, "scene")?.nodes.iter().rev();
        let mut waiting = Vec::from_iter(roots.map(|root| (root.value(), world, Rc::clone(&top))));
        let mut is_placed = vec![false; document.nodes.len()];
        while let Some((index, parent, above)) = waiting.pop() {
            let node = item(&document.nodes, index, "node")?;
            let located =
                |problem: String| format!("nodes[{index}] {}: {problem}", quoted(name_of(&node.name)));
            if std::mem::replace(&mut is_placed[index], true) {
                return Err(located("it has two parents, or is its own ancestor".to_owned()));
            }
            let is_named = options
                .selectors
                .iter()
                .zip(&*above)
                .map(|(selector, &is_above)| is_above || fits(&selector.node, name_of(&node.name)));
            let (is_named, transform) =
                (Rc::new(Vec::from_iter(is_named)), parent.after(&Transform::of(node)));
            self.add_node(node, &transform, &is_named).map_err(located)?;
            let children = node.children.as_deref().unwrap_or_default();
            self.accessors.spend(children.len() * size_of::<Transform>() / size_of::<f64>())?;
            waiting
                .extend(children.iter().rev().map(|child| (child.value(), transform, Rc::clone(&is_named))));
        }
        Ok(())
    }

    /// Adds a node's own mesh. `is_named` says for each selector whether its `node` fits.
    fn add_node(&mut self, node: &Node, transform: &Transform, is_named: &[bool]) -> Result<(), String> {
        let (document, Some(index)) = (self.document, node.mesh.map(|mesh| mesh.value())) else {
            return Ok(());
        };
        if node.skin.is_some() {
            self.skinned += 1;
            return Ok(());
        }
        let (mesh, instances) = (item(&document.meshes, index, "mesh")?, self.instances(node)?);
        let weights = node.weights.as_ref().or(mesh.weights.as_ref()).map_or(&[][..], Vec::as_slice);
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            self.accessors.spend(instances.len() + weights.len() + is_named.len() / 8)?;
            let material = primitive
                .material
                .map(|material| item(&document.materials, material.value(), "material"))
                .transpose()?;
            let (mesh_name, material) =
                (name_of(&mesh.name), material.map_or("", |material| name_of(&material.name)));
            let chosen = self.sorter.mesh_for(|index, selector| {
                is_named[index] && fits(&selector.mesh, mesh_name) && fits(&selector.material, material)
            });
            let Some(chosen) = chosen else { continue };
            let key = (index, number, weights.iter().map(|weight| weight.to_bits()).collect());
            if !self.known.contains_key(&key) {
                let triangles = self
                    .triangles(primitive, weights)
                    .map_err(|problem| format!("meshes[{index}]: {problem}"))?;
                self.known.insert(key.clone(), Rc::new(triangles));
            }
            for placed in instances.iter().map(|instance| transform.after(instance)) {
                self.sorter.add(
                    chosen,
                    &self.known[&key],
                    |vertex| placed.apply(vertex),
                    placed.is_mirrored(),
                )?;
            }
        }
        Ok(())
    }

    /// Returns where a node's mesh is drawn, within the node's own axes.
    fn instances(&mut self, node: &Node) -> Result<Vec<Transform>, String> {
        #[derive(Deserialize)]
        struct Instancing {
            attributes: BTreeMap<String, usize>,
        }
        let Some(members) = node.extensions.as_ref().and_then(|extensions| extensions.others.get(INSTANCING))
        else {
            return Ok(vec![Transform::IDENTITY]);
        };
        let Instancing { attributes } =
            Instancing::deserialize(members).map_err(|error| format!("{INSTANCING}: {error}"))?;
        let mut read = |name: &str, width: usize| {
            attributes.get(name).map(|&accessor| self.accessors.read(accessor, width)).transpose()
        };
        let (translations, rotations, scales) =
            (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
        let lists = [(&translations, 3), (&rotations, 4), (&scales, 3)];
        let counts =
            Vec::from_iter(lists.into_iter().filter_map(|(list, width)| Some(list.as_ref()?.len() / width)));
        let count = counts.first().copied().unwrap_or(1);
        if counts.iter().any(|&other| other != count) {
            return Err(format!("the attributes of its {INSTANCING} differ in length"));
        }
        self.accessors.spend(count * size_of::<Transform>() / size_of::<f64>())?;
        Ok((0..count)
            .map(|index| {
                Transform::new(nth(&translations, index), nth(&rotations, index), nth(&scales, index))
            })
            .collect())
    }

    /// Returns a primitive's triangles, of which points and lines have none.
    fn triangles(&mut self, primitive: &Primitive, weights: &[f32]) -> Result<Triangles, String> {
        let Valid(mode) = primitive.mode else {
            return Err("a primitive's `mode` is not one of glTF's".to_owned());
        };
        let positions =
            primitive.attributes.get(&Valid(Semantic::Positions)).map(|positions| positions.value());
        let Some(positions) =
            positions.filter(|_| matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan))
        else {
            return Ok(Triangles { vertices: Vec::new(), indices: Vec::new() });
        };
        let is_draco =
            primitive.extensions.as_ref().is_some_and(|extensions| extensions.others.contains_key(DRACO));
        if is_draco && item(&self.document.accessors, positions, "accessor")?.buffer_view.is_none() {
            return Err(draco_refusal());
        }
        let positions = self.accessors.read(positions, 3)?;
        let count = positions.len() / 3;
        let corners = primitive.indices.map(|indices| self.accessors.read(indices.value(), 1)).transpose()?;
        self.accessors.spend(corners.as_ref().map_or(count, |corners| corners.len()))?;
        if let Some(index) = corners
            .iter()
            .flat_map(|corners| corners.iter())
            .find(|index| !(0.0..count as f64).contains(index))
        {
            return Err(format!("there is no vertex {index}; the primitive has {count}, counted from 0"));
        }
        let corners = corners.map_or_else(
            || Vec::from_iter(0..count as u32),
            |corners| corners.iter().map(|&index| index as u32).collect(),
        );
        let mut offsets = Vec::new();
        for (target, &weight) in
            primitive.targets.iter().flatten().zip(weights).filter(|(_, weight)| **weight != 0.0)
        {
            self.accessors.spend(corners.len())?;
            offsets.extend(
                target
                    .positions
                    .map(|positions| self.accessors.read(positions.value(), 3))
                    .transpose()?
                    .map(|offsets| (offsets, weight)),
            );
        }
        if offsets.iter().any(|(offsets, _)| offsets.len() != positions.len()) {
            return Err("a morph target and its primitive differ in their counts of vertices".to_owned());
        }
        let point = |numbers: &[f64], index: usize| {
            Vec3::new(numbers[3 * index], numbers[3 * index + 1], numbers[3 * index + 2])
        };
        let vertex = |index: usize| {
            offsets.iter().fold(point(&positions, index), |sum, (offsets, weight)| {
                sum.along(point(offsets, index), (*weight).into())
            })
        };
        Ok(Triangles::using(vertex, as_triangles(corners, mode)?))
    }
}

fn nth<const N: usize>(numbers: &Option<Rc<[f64]>>, index: usize) -> Option<[f64; N]> {
    numbers.as_ref().map(|numbers| numbers.as_chunks().0[index])
}

/// Returns three corners for each triangle of a list, a strip or a fan.
fn as_triangles(corners: Vec<u32>, mode: Mode) -> Result<Vec<u32>, String> {
    let triangles = corners.windows(3).enumerate().map(|(index, three)| match mode {
        Mode::TriangleFan => [three[1], three[2], corners[0]],
        _ => [three[0], three[1 + index % 2], three[2 - index % 2]],
    });
    match mode {
        Mode::Triangles if corners.len().is_multiple_of(3) => Ok(corners),
        Mode::Triangles => {
            Err(format!("a list of triangles needs three corners for each, but has {}", corners.len()))
        }
        // A strip repeats corners to jump from one run to the next.
        _ => Ok(triangles.filter(|[a, b, c]| a != b && b != c && c != a).flatten().collect()),
    }
}
