//! `footpath replay` answers a case: one file that holds a scene and a request, as the inspector saves it.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{print, report};
use crate::Navigator;
use crate::import::decode;
use crate::proto::RouteResponse;

const EXAMPLES: &str = r#"Examples:
  footpath replay island.case.json
  footpath replay island.case.json --json

The file is JSON: {"scene": SCENE, "method": "Route", "request": REQUEST}. The inspector saves one."#;

/// Answer the request of a saved case, on the scene that it holds
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Replay {
    /// The case
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Print a route as JSON, as the answers of the other calls always are
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a scene, a method and a request")]
struct Case {
    scene: Value,
    method: String,
    request: Value,
}

impl Replay {
    pub fn run(self) -> anyhow::Result<()> {
        let text = self.answer().with_context(|| self.file.display().to_string())?;
        Ok(print(&text)?)
    }

    fn answer(&self) -> anyhow::Result<String> {
        let bytes = std::fs::read(&self.file)?;
        let Case { scene, method, request } =
            serde_json::from_str(&decode(&bytes).map_err(|error| anyhow!(error.problem))?)?;
        let navigator = Navigator::new();
        navigator
            .call_json("PutScene", &json!({"scene": scene}).to_string())
            .context("its scene cannot be put")?;
        let answer = navigator.call_json(&method, &request.to_string())?;
        if method != "Route" || self.json {
            return Ok(serde_json::to_string_pretty(&serde_json::from_str::<Value>(&answer)?)?);
        }
        let listed = navigator.list_scenes(&Default::default())?.scenes;
        let is_3d = listed.iter().any(|scene| scene.kind() == crate::proto::SceneKind::Surfaces);
        Ok(report::route(&serde_json::from_str::<RouteResponse>(&answer)?, is_3d))
    }
}
