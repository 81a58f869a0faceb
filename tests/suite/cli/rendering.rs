//! `footpath render`.

use std::path::Path;

use crate::support::process::{Serving, command, output};
use crate::support::*;

const GROUND: [u8; 3] = [79, 157, 120];
const BLOCKED: [u8; 3] = [32, 39, 49];
const ROUTE: [u8; 3] = [255, 200, 87];

fn render(arguments: &str, file: &Path) -> Vec<u8> {
    output(command(&format!("render {arguments} --output")).arg(file), 0);
    std::fs::read(file).unwrap()
}

/// Gives the colour at a pixel.
fn picture_of(arguments: &str) -> impl Fn(usize, usize) -> [u8; 3] + use<> {
    let file = render(arguments, &tempfile::tempdir().unwrap().path().join("a.PNG"));
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let line = reader.next_frame(&mut pixels).unwrap().line_size;
    move |x, y| pixels[y * line + 4 * x..][..3].try_into().unwrap()
}

#[test]
fn a_pixel_is_ground_where_its_point_is_legal() {
    let navigator = examples();
    for scene in ["playground", "room"] {
        let colour = picture_of(&format!("scenes/{scene}.toml --size 800"));
        for (x, y) in (5..800).step_by(30).flat_map(|x| (5..600).step_by(30).map(move |y| (x, y))) {
            let nearest =
                navigator.nearest_legal(&nearest_request(scene, (x as f64 + 0.5, y as f64 + 0.5))).unwrap();
            assert!(
                nearest.snapped && nearest.distance < 2.0 || nearest.snapped == (colour(x, y) == BLOCKED),
                "{scene} {x},{y}"
            );
        }
    }
}

#[test]
fn a_range_is_coloured_by_cost_and_a_flow_field_has_arrows() {
    let picture = |more: &str| {
        picture_of(&format!("scenes/playground.toml --size 1600 --flood 155,505 --max-cost 50 {more}"))
    };
    let (range, flow) = (picture(""), picture("--flow"));
    assert_eq!((range(410, 1010), range(430, 1010)), ([0xc2, 0x4b, 0x6e], GROUND));
    assert!(![GROUND, BLOCKED, range(410, 1010)].contains(&range(350, 1010)));
    // The arrow's broad end is the one that is farther from the source.
    assert_eq!((flow(414, 1011), flow(406, 1012)), (BLOCKED, range(406, 1012)));
}

#[test]
fn routes_floors_islands_and_the_up_axis_are_drawn() {
    assert_eq!(picture_of("scenes/playground.toml --size 1600 --from 150,400 --to 700,400")(800, 890), ROUTE);
    assert_ne!(
        picture_of("scenes/courtyard.toml --size 80")(48, 40),
        picture_of("scenes/courtyard.toml --size 80 --floor 1")(48, 40)
    );
    let by_island =
        |flags: &str| picture_of(&format!("scenes/island.toml --size 240 --islands {flags}"))(145, 25);
    assert_eq!((by_island("") == GROUND, by_island("--flag gate_open")), (false, GROUND));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("up.toml"), "up = 'y'\nvariants.default.mask.rows = ['.', '#']")
        .unwrap();
    let colour = picture_of(&format!("{} --size 16", folder.path().join("up.toml").display()));
    assert_eq!([colour(0, 0), colour(0, 15)], [BLOCKED, GROUND]);
}

#[test]
fn only_the_largest_island_has_the_mainlands_colour() {
    let (folder, row) = (tempfile::tempdir().unwrap(), format!("{}...{}", ".#".repeat(10), "#.".repeat(10)));
    let file = folder.path().join("isles.toml");
    std::fs::write(&file, format!("variants.default.mask.rows = ['{row}']")).unwrap();
    let colour = picture_of(&format!("{} --islands --size 43", file.display()));
    let mainland = colour(21, 0);
    assert_eq!((0..43).filter(|&x| colour(x, 0) == mainland).collect::<Vec<_>>(), [20, 21, 22]);
}

#[test]
fn svg_is_the_same_from_a_file_and_from_a_server() {
    let (folder, server, route) =
        (tempfile::tempdir().unwrap(), Serving::start("scenes"), "--size 800 --from 150,400 --to 500,500");
    let svg = render(&format!("scenes/playground.toml {route}"), &folder.path().join("a.svg"));
    assert_eq!(
        svg,
        render(&format!("--server {} playground {route}", server.address), &folder.path().join("b.svg"))
    );
    let document = roxmltree::Document::parse(str::from_utf8(&svg).unwrap()).unwrap();
    assert_eq!(document.root_element().attribute("viewBox"), Some("0 0 800 600"));
    assert!(
        document.descendants().any(|node| node.attribute("points") == Some("235.00,445.00 500.00,500.00"))
    );
}

#[test]
fn what_cannot_be_drawn_is_refused_by_name() {
    for (arguments, exit_code, cause) in [
        ("playground.toml -o a.jpg", 1, ".png or .svg"),
        ("playground.toml -o a.png --floor 1", 1, "surfaces"),
        ("playground.toml -o a.png --from 1,1", 2, "--to"),
        ("playground.toml -o missing/a.png", 1, "cannot write missing/a.png"),
        ("courtyard.toml -o a.png --from 1,1 --to 2,2", 1, "X,Y,Z"),
        ("pool.toml -o a.png", 1, "poolside"),
    ] {
        assert_mentions(process::run(&format!("render scenes/{arguments}"), exit_code), &[cause]);
    }
}

#[test]
fn terrain_tints_a_surface() {
    let folder = tempfile::tempdir().unwrap();
    let colour = |terrain: &str| {
        let file = folder.path().join("slab.toml");
        let quad = format!("{{ width = 4, depth = 4, terrain = '{terrain}' }}");
        std::fs::write(&file, format!("kind = 'surfaces'\nvariants.default.surfaces = [{quad}]")).unwrap();
        picture_of(&format!("{} --size 16", file.display()))(8, 8)
    };
    assert_eq!([colour("ground"), colour("ice")], [[79, 168, 134], [130, 194, 184]]);
}

#[test]
fn a_file_that_the_scene_is_read_from_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (mask, scene) = (folder.path().join("mask.png"), folder.path().join("room.toml"));
    let mut encoder = png::Encoder::new(std::fs::File::create(&mask).unwrap(), 2, 1);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.write_header().unwrap().write_image_data(&[255, 0]).unwrap();
    std::fs::write(&scene, "variants.default.source.file = 'mask.png'").unwrap();
    let before = std::fs::read(&mask).unwrap();
    for input in [&mask, &scene] {
        let refusal = output(command("render --output").arg(folder.path().join("./mask.png")).arg(input), 1);
        assert_mentions(refusal, &["is read from", "mask.png"]);
    }
    assert_eq!(std::fs::read(&mask).unwrap(), before);
}

#[test]
fn a_route_under_a_bridge_is_dark_unless_its_floor_shows() {
    let under = |more: &str| {
        picture_of(&format!("scenes/courtyard.toml --size 2000 --from 0,0,4 --to 0,0,-3 {more}"))
    };
    let (top, lowest) = (under(""), under("--floor 1"));
    assert_eq!([top(1000, 1300), top(1000, 1000), lowest(1000, 1000)], [ROUTE, [0x6b, 0x5a, 0x3a], ROUTE]);
}
