//! What is in the way of a route or a walk.

mod cases;
mod hits;
mod undoing;

use footpath::proto::*;
use serde_json::{Value, json};

use crate::crowd::scenes::{Area, floor_plan};
use crate::support::*;

/// Returns a hall of 30 by 10, in which the default profile has a radius of 0.5 and cannot enter water. On surfaces z is up.
fn hall(kind: &str, walls: &[Area], more: Value) -> Value {
    let mut scene = floor_plan(kind, &[[0.0, 0.0, 30.0, 10.0]], walls, json!({}));
    for (list, items) in more.as_object().unwrap() {
        let own = &mut scene["variants"]["default"][list];
        *own = own.as_array().into_iter().chain(items.as_array()).flatten().cloned().collect();
    }
    scene["profiles"]["default"]["blocked_terrains"] = json!(["water"]);
    with(scene, json!({"name": SCENE}))
}

/// Returns a wall across the hall, from `x` to a unit farther, with some more fields.
fn barrier(kind: &str, x: f64, fields: Value) -> Value {
    match kind {
        "surfaces" => {
            json!({"walls": [with(json!({"center": {"x": x + 0.5, "y": 5}, "size": {"x": 1, "y": 12, "z": 6}}), fields)]})
        }
        _ => json!({"blocked": [with(rect(x, 0.0, 1.0, 10.0), fields)]}),
    }
}

/// Returns a strip of ground across the hall, from `x` to two units farther.
fn strip(kind: &str, x: f64, fields: Value) -> Value {
    match kind {
        "surfaces" => {
            json!({"surfaces": [with(json!({"center": {"x": x + 1.0, "y": 5}, "width": 2, "depth": 10}), fields)]})
        }
        _ => json!({"walkable": [with(rect(x, 0.0, 2.0, 10.0), fields)]}),
    }
}

fn summary(blocker: &Blocker) -> (BlockerKind, &str) {
    (blocker.kind(), &blocker.name)
}
