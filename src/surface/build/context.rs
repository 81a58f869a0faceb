//! Shares out the passes of a compile over the cores, and bounds their work.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Error;
use crate::field::Field;
use crate::limits::Limits;
use crate::surface::heightfield::FloorId;
use crate::watchdog::Watchdog;

/// Floors that are worth a thread, in the passes that go through them all.
pub const SHARE_FLOORS: usize = 1024;

/// A level with fewer cells and triangles is compiled on the caller's thread.
const WORTH_THREADS: usize = 8192;

/// Each limit is on a total, so whether it is passed does not depend on how the work was shared.
pub struct Workshop<'a> {
    limits: &'a Limits,
    watchdog: Watchdog<'a>,
    has_pool: bool,
    work: AtomicU64,
    floors: AtomicUsize,
}

impl<'a> Workshop<'a> {
    /// `size` is in cells and triangles.
    ///
    /// The threads are new ones: they must have the caller's low priority, and not hold up batches. The caller waits
    /// for them as a plain thread, since one of rayon's would take on other work, which might need this very compile.
    pub fn run<T: Send>(
        limits: &'a Limits,
        watchdog: &Watchdog<'a>,
        size: usize,
        compile: impl Fn(&Self) -> T + Sync,
    ) -> T {
        let workshop = |has_pool: bool| Self {
            limits,
            watchdog: watchdog.clone(),
            has_pool,
            work: 0.into(),
            floors: 0.into(),
        };
        let cores = if size < WORTH_THREADS {
            1
        } else {
            std::thread::available_parallelism().map_or(1, NonZero::get)
        };
        let pool = (cores > 1)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(cores.min(size / SHARE_FLOORS)).build());
        let Some(Ok(pool)) = pool else { return compile(&workshop(false)) };
        let (sender, receiver) = std::sync::mpsc::channel();
        let done = pool.in_place_scope(|scope| {
            let (compile, workshop) = (&compile, workshop(true));
            scope.spawn(move |_| drop(sender.send(compile(&workshop))));
            receiver.recv()
        });
        done.expect("the scope passes on a panic of the compile")
    }

    /// Returns a watchdog for one job, with the deadline of the whole compile.
    pub fn watchdog(&self) -> Watchdog<'a> {
        self.watchdog.clone()
    }

    pub fn check(&self) -> Result<(), Error> {
        Ok(self.watchdog().check()?)
    }

    /// For work that grows faster than the level does.
    pub fn spend(&self, work: usize) -> Result<(), Error> {
        let (work, limit) = (work as u64, self.limits.max_drawing_work);
        if self.work.fetch_add(work, Relaxed) + work <= limit {
            return self.check();
        }
        let fault = Field::top("variant").past_limit("the work of compiling it", limit, "max_drawing_work");
        Err(fault.advise("use meshes with fewer triangles in a cell, or a radius of fewer cells").into())
    }

    pub fn count_floors(&self, more: usize) -> Result<(), Error> {
        let limit = self.limits.max_cells;
        if self.floors.fetch_add(more, Relaxed) + more <= limit {
            return self.check();
        }
        let fault = Field::top("variant").past_limit("the count of its floors", limit, "max_cells");
        Err(fault.advise("use a larger cell_size").into())
    }

    /// Perhaps at the same time.
    pub fn both<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.has_pool { rayon::join(first, second) } else { (first(), second()) }
    }

    /// What `judge` gives for each of so many floors.
    pub fn for_each_floor<T: Copy + Send>(
        &self,
        count: usize,
        judge: impl Fn(FloorId) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let judge_all = |share: Range<usize>| Ok(Vec::from_iter(share.map(|floor| judge(floor as FloorId))));
        Ok(self.share_out(count, SHARE_FLOORS, judge_all)?.concat())
    }

    /// As [`Self::share_out`], but each job is lent some memory to work in, which an earlier one may have used.
    pub fn share_out_with<Memory: Send, T: Send>(
        &self,
        (count, share): (usize, usize),
        new_memory: impl Fn() -> Memory + Sync,
        job: impl Fn(Range<usize>, &mut Memory) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let spare = Mutex::new(Vec::new());
        let spare = || spare.lock().unwrap_or_else(PoisonError::into_inner);
        self.share_out(count, share, |share| {
            let used = spare().pop();
            let mut memory = used.unwrap_or_else(&new_memory);
            job(share, &mut memory).inspect(|_| spare().push(memory))
        })
    }

    /// The results, in order, for each `share` of `0..count`.
    pub fn share_out<T: Send>(
        &self,
        count: usize,
        share: usize,
        job: impl Fn(Range<usize>) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let job =
            |number: usize| self.check().and_then(|()| job(number * share..count.min((number + 1) * share)));
        let numbers = 0..count.div_ceil(share);
        if self.has_pool {
            numbers.into_par_iter().with_max_len(1).map(job).collect()
        } else {
            numbers.map(job).collect()
        }
    }
}
