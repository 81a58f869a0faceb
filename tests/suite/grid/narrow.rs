//! If a character fits, it passes; and one that asks again on every tick arrives.

use fastrand::Rng;
use footpath::proto::*;
use footpath::{Error, Navigator};
use serde_json::{Value, json};

use crate::support::model::distance;
use crate::support::*;

/// The oracle's lattice has this many points to a cell, along each axis.
const FINE: i32 = 8;
const SIDE: i32 = 26;

fn at((x, y): Xy) -> Value {
    json!({"x": x, "y": y})
}

/// The corridor in the middle is two cells wide, and its west end is a dead end.
const CORRIDOR: &str =
    "##########..../........##..../........##..../######..##..../######......../######........";

fn corridor(area: Value, profile: Value) -> impl Fn(Value) -> RouteResponse {
    let drawn = Drawn::with(CORRIDOR, area, with(json!({"radius": 0.9}), profile));
    move |fields| {
        let ends = json!({"scene": SCENE, "start": at((1., 2.)), "goal": at((12.5, 1.5))});
        drawn.navigator.route(&message(with(ends, fields))).unwrap()
    }
}

#[test]
fn a_door_two_tiles_wide_passes_a_character_that_fits_it() {
    let rows = ["........", "........", "........", "###..###", "........", "........", "........"];
    for (radius, islands) in [(10., 1), (14.4, 1), (16., 1), (16.01, 2)] {
        let scene = json!({"cell_size": 16, "variants": {"default": {"mask": {"rows": rows}}}, "profiles": {"default": {"radius": radius}}});
        let navigator = navigator_with(scene);
        let route = navigator.route(&route_request(SCENE, (64., 24.), (64., 88.))).unwrap();
        assert_eq!((route.outcome() == Outcome::Complete, route.length == 64.), (islands == 1, islands == 1));
        assert_eq!(navigator.get_grid(&grid_request(SCENE, "")).unwrap().summary.unwrap().islands, islands);
    }
}

#[test]
fn a_unit_of_two_by_two_tiles_follows_a_bent_corridor_by_straight_moves() {
    let route = corridor(json!({}), json!({"four_way": true}))(json!({}));
    assert_eq!((route.outcome(), route.start_snapped, route.cost), (Outcome::Complete, false, 18.));
    assert!(points(&route).windows(2).all(|leg| leg[0].0 == leg[1].0 || leg[0].1 == leg[1].1), "{route:?}");
}

#[test]
fn a_corridor_costs_what_its_dearer_side_does() {
    let mud = json!({"paint": {"rows": ["     ", "  mmm"], "legend": {"m": "mud"}}});
    let route = corridor(mud, json!({"terrain_costs": {"mud": 3}}))(json!({"goal": at((7., 2.))}));
    // Seven of the twelve half steps end on the mud or on its edge.
    assert_eq!((points(&route), route.cost), (vec![(1., 2.), (7., 2.)], (7. * 3. + 5.) / 2.));
}

#[test]
fn snaps_and_partial_routes_end_in_the_middle_of_a_corridor() {
    let door = json!({"blocked": [with(rect(6., 3., 1., 1.), json!({"when": "shut"}))]});
    let route = corridor(door, json!({}));
    let snapped = route(json!({"start": at((2.5, 1.5)), "goal": at((4.5, 2.6))}));
    assert_eq!((snapped.outcome(), points(&snapped)), (Outcome::Complete, vec![(2.5, 2.), (4.5, 2.)]));
    assert_eq!(points(&route(json!({"goal": at((6., 2.)), "stop_within": 2}))), [(1., 2.), (4., 2.)]);
    let crate_in_the_way = json!({"obstacles": [{"at": at((6.5, 3.5))}]});
    for world in [json!({"flags": ["shut"]}), crate_in_the_way] {
        let stopped = route(json!({"world": world}));
        assert_eq!((stopped.outcome(), points(&stopped)), (Outcome::Partial, vec![(1., 2.), (7., 2.)]));
    }
    assert_eq!(route(json!({})).outcome(), Outcome::Complete);
}

#[test]
fn a_link_may_end_in_a_corridor() {
    let link = json!({"entry": at((3.25, 2.)), "exit": at((12.5, 2.5)), "cost": 1, "two_way": true});
    let route = corridor(json!({"links": [link]}), json!({}));
    assert_eq!(points(&route(json!({}))), [(1., 2.), (3.25, 2.), (12.5, 2.5), (12.5, 1.5)]);
    let back = route(json!({"start": at((12.5, 1.5)), "goal": at((1., 2.))}));
    assert_eq!((points(&back), back.cost), (vec![(12.5, 1.5), (12.5, 2.5), (3.25, 2.), (1., 2.)], 4.));
}

#[test]
fn a_route_does_not_go_back_to_a_centre_that_its_start_has_passed() {
    let area = json!({"mask": {"rows": ["...."]}});
    for (four_way, smoothing) in [(true, Smoothing::Unspecified), (false, Smoothing::None)] {
        let navigator = navigator_with(
            json!({"cell_size": 10, "variants": {"default": area}, "profiles": {"default": {"four_way": four_way}}}),
        );
        let stops = |from: f64, to: f64| {
            let request =
                RouteRequest { smoothing: smoothing.into(), ..route_request(SCENE, (from, 5.), (to, 5.)) };
            Vec::from_iter(points(&navigator.route(&request).unwrap()).into_iter().map(|(x, _)| x))
        };
        assert_eq!(stops(7., 35.), [7., 15., 25., 35.]);
        assert_eq!(stops(3., 33.), [3., 5., 15., 25., 33.]);
        assert_eq!(stops(6., 9.), [6., 9.]);
    }
}

/// A cave of cells of 1. Some of its walls are doors or obstacles, which are all there in `request`.
struct Cave {
    walls: Vec<bool>,
    radius: f64,
    navigator: Navigator,
    request: RouteRequest,
}

impl Cave {
    /// Digs bent corridors that are about as wide as the character, or scatters pillars about that far apart.
    fn new(random: &mut Rng) -> Self {
        let radius =
            random.choice([0.7, 0.9, 0.51 + random.clone().f64(), 0.51 + 2. * random.clone().f64()]).unwrap();
        let cells =
            || (0..SIDE * SIDE).map(|index| (f64::from(index % SIDE) + 0.5, f64::from(index / SIDE) + 0.5));
        let mut walls = Vec::from_iter(cells().map(|_| random.f64() < 0.07 / (radius * radius)));
        if random.bool() {
            walls.fill(true);
            let mut anywhere = || (2. + 22. * random.f64(), 2. + 22. * random.f64(), random.f64());
            let mut from = anywhere();
            for to in [(); 6].map(|()| anywhere()) {
                let (dx, dy) = (to.0 - from.0, to.1 - from.1);
                for (wall, (x, y)) in walls.iter_mut().zip(cells()) {
                    let share = (((x - from.0) * dx + (y - from.1) * dy) / (dx * dx + dy * dy)).clamp(0., 1.);
                    *wall &= distance((x, y), (from.0 + share * dx, from.1 + share * dy)) > radius + to.2;
                }
                from = to;
            }
        }
        let (mut marks, mut doors, mut obstacles) = (String::new(), Vec::new(), Vec::new());
        let kinds = random.choice([1, 1, 2, 3]).unwrap();
        for (&wall, (x, y)) in walls.iter().zip(cells()) {
            let kind = random.u8(..kinds);
            marks.push(if wall && kind == 0 { '#' } else { random.choice(['.', '.', 'm']).unwrap() });
            let flag = random.choice(["a", "b"]);
            doors.extend(
                (wall && kind == 1).then(|| with(rect(x - 0.5, y - 0.5, 1., 1.), json!({"when": flag}))),
            );
            obstacles.extend((wall && kind == 2).then(|| json!({"at": at((x, y))})));
        }
        let rows = Vec::from_iter(marks.as_bytes().chunks(SIDE as usize).map(String::from_utf8_lossy));
        let area = json!({"mask": {"rows": rows, "legend": {"m": "mud"}}, "blocked": doors});
        let profile = json!({"radius": radius, "four_way": random.u8(..4) == 0, "terrain_costs": {"mud": random.choice([1, 1, 3])}});
        let navigator = navigator_with(
            json!({"cell_size": 1, "variants": {"default": area}, "profiles": {"default": profile}}),
        );
        let world = json!({"flags": ["a", "b"], "ignore_unknown_flags": true, "obstacles": obstacles});
        let smoothing = random.choice(["line_of_sight", "taut", "none"]);
        Self {
            walls,
            radius,
            navigator,
            request: message(json!({"scene": SCENE, "world": world, "smoothing": smoothing})),
        }
    }

    /// Returns the distance to the nearest wall or edge, if that is near enough to matter.
    fn clearance(&self, (x, y): Xy) -> f64 {
        let (range, mut least) = ((1.1 * self.radius) as i32 + 1, f64::INFINITY);
        for row in y as i32 - range..=y as i32 + range {
            for column in x as i32 - range..=x as i32 + range {
                if column.min(row) < 0
                    || column.max(row) >= SIDE
                    || self.walls[(row * SIDE + column) as usize]
                {
                    let gap = |at: f64, cell: i32| ((at - f64::from(cell) - 0.5).abs() - 0.5).max(0.);
                    least = least.min(gap(x, column).hypot(gap(y, row)));
                }
            }
        }
        least
    }

    fn route(&self, start: Xy, goal: Xy) -> Result<RouteResponse, Error> {
        self.navigator.route(&RouteRequest { start: point(start), goal: point(goal), ..self.request.clone() })
    }

    /// Walks a stride toward the first waypoint of a fresh route until the goal is reached.
    fn ask_on_every_tick(&self, mut here: Xy, goal: Xy, stride: f64) {
        for _ in 0..1000 {
            let route = self.route(here, goal).unwrap();
            assert_eq!((route.outcome(), route.start_snapped), (Outcome::Complete, false), "at {here:?}");
            let Some(&next) = points(&route).get(1) else { return };
            let share = (stride / distance(here, next)).min(1.);
            let along = |from: f64, to: f64| f64::from((from + (to - from) * share) as f32);
            here = (along(here.0, next.0), along(here.1, next.1));
        }
        panic!("it is stuck at {here:?}: {:?}", points(&self.route(here, goal).unwrap()));
    }
}

/// Numbers the parts of the fine lattice that straight steps join, among the points that have `least` clearance.
fn parts(clearances: &[f64], least: f64) -> Vec<Option<usize>> {
    let (mut parts, row) = (vec![None; clearances.len()], (SIDE * FINE) as usize);
    for first in 0..parts.len() {
        let mut stack = vec![first];
        while let Some(index) = stack.pop() {
            // No point near the edge has any clearance, so no step leaves the lattice.
            if clearances[index] >= least && parts[index].is_none() {
                parts[index] = Some(first);
                stack.extend([index - 1, index + 1, index - row, index + row]);
            }
        }
    }
    parts
}

#[test]
fn a_way_a_tenth_wider_than_the_character_passes_and_none_that_is_narrower() {
    let (mut passed, mut between_centres, mut refused) = (0, 0, 0);
    for (_, mut random) in seeds(60) {
        let cave = Cave::new(&mut random);
        let point_at = |index: usize| {
            let along = |steps: i32| f64::from(steps) / f64::from(FINE);
            (along(index as i32 % (SIDE * FINE)), along(index as i32 / (SIDE * FINE)))
        };
        let clearances =
            Vec::from_iter((0..(SIDE * FINE).pow(2) as usize).map(|index| cave.clearance(point_at(index))));
        // Any legal walk stays within one step of a path on the lattice.
        let (wide, possible) =
            (parts(&clearances, 1.1 * cave.radius), parts(&clearances, cave.radius - 1. / f64::from(FINE)));
        let roomy = Vec::from_iter((0..wide.len()).filter(|&index| wide[index].is_some()));
        for journey in (0..12).take_while(|_| !roomy.is_empty()) {
            let [from, to] = [(); 2].map(|()| roomy[random.usize(..roomy.len())]);
            let (start, goal) = (point_at(from), point_at(to));
            let route = cave.route(start, goal).unwrap();
            assert!(!route.start_snapped && !route.goal_snapped, "{start:?} to {goal:?}");
            for leg in points(&route).windows(2) {
                let samples = (20. * distance(leg[0], leg[1])).ceil();
                let mut shares = (0..=samples as u32).map(|sample| f64::from(sample) / samples);
                let along = |share: f64| {
                    (leg[0].0 + (leg[1].0 - leg[0].0) * share, leg[0].1 + (leg[1].1 - leg[0].1) * share)
                };
                assert!(shares.all(|share| cave.clearance(along(share)) > cave.radius - 1e-5), "{leg:?}");
            }
            if wide[from] == wide[to] {
                assert_eq!(
                    route.outcome(),
                    Outcome::Complete,
                    "{start:?} to {goal:?}, radius {}",
                    cave.radius
                );
                passed += 1;
                let is_off_centre = |&(x, y): &Xy| x.fract() == 0. && y.fract() % 0.5 == 0.;
                between_centres += usize::from(points(&route).iter().skip(1).any(is_off_centre));
                if journey < 3 {
                    cave.ask_on_every_tick(start, goal, 0.3 + random.f64());
                }
            } else if possible[from] != possible[to] {
                assert_eq!(route.outcome(), Outcome::Partial, "{start:?} to {goal:?}");
                refused += 1;
            }
        }
    }
    assert!(passed > 300 && between_centres > 60 && refused > 30, "{passed}, {between_centres}, {refused}");
}
