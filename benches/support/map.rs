//! The Moving AI maps in `$FOOTPATH_TEST_DATA/movingai`.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use footpath::proto::{GetGridRequest, Point, PutSceneRequest, RouteRequest, Scene, WalkArea};
use footpath::{Limits, Navigator, read_scenes};

pub(crate) const MAPS: [&str; 8] = [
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

/// A column and a row.
pub type Cell = (i32, i32);

/// A map with cells of 1, and the queries to time on it.
pub struct Map {
    /// As footpath reads it.
    pub scene: Scene,
    /// Its width in cells.
    pub columns: i32,
    /// Its height in cells.
    pub rows: i32,
    /// For each cell, row after row.
    pub open: Vec<bool>,
    /// The cost factor of each cell's terrain.
    pub factors: Vec<u8>,
    /// Starts and goals, spread evenly over the published scenarios in order of length.
    pub queries: Vec<(Cell, Cell)>,
    /// These are all the published scenarios.
    pub scenarios: Vec<(Cell, Cell)>,
}

/// The folder that holds it.
pub fn test_data() -> Result<PathBuf> {
    Ok(env::var_os("FOOTPATH_TEST_DATA")
        .context("FOOTPATH_TEST_DATA must name the test data's folder")?
        .into())
}

impl Map {
    /// Reads `NAME.map` and `NAME.map.scen`.
    pub fn load(name: &str) -> Result<Self> {
        let path = test_data()?.join("movingai").join(format!("{name}.map"));
        let scene = read_scenes([&path], &Limits::default())?.remove(0).scene;
        let grid =
            navigator(&scene)?.get_grid(&GetGridRequest { scene: name.into(), ..Default::default() })?;
        let summary = grid.summary.context("the grid has no summary")?;
        let cells = 0..(summary.columns * summary.rows) as usize;
        let factors = vec![1; cells.len()];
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
        let scenarios = scenarios.into_iter().map(|(_, ends)| ends).collect();
        Ok(Self {
            scene,
            scenarios,
            columns: summary.columns as i32,
            rows: summary.rows as i32,
            open,
            factors,
            queries,
        })
    }

    /// A cell's place in `open`.
    #[inline]
    pub fn index(&self, (x, y): Cell) -> usize {
        (y * self.columns + x) as usize
    }

    /// False outside the map.
    #[inline]
    pub fn is_open(&self, (x, y): Cell) -> bool {
        (0..self.columns).contains(&x) && (0..self.rows).contains(&y) && self.open[self.index((x, y))]
    }

    /// Any open cell, each as likely as another.
    pub fn random_cell(&self, random: &mut fastrand::Rng) -> Cell {
        loop {
            let cell = (random.i32(0..self.columns), random.i32(0..self.rows));
            if self.is_open(cell) {
                return cell;
            }
        }
    }

    /// The scene's one walk area.
    pub fn area(&mut self) -> &mut WalkArea {
        self.scene.variants.entry("default".into()).or_default()
    }

    /// The queries, with nothing but their ends set.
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

/// The middle of a cell of 1.
pub fn centre((x, y): Cell) -> Point {
    Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5)
}

/// A navigator that has this one scene.
pub fn navigator(scene: &Scene) -> Result<Navigator> {
    let navigator = Navigator::new();
    navigator.put_scene(PutSceneRequest { scene: Some(scene.clone()), ..Default::default() })?;
    Ok(navigator)
}

/// The maps named on the command line, or else the usual eight.
pub fn chosen_maps() -> Vec<String> {
    named_maps_or(&MAPS)
}

/// The maps named on the command line, or else these.
pub fn named_maps_or(usual: &[&str]) -> Vec<String> {
    let named: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if named.is_empty() { usual.iter().map(|&name| name.into()).collect() } else { named }
}
