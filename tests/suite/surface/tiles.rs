//! Tiles never show: a level answers the same however it came about, and wherever the borders between its tiles fall.
//!
//! `FOOTPATH_SEEDS=0..500 cargo test --release --test suite surface::tiles` is the long run.

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::generated::Level;
use crate::support::site::{Site, at, quad, wall};
use crate::support::*;

const LISTS: [&str; 4] = ["meshes", "surfaces", "walls", "links"];
const WORLDS: [&[&str]; 4] = [&[], &["a"], &["b"], &["a", "b"]];

fn world(flags: &[&str]) -> Option<World> {
    Some(message(json!({"flags": flags, "ignore_unknown_flags": true})))
}

fn grid(navigator: &Navigator, flags: &[&str]) -> GetGridResponse {
    let request = GetGridRequest {
        with_terrain: true,
        with_islands: true,
        world: world(flags),
        ..grid_request(SCENE, "")
    };
    let mut grid = navigator.get_grid(&request).unwrap();
    grid.revision = 0;
    grid
}

fn any_route(level: &Level, flags: &[&str], random: &mut Rng) -> RouteRequest {
    let ends =
        json!({"scene": SCENE, "start": at(level.anywhere(random)), "goal": at(level.anywhere(random))});
    RouteRequest { world: world(flags), ..message(ends) }
}

fn patch(navigator: &Navigator, patch: Value) {
    navigator.rebuild_grid(message(json!({"scene": SCENE, "patch": patch}))).unwrap();
}

#[test]
fn a_patched_level_answers_as_a_fresh_compile_does_to_the_last_bit() {
    let mut routes = 0;
    for (seed, mut random) in seeds(3) {
        let mut level = Level::town(&mut random);
        level.scene["profiles"]["default"]["search"] = json!(["exact", "fast"][seed as usize % 2]);
        // The level starts without some of its parts. Patches add those, and take others away.
        let (mut later, mut names) = (Vec::new(), Vec::new());
        for list in LISTS {
            let parts = level.scene["variants"]["default"][list].as_array_mut().unwrap();
            for (index, mut part) in parts.split_off(usize::from(list == "surfaces")).into_iter().enumerate()
            {
                part["name"] = json!(format!("{list} {index}"));
                if later.len() < 4 && random.u8(..4) == 0 {
                    later.push(json!({list: [part]}));
                } else {
                    names.push(part["name"].clone());
                    parts.push(part);
                }
            }
        }
        let patched = navigator_with(level.scene.clone());
        random.shuffle(&mut names);
        for added in later {
            patch(&patched, json!({"add": added, "remove": Vec::from_iter(names.pop())}));
        }
        let scene = patched.get_scene(&message(json!({"scene": SCENE}))).unwrap().scene;
        let fresh = navigator_with(json!(scene));
        for flags in WORLDS {
            assert!(
                grid(&patched, flags) == grid(&fresh, flags),
                "seed {seed}: the grids differ under {flags:?}"
            );
            for request in (0..8).map(|_| any_route(&level, flags, &mut random)) {
                let [mut ours, theirs] =
                    [&patched, &fresh].map(|navigator| navigator.route(&request).unwrap());
                ours.revision = theirs.revision;
                assert_eq!(ours, theirs, "seed {seed}");
                routes += usize::from(ours.waypoints.len() > 2);
            }
        }
    }
    assert!(routes > 20, "{routes}");
}

#[test]
fn flags_give_the_level_that_has_just_the_parts_they_leave() {
    for (seed, mut random) in seeds(3) {
        let level = Level::town(&mut random);
        let (flagged, flags) = (navigator_with(level.scene.clone()), WORLDS[1 + seed as usize % 3]);
        let mut scene = level.scene.clone();
        for list in LISTS {
            scene["variants"]["default"][list].as_array_mut().unwrap().retain_mut(|part| {
                let [when, unless] = ["when", "unless"].map(|key| part.as_object_mut().unwrap().remove(key));
                let is_set = |flag: Value| flags.contains(&flag.as_str().unwrap());
                when.is_none_or(is_set) && !unless.is_some_and(is_set)
            });
        }
        let plain = navigator_with(scene);
        let [ours, theirs] = [&flagged, &plain].map(|navigator| grid(navigator, flags));
        assert!(
            (&ours.floors, &ours.islands) == (&theirs.floors, &theirs.islands),
            "seed {seed}: the grids differ"
        );
        for request in (0..16).map(|_| any_route(&level, flags, &mut random)) {
            let [ours, theirs] = [&flagged, &plain].map(|navigator| navigator.route(&request).unwrap());
            assert_eq!(ours.outcome, theirs.outcome, "seed {seed}");
            assert!(
                (ours.cost - theirs.cost).abs() < 1e-4,
                "seed {seed}: {} is not {}",
                ours.cost,
                theirs.cost
            );
        }
    }
}

#[test]
fn a_level_is_the_same_wherever_the_borders_of_its_tiles_fall() {
    let (mut routes, mut floors) = (0, 0);
    for (seed, mut random) in seeds_and(3, [6, 11]) {
        let level = Level::town(&mut random);
        let usual = navigator_with(level.scene.clone());
        let bounds = grid(&usual, &[]).bounds.unwrap();
        // A second variant with a speck of ground moves the grid's corner, by whole squares of those that barriers are welded in.
        let [x, z] =
            [bounds.x, bounds.y].map(|edge| edge - level.cell_size * (4. * f64::from(random.u8(1..8)) - 0.5));
        let mut scene = level.scene.clone();
        scene["variants"]["other"] =
            json!({"surfaces": [quad([x, 0., z], level.cell_size / 2., level.cell_size / 2.)]});
        let (moved, flags) = (navigator_with(scene), WORLDS[seed as usize % 4]);
        let [ours, theirs] = [&usual, &moved].map(|navigator| grid(navigator, flags));
        assert_ne!(ours.bounds, theirs.bounds);
        let steps = |grid: &GetGridResponse| grid.floors.clone().unwrap().steps;
        assert!(
            (steps(&ours), &ours.islands) == (steps(&theirs), &theirs.islands),
            "seed {seed}: the grids differ"
        );
        floors += ours.islands.len();
        for mut request in (0..16).map(|_| any_route(&level, flags, &mut random)) {
            // A point just on a cell's edge, or midway between two centres, has two right answers. The cell that it gets is found
            // by a division from the grid's corner, so the ends are moved off such ties.
            for end in request.start.iter_mut().chain(&mut request.goal) {
                (end.x, end.z) = (end.x + 1e-5, end.z + 3e-5);
            }
            let [ours, theirs] = [&usual, &moved].map(|navigator| navigator.route(&request).unwrap());
            assert_eq!(ours.outcome, theirs.outcome, "seed {seed}");
            assert!(
                (ours.cost - theirs.cost).abs() < 1e-3,
                "seed {seed}: {} is not {}",
                ours.cost,
                theirs.cost
            );
            routes += usize::from(ours.cost > 8.);
        }
    }
    assert!(routes > 10 && floors > 10_000, "{routes}, {floors}");
}

#[test]
fn every_combination_of_doors_in_one_tile_opens_the_right_ways() {
    let mut walls = Vec::from_iter((0..6).map(|room| wall([-2.5 + f64::from(room), 1., 2.], [0.2, 2., 4.2])));
    let doors = (0..5).map(|room| {
        with(wall([-2. + f64::from(room), 1., 0.], [1., 2., 0.2]), json!({"unless": format!("door {room}")}))
    });
    walls.extend(doors);
    let mut site = Site::new(
        json!({"surfaces": [quad([0.; 3], 8., 8.)], "walls": walls}),
        json!({"radius": 0.2, "search": "fast"}),
    );
    for open in (0..32).chain([21, 0, 31]) {
        let is_open = |room: &u32| open >> room & 1 == 1;
        site = site.under(
            json!({"flags": Vec::from_iter((0..5).filter(is_open).map(|room| format!("door {room}")))}),
        );
        for room in 0..5 {
            assert_eq!(
                site.joins([0., 0., -3.], [-2. + f64::from(room), 0., 3.]),
                is_open(&room),
                "{open:05b}, room {room}"
            );
        }
    }
}

#[test]
fn profiles_that_differ_in_costs_or_in_size_each_get_their_own_answers() {
    let area = json!({
        "surfaces": [quad([0.; 3], 30., 30.), with(quad([0.; 3], 4., 20.), json!({"terrain": "mud"}))],
        "walls": [wall([8., 1., 7.8], [0.2, 2., 14.8]), wall([8., 1., -7.8], [0.2, 2., 14.8])],
    });
    let profiles = json!({"wader": {"terrain_costs": {"mud": 2}}, "dry": {"blocked_terrains": ["mud"]}, "wide": {"radius": 0.5}});
    let shared = Site::of(json!({"variants": {"default": area}, "profiles": profiles}));
    let mut costs = Vec::new();
    for (name, profile) in profiles.as_object().unwrap() {
        let alone = Site::new(area.clone(), profile.clone()).route([-10., 0., 0.], [10., 0., 0.]);
        let request =
            shared.request(json!({"profile": name, "start": at([-10., 0., 0.]), "goal": at([10., 0., 0.])}));
        assert_eq!(shared.navigator.route(&request).unwrap(), alone, "{name}");
        costs.push(alone.cost as i32);
    }
    assert_eq!(costs, [31, 24, 17]);
}

#[test]
fn a_mesh_takes_a_terrain_and_a_flag_and_can_be_a_wall() {
    let slab = |x: f64, more: Value| {
        with(site::mesh(&[vec![[x, 0., 0.], [x, 0., 4.], [x + 4., 0., 4.], [x + 4., 0., 0.]]]), more)
    };
    let meshes = [
        slab(0., json!({})),
        slab(4., json!({"terrain": "mud", "when": "down"})),
        slab(8., json!({})),
        slab(12., json!({"wall": true})),
    ];
    let site = Site::new(json!({"meshes": meshes}), json!({"terrain_costs": {"mud": 3}}));
    assert!(!site.joins([2., 0., 2.], [10., 0., 2.]));
    assert!(site.nearest([14., 0., 2.]).snapped);
    let site = site.under(json!({"flags": ["down"]}));
    assert_close(site.route([2.1, 0., 2.], [10.1, 0., 2.]).cost, 16.);
    let both = put_request(
        json!({"kind": "surfaces", "variants": {"default": {"meshes": [slab(0., json!({"wall": true, "terrain": "mud"}))]}}}),
    );
    assert_mentions(Navigator::new().put_scene(both).unwrap_err(), &["meshes[0].terrain", "wall"]);
}

#[test]
fn a_box_blocks_its_own_outline_on_its_own_storey() {
    let storeys = json!({"surfaces": [quad([0.; 3], 12., 12.), quad([0., 3., 0.], 12., 12.)]});
    let cart = json!({"id": "cart", "at": at([0., 1.5, 0.]), "size": at([8., 3., 0.5]), "rotation": at([0., 45., 0.])});
    let site = Site::new(storeys, json!({"radius": 0.25})).under(json!({"obstacles": [cart]}));
    // The turn about y takes the box's long axis from x toward -z.
    for (point, is_legal) in [
        ([2., 0., -2.], false),
        ([2., 0., 2.], true),
        ([0.34, 0., 0.34], false),
        ([0.36, 0., 0.36], true),
        ([2., 3., -2.], true),
    ] {
        assert_eq!(!site.nearest(point).snapped, is_legal, "{point:?}");
    }
    assert!(site.route([-2., 0., -2.], [2., 0., 2.]).length > 9.5);
    assert_close(site.route([-2., 3., -2.], [2., 3., 2.]).length, 32_f64.sqrt());
    let (stop, is_blocked) = site.step([-2., 0., -2.], [2., 0., 2.]);
    assert!(is_blocked && (stop[0] + 0.5_f64.sqrt() / 2.).abs() < 0.01, "{stop:?}");

    for (obstacle, words) in [
        (json!({"at": at([0.; 3]), "size": at([1.; 3]), "radius": 1}), ["radius", "larger"]),
        (json!({"at": at([0.; 3]), "rotation": at([1.; 3])}), ["size", "required"]),
        (json!({"at": at([0.; 3]), "size": at([1., 0., 1.])}), ["size.y", "0"]),
    ] {
        let request = site.request(json!({"point": at([0.; 3]), "world": {"obstacles": [obstacle]}}));
        assert_mentions(site.navigator.nearest_legal(&request).unwrap_err(), &words);
    }
    let flat = navigator_with(json!({"variants": {"default": {"walkable": [rect(0., 0., 50., 50.)]}}}));
    let request = message(
        json!({"scene": SCENE, "point": {}, "world": {"obstacles": [{"at": {}, "size": at([1.; 3])}]}}),
    );
    assert_mentions(flat.nearest_legal(&request).unwrap_err(), &["size", "three dimensions"]);
}

#[test]
fn a_mesh_comes_back_as_it_was_put_and_one_moved_vertex_is_a_change() {
    for up in ["y", "z"] {
        let navigator = Navigator::new();
        for far in [4., 9.] {
            let vertices = if up == "y" {
                [0., 1., 0., 0., 1., 5., far, 1., 0.]
            } else {
                [0., 0., 1., far, 0., 1., 0., 5., 1.]
            };
            let meshes = json!([{"vertices": vertices, "indices": [0, 1, 2]}]);
            let put = put_request(
                json!({"kind": "surfaces", "up": up, "variants": {"default": {"meshes": meshes}}}),
            );
            navigator.put_scene(put.clone()).unwrap();
            assert_eq!(navigator.get_scene(&message(json!({"scene": SCENE}))).unwrap().scene, put.scene);
            let point = at([5., 1., 1.]);
            let nearest = navigator.nearest_legal(&message(json!({"scene": SCENE, "point": point}))).unwrap();
            assert_eq!(nearest.snapped, far < 5.);
        }
    }
}
