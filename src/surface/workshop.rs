//! Shares out the passes of a compile over the cores, and bounds their work.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::error::Error;
use crate::field::Field;
use crate::limits::Limits;
use crate::meter::Meter;

/// Floors that are worth a thread, in the passes that go through them all.
pub const SHARE_FLOORS: usize = 1024;

/// Each limit is on a total, so whether it is passed does not depend on how the work was shared.
pub struct Workshop<'a> {
    limits: &'a Limits,
    meter: Meter<'a>,
    cores: usize,
    work: AtomicU64,
    floors: AtomicUsize,
}

impl<'a> Workshop<'a> {
    pub fn new(limits: &'a Limits, meter: &Meter<'a>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self { limits, meter: meter.clone(), cores, work: 0.into(), floors: 0.into() }
    }

    pub fn check(&self) -> Result<(), Error> {
        Ok(self.meter.clone().check()?)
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

    /// At the same time, if there are floors enough for that to pay.
    pub fn both<A, B: Send>(
        &self,
        floors: usize,
        first: impl FnOnce() -> A,
        second: impl Fn() -> B + Sync,
    ) -> (A, B) {
        std::thread::scope(|scope| {
            let spawn = || std::thread::Builder::new().spawn_scoped(scope, &second).ok();
            let helper = (self.cores > 1 && floors > SHARE_FLOORS).then(spawn).flatten();
            (first(), helper.map_or_else(&second, finish))
        })
    }

    /// The results, in order, for each `share` of `0..count`.
    ///
    /// These threads are not rayon's: they must keep the caller's low priority, and not hold up batches.
    pub fn share_out<T: Send>(
        &self,
        count: usize,
        share: usize,
        job: impl Fn(Range<usize>) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let taken = AtomicUsize::new(0);
        let work = || {
            let mut done = Vec::new();
            while let first = taken.fetch_add(share, Relaxed)
                && first < count
            {
                let result = self.check().and_then(|()| job(first..count.min(first + share)));
                done.push((first, result.inspect_err(|_| taken.store(count, Relaxed))));
            }
            done
        };
        let helpers = self.cores.min(count.div_ceil(share)).saturating_sub(1);
        let mut done = std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (0..helpers).filter_map(spawn).collect();
            let mut done = work();
            for helper in helpers {
                done.extend(finish(helper));
            }
            done
        });
        done.sort_unstable_by_key(|&(first, _)| first);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

fn finish<T>(helper: std::thread::ScopedJoinHandle<T>) -> T {
    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
