//! The RPCs, from an encoded request to an encoded answer, and which thread runs each.

use std::io;
use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use prost::Message;

use super::census::Census;
use super::pool::{Pool, guarded};
use crate::error::Error;
use crate::field::Field;
use crate::meter::Meter;
use crate::navigator::Navigator;
use crate::proto::{DropTargetRequest, GetGridRequest, NearestLegalRequest, RouteRequest};
use crate::query::Query;

/// A read gets this long on the async thread, and then starts again on the pool. The hop costs about
/// as much as a small query; a long one inline would delay every call on its thread.
const INLINE_TIME: Duration = Duration::from_micros(100);
/// A larger request would take longer than that to decode.
const INLINE_BYTES: usize = 16 << 10;

/// A job takes one place in its queue, and one more for each of these that its request holds.
const BYTES_PER_PLACE: usize = 256 << 10;
const READ_PLACES: usize = 4096;
const WRITE_PLACES: usize = 2048;
/// A write to a busy scene holds a thread while it waits, so even a small machine has a few.
const FEWEST_WRITE_THREADS: usize = 4;

/// A message may hold one item for every so many bytes of its size limit. A point takes twenty.
const BYTES_PER_ITEM: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Read,
    Write,
    /// A write that carries geometry.
    Upload,
}

/// From an encoded request to an encoded response.
type Run = fn(&Navigator, &[u8], &mut Meter) -> Result<Vec<u8>, Error>;

pub struct Method {
    pub path: &'static str,
    kind: Kind,
    run: Run,
}

static METHODS: [Method; 9] = [
    Method::read("/footpath.v1.NavigationService/Route", query::<RouteRequest>),
    Method::read("/footpath.v1.NavigationService/NearestLegal", query::<NearestLegalRequest>),
    Method::read("/footpath.v1.NavigationService/DropTarget", query::<DropTargetRequest>),
    Method::read("/footpath.v1.SceneService/GetGrid", query::<GetGridRequest>),
    Method::read("/footpath.v1.SceneService/GetScene", |navigator, request, meter| {
        encoded(navigator.read_scene(&decoded(request)?, meter))
    }),
    Method::read("/footpath.v1.SceneService/ListScenes", |navigator, request, meter| {
        encoded(navigator.list(&decoded(request)?, meter))
    }),
    Method {
        path: "/footpath.v1.SceneService/RebuildGrid",
        kind: Kind::Upload,
        run: |navigator, request, meter| encoded(navigator.rebuild(decoded(request)?, meter)),
    },
    Method {
        path: "/footpath.v1.SceneService/PutScene",
        kind: Kind::Upload,
        run: |navigator, request, meter| encoded(navigator.put(decoded(request)?, meter)),
    },
    Method {
        path: "/footpath.v1.SceneService/DeleteScene",
        kind: Kind::Write,
        run: |navigator, request, meter| encoded(navigator.delete(decoded(request)?, meter)),
    },
];

impl Method {
    const fn read(path: &'static str, run: Run) -> Self {
        Self { path, kind: Kind::Read, run }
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
}

impl Calls {
    pub fn new(navigator: Arc<Navigator>) -> io::Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        // The largest write that the limits allow must fit, however they are set.
        let places = |usual: usize, largest: usize| usual.max(2 * (1 + largest / BYTES_PER_PLACE));
        Ok(Self {
            census: Arc::new(Census::new().map_err(io::Error::other)?),
            reads: Pool::new("read", cores, places(READ_PLACES, navigator.limits.max_query_bytes))?,
            writes: Pool::new(
                "write",
                cores.max(FEWEST_WRITE_THREADS),
                places(WRITE_PLACES, navigator.limits.max_scene_bytes),
            )?,
            navigator,
        })
    }

    /// The size limit of the method's request, and the name of that setting.
    pub fn size_limit(&self, method: &Method) -> (usize, &'static str) {
        match method.kind {
            Kind::Upload => (self.navigator.limits.max_scene_bytes, "max_scene_bytes"),
            Kind::Read | Kind::Write => (self.navigator.limits.max_query_bytes, "max_query_bytes"),
        }
    }

    pub async fn run(
        &self,
        method: &'static Method,
        request: Bytes,
        deadline: Option<Instant>,
    ) -> Result<Vec<u8>, Error> {
        if method.kind == Kind::Read && request.len() <= INLINE_BYTES {
            let now = Instant::now();
            if deadline.is_some_and(|deadline| deadline <= now) {
                return Err(Error::DeadlineExceeded);
            }
            let mut meter =
                Meter { deadline: Some(now + INLINE_TIME), must_not_block: true, ..Meter::unlimited() };
            match guarded(|| (method.run)(&self.navigator, &request, &mut meter)) {
                Err(Error::DeadlineExceeded) => {}
                answer => return answer,
            }
        }
        let pool = if method.kind == Kind::Read { &self.reads } else { &self.writes };
        let (navigator, census) = (Arc::clone(&self.navigator), Arc::clone(&self.census));
        let (most_bytes, setting) = self.size_limit(method);
        pool.run(1 + (request.len() / BYTES_PER_PLACE) as u32, deadline, move |meter| {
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
