//! The fast search beside the exact one, on random maps and matches that are many tiles across.
//!
//! `FOOTPATH_SEEDS=0..2000 cargo test --release --test suite grid::fast -- --nocapture` is the long run.

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::*;

/// A box of whole cells, as x, y, width and height.
type Area = [i32; 4];

fn holds([x, y, width, height]: Area, (column, row): (i32, i32)) -> bool {
    (x..x + width).contains(&column) && (y..y + height).contains(&row)
}

fn shape(area: Area, more: Value) -> Value {
    let [x, y, width, height] = area.map(f64::from);
    with(rect(x, y, width, height), more)
}

/// Returns a scene with the profiles `exact` and `fast`, which differ in nothing else.
fn with_both_searches(area: Value, profile: Value) -> Navigator {
    let fast = with(profile.clone(), json!({"search": "fast"}));
    navigator_with(
        json!({"cell_size": 1, "variants": {"default": area}, "profiles": {"exact": profile, "fast": fast}}),
    )
}

struct Game {
    navigator: Navigator,
    /// `#` is a wall, `m` mud, `r` a road, `i` ice and `w` water.
    cells: Vec<Vec<char>>,
    /// The flag `rain` turns this area to mud.
    puddle: Area,
    mud: f64,
    road: f64,
    is_four_way: bool,
    link_costs: Vec<f64>,
    flags: Vec<String>,
}

impl Game {
    fn new(random: &mut Rng) -> Self {
        let (columns, rows) = (random.i32(40..150), random.i32(40..150));
        let mut cells = vec![vec!['.'; columns as usize]; rows as usize];
        let any_area = |random: &mut Rng, most: [i32; 2]| {
            let [width, height] = most.map(|most| random.i32(1..=most));
            let (width, height) = if random.bool() { (width, height) } else { (height, width) };
            [random.i32(-4..columns), random.i32(-4..rows), width, height]
        };
        let mut paint = |area: Area, mark: char, random: &mut Rng| {
            let (is_round, density) =
                (area[2].min(area[3]) > 4 && random.bool(), if random.u8(..8) == 0 { 0.25 } else { 1. });
            for (x, y) in
                (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))).filter(|&cell| holds(area, cell))
            {
                let [across, down] = [(x - area[0], area[2]), (y - area[1], area[3])]
                    .map(|(at, size)| f64::from(2 * at + 1) / f64::from(size) - 1.);
                if (!is_round || across.hypot(down) <= 1.) && random.f64() < density {
                    cells[y as usize][x as usize] = mark;
                }
            }
        };
        let mut doors = Vec::new();
        for _ in 0..columns * rows / random.i32(200..900) {
            let (mark, most) = random
                .choice([
                    ('#', [24, 24]),
                    ('#', [70, 2]),
                    ('#', [70, 2]),
                    ('m', [40, 40]),
                    ('r', [90, 3]),
                    ('i', [12, 12]),
                    ('w', [60, 4]),
                ])
                .unwrap();
            let area = any_area(random, most);
            paint(area, mark, random);
            if most == [70, 2] {
                let door = [area[0] + random.i32(0..area[2]) - 1, area[1] + random.i32(0..area[3]) - 1, 4, 4];
                paint(door, '.', random);
                doors.extend(random.bool().then_some(door));
            }
        }
        let mut flags = Vec::from_iter((0..doors.len()).map(|number| format!("door {number}")));
        let blocked =
            Vec::from_iter(doors.iter().zip(&flags).map(|(&door, flag)| shape(door, json!({"when": flag}))));
        let puddle = any_area(random, [30, 30]);
        flags.extend(["rain", "power"].map(String::from));
        let link_costs =
            Vec::from_iter((0..random.choice([0, 0, 2, 8, 30]).unwrap()).map(|_| f64::from(random.u8(..40))));
        let links = link_costs.iter().enumerate().map(|(number, cost)| {
            let [entry, exit] = [(); 2].map(|()| json!({"x": random.f64() * f64::from(columns), "y": random.f64() * f64::from(rows)}));
            let when = if random.u8(..4) == 0 { "power" } else { "" };
            json!({"name": number.to_string(), "entry": entry, "exit": exit, "cost": cost, "two_way": random.bool(), "when": when})
        });
        let links = Vec::from_iter(links);
        let (mud, road) = random.choice([(1., 1.), (3., 1.), (2., 0.5), (10., 0.7), (1000., 1.)]).unwrap();
        let (radius, is_four_way) =
            (random.choice([0., 0., 0.4, 0.7, 0.9, 1.4]).unwrap(), random.u8(..4) == 0);
        let mut profile = json!({
            "radius": radius,
            "terrain_costs": {"m": mud, "r": road},
            "blocked_terrains": ["w"],
            "four_way": is_four_way,
            "slides_on": if random.u8(..4) == 0 { vec!["i"] } else { vec![] },
        });
        if random.u8(..4) == 0 {
            profile["jump"] = json!({"over": ["w"], "max_cells": 5});
        }
        let area = json!({
            "mask": {"rows": Vec::from_iter(cells.iter().map(String::from_iter)), "legend": {"m": "m", "r": "r", "i": "i", "w": "w"}},
            "walkable": [shape(puddle, json!({"terrain": "m", "when": "rain"}))],
            "blocked": blocked,
            "links": links,
        });
        Self {
            navigator: with_both_searches(area, profile),
            cells,
            puddle,
            mud,
            road,
            is_four_way,
            link_costs,
            flags,
        }
    }

    fn anywhere(&self, random: &mut Rng) -> Xy {
        let [x, y] = [self.cells[0].len(), self.cells.len()]
            .map(|side| f64::from((random.f64() * side as f64) as f32));
        (x, y)
    }

    /// Returns a request with a random match, and that match's soft areas with their costs.
    fn request(&self, random: &mut Rng) -> (RouteRequest, Vec<(Area, f64)>) {
        let (mut obstacles, mut soft) = (Vec::new(), Vec::new());
        let crowd = self.anywhere(random);
        for _ in 0..random.choice([0, 5, 50]).unwrap() {
            let (x, y) = if random.bool() {
                self.anywhere(random)
            } else {
                (crowd.0 + 14. * random.f64(), crowd.1 + 14. * random.f64())
            };
            let size = if random.u8(..10) == 0 { 12 } else { 2 };
            let area = [x as i32, y as i32, random.i32(1..=size), random.i32(1..=size)];
            let cost = (random.u8(..3) == 0).then(|| f64::from(random.u8(2..9)));
            soft.extend(cost.map(|cost| (area, cost)));
            obstacles.push(shape(area, json!({"cost": cost})));
        }
        let flags = Vec::from_iter(self.flags.iter().filter(|_| random.bool()));
        let start = self.anywhere(random);
        let visits = if random.u8(..8) == 0 { 20 } else { 0 };
        let request = RouteRequest {
            world: Some(message(
                json!({"flags": flags, "ignore_unknown_flags": true, "obstacles": obstacles}),
            )),
            smoothing: random
                .choice([Smoothing::Unspecified, Smoothing::None, Smoothing::LineOfSight, Smoothing::Taut])
                .unwrap()
                .into(),
            stop_within: if random.u8(..6) == 0 { 20. * random.f64() } else { 0. },
            visited: (0..visits)
                .map(|_| Point::new(start.0 + 8. * random.f64() - 4., start.1 + 8. * random.f64() - 4.))
                .collect(),
            ..route_request(SCENE, start, self.anywhere(random))
        };
        (request, soft)
    }

    /// Returns a route's length, weighted by samples of the ground that it crosses.
    fn weighted_length(&self, route: &RouteResponse, request: &RouteRequest, soft: &[(Area, f64)]) -> f64 {
        let is_raining = request.world.as_ref().unwrap().flags.contains(&"rain".to_owned());
        let factor = |x: f64, y: f64| {
            let cell = (x.floor() as i32, y.floor() as i32);
            // The puddle may reach beyond the mask.
            let terrain = match self.cells.get(y as usize).and_then(|row| row.get(x as usize)) {
                _ if is_raining && holds(self.puddle, cell) => self.mud,
                Some('m') => self.mud,
                Some('r') => self.road,
                _ => 1.,
            };
            let visits = request
                .visited
                .iter()
                .filter(|at| (at.x.floor() as i32, at.y.floor() as i32) == cell)
                .count();
            let added =
                soft.iter().filter(|(area, _)| holds(*area, cell)).fold(1., |most, (_, cost)| cost.max(most));
            terrain * added * (1 + visits) as f64
        };
        let legs = route.waypoints.windows(2).map(|leg| {
            let (dx, dy) = (leg[1].x - leg[0].x, leg[1].y - leg[0].y);
            let samples = (16. * dx.hypot(dy)).round().max(1.);
            let shares = (0..samples as u32).map(|sample| (f64::from(sample) + 0.5) / samples);
            match leg[1].movement() {
                Movement::Link => self.link_costs[leg[1].link.parse::<usize>().unwrap()],
                Movement::Jump => 3. * dx.hypot(dy),
                _ => {
                    shares.map(|share| factor(leg[0].x + dx * share, leg[0].y + dy * share)).sum::<f64>()
                        * dx.hypot(dy)
                        / samples
                }
            }
        });
        legs.sum()
    }
}

fn route_by(navigator: &Navigator, profile: &str, request: &RouteRequest) -> Option<RouteResponse> {
    navigator.route(&RouteRequest { profile: profile.into(), ..request.clone() }).ok()
}

/// Walks a character that asks for a fast route on every tick, and returns whether it arrives.
fn arrives(navigator: &Navigator, request: &RouteRequest, speed: f64) -> bool {
    let mut request = RouteRequest { visited: Vec::new(), max_waypoints: 4, ..request.clone() };
    for _ in 0..4000 {
        let route = route_by(navigator, "fast", &request).unwrap();
        let (mut at, mut left) = (xy(Some(route.waypoints[0].point())), speed);
        for waypoint in &route.waypoints[1..] {
            let (dx, dy) = (waypoint.x - at.0, waypoint.y - at.1);
            let is_on_foot = matches!(waypoint.movement(), Movement::Walk | Movement::Slide);
            let share = if is_on_foot { (left / dx.hypot(dy)).min(1.) } else { 1. };
            (at, left) = ((at.0 + dx * share, at.1 + dy * share), left - dx.hypot(dy));
            if left < 0. {
                break;
            }
        }
        if left >= 0. && !route.truncated {
            return route.outcome() == Outcome::Complete;
        }
        request.start = point((f64::from(at.0 as f32), f64::from(at.1 as f32)));
    }
    false
}

#[test]
fn the_fast_search_gives_up_a_little_cost_and_nothing_else() {
    // Each item is the fast route over the exact one, by `cost` and by weighted length.
    let (mut ratios, mut complaints) = (Vec::<[f64; 2]>::new(), Vec::new());
    let (mut partial, mut short, mut hops) = (0, 0, 0);
    for (seed, mut random) in seeds_and(24, [114, 222, 898, 1433, 2258, 2299, 3290, 5630, 13220, 15355]) {
        let game = Game::new(&mut random);
        for number in 0..16 {
            let (mut request, soft) = game.request(&mut random);
            if number % 8 == 7 {
                // A ring of hard obstacles cuts this goal off.
                let (x, y) = xy(request.goal);
                let sides = [[-6, -6, 13, 1], [-6, 6, 13, 1], [-6, -6, 1, 13], [6, -6, 1, 13]];
                let ring = sides.map(|[dx, dy, width, height]| {
                    message(shape([x as i32 + dx, y as i32 + dy, width, height], json!({})))
                });
                request.world.as_mut().unwrap().obstacles.extend::<[Obstacle; 4]>(ring);
            }
            let [Some(exact), Some(fast)] =
                ["exact", "fast"].map(|profile| route_by(&game.navigator, profile, &request))
            else {
                continue;
            };
            let mut expect = |holds: bool, what: &str| {
                complaints.extend((!holds).then(|| format!("seed {seed}, route {number}: {what}")))
            };
            expect(fast.outcome == exact.outcome, "the outcomes differ");
            let is_anywhere = request.stop_within > 0. && exact.outcome() == Outcome::Complete;
            expect(is_anywhere || points(&fast).last() == points(&exact).last(), "the ends differ");
            let (world, waypoints) = (request.world.clone(), fast.waypoints.clone());
            let check = CheckPathRequest {
                scene: SCENE.into(),
                profile: "fast".into(),
                world,
                waypoints,
                ..Default::default()
            };
            expect(game.navigator.check_path(&check).unwrap().valid, "the route is not legal");
            expect(
                route_by(&game.navigator, "fast", &request).as_ref() == Some(&fast),
                "asking again gives another route",
            );

            let cells = route_by(
                &game.navigator,
                "exact",
                &RouteRequest { smoothing: Smoothing::None.into(), ..request.clone() },
            );
            let cells = cells.unwrap().waypoints;
            // A jump counts as the cells that it spans.
            let span = |leg: &[Waypoint]| (leg[1].x - leg[0].x).abs().max((leg[1].y - leg[0].y).abs());
            let jumps = cells.windows(2).filter(|leg| leg[1].movement() == Movement::Jump);
            let steps = cells.len() + jumps.map(|leg| span(leg) as usize - 1).sum::<usize>();
            if steps <= 32 && cells.iter().all(|waypoint| waypoint.movement() != Movement::Link) {
                expect(
                    fast.cost <= exact.cost + 1e-6,
                    &format!("a short route costs {}, not {}", fast.cost, exact.cost),
                );
                short += 1;
            } else if exact.cost > 0. {
                let [ours, best] = [&fast, &exact].map(|route| game.weighted_length(route, &request, &soft));
                let both = [fast.cost / exact.cost, ours / best];
                // Either search may return any of many equally cheap paths. Smoothing shortens four-way ones by anything up to
                // three tenths, and with mud of 1000 the corners that it clips outweigh all else. There only the costs compare.
                let is_smoothed = matches!(request.smoothing(), Smoothing::LineOfSight | Smoothing::Taut);
                let both =
                    if game.mud > 10. || (game.is_four_way && is_smoothed) { [both[0]; 2] } else { both };
                expect(
                    both.iter().all(|&ratio| ratio <= 1.1) && both[0] > 0.98,
                    &format!("the ratios are {both:?} of {}", exact.cost),
                );
                ratios.push(both);
            }
            partial += usize::from(fast.outcome() == Outcome::Partial);
            hops += usize::from(
                fast.waypoints
                    .iter()
                    .any(|waypoint| matches!(waypoint.movement(), Movement::Link | Movement::Jump)),
            );
        }
    }
    let means = [0, 1].map(|kind| ratios.iter().map(|both| both[kind]).sum::<f64>() / ratios.len() as f64);
    let worst = [0, 1].map(|kind| ratios.iter().fold(0., |worst, both| both[kind].max(worst)));
    let inexact = ratios.iter().filter(|both| both[0] > 1. + 1e-9).count();
    println!("{} long routes, {inexact} inexact: means {means:?}, worst {worst:?}", ratios.len());
    println!("{short} short, {partial} partial, {hops} with jumps or links");
    assert!(complaints.is_empty(), "{} complaints:\n{}", complaints.len(), complaints.join("\n"));
    assert!(means.iter().all(|&mean| mean < 1.02), "{means:?}");
    assert!(ratios.len() > 150 && inexact > 20 && short > 20 && partial > 5 && hops > 20);
}

#[test]
fn a_character_that_asks_for_a_fast_route_on_every_tick_arrives() {
    let (mut arrivals, mut stuck) = (0, Vec::new());
    for (seed, mut random) in seeds_and(12, [71, 328, 21073, 21372, 22845, 22975]) {
        let game = Game::new(&mut random);
        for number in 0..4 {
            let ((request, _), speed) = (game.request(&mut random), 0.4 + 2. * random.f64());
            if route_by(&game.navigator, "fast", &request)
                .is_some_and(|route| route.outcome() == Outcome::Complete)
            {
                arrivals += 1;
                stuck.extend((!arrives(&game.navigator, &request, speed)).then_some((seed, number)));
            }
        }
    }
    println!("{arrivals} journeys");
    assert!(stuck.is_empty() && arrivals > 20, "{stuck:?} of {arrivals} are stuck");
}

/// The two ways round a long wall lead in opposite directions and cost nearly the same, which is where a search that is not
/// exact could send a character back and forth.
#[test]
fn a_character_between_two_equal_ways_takes_one_of_them() {
    let mut stuck = Vec::new();
    for (seed, mut random) in seeds_and(8, [192, 21412, 23505]) {
        let wall = [random.i32(8..24), random.i32(20..36), random.i32(24..80), random.i32(1..8)];
        let area = json!({
            "walkable": [shape([0, 0, 112, 70], json!({})), shape([0, 69, 1, 1], json!({"terrain": "m"}))],
            "blocked": [shape(wall, json!({}))],
        });
        let navigator =
            with_both_searches(area, json!({"terrain_costs": {"m": 2}, "four_way": random.u8(..4) == 0}));
        let middle = f64::from(wall[0]) + f64::from(wall[2]) / 2.;
        for number in 0..4 {
            let start = (middle + 4. * random.f64() - 2., f64::from(wall[1]) - 0.1 - 6. * random.f64());
            let goal = (middle + 4. * random.f64() - 2., f64::from(wall[1] + wall[3]) + 20. * random.f64());
            stuck.extend(
                (!arrives(&navigator, &route_request(SCENE, start, goal), 0.5)).then_some((seed, number)),
            );
        }
    }
    assert!(stuck.is_empty(), "{stuck:?} are stuck");
}

#[test]
fn fast_routes_on_awkward_maps_are_nearly_the_cheapest_and_can_be_followed() {
    for name in [
        "dog-leg",
        "extreme-costs",
        "free-road",
        "missing-bridge",
        "narrow-detour",
        "turns-back",
        "unit-on-a-landing",
    ] {
        let case: Value =
            serde_json::from_slice(&std::fs::read(format!("tests/fixtures/fast/{name}.json")).unwrap())
                .unwrap();
        let (navigator, request) = (navigator_with(case["scene"].clone()), message(case["request"].clone()));
        let [exact, fast] = ["", "fast"].map(|profile| route_by(&navigator, profile, &request).unwrap());
        assert!(fast.cost <= 1.05 * exact.cost, "{name}: {} against {}", fast.cost, exact.cost);
        let speed = case["speed"].as_f64().unwrap_or(1.);
        assert!(fast.outcome() != Outcome::Complete || arrives(&navigator, &request, speed), "{name}");
    }
}

#[test]
fn fast_routes_over_open_ground_do_not_kink_at_tile_borders() {
    let area = json!({"walkable": [shape([0, 0, 150, 150], json!({})), shape([0, 149, 1, 1], json!({"terrain": "m"}))]});
    let navigator = with_both_searches(area, json!({"terrain_costs": {"m": 2}}));
    let mut random = Rng::with_seed(1);
    for _ in 0..100 {
        let [start, goal] = [(); 2].map(|()| (2. + 146. * random.f64(), 2. + 146. * random.f64()));
        assert_eq!(
            points(&route_by(&navigator, "fast", &route_request(SCENE, start, goal)).unwrap()),
            [start, goal]
        );
    }
}

#[test]
fn the_fast_search_needs_a_small_share_of_the_expansions() {
    let area = json!({"walkable": [shape([0, 0, 200, 200], json!({})), shape([60, 40, 70, 130], json!({"terrain": "m"}))]});
    let navigator = with_both_searches(area, json!({"terrain_costs": {"m": 5}, "radius": 0.7}));
    let world = Some(message(
        json!({"obstacles": [shape([0, 20, 190, 2], json!({})), shape([150, 90, 9, 9], json!({"cost": 4}))]}),
    ));
    let request =
        RouteRequest { world, max_expansions: 4000, ..route_request(SCENE, (5., 100.), (190., 110.)) };
    let outcomes =
        ["exact", "fast"].map(|profile| route_by(&navigator, profile, &request).unwrap().outcome());
    assert_eq!(outcomes, [Outcome::BudgetExhausted, Outcome::Complete]);
    // A budget that is too small for either ends as the exact search does.
    let request = RouteRequest { max_expansions: 3, ..request };
    assert_eq!(route_by(&navigator, "fast", &request), route_by(&navigator, "exact", &request));
}

#[test]
fn a_summary_says_where_the_fast_search_would_help_and_where_it_cannot() {
    let notes = |side: i32, kind: &str, profile: Value| {
        let area = json!({"walkable": [shape([0, 0, side, side], json!({})), shape([0, 0, 5, 5], json!({"terrain": "m"}))]});
        let mut scene = json!({"kind": kind, "variants": {"default": area}, "profiles": {"cart": profile}});
        if kind == "grid" {
            scene["cell_size"] = json!(1);
        }
        Navigator::new().put_scene(put_request(scene)).unwrap().variants["default"].notes.join("\n")
    };
    let muddy = json!({"terrain_costs": {"m": 2}});
    assert_mentions(notes(200, "grid", muddy.clone()), &["\"cart\"", "terrain costs", "search = \"fast\""]);
    assert_mentions(notes(200, "walk_boxes", json!({"search": "fast"})), &["\"cart\"", "exact search"]);
    assert_eq!(notes(50, "grid", muddy.clone()), "");
    assert_eq!(notes(200, "grid", json!({})), "");
    assert_eq!(notes(200, "grid", with(muddy, json!({"search": "fast"}))), "");
}

#[test]
fn an_unknown_search_is_refused_by_name() {
    let mut request = put_request(json!({"variants": {"default": {"walkable": [rect(0., 0., 9., 9.)]}}}));
    request
        .scene
        .as_mut()
        .unwrap()
        .profiles
        .insert("cart".into(), Profile { search: Some(7), ..Default::default() });
    assert_mentions(Navigator::new().put_scene(request).unwrap_err(), &["search", "SEARCH_FAST"]);
}
