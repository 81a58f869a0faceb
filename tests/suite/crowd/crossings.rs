//! Jumps and links.

use fastrand::Rng;
use footpath::proto::*;
use serde_json::{Value, json};

use super::game::Game;
use super::scenes::{KINDS, SPEED, Setup, TICK, floor_plan, idler, squad, walker};
use super::tally::level_distance;
use crate::support::{message, rect, with};

/// Two banks are 6 apart, and joined by a ferry that the flag `ebb` stops.
pub fn ferry(kind: &str, cost: f64, agents: Vec<Agent>) -> Game {
    let ends = json!({"entry": {"x": 11, "y": 6}, "exit": {"x": 19, "y": 6}});
    let link = with(ends, json!({"name": "ferry", "cost": cost, "two_way": true, "unless": "ebb"}));
    let scene =
        floor_plan(kind, &[[0.0, 0.0, 12.0, 12.0], [18.0, 0.0, 12.0, 12.0]], &[], json!({"links": [link]}));
    Game::new(Setup::new(scene, agents))
}

fn ditch(agents: Vec<Agent>) -> Game {
    let walkable =
        [rect(0.0, 0.0, 30.0, 12.0), with(rect(14.0, 0.0, 2.0, 12.0), json!({"terrain": "water"}))];
    let mut scene = floor_plan("grid", &[], &[], json!({"walkable": walkable}));
    let jump: Value = json!({"over": ["water"], "max_cells": 3, "cost": 2});
    scene["profiles"]["default"] = json!({"radius": 0.5, "blocked_terrains": ["water"], "jump": jump});
    Game::new(Setup::new(scene, agents))
}

/// Plays until the one agent arrives, and returns the crossing that it reported in each tick.
fn crossed(mut game: Game, keeps_memo: bool) -> Vec<Waypoint> {
    let mut reports = Vec::new();
    assert!(game.until(15.0, |game| {
        reports.extend(game.steps[0].crossing.clone());
        game.request.agents[0].memo.retain(|_| keeps_memo);
        assert!(!game.steps[0].snapped);
        game.steps[0].state() == AgentState::Arrived
    }));
    reports
}

#[test]
fn a_link_takes_its_cost_over_the_speed() {
    for (kind, cost) in KINDS.into_iter().flat_map(|kind| [0.0, 2.0, 8.0, 20.0].map(|cost| (kind, cost))) {
        for keeps_memo in [true, false] {
            let reports = crossed(ferry(kind, cost, vec![walker((2.0, 2.0), (28.0, 2.0))]), keeps_memo);
            assert_eq!(
                reports.len(),
                (cost / SPEED / TICK).round().max(1.0) as usize,
                "{kind}, {cost}, {keeps_memo}"
            );
            let far_end =
                Waypoint { x: 19.0, y: 6.0, z: 0.0, movement: Movement::Link.into(), link: "ferry".into() };
            assert!(reports.iter().all(|report| *report == far_end));
        }
    }
}

#[test]
fn a_jump_takes_its_cost_over_the_speed() {
    for keeps_memo in [true, false] {
        let reports = crossed(ditch(vec![walker((2.0, 6.5), (28.0, 6.5))]), keeps_memo);
        assert_eq!(reports.len(), (2.0 * 3.0 / SPEED / TICK).round() as usize);
        assert!(
            reports
                .iter()
                .all(|report| report.movement() == Movement::Jump && report.point() == Point::new(16.5, 6.5))
        );
    }
}

#[test]
fn crowds_cross_both_ways() {
    let mut random = Rng::with_seed(1);
    let agents =
        [squad(8, (4.0, 6.0), (26.0, 6.0), &mut random), squad(8, (26.0, 6.0), (4.0, 6.0), &mut random)]
            .concat();
    for (kind, cost) in KINDS.into_iter().zip([8.0, 0.0, 16.0]) {
        ferry(kind, cost, agents.clone()).finish_within(30.0);
    }
    ditch(agents).finish_within(30.0);
}

#[test]
fn a_link_that_shuts_sets_down_its_passenger_and_takes_no_more() {
    for kind in KINDS {
        let mut game =
            ferry(kind, 8.0, vec![walker((10.0, 6.0), (28.0, 2.0)), walker((1.0, 1.0), (28.0, 9.0))]);
        game.play(1.0);
        game.request.world = Some(message(json!({"flags": ["ebb"]})));
        game.play(5.0);
        assert_eq!([0, 1].map(|agent| game.steps[agent].state()), [AgentState::Arrived, AgentState::CutOff]);
        assert!(game.at(1).x < 12.0);
    }
}

#[test]
fn a_ladder_is_climbed() {
    let mut setup = Setup::stairs(0);
    let ladder = json!({"name": "ladder", "entry": {"x": 3, "y": 3, "z": 0}, "exit": {"x": 3, "y": 3, "z": 3}, "two_way": true});
    setup.scene.variants.get_mut("default").unwrap().links.push(message(ladder));
    setup.request.agents = setup.request.agents.into_iter().step_by(5).collect();
    let mut game = Game::new(setup);
    game.finish_within(20.0);
    assert!(game.tally.tracks.iter().flatten().all(|at| at.x < 14.0));
}

#[test]
fn a_walker_on_the_line_of_a_link_keeps_walking() {
    let changes: [fn(&mut Agent); 3] =
        [|agent| agent.max_speed = 1.0, |agent| agent.memo.clear(), |agent| agent.stop_within = 0.1];
    for (kind, flags) in KINDS.into_iter().flat_map(|kind| [(kind, vec![]), (kind, vec!["ebb"])]) {
        for change in changes {
            let link =
                json!({"entry": {"x": 1, "y": 6}, "exit": {"x": 25, "y": 6}, "cost": 0, "unless": "ebb"});
            let scene = floor_plan(
                kind,
                &[[0.0, 0.0, 12.0, 12.0], [18.0, 0.0, 12.0, 12.0]],
                &[],
                json!({"links": [link]}),
            );
            let mut game = Game::new(Setup::new(scene, vec![walker((3.0, 6.0), (10.0, 6.0))]));
            game.request.world = Some(message(json!({"flags": flags})));
            game.play(0.5);
            change(&mut game.request.agents[0]);
            game.finish_within(6.0);
            assert!(game.tally.tracks[0].iter().all(|at| at.x <= 10.0));
        }
    }
}

#[test]
fn an_agent_lands_beside_a_guard_who_stands_on_its_landing() {
    for (kind, cost) in KINDS.into_iter().flat_map(|kind| [0.0, 8.0].map(|cost| (kind, cost))) {
        let guard = Agent { holds_ground: true, ..idler((19.0, 6.0)) };
        let mut game = ferry(kind, cost, vec![walker((9.0, 6.0), (28.0, 6.0)), guard]);
        assert!(game.until(6.0, |game| game.steps[0].snapped), "{kind}, {cost}");
        assert_eq!([game.at(0).x, game.at(1).x], [20.0, 19.0]);
        game.finish_within(3.0);
    }
}

#[test]
fn an_agent_takes_off_past_idlers_in_a_dead_end_but_not_past_a_guard() {
    for (kind, holds_ground) in KINDS.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let link = json!({"entry": {"x": 11.5, "y": 6.5}, "exit": {"x": 19, "y": 6}, "cost": 8});
        let floors = [[0.0, 0.0, 6.0, 12.0], [5.0, 5.9, 7.1, 1.2], [18.0, 0.0, 12.0, 12.0]];
        let agents = vec![
            walker((2.0, 6.5), (28.0, 6.0)),
            idler((9.5, 6.5)),
            Agent { holds_ground, ..idler((11.5, 6.5)) },
        ];
        let mut game =
            Game::new(Setup::new(floor_plan(kind, &floors, &[], json!({"links": [link]})), agents));
        let has_arrived = game.until(15.0, |game| game.steps[0].state() == AgentState::Arrived);
        assert_eq!(has_arrived, !holds_ground, "{kind}");
        assert!(game.at(1).x < 12.0 && game.at(2).x < 12.0 && game.tally.overlap <= 0.1);
    }
}

/// Returns a bank, and a ledge 1.2 wide and some way long, to which a link leads.
fn ledge(kind: &str, length: f64, agents: Vec<Agent>) -> Game {
    let link = json!({"entry": {"x": 9, "y": 5.5}, "exit": {"x": 14.5, "y": 5.5}, "cost": 6});
    let floors = [[0.0, 0.0, 10.0, 10.0], [13.9, 4.9, length + 0.2, 1.2]];
    Game::new(Setup::new(floor_plan(kind, &floors, &[], json!({"links": [link]})), agents))
}

#[test]
fn a_line_of_guards_holds_a_landing_until_the_attacker_is_called_back() {
    for kind in KINDS {
        let guards = [14.5, 15.5].map(|x| Agent { holds_ground: true, ..idler((x, 5.5)) });
        let mut game = ledge(kind, 9.0, [&[walker((2.0, 5.5), (22.0, 5.5))], &guards[..]].concat());
        game.play(12.0);
        assert!(game.steps[0].state() == AgentState::Crossing && game.at(0).x < 14.0, "{kind}");
        game.request.agents[0].aim = Some(agent::Aim::Goal(Point::new(2.0, 2.0)));
        game.finish_within(4.0);
    }
}

#[test]
fn those_for_whom_a_platform_has_no_room_queue_for_it() {
    for kind in KINDS {
        let mut game = ledge(kind, 3.0, squad(5, (4.0, 5.0), (16.5, 5.5), &mut Rng::with_seed(1)));
        game.play(20.0);
        let landed = (0..5).filter(|&agent| game.steps[agent].state() != AgentState::Crossing);
        assert_eq!((landed.count(), game.tally.overlap <= 0.1), (3, true), "{kind}");
    }
}

#[test]
fn a_climber_stands_still_behind_a_guard_at_the_foot_of_a_ladder() {
    let mut scene = floor_plan("surfaces", &[[0.0, 0.0, 12.0, 10.0]], &[], json!({}));
    let (area, foot) = (&mut scene["variants"]["default"], json!({"x": 6, "y": 5, "z": 0}));
    area["links"] = json!([{"entry": foot, "exit": with(foot.clone(), json!({"z": 4}))}]);
    let upstairs = json!({"center": {"x": 6, "y": 5, "z": 4}, "width": 12, "depth": 10});
    area["surfaces"].as_array_mut().unwrap().push(upstairs);
    let climber = Agent { aim: Some(agent::Aim::Goal(Point::new_3d(10.0, 5.0, 4.0))), ..idler((1.0, 5.0)) };
    let mut game =
        Game::new(Setup::new(scene, vec![climber, Agent { holds_ground: true, ..idler((6.0, 5.0)) }]));
    game.play(3.0);
    let place = game.at(0);
    assert!(!game.until(10.0, |game| level_distance(game.at(0), place) > 0.01));
    game.request.agents[1].holds_ground = false;
    game.finish_within(6.0);
}
