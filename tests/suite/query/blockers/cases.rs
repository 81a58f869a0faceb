//! Each kind of blocker, by itself and in a row.

use BlockerKind::*;

use super::*;
use crate::crowd::scenes::KINDS;

fn request(more: Value) -> RouteRequest {
    message(with(
        json!({"scene": SCENE, "start": {"x": 2, "y": 5}, "goal": {"x": 28, "y": 5}, "explain": true}),
        more,
    ))
}

fn blockers(scene: Value, more: Value) -> Vec<Blocker> {
    navigator_with(scene).route(&request(more)).unwrap().blockers
}

/// Checks each blocker's kind and name, and that it is within a unit of an x.
#[track_caller]
fn assert_blames(found: &[Blocker], expected: &[(BlockerKind, &str, f64)]) {
    let is_right = |(found, &(kind, name, x)): (&Blocker, &(BlockerKind, &str, f64))| {
        summary(found) == (kind, name) && (found.at.unwrap().x - x).abs() <= 1.0
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_right), "{found:?}");
}

#[test]
fn things_in_a_row_are_named_in_order_and_no_others() {
    for kind in KINDS {
        let more = with(
            barrier(kind, 18.0, json!({"unless": "open"})),
            strip(kind, 6.0, json!({"terrain": "water"})),
        );
        let scene = hall(kind, &[[12.0, 0.0, 1.0, 3.0], [12.0, 7.0, 1.0, 3.0], [24.0, 4.0, 1.0, 2.0]], more);
        let cart = |id: &str, x: f64| json!({"id": id, "at": {"x": x, "y": 5}, "radius": 2.2});
        let found = blockers(
            scene,
            json!({"world": {"obstacles": [cart("idle", 22.0)]}, "obstacles": [cart("cart", 12.5)]}),
        );
        assert_blames(&found, &[(Terrain, "water", 6.0), (Obstacle, "cart", 12.5), (Flag, "open", 18.0)]);
        assert_eq!(found[2].message, "the flag \"open\" is not set");
    }
}

#[test]
fn a_gap_is_measured() {
    for kind in KINDS {
        let mut scene = hall(kind, &[[15.0, 0.0, 1.0, 6.0], [15.0, 8.0, 1.0, 2.0]], json!({}));
        scene["profiles"]["default"]["radius"] = json!(1.2);
        let found = blockers(scene, json!({}));
        assert_blames(&found, &[(TooNarrow, "", 15.0)]);
        assert!(
            (0.9..=1.0).contains(&found[0].limit()) && (found[0].at.unwrap().y - 7.0).abs() <= 1.0,
            "{found:?}"
        );
        assert_mentions(&found[0].message, &["wide, and this profile needs 2.4"]);
    }
}

#[test]
fn a_link_is_blamed_before_the_wall_that_it_crosses() {
    let ends = |entry: f64, exit: f64| json!({"name": "rope", "entry": {"x": entry, "y": 5}, "exit": {"x": exit, "y": 5}});
    for kind in KINDS {
        for (link, words, x) in [
            (ends(20.0, 10.0), "leads only the other way", 10.0),
            (with(ends(10.0, 20.0), json!({"profiles": ["small"]})), "is not for this profile", 10.0),
            (ends(10.0, 15.9), "has its exit off legal ground", 15.9),
        ] {
            let found = blockers(
                hall(kind, &[], with(barrier(kind, 15.0, json!({})), json!({"links": [link]}))),
                json!({}),
            );
            assert_blames(&found, &[(Link, "rope", x)]);
            assert_mentions(&found[0].message, &[words]);
        }
    }
}

#[test]
fn a_wall_is_named_if_it_can_be() {
    for kind in KINDS {
        let scene = hall(kind, &[[8.0, 4.0, 1.0, 2.0]], barrier(kind, 15.0, json!({"name": "fence"})));
        assert_blames(&blockers(scene, json!({})), &[(Wall, "fence", 15.0)]);
        let banks = floor_plan(kind, &[[0.0, 0.0, 12.0, 10.0], [18.0, 0.0, 12.0, 10.0]], &[], json!({}));
        assert_blames(&blockers(with(banks, json!({"name": SCENE})), json!({})), &[(Wall, "", 15.0)]);
    }
}

#[test]
fn a_lever_that_shuts_one_door_as_it_opens_another_is_blamed_only_if_it_helps() {
    for kind in KINDS {
        let list = if kind == "surfaces" { "walls" } else { "blocked" };
        let door = |x: f64, fields: Value| barrier(kind, x, fields)[list][0].clone();
        let scene = hall(
            kind,
            &[],
            json!({list: [door(10.0, json!({"unless": "lever"})), door(20.0, json!({"when": "lever"}))]}),
        );
        assert_blames(&blockers(scene.clone(), json!({"goal": {"x": 15, "y": 5}})), &[(Flag, "lever", 10.0)]);
        assert_blames(&blockers(scene, json!({})), &[(Wall, "", 10.0)]);
    }
}

#[test]
fn slopes_ledges_and_ceilings_are_measured() {
    let quad =
        |x: f64, z: f64, width: f64| json!({"center": {"x": x, "y": 5, "z": z}, "width": width, "depth": 10});
    let rise = 2.0 * 60_f64.to_radians().tan();
    let ramp = with(quad(15.0, rise / 2.0, 4.0), json!({"rotation": {"y": -60}}));
    for (quads, z, kind, limits) in [
        (vec![quad(7.0, 0.0, 14.0), ramp, quad(23.0, rise, 14.0)], rise, TooSteep, 60.0..=61.0),
        (vec![quad(7.0, 0.0, 14.0), quad(22.0, 0.7, 16.0)], 0.7, TooHigh, 0.7..=0.75),
        (vec![quad(15.0, 0.0, 30.0), quad(16.0, 1.2, 4.0)], 0.0, TooLow, 1.1..=1.2),
    ] {
        let scene =
            with(floor_plan("surfaces", &[], &[], json!({"surfaces": quads})), json!({"name": SCENE}));
        let found = blockers(scene, json!({"goal": {"x": 28, "y": 5, "z": z}}));
        assert_blames(&found, &[(kind, "", 14.0)]);
        assert!(limits.contains(&found[0].limit()), "{found:?}");
    }
}

#[test]
fn only_a_route_that_asks_and_is_cut_off_has_blockers() {
    let navigator = navigator_with(hall("grid", &[], barrier("grid", 15.0, json!({"when": "shut"}))));
    let count = |more: Value| navigator.route(&request(more)).unwrap().blockers.len();
    let shut = json!({"world": {"flags": ["shut"]}});
    assert_eq!(
        [json!({}), json!({"max_cost": 3}), with(shut.clone(), json!({"explain": false}))].map(count),
        [0, 0, 0]
    );
    let options = [
        json!({"require_complete": true}),
        json!({"goal": null, "goals": [{"x": 20, "y": 5}, {"x": 25, "y": 5}]}),
    ];
    assert_eq!(options.map(|more| count(with(shut.clone(), more))), [1, 1]);
    let far = navigator.route(&request(json!({"goal": {"x": 90, "y": 5}, "max_snap": 2}))).unwrap().blockers;
    assert_blames(&far, &[(Wall, "", 90.0)]);

    let alone = navigator.route(&request(shut.clone())).unwrap();
    let batch = with(shut, json!({"scene": SCENE, "queries": [{"route": request(json!({"scene": ""}))}]}));
    assert_eq!(
        navigator.batch(&message(batch)).unwrap().answers[0].answer,
        Some(answer::Answer::Route(alone))
    );
}

#[test]
fn an_explanation_has_a_bound() {
    let fences = Vec::from_iter((0..150).map(|index| rect(f64::from(2 + 2 * index), 0.0, 1.0, 10.0)));
    let scene = json!({"cell_size": 1, "variants": {"default": {"walkable": [rect(0.0, 0.0, 310.0, 10.0)], "blocked": fences}}});
    let error = navigator_with(scene)
        .route(&request(json!({"start": {"x": 0.5, "y": 5}, "goal": {"x": 305, "y": 5}})))
        .unwrap_err();
    assert_mentions(format!("{} {error}", error.reason()), &["LIMIT_EXCEEDED", "explain", "compiles"]);
}
