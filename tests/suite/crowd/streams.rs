//! Whole crowds pass each other and come to rest.

use fastrand::Rng;
use footpath::proto::*;
use footpath::{Limits, read_scenes};
use serde_json::json;

use super::game::Game;
use super::scenes::{KINDS, RADIUS, Setup, floor_plan, idler, quarry, squad};
use super::tally::level_distance;
use crate::support::{seeds, test_data};

/// Plays a crowd to its end. Nine in ten must be near their goal in time, with few reversals each.
#[track_caller]
fn assert_passes(setup: Setup, seconds: f64, reversals: f64) {
    let mut game = Game::new(setup);
    game.finish_within(3.0 * seconds);
    assert_eq!(game.snaps, 0, "they must all get through by walking");
    assert!(game.tally.arrival_of(90) <= seconds, "nine in ten take {} s", game.tally.arrival_of(90));
    assert!(game.tally.reversals_each() <= reversals, "each reverses {} times", game.tally.reversals_each());
}

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn two_armies_pass_in_a_gap() {
    let scene = read_scenes([test_data("movingai/den520d.map")], &Limits::default()).unwrap().remove(0).scene;
    for (seed, _) in seeds(4) {
        assert_passes(Setup::gap(scene.clone(), seed), 20.0, 2.0);
    }
}

#[test]
fn agents_cross_a_circle() {
    for (kind, (seed, _)) in KINDS.into_iter().cycle().zip(seeds(3)) {
        assert_passes(Setup::circle(kind, seed), 13.0, 2.0);
    }
}

#[test]
fn four_streams_cross_a_junction() {
    for (kind, (seed, _)) in KINDS.into_iter().cycle().zip(seeds(2)) {
        assert_passes(Setup::junction(kind, seed), 25.0, 5.0);
    }
}

#[test]
fn two_streams_share_a_narrow_corridor() {
    for (kind, (seed, _)) in KINDS.into_iter().cycle().zip(seeds(3)) {
        assert_passes(Setup::corridor(kind, (2.0, 12.0), seed), 28.0, 5.0);
    }
}

#[test]
fn one_side_gives_way_in_a_door_that_is_one_agent_wide() {
    for (kind, (seed, _)) in KINDS.into_iter().cycle().zip(seeds(3)) {
        assert_passes(Setup::corridor(kind, (if kind == "grid" { 1.0 } else { 1.2 }, 1.0), seed), 40.0, 10.0);
    }
}

#[test]
fn two_streams_pass_on_stairs() {
    for (seed, _) in seeds(1) {
        assert_passes(Setup::stairs(seed), 20.0, 4.0);
    }
}

#[test]
fn chasers_pack_round_a_goal_that_moves() {
    let count = 150;
    let mut game = Game::new(Setup::chase("grid", count, 1));
    game.request.seconds = 0.1;
    game.until(31.0, |game| {
        let (x, y) = quarry(game.tally.seconds);
        game.request.agents.iter_mut().for_each(|agent| agent.aim = Some(agent::Aim::Goal(Point::new(x, y))));
        false
    });
    game.finish_within(40.0);
    let (x, y) = quarry(31.0);
    let farthest =
        (0..count).map(|agent| level_distance(game.at(agent), Point::new(x, y))).fold(0.0, f64::max);
    // They all come from behind, so the goal may be at the edge of their pack. Discs cover over half of a pack.
    assert!(farthest < 2.0 * RADIUS * (2.0 * count as f64).sqrt(), "one rests {farthest} away");
    assert!(game.routes < count * 20, "they took {} routes", game.routes);
}

/// Two groups of mixed sizes and speeds meet in a corridor where they cannot pass. It is shaped like a Z or a U, and may have
/// an idler in it.
fn bends(kind: &str, random: &mut Rng) -> Game {
    let (width, x, is_a_u) = (random.choice([1.5, 1.5, 1.25, 1.75]).unwrap(), 15.0, random.bool());
    let (room, goal) =
        if is_a_u { ([0.0, 11.0, 10.0, 10.0], (4.0, 16.0)) } else { ([20.0, 0.0, 10.0, 10.0], (26.0, 5.0)) };
    let last = if is_a_u { [9.0, 12.0, 6.0 + width, width] } else { [x, 6.5, 6.0, width] };
    let floors = [
        [0.0, 0.0, 10.0, 10.0],
        [9.0, 1.0, 6.0 + width, width],
        [x, 1.0, width, last[1] + width - 1.0],
        last,
        room,
    ];
    let mut scene = floor_plan(kind, &floors, &[], json!({}));
    scene["cell_size"] = json!(0.25);
    let (count, max_acceleration) =
        (random.usize(2..7), random.choice([None, Some(10.0), Some(30.0)]).unwrap());
    let mut agents = [squad(count, (4.0, 5.0), goal, random), squad(5, goal, (4.0, 5.0), random)].concat();
    agents.extend((random.u8(..4) == 0).then(|| idler((x + width / 2.0, 4.0))));
    for agent in &mut agents {
        agent.profile = random.choice(["default", "small"]).unwrap().into();
        (agent.max_speed, agent.max_acceleration) =
            (random.choice([2.0, 3.0, 5.0]).unwrap(), max_acceleration);
    }
    Game::new(Setup::new(scene, agents))
}

#[test]
fn one_side_backs_out_of_a_corridor_with_bends() {
    for (seed, mut random) in seeds(12) {
        // Half are through in under 30 s. The rare jam that forms again and again must clear in the end.
        bends(KINDS[seed as usize % 3], &mut random).finish_within(200.0);
    }
}
