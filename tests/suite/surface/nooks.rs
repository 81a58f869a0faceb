//! A start between units and a wall may see several pockets of ground. A route to many goals must then agree with the routes to each.

use footpath::proto::*;
use serde_json::json;

use crate::support::generated::within;
use crate::support::site::{quad, turned, wall};
use crate::support::*;

const CELL: f64 = 0.25;

#[test]
fn many_goals_agree_with_single_goals_from_a_nook() {
    for (seed, mut random) in seeds(6) {
        let fence = turned(wall([0.; 3], [12., 2., 0.2]), [0., within(&mut random, 0., 20.), 0.]);
        let navigator = navigator_with(json!({
            "kind": "surfaces",
            "cell_size": CELL,
            "variants": {"default": {"surfaces": [quad([0.; 3], 8., 8.)], "walls": [fence]}},
            "profiles": {"default": {"radius": 0.25, "search": if seed % 2 == 0 { "fast" } else { "exact" }}},
        }));
        for _ in 0..400 {
            let mut near = |x: f64, z: f64, spread: f64| {
                let [x, z] = [x, z].map(|middle| middle + within(&mut random, -spread, spread));
                Point::new_3d(x, 0., z)
            };
            let units = [-0.6, 0.6].map(|x| json!({"at": near(x, 0.9, 0.2), "radius": 0.35}));
            let request: RouteRequest =
                message(json!({"scene": SCENE, "start": near(0., 0.6, 0.2), "world": {"obstacles": units}}));
            let goals = vec![near(0., 0., 2.), near(0., -2., 1.5), near(0., 0., 0.8)];
            let singles = goals
                .iter()
                .map(|&goal| navigator.route(&RouteRequest { goal: Some(goal), ..request.clone() }).unwrap());
            let complete = singles.filter(|route| route.outcome() == Outcome::Complete);
            let least = complete.map(|route| route.cost).min_by(f64::total_cmp);
            let request = RouteRequest { goals, ..request };
            let route = navigator.route(&request).unwrap();
            let outcome = if least.is_some() { Outcome::Complete } else { Outcome::Partial };
            assert_eq!(route.outcome(), outcome, "{}", json!(request));
            // A cost leaves out the walk to the node that the start joins, which may be four cells away.
            assert!(least.is_none_or(|least| route.cost <= least + 4. * CELL), "{}", json!(request));
        }
    }
}
