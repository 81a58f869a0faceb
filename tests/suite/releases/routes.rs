//! Replays each release's `routes.txt`, whose lines are `REQUEST => OUTCOME COST`.
//!
//! It records no waypoints, because which of several equally cheap routes is returned may change.

use std::fs;

use footpath::proto::{Outcome, RouteResponse};

use super::release_folders;
use crate::support::navigator_serving;

/// A cost is promised to one part in 100,000, and the file rounds it to four decimals.
fn agrees(route: &RouteResponse, recorded: &str) -> bool {
    let (outcome, cost) = recorded.split_once(' ').unwrap();
    let cost: f64 = cost.parse().unwrap();
    Outcome::from_str_name(outcome) == Some(route.outcome())
        && (route.cost - cost).abs() <= 1e-5 * cost + 1e-4
}

#[test]
fn routes_keep_their_outcomes_and_costs() {
    let mut changes = Vec::new();
    for folder in release_folders() {
        let navigator = navigator_serving(folder.join("scenes"));
        let file = folder.join("routes.txt");
        let mut today = String::new();
        for (index, line) in fs::read_to_string(&file).unwrap().lines().enumerate() {
            let place = format!("{}:{}", file.display(), index + 1);
            let (request, recorded) = line.split_once(" => ").expect(&place);
            let route = navigator.route(&serde_json::from_str(request).expect(&place)).expect(&place);
            let mut answer = recorded.to_owned();
            if !agrees(&route, recorded) {
                answer = format!("{} {:.4}", route.outcome().as_str_name(), route.cost);
                changes.push(format!("{place}: was {recorded}, and is now {answer}"));
            }
            today += &format!("{request} => {answer}\n");
        }
        if std::env::var_os("FOOTPATH_RECORD").is_some() {
            fs::write(file, today).unwrap();
        }
    }
    assert!(
        changes.is_empty(),
        "{}\nIf the old answers were wrong, tests/releases/README.md says how to record the new ones.",
        changes.join("\n")
    );
}
