//! Sends each HTTP/2 request to its service, inside a span and its deadline.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

use bytes::Bytes;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service};
use tonic::server::Grpc;
use tonic::{Code, Status};
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use tracing::Instrument;

use super::calls::{Calls, Method};
use super::codec::BytesCodec;
use super::deadline;
use crate::error::{Error, quoted};
use crate::proto::DESCRIPTORS;

type Request = http::Request<Body>;
type Response = http::Response<Body>;
type Handler = Box<dyn Fn(Request) -> BoxFuture<Response, Infallible> + Send + Sync>;

#[derive(Clone)]
pub struct Router {
    calls: Arc<Calls>,
    /// The standard services, by the start of their paths.
    standard: Arc<[(&'static str, Handler)]>,
}

impl Router {
    pub fn new(calls: Calls, health: HealthReporter) -> io::Result<Self> {
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                // So that a stock client can print the ErrorInfo of a status.
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        };
        let standard = [
            (
                "/grpc.health.v1.Health/",
                handler(HealthServer::new(HealthService::from_health_reporter(health))),
            ),
            (
                "/grpc.reflection.v1.ServerReflection/",
                handler(reflection().build_v1().map_err(io::Error::other)?),
            ),
            (
                "/grpc.reflection.v1alpha.ServerReflection/",
                handler(reflection().build_v1alpha().map_err(io::Error::other)?),
            ),
        ];
        Ok(Self { calls: Arc::new(calls), standard: Arc::new(standard) })
    }
}

fn handler<S>(service: S) -> Handler
where
    S: Service<Request, Response = Response, Error = Infallible, Future = BoxFuture<Response, Infallible>>,
    S: Clone + Send + Sync + 'static,
{
    // Generated services are always ready.
    Box::new(move |request| service.clone().call(request))
}

impl Service<Request> for Router {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let path = request.uri().path();
        let span = tracing::info_span!("call", method = path);
        if let Some(method) = Method::at(path) {
            // Read here and not in the future, so that it counts from before tonic's own timer does.
            let deadline = deadline::from_headers(request.headers());
            let call = Call { calls: Arc::clone(&self.calls), method, deadline };
            return Box::pin(logged(call.respond(request)).instrument(span));
        }
        match self.standard.iter().find(|(prefix, _)| path.starts_with(prefix)) {
            Some((_, handler)) => Box::pin(logged(handler(request)).instrument(span)),
            None => {
                let status = Status::unimplemented(format!("this server has no method {}", quoted(path)));
                Box::pin(logged(async { Ok(status.into_http()) }).instrument(span))
            }
        }
    }
}

async fn logged(call: impl Future<Output = Result<Response, Infallible>>) -> Result<Response, Infallible> {
    let started = tracing::enabled!(tracing::Level::DEBUG).then(Instant::now);
    let response = call.await?;
    if let Some(elapsed) = started.map(|started| started.elapsed()) {
        let status = response.extensions().get::<Status>();
        let (code, error) = (status.map_or(Code::Ok, Status::code), status.map(Status::message));
        tracing::debug!(?code, error, ?elapsed, "answered");
    }
    Ok(response)
}

/// One call of one of footpath's own methods.
struct Call {
    calls: Arc<Calls>,
    method: &'static Method,
    deadline: Option<Instant>,
}

impl Call {
    async fn respond(self, request: Request) -> Result<Response, Infallible> {
        let (most_bytes, _) = self.calls.size_limit(self.method);
        let mut grpc = Grpc::new(BytesCodec).max_decoding_message_size(most_bytes);
        let (head, body) = request.into_parts();
        let (body, _holding) = self.calls.intake(self.method).count(body);
        let response =
            deadline::within(self.deadline, grpc.unary(self, http::Request::from_parts(head, body))).await;
        Ok(response.unwrap_or_else(|| Status::from(Error::DeadlineExceeded).into_http()))
    }
}

impl tonic::server::UnaryService<Bytes> for Call {
    type Response = Vec<u8>;
    type Future = BoxFuture<tonic::Response<Vec<u8>>, Status>;

    fn call(&mut self, request: tonic::Request<Bytes>) -> Self::Future {
        let (calls, method, deadline) = (Arc::clone(&self.calls), self.method, self.deadline);
        Box::pin(async move { Ok(calls.run(method, request.into_inner(), deadline).await?.into()) })
    }
}
