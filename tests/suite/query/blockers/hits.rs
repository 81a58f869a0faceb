//! What a ray, a move and a path hit.

use BlockerKind::*;

use super::*;
use crate::crowd::scenes::KINDS;

#[test]
fn a_ray_a_move_and_a_path_name_what_they_hit() {
    for kind in KINDS {
        let cart = json!({"obstacles": [{"id": "cart", "at": {"x": 16.5, "y": 5.5}, "radius": 1.5}]});
        let banks = floor_plan(kind, &[[0.0, 0.0, 15.0, 10.0], [17.0, 0.0, 13.0, 10.0]], &[], json!({}));
        let mut bridged = hall(kind, &[], strip(kind, 15.0, json!({"when": "bridge"})));
        let floors = if kind == "surfaces" { "surfaces" } else { "walkable" };
        let own = bridged["variants"]["default"][floors].as_array_mut().unwrap();
        own.splice(..1, banks["variants"]["default"][floors].as_array().unwrap().clone());
        for (scene, world, expected) in [
            (hall(kind, &[], barrier(kind, 15.0, json!({"name": "fence"}))), json!({}), (Wall, "fence")),
            (hall(kind, &[], barrier(kind, 15.0, json!({"unless": "open"}))), json!({}), (Flag, "open")),
            (hall(kind, &[], strip(kind, 15.0, json!({"terrain": "water"}))), json!({}), (Terrain, "water")),
            (hall(kind, &[[20.0, 0.0, 1.0, 10.0]], json!({})), cart, (Obstacle, "cart")),
            (with(banks, json!({"name": SCENE})), json!({}), (Wall, "")),
            (bridged, json!({}), (Flag, "bridge")),
        ] {
            let (navigator, start, target) =
                (navigator_with(scene), json!({"x": 2, "y": 5.5}), json!({"x": 28, "y": 5.5}));
            let asked = |more: Value| with(json!({"scene": SCENE, "world": world}), more);
            let ray = navigator.raycast(&message(asked(json!({"start": start, "target": target})))).unwrap();
            let (hit, normal) = (ray.hit.unwrap(), ray.normal.unwrap());
            assert_eq!(summary(&hit), expected, "{kind}");
            assert!((hit.at.unwrap().x - 15.0).abs() < 0.3 && normal.x < -0.9, "{hit:?}, {normal:?}");
            let moved =
                navigator.move_along(&message(asked(json!({"start": start, "target": target})))).unwrap();
            let checked =
                navigator.check_path(&message(asked(json!({"waypoints": [start, target]})))).unwrap();
            assert_eq!([moved.hit.as_ref(), checked.hit.as_ref()], [Some(&hit); 2]);

            let inside = navigator
                .raycast(&message(asked(json!({"start": {"x": 14.8, "y": 5.5}, "target": start}))))
                .unwrap();
            assert_eq!((summary(inside.hit.as_ref().unwrap()), inside.normal), (expected, None), "{kind}");
            let clear = navigator
                .raycast(&message(asked(json!({"start": start, "target": {"x": 9, "y": 2}}))))
                .unwrap();
            assert_eq!((clear.clear, clear.hit, clear.normal), (true, None, None));
        }
    }
}

#[test]
fn a_mask_s_walls_and_terrains_are_told_apart() {
    let drawn = json!({"mask": {"rows": ["..~..", ".....", "..#.."], "legend": {"~": "lava"}}, "paint": {"rows": ["#"], "column": 2, "row": 1}});
    let navigator = navigator_with(
        json!({"cell_size": 1, "variants": {"default": drawn}, "profiles": {"default": {"blocked_terrains": ["lava"]}}}),
    );
    let hit = |y: f64| {
        navigator
            .raycast(&message(
                json!({"scene": SCENE, "start": {"x": 0.5, "y": y}, "target": {"x": 9, "y": y}}),
            ))
            .unwrap()
            .hit
            .unwrap()
    };
    assert_eq!([0.5, 1.5, 2.5].map(hit).each_ref().map(summary), [(Terrain, "lava"), (Wall, ""), (Wall, "")]);
}

#[test]
fn a_path_names_the_link_or_the_flag_that_fails() {
    let link =
        json!({"name": "rope", "entry": {"x": 10, "y": 5}, "exit": {"x": 20, "y": 5}, "unless": "cut"});
    for kind in KINDS {
        let navigator = navigator_with(hall(kind, &[], json!({"links": [link]})));
        let hit = |from: f64, to: f64| {
            let waypoints =
                json!([{"x": from, "y": 5}, {"x": to, "y": 5, "movement": "link", "link": "rope"}]);
            navigator
                .check_path(&message(
                    json!({"scene": SCENE, "world": {"flags": ["cut"]}, "waypoints": waypoints}),
                ))
                .unwrap()
                .hit
                .unwrap()
        };
        assert_eq!(
            [hit(10.0, 20.0), hit(20.0, 10.0)].each_ref().map(summary),
            [(Flag, "cut"), (Link, "rope")]
        );
    }
}
