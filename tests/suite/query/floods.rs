//! Floods, routes with many goals and picks, against the plain Dijkstra of the grid's model, and on every kind of scene
//! against single routes.

use std::collections::BTreeMap;

use fastrand::Rng;
use footpath::proto::*;
use footpath::{Error, Limits, Navigator};
use serde_json::{Value, json};

use crate::support::generated::{Level, within};
use crate::support::model::{Model, Spot, centre_of, is_centre};
use crate::support::random_match::RandomMatch;
use crate::support::site::{apart, at, xyz};
use crate::support::*;

const HEADINGS: [(i64, i64); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// Returns the least cost of each spot with any source, forward or backward, by a search of the model from each spot.
fn costs_with(model: &Model, sources: &[Spot], is_toward: bool, spots: &[Spot]) -> Vec<f64> {
    let least = |costs: &BTreeMap<Spot, f64>, spots: &[Spot]| {
        spots.iter().filter_map(|spot| costs.get(spot).copied()).fold(f64::INFINITY, f64::min)
    };
    if is_toward {
        return spots.iter().map(|&spot| least(&model.costs_from(spot), sources)).collect();
    }
    let each = Vec::from_iter(sources.iter().map(|&source| model.costs_from(source)));
    spots
        .iter()
        .map(|&spot| each.iter().map(|costs| least(costs, &[spot])).fold(f64::INFINITY, f64::min))
        .collect()
}

fn for_each_match(count: u64, mut check: impl FnMut(&mut RandomMatch, &Model, &RouteRequest, &[Spot])) {
    for (seed, _) in seeds(count) {
        let mut game = RandomMatch::new(seed);
        let scene = game.scene.clone();
        for _ in 0..3 {
            let world = game.world();
            let request = RouteRequest { visited: Vec::new(), ..game.route_request(&world) };
            let model = Model::new(&scene, &request);
            let centres = Vec::from_iter(model.snap_targets().into_iter().filter(|&spot| is_centre(spot)));
            if !centres.is_empty() {
                check(&mut game, &model, &request, &centres);
            }
        }
    }
}

fn some(spots: &[Spot], most: usize, random: &mut Rng) -> Vec<Spot> {
    (0..random.usize(1..=most)).map(|_| spots[random.usize(..spots.len())]).collect()
}

fn points_of(model: &Model, spots: &[Spot]) -> Vec<Point> {
    spots.iter().filter_map(|&spot| point(model.point_of(spot))).collect()
}

#[test]
fn a_flood_has_the_costs_of_a_plain_dijkstra_in_both_directions() {
    let (mut steps_checked, mut hops) = (0, 0);
    for_each_match(60, |game, model, request, centres| {
        let (sources, probes) = (some(centres, 4, &mut game.random), some(centres, 5, &mut game.random));
        let is_toward = game.random.bool();
        // Backward, the model needs a search from each cell, so only the probes' are checked.
        let spots = if is_toward { &probes } else { centres };
        let mut expected = costs_with(model, &sources, is_toward, spots);
        let max_cost = game
            .random
            .choice(expected.iter().copied())
            .filter(|cost| cost.is_finite() && game.random.bool());
        expected
            .iter_mut()
            .filter(|cost| max_cost.is_some_and(|most| **cost > most * (1.0 + 1e-9)))
            .for_each(|cost| *cost = f64::INFINITY);
        let fields = json!({
            "sources": points_of(model, &sources), "probes": points_of(model, &probes), "toward_sources": is_toward,
            "max_cost": max_cost, "max_waypoints": 1000, "with_cells": true,
        });
        let asked: FloodRequest = like(request, fields);
        let flood = game.navigator.flood(&asked).unwrap();
        let alone = game.navigator.flood(&FloodRequest { with_cells: false, ..asked }).unwrap();
        assert_eq!((&alone.probes, alone.cells), (&flood.probes, None));

        let field = flood.cells.unwrap();
        let index = |(x, y): Spot| {
            let (x, y) = (x / 2 - i64::from(field.column), y / 2 - i64::from(field.row));
            ((0..field.columns.into()).contains(&x) && (0..field.rows.into()).contains(&y))
                .then(|| (y * i64::from(field.columns) + x) as usize)
        };
        let cost_at =
            |spot| index(spot).map(|index| f64::from(field.costs[index])).filter(|&cost| cost >= 0.0);
        for (&spot, &cost) in spots.iter().zip(&expected) {
            assert_eq!(cost_at(spot).is_some(), cost.is_finite(), "{spot:?}");
            cost_at(spot).inspect(|&own| assert!((own - cost).abs() <= 1e-6 * cost, "{own} is not {cost}"));
        }
        for (&spot, probe) in probes.iter().zip(&flood.probes) {
            assert_eq!(probe.reached, cost_at(spot).is_some());
            if probe.reached {
                let source = sources[probe.source as usize];
                assert_close(probe.cost, costs_with(model, &[source], is_toward, &[spot])[0]);
                assert_eq!(Some(f64::from(probe.cost as f32)), cost_at(spot));
                let waypoints = [&[probe.start.unwrap().into()], &probe.waypoints[..]].concat();
                let ends = points_of(model, &if is_toward { [spot, source] } else { [source, spot] });
                assert_eq!([waypoints[0].point(), waypoints[waypoints.len() - 1].point()], ends[..]);
                assert!(
                    game.navigator.check_path(&like(request, json!({"waypoints": waypoints}))).unwrap().valid
                );
            }
        }
        for &spot in centres {
            let (cell, step) =
                ((spot.0 / 2, spot.1 / 2), index(spot).map_or(255, |index| field.steps[index]));
            assert_eq!((step == 255, step == 8), (cost_at(spot).is_none(), sources.contains(&spot)));
            hops += usize::from(step == 9);
            if let Some(&(dx, dy)) = HEADINGS.get(usize::from(step)) {
                let next = (cell.0 + dx, cell.1 + dy);
                assert!(model.open.is_open((next.0, cell.1)) && model.open.is_open((cell.0, next.1)));
                let length = if step < 4 { 1.0 } else { model.profile.diagonal_cost.unwrap() };
                let factor = model.factors[model.open.index(if is_toward { next } else { cell })];
                let (own, onward) = (cost_at(spot).unwrap(), cost_at(centre_of(next)).unwrap());
                assert!((own - onward - length * factor * model.open.cell_size).abs() <= 1e-6 * own);
                steps_checked += 1;
            }
        }
    });
    assert!(steps_checked > 5000 && hops > 20, "{steps_checked} {hops}");
}

#[test]
fn a_route_goes_to_the_cheapest_goal_within_its_cost() {
    let mut outcomes = BTreeMap::new();
    for_each_match(120, |game, model, request, centres| {
        let (start, goals) = (some(centres, 1, &mut game.random), some(centres, 12, &mut game.random));
        let (stop_within, costs) = (game.stop_within(), model.costs_from(start[0]));
        let targets = model.snap_targets();
        let cost_of = |&goal: &Spot| {
            let near = targets
                .iter()
                .filter(|&&spot| model::distance(model.point_of(spot), model.point_of(goal)) <= stop_within);
            near.filter_map(|spot| costs.get(spot).copied()).fold(f64::INFINITY, f64::min)
        };
        let best = goals.iter().map(cost_of).fold(f64::INFINITY, f64::min);
        let max_cost = game
            .random
            .choice([None, None, Some(best), Some(best * 0.99)])
            .unwrap()
            .filter(|cost| cost.is_finite());
        let fields = json!({
            "start": points_of(model, &start)[0], "goals": points_of(model, &goals), "stop_within": stop_within, "max_cost": max_cost,
        });
        let route = game.navigator.route(&like(request, fields)).unwrap();
        *outcomes.entry(route.outcome).or_insert(0) += 1;
        if max_cost.is_some_and(|most| most < best) {
            return assert_eq!(
                (route.outcome(), route.goal_index, route.waypoints.len()),
                (Outcome::Unreachable, None, 0)
            );
        }
        assert!(
            game.navigator.check_path(&like(request, json!({"waypoints": route.waypoints}))).unwrap().valid
        );
        let goal = goals[route.goal_index.unwrap() as usize];
        let gap = |spot: Spot, goal: Spot| model::distance(model.point_of(spot), model.point_of(goal));
        let left = model::distance(*points(&route).last().unwrap(), model.point_of(goal));
        if best.is_finite() {
            assert!(route.outcome() == Outcome::Complete && left <= stop_within);
            assert_close(route.cost, best);
            assert_close(cost_of(&goal), best);
        } else {
            let reached = targets.iter().filter(|spot| costs.contains_key(spot));
            let gaps = reached.flat_map(|&spot| goals.iter().map(move |&goal| gap(spot, goal)));
            assert_eq!((route.outcome(), left), (Outcome::Partial, gaps.fold(f64::INFINITY, f64::min)));
        }
    });
    assert!(outcomes.len() == 3 && outcomes.values().all(|&count| count > 5), "{outcomes:?}");
}

#[test]
fn picks_are_all_the_centres_in_range_and_a_flight_takes_the_farthest() {
    let mut flights = 0;
    for_each_match(60, |game, model, request, centres| {
        let (start, threats) = (some(centres, 1, &mut game.random), some(centres, 3, &mut game.random));
        let (own, theirs) =
            (costs_with(model, &start, false, centres), costs_with(model, &threats, false, centres));
        let mut range = [(); 2].map(|()| {
            game.random.choice(Vec::from_iter(own.iter().filter(|cost| cost.is_finite()))).unwrap()
        });
        range.sort_by(|a, b| a.total_cmp(b));
        let max_cost = game.random.bool().then_some(*range[1]);
        let is_in_range = |cost: f64| {
            cost.is_finite()
                && cost >= range[0] * (1.0 - 1e-9)
                && max_cost.is_none_or(|most| cost <= most * (1.0 + 1e-9))
        };
        let fields = json!({"start": points_of(model, &start)[0], "min_cost": range[0], "max_cost": max_cost, "count": 5000});
        let indices = |more: Value| {
            let picked =
                game.navigator.pick_points(&like(request, with(fields.clone(), more))).unwrap().points;
            let index = |picked: &Point| {
                centres.iter().position(|&spot| point(model.point_of(spot)) == Some(*picked))
            };
            Vec::from_iter(picked.iter().map(|picked| index(picked).unwrap()))
        };
        let mut all = indices(json!({"seed": "18446744073709551615"}));
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter((0..centres.len()).filter(|&index| is_in_range(own[index]))));

        let mut fled = indices(json!({"away_from": points_of(model, &threats)}));
        assert!(fled.is_sorted_by(|&a, &b| theirs[a] >= theirs[b] * (1.0 - 1e-9)));
        fled.sort_unstable();
        all.retain(|&index| own[index] <= theirs[index] * (1.0 + 1e-9));
        assert_eq!(fled, all);
        flights += usize::from(fled.len() > 1);
    });
    assert!(flights > 30, "{flights}");
}

/// Holds the calls with many ends to single routes, on generated levels of one kind.
fn agree_with_single_routes<const N: usize>(kind: &str, count: u64, once_failed: [u64; N]) {
    let (mut reached, mut levels) = (0, 0);
    for (seed, mut random) in seeds_and(count, once_failed) {
        levels += 1;
        let mut level = match kind {
            "surfaces" => Level::surfaces(&mut random),
            "towns" => Level::town(&mut random),
            _ => Level::flat(kind, &mut random),
        };
        level.scene["profiles"]["fast"] =
            with(level.scene["profiles"]["default"].clone(), json!({"search": "fast"}));
        let navigator = navigator_with(level.scene.clone());
        let base = RouteRequest {
            scene: SCENE.into(),
            world: Some(message(level.world(kind != "walk_boxes", &mut random))),
            ..Default::default()
        };
        // Over terrain, a route on walk boxes is only near the cheapest, and how near depends on the obstacles that were cut out.
        let has_costs = level.scene["profiles"]["default"]["terrain_costs"]
            .as_object()
            .is_some_and(|costs| !costs.is_empty());
        let slack = if kind == "walk_boxes" && has_costs { 1e-2 } else { 1e-5 };
        let pick = |fields: Value| navigator.pick_points(&like(&base, fields)).map(|picked| picked.points);
        let Ok(ends) = pick(json!({"count": 12, "seed": seed})) else { continue };
        let route = |fields: Value| {
            navigator.route(&like(&base, with(json!({"require_complete": true}), fields))).unwrap()
        };
        let cost = |start: Point, goal: Point| {
            Some(route(json!({"start": start, "goal": goal})))
                .filter(|route| route.outcome() == Outcome::Complete)
                .map(|route| route.cost)
        };
        let holds = |waypoints: &[Waypoint]| {
            navigator.check_path(&like(&base, json!({"waypoints": waypoints}))).unwrap().valid
        };
        let (sources, probes) = ends.split_at(ends.len().min(3));
        for is_toward in [false, true] {
            let most = random.usize(1..4);
            let fields = json!({"sources": sources, "probes": probes, "toward_sources": is_toward, "max_waypoints": most});
            for (&own, probe) in probes.iter().zip(navigator.flood(&like(&base, fields)).unwrap().probes) {
                let costs = sources
                    .iter()
                    .filter_map(|&source| if is_toward { cost(own, source) } else { cost(source, own) });
                let best = costs.reduce(f64::min);
                assert_eq!(probe.reached, best.is_some(), "seed {seed}: {own:?}");
                if let Some(best) = best {
                    assert!(
                        (probe.cost - best).abs() <= slack * best,
                        "seed {seed}: {} is not {best}",
                        probe.cost
                    );
                    assert!((1..=most).contains(&probe.waypoints.len()), "seed {seed}: {probe:?}");
                    assert!(
                        holds(&[&[probe.start.unwrap().into()], &probe.waypoints[..]].concat()),
                        "seed {seed}: {probe:?}"
                    );
                    reached += 1;
                }
            }
        }

        let start = at(level.anywhere(&mut random));
        let stop_within = if random.bool() { level.cell_size * within(&mut random, 0.5, 5.) } else { 0. };
        let singles =
            ends.iter().map(|goal| route(json!({"start": start, "goal": goal, "stop_within": stop_within})));
        let costs =
            Vec::from_iter(singles.map(|route| (route.outcome() == Outcome::Complete).then_some(route.cost)));
        let best = costs.iter().flatten().copied().reduce(f64::min);
        for (profile, margin) in [("default", slack), ("fast", 0.1)] {
            let to_any = |max_cost: Option<f64>| {
                route(
                    json!({"profile": profile, "start": start, "goals": ends, "stop_within": stop_within, "max_cost": max_cost}),
                )
            };
            let found = to_any(None);
            assert_eq!(found.goal_index.is_some(), best.is_some(), "seed {seed}");
            let Some(best) = best else { continue };
            assert!(
                holds(&found.waypoints) && found.outcome() == Outcome::Complete,
                "seed {seed}: {found:?}"
            );
            for cost in [found.cost, costs[found.goal_index() as usize].unwrap()] {
                assert!(
                    (best * (1.0 - slack)..=best * (1.0 + margin)).contains(&cost),
                    "seed {seed}: {cost} is not {best}"
                );
            }
            assert_eq!(to_any(Some(best * (1.0 + slack))).outcome(), Outcome::Complete, "seed {seed}");
            assert!(
                best == 0.0 || to_any(Some(best * (0.999 - slack))).outcome() == Outcome::Unreachable,
                "seed {seed}"
            );
        }

        let (min_cost, spacing) = (2.0 * level.cell_size, 3.0 * level.cell_size);
        let max_cost = random.bool().then_some(20.0 * level.cell_size);
        let fields = json!({"start": ends[0], "min_cost": min_cost, "max_cost": max_cost, "count": 4, "spacing": spacing});
        for more in [json!({"seed": seed}), json!({"away_from": [ends[ends.len() - 1]]})] {
            let picked = pick(with(fields.clone(), more)).unwrap();
            for (index, &own) in picked.iter().enumerate() {
                let cost = cost(ends[0], own).unwrap();
                assert!(
                    cost >= min_cost * (1.0 - slack)
                        && max_cost.is_none_or(|most| cost <= most * (1.0 + slack)),
                    "seed {seed}: {cost}"
                );
                assert!(
                    picked[..index]
                        .iter()
                        .all(|&other| apart(xyz(Some(own)), xyz(Some(other))) >= spacing * 0.999_99)
                );
                let held = Point::new_3d((own.x as f32).into(), (own.y as f32).into(), (own.z as f32).into());
                assert!(holds(&[held.into()]), "seed {seed}: {own:?}");
            }
        }
    }
    assert!(reached >= 4 * count || levels < count, "{reached}");
}

#[test]
fn many_ends_on_a_grid_agree_with_single_routes() {
    agree_with_single_routes("grid", 60, []);
}

#[test]
fn many_ends_on_walk_boxes_agree_with_single_routes() {
    agree_with_single_routes("walk_boxes", 12, [800, 2687]);
}

#[test]
fn many_ends_on_surfaces_agree_with_single_routes() {
    agree_with_single_routes("surfaces", 20, [552, 1826]);
    agree_with_single_routes("towns", 3, []);
}

#[test]
fn tabletop_diagonals_cost_just_one_or_two_and_look_straight() {
    let map = "S......./......../......../......../.......G/~~~~~~~~";
    for (diagonal_cost, cost, range) in [(1, 7.0, 16), (2, 11.0, 10)] {
        for profile in [
            json!({}),
            json!({"terrain_costs": {"~": 3}}),
            json!({"terrain_costs": {"~": 3}, "search": "fast"}),
        ] {
            let drawn = Drawn::with(map, json!({}), with(profile, json!({"diagonal_cost": diagonal_cost})));
            let route = drawn.route(json!({"smoothing": "none"}));
            let flood: FloodRequest = like(
                &drawn.request,
                json!({"sources": [drawn.request.start], "max_cost": 3, "with_cells": true}),
            );
            let costs = drawn.navigator.flood(&flood).unwrap().cells.unwrap().costs;
            assert!(costs.iter().all(|cost| cost.fract() == 0.0));
            assert_eq!((route.cost, costs.iter().filter(|&&cost| cost >= 0.0).count()), (cost, range));
            let to_any = drawn.route(json!({"smoothing": "none", "max_cost": cost}));
            for route in [route, to_any] {
                assert_close(route.length, 3.0 + 4.0 * 2_f64.sqrt());
            }
        }
    }
}

#[test]
fn a_long_link_on_walk_boxes_leaves_room_for_picks_near_the_start() {
    let area = json!({"walkable": [rect(0., 0., 1000., 1000.)], "links": [{"entry": point((52., 50.)), "exit": point((950., 950.)), "cost": 1}]});
    let navigator = navigator_with(json!({"kind": "walk_boxes", "variants": {"default": area}}));
    let pick = |more: Value| {
        let request = with(json!({"scene": SCENE, "start": point((50., 50.)), "max_cost": 5}), more);
        navigator.pick_points(&message(request)).unwrap().points
    };
    // The discs at the two ends have radii of 5 and 2.
    let far = pick(json!({"count": 2900})).iter().filter(|own| own.x > 500.).count();
    assert!((320..480).contains(&far), "{far}");
    assert!(pick(json!({"away_from": [point((48., 50.))]}))[0].x > 53.);
}

#[test]
fn a_flood_past_a_limit_names_it() {
    let mut limits = Limits::default();
    (limits.max_expansions, limits.max_batch_waypoints) = (100, 4);
    let navigator = Navigator::with_limits(limits).unwrap();
    let variants = json!({"default": {"walkable": [rect(0., 0., 50., 50.)]}});
    navigator.put_scene(put_request(json!({"cell_size": 1, "variants": variants}))).unwrap();
    let flood = |more: Value| {
        message::<FloodRequest>(with(json!({"scene": SCENE, "sources": [point((20., 20.))]}), more))
    };
    let fault = |more: Value| navigator.flood(&flood(more)).unwrap_err();
    assert_mentions(fault(json!({"with_cells": true})), &["max_cost", "max_expansions"]);
    let probes = vec![point((22., 20.)); 5];
    assert_mentions(
        fault(json!({"probes": probes, "max_waypoints": 1})),
        &["max_waypoints", "max_batch_waypoints"],
    );
    let range = FloodRequest { scene: String::new(), ..flood(json!({"with_cells": true, "max_cost": 3})) };
    let batch = BatchRequest {
        scene: SCENE.into(),
        queries: vec![Query { query: Some(query::Query::Flood(range)) }],
        ..Default::default()
    };
    assert!(matches!(navigator.batch(&batch), Err(Error::LimitExceeded { .. })));
    let pick = json!({"scene": SCENE, "start": point((20., 20.)), "max_cost": 30});
    assert_mentions(navigator.pick_points(&message(pick)).unwrap_err(), &["max_cost", "max_expansions"]);
}
