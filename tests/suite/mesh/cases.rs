//! Walk boxes: small inputs with known answers.

use footpath::proto::*;
use footpath::{Limits, Navigator};
use serde_json::{Value, json};

use crate::support::shapes::distance;
use crate::support::*;

fn polygon(points: &[Xy]) -> Value {
    json!({"polygon": outline(points)})
}

fn scene(area: Value) -> Value {
    json!({"kind": "walk_boxes", "variants": {"default": area}})
}

fn boxes(walkable: &[Value]) -> Navigator {
    navigator_with(scene(json!({"walkable": walkable})))
}

fn route(navigator: &Navigator, start: Xy, goal: Xy) -> RouteResponse {
    navigator.route(&route_request(SCENE, start, goal)).unwrap()
}

fn is_legal(navigator: &Navigator, walk: &[Xy]) -> bool {
    navigator
        .check_path(&message(json!({"scene": SCENE, "waypoints": outline(walk)["points"]})))
        .unwrap()
        .valid
}

#[test]
fn a_goal_on_a_portal_and_overlapping_boxes_need_no_turn() {
    let row = boxes(&[0., 1., 2.].map(|x| rect(x, 0., 1., 1.)));
    assert_eq!(points(&route(&row, (0.5, 0.5), (2.0, 0.5))), [(0.5, 0.5), (2.0, 0.5)]);
    let overlapping = boxes(&[rect(0., 0., 3., 1.), rect(2., 0., 3., 1.)]);
    assert_eq!(points(&route(&overlapping, (0.1, 0.1), (4.9, 0.9))), [(0.1, 0.1), (4.9, 0.9)]);
}

#[test]
fn a_route_turns_just_clear_of_the_corner_in_either_winding() {
    let mut outlines = [[(0., 0.), (6., 0.), (6., 2.), (0., 2.)], [(4., 2.), (6., 2.), (6., 6.), (4., 6.)]];
    for reversed in [0, 1, 0, 1] {
        outlines[reversed].reverse();
        let route = route(&boxes(&outlines.map(|outline| polygon(&outline))), (1., 1.), (5., 5.));
        let [_, (x, y), _] = points(&route)[..] else { panic!("{route:?}") };
        assert!(x > 4.0 && y < 2.0 && distance((x, y), (4.0, 2.0)) < 1e-4);
        assert_close(route.cost, 40_f64.sqrt());
    }
}

#[test]
fn any_length_of_shared_edge_joins_and_a_shared_corner_does_not() {
    for shared in [0.5, 1e-3, 1e-6] {
        let joined = boxes(&[rect(0., 0., 1., 1.), rect(1., 1. - shared, 1., 1.)]);
        let through = route(&joined, (0.9, 0.1), (1.1, 1.4));
        assert!(through.outcome() == Outcome::Complete && is_legal(&joined, &points(&through)), "{shared}");
    }
    let thirds = [(1. / 3., 1. / 7.), (2. / 3., 2. / 7.), (0.5, 1.)];
    let slanted = boxes(&[polygon(&[(0., 0.), (7., 3.), (7., 0.)]), polygon(&thirds)]);
    assert_eq!(points(&route(&slanted, (0.5, 0.1), (0.5, 0.9))), [(0.5, 0.1), (0.5, 0.9)]);

    let touching = boxes(&[rect(0., 0., 1., 1.), rect(1., 1., 1., 1.)]);
    assert_eq!(route(&touching, (0.5, 0.5), (1.5, 1.5)).outcome(), Outcome::Partial);
    assert!(
        !is_legal(&touching, &[(0.5, 0.5), (1.5, 1.5)])
            && !is_legal(&touching, &[(0.5, 0.5), (1., 1.), (1.5, 1.5)])
    );
    assert!(is_legal(&touching, &[(1., 1.)]) && !is_legal(&touching, &[(0.5, 1.), (1.5, 1.)]));
}

#[test]
fn a_slanted_portal_is_crossed_on_a_steep_heading() {
    let sides = [
        polygon(&[(0., 0.), (1., -1.), (2., 2.), (1., 2.)]),
        polygon(&[(0., 0.), (1., 2.), (2., 5.), (-1., 5.)]),
    ];
    assert_eq!(route(&boxes(&sides), (0.3, 0.4), (0.7, 1.6)).waypoints.len(), 2);
    let round = points(&route(&boxes(&sides), (1.1, 1.9), (1.2, 3.1)));
    assert!(round.len() == 3 && distance(round[1], (1., 2.)) < 1e-3, "{round:?}");
}

#[test]
fn the_shortest_way_is_taken_though_its_boxes_are_larger() {
    let posts = (1..20).map(|index| rect(f64::from(index) * 5., 44., 0.1, 0.1));
    let blocked: Vec<Value> = posts.chain([rect(10., 45., 80., 9.)]).collect();
    let navigator =
        navigator_with(scene(json!({"walkable": [rect(0., 40., 100., 900.)], "blocked": blocked})));
    assert_close(route(&navigator, (5., 50.), (95., 50.)).cost, 80. + 2. * 41_f64.sqrt());
}

#[test]
fn boxes_hold_their_edges_and_curves_err_toward_the_wall() {
    let triangle = boxes(&[polygon(&[(0., 0.), (3., 1.), (0., 1.)])]);
    assert!(is_legal(&triangle, &[(0., 0.), (1., 1. / 3.), (2., 2. / 3.), (3., 1.), (0., 1.)]));
    assert!(!is_legal(&triangle, &[(1., 0.33333)]));

    let circle = |radius: f64| json!({"circle": {"radius": radius}});
    let ring = navigator_with(scene(json!({"walkable": [circle(10.)], "blocked": [circle(5.)]})));
    for (radius, is_ground) in [(4.9999, false), (5.007, true), (9.987, true), (10.0001, false)] {
        assert!(
            (0..360)
                .all(|angle| is_legal(&ring, &[shapes::toward((0., 0.), angle.into(), radius)]) == is_ground),
            "{radius}"
        );
    }
    let true_length = 2. * 39_f64.sqrt() + 10. * (5_f64 / 8.).asin();
    assert!((1.0..1.001).contains(&(route(&ring, (-8., 0.), (8., 0.)).cost / true_length)));
}

#[test]
fn walls_that_meet_but_for_rounding_do_not_leak_and_a_near_miss_is_reported() {
    let halves = [rect(4., -1., 1., 6.), rect(4., 5. + 1e-7, 1., 6.)];
    let line = json!({"line": outline(&[(3., 0.), (5., 5.), (5., 5.), (3., 10.)])});
    let slivers = [rect(4., -1., 1e-12, 12.), polygon(&[(3., -1.), (5., 11.), (5. + 1e-9, 11.)])];
    for blocked in [json!(halves), json!([line]), json!([slivers[0]]), json!([slivers[1]])] {
        let room = navigator_with(scene(json!({"walkable": [rect(0., 0., 10., 10.)], "blocked": blocked})));
        assert_eq!(route(&room, (1., 5.), (9., 5.)).outcome(), Outcome::Partial);
    }
    let fence = json!({"line": outline(&[(0., 5.), (10., 5.)])});
    let fenced = scene(json!({"walkable": [rect(0., 0., 10., 10.)], "blocked": [fence]}));
    let summary =
        Navigator::new().put_scene(put_request(fenced)).unwrap().variants.remove("default").unwrap();
    assert_eq!((summary.islands, summary.warnings), (2, vec![]));
    let apart = scene(
        json!({"walkable": [rect(0., 0., 5., 5.), rect(5.00001, 1., 5., 1.), polygon(&[(1., 1.), (2., 2.), (3., 3.)])]}),
    );
    let summary = Navigator::new().put_scene(put_request(apart)).unwrap().variants.remove("default").unwrap();
    assert_eq!((summary.islands, summary.boxes), (2, 2));
    assert_mentions(
        summary.warnings.join("\n"),
        &["miss each other by only 0.00001 at 5.00001,", "walkable[2] covers no area"],
    );
}

#[test]
fn a_cross_that_meets_nothing_goes_to_the_nearest_corner() {
    let diamond = boxes(&[polygon(&[(5., 0.), (10., 5.), (5., 10.), (0., 5.)])]);
    let snap = |snap: &str| {
        xy(diamond
            .nearest_legal(&message(json!({"scene": SCENE, "point": {"x": -1, "y": -2}, "snap": snap})))
            .unwrap()
            .point)
    };
    assert!(distance(snap("nearest"), (3., 2.)) < 1e-3 && distance(snap("cross"), (5., 0.)) < 1e-3);
}

#[test]
fn a_route_bends_at_a_border_by_snells_law() {
    let area = json!({"walkable": [rect(0., 0., 100., 100.), with(rect(0., 30., 100., 70.), json!({"terrain": "sand"}))]});
    let navigator = navigator_with(with(
        scene(area),
        json!({"profiles": {"default": {"terrain_costs": {"sand": 4. / 3.}}}}),
    ));
    // The sines are 4/5 and 3/5.
    let bent = route(&navigator, (10., 0.), (80., 70.));
    assert_close(bent.cost, 50. + 50. * 4. / 3.);
    assert!(bent.waypoints.len() == 3 && distance(points(&bent)[1], (50., 30.)) < 0.01);
}

#[test]
fn the_polygons_are_convex_and_tile_the_ground() {
    let area = json!({"walkable": [rect(-5., 0., 15., 10.), with(rect(0., 0., 2., 2.), json!({"terrain": "rug"})), rect(20., 0., 1., 1.)], "blocked": [rect(4., 4., 2., 2.)]});
    let navigator = navigator_with(with(scene(area), json!({"bounds": {"width": 30, "height": 10}})));
    let request = json!({"scene": SCENE, "world": {"obstacles": [rect(7., 7., 9., 1.)]}});
    let grid = navigator.get_grid(&message(request)).unwrap();
    let mut areas = std::collections::BTreeMap::new();
    for WalkBox { points, terrain, island, .. } in &grid.polygons {
        let at = |index: usize| points[index % points.len()];
        let turn = |a: Point, b: Point, c: Point| (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
        assert!((0..points.len()).all(|index| turn(at(index), at(index + 1), at(index + 2)) >= 0.0));
        let area: f64 = (0..points.len()).map(|index| turn(at(0), at(index), at(index + 1)) / 2.0).sum();
        *areas
            .entry((
                terrain.as_str(),
                *island == grid.polygons.iter().find(|other| other.terrain == "rug").unwrap().island,
            ))
            .or_insert(0.0) += area;
    }
    assert_eq!(
        areas.into_iter().map(|(key, area)| (key, (area * 1e3_f64).round() / 1e3)).collect::<Vec<_>>(),
        [(("ground", false), 1.0), (("ground", true), 89.0), (("rug", true), 4.0)]
    );
    assert_eq!(
        (grid.summary.unwrap().boxes as usize, grid.walkable.len(), grid.cell_size),
        (grid.polygons.len(), 0, 0.03)
    );
}

#[test]
fn what_needs_cells_is_refused_by_name() {
    let floor = json!({"walkable": [rect(0., 0., 9., 9.)]});
    let in_area = |more: Value| scene(with(floor.clone(), more));
    let profile = |profile: Value| with(scene(floor.clone()), json!({"profiles": {"cat": profile}}));
    let bow_tie = polygon(&[(0., 0.), (1., 1.), (1., 0.), (0., 1.)]);
    for (scene, parts) in [
        (in_area(json!({"mask": {"rows": ["."]}})), ["default.mask", "needs cells"]),
        (in_area(json!({"paint": {}})), ["default.paint", "needs cells"]),
        (in_area(json!({"source": {"file": "a.map"}})), ["default.source", "needs cells"]),
        (
            in_area(json!({"walkable": [{"line": outline(&[(0., 0.), (1., 1.)])}]})),
            ["walkable[0].line", "needs cells"],
        ),
        (profile(json!({"four_way": true})), ["cat.four_way", "needs cells"]),
        (profile(json!({"diagonal_cost": 1.5})), ["cat.diagonal_cost", "needs cells"]),
        (
            profile(json!({"blocked_terrains": ["a"], "jump": {"over": ["a"], "max_cells": 1}})),
            ["cat.jump", "needs cells"],
        ),
        (
            in_area(
                json!({"walkable": [polygon(&[(0., 0.), (5., 5.), (5., 5.), (9., 9.), (9., 1.), (5., 5.), (1., 9.)])]}),
            ),
            ["walkable[0].polygon", "crosses itself"],
        ),
        (
            in_area(json!({"walkable": [polygon(&[(0., 0.), (9., 9.), (9., 1.), (5., 5.), (1., 9.)])]})),
            ["walkable[0].polygon", "crosses itself"],
        ),
        (in_area(json!({"blocked": [bow_tie]})), ["blocked[0].polygon", "crosses itself"]),
    ] {
        assert_mentions(Navigator::new().put_scene(put_request(scene)).unwrap_err(), &parts);
    }
    let navigator = navigator_with(scene(floor));
    for (more, field) in [
        (json!({"visited": [{}]}), "visited"),
        (json!({"smoothing": "none"}), "smoothing"),
        (json!({"world": {"obstacles": [{"at": {}, "radius": 1, "cost": 2}]}}), "obstacles[0].cost"),
        (json!({"world": {"obstacles": [{"at": {}}]}}), "obstacles[0].radius"),
    ] {
        let request = message(with(json!({"scene": SCENE, "start": {}, "goal": {}}), more));
        assert_mentions(navigator.route(&request).unwrap_err(), &[field, "needs cells"]);
    }
    let stroke = message(json!({"scene": SCENE, "patch": {"add": {"paint": {"rows": ["#"]}}}}));
    assert_mentions(navigator.rebuild_grid(stroke).unwrap_err(), &["patch.add.paint", "needs cells"]);
}

#[test]
fn crossings_past_the_limit_are_refused_and_far_points_are_answered() {
    let mut limits = Limits::default();
    limits.max_mesh_points = 1000;
    let navigator = Navigator::with_limits(limits).unwrap();
    let bars: Vec<Value> = (0..20)
        .flat_map(|bar| [rect(f64::from(bar), -1., 0.5, 22.), rect(-1., f64::from(bar), 22., 0.5)])
        .collect();
    assert_mentions(
        navigator.put_scene(put_request(scene(json!({"walkable": bars})))).unwrap_err(),
        &["max_mesh_points"],
    );
    let huge = polygon(&[(15., -1e9), (1e9, 0.), (15., 1e9)]);
    navigator
        .put_scene(put_request(scene(json!({"walkable": [rect(0., 0., 20., 20.)], "blocked": [huge]}))))
        .unwrap();
    assert_mentions(
        navigator.get_grid(&message(json!({"scene": SCENE, "world": {"obstacles": bars}}))).unwrap_err(),
        &["world", "max_mesh_points"],
    );

    assert!(
        distance(xy(navigator.nearest_legal(&nearest_request(SCENE, (1e9, 1e9))).unwrap().point), (15., 20.))
            < 0.01
    );
    let ray = navigator
        .raycast(&message(
            json!({"scene": SCENE, "start": {"x": 1, "y": 2}, "target": {"x": -1e9, "y": 1e9}}),
        ))
        .unwrap();
    assert!(distance(xy(ray.stop), (0., 3.)) < 0.01);
    let far_out = boxes(&[rect(999_999_990., -5., 6., 2.), rect(999_999_994., -3., 2., 4.)]);
    assert_close(route(&far_out, (999_999_991., -4.), (999_999_995., 0.)).cost, 40_f64.sqrt());
}

#[test]
fn a_move_by_the_keys_slides_round_a_pillar() {
    let area = json!({"walkable": [rect(0., 0., 800., 600.)], "blocked": [{"circle": {"x": 400, "y": 300, "radius": 50}}]});
    let navigator = navigator_with(with(scene(area), json!({"profiles": {"wide": {"radius": 10}}})));
    for (profile, obstacles) in
        [("", json!([])), ("wide", json!([])), ("", json!([{"at": {"x": 320, "y": 300}, "radius": 15}]))]
    {
        let end = (0..300).fold((300., 301.), |at: Xy, _| {
            let request = json!({"scene": SCENE, "profile": profile, "world": {"obstacles": obstacles}, "start": point(at), "target": point((at.0 + 2., at.1))});
            xy(navigator.move_along(&message(request)).unwrap().point)
        });
        assert!(end.0 > 460., "{profile} {obstacles}: {end:?}");
    }
}
