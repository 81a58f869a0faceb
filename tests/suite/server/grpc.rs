//! Each RPC, and the server's own behaviour, over a real socket.

use footpath::Navigator;
use footpath::prost::Message;
use footpath::proto::*;
use serde_json::json;
use tokio::task::JoinSet;
use tonic::Code;
use tonic::codegen::tokio_stream;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_types::StatusExt;

use crate::support::server::Running;
use crate::support::*;

#[tokio::test]
async fn the_queries_answer_as_the_navigator_does() {
    let server = Running::start(examples()).await;
    let (mut client, navigator) = (server.navigation(), &server.navigator);

    let request = route_request("playground", (150.0, 400.0), (700.0, 400.0));
    let route = client.route(request.clone()).await.unwrap().into_inner();
    assert_eq!((route.cost, &route), (582.0, &navigator.route(&request).unwrap()));

    let request = nearest_request("playground", (400.0, 400.0));
    let nearest = client.nearest_legal(request.clone()).await.unwrap().into_inner();
    assert_eq!((xy(nearest.point), nearest), ((395.0, 445.0), navigator.nearest_legal(&request).unwrap()));

    let request = drop_request("playground", (400.0, 0.0));
    let landing = client.drop_target(request.clone()).await.unwrap().into_inner();
    assert_eq!((xy(landing.point), landing), ((400.0, 445.0), navigator.drop_target(&request).unwrap()));
}

#[tokio::test]
async fn a_match_is_played_singly_and_in_a_batch() {
    let server = Running::start(examples()).await;
    let mut client = server.navigation();
    let way = json!({"start": {"x": 95, "y": 35}, "target": {"x": 135, "y": 35}});
    let walk = json!({"waypoints": [way["start"], way["target"]]});
    for (flags, is_open, end) in [(json!([]), false, 109.9), (json!(["gate_open"]), true, 135.0)] {
        let game = json!({"scene": "island", "world": {"flags": flags}});
        let ray = client
            .raycast(message::<RaycastRequest>(with(game.clone(), way.clone())))
            .await
            .unwrap()
            .into_inner();
        let moved = client
            .move_along(message::<MoveAlongRequest>(with(game.clone(), way.clone())))
            .await
            .unwrap()
            .into_inner();
        let check = client
            .check_path(message::<CheckPathRequest>(with(game.clone(), walk.clone())))
            .await
            .unwrap()
            .into_inner();
        assert_eq!((ray.clear, !moved.blocked, check.valid), (is_open, is_open, is_open));
        assert_eq!((xy(ray.stop), xy(moved.point)), ((end, 35.0), (end, 35.0)));

        let queries =
            json!([{"raycast": way}, {}, {"move_along": way}, {"raycast": game}, {"check_path": walk}]);
        let batch = client
            .batch(message::<BatchRequest>(with(game, json!({"queries": queries}))))
            .await
            .unwrap()
            .into_inner();
        let answers = json!(batch.answers);
        assert_eq!(
            [&answers[0]["raycast"], &answers[2]["moveAlong"], &answers[4]["checkPath"]],
            [&json!(ray), &json!(moved), &json!(check)]
        );
        assert_mentions(&answers[1], &["\"code\":3", "query: needs one"]);
        assert_mentions(&answers[3], &["\"code\":3", "scene: must be left unset"]);
    }
}

#[tokio::test]
async fn the_largest_batch_ends_at_its_deadline() {
    let server = Running::start(navigator_with(noise_scene(1000))).await;
    let obstacles: Vec<_> = (0..4096)
        .map(|id| json!({"id": id.to_string(), "at": {"x": id / 5, "y": 500}, "radius": 60, "cost": 3}))
        .collect();
    let route =
        |id: u32| json!({"route": {"start": {}, "goal": {"x": 999, "y": 999}, "ignore": [id.to_string()]}});
    let batch = json!({"scene": SCENE, "world": {"obstacles": obstacles}, "queries": (0..4096).map(route).collect::<Vec<_>>()});
    let status = server
        .raw("NavigationService/Batch", &message::<BatchRequest>(batch).encode_to_vec(), Some("300m"))
        .await;
    assert_eq!(status.code(), Code::DeadlineExceeded, "{status}");
    // The batch is minutes of work for every thread of the pool, so this is answered only if it stopped.
    let request = route_request(SCENE, (0.5, 0.5), (999.5, 999.5)).encode_to_vec();
    assert_eq!(server.raw("NavigationService/Route", &request, Some("60S")).await.code(), Code::Ok);
}

#[tokio::test]
async fn the_largest_crowd_ends_at_its_deadline() {
    let server = Running::start(navigator_with(noise_scene(1000))).await;
    let agent = |id: u32| json!({"at": {"x": id % 64, "y": id / 64}, "goal": {"x": 999 - id % 64, "y": 999 - id / 64}, "maxSpeed": 9});
    let tick = json!({"scene": SCENE, "seconds": 10, "agents": Vec::from_iter((0..4096).map(agent))});
    let status = server
        .raw("NavigationService/Steer", &message::<SteerRequest>(tick).encode_to_vec(), Some("100m"))
        .await;
    assert_eq!(status.code(), Code::DeadlineExceeded, "{status}");
}

#[tokio::test]
async fn a_scene_is_put_read_rebuilt_listed_and_deleted() {
    let server = Running::start(Navigator::new()).await;
    let mut client = server.scenes();
    let named = json!({"scene": SCENE});

    let request = put_request(json!({"variants": {"default": {"mask": {"rows": [".#.", "#..", "##."]}}}}));
    let put = client.put_scene(request.clone()).await.unwrap().into_inner();
    assert_eq!((put.revision, put.variants["default"].islands), (1, 2));
    let stored = client.get_scene(message::<GetSceneRequest>(named.clone())).await.unwrap().into_inner();
    assert_eq!((stored.scene, stored.revision), (request.scene, 1));

    let stroke =
        json!({"scene": SCENE, "expected_revision": 1, "patch": {"add": {"paint": {"rows": [" ."]}}}});
    let rebuilt = client.rebuild_grid(message::<RebuildGridRequest>(stroke)).await.unwrap().into_inner();
    assert_eq!((rebuilt.revision, rebuilt.summary.unwrap().islands), (2, 1));
    let grid = client.get_grid(grid_request(SCENE, "")).await.unwrap().into_inner();
    assert_eq!((grid.walkable, grid.cell_size, grid.revision), (vec![0b0011_0111, 0b1], 10.0, 2));

    let listed = client.list_scenes(ListScenesRequest::default()).await.unwrap().into_inner().scenes;
    assert_eq!((listed.len(), listed[0].name.as_str(), listed[0].revision), (1, SCENE, 2));
    client.delete_scene(message::<DeleteSceneRequest>(named)).await.unwrap();
    assert_eq!(client.get_grid(grid_request(SCENE, "")).await.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn a_long_search_gives_the_same_answer_from_the_pool_or_stops_at_its_deadline() {
    let server = Running::start(Navigator::new()).await;
    // Larger than tonic's usual limit of 4 MiB.
    server.scenes().put_scene(put_request(noise_scene(2100))).await.unwrap();
    let request = route_request(SCENE, (0.5, 0.5), (2099.5, 2099.5));

    for timeout in ["1n", "500u", "3m"] {
        let status = server.raw("NavigationService/Route", &request.encode_to_vec(), Some(timeout)).await;
        assert_eq!(status.code(), Code::DeadlineExceeded, "{timeout}: {status}");
        assert_eq!(status.get_details_error_info().unwrap().reason, "DEADLINE_EXCEEDED");
    }
    assert_eq!(
        server.raw("NavigationService/Route", &request.encode_to_vec(), Some("1H")).await.code(),
        Code::Ok
    );
    let route = server.navigation().route(request.clone()).await.unwrap().into_inner();
    assert_eq!((route.outcome(), &route), (Outcome::Complete, &server.navigator.route(&request).unwrap()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_query_during_rebuilds_sees_one_whole_revision() {
    let floor = json!({"walkable": [rect(0., 0., 300., 300.)]});
    let walled = with(floor.clone(), json!({"blocked": [rect(150., 0., 1., 300.)]}));
    let server =
        Running::start(navigator_with(json!({"cell_size": 1, "variants": {"default": floor}}))).await;
    let (mut scenes, mut navigation) = (server.scenes(), server.navigation());
    let writer = tokio::spawn(async move {
        for area in [walled, floor].iter().cycle().take(100) {
            scenes
                .rebuild_grid(message::<RebuildGridRequest>(json!({"scene": SCENE, "area": area})))
                .await
                .unwrap();
        }
    });
    let mut revision = 0;
    while revision < 101 {
        let was_finished = writer.is_finished();
        let route =
            navigation.route(route_request(SCENE, (1.0, 1.0), (290.0, 9.0))).await.unwrap().into_inner();
        assert_eq!(
            route.outcome(),
            if route.revision % 2 == 1 { Outcome::Complete } else { Outcome::Partial }
        );
        assert!(route.revision >= revision && (route.revision == 101 || !was_finished));
        revision = route.revision;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn thousands_of_pipelined_calls_keep_their_connection() {
    let server = Running::start(examples()).await;
    let mut calls = JoinSet::new();
    for _ in 0..7000 {
        let mut client = server.navigation();
        calls.spawn(async move { client.nearest_legal(nearest_request("playground", (0.0, 0.0))).await });
    }
    for answer in calls.join_all().await {
        assert!(answer.unwrap().into_inner().snapped);
    }
}

#[tokio::test]
async fn health_serves_until_the_stop_which_ends_its_watchers() {
    let server = Running::start(Navigator::new()).await;
    let mut health = HealthClient::new(server.channel.clone());
    for service in ["", "footpath.v1.NavigationService", "footpath.v1.SceneService"] {
        let answer = health.check(HealthCheckRequest { service: service.into() }).await.unwrap();
        assert_eq!(answer.into_inner().status(), ServingStatus::Serving);
    }
    let mut watch = health.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);

    let address = server.address;
    server.stop().await;
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert_eq!(watch.message().await.unwrap(), None);
    assert!(tokio::net::TcpStream::connect(address).await.is_err());
}

#[tokio::test]
async fn reflection_lists_the_services_in_both_versions() {
    let server = Running::start(Navigator::new()).await;
    macro_rules! check {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::*;
            let message_request =
                Some(server_reflection_request::MessageRequest::ListServices(String::new()));
            let requests =
                tokio_stream::once(ServerReflectionRequest { message_request, ..Default::default() });
            let mut client = server_reflection_client::ServerReflectionClient::new(server.channel.clone());
            let answer = client.server_reflection_info(requests).await.unwrap().into_inner().message().await;
            let services =
                ["footpath.v1.NavigationService", "footpath.v1.SceneService", "grpc.health.v1.Health"];
            assert_mentions(format!("{answer:?}"), &services);
        }};
    }
    check!(v1);
    check!(v1alpha);
}
