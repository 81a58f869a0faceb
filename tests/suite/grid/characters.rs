//! Kinds of character and the state of a match: small inputs with known answers.

use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::*;

fn at(x: f64, y: f64) -> Value {
    json!({"x": x, "y": y})
}

fn movements(route: &RouteResponse) -> Vec<Movement> {
    route.waypoints.iter().map(Waypoint::movement).collect()
}

fn with_profile(map: &str, profile: Value) -> Drawn {
    Drawn::with(map, json!({}), profile)
}

fn door(x: f64, flag: &str) -> Value {
    with(rect(x, 0., 1., 1.), json!({"when": flag}))
}

#[test]
fn a_radius_needs_a_gap_of_twice_its_size() {
    let wall = "......./...S.../......./###.###/......./...G.../.......";
    for (radius, outcome) in [(0.4, Outcome::Complete), (0.5, Outcome::Complete), (0.6, Outcome::Partial)] {
        assert_eq!(with_profile(wall, json!({"radius": radius})).route(json!({})).outcome(), outcome);
    }
}

#[test]
fn a_gap_two_cells_wider_than_the_character_always_passes() {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..200 {
        let (radius, left) = (6.0 * random.f64(), 15.0 + random.f64());
        let right = left + 2.0 * radius + 2.001;
        let area = json!({"walkable": [rect(0., 0., 50., 40.)], "blocked": [rect(0., 19., left, 2.), rect(right, 19., 50., 2.)]});
        let navigator = navigator_with(
            json!({"cell_size": 1, "variants": {"default": area}, "profiles": {"default": {"radius": radius}}}),
        );
        let route = navigator.route(&route_request(SCENE, (8.0, 8.0), (40.0, 32.0))).unwrap();
        assert_eq!(route.outcome(), Outcome::Complete, "radius {radius}, gap from {left}");
    }
}

#[test]
fn smoothing_keeps_a_detour_round_dear_ground() {
    let route = with_profile("S~~~G/.....", json!({"terrain_costs": {"~": 9}})).route(json!({}));
    assert_eq!((points(&route), route.cost), (vec![(0.5, 0.5), (1.5, 1.5), (3.5, 1.5), (4.5, 0.5)], 4.8));
}

#[test]
fn a_road_cheaper_than_1_is_worth_a_detour() {
    let route =
        with_profile("S......G/......../========", json!({"terrain_costs": {"=": 0.125}, "four_way": true}))
            .route(json!({}));
    assert_eq!((route.cost, route.waypoints.len()), (4.0, 12));
}

#[test]
fn each_character_keeps_to_its_own_terrain_in_snaps_and_drops_too() {
    let area = json!({"mask": {"rows": ["~~~", "~~~", ",,,", "..."], "legend": {"~": "water", ",": "mud"}}});
    let profiles = json!({
        "foot": {"blocked_terrains": ["water"]},
        "boat": {"blocked_terrains": ["ground", "mud"]},
        "jeep": {"blocked_terrains": ["water", "mud"]},
    });
    let navigator =
        navigator_with(json!({"cell_size": 1, "variants": {"default": area}, "profiles": profiles}));
    for (profile, top, bottom) in [("foot", 2.5, 3.5), ("boat", 0.5, 1.5), ("jeep", 3.5, 3.5)] {
        let route = navigator
            .route(&RouteRequest { profile: profile.into(), ..route_request(SCENE, (1.5, 0.5), (1.5, 3.5)) });
        let route = points(&route.unwrap());
        assert_eq!((route[0], route[route.len() - 1]), ((1.5, top), (1.5, bottom)));
        let nearest = navigator.nearest_legal(&NearestLegalRequest {
            profile: profile.into(),
            ..nearest_request(SCENE, (1.5, 9.0))
        });
        assert_eq!(xy(nearest.unwrap().point), (1.5, bottom));
        let landing = navigator
            .drop_target(&DropTargetRequest { profile: profile.into(), ..drop_request(SCENE, (1.25, -9.0)) });
        assert_eq!(xy(landing.unwrap().point), (1.25, top));
    }
}

#[test]
fn a_jump_clears_a_gap_up_to_its_size_unless_something_hard_is_in_it() {
    let jumper = |map, max_cells: u32| {
        with_profile(
            map,
            json!({"blocked_terrains": ["~"], "jump": {"over": ["~"], "max_cells": max_cells, "cost": 3}}),
        )
    };
    let route = jumper("S.~~.G", 2).route(json!({}));
    assert_eq!((points(&route), route.cost), (vec![(0.5, 0.5), (1.5, 0.5), (4.5, 0.5), (5.5, 0.5)], 11.0));
    assert_eq!(movements(&route), [Movement::Walk, Movement::Walk, Movement::Jump, Movement::Walk]);
    assert_eq!(jumper("S.~~.G", 1).route(json!({})).outcome(), Outcome::Partial);
    assert_eq!(jumper("S.~#.G", 2).route(json!({})).outcome(), Outcome::Partial);
    let buoy = json!({"world": {"obstacles": [{"at": at(3.5, 0.5)}]}});
    assert_eq!(jumper("S.~~.G", 2).route(buoy).outcome(), Outcome::Partial);
}

#[test]
fn steps_from_ice_are_slides() {
    let route = with_profile("S.***.G", json!({"slides_on": ["*"]})).route(json!({}));
    assert_eq!((points(&route), route.cost), (vec![(0.5, 0.5), (2.5, 0.5), (5.5, 0.5), (6.5, 0.5)], 6.0));
    assert_eq!(movements(&route), [Movement::Walk, Movement::Walk, Movement::Slide, Movement::Walk]);
}

#[test]
fn a_character_that_routes_again_every_tick_crosses_the_ice() {
    let (drawn, mut here) = (with_profile("..***../..***.G", json!({"slides_on": ["*"]})), (0.3, 1.2));
    for _ in 0..60 {
        let Some(&next) = points(&drawn.route(json!({"start": at(here.0, here.1)}))).get(1) else { return };
        let share = 0.2 / model::distance(here, next);
        here = if share >= 1.0 {
            next
        } else {
            (here.0 + (next.0 - here.0) * share, here.1 + (next.1 - here.1) * share)
        };
    }
    panic!("it is stuck at {here:?}");
}

#[test]
fn a_character_under_another_is_not_pushed_through_a_wall_or_a_door() {
    for (map, radius) in [("....#...", 0.0), ("....#...", 0.4), ("........", 0.0)] {
        let drawn = Drawn::with(map, json!({"blocked": [door(4., "shut")]}), json!({"radius": radius}));
        let world = json!({"flags": ["shut"], "obstacles": [{"at": at(3.0, 0.5), "radius": 0.5}]});
        let request = json!({"scene": SCENE, "world": world, "start": at(3.9, 0.5), "target": at(5.6, 0.5)});
        let moved = drawn.navigator.move_along(&message(request)).unwrap();
        assert!(moved.start_snapped && moved.blocked && (1.5..2.0).contains(&xy(moved.point).0), "{moved:?}");
    }
}

#[test]
fn links_and_soft_obstacles_off_the_path_keep_the_jump_point_search() {
    let link = json!({"entry": at(900.5, 8.5), "exit": at(5.5, 8.5), "cost": 1});
    let area =
        json!({"walkable": [rect(0., 0., 1000., 9.)], "blocked": [rect(500., 2., 1., 7.)], "links": [link]});
    let navigator = navigator_with(json!({"cell_size": 1, "variants": {"default": area}}));
    let world = Some(message(json!({"obstacles": [{"at": at(700.5, 8.5), "cost": 9}]})));
    for (start, goal, cost) in [((0.5, 4.5), (999.5, 4.5), 1001.4), ((999.5, 4.5), (0.5, 4.5), 108.2)] {
        let request =
            RouteRequest { world: world.clone(), max_expansions: 20, ..route_request(SCENE, start, goal) };
        let route = navigator.route(&request).unwrap();
        assert_eq!(route.outcome(), Outcome::Complete);
        assert_close(route.cost, cost);
    }
}

#[test]
fn a_free_link_behind_the_start_is_taken_in_its_direction_only() {
    let link = json!({"name": "chute", "entry": at(0.25, 0.25), "exit": at(9.75, 0.75), "cost": 0});
    let drawn = Drawn::with("..S.....G.", json!({"links": [link]}), json!({}));
    let route = drawn.route(json!({}));
    assert_eq!((points(&route), route.cost), (vec![(2.5, 0.5), (0.25, 0.25), (9.75, 0.75), (8.5, 0.5)], 3.0));
    assert_eq!((route.waypoints[2].movement(), route.waypoints[2].link.as_str()), (Movement::Link, "chute"));
    assert_eq!(drawn.route(json!({"start": at(8.5, 0.5), "goal": at(2.5, 0.5)})).cost, 6.0);
    assert_eq!(drawn.route(json!({"world": {"obstacles": [{"at": at(9.5, 0.5)}]}})).cost, 6.0);
}

#[test]
fn a_door_shut_in_one_request_is_open_in_the_next() {
    let drawn = Drawn::with("S.....G", json!({"blocked": [door(2., "A"), door(4., "B")]}), json!({}));
    for (flags, end) in [
        (json!(["A"]), 1.5),
        (json!([]), 6.5),
        (json!(["B", "B"]), 3.5),
        (json!(["B", "A"]), 1.5),
        (json!([]), 6.5),
    ] {
        assert_eq!(points(&drawn.route(json!({"world": {"flags": flags}}))).pop(), Some((end, 0.5)));
    }
    assert_eq!(
        drawn.route(json!({"world": {"flags": ["C"], "ignoreUnknownFlags": true}})).outcome(),
        Outcome::Complete
    );
}

#[test]
fn shutting_a_door_makes_a_route_stale() {
    let drawn = Drawn::with("S...G", json!({"blocked": [door(2., "D")]}), json!({}));
    for (smoothing, blocked_waypoint) in [("line_of_sight", 1), ("none", 2)] {
        let waypoints = drawn.route(json!({"smoothing": smoothing})).waypoints;
        let check = drawn
            .navigator
            .check_path(&message(json!({"scene": SCENE, "world": {"flags": ["D"]}, "waypoints": waypoints})))
            .unwrap();
        assert_eq!((check.valid, check.blocked_waypoint), (false, Some(blocked_waypoint)));
    }
}

#[test]
fn check_path_refuses_a_squeeze_and_moves_that_the_character_cannot_make() {
    let link = json!({"name": "rope", "entry": at(0.5, 0.5), "exit": at(1.5, 1.5)});
    let drawn = Drawn::with(".#./#..", json!({"links": [link]}), json!({}));
    let by = |x, y, movement: &str, link: &str| with(at(x, y), json!({"movement": movement, "link": link}));
    for (waypoints, blocked) in [
        (json!([at(0.5, 0.5), at(1., 1.)]), Some(1)),
        (json!([at(1., 1.), at(0.5, 0.5)]), Some(1)),
        (json!([at(1.5, 0.5)]), Some(0)),
        (json!([at(0.5, 0.5), by(2.5, 0.5, "jump", "")]), Some(1)),
        (json!([at(0.5, 0.5), by(1.5, 1.5, "link", "rope"), at(2.5, 1.)]), None),
        (json!([at(0.5, 0.5), by(1.5, 1.5, "link", "ladder")]), Some(1)),
        (json!([at(1.5, 1.5), by(0.5, 0.5, "link", "rope")]), Some(1)),
        (json!([at(0.5, 0.5), by(1.5, 0.5, "exempt", "")]), None),
        (json!([at(0.5, 0.5), by(2.5, 0.5, "exempt", ""), at(2.5, 1.5)]), Some(1)),
    ] {
        let check =
            drawn.navigator.check_path(&message(json!({"scene": SCENE, "waypoints": waypoints}))).unwrap();
        assert_eq!((check.valid, check.blocked_waypoint), (blocked.is_none(), blocked), "{waypoints}");
    }
}

#[test]
fn a_chaser_stops_next_to_its_target() {
    let units = json!([{"id": "target", "at": at(1.5, 0.5)}, {"id": "me", "at": at(4.5, 0.5)}]);
    let route =
        Drawn::new(".G..S").route(json!({"world": {"obstacles": units}, "ignore": ["me"], "stopWithin": 1}));
    assert_eq!((route.outcome(), points(&route)), (Outcome::Complete, vec![(4.5, 0.5), (2.5, 0.5)]));
    let route = Drawn::new("S....G").route(json!({"stopWithin": 2}));
    assert_eq!((route.outcome(), points(&route).pop()), (Outcome::Complete, Some((3.5, 0.5))));
}

#[test]
fn an_obstacle_without_an_id_always_blocks() {
    for ignore in [json!([]), json!([""])] {
        let route = Drawn::new("S.G")
            .route(json!({"world": {"obstacles": [{"at": at(1.5, 0.5)}]}, "ignore": ignore}));
        assert_eq!(route.outcome(), Outcome::Partial);
    }
}

#[test]
fn a_goal_ringed_by_other_characters_is_partial_with_bounded_work() {
    let navigator = navigator_with(
        json!({"cell_size": 1, "variants": {"default": {"walkable": [rect(0., 0., 1024., 1024.)]}}}),
    );
    let ring = (0..9)
        .filter(|&place| place != 4)
        .map(|place| json!({"at": at(f64::from(899 + place % 3), f64::from(899 + place / 3))}));
    let world = message(json!({"obstacles": ring.collect::<Vec<_>>()}));
    let request = RouteRequest {
        world: Some(world),
        max_expansions: 1,
        ..route_request(SCENE, (5.5, 5.5), (900.5, 900.5))
    };
    let route = navigator.route(&request).unwrap();
    assert_eq!((route.outcome(), points(&route).pop()), (Outcome::Partial, Some((900.5, 898.5))));
}

#[test]
fn hard_obstacles_on_uniform_ground_keep_the_jump_point_search() {
    let navigator = navigator_with(
        json!({"cell_size": 1, "variants": {"default": {"walkable": [rect(0., 0., 1000., 9.)]}}}),
    );
    let outcome = |cost: Value| {
        let world = message(json!({"obstacles": [{"at": at(500.5, 4.5), "radius": 2, "cost": cost}]}));
        let request = RouteRequest {
            world: Some(world),
            max_expansions: 20,
            ..route_request(SCENE, (0.5, 4.5), (999.5, 4.5))
        };
        navigator.route(&request).unwrap().outcome()
    };
    assert_eq!((outcome(json!(null)), outcome(json!(9))), (Outcome::Complete, Outcome::BudgetExhausted));
}

#[test]
fn soft_obstacles_and_visits_multiply_a_cells_cost() {
    let soft = json!([{"at": at(1.5, 0.5), "cost": 5}, with(rect(1., 0., 2., 1.), json!({"cost": 2}))]);
    let request = json!({"world": {"obstacles": soft}, "visited": [at(1.1, 0.1), at(1.9, 0.9)]});
    assert_eq!(
        with_profile("S~.G", json!({"terrain_costs": {"~": 7}})).route(request).cost,
        7.0 * 5.0 * 3.0 + 2.0 + 1.0
    );
}

#[test]
fn a_move_stops_short_of_a_wall_or_slides_along_it() {
    let moved = |map, profile, start: Value, target: Value| {
        let answer = with_profile(map, profile)
            .navigator
            .move_along(&message(json!({"scene": SCENE, "start": start, "target": target})))
            .unwrap();
        let (x, y) = xy(answer.point);
        (((x * 1e4).round() / 1e4, (y * 1e4).round() / 1e4), answer.blocked)
    };
    assert_eq!(moved(".#.", json!({}), at(0.5, 0.5), at(2.5, 0.5)), ((0.99, 0.5), true));
    assert_eq!(moved(".#.", json!({"radius": 0.25}), at(0.5, 0.5), at(1e9, 0.5)), ((0.74, 0.5), true));
    assert_eq!(moved("..../####", json!({}), at(0.5, 0.5), at(2.5, 2.5)), ((2.5, 0.99), true));
    assert_eq!(moved("####/....", json!({}), at(0.5, 1.0), at(2.5, 0.0)), ((2.5, 1.0), true));
    assert_eq!(moved("..../####", json!({"radius": 0.5}), at(0.5, 0.5), at(2.5, 2.5)), ((2.5, 0.5), true));
    assert_eq!(moved("..#/###", json!({}), at(0.5, 0.5), at(9.5, 5.5)), ((1.99, 0.99), true));
    assert_eq!(moved("#..", json!({}), at(0.5, 0.5), at(2.25, 0.75)), ((2.25, 0.75), false));
}

#[test]
fn the_island_suits_three_kinds_of_character() {
    let navigator = examples();
    let route = |profile: &str, flags: Value, goal| {
        let world = Some(message(json!({"flags": flags})));
        navigator
            .route(&RouteRequest {
                profile: profile.into(),
                world,
                ..route_request("island", (25.0, 85.0), goal)
            })
            .unwrap()
    };
    assert_eq!(route("", json!([]), (215.0, 45.0)).outcome(), Outcome::Partial);
    let on_foot = movements(&route("", json!(["gate_open"]), (215.0, 45.0)));
    assert!(on_foot.contains(&Movement::Slide) && on_foot.contains(&Movement::Link));
    assert_eq!(route("", json!(["gate_open"]), (145.0, 85.0)).outcome(), Outcome::Partial);
    assert!(movements(&route("jumper", json!(["gate_open"]), (145.0, 85.0))).contains(&Movement::Jump));
    let by_boat = route("boat", json!([]), (185.0, 35.0));
    assert_eq!((by_boat.outcome(), points(&by_boat)[0]), (Outcome::Complete, (25.0, 95.0)));
    let summary = navigator.get_grid(&grid_request("island", "")).unwrap().summary.unwrap();
    assert_eq!((summary.islands, summary.warnings.len()), (4, 0));
}

#[test]
fn what_can_have_no_effect_is_warned_of() {
    let links = json!([{"name": "ladder", "entry": at(0.5, 0.5), "exit": at(1.5, 0.5)}]);
    let drawn = Drawn::with(
        ".#~",
        json!({"links": links}),
        json!({"blocked_terrains": ["lava", "~"], "slides_on": ["~"]}),
    );
    let warnings = drawn.navigator.get_grid(&grid_request(SCENE, "")).unwrap().summary.unwrap().warnings;
    assert_eq!(warnings.len(), 3);
    assert_mentions(
        warnings.join("\n"),
        &[
            "links[0] \"ladder\" cannot be used: its exit",
            "\"lava\", which no variant has",
            "cannot enter \"~\"",
        ],
    );
}
