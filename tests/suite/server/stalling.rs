//! Clients, logs and connections that stand still hold up nobody else.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use footpath::prost::Message;
use footpath::proto::*;
use serde_json::json;
use tonic::Code;

use crate::support::process::*;
use crate::support::server::{open_call, status_of};
use crate::support::web::{JSON, envelope, post};
use crate::support::*;

const LIST: &str = "SceneService/ListScenes";

#[tokio::test]
async fn a_sender_is_dropped_when_it_stalls_and_not_when_it_is_slow() {
    let server = Serving::start("--stall-timeout 1s");
    let (stalled, mut body) = open_call(&server.address, "footpath.v1.SceneService/PutScene", &[]).await;
    body.send_data(envelope(&[0; 40_000])[..30_000].to_vec().into(), false).unwrap();
    let mut plain = TcpStream::connect(&server.address).unwrap();
    let head = format!(
        "POST /footpath.v1.{LIST} HTTP/1.1\r\nhost: {}\r\ncontent-type: application/json",
        server.address
    );
    write!(plain, "{head}\r\ncontent-length: 9\r\n\r\n{{").unwrap();

    let (slow, mut slow_body) = open_call(&server.address, "footpath.v1.SceneService/PutScene", &[]).await;
    for chunk in envelope(&small_scene("a", 1).encode_to_vec()).chunks(3) {
        slow_body.send_data(chunk.to_vec().into(), false).unwrap();
        tokio::time::sleep(Duration::from_millis(120)).await;
    }
    slow_body.send_data(Default::default(), true).unwrap();
    assert_eq!(status_of(slow).await.code(), Code::Ok);
    assert_mentions(status_of(stalled).await, &["no more of the request"]);
    assert_mentions(std::io::read_to_string(plain).unwrap(), &["504", "--stall-timeout"]);
}

#[tokio::test]
async fn a_reader_that_stalls_loses_its_answer() {
    let server = Serving::start("--stall-timeout 300ms");
    server.scenes().put_scene(put_request(noise_scene(700))).await.unwrap();
    let ask = async || {
        let (response, mut body) = open_call(&server.address, "footpath.v1.SceneService/GetScene", &[]).await;
        body.send_data(envelope(&GetSceneRequest { scene: SCENE.into() }.encode_to_vec()).into(), true)
            .unwrap();
        (response, body)
    };
    let mut unread = ask().await.0.await.unwrap().into_body();
    tokio::time::sleep(Duration::from_secs(1)).await;
    let mut ending = None;
    while let Some(data) = unread.data().await.filter(|_| ending.is_none()) {
        ending = data.map(|data| unread.flow_control().release_capacity(data.len())).err();
    }
    assert!(ending.is_some_and(|error| error.is_reset()));
    assert_eq!(status_of(ask().await.0).await.code(), Code::Ok);
}

#[test]
fn a_refused_upload_hears_why() {
    let server =
        Serving::of(serve_in(".", "--store memory").env("FOOTPATH_WRITE_TOKEN", "a-long-enough-token"));
    let upload = vec![b' '; 16 << 20];
    assert_eq!(post(&server.address, "SceneService/PutScene", &[JSON], &upload).status, 401);
    assert_eq!(post(&server.address, LIST, &[JSON], &upload).failure(), (400, "out_of_range".into()));
}

#[test]
fn a_log_that_nobody_reads_holds_up_neither_calls_nor_the_stop() {
    let mut serve = serve_in(".", "--store memory --log-level debug");
    let mut child = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let address =
        lines.find_map(|line| Some(line.unwrap().strip_prefix("Listening on ")?.to_owned())).unwrap();
    // Each call logs its path, so these are far more than a pipe holds.
    for _ in 0..100 {
        assert_eq!(post(&address, &"x".repeat(4000), &[JSON], "{}").status, 501);
    }
    send_signal("TERM", child.id());
    assert!(eventually(|| child.try_wait().unwrap()).success());
}

#[test]
fn a_files_name_cannot_forge_a_line_of_the_log() {
    let folder = tempfile::tempdir().unwrap();
    let server = Serving::of(&mut serve_in(&folder, "--store memory ."));
    std::fs::write(folder.path().join("a\nERROR forged\x1b[2J.toml"), "variants = 1").unwrap();
    server.wait_for("a\\nERROR forged");
    assert!(!server.said().contains('\x1b'));
}

#[test]
fn an_idle_connection_does_not_delay_the_stop() {
    let server = Serving::start("--shutdown-grace 1h");
    // The HTTP/2 client sends its preface and its settings, and then never answers.
    let openings: [&[u8]; 3] =
        [b"", b"POST / HTTP/1.1\r\n", b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0"];
    let mut idle = openings.map(|opening| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        stream.write_all(opening).unwrap();
        stream
    });
    idle[2].read_exact(&mut [0; 9]).unwrap();
    assert_eq!(post(&server.address, LIST, &[JSON], json!({}).to_string()).status, 200);
    server.signal("TERM");
    eventually(|| server.has_ended().then_some(()));
    server.ended();
}
