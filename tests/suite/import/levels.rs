//! LDtk projects, PNG masks, and folders of levels.

use footpath::{Limits, read_scenes};
use png::{BitDepth, ColorType};
use serde_json::{Value, json};

use crate::support::level::*;
use crate::support::*;

const KEEP: &str = include_str!("../../fixtures/levels/keep.ldtk");
const CELLAR: (&str, &[u8]) =
    ("keep/Cellar.ldtkl", include_bytes!("../../fixtures/levels/keep/Cellar.ldtkl"));

fn hall(text: &str, select: Value) -> Result<Served, footpath::Error> {
    serve(&[("keep.ldtk", text.as_bytes())], json!({"level": "hall", "select": select}), json!({}))
}

#[test]
fn an_ldtk_level_is_read_from_its_project_its_own_file_or_its_world() {
    assert_eq!(hall(KEEP, json!([])).unwrap().picture(json!({})), ".#./...");
    let cellar = serve(&[("keep.ldtk", KEEP.as_bytes()), CELLAR], json!({"level": "Cellar"}), json!({}));
    assert_eq!(cellar.unwrap().picture(json!({})), "#../##.");
    let served = hall(KEEP, json!([{"name": "ladder"}, {"of_class": "Door", "when": "shut"}])).unwrap();
    assert_eq!(
        [json!([]), json!(["shut"])].map(|flags| served.picture(json!({"world": {"flags": flags}}))),
        ["..#/...", "..#/.#."]
    );
    let old = KEEP
        .replace(r#""intGridCsv": [0, 1, 2, 0, 0, 0]"#, r#""intGrid": [{"coordId": 5, "v": 0}]"#)
        .replace(r#""value": 1, "#, "");
    assert_eq!(hall(&old, json!([])).unwrap().picture(json!({})), ".../..#");
    assert_eq!(
        hall(&KEEP.replace(r#"OffsetX": 0"#, r#"OffsetX": -8"#), json!([])).unwrap().picture(json!({})),
        "#../..."
    );

    let mut project: Value = serde_json::from_str(KEEP).unwrap();
    let levels = std::mem::replace(&mut project["levels"], json!([]));
    project["worlds"] =
        json!([{"identifier": "Up", "levels": levels}, {"identifier": "Down", "levels": levels}]);
    assert_mentions(
        hall(&project.to_string(), json!([])).err().unwrap(),
        &["set source.level", "\"Down/Hall\""],
    );
    assert!(
        serve(&[("a.json", project.to_string().as_bytes())], json!({"level": "Down/Hall"}), json!({}))
            .is_ok()
    );
}

#[test]
fn an_ldtk_project_in_doubt_lists_its_values() {
    let words = [
        "cannot tell",
        r#""Collisions" has the values "1 stone", "2 goo""#,
        r#"select = [{ layer = "Collisions", values = [1] }]"#,
    ];
    assert_mentions(hall(&KEEP.replace("ladder", "goo"), json!([])).err().unwrap(), &words);
    let floor = KEEP
        .replace("Collisions", "Floor")
        .replace(r#""identifier": "stone" }, { "value": 2, "identifier": "ladder""#, r#""identifier": null"#);
    assert_mentions(
        hall(&floor, json!([])).err().unwrap(),
        &["cannot tell", r#""Floor" has the values "1""#],
    );
    assert_mentions(hall(KEEP, json!([{"values": [3]}])).err().unwrap(), &["no IntGrid value \"3\""]);
    assert_mentions(
        hall(&KEEP.replace("[0, 1, 2, ", "["), json!([])).err().unwrap(),
        &[r#"level "Hall": layer "Collisions": it has 3 values"#],
    );
    assert_mentions(
        hall(&KEEP.replace("24", "24.5"), json!([])).err().unwrap(),
        &["keep.ldtk:10: levels[0].pxWid"],
    );
}

/// Each sample is as wide as the depth.
fn image(width: usize, samples: &[u16], kind: ColorType, depth: BitDepth, palette: &[u8]) -> Vec<u8> {
    let (mut bytes, bits, row) = (Vec::new(), depth as usize, width * kind.samples());
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, (samples.len() / row) as u32);
    encoder.set_color(kind);
    encoder.set_depth(depth);
    if !palette.is_empty() {
        encoder.set_palette(palette.to_vec());
    }
    let packed = |row: &[u16]| {
        let bits: Vec<u8> =
            row.iter().flat_map(|sample| (0..bits).rev().map(move |bit| (sample >> bit & 1) as u8)).collect();
        bits.chunks(8)
            .map(|byte| (0..8).map(|bit| byte.get(bit).unwrap_or(&0) << (7 - bit)).sum())
            .collect::<Vec<u8>>()
    };
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&samples.chunks(row).flat_map(packed).collect::<Vec<u8>>())
        .unwrap();
    bytes
}

#[test]
fn one_random_mask_gives_one_grid_in_every_kind_of_png() {
    use {BitDepth::*, ColorType::*};
    for (seed, mut random) in seeds(10) {
        let width = random.usize(2..20);
        let open: Vec<bool> = [true, false]
            .into_iter()
            .chain(std::iter::repeat_with(|| random.bool()))
            .take(3 * width)
            .collect();
        let rows: Vec<String> = open
            .chunks(width)
            .map(|row| row.iter().map(|&open| if open { '.' } else { '#' }).collect())
            .collect();
        let kinds =
            [One, Two, Four, Eight].into_iter().flat_map(|depth| [(Indexed, depth), (Grayscale, depth)]);
        for (kind, depth) in kinds.chain(
            [Grayscale, GrayscaleAlpha, Rgb, Rgba]
                .into_iter()
                .flat_map(|kind| [(kind, Eight), (kind, Sixteen)]),
        ) {
            // Where there is alpha, every pixel is black; and the palette's ground is dark.
            let sample = |open: bool, channel: usize| match kind {
                Indexed => u16::from(open),
                GrayscaleAlpha | Rgba if channel + 1 < kind.samples() => 0,
                _ => u16::MAX * u16::from(open),
            };
            let samples: Vec<u16> = open
                .iter()
                .flat_map(|&open| (0..kind.samples()).map(move |channel| sample(open, channel)))
                .collect();
            let bytes =
                image(width, &samples, kind, depth, if kind == Indexed { &[0, 0, 0, 0, 0, 60] } else { &[] });
            assert_eq!(
                serve(&[("a.png", &bytes)], json!({}), json!({})).unwrap().picture(json!({})),
                rows.join("/"),
                "seed {seed}: {kind:?} {depth:?}"
            );
        }
    }
}

#[test]
fn colours_are_chosen_or_listed() {
    let painted = image(3, &[255, 0, 0, 0, 255, 0, 0, 0, 255], ColorType::Rgb, BitDepth::Eight, &[]);
    let serve_with = |select: Value| {
        serve(
            &[("a.png", &painted)],
            json!({"select": select}),
            json!({"profiles": {"dry": {"blocked_terrains": ["sea"]}}}),
        )
    };
    let served = serve_with(
        json!([{"colors": ["#00FF00"], "walkable": true}, {"colors": ["#0000ff"], "terrain": "sea"}]),
    )
    .unwrap();
    assert_eq!(["default", "dry"].map(|profile| served.picture(json!({"profile": profile}))), ["#..", "#.#"]);
    assert_mentions(
        serve_with(json!([])).err().unwrap(),
        &["cannot tell", r##""#0000ff", "#00ff00", "#ff0000""##],
    );
    assert_mentions(serve_with(json!([{"colors": ["red"]}])).err().unwrap(), &["\"red\" is no colour"]);
    assert_mentions(serve_with(json!([{"values": [0]}])).err().unwrap(), &["no palette"]);

    let refusal = |bytes: &[u8]| serve(&[("a.png", bytes)], json!({}), json!({})).err().unwrap();
    assert_mentions(refusal(&image(2, &[1, 1], ColorType::Grayscale, BitDepth::One, &[])), &["cannot tell"]);
    assert_mentions(
        refusal(&image(20_000, &[0; 20_000], ColorType::Grayscale, BitDepth::One, &[])),
        &["max_side"],
    );
    assert_mentions(refusal(&painted[..painted.len() - 20]), &["a.png", "not a whole PNG"]);
    let with_alpha =
        |samples: &[u16]| image(samples.len() / 2, samples, ColorType::GrayscaleAlpha, BitDepth::Eight, &[]);
    assert_mentions(refusal(&with_alpha(&[0, 255, 255, 255, 255, 254])), &["cannot tell"]);
    assert_mentions(refusal(&with_alpha(&[0, 0, 0, 0, 90, 128])), &[r#"colors = ["translucent"]"#]);
    // An optimiser may put white first in a palette.
    let reordered = image(2, &[0, 1], ColorType::Indexed, BitDepth::One, &[255, 255, 255, 0, 0, 0]);
    assert_eq!(serve(&[("a.png", &reordered)], json!({}), json!({})).unwrap().picture(json!({})), ".#");
}

/// A copy of the small levels.
pub fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for inner in ["", "art", "keep"] {
        std::fs::create_dir_all(folder.path().join(inner)).unwrap();
        for file in std::fs::read_dir(format!("tests/fixtures/levels/{inner}"))
            .unwrap()
            .map(Result::unwrap)
            .filter(|file| file.path().is_file())
        {
            std::fs::copy(file.path(), folder.path().join(inner).join(file.file_name())).unwrap();
        }
    }
    folder
}

#[test]
fn a_folder_serves_its_levels_and_passes_over_the_rest() {
    let folder = folder();
    let names = || {
        read_scenes([&folder], &Limits::default())
            .map(|files| files.into_iter().map(|file| file.scene.name).collect::<Vec<_>>())
    };
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("Cargo.toml", "[package]\nname = 'game'");
    write("tsconfig.json", "// not JSON\n{}");
    std::fs::rename(folder.path().join("art"), folder.path().join("Art")).unwrap();
    assert_eq!(names().unwrap(), ["bridge", "cave", "keep/Hall", "keep/Cellar", "porch", "town"]);
    write("zone.json", r#"{"variants": {"default": {"source": {"file": "cave.json"}}}}"#);
    assert_eq!(names().unwrap()[..2], ["zone", "bridge"]);
    std::fs::copy(folder.path().join("porch.png"), folder.path().join("town.png")).unwrap();
    assert_mentions(names().unwrap_err(), &["town.tmx", "town.png also has a scene"]);
    write("zone.json", r#"{"variants": {"#);
    assert_mentions(names().unwrap_err(), &["zone.json:1"]);
}

#[cfg(feature = "server")]
mod command {
    use super::*;
    use crate::support::process::*;

    #[test]
    fn check_reports_figures_islands_and_mistakes() {
        let folder = folder();
        let check = |flags: &str, exit_code: i32| {
            let output = command(&format!("check {} {flags}", folder.path().display())).output().unwrap();
            assert_eq!(output.status.code(), Some(exit_code), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        assert_mentions(
            check("", 0),
            &[
                "6 x 4 cells, 19 walkable",
                "an island of 1 at 40,8",
                "by convention",
                "hero.png, which",
                "6 scenes, 0 warnings",
            ],
        );
        assert_mentions(check("--max-islands 1", 1), &["in 2 islands"]);
        let area = json!({"walkable": [with(rect(0., 0., 90., 90.), json!({"terrain": "moss"}))], "blocked": [rect(6., 0., 8., 90.)], "links": [{"entry": {}, "exit": {"x": -5}}]});
        std::fs::write(
            folder.path().join("a.json"),
            json!({"variants": {"default": area}, "profiles": {"giant": {"radius": 60}}}).to_string(),
        )
        .unwrap();
        assert_mentions(
            check("", 1),
            &[
                "takes no cell",
                "links[0] cannot be used",
                "terrain \"moss\"",
                "for the profile \"giant\", there is no ground",
            ],
        );
        let report: Value = serde_json::from_str(&check("--json --allow-warnings", 0)).unwrap();
        assert_eq!(
            (&report["ok"], &report["scenes"][2]["variants"]["default"]["largestIslands"][1]["size"]),
            (&json!(true), &json!(1))
        );
        for name in ["b.tmx", "c.ldtk"] {
            std::fs::write(folder.path().join(name), "<").unwrap();
        }
        assert_mentions(check("--allow-warnings", 1), &["b.tmx:1", "c.ldtk:1", "7 scenes", "2 errors"]);
        assert_mentions(run("check scenes", 0), &["0 warnings"]);
    }

    #[test]
    fn levels_are_asked_pushed_and_reloaded_with_the_files_that_they_refer_to() {
        let folder = folder();
        let path = folder.path().display();
        assert_mentions(run(&format!("nearest {path}/keep.ldtk 4,4 --level cellar"), 0), &["12,4"]);
        assert_mentions(
            run(&format!("nearest {path}/keep.ldtk 4,4"), 1),
            &["--level", "\"Hall\", \"Cellar\""],
        );
        let empty = Serving::start("");
        assert_mentions(empty.run(&format!("push {path}/town.tmx"), 0), &["19 walkable", "by convention"]);

        let serving = Serving::start(&format!("{path}"));
        assert_mentions(serving.said(), &["Loaded keep/Cellar", "by convention"]);
        for (file, old, new, question) in [
            ("art/Tuiles d'été.tsx", "\"true\"", "\"false\"", "nearest town 40,8"),
            ("keep/Cellar.ldtkl", "[1, 0", "[0, 0", "nearest keep/Cellar 4,4"),
        ] {
            assert_mentions(serving.run(question, 0), &["moved by"]);
            let file = folder.path().join(file);
            std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(old, new)).unwrap();
            eventually(|| serving.run(question, 0).contains("already legal").then_some(()));
        }
    }
}
