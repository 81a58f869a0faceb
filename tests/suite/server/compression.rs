//! Requests that are compressed with gzip, and reflection over Connect.

use std::io::Write;

use flate2::write::GzEncoder;
use footpath::prost::Message;
use footpath::proto::*;
use serde_json::json;
use tonic::Code;
use tonic::codec::CompressionEncoding::Gzip;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::{ServerReflectionRequest, server_reflection_request::MessageRequest};

use crate::support::process::*;
use crate::support::web::{JSON, envelope, post};
use crate::support::*;

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

#[tokio::test]
async fn every_protocol_takes_gzip_within_the_size_limits() {
    let server = Serving::start("--max-scene-bytes 200000 --max-query-bytes 50000");
    let mut scenes = server.scenes().send_compressed(Gzip);
    scenes.put_scene(put_request(noise_scene(300))).await.unwrap();
    let huge = json!({"variants": {"default": {"mask": {"rows": vec![".".repeat(1000); 1000]}}}});
    assert_eq!(scenes.put_scene(put_request(huge)).await.unwrap_err().code(), Code::OutOfRange);
    let mut changes = scenes.watch_scenes(WatchScenesRequest::default()).await.unwrap().into_inner();
    assert_eq!(changes.message().await.unwrap().unwrap().scene, SCENE);
    HealthClient::new(server.channel())
        .send_compressed(Gzip)
        .check(HealthCheckRequest::default())
        .await
        .unwrap();

    let list = |spaces: usize| {
        let body = packed(format!("{{{}}}", " ".repeat(spaces)).as_bytes());
        post(&server.address, "SceneService/ListScenes", &[JSON, ("content-encoding", "gzip")], body)
    };
    assert_eq!(list(49_998).json()["scenes"][0]["name"], SCENE);
    assert_eq!(list(49_999).failure(), (400, "out_of_range".into()));
    let mut request = envelope(&packed(b"{}"));
    request[0] = 1;
    let headers = [("content-type", "application/connect+json"), ("connect-content-encoding", "gzip")];
    let (_, change) = post(&server.address, "SceneService/WatchScenes", &headers, request).envelope();
    assert_mentions(String::from_utf8(change).unwrap(), &[SCENE]);
}

#[test]
fn reflection_answers_over_connect_as_buf_curl_asks() {
    let server = Serving::start("");
    let request = ServerReflectionRequest {
        message_request: Some(MessageRequest::ListServices(String::new())),
        ..Default::default()
    };
    let (line, headers) = (
        "POST /grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
        [("content-type", "application/connect+proto")],
    );
    let mut reply = web::send(&server.address, line, &headers, envelope(&request.encode_to_vec()));
    assert_mentions(String::from_utf8_lossy(&reply.envelope().1), &["footpath.v1.SceneService"]);
    assert_eq!(reply.envelope(), (2, b"{}".to_vec()));
}
