//! Timing, and comparing with a target.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::map::MAPS;

/// The contenders take turns this often, so that a slow spell of a shared machine falls on them all.
const ROUNDS: usize = 5;
/// In each turn, passes over the inputs are repeated for at least this long.
const TURN: Duration = Duration::from_millis(100);
/// A contender that has used this much time sits out the remaining rounds.
const ENOUGH: Duration = Duration::from_secs(4);

/// Microseconds for an input.
#[derive(Clone, Copy)]
pub struct Timing {
    /// Over the inputs.
    pub mean: f64,
    /// The 99th percentile over the inputs.
    pub slow: f64,
}

/// Something that answers the input with a given number. Its result keeps the work from being optimised away.
pub type Contender<'a> = &'a dyn Fn(usize) -> bool;

/// An input's time is its median over the passes, each of which goes through all the inputs in order.
pub fn race<const N: usize>(inputs: usize, contenders: [Contender; N]) -> [Timing; N] {
    let mut results = [(); N].map(|()| (Duration::ZERO, vec![Vec::new(); inputs]));
    for _ in 0..ROUNDS {
        for (run, (used, samples)) in
            contenders.iter().zip(&mut results).filter(|(_, (used, _))| *used < ENOUGH)
        {
            let started = Instant::now();
            while started.elapsed() < TURN {
                for (input, samples) in samples.iter_mut().enumerate() {
                    let before = Instant::now();
                    std::hint::black_box(run(input));
                    samples.push(before.elapsed().as_secs_f64() * 1e6);
                }
            }
            *used += started.elapsed();
        }
    }
    results.map(|(_, samples)| {
        let times: Vec<f64> = samples.into_iter().map(|samples| percentile(samples, 50)).collect();
        Timing { mean: times.iter().sum::<f64>() / inputs as f64, slow: percentile(times, 99) }
    })
}

/// The value that this share of the others, in hundredths, do not exceed.
pub fn percentile(mut values: Vec<f64>, share: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * share).div_ceil(100) - 1]
}

/// The mean that suits ratios.
pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// Prints the geometric mean of a ratio for each map. A run on all eight fails if it is below the target.
pub fn judge(what: &str, ratios: &[f64], target: f64) -> Result<()> {
    let mean = geometric_mean(ratios);
    println!("{what}: {mean:.2} times faster, as a geometric mean (target {target})");
    ensure!(mean >= target || ratios.len() < MAPS.len(), "{what}: the target is missed");
    Ok(())
}
