//! An agent is snapped out of a jam that no push clears, and out of no other.

use fastrand::Rng;
use footpath::proto::*;
use serde_json::json;

use super::game::Game;
use super::scenes::{KINDS, Setup, floor_plan, idler, squad, walker};

/// Returns a room with a corridor to its east, which is one agent wide and runs from x = 20 to a dead end at 30. Another
/// room lies beyond that, out of reach.
fn dead_end(kind: &str, agents: Vec<Agent>) -> Game {
    let floors = [[0.0, 0.0, 20.0, 20.0], [19.0, 8.875, 11.0, 1.25], [32.0, 5.0, 10.0, 10.0]];
    let mut scene = floor_plan(kind, &floors, &[], json!({}));
    scene["cell_size"] = json!(0.125);
    Game::new(Setup::new(scene, agents))
}

#[test]
fn two_agents_that_must_change_places_in_a_dead_end_do() {
    for kind in KINDS {
        let agents = vec![walker((24.0, 9.5), (27.0, 9.5)), walker((22.0, 9.5), (29.4, 9.5))];
        let mut game = dead_end(kind, agents);
        game.finish_within(120.0);
        assert!(game.at(1).x > game.at(0).x, "{kind}");
    }
}

#[test]
fn nobody_is_snapped_past_a_guard_or_while_waiting_behind_one() {
    for kind in KINDS {
        let mut agents = squad(20, (10.0, 9.5), (29.0, 9.5), &mut Rng::with_seed(1));
        agents.push(Agent { holds_ground: true, ..idler((23.0, 9.5)) });
        let mut game = dead_end(kind, agents);
        game.request.seconds = 0.1;
        game.play(120.0);
        assert!((0..20).all(|agent| game.at(agent).x < 23.0), "{kind}");
        assert_eq!(game.snaps, 0, "{kind}");
    }
}

#[test]
fn a_large_agent_changes_places_with_a_small_one() {
    for kind in KINDS {
        for (x, y) in [(27.0, 9.5), (28.2, 9.5), (28.2, 9.8)] {
            let small = Agent { profile: "small".into(), ..walker((24.0, 9.5), (x, y)) };
            dead_end(kind, vec![small, walker((22.0, 9.5), (29.4, 9.5))]).finish_within(120.0);
        }
    }
}

#[test]
fn two_agents_do_not_change_places_through_a_guard() {
    for kind in KINDS {
        let guard = Agent { holds_ground: true, ..idler((25.0, 9.5)) };
        let mut game =
            dead_end(kind, vec![walker((21.0, 9.5), (26.5, 9.5)), walker((29.0, 9.5), (23.5, 9.5)), guard]);
        game.request.seconds = 0.1;
        game.play(90.0);
        assert_eq!(game.snaps, 0, "{kind}");
    }
}

#[test]
fn agents_that_are_cut_off_from_different_goals_queue() {
    for kind in KINDS {
        let agents =
            (0..3).map(f64::from).map(|rank| walker((21.0 + 1.5 * rank, 9.5), (39.0 - 2.0 * rank, 9.5)));
        let mut game = dead_end(kind, agents.collect());
        game.play(10.0);
        assert!(!game.until(60.0, |game| !game.is_still()), "{kind}");
        assert!(game.steps.iter().all(|step| step.state() == AgentState::CutOff), "{kind}");
    }
}

#[test]
fn goals_that_wobble_do_not_keep_two_agents_struggling() {
    let mut game = dead_end("grid", vec![walker((24.0, 9.5), (27.0, 9.5)), walker((22.0, 9.5), (29.4, 9.5))]);
    let have_passed = game.until(120.0, |game| {
        for (agent, x) in game.request.agents.iter_mut().zip([27.0, 29.4]) {
            agent.aim = Some(agent::Aim::Goal(Point::new(x + 0.01 * (9.0 * game.tally.seconds).sin(), 9.5)));
        }
        game.at(1).x > game.at(0).x
    });
    assert!(have_passed);
}

#[test]
fn an_agent_forgets_a_struggle_while_it_is_idle() {
    let guard = Agent { holds_ground: true, ..idler((23.0, 9.5)) };
    let mut game = dead_end("grid", vec![walker((21.0, 9.5), (24.5, 9.5)), guard]);
    game.play(40.0);
    (game.request.agents[0].aim, game.request.agents[1].holds_ground) = (None, false);
    game.play(1.0);
    game.request.agents[0].aim = Some(agent::Aim::Goal(Point::new(28.0, 9.5)));
    game.finish_within(10.0);
    assert_eq!(game.snaps, 0);
}

#[test]
fn a_long_queue_at_a_door_is_no_jam() {
    let (west, east, mut random) = ((10.0, 15.0), (41.0, 15.0), Rng::with_seed(1));
    let walls = [[25.0, 0.0, 1.0, 15.0], [25.0, 16.0, 1.0, 14.0]];
    let squads = [squad(80, west, east, &mut random), squad(80, east, west, &mut random)];
    let scene = floor_plan("grid", &[[0.0, 0.0, 51.0, 30.0]], &walls, json!({}));
    let mut game = Game::new(Setup::new(scene, squads.concat()));
    game.request.seconds = 0.1;
    game.finish_within(300.0);
    assert_eq!(game.snaps, 0);
}
