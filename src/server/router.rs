//! Admits each call or refuses it, sends it to its method, and counts how it ended.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Instant;

use tonic::codegen::{BoxFuture, Service};
use tonic::{Code, Status};
use tracing::Instrument;

use super::Settings;
use super::admission::access::Access;
use super::admission::cors::Origins;
use super::exec::scheduler::Calls;
use super::methods::{METHODS, Method};
use super::metrics::MethodMetrics;
use super::protocol::connect::{self, Format};
use super::protocol::health_reflection::{Handler, Health, Request, Response, reflection};
use super::protocol::{deadline, grpc};
use crate::error::{Error, quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Grpc,
    /// Already unwrapped into gRPC.
    GrpcWeb,
    Connect(Format),
    ConnectStream(Format),
}

enum Target {
    Unary(&'static Method),
    Watch,
    /// Probes carry no token, and must be answered under overload too.
    Health(Handler),
    Reflection(Handler),
    Unknown,
}

struct Route {
    /// A whole path, or with a final slash the start of one.
    path: &'static str,
    target: Target,
    metrics: MethodMetrics,
}

pub struct Routes {
    pub calls: Calls,
    /// The last takes any path.
    table: Vec<Route>,
    access: Access,
    pub origins: Origins,
    pub in_flight: AtomicUsize,
    most_in_flight: usize,
}

#[derive(Clone)]
pub struct Router(pub Arc<Routes>, pub Protocol);

impl Routes {
    pub fn new(calls: Calls, health: &Health, origins: Origins, settings: &Settings) -> io::Result<Self> {
        let [v1, v1alpha] = reflection()?;
        let unary = METHODS.iter().map(|method| (method.path, method.name(), Target::Unary(method)));
        let others = [
            ("/footpath.v1.SceneService/WatchScenes", "WatchScenes", Target::Watch),
            ("/grpc.health.v1.Health/", "health", Target::Health(health.handler())),
            ("/grpc.reflection.v1.ServerReflection/", "reflection", Target::Reflection(v1)),
            ("/grpc.reflection.v1alpha.ServerReflection/", "reflection", Target::Reflection(v1alpha)),
            ("/", "unknown", Target::Unknown),
        ];
        let route =
            |(path, label, target)| Route { path, target, metrics: calls.served.metrics.of_method(label) };
        let (table, access) = (unary.chain(others).map(route).collect(), settings.access.clone());
        Ok(Self { calls, table, access, origins, in_flight: 0.into(), most_in_flight: settings.max_calls })
    }

    pub fn has_method(&self, path: &str) -> bool {
        !matches!(self.table[self.find(path)].target, Target::Unknown)
    }

    fn find(&self, path: &str) -> usize {
        let takes =
            |route: &Route| route.path == path || (route.path.ends_with('/') && path.starts_with(route.path));
        self.table.iter().position(takes).unwrap_or(self.table.len() - 1)
    }
}

/// One call, from its headers to its answer. It is counted when it is dropped, however that comes about.
struct InFlight {
    routes: Arc<Routes>,
    route: usize,
    protocol: Protocol,
    started: Instant,
    is_past_bound: bool,
    code: Code,
}

impl Service<Request> for Router {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let (routes, path) = (Arc::clone(&self.0), request.uri().path());
        let (route, span) = (routes.find(path), tracing::info_span!("call", method = path));
        let is_past_bound = routes.in_flight.fetch_add(1, Relaxed) >= routes.most_in_flight;
        // Read here and not in the future, so that a deadline counts from before tonic's own timer does.
        let call = InFlight {
            routes,
            route,
            protocol: self.1,
            started: Instant::now(),
            is_past_bound,
            code: Code::Cancelled,
        };
        Box::pin(call.respond(request).instrument(span))
    }
}

impl InFlight {
    async fn respond(mut self, request: Request) -> Result<Response, Infallible> {
        let response = self.dispatch(request).await.unwrap_or_else(|status| match self.protocol {
            Protocol::Grpc | Protocol::GrpcWeb => status.into_http(),
            Protocol::Connect(_) => connect::failure(status),
            Protocol::ConnectStream(format) => connect::stream_failure(format, status),
        });
        let status = response.extensions().get::<Status>();
        let (code, error) = (status.map_or(Code::Ok, Status::code), status.map(Status::message));
        match code {
            Code::Internal => tracing::error!(?code, error, "failed"),
            _ => tracing::debug!(?code, error, elapsed = ?self.started.elapsed(), "answered"),
        }
        self.code = code;
        Ok(response)
    }

    async fn dispatch(&self, request: Request) -> Result<Response, Status> {
        use Protocol::{Connect, ConnectStream, Grpc, GrpcWeb};
        let (calls, target) = (&self.routes.calls, &self.routes.table[self.route].target);
        self.admit(target, &request)?;
        let advice = match (target, self.protocol) {
            (Target::Unary(method), Grpc | GrpcWeb) => {
                let deadline = deadline::from_headers(request.headers(), self.started);
                return Ok(grpc::unary(calls, method, request, deadline).await);
            }
            // These are boxed, so that the future of a small gRPC query is small.
            (Target::Unary(method), Connect(format)) => {
                return Box::pin(connect::unary(calls, method, format, request, self.started)).await;
            }
            (Target::Watch, Grpc | GrpcWeb) => return Ok(Box::pin(grpc::watch(calls, request)).await),
            (Target::Watch, ConnectStream(format)) => {
                return Box::pin(connect::watch(calls, format, request)).await;
            }
            (Target::Health(handler) | Target::Reflection(handler), Grpc | GrpcWeb) => {
                let Ok(response) = handler(request).await;
                return Ok(response);
            }
            (Target::Unknown, _) => "",
            (Target::Unary(_), ConnectStream(_)) => " that streams; send application/json",
            (Target::Watch, Connect(_)) => {
                " that is unary; it streams, over gRPC, gRPC-Web or application/connect+json"
            }
            (Target::Health(_) | Target::Reflection(_), _) => " for JSON; use gRPC or gRPC-Web",
        };
        Err(Status::unimplemented(format!(
            "this server has no method {}{advice}",
            quoted(request.uri().path())
        )))
    }

    /// It looks at the headers alone, so a refused call's body is never read.
    fn admit(&self, target: &Target, request: &Request) -> Result<(), Error> {
        if self.protocol != Protocol::Grpc {
            self.routes.origins.check(request)?;
        }
        let writes = match target {
            Target::Health(_) => return Ok(()),
            Target::Unary(method) => method.writes(),
            Target::Watch | Target::Reflection(_) | Target::Unknown => false,
        };
        self.routes.access.check(request.headers(), writes)?;
        if self.is_past_bound { Err(Error::Overloaded) } else { Ok(()) }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.routes.in_flight.fetch_sub(1, Relaxed);
        self.routes.table[self.route].metrics.count(self.code, self.started.elapsed());
    }
}
