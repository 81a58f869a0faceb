//! The RPCs, each from an encoded request to an encoded answer.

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

/// What the methods work on.
pub struct Served {
    pub navigator: Arc<Navigator>,
    pub journal: Arc<dyn Journal>,
    pub metrics: Metrics,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// With how long it may run on the async thread.
    Read(Duration),
    Delete,
    Rebuild,
    Put,
}

pub type Run = fn(&Served, &[u8], &mut Watchdog) -> Result<Vec<u8>, Error>;

pub struct Method {
    pub path: &'static str,
    pub kind: Kind,
    pub run: Run,
    pub json: Json,
}

/// A method of a service, with the types of its request and its response.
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

pub const READ: Kind = Kind::Read(INLINE_TIME);

pub static METHODS: [Method; 13] = [
    method!("NavigationService/Route", READ, RouteRequest -> RouteResponse, route),
    method!("NavigationService/NearestLegal", NearestLegalRequest -> NearestLegalResponse),
    method!("NavigationService/DropTarget", DropTargetRequest -> DropTargetResponse),
    method!("NavigationService/Raycast", RaycastRequest -> RaycastResponse),
    method!("NavigationService/MoveAlong", MoveAlongRequest -> MoveAlongResponse),
    method!("NavigationService/CheckPath", CheckPathRequest -> CheckPathResponse),
    method!("NavigationService/Batch", Kind::Read(INLINE_BATCH_TIME), BatchRequest -> BatchResponse, batch),
    method!("SceneService/GetGrid", GetGridRequest -> GetGridResponse),
    method!("SceneService/GetScene", READ, GetSceneRequest -> GetSceneResponse, |served, request, watchdog| {
        encoded(served.navigator.read_scene(&decoded(request)?, watchdog))
    }),
    method!("SceneService/ListScenes", READ, ListScenesRequest -> ListScenesResponse, |served, request, watchdog| {
        encoded(served.navigator.list(&decoded(request)?, watchdog))
    }),
    method!("SceneService/RebuildGrid", Kind::Rebuild, RebuildGridRequest -> RebuildGridResponse, rebuild),
    method!("SceneService/PutScene", Kind::Put, PutSceneRequest -> PutSceneResponse, put),
    method!("SceneService/DeleteScene", Kind::Delete, DeleteSceneRequest -> DeleteSceneResponse, delete),
];

impl Method {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn writes(&self) -> bool {
        !matches!(self.kind, Kind::Read(_))
    }

    /// Whether its request may hold a scene's geometry.
    pub fn uploads(&self) -> bool {
        matches!(self.kind, Kind::Rebuild | Kind::Put)
    }
}

fn route(served: &Served, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    let route = served.navigator.query(&decoded::<RouteRequest>(request)?, watchdog)?;
    served.metrics.count_route(route.outcome());
    Ok(route.encode_to_vec())
}

fn batch(served: &Served, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    let batch = served.navigator.answer_batch(&decoded(request)?, watchdog)?;
    served.metrics.batched_queries.inc_by(batch.answers.len() as u64);
    for answer in &batch.answers {
        if let Some(answer::Answer::Route(route)) = &answer.answer {
            served.metrics.count_route(route.outcome());
        }
    }
    Ok(batch.encode_to_vec())
}

fn rebuild(served: &Served, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    encoded(served.navigator.rebuild(decoded(request)?, &*served.journal, watchdog))
}

fn put(served: &Served, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    encoded(served.navigator.put(decoded(request)?, &*served.journal, watchdog))
}

fn delete(served: &Served, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error> {
    encoded(served.navigator.delete(decoded(request)?, &*served.journal, watchdog))
}

fn query<Q>(served: &Served, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error>
where
    Q: Query<Response: Message> + Message + Default,
{
    encoded(served.navigator.query(&decoded::<Q>(request)?, watchdog))
}

pub fn decoded<M: Message + Default>(bytes: &[u8]) -> Result<M, Error> {
    M::decode(bytes).map_err(|error| Field::top("request").invalid(error.to_string()).into())
}

fn encoded(response: Result<impl Message, Error>) -> Result<Vec<u8>, Error> {
    response.map(|message| message.encode_to_vec())
}
