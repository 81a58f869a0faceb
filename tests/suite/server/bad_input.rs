//! Bad requests, over a real socket: each gets its code, its reason and the name of its field.

use footpath::prost::Message;
use footpath::proto::*;
use footpath::{Limits, Navigator};
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::support::server::{Running, status_of};
use crate::support::*;

const INVALID: (Code, &str) = (Code::InvalidArgument, "INVALID_FIELD");
const LIMIT: (Code, &str) = (Code::InvalidArgument, "LIMIT_EXCEEDED");

#[track_caller]
fn assert_status(status: &Status, (code, reason): (Code, &str), parts: &[&str]) {
    let info = status.get_details_error_info().unwrap_or_else(|| panic!("no ErrorInfo in {status}"));
    assert_eq!(
        (status.code(), info.reason.as_str(), info.domain.as_str()),
        (code, reason, "footpath"),
        "{status}"
    );
    assert_mentions(status.message(), parts);
}

fn in_area(area: Value) -> Value {
    json!({"variants": {"default": area}})
}

fn in_shape(shape: Value) -> Value {
    in_area(json!({"walkable": [shape]}))
}

fn numbered(count: usize) -> Value {
    (0..count).map(|number| (number.to_string(), json!({}))).collect()
}

#[tokio::test]
async fn bad_queries() {
    let server = Running::start(examples()).await;
    let good = json!({"scene": "playground", "start": {}, "goal": {}});
    let obstacle = |obstacle: Value| json!({"world": {"obstacles": [{"at": {}}, obstacle]}});
    let cases: [(Value, _, &[&str]); 21] = [
        (
            json!({"scene": "island", "world": {"flags": ["gate"]}}),
            (Code::NotFound, "FLAG_NOT_FOUND"),
            &["world.flags", "gate_open"],
        ),
        (obstacle(json!({})), INVALID, &["world.obstacles[1]", "rect or at"]),
        (obstacle(json!({"at": {}, "radius": -1})), INVALID, &["world.obstacles[1].radius"]),
        (obstacle(json!({"at": {"x": "NaN"}})), INVALID, &["world.obstacles[1].at.x"]),
        (obstacle(json!({"at": {}, "cost": 0.5})), INVALID, &["world.obstacles[1].cost", "1.0"]),
        (obstacle(with(rect(0., 0., 1., 1.), json!({"radius": 1}))), INVALID, &["radius", "only with `at`"]),
        (json!({"world": {"obstacles": vec![json!({"at": {}}); 4097]}}), LIMIT, &["world.obstacles", "4096"]),
        (json!({"visited": vec![json!({}); 51]}), INVALID, &["visited", "50"]),
        (json!({"visited": [{"y": "Infinity"}]}), INVALID, &["visited[0].y"]),
        (json!({"stop_within": -1}), INVALID, &["stop_within"]),
        (json!({"scene": ""}), INVALID, &["scene: is required", "playground"]),
        (json!({"scene": "park"}), (Code::NotFound, "SCENE_NOT_FOUND"), &["park", "entrance", "pool"]),
        (json!({"scene": "é".repeat(400_000)}), (Code::NotFound, "SCENE_NOT_FOUND"), &["éé\"..."]),
        (json!({"scene": "pool"}), (Code::NotFound, "VARIANT_NOT_FOUND"), &["default", "poolside", "shade"]),
        (json!({"profile": "boat"}), (Code::NotFound, "PROFILE_NOT_FOUND"), &["boat", "default"]),
        (json!({"start": null}), INVALID, &["start: is required"]),
        (json!({"goal": {"y": "NaN"}}), INVALID, &["goal.y", "finite"]),
        (json!({"start": {"x": "-Infinity"}}), INVALID, &["start.x", "finite"]),
        (json!({"goal": {"x": 1.1e9}}), LIMIT, &["goal.x", "1e9"]),
        (json!({"max_snap": -1}), INVALID, &["max_snap"]),
        (json!({"max_snap": "NaN"}), INVALID, &["max_snap"]),
    ];
    let mut client = server.navigation();
    for (change, kind, parts) in cases {
        assert_status(
            &client.route(message::<RouteRequest>(with(good.clone(), change))).await.unwrap_err(),
            kind,
            parts,
        );
    }
    let good: RouteRequest = message(good);
    let status = client.route(RouteRequest { smoothing: 99, ..good.clone() }).await.unwrap_err();
    assert_status(&status, INVALID, &["smoothing", "SMOOTHING_NONE"]);
    assert_status(&client.route(RouteRequest { snap: -1, ..good }).await.unwrap_err(), INVALID, &["snap"]);

    let request = NearestLegalRequest {
        reachable_from: point((f64::NAN, 0.0)),
        ..nearest_request("playground", (0.0, 0.0))
    };
    assert_status(&client.nearest_legal(request).await.unwrap_err(), INVALID, &["reachable_from.x"]);
    let request = DropTargetRequest { point: None, ..drop_request("playground", (0.0, 0.0)) };
    assert_status(&client.drop_target(request).await.unwrap_err(), INVALID, &["point: is required"]);
    for (request, field) in
        [(json!({"page_size": 1001}), "page_size"), (json!({"page_token": "x"}), "page_token")]
    {
        let status = server.scenes().list_scenes(message::<ListScenesRequest>(request)).await.unwrap_err();
        assert_status(&status, INVALID, &[field]);
    }
}

#[tokio::test]
async fn bad_paths_and_batches() {
    let mut limits = Limits::default();
    (limits.max_overlay_cells, limits.max_batch_waypoints) = (150, 20);
    let server = Running::start(Navigator::with_limits(limits).unwrap()).await;
    server.navigator.put_scene(put_request(in_shape(rect(0., 0., 100., 100.)))).unwrap();
    let mut client = server.navigation();
    for (waypoints, field) in [
        (json!([]), "waypoints: needs"),
        (json!([{}, {"x": "NaN"}]), "waypoints[1].x"),
        (json!([{"link": "a"}]), "waypoints[0].link"),
    ] {
        let request: CheckPathRequest = message(json!({"scene": SCENE, "waypoints": waypoints}));
        assert_status(&client.check_path(request).await.unwrap_err(), INVALID, &[field]);
    }
    let status =
        client.raycast(message::<RaycastRequest>(json!({"scene": SCENE, "start": {}}))).await.unwrap_err();
    assert_status(&status, INVALID, &["target: is required"]);
    for (batch, setting) in [
        (json!({"queries": vec![json!({}); 4097]}), "max_batch_queries"),
        (
            json!({"queries": vec![json!({"route": {"start": {}, "goal": {"x": 5}}}); 11]}),
            "max_batch_waypoints",
        ),
        (json!({"world": {"obstacles": vec![json!({"at": {}, "radius": 1e9}); 2]}}), "max_overlay_cells"),
    ] {
        let request: BatchRequest = message(with(batch, json!({"scene": SCENE})));
        assert_status(&client.batch(request).await.unwrap_err(), LIMIT, &[setting]);
    }
}

#[test]
fn costs_too_far_apart_to_add_up_are_an_error_and_not_a_wrong_route() {
    let drawn = Drawn::with("S~G*", json!({}), json!({"terrain_costs": {"~": 1e9, "*": 1e-6}}));
    assert_mentions(drawn.navigator.route(&drawn.request).unwrap_err(), &["profile", "closer together"]);
}

#[tokio::test]
async fn too_many_uploads_at_once_are_refused_while_queries_go_on() {
    let mut limits = Limits::default();
    limits.max_scene_bytes = 100_000;
    let server = Running::start(Navigator::with_limits(limits).unwrap()).await;
    let (mut unfinished, mut answers) = (Vec::new(), tokio::task::JoinSet::new());
    for _ in 0..12 {
        let (response, mut body) = server.open("SceneService/PutScene", None).await;
        body.send_data([&[0][..], &100_000_u32.to_be_bytes(), &[0; 99_000]].concat().into(), false).unwrap();
        unfinished.push(body);
        answers.spawn(status_of(response));
    }
    assert_status(
        &answers.join_next().await.unwrap().unwrap(),
        (Code::ResourceExhausted, "OVERLOADED"),
        &["retry"],
    );
    server.scenes().list_scenes(ListScenesRequest::default()).await.unwrap();
}

#[tokio::test]
async fn queries_on_no_ground() {
    let server = Running::start(navigator_with(in_area(json!({})))).await;
    let (mut client, here) = (server.navigation(), (0.0, 0.0));
    for status in [
        client.route(route_request(SCENE, here, here)).await.unwrap_err(),
        client.nearest_legal(nearest_request(SCENE, here)).await.unwrap_err(),
        client.drop_target(drop_request(SCENE, here)).await.unwrap_err(),
    ] {
        assert_status(&status, (Code::FailedPrecondition, "NO_GROUND"), &["no legal ground"]);
    }
    assert!(
        server.scenes().get_grid(grid_request(SCENE, "")).await.unwrap().into_inner().walkable.is_empty()
    );
}

#[tokio::test]
async fn bad_scenes_change_nothing() {
    let good = in_shape(rect(0., 0., 10., 10.));
    let server = Running::start(navigator_with(good.clone())).await;
    let profile = |profile: Value| json!({"profiles": {"a": profile}});
    let link = |link: Value| in_area(json!({"links": [with(json!({"entry": {}, "exit": {"x": 1}}), link)]}));
    let many_shapes = |count: u32, side: f64, field: &str| {
        let shapes =
            (0..count).map(|number| with(rect(0., 0., side, side), json!({field: number.to_string()})));
        in_area(json!({"walkable": shapes.collect::<Vec<_>>()}))
    };
    let bow_tie = outline(&[(0., 0.), (9., 9.), (9., 0.), (0., 9.)]);
    let cases: Vec<(Value, _, &[&str])> = vec![
        (json!({"name": ""}), INVALID, &["scene.name"]),
        (json!({"name": "x".repeat(201)}), INVALID, &["scene.name", "200"]),
        (json!({"name": "a\nb"}), INVALID, &["scene.name", "control"]),
        (json!({"variants": {}}), INVALID, &["scene.variants"]),
        (json!({"variants": {"": {}}}), INVALID, &["scene.variants[\"\"]"]),
        (json!({"variants": numbered(257)}), LIMIT, &["scene.variants", "256"]),
        (json!({"profiles": numbered(257)}), LIMIT, &["scene.profiles", "256"]),
        (json!({"profiles": {"a": {"diagonal_cost": 2.001}}}), INVALID, &["scene.profiles.a.diagonal_cost"]),
        (json!({"profiles": {"a": {"diagonal_cost": 0.999}}}), INVALID, &["diagonal_cost"]),
        (profile(json!({"radius": -1})), INVALID, &["scene.profiles.a.radius"]),
        (profile(json!({"radius": 641})), LIMIT, &["scene.profiles.a.radius", "max_radius_cells"]),
        (profile(json!({"terrain_costs": {"mud": 0}})), INVALID, &["profiles.a.terrain_costs.mud"]),
        (profile(json!({"blocked_terrains": [""]})), INVALID, &["profiles.a.blocked_terrains[0]"]),
        (profile(json!({"jump": {"max_cells": 1}})), INVALID, &["jump.over"]),
        (
            profile(json!({"jump": {"over": ["mud"], "max_cells": 1}})),
            INVALID,
            &["jump.over[0]", "blocked_terrains"],
        ),
        (
            profile(json!({"blocked_terrains": ["mud"], "jump": {"over": ["mud"]}})),
            INVALID,
            &["jump.max_cells"],
        ),
        (link(json!({"exit": null})), INVALID, &["links[0].exit: is required"]),
        (link(json!({"exit": {}})), INVALID, &["links[0].exit", "differ"]),
        (link(json!({"cost": -1})), INVALID, &["links[0].cost"]),
        (link(json!({"profiles": ["boat"]})), INVALID, &["links[0].profiles", "boat", "default"]),
        (link(json!({"when": "a", "unless": "a"})), INVALID, &["links[0].unless"]),
        (in_area(json!({"links": vec![json!({}); 4097]})), LIMIT, &["links", "max_links"]),
        (
            in_area(json!({"blocked": [with(rect(0., 0., 1., 1.), json!({"terrain": "mud"}))]})),
            INVALID,
            &["blocked[0].terrain"],
        ),
        (many_shapes(257, 1., "when"), LIMIT, &["257 flags"]),
        (many_shapes(255, 1., "terrain"), INVALID, &["walkable[254].terrain", "255"]),
        (many_shapes(5, 40_960., "unless"), LIMIT, &["max_overlay_cells"]),
        (in_area(json!({"mask": {"legend": {"#": "mud"}}})), INVALID, &["mask.legend[\"#\"]"]),
        (json!({"cell_size": 0}), INVALID, &["scene.cell_size"]),
        (json!({"cell_size": 1e-300}), INVALID, &["scene.cell_size"]),
        (json!({"fall_speed": 0}), INVALID, &["scene.fall_speed"]),
        (json!({"bounds": {"width": 10}}), INVALID, &["scene.bounds.height"]),
        (json!({"bounds": {"width": 163_850, "height": 1}}), LIMIT, &["scene.bounds", "16384", "cell_size"]),
        (json!({"bounds": {"width": 40_970, "height": 40_960}}), LIMIT, &["4097 x 4096", "max_cells"]),
        (
            json!({"bounds": {"x": 1e9, "width": 100, "height": 1}}),
            LIMIT,
            &["scene.bounds", "max_coordinate"],
        ),
        (
            json!({"cell_size": 0.001, "bounds": {"x": 1e8, "width": 1, "height": 1}}),
            INVALID,
            &["nearer to zero"],
        ),
        (in_shape(rect(-1e9, -1e9, 2e9, 2e9)), LIMIT, &["scene.variants", "max_side"]),
        (in_shape(json!({})), INVALID, &["scene.variants.default.walkable[0]", "rect"]),
        (in_shape(json!({"circle": {"radius": "NaN"}})), INVALID, &["circle.radius"]),
        (in_shape(json!({"polygon": outline(&[(0., 0.); 2])})), INVALID, &["polygon.points", "at least 3"]),
        (in_shape(json!({"polygon": bow_tie})), INVALID, &["polygon", "crosses itself", "0 and 2"]),
        (in_shape(json!({"line": outline(&[(0., 0.), (2e9, 0.)])})), LIMIT, &["line.points[1].x"]),
        (in_shape(json!({"line": outline(&vec![(0., 0.); 10_001])})), LIMIT, &["line.points", "10000"]),
        (in_area(json!({"blocked": vec![json!({}); 100_001]})), LIMIT, &["100001 shapes"]),
        (
            in_area(json!({"walkable": vec![rect(0., 0., 40_960., 40_960.); 5000]})),
            LIMIT,
            &["max_drawing_work"],
        ),
        (in_area(json!({"mask": {"rows": ["..", "."]}})), INVALID, &["mask.rows[1]", "first row has 2"]),
        (in_area(json!({"paint": {"rows": ["._"]}})), INVALID, &["paint.rows[0]", "'_'"]),
        (in_area(json!({"mask": {"rows": [".."], "column": i32::MAX}})), INVALID, &["mask"]),
        (in_area(json!({"mask": {"rows": ["."], "row": i32::MIN}})), LIMIT, &["max_coordinate"]),
        (in_area(json!({"source": {"file": "a.map"}})), INVALID, &["source.file", "`files` has no"]),
        (in_area(json!({"source": {"file": "scenes/pool.toml"}})), INVALID, &["source.file", ".walk"]),
    ];
    let mut client = server.scenes();
    for (change, kind, parts) in cases {
        assert_status(
            &client.put_scene(put_request(with(good.clone(), change))).await.unwrap_err(),
            kind,
            parts,
        );
    }
    assert_status(
        &client.put_scene(PutSceneRequest::default()).await.unwrap_err(),
        INVALID,
        &["scene: is required"],
    );
    let mut request = put_request(good.clone());
    request.scene.as_mut().unwrap().kind = 9;
    assert_status(&client.put_scene(request).await.unwrap_err(), INVALID, &["scene.kind", "SCENE_KIND_GRID"]);

    let stored = server.navigator.get_scene(&message(json!({"scene": SCENE}))).unwrap();
    assert_eq!((stored.revision, stored.scene), (1, put_request(good).scene));
}

#[tokio::test]
async fn bad_rebuilds_change_nothing() {
    let server = Running::start(examples()).await;
    let before = server.navigator.get_grid(&grid_request("playground", "")).unwrap();
    let add = |area: Value| json!({"patch": {"remove": ["slide"], "add": area}});
    let cases: [(Value, _, &[&str]); 11] = [
        (json!({"scene": "park"}), (Code::NotFound, "SCENE_NOT_FOUND"), &["park"]),
        (json!({"variant": "night"}), (Code::NotFound, "VARIANT_NOT_FOUND"), &["night"]),
        (json!({"variant": "night", "patch": {}}), (Code::NotFound, "VARIANT_NOT_FOUND"), &["night"]),
        (
            json!({"expected_revision": 7, "area": {}}),
            (Code::Aborted, "STALE_REVISION"),
            &["revision 1, not 7"],
        ),
        (json!({"variant": "a\tb", "area": {}}), INVALID, &["variant", "control"]),
        (json!({"patch": {"remove": ["slide", "swing"]}}), INVALID, &["patch.remove[1]", "swing", "lawn"]),
        (add(json!({"mask": {}})), INVALID, &["patch.add.mask"]),
        (add(json!({"source": {}})), INVALID, &["patch.add.source"]),
        (add(json!({"blocked": [rect(0., 0., 0., 1.)]})), INVALID, &["patch.add.blocked[0].rect.width"]),
        (json!({"files": {"a.map": ""}}), INVALID, &["files"]),
        (
            json!({"area": {"source": {"file": "a.map"}}, "files": {"a.map": "Cng="}}),
            INVALID,
            &["area.source.file", "a.map:2"],
        ),
    ];
    for (change, kind, parts) in cases {
        let request: RebuildGridRequest = message(with(json!({"scene": "playground"}), change));
        assert_status(&server.scenes().rebuild_grid(request).await.unwrap_err(), kind, parts);
    }
    assert_eq!(server.navigator.get_grid(&grid_request("playground", "")).unwrap(), before);
}

#[tokio::test]
async fn bad_messages() {
    let mut limits = Limits::default();
    limits.max_scene_bytes = 2 << 20;
    let server = Running::start(Navigator::with_limits(limits).unwrap()).await;
    assert_status(
        &server.raw("NavigationService/Route", &[0x0a, 0x7f], None).await,
        INVALID,
        &["RouteRequest.scene"],
    );
    assert_eq!(server.raw("NavigationService/Fly", &[], None).await.code(), Code::Unimplemented);
    for (method, bytes) in [("NavigationService/Route", 1 << 20), ("SceneService/PutScene", 2 << 20)] {
        assert_eq!(server.raw(method, &vec![0; bytes + 1], None).await.code(), Code::OutOfRange);
    }

    let area = WalkArea { walkable: vec![Shape::default(); 200_000], ..Default::default() };
    let request =
        RebuildGridRequest { change: Some(rebuild_grid_request::Change::Area(area)), ..Default::default() };
    assert_status(
        &server.raw("SceneService/RebuildGrid", &request.encode_to_vec(), None).await,
        LIMIT,
        &["items", "131072"],
    );
}

#[test]
fn limits_are_settings() {
    let mut limits = Limits::default();
    (limits.max_scene_bytes, limits.max_expansions) = (200, 1);
    let navigator = Navigator::with_limits(limits.clone()).unwrap();
    navigator
        .put_scene(put_request(in_area(json!({"mask": {"rows": ["...", "##.", "...", ".##", "..."]}}))))
        .unwrap();
    let route = navigator
        .route(&RouteRequest { max_expansions: 99, ..route_request(SCENE, (5.0, 5.0), (25.0, 45.0)) });
    assert_eq!(route.unwrap().outcome(), Outcome::BudgetExhausted);

    let grow = json!({"scene": SCENE, "patch": {"add": {"blocked": [rect(1., 1., 1., 1.)]}}});
    let error = (0..10).find_map(|_| navigator.rebuild_grid(message(grow.clone())).err());
    assert_mentions(error.unwrap(), &["patch", "max_scene_bytes"]);

    limits.max_side = 40_000;
    assert_mentions(Navigator::with_limits(limits).unwrap_err(), &["max_side", "32768"]);
}
