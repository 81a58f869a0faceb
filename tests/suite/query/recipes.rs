//! Runs each request of `docs/recipes.md` on that page's scene, and compares the answer with the one that the page shows.

use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::*;

/// Whether an answer has all that the page shows of it, to the page's two decimals.
fn shows(answer: &Value, shown: &Value) -> bool {
    match (answer, shown) {
        (Value::Object(all), Value::Object(some)) => {
            some.iter().all(|(name, shown)| all.get(name).is_some_and(|own| shows(own, shown)))
        }
        (Value::Array(all), Value::Array(each)) => {
            all.len() == each.len() && all.iter().zip(each).all(|(own, shown)| shows(own, shown))
        }
        (Value::Number(own), Value::Number(shown)) => {
            (own.as_f64().unwrap() - shown.as_f64().unwrap()).abs() < 0.005
        }
        _ => answer == shown,
    }
}

#[test]
fn the_recipes_give_the_answers_that_they_show() {
    let page = std::fs::read_to_string("docs/recipes.md").unwrap();
    let mut blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("farm.toml"), blocks.find(|block| block.0 == "toml").unwrap().1)
        .unwrap();
    let (navigator, mut count) = (navigator_serving(folder.path()), 0);
    while let Some((heading, request)) = blocks.find(|block| block.0.starts_with("json ")) {
        let request: Value = serde_json::from_str(request).unwrap();
        let answer = match &heading["json ".len()..] {
            "Route" => json!(navigator.route(&message::<RouteRequest>(request)).unwrap()),
            "Flood" => json!(navigator.flood(&message(request)).unwrap()),
            "PickPoints" => json!(navigator.pick_points(&message(request)).unwrap()),
            "Batch" => json!(navigator.batch(&message(request)).unwrap()),
            other => panic!("{other} is no call"),
        };
        let shown = serde_json::from_str(blocks.next().unwrap().1).unwrap();
        assert!(shows(&answer, &shown), "{heading} gives {answer}");
        count += 1;
    }
    assert_eq!(count, 7);
}
