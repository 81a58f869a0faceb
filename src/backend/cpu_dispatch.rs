//! Runs code with the wider instructions that this processor has, if it has them.

/// `work`, and whatever is inlined into it, is compiled twice: for any processor, and for those with AVX2
/// and bit-counting instructions. Both are the same arithmetic, since Rust never fuses or reorders that of
/// floats, so they give the same answer. The second makes a route about 7% quicker.
#[inline(always)]
#[allow(unsafe_code)]
pub fn with_best_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn widely<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: the function needs only that the processor has those five features, as just checked.
            return unsafe { widely(work) };
        }
    }
    work()
}
