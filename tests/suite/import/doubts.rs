//! Level files that are easy to misread. Each is read rightly, or says what was not read.

use footpath::proto::*;
use footpath::{Limits, read_scenes};
use serde_json::{Value, json};

use crate::support::level::*;
use crate::support::*;

const COLLIDES: &str = r#"<properties><property name="collides" type="bool" value="true"/></properties>"#;
const WHOLE_TILE: &str = r#"<objectgroup><object id="1" width="10" height="10"/></objectgroup>"#;

/// Four by two tiles of 10. The first tile of the tileset collides, and `second` is the other.
fn map(second: &str, layers: &str) -> String {
    let tileset = format!(
        r#"<tileset firstgid="1" tilewidth="10" tileheight="10" tilecount="2"><tile id="0">{COLLIDES}</tile>{second}</tileset>"#
    );
    format!(r#"<map width="4" height="2" tilewidth="10" tileheight="10">{tileset}{layers}</map>"#)
}

fn layer(attributes: &str, gids: &str) -> String {
    format!(r#"<layer {attributes}><data encoding="csv">{gids}</data></layer>"#)
}

fn ground() -> String {
    layer(r#"name="Ground""#, "1,0,2,0,0,0,2,0")
}

fn read(text: &str, more: &[(&str, &str)]) -> Served {
    let files = [("maps/a.tmx", text)].into_iter().chain(more.iter().copied());
    serve(&Vec::from_iter(files.map(|(name, text)| (name, text.as_bytes()))), json!({}), json!({})).unwrap()
}

#[track_caller]
fn assert_read(served: &Served, picture: &str, warning: &[&str]) {
    assert_eq!(served.picture(json!({})), picture);
    assert_eq!(served.summary.warnings.len(), warning.len().min(1), "{:?}", served.summary.warnings);
    assert_mentions(served.summary.warnings.concat(), warning);
}

#[test]
fn a_tiles_shape_may_be_a_template() {
    let text = map(
        r#"<tile id="1"><objectgroup><object id="1" template="../box.tx"/></objectgroup></tile>"#,
        &ground(),
    );
    let template = r#"<template><object width="10" height="10"/></template>"#;
    assert_read(&read(&text, &[("box.tx", template)]), "#.#./..#.", &[]);
    assert_read(&read(&text, &[]), "#.../....", &["template of a tile's collision shape", "box.tx"]);
}

#[test]
fn a_tiles_shapes_lie_where_tiled_draws_its_image() {
    let placed = |tile: [u32; 2], attributes: &str, inside: &str, layers: &str| {
        let text = format!(
            r#"<map width="4" height="4" tilewidth="{}" tileheight="{}"><tileset firstgid="1" tilewidth="10" tileheight="10" {attributes}>
            {inside}<tile id="0">{WHOLE_TILE}</tile></tileset>{layers}</map>"#,
            tile[0], tile[1]
        );
        let served = serve(&[("a.tmx", text.as_bytes())], json!({}), json!({"kind": "walk_boxes"})).unwrap();
        let scene = served.navigator.get_scene(&message(json!({"scene": SCENE}))).unwrap().scene.unwrap();
        let Some(shape::Geometry::Rect(rect)) = scene.variants["default"].blocked[0].geometry else {
            panic!("{scene:?}")
        };
        [rect.x, rect.y, rect.width, rect.height].map(|value| (value * 1e6).round() / 1e6)
    };
    let at_1_1 = |gid: u32| layer("", &format!("0,0,0,0,0,{gid},0,0,0,0,0,0,0,0,0,0"));
    let (fitted, offset) = (r#"tilerendersize="grid""#, r#"<tileoffset x="0" y="5"/>"#);
    assert_eq!(placed([4, 4], fitted, offset, &at_1_1(1)), [4., 6., 4., 4.]);
    assert_eq!(placed([20, 10], fitted, "", &at_1_1(1 | 1 << 29)), [20., 0., 10., 20.]);
    let (fill, wide) = (
        r#"fillmode="preserve-aspect-fit""#,
        r#"<objectgroup><object gid="1" y="20" width="40" height="10"/></objectgroup>"#,
    );
    assert_eq!(placed([10, 10], fill, "", wide), [15., 10., 10., 10.]);
    assert_eq!(placed([20, 10], &format!("{fitted} {fill}"), offset, &at_1_1(1)), [25., 15., 10., 10.]);
}

#[test]
fn a_class_marks_collision_by_its_members_or_their_defaults() {
    let member = format!(
        r#"<tile id="1"><properties><property name="body" type="class">{COLLIDES}</property></properties></tile>"#
    );
    assert_read(&read(&map(&member, &ground()), &[]), "#.#./..#.", &[]);
    let tile = json!({"id": 0, "properties": [{"name": "body", "value": {"shape": {"solid": true}}}]});
    let text = json!({"width": 2, "height": 1, "tilewidth": 8, "tileheight": 8, "layers": [{"data": [1, 0]}], "tilesets": [{"firstgid": 1, "tiles": [tile]}]});
    assert_read(&read(&text.to_string(), &[]), "#.", &[]);

    let project =
        json!({"propertyTypes": [{"name": "Rock", "members": [{"name": "collides", "value": true}]}]})
            .to_string();
    let (of_class, project_file) =
        (map(r#"<tile id="1" type="Rock"/>"#, &ground()), [("game.tiled-project", &*project)]);
    let typed = r#"<tile id="1"><properties><property name="body" propertytype="Rock"/></properties></tile>"#;
    let overruled = format!(r#"<tile id="1" type="Rock">{}</tile>"#, COLLIDES.replace("true", "false"));
    assert_read(&read(&of_class, &project_file), "#.#./..#.", &[]);
    assert_read(&read(&map(typed, &ground()), &project_file), "#.#./..#.", &[]);
    assert_read(&read(&map(&overruled, &ground()), &project_file), "#.../....", &[]);
    assert_mentions(read(&of_class, &[]).summary.notes.concat(), &["no .tiled-project file"]);

    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("maps")).unwrap();
    std::fs::write(folder.path().join("maps/a.tmx"), of_class).unwrap();
    std::fs::write(folder.path().join("game.tiled-project"), project).unwrap();
    let scene = read_scenes([folder.path().join("maps")], &Limits::default()).unwrap().remove(0).scene;
    assert_eq!(scene.variants["default"].mask.as_ref().unwrap().rows, ["#.#.", "..#."]);
}

#[test]
fn what_may_be_misread_gets_a_warning() {
    let property = |name: &str, value: &str| {
        format!(r#"<tile id="1"><properties><property name="{name}" value="{value}"/></properties></tile>"#)
    };
    let line = r#"<objectgroup name="Collision"><object y="10"><polyline points="0,0 40,0"/></object></objectgroup>"#;
    let platformer =
        layer(r#"name="Platforms""#, "0,0,0,0,0,0,0,0") + &layer(r#"name="Gold coins""#, "0,2,0,0,0,0,0,0");
    for (text, picture, words) in [
        (
            map(&property("ge_collide_down", "true"), &ground()),
            "#.../....",
            &["\"Ground\"", "ge_collide_down", "one way"][..],
        ),
        (map(&property("Solid", ""), &ground()), "#.../....", &["\"Solid\" has no value"]),
        (map("", &layer("", "1,0,0,0,0,0,3,0")), "#.../....", &["tile 3 is in no tileset"]),
        (
            map("", &layer(r#"offsetx="4""#, "0,1,0,0,0,0,0,0")),
            ".#../....",
            &["lie 4 off the cells", "cell_size"],
        ),
        (map("", line), "..../####", &["run between tiles", "walk_boxes"]),
        (
            map(&format!(r#"<tile id="1">{WHOLE_TILE}</tile>"#), &platformer),
            ".#../....",
            &["nothing blocks in", "Platforms", "Gold coins"],
        ),
    ] {
        assert_read(&read(&text, &[]), picture, words);
    }
}

#[test]
fn a_backdrop_an_empty_property_and_an_empty_tileset_are_no_harm() {
    let backdrop =
        read(&map("", &(layer(r#"name="Hills" parallaxx="0.5""#, "1,1,1,1,0,0,0,0") + &ground())), &[]);
    assert_read(&backdrop, "#.../....", &[]);
    assert_mentions(backdrop.summary.notes.concat(), &["parallax", "Hills"]);
    let marked = r#"<objectgroup name="Collisions"><properties><property name="Collision" value=""/></properties>
        <object x="10" width="10" height="20"/></objectgroup>"#;
    assert_read(&read(&map("", marked), &[]), ".#../.#..", &[]);
    let text = map("", &(r#"<tileset firstgid="3" source="none.tsx"/>"#.to_owned() + &ground()));
    assert_read(
        &read(&text, &[("maps/none.tsx", r#"<tileset tilewidth="0" tilecount="0"/>"#)]),
        "#.../....",
        &[],
    );
}

/// Writes every whole number with a fraction.
fn as_floats(value: Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.into_iter().map(as_floats).collect(),
        Value::Object(members) => members.into_iter().map(|(name, value)| (name, as_floats(value))).collect(),
        other => other,
    }
}

#[test]
fn whole_numbers_may_have_a_fraction_and_ldtk_tiles_block_by_their_tags() {
    let tiled = json!({
        "width": 2, "height": 1, "tilewidth": 8, "tileheight": 8,
        "layers": [{"name": "Collision", "width": 2, "height": 1, "data": [0, 1]}, {"objects": [{"id": 1, "gid": 1}]}],
        "tilesets": [{"firstgid": 1, "tilecount": 1, "tiles": [{"id": 0}]}],
    });
    let layer = |name: &str, own: Value| {
        with(json!({"__identifier": name, "__cWid": 3, "__cHei": 1, "__gridSize": 8}), own)
    };
    let layers = [
        layer(
            "Props",
            json!({"__tilesetDefUid": 9, "gridTiles": [{"px": [8, 0], "t": 5}, {"px": [16, 0], "t": 4}]}),
        ),
        layer("Walls", json!({"intGridCsv": [1, 0, 0]})),
    ];
    let ldtk = json!({
        "defs": {
            "layers": [{"identifier": "Props", "__type": "Tiles"}, {"identifier": "Walls", "__type": "IntGrid", "intGridValues": [{"value": 1}]}],
            "tilesets": [{"uid": 9, "enumTags": [{"enumValueId": "Solid", "tileIds": [4]}, {"enumValueId": "Moss", "tileIds": [5]}]}],
        },
        "levels": [{"identifier": "L", "pxWid": 24, "pxHei": 8, "layerInstances": layers}],
    });
    let moss = json!({"select": [{"layer": "Props", "of_class": "Moss"}]});
    for (file, contents, source, picture) in [
        ("a.tmj", tiled, json!({}), ".#"),
        ("a.ldtk", ldtk.clone(), json!({}), "#.#"),
        ("a.ldtk", ldtk, moss, ".#."),
    ] {
        for contents in [contents.clone(), as_floats(contents)] {
            assert_read(
                &serve(&[(file, contents.to_string().as_bytes())], source.clone(), json!({})).unwrap(),
                picture,
                &[],
            );
        }
    }
}

#[test]
fn any_statement_of_an_obj_file_may_go_on_in_the_next_line() {
    let text = "mtllib C:\\art\\\nv 0 0 0\nv 0 0 2\nv 2 0 2\nv 2 0 0\nvn 0 \\\n1 0\ng floor \\\n  first\nf 1 2 3 4\n";
    let served = serve(
        &[("a.obj", text.as_bytes())],
        json!({"select": [{"group": "first", "walkable": true}]}),
        json!({}),
    );
    assert_eq!(served.unwrap().summary.walkable_cells, 64);
}

#[test]
fn a_pointer_or_another_format_is_named_with_what_to_do() {
    let (folder, pointer) =
        (tempfile::tempdir().unwrap(), "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n");
    let formats = ["tmx", "tmj", "json", "ldtk", "png", "glb", "obj", "map"]
        .map(|extension| (extension, pointer, "Git LFS pointer"));
    for (extension, contents, words) in
        formats.into_iter().chain([("fbx", "", "glTF"), ("tsx", "", "one of its maps"), ("jpg", "", "PNG")])
    {
        let name = format!("a.{extension}");
        std::fs::write(folder.path().join(&name), contents).unwrap();
        assert_mentions(
            read_scenes([folder.path().join(&name)], &Limits::default()).unwrap_err(),
            &[&name, words],
        );
        assert_mentions(
            serve(&[(&name, contents.as_bytes())], json!({}), json!({})).err().unwrap(),
            &[&name, words],
        );
    }
}
