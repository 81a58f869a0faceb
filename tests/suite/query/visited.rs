//! `visited_is_hint`, and the `supports_visited` that answers it.

use footpath::prost::Message;
use footpath::proto::*;
use serde_json::json;

use crate::support::*;

/// Returns a route on each kind of scene that has been at its own goal, and whether that kind can use `visited`.
fn routes() -> [(RouteRequest, bool); 3] {
    [
        ("playground", Point::new(305.0, 505.0), Point::new(605.0, 505.0), true),
        ("courtyard", Point::new_3d(0.1, 0.0, -6.1), Point::new_3d(0.1, 3.0, 0.1), true),
        ("room", Point::new(305.0, 555.0), Point::new(605.0, 555.0), false),
    ]
    .map(|(scene, start, goal, is_supported)| {
        (message(json!({"scene": scene, "start": start, "goal": goal, "visited": [goal]})), is_supported)
    })
}

#[test]
fn a_hint_is_used_where_it_can_be_and_the_answer_says_whether_it_was() {
    let navigator = examples();
    for (request, is_supported) in routes() {
        let plain = navigator.route(&RouteRequest { visited: Vec::new(), ..request.clone() }).unwrap();
        let mut hinted =
            navigator.route(&RouteRequest { visited_is_hint: Some(true), ..request.clone() }).unwrap();
        assert_eq!(hinted.supports_visited.take(), Some(is_supported), "{}", request.scene);
        assert_eq!(hinted.cost > plain.cost, is_supported, "{}", request.scene);
        assert_eq!(hinted, if is_supported { navigator.route(&request).unwrap() } else { plain });

        let nowhere =
            RouteRequest { visited_is_hint: Some(true), visited: vec![Point::new(f64::NAN, 0.0)], ..request };
        assert_mentions(navigator.route(&nowhere).unwrap_err(), &["visited[0].x"]);
    }
}

/// Clients of the first release refuse a JSON member that they do not know, and its actor retries on `INVALID_FIELD`.
#[test]
fn without_the_hint_an_answer_gains_nothing_and_walk_boxes_still_refuse() {
    /// Reads only the field `supports_visited` of an encoded answer.
    #[derive(Message)]
    #[prost(prost_path = "footpath::prost")]
    struct NewField {
        #[prost(bool, optional, tag = "9")]
        value: Option<bool>,
    }

    let navigator = examples();
    for (mut request, is_supported) in routes() {
        assert_eq!(json!(request).get("visitedIsHint"), None);
        if !is_supported {
            for visited_is_hint in [None, Some(false)] {
                let refusal = navigator.route(&RouteRequest { visited_is_hint, ..request.clone() });
                assert_eq!(refusal.unwrap_err().reason(), "INVALID_FIELD");
            }
            request.visited.clear();
        }
        for (visited_is_hint, expected) in
            [(None, None), (Some(false), None), (Some(true), Some(is_supported))]
        {
            let answer = navigator.route(&RouteRequest { visited_is_hint, ..request.clone() }).unwrap();
            assert_eq!(json!(answer).get("supportsVisited"), expected.map(|value| json!(value)).as_ref());
            assert_eq!(NewField::decode(&*answer.encode_to_vec()).unwrap().value, expected);
        }
    }
}
