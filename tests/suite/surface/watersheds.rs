//! Behind a fence, the ways round its two ends part in opposite directions. That is where a character that asks on every tick is
//! the likeliest to be led to and fro, so this finds those places and walks from each.
//!
//! `FOOTPATH_SEEDS=0..500 cargo test --release --test suite watersheds -- --nocapture` is the long run.

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::generated::within;
use crate::support::site::{Xyz, apart, at, between, quad, stops, turned, wall};
use crate::support::*;

const CELL: f64 = 0.25;

struct Walker {
    navigator: Navigator,
    request: RouteRequest,
}

impl Walker {
    fn route(&self, [x, y, z]: Xyz) -> RouteResponse {
        self.navigator
            .route(&RouteRequest { start: Some(Point { x, y, z }), ..self.request.clone() })
            .unwrap()
    }

    /// Returns the share of a line at which routes stop setting off toward its start, and set off toward its end.
    fn watershed(&self, [from, to]: [Xyz; 2]) -> Option<f64> {
        let goes_on = |share: f64| {
            let route = stops(&self.route(between(from, to, share)));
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
        let mut first_cost = None;
        for _ in 0..300 {
            let route = self.route(at);
            if route.length < 0.02 * CELL || *first_cost.get_or_insert(route.cost) - route.cost > 8. * CELL {
                return None;
            }
            let [from, to] = stops(&route)[..] else { unreachable!("it has one leg") };
            at = between(from, to, (stride * CELL / apart(from, to)).min(1.));
        }
        Some(at)
    }
}

fn anywhere(random: &mut Rng) -> Xyz {
    [within(random, -18., 18.), 0., within(random, -18., 18.)]
}

/// Returns a fence, and a line along each of its sides.
fn fence(radius: f64, random: &mut Rng) -> (Value, [[Xyz; 2]; 2]) {
    let (middle, length) = (anywhere(random), within(random, 1., 6.));
    let degrees = if random.bool() { 45. * f64::from(random.u8(..4)) } else { within(random, 0., 180.) };
    let (sin, cos) = degrees.to_radians().sin_cos();
    let point = |along: f64, aside: f64| {
        [middle[0] + along * cos + aside * sin, 0., middle[2] - along * sin + aside * cos]
    };
    let sides =
        [-1., 1.].map(|side| [-0.5, 0.5].map(|end| point(end * length, side * (0.1 + radius + CELL))));
    (turned(wall(middle, [length, 2., 0.2]), [0., degrees, 0.]), sides)
}

#[test]
fn no_character_is_led_to_and_fro_behind_a_fence() {
    let (mut walks, mut complaints) = (0, Vec::new());
    for (seed, mut random) in seeds_and(1, [9, 26, 81, 90, 140, 175, 284]) {
        let radius = random.choice([0., 0.3, 0.55]).unwrap();
        let (walls, sides): (Vec<_>, Vec<_>) = (0..60).map(|_| fence(radius, &mut random)).unzip();
        let mut surfaces = vec![quad([0.; 3], 40., 40.)];
        // Ground of one cost has labels, and mud has portals.
        for _ in 0..if seed % 3 == 0 { 0 } else { 4 } {
            let field = turned(quad(anywhere(&mut random), 3., 9.), [0., within(&mut random, 0., 180.), 0.]);
            surfaces.push(with(field, json!({"terrain": "mud"})));
        }
        let costs = if seed % 3 == 0 { json!({}) } else { json!({"mud": 2}) };
        let navigator = navigator_with(json!({
            "kind": "surfaces",
            "cell_size": CELL,
            "variants": {"default": {"surfaces": surfaces, "walls": walls}},
            "profiles": {"default": {"search": "fast", "radius": radius, "four_way": seed % 4 == 1, "diagonal_cost": if seed % 4 == 1 {1.4} else {random.choice([1., 1.4, 1.4, 2.]).unwrap()}, "terrain_costs": costs}},
        }));
        let mut walker = Walker { navigator, request: RouteRequest::default() };
        for units in [0, 0, 0, 40] {
            let obstacles = (0..units).map(|_| json!({"at": at(anywhere(&mut random)), "radius": 0.4}));
            walker.request = message(json!({
                "scene": SCENE,
                "world": {"obstacles": Vec::from_iter(obstacles)},
                "goal": at(anywhere(&mut random)),
                "smoothing": random.choice(["line_of_sight", "line_of_sight", "none"]),
                "max_waypoints": 1,
            }));
            for &line in sides.as_flattened() {
                let Some(share) = walker.watershed(line) else { continue };
                for cells in [-1.5, 0.5, 2.5] {
                    let start = between(line[0], line[1], share + cells * CELL / apart(line[0], line[1]));
                    let stride = within(&mut random, 0.6, 2.);
                    walks += 1;
                    if let Some(at) = walker.stuck_at(start, stride) {
                        complaints.push(format!(
                            "seed {seed} {units}: from {start:?} by {stride}, stuck at {at:?} {}",
                            json!(walker.request)
                        ));
                        break;
                    }
                }
            }
        }
    }
    assert!(complaints.is_empty(), "{} complaints:\n{}", complaints.len(), complaints.join("\n"));
    assert!(walks > 100, "{walks}");
}
