//! Loads the named files, keeps them loaded, and says what came of each.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::log_writer::on_one_line;
use super::logging::Logging;
use crate::Limits;
use crate::cli::report;
use crate::import::is_level_file;
use crate::store::{FileStatus, ReloadEvent, Reloader, StoreSync};

/// Loads the files, and polls them every `interval` unless that is zero. A broken file stops the start, but
/// later it is only logged.
pub fn load(
    store_sync: &Arc<StoreSync>,
    paths: Vec<PathBuf>,
    interval: Duration,
    logging: Logging,
) -> anyhow::Result<()> {
    let is_watched = !interval.is_zero() && !paths.is_empty();
    let mut reloader = Reloader::new(Arc::clone(store_sync), paths);
    let mut outcome = Ok(());
    reloader.poll(&mut |event| match event {
        _ if outcome.is_err() => {}
        ReloadEvent::Read { path, name, status: FileStatus::Served(variants) } => {
            let text = report::scene(
                &format!("Loaded {name} from {}", on_one_line(&path.to_string_lossy())),
                &variants,
            );
            outcome = logging.announce(&text).map_err(anyhow::Error::from);
        }
        ReloadEvent::Failed(error) => outcome = Err(error.into()),
        event => log(event),
    });
    if outcome.is_ok() && is_watched {
        std::thread::Builder::new().name("reload".to_owned()).spawn(move || {
            loop {
                std::thread::sleep(interval);
                reloader.poll(&mut log);
            }
        })?;
    }
    outcome
}

fn log(event: ReloadEvent) {
    match event {
        ReloadEvent::Read { path, name, status: FileStatus::Served(variants) } => {
            tracing::info!(scene = name, "reloaded {}", path.display());
            for (variant, summary) in &variants {
                summary
                    .warnings
                    .iter()
                    .for_each(|warning| tracing::warn!(scene = name, variant, "{warning}"));
            }
        }
        ReloadEvent::Read { path, name, status: FileStatus::Superseded { is_deleted } } => {
            let (what, advice) = settle(path, name, is_deleted);
            tracing::info!(
                scene = name,
                "{} is not served, because the scene was {what} through the API. {advice}",
                path.display()
            );
        }
        ReloadEvent::Read { path, name, status: FileStatus::InConflict { is_deleted } } => {
            let (what, advice) = settle(path, name, is_deleted);
            tracing::warn!(
                scene = name,
                "{} has changed or is out of date, and the scene was {what} through the API, so that stands. {advice}",
                path.display()
            );
        }
        ReloadEvent::Withdrawn { name } => {
            tracing::info!(scene = name, "no longer served, because no file has it")
        }
        ReloadEvent::Failed(error) => tracing::error!("{error}; what was served before is still served"),
    }
}

/// Returns a word for what was done through the API, and advice on how to make the file and the scene agree
/// again.
fn settle(path: &Path, name: &str, is_deleted: bool) -> (&'static str, String) {
    let file = for_shell(&path.display().to_string());
    let name = for_shell(name);
    let other_way = match is_level_file(path, &Limits::default()) {
        _ if is_deleted => "remove the file".to_owned(),
        false => format!("run `footpath pull {name} --output {file}` to write over it"),
        true => "stop naming the file".to_owned(),
    };
    (
        if is_deleted { "deleted" } else { "edited" },
        format!("Run `footpath push {file}` to serve the file, or {other_way}."),
    )
}

fn for_shell(word: &str) -> String {
    let is_plain = word.chars().all(|character| character.is_alphanumeric() || "/._-".contains(character));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
