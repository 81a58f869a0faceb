//! Seeded crowds on seeded levels, with doors, terrain, links and buildings.
//!
//! `FOOTPATH_SEEDS=0..2000 cargo test --release --test suite crowd::random` is the long run.

use fastrand::Rng;
use footpath::proto::*;
use footpath::{Error, Navigator};
use serde_json::json;

use super::game::{Game, held};
use super::scenes::Setup;
use crate::support::generated::{Level, within};
use crate::support::{message, seeds_and, with};

/// Every agent must come to rest: at its goal, or cut off just where a route is, or waiting for a goal that another has taken.
fn play(level: Level, has_cells: bool, random: &mut Rng) {
    let mut setup = Setup::new(with(level.scene.clone(), json!({"name": "crowd"})), Vec::new());
    let world: Option<World> = Some(message(level.world(has_cells, random)));
    let (navigator, radius) = (Navigator::new(), setup.scene.profiles["default"].radius);
    navigator.put_scene(PutSceneRequest { scene: Some(setup.scene.clone()), ..Default::default() }).unwrap();
    let anywhere = |random: &mut Rng| {
        let [x, y, z] = level.anywhere(random);
        held(Some(Point::new_3d(x, y, z)))
    };
    let apart = |a: Point, b: Point| if level.is_flat { (a.x - b.x).hypot(a.y - b.y) } else { (a.x - b.x).hypot(a.z - b.z) };
    let (rally, agents) = (anywhere(random), &mut setup.request.agents);
    for id in 0..random.usize(1..14) {
        let request = NearestLegalRequest { scene: "crowd".into(), world: world.clone(), point: anywhere(random), ..Default::default() };
        let at = match navigator.nearest_legal(&request) {
            Err(Error::NoGround) => return,
            found => held(found.unwrap().point),
        };
        let max_speed = level.cell_size * within(random, 4.0, 9.0);
        let agent = Agent {
            id: id.to_string(),
            at,
            max_speed,
            max_acceleration: (random.u8(..4) == 0).then(|| max_speed * within(random, 2.0, 10.0)),
            aim: if random.bool() { rally } else { anywhere(random) }.map(agent::Aim::Goal),
            group: 1,
            stop_within: if random.u8(..6) == 0 { level.cell_size * within(random, 0.5, 5.0) } else { 0.0 },
            priority: u32::from(random.u8(..6) == 0),
            ..Default::default()
        };
        if agents.iter().all(|other| apart(other.at.unwrap(), at.unwrap()) >= 2.0 * radius) {
            agents.push(agent);
        }
    }
    (setup.request.world, setup.request.seconds) = (world.clone(), random.choice([0.05, 0.1]).unwrap());
    let (mut game, mut still) = (Game::new(setup), 0.0);
    let rests = game.until(200.0, |game| {
        still = if game.is_still() { still + game.request.seconds } else { 0.0 };
        still > 4.0
    });
    let report = Vec::from_iter(game.request.agents.iter().zip(&game.steps).map(|(agent, step)| (step.state(), step.at, step.velocity, agent.aim)));
    assert!(rests, "the crowd does not come to rest: {report:?}");
    assert!(game.tally.overlap <= 0.1, "two discs overlap by {}", game.tally.overlap);
    for (index, (agent, step)) in game.request.agents.iter().zip(&game.steps).enumerate() {
        let (start, goal, stop_within) = (agent.at, super::tally::goal_of(agent), agent.stop_within);
        let request = RouteRequest { scene: "crowd".into(), world: world.clone(), start, goal, stop_within, ..Default::default() };
        let route = navigator.route(&request).unwrap();
        let pack = 2.0 * radius * game.steps.len() as f64 + 0.01 * level.cell_size;
        let is_right = match step.state() {
            AgentState::CutOff => route.outcome() == Outcome::Partial,
            _ => route.length <= pack + 2.0 * level.cell_size || apart(start.unwrap(), goal.unwrap()) <= stop_within + pack,
        };
        assert!(is_right, "agent {index} stops {} short: {report:?}", route.length);
    }
}

#[test]
fn random_crowds_on_a_grid_come_to_rest() {
    seeds_and(12, []).for_each(|(_, mut random)| play(Level::flat("grid", &mut random), true, &mut random));
}

#[test]
fn random_crowds_on_walk_boxes_come_to_rest() {
    seeds_and(6, []).for_each(|(_, mut random)| play(Level::flat("walk_boxes", &mut random), false, &mut random));
}

#[test]
fn random_crowds_on_surfaces_come_to_rest() {
    seeds_and(12, []).for_each(|(_, mut random)| play(Level::surfaces(&mut random), true, &mut random));
}
