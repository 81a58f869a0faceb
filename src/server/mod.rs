//! The gRPC server.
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

mod calls;
mod census;
mod codec;
mod deadline;
mod intake;
mod pool;
mod router;
mod status;
mod turns;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Notify;
use tonic::transport::server::TcpIncoming;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::navigator::Navigator;
use calls::Calls;
use router::Router;

/// The names that health answers for; the empty one is the whole server.
const SERVICES: [&str; 3] = ["", "footpath.v1.NavigationService", "footpath.v1.SceneService"];

/// With the default windows, a client that pipelines thousands of small messages is disconnected.
const CONNECTION_WINDOW: u32 = 16 << 20;
const STREAM_WINDOW: u32 = 256 << 10;
const STREAMS_PER_CONNECTION: u32 = 1024;
const KEEPALIVE: Duration = Duration::from_secs(60);

/// How long calls in flight get to finish. Docker waits ten seconds before it kills.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Serves a [`Navigator`] over gRPC, with standard health and reflection.
#[derive(Debug)]
pub struct Server {
    navigator: Arc<Navigator>,
}

impl Server {
    /// The caller may keep using the navigator while it is served.
    pub fn new(navigator: Arc<Navigator>) -> Self {
        Self { navigator }
    }

    /// Serves until `shutdown` completes, and then until the calls in flight end, for at most five
    /// seconds more.
    pub async fn run(self, listener: TcpListener, shutdown: impl Future<Output = ()>) -> io::Result<()> {
        let mut health = HealthReporter::new();
        for service in SERVICES {
            health.set_service_status(service, ServingStatus::Serving).await;
        }
        let router = Router::new(Calls::new(self.navigator)?, health.clone())?;
        // The builder's own TCP settings do not apply to a listener that it is given.
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true)).with_keepalive(Some(KEEPALIVE));

        let draining = Notify::new();
        let serving = tonic::transport::Server::builder()
            .initial_connection_window_size(CONNECTION_WINDOW)
            .initial_stream_window_size(STREAM_WINDOW)
            .max_concurrent_streams(STREAMS_PER_CONNECTION)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .serve_with_incoming_shutdown(router, incoming, draining.notified());
        let stopping = async {
            shutdown.await;
            tracing::info!("stopping");
            for service in SERVICES {
                health.set_service_status(service, ServingStatus::NotServing).await;
                // This ends the service's Watch streams, any one of which would hold its connection open.
                health.clear_service_status(service).await;
            }
            draining.notify_one();
            tokio::time::sleep(SHUTDOWN_GRACE).await;
            tracing::warn!("connections are still open after {SHUTDOWN_GRACE:?}; stopping without them");
        };
        tokio::select! {
            result = serving => result.map_err(io::Error::other),
            () = stopping => Ok(()),
        }
    }
}
