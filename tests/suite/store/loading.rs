//! Whatever a server has taken can be loaded again, backed up, and repaired.

use std::f64::consts::TAU;

use fastrand::Rng;
use footpath::proto::*;
use footpath::{Limits, Navigator};
use serde_json::{Value, json};

use crate::support::process::*;
use crate::support::site::{quad, wall};
use crate::support::*;

const LOW_LIMITS: &str = "--store a.db --max-drawing-work 400000 --max-cells 20000 --max-mesh-points 1500 --max-shapes 40 \
    --max-flags 5 --max-variants 4 --max-scene-bytes 16000 --max-overlay-cells 3000 --max-links 4 --max-triangles 40";

fn low_limits() -> Limits {
    let mut limits = Limits::default();
    (limits.max_drawing_work, limits.max_cells, limits.max_mesh_points, limits.max_shapes) =
        (400_000, 20_000, 1500, 40);
    (limits.max_flags, limits.max_variants, limits.max_scene_bytes) = (5, 4, 16_000);
    (limits.max_overlay_cells, limits.max_links, limits.max_triangles) = (3000, 4, 40);
    limits
}

/// Nearly every edge of a star has to be compared with every other.
fn star(points: usize) -> Value {
    let corner = |number: usize| {
        let (radius, angle) =
            (if number.is_multiple_of(2) { 20. } else { 0.5 }, TAU * number as f64 / points as f64);
        (20. + radius * angle.cos(), 20. + radius * angle.sin())
    };
    json!({"polygon": outline(&Vec::from_iter((0..points).map(corner)))})
}

fn random_area(kind: &str, random: &mut Rng) -> Value {
    let (side, count) = (f64::from(random.u8(5..170)), random.usize(..24));
    let link = json!({"name": format!("{}", random.u32(..)), "entry": {"x": 1, "y": 0.2}, "exit": {"x": 2, "y": 0.2}, "cost": 1});
    let (links, points) = (vec![link; random.usize(..2)], 2 * random.usize(2..150));
    let mut place = || [random.f64() * side, random.f64() * side, f64::from(random.u8(..40))];
    let flagged = |thing: Value, flag: f64| {
        if flag < 7. { with(thing, json!({"when": flag.to_string()})) } else { thing }
    };
    if kind == "surfaces" {
        let walls = (0..count)
            .map(|_| place())
            .map(|[x, z, flag]| flagged(wall([x / 4., 0., z / 4.], [1., 2., 5.]), flag));
        let walls = Vec::from_iter(walls);
        return json!({"surfaces": [quad([place()[0], 0., 0.], side / 2., side / 2.)], "walls": walls, "links": links});
    }
    let blocked = Vec::from_iter(
        (0..count).map(|_| place()).map(|[x, y, flag]| flagged(rect(x, y, 1. + flag, 2.), flag)),
    );
    json!({"walkable": [rect(0., 0., side, side), star(points)], "blocked": blocked, "links": links})
}

#[tokio::test]
async fn random_writes_near_the_limits_are_taken_whatever_was_asked_before_and_survive_a_restart() {
    let (mut taken, mut refused) = (0, 0);
    for (seed, mut random) in seeds(6) {
        let (kind, folder) =
            (["grid", "walk_boxes", "surfaces"][seed as usize % 3], tempfile::tempdir().unwrap());
        let (mut server, unasked) =
            (Serving::of(&mut serve_in(&folder, LOW_LIMITS)), Navigator::with_limits(low_limits()).unwrap());
        let scene = put_request(
            json!({"kind": kind, "cell_size": 1, "variants": {"0": {}}, "profiles": {"wide": {"radius": 1.5}}}),
        );
        server.scenes().put_scene(scene.clone()).await.unwrap();
        unasked.put_scene(scene).unwrap();
        for write in 1..=24 {
            let (variant, area) = (random.u8(..5).to_string(), random_area(kind, &mut random));
            let change =
                if random.u8(..3) == 0 { json!({"patch": {"add": area}}) } else { json!({"area": area}) };
            let request: RebuildGridRequest =
                message(with(json!({"scene": SCENE, "variant": variant}), change));
            let answer = server.scenes().rebuild_grid(request.clone()).await;
            assert_eq!(answer.is_ok(), unasked.rebuild_grid(request).is_ok(), "write {write}: {answer:?}");
            *(if answer.is_ok() { &mut taken } else { &mut refused }) += 1;
            let click = json!({"scene": SCENE, "variant": variant, "profile": "wide", "point": {}});
            server.navigation().nearest_legal(message::<NearestLegalRequest>(click)).await.ok();
            if write % 8 == 0 {
                drop(server);
                server = Serving::of(&mut serve_in(&folder, LOW_LIMITS));
                let stored = server
                    .scenes()
                    .get_scene(GetSceneRequest { scene: SCENE.into() })
                    .await
                    .unwrap()
                    .into_inner();
                assert_eq!(stored, unasked.get_scene(&GetSceneRequest { scene: SCENE.into() }).unwrap());
                let again = PutSceneRequest { scene: stored.scene, ..Default::default() };
                Navigator::with_limits(low_limits()).unwrap().put_scene(again).unwrap();
            }
        }
    }
    assert!(taken > 20 && refused > 20, "{taken} taken, and {refused} refused");
}

#[test]
fn each_variant_has_its_own_allowance_of_work_however_the_scene_comes() {
    let mut limits = Limits::default();
    limits.max_drawing_work = 400_000;
    let put = |variants: usize, points: usize| {
        let variants = Value::from_iter(
            (0..variants).map(|name| (name.to_string(), json!({"walkable": [star(points)]}))),
        );
        Navigator::with_limits(limits.clone())
            .unwrap()
            .put_scene(put_request(json!({"cell_size": 40, "variants": variants})))
    };
    let most = (1..).map(|step| 50 * step).take_while(|&points| put(1, points).is_ok()).last().unwrap();
    assert_mentions(put(1, most + 50).unwrap_err(), &["crossings"]);
    put(3, most).unwrap();
}

#[test]
fn a_profile_that_is_past_a_limit_fails_only_its_own_queries() {
    let navigator = Navigator::with_limits(low_limits()).unwrap();
    let area = json!({"walkable": [rect(0., 0., 900., 20.)]});
    let scene =
        json!({"kind": "walk_boxes", "variants": {"default": area}, "profiles": {"wide": {"radius": 2}}});
    navigator.put_scene(put_request(scene)).unwrap();
    let click = |profile: &str| {
        navigator.nearest_legal(&message(json!({"scene": SCENE, "profile": profile, "point": {}})))
    };
    click("wide").unwrap();
    let pillars = Vec::from_iter((0..39).map(|number| rect(10. + 20. * f64::from(number), 9., 2., 2.)));
    navigator.rebuild_grid(message(json!({"scene": SCENE, "patch": {"add": {"blocked": pillars}}}))).unwrap();
    assert_mentions(click("wide").unwrap_err(), &["profile \"wide\"", "max_mesh_points"]);
    assert_eq!(click("").unwrap().revision, 2);
}

#[tokio::test]
async fn a_backup_has_every_scene_and_its_json_suits_stock_libraries() {
    let (server, folder) = (Serving::start(""), tempfile::tempdir().unwrap());
    for (name, triangles) in [("a", 1), ("b", 100), ("c", 2000), ("d", 1)] {
        let mesh = json!({"vertices": [0, 0, 0, 0, 0, 1, 1, 0, 0], "indices": ([0, 1, 2].repeat(triangles))});
        let scene = json!({"name": name, "kind": "surfaces", "variants": {"default": {"meshes": [mesh]}}});
        server.scenes().put_scene(put_request(scene)).await.unwrap();
    }
    let mut pull =
        command(&format!("pull --all --max-scene-bytes 12000 --server {} --output", server.address));
    let said = pull.arg(folder.path()).output().unwrap();
    assert!(said.status.success());
    assert_mentions(String::from_utf8(said.stderr).unwrap(), &["the file of c", "--max-scene-bytes"]);
    let files = footpath::read_scenes([folder.path()], &Limits::default()).unwrap();
    assert_eq!(
        Vec::from_iter(files.iter().map(|file| file.path.file_name().unwrap())),
        ["a.toml", "b.json", "c.json", "d.toml"]
    );
    for file in files {
        let served =
            server.scenes().get_scene(GetSceneRequest { scene: file.scene.name.clone() }).await.unwrap();
        assert_eq!(served.into_inner().scene, Some(file.scene));
    }
    assert_mentions(server.run("pull a --json", 0), &["\"SCENE_KIND_SURFACES\""]);
}
