//! `GetGrid`'s window and layers.

use std::collections::{BTreeMap, BTreeSet};

use footpath::Navigator;
use footpath::prost::Message;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::*;

fn fetch(navigator: &Navigator, request: Value) -> GetGridResponse {
    let layers = json!({"scene": SCENE, "with_terrain": true, "with_islands": true, "with_links": true});
    navigator.get_grid(&message(with(layers, request))).unwrap()
}

/// By column and row: the terrain of a flat cell, and the island, height and any terrain of each place to stand.
type Cells = BTreeMap<(u32, u32), (Option<u8>, Vec<(u32, Option<(f32, u8)>)>)>;

fn cells(grid: &GetGridResponse) -> Cells {
    let (window, mut next) = (grid.window.unwrap(), 0);
    let cells = (0..window.columns * window.rows).map(|index| {
        let (at, floors) = (index as usize, grid.floors.as_ref());
        let is_walkable = grid.walkable[at / 8] >> (at % 8) & 1 == 1;
        let count = floors.map_or(is_walkable.into(), |floors| floors.counts[at] as usize);
        assert_eq!(count > 0, is_walkable);
        next += count;
        let spots = (next - count..next).map(|spot| {
            (grid.islands[spot], floors.map(|floors| (floors.heights[spot], grid.terrain[spot])))
        });
        let place = (window.column + index % window.columns, window.row + index / window.columns);
        (place, (floors.is_none().then(|| grid.terrain[at]), spots.collect()))
    });
    let cells = cells.collect();
    assert_eq!(next, grid.islands.len());
    cells
}

fn random_scene(random: &mut fastrand::Rng) -> Navigator {
    let mut mask = |marks: &str, column: i32| {
        let rows: Vec<String> = (0..20)
            .map(|_| {
                (0..70).map(|_| random.choice(marks.as_bytes()).map(|&mark| mark as char).unwrap()).collect()
            })
            .collect();
        json!({"rows": rows, "legend": {"~": "water", ",": "sand"}, "column": column, "row": -3})
    };
    let area = json!({
        "mask": mask("...,~#", -9),
        "paint": mask("        .~#", 2),
        "walkable": [with(rect(1.0, 0.0, 2.0, 1.0), json!({"terrain": "sand", "when": "tide"}))],
        "blocked": [{"circle": {"x": 2.0, "y": 1.0, "radius": 0.42}, "unless": "tide"}],
    });
    let only = |terrain| json!({"blocked_terrains": Vec::from_iter(["ground", "sand", "water"].into_iter().filter(|other| *other != terrain))});
    let profiles = json!({"default": {"blocked_terrains": ["water"]}, "ground": only("ground"), "sand": only("sand"), "water": only("water")});
    navigator_with(json!({"cell_size": 0.1, "variants": {"default": area}, "profiles": profiles}))
}

#[test]
fn a_window_is_that_part_of_the_whole() {
    let examples = examples();
    for (seed, mut random) in seeds(40) {
        let (own, obstacles) =
            (random_scene(&mut random), json!([{"at": {"x": 3.0, "y": 0.5}, "radius": 0.7}]));
        let (navigator, scene, flag) =
            if seed % 4 == 0 { (&examples, "courtyard", "gate_shut") } else { (&own, SCENE, "tide") };
        let world = if random.bool() { json!({"flags": [flag], "obstacles": obstacles}) } else { json!({}) };
        let whole = fetch(navigator, json!({"scene": scene, "world": world}));
        let (bounds, size) = (whole.bounds.unwrap(), whole.cell_size);
        let [x, y, width, height] = [(-2.0, 9.0), (-2.0, 4.0), (0.01, 9.0), (0.01, 4.0)]
            .map(|(least, span)| least + span * random.f64());
        let part = fetch(
            navigator,
            json!({"scene": scene, "world": world, "window": rect(x, y, width, height)["rect"]}),
        );
        let mut expected = cells(&whole);
        expected.retain(|&(column, row), _| {
            (x..x + width).contains(&(bounds.x + (f64::from(column) + 0.5) * size))
                && (y..y + height).contains(&(bounds.y + (f64::from(row) + 0.5) * size))
        });
        assert_eq!(cells(&part), expected);
        assert_eq!((&part.summary, part.bounds), (&whole.summary, whole.bounds));
        assert_eq!(BTreeSet::from_iter(whole.islands), (0..part.summary.unwrap().islands).collect());
    }
}

#[test]
fn terrain_is_what_profiles_meet_and_islands_are_what_routes_join() {
    for (_, mut random) in seeds(10) {
        let (navigator, flags) =
            (random_scene(&mut random), if random.bool() { json!(["tide"]) } else { json!([]) });
        let world = json!({"flags": flags, "obstacles": [rect(3.0, -1.0, 0.2, 9.0)]});
        let grid = fetch(&navigator, json!({"world": world}));
        let all = cells(&grid);
        assert_eq!((grid.mask_column, grid.mask_row, grid.up()), (-9, -3, UpAxis::NegativeY));
        for name in ["ground", "sand", "water"] {
            for (place, (_, spots)) in
                cells(&fetch(&navigator, json!({"profile": name, "world": {"flags": flags}})))
            {
                assert_eq!(
                    grid.terrain_names[usize::from(all[&place].0.unwrap())] == name,
                    !spots.is_empty(),
                    "{place:?}"
                );
            }
        }
        let centre = |(column, row): (u32, u32)| json!({"x": (f64::from(column) - 8.5) * 0.1, "y": (f64::from(row) - 2.5) * 0.1});
        let open: Vec<_> =
            all.iter().filter_map(|(&place, (_, spots))| Some((centre(place), spots.first()?.0))).collect();
        for _ in 0..50 {
            let [(start, first), (goal, second)] = [(); 2].map(|()| random.choice(&open).unwrap());
            let route = navigator
                .route(&message(json!({"scene": SCENE, "world": world, "start": start, "goal": goal})))
                .unwrap();
            assert_eq!(route.outcome() == Outcome::Complete, first == second);
        }
    }
}

#[test]
fn layers_are_left_out_unless_asked_for_and_links_follow_the_profile() {
    let navigator = examples();
    let bare = navigator.get_grid(&grid_request("island", "")).unwrap();
    assert!(
        bare.terrain.is_empty()
            && bare.terrain_names.is_empty()
            && bare.islands.is_empty()
            && bare.links.is_empty()
    );
    let links = |profile| fetch(&navigator, json!({"scene": "island", "profile": profile})).links;
    assert_eq!((&*links("jumper")[0].name, links("boat").len()), ("ferry", 0));
    let error = navigator.get_grid(&message(json!({"scene": "island", "window": {"width": 5}}))).unwrap_err();
    assert_mentions(error, &["window.height"]);

    let loft =
        fetch(&navigator, json!({"scene": "room", "window": {"x": 0, "y": 0, "width": 300, "height": 200}}));
    assert!(
        !loft.polygons.is_empty()
            && loft.polygons.iter().flat_map(|each| &each.points).all(|corner| corner.y < 181.0)
    );
}

#[test]
fn the_largest_map_fits_a_stock_client_whole_or_in_windows() {
    let area = json!({"walkable": [rect(0.0, 0.0, 4096.0, 4096.0)]});
    let navigator = navigator_with(json!({"cell_size": 1, "variants": {"default": area}}));
    let corner = fetch(&navigator, json!({"window": {"x": 3584, "y": 3584, "width": 1e6, "height": 1e6}}));
    assert_eq!(corner.islands.len(), 512 * 512);
    // An island's number may take four bytes, where these take one.
    assert!(corner.encoded_len() + 3 * corner.islands.len() < 4 << 20);
    assert!(navigator.get_grid(&grid_request(SCENE, "")).unwrap().encoded_len() < 4 << 20);
}
