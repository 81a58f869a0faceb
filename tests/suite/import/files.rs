//! Scene files and level files, as people really save them.

use std::fs;

use footpath::proto::Scene;
use footpath::{Error, Limits, read_scenes};
use serde_json::json;

use crate::support::*;

const TOML: &str = "kind = \"SCENE_KIND_GRID\"\nup = \"UP_AXIS_Y\"\ncell_size = 2.0\n\n[variants.default]\nwalkable = [\n  { rect = { x = 0.0, y = 0.0, width = 4.0, height = 2.0 } },\n]\n";
const JSON: &str = "{\n\"kind\": \"Grid\", \"up\": \"y\", \"cellSize\": 2,\n\"variants\": {\"default\": {\"walkable\": [\n{\"rect\": {\"width\": 4, \"height\": 2}}\n]}}}\n";
const MAP: &str = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n";
const WALK: &str = "walk 4 2\n###.\n...#\n";

/// Writes the files into a new folder, and reads the path, which is relative to it.
fn read(files: &[(&str, &[u8])], path: &str) -> Result<Vec<Scene>, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    Ok(read_scenes([folder.path().join(path)], &Limits::default())?
        .into_iter()
        .map(|file| file.scene)
        .collect())
}

fn read_one(name: &str, contents: impl AsRef<[u8]>) -> Result<Scene, Error> {
    Ok(read(&[(name, contents.as_ref())], name)?.remove(0))
}

#[test]
fn toml_and_json_give_one_scene_named_after_the_stem() {
    let expected = json!({"name": "a", "kind": 1, "up": 2, "cell_size": 2, "variants": {"default": {"walkable": [rect(0., 0., 4., 2.)]}}});
    assert_eq!(read_one("a.toml", TOML), Ok(message(expected.clone())));
    assert_eq!(read_one("a.json", JSON), Ok(message(expected)));
    assert_eq!(read_one("a.toml", format!("name = \"b\"\n{TOML}")).unwrap().name, "b");
}

#[test]
fn level_files_become_masks_with_their_own_cell_size() {
    let variants = json!({"default": {"mask": {"rows": ["...#", "###."]}}});
    assert_eq!(
        read_one("a.map", MAP),
        Ok(message(json!({"name": "a", "cell_size": 1, "variants": variants})))
    );
    assert_eq!(
        read_one("a.walk", WALK),
        Ok(message(json!({"name": "a", "cell_size": 10, "variants": variants})))
    );
}

#[test]
fn untidy_files_read_as_clean_ones_do() {
    for (extension, text) in [("toml", TOML), ("json", JSON), ("map", MAP), ("walk", WALK)] {
        let name = format!("a.{extension}");
        let clean = read_one(&name, text).unwrap();
        let utf16 =
            |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
        let untidy: [Vec<u8>; 10] = [
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \t\n").into(),
            format!("\n{text}\n \r\n\n").into(),
            text.trim_end().into(),
            text.replace(".0", "").into(),
            text.replace("cell_size", "cellSize").replace("UP_AXIS_Y", "Y").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for contents in untidy {
            assert_eq!(
                read_one(&name, &contents).as_ref(),
                Ok(&clean),
                "{:?}",
                String::from_utf8_lossy(&contents)
            );
        }
        assert_eq!(read_one(&format!("a.{}", extension.to_uppercase()), text), Ok(clean));
    }
}

#[test]
fn a_broken_file_is_named_with_its_line() {
    let cases = [
        ("a.toml", TOML.replace("width =", "width"), 7, "`=`"),
        ("a.toml", TOML.replace("width", "wide"), 7, "unknown field `wide`"),
        ("a.toml", TOML.replace("4.0", "-4"), 7, "variants.default.walkable[0].rect.width: must be"),
        ("a.toml", TOML.replace("4.0", "true"), 7, "rect.width: expected a number"),
        ("a.toml", TOML.replace(", height = 2.0", ""), 7, "rect.height"),
        ("a.toml", TOML.replace("cell_size = 2.0", "cellSize = nan"), 3, "cell_size"),
        ("a.toml", TOML.replace("UP_AXIS_Y", "down"), 2, "negative_y, y"),
        ("a.toml", format!("{TOML}[variants.b.mask]\nrows = [\n'..',\n'.x']"), 12, "rows[1]: 'x'"),
        ("a.toml", format!("{TOML}source.file = 'b.map'"), 9, "b.map"),
        ("a.toml", String::new(), 1, "variants: a scene needs at least one"),
        ("a.json", JSON.replace("4,", "4"), 4, "expected `,`"),
        ("a.json", JSON.replace("width", "wide"), 4, "unknown field `wide`"),
        ("a.json", JSON.replace("4,", "0,"), 4, "walkable[0].rect.width"),
        ("a.json", JSON.replace("]}", "]}, \"default\": {}"), 5, "duplicate key \"default\""),
        ("a.json", JSON.replace("2}}", "2},\n\"circle\": {}}"), 5, "walkable[0]: duplicate field `circle`"),
        ("a.json", JSON.replace("]}}}", "]}},\n\"cell_size\": 2}"), 6, "duplicate field `cellSize`"),
        ("a.json", JSON.replace("\"cellSize\": 2", "\n\"cellSize\": 0"), 3, "cell_size: must be"),
        ("a.json", format!("\n[{JSON}]"), 2, "the fields of a Scene"),
        ("a.json", format!("{JSON}}}"), 6, "not valid JSON"),
        ("a.toml", TOML.replace("4.0", "1979-05-27"), 7, "width: expected a number, but found a date"),
        ("a.toml", TOML.replace("4.0", &"9".repeat(30)), 7, "rect.width: "),
        ("a.json", "[".repeat(100_000), 1, "recursion"),
        ("a.map", MAP.replace("octile", "hex"), 1, "type octile"),
        ("a.map", MAP.replace("width 4", "width four"), 3, "whole number"),
        ("a.map", MAP.replace("width 4", "width 99999999999"), 4, "max_side"),
        ("a.map", MAP.replace("OTW", "OT"), 6, "3 cells"),
        ("a.map", MAP.replace("OTW", "OéW"), 6, "'é' in column 2"),
        ("a.map", MAP.replace("height 2", "height 3"), 6, "ends after 2 rows"),
        ("a.map", format!("{MAP}....\n"), 7, "more rows"),
        ("a.walk", WALK.replace("walk 4 2", "walk 4"), 1, "walk WIDTH HEIGHT"),
        ("a.walk", WALK.replace("\n...", "\n\n..."), 3, "0 cells"),
    ];
    for (name, text, line, cause) in cases {
        let error = read_one(name, text).unwrap_err();
        assert_eq!(error.reason(), "INVALID_FILE");
        assert_mentions(error, &[&format!("{name}:{line}: "), cause]);
    }
    assert_mentions(read_one("a.map", b"type octile\n\xff").unwrap_err(), &["a.map:2", "UTF-8"]);
    assert_mentions(read_one("a.txt", "").unwrap_err(), &["a.txt", ".toml", ".map"]);
    assert_mentions(read(&[], "absent.toml").unwrap_err(), &["absent.toml"]);
}

#[test]
fn a_whole_number_may_be_written_with_a_fraction_of_zero() {
    let toml = |column: &str| format!("kind = 1.0\n[variants.default.mask]\nrows = ['.']\ncolumn = {column}");
    let json = |column: &str| {
        format!(
            "{{\"kind\": 1.0,\n\"variants\": {{\"default\": {{\"mask\": {{\n\"rows\": [\".\"],\n\"column\": {column}}}}}}}}}"
        )
    };
    let mask = json!({"rows": ["."], "column": -20});
    let expected: Scene = message(json!({"name": "a", "kind": 1, "variants": {"default": {"mask": mask}}}));
    for column in ["-20", "-20.0", "-2e1", "\"-20\""] {
        assert_eq!(read_one("a.toml", toml(column)).as_ref(), Ok(&expected), "{column}");
        assert_eq!(read_one("a.json", json(column)).as_ref(), Ok(&expected), "{column}");
    }
    for column in ["1.5", "2147483648", "1e30", "\"\"", "true", "[]"] {
        for (name, text) in [("a.toml", toml(column)), ("a.json", json(column))] {
            let parts =
                [":4: variants.default.mask.column: ", "a whole number from -2147483648 to 2147483647"];
            assert_mentions(read_one(name, text).unwrap_err(), &parts);
        }
    }
    // The kind of number comes from the field's type, whatever its name.
    let indices = read_one("a.toml", "variants.a.meshes = [{ indices = [-1] }]").unwrap_err();
    assert_mentions(indices, &["indices[0]: ", "a whole number from 0 to 4294967295"]);
    let cost = read_one("a.toml", "profiles.a.terrain_costs.row = 'dear'").unwrap_err();
    assert_mentions(cost, &["terrain_costs.row: ", "expected a number"]);
}

#[test]
fn null_in_a_file_is_the_same_as_leaving_the_field_out() {
    let nulls = JSON
        .replace("{\"default\": {", "{\"old\": null, \"default\": {\"blocked\": null, \"note\": null, ")
        .replace("{\"rect\"", "{\"name\": null, \"circle\": null, \"rect\"")
        .replace("2}}", "2, \"x\": null}, \"line\": null}");
    assert_eq!(read_one("a.json", nulls), Ok(read_one("a.json", JSON).unwrap()));
    let in_a_list = read_one("a.json", JSON.replace("\n]", ",\nnull]")).unwrap_err();
    assert_mentions(in_a_list, &["a.json:5: variants.default.walkable[1]: ", "Shape, but found null"]);
}

#[test]
fn malformed_text_is_named_with_its_encoding_and_line() {
    let utf16 = |tail: &[u8]| -> Vec<u8> {
        let head = "\u{feff}type octile\nheight 2\n".encode_utf16().flat_map(u16::to_le_bytes);
        head.chain(tail.iter().copied()).collect()
    };
    let (lone_surrogate, odd_byte) = (utf16(&[0x00, 0xD8, b'x', 0]), utf16(b"w"));
    for (bytes, encoding) in [
        (&lone_surrogate[..], "not UTF-16LE"),
        (&odd_byte, "not UTF-16LE"),
        (b"\xef\xbb\xbftype octile\r\nheight 2\r\n\xe9", "not UTF-8"),
        (b"type octile\rheight 2\r\xe9", "not UTF-8"),
    ] {
        assert_mentions(read_one("a.map", bytes).unwrap_err(), &["a.map:3: ", encoding]);
    }
    // U+FFFD is a character like any other when the file itself holds it.
    assert_eq!(read_one("a.toml", format!("name = '\u{fffd}'\n{TOML}")).unwrap().name, "\u{fffd}");
}

#[test]
fn a_source_lies_beneath_the_rest_of_its_area() {
    let scene =
        "[variants.default]\nsource.file = 'maps\\level.map'\nmask = { rows = ['# ', ' .'], column = 1 }";
    let files = [("town.toml", scene.as_bytes()), ("maps/level.map", MAP.as_bytes())];
    let expected = json!({"name": "town", "cell_size": 1, "variants": {"default": {"mask": {"rows": [".#.#", "##.."]}}}});
    assert_eq!(read(&files, "town.toml"), Ok(vec![message(expected)]));
}

#[test]
fn sources_must_agree_on_a_cell_size_unless_one_is_set() {
    let scene = "variants.a.source.file = 'a.map'\nvariants.b.source.file = 'b.walk'\n";
    let with_scene = |text: &str| {
        read(&[("s.toml", text.as_bytes()), ("a.map", MAP.as_bytes()), ("b.walk", WALK.as_bytes())], "s.toml")
    };
    assert_mentions(with_scene(scene).unwrap_err(), &["s.toml:2", "cell_size"]);
    assert_eq!(with_scene(&format!("{scene}cell_size = 32")).unwrap()[0].cell_size, Some(32.0));
}

#[test]
fn a_folder_gives_its_scenes_and_passes_over_the_rest() {
    let mut files: Vec<(&str, &[u8])> = vec![
        ("town.toml", b"variants.default.source.file = 'town.map'"),
        ("town.map", MAP.as_bytes()),
        ("yard.WALK", WALK.as_bytes()),
        ("notes.txt", b"not a scene"),
        ("._town.toml", b"\0\0"),
        ("old/broken.toml", b"["),
    ];
    let names: Vec<String> = read(&files, "").unwrap().into_iter().map(|scene| scene.name).collect();
    assert_eq!(names, ["town", "yard"]);
    files.push(("yard.json", JSON.as_bytes()));
    assert_mentions(read(&files, "").unwrap_err(), &["yard.WALK", "yard.json", "rename"]);
}
