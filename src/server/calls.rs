//! The RPCs, from an encoded request to an encoded answer, and which thread runs each.

use std::io;
use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use prost::Message;

use super::census::Census;
use super::intake::Intake;
use super::pool::{Pool, guarded};
use super::turns::Turns;
use crate::error::Error;
use crate::field::Field;
use crate::meter::Meter;
use crate::navigator::Navigator;
use crate::proto::{CheckPathRequest, DropTargetRequest, GetGridRequest, MoveAlongRequest};
use crate::proto::{NearestLegalRequest, RaycastRequest, RouteRequest};
use crate::query::Query;

/// A read gets this long on the async thread, and then starts again on the pool. The hop costs about
/// as much as a small query; a long one inline would delay every call on its thread.
const INLINE_TIME: Duration = Duration::from_micros(100);
/// A tick's batch is a handful of small queries, and starting it again would double its cost.
const INLINE_BATCH_TIME: Duration = Duration::from_micros(300);
/// A larger request would take longer than that to decode.
const INLINE_BYTES: usize = 16 << 10;

/// Calls that may be queued or running on each pool.
const READ_PLACES: usize = 4096;
const WRITE_PLACES: usize = 1024;
/// A search cannot be paused, so spare threads let the system fit short ones in beside long ones.
const READ_THREADS_PER_CORE: usize = 4;
/// The requests in hand may total as much as so many of the largest size.
const LARGEST_QUERIES_HELD: usize = 256;
const LARGEST_UPLOADS_HELD: usize = 8;
/// Even on a small machine, a long compile or two must leave a thread for other scenes.
const FEWEST_WRITE_THREADS: usize = 4;

/// A message may hold one item for every so many bytes of its size limit. A point takes twenty.
const BYTES_PER_ITEM: usize = 16;

#[derive(Clone, Copy)]
enum Kind {
    /// With how long it may run on the async thread.
    Read(Duration),
    Delete,
    Rebuild,
    Put,
}

/// From an encoded request to an encoded response.
type Run = fn(&Navigator, &[u8], &mut Meter) -> Result<Vec<u8>, Error>;

pub struct Method {
    pub path: &'static str,
    kind: Kind,
    run: Run,
}

static METHODS: [Method; 13] = [
    Method::read("/footpath.v1.NavigationService/Route", query::<RouteRequest>),
    Method::read("/footpath.v1.NavigationService/NearestLegal", query::<NearestLegalRequest>),
    Method::read("/footpath.v1.NavigationService/DropTarget", query::<DropTargetRequest>),
    Method::read("/footpath.v1.NavigationService/Raycast", query::<RaycastRequest>),
    Method::read("/footpath.v1.NavigationService/MoveAlong", query::<MoveAlongRequest>),
    Method::read("/footpath.v1.NavigationService/CheckPath", query::<CheckPathRequest>),
    Method {
        path: "/footpath.v1.NavigationService/Batch",
        kind: Kind::Read(INLINE_BATCH_TIME),
        run: |navigator, request, meter| encoded(navigator.answer_batch(&decoded(request)?, meter)),
    },
    Method::read("/footpath.v1.SceneService/GetGrid", query::<GetGridRequest>),
    Method::read("/footpath.v1.SceneService/GetScene", |navigator, request, meter| {
        encoded(navigator.read_scene(&decoded(request)?, meter))
    }),
    Method::read("/footpath.v1.SceneService/ListScenes", |navigator, request, meter| {
        encoded(navigator.list(&decoded(request)?, meter))
    }),
    Method {
        path: "/footpath.v1.SceneService/RebuildGrid",
        kind: Kind::Rebuild,
        run: |navigator, request, meter| encoded(navigator.rebuild(decoded(request)?, meter)),
    },
    Method {
        path: "/footpath.v1.SceneService/PutScene",
        kind: Kind::Put,
        run: |navigator, request, meter| encoded(navigator.put(decoded(request)?, meter)),
    },
    Method {
        path: "/footpath.v1.SceneService/DeleteScene",
        kind: Kind::Delete,
        run: |navigator, request, meter| encoded(navigator.delete(decoded(request)?, meter)),
    },
];

impl Method {
    const fn read(path: &'static str, run: Run) -> Self {
        Self { path, kind: Kind::Read(INLINE_TIME), run }
    }

    pub fn at(path: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.path == path)
    }

    fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

fn query<Q>(navigator: &Navigator, request: &[u8], meter: &mut Meter) -> Result<Vec<u8>, Error>
where
    Q: Query<Response: Message> + Message + Default,
{
    encoded(navigator.query(&decoded::<Q>(request)?, meter))
}

fn decoded<M: Message + Default>(bytes: &[u8]) -> Result<M, Error> {
    M::decode(bytes).map_err(|error| Field::top("request").invalid(error.to_string()).into())
}

fn encoded(response: Result<impl Message, Error>) -> Result<Vec<u8>, Error> {
    response.map(|message| message.encode_to_vec())
}

pub struct Calls {
    navigator: Arc<Navigator>,
    census: Arc<Census>,
    /// Writes have threads of their own, so that no query queues behind a compile.
    reads: Pool,
    writes: Pool,
    turns: Turns,
    queries: Arc<Intake>,
    uploads: Arc<Intake>,
}

impl Calls {
    pub fn new(navigator: Arc<Navigator>) -> io::Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Self {
            census: Arc::new(Census::new().map_err(io::Error::other)?),
            reads: Pool::new("read", cores * READ_THREADS_PER_CORE, READ_PLACES)?,
            writes: Pool::new("write", cores.max(FEWEST_WRITE_THREADS), WRITE_PLACES)?,
            turns: Turns::new(),
            queries: Intake::new(navigator.limits.max_query_bytes.saturating_mul(LARGEST_QUERIES_HELD)),
            uploads: Intake::new(navigator.limits.max_scene_bytes.saturating_mul(LARGEST_UPLOADS_HELD)),
            navigator,
        })
    }

    pub fn intake(&self, method: &Method) -> &Arc<Intake> {
        if matches!(method.kind, Kind::Rebuild | Kind::Put) { &self.uploads } else { &self.queries }
    }

    /// The size limit of the method's request, and the name of that setting.
    pub fn size_limit(&self, method: &Method) -> (usize, &'static str) {
        match method.kind {
            Kind::Rebuild | Kind::Put => (self.navigator.limits.max_scene_bytes, "max_scene_bytes"),
            Kind::Read(_) | Kind::Delete => (self.navigator.limits.max_query_bytes, "max_query_bytes"),
        }
    }

    pub async fn run(
        &self,
        method: &'static Method,
        request: Bytes,
        deadline: Option<Instant>,
    ) -> Result<Vec<u8>, Error> {
        if let Kind::Read(inline_time) = method.kind
            && request.len() <= INLINE_BYTES
        {
            let now = Instant::now();
            if deadline.is_some_and(|deadline| deadline <= now) {
                return Err(Error::DeadlineExceeded);
            }
            let mut meter =
                Meter { deadline: Some(now + inline_time), must_not_block: true, ..Meter::unlimited() };
            match guarded(|| (method.run)(&self.navigator, &request, &mut meter)) {
                Err(Error::DeadlineExceeded) => {}
                answer => return answer,
            }
        }
        let pool = if matches!(method.kind, Kind::Read(_)) { &self.reads } else { &self.writes };
        let place = pool.place()?;
        let turn = match method.kind {
            Kind::Read(_) => None,
            Kind::Delete | Kind::Rebuild => Some(self.turns.wait(&request, 1).await),
            Kind::Put => Some(self.turns.wait(&request, 2).await),
        };
        let (navigator, census) = (Arc::clone(&self.navigator), Arc::clone(&self.census));
        let (most_bytes, setting) = self.size_limit(method);
        pool.run(place, deadline, move |meter| {
            let _turn = turn;
            let most_items = (most_bytes / BYTES_PER_ITEM).max(INLINE_BYTES);
            if census.exceeds(method.name(), &request, most_items) {
                let setting = format!("one for every {BYTES_PER_ITEM} of {setting}");
                let amount = "its count of shapes, points, rows and other items";
                return Err(Field::top("request").past_limit(amount, most_items, &setting).into());
            }
            (method.run)(&navigator, &request, meter)
        })
        .await
    }
}
