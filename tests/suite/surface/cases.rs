//! Small scenes of surfaces with known answers.

use footpath::Actor;
use footpath::actor::{Axes, Event, Pointer, Settings, State, Surroundings, Walk};
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::site::*;
use crate::support::soup::rotated;
use crate::support::*;

fn floor() -> Value {
    quad([0., 0., 0.], 10., 10.)
}

fn of_quads(quads: &[Value], profile: Value) -> Site {
    Site::new(json!({"surfaces": quads}), profile)
}

fn ramp(degrees: f64) -> Site {
    of_quads(&[floor(), turned(quad([0., -3.39, 8.18], 10., 10.), [degrees, 0., 0.])], json!({}))
}

fn bridge(height: f64, profile: Value) -> Site {
    of_quads(&[floor(), quad([0., height, 0.], 10., 2.)], profile)
}

#[test]
fn a_ramp_at_the_limit_that_pokes_through_a_floor_is_walked_both_ways() {
    let (site, top, foot) = (ramp(45.), [1., 0., 0.], [1., -5.21, 10.]);
    let on_the_ramp = |[_, y, z]: Xyz| (y + 3.39 + (z - 8.18)).abs() < 1e-9;
    for (start, goal) in [(top, foot), (foot, top)] {
        let route = site.route(start, goal);
        assert!(site.joins(start, goal));
        assert!(stops(&route).iter().all(|&stop| stop[1] == 0.0 || on_the_ramp(stop)), "{route:?}");
        // Up on to its lip, down to the floor again, and off the floor's edge.
        assert_eq!(route.waypoints.len(), 7, "{route:?}");
        site.assert_followed(&route, 0.03);
    }
    assert!(
        on_the_ramp(xyz(site.drop([0.123, 4., 7.777]).point)) && on_the_ramp(site.step(top, [3., 0., 9.1]).0)
    );
}

#[test]
fn a_ramp_past_the_limit_is_not_ground() {
    let site = ramp(46.);
    assert_eq!(xyz(site.nearest([1., -5.27, 10.]).point)[1], 0.0);
    let (stop, is_blocked) = site.step([1., 0., 0.], [1., 0., 9.]);
    assert!(is_blocked && stop[1] == 0.0 && stop[2] < 5.0, "{stop:?}");
    assert_mentions(site.summary().warnings.join(""), &["surfaces[1] is not ground", "46.00"]);
}

#[test]
fn a_ledge_is_crossed_both_ways_or_neither_however_it_lies_on_the_cells() {
    for (shift, degrees, radius) in
        [(0., 0., 0.), (0.1, 0., 0.), (0., 30., 0.), (0.07, 45., 0.3), (0., 90., 0.4)]
    {
        for (rise, width) in [(0.3, 4.), (0.4, 4.), (0.3, 14.), (0.4, 14.)] {
            // The wider floor goes on beneath the ledge.
            let place = |[x, y, z]: Xyz| rotated([x + shift, y, z], [0., degrees, 0.]);
            let quads = [quad(place([-2., 0., 0.]), width, 6.), quad(place([2., rise, 0.]), 4., 6.)];
            let site =
                of_quads(&quads.map(|quad| turned(quad, [0., degrees, 0.])), json!({"radius": radius}));
            let (low, high) = (place([-2., 0., 1.]), place([2., rise, -1.]));
            for (start, goal) in [(low, high), (high, low)] {
                let case = format!("{shift} {degrees} {rise} {width}");
                assert_eq!(site.joins(start, goal), rise == 0.3, "{case}");
                let (end, is_blocked) = site.step(start, goal);
                assert_eq!(
                    (end[1], is_blocked),
                    if rise == 0.3 { (goal[1], false) } else { (start[1], true) },
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn every_query_chooses_its_floor_by_height() {
    let site = bridge(3., json!({}));
    let settled = site.nearest([1.1, 0.1, 0.3]);
    assert_eq!((xyz(settled.point), settled.snapped), ([1.1, 0., 0.3], false));
    assert_eq!([1.4, 1.6].map(|y| xyz(site.nearest([1.1, y, 0.3]).point)), [[1.1, 0., 0.3], [1.1, 3., 0.3]]);
    let drops = [5., 2.]
        .map(|y| site.drop([1.1, y, 0.3]))
        .map(|drop| (xyz(drop.point)[1], drop.in_column, drop.fall_seconds));
    assert_eq!(drops, [(3., true, 0.4), (0., true, 0.4)]);

    let (below, above) = ([-3., 0., 0.], [3., 3., 0.]);
    let route = site.route(below, above);
    assert_eq!((route.outcome(), stops(&route)), (Outcome::Partial, vec![below, [3., 0., 0.]]));
    let ray = site.ray(below, above);
    assert_eq!((ray.clear, xyz(ray.stop)), (false, [3., 0., 0.]));
    assert!(site.ray(below, [3., 0., 4.]).clear && !site.ray([-3., 3., 0.], [3., 0., 4.]).clear);
    assert!(
        site.holds(&[[-3., 3., 0.], above]) && !site.holds(&[below, above]) && !site.holds(&[[0., 1.5, 0.]])
    );

    let (grid, summary) = (site.grid().floors.unwrap(), site.summary());
    assert_eq!((summary.columns, summary.rows, summary.walkable_cells, summary.islands), (40, 40, 1920, 2));
    assert_eq!(
        (grid.counts[16 * 40 - 1], grid.counts[16 * 40], &grid.heights[16 * 40..][..2]),
        (1, 2, &[0., 3.][..])
    );
}

#[test]
fn a_low_bridge_is_passed_beneath_only_by_those_who_fit() {
    for (height, fits) in [(1.8, false), (1.0, true), (0.9, true)] {
        let site = bridge(1., json!({"height": height}));
        assert_eq!(
            (site.joins([0., 0., -4.], [0., 0., 4.]), site.ray([0., 0., -4.], [0., 0., 4.]).clear),
            (fits, fits)
        );
    }
}

#[test]
fn a_move_slides_along_the_plane_of_a_wall_or_an_edge_a_radius_clear() {
    for (degrees, radius, is_wall) in
        [(30., 0.4, true), (7., 0., true), (-52., 0.33, true), (30., 0.4, false), (71., 0., false)]
    {
        let place = |point: Xyz| rotated(point, [0., degrees, 0.]);
        let turn = |part: Value| turned(part, [0., degrees, 0.]);
        let area = match is_wall {
            true => {
                json!({"surfaces": [quad([0.; 3], 20., 20.)], "walls": [turn(wall(place([0., 1., 0.01]), [14., 2., 0.02]))]})
            }
            false => json!({"surfaces": [turn(quad(place([0., 0., -3.]), 14., 6.))]}),
        };
        let (site, line) = (Site::new(area, json!({"radius": radius})), -radius - 0.0025);
        assert_at(site.step(place([-5., 0., -2.]), place([4., 0., 900.])).0, place([4., 0., line]), 1e-5);
        let mut at = place([-5., 0., line]);
        for step in 1..=200 {
            let push = place([0.05, 0., 0.04]);
            at = site.step(at, [at[0] + push[0], 0., at[2] + push[2]]).0;
            assert_at(at, place([-5. + 0.05 * f64::from(step), 0., line]), 1e-4);
        }
    }
}

/// Ten steps up along x. Each riser leans back by `lean`.
fn stairs(tread: f64, rise: f64, lean: f64, degrees: f64) -> Value {
    let across = |(x, y): (f64, f64), (far_x, far_y): (f64, f64)| {
        [[x, y, -0.5], [x, y, 0.5], [far_x, far_y, 0.5], [far_x, far_y, -0.5]]
            .map(|at| rotated(at, [0., degrees, 0.]))
            .to_vec()
    };
    let faces = (0..10).map(f64::from).flat_map(|step| {
        let (x, y, depth) = (step * tread, (step + 1.) * rise, if step == 9. { 2. } else { tread });
        [across((x, y - rise), (x + lean, y)), across((x + lean, y), (x + depth, y))]
    });
    json!({"surfaces": [quad([0.; 3], 12., 12.)], "meshes": [mesh(&faces.collect::<Vec<_>>())]})
}

#[test]
fn narrow_stairs_that_stand_on_a_floor_keep_their_whole_width() {
    for (tread, rise, lean) in [(0.25, 0.18, 0.), (0.22, 0.25, 0.), (0.3, 0.3, 0.1), (0.15, 0.1, 0.02)] {
        for degrees in [0., 11., 45., 118.] {
            let (site, place) =
                (Site::new(stairs(tread, rise, lean, degrees), json!({"radius": 0.25})), |at| {
                    rotated(at, [0., degrees, 0.])
                });
            let top = place([9. * tread + 1., 10. * rise, 0.]);
            assert!(site.joins(place([3., 0., 3.]), top), "{tread} {rise} {lean} {degrees}");
            site.assert_followed(&site.route(place([3., 0., 3.]), top), 0.04);
            // The end of a sloping riser is found only to a third of a cell.
            for z in [-1., 0., 1.].map(|side| side * if lean == 0. { 0.24 } else { 0.17 }) {
                let ray = site.ray(place([-2., 0., z]), place([9. * tread + 1., 10. * rise, z]));
                assert!(ray.clear, "{tread} {rise} {lean} {degrees} {z}: {ray:?}");
            }
            assert_eq!(site.step(place([5.5 * tread, 0., 3.]), place([5.5 * tread, 0., 0.])).0[1], 0.0);
        }
    }
}

#[test]
fn cracks_are_walked_over_and_gaps_wider_than_a_cell_are_not() {
    for (gap, degrees) in
        [0.001, 0.1, 0.2, 0.4].into_iter().flat_map(|gap| [(gap, 0.), (gap, 20.), (gap, 45.)])
    {
        let place = |x: f64| rotated([x + 0.06, 0., 0.], [0., degrees, 0.]);
        let planks =
            [place(-2.), place(2. + gap)].map(|middle| turned(quad(middle, 4., 3.), [0., degrees, 0.]));
        for radius in [0., 0.5] {
            let site = of_quads(&planks, json!({"radius": radius}));
            assert_eq!(
                [site.joins(place(-2.), place(2.)), site.ray(place(-2.), place(2.)).clear],
                [gap < 0.25; 2],
                "{gap} {degrees}"
            );
        }
    }
}

#[test]
fn the_inside_of_a_thin_wall_or_a_pillar_is_no_crack() {
    for degrees in [0., 13., 45., 71.] {
        // A floor with a slot in it, and upright faces all round the slot.
        let ring = |x: f64, z: f64| [[-x, -z], [-x, z], [x, z], [x, -z]];
        let (outer, inner) = (ring(4., 4.), ring(if degrees == 13. { 0.9 } else { 0.08 }, 2.1));
        let place = |[x, z]: [f64; 2], y: f64| rotated([x + 0.1, y, z], [0., degrees, 0.]);
        let faces = (0..4).map(|side| (side, (side + 1) % 4)).flat_map(|(a, b)| {
            let upright =
                vec![place(inner[a], 0.), place(inner[b], 0.), place(inner[b], 3.), place(inner[a], 3.)];
            [[outer[a], outer[b], inner[b], inner[a]].map(|corner| place(corner, 0.)).to_vec(), upright]
        });
        let site = Site::new(json!({"meshes": [mesh(&faces.collect::<Vec<_>>())]}), json!({}));
        assert_eq!(site.summary().islands, 1);
        for z in (-104..=104).map(|step| f64::from(step) / 50.) {
            let is_legal = [-0.02, 0.02].map(|x| !site.nearest(place([inner[2][0] + x, z], 0.)).snapped);
            assert_eq!(is_legal, [false, true], "{degrees} {z}");
        }
    }
}

#[test]
fn a_wall_blocks_however_low_or_thin_but_not_from_below_or_overhead() {
    for (center, size, blocks) in
        [(0.025, 0.05, true), (1., 9., true), (-0.5, 1., false), (2.3, 1., false), (2.2, 1., true)]
    {
        for thickness in [0.001, 3.] {
            let site = Site::new(
                json!({"surfaces": [floor()], "walls": [wall([0.1, center, 0.], [thickness, size, 11.])]}),
                json!({}),
            );
            assert_eq!(
                (site.joins([-4., 0., 0.], [4., 0., 0.]), site.nearest([0.1, 0., 0.]).snapped),
                (!blocks, blocks)
            );
        }
    }
}

#[test]
fn a_route_follows_a_ridge_and_a_straight_leg_through_it_is_not_valid() {
    let (start, goal) = ([-4., 0., 1.], [4., 0., 1.]);
    let roof = |side: f64| {
        vec![
            [0., 1., 5. * side],
            [2. * side, 0., 5. * side],
            [2. * side, 0., -5. * side],
            [0., 1., -5. * side],
        ]
    };
    let site = Site::new(json!({"surfaces": [floor()], "meshes": [mesh(&[roof(1.), roof(-1.)])]}), json!({}));
    let expected = [start, [-2., 0., 1.], [0., 1., 1.], [2., 0., 1.], goal];
    let route = site.route(start, goal);
    assert_eq!(route.waypoints.len(), 5);
    stops(&route).into_iter().zip(expected).for_each(|(actual, expected)| assert_at(actual, expected, 1e-6));
    assert_close(route.length, 4. + 2. * 5_f64.sqrt());
    assert!(route.cost == 8. && site.ray(start, goal).clear && !site.holds(&[start, goal]));
}

#[test]
fn z_up_gives_the_same_answers_in_its_own_axes() {
    // A quarter turn about x takes y up to z up.
    let turn = |[x, y, z]: Xyz| [x, -z, y];
    let area = json!({"surfaces": [floor(), turned(quad(turn([0., -3.39, 8.18]), 10., 10.), [45., 0., 0.])], "walls": [wall(turn([-3., 1., 2.]), [4., 1., 2.])]});
    let site = Site::of(json!({"up": "z", "variants": {"default": area}}));
    let (ours, theirs) = (
        site.route(turn([1., 0., 0.]), turn([1., -5.21, 10.])),
        ramp(45.).route([1., 0., 0.], [1., -5.21, 10.]),
    );
    assert_eq!(ours.waypoints.len(), theirs.waypoints.len());
    stops(&ours)
        .into_iter()
        .zip(stops(&theirs))
        .for_each(|(ours, theirs)| assert_at(ours, turn(theirs), 1e-9));
    assert_eq!(site.drop([1., 1., 7.]).fall_height, 7.);
    assert_at(site.step(turn([-3., 0., 0.]), turn([-3., 0., 4.])).0, turn([-3., 0., 1.4975]), 1e-9);

    // Changing only `up` must not reuse what was compiled for the other.
    let scene = |up: &str| {
        put_request(
            json!({"kind": "surfaces", "up": up, "variants": {"default": {"surfaces": [quad([0., 2., 3.], 10., 10.)]}}}),
        )
    };
    let heights = ["y", "z"]
        .map(|up| site.navigator.put_scene(scene(up)).map(|_| xyz(site.nearest([0.; 3]).point)).unwrap());
    assert_eq!(heights, [[0., 2., 0.], [0., 0., 3.]]);
}

#[test]
fn obstacles_links_and_visits_keep_to_their_own_floor() {
    let (west, east) = ([-4., 3., 0.], [4., 3., 0.]);
    for (y, blocks) in [(3., true), (0., false), (3.9, true)] {
        let site =
            bridge(3., json!({})).under(json!({"obstacles": [{"at": at([0., y, 0.]), "radius": 1.1}]}));
        assert_eq!((site.joins(west, east), site.ray([-4., 0., 0.], [4., 0., 0.]).clear), (!blocks, blocks));
    }
    for (y, cost) in [(3., 8.2), (0., 8.)] {
        let crowd = bridge(3., json!({})).under(json!({"obstacles": [{"at": at([0.1, y, 0.1]), "cost": 9}]}));
        assert_close(crowd.route(west, east).cost, cost);
        assert_close(
            bridge(3., json!({})).route_with(west, east, json!({"visited": [at([0.1, y, 0.1])]})).cost,
            cost,
        );
    }

    let ladder = json!({"name": "ladder", "entry": at([2., 0.1, 0.5]), "exit": at([2., 3., 0.5])});
    let site =
        Site::new(json!({"surfaces": [floor(), quad([0., 3., 0.], 10., 2.)], "links": [ladder]}), json!({}));
    let route = site.route([2., 0., 4.], [-2., 3., 0.5]);
    assert_eq!(stops(&route), [[2., 0., 4.], [2., 0., 0.5], [2., 3., 0.5], [-2., 3., 0.5]]);
    assert_eq!((route.waypoints[2].link.as_str(), route.length), ("ladder", 10.5));
    assert!(!site.joins([-2., 3., 0.5], [2., 0., 4.]));
    assert!(
        !site
            .under(json!({"obstacles": [{"at": at([2., 3., 0.5]), "radius": 0.2}]}))
            .joins([2., 0., 4.], [-2., 3., 0.5])
    );
}

#[test]
fn a_stream_is_jumped_if_it_is_narrow_enough_and_nothing_is_in_the_way() {
    let stream = with(quad([0.25, 0., 0.], 0.5, 10.), json!({"terrain": "water"}));
    let site = |cells: u32, walls: Value| {
        let profile = json!({"radius": 0.3, "blocked_terrains": ["water"], "jump": {"over": ["water"], "max_cells": cells}});
        Site::new(json!({"surfaces": [floor(), stream], "walls": walls}), profile)
    };
    let (start, goal) = ([-2.125, 0., 0.125], [2.125, 0., 0.125]);
    let route = site(2, json!([])).route(start, goal);
    assert_eq!(stops(&route), [start, [-0.375, 0., 0.125], [0.875, 0., 0.125], goal]);
    assert_eq!((route.waypoints[2].movement(), route.cost), (Movement::Jump, 3. + 3. * 1.25));
    assert!(!site(1, json!([])).joins(start, goal));
    assert!(!site(2, json!([wall([0.25, 1., 0.], [0.01, 2., 10.])])).joins(start, goal));
    let blocked = site(2, json!([])).under(json!({"obstacles": [{"at": at([0.25, 0., 0.]), "radius": 1}]}));
    assert!(blocked.route(start, goal).cost > route.cost);
}

#[test]
fn a_drop_near_the_edge_of_a_bridge_stays_on_the_bridge() {
    let landing = bridge(3., json!({"radius": 0.4})).drop([0.1, 9., 0.9]);
    assert!(landing.in_column && xyz(landing.point)[1] == 3.);
    assert_at(xyz(landing.point), [0.1, 3., 0.6], 0.08);
    assert!(!bridge(3., json!({})).drop([0., -1., 0.]).in_column);
}

#[test]
fn a_wall_or_a_table_upstairs_sends_nothing_through_the_floor() {
    let storeys = [quad([0.; 3], 20., 20.), quad([0., 3., 0.], 20., 20.), quad([7., 3.7, 7.], 2., 2.)];
    let site = Site::new(
        json!({"surfaces": storeys, "walls": [wall([0., 4., 0.], [8., 2., 8.])]}),
        json!({"radius": 0.4}),
    );
    assert_eq!(
        [[0., 6., 0.], [7., 3.2, 7.], [7., 6., 7.], [0., 2., 0.]].map(|from| xyz(site.drop(from).point)[1]),
        [3., 3., 3.7, 0.]
    );
    let moved = site
        .navigator
        .move_along(&site.request(json!({"start": at([0., 3., 0.]), "target": at([0.1, 3., 0.])})))
        .unwrap();
    assert_eq!((xyz(moved.point)[1], stops(&site.route([0., 3., 0.], [9., 3., 0.]))[0][1]), (3., 3.));
}

#[test]
fn a_passage_without_a_centre_is_entered_and_left_along_itself() {
    let walls = [-0.55, 0.55].map(|z| wall([0., 1., z], [12., 2., 0.2]));
    let site =
        Site::new(json!({"surfaces": [quad([0.; 3], 20., 20.)], "walls": walls}), json!({"radius": 0.4}));
    assert!(site.joins([-8., 0., 3.], [-4., 0., 0.]) && site.joins([-4., 0., 0.], [-8., 0., 3.]));
    assert_eq!(stops(&site.route([-4., 0., 0.], [-5., 0., 0.])), [[-4., 0., 0.], [-5., 0., 0.]]);
    assert_at(xyz(site.drop([0., 1., 0.1]).point), [0., 0., 0.05], 0.02);
    let site = site.under(json!({"obstacles": [{"at": at([-0.65, 0., 0.]), "radius": 0.3}]}));
    let moved = site
        .navigator
        .move_along(&site.request(json!({"start": at([0.; 3]), "target": at([0.07, 0., 0.])})))
        .unwrap();
    assert_eq!(xyz(moved.point), [0.07, 0., 0.]);
}

#[test]
fn limits_allow_for_the_rounding_of_an_export() {
    let ramp = vec![[0., 0., 0.], [1., 0., 1.732051], [3.598076, 3., 0.232051], [2.598076, 3., -1.5]];
    assert_eq!(Site::new(json!({"meshes": [mesh(&[ramp])]}), json!({})).summary().islands, 1);
    let treads: Vec<Value> =
        (0..9).map(|step| quad([step.into(), (200. + 0.3 * step as f32).into(), 0.], 1., 1.)).collect();
    assert_eq!(of_quads(&treads, json!({})).summary().islands, 1);
}

#[test]
fn smoothing_and_four_ways_work_as_on_a_grid() {
    let area = json!({"surfaces": [floor()], "walls": [wall([0., 1., -1.], [1., 2., 8.])]});
    let (start, goal) = ([-3.125, 0., 0.125], [3.125, 0., 0.125]);
    let lengths = ["none", "line_of_sight", "taut"].map(|smoothing| {
        Site::new(area.clone(), json!({})).route_with(start, goal, json!({"smoothing": smoothing})).length
    });
    assert!(
        lengths[0] > lengths[1]
            && lengths[1] > lengths[2]
            && lengths[2] - (1. + 2. * 2.625_f64.hypot(2.875)) < 0.02,
        "{lengths:?}"
    );
    let square = Site::new(area, json!({"four_way": true})).route(start, goal);
    assert_eq!((square.cost, square.length, square.waypoints.len()), (12.25, 12.25, 50));
}

#[test]
fn patches_add_and_remove_every_kind_of_part() {
    let site = of_quads(&[floor()], json!({}));
    let named = |part: Value| with(part, json!({"name": "new"}));
    let shelf = mesh(&[vec![[0., 4., 0.], [0., 4., 2.], [2., 4., 2.], [2., 4., 0.]]]);
    let add = json!({"surfaces": [named(quad([20., 0., 0.], 2., 2.))], "walls": [named(wall([0.; 3], [1., 1., 12.]))], "meshes": [named(shelf)]});
    let islands = [json!({"add": add}), json!({"remove": ["new"]})].map(|patch| {
        site.navigator.rebuild_grid(site.request(json!({"patch": patch}))).unwrap().summary.unwrap().islands
    });
    assert_eq!(islands, [4, 1]);
}

#[test]
fn the_actor_walks_turns_and_falls_in_three_dimensions() {
    let (navigator, mut settings) = (examples(), Settings::in_metres(Axes::YUp));
    settings.turn_rate = Some(20.0);
    let site = Site { navigator, common: json!({"scene": "courtyard"}) };
    let mut actor =
        Actor::new(Point::new_3d(0., 0., -8.), Surroundings::new("courtyard", ""), settings).unwrap();
    let finish = |actor: &mut Actor, each: &mut dyn FnMut(&Actor)| {
        let mut events = Vec::new();
        while actor.state() != State::Idle {
            actor.ask(&site.navigator);
            events.extend(actor.update(0.005).unwrap());
            each(actor);
        }
        events
    };
    actor.walk(Walk::to(Point::new_3d(0., 3.1, 0.))).unwrap();
    let mut headings = Vec::new();
    let events = finish(&mut actor, &mut |actor| {
        assert!(!site.nearest(xyz(Some(actor.position()))).snapped && actor.heading().y == 0.0, "{actor:?}");
        headings.push(actor.heading());
    });
    headings.dedup();
    assert!(
        headings.len() > 2 * site.route([0., 0., -8.], [0., 3., 0.]).waypoints.len(),
        "no turn was rounded"
    );
    assert_eq!((events, xyz(Some(actor.position()))), (vec![Event::Arrived(None)], [0., 3., 0.]));

    let drag = |actor: &mut Actor, z: f64| {
        actor.pointer(Pointer::Press(Point::new_3d(0., 4., z))).unwrap();
        actor.pointer(Pointer::Drag(Point::new_3d(0., 4., z + 5.))).unwrap()
    };
    assert!(!drag(&mut actor, 1.) && drag(&mut actor, 0.));
    actor.pointer(Pointer::Release(Point::new_3d(0., 4., 5.))).unwrap();
    assert!(finish(&mut actor, &mut |_| {}).contains(&Event::Landed));
    assert_eq!(xyz(Some(actor.position())), [0., 0., 5.]);
}

#[test]
fn a_scene_with_no_cells_has_no_ground_beside_its_origin() {
    let sliver = json!({"meshes": [{"vertices": [0, 0, 0, 0, 0, 0, 0, 0, 0], "indices": [0, 1, 2]}]});
    for (kind, area) in
        [("surfaces", sliver), ("surfaces", json!({})), ("grid", json!({})), ("walk_boxes", json!({}))]
    {
        let navigator = navigator_with(json!({"kind": kind, "variants": {"default": area}}));
        for along in (-12..12).map(|step| f64::from(step) / 10.0) {
            let at = json!({"x": along, "y": along, "z": along});
            let ask = |method: &str, fields: Value| {
                navigator.call_json(method, &with(json!({"scene": SCENE}), fields).to_string())
            };
            for (method, fields) in [
                ("Route", json!({"start": at, "goal": at})),
                ("NearestLegal", json!({"point": at})),
                ("DropTarget", json!({"point": at})),
                ("MoveAlong", json!({"start": at, "target": at})),
                ("Flood", json!({"sources": [at]})),
                ("Steer", json!({"seconds": 1, "agents": [{"at": at}]})),
            ] {
                assert_eq!(ask(method, fields), Err(footpath::Error::NoGround), "{method} on {kind}");
            }
            assert_mentions(
                ask("Raycast", json!({"start": at, "target": at})).unwrap(),
                &["\"clear\":false"],
            );
            assert_mentions(ask("CheckPath", json!({"waypoints": [at]})).unwrap(), &["\"valid\":false"]);
        }
    }
}
