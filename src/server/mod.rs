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

mod admission;
mod changes;
mod exec;
mod inspector;
mod methods;
mod metrics;
mod monitor;
mod net;
mod protocol;
mod router;

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fmt, io};

use tokio::net::TcpListener;
use tokio::sync::Notify;
use tonic::transport::ServerTlsConfig;
use tonic_health::ServingStatus;

use crate::navigator::{Navigator, NoJournal};
use crate::store::Keeper;
use admission::access::Access;
use admission::cors::Origins;
use exec::scheduler::Calls;
use methods::Served;
use monitor::Monitor;
use net::accept::{KEEPALIVE, accept};
pub(crate) use net::tls::Tls;
use net::tls::{HANDSHAKE_TIME, Handshakes};
use protocol::demux::Front;
use protocol::health_reflection::Health;
use router::Routes;

/// With the default windows, a client that pipelines thousands of small messages is disconnected.
const CONNECTION_WINDOW: u32 = 16 << 20;
const STREAM_WINDOW: u32 = 256 << 10;
const STREAMS_PER_CONNECTION: u32 = 1024;

/// With searches of 20 ms, the last in a queue of this many waits 1.3 seconds.
const QUEUE_PER_THREAD: usize = 64;

/// Serves a [`Navigator`] over gRPC, with standard health and reflection, and over gRPC-Web and JSON. The scene
/// inspector is at `/`.
///
/// On a loopback address anyone may read and write, unless tokens are set. On any other, writes are refused
/// until there is a [write token](Self::write_token) or they are [opened to all](Self::allow_open_writes).
pub struct Server {
    navigator: Arc<Navigator>,
    pub(crate) settings: Settings,
    pub(crate) keeper: Option<Arc<Keeper>>,
    pub(crate) metrics_listener: Option<TcpListener>,
}

/// The flags of `serve` say what each means.
#[derive(Debug)]
pub(crate) struct Settings {
    pub access: Access,
    pub origins: Vec<String>,
    pub tls: Option<Tls>,
    pub threads: usize,
    pub max_queue: Option<usize>,
    pub max_writes: usize,
    pub max_calls: usize,
    pub max_connection_age: Option<Duration>,
    pub shutdown_delay: Duration,
    pub shutdown_grace: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            access: Access::default(),
            origins: Vec::new(),
            tls: None,
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            max_queue: None,
            max_writes: 1024,
            max_calls: 32_768,
            max_connection_age: None,
            shutdown_delay: Duration::ZERO,
            // Docker waits ten seconds before it kills.
            shutdown_grace: Duration::from_secs(5),
        }
    }
}

impl Settings {
    fn max_queue(&self) -> usize {
        self.max_queue.unwrap_or(self.threads * QUEUE_PER_THREAD)
    }

    /// Whether writes need no write token on this address.
    pub fn has_open_writes(&self, address: std::net::SocketAddr) -> bool {
        let access = &self.access;
        let is_local = address.ip().to_canonical().is_loopback() && access.readers.is_empty();
        access.writers.is_empty() && (access.has_open_writes || is_local)
    }

    pub fn origins(&self, address: std::net::SocketAddr) -> Result<Origins, String> {
        // A page from elsewhere has no read token either.
        let mut origins =
            Origins::new(&self.origins, self.has_open_writes(address) && self.access.readers.is_empty())?;
        origins.is_on_loopback = address.ip().to_canonical().is_loopback();
        Ok(origins)
    }

    /// It fails if the certificates or the key cannot be used.
    fn transport(&self) -> Result<tonic::transport::Server, tonic::transport::Error> {
        let mut transport = tonic::transport::Server::builder()
            .accept_http1(true)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .initial_stream_window_size(STREAM_WINDOW)
            .max_concurrent_streams(STREAMS_PER_CONNECTION)
            .http2_keepalive_interval(Some(KEEPALIVE));
        if let Some(age) = self.max_connection_age {
            // Setting its grace too would suppress the GOAWAY.
            transport = transport.max_connection_age(age);
        }
        match &self.tls {
            Some(Tls::Tonic(tls)) => transport.tls_config(tls.clone().timeout(HANDSHAKE_TIME)),
            Some(Tls::Own(_)) | None => Ok(transport),
        }
    }
}

impl Server {
    /// The caller may keep using the navigator while it is served. Its scenes live in memory only.
    pub fn new(navigator: Arc<Navigator>) -> Self {
        Self { navigator, settings: Settings::default(), keeper: None, metrics_listener: None }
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

    /// While there is no write token, lets whoever may read write too, on any address.
    #[must_use]
    pub fn allow_open_writes(mut self) -> Self {
        self.settings.access.has_open_writes = true;
        self
    }

    /// Lets web pages of this origin call the server, such as `https://game.example`, or with `*` all pages.
    /// [`Self::run`] fails if it is no origin, or if it is `*` and writes need no token.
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
        let Self { navigator, mut settings, keeper, metrics_listener } = self;
        let origins = settings.origins(listener.local_addr()?).map_err(io::Error::other)?;
        settings.access.has_open_writes = settings.has_open_writes(listener.local_addr()?);
        let mut health = Health::default();
        health.set(ServingStatus::Serving).await;
        let journal = keeper.clone().map_or_else(|| Arc::new(NoJournal) as _, |keeper| keeper as _);
        let calls = Calls::new(Served { navigator, journal, metrics: Default::default() }, &settings)?;
        let routes = Arc::new(Routes::new(calls, &health, origins, &settings)?);
        let monitor = Arc::new(Monitor { routes: Arc::clone(&routes), keeper, is_serving: true.into() });

        let draining = Notify::new();
        let (transport, front) =
            (settings.transport().map_err(io::Error::other)?, Front(Arc::clone(&routes)));
        let serving = async {
            let (accepted, drained) = (accept(listener), draining.notified());
            match &settings.tls {
                Some(Tls::Own(tls)) => {
                    transport
                        .serve_with_incoming_shutdown(front, Handshakes::new(accepted, tls), drained)
                        .await
                }
                _ => transport.serve_with_incoming_shutdown(front, accepted, drained).await,
            }
        };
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
            routes.calls.changes.stop();
            draining.notify_one();
            tokio::time::sleep(settings.shutdown_grace).await;
            tracing::warn!(
                "connections are still open after {:?}; stopping without them",
                settings.shutdown_grace
            );
        };
        tokio::select! {
            result = serving => result.map_err(io::Error::other),
            never = monitoring => match never {},
            () = stopping => Ok(()),
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Server").field("settings", &self.settings).finish_non_exhaustive()
    }
}
