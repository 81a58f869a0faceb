//! Overload, shutdown, metrics, logs and settings.

use footpath::proto::*;
use serde_json::{Value, json};
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::support::process::*;
use crate::support::server::{open_call, status_of};
use crate::support::*;

const LIST: &str = "footpath.v1.SceneService/ListScenes";

fn wait_for_metric(server: &Serving, line: &str) {
    eventually(|| server.get("/metrics").contains(&format!("{line}\n")).then_some(()));
}

#[tokio::test(flavor = "multi_thread")]
async fn past_the_queue_heavy_work_is_refused_while_other_callers_are_answered() {
    let server = Serving::start("scenes --threads 1 --max-queue 2 --metrics-listen 127.0.0.1:0");
    server.scenes().put_scene(put_request(noise_scene(500))).await.unwrap();
    let route = json!({"route": {"start": {}, "goal": {"x": 499, "y": 499}, "max_waypoints": 1}});
    let minutes_of_work: BatchRequest = message(json!({"scene": SCENE, "queries": vec![route; 4096]}));
    let (heavy_caller, mut calls) = (server.navigation(), tokio::task::JoinSet::new());
    for _ in 0..10 {
        let (mut client, request) = (heavy_caller.clone(), minutes_of_work.clone());
        calls.spawn(async move { client.batch(request).await });
    }
    // Two run, and two wait.
    for _ in 0..6 {
        assert_eq!(calls.join_next().await.unwrap().unwrap().unwrap_err().code(), Code::ResourceExhausted);
    }
    heavy_caller.clone().nearest_legal(nearest_request("playground", (0.0, 0.0))).await.unwrap();
    let long_route =
        server.navigation().route(route_request(SCENE, (0.5, 0.5), (499.5, 499.5))).await.unwrap();
    assert_eq!(long_route.into_inner().outcome(), Outcome::Complete);
    server.put("edited", 1).await.unwrap();
    wait_for_metric(&server, "footpath_queue_length{lane=\"long\"} 4");
    calls.shutdown().await;
    wait_for_metric(&server, "footpath_queue_length{lane=\"long\"} 0");
    wait_for_metric(&server, "footpath_calls_total{method=\"Batch\",code=\"CANCELLED\"} 4");
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_are_bounded_over_all_connections_but_health_is_answered() {
    let server = Serving::start("--max-calls 2 --metrics-listen 127.0.0.1:0");
    let unfinished =
        [open_call(&server.address, LIST, &[]).await, open_call(&server.address, LIST, &[]).await];
    wait_for_metric(&server, "footpath_calls_in_flight 2");
    assert_mentions(server.run("list", 1), &["ResourceExhausted"]);
    HealthClient::new(server.channel()).check(HealthCheckRequest::default()).await.unwrap();
    drop(unfinished);
    wait_for_metric(&server, "footpath_calls_in_flight 0");
    server.run("list", 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signal_turns_health_then_finishes_calls_and_ends_streams() {
    let server = Serving::start("--shutdown-delay 1h --metrics-listen 127.0.0.1:0");
    assert_mentions(server.get("/healthz"), &["200 OK"]);
    let mut health =
        HealthClient::new(server.channel()).watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(health.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    server.signal("TERM");
    assert_eq!(health.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert_mentions(server.get("/healthz"), &["503"]);
    server.put("still_taken", 1).await.unwrap();
    server.signal("TERM");
    server.ended();

    let server = Serving::start("--shutdown-grace 1h --metrics-listen 127.0.0.1:0");
    let mut watch = server.scenes().watch_scenes(WatchScenesRequest::default()).await.unwrap().into_inner();
    let (response, mut body) = open_call(&server.address, LIST, &[]).await;
    wait_for_metric(&server, "footpath_calls_in_flight 1");
    server.signal("TERM");
    assert_eq!(watch.message().await.unwrap_err().code(), Code::Unavailable);
    body.send_data(vec![0; 5].into(), true).unwrap();
    assert_eq!(status_of(response).await.code(), Code::Ok);
    server.ended();

    let server = Serving::start("--shutdown-grace 100ms --metrics-listen 127.0.0.1:0");
    let _never_finished = open_call(&server.address, LIST, &[]).await;
    wait_for_metric(&server, "footpath_calls_in_flight 1");
    server.signal("TERM");
    assert_mentions(server.ended(), &["stopping without them"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn metrics_count_what_happened_under_bounded_labels() {
    let server = Serving::start("scenes/island.toml --metrics-listen 127.0.0.1:0");
    server.run("route island 35,35 145,85 --profile jumper", 0);
    server.run("route made_up 0,0 0,0", 1);
    let queries = vec![json!({"route": {"start": {"x": 35, "y": 35}, "goal": {"x": 35, "y": 35}}}); 3];
    server
        .navigation()
        .batch(message::<BatchRequest>(json!({"scene": "island", "queries": queries})))
        .await
        .unwrap();
    let agents = json!([{"at": {"x": 35, "y": 35}, "goal": {"x": 45, "y": 35}}, {"at": {"x": 35, "y": 45}}]);
    server
        .navigation()
        .steer(message::<SteerRequest>(json!({"scene": "island", "seconds": 1, "agents": agents})))
        .await
        .unwrap();
    server.put("made_up", 1).await.unwrap();
    assert_eq!(
        status_of(open_call(&server.address, "made_up/made_up", &[]).await.0).await.code(),
        Code::Unimplemented
    );
    let metrics = server.get("/metrics");
    assert!(!metrics.contains("made_up"));
    assert_mentions(
        metrics,
        &[
            "footpath_calls_total{method=\"Route\",code=\"OK\"} 1\n",
            "footpath_calls_total{method=\"Route\",code=\"NOT_FOUND\"} 1\n",
            "footpath_calls_total{method=\"unknown\",code=\"UNIMPLEMENTED\"} 1\n",
            "footpath_call_seconds_count{method=\"Route\"} 2\n",
            "footpath_routes_total{outcome=\"partial\"} 1\n",
            "footpath_routes_total{outcome=\"complete\"} 3\n",
            "footpath_batched_queries_total 3\n",
            "footpath_agent_steps_total 2\n",
            "footpath_agent_routes_total 1\n",
            "footpath_cache_misses_total 1\n",
            "footpath_scenes 2\n",
            "footpath_store_up 1\n",
            "footpath_store_write_seconds_count 2\n",
        ],
    );
}

#[test]
fn with_json_logs_every_line_is_an_object() {
    let server = Serving::start("scenes --log-format json --log-level debug");
    server.run("drop nowhere 0,0", 1);
    server.signal("TERM");
    let said = server.ended() + &run("serve --store memory --log-format json missing.toml", 1);
    let lines: Vec<Value> = said.lines().map(|line| line.parse().unwrap()).collect();
    let call = lines.iter().rfind(|line| line["message"] == "answered").unwrap();
    assert_eq!(
        [&call["code"], &call["span"]["method"]],
        ["NotFound", "/footpath.v1.NavigationService/DropTarget"]
    );
    assert_mentions(lines.last().unwrap(), &["ERROR", "missing.toml"]);
}

#[test]
fn every_flag_of_serve_is_a_variable_too() {
    let help = output(command("serve --help").env("FOOTPATH_STORE", "postgres://me:secret@db"), 0);
    let flags: Vec<&str> =
        help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next()).collect();
    assert!(flags.len() >= 38 && !help.contains("secret"), "{help}");
    for flag in flags {
        assert_mentions(&help, &[&format!("[env: FOOTPATH_{}]", flag.to_uppercase().replace('-', "_"))]);
    }
    let variables =
        [("FOOTPATH_PATHS", "scenes/island.toml:scenes/pool.toml"), ("FOOTPATH_MAX_CELLS", "1000")];
    assert_mentions(output(serve_in(".", "--store memory").envs(variables), 1), &["pool.toml", "max_cells"]);
    let mut serve = serve_in(".", "--store memory --max-cells 9000 --listen 0.0.0.0:0");
    Serving::of(serve.envs(variables).env("FOOTPATH_ALLOW_OPEN_WRITES", "1")).run("delete island", 0);
}
