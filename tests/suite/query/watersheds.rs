//! Behind a fence, the ways round its two ends part in opposite directions. That is where a character that asks on every tick is
//! the likeliest to be led to and fro, so this finds those places and walks from each.
//!
//! `FOOTPATH_SEEDS=0..500 cargo test --release --test suite watersheds -- --nocapture` is the long run.

use std::collections::HashMap;

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::generated::within;
use crate::support::site::{Xyz, apart, between, quad, stops, turned, wall};
use crate::support::*;

const CELL: f64 = 0.25;

/// These are the least and the greatest stride in cells, at about 20 and 60 ticks a second.
const LONG_STRIDES: [f64; 2] = [0.6, 2.];
const SHORT_STRIDES: [f64; 2] = [0.15, 0.5];

/// Places are given as on surfaces, where y is up. On a grid, z becomes y.
struct Walker {
    is_grid: bool,
    strides: [f64; 2],
    navigator: Navigator,
    request: RouteRequest,
}

impl Walker {
    /// Converts a place to the scene's own axes, or back.
    fn swapped(&self, [x, y, z]: Xyz) -> Xyz {
        if self.is_grid { [x, z, y] } else { [x, y, z] }
    }

    fn point(&self, place: Xyz) -> Option<Point> {
        let [x, y, z] = self.swapped(place);
        Some(Point { x, y, z })
    }

    fn route(&self, start: Xyz) -> RouteResponse {
        self.navigator.route(&RouteRequest { start: self.point(start), ..self.request.clone() }).unwrap()
    }

    fn stops(&self, route: &RouteResponse) -> Vec<Xyz> {
        stops(route).into_iter().map(|stop| self.swapped(stop)).collect()
    }

    /// Returns the share of a line at which routes stop setting off toward its start, and set off toward its end.
    fn watershed(&self, [from, to]: [Xyz; 2]) -> Option<f64> {
        let goes_on = |share: f64| {
            let route = self.stops(&self.route(between(from, to, share)));
            [0, 2]
                .map(|axis| (route[route.len() - 1][axis] - route[0][axis]) * (to[axis] - from[axis]))
                .iter()
                .sum::<f64>()
                > 0.
        };
        let (mut low, mut high) = (0., 1.);
        if goes_on(low) || !goes_on(high) {
            return None;
        }
        while (high - low) * apart(from, to) > CELL {
            let middle = f64::midpoint(low, high);
            *(if goes_on(middle) { &mut high } else { &mut low }) = middle;
        }
        Some(low)
    }

    /// Returns where a walk with a stride of some cells is, if it has not got eight cells on after far more ticks than that takes.
    fn stuck_at(&self, mut at: Xyz, stride: f64) -> Option<Xyz> {
        // A partial route has another end, and so a cost that is not comparable.
        let mut first_costs = HashMap::new();
        for _ in 0..300 {
            let route = self.route(at);
            if route.length < 0.02 * CELL
                || *first_costs.entry(route.outcome).or_insert(route.cost) - route.cost > 8. * CELL
            {
                return None;
            }
            let [from, to] = self.stops(&route)[..] else { unreachable!("it has one leg") };
            at = between(from, to, (stride * CELL / apart(from, to)).min(1.));
        }
        Some(at)
    }

    /// Walks from some places round the watershed of a line. Returns what went wrong, or `None` if the line has no watershed.
    fn faults_on(&self, line @ [from, to]: [Xyz; 2], random: &mut Rng) -> Option<Vec<String>> {
        let share = self.watershed(line)?;
        let faults = [-1.5, 0.5, 2.5].into_iter().filter_map(|cells| {
            let start = between(from, to, share + cells * CELL / apart(from, to));
            let stride = within(random, self.strides[0], self.strides[1]);
            let at = self.stuck_at(start, stride)?;
            Some(format!("from {start:?} by {stride}, stuck at {at:?} {}", json!(self.request)))
        });
        Some(faults.take(1).collect())
    }

    /// Returns some places on the route from a point, or just beside it. Most are near the start.
    fn in_the_way(&self, start: Xyz, random: &mut Rng) -> Vec<Xyz> {
        let whole = RouteRequest {
            start: self.point(start),
            max_waypoints: 0,
            smoothing: Smoothing::None.into(),
            ..self.request.clone()
        };
        let steps = self.stops(&self.navigator.route(&whole).unwrap());
        let mut place = |_| {
            let [x, y, z] = steps[(random.f64().powi(2) * steps.len() as f64) as usize];
            [x + within(random, -0.5, 0.5), y, z + within(random, -0.5, 0.5)]
        };
        (0..2).map(&mut place).collect()
    }

    fn place_units(&mut self, places: impl IntoIterator<Item = Xyz>) {
        let units = places.into_iter().map(|place| json!({"at": self.point(place), "radius": 0.4}));
        self.request.world = Some(message(json!({"obstacles": Vec::from_iter(units)})));
    }
}

fn anywhere(random: &mut Rng) -> Xyz {
    [within(random, -18., 18.), 0., within(random, -18., 18.)]
}

/// Returns the outline of a turned rectangle, for a grid.
fn polygon([x, _, z]: Xyz, [width, depth]: [f64; 2], degrees: f64) -> Value {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
        .map(|(along, aside)| (along * width, aside * depth))
        .map(|(along, aside)| (x + along * cos + aside * sin, z - along * sin + aside * cos));
    json!({"polygon": outline(&corners)})
}

/// Returns a fence, and a line along each of its sides.
fn fence(is_grid: bool, radius: f64, random: &mut Rng) -> (Value, [[Xyz; 2]; 2]) {
    let (middle, length) = (anywhere(random), within(random, 1., 6.));
    let degrees = if random.bool() { 45. * f64::from(random.u8(..4)) } else { within(random, 0., 180.) };
    let (sin, cos) = degrees.to_radians().sin_cos();
    let point = |along: f64, aside: f64| {
        [middle[0] + along * cos + aside * sin, 0., middle[2] - along * sin + aside * cos]
    };
    // A thinner fence would miss some of a grid's cells.
    let depth = if is_grid { 0.4 } else { 0.2 };
    let aside = depth / 2. + radius + CELL;
    let sides = [-1., 1.].map(|side| [-0.5, 0.5].map(|end| point(end * length, side * aside)));
    match is_grid {
        true => (polygon(middle, [length, depth], degrees), sides),
        false => (turned(wall(middle, [length, 2., depth]), [0., degrees, 0.]), sides),
    }
}

/// Returns a level of fences, with a line along each side of each.
fn level(is_grid: bool, (seed, radius): (u64, f64), random: &mut Rng) -> (Navigator, Vec<[Xyz; 2]>) {
    let (fences, sides): (Vec<_>, Vec<_>) = (0..60).map(|_| fence(is_grid, radius, random)).unzip();
    let mut ground = vec![if is_grid { rect(-20., -20., 40., 40.) } else { quad([0.; 3], 40., 40.) }];
    // Ground of one cost has labels or an index, and mud has portals.
    let has_mud = !seed.is_multiple_of(3);
    for _ in 0..if has_mud { 4 } else { 0 } {
        let (middle, degrees) = (anywhere(random), within(random, 0., 180.));
        let field = match is_grid {
            true => polygon(middle, [3., 9.], degrees),
            false => turned(quad(middle, 3., 9.), [0., degrees, 0.]),
        };
        ground.push(with(field, json!({"terrain": "mud"})));
    }
    let four_way = seed % 4 == 1;
    let profile = json!({
        "search": "fast",
        "radius": radius,
        "four_way": four_way,
        "diagonal_cost": if four_way { 1.4 } else { random.choice([1., 1.4, 1.4, 2.]).unwrap() },
        "terrain_costs": if has_mud { json!({"mud": 2}) } else { json!({}) },
    });
    let (kind, area) = match is_grid {
        true => ("grid", json!({"walkable": ground, "blocked": fences})),
        false => ("surfaces", json!({"surfaces": ground, "walls": fences})),
    };
    let scene = json!({"kind": kind, "cell_size": CELL, "variants": {"default": area}, "profiles": {"default": profile}});
    (navigator_with(scene), sides.concat())
}

#[test]
fn no_character_is_led_to_and_fro_behind_a_fence_on_surfaces() {
    walk_from_watersheds(
        false,
        LONG_STRIDES,
        seeds_and(1, [9, 24, 26, 45, 70, 81, 86, 90, 91, 97, 115, 140, 145, 150, 175, 284]),
    );
}

#[test]
fn no_character_with_a_short_stride_is_led_to_and_fro_on_surfaces() {
    walk_from_watersheds(false, SHORT_STRIDES, seeds_and(1, [2, 52]));
}

#[test]
fn no_character_is_led_to_and_fro_behind_a_fence_on_a_grid() {
    walk_from_watersheds(
        true,
        LONG_STRIDES,
        seeds_and(
            1,
            [3, 9, 12, 47, 56, 80, 81, 97, 166, 189, 205, 233, 258, 335, 377, 426, 465, 473, 488, 542],
        ),
    );
}

fn walk_from_watersheds(is_grid: bool, strides: [f64; 2], seeds: impl Iterator<Item = (u64, Rng)>) {
    let (mut watersheds, mut complaints) = (0, Vec::new());
    for (seed, mut random) in seeds {
        let radius = random.choice([0., 0.3, 0.55]).unwrap();
        let (navigator, sides) = level(is_grid, (seed, radius), &mut random);
        let mut walker = Walker { is_grid, strides, navigator, request: RouteRequest::default() };
        let mut note = |faults: Option<Vec<String>>| {
            watersheds += usize::from(faults.is_some());
            complaints.extend(faults.into_iter().flatten().map(|fault| format!("seed {seed}: {fault}")));
        };
        for units in [0, 0, 0, 40] {
            let crowd = Vec::from_iter((0..units).map(|_| anywhere(&mut random)));
            walker.request = message(json!({
                "scene": SCENE,
                "goal": walker.point(anywhere(&mut random)),
                "smoothing": random.choice(["line_of_sight", "line_of_sight", "none"]),
                "max_waypoints": 1,
            }));
            for &line in &sides {
                walker.place_units(crowd.iter().copied());
                note(walker.faults_on(line, &mut random));
            }
        }
        // Units on both ways move a watershed, and a row of them makes one of its own.
        for _ in 0..3 {
            let [x, y, z] = anywhere(&mut random);
            walker.request.goal = walker.point([x, y, z]);
            walker.request.set_smoothing(random.choice([Smoothing::LineOfSight, Smoothing::None]).unwrap());
            for &line in &sides {
                walker.place_units([]);
                if walker.watershed(line).is_some() {
                    let places = line.map(|end| walker.in_the_way(end, &mut random));
                    walker.place_units(places.concat());
                    note(walker.faults_on(line, &mut random));
                }
            }
            for _ in 0..4 {
                let (middle, count) = (anywhere(&mut random), random.u8(1..4));
                let [dx, dz] = [x - middle[0], z - middle[2]].map(|way| way / apart(middle, [x, y, z]));
                let point = |along: f64, back: f64| {
                    [middle[0] + along * dz - back * dx, 0., middle[2] - along * dx - back * dz]
                };
                let half = 0.35 * f64::from(count - 1);
                let line = [-1., 1.].map(|side| point(side * (half + 0.8), 0.4 + radius + CELL));
                walker.place_units([]);
                let places = line.map(|end| walker.in_the_way(end, &mut random)[0]);
                let row = (0..count).map(|unit| point(0.7 * f64::from(unit) - half, 0.));
                walker.place_units(row.chain(places));
                note(walker.faults_on(line, &mut random));
            }
        }
    }
    assert!(complaints.is_empty(), "{} complaints:\n{}", complaints.len(), complaints.join("\n"));
    assert!(watersheds > 100, "{watersheds}");
}
