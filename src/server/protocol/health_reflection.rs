//! The standard gRPC services for health checks and for reflection.

use std::convert::Infallible;
use std::io;

use tonic::codec::CompressionEncoding::Gzip;
use tonic::codegen::{BoxFuture, Service};
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use tonic_reflection::server::Builder;

use super::{Request, Response};
use crate::proto::DESCRIPTORS;

pub type Handler = Box<dyn Fn(Request) -> BoxFuture<Response, Infallible> + Send + Sync>;

/// A request to these services holds one name. No budget counts it, so it may have only this many bytes.
const LARGEST_REQUEST: usize = 4096;

/// The names that health answers for; the empty one is the whole server.
const SERVICES: [&str; 3] = ["", "footpath.v1.NavigationService", "footpath.v1.SceneService"];

#[derive(Default)]
pub struct Health(HealthReporter);

impl Health {
    pub async fn set(&self, status: ServingStatus) {
        for service in SERVICES {
            self.0.set_service_status(service, status).await;
        }
    }

    /// Ends the health `Watch` streams, each of which would hold its connection open during a shutdown.
    pub async fn end_watches(&mut self) {
        for service in SERVICES {
            self.0.clear_service_status(service).await;
        }
    }

    pub fn handler(&self) -> Handler {
        handler(
            HealthServer::new(HealthService::from_health_reporter(self.0.clone()))
                .accept_compressed(Gzip)
                .max_decoding_message_size(LARGEST_REQUEST),
        )
    }
}

/// Returns the handlers for versions v1 and v1alpha of reflection.
pub fn reflection() -> io::Result<[Handler; 2]> {
    let builder = || {
        Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            // These let a stock client print the `ErrorInfo` of a status.
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    Ok([
        handler(
            builder()
                .build_v1()
                .map_err(io::Error::other)?
                .accept_compressed(Gzip)
                .max_decoding_message_size(LARGEST_REQUEST),
        ),
        handler(
            builder()
                .build_v1alpha()
                .map_err(io::Error::other)?
                .accept_compressed(Gzip)
                .max_decoding_message_size(LARGEST_REQUEST),
        ),
    ])
}

fn handler<S>(service: S) -> Handler
where
    S: Service<Request, Response = Response, Error = Infallible, Future = BoxFuture<Response, Infallible>>,
    S: Clone + Send + Sync + 'static,
{
    // Generated services are always ready.
    Box::new(move |request| service.clone().call(request))
}
