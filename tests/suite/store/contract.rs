//! What every store must do. Each test runs on SQLite and on PostgreSQL.

use std::process::Command;

use footpath::proto::*;
use serde_json::json;
use tempfile::TempDir;
use tonic::Code;

use crate::support::postgres::Postgres;
use crate::support::process::*;
use crate::support::*;

struct Store {
    folder: TempDir,
    postgres: Option<Postgres>,
}

impl Store {
    fn command(&self, arguments: &str) -> Command {
        let store = self.postgres.as_ref().map_or("scenes.db".to_owned(), Postgres::url);
        serve_in(&self.folder, &format!("--store {store} {arguments}"))
    }

    fn serve(&self, arguments: &str) -> Serving {
        Serving::of(&mut self.command(arguments))
    }

    /// While no server runs.
    fn sql(&self, on_sqlite: &str, on_postgres: &str) {
        match &self.postgres {
            Some(postgres) => drop(postgres.sql(on_postgres)),
            None => rusqlite::Connection::open(self.folder.path().join("scenes.db"))
                .unwrap()
                .execute_batch(on_sqlite)
                .unwrap(),
        }
    }

    fn contents(&self) -> Vec<u8> {
        match &self.postgres {
            Some(postgres) => {
                postgres.sql("SELECT * FROM footpath_format LEFT JOIN footpath_scenes ON true").into()
            }
            None => std::fs::read(self.folder.path().join("scenes.db")).unwrap(),
        }
    }

    fn assert_refused(&self, arguments: &str, cause: &str) {
        let (before, name) =
            (self.contents(), if self.postgres.is_some() { "postgres://127.0.0.1" } else { "scenes.db" });
        assert_mentions(output(&mut self.command(arguments), 1), &[name, cause]);
        assert!(before == self.contents());
    }
}

macro_rules! on_both_stores {
    ($($test:ident),+ $(,)?) => {
        mod on_sqlite {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(super::Store { folder: tempfile::tempdir().unwrap(), postgres: None }).await
            }
        )+}
        mod on_postgres {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs PostgreSQL"]
            async fn $test() {
                super::$test(super::Store { folder: tempfile::tempdir().unwrap(), postgres: Some(super::Postgres::new()) }).await
            }
        )+}
    };
}

on_both_stores!(
    scenes_revisions_and_deletions_outlast_a_restart,
    kills_in_the_middle_of_writes_lose_nothing_acknowledged,
    a_failed_write_changes_nothing,
    a_newer_or_damaged_store_is_refused_and_left_untouched,
    a_scene_that_was_never_edited_needs_its_file,
    an_edit_outlasts_its_file_and_a_conflict_is_settled,
    the_first_format_opens_whole,
);

async fn scenes_revisions_and_deletions_outlast_a_restart(store: Store) {
    let server = store.serve("");
    server.run("push scenes", 0);
    let large = put_request(with(noise_scene(1100), json!({"name": "'; \"naïve\" 地図"})));
    server.scenes().put_scene(large.clone()).await.unwrap();
    let stroke = json!({"scene": "playground", "patch": {"remove": ["slide"]}});
    server.scenes().rebuild_grid(message::<RebuildGridRequest>(stroke)).await.unwrap();
    let dry_run = json!({"scene": "playground", "area": {}, "dry_run": true});
    server.scenes().rebuild_grid(message::<RebuildGridRequest>(dry_run)).await.unwrap();
    assert_eq!([server.put("gone", 1).await.unwrap(), server.put("gone", 2).await.unwrap()], [1, 2]);
    server.run("delete gone", 0);
    let asked = ["list --json", "pull island", "pull playground", "route --json playground 150,400 700,400"];
    let before = asked.map(|command| server.run(command, 0));
    assert_mentions(&before[3], &["\"cost\": 550", "\"revision\": 2"]);
    drop(server);

    let server = store.serve("");
    assert_eq!(asked.map(|command| server.run(command, 0)), before);
    let named = GetSceneRequest { scene: large.scene.as_ref().unwrap().name.clone() };
    assert!(server.scenes().get_scene(named).await.unwrap().into_inner().scene == large.scene);
    assert_eq!([server.put("gone", 2).await.unwrap(), server.put("gone", 2).await.unwrap()], [3, 3]);
    let status = server
        .scenes()
        .delete_scene(message::<DeleteSceneRequest>(json!({"scene": "a\0b"})))
        .await
        .unwrap_err();
    assert_eq!(status.code(), Code::NotFound);
}

async fn kills_in_the_middle_of_writes_lose_nothing_acknowledged(store: Store) {
    const NAMES: [&str; 3] = ["a", "b", "c"];
    // Its contents follow from its revision, and span many pages of the store.
    let scene = |name: &str, revision: u32| {
        let rows = vec![[".", "#"][revision as usize % 2].repeat(200); 100 + revision as usize % 50];
        put_request(
            json!({"name": name, "cell_size": revision, "variants": {"default": {"mask": {"rows": rows}}}}),
        )
    };
    let (mut acknowledged, mut random) = ([0; 3], fastrand::Rng::with_seed(5));
    for _ in 0..25 {
        let server = store.serve("");
        let (progress, mut has_progress) = tokio::sync::mpsc::unbounded_channel();
        let mut writers = Vec::new();
        for (name, acknowledged) in NAMES.into_iter().zip(acknowledged) {
            let mut client = server.scenes();
            let found = client
                .get_scene(GetSceneRequest { scene: name.into() })
                .await
                .map(|found| found.into_inner());
            let mut revision = found.as_ref().map_or(0, |found| found.revision);
            assert!(revision >= acknowledged, "{name} is at {revision}, but {acknowledged} was acknowledged");
            assert!(found.is_err() || found.unwrap().scene == scene(name, revision).scene);
            let progress = progress.clone();
            writers.push(tokio::spawn(async move {
                loop {
                    let request =
                        PutSceneRequest { expected_revision: Some(revision), ..scene(name, revision + 1) };
                    let Ok(stored) = client.put_scene(request).await else { return revision };
                    revision = stored.into_inner().revision;
                    let _ = progress.send(());
                }
            }));
        }
        drop(progress);
        for _ in 0..random.u32(1..8) {
            has_progress.recv().await.unwrap();
        }
        std::thread::sleep(std::time::Duration::from_micros(random.u64(0..5000)));
        drop(server);
        for (writer, acknowledged) in writers.into_iter().zip(&mut acknowledged) {
            *acknowledged = writer.await.unwrap();
        }
    }
    assert!(acknowledged.iter().sum::<u32>() >= 25);
}

async fn a_failed_write_changes_nothing(store: Store) {
    store.serve("").put("a", 1).await.unwrap();
    store.sql(
        "CREATE TRIGGER no BEFORE INSERT ON scenes WHEN new.name != 'c' BEGIN SELECT RAISE(ABORT, 'on_purpose'); END",
        "ALTER TABLE footpath_scenes ADD CONSTRAINT on_purpose CHECK (name = 'c') NOT VALID",
    );
    for revision_of_c in [1, 2] {
        let server = store.serve("");
        let mut watch = server
            .scenes()
            .watch_scenes(WatchScenesRequest { scenes: vec!["a".into(), "b".into()] })
            .await
            .unwrap()
            .into_inner();
        assert_eq!(watch.message().await.unwrap().unwrap().revision, 1);
        let rebuild = message::<RebuildGridRequest>(json!({"scene": "a", "area": {"mask": {"rows": ["#"]}}}));
        for status in [
            server.put("a", 2).await.unwrap_err(),
            server.put("b", 2).await.unwrap_err(),
            server.scenes().rebuild_grid(rebuild).await.unwrap_err(),
            server
                .scenes()
                .delete_scene(message::<DeleteSceneRequest>(json!({"scene": "a"})))
                .await
                .unwrap_err(),
        ] {
            assert_eq!(status.code(), Code::Unavailable);
            assert_mentions(status.message(), &["the store", "on_purpose"]);
        }
        assert_eq!([server.state_of("a").await, server.state_of("b").await], [Some((1, 1)), None]);
        assert_eq!(
            server.scenes().get_grid(grid_request("a", "")).await.unwrap().into_inner().walkable,
            [0b111]
        );
        assert_eq!(server.put("c", revision_of_c).await.unwrap(), revision_of_c);
        server.signal("TERM");
        assert_eq!(watch.message().await.unwrap_err().code(), Code::Unavailable);
        server.ended();
    }
}

async fn a_newer_or_damaged_store_is_refused_and_left_untouched(store: Store) {
    store.serve("").put("town", 1).await.unwrap();
    store.assert_refused("--max-cells 2", "\"town\" that this server cannot serve");
    store.sql("PRAGMA user_version = 99", "UPDATE footpath_format SET version = 99");
    store.assert_refused("", "format 99, from a newer footpath");
    store.sql("PRAGMA user_version = 1", "UPDATE footpath_format SET version = 1");
    assert_eq!(store.serve("").state_of("town").await, Some((1, 1)));

    // A scene with a field 99, and its right checksum.
    let scene =
        [footpath::prost::Message::encode_to_vec(&small_scene("town", 1).scene.unwrap()), vec![0x98, 6, 1]]
            .concat();
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let (digest, scene) = (hex(ring::digest::digest(&ring::digest::SHA256, &scene).as_ref()), hex(&scene));
    store.sql(
        &format!("UPDATE scenes SET scene = x'{scene}'"),
        &format!("UPDATE footpath_scenes SET scene = '\\x{scene}'"),
    );
    store.assert_refused("", "damaged: the scene \"town\" has a wrong checksum");
    store.sql(
        &format!("UPDATE scenes SET digest = x'{digest}'"),
        &format!("UPDATE footpath_scenes SET digest = '\\x{digest}'"),
    );
    store.assert_refused("", "a newer footpath wrote it");
}

async fn a_scene_that_was_never_edited_needs_its_file(store: Store) {
    ["kept", "lent"].iter().for_each(|name| save_scene(&store.folder, name, 1));
    let server = store.serve(".");
    save_scene(&store.folder, "lent", 2);
    server.reaches("lent", Some((2, 2))).await;
    server.scenes().rebuild_grid(message::<RebuildGridRequest>(json!({"scene": "lent"}))).await.unwrap();
    assert_eq!(server.put("kept", 1).await.unwrap(), 1);
    drop(server);

    let server = store.serve("");
    assert_eq!([server.state_of("kept").await, server.state_of("lent").await], [Some((1, 1)), None]);
    drop(server);
    assert_eq!(store.serve(".").state_of("lent").await, Some((2, 2)));
    save_scene(&store.folder, "lent", 7);
    assert_eq!(store.serve(".").state_of("lent").await, Some((3, 7)));
    assert_eq!(store.serve("").put("lent", 7).await.unwrap(), 4);
}

async fn an_edit_outlasts_its_file_and_a_conflict_is_settled(store: Store) {
    let file = store.folder.path().join("town.toml").display().to_string();
    ["town", "ruin"].iter().for_each(|name| save_scene(&store.folder, name, 1));
    let server = store.serve(".");
    server.put("town", 2).await.unwrap();
    server.run("delete ruin", 0);
    drop(server);

    let server = store.serve(".");
    assert_eq!([server.state_of("town").await, server.state_of("ruin").await], [Some((2, 2)), None]);
    assert!(!server.said().contains("WARN"));
    save_scene(&store.folder, "town", 3);
    server.wait_for("WARN ./town.toml has changed");
    assert_mentions(
        server.said(),
        &["`footpath push ./town.toml`", "`footpath pull town --output ./town.toml`"],
    );
    drop(server);

    let server = store.serve(".");
    server.wait_for("WARN ./town.toml has changed");
    assert_eq!(server.state_of("town").await, Some((2, 2)));
    server.run(&format!("push {file}"), 0);
    save_scene(&store.folder, "town", 4);
    server.reaches("town", Some((4, 4))).await;

    server.put("town", 5).await.unwrap();
    let reloads = server.said().matches("reloaded").count();
    server.run(&format!("pull town --output {file}"), 0);
    eventually(|| (server.said().matches("reloaded").count() > reloads).then_some(()));
    drop(server);

    // An old copy of the file, as on a replica that has not been updated yet.
    let pulled = std::fs::read(&file).unwrap();
    save_scene(&store.folder, "town", 4);
    assert_eq!(store.serve(".").state_of("town").await, Some((5, 5)));
    std::fs::write(&file, pulled).unwrap();
    let server = store.serve(".");
    save_scene(&store.folder, "town", 6);
    server.reaches("town", Some((6, 6))).await;
    drop(server);
    assert_eq!(store.serve("").state_of("town").await, Some((6, 6)));
}

/// The fixtures were written by the first release, and never change.
async fn the_first_format_opens_whole(store: Store) {
    let fixtures = std::path::Path::new("tests/fixtures/store-1").canonicalize().unwrap();
    match &store.postgres {
        Some(postgres) => {
            drop(postgres.sql(&std::fs::read_to_string(fixtures.join("postgres.sql")).unwrap()))
        }
        None => std::fs::write(
            store.folder.path().join("scenes.db"),
            std::fs::read(fixtures.join("sqlite.db")).unwrap(),
        )
        .unwrap(),
    }
    ["edited", "lent", "removed"].iter().for_each(|name| save_scene(&store.folder, name, 1));
    let server = store.serve(".");
    let expected = footpath::read_scenes([fixtures.join("everything.toml")], &Default::default())
        .unwrap()
        .remove(0)
        .scene;
    let found =
        server.scenes().get_scene(GetSceneRequest { scene: "everything".into() }).await.unwrap().into_inner();
    assert_eq!((found.scene, found.revision), (Some(expected), 1));
    for (name, state) in [("edited", Some((2, 5))), ("lent", Some((1, 1))), ("removed", None)] {
        assert_eq!(server.state_of(name).await, state, "{name}");
    }
    assert!(!server.said().contains("WARN"), "{}", server.said());
    assert_eq!(server.put("removed", 1).await.unwrap(), 2);
    drop(server);
    assert_eq!(store.serve("").state_of("lent").await, None);
}
