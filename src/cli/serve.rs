//! `footpath serve`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use footpath::proto::PutSceneRequest;
use footpath::server::Server;
use footpath::{Navigator, read_scenes};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tracing_subscriber::filter::LevelFilter;

use super::limits::LimitFlags;
use super::{print, report};

const EXAMPLES: &str = "\
Examples:
  footpath serve scenes
  footpath serve town.toml maps/arena.map
  footpath serve --listen 0.0.0.0:50051 --log-level debug scenes";

const NO_SCENES: &str = "\
No scenes are loaded. Name a folder or a .toml, .json, .map or .walk file, as in
`footpath serve scenes`, or send a scene to footpath.v1.SceneService/PutScene.";

/// Serve scenes over gRPC until interrupted
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    /// Folders, scene files (.toml, .json) and bare level files (.map, .walk)
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Host and port to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:50051")]
    listen: String,

    /// What to log to standard error: off, error, warn, info, or debug for every call
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Serve {
    pub fn run(self) -> anyhow::Result<()> {
        self.start_logging();
        let navigator = self.load()?;
        tokio::runtime::Runtime::new()?.block_on(async {
            // Before the address is printed, so that whoever waits for that can send a signal at once.
            let mut signal = stop_signals().context("cannot listen for signals")?;
            let listener = TcpListener::bind(&self.listen).await.with_context(|| {
                format!("cannot listen on {} (choose HOST:PORT with --listen)", self.listen)
            })?;
            print(&format!("Listening on {}", listener.local_addr()?))?;
            let stop = Notify::new();
            let second_signal = async {
                signal().await;
                stop.notify_one();
                signal().await;
            };
            tokio::select! {
                result = Server::new(Arc::new(navigator)).run(listener, stop.notified()) => Ok(result?),
                () = second_signal => Ok(()),
            }
        })
    }

    fn start_logging(&self) {
        use tracing_subscriber::prelude::*;

        // The HTTP/2 library's own debug lines, several a frame, would bury ours.
        let filter = tracing_subscriber::filter::Targets::new()
            .with_target("footpath", self.log_level)
            .with_default(self.log_level.min(LevelFilter::WARN));
        let lines =
            tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
        tracing_subscriber::registry().with(filter).with(lines.with_target(false)).init();
    }

    fn load(&self) -> anyhow::Result<Navigator> {
        let limits = self.limits.limits();
        let files = read_scenes(&self.paths, &limits)?;
        let navigator = Navigator::with_limits(limits)?;
        if files.is_empty() {
            print(NO_SCENES)?;
        }
        for file in files {
            let heading = format!("Loaded {} from {}", file.scene.name, file.path.display());
            let stored = navigator
                .put_scene(PutSceneRequest { scene: Some(file.scene), ..Default::default() })
                .with_context(|| file.path.display().to_string())?;
            print(&heading)?;
            for (variant, summary) in &stored.variants {
                print(&report::variant(variant, summary))?;
            }
        }
        Ok(navigator)
    }
}

/// Completes at each SIGINT or SIGTERM.
#[cfg(unix)]
fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
