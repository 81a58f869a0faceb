//! The RPCs, each from an encoded request to an encoded answer.

use std::sync::Arc;
use std::time::Duration;

use prost::Message;

use super::metrics::Metrics;
use crate::error::Error;
use crate::field::Field;
use crate::meter::Meter;
use crate::navigator::{Journal, Navigator};
use crate::proto::{CheckPathRequest, DropTargetRequest, GetGridRequest, MoveAlongRequest};
use crate::proto::{NearestLegalRequest, RaycastRequest, RouteRequest, answer};
use crate::query::Query;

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

type Run = fn(&Served, &[u8], &mut Meter) -> Result<Vec<u8>, Error>;

pub struct Method {
    pub path: &'static str,
    pub kind: Kind,
    pub run: Run,
}

pub static METHODS: [Method; 13] = [
    Method::read("/footpath.v1.NavigationService/Route", route),
    Method::read("/footpath.v1.NavigationService/NearestLegal", query::<NearestLegalRequest>),
    Method::read("/footpath.v1.NavigationService/DropTarget", query::<DropTargetRequest>),
    Method::read("/footpath.v1.NavigationService/Raycast", query::<RaycastRequest>),
    Method::read("/footpath.v1.NavigationService/MoveAlong", query::<MoveAlongRequest>),
    Method::read("/footpath.v1.NavigationService/CheckPath", query::<CheckPathRequest>),
    Method { path: "/footpath.v1.NavigationService/Batch", kind: Kind::Read(INLINE_BATCH_TIME), run: batch },
    Method::read("/footpath.v1.SceneService/GetGrid", query::<GetGridRequest>),
    Method::read("/footpath.v1.SceneService/GetScene", |served, request, meter| {
        encoded(served.navigator.read_scene(&decoded(request)?, meter))
    }),
    Method::read("/footpath.v1.SceneService/ListScenes", |served, request, meter| {
        encoded(served.navigator.list(&decoded(request)?, meter))
    }),
    Method {
        path: "/footpath.v1.SceneService/RebuildGrid",
        kind: Kind::Rebuild,
        run: |served, request, meter| {
            encoded(served.navigator.rebuild(decoded(request)?, &*served.journal, meter))
        },
    },
    Method {
        path: "/footpath.v1.SceneService/PutScene",
        kind: Kind::Put,
        run: |served, request, meter| {
            encoded(served.navigator.put(decoded(request)?, &*served.journal, meter))
        },
    },
    Method {
        path: "/footpath.v1.SceneService/DeleteScene",
        kind: Kind::Delete,
        run: |served, request, meter| {
            encoded(served.navigator.delete(decoded(request)?, &*served.journal, meter))
        },
    },
];

impl Method {
    pub const fn read(path: &'static str, run: Run) -> Self {
        Self { path, kind: Kind::Read(INLINE_TIME), run }
    }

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

fn route(served: &Served, request: &[u8], meter: &mut Meter) -> Result<Vec<u8>, Error> {
    let route = served.navigator.query(&decoded::<RouteRequest>(request)?, meter)?;
    served.metrics.count_route(route.outcome());
    Ok(route.encode_to_vec())
}

fn batch(served: &Served, request: &[u8], meter: &mut Meter) -> Result<Vec<u8>, Error> {
    let batch = served.navigator.answer_batch(&decoded(request)?, meter)?;
    served.metrics.batched_queries.inc_by(batch.answers.len() as u64);
    for answer in &batch.answers {
        if let Some(answer::Answer::Route(route)) = &answer.answer {
            served.metrics.count_route(route.outcome());
        }
    }
    Ok(batch.encode_to_vec())
}

fn query<Q>(served: &Served, request: &[u8], meter: &mut Meter) -> Result<Vec<u8>, Error>
where
    Q: Query<Response: Message> + Message + Default,
{
    encoded(served.navigator.query(&decoded::<Q>(request)?, meter))
}

pub fn decoded<M: Message + Default>(bytes: &[u8]) -> Result<M, Error> {
    M::decode(bytes).map_err(|error| Field::top("request").invalid(error.to_string()).into())
}

fn encoded(response: Result<impl Message, Error>) -> Result<Vec<u8>, Error> {
    response.map(|message| message.encode_to_vec())
}
