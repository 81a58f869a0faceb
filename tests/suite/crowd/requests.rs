//! `Steer` as a call: its errors, its place in a batch, and its answers on other replicas.

use footpath::proto::*;
use serde_json::{Value, json};

use super::game::Game;
use super::scenes::{KINDS, Setup, floor_plan, idler};
use crate::support::{assert_mentions, message, with};

#[test]
fn any_replica_gives_the_same_steps_alone_or_in_a_batch() {
    for kind in KINDS {
        let mut setup = Setup::corridor(kind, (3.0, 4.0), 1);
        setup.request.agents[3].profile = "small".into();
        setup.request.world = Some(message(json!({"obstacles": [{"at": {"x": 14, "y": 10}, "radius": 1}]})));
        let mut game = Game::new(setup.clone());
        for _ in 0..4 {
            let SteerRequest { scene, world, seconds, agents, .. } = game.request.clone();
            let query = Query {
                query: Some(query::Query::Steer(SteerRequest { seconds, agents, ..Default::default() })),
            };
            let batch = BatchRequest { scene, world, queries: vec![query; 2], ..Default::default() };
            let answers = Game::new(setup.clone()).navigator.batch(&batch).unwrap().answers;
            let alone = Some(answer::Answer::Steer(game.navigator.steer(&game.request).unwrap()));
            assert!(answers.len() == 2 && answers.iter().all(|answer| answer.answer == alone));
            game.play(1.0);
        }
    }
}

#[test]
fn bad_input_is_named() {
    let game = Game::new(Setup::new(floor_plan("grid", &[[0.0, 0.0, 9.0, 9.0]], &[], json!({})), Vec::new()));
    let (good, far) = (json!({"id": "ann", "at": {"x": 4, "y": 4}}), json!({"x": "Infinity"}));
    let second = |fields: Value| json!({"agents": [good, with(good.clone(), fields)]});
    let ask = |fields: Value| {
        game.navigator.steer(&message(with(json!({"scene": "crowd", "seconds": 0.1}), fields)))
    };
    assert_eq!(ask(json!({})).unwrap().steps, []);
    for (fields, words) in [
        (json!({"seconds": 0}), "seconds: must be at least"),
        (json!({"seconds": 1e-320}), "seconds: must be at least"),
        (json!({"seconds": "NaN"}), "seconds"),
        (json!({"seconds": 11}), "at most 10"),
        (json!({"agents": vec![&good; 4097]}), "max_agents"),
        (json!({"agents": [{}]}), "agents[0].at: is required"),
        (json!({"world": {"flags": ["fog"]}}), "fog"),
        (
            json!({"world": {"obstacles": [good]}, "agents": [good]}),
            "agents[0].id: \"ann\" is in world.obstacles",
        ),
        (second(json!({"profile": "giant"})), "giant"),
        (second(json!({"max_speed": -1})), "agents[1].max_speed"),
        (second(json!({"max_speed": 1e300})), "agents[1].max_speed"),
        (second(json!({"max_acceleration": 0})), "agents[1].max_acceleration"),
        (second(json!({"stop_within": "NaN"})), "agents[1].stop_within"),
        (second(json!({"velocity": far})), "agents[1].velocity.x"),
        (second(json!({"goal": far})), "agents[1].goal.x"),
        (second(json!({"preferred_velocity": far})), "agents[1].preferred_velocity.x"),
    ] {
        assert_mentions(ask(fields).unwrap_err(), &[words]);
    }
    let batch = json!({"scene": "crowd", "queries": [{"steer": {"scene": "crowd", "seconds": 1}}]});
    assert_mentions(
        format!("{:?}", game.navigator.batch(&message(batch)).unwrap()),
        &["scene: must be left unset"],
    );
}

#[test]
fn extreme_agents_stay_on_the_ground() {
    for kind in KINDS {
        let mut agents = Vec::new();
        for (speed, acceleration) in
            [0.0, 1e-300, 1.0, 1e8].into_iter().flat_map(|speed| [1e-300, 1e9].map(|rate| (speed, rate)))
        {
            let far = Point::new(1e9, -1e9);
            let aims = [None, Some(agent::Aim::Goal(far)), Some(agent::Aim::PreferredVelocity(far))];
            let extreme = Agent {
                max_speed: speed,
                max_acceleration: Some(acceleration),
                velocity: Some(far),
                ..idler((4.0, 4.0))
            };
            agents.extend(aims.map(|aim| Agent { aim, ..extreme.clone() }));
        }
        let mut game =
            Game::new(Setup::new(floor_plan(kind, &[[0.0, 0.0, 9.0, 9.0]], &[], json!({})), agents));
        for seconds in [10.0, 1e-6, 0.05, 0.05] {
            game.request.seconds = seconds;
            game.tick();
        }
    }
}
