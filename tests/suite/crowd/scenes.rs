//! The crowds that the tests and the benchmark share. Unless it says otherwise, an agent has a radius of 0.5 and a speed of 5.

use std::f64::consts::TAU;

use fastrand::Rng;
use footpath::proto::*;
use serde_json::{Value, json};

use super::tally::level_distance;

pub const KINDS: [&str; 3] = ["grid", "walk_boxes", "surfaces"];
pub const RADIUS: f64 = 0.5;
pub const SPEED: f64 = 5.0;
pub const TICK: f64 = 0.05;

/// A rectangle's x, y, width and height.
pub type Area = [f64; 4];

/// A scene, which has z up if it has surfaces, and the first tick of a match on it.
#[derive(Clone)]
pub struct Setup {
    pub scene: Scene,
    pub request: SteerRequest,
}

pub fn walker((x, y): (f64, f64), goal: (f64, f64)) -> Agent {
    Agent { aim: Some(agent::Aim::Goal(Point::new(goal.0, goal.1))), ..idler((x, y)) }
}

pub fn idler((x, y): (f64, f64)) -> Agent {
    Agent { at: Some(Point::new(x, y)), max_speed: SPEED, ..Default::default() }
}

/// Returns a group that stands in ranks round a point, each agent a little off its place.
pub fn squad(count: usize, middle: (f64, f64), goal: (f64, f64), random: &mut Rng) -> Vec<Agent> {
    let columns = (count as f64).sqrt().ceil() as usize + random.usize(..2);
    let rows = count.div_ceil(columns);
    let mut place =
        |index: usize, of: usize| 1.25 * (index as f64 - (of - 1) as f64 / 2.0) + 0.2 * (random.f64() - 0.5);
    let member = |index| {
        let at = (middle.0 + place(index % columns, columns), middle.1 + place(index / columns, rows));
        Agent { group: 1, ..walker(at, goal) }
    };
    (0..count).map(member).collect()
}

/// Returns a level floor with walls on it. `more` has further members for its walk area.
pub fn floor_plan(kind: &str, floors: &[Area], walls: &[Area], more: Value) -> Value {
    let rect =
        |&[x, y, width, height]: &Area| json!({"rect": {"x": x, "y": y, "width": width, "height": height}});
    let middle = |&[x, y, width, height]: &Area| json!({"x": x + width / 2.0, "y": y + height / 2.0});
    let quad = |area: &Area| json!({"center": middle(area), "width": area[2], "depth": area[3]});
    let wall = |area: &Area| json!({"center": middle(area), "size": {"x": area[2], "y": area[3], "z": 6}});
    let mut area = match kind {
        "surfaces" => {
            json!({"surfaces": Vec::from_iter(floors.iter().map(quad)), "walls": Vec::from_iter(walls.iter().map(wall))})
        }
        _ => {
            json!({"walkable": Vec::from_iter(floors.iter().map(rect)), "blocked": Vec::from_iter(walls.iter().map(rect))})
        }
    };
    area.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({
        "name": "crowd",
        "kind": kind,
        "up": if kind == "surfaces" { "z" } else { "negative_y" },
        "cell_size": if kind == "surfaces" { 0.5 } else { 1.0 },
        "variants": {"default": area},
        "profiles": {"default": {"radius": RADIUS}, "small": {"radius": 0.3}, "large": {"radius": 1.2}},
    })
}

impl Setup {
    pub fn new(scene: Value, agents: Vec<Agent>) -> Self {
        Self::on(serde_json::from_value(scene).unwrap(), agents)
    }

    fn on(scene: Scene, mut agents: Vec<Agent>) -> Self {
        agents.iter_mut().enumerate().for_each(|(index, agent)| agent.id = index.to_string());
        Self {
            request: SteerRequest { scene: scene.name.clone(), seconds: TICK, agents, ..Default::default() },
            scene,
        }
    }

    /// Sends 60 against 60 through a gap six cells wide, and past two small buildings. The scene is the Moving AI map den520d.
    pub fn gap(mut scene: Scene, seed: u64) -> Self {
        let (north, south, mut random) = ((165.5, 22.5), (195.5, 72.5), Rng::with_seed(seed));
        scene.profiles.entry("default".into()).or_default().radius = RADIUS;
        let rows = scene.variants["default"].mask.clone().unwrap().rows;
        let is_open = |x: f64, y: f64| rows[y as usize].as_bytes()[x as usize] == b'.';
        let has_room = |agent: &Agent| {
            let Point { x, y, .. } = agent.at.unwrap();
            [-RADIUS, RADIUS].iter().all(|dx| is_open(x + dx, y - RADIUS) && is_open(x + dx, y + RADIUS))
        };
        let squads = [(north, south), (south, north)].map(|(from, to): ((f64, f64), _)| {
            let middle = Point::new(from.0 + 3.0 * (random.f64() - 0.5), from.1 + 3.0 * (random.f64() - 0.5));
            let mut places = squad(200, (middle.x, middle.y), to, &mut random);
            places.retain(has_room);
            places.sort_by(|a, b| {
                level_distance(a.at.unwrap(), middle).total_cmp(&level_distance(b.at.unwrap(), middle))
            });
            places[..60].to_vec()
        });
        let mut setup = Self::on(scene, squads.concat());
        let building = |(x, y)| Obstacle {
            geometry: Some(obstacle::Geometry::Rect(Rect { x, y, width: 2.0, height: 2.0 })),
            ..Default::default()
        };
        setup.request.world = Some(World {
            obstacles: [(179.0, 36.0), (188.0, 60.0)].map(building).into(),
            ..Default::default()
        });
        setup
    }

    /// Sends each of 60 agents on a circle to the opposite point.
    pub fn circle(kind: &str, seed: u64) -> Self {
        let turn = Rng::with_seed(seed).f64();
        let agent = |index: u32| {
            let (sine, cosine) = (TAU * (f64::from(index) + turn) / 60.0).sin_cos();
            walker((25.0 + 20.0 * cosine, 25.0 + 20.0 * sine), (25.0 - 20.0 * cosine, 25.0 - 20.0 * sine))
        };
        Self::new(floor_plan(kind, &[[0.0, 0.0, 50.0, 50.0]], &[], json!({})), (0..60).map(agent).collect())
    }

    /// Sends four groups of 30 straight over a junction of streets that are 10 wide.
    pub fn junction(kind: &str, seed: u64) -> Self {
        let (ends, mut random) =
            ([(7.0, 35.0), (35.0, 7.0), (63.0, 35.0), (35.0, 63.0)], Rng::with_seed(seed));
        let squads = (0..4).flat_map(|side| squad(30, ends[side], ends[(side + 2) % 4], &mut random));
        Self::new(
            floor_plan(kind, &[[0.0, 30.0, 70.0, 10.0], [30.0, 0.0, 10.0, 70.0]], &[], json!({})),
            squads.collect(),
        )
    }

    /// Sends two groups of 20 through a corridor from opposite ends.
    pub fn corridor(kind: &str, (width, length): (f64, f64), seed: u64) -> Self {
        let (west, east, mut random) = ((6.0, 10.0), (34.0 + length, 10.0), Rng::with_seed(seed));
        let walls = [[20.0, 0.0, length, 9.0], [20.0, 9.0 + width, length, 11.0 - width]];
        let squads = [squad(20, west, east, &mut random), squad(20, east, west, &mut random)];
        Self::new(floor_plan(kind, &[[0.0, 0.0, 40.0 + length, 20.0]], &walls, json!({})), squads.concat())
    }

    /// Sends 20 up and 20 down a flight of stairs that is 4 wide. The upper floor lies over the lower one's starting place.
    pub fn stairs(seed: u64) -> Self {
        let quad = |x: f64, z: f64, width: f64, depth: f64| json!({"center": {"x": x, "y": 10, "z": z}, "width": width, "depth": depth});
        let steps =
            (0..14).map(|step| quad(15.25 + 0.5 * f64::from(step), 2.8 - 0.2 * f64::from(step), 0.5, 4.0));
        let surfaces = Vec::from_iter(steps.chain([quad(17.0, 0.0, 34.0, 20.0), quad(7.5, 3.0, 15.0, 20.0)]));
        let mut random = Rng::with_seed(seed);
        let mut flight = |from: f64, to: f64| {
            let mut agents = squad(20, (6.0, 10.0), (0.0, 0.0), &mut random);
            for agent in &mut agents {
                agent.at.as_mut().unwrap().z = from;
                agent.aim = Some(agent::Aim::Goal(Point::new_3d(6.0, 10.0, to)));
            }
            agents
        };
        let agents = [flight(0.0, 3.0), flight(3.0, 0.0)].concat();
        Self::new(floor_plan("surfaces", &[], &[], json!({"surfaces": surfaces})), agents)
    }

    /// Scatters agents between the pillars of a hall of 200 by 200. They chase [`quarry`].
    pub fn chase(kind: &str, count: usize, seed: u64) -> Self {
        let pillars = Vec::from_iter(
            (0..100).map(|index| [index % 10 * 20 + 8, index / 10 * 20 + 8, 4, 4].map(f64::from)),
        );
        let mut places = Vec::from_iter((0..10_000).map(|index| (index % 100 * 2 + 1, index / 100 * 2 + 1)));
        places.retain(|(x, y)| !((7..13).contains(&(x % 20)) && (7..13).contains(&(y % 20))));
        Rng::with_seed(seed).shuffle(&mut places);
        let chaser = |&(x, y): &(i32, i32)| Agent {
            group: 1,
            stop_within: 1.5,
            ..walker((x.into(), y.into()), quarry(0.0))
        };
        Self::new(
            floor_plan(kind, &[[0.0, 0.0, 200.0, 200.0]], &pillars, json!({})),
            places[..count].iter().map(chaser).collect(),
        )
    }
}

/// Returns where the chasers' goal is at a time. It runs along two aisles at a speed of 4, and stops after 30 seconds.
pub fn quarry(seconds: f64) -> (f64, f64) {
    (60.0 + 4.0 * seconds.min(15.0), 60.0 + 4.0 * (seconds.clamp(15.0, 30.0) - 15.0))
}
