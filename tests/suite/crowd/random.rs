//! Seeded crowds on seeded levels, with doors, terrain, links and buildings.
//!
//! `FOOTPATH_SEEDS=0..2000 cargo test --release --test suite crowd::random` is the long run.

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::json;

use super::game::{Game, held};
use super::scenes::Setup;
use crate::support::generated::{Level, within};
use crate::support::{message, seeds_and, with};

/// Every agent must come to rest: at its goal, or cut off just where a route is, or waiting for a goal that another has taken.
fn play(level: Level, has_cells: bool, may_enter_dead_ends: bool, random: &mut Rng) {
    let mut setup = Setup::new(with(level.scene.clone(), json!({"name": "crowd"})), Vec::new());
    let world: Option<World> = Some(message(level.world(has_cells, random)));
    let (navigator, radius) = (Navigator::new(), setup.scene.profiles["default"].radius);
    let wide = Profile { radius: 3.0 * radius, ..setup.scene.profiles["default"].clone() };
    setup.scene.profiles.insert("wide".into(), wide);
    navigator.put_scene(PutSceneRequest { scene: Some(setup.scene.clone()), ..Default::default() }).unwrap();
    let anywhere = |random: &mut Rng| {
        let [x, y, z] = level.anywhere(random);
        held(Some(Point::new_3d(x, y, z)))
    };
    let apart = |a: Point, b: Point| {
        if level.is_flat { (a.x - b.x).hypot(a.y - b.y) } else { (a.x - b.x).hypot(a.z - b.z) }
    };
    let legal = |profile: &str, point: Option<Point>, reachable_from: Option<Point>| {
        let (scene, profile, world) = ("crowd".into(), profile.into(), world.clone());
        let request =
            NearestLegalRequest { scene, profile, world, point, reachable_from, ..Default::default() };
        navigator.nearest_legal(&request).ok().and_then(|found| held(found.point))
    };
    let (rally, agents, count) =
        (anywhere(random), &mut setup.request.agents, random.choice([1, 4, 8, 14]).unwrap());
    for id in 0..count {
        let (Some(at), click) =
            (legal("", anywhere(random), None), if random.bool() { rally } else { anywhere(random) })
        else {
            return;
        };
        let profile = if may_enter_dead_ends { "" } else { "wide" };
        let goal = if count == 1 { click } else { legal(profile, click, None) };
        if goal.is_none()
            || (count > 1 && legal("", goal, Some(at)).is_none_or(|end| apart(end, goal.unwrap()) > 0.0))
        {
            continue;
        }
        let max_speed = level.cell_size * within(random, 4.0, 9.0);
        let agent = Agent {
            id: id.to_string(),
            at: Some(at),
            max_speed,
            max_acceleration: (random.u8(..4) == 0).then(|| max_speed * within(random, 2.0, 10.0)),
            aim: goal.map(agent::Aim::Goal),
            group: 1,
            stop_within: if random.u8(..6) == 0 { level.cell_size * within(random, 0.5, 5.0) } else { 0.0 },
            priority: u32::from(random.u8(..6) == 0),
            ..Default::default()
        };
        if agents.iter().all(|other| apart(other.at.unwrap(), at) >= 2.0 * radius) {
            agents.push(agent);
        }
    }
    (setup.request.world, setup.request.seconds) = (world.clone(), random.choice([0.05, 0.1]).unwrap());
    let (mut game, mut still) = (Game::new(setup), 0.0);
    let rests = game.until(200.0, |game| {
        still = if game.is_still() { still + game.request.seconds } else { 0.0 };
        // One that is held up may be in a jam, which takes longer to be noticed.
        still > if game.steps.iter().any(|step| step.state() == AgentState::Waiting) { 20.0 } else { 4.0 }
    });
    let report = Vec::from_iter(
        game.request
            .agents
            .iter()
            .zip(&game.steps)
            .map(|(agent, step)| (step.state(), step.at, step.velocity, agent.aim)),
    );
    assert!(rests, "the crowd does not come to rest: {report:?}");
    assert!(game.tally.overlap <= 0.1, "two discs overlap by {}", game.tally.overlap);
    for (index, (agent, step)) in game.request.agents.iter().zip(&game.steps).enumerate() {
        let (start, goal, stop_within) = (agent.at, super::tally::goal_of(agent), agent.stop_within);
        let request = RouteRequest {
            scene: "crowd".into(),
            world: world.clone(),
            start,
            goal,
            stop_within,
            ..Default::default()
        };
        let route = navigator.route(&request).unwrap();
        let pack = 2.0 * radius * game.steps.len() as f64 + 0.01 * level.cell_size;
        let is_right = match step.state() {
            AgentState::CutOff => route.outcome() == Outcome::Partial,
            _ => {
                route.length <= pack + 2.0 * level.cell_size
                    || apart(start.unwrap(), goal.unwrap()) <= stop_within + pack
            }
        };
        assert!(is_right, "agent {index} stops {} short: {report:?}", route.length);
    }
}

#[test]
fn random_crowds_on_a_grid_come_to_rest() {
    seeds_and(
        12,
        [
            283, 317, 492, 1713, 1836, 2462, 2962, 3063, 3319, 3423, 3691, 4818, 5225, 6115, 7330, 8269,
            11119, 11905, 12637, 15509, 16587, 20219, 21696, 32756, 40045, 41584, 54333, 56589, 60247, 81951,
            200185, 207932, 212798, 252881, 304414, 404585, 407245,
        ],
    )
    .for_each(|(_, mut random)| play(Level::flat("grid", &mut random), true, false, &mut random));
}

#[test]
fn random_crowds_on_walk_boxes_come_to_rest() {
    seeds_and(6, [83, 628, 902, 6854])
        .for_each(|(_, mut random)| play(Level::flat("walk_boxes", &mut random), false, false, &mut random));
}

#[test]
fn random_crowds_on_surfaces_come_to_rest() {
    seeds_and(12, [77, 165, 401, 647, 1099, 1300, 1457, 1810, 1862, 1943, 5505, 6217])
        .for_each(|(_, mut random)| play(Level::surfaces(&mut random), true, false, &mut random));
}

#[test]
fn random_crowds_come_to_rest_in_dead_ends_too() {
    for (seed, mut random) in seeds_and(
        12,
        [
            1094, 1479, 2139, 2872, 3675, 3800, 6959, 7838, 9853, 17078, 18037, 24714, 27228, 27529, 31825,
            35181, 36065, 37801, 39830, 65761, 79609, 84650, 87575, 93567, 102805, 106809, 106999, 124058,
        ],
    ) {
        let level = match seed % 12 {
            0 => Level::flat("walk_boxes", &mut random),
            1..4 => Level::surfaces(&mut random),
            _ => Level::flat("grid", &mut random),
        };
        play(level, seed % 12 != 0, true, &mut random);
    }
}
