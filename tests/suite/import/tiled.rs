//! Tiled maps.

use std::io::Write;

use base64::Engine;
use flate2::write::{GzEncoder, ZlibEncoder};
use footpath::Error;
use serde_json::{Value, json};

use crate::support::level::*;
use crate::support::*;

const TOWN: &str = include_str!("../../fixtures/levels/town.tmx");
const TILES: (&str, &[u8]) =
    ("art/Tuiles d'été.tsx", include_bytes!("../../fixtures/levels/art/Tuiles d'été.tsx"));
const CRATE: (&str, &[u8]) = ("art/crate.tx", include_bytes!("../../fixtures/levels/art/crate.tx"));
const TOWN_PICTURE: &str = "..#.../....../..#.../#.#..#";

fn town(text: impl AsRef<[u8]>, select: Value, scene: Value) -> Result<Served, Error> {
    serve(&[("town.tmx", text.as_ref()), TILES, CRATE], json!({"select": select}), scene)
}

/// Four by four tiles of 8.
fn map(attributes: &str, inside: &str) -> String {
    format!(r#"<map width="4" height="4" tilewidth="8" tileheight="8" {attributes}>{inside}</map>"#)
}

fn serve_map(text: &str, scene: Value) -> Result<Served, Error> {
    serve(&[("a.tmx", text.as_bytes())], json!({}), scene)
}

fn encoded(gids: &[u32], compression: &str) -> String {
    let (bytes, level) =
        (gids.iter().flat_map(|gid| gid.to_le_bytes()).collect::<Vec<u8>>(), flate2::Compression::fast());
    let (mut zlib, mut gzip) = (ZlibEncoder::new(Vec::new(), level), GzEncoder::new(Vec::new(), level));
    let packed = match compression {
        "zlib" => zlib.write_all(&bytes).and_then(|()| zlib.finish()).unwrap(),
        "gzip" => gzip.write_all(&bytes).and_then(|()| gzip.finish()).unwrap(),
        "zstd" => ruzstd::encoding::compress_to_vec(&bytes[..], ruzstd::encoding::CompressionLevel::Fastest),
        _ => bytes,
    };
    base64::engine::general_purpose::STANDARD.encode(packed)
}

#[test]
fn one_random_map_gives_one_grid_in_every_encoding() {
    for (seed, mut random) in seeds(20) {
        let (chunk, across, down) = (random.usize(1..7), random.usize(1..4), random.usize(1..4));
        let (width, height) = (chunk * across, chunk * down);
        // The second tile of the second tileset blocks, however it is flipped.
        let mut gids: Vec<u32> = (0..width * height)
            .map(|_| random.choice([0, 2, 10, 11]).unwrap() | random.u32(..16) << 28)
            .collect();
        gids[0] = 11;
        let rows = gids
            .chunks(width)
            .map(|row| row.iter().map(|gid| if gid << 4 >> 4 == 11 { '#' } else { '.' }).collect());
        let expected = rows.collect::<Vec<String>>().join("/");
        let chunks = (0..across * down).map(|number| {
            let (x, y) = (number % across * chunk, number / across * chunk);
            (
                x as i64 - 5,
                y as i64 - 3,
                (0..chunk * chunk)
                    .map(|at| gids[(y + at / chunk) * width + x + at % chunk])
                    .collect::<Vec<_>>(),
            )
        });
        for (encoding, compression) in [
            ("", ""),
            ("csv", ""),
            ("base64", ""),
            ("base64", "zlib"),
            ("base64", "gzip"),
            ("base64", "zstd"),
        ] {
            let text = |gids: &[u32]| match encoding {
                "" => gids.iter().map(|gid| format!(r#"<tile gid="{gid}"/>"#)).collect(),
                "csv" => gids.iter().map(u32::to_string).collect::<Vec<_>>().join(",\n"),
                _ => format!("\n {}\n", encoded(gids, compression)),
            };
            let value = |gids: &[u32]| {
                if encoding == "base64" { json!(encoded(gids, compression)) } else { json!(gids) }
            };
            let in_chunks = chunks.clone().map(|(x, y, gids)| {
                format!(r#"<chunk x="{x}" y="{y}" width="{chunk}" height="{chunk}">{}</chunk>"#, text(&gids))
            });
            let xml = [text(&gids), in_chunks.collect()].map(|data| {
                format!(
                    r#"<map width="{width}" height="{height}" tilewidth="4" tileheight="4"><tileset firstgid="1"/>
                    <tileset firstgid="10"><tile id="1"><properties><property name="solid" value="true"/></properties></tile></tileset>
                    <layer><data encoding="{encoding}" compression="{compression}">{data}</data></layer></map>"#
                )
            });
            let in_chunks = chunks.clone().map(
                |(x, y, gids)| json!({"x": x, "y": y, "width": chunk, "height": chunk, "data": value(&gids)}),
            );
            let json = [json!({"data": value(&gids)}), json!({"chunks": in_chunks.collect::<Vec<_>>()})].map(|data| {
                let tilesets = json!([{"firstgid": 1}, {"firstgid": 10, "tiles": [{"id": 1, "properties": [{"name": "solid", "value": true}]}]}]);
                let layer = with(data, json!({"encoding": encoding, "compression": compression}));
                json!({"width": width, "height": height, "tilewidth": 4, "tileheight": 4, "tilesets": tilesets, "layers": [layer]}).to_string()
            });
            for (name, text) in
                xml.iter().map(|text| ("a.tmx", text)).chain(json.iter().map(|text| ("a.json", text)))
            {
                let served = serve(&[(name, text.as_bytes())], json!({}), json!({})).unwrap();
                assert_eq!(served.picture(json!({})), expected, "seed {seed}: {text}");
            }
        }
    }
}

#[test]
fn conventions_find_properties_shapes_and_templates_and_say_so() {
    let served = town(TOWN, json!([]), json!({})).unwrap();
    assert_eq!((served.picture(json!({})), &served.summary.warnings), (TOWN_PICTURE.to_owned(), &vec![]));
    assert_mentions(
        served.summary.notes.join(""),
        &[r#"{ property = "collides" }"#, "tile_shapes", "bodyType"],
    );
    let cave =
        serve(&[("cave.json", include_bytes!("../../fixtures/levels/cave.json"))], json!({}), json!({}))
            .unwrap();
    assert_eq!(cave.picture(json!({})), ".#./..#");

    let layer = |name: &str, more: &str| {
        format!(
            r#"<objectgroup name="{name}" visible="0"><object width="8" height="8" {more}/></objectgroup>"#
        )
    };
    for inside in [
        layer("COLLISIONS", ""),
        layer("Collision Layer 2", ""),
        layer("Walls", ""),
        layer("a", r#"class="Collider""#),
    ] {
        assert_eq!(serve_map(&map("", &inside), json!({})).unwrap().summary.walkable_cells, 15, "{inside}");
    }
    assert_eq!(serve_map(&map("", &layer("navmesh", "")), json!({})).unwrap().summary.walkable_cells, 1);
}

#[test]
fn one_mark_of_collision_hides_no_other() {
    let barrel = r#"<tileset firstgid="1" tilewidth="8" tileheight="8"><tile id="0"><objectgroup><object width="8" height="8"/>
        <object x="8" width="8" height="8" type="trigger"/></objectgroup></tile></tileset><objectgroup><object gid="1" y="32"/></objectgroup>"#;
    let flag = r#"<properties><property name="walkable" value="false"/></properties>"#;
    for (layer, object, inside) in [
        ("name='Walls'", "", ""),
        ("name='Wall Collision'", "", ""),
        ("class='Solid'", "", ""),
        ("", "type='Block'", ""),
        ("", "class='wall'", ""),
        ("", "", flag),
    ] {
        let text = map(
            "",
            &format!(
                "{barrel}<objectgroup {layer}><object width='8' height='8' {object}>{inside}</object></objectgroup>"
            ),
        );
        assert_eq!(serve_map(&text, json!({})).unwrap().picture(json!({})), "#.../..../..../#...", "{text}");
    }
    assert_eq!(
        town(TOWN, json!([{"layer": "Ground", "terrain": "grass"}]), json!({})).unwrap().picture(json!({})),
        TOWN_PICTURE
    );

    let shifted = |data: &str| {
        map(
            "",
            &format!(
                r#"<layer name="Collision" offsetx="32" width="2" height="1"><data encoding="csv">{data}</data></layer>"#
            ),
        )
    };
    assert_mentions(serve_map(&shifted("1,0"), json!({})).err().unwrap(), &["cannot tell"]);
    let infinite = serve_map(&shifted(r#"<chunk width="2" height="1">1,0</chunk>"#), json!({})).unwrap();
    assert_eq!((infinite.is_legal(36., 4.), infinite.is_legal(44., 4.)), (false, true));
}

#[test]
fn selectors_make_terrains_and_doors_in_the_editors_pixels_at_any_cell_size() {
    let select = json!([{"of_class": "water", "terrain": "water"}, {"layer": "things/PROPS", "name": "gate", "unless": "open"}]);
    let served =
        town(TOWN, select.clone(), json!({"profiles": {"cat": {"blocked_terrains": ["water"]}}})).unwrap();
    assert_eq!(served.picture(json!({})), "..#.../..#.../..#.../#.#..#");
    assert_eq!(
        served.picture(json!({"profile": "cat", "world": {"flags": ["open"]}})),
        "..#.../....##/..#.../#.#..#"
    );
    assert_eq!(
        town(TOWN, json!([{"layer": "Things"}]), json!({})).unwrap().picture(json!({})),
        "....../..#.../....../.....#"
    );

    let bounds = json!({"x": -3, "y": -3, "width": 200, "height": 200});
    for scene in
        [json!({"cell_size": 2}), json!({"cell_size": 1, "bounds": bounds}), json!({"kind": "walk_boxes"})]
    {
        let served = town(TOWN, select.clone(), scene).unwrap();
        let points =
            [(31., 5.), (33., 5.), (1., 49.), (8., 56.), (40., 24.), (95., 47.), (95., 49.), (97., 5.)];
        assert_eq!(
            points.map(|(x, y)| served.is_legal(x, y)),
            [true, false, true, false, false, true, false, false]
        );
    }
    assert_mentions(
        town(TOWN, json!([]), json!({"cell_size": 40})).unwrap().summary.warnings.join(""),
        &["too thin", r#""crate" takes no cell"#],
    );
}

#[test]
fn objects_and_tile_shapes_lie_where_tiled_draws_them() {
    let objects = |inside: &str| format!(r#"<objectgroup name="collision">{inside}</objectgroup>"#);
    let tileset = |more: &str, offset: &str| {
        format!(
            r#"<tileset firstgid="1" tilewidth="8" tileheight="16" {more}>{offset}<tile id="0"><objectgroup><object width="8" height="8"/></objectgroup></tile></tileset>"#
        )
    };
    let tile = |gid: u32| {
        format!(r#"<layer><data encoding="csv">0,0,0,0, 0,0,0,0, 0,{gid},0,0, 0,0,0,0</data></layer>"#)
    };
    for (inside, expected) in [
        (objects(r#"<object x="16" y="8" width="16" height="8" rotation="90"/>"#), "..../.#../.#../...."),
        (objects(r#"<object x="1" y="9"><polyline points="0,0 30,0"/></object>"#), "..../####/..../...."),
        (
            objects(
                r#"<object width="32" height="16"><ellipse/></object><object y="24" width="32" height="8"><text/></object>"#,
            ),
            "####/####/..../....",
        ),
        (objects(r#"<object><polygon points="0,0 32,0 0,32 32,32"/></object>"#), "####/.##./.##./####"),
        (tileset("", "") + &objects(r#"<object gid="1" x="8" y="24"/>"#), "..../.#../.#../...."),
        (
            tileset(r#"objectalignment="topright""#, "") + &objects(r#"<object gid="1" x="8" y="0"/>"#),
            "#.../#.../..../....",
        ),
        // The tile is two cells tall and stands on its cell. Its shape is its upper half.
        (tileset("", "") + &tile(1), "..../.#../..../...."),
        (tileset("", "") + &tile(1 | 1 << 30), "..../..../.#../...."),
        (tileset("", "") + &tile(1 | 1 << 29 | 1 << 31), "..../..../..#./...."),
        (tileset("", r#"<tileoffset x="16" y="-8"/>"#) + &tile(1), "...#/..../..../...."),
    ] {
        assert_eq!(serve_map(&map("", &inside), json!({})).unwrap().picture(json!({})), expected, "{inside}");
    }
    // A step along the map's x is half a tile to the right and half a tile down on the screen.
    let shifted = r#"<objectgroup name="collision" offsetx="8" offsety="4"><object width="8" height="16"/></objectgroup>"#;
    let isometric =
        map(r#"orientation="isometric""#, shifted).replace(r#"tilewidth="8""#, r#"tilewidth="16""#);
    assert_eq!(serve_map(&isometric, json!({})).unwrap().picture(json!({})), ".#../.#../..../....");
    let oblong = serve_map(
        &map("", &tile(1).replace("<layer", r#"<layer name="solid""#))
            .replace(r#"tilewidth="8""#, r#"tilewidth="12""#),
        json!({}),
    );
    assert_eq!(
        oblong
            .map(|served| (served.summary.columns, served.summary.rows, served.summary.walkable_cells))
            .unwrap(),
        (12, 8, 90)
    );
}

#[test]
fn a_map_reads_alike_however_it_was_saved() {
    let texts = [
        format!("\u{feff}\n{}", TOWN.replace('\n', "\r\n")),
        TOWN.replace("art/Tuiles d'été.tsx", ".\\ART\\..\\art\\tuiles d'e\u{301}te\u{301}.TSX"),
        TOWN.replace("<map ", "<!DOCTYPE map SYSTEM \"map.dtd\">\n<!-- <a> --><map novelty=\"/>\" ")
            .replace("</map>", "<later x=\"y\"/></map>"),
    ];
    let utf16 = [0xFEFF].into_iter().chain(TOWN.encode_utf16()).flat_map(u16::to_be_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(town(bytes, json!([]), json!({})).unwrap().picture(json!({})), TOWN_PICTURE);
    }
}

#[test]
fn a_doubtful_or_broken_map_is_refused_by_name() {
    let layer = |data: &str| map("", &format!(r#"<layer name="Collision">{data}</layer>"#));
    let bomb = format!(
        r#"<data encoding="base64" compression="zlib">{}</data>"#,
        encoded(&vec![0; 1 << 20], "zlib")
    );
    let object = |inside: &str| {
        map("", &format!(r#"<objectgroup name="solid"><object id="7" {inside}</object></objectgroup>"#))
    };
    for (text, words) in [
        (
            map("", r#"<objectgroup name="Trees"/>"#),
            &["cannot tell", r#"Layers: "Trees""#, r#"select = [{ layer = "Trees" }]"#][..],
        ),
        (map("", r#"<objectgroup name="Collision"/>"#), &["cannot tell"]),
        (
            object(r#"><properties><property name="collides" value="left"/></properties>"#),
            &["cannot tell", r#"equals = "left""#],
        ),
        (map(r#"orientation="hexagonal""#, ""), &["\"hexagonal\""]),
        (layer(r#"<data encoding="csv">1,2</data>"#), &[r#"layer "Collision": it has 2 tiles"#]),
        (layer(r#"<data encoding="csv">1,x</data>"#), &["tile 1 is \"x\""]),
        (layer(r#"<data encoding="base64" compression="lz4">AAAA</data>"#), &["\"lz4\""]),
        (layer(&bomb), &["more tiles than the 16"]),
        (layer(&bomb).replace(r#"="4""#, r#"="99999""#), &["max_side"]),
        (object(r#"x="NaN" width="1" height="1">"#), &["object 7", "finite"]),
        (object("\n\nwidth=\"wide\">"), &["a.tmx:1: <object>: width cannot be \"wide\""]),
        (object(r#"template="/etc/hostname">"#), &["object 7", "the request's `files` has no"]),
        (object(r#"template="a.tmx">"#), &["expected a <template>"]),
        (map("", r#"<tileset source="../a.tsx"/>"#), &[r#"tileset "../a.tsx""#, "`files` has no"]),
        (map("", &"<group>".repeat(100_000)), &["nested"]),
        (format!("<!DOCTYPE map [<!ENTITY a \"b\">]>{}", map("", "")), &["DOCTYPE"]),
        ("<map>\n<layer>\n</map>".to_owned(), &["a.tmx:3: not valid XML"]),
        ("{\"layers\": [\n{\"width\": -1}]}".to_owned(), &["a.tmx:2: layers[0].width"]),
    ] {
        assert_mentions(serve_map(&text, json!({})).err().unwrap(), &[&["a.tmx"], words].concat());
    }
    for (selector, words) in [
        (json!({"layer": "Walls"}), r#"no layer "Walls"; choose from "Ground""#),
        (json!({"property": "solid"}), r#"no property "solid""#),
        (json!({"values": [1]}), "select[0].values: means nothing"),
        (json!({"terrain": "mud"}), "select[0]: needs a condition"),
        (json!({"layer": "Ground", "equals": "a"}), "goes only with `property`"),
    ] {
        assert_mentions(town(TOWN, json!([selector]), json!({})).err().unwrap(), &[words]);
    }
    let idle = town(TOWN, json!([{"name": "spawn"}]), json!({})).unwrap().summary.warnings.join("\n");
    assert_mentions(
        idle,
        &[r#"select[0] { name = "spawn" } chooses nothing"#, "nothing in the level file blocks"],
    );
}
