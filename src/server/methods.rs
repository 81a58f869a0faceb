//! The table of unary RPCs. Each takes an encoded request and returns an encoded answer.

use std::sync::Arc;
use std::time::Duration;

use prost::Message;

use super::metrics::Metrics;
use super::protocol::json::Json;
use crate::error::Error;
use crate::field::Field;
use crate::navigator::{Journal, Navigator};
use crate::proto::{self, RouteRequest, answer};
use crate::query::Query;
use crate::watchdog::Watchdog;

/// A read gets this long on the async thread, and then starts again on a pool. The hop costs about
/// as much as a small query; a long one inline would delay every call on its thread.
const INLINE_TIME: Duration = Duration::from_micros(100);
/// A tick's batch is a handful of small queries, and starting it again would double its cost.
const INLINE_BATCH_TIME: Duration = Duration::from_micros(300);

/// The state that every method is given.
pub struct MethodContext {
    pub navigator: Arc<Navigator>,
    pub journal: Arc<dyn Journal>,
    pub metrics: Metrics,
}

/// What a method does, which decides its thread, its token and its size limit.
#[derive(Clone, Copy)]
pub enum MethodKind {
    /// The method changes nothing, and may run on the async thread for this long.
    Read(Duration),
    Delete,
    Rebuild,
    Put,
}

/// The body of a method. It decodes the request, calls the navigator and encodes the answer.
pub type Run = fn(&MethodContext, &[u8], &mut Watchdog) -> Result<Vec<u8>, Error>;

pub struct Method {
    pub path: &'static str,
    pub kind: MethodKind,
    pub run: Run,
    pub json: Json,
}

/// Declares a method, with the types of its request and its response. The short form is for a plain query.
macro_rules! method {
    ($path:literal, $kind:expr, $request:ident -> $response:ident, $run:expr) => {
        Method {
            path: concat!("/footpath.v1.", $path),
            kind: $kind,
            run: $run,
            json: Json::of::<proto::$request, proto::$response>(),
        }
    };
    ($path:literal, $request:ident -> $response:ident) => {
        method!($path, READ, $request -> $response, query::<proto::$request>)
    };
}

pub const READ: MethodKind = MethodKind::Read(INLINE_TIME);

pub static METHODS: [Method; 16] = [
    method!("NavigationService/Route", READ, RouteRequest -> RouteResponse, route),
    method!("NavigationService/NearestLegal", NearestLegalRequest -> NearestLegalResponse),
    method!("NavigationService/DropTarget", DropTargetRequest -> DropTargetResponse),
    method!("NavigationService/Raycast", RaycastRequest -> RaycastResponse),
    method!("NavigationService/MoveAlong", MoveAlongRequest -> MoveAlongResponse),
    method!("NavigationService/CheckPath", CheckPathRequest -> CheckPathResponse),
    method!("NavigationService/Flood", FloodRequest -> FloodResponse),
    method!("NavigationService/PickPoints", PickPointsRequest -> PickPointsResponse),
    method!("NavigationService/Steer", MethodKind::Read(INLINE_BATCH_TIME), SteerRequest -> SteerResponse, steer),
    method!("NavigationService/Batch", MethodKind::Read(INLINE_BATCH_TIME), BatchRequest -> BatchResponse, batch),
    method!("SceneService/GetGrid", GetGridRequest -> GetGridResponse),
    method!("SceneService/GetScene", READ, GetSceneRequest -> GetSceneResponse, |context, request, watchdog| {
        encoded(context.navigator.read_scene(&decoded(request)?, watchdog))
    }),
    method!("SceneService/ListScenes", READ, ListScenesRequest -> ListScenesResponse, |context, request, watchdog| {
        encoded(context.navigator.list(&decoded(request)?, watchdog))
    }),
    method!("SceneService/RebuildGrid", MethodKind::Rebuild, RebuildGridRequest -> RebuildGridResponse, rebuild),
    method!("SceneService/PutScene", MethodKind::Put, PutSceneRequest -> PutSceneResponse, put),
    method!("SceneService/DeleteScene", MethodKind::Delete, DeleteSceneRequest -> DeleteSceneResponse, delete),
];

impl Method {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn writes(&self) -> bool {
        !matches!(self.kind, MethodKind::Read(_))
    }

    /// Returns whether the request may hold a scene's geometry, and so has the larger size limit.
    pub fn uploads(&self) -> bool {
        matches!(self.kind, MethodKind::Rebuild | MethodKind::Put)
    }
}

fn route(context: &MethodContext, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    let route = context.navigator.query(&decoded::<RouteRequest>(request)?, watchdog)?;
    context.metrics.count_route(route.outcome());
    Ok(route.encode_to_vec())
}

fn steer(context: &MethodContext, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    let tick = context.navigator.answer_steer(&decoded(request)?, watchdog)?;
    context.metrics.count_steps(&tick.steps);
    Ok(tick.encode_to_vec())
}

fn batch(context: &MethodContext, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    let batch = context.navigator.answer_batch(&decoded(request)?, watchdog)?;
    context.metrics.batched_queries.inc_by(batch.answers.len() as u64);
    for answer in &batch.answers {
        match &answer.answer {
            Some(answer::Answer::Route(route)) => context.metrics.count_route(route.outcome()),
            Some(answer::Answer::Steer(tick)) => context.metrics.count_steps(&tick.steps),
            _ => {}
        }
    }
    Ok(batch.encode_to_vec())
}

fn rebuild(context: &MethodContext, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    encoded(context.navigator.rebuild(decoded(request)?, &*context.journal, watchdog))
}

fn put(context: &MethodContext, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    encoded(context.navigator.put(decoded(request)?, &*context.journal, watchdog))
}

fn delete(context: &MethodContext, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    encoded(context.navigator.delete(decoded(request)?, &*context.journal, watchdog))
}

fn query<Q>(context: &MethodContext, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error>
where
    Q: Query<Response: Message> + Message + Default,
{
    encoded(context.navigator.query(&decoded::<Q>(request)?, watchdog))
}

pub fn decoded<M: Message + Default>(bytes: &[u8]) -> Result<M, Error> {
    M::decode(bytes).map_err(|error| Field::top("request").invalid(error.to_string()).into())
}

fn encoded(response: Result<impl Message, Error>) -> Result<Vec<u8>, Error> {
    response.map(|message| message.encode_to_vec())
}
