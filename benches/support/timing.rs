//! Timing, and comparing with a target.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::map::MAPS;

/// Passes over the inputs are repeated until this much time has gone.
const MEASURING_TIME: Duration = Duration::from_millis(700);

/// Microseconds for an input.
pub struct Timing {
    /// Over the inputs.
    pub mean: f64,
    /// The 99th percentile over the inputs.
    pub slow: f64,
}

/// Each input's time is its median over the passes, which leaves out the pauses of a shared machine.
/// The caller's check of the answers has warmed the caches.
pub fn time<T, A>(inputs: &[T], mut run: impl FnMut(&T) -> A) -> Timing {
    let (started, mut samples) = (Instant::now(), vec![Vec::new(); inputs.len()]);
    while started.elapsed() < MEASURING_TIME {
        for (input, samples) in inputs.iter().zip(&mut samples) {
            let before = Instant::now();
            drop(std::hint::black_box(run(input)));
            samples.push(before.elapsed());
        }
    }
    samples.iter_mut().for_each(|samples| samples.sort_unstable());
    let mut micros: Vec<f64> =
        samples.iter().map(|samples| samples[(samples.len() - 1) / 2].as_secs_f64() * 1e6).collect();
    micros.sort_by(f64::total_cmp);
    Timing { mean: micros.iter().sum::<f64>() / micros.len() as f64, slow: micros[micros.len() * 99 / 100] }
}

/// Prints the geometric mean of a ratio for each map. A run on all eight fails if it is below the target.
pub fn judge(what: &str, ratios: &[f64], target: f64) -> Result<()> {
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("{what}: {mean:.2} times faster, as a geometric mean (target {target})");
    ensure!(mean >= target || ratios.len() < MAPS.len(), "the target is missed");
    Ok(())
}
