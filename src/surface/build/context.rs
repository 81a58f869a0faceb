//! Spreads the passes of a compile over the cores, and bounds their work.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::backend::HAS_THREADS;
use crate::error::Error;
use crate::field::Field;
use crate::geom::Frame;
use crate::limits::Limits;
use crate::surface::heightfield::FloorId;
use crate::watchdog::Watchdog;

/// A pass over all the floors gives a thread this many at a time.
pub const CHUNK_FLOORS: usize = 1024;

/// An area with fewer cells and triangles than this is compiled on the caller's thread.
const WORTH_THREADS: usize = 8192;

/// The tiles of a surface may keep this many records for each cell that a grid may have. Some only fill gaps in a page.
const RECORDS_PER_CELL: usize = 4;
/// They never keep more than this, so that a floor's number fits in 31 bits.
const MOST_RECORDS: usize = 1 << 28;

/// The threads, deadline and limits of one compile.
#[derive(Clone)]
pub struct BuildContext<'a> {
    limits: &'a Limits,
    watchdog: Watchdog<'a>,
    has_pool: bool,
    most_work: u64,
    work: Arc<AtomicU64>,
    records: Arc<AtomicUsize>,
}

impl<'a> BuildContext<'a> {
    /// Calls `compile` with a new context. `size` is the count of cells and triangles to compile.
    ///
    /// The threads are new ones: they must have the caller's low priority, and not hold up batches. The caller waits
    /// for them as a plain thread, since one of rayon's would take on other work, which might need this very compile.
    pub fn run<T: Send>(
        limits: &'a Limits,
        watchdog: &Watchdog<'a>,
        (frame, size): (&Frame, usize),
        compile: impl Fn(&Self) -> T + Sync,
    ) -> T {
        let context = |has_pool: bool| Self {
            limits,
            watchdog: watchdog.clone(),
            has_pool,
            // The windows overlap, so some work is done twice.
            most_work: limits.surface_work(frame.cell_count()).saturating_mul(2),
            work: Arc::default(),
            records: Arc::default(),
        };
        let cores = if !HAS_THREADS || size < WORTH_THREADS {
            1
        } else {
            std::thread::available_parallelism().map_or(1, NonZero::get)
        };
        let pool = (cores > 1)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(cores.min(size / CHUNK_FLOORS)).build());
        let Some(Ok(pool)) = pool else { return compile(&context(false)) };
        let (sender, receiver) = std::sync::mpsc::channel();
        let done = pool.in_place_scope(|scope| {
            let compile = &compile;
            let context = context(true);
            scope.spawn(move |_| drop(sender.send(compile(&context))));
            receiver.recv()
        });
        done.expect("the scope passes on a panic of the compile")
    }

    /// Returns a context for a job that is to keep to its own thread, because there are enough others for the rest.
    pub fn on_one_thread(&self) -> Self {
        Self { has_pool: false, ..self.clone() }
    }

    /// Returns a context whose work and records are counted apart from this one's.
    pub fn with_own_totals(&self) -> Self {
        Self { work: Arc::default(), records: Arc::default(), ..self.clone() }
    }

    fn is_parallel(&self) -> bool {
        HAS_THREADS && self.has_pool
    }

    pub fn thread_count(&self) -> usize {
        if self.is_parallel() { rayon::current_num_threads() } else { 1 }
    }

    /// Returns the total that [`Self::spend`] has counted.
    pub fn work(&self) -> u64 {
        self.work.load(Relaxed)
    }

    /// Returns a watchdog for one job, with the deadline of the whole compile.
    pub fn watchdog(&self) -> Watchdog<'a> {
        self.watchdog.clone()
    }

    /// Fails if the compile has been cancelled or is past its deadline.
    pub fn check(&self) -> Result<(), Error> {
        Ok(self.watchdog().check()?)
    }

    /// Counts work against `max_drawing_work`, and fails past that limit. Only work that grows faster than the area
    /// does need be counted.
    pub fn spend(&self, work: usize) -> Result<(), Error> {
        let work = work as u64;
        if self.work.fetch_add(work, Relaxed) + work <= self.most_work {
            return self.check();
        }
        let limit = self.limits.max_drawing_work;
        let fault = Field::top("variant").past_limit("the work of compiling it", limit, "max_drawing_work");
        Err(fault.advise("use meshes with fewer triangles in a cell, or a radius of fewer cells").into())
    }

    /// Adds to a window's count of floors, and fails past `max_cells`.
    pub fn count_floors(&self, count: &AtomicUsize, more: usize) -> Result<(), Error> {
        self.check_floors(count.fetch_add(more, Relaxed) + more <= self.limits.max_cells)
    }

    /// Counts the records that tiles keep, and fails if they are too many for `max_cells`.
    pub fn count_records(&self, more: usize) -> Result<(), Error> {
        let most = self.limits.max_cells.saturating_mul(RECORDS_PER_CELL).clamp(1 << 16, MOST_RECORDS);
        self.check_floors(self.records.fetch_add(more, Relaxed) + more <= most)
    }

    fn check_floors(&self, are_allowed: bool) -> Result<(), Error> {
        if are_allowed {
            return self.check();
        }
        let fault =
            Field::top("variant").past_limit("the count of its floors", self.limits.max_cells, "max_cells");
        Err(fault.advise("use a larger cell_size").into())
    }

    /// Runs two jobs, in parallel if the compile has threads.
    pub fn join<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.is_parallel() { rayon::join(first, second) } else { (first(), second()) }
    }

    /// Returns what `evaluate` gives for each of the first `count` floors, in order.
    pub fn for_each_floor<T: Copy + Send>(
        &self,
        count: usize,
        evaluate: impl Fn(FloorId) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let evaluate_all =
            |chunk: Range<usize>| Ok(Vec::from_iter(chunk.map(|floor| evaluate(floor as FloorId))));
        Ok(self.map_chunks(count, CHUNK_FLOORS, evaluate_all)?.concat())
    }

    /// Does the same as [`Self::map_chunks`], but lends each job some scratch memory, which an earlier one may have
    /// used.
    pub fn map_chunks_with<Memory: Send, T: Send>(
        &self,
        (count, chunk): (usize, usize),
        new_memory: impl Fn() -> Memory + Sync,
        job: impl Fn(Range<usize>, &mut Memory) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let spare = Mutex::new(Vec::new());
        self.map_chunks(count, chunk, |chunk| {
            let used = spare.lock().pop();
            let mut memory = used.unwrap_or_else(&new_memory);
            job(chunk, &mut memory).inspect(|_| spare.lock().push(memory))
        })
    }

    /// Splits `0..count` into chunks of `chunk` items, runs `job` on each, and returns the results in order.
    pub fn map_chunks<T: Send>(
        &self,
        count: usize,
        chunk: usize,
        job: impl Fn(Range<usize>) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let results = Vec::from_iter((0..count.div_ceil(chunk)).map(|_| Mutex::new(None)));
        self.for_each_number(results.len(), &|number| {
            let result = job(number * chunk..count.min((number + 1) * chunk))?;
            *results[number].lock() = Some(result);
            Ok(())
        })?;
        Ok(results.into_iter().filter_map(Mutex::into_inner).collect())
    }

    /// Runs `job` on each number below `count` until one fails. It is not generic, because rayon's iterators are slow to compile.
    fn for_each_number(
        &self,
        count: usize,
        job: &(dyn Fn(usize) -> Result<(), Error> + Sync),
    ) -> Result<(), Error> {
        let job = |number: usize| self.check().and_then(|()| job(number));
        match self.is_parallel() {
            true => (0..count).into_par_iter().with_max_len(1).try_for_each(job),
            false => (0..count).try_for_each(job),
        }
    }
}
