//! glTF and GLB files, against the specification and against another reader.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use footpath::proto::*;
use footpath::{Error, Limits, Navigator, read_scenes};
use serde_json::{Value, json};

use crate::support::site::{Site, Xyz, apart, assert_at, between};
use crate::support::soup::{Triangle, is_flat_enough, normal, triangles};
use crate::support::*;

/// A square that faces up, in the order of a strip.
const SQUARE: [[f32; 3]; 4] = [[0., 0., 0.], [0., 0., 2.], [2., 0., 0.], [2., 0., 2.]];
const FLOAT: u32 = 5126;

fn floats<const N: usize>(items: &[[f32; N]]) -> Vec<u8> {
    items.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A file that has one node with one mesh, which is [`SQUARE`].
#[derive(Clone)]
struct Model {
    json: Value,
    buffer: Vec<u8>,
}

impl Model {
    fn square() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
            "accessors": [],
            "bufferViews": [],
        });
        let mut model = Self { json, buffer: Vec::new() };
        model.accessor(&floats(&SQUARE), FLOAT, "VEC3", 4);
        model
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, bytes: &[u8], component: u32, kind: &str, count: usize) -> usize {
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count}),
        )
    }

    /// Sets the member at a JSON pointer.
    fn set(mut self, pointer: &str, value: Value) -> Self {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        self.json.pointer_mut(parent).unwrap()[name] = value;
        self
    }

    fn text(&self, uri: Option<&str>) -> Vec<u8> {
        let mut buffer = json!({"byteLength": self.buffer.len()});
        uri.into_iter().for_each(|uri| buffer["uri"] = json!(uri));
        with(self.json.clone(), json!({"buffers": [buffer]})).to_string().into_bytes()
    }

    fn embedded(&self) -> Vec<u8> {
        self.text(Some(&format!(
            "data:application/octet-stream;base64,{}",
            BASE64_STANDARD.encode(&self.buffer)
        )))
    }

    fn binary(&self) -> Vec<u8> {
        let mut text = self.text(None);
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let whole = 28 + text.len() + self.buffer.len();
        let parts: [&[u8]; 9] = [
            b"glTF",
            &word(2),
            &word(whole),
            &word(text.len()),
            b"JSON",
            &text,
            &word(self.buffer.len()),
            b"BIN\0",
            &self.buffer,
        ];
        parts.concat()
    }

    fn meshes(&self, select: Value) -> Result<Vec<TriangleMesh>, Error> {
        meshes(&[("a.glb", &self.binary())], select, json!({}))
    }

    fn triangles(&self) -> Vec<Triangle> {
        self.meshes(json!([])).unwrap().iter().flat_map(triangles).collect()
    }
}

/// Sends some files, of which the first is the level, and returns the meshes that the scene has.
fn meshes(files: &[(&str, &[u8])], select: Value, scene: Value) -> Result<Vec<TriangleMesh>, Error> {
    let (navigator, area) = (Navigator::new(), json!({"source": {"file": files[0].0, "select": select}}));
    let files = BTreeMap::from_iter(files.iter().map(|&(name, bytes)| (name.to_owned(), bytes.to_vec())));
    navigator.put_scene(PutSceneRequest {
        files,
        ..put_request(with(scene, json!({"variants": {"default": area}})))
    })?;
    Ok(navigator.get_scene(&message(json!({"scene": SCENE})))?.scene.unwrap().variants["default"]
        .meshes
        .clone())
}

/// Returns the area of some triangles, that of their fronts as seen from above, and the mean of their corners.
fn measures(all: &[Triangle]) -> [f64; 5] {
    let area = |&[a, b, c]: &Triangle| {
        let (u, v) = ([0, 1, 2].map(|axis| b[axis] - a[axis]), [0, 1, 2].map(|axis| c[axis] - a[axis]));
        [(1, 2), (2, 0), (0, 1)].map(|(one, other)| (u[one] * v[other] - u[other] * v[one]) / 2.)
    };
    let [x, y, z] = [0, 1, 2]
        .map(|axis| all.iter().flatten().map(|corner| corner[axis]).sum::<f64>() / (3 * all.len()) as f64);
    [
        all.iter().map(|one| apart(area(one), [0.; 3])).sum(),
        all.iter().map(|one| area(one)[1].max(0.)).sum(),
        x,
        y,
        z,
    ]
}

#[track_caller]
fn assert_measures(all: &[Triangle], expected: [f64; 5]) {
    let actual = measures(all);
    assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3), "{actual:?} is not {expected:?}");
}

#[test]
fn every_form_of_a_file_gives_the_same_level_bare_and_in_a_request() {
    let model = Model::square().set("/images", json!([{"uri": "missing.png"}]));
    let expected = model.meshes(json!([])).unwrap();
    assert_measures(&triangles(&expected[0]), [4., 4., 1., 0., 1.]);
    let (embedded, separate) = (model.embedded(), model.text(Some("my%20data.bin")));
    let marked = [&b"\xEF\xBB\xBF"[..], &embedded].concat();
    let forms: [&[(&str, &[u8])]; 4] = [
        &[("a.gltf", &embedded)],
        &[("a.GLTF", &marked)],
        &[("a.gltf", &separate), ("my data.bin", &model.buffer)],
        &[("a.glb", &model.binary())],
    ];
    for files in forms {
        assert_eq!(meshes(files, json!([]), json!({})).unwrap(), expected);
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        let scenes = read_scenes([folder.path()], &Limits::default()).unwrap();
        assert_eq!((scenes.len(), &scenes[0].scene.variants["default"].meshes), (1, &expected));
    }
}

#[test]
fn nodes_scale_then_turn_then_move_within_their_parents() {
    let half = 0.5_f64.sqrt();
    let child =
        json!({"mesh": 0, "scale": [3, 1, 1], "rotation": [0, half, 0, half], "translation": [10, 0, 0]});
    let parent = json!({"children": [1], "matrix": [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5, 100, 1]});
    // A quarter turn about y takes x to -z, and z to x. No scene holds the third node.
    let model = Model::square().set("/nodes", json!([parent, child, {"mesh": 0}]));
    assert_measures(&model.triangles(), [24., 24., 22., 5., 97.]);
    let z_up = meshes(&[("a.glb", &model.binary())], json!([]), json!({"up": "z"})).unwrap();
    assert_measures(&triangles(&z_up[0]), [24., 0., 22., -97., 5.]);
    assert_at(normal(triangles(&z_up[0])[0]), [0., 0., 24.], 1e-3);
}

#[test]
fn a_mirrored_floor_is_still_a_floor() {
    for (outer, inner, x) in [(1, -1, -1.), (-1, 1, -1.), (-1, -1, 1.)] {
        let nodes = json!([{"children": [1], "scale": [outer, 1, 1]}, {"mesh": 0, "scale": [inner, 1, 1]}]);
        assert_measures(&Model::square().set("/nodes", nodes).triangles(), [4., 4., x, 0., 1.]);
    }
}

#[test]
fn lists_strips_and_fans_make_the_same_square_and_lines_make_nothing() {
    for (mode, indices) in [(4, &[0_u32, 1, 2, 2, 1, 3][..]), (5, &[0, 0, 0, 1, 2, 3, 3]), (6, &[1, 3, 2, 0])]
    {
        for (component, size) in [(5121, 1), (5123, 2), (5125, 4)] {
            let mut model = Model::square();
            let bytes =
                Vec::from_iter(indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(size)));
            let indices = model.accessor(&bytes, component, "SCALAR", indices.len());
            let primitive =
                |mode: u8| json!({"attributes": {"POSITION": 0}, "indices": indices, "mode": mode});
            let model =
                model.set("/meshes/0/primitives", json!([primitive(mode), primitive(0), primitive(3)]));
            assert_measures(&model.triangles(), [4., 4., 1., 0., 1.]);
        }
    }
}

#[test]
fn positions_may_be_interleaved_quantised_sparse_or_morphed() {
    let position = "/meshes/0/primitives/0/attributes/POSITION";
    // The least signed value stands for -1, as the next one does.
    for (component, size, [low, high], is_normalized, middle, area) in [
        (5120, 1, [-128, 127], true, 0., 4.),
        (5121, 1, [0, 255], true, 0.5, 1.),
        (5122, 2, [-3, 5], false, 1., 64.),
        (5123, 2, [0, 65535], true, 0.5, 1.),
    ] {
        let vertex = |[x, _, z]: [f32; 3]| {
            let numbers = [x, -1., z].map(|value| {
                if value < 0. {
                    0_i32
                } else if value > 0. {
                    high
                } else {
                    low
                }
            });
            let bytes =
                numbers.into_iter().flat_map(move |number| number.to_le_bytes().into_iter().take(size));
            [0xAA; 4].into_iter().chain(bytes).chain([0xAA; 8]).take(12)
        };
        let mut model = Model::square();
        let own = model.accessor(&Vec::from_iter(SQUARE.into_iter().flat_map(vertex)), component, "VEC3", 4);
        let model = model
            .set(position, json!(own))
            .set("/extensionsRequired", json!(["KHR_mesh_quantization", "KHR_texture_basisu"]))
            .set("/bufferViews/1/byteStride", json!(12))
            .set("/accessors/1/byteOffset", json!(4))
            .set("/accessors/1/normalized", json!(is_normalized));
        assert_measures(&model.triangles(), [area, area, middle, 0., middle]);
    }

    let mut model = Model::square();
    let (indices, values) = (model.view(&[1, 2, 3]), model.view(&floats(&SQUARE[1..])));
    let sparse = json!({"count": 3, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    let own = model
        .push("accessors", json!({"componentType": FLOAT, "type": "VEC3", "count": 4, "sparse": sparse}));
    assert_measures(&model.clone().set(position, json!(own)).triangles(), [4., 4., 1., 0., 1.]);

    let morphed = model
        .set("/meshes/0/primitives/0/targets", json!([{"POSITION": own}]))
        .set("/meshes/0/weights", json!([1]));
    assert_measures(&morphed.triangles(), [16., 16., 2., 0., 2.]);
    assert_measures(&morphed.set("/nodes/0/weights", json!([0.5])).triangles(), [9., 9., 1.5, 0., 1.5]);
}

#[test]
fn a_mesh_is_placed_once_for_each_node_and_each_instance() {
    let mut model = Model::square().set("/scenes/0/nodes", json!([0, 1]));
    let moves = model.accessor(&floats(&[[0., 0., 4.], [0., 0., 8.]]), FLOAT, "VEC3", 2);
    let scales = model.accessor(&floats(&[[1., 1., 1.], [1., 1., -1.]]), FLOAT, "VEC3", 2);
    let instancing =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": moves, "SCALE": scales}}});
    model.push("nodes", json!({"mesh": 0, "scale": [2, 1, 1], "extensions": instancing}));
    assert_measures(&model.triangles(), [20., 20., 5. / 3., 0., 13. / 3.]);
}

fn described(meshes: Vec<TriangleMesh>) -> Vec<String> {
    let describe = |mesh: &TriangleMesh| {
        let (x, wall) = (measures(&triangles(mesh))[2], if mesh.wall() { "wall" } else { "" });
        format!("{} at {x} {wall}{}{}", mesh.indices.len() / 6, mesh.terrain(), mesh.when()).trim().to_owned()
    };
    meshes.iter().rev().map(describe).collect()
}

#[test]
fn selectors_choose_by_node_mesh_and_material() {
    let primitive = |material: u8| json!({"attributes": {"POSITION": 0}, "mode": 5, "material": material});
    let nodes = json!([
        {"name": "Floor", "mesh": 0},
        {"name": "Props", "children": [2, 3]},
        {"name": "Tree.001", "mesh": 1, "translation": [2, 0, 0]},
        {"name": "Bridge", "mesh": 0, "translation": [6, 0, 0]},
    ]);
    let model = Model::square()
        .set("/scenes/0/nodes", json!([0, 1]))
        .set("/nodes", nodes)
        .set("/materials", json!([{"name": "Stone"}, {"name": "Mud"}]))
        .set("/meshes", json!([{"name": "Slab", "primitives": [primitive(0)]}, {"name": "Oak", "primitives": [primitive(1)]}]));
    for (select, expected) in [
        (json!([{"node": "props", "skip": true}]), &["1 at 1"][..]),
        (json!([{"node": "Tree*"}]), &["1 at 3 wall", "2 at 4"]),
        (
            json!([{"material": "mud", "terrain": "mud"}, {"node": "Bridge", "when": "down"}]),
            &["1 at 3 mud", "1 at 7 down", "1 at 1"],
        ),
        (
            json!([{"node": "Props", "mesh": "Slab", "wall": true, "when": "shut"}]),
            &["1 at 7 wallshut", "2 at 2"],
        ),
        (json!([{"mesh": "Slab", "walkable": true}]), &["2 at 4", "1 at 3 wall"]),
    ] {
        assert_eq!(described(model.meshes(select.clone()).unwrap()), expected, "{select}");
    }
    for (select, words) in [
        (json!([{"node": "Flor"}]), &["no node \"Flor\"", "Floor"][..]),
        (json!([{"group": "Floor"}]), &["group", "node"]),
        (json!([{"node": "*", "skip": true}]), &["leave no triangles"]),
    ] {
        assert_mentions(model.meshes(select).unwrap_err(), words);
    }
}

#[test]
fn a_node_that_is_named_as_a_navigation_mesh_is_all_that_counts() {
    let steep = json!({"mesh": 0, "name": "NavMesh.001", "rotation": [0.5, 0, 0, 0.75_f64.sqrt()]});
    let nodes = json!([steep, {"mesh": 0, "name": "NavMeshObstacle"}]);
    let model = Model::square().set("/scenes/0/nodes", json!([0, 1])).set("/nodes", nodes);
    let cells = |select: Value| {
        let meshes = model.meshes(select).unwrap();
        (meshes.len(), Site::new(json!({"meshes": meshes}), json!({})).summary().walkable_cells)
    };
    assert_eq!(cells(json!([])), (1, 8 * 4));
    assert_eq!(cells(json!([{"node": "NavMesh.*", "baked": true}])), (1, 8 * 4));
    assert_eq!(cells(json!([{"node": "NavMeshObstacle", "skip": true}])), (1, 0));
}

#[test]
fn selectors_choose_by_the_objects_groups_and_materials_of_an_obj_file() {
    let square = |x: u8| format!("v {x} 0 0\nv {x} 0 2\nv {0} 0 2\nv {0} 0 0\nf -4 -3 -2 -1\n", x + 2);
    let text = format!(
        "o Yard\nusemtl Stone\n{}g Props Movable\n{}o Pond\ng Water\nusemtl Wet Mud\n{}",
        square(0),
        square(2),
        square(6)
    );
    let read = |select: Value| meshes(&[("a.obj", text.as_bytes())], select, json!({}));
    for (select, expected) in [
        (json!([{"object": "yard", "skip": true}]), &["1 at 7"][..]),
        (
            json!([{"group": "Movable"}, {"material": "Wet Mud", "terrain": "mud"}]),
            &["1 at 3 wall", "1 at 7 mud", "1 at 1"],
        ),
    ] {
        assert_eq!(described(read(select.clone()).unwrap()), expected, "{select}");
    }
    assert_mentions(read(json!([{"material": "Sand"}])).unwrap_err(), &["no material \"Sand\"", "Stone"]);
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    let meshopt = |count: u64| json!({"EXT_meshopt_compression": {"buffer": 0, "byteLength": 48, "byteStride": 12, "count": count, "mode": "ATTRIBUTES"}});
    for (pointer, value, words) in [
        ("/asset/version", json!("1.0"), "export it as glTF 2.0"),
        (
            "/extensionsRequired",
            json!(["KHR_draco_mesh_compression"]),
            "Draco (KHR_draco_mesh_compression), which footpath does not read; export",
        ),
        ("/extensionsRequired", json!(["ACME_warp"]), "ACME_warp"),
        ("/scene", json!(3), "scene 3"),
        ("/nodes/0/children", json!([0]), "its own ancestor"),
        ("/nodes/0/mesh", json!(7), "mesh 7"),
        ("/nodes/0/rotation", json!([0, 0, 0, 0]), "a vertex: must be a finite"),
        ("/meshes/0/primitives/0/mode", json!(4), "three corners for each"),
        ("/meshes/0/primitives/0/mode", json!(1), "no triangles"),
        ("/meshes/0/primitives/0/indices", json!(0), "accessors[0]: its items have 3 numbers"),
        ("/accessors/0/count", json!(5), "do not fit buffer view 0"),
        ("/accessors/0/count", json!(1_u64 << 60), "max_triangles"),
        ("/bufferViews/0/byteOffset", json!(4), "ends at byte 52 of buffer 0"),
        ("/bufferViews/0/extensions", meshopt(4), "meshopt data is broken"),
        ("/bufferViews/0/extensions", meshopt(1 << 40), "max_scene_bytes"),
    ] {
        assert_mentions(
            Model::square().set(pointer, value).meshes(json!([])).unwrap_err(),
            &["a.glb", words],
        );
    }
    let (model, read) = (Model::square(), |bytes: &[u8]| meshes(&[("a.gltf", bytes)], json!([]), json!({})));
    for (uri, words) in [
        ("https://example.invalid/a.bin", "is a URL"),
        ("gone.bin", "gone.bin"),
        ("data:;base64,#", "base64"),
    ] {
        assert_mentions(read(&model.text(Some(uri))).unwrap_err(), &["buffers[0]", words]);
    }
    let whole = model.binary();
    assert!((0..whole.len()).all(|length| read(&whole[..length]).is_err()));
}

fn sample(file: &str) -> Scene {
    read_scenes([test_data("levels/gltf").join(file)], &Limits::default()).unwrap().remove(0).scene
}

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn real_files_have_the_triangles_that_another_reader_finds() {
    // glTF Transform 4.5.1 gave these counts and measures. The tower is quantised, and compressed with meshopt.
    for (file, count, expected) in [
        ("three-pathfinding/level.glb", 1612, [600.0115, 224.8971, 5.2108, 0.8213, -0.9485]),
        ("three-pathfinding/level.nav.glb", 552, [176.8611, 168.1303, 1.5957, 1.2146, 0.1020]),
        ("three-pathfinding/tower-small.glb", 3093, [107.3762, 32.5210, 0.0284, 1.5400, -0.0074]),
        ("yuka/basic.gltf", 17, [214.5150, 214.5150, 0.1689, 0., -1.0249]),
        ("yuka/complex.glb", 804, [2564.0805, 2523.5987, 0.9201, 2.8714, 0.6803]),
    ] {
        let bytes = |file: &str| std::fs::read(test_data("levels/gltf").join(file)).unwrap();
        let files =
            [(file, &bytes(file)[..]), ("yuka/buffer_navmesh.bin", &bytes("yuka/buffer_navmesh.bin"))];
        let files = &files[..if file.ends_with(".gltf") { 2 } else { 1 }];
        let meshes = meshes(files, json!([{"node": "*", "walkable": true}]), json!({})).unwrap();
        let all = Vec::from_iter(meshes.iter().flat_map(triangles));
        assert_eq!(all.len(), count, "{file}");
        assert_measures(&all, expected);
    }
}

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn a_baked_navigation_mesh_serves_as_it_is() {
    for file in [
        "three-pathfinding/level.nav.glb",
        "three-pathfinding/tower-small.glb",
        "yuka/basic.gltf",
        "yuka/complex.glb",
    ] {
        let scene = sample(file);
        let mut all = triangles(&scene.variants["default"].meshes[0]);
        all.retain(|&triangle| measures(&[triangle])[0] > 1e-6);
        // The tower is a miniature, so the character must be no taller than the one that it was baked for.
        let site =
            Site::of(with(json!(scene), json!({"name": SCENE, "profiles": {"default": {"height": 0.4}}})));
        let middle = |[a, b, c]: Triangle| -> Xyz { between(between(a, b, 0.5), c, 1. / 3.) };
        // A baked mesh says that a character can stand on each triangle, and cross each edge that two of them share.
        let mut by_edge = BTreeMap::new();
        let mut faults = Vec::new();
        for &triangle in &all {
            for side in 0..3 {
                let mut edge =
                    [triangle[side], triangle[(side + 1) % 3]].map(|corner| corner.map(f64::to_bits));
                edge.sort_unstable();
                let Some(other) = by_edge.insert(edge, triangle) else { continue };
                let [start, goal] = [triangle, other].map(middle);
                let route = site.route(start, goal);
                let ends = [route.waypoints[0].point(), route.waypoints[route.waypoints.len() - 1].point()];
                let is_joined = ends
                    .iter()
                    .zip([start, goal])
                    .all(|(end, given)| apart([end.x, end.y, end.z], given) < 0.05);
                let is_upright = [triangle, other].iter().any(|&one| !is_flat_enough(one, 85.));
                faults.extend((!is_joined && !is_upright).then_some((start, goal, ends)));
            }
        }
        assert!(faults.is_empty() && 3 * all.len() > by_edge.len(), "{file}: {faults:.3?}");
    }
}
