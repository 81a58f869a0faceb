//! `footpath flood` and `pick`.

use super::points::{PointArg, are_3d, point};
use super::queries::{Output, distance};
use super::report;
use super::scene_args::SceneArgs;
use crate::Navigator;
use crate::proto::{FloodRequest, PickPointsRequest, Point};
use crate::query::MOST_POINTS;

const FLOOD_EXAMPLES: &str = "\
Examples:
  footpath flood scenes/playground.toml 150,400 --max-cost 30
  footpath flood scenes/playground.toml 150,400 --toward --probe 700,400 --probe 500,500 --max-waypoints 2
  footpath flood --server 127.0.0.1:50051 island 35,35 --also-from 145,85 --json";

const PICK_EXAMPLES: &str = "\
Examples:
  footpath pick scenes/playground.toml --count 5 --spacing 100 --seed 7
  footpath pick scenes/playground.toml --from 150,400 --min-cost 50 --max-cost 100
  footpath pick scenes/playground.toml --from 150,400 --max-cost 200 --away-from 120,400";

/// Find what it costs to get from some sources to everywhere, or to some probes
#[derive(clap::Args)]
#[command(after_help = FLOOD_EXAMPLES)]
pub struct Flood {
    #[command(flatten)]
    scene_args: SceneArgs,

    /// Where the flood begins, as X,Y or X,Y,Z
    #[arg(value_parser = point, allow_hyphen_values = true)]
    source: PointArg,

    /// Another source; repeat it for more
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    also_from: Vec<PointArg>,

    /// Give the costs of going to the nearest source, and not from it
    #[arg(long)]
    toward: bool,

    /// Reach nothing that costs more
    #[arg(long, value_name = "COST", value_parser = distance, allow_negative_numbers = true)]
    max_cost: Option<f64>,

    /// Answer for this point, and not for every cell, as walk boxes need; repeat it for more
    #[arg(long = "probe", value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    probes: Vec<PointArg>,

    /// Give each probe this many of its route's next waypoints
    #[arg(long, value_name = "N", requires = "probes")]
    max_waypoints: Option<u32>,

    #[command(flatten)]
    output: Output,
}

/// Pick points to wander to, to spawn on or to flee to
#[derive(clap::Args)]
#[command(after_help = PICK_EXAMPLES)]
pub struct Pick {
    #[command(flatten)]
    scene_args: SceneArgs,

    /// Keep to the ground that can be reached from this point, given as X,Y or X,Y,Z
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    from: Option<PointArg>,

    /// The least that a route from there may cost
    #[arg(long, value_name = "COST", value_parser = distance, allow_negative_numbers = true, requires = "from")]
    min_cost: Option<f64>,

    /// The most that it may cost
    #[arg(long, value_name = "COST", value_parser = distance, allow_negative_numbers = true, requires = "from")]
    max_cost: Option<f64>,

    /// How many points to pick
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=MOST_POINTS as i64))]
    count: u32,

    /// The same seed gives the same points
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "away_from")]
    seed: u64,

    /// The least distance between two points
    #[arg(long, value_name = "DISTANCE", value_parser = distance, allow_negative_numbers = true)]
    spacing: Option<f64>,

    /// Pick the points that are farthest from this threat by walking; repeat it for more
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    away_from: Vec<PointArg>,

    #[command(flatten)]
    output: Output,
}

fn points(typed: &[PointArg]) -> Vec<Point> {
    typed.iter().map(|typed| typed.point).collect()
}

impl Flood {
    pub fn run(self) -> anyhow::Result<()> {
        let sources = [&[self.source], &self.also_from[..]].concat();
        let request = |scene| FloodRequest {
            scene,
            variant: self.scene_args.variant.clone(),
            profile: self.scene_args.profile.clone(),
            world: self.scene_args.world(),
            sources: points(&sources),
            toward_sources: self.toward,
            max_cost: self.max_cost,
            probes: points(&self.probes),
            max_waypoints: self.max_waypoints.unwrap_or(0),
            with_cells: self.probes.is_empty(),
            ..Default::default()
        };
        let is_3d = are_3d(sources.iter().chain(&self.probes).copied())?;
        let answer = self.scene_args.ask(Some(is_3d), request, Navigator::flood)?;
        self.output.show(&answer, |answer| report::flood(answer, &points(&self.probes), is_3d))
    }
}

impl Pick {
    pub fn run(self) -> anyhow::Result<()> {
        let request = |scene| PickPointsRequest {
            scene,
            variant: self.scene_args.variant.clone(),
            profile: self.scene_args.profile.clone(),
            world: self.scene_args.world(),
            start: self.from.map(|typed| typed.point),
            min_cost: self.min_cost.unwrap_or(0.0),
            max_cost: self.max_cost,
            count: self.count,
            seed: self.seed,
            spacing: self.spacing.unwrap_or(0.0),
            away_from: points(&self.away_from),
            ..Default::default()
        };
        let typed = [self.from.as_slice(), &self.away_from].concat();
        let is_3d = (!typed.is_empty()).then(|| are_3d(typed)).transpose()?;
        let answer = self.scene_args.ask(is_3d, request, Navigator::pick_points)?;
        let is_3d = is_3d.unwrap_or(answer.points.iter().any(|point| point.z != 0.0));
        self.output.show(&answer, |answer| report::picks(answer, self.count, is_3d))
    }
}
