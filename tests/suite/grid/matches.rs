//! Random characters and matches against the model.

use footpath::proto::*;
use footpath::{Error, Navigator};
use serde_json::{Value, json};

use crate::support::model::{Model, Spot, distance};
use crate::support::random_match::RandomMatch;
use crate::support::*;

/// Calls `check` for some requests in each of some scenes, if the request leaves any ground.
fn for_each_request(
    seeds: std::ops::Range<u64>,
    mut check: impl FnMut(&mut RandomMatch, &Model, &RouteRequest),
) {
    for seed in seeds {
        let mut game = RandomMatch::new(seed);
        let scene = game.scene.clone();
        for _ in 0..6 {
            let world = game.world();
            let request = game.route_request(&world);
            let model = Model::new(&scene, &request);
            if !model.snap_targets().is_empty() {
                check(&mut game, &model, &request);
            } else {
                assert_eq!(game.navigator.route(&request), Err(Error::NoGround));
            }
        }
    }
}

/// Where a route from or to the point ends, and its node.
fn placed(model: &Model, point: Xy) -> (Xy, Spot) {
    let nearest =
        || model.nearest_of(point, model.snap_targets()).map(|spot| (model.point_of(spot), spot)).unwrap();
    model.anchor(point).map_or_else(nearest, |spot| (point, spot))
}

fn start_of(model: &Model, point: Xy) -> (Xy, Spot) {
    let way_out = model.way_out(point).filter(|_| model.anchor(point).is_none());
    way_out.map_or_else(|| placed(model, point), |spot| placed(model, model.point_of(spot)))
}

#[test]
fn routes_are_the_cheapest_and_pass_check_path() {
    let mut seen = std::collections::BTreeMap::new();
    for_each_request(0..350, |game, model, request| {
        let (start, start_node) = start_of(model, xy(request.start));
        let (costs, targets) = (model.costs_from(start_node), model.snap_targets());
        let cost_of = |spot| costs.get(&spot).copied().unwrap_or(f64::INFINITY);
        for _ in 0..4 {
            let (goal, stop_within) = (game.point(), game.stop_within());
            let request = RouteRequest {
                goal: point(goal),
                stop_within,
                smoothing: Smoothing::LineOfSight.into(),
                ..request.clone()
            };
            let route = game.navigator.route(&request).unwrap();
            let end = points(&route).pop().unwrap();
            assert_eq!((points(&route)[0], route.start_snapped), (start, start != xy(request.start)));

            let is_within =
                |spot: &Spot| stop_within > 0.0 && distance(model.point_of(*spot), goal) <= stop_within;
            let (legal_goal, goal_node) = placed(model, goal);
            let within = targets.iter().copied().filter(is_within).map(cost_of).reduce(f64::min);
            let best = within.unwrap_or(cost_of(goal_node));
            assert_eq!(route.goal_snapped, within.is_none() && legal_goal != goal);
            if best.is_finite() {
                assert_eq!(route.outcome(), Outcome::Complete);
                assert!(if within.is_some() {
                    targets.iter().any(|spot| is_within(spot) && end == model.point_of(*spot))
                } else {
                    end == legal_goal
                });
                assert_close(route.cost, best);
            } else {
                let nearest = model
                    .nearest_of(goal, targets.iter().copied().filter(|spot| costs.contains_key(spot)))
                    .unwrap();
                assert_eq!((route.outcome(), end), (Outcome::Partial, model.point_of(nearest)));
                assert_close(route.cost, cost_of(nearest));
            }

            let plain = game
                .navigator
                .route(&RouteRequest { smoothing: Smoothing::None.into(), ..request.clone() })
                .unwrap();
            let taut = game
                .navigator
                .route(&RouteRequest { smoothing: Smoothing::Taut.into(), ..request.clone() })
                .unwrap();
            assert!(
                taut.length <= route.length + 1e-9
                    && weight(model, &taut.waypoints) <= weight(model, &route.waypoints) * (1.0 + 1e-6)
            );
            for route in [&route, &plain, &taut] {
                check_legs(model, route);
                assert!(
                    game.navigator
                        .check_path(&like(&request, json!({"waypoints": route.waypoints})))
                        .unwrap()
                        .valid
                );
            }
            check_smoothing(model, &route, &plain);
            let kinds = route.waypoints.iter().map(|waypoint| waypoint.movement().as_str_name());
            kinds.chain([route.outcome().as_str_name()]).for_each(|kind| *seen.entry(kind).or_insert(0) += 1);
        }
    });
    assert!(seen.len() == 6 && seen.values().all(|&count| count > 100), "{seen:?}");
}

fn ends(leg: &[Waypoint]) -> (Xy, Xy) {
    ((leg[0].x, leg[0].y), (leg[leg.len() - 1].x, leg[leg.len() - 1].y))
}

fn check_legs(model: &Model, route: &RouteResponse) {
    for leg in route.waypoints.windows(2) {
        let (from, to) = ends(leg);
        let (first, last) = (model.open.cell(from), model.open.cell(to));
        let mut crossed =
            model.pieces(from, to).into_iter().map(|(cell, _)| cell).filter(|&cell| cell != last);
        let holds = match leg[1].movement() {
            Movement::Walk => {
                model.is_legal(from, to)
                    && crossed.all(|cell| {
                        cell == first
                            || !model.slides(cell)
                            || distance(from, to) < 2.2 * model.open.cell_size
                    })
            }
            Movement::Slide => model.is_legal(from, to) && crossed.all(|cell| model.slides(cell)),
            Movement::Jump => {
                model.jump(first, ((last.0 - first.0).signum(), (last.1 - first.1).signum())) == Some(last)
            }
            Movement::Link => model.links.iter().any(|link| {
                let own = (xy(link.entry), xy(link.exit));
                link.name == leg[1].link && (own == (from, to) || (link.two_way && own == (to, from)))
            }),
            _ => false,
        };
        assert!(holds && from != to, "{leg:?} of {route:?}");
    }
}

/// Of the walks.
fn weight(model: &Model, waypoints: &[Waypoint]) -> f64 {
    let walks = waypoints.windows(2).filter(|leg| leg[1].movement() == Movement::Walk);
    walks.map(|leg| model.weight(ends(leg).0, ends(leg).1)).sum()
}

fn check_smoothing(model: &Model, smoothed: &RouteResponse, plain: &RouteResponse) {
    let total = |waypoints: &[Waypoint]| weight(model, waypoints);
    assert!(
        total(&smoothed.waypoints) <= total(&plain.waypoints) * (1.0 + 1e-7),
        "{smoothed:?} is costlier than {plain:?}"
    );
    for kind in [Movement::Jump, Movement::Slide, Movement::Link] {
        let length = |route: &RouteResponse| -> f64 {
            route
                .waypoints
                .windows(2)
                .filter(|leg| leg[1].movement() == kind)
                .map(|leg| distance(ends(leg).0, ends(leg).1))
                .sum()
        };
        // A slide at either end of the route begins or ends level with it, not at the centre.
        let leeway = if kind == Movement::Slide { 2_f64.sqrt() * model.open.cell_size } else { 0.0 };
        assert!(
            (-1e-9..=leeway + 1e-9).contains(&(length(plain) - length(smoothed))),
            "{smoothed:?} lost a move of {plain:?}"
        );
    }
    for turn in smoothed
        .waypoints
        .windows(3)
        .filter(|turn| turn[1..].iter().all(|to| to.movement() == Movement::Walk))
    {
        let (from, to) = ends(turn);
        let could_go = model.is_clear_by(from, to, 2e-6 + model.open.f32_error())
            && model.pieces(from, to).iter().all(|&(cell, _)| !model.slides(cell))
            && model.weight(from, to) <= total(turn);
        assert!(!could_go, "{:?} is spare in {smoothed:?}", turn[1]);
    }
}

#[test]
fn grids_snaps_and_drops_obey_the_profile_and_the_match() {
    for_each_request(1000..1200, |game, model, request| {
        let (grid, click) = (&model.open, xy(request.goal));
        let nearest =
            xy(game.navigator.nearest_legal(&like(request, json!({"point": request.goal}))).unwrap().point);
        assert_eq!(nearest, if model.is_legal(click, click) { click } else { placed(model, click).0 });

        let costs = model.costs_from(start_of(model, xy(request.start)).1);
        let is_reachable = |spot| costs.contains_key(&spot);
        let found = game
            .navigator
            .nearest_legal(&like(request, json!({"point": request.goal, "reachable_from": request.start})));
        let expected = if model.anchor(click).is_some_and(is_reachable) {
            click
        } else {
            model.point_of(
                model
                    .nearest_of(click, model.snap_targets().into_iter().filter(|&spot| is_reachable(spot)))
                    .unwrap(),
            )
        };
        assert_eq!(xy(found.unwrap().point), expected);

        let landing =
            xy(game.navigator.drop_target(&like(request, json!({"point": request.goal}))).unwrap().point);
        let (column, row) = grid.cell(click);
        let below = (row..grid.rows)
            .map(|row| (column, row))
            .find(|&cell| grid.is_open(cell))
            .map(|cell| grid.centre(cell));
        let same_x = below.map(|centre| (click.0, centre.1)).filter(|&point| model.is_legal(point, point));
        assert_eq!(landing, same_x.or(below).unwrap_or(nearest));

        if request.ignore.is_empty() {
            let asked = GetGridRequest {
                profile: request.profile.clone(),
                world: request.world.clone(),
                ..grid_request(SCENE, "")
            };
            let answer = game.navigator.get_grid(&asked).unwrap();
            assert_eq!(answer.summary.as_ref().unwrap().islands, model.island_count());
            assert_eq!(oracle::Oracle::from(answer).picture(), grid.picture());
        }
    });
}

#[test]
fn rays_moves_and_path_checks_are_exact() {
    let (mut clear, mut stopped, mut slid) = (0, 0, 0);
    for_each_request(2000..2150, |game, model, request| {
        for _ in 0..8 {
            let (start, far, cell_size) = (game.point(), game.point(), model.open.cell_size);
            let target = if game.random.bool() {
                far
            } else {
                (start.0 + (far.0 - start.0) / 4.0, start.1 + (far.1 - start.1) / 4.0)
            };
            let way = json!({"start": point(start), "target": point(target)});
            let ray = game.navigator.raycast(&like(request, way.clone())).unwrap();
            let check = game
                .navigator
                .check_path(&like(request, json!({"waypoints": [point(start), point(target)]})))
                .unwrap();
            let moved = game.navigator.move_along(&like(request, way)).unwrap();
            let end = xy(moved.point);
            assert_eq!(
                (ray.clear, check.valid),
                (model.is_legal(start, target), ray.clear),
                "{start:?} to {target:?}"
            );
            assert_eq!(ray.stop.is_some(), model.is_legal(start, start));
            assert!(model.is_legal(end, end));
            let Some(Point { x, y, .. }) = ray.stop else { continue };

            assert_eq!(moved.blocked, !ray.clear);
            assert!(model.is_legal(start, (x, y)));
            if ray.clear {
                assert_eq!(((x, y), end), (target, target));
                clear += 1;
                continue;
            }
            let share = ((distance(start, (x, y)) + 0.051 * cell_size) / distance(start, target)).min(1.0);
            let beyond = (start.0 + (target.0 - start.0) * share, start.1 + (target.1 - start.1) * share);
            assert!(
                !model.is_clear_by(start, beyond, 4e-6 + model.open.f32_error()),
                "{start:?} to {target:?} stops early, at {x},{y}"
            );
            assert!(
                distance(end, target) <= distance((x, y), target) + 1e-9,
                "{start:?} to {target:?} slid away, to {end:?}"
            );
            // The walls hold: it ends on ground that it could have walked to.
            if model.profile.radius == 0.0 {
                let walks = model.open.costs_from(model.open.cell(start), 1.4);
                assert!(walks[model.open.index(model.open.cell(end))].is_finite());
            }
            stopped += 1;
            slid += usize::from(end != (x, y));
        }
    });
    assert!(clear > 500 && stopped > 500 && slid > 300, "{clear} clear, {stopped} stopped, {slid} slid");
}

fn random_batch(game: &mut RandomMatch, size: usize) -> BatchRequest {
    let world = game.world();
    let mut query = || {
        let route = RouteRequest {
            scene: String::new(),
            world: None,
            stop_within: game.stop_within(),
            ..game.route_request(&world)
        };
        let way = json!({"start": route.start, "target": route.goal});
        let kind = match game.random.u8(..10) {
            0 => query::Query::NearestLegal(like(
                &route,
                json!({"point": route.goal, "reachable_from": route.start}),
            )),
            1 => query::Query::DropTarget(like(&route, json!({"point": route.goal}))),
            2 => query::Query::Raycast(like(&route, way)),
            3 => query::Query::MoveAlong(like(&route, way)),
            4 => query::Query::CheckPath(like(&route, json!({"waypoints": [route.start, route.goal]}))),
            5 => query::Query::Route(message(with(
                json!(route),
                game.random.choice([json!({"goal": null}), json!({"profile": "?"})]).unwrap(),
            ))),
            _ => query::Query::Route(route),
        };
        Query { query: Some(kind) }
    };
    let queries = (0..size).map(|_| query()).collect();
    BatchRequest { scene: SCENE.into(), world: Some(world), queries, ..Default::default() }
}

/// What a query of a batch gives as a call of its own, as JSON.
fn single_call(navigator: &Navigator, batch: &BatchRequest, query: &Query) -> Value {
    let (kind, request) = json!(query).as_object().unwrap().clone().into_iter().next().unwrap();
    let request = with(request, json!({"scene": batch.scene, "world": batch.world}));
    let answer = match kind.as_str() {
        "route" => navigator.route(&message(request)).map(|answer| json!(answer)),
        "nearestLegal" => navigator.nearest_legal(&message(request)).map(|answer| json!(answer)),
        "dropTarget" => navigator.drop_target(&message(request)).map(|answer| json!(answer)),
        "raycast" => navigator.raycast(&message(request)).map(|answer| json!(answer)),
        "moveAlong" => navigator.move_along(&message(request)).map(|answer| json!(answer)),
        _ => navigator.check_path(&message(request)).map(|answer| json!(answer)),
    };
    answer.map_or_else(
        |error| {
            let code = [("INVALID_FIELD", 3), ("PROFILE_NOT_FOUND", 5), ("NO_GROUND", 9)].into_iter().find(|code| code.0 == error.reason());
            json!({"failure": {"code": code.unwrap().1, "reason": error.reason(), "message": error.to_string()}})
        },
        |answer| json!({kind: answer}),
    )
}

#[test]
fn a_batch_equals_its_single_calls() {
    for seed in 3000..3120 {
        let mut game = RandomMatch::new(seed);
        let batch = random_batch(&mut game, if seed % 10 == 0 { 400 } else { 25 });
        let answers = game.navigator.batch(&batch).unwrap().answers;
        assert_eq!(answers.len(), batch.queries.len());
        for (query, answer) in batch.queries.iter().zip(answers) {
            assert_eq!(json!(answer), single_call(&game.navigator, &batch, query), "{query:?}");
        }
    }
}

#[test]
fn no_request_changes_anothers_answer() {
    let mut games: Vec<RandomMatch> = (4000..4012).map(RandomMatch::new).collect();
    let batches: Vec<BatchRequest> =
        (0..120).map(|turn| random_batch(&mut games[turn % 12], 1 + turn % 3)).collect();
    let ask = |turn: usize| games[turn % 12].navigator.batch(&batches[turn]).unwrap();
    // A new thread has none of the memory that requests share.
    let alone: Vec<BatchResponse> = (0..120)
        .map(|turn| std::thread::scope(|scope| scope.spawn(move || ask(turn)).join().unwrap()))
        .collect();
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let alone = &alone;
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed);
                (0..500).map(|_| random.usize(..120)).for_each(|turn| assert_eq!(ask(turn), alone[turn]));
            });
        }
    });
}
