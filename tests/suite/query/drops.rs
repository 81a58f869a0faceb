//! `DropTarget` with `reachable_from`, on each kind of scene.

use footpath::Navigator;
use serde_json::{Value, json};

use crate::support::site::{Xyz, assert_at, at, quad, wall, xyz};
use crate::support::*;

/// Returns the landing, and whether it is in the column. A batch must give the same.
fn landing(navigator: &Navigator, release: Xyz, from: Option<Xyz>, flags: &[&str]) -> (Xyz, bool) {
    let own = json!({"point": at(release), "reachable_from": from.map(at)});
    let common = json!({"scene": SCENE, "world": {"flags": flags}});
    let drop = navigator.drop_target(&message(with(common.clone(), own.clone()))).unwrap();
    let batch = navigator.batch(&message(with(common, json!({"queries": [{"drop_target": own}]})))).unwrap();
    assert_eq!(json!(batch.answers)[0]["dropTarget"], json!(drop));
    (xyz(drop.point), drop.in_column)
}

#[track_caller]
fn assert_lands((point, in_column): (Xyz, bool), expected: Xyz, is_in_column: bool) {
    assert_at(point, expected, 0.75);
    assert_eq!(in_column, is_in_column);
}

/// Four shelves lie in one column. A shaft joins the last two, and the first unless a door is locked.
#[test]
fn a_drop_on_a_flat_scene_falls_past_ground_that_cannot_be_reached() {
    for (kind, up, sign) in [
        ("grid", "negative_y", 1.),
        ("grid", "y", -1.),
        ("walk_boxes", "negative_y", 1.),
        ("walk_boxes", "y", -1.),
    ] {
        let band = |x: f64, y: f64, width: f64, height: f64| {
            rect(x, (sign * y).min(sign * (y + height)), width, height)
        };
        let shelves =
            [band(0., 0., 40., 6.), band(20., 10., 20., 6.), band(0., 20., 30., 6.), band(0., 30., 30., 6.)];
        let walkable = [&shelves[..], &[band(0., 0., 6., 36.)]].concat();
        let area = json!({"walkable": walkable, "blocked": [with(band(10., 0., 2., 6.), json!({"when": "locked"}))]});
        let navigator =
            navigator_with(json!({"kind": kind, "up": up, "cell_size": 1, "variants": {"default": area}}));
        let spot = |x: f64, y: f64| [x, sign * y, 0.];
        let home = Some(spot(3., 33.));
        let drop = |release, from, flags| landing(&navigator, release, from, flags);
        assert_lands(drop(spot(25.3, -9.), None, &["locked"]), spot(25.3, 0.), true);
        assert_eq!(drop(spot(25.3, -9.), home, &[]), drop(spot(25.3, -9.), None, &[]));
        for y in [-9., 0.2, 3.9, 12.] {
            assert_eq!(
                drop(spot(25.3, y), home, &["locked"]),
                drop(spot(25.3, 18.), None, &[]),
                "{kind} {y}"
            );
        }
        assert_lands(drop(spot(35.5, 13.), home, &["locked"]), spot(30., 20.), false);
        assert_lands(drop(spot(25.5, 22.), Some(spot(30., 13.)), &[]), spot(25.5, 16.), false);
    }
}

/// The yard has a roof and a loft above it, which no stair leads to, and a door across it.
#[test]
fn a_drop_on_surfaces_falls_past_storeys_that_cannot_be_reached() {
    let storeys = [quad([0.; 3], 20., 10.), quad([-6., 1.9, 0.], 4., 12.), quad([-6., 9., 0.], 4., 12.)];
    let door = with(wall([4., 1., 0.], [0.5, 2., 12.]), json!({"when": "locked"}));
    let area: Value = json!({"surfaces": storeys, "walls": [door]});
    let navigator = navigator_with(
        json!({"kind": "surfaces", "variants": {"default": area}, "profiles": {"default": {"radius": 0.3}}}),
    );
    let yard = Some([0.; 3]);
    let drop = |release, from, flags| landing(&navigator, release, from, flags);
    assert_eq!(drop([-6., 20., 1.], None, &[]), ([-6., 9., 1.], true));
    assert_eq!(drop([-6., 20., 1.], Some([-6., 1.9, 0.]), &[]), ([-6., 1.9, 1.], true));
    assert_eq!(drop([-6., 20., 1.], yard, &[]), ([-6., 0., 1.], true));
    assert_eq!(drop([-6., 20., 4.9], yard, &[]), drop([-6., 1., 4.9], None, &[]));
    assert_eq!(drop([8., 3., 1.], yard, &[]), ([8., 0., 1.], true));
    assert_lands(drop([8., 3., 1.], yard, &["locked"]), [3.4, 0., 1.], false);
    assert_lands(drop([-6., 5., 1.], Some([-6., 9., 0.]), &[]), [-6., 9., 1.], false);

    let request = json!({"scene": SCENE, "point": {}, "reachable_from": {"y": "NaN"}});
    assert_mentions(navigator.drop_target(&message(request)).unwrap_err(), &["reachable_from.y"]);
}
