//! Real games' levels, against the grids that a separate reader gave for them.

use footpath::proto::*;
use footpath::{Limits, Navigator, read_scenes};
use serde_json::{Value, json};

use crate::support::level::picture_of;
use crate::support::*;

fn expected() -> Value {
    serde_json::from_slice(&std::fs::read(test_data("levels/expected.json")).unwrap()).unwrap()
}

fn read(file: &str, source: Value, scene: Value) -> Scene {
    let (folder, source) =
        (tempfile::tempdir().unwrap(), with(source, json!({"file": test_data("levels").join(file)})));
    std::fs::write(
        folder.path().join("test.json"),
        with(scene, json!({"variants": {"default": {"source": source}}})).to_string(),
    )
    .unwrap();
    read_scenes([folder.path()], &Limits::default()).unwrap().remove(0).scene
}

fn grid_of(scene: Scene) -> GetGridResponse {
    let (navigator, request) = (Navigator::new(), grid_request(&scene.name, ""));
    navigator.put_scene(PutSceneRequest { scene: Some(scene), ..Default::default() }).unwrap();
    navigator.get_grid(&request).unwrap()
}

fn selector(rule: &Value) -> Value {
    rule.as_object().unwrap().iter().fold(json!({}), |selector, (key, value)| {
        let property = || value.as_object().unwrap().iter().next().unwrap();
        let more = match (key.as_str(), value.as_str()) {
            ("tile_layer" | "object_layer" | "intgrid_layer", _) => json!({"layer": value}),
            ("tile_property", _) => json!({"property": value}),
            ("object_property", _) => json!({"property": property().0, "equals": property().1}),
            ("walkable", Some("palette index != 0")) => json!({"values": [0]}),
            ("walkable", Some("white")) => json!({"colors": ["#ffffff"], "walkable": true}),
            ("walkable", Some("alpha == 255")) => json!({"colors": ["opaque"], "walkable": true}),
            _ => json!({key: value}),
        };
        with(selector, more)
    })
}

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn every_case_gives_its_expected_grid() {
    let expected = expected();
    assert!(expected["cases"].as_array().unwrap().len() >= 32);
    for case in expected["cases"].as_array().unwrap() {
        let (file, cell) = (case["file"].as_str().unwrap(), case["cell_px"][1].as_f64().unwrap());
        let source =
            json!({"select": [selector(&case["rule"])], "level": case["level"].as_str().unwrap_or_default()});
        let grid = grid_of(read(file, source, json!({"cell_size": cell})));
        let (bounds, picture) = (grid.bounds.unwrap(), picture_of(&grid));
        let place = [bounds.x, bounds.y, bounds.width, bounds.height].map(|length| (length / cell) as i64);
        assert_eq!(
            json!(place),
            json!([case["origin"][0], case["origin"][1], case["width"], case["height"]]),
            "{file}"
        );

        let cells =
            |list: &str| -> Vec<[i64; 2]> { serde_json::from_value(case[list].clone()).unwrap_or_default() };
        let rows: Vec<&[u8]> = picture.split('/').map(str::as_bytes).collect();
        let is_blocked = |[x, y]: [i64; 2]| rows[(y - place[1]) as usize][(x - place[0]) as usize] == b'#';
        assert!(
            cells("blocked_samples").into_iter().all(is_blocked)
                && !cells("free_samples").into_iter().any(is_blocked),
            "{file}"
        );
        let (edges, blocked) = (cells("edge_cells"), picture.matches('#').count() as u64);
        assert!(
            blocked.abs_diff(case["blocked_count"].as_u64().unwrap()) <= edges.len() as u64,
            "{file}: {blocked}"
        );
        for (y, row) in (place[1]..).zip(case["rows"].as_array().into_iter().flatten()) {
            for (x, mark) in (place[0]..).zip(row.as_str().unwrap().chars()) {
                assert!(is_blocked([x, y]) == (mark == '#') || edges.contains(&[x, y]), "{file}: {x},{y}");
            }
        }
        // A game's own mark, every LDtk sample's and every mask's are found with no settings.
        if case["rule_from"] == "game" || !file.starts_with("tiled") {
            let scenes = read_scenes([test_data("levels").join(file)], &Limits::default())
                .unwrap()
                .into_iter()
                .map(|file| file.scene);
            let is_it = |scene: &Scene| {
                case["level"].as_str().is_none_or(|level| scene.name.ends_with(&format!("/{level}")))
            };
            assert_eq!(picture_of(&grid_of(scenes.into_iter().find(is_it).unwrap())), picture, "{file}");
        }
    }
}

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn templates_and_flips_give_their_expected_places() {
    let (facts, file) = (&expected()["facts"], "tiled/rs-tiled/tiled_object_template.tmx");
    let scene = read(file, json!({"select": [{"layer": "Object Layer 1"}]}), json!({}));
    let corners = |shape: &Shape| match shape.geometry {
        Some(shape::Geometry::Rect(Rect { x, y, width, height })) => [x, y, x + width, y + height],
        _ => panic!("{shape:?} is no rectangle"),
    };
    assert_eq!(
        json!(scene.variants["default"].blocked.iter().map(corners).collect::<Vec<_>>()),
        facts[file]["object_bounds_px"]
    );

    // The map is given a tileset in which its tile has a shape that no flip leaves in place.
    let file = "tiled/rs-tiled/tiled_flipped.tmx";
    let tileset = br#"<tileset tilewidth="32" tileheight="32"><tile id="2"><objectgroup><object x="8" width="8" height="8"/></objectgroup></tile></tileset>"#;
    let files =
        [("a.tmx", &std::fs::read(test_data("levels").join(file)).unwrap()[..]), ("tilesheet.tsx", tileset)];
    let served = level::serve(&files, json!({}), json!({"cell_size": 8})).unwrap();
    assert_eq!(served.summary.walkable_cells, 60);
    for tile in facts[file].as_array().unwrap() {
        let [x, y] = if tile["d"] == true { [4., 12.] } else { [12., 4.] };
        let flipped = |at: f64, flip: &str, axis: usize| {
            32. * tile["cell"][axis].as_f64().unwrap() + if tile[flip] == true { 32. - at } else { at }
        };
        assert!(!served.is_legal(flipped(x, "h", 0), flipped(y, "v", 1)), "{tile}");
    }
}
