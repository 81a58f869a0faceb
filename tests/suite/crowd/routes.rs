//! An agent gets a new route when it must, and only then.

use footpath::proto::*;
use serde_json::{Value, json};

use super::game::Game;
use super::scenes::{KINDS, Setup, floor_plan, walker};
use super::tally::level_distance;
use crate::support::{message, rect, with};

/// A wall at x = 14 has a near door and a far one, which the flags `near` and `far` shut.
fn two_doors(kind: &str) -> Game {
    let walls = [
        [14.0, 0.0, 2.0, 2.0],
        [14.0, 5.0, 2.0, 10.0],
        [14.0, 18.0, 2.0, 2.0],
        [14.0, 2.0, 2.0, 3.0],
        [14.0, 15.0, 2.0, 3.0],
    ];
    let mut scene = floor_plan(kind, &[[0.0, 0.0, 30.0, 20.0]], &walls, json!({}));
    let walls = &mut scene["variants"]["default"][if kind == "surfaces" { "walls" } else { "blocked" }];
    (walls[3]["when"], walls[4]["when"]) = (json!("near"), json!("far"));
    Game::new(Setup::new(scene, vec![walker((3.0, 8.0), (27.0, 8.0))]))
}

/// Changes the match, and returns whether the next tick takes a new route.
fn reroutes(game: &mut Game, world: Value) -> bool {
    game.request.world = Some(message(world));
    game.tick();
    game.steps[0].routed
}

#[test]
fn only_what_blocks_the_way_costs_a_route() {
    for kind in KINDS {
        let mut game = two_doors(kind);
        game.play(0.5);
        assert!(!reroutes(
            &mut game,
            json!({"flags": ["far"], "obstacles": [{"at": {"x": 22, "y": 16}, "radius": 1}]})
        ));
        assert!(
            reroutes(&mut game, json!({"obstacles": [{"at": {"x": 22, "y": 6}, "radius": 1.5}]})),
            "{kind}"
        );
        assert!(reroutes(&mut game, json!({"flags": ["near"]})));
        game.finish_within(7.0);
        assert_eq!(game.routes, 3);
    }
}

#[test]
fn an_agent_that_is_cut_off_goes_on_when_a_door_opens() {
    for kind in KINDS {
        let mut game = two_doors(kind);
        reroutes(&mut game, json!({"flags": ["near", "far"]}));
        game.play(4.0);
        // It asks once more when it has gone as far as it can, and then no more.
        assert_eq!((game.steps[0].state(), game.routes, game.is_still()), (AgentState::CutOff, 2, true));
        assert!(game.at(0).x > 13.0);
        assert!(reroutes(&mut game, json!({"flags": ["near"]})));
        game.finish_within(7.0);
    }
}

#[test]
fn a_new_goal_a_new_revision_and_a_new_place_each_cost_a_route() {
    for kind in KINDS {
        let mut game = two_doors(kind);
        game.play(0.2);
        game.request.agents[0].aim = Some(agent::Aim::Goal(Point::new(27.0, 17.0)));
        assert!(reroutes(&mut game, json!({})));
        let mut scene = game.navigator.get_scene(&message(json!({"scene": "crowd"}))).unwrap().scene.unwrap();
        scene.profiles.insert("new".into(), Profile::default());
        game.navigator.put_scene(PutSceneRequest { scene: Some(scene), ..Default::default() }).unwrap();
        assert!(reroutes(&mut game, json!({})));
        let elsewhere = Point::new(18.0, 8.0);
        (game.request.agents[0].at, game.tally.tracks[0]) = (Some(elsewhere), vec![elsewhere]);
        game.finish_within(3.0);
    }
}

#[test]
fn an_agent_under_a_new_building_is_put_beside_it() {
    for kind in KINDS {
        let mut game = two_doors(kind);
        reroutes(&mut game, json!({"obstacles": [{"at": {"x": 3.2, "y": 8}, "radius": 1}]}));
        assert!(game.steps[0].snapped);
        game.finish_within(7.0);
    }
}

#[test]
fn an_agent_stops_within_reach_or_beside_a_goal_in_a_wall() {
    for kind in KINDS {
        let mut game = two_doors(kind);
        game.request.agents[0].stop_within = 3.0;
        game.finish_within(7.0);
        assert!((2.9..=3.0).contains(&level_distance(game.at(0), Point::new(27.0, 8.0))));
        let agent = &mut game.request.agents[0];
        (agent.stop_within, agent.aim) = (0.0, Some(agent::Aim::Goal(Point::new(15.8, 10.0))));
        game.finish_within(3.0);
        assert!(level_distance(game.at(0), Point::new(15.8, 10.0)) < 1.2);
    }
}

#[test]
fn a_route_longer_than_a_memo_is_followed_to_its_end() {
    let baffles = Vec::from_iter((0..12).map(|index| [3 + 4 * index, 3 * (index % 2), 1, 5].map(f64::from)));
    for kind in KINDS {
        let scene = floor_plan(kind, &[[0.0, 0.0, 52.0, 8.0]], &baffles, json!({}));
        let mut game = Game::new(Setup::new(scene, vec![walker((1.0, 1.0), (51.0, 7.0))]));
        game.finish_within(17.0);
        // Walk boxes go round each corner by an arc of several waypoints.
        let most = if kind == "walk_boxes" { 13 } else { 6 };
        assert!(
            (2..=most).contains(&game.routes) && game.tally.reversals == 0,
            "{} routes on {kind}",
            game.routes
        );
    }
}

#[test]
fn agents_keep_out_of_costly_ground() {
    for kind in ["grid", "walk_boxes"] {
        let walkable =
            [rect(0.0, 0.0, 30.0, 20.0), with(rect(10.0, 4.0, 10.0, 16.0), json!({"terrain": "mud"}))];
        let mut scene = floor_plan(kind, &[], &[], json!({"walkable": walkable}));
        scene["profiles"]["default"]["terrain_costs"] = json!({"mud": 20});
        let mut game = Game::new(Setup::new(scene, vec![walker((3.0, 15.0), (27.0, 15.0))]));
        game.finish_within(8.5);
        assert!(game.tally.tracks[0].iter().all(|at| !(10.3..19.7).contains(&at.x) || at.y < 4.3));
    }
}
