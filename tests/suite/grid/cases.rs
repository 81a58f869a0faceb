//! Small inputs with known answers. Most are faults that users of other pathfinders have met.

use footpath::proto::*;
use serde_json::json;

use crate::support::oracle::Oracle;
use crate::support::*;

#[test]
fn the_examples_have_their_known_figures() {
    let navigator = examples();
    for (scene, walkable) in [("playground", 1374), ("entrance", 1870)] {
        let summary = navigator.get_grid(&grid_request(scene, "")).unwrap().summary.unwrap();
        assert_eq!(
            (summary.columns, summary.rows, summary.walkable_cells, summary.islands),
            (80, 60, walkable, 1)
        );
        assert_eq!(summary.warnings, [""; 0]);
    }
}

#[test]
fn the_playground_route_goes_round_the_slide() {
    let (navigator, start, goal) = (examples(), (150.0, 400.0), (700.0, 400.0));
    let oracle = Oracle::of(&navigator, "playground", "");
    assert!(!oracle.is_legal_segment(start, goal));
    let route = navigator.route(&route_request("playground", start, goal)).unwrap();
    oracle.assert_legal(&route);
    assert_eq!(route.outcome(), Outcome::Complete);
    assert!(route.waypoints.len() <= 4);
    assert_eq!((points(&route)[0], points(&route).pop().unwrap()), (start, goal));
}

#[test]
fn a_route_turns_at_the_corner_that_is_in_its_way() {
    let (navigator, west, corner, south) = (examples(), (150.0, 400.0), (235.0, 445.0), (500.0, 500.0));
    assert_eq!(
        points(&navigator.route(&route_request("playground", west, south)).unwrap()),
        [west, corner, south]
    );
    assert_eq!(
        points(&navigator.route(&route_request("playground", south, west)).unwrap()),
        [south, corner, west]
    );
}

#[test]
fn a_taut_route_turns_just_clear_of_the_corners() {
    let route = Drawn::new("S##G/....").route(json!({"smoothing": "taut"}));
    assert_eq!(points(&route), [(0.5, 0.5), (0.99, 1.01), (3.01, 1.01), (3.5, 0.5)]);

    // The shortest way for a disc of 0.25 is two tangents, two arcs and the wall's length: 3.931.
    let route =
        Drawn::with("S##G/....", json!({}), json!({"radius": 0.25})).route(json!({"smoothing": "taut"}));
    assert!((3.9..4.1).contains(&route.length), "{route:?}");
}

#[test]
fn an_exact_goal_reaches_the_shovel_by_an_exempt_hop() {
    let (navigator, shovel) = (examples(), (258.0, 507.0));
    let request = RouteRequest { exact_goal: true, ..route_request("entrance", (580.0, 457.0), shovel) };
    let route = navigator.route(&request).unwrap();
    Oracle::of(&navigator, "entrance", "").assert_legal(&route);
    assert_eq!((route.outcome(), route.goal_snapped), (Outcome::Complete, true));
    assert_eq!(points(&route).pop(), Some(shovel));
    assert_eq!(route.waypoints.last().unwrap().movement(), Movement::Exempt);

    let plain = navigator.route(&RouteRequest { exact_goal: false, ..request }).unwrap();
    assert_eq!(plain.waypoints, route.waypoints[..route.waypoints.len() - 1]);
    assert_eq!(plain.cost, route.cost);
}

#[test]
fn a_start_inside_the_slide_is_snapped_and_walks_out() {
    let navigator = examples();
    let request = route_request("playground", (400.0, 400.0), (700.0, 400.0));
    let route = navigator.route(&request).unwrap();
    Oracle::of(&navigator, "playground", "").assert_legal(&route);
    assert_eq!(
        (route.outcome(), route.start_snapped, points(&route)[0]),
        (Outcome::Complete, true, (395.0, 445.0))
    );

    let too_far = navigator.route(&RouteRequest { max_snap: Some(45.0), ..request }).unwrap();
    assert_eq!((too_far.outcome(), too_far.waypoints.len()), (Outcome::Unreachable, 0));
}

#[test]
fn a_route_in_the_shade_stays_there() {
    let navigator = examples();
    let request =
        RouteRequest { variant: "shade".into(), ..route_request("pool", (100.0, 500.0), (600.0, 545.0)) };
    for (max_snap, outcome) in [(None, Outcome::Complete), (Some(100.0), Outcome::Partial)] {
        let route = navigator.route(&RouteRequest { max_snap, ..request.clone() }).unwrap();
        assert_eq!((route.outcome(), points(&route)), (outcome, vec![(100.0, 500.0), (255.0, 545.0)]));
    }
}

#[test]
fn every_drop_lands_in_the_shade() {
    let navigator = examples();
    for x in (-300..1100).step_by(35) {
        for y in (-300..900).step_by(35) {
            let request =
                DropTargetRequest { variant: "shade".into(), ..drop_request("pool", (x.into(), y.into())) };
            let landing = xy(navigator.drop_target(&request).unwrap().point);
            assert!((60.0..260.0).contains(&landing.0) && (430.0..580.0).contains(&landing.1), "{landing:?}");
        }
    }
}

#[test]
fn a_drop_by_the_pool_falls_at_the_scenes_speed() {
    let request = DropTargetRequest { variant: "poolside".into(), ..drop_request("pool", (600.0, 100.0)) };
    let landing = examples().drop_target(&request).unwrap();
    assert_eq!((xy(landing.point), landing.in_column), ((600.0, 435.0), true));
    assert_eq!((landing.fall_height, landing.fall_seconds), (335.0, 335.0 / 420.0));
}

#[test]
fn a_click_in_an_obstacle_never_snaps_back_into_it() {
    let area = json!({"walkable": [rect(300., 300., 300., 100.)], "blocked": [rect(250., 250., 200., 200.)]});
    let navigator = navigator_with(json!({"variants": {"default": area}}));
    let nearest = navigator.nearest_legal(&nearest_request(SCENE, (320.0, 380.0))).unwrap();
    assert_eq!((xy(nearest.point), nearest.snapped), ((455.0, 375.0), true));
}

#[test]
fn a_line_that_only_clips_a_wall_bends() {
    assert!(Drawn::new("S#../..../...G").route(json!({})).waypoints.len() > 2);
}

#[test]
fn no_corner_is_cut() {
    for smoothing in ["unspecified", "none", "line_of_sight"] {
        let route = Drawn::new("S#/.G").route(json!({"smoothing": smoothing}));
        assert_eq!((points(&route), route.cost), (vec![(0.5, 0.5), (0.5, 1.5), (1.5, 1.5)], 2.0));
    }
}

#[test]
fn nothing_squeezes_between_diagonal_walls() {
    let drawn = Drawn::new("S#/#G");
    let route = drawn.route(json!({}));
    assert_eq!((route.outcome(), points(&route)), (Outcome::Partial, vec![(0.5, 0.5)]));
    let route = drawn.route(json!({"requireComplete": true}));
    assert_eq!((route.outcome(), points(&route)), (Outcome::Unreachable, vec![]));
}

#[test]
fn nothing_squeezes_through_in_two_legs_either() {
    let (centre, corner) = (json!({"x": 0.5, "y": 0.5}), json!({"x": 1, "y": 1}));
    let apart = Drawn::new(".#/#.");
    let oracle = Oracle::of(&apart.navigator, SCENE, "");
    assert!(
        !oracle.is_legal_segment((0.5, 0.5), (1.0, 1.0)) && !oracle.is_legal_segment((1.0, 1.0), (0.5, 0.5))
    );
    for ends in [json!({"start": centre, "goal": corner}), json!({"start": corner, "goal": centre})] {
        assert_eq!(apart.route(ends.clone()).outcome(), Outcome::Partial);
        assert_eq!(Drawn::new(".#/..").route(ends).waypoints.len(), 3);
    }
}

#[test]
fn a_start_that_is_the_goal_gives_one_waypoint() {
    let here = json!({"x": 0.25, "y": 0.125});
    for smoothing in ["none", "line_of_sight"] {
        let route = Drawn::new("..").route(json!({"start": here, "goal": here, "smoothing": smoothing}));
        assert_eq!(
            (route.outcome(), points(&route), route.cost),
            (Outcome::Complete, vec![(0.25, 0.125)], 0.0)
        );
    }
}

#[test]
fn a_walled_in_goal_is_answered_without_a_flood() {
    let walls =
        json!({"line": outline(&[(900., 900.), (920., 900.), (920., 920.), (900., 920.), (900., 900.)])});
    let area = json!({"walkable": [rect(0., 0., 1024., 1024.)], "blocked": [walls]});
    let navigator = navigator_with(json!({"cell_size": 1, "variants": {"default": area}}));
    // Finding out by search that the goal is cut off would take far more than one expansion.
    let request = RouteRequest { max_expansions: 1, ..route_request(SCENE, (5.5, 5.5), (905.5, 910.5)) };
    let route = navigator.route(&request).unwrap();
    assert_eq!((route.outcome(), points(&route).pop()), (Outcome::Partial, Some((899.5, 910.5))));
}

#[test]
fn nearest_can_keep_to_what_is_reachable() {
    let Drawn { navigator, request } = Drawn::new("S.###.");
    let nearest = |click, reachable_from| {
        xy(navigator
            .nearest_legal(&NearestLegalRequest { reachable_from, ..nearest_request(SCENE, click) })
            .unwrap()
            .point)
    };
    assert_eq!(nearest((4.5, 0.5), None), (5.5, 0.5));
    assert_eq!(nearest((4.5, 0.5), request.start), (1.5, 0.5));
    assert_eq!(nearest((5.25, 0.5), request.start), (1.5, 0.5));
}

#[test]
fn nearest_means_in_a_straight_line() {
    for (map, nearest) in [
        ("#####./######/######/###.##/######", (3.5, 3.5)),
        ("#####./######/######/######/####.#", (5.5, 0.5)),
    ] {
        let answer = Drawn::new(map).navigator.nearest_legal(&nearest_request(SCENE, (0.5, 0.5))).unwrap();
        assert_eq!(xy(answer.point), nearest);
    }
}

#[test]
fn a_click_far_outside_the_largest_grid_finds_its_row() {
    let navigator = navigator_with(
        json!({"cell_size": 1, "variants": {"default": {"walkable": [rect(0., 0., 4096., 4096.)]}}}),
    );
    for (click, nearest) in
        [((1e9, 2000.7), (4095.5, 2000.5)), ((7.2, -1e9), (7.5, 0.5)), ((-1e9, 1e9), (0.5, 4095.5))]
    {
        assert_eq!(xy(navigator.nearest_legal(&nearest_request(SCENE, click)).unwrap().point), nearest);
    }
}

#[test]
fn a_point_just_before_the_origin_is_outside() {
    let navigator = navigator_with(json!({"variants": {"default": {"walkable": [rect(0., 0., 30., 30.)]}}}));
    assert!(navigator.nearest_legal(&nearest_request(SCENE, (-5.0, 5.0))).unwrap().snapped);
    let landing = navigator.drop_target(&drop_request(SCENE, (-5.0, 5.0))).unwrap();
    assert_eq!((xy(landing.point), landing.in_column, landing.fall_height), ((5.0, 5.0), false, 0.0));
}

#[test]
fn a_wall_that_takes_no_cell_is_warned_of() {
    let area = json!({"walkable": [rect(0., 0., 30., 10.)], "blocked": [with(rect(6., 0., 8., 10.), json!({"name": "fence"}))]});
    let summary = navigator_with(json!({"variants": {"default": area}}))
        .get_grid(&grid_request(SCENE, ""))
        .unwrap()
        .summary
        .unwrap();
    assert_eq!((summary.walkable_cells, summary.warnings.len()), (3, 1));
    assert_mentions(&summary.warnings[0], &["blocked[0]", "fence", "no cell"]);
}

const TEN_TURNS: &str = "S..../####./...../.####/...../####./...../.####/...../####./G....";

#[test]
fn max_waypoints_gives_a_legal_prefix() {
    let corridor = Drawn::new(TEN_TURNS);
    let (whole, part) = (corridor.route(json!({})), corridor.route(json!({"maxWaypoints": 8})));
    assert_eq!((whole.waypoints.len(), whole.truncated), (12, false));
    assert_eq!((&part.waypoints[..], part.truncated), (&whole.waypoints[..9], true));
    assert_eq!((part.outcome(), part.cost, part.length), (Outcome::Complete, 34.0, 24.0));
    assert_eq!(corridor.route(json!({"maxWaypoints": 11})), whole);
}

#[test]
fn max_expansions_ends_in_neither_complete_nor_partial() {
    for require_complete in [false, true] {
        let route =
            Drawn::new(TEN_TURNS).route(json!({"maxExpansions": 2, "requireComplete": require_complete}));
        assert_eq!((route.outcome(), points(&route)[0]), (Outcome::BudgetExhausted, (0.5, 0.5)));
    }
}

#[test]
fn a_query_straight_after_a_rebuild_sees_it() {
    let drawn = Drawn::new("S.G");
    let wall = json!({"scene": SCENE, "patch": {"add": {"blocked": [rect(1., 0., 1., 1.)]}}});
    assert_eq!(drawn.navigator.rebuild_grid(message(wall)).unwrap().revision, 2);
    let route = drawn.route(json!({}));
    assert_eq!((route.outcome(), route.revision), (Outcome::Partial, 2));
}

#[test]
fn a_warm_route_allocates_only_its_waypoints() {
    let navigator = navigator_with(noise_scene(200));
    let request = route_request(SCENE, (0.5, 0.5), (199.5, 199.5));
    assert!(navigator.route(&request).unwrap().waypoints.len() > 20);
    assert_eq!(allocation_counter::measure(|| drop(navigator.route(&request))).count_total, 1);
}
