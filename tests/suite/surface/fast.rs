//! The fast search beside the exact one, on random towns and matches.
//!
//! `FOOTPATH_SEEDS=0..500 cargo test --release --test suite surface::fast -- --nocapture` is the long run.

use footpath::proto::*;
use serde_json::json;

use crate::support::generated::{Level, within};
use crate::support::site::{apart, at, stops};
use crate::support::*;

#[test]
fn the_fast_search_gives_up_a_little_cost_and_nothing_else() {
    let (mut ratios, mut complaints, mut partial, mut short) = (Vec::new(), Vec::new(), 0, 0);
    for (seed, mut random) in seeds(6) {
        let mut level = Level::town(&mut random);
        let exact = level.scene["profiles"]["default"].clone();
        level.scene["profiles"]["fast"] = with(exact, json!({"search": "fast"}));
        let navigator = navigator_with(level.scene.clone());
        for number in 0..24 {
            let is_near = random.u8(..4) == 0;
            let start = level.anywhere(&mut random);
            let near =
                [0, 1, 2].map(|axis| start[axis] + if axis == 1 { 0. } else { within(&mut random, -4., 4.) });
            let request: RouteRequest = message(json!({
                "scene": SCENE,
                "start": at(start),
                "goal": at(if is_near { near } else { level.anywhere(&mut random) }),
                "world": level.world(true, &mut random),
                "stop_within": if random.u8(..6) == 0 { within(&mut random, 0.2, 6.) } else { 0. },
                "visited": Vec::from_iter((0..random.choice([0, 0, 0, 20]).unwrap()).map(|_| at(level.anywhere(&mut random)))),
                "smoothing": random.choice(["unspecified", "none", "taut"]),
            }));
            let route = |profile: &str| {
                navigator.route(&RouteRequest { profile: profile.into(), ..request.clone() }).unwrap()
            };
            let (fast, exact) = (route("fast"), route("default"));
            let mut expect = |holds: bool, what: &str| {
                complaints.extend((!holds).then(|| format!("seed {seed}, route {number}: {what}")))
            };
            expect(fast == route("fast"), "it is not the same twice");
            expect(fast.outcome == exact.outcome, "the outcomes differ");
            let [end, exact_end] = [&fast, &exact].map(|route| stops(route).pop().unwrap());
            let may_end_elsewhere = request.stop_within > 0. && exact.outcome() == Outcome::Complete;
            expect(may_end_elsewhere || apart(end, exact_end) < 1e-9, "the ends differ");
            let check = CheckPathRequest {
                scene: SCENE.into(),
                world: request.world.clone(),
                waypoints: fast.waypoints.clone(),
                ..Default::default()
            };
            expect(navigator.check_path(&check).unwrap().valid, "it is not legal");
            expect(fast.cost >= exact.cost - 1e-4, "it is cheaper than the cheapest");
            partial += usize::from(exact.outcome() == Outcome::Partial);
            let is_on_foot = exact.waypoints.iter().all(|waypoint| waypoint.movement() != Movement::Link);
            if exact.length <= 32. * level.cell_size && is_on_foot {
                expect(
                    fast.cost <= exact.cost + 1e-4,
                    &format!("a short route costs {}, not {}", fast.cost, exact.cost),
                );
                short += 1;
            } else {
                expect(fast.cost <= 1.1 * exact.cost, &format!("it costs {}, not {}", fast.cost, exact.cost));
                ratios.push(fast.cost / exact.cost);
            }
        }
    }
    let (mean, worst) =
        (ratios.iter().sum::<f64>() / ratios.len() as f64, ratios.iter().copied().fold(0., f64::max));
    let inexact = ratios.iter().filter(|&&ratio| ratio > 1. + 1e-6).count();
    println!(
        "{} long routes, {inexact} inexact: mean {mean}, worst {worst}; {short} short, {partial} partial",
        ratios.len()
    );
    assert!(complaints.is_empty(), "{} complaints:\n{}", complaints.len(), complaints.join("\n"));
    assert!(mean < 1.02 && inexact > 5 && short > 10 && partial > 2);
}

/// Open ground has very many equally cheap ways. A route crosses some 35 tiles here, and the search must not try them all.
#[test]
fn a_long_route_over_open_ground_takes_few_expansions() {
    let strip = |west: f64, east: f64| json!({"vertices": [west, 0, 0, west, 0, 256, east, 0, 256, east, 0, 0], "indices": [0, 1, 2, 0, 2, 3]});
    let navigator = navigator_with(json!({
        "name": SCENE,
        "kind": "surfaces",
        "cell_size": 0.25,
        "variants": {"default": {"meshes": [strip(0., 248.), with(strip(248., 256.), json!({"terrain": "mud"}))]}},
        "profiles": {"default": {"search": "fast", "terrain_costs": {"mud": 3}}},
    }));
    for turn in (0..12).map(f64::from) {
        let [start, goal] = [[21., 0., 20. + 7. * turn], [221., 0., 230. - 17. * turn]];
        let request = json!({"scene": SCENE, "start": at(start), "goal": at(goal), "max_expansions": 200});
        let route = navigator.route(&message(request)).unwrap();
        assert_eq!(route.outcome(), Outcome::Complete, "from {start:?} to {goal:?}");
        assert!(route.length < 1.001 * apart(start, goal), "{} from {start:?} to {goal:?}", route.length);
    }
}
