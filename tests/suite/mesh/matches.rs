//! Walk boxes that are large enough for landmarks, with crowds, many links and batches.

use std::f64::consts::TAU;

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::shapes::*;
use crate::support::*;

/// The scenes are this wide, which is where [`Shapes::random_point`] looks.
const SIDE: f64 = 14.0;

type Link = (Xy, Xy, f64);

/// Returns the walls of a maze with loops and closed rooms. They have about 150 corners, and none touches another.
fn maze(random: &mut Rng) -> Shapes {
    let mut pieces = vec![Piece::rect((0.0, 0.0), (SIDE, SIDE), Some(1.0))];
    for row in 1..7 {
        let mut x = -random.f64();
        while x < SIDE {
            let (length, y) = (0.3 + 2.0 * random.f64(), 2.0 * f64::from(row) + 0.4 * random.f64());
            pieces.push(Piece::rect((x, y), (length, 0.1 + 0.3 * random.f64()), None));
            x += length + 0.1 + 0.4 * random.f64();
        }
    }
    for _ in 0..6 {
        pieces.push(Piece::rect((SIDE * random.f64(), SIDE * random.f64() - 3.0), (0.1, 6.0), None));
    }
    Shapes(pieces)
}

/// Returns the cheapest cost from a start to each goal, by Dijkstra's algorithm on the visibility graph of the walls'
/// corners and the links' ends. Every wall must be convex.
fn cheapest(shapes: &Shapes, links: &[Link], start: Xy, goals: &[Xy]) -> Vec<Option<f64>> {
    let walls: Vec<&[Xy]> =
        shapes.0.iter().filter(|piece| piece.factor.is_none()).map(|piece| &*piece.points).collect();
    let corners = walls.iter().flat_map(|wall| {
        let middle = between(wall[0], wall[wall.len() / 2], 0.5);
        wall.iter().map(move |&corner| between(middle, corner, 1.0 + 1e-7))
    });
    let mut nodes: Vec<Xy> = links.iter().flat_map(|link| [link.0, link.1]).chain([start]).collect();
    let first_goal = nodes.len();
    nodes.extend(goals.iter().copied().chain(corners));
    let mut waiting: Vec<usize> =
        (0..nodes.len()).filter(|&node| shapes.factor_at(nodes[node]).is_some()).collect();
    let mut costs = vec![f64::INFINITY; nodes.len()];
    costs[first_goal - 1] = 0.0;
    while let Some(index) =
        (0..waiting.len()).min_by(|&a, &b| costs[waiting[a]].total_cmp(&costs[waiting[b]]))
    {
        let node = waiting.swap_remove(index);
        for &other in &waiting {
            let (a, b) = (nodes[node], nodes[other]);
            if node < 2 * links.len() && node.is_multiple_of(2) && other == node + 1 {
                costs[other] = costs[other].min(costs[node] + links[node / 2].2);
            }
            let cost = costs[node] + distance(a, b);
            if cost < costs[other] && !walls.iter().any(|wall| enters(wall, a, b)) {
                costs[other] = cost;
            }
        }
    }
    costs[first_goal..][..goals.len()].iter().map(|&cost| cost.is_finite().then_some(cost)).collect()
}

/// Whether a segment enters a convex polygon that runs anticlockwise (Cyrus and Beck, 1978).
fn enters(wall: &[Xy], a: Xy, b: Xy) -> bool {
    let (mut first, mut last, mut from) = (0.0_f64, 1.0_f64, wall[wall.len() - 1]);
    for &to in wall {
        let depth = |at: Xy| (to.0 - from.0) * (at.1 - from.1) - (to.1 - from.1) * (at.0 - from.0);
        match (depth(a), depth(b)) {
            (..=0.0, ..=0.0) => return false,
            (outside @ ..=0.0, inside) => first = first.max(outside / (outside - inside)),
            (inside, outside @ ..=0.0) => last = last.min(inside / (inside - outside)),
            _ => {}
        }
        from = to;
    }
    first < last
}

fn spot(shapes: &Shapes, random: &mut Rng) -> Xy {
    loop {
        let at = (SIDE * random.f64(), SIDE * random.f64());
        if shapes.around(at, 1e-3).step_by(9).all(|factor| factor.is_some()) {
            return at;
        }
    }
}

/// Returns links that run one way. Some are shortcuts, some are only cheaper than going round a wall, and some are useless.
fn links(shapes: &Shapes, count: usize, random: &mut Rng) -> Vec<Link> {
    let dearest = [0.3, 1.5, 4.0][random.usize(..3)];
    let mut links = Vec::new();
    while links.len() < count {
        let (entry, exit) = (spot(shapes, random), spot(shapes, random));
        let cost = distance(entry, exit) * dearest * (0.5 + 0.5 * random.f64());
        links.push((entry, exit, cost));
        links.extend(random.bool().then_some((exit, entry, cost)));
    }
    links
}

/// Writes each pair of opposite links as one that runs both ways.
fn scene_with(shapes: &Shapes, links: &[Link], profile: Value) -> Value {
    let mut scene = shapes.scene(profile);
    let written = links.chunk_by(|a, b| (a.0, a.1) == (b.1, b.0)).map(|ways| {
        let (entry, exit, cost) = ways[0];
        json!({"entry": point(entry), "exit": point(exit), "cost": cost, "two_way": ways.len() == 2})
    });
    scene["variants"]["default"]["links"] = written.collect();
    scene
}

/// Returns a unit as an obstacle and as the wall that it makes. A round one is a polygon of 32 sides round its circle.
fn unit(id: usize, at: Xy, size: f64, is_round: bool) -> (Value, Piece) {
    let id = id.to_string();
    if !is_round {
        let (x, y, side) = (at.0 - size, at.1 - size, 2.0 * size);
        return (with(rect(x, y, side, side), json!({"id": id})), Piece::rect((x, y), (side, side), None));
    }
    let points = (0..32).map(|corner| toward(at, TAU * f64::from(corner) / 32.0, size / (TAU / 64.0).cos()));
    (json!({"id": id, "at": point(at), "radius": size}), Piece { points: points.collect(), factor: None })
}

/// Returns where some units stand in a crowd, and the units. Many overlap each other or a wall.
fn crowd(shapes: &Shapes, count: usize, round_share: f64, random: &mut Rng) -> Vec<(Xy, Value, Piece)> {
    let (middle, spread) = (spot(shapes, random), [2.0, 4.0, SIDE][random.usize(..3)]);
    let mut units = Vec::new();
    while units.len() < count {
        let at = spot(shapes, random);
        if distance(at, middle) < spread {
            let (obstacle, wall) =
                unit(units.len(), at, 0.15 + 0.3 * random.f64(), random.f64() < round_share);
            units.push((at, obstacle, wall));
        }
    }
    units
}

/// Returns a route that has passed the product's own check.
fn checked_route(navigator: &Navigator, request: &RouteRequest) -> RouteResponse {
    let route = navigator.route(request).unwrap();
    let RouteRequest { scene, world, ignore, .. } = request.clone();
    let check =
        CheckPathRequest { scene, world, ignore, waypoints: route.waypoints.clone(), ..Default::default() };
    assert!(navigator.check_path(&check).unwrap().valid, "{request:?} {route:?}");
    route
}

#[track_caller]
fn assert_cheapest(route: &RouteResponse, expected: Option<f64>, case: impl std::fmt::Debug) {
    let actual = (route.outcome() == Outcome::Complete).then_some(route.cost);
    let agree = actual
        .zip(expected)
        .map_or(actual == expected, |(actual, expected)| (actual - expected).abs() < 1e-4);
    assert!(agree, "{actual:?} is not {expected:?} in {case:?}");
}

#[test]
fn landmarks_and_any_number_of_links_leave_routes_the_cheapest() {
    for (seed, mut random) in seeds(12) {
        let is_open_room = seed % 6 == 5;
        let mut shapes = maze(&mut random);
        shapes.0.truncate(if is_open_room { 2 } else { usize::MAX });
        let links = links(&shapes, [0, 0, 3, 20, 120, 200][seed as usize % 6], &mut random);
        let navigator = navigator_with(scene_with(&shapes, &links, json!({})));
        let start = spot(&shapes, &mut random);
        let goals: Vec<Xy> = (0..20).map(|_| spot(&shapes, &mut random)).collect();
        let costs = cheapest(&shapes, &links, start, &goals);
        for (&goal, &expected) in goals.iter().zip(&costs) {
            let request = route_request(SCENE, start, goal);
            let route = checked_route(&navigator, &request);
            assert_cheapest(&route, expected, (seed, start, goal));
            shapes.assert_inside(&route);

            // Any of the goals that lies in the disc would do as an end.
            let near = checked_route(&navigator, &RouteRequest { stop_within: 3.0, ..request });
            let in_disc = goals.iter().zip(&costs).filter(|&(&other, _)| distance(other, goal) < 2.999);
            for &cost in in_disc.filter_map(|(_, cost)| cost.as_ref()) {
                assert!(near.outcome() == Outcome::Complete && near.cost < cost + 1e-4, "{seed} {goal:?}");
            }
        }
    }
}

#[test]
fn a_route_out_of_a_crowd_is_the_cheapest_round_all_but_the_units_that_it_ignores() {
    for (seed, mut random) in seeds(9) {
        let mut shapes = maze(&mut random);
        shapes.0.truncate([1, 12, usize::MAX][seed as usize % 3]);
        let links = links(&shapes, random.usize(..6), &mut random);
        let navigator = navigator_with(scene_with(&shapes, &links, json!({})));
        let units = crowd(&shapes, 50, 0.1, &mut random);
        let world: World =
            message(json!({"obstacles": units.iter().map(|unit| &unit.1).collect::<Vec<_>>()}));
        let ignored = random.usize(..4);
        shapes.0.extend(units[ignored..].iter().map(|unit| unit.2.clone()));
        let is_free = |&at: &Xy| shapes.around(at, 1e-3).all(|factor| factor.is_some());
        let start =
            units.iter().map(|unit| unit.0).find(is_free).unwrap_or_else(|| spot(&shapes, &mut random));
        let goals: Vec<Xy> = (0..8).map(|_| spot(&shapes, &mut random)).collect();
        for (&goal, expected) in goals.iter().zip(cheapest(&shapes, &links, start, &goals)) {
            let ignore = (0..ignored).map(|id| id.to_string()).collect();
            let request =
                RouteRequest { world: Some(world.clone()), ignore, ..route_request(SCENE, start, goal) };
            let route = checked_route(&navigator, &request);
            assert_cheapest(&route, expected, (seed, start, goal));
            shapes.assert_inside(&route);
        }
    }
}

/// Returns a maze with mud, a door, links and a radius, and a crowd in it.
fn whole_match(random: &mut Rng) -> (Shapes, Navigator, Vec<(Xy, Value, Piece)>) {
    let mut shapes = maze(random);
    shapes.0.truncate(random.usize(1..60));
    for _ in 0..random.usize(..3) {
        shapes.0.insert(1, Piece::rect((10.0 * random.f64(), 10.0 * random.f64()), (4.0, 3.0), Some(2.5)));
    }
    let profile = json!({"radius": ([0.0, 0.04][random.usize(..2)])});
    let mut scene = scene_with(&shapes, &links(&shapes, 4, random), profile);
    let door = with(rect(7.0, 0.0, 0.2, 9.0), json!({"when": "shut"}));
    scene["variants"]["default"]["blocked"].as_array_mut().unwrap().push(door);
    let mut units = crowd(&shapes, 36, 0.5, random);
    // Units in formation touch each other exactly.
    for (id, x, y) in (0..6).map(|index| (index, (index % 3) as f64, (index / 3) as f64)) {
        let at = (6.0 + 0.5 * x, 5.0 + 0.5 * y);
        let (obstacle, wall) = unit(id, at, 0.25, random.bool());
        units[id] = (at, obstacle, wall);
    }
    (shapes, navigator_with(scene), units)
}

#[test]
fn each_query_of_a_batch_is_answered_as_it_is_alone() {
    for (seed, mut random) in seeds(4) {
        let (shapes, navigator, units) = whole_match(&mut random);
        let obstacles: Vec<&Value> = units.iter().map(|unit| &unit.1).collect();
        let world: World = message(json!({"obstacles": obstacles, "flags": (["shut"][..seed as usize % 2])}));
        let requests: Vec<RouteRequest> = (0..8)
            .map(|index| {
                let own = random.usize(..units.len());
                let ignored =
                    [own, random.usize(..6), 7, 8, 9].into_iter().take([1, 1, 0, 2, 1, 5][index % 6]);
                let request = route_request("", units[own].0, spot(&shapes, &mut random));
                RouteRequest { ignore: ignored.map(|id| id.to_string()).collect(), ..request }
            })
            .collect();
        let queries: Vec<Value> = requests.iter().map(|request| json!({"route": request})).collect();
        let batch =
            navigator.batch(&message(json!({"scene": SCENE, "world": world, "queries": queries}))).unwrap();
        for (request, answer) in requests.into_iter().zip(batch.answers) {
            let request = RouteRequest { scene: SCENE.into(), world: Some(world.clone()), ..request };
            assert_eq!(
                answer.answer,
                Some(answer::Answer::Route(checked_route(&navigator, &request))),
                "{seed}"
            );
        }
    }
}

#[test]
fn ignoring_a_unit_leaves_the_same_ground_as_leaving_it_out() {
    for (seed, mut random) in seeds(4) {
        let (shapes, navigator, units) = whole_match(&mut random);
        let ignored = [random.usize(..6), random.usize(..units.len())];
        let click = |index: usize| {
            let near = toward(units[ignored[index % 2]].0, TAU * random.f64(), 0.5 * random.f64());
            (near, spot(&shapes, &mut random))
        };
        let clicks: Vec<(Xy, Xy)> = (0..6).map(click).collect();
        let distances = |obstacles: Vec<&Value>, ignore: &[String]| {
            let queries = clicks.iter().map(|&(click, from)| {
                json!({"nearest_legal": {"point": point(click), "reachable_from": point(from), "ignore": ignore}})
            });
            let batch = json!({"scene": SCENE, "world": {"obstacles": obstacles}, "queries": queries.collect::<Value>()});
            let answers = navigator.batch(&message(batch)).unwrap().answers;
            answers.into_iter().map(|answer| match answer.answer {
                Some(answer::Answer::NearestLegal(nearest)) => nearest.distance,
                other => panic!("{seed}: {other:?}"),
            })
        };
        let kept = (0..units.len()).filter(|id| !ignored.contains(id)).map(|id| &units[id].1);
        let ids = ignored.map(|id| id.to_string());
        let actual = distances(units.iter().map(|unit| &unit.1).collect(), &ids);
        for (actual, expected) in actual.zip(distances(kept.collect(), &[])) {
            assert!((actual - expected).abs() < 5e-3, "{seed}: {actual} is not {expected}");
        }
    }
}

#[test]
fn obstacles_leave_the_same_islands_as_walls_that_are_drawn() {
    for (seed, mut random) in seeds(8) {
        let mut shapes = maze(&mut random);
        let units = crowd(&shapes, random.usize(5..60), 0.0, &mut random);
        let islands = |shapes: &Shapes, obstacles: Vec<&Value>| {
            let request = json!({"scene": SCENE, "world": {"obstacles": obstacles}});
            let grid = navigator_with(shapes.scene(json!({}))).get_grid(&message(request)).unwrap();
            let mut areas = vec![0.0; grid.summary.unwrap().islands as usize];
            for WalkBox { points, island, .. } in &grid.polygons {
                let edges = points.iter().zip(points.iter().cycle().skip(1));
                areas[*island as usize] += edges.map(|(a, b)| (a.x * b.y - a.y * b.x) / 2.0).sum::<f64>();
            }
            areas.sort_by(f64::total_cmp);
            areas
        };
        let actual = islands(&shapes, units.iter().map(|unit| &unit.1).collect());
        shapes.0.extend(units.into_iter().map(|unit| unit.2));
        let expected = islands(&shapes, Vec::new());
        let agree = actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4);
        assert!(agree && actual.len() == expected.len(), "{seed}: {actual:?} {expected:?}");
    }
}
