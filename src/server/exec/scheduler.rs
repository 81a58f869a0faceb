//! Chooses the thread that runs each call, and the queue that it waits in.
//!
//! A read is tried on the async thread, for microseconds. Then it runs to its end in the long lane, if that
//! has a free thread. If not, it gets two milliseconds in the brief lane before it queues for the long one.
//! So a query waits behind long work only if it is long itself, or if its own caller floods the server.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::Semaphore;

use super::fair_queue::FairQueue;
use super::pool::{Pool, Priority};
use super::write_order::WriteOrder;
use crate::calls::{Context, Method, MethodKind};
use crate::error::Error;
use crate::navigator::{Journal, Navigator};
use crate::panics::catch_panic;
use crate::server::Settings;
use crate::server::admission::byte_budget::Reservation;
use crate::server::admission::item_limit::{ItemCounter, too_many_items};
use crate::server::admission::message_limits::MessageLimits;
use crate::server::changes::ChangeFeed;
use crate::server::metrics::Metrics;
use crate::server::net::accept::Caller;
use crate::server::protocol::json;
use crate::watchdog::Watchdog;

/// A read gets this long on the async thread, and then starts again on a pool. The hop costs about
/// as much as a small query; a long one inline would delay every call on its thread.
const INLINE_TIME: Duration = Duration::from_micros(100);
/// A tick's batch is a handful of small queries, and starting it again would double its cost.
const INLINE_TICK_TIME: Duration = Duration::from_micros(300);
/// A larger request would take longer to decode than a read may run on the async thread.
const INLINE_BYTES: usize = 16 << 10;
/// A read may run in the brief lane for this long.
const BRIEF_TIME: Duration = Duration::from_millis(2);
/// The brief lane's queue is this many times as long as the long lane's, because it drains faster.
const BRIEF_QUEUE_FACTOR: usize = 8;
/// A search cannot be paused, so spare threads let the system fit shorter ones in beside the longest.
const LONG_THREADS_PER_CORE: usize = 4;
/// Even on a small machine, a long compile or two must leave a thread for other scenes.
const FEWEST_WRITE_THREADS: usize = 4;

/// A read waits this long for its scene to reach `min_revision`.
const REVISION_WAIT: Duration = Duration::from_secs(5);

/// What every call works on.
pub struct Engine {
    pub navigator: Arc<Navigator>,
    pub journal: Arc<dyn Journal>,
    pub metrics: Metrics,
}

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
    /// Runs the method on this thread.
    fn run(
        &self,
        context: &Engine,
        item_counter: &ItemCounter,
        limits: &MessageLimits,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<u8>, Error> {
        let items = limits.item_limit(self.method.uploads());
        let from_json =
            self.is_request_json.then(|| json::read(self.method.json, &self.request, items)).transpose()?;
        let request = from_json.as_deref().unwrap_or(&self.request);
        if item_counter.exceeds(self.method.path, request, items.0) {
            return Err(too_many_items(items.0, items.1));
        }
        let context =
            Context { navigator: &context.navigator, journal: &*context.journal, observer: &context.metrics };
        let answer = (self.method.run)(&context, request, watchdog)?;
        match (self.is_answer_json, self.method.writes()) {
            (false, _) => Ok(answer),
            (true, true) => Ok(json::write_small(self.method.json, &answer)),
            (true, false) => {
                if answer.len() > INLINE_BYTES {
                    watchdog.before_blocking()?;
                }
                json::write(self.method.json, &answer, &limits.answer_budget)
            }
        }
    }
}

/// A pool of threads, and the queue in front of it.
struct Lane {
    queue: Arc<FairQueue>,
    pool: Pool,
}

pub struct Scheduler {
    pub context: Arc<Engine>,
    pub changes: Arc<ChangeFeed>,
    pub limits: Arc<MessageLimits>,
    item_counter: Arc<ItemCounter>,
    brief: Lane,
    long: Lane,
    /// Writes have threads of their own, so that no query queues behind a compile.
    writes: Pool,
    /// Each write holds one permit while it waits or runs.
    write_permits: Arc<Semaphore>,
    most_writes: usize,
    write_order: WriteOrder,
}

impl Scheduler {
    pub fn new(context: Engine, settings: &Settings) -> io::Result<Self> {
        let cores = settings.threads;
        let most_waiting = settings.max_queue();
        let lane = |name, threads, threads_per_caller, most_waiting, priority| {
            io::Result::Ok(Lane {
                queue: FairQueue::new(threads, threads_per_caller, most_waiting),
                pool: Pool::new(name, threads, priority)?,
            })
        };
        // Trying long work briefly is a waste, so that lane may take only half of the cores.
        let brief_threads = cores.div_ceil(2);
        let long_threads = cores * LONG_THREADS_PER_CORE;
        Ok(Self {
            changes: ChangeFeed::of(&context.navigator),
            item_counter: Arc::new(ItemCounter::new().map_err(io::Error::other)?),
            brief: lane(
                "brief",
                brief_threads,
                brief_threads,
                most_waiting.saturating_mul(BRIEF_QUEUE_FACTOR),
                Priority::Usual,
            )?,
            long: lane("long", long_threads, long_threads / 2, most_waiting, Priority::Low)?,
            writes: Pool::new("write", cores.max(FEWEST_WRITE_THREADS), Priority::Low)?,
            write_permits: Arc::new(Semaphore::new(settings.max_writes)),
            most_writes: settings.max_writes,
            write_order: WriteOrder::new(),
            limits: Arc::new(MessageLimits::new(&context.navigator.limits, settings.stall_timeout)),
            context: Arc::new(context),
        })
    }

    /// Returns the number of calls that are waiting or running in each lane.
    pub fn queue_lengths(&self) -> [(&'static str, usize); 3] {
        let writes = self.most_writes - self.write_permits.available_permits();
        [("brief", self.brief.queue.load()), ("long", self.long.queue.load()), ("write", writes)]
    }

    /// Runs a call. Returns its encoded answer, and the reservation to keep until that has been sent.
    pub async fn answer(&self, job: Job) -> Result<(Vec<u8>, Option<Reservation>), Error> {
        let answer = self.run(&job).await?;
        // A write has already taken effect, so its answer is never refused for lack of memory.
        let reservation =
            if job.method.writes() { None } else { self.limits.answer_budget.reserve(answer.len())? };
        Ok((answer, reservation))
    }

    async fn run(&self, job: &Job) -> Result<Vec<u8>, Error> {
        let inline_time = match job.method.kind {
            MethodKind::Read => INLINE_TIME,
            MethodKind::Tick => INLINE_TICK_TIME,
            _ => return Box::pin(self.write(job.clone())).await,
        };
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

    /// Tries a read on the async thread. Returns `None` if it is too large, would block, or needs longer than
    /// `time`.
    fn read_inline(&self, job: &Job, time: Duration) -> Option<Result<Vec<u8>, Error>> {
        let now = Instant::now();
        if job.deadline.is_some_and(|deadline| deadline <= now) {
            return Some(Err(Error::DeadlineExceeded));
        }
        let mut watchdog =
            Watchdog { deadline: Some(now + time), must_not_block: true, ..Watchdog::unlimited() };
        (job.request.len() <= INLINE_BYTES)
            .then(|| catch_panic(|| job.run(&self.context, &self.item_counter, &self.limits, &mut watchdog)))
            .filter(|answer| !matches!(answer, Err(Error::DeadlineExceeded)))
    }

    async fn read_on_a_lane(&self, job: &Job) -> Result<Vec<u8>, Error> {
        if let Some(permit) = self.long.queue.try_acquire(job.caller) {
            return self.long.pool.run(permit, job.deadline, self.work(job)).await;
        }
        // A flood must not fill the brief queue too, and its refusals must be quick.
        let permit = match self.long.queue.is_crowded_by(job.caller) {
            true => self.brief.queue.try_acquire(job.caller),
            false => Some(self.brief.queue.acquire(job.caller).await?),
        };
        if let Some(permit) = permit {
            let work = self.work(job);
            let briefly = move |watchdog: &mut Watchdog| {
                let limit = Instant::now() + BRIEF_TIME;
                (watchdog.deadline, watchdog.must_not_block) =
                    (Some(watchdog.deadline.map_or(limit, |own| own.min(limit))), true);
                work(watchdog)
            };
            match self.brief.pool.run(permit, job.deadline, briefly).await {
                Err(Error::DeadlineExceeded) => {}
                answer => return answer,
            }
        }
        self.long.pool.run(self.long.queue.acquire(job.caller).await?, job.deadline, self.work(job)).await
    }

    async fn write(&self, mut job: Job) -> Result<Vec<u8>, Error> {
        let permit = Arc::clone(&self.write_permits).try_acquire_owned().map_err(|_| Error::Overloaded)?;
        let permit = Arc::new(permit);
        if job.is_request_json {
            // The write order needs the scene's name, which is read from the protobuf encoding.
            let method = job.method;
            let text = job.request;
            let items = self.limits.item_limit(job.method.uploads());
            let encode = move |_: &mut Watchdog| json::read(method.json, &text, items);
            job.request = self.writes.run(Arc::clone(&permit), job.deadline, encode).await?.into();
            job.is_request_json = false;
        }
        let scene_lock = self
            .write_order
            .lock(&job.request, if matches!(job.method.kind, MethodKind::Put) { 2 } else { 1 })
            .await;
        self.writes.run((permit, scene_lock), job.deadline, self.work(&job)).await
    }

    fn work(&self, job: &Job) -> impl FnOnce(&mut Watchdog) -> Result<Vec<u8>, Error> + use<> {
        let context = Arc::clone(&self.context);
        let item_counter = Arc::clone(&self.item_counter);
        let job = job.clone();
        let limits = Arc::clone(&self.limits);
        move |watchdog| job.run(&context, &item_counter, &limits, watchdog)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calls::{METHODS, Run};
    use crate::navigator::NoJournal;

    const fn read(run: Run) -> Method {
        Method { name: "Test", path: "/Test", kind: MethodKind::Read, run, json: METHODS[0].json }
    }

    static PANICS: Method = read(|_, _, _| panic!("on purpose"));
    static PANICS_IN_A_WRITE: Method = Method { kind: MethodKind::Delete, ..read(PANICS.run) };
    static ECHOES: Method = read(|_, request, _| Ok(request.to_vec()));
    static NEVER_ENDS: Method = read(|_, _, watchdog| {
        loop {
            watchdog.before_blocking()?;
            std::thread::sleep(Duration::from_millis(1));
        }
    });

    fn scheduler() -> Arc<Scheduler> {
        let context =
            Engine { navigator: Arc::default(), journal: Arc::new(NoJournal), metrics: Metrics::default() };
        Arc::new(
            Scheduler::new(context, &Settings { threads: 1, max_queue: Some(3), ..Settings::default() })
                .unwrap(),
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
        let scheduler = scheduler();
        for _ in 0..10 {
            for job in [job(&PANICS, 0), job(&PANICS, INLINE_BYTES + 1), job(&PANICS_IN_A_WRITE, 0)] {
                let status = tonic::Status::from(scheduler.run(&job).await.unwrap_err());
                assert_eq!(
                    (status.code(), status.message().contains("on purpose")),
                    (tonic::Code::Internal, true)
                );
            }
        }
        assert!(scheduler.run(&job(&ECHOES, INLINE_BYTES + 1)).await.is_ok());
        assert_eq!(scheduler.queue_lengths().map(|(_, length)| length), [0; 3]);
    }

    #[tokio::test]
    async fn past_a_full_queue_long_work_is_refused_and_brief_work_is_done() {
        let (scheduler, mut endless) = (scheduler(), tokio::task::JoinSet::new());
        // Two run for this caller, and three wait.
        for _ in 0..6 {
            let scheduler = Arc::clone(&scheduler);
            endless.spawn(async move { scheduler.run(&job(&NEVER_ENDS, 0)).await });
        }
        assert_eq!(endless.join_next().await.unwrap().unwrap(), Err(Error::Overloaded));
        assert_eq!(scheduler.queue_lengths()[1], ("long", 5));
        assert!(scheduler.run(&job(&ECHOES, INLINE_BYTES + 1)).await.is_ok());
    }
}
