//! `push`, `pull`, `list` and `delete`.

use footpath::proto::*;
use footpath::{Limits, read_scenes};
use serde_json::{Value, json};

use crate::support::process::*;
use crate::support::*;

#[tokio::test]
async fn what_pull_writes_push_reads_back_to_the_same_scene() {
    let server = Serving::start("scenes tests/fixtures/store-1/everything.toml");
    let mut random = fastrand::Rng::with_seed(3);
    for name in ["../up", "A/b", "a/B", ".hidden", " 地図 '\"\\ \u{2028}"] {
        let mut number = || (random.f64() + 0.1) * 10_f64.powi(random.i32(-8..3));
        let shapes: Vec<Value> = (0..50)
            .map(|_| {
                with(rect(-number(), number(), number(), number()), json!({"name": name, "terrain": name}))
            })
            .collect();
        let scene = json!({"name": name, "fall_speed": 1e300, "variants": {name: {"walkable": shapes}}, "profiles": {name: {"terrain_costs": {name: 2}}}});
        server.scenes().put_scene(put_request(scene)).await.unwrap();
    }
    let listed = server.run("list --json", 0);
    for flag in ["", "--json"] {
        let folder = tempfile::tempdir().unwrap();
        server.run(&format!("pull --all {flag} --output {}", folder.path().display()), 0);
        let files = read_scenes([&folder], &Limits::default()).unwrap();
        assert_eq!(files.len(), listed.parse::<Value>().unwrap()["scenes"].as_array().unwrap().len());
        for file in files {
            let served =
                server.scenes().get_scene(GetSceneRequest { scene: file.scene.name.clone() }).await.unwrap();
            assert_eq!(Some(file.scene), served.into_inner().scene);
        }
        server.run(&format!("push {}", folder.path().display()), 0);
        assert_eq!(server.run("list --json", 0), listed);
    }
}

#[tokio::test]
async fn scenes_are_pushed_listed_and_deleted() {
    let server = Serving::start("");
    assert_eq!(server.run("list", 0), "There are no scenes.\n");
    let pushed = server.run("push scenes/pool.toml --expected-revision 0", 0);
    assert_mentions(pushed, &["Pushed pool from scenes/pool.toml: revision 1", "shade: "]);
    assert_eq!(server.run("list", 0), "SCENE  REVISION  VARIANTS\npool          1  poolside, shade\n");
    assert_mentions(
        server.run("pull pool", 0),
        &["name = \"pool\"", "[variants.shade]\nwalkable = [{ rect = { x = "],
    );
    for (arguments, cause) in [
        ("push scenes/pool.toml --expected-revision 0", "at revision 1, not 0"),
        ("push scenes --expected-revision 1", "for one scene"),
        ("push src", "no scene files"),
        ("delete pool --expected-revision 2", "Aborted"),
        ("pull lake", "choose from \"pool\""),
        ("pull pool --output pool.map", ".toml or .json"),
        ("pull pool --max-scene-bytes 100", "could not be read back"),
        ("pull pool --output no/such/folder.toml", "cannot write no/such/folder.toml"),
    ] {
        assert_mentions(server.run(arguments, 1), &[cause]);
    }
    assert_eq!(server.run("delete pool --expected-revision 1", 0), "Deleted pool\n");

    for index in 0..101 {
        server.put(&index.to_string(), 1).await.unwrap();
    }
    assert_eq!(server.run("list", 0).lines().count(), 102);
}
