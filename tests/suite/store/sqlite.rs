//! What is particular to a store in a file.

use std::fs;
use std::process::Command;

use tonic::Code;

use crate::support::process::*;
use crate::support::*;

#[tokio::test]
async fn the_default_file_is_made_at_the_first_write_and_memory_makes_none() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("footpath.db");
    Serving::of(&mut serve_in(&folder, "--store memory")).put("lost", 1).await.unwrap();
    save_scene(&folder, "town", 1);
    let (server, rival) = (Serving::of(&mut serve_in(&folder, ".")), Serving::of(&mut serve_in(&folder, "")));
    save_scene(&folder, "town", 2);
    server.reaches("town", Some((2, 2))).await;
    assert!(!file.exists());

    server.put("new", 1).await.unwrap();
    assert_mentions(output(&mut serve_in(&folder, ""), 1), &["footpath.db is in use by another server"]);
    assert_mentions(rival.put("other", 1).await.unwrap_err(), &["footpath.db is in use"]);
    server.signal("TERM");
    server.ended();
    assert_mentions(rival.put("other", 1).await.unwrap_err(), &["made by another server"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);

    let server = Serving::of(&mut serve_in(&folder, "."));
    for (name, state) in [("town", Some((2, 2))), ("new", Some((1, 1))), ("lost", None), ("other", None)] {
        assert_eq!(server.state_of(name).await, state, "{name}");
    }
    fs::write(folder.path().join("backup"), fs::read(&file).unwrap()).unwrap();
    fs::rename(folder.path().join("backup"), file).unwrap();
    assert_mentions(server.put("new", 2).await.unwrap_err(), &["replaced"]);
}

#[test]
fn a_file_that_is_no_whole_store_is_refused_and_left_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let (file, whole) = (folder.path().join("my.db"), fs::read("tests/fixtures/store-1/sqlite.db").unwrap());
    rusqlite::Connection::open(&file).unwrap().execute_batch("CREATE TABLE saves (slot)").unwrap();
    let mut overwritten = whole.clone();
    overwritten[4096..8192].fill(0x55);
    for (bytes, cause) in [
        (fs::read(&file).unwrap(), "some other program"),
        (b"these are my notes".to_vec(), "damaged"),
        (b"x".to_vec(), "damaged"),
        (whole[..whole.len() - 4096].to_vec(), "damaged"),
        (overwritten, "damaged"),
    ] {
        fs::write(&file, &bytes).unwrap();
        assert_mentions(output(&mut serve_in(&folder, "--store my.db"), 1), &["my.db", cause]);
        assert!(fs::read(&file).unwrap() == bytes);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
    assert_mentions(
        output(&mut serve_in(&folder, "--store no/folder.db"), 1),
        &["no/folder.db", "must exist"],
    );
    for slip in ["--store mysql://me:secret@db", "--store postgres:/me:secret@db", "postgres://me:secret@db"]
    {
        assert!(!output(&mut serve_in(&folder, slip), 1).contains("secret"));
    }
}

#[tokio::test]
async fn a_full_disk_fails_the_write_and_no_more() {
    let folder = tempfile::tempdir().unwrap();
    let mut limited = Command::new("sh");
    let script = "ulimit -f 200; exec \"$0\" serve --listen 127.0.0.1:0";
    limited.args(["-c", script, env!("CARGO_BIN_EXE_footpath")]).current_dir(&folder);
    let server = Serving::of(&mut limited);
    for revision in [1, 2] {
        assert_eq!(
            server.scenes().put_scene(put_request(noise_scene(600))).await.unwrap_err().code(),
            Code::Unavailable
        );
        assert_eq!(server.put(SCENE, revision).await.unwrap(), revision);
    }
    drop(server);
    assert_eq!(Serving::of(&mut serve_in(&folder, "")).state_of(SCENE).await, Some((2, 2)));
}

#[tokio::test]
async fn a_file_that_another_program_left_in_wal_mode_holds_every_write() {
    let folder = tempfile::tempdir().unwrap();
    Serving::of(&mut serve_in(&folder, "--store a.db")).put("town", 1).await.unwrap();
    rusqlite::Connection::open(folder.path().join("a.db"))
        .unwrap()
        .pragma_update(None, "journal_mode", "wal")
        .unwrap();
    let server = Serving::of(&mut serve_in(&folder, "--store a.db"));
    server.put("town", 2).await.unwrap();
    server.signal("TERM");
    server.ended();
    fs::copy(folder.path().join("a.db"), folder.path().join("backup.db")).unwrap();
    assert_eq!(Serving::of(&mut serve_in(&folder, "--store backup.db")).state_of("town").await, Some((2, 2)));
}
