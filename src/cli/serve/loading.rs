//! Loads the named files, keeps them loaded, and says what came of each.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::logging::Logging;
use crate::cli::report;
use crate::import::Syntax;
use crate::store::{Event, Keeper, Offered, Reloader};

/// A broken file stops the start. Later, it is only logged. An `interval` of zero means no reloading.
pub fn load(
    keeper: &Arc<Keeper>,
    paths: Vec<PathBuf>,
    interval: Duration,
    logging: Logging,
) -> anyhow::Result<()> {
    let (is_watched, mut reloader) =
        (!interval.is_zero() && !paths.is_empty(), Reloader::new(Arc::clone(keeper), paths));
    let mut outcome = Ok(());
    reloader.look(&mut |event| match event {
        _ if outcome.is_err() => {}
        Event::Read { path, name, offered: Offered::Served(variants) } => {
            let text = report::scene(&format!("Loaded {name} from {}", path.display()), &variants);
            outcome = logging.announce(&text).map_err(anyhow::Error::from);
        }
        Event::Failed(error) => outcome = Err(error.into()),
        event => log(event),
    });
    if outcome.is_ok() && is_watched {
        std::thread::Builder::new().name("reload".to_owned()).spawn(move || {
            loop {
                std::thread::sleep(interval);
                reloader.look(&mut log);
            }
        })?;
    }
    outcome
}

fn log(event: Event) {
    match event {
        Event::Read { path, name, offered: Offered::Served(variants) } => {
            tracing::info!(scene = name, "reloaded {}", path.display());
            for (variant, summary) in &variants {
                summary
                    .warnings
                    .iter()
                    .for_each(|warning| tracing::warn!(scene = name, variant, "{warning}"));
            }
        }
        Event::Read { path, name, offered: Offered::Superseded { is_deleted } } => {
            let (what, advice) = settle(path, name, is_deleted);
            tracing::info!(
                scene = name,
                "{} is not served, because the scene was {what} through the API. {advice}",
                path.display()
            );
        }
        Event::Read { path, name, offered: Offered::InConflict { is_deleted } } => {
            let (what, advice) = settle(path, name, is_deleted);
            tracing::warn!(
                scene = name,
                "{} has changed or is out of date, and the scene was {what} through the API, so that stands. {advice}",
                path.display()
            );
        }
        Event::Withdrawn { name } => tracing::info!(scene = name, "no longer served, because no file has it"),
        Event::Failed(error) => tracing::error!("{error}; what was served before is still served"),
    }
}

/// What was done through the API, and the commands that bring the file and the scene together again.
fn settle(path: &Path, name: &str, is_deleted: bool) -> (&'static str, String) {
    let (file, name) = (for_shell(&path.display().to_string()), for_shell(name));
    let other_way = match Syntax::of(path) {
        _ if is_deleted => "remove the file".to_owned(),
        Some(_) => format!("run `footpath pull {name} --output {file}` to write over it"),
        None => "stop naming the file".to_owned(),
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
