//! `footpath render` fetches a grid, and any route or flood. `painter` lays them out as a list of `figures`, and
//! `encode` writes that as PNG or SVG.

mod encode;
mod figures;
mod painter;

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};

use super::points::{PointArg, are_3d, point};
use super::queries::distance;
use super::scene_args::{SceneArgs, SceneLocation};
use super::{print, report};
use crate::proto::{CostField, FloodRequest, GetGridRequest, GetGridResponse, RouteRequest, RouteResponse};
use painter::Style;

const EXAMPLES: &str = "\
Examples:
  footpath render scenes/island.toml --output island.png
  footpath render scenes/playground.toml --from 150,400 --to 700,400 --output route.svg
  footpath render scenes/island.toml --flood 35,35 --max-cost 60 --output range.png
  footpath render scenes/island.toml --flood 35,35 --flow --output flow.svg
  footpath render scenes/courtyard.toml --floor 1 --islands --output yard.png
  footpath render --server 127.0.0.1:50051 pool --variant shade --output pool.png";

/// Draw a scene from above, as PNG or SVG
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Render {
    #[command(flatten)]
    scene_args: SceneArgs,

    /// The .png or .svg file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,

    /// Draw the route from this point, given as X,Y or X,Y,Z
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true, requires = "to")]
    from: Option<PointArg>,

    /// Where that route should end
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true, requires = "from")]
    to: Option<PointArg>,

    /// Colour the ground by its cost from this point; repeat it for more sources
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    flood: Vec<PointArg>,

    /// Colour only the range that costs at most this
    #[arg(long, value_name = "COST", value_parser = distance, allow_negative_numbers = true, requires = "flood")]
    max_cost: Option<f64>,

    /// Draw the flow field: costs are those toward the sources, and arrows show the way there
    #[arg(long, requires = "flood")]
    flow: bool,

    /// Pixels along the longer side [default: about 1024, and a whole number for each cell]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(16..=16_384))]
    size: Option<u32>,

    /// Colour the ground by island, and not by terrain or height
    #[arg(long)]
    islands: bool,

    /// On surfaces, show no floor of a cell above this one, counted from 1 [default: the highest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    floor: Option<u32>,
}

impl Render {
    pub fn run(self) -> anyhow::Result<()> {
        let encode = match self.output.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => encode::png,
            Some(extension) if extension == "svg" => encode::svg,
            _ => bail!("--output must end in .png or .svg"),
        };
        let typed = [self.from.as_slice(), self.to.as_slice(), &self.flood].concat();
        let is_3d = (!typed.is_empty()).then(|| are_3d(typed)).transpose()?;
        let (grid, route, field) = self.fetch(is_3d)?;
        ensure!(self.floor.is_none() || grid.floors.is_some(), "--floor is only for a scene of surfaces");
        let style = Style {
            size: self.size,
            by_island: self.islands,
            has_arrows: self.flow,
            floors: self.floor.unwrap_or(u32::MAX) as usize,
        };
        let ends = self.from.zip(self.to).map(|(from, to)| [from.point, to.point]);
        let drawing = painter::draw(&grid, field.as_ref(), route.as_ref().zip(ends), &style);
        std::fs::write(&self.output, encode(&drawing)?)
            .with_context(|| format!("cannot write {}", self.output.display()))?;
        if let Some(route) = &route {
            print(&report::route(route, is_3d == Some(true)))?;
        }
        Ok(print(&format!("Wrote {}: {} x {}", self.output.display(), drawing.width, drawing.height))?)
    }

    fn fetch(
        &self,
        is_3d: Option<bool>,
    ) -> anyhow::Result<(GetGridResponse, Option<RouteResponse>, Option<CostField>)> {
        let scene_args = &self.scene_args;
        let requests = |scene: String| {
            let variant = scene_args.variant.clone();
            let profile = scene_args.profile.clone();
            let world = scene_args.world();
            let route = self.from.zip(self.to).map(|(from, to)| RouteRequest {
                scene: scene.clone(),
                variant: variant.clone(),
                profile: profile.clone(),
                world: world.clone(),
                start: Some(from.point),
                goal: Some(to.point),
                ..Default::default()
            });
            let flood = (!self.flood.is_empty()).then(|| FloodRequest {
                scene: scene.clone(),
                variant: variant.clone(),
                profile: profile.clone(),
                world: world.clone(),
                sources: self.flood.iter().map(|typed| typed.point).collect(),
                toward_sources: self.flow,
                max_cost: self.max_cost,
                with_cells: true,
                ..Default::default()
            });
            let layers = GetGridRequest {
                with_terrain: true,
                with_islands: self.islands,
                with_links: true,
                ..Default::default()
            };
            (GetGridRequest { scene, variant, profile, world, ..layers }, route, flood)
        };
        match scene_args.open(is_3d, Some(&self.output))? {
            SceneLocation::File(navigator, name) => {
                let (grid, route, flood) = requests(name);
                let field =
                    flood.map(|flood| navigator.flood(&flood)).transpose()?.and_then(|flood| flood.cells);
                Ok((
                    navigator.get_grid(&grid)?,
                    route.map(|route| navigator.route(&route)).transpose()?,
                    field,
                ))
            }
            SceneLocation::Server(mut connection, name) => {
                let (grid, route, flood) = requests(name);
                let field =
                    flood.map(|flood| connection.call(&flood)).transpose()?.and_then(|flood| flood.cells);
                Ok((connection.call(&grid)?, route.map(|route| connection.call(&route)).transpose()?, field))
            }
        }
    }
}
