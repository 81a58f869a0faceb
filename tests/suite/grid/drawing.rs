//! Which cells shapes, masks and paint take, and where the grid lies.

use serde_json::{Value, json};

use crate::support::oracle::Oracle;
use crate::support::*;

fn drawn(area: Value) -> String {
    let bounds = json!({"x": 0, "y": 0, "width": 4, "height": 3});
    picture(&navigator_with(json!({"cell_size": 1, "bounds": bounds, "variants": {"default": area}})), "")
}

fn warnings(scene: Value) -> Vec<String> {
    navigator_with(scene).get_grid(&grid_request(SCENE, "")).unwrap().summary.unwrap().warnings
}

/// By winding number, in exact arithmetic for the small halves and quarters used here.
fn polygon_holds(corners: &[Xy], (x, y): Xy) -> bool {
    let mut winding = 0;
    for (a, b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let side = (b.0 - a.0) * (y - a.1) - (b.1 - a.1) * (x - a.0);
        if side == 0.0 && (x - a.0) * (x - b.0) <= 0.0 && (y - a.1) * (y - b.1) <= 0.0 {
            return true;
        }
        winding +=
            i32::from(a.1 <= y && b.1 > y && side > 0.0) - i32::from(a.1 > y && b.1 <= y && side < 0.0);
    }
    winding != 0
}

#[test]
fn random_shapes_take_the_cells_whose_centre_they_hold() {
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let cell_size = random.choice([0.5, 1.0, 2.0]).unwrap();
        let mut quarters = |range: std::ops::Range<i32>| f64::from(random.i32(range)) / 4.0;
        let (x, y, width, height) =
            (quarters(-40..200), quarters(-40..100), quarters(1..200), quarters(1..80));
        // Corners in order of their bearing from (x, y) make a simple polygon, usually concave.
        let bearings = [(1., 0.), (1., 1.), (0., 1.), (-1., 1.), (-1., 0.), (-1., -1.), (0., -1.), (1., -1.)];
        let mut corners = bearings
            .map(|(dx, dy)| (dx, dy, quarters(1..80)))
            .map(|(dx, dy, far)| (x + dx * far, y + dy * far));
        if seed % 2 == 0 {
            corners.reverse();
        }
        let shapes: [(Value, &dyn Fn(Xy) -> bool); 3] = [
            (rect(x, y, width, height), &|p| x <= p.0 && p.0 < x + width && y <= p.1 && p.1 < y + height),
            (json!({"circle": {"x": x, "y": y, "radius": height}}), &|p| {
                (p.0 - x).powi(2) + (p.1 - y).powi(2) <= height * height
            }),
            (json!({"polygon": outline(&corners)}), &|p| polygon_holds(&corners, p)),
        ];
        for (shape, holds) in shapes {
            let bounds = json!({"x": -3.0, "y": -1.5, "width": 66, "height": 24});
            let scene = json!({"cell_size": cell_size, "bounds": bounds, "variants": {"default": {"walkable": [shape]}}});
            let grid = Oracle::of(&navigator_with(scene), SCENE, "");
            for cell in grid.cells() {
                assert_eq!(grid.is_open(cell), holds(grid.centre(cell)), "seed {seed}: {cell:?} of {shape}");
            }
        }
    }
}

#[test]
fn a_line_takes_just_the_cells_that_a_walk_along_it_needs() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [a, b] =
            [(); 2].map(|()| (f64::from(random.i32(-20..20)) / 2.0, f64::from(random.i32(-20..20)) / 2.0));
        let scene =
            json!({"cell_size": 1, "variants": {"default": {"walkable": [{"line": outline(&[a, b])}]}}});
        let mut grid = Oracle::of(&navigator_with(scene), SCENE, "");
        assert!(grid.is_legal_segment(a, b), "{a:?} to {b:?}");
        for index in 0..grid.open.len() {
            if std::mem::take(&mut grid.open[index]) {
                assert!(!grid.is_legal_segment(a, b), "{a:?} to {b:?} does not need cell {index}");
                grid.open[index] = true;
            }
        }
    }
}

#[test]
fn shapes_far_larger_than_the_grid_are_clipped() {
    assert_eq!(drawn(json!({"walkable": [{"circle": {"radius": 1e9}}]})), "..../..../....");
    assert_eq!(drawn(json!({"walkable": [{"line": outline(&[(-1e9, 1.5), (1e9, 1.5)])}]})), "####/..../####");
    let half = outline(&[(-1e9, -1e9), (1e9, 1e9), (-1e9, 1e9)]);
    assert_eq!(drawn(json!({"walkable": [{"polygon": half}]})), ".###/..##/...#");
}

#[test]
fn layers_apply_as_mask_walkable_paint_blocked() {
    let mut area = json!({"mask": {"rows": [". #", "..#"], "column": 1}});
    assert_eq!(drawn(area.clone()), "#.##/#..#/####");
    area["walkable"] = json!([rect(2., 1., 2., 2.)]);
    assert_eq!(drawn(area.clone()), "#.##/#.../##..");
    area["paint"] = json!({"rows": [".. #"], "row": 2});
    assert_eq!(drawn(area.clone()), "#.##/#.../...#");
    area["blocked"] = json!([rect(1., 0., 1., 3.)]);
    assert_eq!(drawn(area), "####/##../.#.#");
}

#[test]
fn default_bounds_hold_every_variant_on_whole_cells() {
    let navigator = navigator_with(json!({"variants": {
        "a": {"walkable": [rect(-14., 3., 20., 10.)], "blocked": [rect(500., 500., 10., 10.)]},
        "b": {"mask": {"rows": [".#"], "column": 1, "row": -1}},
    }}));
    let bounds = navigator.get_grid(&grid_request(SCENE, "a")).unwrap().bounds.unwrap();
    assert_eq!((bounds.x, bounds.y, bounds.width, bounds.height), (-20.0, -10.0, 50.0, 30.0));
    assert_eq!(picture(&navigator, "a"), "#####/#..##/#####");
    assert_eq!(picture(&navigator, "b"), "###.#/#####/#####");
}

#[test]
fn a_part_of_a_cell_counts_but_a_rounding_error_does_not() {
    for (width, cell_size, columns) in [(25.0, 10.0, 3), (1.1, 0.1, 11), (0.3, 0.1, 3), (1e-9, 1.0, 1)] {
        let bounds = json!({"width": width, "height": cell_size});
        let navigator =
            navigator_with(json!({"cell_size": cell_size, "bounds": bounds, "variants": {"default": {}}}));
        assert_eq!(Oracle::of(&navigator, SCENE, "").columns, columns);
    }
}

#[test]
fn an_edge_through_a_centre_takes_the_same_cells_wherever_the_origin_is() {
    for (tenths, step) in
        (0..40).flat_map(|tenths| (0..20).map(move |step| (f64::from(tenths), f64::from(step))))
    {
        let wall = rect((step + 0.5) / 10.0, 0., 0.1, 0.1);
        let navigator = navigator_with(json!({"cell_size": 0.1, "variants": {
            "default": {"walkable": [rect(0., 0., 2.2, 0.1)], "blocked": [wall]},
            "other": {"walkable": [rect(-tenths / 10.0, 0., 0.1, 0.1)]},
        }}));
        let expected = [
            "#".repeat(tenths as usize),
            ".".repeat(step as usize),
            "#".into(),
            ".".repeat(21 - step as usize),
        ];
        assert_eq!(picture(&navigator, ""), expected.concat());
    }
    let touching = json!({"walkable": [rect(0.1, 0., 0.35, 0.3), rect(0.45, 0., 1., 0.3)]});
    assert_eq!(
        picture(&navigator_with(json!({"cell_size": 0.3, "variants": {"default": touching}})), ""),
        "....."
    );
}

#[test]
fn an_outline_that_laps_itself_at_a_corner_leaves_no_hole() {
    let twice = [[(0., 0.), (3., 0.), (3., 2.), (0., 2.)]; 2].concat();
    assert_eq!(drawn(json!({"walkable": [{"polygon": outline(&twice)}]})), "...#/...#/####");
}

#[test]
fn likely_mistakes_are_warned_of() {
    let bounds = json!({"width": 20, "height": 10});
    let scene = |area: Value| json!({"bounds": bounds, "variants": {"default": area}});
    assert_mentions(&warnings(json!({"variants": {"default": {}}}))[0], &["no ground"]);
    assert_mentions(
        &warnings(scene(json!({"mask": {"rows": ["...", "   "]}})))[0],
        &["mask has 1 cell outside"],
    );
    let hidden = json!({"paint": {"rows": [".."]}, "blocked": [rect(0., 0., 10., 10.)]});
    assert_mentions(&warnings(scene(hidden))[0], &["paint has 1 cell", "hidden"]);
    let many = warnings(scene(json!({"mask": {"rows": ["."]}, "blocked": vec![rect(0., 0., 1., 1.); 100]})));
    assert_eq!((many.len(), many[20].as_str()), (21, "and 80 more warnings"));
}
