//! Which web pages and host names the server trusts.

use std::net::TcpStream;

use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::support::assert_mentions;
use crate::support::certificates::write_certificates;
use crate::support::process::{Serving, output, serve_in};
use crate::support::server::{open_call, status_of};
use crate::support::web::{JSON, envelope, exchange, post, send};

const LIST: &str = "SceneService/ListScenes";

fn is_taken(server: &Serving, host: &str, origin: &str) -> bool {
    let given = [("host", host), ("origin", origin)].into_iter().filter(|(_, value)| !value.is_empty());
    let with = |content_type| given.clone().chain([("content-type", content_type)]).collect::<Vec<_>>();
    let (status, reason) = post(&server.address, LIST, &with(JSON.1), "{}").failure();
    assert!(status == 200 || (status, &*reason) == (403, "ORIGIN_NOT_ALLOWED"), "{status} {reason}");
    let by_grpc_web = post(&server.address, LIST, &with("application/grpc-web"), envelope(b""));
    assert_eq!(by_grpc_web.header("grpc-status"), (status == 403).then_some("7"));
    status == 200
}

#[test]
fn a_page_is_trusted_if_it_is_listed_or_is_the_servers_own() {
    let server = Serving::start("--allow-origin HTTPS://Game.test:443/,http://tool.test:3000");
    for (host, origin, expected) in [
        ("127.0.0.1:1", "", true),
        ("LOCALHOST:1", "http://localhost:1", true),
        ("[::1]:1", "http://[::1]:1", true),
        ("127.0.0.1:1", "https://game.test", true),
        ("tool.test", "", true),
        ("localhost:1", "http://localhost:2", false),
        ("127.0.0.1:1", "http://game.test", false),
        ("127.0.0.1:1", "https://game.test.other.test", false),
        ("127.0.0.1:1", "null", false),
        ("other.test:1", "http://other.test:1", false),
        ("other.test:1", "", false),
        ("localhost.other.test", "", false),
        ("127.0.0.1.other.test", "", false),
        ("other.test@localhost", "", false),
    ] {
        assert_eq!(is_taken(&server, host, origin), expected, "{host} {origin}");
    }
    let everywhere = Serving::start("--listen 0.0.0.0:0");
    assert!(is_taken(&everywhere, "footpath:50051", ""));
    assert!(!is_taken(&everywhere, "footpath:50051", "http://footpath:50051"));

    let preflight = |origin| {
        let headers = [("origin", origin), ("access-control-request-headers", "authorization,content-type")];
        let reply = send(&server.address, &format!("OPTIONS /footpath.v1.{LIST}"), &headers, "");
        let allowed = ["origin", "headers"]
            .map(|name| reply.header(&format!("access-control-allow-{name}")).unwrap_or("none"));
        format!("{} {}", reply.status, allowed.join(" "))
    };
    assert_eq!(preflight("https://game.test"), "204 https://game.test authorization,content-type");
    assert_eq!(preflight("https://other.test"), "403 none none");
}

#[tokio::test]
async fn grpc_is_taken_under_any_name_but_not_from_a_page() {
    let server = Serving::start("");
    let (response, mut body) =
        open_call(&server.address, &format!("footpath.v1.{LIST}"), &[("host", "proxy.test")]).await;
    body.send_data(envelope(b"").into(), true).unwrap();
    assert_eq!(status_of(response).await.code(), tonic::Code::Ok);
    let (response, _body) =
        open_call(&server.address, &format!("footpath.v1.{LIST}"), &[("origin", "https://a.test")]).await;
    assert_eq!(response.await.unwrap().status(), 415);
}

#[test]
fn every_origin_may_be_allowed_only_when_writes_need_a_token() {
    let serve = |origin: &str| serve_in(".", &format!("--store memory --allow-origin {origin}"));
    assert_mentions(output(&mut serve("*"), 1), &["--allow-origin", "write token"]);
    for malformed in ["game.test", "https://game.test/play", "https://*.game.test", "http://a.test:x", "null"]
    {
        assert_mentions(output(&mut serve(malformed), 1), &[malformed, "is no origin"]);
    }
    let server = Serving::of(serve("*").env("FOOTPATH_WRITE_TOKEN", "w"));
    assert!(is_taken(&server, "a.test", "null") && is_taken(&server, "a.test", ""));
}

#[test]
fn tls_takes_http_1_and_proves_the_servers_own_name() {
    let folder = tempfile::tempdir().unwrap();
    write_certificates(folder.path());
    let server =
        Serving::of(&mut serve_in(&folder, "--store memory --tls-cert server.pem --tls-key server.key"));
    server.wait_for("Inspector at https://");
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(folder.path().join("ca.pem")).unwrap()).unwrap();
    #[allow(deprecated)]
    let mut config = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".into()];
    let _silent = TcpStream::connect(&server.address).unwrap();
    let connection = rustls::ClientConnection::new(config.into(), "localhost".try_into().unwrap()).unwrap();
    let stream = rustls::StreamOwned::new(connection, TcpStream::connect(&server.address).unwrap());
    let headers = [JSON, ("host", "nav.test"), ("origin", "https://nav.test")];
    assert_eq!(exchange(stream, &format!("POST /footpath.v1.{LIST}"), &headers, b"{}").status, 200);
}
