//! Bad requests, over a real socket: each gets its code, its reason and the name of its field.

use footpath::prost::Message;
use footpath::proto::*;
use footpath::{Limits, Navigator};
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::support::server::Running;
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
    let cases: [(Value, _, &[&str]); 11] = [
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
    let bow_tie = outline(&[(0., 0.), (9., 9.), (9., 0.), (0., 9.)]);
    let cases: Vec<(Value, _, &[&str])> = vec![
        (json!({"name": ""}), INVALID, &["scene.name"]),
        (json!({"name": "x".repeat(201)}), INVALID, &["scene.name", "200"]),
        (json!({"name": "a\nb"}), INVALID, &["scene.name", "control"]),
        (json!({"variants": {}}), INVALID, &["scene.variants"]),
        (json!({"variants": {"": {}}}), INVALID, &["scene.variants[\"\"]"]),
        (json!({"variants": numbered(257)}), LIMIT, &["scene.variants", "256"]),
        (json!({"profiles": numbered(257)}), LIMIT, &["scene.profiles", "256"]),
        (json!({"profiles": {"a": {"diagonal_cost": 2}}}), INVALID, &["scene.profiles.a.diagonal_cost"]),
        (json!({"profiles": {"a": {"diagonal_cost": 1}}}), INVALID, &["diagonal_cost"]),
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
