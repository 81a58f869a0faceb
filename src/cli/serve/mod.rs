//! `footpath serve` starts `logging` to the `log_writer`, turns its `flags` into settings, and opens the store. It then reads the
//! scene files (`loading`), and runs the server until one of the stop `signals` comes.

mod flags;
mod loading;
mod log_writer;
mod logging;
mod signals;

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use super::limits::LimitFlags;
use crate::Navigator;
use crate::server::{Server, Settings};
use crate::store::{StoreSync, follow, is_like_a_url};
use flags::{AccessFlags, LoadFlags};
use logging::Logging;

const EXAMPLES: &str = "\
Examples:
  footpath serve scenes
  footpath serve --store memory town.toml maps/arena.map
  footpath serve --listen 0.0.0.0:50051 --write-token-file token.txt --store /var/lib/footpath.db
  FOOTPATH_STORE=postgres://footpath:PASSWORD@db/game footpath serve --metrics-listen 127.0.0.1:9090";

const NO_SCENES: &str = "\
No scenes are loaded. Name a folder, a scene file or a level file, as in
`footpath serve scenes`, or send one with `footpath push` or footpath.v1.SceneService/PutScene.";

/// Serve scenes over gRPC, gRPC-Web and JSON, with an inspector for the browser
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    /// Folders, scene files (.toml, .json) and bare level files (.tmx, .tmj, .ldtk, .png, .glb, .gltf, .obj, .map, .walk) [env: FOOTPATH_PATHS, separated as in PATH]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Host and port to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:50051")]
    listen: String,

    /// A SQLite file, a postgres:// URL, or memory to keep nothing [default: footpath.db, made at the first write]
    #[arg(long, value_name = "STORE")]
    store: Option<String>,

    /// How often to look for changes to the files; 0s for never
    #[arg(long, value_name = "TIME", default_value = "500ms")]
    reload_interval: humantime::Duration,

    /// Serve /metrics and /healthz, in plain HTTP and without a token, on this host and port
    #[arg(long, value_name = "ADDR")]
    metrics_listen: Option<String>,

    #[command(flatten)]
    logging: Logging,

    #[command(flatten)]
    access: AccessFlags,

    #[command(flatten)]
    load: LoadFlags,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Serve {
    pub fn run(&self) -> anyhow::Result<()> {
        let (log, result) = (self.logging.start()?, self.start());
        let logged = result
            .as_ref()
            .err()
            .filter(|_| self.logging.is_json())
            .inspect(|error| tracing::error!("{error:#}"));
        log.finish();
        if logged.is_some() { std::process::exit(1) } else { result }
    }

    fn start(&self) -> anyhow::Result<()> {
        let settings = flags::settings(&self.access, &self.load)?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(settings.threads)
            .enable_all()
            .build()?;
        // A container's first process ignores the signals that it does not listen for, and loading can take long.
        let mut signal =
            runtime.block_on(async { signals::stop_signals() }).context("cannot listen for signals")?;
        let store_sync = std::thread::scope(|scope| {
            let (sender, loaded) = tokio::sync::oneshot::channel();
            scope.spawn(move || drop(sender.send(self.open())));
            runtime.block_on(async {
                tokio::select! {
                    store_sync = loaded => store_sync.context("loading failed")?,
                    () = signal() => std::process::exit(0),
                }
            })
        })?;
        let served = runtime.block_on(self.serve(&store_sync, settings, signal));
        store_sync.close();
        served
    }

    fn open(&self) -> anyhow::Result<Arc<StoreSync>> {
        let navigator = Arc::new(Navigator::with_limits(self.limits.limits())?);
        let store_sync = Arc::new(StoreSync::open(self.store.as_deref(), navigator)?);
        self.load_scenes(&store_sync).inspect_err(|_| store_sync.close())?;
        Ok(store_sync)
    }

    fn load_scenes(&self, store_sync: &Arc<StoreSync>) -> anyhow::Result<()> {
        let scenes = &store_sync.navigator.scenes;
        if scenes.len() > 0 {
            let count = super::report::counted(scenes.len(), "scene");
            self.logging.announce(&format!("Loaded {count} from the store {}", store_sync.name))?;
        }
        let mut paths = self.paths.clone();
        if let Some(list) = env::var_os("FOOTPATH_PATHS").filter(|_| paths.is_empty()) {
            paths.extend(env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()));
        }
        if paths.iter().any(|path| is_like_a_url(&path.to_string_lossy())) {
            anyhow::bail!("a URL is no path of a scene; give a database's as --store");
        }
        loading::load(store_sync, paths, *self.reload_interval, self.logging)?;
        if scenes.len() == 0 {
            self.logging.announce(NO_SCENES)?;
        }
        Ok(follow(store_sync)?)
    }

    async fn serve(
        &self,
        store_sync: &Arc<StoreSync>,
        settings: Settings,
        mut signal: impl AsyncFnMut(),
    ) -> anyhow::Result<()> {
        let listener = bind(&self.listen, "--listen").await?;
        let address = listener.local_addr()?;
        settings.origins(address).map_err(|problem| anyhow::anyhow!("--allow-origin: {problem}"))?;
        warn_of_access(&settings, address);
        let inspector = inspector_url(&settings, address);

        let mut server = Server::new(Arc::clone(&store_sync.navigator));
        (server.settings, server.store_sync) = (settings, Some(Arc::clone(store_sync)));
        if let Some(address) = &self.metrics_listen {
            let listener = server.metrics_listener.insert(bind(address, "--metrics-listen").await?);
            self.logging.announce(&format!("Metrics on http://{}/metrics", listener.local_addr()?))?;
        }
        self.logging.announce(&format!("Inspector at {inspector}"))?;
        self.logging.announce(&format!("Listening on {address}"))?;
        let stop = Notify::new();
        let second_signal = async {
            signal().await;
            stop.notify_one();
            signal().await;
        };
        tokio::select! {
            result = server.run(listener, stop.notified()) => Ok(result?),
            () = second_signal => Ok(()),
        }
    }
}

async fn bind(address: &str, flag: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address} (choose HOST:PORT with {flag})"))
}

fn inspector_url(settings: &Settings, address: std::net::SocketAddr) -> String {
    let scheme = if settings.tls.is_some() { "https" } else { "http" };
    match address.ip().is_unspecified() {
        true => format!("{scheme}://localhost:{}/", address.port()),
        false => format!("{scheme}://{address}/"),
    }
}

fn warn_of_access(settings: &Settings, address: std::net::SocketAddr) {
    let access = &settings.access;
    let is_local = address.ip().to_canonical().is_loopback();
    match settings.has_open_writes(address) {
        true if !is_local => tracing::warn!("whoever may read from {address} may also write"),
        false if access.writers.is_empty() => tracing::warn!("{}", crate::Error::WritesDisabled),
        _ => {}
    }
    if !(is_local || settings.tls.is_some() || access.writers.is_empty() && access.readers.is_empty()) {
        tracing::warn!(
            "tokens reach this server in plain text; set --tls-cert and --tls-key unless the network is trusted"
        );
    }
}
