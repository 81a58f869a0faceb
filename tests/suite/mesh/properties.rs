//! Random walk boxes against brute force. `FOOTPATH_SEEDS=0..5000` tries more of them.

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::shapes::*;
use crate::support::*;

/// A computed point is about a ten-thousandth from its wall in these scenes.
const CLEARANCES: f64 = 5e-3;

fn ends(shapes: &Shapes, random: &mut Rng, count: usize) -> Vec<(Xy, Xy)> {
    (0..count).filter_map(|_| shapes.random_point(random).zip(shapes.random_point(random))).collect()
}

/// Every route must also pass the product's own check, and repeat no point.
fn route(navigator: &Navigator, (start, goal): (Xy, Xy), more: Value) -> RouteResponse {
    let request: RouteRequest = message(with(json!(route_request(SCENE, start, goal)), more));
    let route = navigator.route(&request).unwrap();
    let check = CheckPathRequest {
        scene: SCENE.into(),
        world: request.world.clone(),
        waypoints: route.waypoints.clone(),
        ..Default::default()
    };
    assert!(navigator.check_path(&check).unwrap().valid, "{request:?} {route:?}");
    assert!(points(&route).windows(2).all(|leg| leg[0] != leg[1]), "{route:?}");
    route
}

fn complete_cost(route: &RouteResponse) -> Option<f64> {
    (route.outcome() == Outcome::Complete).then_some(route.cost)
}

#[track_caller]
fn assert_same(actual: Option<f64>, expected: Option<f64>, leeway: f64, case: impl std::fmt::Debug) {
    let agree = actual
        .zip(expected)
        .map_or(actual == expected, |(actual, expected)| (actual - expected).abs() <= leeway);
    assert!(agree, "{actual:?} is not {expected:?} in {case:?}");
}

#[test]
fn routes_are_the_true_shortest_and_stay_inside_however_the_scene_is_turned() {
    let mut bent = 0;
    for (seed, mut random) in seeds(100) {
        let shapes = Shapes::random(&mut random, &[1.0]);
        let (navigator, corners) = (navigator_with(shapes.scene(json!({}))), shapes.turning_points(None));
        // Turning puts every corner that lay on an edge a little to one side of it.
        let (angle, scale) = (random.f64() * 6.0, 10_f64.powf(random.f64() * 6.0 - 3.0));
        let turn = |(x, y): Xy| toward((77.0 * scale, -3.0), angle + y.atan2(x), scale * x.hypot(y));
        let turned = navigator_with(shapes.mapped(turn).scene(json!({})));
        for (start, goal) in ends(&shapes, &mut random, 4) {
            let (found, case) = (route(&navigator, (start, goal), json!({})), (seed, start, goal));
            assert_same(complete_cost(&found), shapes.cheapest(start, &[goal], &corners, &[]), 1e-4, case);
            assert_same(Some(shapes.assert_inside(&found)), Some(found.cost), CLEARANCES, case);
            let other = route(&turned, (turn(start), turn(goal)), json!({}));
            assert_same(complete_cost(&other).map(|cost| cost / scale), complete_cost(&found), 1e-4, case);
            bent += usize::from(found.waypoints.len() > 2);
        }
    }
    assert!(bent > 100);
}

#[test]
fn links_and_stop_within_give_the_cheapest_too() {
    for (seed, mut random) in seeds(50) {
        let shapes = Shapes::random(&mut random, &[1.0]);
        let links: Vec<_> = ends(&shapes, &mut random, 3)
            .into_iter()
            .filter(|(a, b)| a != b)
            .map(|(a, b)| (a, b, random.f64() * 6.0))
            .collect();
        let mut scene = shapes.scene(json!({}));
        scene["variants"]["default"]["links"] = links
            .iter()
            .map(|&(a, b, cost)| json!({"entry": point(a), "exit": point(b), "cost": cost}))
            .collect();
        let (navigator, corners) = (navigator_with(scene), shapes.turning_points(None));
        for (start, goal) in ends(&shapes, &mut random, 2) {
            let (found, case) = (route(&navigator, (start, goal), json!({})), (seed, start, goal));
            assert_same(complete_cost(&found), shapes.cheapest(start, &[goal], &corners, &links), 1e-4, case);
            shapes.assert_inside(&found);

            let reach = 0.3 + random.f64() * 2.0;
            let near = route(&navigator, (start, goal), json!({"stopWithin": reach}));
            let rim =
                (0..300).map(|step| toward(goal, f64::from(step) * std::f64::consts::TAU / 300.0, reach));
            let inside =
                links.iter().map(|link| link.1).chain([start]).filter(|&end| distance(end, goal) <= reach);
            let goals: Vec<Xy> = rim.chain(inside).filter(|&end| shapes.factor_at(end).is_some()).collect();
            let sampled = shapes.cheapest(start, &goals, &corners, &links);
            assert!(
                complete_cost(&near).unwrap_or(f64::INFINITY) <= sampled.unwrap_or(f64::INFINITY) + 1e-4,
                "{case:?}: {near:?}, {sampled:?}"
            );
            assert_eq!(
                near.outcome() == Outcome::Complete,
                distance(*points(&near).last().unwrap(), goal) <= reach,
                "{case:?}"
            );
            shapes.assert_inside(&near);
        }
    }
}

#[test]
fn with_terrain_a_route_is_inside_costs_what_it_says_and_is_near_the_cheapest() {
    let (mut worst, mut total, mut count) = (0.0_f64, 0.0, 0.0);
    // In these scenes a leg runs along a border whose cheaper side changes, or cheap ground meets a wall at a point.
    let fixed = [221, 244, 412, 1199].map(|seed| (seed, Rng::with_seed(seed)));
    for (seed, mut random) in seeds(25).chain(fixed) {
        let shapes = Shapes::random(&mut random, &[0.5, 1.0, 2.0, 9.0]);
        let (navigator, turns) = (navigator_with(shapes.scene(json!({}))), shapes.turning_points(Some(0.3)));
        for (start, goal) in ends(&shapes, &mut random, 3) {
            let (found, case) = (route(&navigator, (start, goal), json!({})), (seed, start, goal));
            assert_same(Some(shapes.assert_inside(&found)), Some(found.cost), 10.0 * CLEARANCES, case);
            let sampled = shapes.cheapest(start, &[goal], &turns, &[]);
            assert_eq!(complete_cost(&found).is_some(), sampled.is_some(), "{case:?}");
            let ratio = sampled.filter(|&cost| cost > 0.01).map_or(1.0, |cost| found.cost / cost);
            assert!(ratio <= 1.02, "{case:?}: {ratio}");
            (worst, total, count) = (worst.max(ratio), total + ratio, count + 1.0);

            let near = route(&navigator, (start, goal), json!({"stopWithin": 1.5}));
            assert!(
                sampled.is_none()
                    || (near.cost <= found.cost * 1.02
                        && distance(*points(&near).last().unwrap(), goal) <= 1.5),
                "{case:?}"
            );
            shapes.assert_inside(&route(&navigator, (start, goal), json!({"maxExpansions": 5})));
        }
    }
    println!("over the sampled cheapest: {worst} at worst, and {} on average", total / count);
}

#[test]
fn a_radius_keeps_clear_of_walls_and_loses_no_wide_way() {
    for (seed, mut random) in seeds(60) {
        let (shapes, radius) = (Shapes::random(&mut random, &[1.0]), 0.05 + random.f64() * 0.7);
        let (navigator, thin) = (
            navigator_with(shapes.scene(json!({"radius": radius}))),
            navigator_with(shapes.scene(json!({}))),
        );
        let is_wall = |point: Xy| shapes.around(point, 1e-6).any(|factor| factor.is_none());
        let corners = || {
            shapes
                .edges()
                .flat_map(|(a, b)| (0..=200).map(move |step| between(a, b, f64::from(step) / 200.0)))
        };
        let room = |point: Xy| {
            let mut near: Vec<Xy> = shapes
                .edges()
                .map(|edge| nearest_on(edge, point))
                .chain(corners())
                .filter(|&wall| distance(wall, point) < 1.0)
                .collect();
            near.sort_by(|a, b| distance(*a, point).total_cmp(&distance(*b, point)));
            near.into_iter().find(|&wall| is_wall(wall)).map_or(1.0, |wall| distance(wall, point))
        };
        for (start, goal) in ends(&shapes, &mut random, 2) {
            let Ok(snap) = navigator.nearest_legal(&nearest_request(SCENE, start)) else { continue };
            let (space, case) = (room(start), (seed, start, goal));
            assert!(
                if snap.snapped { space < radius * 1.005 + 0.06 } else { space >= radius - 1e-6 },
                "{case:?}"
            );
            let found = route(&navigator, (start, goal), json!({}));
            shapes.assert_inside(&found);
            let walk = points(&found);
            for leg in walk.windows(2).step_by(3) {
                assert!(room(between(leg[0], leg[1], random.f64())) >= radius - 1e-6, "{case:?}");
            }
            assert!(
                found.cost >= route(&thin, (walk[0], walk[walk.len() - 1]), json!({})).cost - 1e-6,
                "{case:?}"
            );
        }
    }
}

#[test]
fn obstacles_and_flags_answer_as_the_same_shapes_do_when_they_are_drawn() {
    for (seed, mut random) in seeds(60) {
        let (shapes, radius) = (Shapes::random(&mut random, &[1.0]), [0.0, 0.3][random.usize(0..2)]);
        let crates: Vec<Value> = (0..random.usize(1..12))
            .map(|_| {
                rect(
                    f64::from(random.u8(0..12)),
                    f64::from(random.u8(0..12)),
                    f64::from(random.u8(1..4)),
                    1.0,
                )
            })
            .collect();
        let scene_with = |more: Value| {
            let mut scene = shapes.scene(json!({"radius": radius}));
            scene["variants"]["default"]["blocked"]
                .as_array_mut()
                .unwrap()
                .extend(crates.iter().map(|shape| with(shape.clone(), more.clone())));
            navigator_with(scene)
        };
        let (drawn, flagged) = (scene_with(json!({})), scene_with(json!({"when": "shut"})));
        for (start, goal) in ends(&shapes, &mut random, 3) {
            let queries = json!([
                {"route": {"start": point(start), "goal": point(goal), "max_snap": 0}},
                {"nearest_legal": {"point": point(goal)}},
                {"nearest_legal": {"point": point((goal.0, -1.0)), "snap": "cross"}},
                {"drop_target": {"point": point((goal.0 + 0.01, 0.0))}},
                {"raycast": {"start": point(start), "target": point(goal)}},
                {"nearest_legal": {"point": point(goal), "reachable_from": point(start)}},
            ]);
            let ask = |navigator: &Navigator, world: Value| {
                json!(
                    navigator
                        .batch(&message(json!({"scene": SCENE, "world": world, "queries": queries})))
                        .unwrap()
                        .answers
                )
            };
            let (expected, carved, case) =
                (ask(&drawn, json!({})), ask(&flagged, json!({"obstacles": crates})), (seed, start, goal));
            let mut shut = ask(&flagged, json!({"flags": ["shut"]}));
            // The one difference is that a ray blames the flag, where it would blame the shape.
            if let Some(hit) = shut.pointer_mut("/4/raycast/hit").filter(|hit| hit["name"] == "shut") {
                let wall = &expected[4]["raycast"]["hit"];
                assert_eq!((&hit["at"], &wall["kind"]), (&wall["at"], &json!("BLOCKER_KIND_WALL")));
                *hit = wall.clone();
            }
            assert_eq!(shut, expected);
            let is_legal = expected[0]["route"]["startSnapped"] == false;
            let is_complete = expected[0]["route"]["outcome"] == "OUTCOME_COMPLETE";
            assert_eq!(carved[0]["route"]["outcome"], expected[0]["route"]["outcome"], "{case:?}");
            for (pointer, applies) in [
                ("/0/route/cost", is_complete),
                ("/1/nearestLegal/distance", true),
                ("/2/nearestLegal/distance", expected[2]["nearestLegal"]["point"]["x"] == goal.0),
                ("/3/dropTarget/fallHeight", expected[3]["dropTarget"]["inColumn"] == true),
                ("/4/raycast/stop/x", true),
                ("/5/nearestLegal/distance", is_legal),
            ] {
                let [actual, wanted] = [&carved, &expected]
                    .map(|answers| answers.pointer(pointer).and_then(Value::as_f64).filter(|_| applies));
                assert_same(actual, wanted, CLEARANCES + radius * 0.05, (case, pointer));
            }
            if is_legal {
                route(&flagged, (start, goal), json!({"world": {"obstacles": crates}}));
            }
        }
    }
}

#[test]
fn snaps_drops_rays_and_moves_agree_with_brute_force() {
    for (seed, mut random) in seeds(60) {
        let angle = random.f64() * 0.3 * f64::from(random.u8(0..2));
        let shapes = Shapes::random(&mut random, &[1.0, 2.0]).mapped(|(x, y)| {
            if angle == 0.0 { (x, y) } else { toward((0.0, 0.0), angle + y.atan2(x), x.hypot(y)) }
        });
        let navigator = navigator_with(shapes.scene(json!({})));
        let samples: Vec<Xy> = (0..4900)
            .map(|index| (f64::from(index % 70) * 0.251 - 2.0, f64::from(index / 70) * 0.251 + 0.001))
            .filter(|&point| shapes.factor_at(point).is_some())
            .collect();
        for start in (0..5).filter_map(|_| shapes.random_point(&mut random)).collect::<Vec<_>>() {
            let click = (random.f64() * 20.0 - 3.0, random.f64() * 20.0 - 3.0);
            let (nearest, case) =
                (navigator.nearest_legal(&nearest_request(SCENE, click)).unwrap(), (seed, start, click));
            assert_eq!(nearest.snapped, shapes.factor_at(click).is_none(), "{case:?}");
            assert!(shapes.factor_at(xy(nearest.point)).is_some(), "{case:?}");
            assert!(
                samples.iter().all(|&sample| distance(sample, click) >= nearest.distance - CLEARANCES),
                "{case:?}"
            );

            let landing = navigator.drop_target(&drop_request(SCENE, click)).unwrap();
            let below = (0..2500)
                .map(|step| click.1 + f64::from(step) * 0.01)
                .find(|&y| shapes.factor_at((click.0, y)).is_some());
            assert!(shapes.factor_at(xy(landing.point)).is_some(), "{case:?}");
            assert!(
                below.is_none_or(|y| landing.in_column
                    && xy(landing.point).0 == click.0
                    && xy(landing.point).1 <= y + CLEARANCES),
                "{case:?}"
            );

            let way = json!({"scene": SCENE, "start": point(start), "target": point(click)});
            let ray = navigator.raycast(&message(way.clone())).unwrap();
            assert_eq!(ray.clear, shapes.cost(start, click, 0.0).is_some(), "{case:?}");
            let beyond =
                between(start, click, (distance(start, xy(ray.stop)) + CLEARANCES) / distance(start, click));
            assert!(
                shapes.cost(start, xy(ray.stop), 1e-7).is_some()
                    && (ray.clear || shapes.cost(start, beyond, 0.0).is_none()),
                "{case:?}"
            );

            let moved = xy(navigator.move_along(&message(way)).unwrap().point);
            assert!(distance(moved, click) <= distance(xy(ray.stop), click) + 1e-9, "{case:?}");
            let there = route(&navigator, (start, moved), json!({}));
            assert!(there.outcome() == Outcome::Complete && !there.goal_snapped, "{case:?}");
        }
    }
}

#[test]
fn slivers_repeated_points_and_near_misses_neither_panic_nor_leak() {
    for (_, mut random) in seeds(150) {
        let (shapes, noise) = (Shapes::random(&mut random, &[1.0, 3.0]), 10_f64.powi(-random.i32(3..12)));
        let shaken = std::cell::RefCell::new(random.fork());
        let shake = |value: f64| value + noise * f64::from(shaken.borrow_mut().i8(-2..=2));
        let mut shapes = shapes.mapped(|(x, y)| (shake(x), shake(y)));
        let mut sliver = Piece::rect((random.f64() * 10.0, 0.0), (noise, 12.0), Some(1.0));
        sliver.points.insert(1, sliver.points[0]);
        shapes.0.insert(0, sliver);
        let navigator = Navigator::new();
        if let Err(error) = navigator
            .put_scene(put_request(shapes.scene(json!({"radius": ([0.0, 0.5, noise][random.usize(0..3)])}))))
        {
            assert_mentions(error, &["crosses itself"]);
            continue;
        }
        for (start, goal) in ends(&shapes, &mut random, 3) {
            if navigator.nearest_legal(&nearest_request(SCENE, start)).is_ok() {
                let world =
                    json!({"world": {"obstacles": [rect(shake(5.0), shake(5.0), shake(2.0), noise)]}});
                let found = points(&route(&navigator, (start, goal), world));
                assert!(found.windows(2).all(|leg| is_near_ground(&shapes, leg)), "{found:?} {shapes:?}");
            }
        }
    }
}

/// A sliver of ground may be too thin to find by sampling, but it lies along an edge.
fn is_near_ground(shapes: &Shapes, leg: &[Xy]) -> bool {
    let is_by_ground = |point: Xy| {
        shapes.factor_at(point).is_some()
            || shapes.edges().any(|edge| edge.0 != edge.1 && distance(nearest_on(edge, point), point) < 1e-4)
    };
    (0..=100).all(|step| is_by_ground(between(leg[0], leg[1], f64::from(step) / 100.0)))
}

#[test]
fn a_route_that_is_asked_for_one_waypoint_at_a_time_gets_there() {
    for (seed, mut random) in seeds(40) {
        let shapes = Shapes::random(&mut random, &[1.0, 0.5, 3.0][..1 + 2 * (seed % 2) as usize]);
        let navigator = navigator_with(shapes.scene(json!({"slides_on": ["3"]})));
        for (mut at, goal) in ends(&shapes, &mut random, 3) {
            let mut calls = 0..3 * route(&navigator, (at, goal), json!({})).waypoints.len() + 5;
            while let piece = route(&navigator, (at, goal), json!({"maxWaypoints": 1}))
                && piece.truncated
            {
                assert!(calls.next().is_some(), "seed {seed}: still at {at:?} for {goal:?}");
                at = points(&piece)[1];
            }
        }
    }
}
