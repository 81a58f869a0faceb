//! JSON, Connect and gRPC-Web, beside gRPC.

use std::collections::BTreeSet;
use std::fmt::Debug;

use base64::prelude::*;
use footpath::prost::Message;
use footpath::proto::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::support::process::Serving;
use crate::support::web::{JSON, envelope, post, send};
use crate::support::*;

const GRPC_WEB: (&str, &str) = ("content-type", "application/grpc-web+proto");
const JSON_STREAM: (&str, &str) = ("content-type", "application/connect+json");
const ROUTE: &str = "NavigationService/Route";
const WATCH: &str = "SceneService/WatchScenes";

/// The code, the message and the reason.
type Refusal = (Code, String, String);

fn refusal_of(status: &Status) -> Refusal {
    (status.code(), status.message().to_owned(), status.get_details_error_info().unwrap().reason)
}

/// By the tables of the Connect protocol.
fn connect_refusal(status: u16, body: &Value) -> Refusal {
    let code = match (status, body["code"].as_str().unwrap()) {
        (400, "invalid_argument") => Code::InvalidArgument,
        (400, "failed_precondition") => Code::FailedPrecondition,
        (404, "not_found") => Code::NotFound,
        (409, "aborted") => Code::Aborted,
        other => panic!("{other:?}"),
    };
    let detail = &body["details"][0];
    let encoded = BASE64_STANDARD_NO_PAD.decode(detail["value"].as_str().unwrap()).unwrap();
    let reason = tonic_types::pb::ErrorInfo::decode(&*encoded).unwrap().reason;
    assert_eq!(
        (&detail["type"], &detail["debug"]["reason"]),
        (&json!("google.rpc.ErrorInfo"), &json!(reason))
    );
    (code, body["message"].as_str().unwrap().to_owned(), reason)
}

/// A server for each protocol, so that a write meets the same state in each.
struct Peers {
    servers: [Serving; 4],
    /// Each method, and whether it succeeded.
    seen: BTreeSet<(String, bool)>,
}

impl Peers {
    async fn agree<Q, A>(&mut self, method: &str, requests: &[Value])
    where
        Q: Message + DeserializeOwned + Clone + 'static,
        A: Message + DeserializeOwned + Default + PartialEq + Debug + 'static,
    {
        let [grpc, by_json, by_proto, by_web] = &self.servers;
        for request in requests {
            let (typed, mut client): (Q, _) =
                (message(request.clone()), tonic::client::Grpc::new(grpc.channel()));
            client.ready().await.unwrap();
            let (path, codec) =
                (format!("/footpath.v1.{method}"), tonic_prost::ProstCodec::<Q, A>::default());
            let expected =
                client.unary(tonic::Request::new(typed.clone()), path.parse().unwrap(), codec).await;
            let expected = expected.map(tonic::Response::into_inner).map_err(|status| refusal_of(&status));

            let reply = post(&by_json.address, method, &[JSON], request.to_string());
            let (status, body) = (reply.status, reply.json());
            let answer = if status == 200 { Ok(message(body)) } else { Err(connect_refusal(status, &body)) };
            assert_eq!(answer, expected, "JSON {method}");

            let reply = post(
                &by_proto.address,
                method,
                &[("content-type", "application/proto")],
                typed.encode_to_vec(),
            );
            let answer = match reply.status {
                200 => Ok(A::decode(&*reply.bytes()).unwrap()),
                status => Err(connect_refusal(status, &reply.json())),
            };
            assert_eq!(answer, expected, "Connect {method}");

            let mut reply = post(&by_web.address, method, &[GRPC_WEB], envelope(&typed.encode_to_vec()));
            let headers = ["grpc-status", "grpc-message", "grpc-status-details-bin"].into_iter();
            let headers = headers
                .filter_map(|name| Some((name.parse().unwrap(), reply.header(name)?.parse().unwrap())));
            let answer = match Status::from_header_map(&headers.collect()) {
                Some(status) => Err(refusal_of(&status)),
                None => Ok(A::decode(&*reply.envelope().1).unwrap()),
            };
            assert!(answer.is_err() || reply.envelope() == (0x80, b"grpc-status:0\r\n".into()));
            assert_eq!(answer, expected, "gRPC-Web {method}");
            self.seen.insert((method.split_once('/').unwrap().1.to_owned(), expected.is_ok()));
        }
    }
}

#[tokio::test]
async fn every_unary_call_answers_and_fails_alike_in_every_protocol() {
    let mut peers = Peers { servers: [(); 4].map(|()| Serving::start("scenes")), seen: BTreeSet::new() };
    let (here, there) = (json!({"x": 150.1, "y": 400}), json!({"x": 700, "y": 1.0 / 3.0}));
    let blocked = json!({"world": {"obstacles": [rect(0.0, 0.0, 800.0, 600.0)]}});
    let variations = |request: Value| {
        let changes =
            [json!({}), json!({"scene": "room"}), json!({"scene": "courtyard"}), json!({"scene": "é"})];
        let faults =
            [json!({"world": {"flags": ["x"]}}), json!({"world": {"obstacles": [{}]}}), blocked.clone()];
        let request = with(request, json!({"scene": "playground"}));
        changes.into_iter().chain(faults).map(|change| with(request.clone(), change)).collect::<Vec<_>>()
    };
    let (route, point) =
        (json!({"start": here, "goal": there, "smoothing": "SMOOTHING_TAUT"}), json!({"point": there}));
    let (segment, path) = (json!({"start": here, "target": there}), json!({"waypoints": [here, there]}));
    let batch = json!({"queries": [{"route": route}, {"dropTarget": point}, {"raycast": {}}]});
    let layers = json!({"withTerrain": true, "with_islands": true, "withLinks": true});
    peers.agree::<RouteRequest, RouteResponse>(ROUTE, &variations(route)).await;
    peers
        .agree::<NearestLegalRequest, NearestLegalResponse>(
            "NavigationService/NearestLegal",
            &variations(point.clone()),
        )
        .await;
    peers
        .agree::<DropTargetRequest, DropTargetResponse>(
            "NavigationService/DropTarget",
            &variations(with(point, json!({"reachableFrom": here}))),
        )
        .await;
    peers
        .agree::<RaycastRequest, RaycastResponse>("NavigationService/Raycast", &variations(segment.clone()))
        .await;
    peers
        .agree::<MoveAlongRequest, MoveAlongResponse>("NavigationService/MoveAlong", &variations(segment))
        .await;
    peers
        .agree::<CheckPathRequest, CheckPathResponse>("NavigationService/CheckPath", &variations(path))
        .await;
    let flood = json!({"sources": [{"x": 150, "y": 400}], "probes": [{"x": 170, "y": 420}], "maxCost": 50, "withCells": true});
    peers.agree::<FloodRequest, FloodResponse>("NavigationService/Flood", &variations(flood)).await;
    let pick = json!({"count": 3, "seed": "18446744073709551615"});
    peers
        .agree::<PickPointsRequest, PickPointsResponse>("NavigationService/PickPoints", &variations(pick))
        .await;
    let steer =
        json!({"seconds": 0.1, "agents": [{"at": here, "goal": there, "maxSpeed": 90, "memo": "AAEC"}]});
    peers.agree::<SteerRequest, SteerResponse>("NavigationService/Steer", &variations(steer)).await;
    peers.agree::<BatchRequest, BatchResponse>("NavigationService/Batch", &variations(batch)).await;
    peers.agree::<GetGridRequest, GetGridResponse>("SceneService/GetGrid", &variations(layers)).await;

    let twice = |request: Value| [request.clone(), request];
    let put = json!({"scene": with(noise_scene(200), json!({"name": "new"})), "expectedRevision": 0});
    let rebuild = json!({"scene": "new", "patch": {"add": {"blocked": [rect(0.0, 0.0, 9.0, 9.0)]}}, "expected_revision": 1});
    peers.agree::<PutSceneRequest, PutSceneResponse>("SceneService/PutScene", &twice(put)).await;
    peers.agree::<RebuildGridRequest, RebuildGridResponse>("SceneService/RebuildGrid", &twice(rebuild)).await;
    peers
        .agree::<GetSceneRequest, GetSceneResponse>(
            "SceneService/GetScene",
            &[json!({"scene": "new"}), json!({})],
        )
        .await;
    peers
        .agree::<DeleteSceneRequest, DeleteSceneResponse>(
            "SceneService/DeleteScene",
            &twice(json!({"scene": "pool"})),
        )
        .await;
    peers
        .agree::<ListScenesRequest, ListScenesResponse>(
            "SceneService/ListScenes",
            &[json!({}), json!({"pageSize": 1001})],
        )
        .await;

    let contract = ["navigation", "scene"]
        .map(|name| std::fs::read_to_string(format!("proto/footpath/v1/{name}_service.proto")).unwrap());
    let unary = contract.iter().flat_map(|text| text.lines()).filter(|line| !line.contains("(stream "));
    let names = unary.filter_map(|line| Some(line.strip_prefix("  rpc ")?.split_once('(')?.0));
    assert_eq!(
        peers.seen,
        names.flat_map(|name| [(name.to_owned(), false), (name.to_owned(), true)]).collect()
    );
}

#[test]
fn json_is_read_as_the_mapping_allows_and_written_with_zero_values() {
    let server = Serving::start("scenes");
    let request =
        "\u{feff}{\"scene\": \"playground\", \"variant\": null, \"start\": {\"x\": \"150\", \"y\": 4e2},
        \"goal\": {\"x\": 700.0, \"y\": 400}, \"max_waypoints\": 1.0, \"snap\": 1, \"ignore\": null}";
    let reply = post(&server.address, ROUTE, &[("content-type", "Application/JSON; charset=utf-8")], request);
    assert!(reply.header("server-timing").unwrap().starts_with("call;dur="));
    let route = reply.json();
    assert_eq!(
        route["waypoints"][0],
        json!({"x": 150.0, "y": 400.0, "z": 0.0, "movement": "MOVEMENT_WALK", "link": ""})
    );
    assert_eq!((&route["truncated"], &route["startSnapped"]), (&json!(true), &json!(false)));
    assert_eq!(post(&server.address, "SceneService/ListScenes", &[JSON], "").status, 200);

    let deep = "[".repeat(10_000);
    for (request, parts) in [
        (&br#"{"scene": "pool", "gaol": {}}"#[..], &["gaol", "`goal`"][..]),
        (br#"{"start": {"x": true}}"#, &["start.x", "expected a number"]),
        (br#"{"maxWaypoints": 1.5}"#, &["maxWaypoints", "whole number"]),
        (br#"{"smoothing": "tight"}"#, &["tight", "taut"]),
        (br#"{"scene": "a", "scene": "b"}"#, &["duplicate", "scene"]),
        (br#"{"scene": "pool", "start": {"x": "NaN"}}"#, &["start.x", "finite"]),
        (br#"{"scene": "pool"} x"#, &["not valid JSON"]),
        (br#"{"scene": "pool\"#, &["not valid JSON"]),
        (br#"{"scene": "pool", "variant": null,}"#, &["not valid JSON"]),
        (br#"{"scene": "pool", "\q": null}"#, &["not valid JSON"]),
        (br#"{"ignore": ["a": null, "b"]}"#, &["not valid JSON"]),
        (br#"{"maxWaypoints": 1.0.0}"#, &["not valid JSON"]),
        (b"{\"scene\": \"\xff\"}", &["UTF-8"]),
        (deep.as_bytes(), &["recursion"]),
    ] {
        let reply = post(&server.address, ROUTE, &[JSON], request);
        assert_eq!(reply.status, 400);
        assert_mentions(&reply.json()["message"], parts);
    }
}

#[test]
fn the_items_of_a_json_request_are_counted_before_it_is_read() {
    let server = Serving::start("scenes");
    // A query may hold one item for every 16 bytes of 1 MiB. The unknown field shows whether reading began.
    let message = |strings: usize| {
        let request = format!("{{\"gaol\": 1, \"ignore\": {}}}", json!(vec![""; strings]));
        post(&server.address, ROUTE, &[JSON], request).json()["message"].take()
    };
    assert_mentions(message(65_536), &["unknown field `gaol`"]);
    assert_mentions(message(65_537), &["items", "65536"]);
}

#[test]
fn every_page_and_script_of_the_inspector_is_served() {
    let server = Serving::start("scenes");
    for entry in std::fs::read_dir("inspector").unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let reply = send(&server.address, &format!("GET /{name}"), &[], "");
        let content_type = match name.rsplit('.').next().filter(|_| !name.starts_with('.')) {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => {
                assert_eq!(reply.status, 404, "{name}");
                continue;
            }
        };
        assert_eq!((reply.status, reply.header("content-type")), (200, Some(content_type)), "{name}");
        assert_eq!(reply.bytes(), std::fs::read(entry.path()).unwrap(), "{name}");
    }
}

#[test]
fn what_is_no_call_is_told_what_would_be() {
    let server = Serving::start("scenes");
    let (gzip, route) = (("content-encoding", "gzip"), format!("POST /footpath.v1.{ROUTE}"));
    for (line, headers, status, advice) in [
        (
            &*route,
            &[("content-type", "application/x-www-form-urlencoded")][..],
            415,
            "content-type: application/json",
        ),
        (&route, &[], 415, "content-type: application/json"),
        (&route, &[("content-type", "application/grpc")], 415, "HTTP/2"),
        (&route, &[JSON, gzip], 400, "gzip is damaged"),
        (&route, &[JSON, ("content-encoding", "br")], 501, "gzip or identity"),
        (&route, &[JSON, ("connect-timeout-ms", "1s")], 400, "connect-timeout-ms"),
        (&route.replace("POST", "GET"), &[], 405, "POST"),
        (&route.replace("Route", "Rout"), &[JSON], 501, "no method"),
        (&format!("POST /footpath.v1.{WATCH}"), &[JSON], 501, "application/connect+json"),
        ("GET /../Cargo.toml", &[], 404, "inspector"),
    ] {
        let reply = send(&server.address, line, headers, "{}");
        assert_eq!(reply.status, status, "{line} {headers:?}");
        assert_mentions(String::from_utf8(reply.bytes()).unwrap(), &[advice]);
    }
}

#[test]
fn json_meets_the_same_tokens_limits_deadlines_and_metrics() {
    let mut serve =
        process::serve_in(".", "--store memory --max-query-bytes 200000 --metrics-listen 127.0.0.1:0 scenes");
    let server = Serving::of(serve.env("FOOTPATH_READ_TOKEN", "r").env("FOOTPATH_WRITE_TOKEN", "w"));
    let (reader, writer) = (("authorization", "Bearer r"), ("authorization", "Bearer w"));
    let (delete, pool) = ("SceneService/DeleteScene", r#"{"scene": "pool"}"#.to_owned());
    let waiting = json!({"scene": "pool", "world": {"minRevision": 9}}).to_string();
    let crowded = json!({"world": {"obstacles": vec![json!({}); 20_000]}}).to_string();
    for (method, headers, request, expected) in [
        (ROUTE, &[JSON][..], &pool, (401, "UNAUTHENTICATED")),
        (delete, &[JSON, reader], &pool, (403, "READ_ONLY_TOKEN")),
        (
            "SceneService/GetGrid",
            &[JSON, reader, ("connect-timeout-ms", "30")],
            &waiting,
            (504, "DEADLINE_EXCEEDED"),
        ),
        (ROUTE, &[JSON, reader], &" ".repeat(200_001), (400, "out_of_range")),
        (ROUTE, &[JSON, reader], &crowded, (400, "LIMIT_EXCEEDED")),
        (delete, &[JSON, writer], &pool, (200, "")),
    ] {
        assert_eq!(
            post(&server.address, method, headers, request).failure(),
            (expected.0, expected.1.to_owned())
        );
    }
    assert_eq!(post(&server.address, ROUTE, &[GRPC_WEB], envelope(b"")).header("grpc-status"), Some("16"));
    assert_mentions(
        String::from_utf8(post(&server.address, WATCH, &[JSON_STREAM], envelope(b"{}")).envelope().1)
            .unwrap(),
        &["unauthenticated"],
    );
    let counts = [
        r#""Route",code="UNAUTHENTICATED"} 2"#,
        r#""GetGrid",code="DEADLINE_EXCEEDED"} 1"#,
        r#""DeleteScene",code="OK"} 1"#,
    ];
    assert_mentions(server.get("/metrics"), &counts);
    assert_eq!(send(&server.address, "GET /", &[], "").status, 200);
}

#[cfg(unix)]
#[test]
fn changes_stream_over_grpc_web_and_connect_until_the_server_stops() {
    let server = Serving::start("scenes");
    let request = WatchScenesRequest { scenes: vec!["pool".into()] }.encode_to_vec();
    let mut web = post(&server.address, WATCH, &[GRPC_WEB], envelope(&request));
    let mut connect = post(&server.address, WATCH, &[JSON_STREAM], envelope(br#"{"scenes": ["pool"]}"#));
    let text = [("content-type", "application/grpc-web-text"), ("accept", "application/grpc-web-text")];
    let in_text = post(&server.address, WATCH, &text, BASE64_STANDARD.encode(envelope(&request)));
    assert_eq!(
        (in_text.header("content-type"), in_text.header("grpc-status")),
        (Some("application/grpc-web-text+proto"), None)
    );
    for deleted in [false, true] {
        let expected = json!({"scene": "pool", "revision": 1, "deleted": deleted});
        assert_eq!(json!(WatchScenesResponse::decode(&*web.envelope().1).unwrap()), expected);
        assert_eq!(serde_json::from_slice::<Value>(&connect.envelope().1).unwrap(), expected);
        post(&server.address, "SceneService/DeleteScene", &[JSON], r#"{"scene": "pool"}"#);
    }
    server.signal("TERM");
    for (reply, last_flags, ending) in
        [(&mut web, 0x80, "grpc-status:14"), (&mut connect, 2, r#""code":"unavailable""#)]
    {
        let (flags, last) = reply.envelope();
        assert_eq!(flags, last_flags);
        assert_mentions(String::from_utf8(last).unwrap(), &[ending]);
    }
    assert!(!server.ended().contains("still open"));
}
