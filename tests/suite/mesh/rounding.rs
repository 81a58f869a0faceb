//! What walk boxes compute stays legal when a game holds it as 32-bit floats.

use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::shapes::{distance, nearest_on, rounded, toward};
use crate::support::*;

/// Floats are a thousandth of a cell apart here.
const FAR: f64 = 9000.;

fn boxes(area: Value, more: Value) -> Navigator {
    navigator_with(with(json!({"kind": "walk_boxes", "variants": {"default": area}}), more))
}

fn far_boxes(area: Value) -> Navigator {
    boxes(area, json!({"cell_size": 1}))
}

#[track_caller]
fn assert_valid_as_f32(navigator: &Navigator, route: &RouteResponse) {
    let waypoints = route.waypoints.iter().map(|exact| {
        let (x, y) = rounded((exact.x, exact.y));
        Waypoint { x, y, ..exact.clone() }
    });
    let check =
        CheckPathRequest { scene: SCENE.into(), waypoints: waypoints.collect(), ..Default::default() };
    assert!(route.outcome() == Outcome::Complete && navigator.check_path(&check).unwrap().valid, "{route:?}");
}

#[test]
fn a_route_round_a_pillar_keeps_clear_of_it() {
    let area = json!({"walkable": [rect(0., 0., 400., 400.)], "blocked": [{"circle": {"x": 200, "y": 200, "radius": 20}}]});
    for radius in [0., 7.] {
        let navigator = boxes(area.clone(), json!({"profiles": {"default": {"radius": radius}}}));
        let across = (0..200)
            .map(f64::from)
            .map(|turn| [turn, turn + 3.].map(|angle| rounded(toward((200., 200.), angle, 90.))));
        for [start, goal] in across.chain([[(114., 186.), (346., 173.)]]) {
            assert_valid_as_f32(&navigator, &navigator.route(&route_request(SCENE, start, goal)).unwrap());
        }
    }
}

#[test]
fn a_leg_keeps_a_margin_from_corners_on_both_sides_of_it() {
    // The straight line touches each corner.
    let posts = [rect(FAR + 2., 3., 1., 1.), rect(FAR + 6., 5., 1., 1.), rect(FAR + 7., 8., 1., 1.)];
    let navigator = far_boxes(json!({"walkable": [rect(FAR, 0., 12., 12.)], "blocked": posts}));
    let route = navigator.route(&route_request(SCENE, (FAR + 1., 1.), (FAR + 11., 11.))).unwrap();
    assert_valid_as_f32(&navigator, &route);
    assert_close(route.length, 200_f64.sqrt());
    for (leg, corner) in
        points(&route).windows(2).flat_map(|leg| [3., 6., 8.].map(|at| (leg, (FAR + at, at))))
    {
        assert!(distance(nearest_on((leg[0], leg[1]), corner), corner) > 0.004, "{route:?}");
    }
}

#[test]
fn a_route_takes_the_middle_of_a_gap_that_is_narrower_than_the_clearance() {
    for step in 0..40 {
        let (left, gap) = (FAR + 5. + 0.0137 * f64::from(step), 0.0015 + 0.0003 * f64::from(step));
        let walls = [rect(FAR, 5., left - FAR, 1.), rect(left + gap, 5., 9., 1.)];
        let navigator = far_boxes(json!({"walkable": [rect(FAR, 0., 12., 12.)], "blocked": walls}));
        assert_valid_as_f32(
            &navigator,
            &navigator.route(&route_request(SCENE, (FAR + 1., 1.), (FAR + 2., 11.))).unwrap(),
        );
    }
}

#[test]
fn a_snap_into_a_sharp_corner_and_a_glancing_drop_are_legal() {
    for step in 0..40 {
        let tip = (FAR + 0.0137 * f64::from(step), FAR);
        let wedge = [tip, (tip.0 + 0.02, FAR + 20.), (tip.0 + 0.2, FAR + 20.)];
        let navigator = far_boxes(json!({"walkable": [{"polygon": outline(&wedge)}]}));
        let snap = navigator.nearest_legal(&nearest_request(SCENE, (tip.0, FAR - 1.))).unwrap().point;
        let drop = navigator.drop_target(&drop_request(SCENE, (tip.0 + 0.1, FAR))).unwrap().point;
        for at in [snap, drop].map(xy).map(rounded) {
            assert!(
                !navigator.nearest_legal(&nearest_request(SCENE, at)).unwrap().snapped,
                "{tip:?}: {at:?}"
            );
        }
    }
}

#[test]
fn a_link_on_a_wall_is_taken_from_where_rounding_leaves_a_character() {
    let link = json!({"entry": point((FAR + 4.1, 2.3)), "exit": point((FAR + 6.3, 2.3)), "cost": 1});
    let rooms = [rect(FAR, 0., 4.1, 5.), rect(FAR + 6.3, 0., 4., 5.)];
    let navigator = far_boxes(json!({"walkable": rooms, "links": [link]}));
    let route = |start: Xy| navigator.route(&route_request(SCENE, start, (FAR + 8., 2.))).unwrap();
    let first = route((FAR + 1., 1.));
    assert_valid_as_f32(&navigator, &first);
    assert_eq!(route(rounded(points(&first)[1])).waypoints[1].movement(), Movement::Link);
}
