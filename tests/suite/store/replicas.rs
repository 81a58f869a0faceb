//! Several servers on one PostgreSQL.

use footpath::proto::*;
use serde_json::json;
use tokio::task::JoinSet;
use tonic::Code;
use tonic_types::StatusExt;

use crate::support::postgres::{PASSWORD, Postgres};
use crate::support::process::*;
use crate::support::*;

/// They start at the same time, as in a first deployment.
fn replicas<const N: usize>(postgres: &Postgres, arguments: [&str; N]) -> [Serving; N] {
    let start =
        |arguments| Serving::of(serve_in(postgres.path(), arguments).env("FOOTPATH_STORE", postgres.url()));
    std::thread::scope(|scope| {
        arguments
            .map(|arguments| scope.spawn(move || start(arguments)))
            .map(|starting| starting.join().unwrap())
    })
}

fn click_from(revision: u32) -> NearestLegalRequest {
    message(json!({"scene": "a", "point": {}, "world": {"min_revision": revision}}))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn of_replicas_racing_on_one_revision_exactly_one_wins() {
    let postgres = Postgres::new();
    let servers = replicas(&postgres, [""; 3]);
    for revision in 0..30 {
        let mut racers = JoinSet::new();
        for (server, size) in servers.iter().zip(revision * 3 + 1..) {
            let (mut client, request) = (
                server.scenes(),
                PutSceneRequest { expected_revision: Some(revision), ..small_scene("a", size) },
            );
            racers.spawn(async move {
                client.put_scene(request).await.map(|_| size).map_err(|status| status.code())
            });
        }
        let mut results = racers.join_all().await;
        results.sort_by_key(Result::is_err);
        assert_eq!(results[1..], [Err(Code::Aborted); 2]);
        for server in &servers {
            assert_eq!(
                server
                    .navigation()
                    .nearest_legal(click_from(revision + 1))
                    .await
                    .unwrap()
                    .into_inner()
                    .revision,
                revision + 1
            );
            assert_eq!(server.state_of("a").await, Some((revision + 1, results[0].unwrap())));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn patches_sent_to_different_replicas_all_land_whatever_the_default_isolation() {
    let postgres = Postgres::new();
    postgres.sql("ALTER ROLE footpath SET default_transaction_isolation = 'repeatable read'");
    let (servers, mut patches) = (replicas(&postgres, [""; 2]), JoinSet::new());
    servers[0].put("a", 1).await.unwrap();
    for index in 0..40 {
        let patch = json!({"scene": "a", "patch": {"add": {"paint": {"rows": ["."], "column": 3 + index}}}});
        let mut client = servers[index % 2].scenes();
        patches.spawn(async move {
            client.rebuild_grid(message::<RebuildGridRequest>(patch)).await.unwrap().into_inner().revision
        });
    }
    let mut revisions = patches.join_all().await;
    revisions.sort_unstable();
    assert_eq!(revisions, (2..42).collect::<Vec<_>>());
    for server in &servers {
        server.reaches("a", Some((41, 1))).await;
        assert_eq!(
            server
                .scenes()
                .get_grid(grid_request("a", ""))
                .await
                .unwrap()
                .into_inner()
                .summary
                .unwrap()
                .walkable_cells,
            43
        );
    }
    servers[1].run("delete a", 0);
    servers[0].reaches("a", None).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn queries_outlast_the_database_and_a_replica_catches_up() {
    let postgres = Postgres::new();
    save_scene(postgres.path(), "file", 1);
    let [writer, sleeper] = replicas(&postgres, ["file.toml --metrics-listen 127.0.0.1:0", ""]);
    writer.put("a", 1).await.unwrap();
    writer.put("b", 1).await.unwrap();
    sleeper.reaches("b", Some((1, 1))).await;

    postgres.stop();
    let status = writer.put("a", 9).await.unwrap_err();
    assert_eq!(
        (status.code(), status.get_details_error_info().unwrap().reason.as_str()),
        (Code::Unavailable, "STORE_UNAVAILABLE")
    );
    save_scene(postgres.path(), "file", 2);
    for server in [&writer, &sleeper] {
        server.wait_for("queries go on");
        assert_eq!(server.navigation().nearest_legal(click_from(1)).await.unwrap().into_inner().revision, 1);
    }
    assert_mentions(writer.get("/metrics"), &["footpath_store_up 0"]);

    // It hears no notification of these.
    sleeper.signal("STOP");
    postgres.start();
    assert_eq!(writer.put("a", 2).await.unwrap(), 2);
    writer.run("delete b", 0);
    sleeper.signal("CONT");
    sleeper.reaches("a", Some((2, 2))).await;
    sleeper.reaches("b", None).await;
    writer.reaches("file", Some((2, 2))).await;
    assert_eq!(sleeper.state_of("file").await, None);
    assert!(!format!("{status}{}", writer.said()).contains(PASSWORD));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn writes_queued_for_a_silent_database_all_fail_and_none_lands() {
    let postgres = Postgres::new();
    let [server] = replicas(&postgres, [""]);
    server.put("a", 1).await.unwrap();
    postgres.signal_all("STOP");
    let mut writes = JoinSet::new();
    for size in 2..100 {
        let (mut client, mut request) = (server.scenes(), tonic::Request::new(small_scene("a", size)));
        // Were each to wait for the database in turn, most would run out of time.
        request.set_timeout(std::time::Duration::from_secs(60));
        writes
            .spawn(async move { client.put_scene(request).await.map(drop).map_err(|status| status.code()) });
    }
    let results = writes.join_all().await;
    postgres.signal_all("CONT");
    assert_eq!(results, [Err(Code::Unavailable); 98]);
    let retried = loop {
        match server.put("a", 100).await {
            Ok(revision) => break revision,
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
        }
    };
    assert_eq!(retried, 2);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn replicas_follow_a_restored_backup_and_agree_on_files() {
    let postgres = Postgres::new();
    save_scene(postgres.path(), "file", 1);
    let servers = replicas(&postgres, ["file.toml"; 2]);
    servers[0].put("a", 1).await.unwrap();
    postgres.sql("CREATE TABLE backup AS SELECT * FROM footpath_scenes WHERE name = 'a'");
    servers[0].put("a", 2).await.unwrap();
    servers[0].put("b", 1).await.unwrap();
    save_scene(postgres.path(), "file", 2);
    for server in &servers {
        server.reaches("file", Some((2, 2))).await;
    }
    postgres.sql("DELETE FROM footpath_scenes; INSERT INTO footpath_scenes SELECT * FROM backup");
    for server in &servers {
        server.reaches("a", Some((1, 1))).await;
        server.reaches("b", None).await;
        server.reaches("file", Some((3, 2))).await;
    }
    postgres.sql("DROP TABLE backup; CREATE TABLE backup AS SELECT * FROM footpath_scenes");
    save_scene(postgres.path(), "file", 3);
    for server in &servers {
        server.reaches("file", Some((4, 3))).await;
    }
    postgres.sql("DELETE FROM footpath_scenes; INSERT INTO footpath_scenes SELECT * FROM backup");
    eventually(|| {
        (postgres.sql("SELECT revision FROM footpath_scenes WHERE name = 'file'") == "4").then_some(())
    });
    servers[0].reaches("file", Some((4, 3))).await;

    postgres.sql("ALTER DATABASE postgres SET default_transaction_read_only = on");
    assert_mentions(
        output(serve_in(postgres.path(), "").env("FOOTPATH_STORE", postgres.url()), 1),
        &["does not allow writes"],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_checked_as_far_as_the_url_asks() {
    let postgres = Postgres::new();
    let elsewhere = tempfile::tempdir().unwrap();
    certificates::write_certificates(elsewhere.path());
    let stranger = elsewhere.path().join("ca.pem").display().to_string();
    let serve = |host: &str, query: &str| {
        serve_in(postgres.path(), &format!("--store {}?{query}", postgres.url().replace("127.0.0.1", host)))
    };
    for (index, (host, query, is_encrypted)) in [
        ("127.0.0.1", "sslmode=disable", "f"),
        ("127.0.0.1", "sslmode=require", "t"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=ca.pem", "t"),
        ("localhost", "sslmode=verify-full&sslrootcert=ca.pem&sslcert=client.pem&sslkey=client.key", "t"),
    ]
    .into_iter()
    .enumerate()
    {
        let _server = Serving::of(&mut serve(host, &format!("{query}&application_name=case{index}")));
        let seen = postgres.sql(&format!(
            "SELECT bool_and(ssl), bool_and(client_dn IS NOT NULL) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) \
             WHERE application_name = 'case{index}' AND state = 'idle'"
        ));
        assert_eq!(
            seen,
            format!("{is_encrypted}|{}", if query.contains("sslcert") { "t" } else { "f" }),
            "{query}"
        );
    }
    for (host, query, cause) in [
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=ca.pem", "not valid for name"),
        ("localhost", "sslmode=verify-full", "certificate"),
        ("localhost", &format!("sslmode=require&sslrootcert={stranger}"), "certificate"),
        ("localhost", "sslmode=verify-ca&sslrootcert=none.pem", "sslrootcert none.pem"),
        ("localhost", "sslmode=yes", "sslmode must be"),
        ("localhost", "password=wrong", "password authentication failed"),
    ] {
        assert_mentions(output(&mut serve(host, query), 1), &[cause]);
    }
    postgres.sql("ALTER SYSTEM SET ssl = off");
    postgres.stop();
    postgres.start();
    assert_mentions(output(&mut serve("localhost", "sslmode=require"), 1), &["does not support TLS"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_scene_that_a_replica_cannot_serve_can_be_replaced_or_deleted_there() {
    let postgres = Postgres::new();
    let [large, small] = replicas(&postgres, ["", "--max-cells 100"]);
    small.put(SCENE, 1).await.unwrap();
    large.scenes().put_scene(put_request(noise_scene(20))).await.unwrap();
    small.wait_for("cannot follow a change");
    let patch = message::<RebuildGridRequest>(
        json!({"scene": SCENE, "patch": {"add": {"blocked": [rect(0., 0., 1., 1.)]}}}),
    );
    assert_mentions(small.scenes().rebuild_grid(patch).await.unwrap_err(), &["cannot serve", "max_cells"]);
    let repair = PutSceneRequest { expected_revision: Some(2), ..small_scene(SCENE, 1) };
    assert_eq!(small.scenes().put_scene(repair).await.unwrap().into_inner().revision, 3);
    large.reaches(SCENE, Some((3, 1))).await;

    large
        .scenes()
        .put_scene(put_request(with(noise_scene(20), json!({"name": "new", "cell_size": 1}))))
        .await
        .unwrap();
    small.run("delete new --expected-revision 1", 0);
    large.reaches("new", None).await;
}
