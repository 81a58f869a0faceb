//! Doors and corridors on surfaces: a character passes those that it fits, and no others.

use fastrand::Rng;
use footpath::proto::*;
use serde_json::{Value, json};

use super::stairs::opened;
use crate::support::site::*;
use crate::support::soup::rotated;
use crate::support::*;

/// Two yards that one way joins, at any angle and anywhere on the cells.
struct Crossing {
    degrees: f64,
    shift: Xyz,
}

impl Crossing {
    fn new(random: &mut Rng) -> Self {
        let degrees = if random.bool() { 45. * f64::from(random.u8(..8)) } else { 360. * random.f64() };
        let mut shift = || if random.bool() { 0.125 * f64::from(random.u8(..2)) } else { random.f64() };
        Self { degrees, shift: [shift(), 0., shift()] }
    }

    fn placed(&self, point: Xyz) -> Xyz {
        let [x, y, z] = rotated(point, [0., self.degrees, 0.]);
        [x + self.shift[0], y, z + self.shift[2]]
    }

    fn turned(&self, part: Value) -> Value {
        turned(part, [0., self.degrees, 0.])
    }

    /// The wall stands between two corners, given as x and z.
    fn wall(&self, [x, z]: [f64; 2], [far_x, far_z]: [f64; 2]) -> Value {
        self.turned(wall(self.placed([x.midpoint(far_x), 1., z.midpoint(far_z)]), [far_x - x, 3., far_z - z]))
    }

    fn quad(&self, [x, z]: [f64; 2], [far_x, far_z]: [f64; 2]) -> Value {
        self.turned(quad(self.placed([x.midpoint(far_x), 0., z.midpoint(far_z)]), far_x - x, far_z - z))
    }

    /// Returns a door, a corridor, a corridor with two bends, or a plank, of some width.
    fn area(&self, style: u64, width: f64) -> Value {
        let (half, floor) = (width / 2., [self.quad([-3., -4.], [3., 4.])]);
        let straight =
            |depth: f64| [self.wall([-4., -depth], [-half, depth]), self.wall([half, -depth], [4., depth])];
        match style % 4 {
            0 => json!({"surfaces": floor, "walls": straight(0.02)}),
            1 => json!({"surfaces": floor, "walls": straight(1.5)}),
            2 => json!({"surfaces": floor, "walls": [
                self.wall([-4., -2.], [-1. - half, 2.]), self.wall([-1. + half, -2.], [4., -half]),
                self.wall([-4., half], [1. - half, 2.]), self.wall([1. + half, -2.], [4., 2.]),
            ]}),
            _ => json!({"surfaces": [
                self.quad([-3., -4.], [3., -1.5]), self.quad([-half, -1.5], [half, 1.5]), self.quad([-3., 1.5], [3., 4.]),
            ]}),
        }
    }
}

#[test]
fn a_door_with_no_legal_centre_is_passed() {
    let site = opened("tests/fixtures/geometry/door-3d.toml");
    let route = site.route([0., 0., -2.], [0., 0., 2.]);
    assert_eq!((route.outcome(), route.length), (Outcome::Complete, 4.));
    assert_eq!(site.summary().islands, 1);
}

#[test]
fn whatever_is_a_tenth_wider_than_the_character_is_passed_and_nothing_narrower() {
    for (seed, mut random) in seeds(160) {
        let crossing = Crossing::new(&mut random);
        let radius = random.choice([0.03, 0.1, 0.125, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6]).unwrap();
        let profile = json!({"radius": radius, "four_way": seed % 5 == 0});
        let [start, goal] = [-3., 3.].map(|z| crossing.placed([random.f64() * 4. - 2., 0., z]));
        let site = Site::new(crossing.area(seed, 2.2 * radius), profile.clone());
        assert!(site.joins(start, goal), "seed {seed}: {radius}");
        let smoothing = random.choice(["none", "line_of_sight", "taut"]).unwrap();
        site.assert_followed(&site.route_with(goal, start, json!({"smoothing": smoothing})), 0.11);
        let inside = crossing.placed([0.; 3]);
        assert!(site.joins(inside, goal) && site.joins(start, inside), "seed {seed}: {radius}");

        let unit = json!({"obstacles": [{"at": at(inside), "radius": 0.05}]});
        assert!(!site.under(unit).joins(start, goal), "seed {seed}: {radius}");
        let narrower = Site::new(crossing.area(seed, 1.98 * radius), profile);
        assert!(!narrower.joins(start, goal), "seed {seed}: {radius}");
    }
}

/// Takes a stride toward the first waypoint of a fresh route on every tick, and returns the route that has no more to add.
#[track_caller]
fn last_route(site: &Site, mut position: Xyz, goal: Xyz, more: &Value, seed: u64) -> RouteResponse {
    let mut was_complete = false;
    for _ in 0..1000 {
        let route = site.route_with(position, goal, more.clone());
        let is_complete = route.outcome() == Outcome::Complete;
        assert!(is_complete || !was_complete, "seed {seed}: the way was lost at {position:?}");
        assert!(!route.start_snapped, "seed {seed}: {position:?} was snapped");
        if route.length < 0.005 {
            return route;
        }
        let next = stops(&route)[1];
        position = site.step(position, between(position, next, (0.11 / apart(position, next)).min(1.))).0;
        was_complete = is_complete;
    }
    panic!("seed {seed}: the character is stuck near {position:?}");
}

#[test]
fn a_tight_gap_beside_a_unit_never_traps_a_character() {
    for (seed, mut random) in seeds(24) {
        let crossing = Crossing::new(&mut random);
        let radius = random.choice([0.1, 0.25, 0.4, 0.6]).unwrap();
        let size = random.choice([0.15, 0.3, 0.6]).unwrap();
        let (half, has_two_units, has_way_round) = (1.1 * radius, seed % 2 == 0, seed % 4 < 2);
        // A wall runs into the back of each unit, and the first may stop short of the yard's edge.
        let walls = [
            crossing.wall([if has_way_round { -3. } else { -6. }, -0.05], [-half - size, 0.05]),
            match has_two_units {
                true => crossing.wall([half + size, -0.05], [6., 0.05]),
                false => crossing.wall([half, -1.], [6., 1.]),
            },
        ];
        let unit =
            |side: &f64| json!({"at": at(crossing.placed([side * (half + size), 0., 0.])), "radius": size});
        let units: Vec<Value> = [-1., 1.][..1 + usize::from(has_two_units)].iter().map(unit).collect();
        let area = json!({"surfaces": [crossing.quad([-5., -4.], [3., 4.])], "walls": walls});
        let site = Site::new(area, json!({"radius": radius})).under(json!({"obstacles": units}));
        let [start, inside, goal] = [-3., 0., 3.].map(|z| crossing.placed([0., 0., z]));
        assert!(site.holds(&[start, goal]), "seed {seed}");

        let more = json!({"smoothing": random.choice(["none", "line_of_sight", "taut"]).unwrap()});
        let arrives =
            |from: Xyz, to: Xyz| last_route(&site, from, to, &more, seed).outcome() == Outcome::Complete;
        assert!(arrives(start, goal) || !has_way_round, "seed {seed}");
        // The search need not find the way into the gap, but a character that is in it must get out.
        last_route(&site, start, inside, &more, seed);
        assert!(arrives(inside, start) || arrives(inside, goal), "seed {seed}");
    }
}

#[test]
fn a_passage_costs_what_its_ground_does_and_is_taken_only_if_that_is_cheaper() {
    let walls = [wall([-2.45, 1., 0.], [4., 3., 2.]), wall([2.45, 1., 0.], [4., 3., 2.])];
    let quads = [quad([0.; 3], 14., 8.), with(quad([0.; 3], 1., 2.), json!({"terrain": "mud"}))];
    let [through, round] = [2., 50.].map(|cost| {
        let profile = json!({"radius": 0.4, "terrain_costs": {"mud": cost}});
        Site::new(json!({"surfaces": quads, "walls": walls}), profile)
            .route([0.125, 0., -2.125], [0.125, 0., 2.125])
    });
    assert!((through.cost - 6.25).abs() < 0.25 && through.length < 4.3, "{through:?}");
    assert!(round.cost < 14. && round.length > 10., "{round:?}");
}
