//! Which thread runs each call, and what it waits for.
//!
//! A read is tried on the async thread, for microseconds. Then it runs to its end in the long lane, if that
//! has a free thread. If not, it gets two milliseconds in the brief lane before it queues for the long one.
//! So a query waits behind long work only if it is long itself, or if its own caller floods the server.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::Semaphore;

use super::fair_queue::{Caller, Gate};
use super::pool::{Pool, Priority};
use super::write_order::Turns;
use crate::error::Error;
use crate::panics::guarded;
use crate::server::Settings;
use crate::server::admission::byte_budget::{Holding, Intake};
use crate::server::admission::item_limit::{BYTES_PER_ITEM, Census, too_many_items};
use crate::server::changes::Changes;
use crate::server::methods::{Kind, Method, Served};
use crate::watchdog::Watchdog;

/// A larger request would take longer to decode than a read may run on the async thread.
const INLINE_BYTES: usize = 16 << 10;
const BRIEF_TIME: Duration = Duration::from_millis(2);
/// Brief work drains that much faster, so its queue is so many times the long one.
const BRIEF_QUEUE_FACTOR: usize = 8;
/// A search cannot be paused, so spare threads let the system fit shorter ones in beside the longest.
const LONG_THREADS_PER_CORE: usize = 4;
/// Even on a small machine, a long compile or two must leave a thread for other scenes.
const FEWEST_WRITE_THREADS: usize = 4;

/// The requests and answers in hand may total as much as so many of the largest size.
const LARGEST_QUERIES_HELD: usize = 256;
const LARGEST_SCENES_HELD: usize = 8;

const REVISION_WAIT: Duration = Duration::from_secs(5);

/// A call whose request has arrived.
#[derive(Clone)]
pub struct Job {
    pub method: &'static Method,
    pub request: Bytes,
    pub is_request_json: bool,
    pub is_answer_json: bool,
    pub caller: Caller,
    pub deadline: Option<Instant>,
}

impl Job {
    /// `items` is as from [`Calls::item_limit`].
    fn run(
        &self,
        served: &Served,
        census: &Census,
        items: (usize, &str),
        watchdog: &mut Watchdog,
    ) -> Result<Vec<u8>, Error> {
        let from_json =
            self.is_request_json.then(|| self.method.json.read(&self.request, items)).transpose()?;
        let request = from_json.as_deref().unwrap_or(&self.request);
        if census.exceeds(self.method.path, request, items.0) {
            return Err(too_many_items(items.0, items.1));
        }
        let answer = (self.method.run)(served, request, watchdog)?;
        if self.is_answer_json && answer.len() > INLINE_BYTES && !self.method.writes() {
            watchdog.before_blocking()?;
        }
        Ok(if self.is_answer_json { (self.method.json.write)(&answer) } else { answer })
    }
}

struct Lane {
    gate: Arc<Gate>,
    pool: Pool,
}

pub struct Calls {
    pub served: Arc<Served>,
    pub changes: Arc<Changes>,
    census: Arc<Census>,
    brief: Lane,
    long: Lane,
    /// Writes have threads of their own, so that no query queues behind a compile.
    writes: Pool,
    /// One for each write that may be waiting or running.
    write_places: Arc<Semaphore>,
    most_writes: usize,
    turns: Turns,
    queries: Arc<Intake>,
    uploads: Arc<Intake>,
    answers: Arc<Intake>,
}

impl Calls {
    pub fn new(served: Served, settings: &Settings) -> io::Result<Self> {
        let (cores, queue, limits) = (settings.threads, settings.max_queue(), &served.navigator.limits);
        let lane = |name, threads, each_caller, queue, priority| {
            io::Result::Ok(Lane {
                gate: Gate::new(threads, each_caller, queue),
                pool: Pool::new(name, threads, priority)?,
            })
        };
        // Trying long work briefly is a waste, so that lane may take only half of the cores.
        let (brief_threads, long_threads) = (cores.div_ceil(2), cores * LONG_THREADS_PER_CORE);
        Ok(Self {
            changes: Changes::of(&served.navigator),
            census: Arc::new(Census::new().map_err(io::Error::other)?),
            brief: lane(
                "brief",
                brief_threads,
                brief_threads,
                queue.saturating_mul(BRIEF_QUEUE_FACTOR),
                Priority::Usual,
            )?,
            long: lane("long", long_threads, long_threads / 2, queue, Priority::Low)?,
            writes: Pool::new("write", cores.max(FEWEST_WRITE_THREADS), Priority::Low)?,
            write_places: Arc::new(Semaphore::new(settings.max_writes)),
            most_writes: settings.max_writes,
            turns: Turns::new(),
            queries: Intake::new(limits.max_query_bytes.saturating_mul(LARGEST_QUERIES_HELD)),
            uploads: Intake::new(limits.max_scene_bytes.saturating_mul(LARGEST_SCENES_HELD)),
            answers: Intake::new(limits.max_scene_bytes.max(64 << 20).saturating_mul(LARGEST_SCENES_HELD)),
            served: Arc::new(served),
        })
    }

    pub fn intake(&self, uploads: bool) -> &Arc<Intake> {
        if uploads { &self.uploads } else { &self.queries }
    }

    /// The size limit of a request, and the name of that setting.
    pub fn size_limit(&self, uploads: bool) -> (usize, &'static str) {
        let limits = &self.served.navigator.limits;
        if uploads {
            (limits.max_scene_bytes, "max_scene_bytes")
        } else {
            (limits.max_query_bytes, "max_query_bytes")
        }
    }

    /// The most strings and messages in a request, and the name of the setting that it follows from.
    pub fn item_limit(&self, uploads: bool) -> (usize, &'static str) {
        let (most_bytes, setting) = self.size_limit(uploads);
        ((most_bytes / BYTES_PER_ITEM).max(INLINE_BYTES), setting)
    }

    /// The calls that are waiting or running in each lane.
    pub fn queue_lengths(&self) -> [(&'static str, usize); 3] {
        let writes = self.most_writes - self.write_places.available_permits();
        [("brief", self.brief.gate.load()), ("long", self.long.gate.load()), ("write", writes)]
    }

    /// The answer, and what counts it against the bound on memory until that is dropped.
    pub async fn answer(&self, job: Job) -> Result<(Vec<u8>, Option<Arc<Holding>>), Error> {
        let answer = self.run(&job).await?;
        // A write has happened by now, and its caller must hear so.
        let holding = if job.method.writes() { None } else { self.answers.hold(answer.len())? };
        Ok((answer, holding))
    }

    async fn run(&self, job: &Job) -> Result<Vec<u8>, Error> {
        let Kind::Read(inline_time) = job.method.kind else { return Box::pin(self.write(job.clone())).await };
        let mut give_up_at = None;
        loop {
            // The rare paths are boxed, so that the future of a small query is small.
            let answer = match self.read_inline(job, inline_time) {
                Some(answer) => answer,
                None => Box::pin(self.read_on_a_lane(job)).await,
            };
            let Err(Error::RevisionNotReached { scene, wanted, .. }) = &answer else { return answer };
            let until = *give_up_at.get_or_insert_with(|| Instant::now() + REVISION_WAIT);
            if Instant::now() >= until {
                return answer;
            }
            Box::pin(self.changes.wait_for_revision(scene, *wanted, until)).await?;
        }
    }

    /// `None` if it needs longer.
    fn read_inline(&self, job: &Job, time: Duration) -> Option<Result<Vec<u8>, Error>> {
        let now = Instant::now();
        if job.deadline.is_some_and(|deadline| deadline <= now) {
            return Some(Err(Error::DeadlineExceeded));
        }
        let mut watchdog =
            Watchdog { deadline: Some(now + time), must_not_block: true, ..Watchdog::unlimited() };
        (job.request.len() <= INLINE_BYTES)
            .then(|| guarded(|| job.run(&self.served, &self.census, self.item_limit(false), &mut watchdog)))
            .filter(|answer| !matches!(answer, Err(Error::DeadlineExceeded)))
    }

    async fn read_on_a_lane(&self, job: &Job) -> Result<Vec<u8>, Error> {
        if let Some(pass) = self.long.gate.try_enter(job.caller) {
            return self.long.pool.run(pass, job.deadline, self.work(job)).await;
        }
        // A flood must not fill the brief queue too, and its refusals must be quick.
        let pass = match self.long.gate.is_crowded_by(job.caller) {
            true => self.brief.gate.try_enter(job.caller),
            false => Some(self.brief.gate.enter(job.caller).await?),
        };
        if let Some(pass) = pass {
            let work = self.work(job);
            let briefly = move |watchdog: &mut Watchdog| {
                let limit = Instant::now() + BRIEF_TIME;
                (watchdog.deadline, watchdog.must_not_block) =
                    (Some(watchdog.deadline.map_or(limit, |own| own.min(limit))), true);
                work(watchdog)
            };
            match self.brief.pool.run(pass, job.deadline, briefly).await {
                Err(Error::DeadlineExceeded) => {}
                answer => return answer,
            }
        }
        self.long.pool.run(self.long.gate.enter(job.caller).await?, job.deadline, self.work(job)).await
    }

    async fn write(&self, mut job: Job) -> Result<Vec<u8>, Error> {
        let place = Arc::clone(&self.write_places).try_acquire_owned().map_err(|_| Error::Overloaded)?;
        let place = Arc::new(place);
        if job.is_request_json {
            // Its turn depends on its scene, which is found in the encoded form.
            let (method, text, items) = (job.method, job.request, self.item_limit(job.method.uploads()));
            let encode = move |_: &mut Watchdog| method.json.read(&text, items);
            job.request = self.writes.run(Arc::clone(&place), job.deadline, encode).await?.into();
            job.is_request_json = false;
        }
        let turn =
            self.turns.wait(&job.request, if matches!(job.method.kind, Kind::Put) { 2 } else { 1 }).await;
        self.writes.run((place, turn), job.deadline, self.work(&job)).await
    }

    fn work(&self, job: &Job) -> impl FnOnce(&mut Watchdog) -> Result<Vec<u8>, Error> + use<> {
        let (served, census, job) = (Arc::clone(&self.served), Arc::clone(&self.census), job.clone());
        let items = self.item_limit(job.method.uploads());
        move |watchdog| job.run(&served, &census, items, watchdog)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::navigator::NoJournal;
    use crate::server::methods::{METHODS, READ, Run};
    use crate::server::metrics::Metrics;

    const fn read(run: Run) -> Method {
        Method { path: "/Test", kind: READ, run, json: METHODS[0].json }
    }

    static PANICS: Method = read(|_, _, _| panic!("on purpose"));
    static PANICS_IN_A_WRITE: Method = Method { kind: Kind::Delete, ..read(PANICS.run) };
    static ECHOES: Method = read(|_, request, _| Ok(request.to_vec()));
    static NEVER_ENDS: Method = read(|_, _, watchdog| {
        loop {
            watchdog.before_blocking()?;
            std::thread::sleep(Duration::from_millis(1));
        }
    });

    fn calls() -> Arc<Calls> {
        let served =
            Served { navigator: Arc::default(), journal: Arc::new(NoJournal), metrics: Metrics::default() };
        Arc::new(
            Calls::new(served, &Settings { threads: 1, max_queue: Some(3), ..Settings::default() }).unwrap(),
        )
    }

    fn job(method: &'static Method, bytes: usize) -> Job {
        Job {
            method,
            request: vec![0; bytes].into(),
            is_request_json: false,
            is_answer_json: false,
            caller: None,
            deadline: None,
        }
    }

    #[tokio::test]
    async fn a_panic_is_one_internal_error_on_every_thread() {
        let calls = calls();
        for _ in 0..10 {
            for job in [job(&PANICS, 0), job(&PANICS, INLINE_BYTES + 1), job(&PANICS_IN_A_WRITE, 0)] {
                let status = tonic::Status::from(calls.run(&job).await.unwrap_err());
                assert_eq!(
                    (status.code(), status.message().contains("on purpose")),
                    (tonic::Code::Internal, true)
                );
            }
        }
        assert!(calls.run(&job(&ECHOES, INLINE_BYTES + 1)).await.is_ok());
        assert_eq!(calls.queue_lengths().map(|(_, length)| length), [0; 3]);
    }

    #[tokio::test]
    async fn past_a_full_queue_long_work_is_refused_and_brief_work_is_done() {
        let (calls, mut endless) = (calls(), tokio::task::JoinSet::new());
        // Two run for this caller, and three wait.
        for _ in 0..6 {
            let calls = Arc::clone(&calls);
            endless.spawn(async move { calls.run(&job(&NEVER_ENDS, 0)).await });
        }
        assert_eq!(endless.join_next().await.unwrap().unwrap(), Err(Error::Overloaded));
        assert_eq!(calls.queue_lengths()[1], ("long", 5));
        assert!(calls.run(&job(&ECHOES, INLINE_BYTES + 1)).await.is_ok());
    }
}
