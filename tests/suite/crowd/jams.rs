//! An agent is snapped out of a jam that no push clears, and out of no other.

use fastrand::Rng;
use footpath::proto::*;
use serde_json::json;

use super::game::Game;
use super::scenes::{KINDS, Setup, floor_plan, idler, squad, walker};

/// Returns a room with a corridor to its east, which is one agent wide and runs from x = 20 to a dead end at 30.
fn dead_end(kind: &str, agents: Vec<Agent>) -> Game {
    let floors = [[0.0, 0.0, 20.0, 20.0], [19.0, 8.875, 11.0, 1.25]];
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
