//! How a few agents behave toward each other.

use fastrand::Rng;
use footpath::proto::*;
use serde_json::json;

use super::game::Game;
use super::scenes::{Area, KINDS, SPEED, Setup, TICK, floor_plan, idler, squad, walker};
use super::tally::level_distance;

/// These walls leave a corridor from x = 10 to 20, which is too narrow for two agents abreast.
const CORRIDOR: [Area; 2] = [[10.0, 0.0, 10.0, 9.0], [10.0, 10.25, 10.0, 9.75]];

fn hall(kind: &str, walls: &[Area], agents: Vec<Agent>) -> Game {
    Game::new(Setup::new(floor_plan(kind, &[[0.0, 0.0, 30.0, 20.0]], walls, json!({})), agents))
}

/// Returns how far an agent has been from the line y = `y`.
fn swerve(game: &Game, agent: usize, y: f64) -> f64 {
    game.tally.tracks[agent].iter().map(|at| (at.y - y).abs()).fold(0.0, f64::max)
}

#[test]
fn an_agent_alone_goes_the_shortest_way_at_full_speed() {
    for kind in KINDS {
        let mut game = hall(kind, &[[14.0, 4.0, 2.0, 16.0]], vec![walker((4.0, 15.0), (26.0, 15.0))]);
        let shortest = 2.0 * 10_f64.hypot(11.0) + 2.0 + 0.5 * 2.0 * 0.87;
        assert!(
            game.until(1.03 * shortest / SPEED, |game| game.steps[0].state() == AgentState::Arrived),
            "{kind}"
        );
        assert_eq!((game.at(0), game.routes, game.tally.reversals), (Point::new(26.0, 15.0), 1, 0));
    }
}

#[test]
fn two_that_meet_head_on_turn_before_they_touch() {
    for kind in KINDS {
        let mut game =
            hall(kind, &[], vec![walker((3.0, 10.0), (27.0, 10.0)), walker((27.0, 10.0), (3.0, 10.0))]);
        game.finish_within(1.06 * 24.0 / SPEED + TICK);
        assert_eq!((game.tally.overlap, game.tally.reversals), (0.0, 0));
    }
}

#[test]
fn a_fast_agent_overtakes_and_sizes_mix() {
    let slow = Agent { max_speed: 1.0, profile: "large".into(), ..walker((8.0, 10.0), (20.0, 10.0)) };
    let mut game =
        hall("grid", &[], vec![Agent { profile: "small".into(), ..walker((3.0, 10.0), (27.0, 10.0)) }, slow]);
    assert!(game.until(5.5, |game| game.steps[0].state() == AgentState::Arrived));
    game.finish_within(9.0);
}

#[test]
fn the_lower_priority_gives_way() {
    for (kind, senior) in KINDS.into_iter().flat_map(|kind| [(kind, 0), (kind, 1)]) {
        let mut agents = vec![walker((3.0, 9.5), (27.0, 9.5)), walker((27.0, 9.5), (3.0, 9.5))];
        agents[senior].priority = 1;
        let mut open = hall(kind, &[], agents.clone());
        open.finish_within(6.0);
        assert!(swerve(&open, senior, 9.5) < 0.05 && swerve(&open, 1 - senior, 9.5) > 0.9);
        let mut narrow = hall(kind, &CORRIDOR, agents);
        assert!(narrow.until(6.0, |game| game.steps[senior].state() == AgentState::Arrived), "{kind}");
        narrow.finish_within(8.0);
    }
}

#[test]
fn idle_agents_step_aside() {
    for kind in KINDS {
        let idlers = [(9.0, 9.5), (12.0, 9.5), (18.0, 9.5), (24.0, 9.5)].map(idler);
        let mut game = hall(kind, &CORRIDOR, [&[walker((3.0, 9.5), (27.0, 9.5))][..], &idlers].concat());
        game.finish_within(9.0);
    }
}

#[test]
fn agents_that_hold_their_ground_are_walked_round() {
    let cup = (-4..=4)
        .map(|y| (16.0, 10.0 + f64::from(y)))
        .chain((12..16).flat_map(|x| [6.0, 14.0].map(|y| (f64::from(x), y))));
    for (kind, places) in
        KINDS.into_iter().flat_map(|kind| [(kind, vec![(15.0, 10.0)]), (kind, cup.clone().collect())])
    {
        let guards = places.iter().map(|&at| Agent { holds_ground: true, ..idler(at) });
        let mut game = hall(kind, &[], guards.chain([walker((3.0, 10.0), (27.0, 10.0))]).collect());
        game.finish_within(if places.len() == 1 { 5.2 } else { 12.0 });
        assert!(places.iter().enumerate().all(|(index, &(x, y))| game.at(index) == Point::new(x, y)));
    }
}

#[test]
fn an_agent_waits_while_a_guard_fills_the_door() {
    let guard = Agent { holds_ground: true, ..idler((15.0, 9.5)) };
    let mut game = hall("grid", &CORRIDOR, vec![walker((3.0, 9.5), (27.0, 9.5)), guard]);
    game.play(6.0);
    assert!(game.is_still() && game.steps[0].state() == AgentState::Waiting);
    game.request.agents[1].holds_ground = false;
    game.finish_within(6.0);
}

#[test]
fn an_agent_in_a_dead_end_is_let_out() {
    for (kind, priority) in KINDS.into_iter().zip([0, 1, 1]) {
        let walls = [&CORRIDOR[..], &[[19.0, 9.0, 1.0, 2.0]]].concat();
        let inward = Agent { priority, ..walker((9.0, 9.5), (18.4, 9.5)) };
        hall(kind, &walls, vec![inward, walker((18.0, 9.5), (2.0, 2.0))]).finish_within(15.0);
    }
}

#[test]
fn a_group_packs_round_its_goal() {
    for kind in KINDS {
        let mut game = hall(kind, &[], squad(40, (6.0, 10.0), (22.0, 10.0), &mut Rng::with_seed(1)));
        game.finish_within(10.0);
        // The tightest pack of 40 has its centres within 3.1 of its middle.
        assert!((0..40).all(|agent| level_distance(game.at(agent), Point::new(22.0, 10.0)) < 5.0), "{kind}");
    }
}

#[test]
fn without_a_group_one_arrives_and_the_rest_wait_beside_it() {
    let agents = squad(12, (6.0, 10.0), (22.0, 10.0), &mut Rng::with_seed(1));
    let mut game = hall("grid", &[], agents.into_iter().map(|agent| Agent { group: 0, ..agent }).collect());
    game.play(8.0);
    assert!(!game.until(2.0, |game| !game.is_still()));
    let count = |state| game.steps.iter().filter(|step| step.state() == state).count();
    assert_eq!((count(AgentState::Arrived), count(AgentState::Waiting)), (1, 11));
    let first = game.steps.iter().position(|step| step.state() == AgentState::Arrived).unwrap();
    game.request.agents[first].aim = Some(agent::Aim::Goal(Point::new(3.0, 3.0)));
    game.play(9.0);
    assert_eq!(game.steps.iter().filter(|step| step.state() == AgentState::Arrived).count(), 2);
}

#[test]
fn a_formation_takes_its_places() {
    let place = |index: u32| (f64::from(index % 5) * 1.2, f64::from(index / 5) * 1.2 + 7.0);
    let agent = |index: u32| {
        walker(
            (place(index).0 + 2.0, place(index).1),
            (place(index * 7 % 25).0 + 20.0, place(index * 7 % 25).1),
        )
    };
    hall("grid", &[], (0..25).map(agent).collect()).finish_within(20.0);
}

#[test]
fn agents_that_start_on_one_spot_part_gently() {
    for (kind, count) in KINDS.into_iter().zip([2, 12, 80]) {
        let mut game = hall(kind, &[], vec![idler((15.0, 10.0)); count]);
        assert!(game.until(15.0, |game| game.is_still()), "{kind}");
        let is_apart = |a: usize| (0..a).all(|b| level_distance(game.at(a), game.at(b)) > 0.98);
        assert!((0..count).all(is_apart));
        assert!(
            (0..count)
                .all(|agent| level_distance(game.at(agent), Point::new(15.0, 10.0)) < (count as f64).sqrt())
        );
        assert!(count > 2 || game.tally.speed < 0.51);
    }
}

#[test]
fn acceleration_is_limited_from_start_to_stop() {
    for kind in KINDS {
        let agent = Agent { max_acceleration: Some(6.0), ..walker((4.0, 15.0), (26.0, 15.0)) };
        let mut game = hall(kind, &[[14.0, 4.0, 2.0, 16.0]], vec![agent]);
        game.finish_within(11.0);
        let change = |three: &[Point]| {
            (three[0].x - 2.0 * three[1].x + three[2].x).hypot(three[0].y - 2.0 * three[1].y + three[2].y)
        };
        let sharpest = game.tally.tracks[0].windows(3).map(change).fold(0.0, f64::max) / (TICK * TICK);
        assert!((5.9..6.1).contains(&sharpest), "{sharpest} on {kind}");
    }
}

#[test]
fn a_player_slides_along_walls_and_through_idlers() {
    for kind in KINDS {
        let player =
            Agent { aim: Some(agent::Aim::PreferredVelocity(Point::new(3.0, -3.0))), ..idler((2.0, 3.0)) };
        let mut game = hall(kind, &[], vec![player, idler((12.0, 0.6))]);
        game.play(0.5);
        assert!(level_distance(game.at(0), Point::new(3.5, 1.5)) < 1e-4);
        game.play(6.5);
        assert!(game.at(0).x > 18.0 && game.at(0).y < 0.6 && game.tally.overlap < 0.1, "{:?}", game.at(0));
        assert_eq!(game.routes, 0);
    }
}

#[test]
fn agents_on_other_floors_are_no_concern() {
    let mut setup = Setup::stairs(0);
    let goal = |x: f64, z: f64| Some(agent::Aim::Goal(Point::new_3d(x, 3.0, z)));
    let upper = Agent { at: Some(Point::new_3d(12.0, 3.0, 3.0)), aim: goal(2.0, 3.0), ..idler((0.0, 0.0)) };
    setup.request.agents = vec![walker((2.0, 3.0), (12.0, 3.0)), upper];
    let mut game = Game::new(setup);
    game.finish_within(2.0 + 2.0 * TICK);
    assert_eq!((swerve(&game, 0, 3.0), swerve(&game, 1, 3.0)), (0.0, 0.0));
}

#[test]
fn ticks_may_be_long_or_short() {
    for seconds in [1.0 / 120.0, 0.25, 1.0] {
        let mut game =
            hall("grid", &CORRIDOR, vec![walker((3.0, 3.0), (27.0, 15.0)), walker((27.0, 3.0), (3.0, 15.0))]);
        game.request.seconds = seconds;
        game.finish_within(20.0);
    }
}

#[test]
fn one_that_is_too_wide_for_a_door_lets_its_mates_through() {
    for (kind, group) in KINDS.into_iter().zip([0, 1, 1]) {
        let member =
            |x: f64, profile: &str| Agent { profile: profile.into(), group, ..walker((x, 9.6), (26.0, 9.6)) };
        let mut game =
            hall(kind, &CORRIDOR, vec![member(7.0, "large"), member(2.0, "small"), member(1.0, "small")]);
        assert!(
            game.until(20.0, |game| game.at(1).x > 24.0 && game.at(2).x > 24.0 && game.is_still()),
            "{kind}"
        );
        assert_eq!(game.steps[0].state(), AgentState::CutOff);
    }
}

#[test]
fn attackers_surround_a_building() {
    for (kind, holds_ground) in KINDS.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let attackers = squad(16, (4.0, 5.0), (20.0, 10.0), &mut Rng::with_seed(1));
        let attackers = attackers.into_iter().map(|agent| Agent { stop_within: 5.0, ..agent });
        let mut game = hall(kind, &[[17.0, 7.0, 6.0, 6.0]], attackers.collect());
        let in_reach = |game: &Game| {
            (0..16).filter(|&agent| level_distance(game.at(agent), Point::new(20.0, 10.0)) <= 5.01).count()
        };
        let surrounds = game.until(25.0, |game| {
            for (agent, step) in game.request.agents.iter_mut().zip(&game.steps) {
                agent.holds_ground = holds_ground && step.state() == AgentState::Arrived;
            }
            in_reach(game) == 16 && game.is_still()
        });
        assert!(surrounds, "{} are in reach on {kind}", in_reach(&game));
    }
}

#[test]
fn guards_that_were_put_on_one_spot_part() {
    let mut game = hall("grid", &[], vec![Agent { holds_ground: true, ..idler((5.0, 5.0)) }; 2]);
    game.play(2.0);
    assert!(game.is_still() && level_distance(game.at(0), game.at(1)) >= 0.9);
}

#[test]
fn swordsmen_find_their_places_whatever_the_archers_behind_the_target() {
    for kind in KINDS {
        let (x, y) = (20.0, 10.0);
        let attacker =
            |at: (f64, f64), stop_within: f64| Agent { stop_within, group: 1, ..walker(at, (x, y)) };
        let swordsmen = (0..5).map(|rank| attacker((10.0, 8.0 + 1.2 * f64::from(rank)), 1.9));
        let angles = (0..10).map(|rank| 0.25 * (f64::from(rank) - 4.5));
        let archers = angles.map(|angle| attacker((x + 6.5 * angle.cos(), y + 6.5 * angle.sin()), 7.0));
        let target = Agent { profile: "large".into(), holds_ground: true, ..idler((x, y)) };
        let mut game = hall(kind, &[], swordsmen.chain(archers).chain([target]).collect());
        game.finish_within(20.0);
        assert!((0..5).all(|agent| level_distance(game.at(agent), Point::new(x, y)) <= 1.901), "{kind}");
    }
}

#[test]
fn a_detour_round_a_guard_may_have_more_turns_than_a_memo_holds() {
    let mut walls = vec![[14.0, 0.0, 2.0, 1.9], [14.0, 3.1, 2.0, 14.9]];
    walls.extend((0..6).map(|baffle| {
        [f64::from(8 - baffle % 2 * 8), f64::from(5 + 2 * baffle), f64::from(6 + baffle % 2 * 5), 0.75]
    }));
    for kind in KINDS {
        let guard = Agent { holds_ground: true, ..idler((15.0, 2.5)) };
        let walker = Agent { profile: "small".into(), ..walker((12.0, 2.5), (20.0, 2.5)) };
        hall(kind, &walls, vec![walker, guard]).finish_within(20.0);
    }
}
