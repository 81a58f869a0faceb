//! Random grids against the oracle. Widths gather round 64, where the bitmap's words end.

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::json;

use crate::support::model::distance;
use crate::support::oracle::Oracle;
use crate::support::*;

struct World {
    random: Rng,
    oracle: Oracle,
    navigator: Navigator,
    diagonal_cost: f64,
    y_is_up: bool,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let long = random.choice([1, 2, 7, 55, 56, 57, 58, 62, 63, 64, 65, 66, 113, 127, 128, 129]).unwrap();
        let short = random.i64(1..45);
        let (columns, rows) = if seed.is_multiple_of(3) { (short, long) } else { (long, short) };
        let frames =
            [((0., 0.), 1.), ((-320., 75.), 10.), ((0.3, -7.7), 0.1), ((-1e6, 3e6), 0.25), ((1e8, 5.), 3.3)];
        let (origin, cell_size) = random.choice(frames).unwrap();
        let density = random.choice([0.0, 0.01, 0.05, 0.2, 0.35, 0.5, 0.95]).unwrap();
        let open = (0..columns * rows).map(|_| random.f64() >= density).collect();
        let mut oracle = Oracle { origin, cell_size, columns, rows, open };
        for _ in 0..random.u32(0..5) {
            let (left, top, width, height) =
                (random.i64(0..columns), random.i64(0..rows), random.i64(1..12), random.i64(1..25));
            let inside =
                |&(x, y): &(i64, i64)| (left..left + width).contains(&x) && (top..top + height).contains(&y);
            let covered: Vec<usize> = oracle.cells().filter(inside).map(|cell| oracle.index(cell)).collect();
            covered.into_iter().for_each(|index| oracle.open[index] = false);
        }
        oracle.open[random.usize(..(columns * rows) as usize)] = true;

        let diagonal_cost = random.choice([1.4, 2_f64.sqrt(), 1.001, 1.5, 1.999]).unwrap();
        let y_is_up = random.bool();
        let navigator = navigator_with(json!({
            "bounds": {"x": origin.0, "y": origin.1, "width": columns as f64 * cell_size, "height": rows as f64 * cell_size},
            "cell_size": cell_size,
            "up": if y_is_up { "y" } else { "negative_y" },
            "fall_speed": 8,
            "profiles": {"default": {"diagonal_cost": diagonal_cost}},
            "variants": {"default": {"mask": {"rows": oracle.picture().split('/').collect::<Vec<_>>()}}},
        }));
        Self { random, oracle, navigator, diagonal_cost, y_is_up }
    }

    /// Often on a corner, an edge or a centre, and sometimes outside the grid.
    fn point(&mut self) -> Xy {
        let Self { random, oracle, .. } = self;
        let reach = if random.u8(..8) == 0 { 300 } else { 0 };
        let mut along = |count: i64| {
            let anywhere = random.f64();
            random.i64(-reach..count + reach) as f64 + random.choice([0.0, 0.5, 0.5, 0.25, anywhere]).unwrap()
        };
        oracle.in_world((along(oracle.columns), along(oracle.rows)))
    }

    /// Where `found` should be the nearest centre. Rounding decides ties unless the frame is exact.
    #[track_caller]
    fn assert_nearest(&self, found: Xy, to: Xy, accept: impl Fn((i64, i64)) -> bool) {
        let oracle = &self.oracle;
        let best = oracle.centre(oracle.nearest(to, &accept).unwrap());
        if [1.0, 10.0, 0.25].contains(&oracle.cell_size) {
            assert_eq!(found, best, "nearest to {to:?}");
        } else {
            assert!(oracle.is_legal(found) && accept(oracle.cell(found)));
            assert_eq!(found, oracle.centre(oracle.cell(found)));
            assert_close(distance(found, to), distance(best, to));
        }
    }

    /// What `NearestLegal` gives, once that is checked.
    fn snapped(&self, click: Xy) -> Xy {
        let nearest = self.navigator.nearest_legal(&nearest_request(SCENE, click)).unwrap();
        assert_eq!(nearest.snapped, !self.oracle.is_legal(click));
        assert_close(nearest.distance, distance(click, xy(nearest.point)));
        if nearest.snapped {
            self.assert_nearest(xy(nearest.point), click, |_| true);
        } else {
            assert_eq!(xy(nearest.point), click);
        }
        xy(nearest.point)
    }
}

fn for_each_world(seeds: std::ops::Range<u64>, mut check: impl FnMut(&mut World)) {
    for seed in seeds {
        println!("seed {seed}");
        check(&mut World::new(seed));
    }
}

#[test]
fn the_compiled_grid_is_the_one_drawn() {
    for_each_world(0..200, |World { oracle, navigator, .. }| {
        assert_eq!(picture(navigator, ""), oracle.picture());
        let summary = navigator.get_grid(&grid_request(SCENE, "")).unwrap().summary.unwrap();
        assert_eq!(summary.walkable_cells as usize, oracle.open.iter().filter(|&&open| open).count());
        assert_eq!(summary.islands, oracle.island_count());
    });
}

#[test]
fn routes_are_cheapest_legal_and_have_no_spare_waypoint() {
    let (mut complete, mut partial, mut loose) = (0, 0, 0);
    for_each_world(1000..1300, |world| {
        let start = world.point();
        let legal_start = world.snapped(start);
        let costs = world.oracle.costs_from(world.oracle.cell(legal_start), world.diagonal_cost);
        for _ in 0..15 {
            let goal = world.point();
            let oracle = &world.oracle;
            let is_reachable = |cell| costs[oracle.index(cell)].is_finite();
            let request = route_request(SCENE, start, goal);
            let route = world.navigator.route(&request).unwrap();
            let (waypoints, legal_goal) = (points(&route), world.snapped(goal));
            let end = waypoints[waypoints.len() - 1];

            assert_eq!((route.start_snapped, route.goal_snapped), (legal_start != start, legal_goal != goal));
            assert_eq!(waypoints[0], legal_start);
            if is_reachable(oracle.cell(legal_goal)) {
                assert_eq!((route.outcome(), end), (Outcome::Complete, legal_goal));
                complete += 1;
            } else {
                assert_eq!(route.outcome(), Outcome::Partial);
                world.assert_nearest(end, goal, is_reachable);
                partial += 1;
            }
            assert_close(route.cost, costs[oracle.index(oracle.cell(end))] * oracle.cell_size);
            assert_close(route.length, waypoints.windows(2).map(|leg| distance(leg[0], leg[1])).sum());
            oracle.assert_legal(&route);
            for turn in waypoints.windows(3) {
                assert_eq!(turn[1], oracle.centre(oracle.cell(turn[1])));
                assert!(
                    !oracle.is_clear_by(turn[0], turn[2], 2e-6 + oracle.f32_error()),
                    "{:?} is spare in {route:?}",
                    turn[1]
                );
            }
            loose += usize::from(!is_taut(world, request.clone(), &route));
            check_unsmoothed(world, request, &route);
        }
    });
    assert!(complete > 2000 && partial > 500, "{complete} complete, {partial} partial");
    // Keeping clear of a corner that the default route grazes can be the longer way, and is then not done.
    assert!(loose < 10, "{loose} routes were not pulled tight");
}

/// Checks the taut route, and returns whether each of its turns is round a corner and just clear of it.
fn is_taut(world: &World, request: RouteRequest, default: &RouteResponse) -> bool {
    let (oracle, request) = (&world.oracle, RouteRequest { smoothing: Smoothing::Taut.into(), ..request });
    let route = world.navigator.route(&request).unwrap();
    oracle.assert_legal(&route);
    assert_eq!(
        (route.waypoints.first(), route.waypoints.last()),
        (default.waypoints.first(), default.waypoints.last())
    );
    assert!(route.cost == default.cost && route.length <= default.length + 1e-6 * oracle.cell_size);
    let waypoints: Vec<Xy> = points(&route).into_iter().map(|point| oracle.in_cells(point)).collect();
    waypoints.windows(3).all(|turn| {
        let ((x, y), corner) = (turn[1], (turn[1].0.round(), turn[1].1.round()));
        let wall = ((2.0 * corner.0 - x).floor() as i64, (2.0 * corner.1 - y).floor() as i64);
        let side = |to: Xy| (x - turn[0].0) * (to.1 - y) - (y - turn[0].1) * (to.0 - x);
        let is_just_clear = [x - corner.0, y - corner.1].iter().all(|gap| (gap.abs() - 0.01).abs() < 1e-6);
        let is_at_an_end =
            [waypoints[0], waypoints[waypoints.len() - 1]].iter().any(|&end| distance(end, turn[1]) < 0.03);
        is_at_an_end
            || (is_just_clear
                && !oracle.is_open(wall)
                && side(turn[2]) * side((wall.0 as f64 + 0.5, wall.1 as f64 + 0.5)) > 0.0)
    })
}

fn check_unsmoothed(world: &World, request: RouteRequest, smoothed: &RouteResponse) {
    let oracle = &world.oracle;
    let route =
        world.navigator.route(&RouteRequest { smoothing: Smoothing::None.into(), ..request }).unwrap();
    oracle.assert_legal(&route);
    assert_eq!((route.outcome, route.cost), (smoothed.outcome, smoothed.cost));
    assert_eq!(
        (route.waypoints.first(), route.waypoints.last()),
        (smoothed.waypoints.first(), smoothed.waypoints.last())
    );
    assert!(smoothed.length <= route.length + 1e-6 * oracle.cell_size);
    let mut cells: Vec<_> = points(&route).into_iter().map(|point| oracle.cell(point)).collect();
    cells.dedup();
    let step_cost = |step: &[(i64, i64)]| match ((step[0].0 - step[1].0).abs(), (step[0].1 - step[1].1).abs())
    {
        (1, 1) => world.diagonal_cost,
        (0, 1) | (1, 0) => 1.0,
        _ => panic!("{step:?} is not one step"),
    };
    assert_close(route.cost, cells.windows(2).map(step_cost).sum::<f64>() * oracle.cell_size);
    // A centre is left out only in an end's own cell, and only if the route would double back at it.
    let stops = Vec::from_iter(points(&route).into_iter().map(|point| oracle.in_cells(point)));
    for (index, &cell) in cells.iter().enumerate() {
        let (x, y) = (cell.0 as f64 + 0.5, cell.1 as f64 + 0.5);
        let doubles_back = |a: Xy, b: Xy| (a.0 - x) * (b.0 - x) + (a.1 - y) * (b.1 - y) > -1e-6;
        let centre = |index: usize| (cells[index].0 as f64 + 0.5, cells[index].1 as f64 + 0.5);
        let (start, end, last) = (stops[0], stops[stops.len() - 1], cells.len() - 1);
        assert!(
            last == 0
                || points(&route).contains(&oracle.centre(cell))
                || (last == 1 && doubles_back(start, end))
                || (index == 0 && doubles_back(start, centre(1)))
                || (index == last && doubles_back(end, centre(last - 1))),
            "{route:?}"
        );
    }
}

#[test]
fn a_search_cut_short_is_legal_and_otherwise_changes_nothing() {
    let mut exhausted = 0;
    for_each_world(2000..2150, |world| {
        for _ in 0..10 {
            let request = route_request(SCENE, world.point(), world.point());
            let whole = world.navigator.route(&request).unwrap();
            let max_expansions = world.random.u32(1..12);
            let route = world.navigator.route(&RouteRequest { max_expansions, ..request }).unwrap();
            if route.outcome() == Outcome::BudgetExhausted {
                world.oracle.assert_legal(&route);
                assert_eq!(route.waypoints[0], whole.waypoints[0]);
                exhausted += 1;
            } else {
                assert_eq!(route, whole);
            }
        }
    });
    assert!(exhausted > 100);
}

#[test]
fn snaps_agree_with_brute_force() {
    for_each_world(3000..3200, |world| {
        let from = world.point();
        let costs = world.oracle.costs_from(world.oracle.cell(world.snapped(from)), 1.4);
        for _ in 0..15 {
            let far = (world.random.i32(-999..999) as f64 * 1e6, world.point().1);
            let click = if world.random.u8(..6) == 0 { far } else { world.point() };
            let anywhere = world.snapped(click);
            assert!(!world.navigator.nearest_legal(&nearest_request(SCENE, anywhere)).unwrap().snapped);

            let request =
                NearestLegalRequest { reachable_from: point(from), ..nearest_request(SCENE, click) };
            let found = xy(world.navigator.nearest_legal(&request).unwrap().point);
            let is_reachable = |cell| costs[world.oracle.index(cell)].is_finite();
            if anywhere == click && is_reachable(world.oracle.cell(click)) {
                assert_eq!(found, click);
            } else {
                world.assert_nearest(found, click, is_reachable);
            }
        }
    });
}

#[test]
fn drops_agree_with_a_scan_of_the_column() {
    for_each_world(4000..4200, |world| {
        for _ in 0..20 {
            let release = world.point();
            let landing = world.navigator.drop_target(&drop_request(SCENE, release)).unwrap();
            let (oracle, down) = (&world.oracle, if world.y_is_up { -1 } else { 1 });
            let (column, row) = oracle.cell(release);
            let below = (0..1000).map(|step| (column, row + down * step)).find(|&cell| oracle.is_open(cell));
            let expected =
                below.map_or_else(|| world.snapped(release), |cell| (release.0, oracle.centre(cell).1));
            assert_eq!(landing.in_column, below.is_some());
            // The x is kept unless rounding it would put the thing in a wall.
            let held = |(x, y): Xy| (f64::from(x as f32), f64::from(y as f32));
            if xy(landing.point) != expected {
                assert!(!oracle.is_legal(held(expected)) && oracle.is_legal(held(xy(landing.point))));
                assert!(distance(xy(landing.point), expected) < 0.006 * oracle.cell_size);
            }
            let height = ((expected.1 - release.1) * down as f64).max(0.0);
            assert_eq!((landing.fall_height, landing.fall_seconds), (height, height / 8.0));
        }
    });
}
