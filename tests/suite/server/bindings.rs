//! Records a server's answers to seeded requests. `scripts/check-bindings.sh` has each binding give the same bytes.
//!
//! The record is `target/tmp/calls.bin`. Each call in it has a name, a request, a status code and an answer. The code is four
//! bytes, little-endian, and each of the others follows its length in that form. The name `Actor` marks a command to an actor.

use std::collections::BTreeSet;

use fastrand::Rng;
use footpath::prost::Message;
use footpath::proto::*;
use footpath::{Actor, Navigator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::generated::{Level, within};
use crate::support::server::Running;
use crate::support::site::at;
use crate::support::*;

struct Recorder {
    server: Running,
    local: Navigator,
    record: Vec<u8>,
    /// Each method, and whether it succeeded.
    seen: BTreeSet<(String, bool)>,
    count: usize,
}

impl Recorder {
    fn write(&mut self, method: &str, request: &[u8], result: &Result<Vec<u8>, Failure>) {
        let (code, answer) =
            result.clone().map_or_else(|failure| (failure.code, failure.encode_to_vec()), |bytes| (0, bytes));
        let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes()[..], bytes].concat();
        self.record.extend(
            [sized(method.as_bytes()), sized(request), code.to_le_bytes().into(), sized(&answer)].concat(),
        );
        self.seen.insert((method.to_owned(), code == 0));
        self.count += 1;
    }

    /// Makes a call of the server, and checks that the table in process gives the same bytes.
    async fn call<Q: Message + DeserializeOwned>(&mut self, path: &str, request: Value) -> Vec<u8> {
        let (request, method) = (message::<Q>(request).encode_to_vec(), path.split_once('/').unwrap().1);
        let result = self.server.answer(path, &request).await;
        assert_eq!(self.local.call(method, &request).map_err(Failure::from), result, "{method}");
        self.write(method, &request, &result);
        result.unwrap_or_default()
    }

    async fn ask_queries(&mut self, level: &Level, shared: &Value, random: &mut Rng) {
        let [start, goal, other] = [(); 3].map(|()| at(level.anywhere(random)));
        let (ask, reach) =
            (|more: &Value| with(shared.clone(), more.clone()), level.cell_size * within(random, 2.0, 25.0));
        let smoothing = random.choice(["none", "line_of_sight", "taut"]);
        let route = json!({"start": start, "goal": goal, "smoothing": smoothing, "stop_within": if random.u8(..4) == 0 { reach / 4.0 } else { 0.0 }});
        let found = self.call::<RouteRequest>("NavigationService/Route", ask(&route)).await;
        let goals = Vec::from_iter((0..12).map(|_| at(level.anywhere(random))));
        self.call::<RouteRequest>("NavigationService/Route", ask(&json!({"start": start, "goals": goals})))
            .await;
        let path = json!({"waypoints": RouteResponse::decode(&*found).unwrap().waypoints});
        self.call::<CheckPathRequest>("NavigationService/CheckPath", ask(&path)).await;
        let (point, segment) = (
            json!({"point": goal, "reachable_from": random.bool().then_some(&start)}),
            json!({"start": start, "target": other}),
        );
        self.call::<NearestLegalRequest>("NavigationService/NearestLegal", ask(&point)).await;
        self.call::<DropTargetRequest>("NavigationService/DropTarget", ask(&point)).await;
        self.call::<RaycastRequest>("NavigationService/Raycast", ask(&segment)).await;
        self.call::<MoveAlongRequest>("NavigationService/MoveAlong", ask(&segment)).await;
        let with_cells = level.scene["kind"] != "walk_boxes";
        let flood = json!({"sources": [start], "probes": [goal, other], "max_cost": reach, "max_waypoints": 3, "with_cells": with_cells});
        self.call::<FloodRequest>("NavigationService/Flood", ask(&flood)).await;
        let pick = json!({"count": 3, "seed": random.u64(..).to_string(), "start": start, "max_cost": reach});
        self.call::<PickPointsRequest>("NavigationService/PickPoints", ask(&pick)).await;
        let batch = json!({"queries": [{"route": route}, {"move_along": segment}, {"raycast": {}}, {"drop_target": point}]});
        self.call::<BatchRequest>("NavigationService/Batch", ask(&batch)).await;
    }

    async fn steer(&mut self, level: &Level, shared: &Value, random: &mut Rng) {
        let (goals, max_speed) = ([(); 2].map(|()| at(level.anywhere(random))), 8.0 * level.cell_size);
        let agent = |index: usize| json!({"at": at(level.anywhere(random)), "goal": goals[index % 2], "max_speed": max_speed, "group": 1});
        let mut tick: SteerRequest = message(with(
            shared.clone(),
            json!({"seconds": 0.2, "agents": Vec::from_iter((0..10).map(agent))}),
        ));
        for _ in 0..15 {
            let answer = self.call::<SteerRequest>("NavigationService/Steer", json!(tick)).await;
            for (agent, step) in tick.agents.iter_mut().zip(SteerResponse::decode(&*answer).unwrap().steps) {
                (agent.at, agent.velocity, agent.memo) = (step.at, step.velocity, step.memo);
            }
        }
    }

    /// No server has an actor, so this records the Rust one. It walks round curves, and is then dragged and dropped.
    fn act(&mut self, level: &Level, shared: &Value, random: &mut Rng) {
        let [start, goal, away] = [(); 3].map(|()| at(level.anywhere(random)));
        let settings = json!({"up": if level.is_flat { "negative_y" } else { "y" }, "speed": 20.0 * level.cell_size, "turn_rate": 12, "drag_threshold": 0});
        let begin = json!({"start": {"position": start, "surroundings": shared, "settings": settings}});
        let updates = || vec![json!({"update": 0.17}); 8];
        let drag = ["press", "drag", "release"]
            .map(|action| json!({"pointer": {action: if action == "press" { &start } else { &away }}}));
        let walk = vec![begin, json!({"walk": {"goal": goal, "tag": "é"}})];
        let mut actor = None;
        for command in [
            walk,
            updates(),
            vec![json!({"place": start})],
            drag.into(),
            vec![json!({"order": "talk"})],
            updates(),
        ]
        .concat()
        {
            let command: ActorCommand = message(command);
            let result = Actor::obey(&mut actor, command.clone(), Some(&self.local));
            self.write(
                "Actor",
                &command.encode_to_vec(),
                &result.map(|response| response.encode_to_vec()).map_err(Failure::from),
            );
        }
    }
}

#[tokio::test]
async fn a_navigator_gives_the_bytes_of_a_server() {
    let server = Running::start(Navigator::new()).await;
    let mut recorder =
        Recorder { server, local: Navigator::new(), record: Vec::new(), seen: BTreeSet::new(), count: 0 };
    for (seed, mut random) in seeds(30) {
        let (kind, random) = (["grid", "walk_boxes", "surfaces"][seed as usize % 3], &mut random);
        let mut level = if kind == "surfaces" { Level::surfaces(random) } else { Level::flat(kind, random) };
        level.scene["profiles"]["default"]["search"] = json!(if seed % 2 == 0 { "fast" } else { "exact" });
        let (put, named) =
            (json!({"scene": with(level.scene.clone(), json!({"name": kind}))}), json!({"scene": kind}));
        recorder.call::<PutSceneRequest>("SceneService/PutScene", put).await;
        for round in 0..6 {
            let shared = with(named.clone(), json!({"world": level.world(kind != "walk_boxes", random)}));
            recorder.ask_queries(&level, &shared, random).await;
            if round == 3 {
                recorder.steer(&level, &shared, random).await;
                recorder.act(&level, &shared, random);
                let layers = json!({"with_terrain": true, "with_islands": true, "with_links": true});
                recorder.call::<GetGridRequest>("SceneService/GetGrid", with(shared, layers)).await;
                let link = json!({"name": "new", "entry": at(level.anywhere(random)), "exit": at(level.anywhere(random))});
                let patch = json!({"patch": {"add": {"links": [link]}}});
                recorder
                    .call::<RebuildGridRequest>("SceneService/RebuildGrid", with(named.clone(), patch))
                    .await;
            }
        }
        recorder.call::<GetSceneRequest>("SceneService/GetScene", named.clone()).await;
        recorder.call::<ListScenesRequest>("SceneService/ListScenes", json!({})).await;
        if seed % 5 == 0 {
            recorder.call::<DeleteSceneRequest>("SceneService/DeleteScene", named.clone()).await;
            recorder.ask_queries(&level, &named, random).await;
        }
    }
    let contract = ["navigation", "scene"]
        .map(|name| std::fs::read_to_string(format!("proto/footpath/v1/{name}_service.proto")).unwrap());
    let unary = contract.iter().flat_map(|text| text.lines()).filter(|line| !line.contains("(stream "));
    for name in unary.filter_map(|line| Some(line.strip_prefix("  rpc ")?.split_once('(')?.0)) {
        assert!(recorder.seen.contains(&(name.to_owned(), true)), "no {name} succeeds");
    }
    assert!(recorder.count > 3000, "there are only {} calls", recorder.count);
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/calls.bin"), recorder.record).unwrap();
}
