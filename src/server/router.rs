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
use super::exec::scheduler::Scheduler;
use super::metrics::MethodMetrics;
use super::protocol::connect::{self, Format};
use super::protocol::health_reflection::{Handler, Health, reflection};
use super::protocol::{Request, Response, deadline, grpc, gzip};
use crate::calls::Method;
use crate::error::{Error, quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Grpc,
    /// The call came as gRPC-Web, and `tonic_web` has already translated it to gRPC.
    GrpcWeb,
    Connect(Format),
    ConnectStream(Format),
}

enum EndpointKind {
    Unary(&'static Method),
    Watch,
    /// Probes carry no token, and must be answered under overload too.
    Health(Handler),
    Reflection(Handler),
    Unknown,
}

struct Endpoint {
    /// The request's whole path. If this ends in a slash, it matches every path that starts with it.
    path: &'static str,
    kind: EndpointKind,
    metrics: MethodMetrics,
}

/// The table of endpoints, and the state that all calls share.
pub struct Endpoints {
    pub scheduler: Scheduler,
    /// The endpoints are tried in order, and the last one matches any path.
    table: Vec<Endpoint>,
    access: Access,
    pub origins: Origins,
    pub in_flight: AtomicUsize,
    most_in_flight: usize,
}

/// The service that answers the calls of one protocol.
#[derive(Clone)]
pub struct Router(pub Arc<Endpoints>, pub Protocol);

impl Endpoints {
    pub fn new(
        scheduler: Scheduler,
        health: &Health,
        origins: Origins,
        settings: &Settings,
    ) -> io::Result<Self> {
        let [v1, v1alpha] = reflection()?;
        let unary = Method::served().map(|method| (method.path, method.name, EndpointKind::Unary(method)));
        let others = [
            ("/footpath.v1.SceneService/WatchScenes", "WatchScenes", EndpointKind::Watch),
            ("/grpc.health.v1.Health/", "health", EndpointKind::Health(health.handler())),
            ("/grpc.reflection.v1.ServerReflection/", "reflection", EndpointKind::Reflection(v1)),
            ("/grpc.reflection.v1alpha.ServerReflection/", "reflection", EndpointKind::Reflection(v1alpha)),
            ("/", "unknown", EndpointKind::Unknown),
        ];
        let endpoint = |(path, label, kind)| Endpoint {
            path,
            kind,
            metrics: scheduler.context.metrics.of_method(label),
        };
        let table = unary.chain(others).map(endpoint).collect();
        let access = settings.access.clone();
        Ok(Self {
            scheduler,
            table,
            access,
            origins,
            in_flight: 0.into(),
            most_in_flight: settings.max_calls,
        })
    }

    /// Returns whether no call is waiting for its answer, and no large answer is still being sent.
    pub fn is_idle(&self) -> bool {
        self.in_flight.load(Relaxed) == 0 && !self.scheduler.limits.answer_budget.is_in_use()
    }

    pub fn has_method(&self, path: &str) -> bool {
        !matches!(self.table[self.find(path)].kind, EndpointKind::Unknown)
    }

    fn find(&self, path: &str) -> usize {
        let takes = |endpoint: &Endpoint| {
            endpoint.path == path || (endpoint.path.ends_with('/') && path.starts_with(endpoint.path))
        };
        self.table.iter().position(takes).unwrap_or(self.table.len() - 1)
    }
}

/// One call, from its headers to its answer. It is counted when it is dropped, however that comes about.
struct InFlight {
    endpoints: Arc<Endpoints>,
    endpoint: usize,
    protocol: Protocol,
    started: Instant,
    /// Whether `max_calls` calls were already in flight when this one arrived.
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
        let (endpoints, path) = (Arc::clone(&self.0), request.uri().path());
        let endpoint = endpoints.find(path);
        let span = tracing::info_span!("call", method = path);
        let is_past_bound = endpoints.in_flight.fetch_add(1, Relaxed) >= endpoints.most_in_flight;
        // The clock is read here and not in the future, so that our deadline starts before tonic's own timer
        // does.
        let call = InFlight {
            endpoints,
            endpoint,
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
        let code = status.map_or(Code::Ok, Status::code);
        let error = status.map(Status::message);
        match code {
            Code::Internal => tracing::error!(?code, error, "failed"),
            _ => tracing::debug!(?code, error, elapsed = ?self.started.elapsed(), "answered"),
        }
        self.code = code;
        Ok(response)
    }

    async fn dispatch(&self, mut request: Request) -> Result<Response, Status> {
        use Protocol::{Connect, ConnectStream, Grpc, GrpcWeb};
        let scheduler = &self.endpoints.scheduler;
        let kind = &self.endpoints.table[self.endpoint].kind;
        self.admit(kind, &request)?;
        let encoding = match self.protocol {
            Grpc | GrpcWeb => "grpc-encoding",
            Connect(_) => gzip::OF_THE_BODY,
            ConnectStream(_) => "connect-content-encoding",
        };
        if matches!(kind, EndpointKind::Unary(_) | EndpointKind::Watch)
            && request.headers().contains_key(encoding)
        {
            let uploads = matches!(kind, EndpointKind::Unary(method) if method.uploads());
            let deadline = deadline::of_connect(request.headers(), self.started)?;
            let mut inflating = Box::pin(gzip::inflate(request, encoding, &scheduler.limits, uploads));
            request =
                deadline::within(deadline, inflating.as_mut()).await.ok_or(Error::DeadlineExceeded)??;
        }
        let advice = match (kind, self.protocol) {
            (EndpointKind::Unary(method), Grpc | GrpcWeb) => {
                let deadline = deadline::from_headers(request.headers(), self.started);
                return Ok(grpc::unary(scheduler, method, request, deadline).await);
            }
            // These are boxed, so that the future of a small gRPC query is small.
            (EndpointKind::Unary(method), Connect(format)) => {
                return Box::pin(connect::unary(scheduler, method, format, request, self.started)).await;
            }
            (EndpointKind::Watch, Grpc | GrpcWeb) => {
                return Ok(Box::pin(grpc::watch(scheduler, request)).await);
            }
            (EndpointKind::Watch, ConnectStream(format)) => {
                return Box::pin(connect::watch(scheduler, format, request)).await;
            }
            (EndpointKind::Health(handler) | EndpointKind::Reflection(handler), Grpc | GrpcWeb) => {
                let Ok(response) = handler(request).await;
                return Ok(response);
            }
            (EndpointKind::Reflection(handler), ConnectStream(Format::Proto)) => {
                return Box::pin(connect::stream_by_grpc(handler, request)).await;
            }
            (EndpointKind::Unknown, _) => "",
            (EndpointKind::Unary(_), ConnectStream(_)) => " that streams; send application/json",
            (EndpointKind::Watch, Connect(_)) => {
                " that is unary; it streams, over gRPC, gRPC-Web or application/connect+json"
            }
            (EndpointKind::Health(_) | EndpointKind::Reflection(_), _) => " for JSON; use gRPC or gRPC-Web",
        };
        Err(Status::unimplemented(format!(
            "this server has no method {}{advice}",
            quoted(request.uri().path())
        )))
    }

    /// Checks the origin, the token and the load. It reads only the headers, so a refused call's body is
    /// never read.
    fn admit(&self, kind: &EndpointKind, request: &Request) -> Result<(), Error> {
        if self.protocol != Protocol::Grpc {
            self.endpoints.origins.check(request)?;
        }
        let writes = match kind {
            EndpointKind::Health(_) => return Ok(()),
            EndpointKind::Unary(method) => method.writes(),
            EndpointKind::Watch | EndpointKind::Reflection(_) | EndpointKind::Unknown => false,
        };
        self.endpoints.access.check(request.headers(), writes)?;
        if self.is_past_bound { Err(Error::Overloaded) } else { Ok(()) }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.endpoints.in_flight.fetch_sub(1, Relaxed);
        self.endpoints.table[self.endpoint].metrics.count(self.code, self.started.elapsed());
    }
}
