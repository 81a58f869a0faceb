//! The benchmark maps and their queries, and a fair way to time things.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use footpath::proto::{GetGridRequest, Point, PutSceneRequest, RouteRequest, Scene};
use footpath::{Limits, Navigator, read_scenes};

pub const MAPS: [&str; 8] = [
    "den520d",
    "brc202d",
    "AR0011SR",
    "Aurora",
    "Berlin_0_1024",
    "maze512-8-0",
    "8room_000",
    "random512-10-0",
];

const QUERIES_PER_MAP: usize = 300;

/// A pass over the queries is repeated until this much time has been measured.
const MEASURING_TIME: Duration = Duration::from_millis(700);

pub type Cell = (i32, i32);

pub struct Map {
    pub scene: Scene,
    pub columns: i32,
    pub rows: i32,
    open: Vec<bool>,
    /// Starts and goals, spread evenly over the published scenarios in order of length.
    pub queries: Vec<(Cell, Cell)>,
}

impl Map {
    pub fn load(name: &str) -> Result<Self> {
        let data = env::var_os("FOOTPATH_TEST_DATA")
            .context("FOOTPATH_TEST_DATA must name the test data's folder")?;
        let path = PathBuf::from(data).join("movingai").join(format!("{name}.map"));
        let scene = read_scenes([&path], &Limits::default())?.remove(0).scene;
        let grid =
            navigator(&scene)?.get_grid(&GetGridRequest { scene: name.into(), ..Default::default() })?;
        let summary = grid.summary.context("the grid has no summary")?;
        let cells = 0..(summary.columns * summary.rows) as usize;
        let open = cells.map(|cell| grid.walkable[cell / 8] >> (cell % 8) & 1 == 1).collect();

        let mut scenarios: Vec<(f64, (Cell, Cell))> = Vec::new();
        for line in fs::read_to_string(path.with_extension("map.scen"))?.lines() {
            if let [_, _, _, _, x, y, goal_x, goal_y, length] =
                line.split_whitespace().collect::<Vec<_>>()[..]
            {
                scenarios
                    .push((length.parse()?, ((x.parse()?, y.parse()?), (goal_x.parse()?, goal_y.parse()?))));
            }
        }
        ensure!(!scenarios.is_empty(), "{name} has no scenarios");
        scenarios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let pick = |index: usize| scenarios[(2 * index + 1) * scenarios.len() / (2 * QUERIES_PER_MAP)].1;
        let queries = (0..QUERIES_PER_MAP).map(pick).collect();
        Ok(Self { scene, columns: summary.columns as i32, rows: summary.rows as i32, open, queries })
    }

    #[inline]
    pub fn is_open(&self, (x, y): Cell) -> bool {
        (0..self.columns).contains(&x)
            && (0..self.rows).contains(&y)
            && self.open[(y * self.columns + x) as usize]
    }

    pub fn requests(&self) -> Vec<RouteRequest> {
        let request = |&(start, goal): &(Cell, Cell)| RouteRequest {
            scene: self.scene.name.clone(),
            start: Some(centre(start)),
            goal: Some(centre(goal)),
            ..Default::default()
        };
        self.queries.iter().map(request).collect()
    }
}

pub fn centre((x, y): Cell) -> Point {
    Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5)
}

pub fn navigator(scene: &Scene) -> Result<Navigator> {
    let navigator = Navigator::new();
    navigator.put_scene(PutSceneRequest { scene: Some(scene.clone()), ..Default::default() })?;
    Ok(navigator)
}

/// The maps named on the command line, or all of them.
pub fn chosen_maps() -> Vec<String> {
    let named: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if named.is_empty() { MAPS.map(String::from).into() } else { named }
}

/// Mean microseconds for an input. The caller's check of the answers has warmed the caches.
pub fn mean_micros<T, A>(inputs: &[T], mut run: impl FnMut(&T) -> A) -> f64 {
    let (started, mut runs) = (Instant::now(), 0);
    while started.elapsed() < MEASURING_TIME {
        inputs.iter().for_each(|input| drop(std::hint::black_box(run(input))));
        runs += inputs.len();
    }
    started.elapsed().as_secs_f64() * 1e6 / runs as f64
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
