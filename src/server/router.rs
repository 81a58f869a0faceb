//! Admits each HTTP/2 request or refuses it, sends it to its method, and counts how it ended.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Instant;

use tonic::codegen::{BoxFuture, Service};
use tonic::{Code, Status};
use tracing::Instrument;

use super::access::Access;
use super::calls::Calls;
use super::methods::{METHODS, Method};
use super::metrics::MethodMetrics;
use super::standard::{Handler, Health, Request, Response, reflection};
use super::{Settings, deadline, grpc};
use crate::error::{Error, quoted};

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
    pub in_flight: AtomicUsize,
    most_in_flight: usize,
}

#[derive(Clone)]
pub struct Router(pub Arc<Routes>);

impl Routes {
    pub fn new(calls: Calls, health: &Health, settings: &Settings) -> io::Result<Self> {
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
        Ok(Self { calls, table, access, in_flight: 0.into(), most_in_flight: settings.max_calls })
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
        let call = InFlight { routes, route, started: Instant::now(), is_past_bound, code: Code::Cancelled };
        Box::pin(call.respond(request).instrument(span))
    }
}

impl InFlight {
    async fn respond(mut self, request: Request) -> Result<Response, Infallible> {
        let (calls, target) = (&self.routes.calls, &self.routes.table[self.route].target);
        let response = match (self.admit(target, &request), target) {
            (Err(refusal), _) => Status::from(refusal).into_http(),
            (_, Target::Unary(method)) => {
                let deadline = deadline::from_headers(request.headers(), self.started);
                grpc::unary(calls, method, request, deadline).await
            }
            (_, Target::Watch) => Box::pin(grpc::watch(calls, request)).await,
            (_, Target::Health(handler) | Target::Reflection(handler)) => handler(request).await?,
            (_, Target::Unknown) => {
                Status::unimplemented(format!("this server has no method {}", quoted(request.uri().path())))
                    .into_http()
            }
        };
        let status = response.extensions().get::<Status>();
        let (code, error) = (status.map_or(Code::Ok, Status::code), status.map(Status::message));
        match code {
            Code::Internal => tracing::error!(?code, error, "failed"),
            _ => tracing::debug!(?code, error, elapsed = ?self.started.elapsed(), "answered"),
        }
        self.code = code;
        Ok(response)
    }

    /// It looks at the headers alone, so a refused call's body is never read.
    fn admit(&self, target: &Target, request: &Request) -> Result<(), Error> {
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
