//! The server's settings, their defaults, and what follows from them.

use std::num::NonZero;
use std::time::Duration;

use super::admission::access::Access;
use super::admission::cors::Origins;
use super::net::accept::KEEPALIVE;
use super::net::tls::{HANDSHAKE_TIME, Tls};

/// The HTTP/2 flow-control windows, in bytes. With the default ones, a client that pipelines thousands of
/// small messages is disconnected.
const CONNECTION_WINDOW: u32 = 16 << 20;
const STREAM_WINDOW: u32 = 256 << 10;
const STREAMS_PER_CONNECTION: u32 = 1024;

/// By default this many long queries may wait for each thread. With searches of 20 ms, the last waits 1.3
/// seconds.
const QUEUE_PER_THREAD: usize = 64;

/// The server's settings. Each is described by its flag in `cli/serve/flags.rs`.
#[derive(Debug)]
pub struct Settings {
    pub access: Access,
    pub origins: Vec<String>,
    pub tls: Option<Tls>,
    pub threads: usize,
    pub max_queue: Option<usize>,
    pub max_writes: usize,
    pub max_calls: usize,
    pub max_connection_age: Option<Duration>,
    pub stall_timeout: Duration,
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
            stall_timeout: Duration::from_secs(30),
            shutdown_delay: Duration::ZERO,
            // Docker waits ten seconds before it kills.
            shutdown_grace: Duration::from_secs(5),
        }
    }
}

impl Settings {
    pub(super) fn max_queue(&self) -> usize {
        self.max_queue.unwrap_or(self.threads * QUEUE_PER_THREAD)
    }

    /// Returns whether writes need no write token when the server listens on this address.
    pub fn has_open_writes(&self, address: std::net::SocketAddr) -> bool {
        let access = &self.access;
        let is_local = address.ip().to_canonical().is_loopback() && access.readers.is_empty();
        access.writers.is_empty() && (access.has_open_writes || is_local)
    }

    /// Returns the rules for web pages. It fails if an origin is malformed, or if `*` would let any page
    /// write.
    pub fn origins(&self, address: std::net::SocketAddr) -> Result<Origins, String> {
        // With read tokens, `*` is safe even if writes are open, because a foreign page has no read token
        // either.
        let mut origins =
            Origins::new(&self.origins, self.has_open_writes(address) && self.access.readers.is_empty())?;
        origins.is_on_loopback = address.ip().to_canonical().is_loopback();
        Ok(origins)
    }

    /// Configures tonic's HTTP server. It fails if the certificates or the key cannot be used.
    pub(super) fn transport(&self) -> Result<tonic::transport::Server, tonic::transport::Error> {
        let mut transport = tonic::transport::Server::builder()
            .accept_http1(true)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .initial_stream_window_size(STREAM_WINDOW)
            .max_concurrent_streams(STREAMS_PER_CONNECTION)
            .http2_keepalive_interval(Some(KEEPALIVE));
        if let Some(age) = self.max_connection_age {
            // `max_connection_age_grace` stays unset, because it would suppress the GOAWAY frame.
            transport = transport.max_connection_age(age);
        }
        match &self.tls {
            Some(Tls::Tonic(tls)) => transport.tls_config(tls.clone().timeout(HANDSHAKE_TIME)),
            Some(Tls::Own(_)) | None => Ok(transport),
        }
    }
}
