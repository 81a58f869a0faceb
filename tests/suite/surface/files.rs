//! OBJ files, and what a scene of surfaces refuses.

use std::fs;

use footpath::proto::*;
use footpath::{Error, Limits, Navigator, read_scenes};
use serde_json::{Value, json};

use crate::support::site::*;
use crate::support::soup::*;
use crate::support::*;

/// An L whose first corner cannot see all the others, so that a fan from it would cover the notch.
const CONCAVE: &str = "mtllib missing.mtl\no floor\nv 4 1 0\nv 0 1 0\nv 0 1 4\nv 2 1 4\nv 2 1 2\nv 4 1 2\nvn 0 1 0\nusemtl stone\nf 1//1 2//1 3//1 4//1 5//1 6//1\n";

fn read(contents: impl AsRef<[u8]>, limits: &Limits) -> Result<Scene, Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("test.obj"), contents).unwrap();
    Ok(read_scenes([folder.path()], limits)?.remove(0).scene)
}

fn site_of(scene: Scene) -> Site {
    Site::of(with(json!(scene), json!({"name": SCENE})))
}

#[test]
fn an_obj_file_loads_bare_from_a_scene_file_and_from_a_request() {
    let bare = read(CONCAVE, &Limits::default()).unwrap();
    let site = site_of(bare.clone());
    assert_eq!((site.summary().walkable_cells, site.summary().warnings), (12 * 16, vec![]));
    assert!(site.nearest([2.4, 1., 2.4]).snapped && site.joins([3.5, 1., 1.5], [1.5, 1., 3.5]));

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("level.OBJ"), CONCAVE).unwrap();
    fs::write(folder.path().join("test.toml"), "variants.default.source.file = 'level.OBJ'").unwrap();
    let scenes = read_scenes([folder.path()], &Limits::default()).unwrap();
    assert_eq!(scenes.into_iter().map(|file| file.scene).collect::<Vec<_>>(), std::slice::from_ref(&bare));

    let (navigator, area) = (Navigator::new(), json!({"source": {"file": "a.obj"}}));
    let files = std::collections::BTreeMap::from([("a.obj".to_owned(), CONCAVE.into())]);
    navigator
        .put_scene(PutSceneRequest {
            files: files.clone(),
            ..put_request(json!({"variants": {"default": area}}))
        })
        .unwrap();
    let rebuild =
        RebuildGridRequest { files, ..message(json!({"scene": SCENE, "variant": "other", "area": area})) };
    navigator.rebuild_grid(rebuild).unwrap();
    let stored = navigator.get_scene(&message(json!({"scene": SCENE}))).unwrap().scene.unwrap();
    assert_eq!([&stored.variants["default"], &stored.variants["other"]], [&bare.variants["default"]; 2]);
}

#[test]
fn concave_faces_keep_their_area_and_their_front_from_any_corner_and_in_any_plane() {
    let outline = [
        [4., 0., 0.],
        [0., 0., 0.],
        [0., 0., 4.],
        [1., 0., 4.],
        [1., 0., 1.],
        [3., 0., 1.],
        [3., 0., 4.],
        [4., 0., 4.],
    ];
    for (first, degrees) in (0..8).flat_map(|first| {
        [[0.; 3], [180., 0., 0.], [80., 0., 0.], [-80., 0., 0.], [0., 0., 100.], [0., 0., -100.]]
            .map(|degrees| (first, degrees))
    }) {
        let vertices = (0..8)
            .map(|corner| rotated(outline[(first + corner) % 8], degrees))
            .map(|[x, y, z]| format!("v {x} {y} {z}\n"));
        let scene = read(vertices.collect::<String>() + "f 1 2 3 4 5 6 7 8", &Limits::default()).unwrap();
        let normals: Vec<Xyz> =
            triangles(&scene.variants["default"].meshes[0]).into_iter().map(normal).collect();
        assert_close(normals.iter().map(|&normal| apart(normal, [0.; 3])).sum(), 20.);
        assert_at(
            [0, 1, 2].map(|axis| normals.iter().map(|normal| normal[axis]).sum()),
            rotated([0., 20., 0.], degrees),
            1e-9,
        );
    }
}

#[test]
fn obj_files_read_alike_however_they_are_written() {
    let clean = read(CONCAVE, &Limits::default()).unwrap();
    let (vertices, face) = CONCAVE.split_at(CONCAVE.find("f 1").unwrap());
    let texts = [
        format!("{vertices}f -6 -5 -4 -3 -2 -1"),
        format!("{vertices}f 1/1/1 2/2 3 \\\n  4 5 \\\r\n6 # the floor\nl 1 2\ns off\n"),
        format!("{face}{vertices}"),
        format!("\u{feff}# C:\\levels\\\n{}", CONCAVE.replace('\n', " \r\n").replace(' ', "\t ")),
        CONCAVE.replace("v 4 1 0", "v +4.0 1e0 -0 1.0").replace("v 0 1 0", "v 0 1 .0 0.5 0.5 0.5"),
    ];
    let utf16 = [0xFEFF].into_iter().chain(CONCAVE.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16, [b"g caf\xe9\n", CONCAVE.as_bytes()].concat()])
    {
        assert_eq!(
            read(&bytes, &Limits::default()).as_ref(),
            Ok(&clean),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_broken_obj_file_is_refused_by_its_line() {
    let mut limits = Limits::default();
    (limits.max_triangles, limits.max_outline_points) = (6, 7);
    for (more, words) in [
        ("f 1 2 7", "no vertex 7; the file has 6"),
        ("f 1 2 -7", "no vertex \"-7\""),
        ("f 1 2 0", "\"0\" is no vertex number"),
        ("f 1 2 99999999999", "no vertex \"99999999999\""),
        ("f 1 2", "at least three"),
        ("v 1 nan 2", "y: must be a finite number"),
        ("v 1 2 1e10", "max_coordinate"),
        ("v 1,5 2 3", "x must be a number, not \"1,5\""),
        ("v 1 2", "has no z"),
        ("surf 0 1 0 1 1 2 3 4", "free-form"),
        ("version 3", "\"version\" is no statement"),
        ("f 1 2 3 4 5", "max_triangles"),
        ("f 1 2 3 4 5 6 1 2", "max_outline_points"),
    ] {
        assert_mentions(read(format!("{CONCAVE}{more}\n"), &limits).unwrap_err(), &["test.obj:12:", words]);
    }
    assert_mentions(read("v 0 0 0", &limits).unwrap_err(), &["no faces"]);
    assert_mentions(read("v 0 0 0\nv 0 0 9000\nv 9000 0 0\nf 1 2 3", &limits).unwrap_err(), &["max_side"]);
}

#[test]
fn slivers_get_a_note_and_an_upturned_mesh_a_warning() {
    let summary = |text: String| site_of(read(text, &Limits::default()).unwrap()).summary();
    let slivers = summary(format!("{CONCAVE}f 1 1 2\nf 1 2 1"));
    assert_eq!(slivers.warnings, [""; 0]);
    assert_mentions(slivers.notes.join("\n"), &["meshes[0]", "2 of", "6 triangles"]);
    assert_mentions(
        summary("v 0 0 0\nv 4 0 0\nv 0 0 4\nf 1 2 3".into()).warnings.join("\n"),
        &["no ground for this profile", "inside out"],
    );
}

#[test]
fn fields_that_cannot_be_honoured_are_refused_by_name() {
    let floor = quad([0.; 3], 10., 10.);
    let area = |area: Value| json!({"variants": {"default": area}});
    let profile = |profile: Value| json!({"profiles": {"default": profile}});
    let flat = |more: Value| with(with(area(json!({})), json!({"kind": "grid"})), more);
    for (change, words) in [
        (
            area(json!({"meshes": [{"vertices": [0, 0, 0, 1, 0, 0], "indices": [0, 1, 2]}]})),
            "meshes[0].indices[2]: there is no vertex 2",
        ),
        (
            area(json!({"meshes": [{"vertices": [0, 0, 0, "NaN"], "indices": [0, 0, 0]}]})),
            "meshes[0].vertices[3]: must be a finite",
        ),
        (
            area(json!({"meshes": [{"vertices": [0, 0, 0, 1], "indices": [0, 0, 0]}]})),
            "vertices: needs three numbers",
        ),
        (
            area(json!({"meshes": [{"vertices": [0, 0, 0], "indices": [0, 0]}]})),
            "indices: needs three numbers",
        ),
        (area(json!({"surfaces": [quad([0.; 3], 1., 0.)]})), "surfaces[0].depth"),
        (
            area(json!({"surfaces": [with(floor.clone(), json!({"rotation": {"y": "Infinity"}}))]})),
            "rotation.y",
        ),
        (area(json!({"walls": [{}]})), "walls[0].size: is required"),
        (area(json!({"walls": [wall([0.; 3], [1., 1., -1.])]})), "walls[0].size.z"),
        (area(json!({"surfaces": [quad([0.; 3], 3000., 3000.)]})), "max_cells"),
        (area(json!({"surfaces": vec![quad([0.; 3], 1000., 1000.); 12]})), "max_drawing_work"),
        (area(json!({"walkable": [rect(0., 0., 1., 1.)]})), "walkable: is only for flat scenes"),
        (area(json!({"mask": {"rows": ["."]}})), "mask: is only for flat"),
        (area(json!({"source": {"file": "a.map"}})), "source: is only for flat"),
        (json!({"bounds": {"width": 1, "height": 1}}), "bounds: is only for flat"),
        (json!({"up": "negative_y"}), "up: is only for flat"),
        (profile(json!({"height": 0.2})), "height: max_step (0.3) must be less than height (0.2)"),
        (profile(json!({"max_slope": 90})), "max_slope: must be from 0 to 85"),
        (profile(json!({"max_step": -1})), "max_step"),
        (profile(json!({"radius": 17})), "max_radius_cells"),
        (flat(area(json!({"surfaces": [floor]}))), "surfaces: is only for scenes in three"),
        (flat(area(json!({"source": {"file": "a.obj"}}))), "kind is \"surfaces\""),
        (flat(json!({"up": "z"})), "up: is only for scenes in three"),
        (flat(profile(json!({"max_step": 1}))), "max_step: is only for scenes in three"),
    ] {
        let scene = with(with(json!({"kind": "surfaces"}), area(json!({"surfaces": [floor]}))), change);
        assert_mentions(Navigator::new().put_scene(put_request(scene)).unwrap_err(), &[words]);
    }
    let site = Site::new(json!({"surfaces": [floor]}), json!({}));
    for (request, words) in [
        (json!({"point": {}, "world": {"obstacles": [rect(0., 0., 1., 1.)]}}), "rect: is only for flat"),
        (json!({"point": {"z": "NaN"}}), "point.z: must be a finite"),
    ] {
        assert_mentions(site.navigator.nearest_legal(&site.request(request)).unwrap_err(), &[words]);
    }
}

#[test]
fn limits_that_show_only_in_the_compile_stop_it() {
    let refusal = |change: fn(&mut Limits), quads: Vec<Value>| {
        let mut limits = Limits::default();
        change(&mut limits);
        let scene = json!({"kind": "surfaces", "variants": {"default": {"surfaces": quads}}});
        Navigator::with_limits(limits).unwrap().put_scene(put_request(scene)).unwrap_err()
    };
    let tower = (0..3).map(|storey| quad([0., f64::from(3 * storey), 0.], 10., 10.)).collect();
    assert_mentions(refusal(|limits| limits.max_cells = 4000, tower), &["floors", "max_cells"]);
    let heap = (0..2000).map(|turn| turned(quad([0.; 3], 0.1, 0.1), [10., f64::from(turn), 0.])).collect();
    assert_mentions(
        refusal(|limits| limits.max_drawing_work = 1_000_000, heap),
        &["compiling", "max_drawing_work"],
    );
}

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn routes_on_real_levels_keep_to_the_ground_and_can_be_followed() {
    let expected: Value =
        serde_json::from_slice(&fs::read(test_data("levels/expected.json")).unwrap()).unwrap();
    let expected =
        expected.as_object().unwrap().values().find(|group| group.get("obj/dungeon.obj").is_some()).unwrap();
    std::thread::scope(|scope| {
        for name in ["obj/dungeon.obj", "obj/nav_test.obj"] {
            scope.spawn(move || check_level(name, &expected[name]));
        }
    });
}

fn check_level(name: &str, expected: &Value) {
    let scene = read_scenes([test_data("levels").join(name)], &Limits::default()).unwrap().remove(0).scene;
    let mesh = &scene.variants["default"].meshes[0];
    assert_eq!(
        json!([mesh.vertices.len() / 3, mesh.indices.len() / 3]),
        json!([expected["vertices"], expected["triangles"]])
    );
    for axis in 0..3 {
        let values = || mesh.vertices.iter().skip(axis).step_by(3).copied();
        assert_eq!(
            json!([values().reduce(f64::min), values().reduce(f64::max)]),
            json!([expected["min"][axis], expected["max"][axis]])
        );
    }
    let ground = Soup::new(triangles(mesh).into_iter().filter(|&triangle| is_flat_enough(triangle, 45.)));
    let agents =
        [(1000, 0.25, 0.3, json!({})), (200, 0.3, 0.9, json!({"radius": 0.6, "height": 2, "max_step": 0.9}))];
    for (count, cell_size, step, profile) in agents {
        let site = Site::of(
            json!({"cell_size": cell_size, "variants": scene.variants, "profiles": {"default": profile}}),
        );
        let (floors, mut random) = (FloorGraph::of(site.grid()), fastrand::Rng::with_seed(7));
        for _ in 0..count / 100 {
            let start = random.usize(..floors.centres.len());
            let costs = floors.costs_from(start, |_| 1, &[]);
            let goal = random.usize(..costs.len());
            let route = site.route(floors.centres[start], floors.centres[goal]);
            let cost = (route.outcome() == Outcome::Complete)
                .then_some((route.cost / cell_size * 10.).round() as u64);
            // The floors do not show narrow passages, so a route through one may only be better than brute force.
            let steps =
                site.route_with(floors.centres[start], floors.centres[goal], json!({"smoothing": "none"}));
            let is_better = cost.unwrap_or(u64::MAX) <= costs[goal].unwrap_or(u64::MAX);
            assert!(
                cost == costs[goal] || (is_better && floors.leaves_the_steps(&steps)),
                "{name}: {cost:?} against {:?}",
                costs[goal]
            );
        }
        for _ in 0..count {
            let [start, goal] = [(); 2].map(|()| {
                let [x, y, z] = floors.centres[random.usize(..floors.centres.len())];
                [x + random.f64() - 0.5, y, z + random.f64() - 0.5]
            });
            let route = site.route(start, goal);
            for point in sampled(&stops(&route), 0.1) {
                assert!(
                    ground.is_near(point, cell_size, step),
                    "{name}: {point:?} is off the ground, from {start:?} to {goal:?}"
                );
            }
            site.assert_followed(&route, 0.1);
        }
    }
}
