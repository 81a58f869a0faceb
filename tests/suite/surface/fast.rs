//! The fast search beside the exact one, on random towns and matches.
//!
//! `FOOTPATH_SEEDS=0..500 cargo test --release --test suite surface::fast -- --nocapture` is the long run.

use footpath::proto::*;
use serde_json::json;

use crate::support::generated::{Level, within};
use crate::support::site::{Xyz, apart, at, quad, stops, turned, wall};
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

/// Counts the waypoints at which a route changes its direction as seen from above.
fn count_turns(route: &RouteResponse) -> usize {
    let heading = |from: Xyz, to: Xyz| (to[2] - from[2]).atan2(to[0] - from[0]);
    stops(route)
        .windows(3)
        .filter(|at| (heading(at[0], at[1]) - heading(at[1], at[2])).sin().abs() > 1e-4)
        .count()
}

#[test]
fn a_route_along_a_slanted_wall_does_not_follow_the_cells() {
    let navigator = navigator_with(json!({
        "kind": "surfaces",
        "variants": {"default": {
            "surfaces": [quad([0.; 3], 20., 20.)],
            "walls": [turned(wall([0., 1., 0.], [14., 2., 0.3]), [0., 25., 0.])],
        }},
        "profiles": {"default": {"radius": 0.4, "search": "fast"}},
    }));
    let request = json!({"scene": SCENE, "start": at([6.1, 0., -2.2]), "goal": at([-3.5, 0., 2.4])});
    assert_eq!(navigator.route(&message(request)).unwrap().waypoints.len(), 2);
}

/// A search could not find these routes in one expansion, so they come from the labels.
#[test]
fn on_a_small_level_of_one_cost_the_fast_search_needs_no_expansions_and_gives_up_no_cost() {
    let (mut lengths, mut turns, mut turning, mut linked) = ([0.; 2], [0; 2], 0, 0);
    for (seed, mut random) in seeds(16) {
        let mut level = Level::arena(&mut random);
        let fast = level.scene["profiles"]["default"].clone();
        level.scene["profiles"]["exact"] = with(fast, json!({"search": "exact"}));
        let navigator = navigator_with(level.scene.clone());
        for number in 0..100 {
            let request: RouteRequest = message(json!({
                "scene": SCENE,
                "start": at(level.anywhere(&mut random)),
                "goal": at(level.anywhere(&mut random)),
                "world": with(level.world(true, &mut random), json!({"obstacles": []})),
                "smoothing": random.choice(["unspecified", "unspecified", "none", "taut"]),
            }));
            let Ok(exact) = navigator.route(&RouteRequest { profile: "exact".into(), ..request.clone() })
            else {
                break;
            };
            let fast = navigator.route(&RouteRequest { max_expansions: 1, ..request.clone() }).unwrap();
            let case = format!("seed {seed}, route {number}");
            assert_eq!((fast.outcome, stops(&fast).pop()), (exact.outcome, stops(&exact).pop()), "{case}");
            let allowed = 1e-4 * (level.cell_size + exact.cost);
            assert!((fast.cost - exact.cost).abs() <= allowed, "{case}: {} for {}", fast.cost, exact.cost);
            let check = like(&request, json!({"waypoints": fast.waypoints}));
            assert!(navigator.check_path(&check).unwrap().valid, "{case}");
            let has_link = fast.waypoints.iter().any(|waypoint| waypoint.movement() == Movement::Link);
            if request.smoothing() == Smoothing::Unspecified && !has_link {
                lengths = [lengths[0] + fast.length, lengths[1] + exact.length];
                turning += usize::from(fast.waypoints.len() > 2);
                turns = [turns[0] + count_turns(&fast), turns[1] + count_turns(&exact)];
            }
            linked += usize::from(has_link);
        }
    }
    println!(
        "{turning} routes turn and {linked} take links; they are {} times as long, with {turns:?} turns",
        lengths[0] / lengths[1]
    );
    assert!(turning > 100 && linked > 20 && lengths[0] < 1.005 * lengths[1]);
    assert!(100 * turns[0] <= 105 * turns[1], "{turns:?}");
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
