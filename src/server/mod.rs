//! The server: gRPC, gRPC-Web, JSON and the scene inspector, on one port.
//!
//! ```
//! use std::sync::Arc;
//!
//! use footpath::Navigator;
//! use footpath::proto::ListScenesRequest;
//! use footpath::proto::scene_service_client::SceneServiceClient;
//! use footpath::server::Server;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! let url = format!("http://{}", listener.local_addr()?);
//! let server = Server::new(Arc::new(Navigator::new()));
//! tokio::spawn(server.run(listener, std::future::pending()));
//!
//! let mut client = SceneServiceClient::connect(url).await?;
//! assert!(client.list_scenes(ListScenesRequest::default()).await?.into_inner().scenes.is_empty());
//! # Ok(())
//! # }
//! ```

// A call passes through the parts in this order:
//
// 1. `net` accepts the connection and does any TLS handshake.
// 2. `protocol::demux` tells gRPC, gRPC-Web and Connect apart. A GET goes to `inspector` instead.
// 3. `router` finds the method, and checks the origin and the token with `admission`.
// 4. `protocol::grpc` or `protocol::connect` reads the message, within the limits of `admission`.
// 5. `exec` chooses a thread, on which `crate::calls` decodes the message and calls the navigator.
// 6. The answer goes back the same way, and `router` counts the call in `metrics`.
//
// Beside that path, `changes` feeds the `WatchScenes` streams from the `change_log`, and `monitor` serves the metrics on a second
// port.

mod admission;
mod change_log;
mod changes;
mod exec;
mod inspector;
mod metrics;
mod monitor;
mod net;
mod protocol;
mod router;
mod settings;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fmt, io};

use tokio::net::TcpListener;
use tokio::sync::Notify;
use tonic::transport::ServerTlsConfig;
use tonic_health::ServingStatus;

use crate::navigator::{Navigator, NoJournal};
use crate::store::StoreSync;
use exec::scheduler::{Engine, Scheduler};
use monitor::Monitor;
use net::accept::connections;
pub(crate) use net::tls::Tls;
pub(crate) use protocol::codec::BytesCodec;
use protocol::demux::Demux;
use protocol::health_reflection::Health;
use router::Endpoints;
pub(crate) use settings::Settings;

/// A stopping server waits this long after its last call, for answers and calls that are still on the wire.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// Serves a [`Navigator`] over gRPC, with standard health and reflection, and over gRPC-Web and JSON. The scene
/// inspector is at `/`.
///
/// On a loopback address anyone may read and write, unless tokens are set. On any other, writes are refused
/// until there is a [write token](Self::write_token) or they are [opened to all](Self::allow_open_writes).
pub struct Server {
    navigator: Arc<Navigator>,
    pub(crate) settings: Settings,
    pub(crate) store_sync: Option<Arc<StoreSync>>,
    pub(crate) metrics_listener: Option<TcpListener>,
}

impl Server {
    /// Creates a server. The caller may keep using the navigator while it is served. Scenes are kept in
    /// memory only.
    pub fn new(navigator: Arc<Navigator>) -> Self {
        Self { navigator, settings: Settings::default(), store_sync: None, metrics_listener: None }
    }

    /// Adds a token that may read and write. Once there is one, every write needs one.
    #[must_use]
    pub fn write_token(mut self, token: &str) -> Self {
        self.settings.access.writers.add(token);
        self
    }

    /// Adds a token that may only read. Once there is one, every call but a health check needs a token.
    #[must_use]
    pub fn read_token(mut self, token: &str) -> Self {
        self.settings.access.readers.add(token);
        self
    }

    /// Lets every caller that may read write too, on any address. It has no effect once there is a write
    /// token.
    #[must_use]
    pub fn allow_open_writes(mut self) -> Self {
        self.settings.access.has_open_writes = true;
        self
    }

    /// Lets web pages of this origin, such as `https://game.example`, call the server. `*` allows all pages.
    /// [`Self::run`] fails if the text is not an origin, or if it is `*` and writes need no token.
    #[must_use]
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.settings.origins.push(origin.to_owned());
        self
    }

    /// Serves TLS, and no plain text. A client that offers only HTTP/1.1 in its handshake is refused.
    #[must_use]
    pub fn tls(mut self, config: ServerTlsConfig) -> Self {
        self.settings.tls = Some(Tls::Tonic(config));
        self
    }

    /// Serves until `shutdown` completes, and then until the calls in flight end, for at most five
    /// seconds more.
    pub async fn run(self, listener: TcpListener, shutdown: impl Future<Output = ()>) -> io::Result<()> {
        let Self { navigator, mut settings, store_sync, metrics_listener } = self;
        let origins = settings.origins(listener.local_addr()?).map_err(io::Error::other)?;
        settings.access.has_open_writes = settings.has_open_writes(listener.local_addr()?);
        let mut health = Health::default();
        health.set(ServingStatus::Serving).await;
        let journal =
            store_sync.clone().map_or_else(|| Arc::new(NoJournal) as _, |store_sync| store_sync as _);
        let scheduler =
            Scheduler::new(Engine { navigator, journal, metrics: Default::default() }, &settings)?;
        let endpoints = Arc::new(Endpoints::new(scheduler, &health, origins, &settings)?);
        let monitor =
            Arc::new(Monitor { endpoints: Arc::clone(&endpoints), store_sync, is_serving: true.into() });

        let draining = Notify::new();
        let transport = settings.transport().map_err(io::Error::other)?;
        let demux = Demux(Arc::clone(&endpoints));
        let connections = connections(listener, settings.tls.as_ref(), settings.stall_timeout);
        let serving = transport.serve_with_incoming_shutdown(demux, connections, draining.notified());
        let monitoring = async {
            match metrics_listener {
                Some(listener) => Arc::clone(&monitor).serve(listener).await,
                None => std::future::pending().await,
            }
        };
        let stopping = async {
            shutdown.await;
            tracing::info!("stopping");
            monitor.is_serving.store(false, Relaxed);
            health.set(ServingStatus::NotServing).await;
            tokio::time::sleep(settings.shutdown_delay).await;
            health.end_watches().await;
            endpoints.scheduler.changes.stop();
            draining.notify_one();
            if tokio::time::timeout(settings.shutdown_grace, until_quiet(&endpoints)).await.is_err() {
                tracing::warn!(
                    "calls are still open after {:?}; stopping without them",
                    settings.shutdown_grace
                );
            }
        };
        tokio::select! {
            result = serving => result.map_err(io::Error::other),
            never = monitoring => match never {},
            () = stopping => Ok(()),
        }
    }
}

/// Returns once the server has been idle for [`QUIET_TIME`]. A connection that has no call may never answer its `GOAWAY`.
async fn until_quiet(endpoints: &Endpoints) {
    let mut last_busy = Instant::now();
    while last_busy.elapsed() < QUIET_TIME {
        tokio::time::sleep(QUIET_TIME / 32).await;
        last_busy = if endpoints.is_idle() { last_busy } else { Instant::now() };
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Server").field("settings", &self.settings).finish_non_exhaustive()
    }
}
