//! `footpath check` reads and compiles each scene in process, and reports the compiler's warnings. It adds
//! those of `unused_names`, and lists each variant's largest `islands`.

mod islands;
mod unused_names;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use super::limits::LimitFlags;
use super::{print, report};
use crate::import::{SceneReader, is_level_json, list_files};
use crate::proto::{self, GetGridRequest, GridSummary, PutSceneRequest};
use crate::scene::DEFAULT_NAME;
use crate::{Error, Limits, Navigator, SceneFile};
use islands::Island;

const EXAMPLES: &str = "\
Examples:
  footpath check levels
  footpath check town.tmx --max-islands 1
  footpath check levels --json --allow-warnings

It fails on any error or warning.";

const ISLANDS_LISTED: usize = 5;
/// The progress bar appears only after this long, so that a quick check shows none.
const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(300);

/// Read and compile scenes, and report what looks wrong
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Folders, scene files and bare level files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    /// Fail only on errors
    #[arg(long)]
    allow_warnings: bool,

    /// Warn of a variant whose ground is in more pieces than this, for the default profile
    #[arg(long, value_name = "N")]
    max_islands: Option<u32>,

    /// Do not work out what parts the islands, which can take tens of compiles for each
    #[arg(long)]
    no_explain: bool,

    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Findings {
    ok: bool,
    scenes: Vec<CheckedScene>,
    /// The files in folders that are neither scenes nor levels.
    passed_over: Vec<String>,
    errors: Vec<String>,
}

#[derive(Serialize)]
struct CheckedScene {
    name: String,
    file: String,
    #[serde(skip)]
    is_3d: bool,
    variants: BTreeMap<String, CheckedVariant>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CheckedVariant {
    summary: GridSummary,
    largest_islands: Vec<Island>,
}

impl Check {
    pub fn run(self) -> anyhow::Result<()> {
        let (limits, mut findings) = (self.limits.limits(), Findings::default());
        limits.check().map_err(Error::from)?;
        let files = list_files(&self.paths, |path| is_level_json(path, &limits))?;
        let mut reading = SceneReader::new(&limits);
        let bar = progress_bar(files.len())?;
        for file in &files {
            bar.set_message(file.path.display().to_string());
            match reading.read(file) {
                Ok(scenes) if scenes.is_empty() && !reading.is_source(&file.path) => {
                    findings.passed_over.push(file.path.display().to_string())
                }
                Ok(scenes) => {
                    for scene in scenes {
                        match self.check(scene, &limits) {
                            Ok(checked) => findings.scenes.push(checked),
                            Err(error) => findings.errors.push(format!("{}: {error}", file.path.display())),
                        }
                    }
                }
                Err(error) => findings.errors.push(error.to_string()),
            }
            bar.inc(1);
        }
        bar.finish_and_clear();
        if findings.scenes.is_empty() && findings.errors.is_empty() {
            findings.errors.push("there are no scene files or level files there".to_owned());
        }
        let warnings = findings
            .scenes
            .iter()
            .flat_map(|scene| scene.variants.values())
            .map(|variant| variant.summary.warnings.len())
            .sum();
        findings.ok = findings.errors.is_empty() && (warnings == 0 || self.allow_warnings);
        let counts =
            [(findings.scenes.len(), "scene"), (warnings, "warning"), (findings.errors.len(), "error")];
        let tally = counts.map(|(count, noun)| report::counted(count, noun)).join(", ");
        print(&if self.json { serde_json::to_string_pretty(&findings)? } else { findings.text(&tally) })?;
        ensure!(findings.ok, "the check failed: {tally}");
        Ok(())
    }

    fn check(&self, file: SceneFile, limits: &Limits) -> Result<CheckedScene, Error> {
        let navigator = Navigator::with_limits(limits.clone())?;
        let scene = &file.scene;
        let mut summaries = navigator
            .put_scene(PutSceneRequest { scene: Some(scene.clone()), ..Default::default() })?
            .variants;
        file.annotate(&mut summaries);
        let mut variants = BTreeMap::new();
        for (variant, mut summary) in summaries {
            // Only the islands need any cells, and a scene of surfaces may have more than one answer can hold.
            let is_small = summary.columns as usize * summary.rows as usize <= limits.max_cells;
            let grid = |profile: &str| {
                let with_islands = profile == DEFAULT_NAME && is_small;
                navigator.get_grid(&GetGridRequest {
                    scene: scene.name.clone(),
                    variant: variant.clone(),
                    profile: profile.to_owned(),
                    with_islands,
                    window: (!with_islands).then(|| proto::Rect {
                        width: 1e-6,
                        height: 1e-6,
                        ..Default::default()
                    }),
                    ..Default::default()
                })
            };
            let for_all: BTreeSet<String> = summary.warnings.iter().cloned().collect();
            for profile in scene.profiles.keys().filter(|name| *name != DEFAULT_NAME) {
                let own = grid(profile)?
                    .summary
                    .unwrap_or_default()
                    .warnings
                    .into_iter()
                    .filter(|warning| !for_all.contains(warning));
                summary.warnings.extend(own.map(|warning| format!("for the profile {profile:?}, {warning}")));
            }
            summary.warnings.extend(unused_names::warnings(scene, &scene.variants[&variant]));
            if let Some(most) = self.max_islands.filter(|&most| summary.islands > most) {
                summary.warnings.push(format!(
                    "the ground is in {} islands, and --max-islands is {most}",
                    summary.islands
                ));
            }
            let mut largest_islands = islands::of(&grid(DEFAULT_NAME)?);
            largest_islands.truncate(ISLANDS_LISTED);
            let asked = proto::RouteRequest {
                scene: scene.name.clone(),
                variant: variant.clone(),
                ..Default::default()
            };
            if !self.no_explain {
                islands::explain(&mut largest_islands, &navigator, &asked)?;
            }
            variants.insert(variant, CheckedVariant { summary, largest_islands });
        }
        Ok(CheckedScene {
            name: scene.name.clone(),
            file: file.path.display().to_string(),
            is_3d: scene.kind() == proto::SceneKind::Surfaces,
            variants,
        })
    }
}

/// Creates a progress bar, which shows only on a terminal.
fn progress_bar(files: usize) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {wide_msg}")?;
    let bar =
        ProgressBar::with_draw_target(Some(files as u64), ProgressDrawTarget::hidden()).with_style(style);
    let later = bar.clone();
    std::thread::Builder::new().spawn(move || {
        std::thread::sleep(PROGRESS_BAR_DELAY);
        if !later.is_finished() {
            later.set_draw_target(ProgressDrawTarget::stderr());
            later.enable_steady_tick(PROGRESS_BAR_DELAY / 3);
        }
    })?;
    Ok(bar)
}

impl Findings {
    fn text(&self, tally: &str) -> String {
        let mut lines = Vec::new();
        for scene in &self.scenes {
            lines.push(format!("{} in {}", scene.name, scene.file));
            for (name, CheckedVariant { summary, largest_islands }) in &scene.variants {
                lines.push(report::variant(name, summary));

                for Island { size, at, blockers, .. } in
                    largest_islands.iter().filter(|_| summary.islands > 1)
                {
                    lines.push(format!(
                        "    an island of {size} at {}",
                        report::point(Some(*at), scene.is_3d)
                    ));
                    lines.extend(
                        blockers
                            .iter()
                            .map(|own| format!("      cut off: {}", report::blocker(own, scene.is_3d))),
                    );
                }
            }
        }
        lines.extend(
            self.passed_over
                .iter()
                .map(|file| format!("passed over {file}, which does not look like a level")),
        );
        lines.extend(self.errors.iter().map(|error| format!("error: {error}")));
        lines.push(tally.to_owned());
        lines.join("\n")
    }
}
