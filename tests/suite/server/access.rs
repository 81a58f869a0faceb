//! Tokens and TLS.

use std::fs;

use tonic::Code;

use crate::support::certificates::write_certificates;
use crate::support::process::*;
use crate::support::server::{open_call, status_of};
use crate::support::*;

const WRITES: [&str; 3] = ["RebuildGrid", "PutScene", "DeleteScene"];

/// From the contract, so that a new RPC cannot be forgotten here.
fn every_rpc() -> Vec<String> {
    let mut paths = vec!["grpc.reflection.v1.ServerReflection/ServerReflectionInfo".to_owned()];
    paths.push(paths[0].replace("v1", "v1alpha"));
    for (file, service) in [("navigation", "NavigationService"), ("scene", "SceneService")] {
        let text = fs::read_to_string(format!("proto/footpath/v1/{file}_service.proto")).unwrap();
        let names = text.lines().filter_map(|line| line.trim().strip_prefix("rpc ")?.split('(').next());
        paths.extend(names.map(|name| format!("footpath.v1.{service}/{name}")));
    }
    assert!(paths.len() >= 16);
    paths
}

/// A call that should be refused sends no body, so its refusal cannot have waited for one.
async fn assert_admission(server: &Serving, path: &str, authorization: Option<&str>, refusal: Option<Code>) {
    let headers: Vec<_> = authorization.map(|value| ("authorization", value)).into_iter().collect();
    let (response, mut body) = open_call(&server.address, path, &headers).await;
    if refusal.is_some() {
        return assert_eq!(Some(status_of(response).await.code()), refusal, "{path} with {authorization:?}");
    }
    body.send_data(vec![0; 5].into(), true).unwrap();
    let code = tonic::Status::from_header_map(response.await.unwrap().headers()).map(|status| status.code());
    assert!(
        !matches!(code, Some(Code::Unauthenticated | Code::PermissionDenied | Code::Unimplemented)),
        "{path} with {authorization:?}"
    );
}

#[tokio::test]
async fn every_rpc_refuses_a_missing_or_wrong_token_where_one_is_set() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tokens"), "\u{feff}w-secret-old\r\n\r\nw-secret\r\n#gone").unwrap();
    let (unknown, denied) = (Some(Code::Unauthenticated), Some(Code::PermissionDenied));
    // The refusals of a stranger's read and write, and of a reader's write.
    for (arguments, has_read_token, refusals) in [
        ("--write-token-file tokens", true, [unknown, unknown, denied]),
        ("--write-token-file tokens --listen 0.0.0.0:0", false, [None, unknown, unknown]),
        ("", true, [unknown, unknown, denied]),
        ("--allow-open-writes", true, [unknown, unknown, None]),
        ("", false, [None; 3]),
        ("--listen 0.0.0.0:0", false, [None, denied, denied]),
        ("--listen 0.0.0.0:0 --allow-open-writes", false, [None; 3]),
    ] {
        let mut serve = serve_in(&folder, &format!("--store memory --log-level trace {arguments}"));
        let server = Serving::of(serve.envs(has_read_token.then_some(("FOOTPATH_READ_TOKEN", "r-secret"))));
        for path in every_rpc() {
            let writes = WRITES.iter().any(|name| path.ends_with(name));
            for stranger in [
                None,
                Some("Bearer w-secre"),
                Some("Bearer w-secret2"),
                Some("Bearer "),
                Some("Bearer #gone"),
                Some("Basic  w-secret"),
            ] {
                assert_admission(&server, &path, stranger, refusals[usize::from(writes)]).await;
            }
            assert_admission(&server, &path, Some("Bearer r-secret"), refusals[2].filter(|_| writes)).await;
            for writer in
                ["Bearer w-secret", "bearer w-secret-old"].iter().filter(|_| arguments.contains("tokens"))
            {
                assert_admission(&server, &path, Some(writer), None).await;
            }
        }
        assert_admission(&server, "grpc.health.v1.Health/Check", None, None).await;
        assert!(!server.said().contains("-secre"));
    }
}

#[test]
fn a_token_that_cannot_work_stops_the_start() {
    for (token, arguments, cause) in [
        ("", "", "FOOTPATH_WRITE_TOKEN holds no token"),
        ("my secret", "", "without spaces"),
        ("secret", "--allow-open-writes", "contradict"),
        ("secret", "--read-token-file none.txt", "cannot read none.txt"),
    ] {
        let said = output(serve_in(".", arguments).env("FOOTPATH_WRITE_TOKEN", token), 1);
        assert!(said.contains(cause) && !said.contains("secret"), "{said}");
    }
}

#[test]
fn the_client_commands_do_tls_certificates_and_tokens() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    [&folder, &elsewhere].iter().for_each(|folder| write_certificates(folder.path()));
    save_scene(&folder, "town", 1);
    fs::write(folder.path().join("token"), "secret\n").unwrap();
    let tls = "--store memory --tls-cert server.pem --tls-key server.key --write-token-file token";
    let (plain, mutual) = (
        Serving::of(&mut serve_in(&folder, tls)),
        Serving::of(&mut serve_in(&folder, &format!("{tls} --tls-client-ca ca.pem"))),
    );
    let ask = |server: &Serving, arguments: &str, exit_code| {
        let address = server.address.replace("127.0.0.1", "localhost");
        output(
            command(&arguments.replace("ADDR", &address))
                .current_dir(&folder)
                .env("FOOTPATH_SERVER", &address),
            exit_code,
        )
    };
    let (other, identity) =
        (elsewhere.path().display(), "--ca-cert ca.pem --client-cert client.pem --client-key client.key");
    for verb in [
        "push town.toml",
        "list",
        "pull town",
        "route town 0,0 2,0",
        "nearest town 0,0",
        "drop town 0,0",
        "delete town",
    ] {
        ask(&plain, &format!("{verb} --ca-cert ca.pem --token-file token"), 0);
        ask(&mutual, &format!("{verb} {identity} --token-file token"), 0);
    }
    for (server, arguments, cause) in [
        (&plain, "push town.toml --ca-cert ca.pem", "FOOTPATH_TOKEN"),
        (&plain, "list", "https://"),
        (&plain, "list --server https://ADDR", "cert"),
        (&plain, "list --server http://ADDR --ca-cert ca.pem", "need TLS"),
        (&plain, &format!("list --ca-cert {other}/ca.pem"), "certificate"),
        (&mutual, "list --ca-cert ca.pem", "--client-cert"),
        (
            &mutual,
            &format!(
                "list --ca-cert ca.pem --client-cert {other}/client.pem --client-key {other}/client.key"
            ),
            "--client-cert",
        ),
    ] {
        assert_mentions(ask(server, arguments, 1), &[cause]);
    }
    for (arguments, cause) in [
        ("--tls-cert server.key --tls-key server.key", "server.key holds no PEM certificate"),
        ("--tls-cert server.pem --tls-key server.pem", "server.pem holds no unencrypted PEM private key"),
        ("--tls-cert server.pem --tls-key client.key", "cannot serve TLS"),
    ] {
        assert_mentions(output(&mut serve_in(&folder, arguments), 1), &[cause]);
    }
}
