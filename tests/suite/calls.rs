//! Calls by name, mirrored scenes, and the actor's messages.

use footpath::prost::Message;
use footpath::proto::*;
use footpath::{Actor, Navigator};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_call_in_json_is_the_typed_call() {
    let (navigator, request) = (examples(), route_request("playground", (150.0, 400.0), (700.0, 400.0)));
    let answer = navigator.call_json("Route", &json!(request).to_string()).unwrap();
    assert_eq!(serde_json::from_str::<RouteResponse>(&answer).unwrap(), navigator.route(&request).unwrap());
    assert_mentions(navigator.call_json("Route", r#"{"strat": {}}"#).unwrap_err(), &["strat", "start"]);
    assert_mentions(navigator.call("WatchScenes", &[]).unwrap_err(), &["method", "WatchScenes", "\"Route\""]);
    assert_eq!(navigator.call("Route", &[0xff]).unwrap_err().reason(), "INVALID_FIELD");
}

#[test]
fn a_mirror_answers_with_the_revision_of_its_source() {
    let (source, mirror) = (examples(), Navigator::without_level_files());
    let (named, request) =
        (json!({"scene": "playground"}), route_request("playground", (150.0, 500.0), (700.0, 500.0)));
    let first = source.get_scene(&message(named.clone())).unwrap();
    for x in [300.0, 400.0] {
        source
            .rebuild_grid(message(with(
                named.clone(),
                json!({"patch": {"add": {"blocked": [rect(x, 450.0, 20.0, 90.0)]}}}),
            )))
            .unwrap();
    }
    mirror.call("MirrorScene", &source.get_scene(&message(named)).unwrap().encode_to_vec()).unwrap();
    let route = mirror.route(&request).unwrap();
    assert_eq!((route.revision, &route), (3, &source.route(&request).unwrap()));

    // A server whose store was replaced counts from 1 again.
    assert_eq!(mirror.mirror_scene(first).unwrap().revision, 1);
    assert_eq!(mirror.route(&request), examples().route(&request));
    assert_mentions(
        mirror
            .mirror_scene(message(
                json!({"scene": {"name": "a", "variants": {"default": {"mask": {"rows": ["."]}}}}}),
            ))
            .unwrap_err(),
        &["revision"],
    );
}

#[test]
fn a_navigator_without_readers_refuses_level_files_by_name() {
    let mut request = put_request(json!({"variants": {"default": {"source": {"file": "a.walk"}}}}));
    request.files.insert("a.walk".into(), std::fs::read("fuzz/seeds/a.walk").unwrap());
    assert_mentions(
        Navigator::without_level_files().put_scene(request.clone()).unwrap_err(),
        &["source", "files", "GetScene"],
    );
    Navigator::new().put_scene(request).unwrap();
}

#[test]
fn an_actor_takes_late_answers_as_messages() {
    let (navigator, mut actor) = (examples(), None);
    let mut tell = |command: Value| Actor::obey(&mut actor, message(command), None);
    assert_mentions(tell(json!({"update": 1})).unwrap_err(), &["first command", "start"]);
    let surroundings = json!({"scene": "playground"});
    tell(json!({"start": {"position": {"x": 150, "y": 500}, "surroundings": surroundings, "settings": {"speed": 100}}})).unwrap();
    for (command, field) in
        [(json!({}), "command"), (json!({"walk": {}}), "goal"), (json!({"settings": {"speed": 0}}), "speed")]
    {
        assert_mentions(tell(command).unwrap_err(), &[field]);
    }
    let question =
        tell(json!({"walk": {"goal": {"x": 350, "y": 500}, "tag": "chest"}})).unwrap().questions.remove(0);
    assert_eq!(xy(tell(json!({"update": 1})).unwrap().position), (150.0, 500.0));
    let response = navigator.batch(&question.request.unwrap()).unwrap();
    tell(json!({"answer": {"ticket": question.ticket, "response": response}})).unwrap();
    let halfway = tell(json!({"update": 1})).unwrap();
    assert_eq!((xy(halfway.position), halfway.state()), ((250.0, 500.0), ActorState::Walking));
    let events = tell(json!({"update": 2})).unwrap().events;
    assert_eq!(events, [message::<ActorEvent>(json!({"kind": "arrived", "tag": "chest"}))]);

    let ticket = tell(json!({"order": "let_fall"})).unwrap().questions[0].ticket;
    tell(json!({"answer": {"ticket": ticket, "failure": "offline"}})).unwrap();
    assert_eq!(
        tell(json!({"update": 0})).unwrap().events,
        [message::<ActorEvent>(json!({"kind": "failed", "message": "offline"}))]
    );
}
