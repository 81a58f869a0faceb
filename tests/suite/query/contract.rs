//! What every kind of scene must do. Each test runs on each kind, with one house.
//!
//! ```text
//!  0        40 44      100   120   140
//!  +---------+--+--------+    +-----+  0
//!  |  west   |  |  mud   |    | isle|
//!  |          door       |    +-----+  20   the door is from y = 20 to 32
//!  |         |  |  ice   |
//!  +---------+--+--------+             60
//! ```

use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::shapes::distance;
use crate::support::*;

struct House {
    navigator: Navigator,
    /// How far a computed point may be from where the shapes put it.
    leeway: f64,
    /// It has z up, and its ground is at z = 0.
    has_surfaces: bool,
}

impl House {
    fn new(kind: &str, leeway: f64) -> Self {
        let made_of = |shape: Value, terrain: &str| with(shape, json!({"terrain": terrain}));
        let mut area = json!({
            "walkable": [rect(0., 0., 100., 60.), rect(120., 0., 20., 20.), made_of(rect(60., 0., 20., 16.), "mud"), made_of(rect(60., 40., 20., 20.), "ice")],
            "blocked": [rect(40., 0., 4., 20.), with(rect(40., 32., 4., 28.), json!({"name": "wall"})), with(rect(40., 20., 4., 12.), json!({"when": "shut"}))],
            "links": [{"name": "ferry", "entry": {"x": 95, "y": 10}, "exit": {"x": 125, "y": 10}, "cost": 7, "when": "tide"}],
        });
        let profiles = json!({
            "slim": {"radius": 4}, "wide": {"radius": 7}, "neat": {"terrain_costs": {"mud": 10}}, "skater": {"slides_on": ["ice"]},
            "pig": {"blocked_terrains": ["ground"]}, "ghost": {"blocked_terrains": ["ground", "mud", "ice"]},
        });
        let (mut ruin, has_surfaces) = (json!({"walkable": [rect(0., 0., 100., 60.)]}), kind == "surfaces");
        if has_surfaces {
            [area, ruin] = [area, ruin].map(raised);
        }
        let (variants, up) =
            (json!({"default": area, "ruin": ruin}), if has_surfaces { "z" } else { "negative_y" });
        Self {
            navigator: navigator_with(
                json!({"kind": kind, "up": up, "cell_size": 1, "variants": variants, "profiles": profiles}),
            ),
            leeway,
            has_surfaces,
        }
    }

    fn request<R: serde::de::DeserializeOwned>(own: Value, more: Value) -> R {
        message(with(with(json!({"scene": SCENE}), own), more))
    }

    /// It is checked, and asked again in a batch.
    fn route(&self, start: Xy, goal: Xy, more: Value) -> RouteResponse {
        let request: RouteRequest = Self::request(json!({"start": point(start), "goal": point(goal)}), more);
        let route = self.navigator.route(&request).unwrap();
        let RouteRequest { scene, variant, profile, world, ignore, .. } = request.clone();
        let check =
            CheckPathRequest { profile, ignore, waypoints: route.waypoints.clone(), ..Default::default() };
        let own = RouteRequest { scene: String::new(), variant: String::new(), world: None, ..request };
        let queries = [query::Query::Route(own), query::Query::CheckPath(check)]
            .map(|query| Query { query: Some(query) });
        let answers = json!(
            self.navigator
                .batch(&BatchRequest { scene, variant, world, queries: queries.into() })
                .unwrap()
                .answers
        );
        assert_eq!(answers[0]["route"], json!(route));
        assert!(route.waypoints.is_empty() || answers[1]["checkPath"]["valid"] == true, "{route:?}");
        route
    }

    /// It is asked again in a batch.
    fn flood(&self, fields: Value) -> FloodResponse {
        let request: FloodRequest = Self::request(fields, json!({}));
        let flood = self.navigator.flood(&request).unwrap();
        let own = FloodRequest { scene: String::new(), world: None, ..request.clone() };
        let batch = Self::request(json!({"world": request.world, "queries": [{"flood": own}]}), json!({}));
        assert_eq!(json!(self.navigator.batch(&batch).unwrap().answers)[0]["flood"], json!(flood));
        flood
    }

    fn pick(&self, fields: Value) -> Vec<Xy> {
        let picked = self.navigator.pick_points(&Self::request(fields, json!({}))).unwrap();
        picked.points.into_iter().map(|own| xy(Some(own))).collect()
    }

    fn nearest(&self, click: Xy, more: Value) -> Xy {
        xy(self.navigator.nearest_legal(&Self::request(json!({"point": point(click)}), more)).unwrap().point)
    }

    #[track_caller]
    fn assert_near(&self, actual: Xy, expected: Xy) {
        assert!(distance(actual, expected) <= self.leeway, "{actual:?} is not near {expected:?}");
    }

    #[track_caller]
    fn assert_ends(&self, route: &RouteResponse, outcome: Outcome, end: Xy) {
        assert_eq!(route.outcome(), outcome, "{route:?}");
        self.assert_near(*points(route).last().unwrap(), end);
    }
}

/// The same area with quads for its ground and walls for the rest.
fn raised(mut area: Value) -> Value {
    for (flat, solid) in [("walkable", "surfaces"), ("blocked", "walls")] {
        let shapes = area.as_object_mut().unwrap().remove(flat).unwrap_or(json!([]));
        let raise = |shape: &Value| {
            let mut rest = shape.clone();
            let Rect { x, y, width, height } = message(rest.as_object_mut().unwrap().remove("rect").unwrap());
            let center = [x + width / 2., y + height / 2., 0.];
            with(
                if flat == "walkable" {
                    site::quad(center, width, height)
                } else {
                    site::wall(center, [width, height, 6.])
                },
                rest,
            )
        };
        area[solid] = shapes.as_array().unwrap().iter().map(raise).collect();
    }
    area
}

macro_rules! on_every_kind {
    ($($test:ident),+ $(,)?) => {
        mod on_a_grid {$(
            #[test]
            fn $test() {
                super::$test(super::House::new("grid", 0.8))
            }
        )+}
        mod on_walk_boxes {$(
            #[test]
            fn $test() {
                super::$test(super::House::new("walk_boxes", 0.03))
            }
        )+}
        mod on_surfaces {$(
            #[test]
            fn $test() {
                super::$test(super::House::new("surfaces", 0.8))
            }
        )+}
    };
}

on_every_kind!(
    routes_keep_their_ends_and_go_round_walls,
    ends_are_snapped_and_cut_off_goals_are_outcomes,
    routes_are_cut_short_on_request,
    clicks_snap_to_the_nearest_or_along_a_cross,
    drops_land_on_the_first_ground_below,
    rays_stop_and_moves_slide,
    flags_links_and_variants_belong_to_the_request,
    profiles_have_a_radius_and_terrains,
    obstacles_block_unless_they_are_ignored,
    a_rebuild_is_seen_at_once,
    a_flood_answers_its_probes_in_either_direction,
    a_cost_field_lies_round_what_is_reached,
    a_route_takes_the_cheapest_goal_within_its_cost,
    a_route_has_obstacles_of_its_own,
    picks_are_even_reachable_and_apart,
    a_flight_does_not_pass_the_threat,
    bad_lists_and_costs_are_named,
);

fn a_flood_answers_its_probes_in_either_direction(house: House) {
    let probes = [(10.5, 26.5), (125.5, 15.5), (95.5, 26.5)].map(point);
    let ask = |more: Value| {
        let own = json!({"sources": [point((20.5, 26.5)), point((90.5, 26.5))], "probes": probes, "max_waypoints": 2});
        house.flood(with(own, more)).probes
    };
    let reached = |probes: &[Probe]| Vec::from_iter(probes.iter().map(|probe| probe.reached));
    let plain = ask(json!({}));
    assert_eq!((reached(&plain), plain[0].source, plain[2].source), (vec![true, false, true], 0, 1));
    assert!(
        (plain[0].cost - 10.0).abs() < 0.01 && plain[0].waypoints == [probes[0].unwrap().into()],
        "{plain:?}"
    );
    assert_eq!(reached(&ask(json!({"max_cost": 9}))), [false, false, true]);
    assert!(!plain[0].snapped && ask(json!({"probes": [point((-9., 26.5))]}))[0].snapped);
    let by_ferry = ask(json!({"world": {"flags": ["tide"]}}));
    assert_eq!(by_ferry[1].waypoints[1].link, "ferry");
    let back = ask(json!({"world": {"flags": ["tide"]}, "toward_sources": true}));
    assert_eq!(
        (reached(&back), xy(Some(back[0].waypoints[0].point()))),
        (vec![true, false, true], (20.5, 26.5))
    );
}

fn a_cost_field_lies_round_what_is_reached(house: House) {
    let fields = json!({"sources": [point((20.5, 26.5))], "max_cost": 1.4, "with_cells": true});
    if house.leeway < 0.1 {
        let refused = house.navigator.flood(&House::request(fields, json!({})));
        return assert_mentions(refused.unwrap_err(), &["with_cells", "probes"]);
    }
    let field = house.flood(fields).cells.unwrap();
    let bounds = house.navigator.get_grid(&grid_request(SCENE, "")).unwrap().bounds.unwrap();
    assert_eq!(
        (bounds.x + f64::from(field.column), bounds.y + f64::from(field.row), field.columns, field.rows),
        (19., 25., 3, 3)
    );
    assert_eq!(field.costs, [1.4, 1., 1.4, 1., 0., 1., 1.4, 1., 1.4]);
    assert_eq!(field.steps, [4, 1, 5, 0, 8, 2, 7, 3, 6]);
    let floors = if house.has_surfaces { 9 } else { 0 };
    assert_eq!((field.counts, field.heights), (vec![1; floors], vec![0.; floors]));
}

fn a_route_takes_the_cheapest_goal_within_its_cost(house: House) {
    let goals = [(130.5, 10.5), (46.5, 5.5), (10.5, 5.5)].map(point);
    let ask =
        |more: Value| house.route((38.5, 5.5), (0., 0.), with(json!({"goal": null, "goals": goals}), more));
    let route = ask(json!({}));
    house.assert_ends(&route, Outcome::Complete, (10.5, 5.5));
    assert_eq!((route.goal_index, ask(json!({"max_cost": 28.01})).goal_index), (Some(2), Some(2)));
    assert_eq!(ask(json!({"max_cost": 27.9})).outcome(), Outcome::Unreachable);
    assert_eq!(ask(json!({"stop_within": 5})).goal_index, Some(2));
    assert_eq!(ask(json!({"stop_within": 9})).goal_index, Some(1));
    let cut_off = ask(json!({"goals": goals[..2], "world": {"flags": ["shut"]}}));
    house.assert_ends(&cut_off, Outcome::Partial, (40., 5.5));
    assert_eq!(cut_off.goal_index, Some(1));
    assert!(json!(house.route((3., 3.), (9., 9.), json!({}))).get("goalIndex").is_none());
}

fn a_route_has_obstacles_of_its_own(house: House) {
    let tower = |y: f64| json!({"id": "tower", "at": point((42., y)), "radius": 4.5});
    let ask = |own: Value| json!({"route": with(json!({"start": point((5., 5.)), "goal": point((90., 5.)), "require_complete": true}), own)});
    let queries = [
        ask(json!({"obstacles": [tower(29.)]})),
        ask(json!({})),
        ask(json!({"obstacles": [tower(29.)], "ignore": ["tower"]})),
        ask(json!({"obstacles": [{"radius": 1}]})),
    ];
    let batch = House::request(json!({"world": {"obstacles": [tower(23.)]}, "queries": queries}), json!({}));
    let answers = json!(house.navigator.batch(&batch).unwrap().answers);
    let outcomes = [0, 1, 2].map(|index| answers[index]["route"]["outcome"].clone());
    assert_eq!(outcomes, ["OUTCOME_UNREACHABLE", "OUTCOME_COMPLETE", "OUTCOME_COMPLETE"]);
    assert!(answers[3]["failure"]["message"].as_str().unwrap().starts_with("obstacles[0]"));
    let alone = House::request(queries[1]["route"].clone(), json!({"obstacles": [tower(23.), tower(29.)]}));
    assert_eq!(house.navigator.route(&alone).unwrap().outcome(), Outcome::Unreachable);
}

fn picks_are_even_reachable_and_apart(house: House) {
    let shut = json!({"start": point((5., 5.)), "world": {"flags": ["shut"]}});
    // Each part of 20 x 20 has its share of the first points of many seeds. Five standard deviations are allowed.
    for (fields, area) in
        [(json!({}), 6208.), (json!({"start": point((5., 5.))}), 5808.), (shut.clone(), 2400.)]
    {
        let picked =
            (0..300).flat_map(|seed| house.pick(with(fields.clone(), json!({"seed": seed, "count": 8}))));
        let picked = Vec::from_iter(picked);
        for (x, y) in [(0., 0.), (20., 20.), (0., 40.), (60., 0.), (80., 40.), (120., 0.)] {
            let count = picked
                .iter()
                .filter(|at| (x..x + 20.).contains(&at.0) && (y..y + 20.).contains(&at.1))
                .count();
            let is_reachable = x < 40. || area > 6000. || (area > 5000. && x < 100.);
            let expected: f64 = if is_reachable { 2400. * 400. / area } else { 0. };
            assert!(
                (count as f64 - expected).abs() <= 5. * expected.sqrt(),
                "{count} of {expected} at {x}, {y}"
            );
        }
    }
    let by_ferry = json!({"start": point((95., 10.)), "max_cost": 7.6, "min_cost": 7, "count": 60, "world": {"flags": ["tide"]}});
    assert!(
        house
            .pick(by_ferry)
            .iter()
            .all(|&at| distance(at, (95., 10.)).min(7. + distance(at, (125., 10.))) < 9.)
    );
    let squad = with(shut, json!({"count": 100, "spacing": 15, "min_cost": 10, "seed": 3}));
    let places = house.pick(squad.clone());
    assert!((6..20).contains(&places.len()) && places == house.pick(squad), "{places:?}");
    for (index, &place) in places.iter().enumerate() {
        assert!(place.0 <= 40. && distance(place, (5., 5.)) > 8.5);
        assert!(places[..index].iter().all(|&other| distance(place, other) >= 15.));
    }
}

fn a_flight_does_not_pass_the_threat(house: House) {
    // The east is the farthest from the threat, but it stands in the door.
    let cornered = house.pick(json!({"start": point((30., 26.)), "away_from": [point((42., 26.))]}));
    house.assert_near(cornered[0], (0., 60.));
    house.assert_near(house.pick(json!({"away_from": [point((30., 20.))]}))[0], (100., 60.));
    // A threat may share the start's cell, or be snapped into it from its own obstacle.
    let body = json!({"obstacles": [{"at": point((20.6, 30.5)), "radius": 0.3}]});
    for (start, world) in [(20.1, json!({})), (19.5, body)] {
        let fields = json!({"start": point((start, 30.5)), "away_from": [point((20.6, 30.5))], "max_cost": 5, "world": world});
        assert!(house.pick(fields)[0].0 < 17.);
    }
    let by_ferry = house.pick(
        json!({"start": point((90., 10.)), "away_from": [point((5., 5.))], "world": {"flags": ["tide"]}}),
    );
    house.assert_near(by_ferry[0], (140., if by_ferry[0].1 < 10. { 0. } else { 20. }));
}

fn bad_lists_and_costs_are_named(house: House) {
    let (here, far) = (point((5., 5.)), point((1e30, 0.)));
    for (kind, fields, name) in [
        ("flood", json!({}), "sources"),
        ("flood", json!({"sources": [here, far]}), "sources[1]"),
        ("flood", json!({"sources": [here], "probes": vec![here; 16_385]}), "probes"),
        ("flood", json!({"sources": [here], "max_cost": "NaN"}), "max_cost"),
        ("pick_points", json!({"count": 16_385}), "count"),
        ("pick_points", json!({"max_cost": 3}), "start"),
        ("pick_points", json!({"start": here, "min_cost": 4, "max_cost": 3}), "min_cost"),
        ("pick_points", json!({"spacing": -1}), "spacing"),
        ("pick_points", json!({"away_from": [here], "seed": 1}), "seed"),
        ("route", json!({"start": here, "goal": here, "goals": [here]}), "goals"),
        ("route", json!({"start": here, "goal": here, "max_cost": -1}), "max_cost"),
    ] {
        let batch = House::request(json!({"queries": [{kind: fields}]}), json!({}));
        let failure = json!(house.navigator.batch(&batch).unwrap().answers)[0]["failure"].clone();
        assert!(failure["message"].as_str().unwrap().starts_with(name), "{failure}");
    }
}

fn routes_keep_their_ends_and_go_round_walls(house: House) {
    assert_eq!(points(&house.route((3.3, 26.1), (97.7, 25.9), json!({}))), [(3.3, 26.1), (97.7, 25.9)]);
    let still = house.route((3.3, 4.4), (3.3, 4.4), json!({}));
    assert_eq!((still.outcome(), still.waypoints.len(), still.cost), (Outcome::Complete, 1, 0.0));
    let round = house.route((20., 5.), (47., 16.), json!({"smoothing": "taut"}));
    assert_eq!(round.waypoints.len(), 4);
    assert!((34.0..34.1).contains(&round.length), "{round:?}");
}

fn ends_are_snapped_and_cut_off_goals_are_outcomes(house: House) {
    let snapped = house.route((40.5, 5.5), (50.5, 70.), json!({}));
    assert!(snapped.start_snapped && snapped.goal_snapped);
    house.assert_near(points(&snapped)[0], (40., 5.5));
    house.assert_ends(&snapped, Outcome::Complete, (50.5, 60.));
    let exact = house.route((50., 5.), (50.5, 70.), json!({"exact_goal": true})).waypoints.pop().unwrap();
    assert_eq!((exact.x, exact.y, exact.movement()), (50.5, 70., Movement::Exempt));

    house.assert_ends(
        &house.route((50., 5.), (130., 10.5), json!({"exact_goal": true})),
        Outcome::Partial,
        (100., 10.5),
    );
    house.assert_ends(
        &house.route((50., 5.), (50.5, 70.), json!({"max_snap": 5})),
        Outcome::Partial,
        (50.5, 60.),
    );
    for (start, more) in
        [((50., 5.), json!({"require_complete": true})), ((130., 30.), json!({"max_snap": 5}))]
    {
        let none = house.route(start, (130., 10.), more);
        assert_eq!((none.outcome(), none.waypoints.len()), (Outcome::Unreachable, 0));
    }
}

fn routes_are_cut_short_on_request(house: House) {
    let (whole, first) = (
        house.route((20., 5.), (47., 3.), json!({})),
        house.route((20., 5.), (47., 3.), json!({"max_waypoints": 1})),
    );
    assert_eq!(
        (first.truncated, first.cost, &first.waypoints[..]),
        (true, whole.cost, &whole.waypoints[..2])
    );
    for obstacles in [json!([]), json!([{"at": {"x": 91, "y": 51}, "radius": 1}])] {
        let short = house.route(
            (20., 5.),
            (47., 3.),
            json!({"max_expansions": 1, "world": {"obstacles": obstacles}}),
        );
        assert_eq!(short.outcome(), Outcome::BudgetExhausted);
    }

    house.assert_ends(
        &house.route((5.5, 5.5), (30.5, 5.5), json!({"stop_within": 10})),
        Outcome::Complete,
        (20.5, 5.5),
    );
    let through_the_wall = house.route((5.5, 5.5), (45.5, 5.5), json!({"stop_within": 8}));
    house.assert_ends(&through_the_wall, Outcome::Complete, (37.5, 5.5));
    house.assert_ends(
        &house.route((50., 5.), (125., 10.5), json!({"stop_within": 8})),
        Outcome::Partial,
        (100., 10.5),
    );
}

fn clicks_snap_to_the_nearest_or_along_a_cross(house: House) {
    let cross = json!({"snap": "cross"});
    assert_eq!(
        [house.nearest((0.123, 59.9), json!({})), house.nearest((0.123, 59.9), cross.clone())],
        [(0.123, 59.9); 2]
    );
    house.assert_near(house.nearest((116., 23.3), json!({})), (120., 20.));
    let level = house.nearest((116., 23.3), cross.clone());
    house.assert_near(level, (100., 23.3));
    assert_eq!(level.1, 23.3);
    assert_eq!(house.nearest((130.3, 90.), cross.clone()).0, 130.3);
    house.assert_near(house.nearest((105., 70.), cross.clone()), (100., 60.));
    house.assert_ends(&house.route((50., 5.), (116., 23.3), cross.clone()), Outcome::Complete, (100., 23.3));

    let from_the_west = json!({"reachable_from": {"x": 5, "y": 5}});
    house.assert_near(house.nearest((130., 10.5), from_the_west.clone()), (100., 10.5));
    house.assert_near(house.nearest((130., 30.), with(cross, from_the_west)), (100., 30.));
}

fn drops_land_on_the_first_ground_below(house: House) {
    if house.has_surfaces {
        let drop = |point| {
            house
                .navigator
                .drop_target(&House::request(json!({"point": site::at(point)}), json!({})))
                .unwrap()
        };
        let landings = [[30.7, 8., 64.], [10.5, 99., -3.]]
            .map(drop)
            .map(|drop| (site::xyz(drop.point), drop.in_column, drop.fall_seconds));
        return assert_eq!(landings, [([30.7, 8., 0.], true, 64. / 5.), ([10.5, 59.5, 0.], false, 0.)]);
    }
    let landing = house.navigator.drop_target(&drop_request(SCENE, (41.7, -64.))).unwrap();
    house.assert_near(xy(landing.point), (41.7, 20.));
    assert_eq!(
        (xy(landing.point).0, landing.in_column, landing.fall_seconds),
        (41.7, true, landing.fall_height / 420.)
    );
    let rise = house.navigator.drop_target(&drop_request(SCENE, (10.5, 99.))).unwrap();
    house.assert_near(xy(rise.point), (10.5, 60.));
    assert_eq!((rise.in_column, rise.fall_height), (false, 0.0));
}

fn rays_stop_and_moves_slide(house: House) {
    let way = |start: Xy, target: Xy| json!({"start": point(start), "target": point(target)});
    let ray =
        |start, target| house.navigator.raycast(&House::request(way(start, target), json!({}))).unwrap();
    assert!(ray((5., 25.), (95., 26.)).clear && ray((41., 5.), (5., 5.)).stop.is_none());
    assert_eq!(xy(ray((30., 5.), (50., 5.)).stop), (39.99, 5.));
    let moved = house.navigator.move_along(&House::request(way((30., 5.), (50., 15.)), json!({}))).unwrap();
    assert!(moved.blocked && distance(xy(moved.point), (39.99, 15.)) < 1e-3, "{moved:?}");

    // The far side of the wall is nearer than the way out from under the obstacle.
    let cart = if house.has_surfaces {
        json!({"at": {"x": 39, "y": 3}, "radius": 9})
    } else {
        rect(30., 0., 10., 15.)
    };
    let crowded = json!({"world": {"obstacles": [cart]}});
    let freed =
        house.navigator.move_along(&House::request(way((39., 2.), (39., 2.)), crowded.clone())).unwrap();
    assert!(freed.start_snapped && xy(freed.point).0 < 40.);
    house.assert_near(points(&house.route((39., 2.), (50., 2.), crowded))[0], (30., 2.));

    let walk = outline(&[(5., 5.), (30., 5.), (50., 5.)]);
    let check =
        house.navigator.check_path(&House::request(json!({"waypoints": walk["points"]}), json!({}))).unwrap();
    assert_eq!((check.valid, check.blocked_waypoint), (false, Some(2)));
}

fn flags_links_and_variants_belong_to_the_request(house: House) {
    let flags = |flag: &str| json!({"world": {"flags": [flag]}});
    house.assert_ends(&house.route((5., 25.5), (50., 25.5), flags("shut")), Outcome::Partial, (40., 25.5));
    assert_eq!(house.route((5., 25.5), (50., 25.5), json!({})).outcome(), Outcome::Complete);
    assert_eq!(house.route((20., 5.), (47., 3.), json!({"variant": "ruin"})).waypoints.len(), 2);

    let ferried = house.route((85., 10.), (135., 10.), flags("tide"));
    assert_eq!(points(&ferried), [(85., 10.), (95., 10.), (125., 10.), (135., 10.)]);
    assert_eq!(
        (ferried.waypoints[2].movement(), ferried.waypoints[2].link.as_str(), ferried.cost),
        (Movement::Link, "ferry", 27.)
    );
    assert_eq!(house.route((135., 10.), (85., 10.), flags("tide")).outcome(), Outcome::Partial);
    let stale = house
        .navigator
        .check_path(&House::request(json!({"waypoints": ferried.waypoints}), json!({})))
        .unwrap();
    assert_eq!(stale.blocked_waypoint, Some(2));
}

fn profiles_have_a_radius_and_terrains(house: House) {
    let by = |profile: &str| json!({"profile": profile});
    let outcomes = ["slim", "wide"].map(|profile| house.route((20., 10.), (55., 50.), by(profile)).outcome());
    assert_eq!(outcomes, [Outcome::Complete, Outcome::Partial]);
    house.assert_near(house.nearest((1., 30.5), by("slim")), (4., 30.5));
    house.assert_near(house.nearest((50., 5.5), by("pig")), (60., 5.5));
    assert_eq!(
        house
            .navigator
            .nearest_legal(&House::request(json!({"point": {}}), by("ghost")))
            .unwrap_err()
            .reason(),
        "NO_GROUND"
    );

    let detour = house.route((50., 8.), (90., 8.), by("neat"));
    assert!(detour.cost < 48. && points(&detour).iter().any(|&(_, y)| y >= 16.), "{detour:?}");
    let slide = house.route((50.5, 50.5), (90.5, 50.5), by("skater"));
    assert_eq!(
        slide.waypoints[1..].iter().map(Waypoint::movement).collect::<Vec<_>>(),
        [Movement::Walk, Movement::Slide, Movement::Walk]
    );
    house.assert_near(points(&slide)[1], (60., 50.5));
    house.assert_near(points(&slide)[2], (80., 50.5));
}

fn obstacles_block_unless_they_are_ignored(house: House) {
    let guard = |radius: f64| json!({"world": {"obstacles": [{"id": "guard", "at": {"x": 42, "y": 26}, "radius": radius}]}});
    let (start, goal) = ((5., 26.), (55., 26.));
    assert_eq!(house.route(start, goal, guard(7.)).outcome(), Outcome::Partial);
    assert_eq!(house.route(start, goal, with(guard(7.), json!({"ignore": ["guard"]}))).waypoints.len(), 2);
    let past = house.route(start, goal, guard(3.));
    assert!(past.outcome() == Outcome::Complete && past.length > 50.3);
    assert_eq!(
        house.route(start, goal, with(guard(3.), json!({"profile": "slim"}))).outcome(),
        Outcome::Partial
    );
    house.assert_near(
        house.nearest((55., 26.5), with(guard(7.), json!({"reachable_from": point(start)}))),
        xy(house.route(start, (55., 26.5), guard(7.)).waypoints.pop().map(|end| Point::new(end.x, end.y))),
    );
    assert_eq!(
        house.navigator.get_grid(&House::request(json!({}), guard(7.))).unwrap().summary.unwrap().islands,
        3
    );
}

fn a_rebuild_is_seen_at_once(house: House) {
    let shut = json!({"world": {"flags": ["shut"]}});
    assert_eq!(house.route((5., 50.), (50., 50.), shut.clone()).outcome(), Outcome::Partial);
    let rebuilt = house
        .navigator
        .rebuild_grid(House::request(json!({"patch": {"remove": ["wall"]}}), json!({})))
        .unwrap();
    assert_eq!((rebuilt.revision, rebuilt.summary.unwrap().islands), (2, 2));
    let straight = house.route((5., 50.), (50., 50.), shut);
    assert_eq!((straight.waypoints.len(), straight.revision), (2, 2));
}

#[test]
fn a_link_with_a_bad_end_gets_the_same_warnings_on_every_kind() {
    let link = |name: &str, x: f64, more: Value| {
        with(json!({"name": name, "entry": {"x": 5, "y": 5}, "exit": {"x": x, "y": 5}}), more)
    };
    let flat = json!({
        "walkable": [rect(0., 0., 20., 10.), with(rect(30., 0., 10., 10.), json!({"when": "raft"})), rect(60., 0., 10., 10.)],
        "links": [
            link("good", 15., json!({})),
            link("always", 50., json!({})),
            link("switched off", 50., json!({"when": "raft"})),
            link("onto the raft", 35., json!({"when": "raft"})),
            link("for the wide", 50., json!({"profiles": ["wide"]})),
            link("at the edge", 19.5, json!({"profiles": ["default"]})),
        ],
    });
    for kind in ["grid", "walk_boxes", "surfaces"] {
        let (area, up) = if kind == "surfaces" { (raised(flat.clone()), "z") } else { (flat.clone(), "y") };
        let navigator = navigator_with(
            json!({"kind": kind, "up": up, "cell_size": 1, "variants": {"default": area}, "profiles": {"wide": {"radius": 2}}}),
        );
        // The wide profile cannot stand at the edge, but that link is not for it.
        for profile in ["default", "wide"] {
            let request = GetGridRequest { profile: profile.into(), ..grid_request(SCENE, "") };
            let expected = [(1, "always"), (2, "switched off"), (4, "for the wide")].map(|(index, name)| {
                format!("links[{index}] {name:?} cannot be used: its exit is not on legal ground")
            });
            assert_eq!(
                navigator.get_grid(&request).unwrap().summary.unwrap().warnings,
                expected,
                "{kind}, {profile}"
            );
        }
    }
}
