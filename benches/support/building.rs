//! The time and memory of building something.

use std::time::Instant;

use anyhow::{Context, Result};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::timing::percentile;

/// Quick builds are repeated up to this often, within a second.
const MOST_BUILDS: usize = 25;

/// What a build took.
#[derive(Clone, Copy)]
pub struct Built {
    /// The median of the builds.
    pub millis: f64,
    /// Of the heap, held by the result.
    pub bytes: usize,
    /// Of the heap, at the most during the build.
    pub peak_bytes: usize,
}

/// Counts what this thread allocates through Rust.
pub fn build<T>(make: impl Fn() -> Result<T>) -> Result<(T, Built)> {
    let (started, mut millis) = (Instant::now(), Vec::new());
    loop {
        let (before, mut made) = (Instant::now(), None);
        let heap = allocation_counter::measure(|| made = Some(make()));
        millis.push(before.elapsed().as_secs_f64() * 1e3);
        if let Some(made) = made.filter(|_| millis.len() == MOST_BUILDS || started.elapsed().as_secs() >= 1) {
            let (bytes, peak_bytes) = (heap.bytes_current as usize, heap.bytes_max as usize);
            return Ok((made?, Built { millis: percentile(millis, 50), bytes, peak_bytes }));
        }
    }
}

/// Runs `work` on one core. The count of allocations is per thread, so memory too is measured this way.
pub fn on_one_core<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (all, mut one) = (sched_getaffinity(None)?, CpuSet::new());
    one.set((0..CpuSet::MAX_CPU).find(|&core| all.is_set(core)).context("there is no core")?);
    sched_setaffinity(None, &one)?;
    let result = work();
    sched_setaffinity(None, &all)?;
    result
}
