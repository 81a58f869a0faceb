//! Every published scenario of the Moving AI maps in `$FOOTPATH_TEST_DATA/movingai`.

use std::fs;
use std::path::{Path, PathBuf};

use footpath::proto::{Outcome, PutSceneRequest, RouteRequest, Smoothing};
use footpath::{Limits, Navigator, read_scenes};
use serde_json::json;

use crate::support::oracle::Oracle;
use crate::support::*;

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn every_scenario_costs_its_published_optimum() {
    let files = fs::read_dir(test_data("movingai")).unwrap().map(|entry| entry.unwrap().path());
    let scenarios: Vec<PathBuf> =
        files.filter(|path| path.extension().is_some_and(|end| end == "scen")).collect();
    assert!(!scenarios.is_empty(), "there are no .scen files");
    std::thread::scope(|scope| {
        for path in &scenarios {
            scope.spawn(|| check_scenarios(path));
        }
    });
}

fn check_scenarios(path: &Path) {
    let mut scene = read_scenes([path.with_extension("")], &Limits::default()).unwrap().remove(0).scene;
    scene.profiles.insert("default".into(), message(json!({"diagonal_cost": 2_f64.sqrt()})));
    let (navigator, name) = (Navigator::new(), scene.name.clone());
    navigator.put_scene(PutSceneRequest { scene: Some(scene), ..Default::default() }).unwrap();
    let oracle = Oracle::of(&navigator, &name, "");

    let mut checked = 0;
    for line in fs::read_to_string(path).unwrap().lines().skip(1).filter(|line| !line.trim().is_empty()) {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let number = |index: usize| fields[index].parse::<f64>().unwrap();
        let (start, goal) = ((number(4) + 0.5, number(5) + 0.5), (number(6) + 0.5, number(7) + 0.5));
        let route = navigator.route(&route_request(&name, start, goal)).unwrap();
        assert_eq!(
            (route.outcome(), route.start_snapped, route.goal_snapped),
            (Outcome::Complete, false, false)
        );
        // The files round to two decimals, or to six significant digits.
        let has_two_decimals = fields[8].split_once('.').is_some_and(|(_, decimals)| decimals.len() == 2);
        let rounding = (1e-5 * number(8)).max(if has_two_decimals { 0.005_01 } else { 0.0 });
        assert!((route.cost - number(8)).abs() <= rounding, "{name}: {line} costs {}", route.cost);
        oracle.assert_legal(&route);
        let taut = RouteRequest { smoothing: Smoothing::Taut.into(), ..route_request(&name, start, goal) };
        let taut = navigator.route(&taut).unwrap();
        oracle.assert_legal(&taut);
        assert!(taut.length <= route.length, "{name}: {line}");
        checked += 1;
    }
    assert!(checked > 0, "{name} has no scenarios");
    println!("{name}: {checked} scenarios");
}
