//! The table of unary calls. Each takes an encoded request and returns an encoded answer.

use prost::Message;

use super::{Json, decoded};
use crate::error::Error;
use crate::navigator::{Journal, Navigator};
use crate::proto::{self, BatchResponse, RouteRequest, RouteResponse, SteerResponse};
use crate::query::Query;
use crate::watchdog::Watchdog;

/// The state that every method is given.
pub struct Context<'a> {
    pub navigator: &'a Navigator,
    pub journal: &'a dyn Journal,
    pub observer: &'a dyn Observer,
}

/// Sees the answers that the server has metrics for, before they are encoded.
pub trait Observer {
    fn route(&self, _: &RouteResponse) {}
    fn steer(&self, _: &SteerResponse) {}
    fn batch(&self, _: &BatchResponse) {}
}

impl Observer for () {}

/// What a method does, which on the server decides its thread, its token and its size limit.
#[derive(Clone, Copy)]
pub enum MethodKind {
    Read,
    /// It is a read for a whole tick of a match.
    Tick,
    Delete,
    Rebuild,
    Put,
}

/// The body of a method. It decodes the request, calls the navigator and encodes the answer.
pub type Run = fn(&Context, &[u8], &mut Watchdog) -> Result<Vec<u8>, Error>;

#[cfg_attr(not(feature = "server"), expect(dead_code))]
pub struct Method {
    pub name: &'static str,
    /// This is its path on a server. It is empty if only a navigator in process takes the call.
    pub path: &'static str,
    pub kind: MethodKind,
    pub run: Run,
    pub json: Json,
}

/// Declares a method, with the types of its request and its response. The short form is for a plain query.
macro_rules! method {
    ($service:ident / $name:ident, $kind:ident, $request:ident -> $response:ident, $run:expr) => {
        Method {
            name: stringify!($name),
            path: concat!("/footpath.v1.", stringify!($service), "/", stringify!($name)),
            kind: MethodKind::$kind,
            run: $run,
            json: Json::of::<proto::$request, proto::$response>(),
        }
    };
    ($service:ident / $name:ident, $request:ident -> $response:ident) => {
        method!($service / $name, Read, $request -> $response, query::<proto::$request>)
    };
}

pub const METHODS: &[Method] = &[
    method!(NavigationService / Route, Read, RouteRequest -> RouteResponse, |context, request, watchdog| {
        let route = context.navigator.query(&decoded::<RouteRequest>(request)?, watchdog);
        encoded(route.inspect(|route| context.observer.route(route)))
    }),
    method!(NavigationService / NearestLegal, NearestLegalRequest -> NearestLegalResponse),
    method!(NavigationService / DropTarget, DropTargetRequest -> DropTargetResponse),
    method!(NavigationService / Raycast, RaycastRequest -> RaycastResponse),
    method!(NavigationService / MoveAlong, MoveAlongRequest -> MoveAlongResponse),
    method!(NavigationService / CheckPath, CheckPathRequest -> CheckPathResponse),
    method!(NavigationService / Flood, FloodRequest -> FloodResponse),
    method!(NavigationService / PickPoints, PickPointsRequest -> PickPointsResponse),
    method!(NavigationService / Steer, Tick, SteerRequest -> SteerResponse, |context, request, watchdog| {
        let tick = context.navigator.answer_steer(&decoded(request)?, watchdog);
        encoded(tick.inspect(|tick| context.observer.steer(tick)))
    }),
    method!(NavigationService / Batch, Tick, BatchRequest -> BatchResponse, |context, request, watchdog| {
        let batch = context.navigator.answer_batch(&decoded(request)?, watchdog);
        encoded(batch.inspect(|batch| context.observer.batch(batch)))
    }),
    method!(SceneService / GetGrid, GetGridRequest -> GetGridResponse),
    method!(SceneService / GetScene, Read, GetSceneRequest -> GetSceneResponse, |context, request, watchdog| {
        encoded(context.navigator.read_scene(&decoded(request)?, watchdog))
    }),
    method!(SceneService / ListScenes, Read, ListScenesRequest -> ListScenesResponse, |context, request, watchdog| {
        encoded(context.navigator.list(&decoded(request)?, context.journal, watchdog))
    }),
    method!(SceneService / RebuildGrid, Rebuild, RebuildGridRequest -> RebuildGridResponse, |context, request, watchdog| {
        encoded(context.navigator.rebuild(decoded(request)?, context.journal, watchdog))
    }),
    method!(SceneService / PutScene, Put, PutSceneRequest -> PutSceneResponse, |context, request, watchdog| {
        encoded(context.navigator.put(decoded(request)?, context.journal, watchdog))
    }),
    method!(SceneService / DeleteScene, Delete, DeleteSceneRequest -> DeleteSceneResponse, |context, request, watchdog| {
        encoded(context.navigator.delete(decoded(request)?, context.journal, watchdog))
    }),
    Method {
        name: "MirrorScene",
        path: "",
        kind: MethodKind::Put,
        run: |context, request, _| encoded(context.navigator.mirror_scene(decoded(request)?)),
        json: Json::of::<proto::GetSceneResponse, proto::PutSceneResponse>(),
    },
];

#[cfg(feature = "server")]
impl Method {
    /// Lists the methods that a server takes.
    pub fn served() -> impl Iterator<Item = &'static Self> {
        METHODS.iter().filter(|method| !method.path.is_empty())
    }

    pub fn writes(&self) -> bool {
        !matches!(self.kind, MethodKind::Read | MethodKind::Tick)
    }

    /// Returns whether the request may hold a scene's geometry, and so has the larger size limit.
    pub fn uploads(&self) -> bool {
        matches!(self.kind, MethodKind::Rebuild | MethodKind::Put)
    }
}

fn query<Q>(context: &Context, request: &[u8], watchdog: &mut Watchdog) -> Result<Vec<u8>, Error>
where
    Q: Query<Response: Message> + Message + Default,
{
    encoded(context.navigator.query(&decoded::<Q>(request)?, watchdog))
}

fn encoded(response: Result<impl Message, Error>) -> Result<Vec<u8>, Error> {
    response.map(|message| message.encode_to_vec())
}
