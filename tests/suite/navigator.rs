//! Revisions, patches and the other ways to change a scene.

use footpath::proto::*;
use footpath::{Error, Limits, Navigator};
use serde_json::{Value, json};

use crate::support::*;

const MAP: &[u8] = b"type octile\nheight 1\nwidth 3\nmap\n.@.\n";

fn yard() -> Value {
    let area = json!({"walkable": [rect(0., 0., 4., 2.)], "blocked": [with(rect(1., 0., 1., 1.), json!({"name": "crate"}))]});
    json!({"cell_size": 1, "variants": {"default": area}})
}

fn rebuild(navigator: &Navigator, request: Value) -> Result<RebuildGridResponse, Error> {
    navigator.rebuild_grid(message(with(json!({"scene": SCENE}), request)))
}

fn stored(navigator: &Navigator) -> GetSceneResponse {
    navigator.get_scene(&message(json!({"scene": SCENE}))).unwrap()
}

#[test]
fn a_patch_removes_and_then_adds() {
    let navigator = navigator_with(yard());
    let moved = with(rect(3., 1., 1., 1.), json!({"name": "crate"}));
    let response =
        rebuild(&navigator, json!({"patch": {"remove": ["crate"], "add": {"blocked": [moved]}}})).unwrap();
    assert_eq!((response.revision, response.summary.unwrap().walkable_cells), (2, 7));
    assert_eq!(picture(&navigator, ""), "..../...#");
    assert_eq!(stored(&navigator).scene.unwrap().variants["default"].blocked, [message(moved)]);
}

#[test]
fn strokes_gather_in_the_paint_and_can_be_erased() {
    let navigator = navigator_with(yard());
    let before = stored(&navigator).scene;
    let stroke =
        |paint: Value| rebuild(&navigator, json!({"patch": {"add": {"paint": paint}}})).unwrap().revision;
    assert_eq!(stroke(json!({"rows": ["##"], "column": 2, "row": 1})), 2);
    assert_eq!(stroke(json!({"rows": [".", " "], "column": -1})), 3);
    assert_eq!(picture(&navigator, ""), "..#../#..##");
    assert_eq!(stroke(json!({"rows": ["_ #"], "column": 1, "row": 1})), 3);
    assert_eq!(stroke(json!({"rows": ["_"], "column": 2, "row": 1})), 4);
    assert_eq!(picture(&navigator, ""), "..#../#...#");
    assert_eq!(stroke(json!({"rows": ["_____", "_____"], "column": -1})), 5);
    assert_eq!(stored(&navigator).scene, before);
}

#[test]
fn strokes_keep_their_terrains_and_stay_within_the_bounds() {
    let navigator = navigator_with(with(yard(), json!({"bounds": {"width": 4, "height": 2}})));
    let stroke = |paint: Value| {
        rebuild(&navigator, json!({"patch": {"add": {"paint": paint}}})).unwrap().summary.unwrap()
    };
    stroke(json!({"rows": ["~"], "legend": {"~": "water"}}));
    assert_mentions(
        &stroke(json!({"rows": ["#"], "column": 5000, "row": 5000})).warnings[0],
        &["1 of 1 cells are outside"],
    );
    stroke(json!({"rows": ["~w~"], "legend": {"~": "mud", "w": "water"}, "column": 2}));
    let paint = json!({"rows": ["~ !~"], "legend": {"~": "water", "!": "mud"}});
    assert_eq!(stored(&navigator).scene.unwrap().variants["default"].paint, Some(message(paint)));
}

#[test]
fn a_patch_adds_and_removes_links_and_their_flags() {
    let navigator = navigator_with(yard());
    let flags = || navigator.list_scenes(&ListScenesRequest::default()).unwrap().scenes.remove(0).flags;
    let link = json!({"name": "rope", "entry": {}, "exit": {"x": 3}, "when": "tied"});
    rebuild(&navigator, json!({"patch": {"add": {"links": [link]}}})).unwrap();
    assert_eq!(flags(), ["tied"]);
    rebuild(&navigator, json!({"patch": {"remove": ["rope"]}})).unwrap();
    assert!(flags().is_empty());
}

#[test]
fn an_area_adds_a_variant_and_moves_the_default_bounds_of_the_others() {
    let navigator = navigator_with(yard());
    rebuild(&navigator, json!({"variant": "wide", "area": {"walkable": [rect(-1., 0., 2., 1.)]}})).unwrap();
    assert_eq!(picture(&navigator, "wide"), "..###/#####");
    assert_eq!(picture(&navigator, ""), "#.#../#....");
}

#[test]
fn a_dry_run_reports_and_keeps_nothing() {
    let navigator = navigator_with(yard());
    let before = stored(&navigator);
    let response = rebuild(&navigator, json!({"dry_run": true, "patch": {"remove": ["crate"]}})).unwrap();
    assert_eq!((response.revision, response.summary.unwrap().walkable_cells), (1, 8));
    assert_eq!((stored(&navigator), picture(&navigator, "").as_str()), (before, ".#../...."));
}

#[test]
fn a_write_that_changes_nothing_keeps_the_revision() {
    let navigator = navigator_with(yard());
    assert_eq!(navigator.put_scene(put_request(yard())).unwrap().revision, 1);
    for request in [json!({}), json!({"patch": {}}), json!({"area": yard()["variants"]["default"]})] {
        let response = rebuild(&navigator, request).unwrap();
        assert_eq!((response.revision, response.summary.unwrap().walkable_cells), (1, 7));
    }
    assert_eq!(navigator.put_scene(put_request(with(yard(), json!({"fall_speed": 3})))).unwrap().revision, 2);
}

#[test]
fn revisions_grow_across_a_delete() {
    let navigator = Navigator::new();
    let put =
        |expected_revision| navigator.put_scene(PutSceneRequest { expected_revision, ..put_request(yard()) });
    let delete = |revision: u32| {
        navigator.delete_scene(message(json!({"scene": SCENE, "expected_revision": revision})))
    };
    assert_eq!(put(Some(1)).unwrap_err().reason(), "STALE_REVISION");
    assert_eq!(put(Some(0)).unwrap().revision, 1);
    assert_eq!(put(Some(0)).unwrap_err().reason(), "STALE_REVISION");
    assert_eq!(delete(2).unwrap_err().reason(), "STALE_REVISION");
    delete(1).unwrap();
    assert_eq!(delete(1).unwrap_err().reason(), "SCENE_NOT_FOUND");
    assert_eq!(put(Some(0)).unwrap().revision, 2);
}

#[test]
fn of_writers_racing_on_one_revision_exactly_one_wins_and_no_patch_is_lost() {
    let navigator = navigator_with(yard());
    let race = |expected_revision: Option<u32>| {
        let request = json!({"expected_revision": expected_revision, "patch": {"add": {"blocked": [rect(0., 0., 1., 1.)]}}});
        std::thread::scope(|scope| {
            let writers = [(); 8].map(|()| scope.spawn(|| rebuild(&navigator, request.clone()).is_ok()));
            writers.map(|writer| usize::from(writer.join().unwrap())).iter().sum::<usize>()
        })
    };
    assert_eq!((race(Some(1)), race(None)), (1, 8));
    let after = stored(&navigator);
    assert_eq!((after.revision, after.scene.unwrap().variants["default"].blocked.len()), (10, 10));
}

#[test]
fn a_requests_files_are_read_in_and_not_stored() {
    let navigator = Navigator::new();
    let files = [("a.map".to_owned(), MAP.to_vec())].into();
    let scene = json!({"variants": {"default": {"source": {"file": "a.map"}}}});
    navigator.put_scene(PutSceneRequest { files, ..put_request(scene) }).unwrap();
    let expected =
        json!({"name": SCENE, "cell_size": 1, "variants": {"default": {"mask": {"rows": [".#."]}}}});
    assert_eq!(stored(&navigator).scene, Some(message(expected)));
}

#[test]
fn a_rebuilds_source_sets_the_cell_size_only_if_that_moves_no_other_variant() {
    for (variant, cell_size, warnings) in [("default", 1.0, 0), ("other", 10.0, 1)] {
        let navigator = navigator_with(json!({"variants": {"default": {}}}));
        let request =
            message(json!({"scene": SCENE, "variant": variant, "area": {"source": {"file": "a.map"}}}));
        let files = [("a.map".to_owned(), MAP.to_vec())].into();
        let response = navigator.rebuild_grid(RebuildGridRequest { files, ..request }).unwrap();
        assert_eq!(response.summary.unwrap().warnings.len(), warnings);
        assert_eq!(navigator.get_grid(&grid_request(SCENE, variant)).unwrap().cell_size, cell_size);
        assert_eq!(picture(&navigator, variant), ".#.");
    }
}

#[test]
fn pages_list_every_scene_once_in_order() {
    let navigator = Navigator::new();
    let mut names: Vec<String> = (0..105).map(|number| format!("é {number}")).collect();
    for name in &names {
        navigator
            .put_scene(put_request(with(yard(), json!({"name": name, "profiles": {"boat": {}}}))))
            .unwrap();
    }
    names.sort();
    for (page_size, pages) in [(0, 2), (35, 3), (1000, 1)] {
        let mut listed = vec![navigator.list_scenes(&message(json!({"page_size": page_size}))).unwrap()];
        while let token = &listed[listed.len() - 1].next_page_token
            && !token.is_empty()
        {
            listed.push(
                navigator
                    .list_scenes(&message(json!({"page_size": page_size, "page_token": token})))
                    .unwrap(),
            );
        }
        assert_eq!(listed.len(), pages);
        assert!(listed.iter().flat_map(|page| &page.scenes).map(|scene| &scene.name).eq(&names));
        let first = json!({"name": "é 0", "revision": 1, "kind": "grid", "variants": ["default"], "profiles": ["boat", "default"]});
        assert_eq!(listed[0].scenes[0], message(first));
    }
}

#[test]
fn a_cache_that_holds_nothing_changes_no_answer() {
    let mut limits = Limits::default();
    limits.cache_bytes = 0;
    let uncached = Navigator::with_limits(limits).unwrap();
    uncached.put_scene(put_request(noise_scene(50))).unwrap();
    let request = route_request(SCENE, (0.5, 0.5), (49.5, 49.5));
    assert_eq!(uncached.route(&request).unwrap(), navigator_with(noise_scene(50)).route(&request).unwrap());
}
