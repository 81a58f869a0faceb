//! Random scenes of floors, ramps and walls, against brute force.

use fastrand::Rng;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::site::*;
use crate::support::soup::*;
use crate::support::*;

const CELL: f64 = 0.25;
const STEP: f64 = 0.3;
const HEIGHT: f64 = 1.8;

struct Yard {
    area: Value,
    radius: f64,
    ground: Soup,
    /// The steep quads too.
    all: Soup,
    /// The middle, size and turn of each. They are upright.
    walls: Vec<(Xyz, Xyz, f64)>,
}

fn within(random: &mut Rng, low: f64, high: f64) -> f64 {
    low + random.f64() * (high - low)
}

impl Yard {
    fn new(random: &mut Rng) -> Self {
        // Half the scenes lie along the cells' own edges, where rounding matters most.
        let is_square = random.bool();
        let length = |random: &mut Rng, low: f64, high: f64| {
            let value = within(random, low, high);
            if is_square { (value / CELL).round() * CELL } else { value }
        };
        let turn = |random: &mut Rng| {
            if is_square { 90. * f64::from(random.u8(..4)) } else { within(random, 0., 360.) }
        };
        let mut quads = vec![([0.; 3], [0.; 3], 12., 12.)];
        for _ in 0..random.usize(2..9) {
            let (tilt, y) = random
                .choice([
                    (0., 0.2),
                    (0., 0.3),
                    (0., 0.5),
                    (0., 1.),
                    (0., 2.),
                    (20., 0.5),
                    (30., 1.),
                    (45., 0.6),
                    (60., 0.5),
                ])
                .unwrap();
            let center = [length(random, -6., 6.), y, length(random, -6., 6.)];
            quads.push((center, [tilt, turn(random), 0.], length(random, 1., 5.), length(random, 2., 6.)));
        }
        let walls: Vec<_> = (0..random.usize(..6))
            .map(|_| {
                (
                    [length(random, -5., 5.), 2., length(random, -5., 5.)],
                    [length(random, 0.3, 6.), 12., length(random, 0., 1.).max(0.01)],
                    turn(random),
                )
            })
            .collect();
        let triangles = quads.iter().flat_map(|&(center, degrees, width, depth)| {
            let [a, b, c, d] = [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)].map(|(x, z)| {
                let offset = rotated([x * width, 0., z * depth], degrees);
                [0, 1, 2].map(|axis| center[axis] + offset[axis])
            });
            [[a, b, c], [a, c, d]]
        });
        let area = json!({
            "surfaces": quads.iter().map(|&(center, degrees, width, depth)| turned(quad(center, width, depth), degrees)).collect::<Vec<_>>(),
            "walls": walls.iter().map(|&(center, size, turn)| turned(wall(center, size), [0., turn, 0.])).collect::<Vec<_>>(),
        });
        let ground = Soup::new(triangles.clone().filter(|&triangle| is_flat_enough(triangle, 45.)));
        Self {
            area,
            radius: random.choice([0., 0., 0.125, 0.3, 0.55]).unwrap(),
            ground,
            all: Soup::new(triangles),
            walls,
        }
    }

    fn site(&self) -> Site {
        Site::new(self.area.clone(), json!({"radius": self.radius}))
    }

    /// Negative inside one.
    fn distance_to_walls(&self, point: Xyz) -> f64 {
        let distances = self.walls.iter().map(|&(center, size, turn)| {
            let own = rotated([0, 1, 2].map(|axis| point[axis] - center[axis]), [0., -turn, 0.]);
            let (x, z) = (own[0].abs() - size[0] / 2., own[2].abs() - size[2] / 2.);
            x.max(0.).hypot(z.max(0.)) + x.max(z).min(0.)
        });
        distances.fold(f64::INFINITY, f64::min)
    }

    #[track_caller]
    fn assert_stands(&self, point: Xyz, seed: u64) {
        assert!(self.ground.is_near(point, CELL, STEP), "seed {seed}: {point:?} is off the ground");
        assert!(
            self.distance_to_walls(point) >= self.radius - 1e-5,
            "seed {seed}: {point:?} is too near a wall"
        );
        // On a ledge a leg is between two heights for a moment, so the headroom is judged from the ground.
        let under = self
            .ground
            .around(point)
            .filter(|&(distance, height)| distance == 0.0 && (height - point[1]).abs() <= STEP + 1e-5);
        if let Some(floor) = under.map(|(_, height)| height).reduce(f64::max) {
            let is_overhead = |(distance, height): (f64, f64)| {
                distance == 0.0 && (floor + STEP + 1e-4..floor + HEIGHT - 1e-4).contains(&height)
            };
            let overhead = self.all.around(point).find(|&near| is_overhead(near));
            assert_eq!(overhead, None, "seed {seed}: {point:?} has no headroom in {}", self.area["surfaces"]);
        }
    }

    /// On a quad that has nothing else near it, and is well clear of its own edges.
    fn is_plainly_legal(&self, point: Xyz) -> bool {
        let margin = self.radius + 0.01;
        let ring = (0..32).map(|turn| rotated([margin, 0., 0.], [0., f64::from(turn) * 11.25, 0.]));
        let near: Vec<(f64, f64)> =
            self.all.around(point).filter(|&(distance, _)| distance <= margin + 2. * CELL).collect();
        let is_of_its_own = |&(_, height): &(f64, f64)| height == point[1];
        self.distance_to_walls(point) > margin
            && near.iter().all(|near| is_of_its_own(near) || (near.1 - point[1]).abs() > HEIGHT + 1.)
            && ring
                .map(|[x, _, z]| [point[0] + x, point[1], point[2] + z])
                .all(|around| self.ground.is_near(around, 0., 0.))
    }
}

fn anywhere(random: &mut Rng) -> Xyz {
    [within(random, -7., 7.), random.choice([0., 0., 0.3, 1., 2.]).unwrap(), within(random, -7., 7.)]
}

#[test]
fn routes_and_moves_keep_to_the_ground_and_clear_of_walls() {
    // In the two further scenes, a crack runs under a low overhang.
    for (seed, mut random) in seeds_and(24, [1283, 1807]) {
        let random = &mut random;
        let (yard, mut legal) = (Yard::new(random), 0);
        let site = yard.site();
        for smoothing in ["none", "line_of_sight", "line_of_sight", "taut", "taut"] {
            let route = site.route_with(anywhere(random), anywhere(random), json!({"smoothing": smoothing}));
            let stops = stops(&route);
            sampled(&stops, 0.05).for_each(|point| yard.assert_stands(point, seed));
            // A long leg is within a hundredth of a cell of the ground, unless it is over a crack.
            for leg in stops.windows(2).filter(|leg| apart(leg[0], leg[1]) > 3. * CELL) {
                let middle = between(leg[0], leg[1], 0.5);
                assert!(
                    yard.ground.is_near(middle, 1e-6, 0.003) || !yard.ground.is_near(middle, 0., STEP),
                    "seed {seed}: {leg:?}"
                );
            }
            site.assert_followed(&route, 0.11);
            (0..20).fold(stops[0], |from, _| {
                let target = between(from, anywhere(random), random.choice([0.02, 0.2, 50.]).unwrap());
                let (to, is_blocked) = site.step(from, target);
                yard.assert_stands(to, seed);
                assert!(
                    is_blocked
                        || (0..=200).all(|step| yard.distance_to_walls(between(
                            from,
                            to,
                            f64::from(step) / 200.
                        )) > 0.)
                );
                to
            });
        }
        for point in (0..300).map(|_| anywhere(random)).filter(|&point| yard.is_plainly_legal(point)) {
            assert!(!site.nearest(point).snapped, "seed {seed}: {point:?} should be legal");
            legal += 1;
        }
        assert!(legal > 0 || yard.radius > 0.2, "seed {seed}");
    }
}

#[test]
fn costs_outcomes_and_snaps_are_those_of_brute_force() {
    let (mut compared, mut through_passages) = (0, 0);
    // In the first further scene, a centre is legal but within rounding of a unit. In the other two, a ramp is within the tolerance of
    // the floor under it.
    for (seed, mut random) in seeds_and(32, [83, 670, 997]) {
        let random = &mut random;
        let mut yard = Yard::new(random);
        let discs = (0..random.choice([0, 0, 3, 30]).unwrap())
            .map(|_| json!({"at": at(anywhere(random)), "radius": random.choice([0., 0.3, 0.9])}));
        let world = json!({"obstacles": discs.collect::<Vec<_>>()});
        yard.area["surfaces"][0]["terrain"] = json!("mud");
        let floors = FloorGraph::of(yard.site().under(world.clone()).grid());
        let any = |random: &mut Rng| random.usize(..floors.centres.len());

        let mut hops = Vec::new();
        let links = (0..random.choice([0, 0, 2, 12]).unwrap()).map(|_| {
            let (from, to, tenths, two_way) = (any(random), any(random), random.u64(..600), random.bool());
            hops.extend([(from, to, tenths)].into_iter().chain(two_way.then_some((to, from, tenths))));
            let exit = between(floors.centres[to], [99.; 3], if from == to { 1e-9 } else { 0. });
            json!({"name": "link", "entry": at(floors.centres[from]), "exit": at(exit), "cost": tenths as f64 * CELL / 10., "two_way": two_way})
        });
        yard.area["links"] = links.collect();
        let mud = random.choice([1, 1, 3]).unwrap();
        let site =
            Site::new(yard.area.clone(), json!({"radius": yard.radius, "terrain_costs": {"mud": mud}}))
                .under(world);

        for _ in 0..4 {
            let start = any(random);
            let costs = floors.costs_from(
                start,
                |floor| if floors.terrains[floor] == "mud" { mud } else { 1 },
                &hops,
            );
            let reached =
                || (0..costs.len()).filter_map(|floor| Some((floors.centres[floor], costs[floor]?)));
            let tenths = |route: &RouteResponse| (route.cost / CELL * 10.).round() as u64;
            for goal in [(); 6].map(|()| any(random)) {
                let (from, to) = (floors.centres[start], floors.centres[goal]);
                let unsmoothed = |stop_within: f64| {
                    site.route_with(from, to, json!({"stop_within": stop_within, "smoothing": "none"}))
                };
                let cost_of =
                    |route: &RouteResponse| (route.outcome() == Outcome::Complete).then(|| tenths(route));
                // The floors do not show narrow passages, so a route through one may only be better than brute force.
                let mut assert_costs =
                    |route: &RouteResponse, cheapest: Option<u64>, steps: RouteResponse| {
                        let is_better = cost_of(route).unwrap_or(u64::MAX) <= cheapest.unwrap_or(u64::MAX);
                        let is_by_passage = is_better && floors.leaves_the_steps(&steps);
                        assert!(
                            is_by_passage || cost_of(route) == cheapest,
                            "seed {seed}: {from:?} to {to:?}: {cheapest:?}, {route:?}"
                        );
                        *(if is_by_passage { &mut through_passages } else { &mut compared }) += 1;
                        is_by_passage
                    };
                let route = site.route(from, to);
                let is_by_passage = assert_costs(&route, costs[goal], unsmoothed(0.));
                let nearest = reached().map(|(centre, _)| apart(centre, to)).fold(f64::INFINITY, f64::min);
                let farther = apart(stops(&route).pop().unwrap(), to) - nearest;
                assert!(
                    farther < 1e-5 && (is_by_passage || farther > -1e-5),
                    "seed {seed}: {from:?} to {to:?}"
                );

                let distance = [0.321, 1.234, 4.321][goal % 3];
                let route = site.route_with(from, to, json!({"stop_within": distance}));
                let cheapest = reached()
                    .filter(|&(centre, _)| apart(centre, to) <= distance)
                    .map(|(_, cost)| cost)
                    .min();
                assert_costs(&route, cheapest, unsmoothed(distance));
            }
            let click = between([0.; 3], anywhere(random), 2.);
            let nearest =
                floors.centres.iter().map(|&centre| apart(centre, click)).fold(f64::INFINITY, f64::min);
            let snap = site.nearest(click);
            let is_straight = [xyz(snap.point)[0], xyz(snap.point)[2]] == [click[0], click[2]];
            assert!(
                !snap.snapped
                    || (snap.distance - nearest).abs() < 1e-5
                    || (is_straight && snap.distance < nearest),
                "seed {seed}: {click:?}"
            );
        }
    }
    assert!(compared >= 4 * through_passages, "{compared} against {through_passages}");
}
