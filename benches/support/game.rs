//! What a real match adds to a map: terrain, doors, links and units. All of it is seeded.

use anyhow::{Context, Result};
use fastrand::Rng;
use footpath::proto::{
    Link, Obstacle, Point, Profile, Rect, RouteRequest, Shape, Smoothing, World, obstacle, shape,
};

use crate::map::{Cell, Map, centre, navigator};

/// These maps are from games, or of a city.
pub const GAME_MAPS: [&str; 5] = ["den520d", "brc202d", "AR0011SR", "Aurora", "Berlin_0_1024"];
/// The cost factors of the terrains, each of which is named by its own digit.
pub const FACTORS: [u8; 4] = [1, 2, 3, 5];
/// A character's radius, in cells.
pub const RADIUS: f64 = 0.7;
/// A map has this many doors.
pub const DOORS: usize = 16;
/// A match has this many units.
pub const UNITS: usize = 50;

const CELLS_PER_PATCH: usize = 4000;
/// A door spans a passage of up to this many cells.
const WIDEST_DOOR: i32 = 12;
/// Doors are this many cells apart, so that no one passage gets them all.
const DOORS_APART: i32 = 32;
/// A link costs as much as a walk of this many cells.
const LINK_COST: f64 = 10.0;
/// A soft unit multiplies the cost of its cell by this.
const SOFT_COST: f64 = 5.0;

/// The flag that shuts a door.
pub fn door(number: usize) -> String {
    format!("door {number} shut")
}

impl Map {
    /// The scene's default profile.
    pub fn profile(&mut self) -> &mut Profile {
        self.scene.profiles.entry("default".into()).or_default()
    }

    /// Gives each cell the terrain of one of [`FACTORS`].
    pub fn set_terrain(&mut self, factors: Vec<u8>) -> Result<()> {
        let mark = |cell| if self.is_open(cell) { char::from(b'0' + factors[self.index(cell)]) } else { '#' };
        let rows = (0..self.rows).map(|y| (0..self.columns).map(|x| mark((x, y))).collect()).collect();
        let mask = self.area().mask.as_mut().context("the map has no mask")?;
        (mask.rows, mask.legend) =
            (rows, FACTORS.map(|factor| (factor.to_string(), factor.to_string())).into());
        self.profile().terrain_costs = FACTORS.map(|factor| (factor.to_string(), factor.into())).into();
        self.factors = factors;
        Ok(())
    }

    /// Lays round patches of costlier terrain, of 6 to 24 cells in radius.
    pub fn add_patches(&mut self) -> Result<()> {
        let (mut factors, mut random) = (vec![1; self.open.len()], Rng::with_seed(1));
        for _ in 0..self.open.len() / CELLS_PER_PATCH {
            let (x, y, radius) = (random.i32(0..self.columns), random.i32(0..self.rows), random.i32(6..=24));
            let factor = FACTORS[random.usize(1..FACTORS.len())];
            for (dx, dy) in (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy))) {
                if dx * dx + dy * dy <= radius * radius && self.is_open((x + dx, y + dy)) {
                    factors[self.index((x + dx, y + dy))] = factor;
                }
            }
        }
        self.set_terrain(factors)
    }

    /// Puts doors across the passages that the published routes take.
    pub fn add_doors(&mut self) -> Result<()> {
        let (open_map, requests, mut random) = (navigator(&self.scene)?, self.requests(), Rng::with_seed(1));
        let mut middles = Vec::new();
        // A map that has few narrow passages gets wider doors, and nearer together.
        for tries in 0.. {
            if self.area().blocked.len() == DOORS {
                break;
            }
            let request = RouteRequest {
                smoothing: Smoothing::None.into(),
                ..requests[random.usize(..requests.len())].clone()
            };
            let waypoint =
                random.choice(open_map.route(&request)?.waypoints).context("the route is empty")?;
            let (x, y) = (waypoint.x as i32, waypoint.y as i32);
            let (dx, dy) = if random.bool() { (1, 0) } else { (0, 1) };
            let run = |sign: i32| {
                (1..).take_while(|step| self.is_open((x + sign * step * dx, y + sign * step * dy))).count()
                    as i32
            };
            let (before, width) = (run(-1), run(-1) + run(1));
            let is_apart = |&(other_x, other_y): &Cell| {
                (x - other_x).abs().max((y - other_y).abs()) > DOORS_APART - tries / 200
            };
            if width < WIDEST_DOOR + tries / 100 && middles.iter().all(is_apart) {
                middles.push((x, y));
                let [x, y, width, height] =
                    [x - before * dx, y - before * dy, 1 + width * dx, 1 + width * dy].map(f64::from);
                let (geometry, when) = (
                    Some(shape::Geometry::Rect(Rect { x, y, width, height })),
                    door(self.area().blocked.len()),
                );
                self.area().blocked.push(Shape { geometry, when, ..Default::default() });
            }
        }
        Ok(())
    }

    /// Adds teleporters that work both ways, between random cells that have room for a character.
    pub fn add_links(&mut self, count: usize) {
        let mut random = Rng::with_seed(2);
        for number in 0..count {
            let [entry, exit] = [(); 2].map(|()| Some(centre(self.roomy_cell(&mut random))));
            let (name, cost) = (format!("link {number}"), Some(LINK_COST));
            self.area().links.push(Link { name, entry, exit, cost, two_way: true, ..Default::default() });
        }
    }

    fn roomy_cell(&self, random: &mut Rng) -> Cell {
        loop {
            let (x, y) = self.random_cell(random);
            if (-1..=1).all(|dy| (-1..=1).all(|dx| self.is_open((x + dx, y + dy)))) {
                return (x, y);
            }
        }
    }

    /// A match in which each door is as likely shut as open, and each unit takes one random cell.
    pub fn random_match(&self, are_units_soft: bool, random: &mut Rng) -> World {
        let flags = (0..DOORS).filter(|_| random.bool()).map(door).collect();
        let unit = |id: usize| Obstacle {
            id: id.to_string(),
            geometry: Some(obstacle::Geometry::At(centre(self.random_cell(random)))),
            cost: are_units_soft.then_some(SOFT_COST),
            ..Default::default()
        };
        World { flags, obstacles: (0..UNITS).map(unit).collect(), ..Default::default() }
    }

    /// The length of a straight walk, with each part multiplied by its terrain's factor. It is sampled finely.
    pub fn weighted_length(&self, from: Point, to: Point) -> f64 {
        let length = (to.x - from.x).hypot(to.y - from.y);
        let samples = (16.0 * length).ceil().max(1.0);
        let factor = |sample: u32| {
            let share = (f64::from(sample) + 0.5) / samples;
            let cell = ((from.x + (to.x - from.x) * share) as i32, (from.y + (to.y - from.y) * share) as i32);
            if self.is_open(cell) { f64::from(self.factors[self.index(cell)]) } else { 1.0 }
        };
        (0..samples as u32).map(factor).sum::<f64>() * length / samples
    }
}
