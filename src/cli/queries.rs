//! `footpath route`, `nearest` and `drop`.

use crate::Navigator;
use crate::proto::{self, DropTargetRequest, NearestLegalRequest, RouteRequest};

use super::points::{PointArg, are_3d, point};
use super::scene_args::SceneArgs;
use super::{print, report};

const ROUTE_EXAMPLES: &str = "\
Examples:
  footpath route scenes/playground.toml 150,400 700,400
  footpath route scenes/entrance.toml 580,457 258,507 --exact-goal
  footpath route scenes/island.toml 35,35 145,85 --profile jumper --flag gate_open
  footpath route scenes/playground.toml 150,400 700,400 --obstacle 400,520:90
  footpath route scenes/courtyard.toml 0,0,-6 0,3,0
  footpath route --server 127.0.0.1:50051 pool -50,500 600,545 --variant shade --json";

const NEAREST_EXAMPLES: &str = "\
Examples:
  footpath nearest scenes/playground.toml 400,400
  footpath nearest --server 127.0.0.1:50051 playground -20,380 --reachable-from 150,400";

const DROP_EXAMPLES: &str = "\
Examples:
  footpath drop scenes/pool.toml 600,100 --variant poolside
  footpath drop scenes/island.toml 145,20 --reachable-from 35,35
  footpath drop --server 127.0.0.1:50051 playground 100,-40 --json";

/// Find the cheapest route between two points
#[derive(clap::Args)]
#[command(after_help = ROUTE_EXAMPLES)]
pub struct Route {
    #[command(flatten)]
    scene_args: SceneArgs,

    /// Where the route begins, as X,Y or X,Y,Z
    #[arg(value_parser = point, allow_hyphen_values = true)]
    start: PointArg,

    /// Where it should end, as X,Y or X,Y,Z
    #[arg(value_parser = point, allow_hyphen_values = true)]
    goal: PointArg,

    /// Another goal, of which the route takes the cheapest to reach; repeat it for more
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    or_to: Vec<PointArg>,

    /// Give no route if the cheapest costs more than this
    #[arg(long, value_name = "COST", value_parser = distance, allow_negative_numbers = true)]
    max_cost: Option<f64>,

    /// After reaching a snapped goal, hop to the goal itself
    #[arg(long)]
    exact_goal: bool,

    /// Do not work out what cuts the goal off, which can take seconds on a large level
    #[arg(long)]
    no_explain: bool,

    /// Give no route at all rather than a partial one; a snapped goal counts as complete unless --max-snap is set
    #[arg(long)]
    require_complete: bool,

    /// How to straighten the path of cells [default: line-of-sight, or none for a four-way profile]
    #[arg(long, value_enum)]
    smoothing: Option<Smoothing>,

    /// Return at most this many waypoints after the start
    #[arg(long, value_name = "N")]
    max_waypoints: Option<u32>,

    /// Give up after expanding this many nodes
    #[arg(long, value_name = "N")]
    max_expansions: Option<u32>,

    /// The farthest that the start or the goal may be snapped
    #[arg(long, value_name = "DISTANCE", value_parser = distance, allow_negative_numbers = true)]
    max_snap: Option<f64>,

    /// End at any legal place this near to the goal
    #[arg(long, value_name = "DISTANCE", value_parser = distance, allow_negative_numbers = true)]
    stop_within: Option<f64>,

    /// How to move a goal that is not legal
    #[arg(long, value_enum, default_value = "nearest")]
    snap: Snap,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Smoothing {
    None,
    #[value(alias = "line_of_sight")]
    LineOfSight,
    Taut,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Snap {
    /// In any direction
    Nearest = proto::Snap::Nearest as isize,
    /// Straight along an axis, or else to a corner
    Cross = proto::Snap::Cross as isize,
}

/// Move a point to the nearest legal one
#[derive(clap::Args)]
#[command(after_help = NEAREST_EXAMPLES)]
pub struct Nearest {
    #[command(flatten)]
    scene_args: SceneArgs,

    /// The point, as X,Y or X,Y,Z
    #[arg(value_parser = point, allow_hyphen_values = true)]
    point: PointArg,

    /// Keep to the ground that can be reached from this point
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    reachable_from: Option<PointArg>,

    /// How to move it
    #[arg(long, value_enum, default_value = "nearest")]
    snap: Snap,

    #[command(flatten)]
    output: Output,
}

/// Find where a dropped thing lands
#[derive(clap::Args)]
#[command(after_help = DROP_EXAMPLES)]
pub struct Drop {
    #[command(flatten)]
    scene_args: SceneArgs,

    /// Where it is let go, as X,Y or X,Y,Z
    #[arg(value_parser = point, allow_hyphen_values = true)]
    point: PointArg,

    /// Land only on the ground that can be reached from this point
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    reachable_from: Option<PointArg>,

    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct Output {
    /// Print the response as JSON, zero values included
    #[arg(long)]
    json: bool,
}

impl Output {
    pub fn show<A: serde::Serialize>(
        &self,
        answer: &A,
        as_text: impl Fn(&A) -> String,
    ) -> anyhow::Result<()> {
        Ok(print(&if self.json { serde_json::to_string_pretty(answer)? } else { as_text(answer) })?)
    }
}

impl Route {
    pub fn run(self) -> anyhow::Result<()> {
        let smoothing = match self.smoothing {
            None => proto::Smoothing::Unspecified,
            Some(Smoothing::Taut) => proto::Smoothing::Taut,
            Some(Smoothing::None) => proto::Smoothing::None,
            Some(Smoothing::LineOfSight) => proto::Smoothing::LineOfSight,
        };
        let goals = [&[self.goal], &self.or_to[..]].concat();
        let request = |scene| RouteRequest {
            scene,
            variant: self.scene_args.variant.clone(),
            profile: self.scene_args.profile.clone(),
            world: self.scene_args.world(),
            start: Some(self.start.point),
            goal: self.or_to.is_empty().then_some(self.goal.point),
            goals: goals.iter().filter(|_| !self.or_to.is_empty()).map(|typed| typed.point).collect(),
            max_cost: self.max_cost,
            exact_goal: self.exact_goal,
            smoothing: smoothing.into(),
            require_complete: self.require_complete,
            max_waypoints: self.max_waypoints.unwrap_or(0),
            max_expansions: self.max_expansions.unwrap_or(0),
            max_snap: self.max_snap,
            snap: self.snap as i32,
            stop_within: self.stop_within.unwrap_or(0.0),
            explain: !self.no_explain,
            ..Default::default()
        };
        let is_3d = are_3d(goals.iter().copied().chain([self.start]))?;
        let answer = self.scene_args.ask(Some(is_3d), request, Navigator::route)?;
        self.output.show(&answer, |answer| report::route(answer, is_3d))
    }
}

impl Nearest {
    pub fn run(self) -> anyhow::Result<()> {
        let request = |scene| NearestLegalRequest {
            scene,
            variant: self.scene_args.variant.clone(),
            profile: self.scene_args.profile.clone(),
            world: self.scene_args.world(),
            point: Some(self.point.point),
            reachable_from: self.reachable_from.map(|typed| typed.point),
            snap: self.snap as i32,
            ..Default::default()
        };
        let is_3d = are_3d([self.point].into_iter().chain(self.reachable_from))?;
        let answer = self.scene_args.ask(Some(is_3d), request, Navigator::nearest_legal)?;
        self.output.show(&answer, |answer| report::nearest(answer, is_3d))
    }
}

impl Drop {
    pub fn run(self) -> anyhow::Result<()> {
        let request = |scene| DropTargetRequest {
            scene,
            variant: self.scene_args.variant.clone(),
            profile: self.scene_args.profile.clone(),
            world: self.scene_args.world(),
            point: Some(self.point.point),
            reachable_from: self.reachable_from.map(|typed| typed.point),
            ..Default::default()
        };
        let is_3d = are_3d([self.point].into_iter().chain(self.reachable_from))?;
        let answer = self.scene_args.ask(Some(is_3d), request, Navigator::drop_target)?;
        self.output.show(&answer, |answer| report::drop(answer, is_3d))
    }
}

pub fn distance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|distance| (0.0..f64::INFINITY).contains(distance))
        .ok_or("expected a number, 0 or more")
}
