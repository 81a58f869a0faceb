//! What a grid computes stays legal when a game holds it as 32-bit floats.

use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::*;

const CELL: f64 = 0.1;
/// The grid starts 9,000 cells from zero, where a 32-bit float is good to a thousandth of a cell.
const ORIGIN: f64 = 900.;

fn in_world(x: f64, y: f64) -> Xy {
    (ORIGIN + x * CELL, ORIGIN + y * CELL)
}

fn far_scene(rows: &[String], radius: f64, links: Value) -> Navigator {
    let (width, height) = (rows[0].len() as f64 * CELL, rows.len() as f64 * CELL);
    navigator_with(json!({
        "cell_size": CELL,
        "bounds": {"x": ORIGIN, "y": ORIGIN, "width": width, "height": height},
        "variants": {"default": {"mask": {"rows": rows}, "links": links}},
        "profiles": {"default": {"radius": radius * CELL}},
    }))
}

fn is_valid_as_f32(navigator: &Navigator, mut waypoints: Vec<Waypoint>) -> bool {
    for Waypoint { x, y, .. } in &mut waypoints {
        (*x, *y) = ((*x as f32).into(), (*y as f32).into());
    }
    navigator
        .check_path(&CheckPathRequest { scene: SCENE.into(), waypoints, ..Default::default() })
        .unwrap()
        .valid
}

#[test]
fn an_exact_fit_stays_legal_and_a_tighter_one_does_not() {
    for walls in 1..9 {
        let rows = vec![format!("{}.#", "#".repeat(walls)); 6];
        let navigator = far_scene(&rows, 0.5, json!([]));
        let x = walls as f64 + 0.5;
        let route = navigator.route(&route_request(SCENE, in_world(x, 0.5), in_world(x, 5.5))).unwrap();
        assert!(route.waypoints.len() == 2 && is_valid_as_f32(&navigator, route.waypoints));
        assert!(navigator.nearest_legal(&nearest_request(SCENE, in_world(x + 0.003, 2.5))).unwrap().snapped);
    }
}

#[test]
fn drops_snaps_along_axes_and_link_ends_beside_a_wall_stay_out_of_it() {
    for walls in 1..9 {
        let rows = ["#####", ".....", "#####", "....."].map(|row| "#".repeat(walls) + row);
        let beside = |y: f64| in_world(walls as f64 + 1e-6, y);
        let link = json!({"entry": point(beside(1.5)), "exit": point(beside(3.5))});
        let navigator = far_scene(&rows, 0., json!([link]));
        let landing = navigator.drop_target(&drop_request(SCENE, beside(0.5))).unwrap().point;
        let cross = NearestLegalRequest { snap: Snap::Cross.into(), ..nearest_request(SCENE, beside(0.5)) };
        for (x, y) in [landing, navigator.nearest_legal(&cross).unwrap().point].map(xy) {
            assert!(model::distance((x, y), beside(1.5)) < 0.006 * CELL);
            assert!(is_valid_as_f32(&navigator, vec![Waypoint { x, y, ..Default::default() }]));
        }
        let x = walls as f64 + 3.5;
        let route = navigator.route(&route_request(SCENE, in_world(x, 1.5), in_world(x, 3.5))).unwrap();
        assert!(route.waypoints.len() == 4 && is_valid_as_f32(&navigator, route.waypoints));
    }
}

#[test]
fn a_leg_keeps_clear_of_a_corner_that_rounding_would_cut() {
    let navigator = far_scene(&["....", ".#..", "....", "...."].map(String::from), 0., json!([]));
    for step in 0..200 {
        // The straight way misses the corner at 2,2 by a ten-thousandth of a cell.
        let (dx, dy) = (1. + f64::from(step) / 400., 1.3 - f64::from(step) / 700.);
        let request = route_request(SCENE, in_world(2.0001 - dx, 2. + dy), in_world(2.0001 + dx, 2. - dy));
        assert!(is_valid_as_f32(&navigator, navigator.route(&request).unwrap().waypoints), "{request:?}");
    }
}
