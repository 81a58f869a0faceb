//! Files that change under a running server.

use std::fs;

use crate::support::process::*;
use crate::support::*;

fn serve(folder: &tempfile::TempDir, arguments: &str) -> Serving {
    Serving::of(&mut serve_in(folder, &format!("--store memory {arguments}")))
}

#[tokio::test]
async fn a_broken_or_missing_file_leaves_the_last_good_revision() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("town.toml");
    save_scene(&folder, "town", 1);
    let (server, frozen) = (serve(&folder, "town.toml"), serve(&folder, "town.toml --reload-interval 0s"));
    fs::write(&file, "\ncell_size = 'wide'").unwrap();
    server.wait_for("ERROR town.toml:2: cell_size");
    fs::remove_file(&file).unwrap();
    server.wait_for("(os error 2)");
    assert_eq!(server.state_of("town").await, Some((1, 1)));
    save_scene(&folder, "town", 2);
    server.reaches("town", Some((2, 2))).await;
    assert_eq!(server.said().matches("town.toml:2").count(), 1);
    assert_eq!(frozen.state_of("town").await, Some((1, 1)));
}

#[tokio::test]
async fn a_folder_gains_and_loses_scenes() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let server = serve(&folder, ".");
    for name in ["lent", "edited"] {
        save_scene(&folder, name, 1);
        server.reaches(name, Some((1, 1))).await;
    }
    server.put("edited", 2).await.unwrap();
    fs::write(path("copy.toml"), "name = 'lent'\ncell_size = 9\nvariants.default.mask.rows = ['.']").unwrap();
    server.wait_for("copy.toml: ./lent.toml also has a scene named \"lent\"");
    assert_eq!(server.state_of("lent").await, Some((1, 1)));

    fs::remove_file(path("edited.toml")).unwrap();
    fs::remove_file(path("lent.toml")).unwrap();
    server.reaches("lent", Some((2, 9))).await;
    fs::remove_file(path("copy.toml")).unwrap();
    server.reaches("lent", None).await;
    assert_eq!(server.state_of("edited").await, Some((2, 2)));
}

#[tokio::test]
async fn saving_a_level_reloads_the_scene_that_uses_it() {
    let folder = tempfile::tempdir().unwrap();
    let save_level = |row: &str| {
        fs::write(folder.path().join("floor.map"), format!("type octile\nheight 1\nwidth 2\nmap\n{row}\n"))
            .unwrap()
    };
    save_level("..");
    fs::write(folder.path().join("town.toml"), "variants.default.source.file = 'floor.map'").unwrap();
    let server = serve(&folder, ".");
    save_level(".@");
    server.reaches("town", Some((2, 1))).await;
    assert_mentions(server.run("pull town", 0), &["\".#\""]);

    let elsewhere = tempfile::tempdir().unwrap();
    fs::copy(folder.path().join("town.toml"), elsewhere.path().join("town.toml")).unwrap();
    let pulled = command("pull town -o town.toml")
        .current_dir(&elsewhere)
        .env("FOOTPATH_SERVER", &server.address)
        .output();
    assert_mentions(String::from_utf8(pulled.unwrap().stderr).unwrap(), &["no longer uses floor.map"]);

    fs::write(folder.path().join("town.toml"), "oops").unwrap();
    server.wait_for("town.toml:1");
    save_scene(&folder, "later", 1);
    server.reaches("later", Some((1, 1))).await;
    assert_eq!(server.state_of("floor").await, None);
}

/// Kubernetes swaps a link to a folder, and the new file can have the old one's size and time.
#[cfg(unix)]
#[tokio::test]
async fn a_swapped_link_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, size) in [("..1", 1), ("..2", 2)] {
        fs::create_dir(path(name)).unwrap();
        save_scene(path(name), "town", size);
        fs::File::open(path(name).join("town.toml")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    for (target, link) in [("..1", "..data"), ("..2", "..next"), ("..data/town.toml", "town.toml")] {
        std::os::unix::fs::symlink(target, path(link)).unwrap();
    }
    let server = serve(&folder, ".");
    fs::rename(path("..next"), path("..data")).unwrap();
    server.reaches("town", Some((2, 2))).await;
}

#[tokio::test]
async fn a_list_says_how_each_file_stands() {
    use footpath::proto::{FileState, ListScenesRequest};

    let folder = tempfile::tempdir().unwrap();
    save_scene(&folder, "town", 1);
    let server = serve(&folder, &folder.path().display().to_string());
    server.put("village", 1).await.unwrap();
    let becomes = async |state: FileState| {
        for _ in 0..3000 {
            let scenes =
                server.scenes().list_scenes(ListScenesRequest::default()).await.unwrap().into_inner().scenes;
            assert_eq!(scenes[1].file, None);
            if let Some(file) =
                scenes[0].file.clone().filter(|file| file.state() == state && file.name == "town.toml")
            {
                return file.message;
            }
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        panic!("the file never becomes {state:?}");
    };
    assert_eq!(becomes(FileState::Followed).await, "");
    fs::write(folder.path().join("town.toml"), "\ncell_size = 'wide'").unwrap();
    assert!(becomes(FileState::Broken).await.starts_with("town.toml:2: cell_size"));
    save_scene(&folder, "town", 1);
    becomes(FileState::Followed).await;
    server.put("town", 2).await.unwrap();
    assert_mentions(
        becomes(FileState::Superseded).await,
        &["footpath pull \"town\"", "footpath push \"town.toml\""],
    );
    save_scene(&folder, "town", 3);
    becomes(FileState::InConflict).await;
    server.put("town", 3).await.unwrap();
    becomes(FileState::Followed).await;
}
