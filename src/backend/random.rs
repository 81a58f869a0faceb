//! Seeded randomness with no state, so that any draw can be made without those before it.

/// A Feistel network of this many rounds shuffles even a short list evenly.
const ROUNDS: u64 = 6;

/// Returns draw number `counter` of a seed, by the output function of SplitMix64 (Steele, Lea and Flood, 2014).
#[inline]
fn draw(seed: u64, counter: u64) -> u64 {
    let mix = |mut bits: u64| {
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    };
    mix(mix(seed).wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// Returns a draw as a number from 0 up to 1.
pub fn fraction(seed: u64, counter: u64) -> f64 {
    (draw(seed, counter) >> 11) as f64 / (1_u64 << 53) as f64
}

/// Lists the numbers below `count` in a random order. It takes no memory, however many there are.
pub fn shuffled(count: usize, seed: u64) -> impl Iterator<Item = usize> {
    let half = count.next_power_of_two().ilog2().div_ceil(2).max(4);
    let mask = (1_u64 << half) - 1;
    let permuted = (0..1_u64 << (2 * half)).map(move |number| {
        let round =
            |(high, low): (u64, u64), round: u64| (low, high ^ (draw(seed, round << 32 | low) & mask));
        let (high, low) = (0..ROUNDS).fold((number >> half, number & mask), round);
        (high << half | low) as usize
    });
    permuted.filter(move |&number| number < count)
}
