//! Asks the processor for memory before it is needed.
//!
//! A large level does not fit the processor's cache, and a search that follows pointers waits for each in turn. Memory that is asked
//! for ahead of time arrives together. No answer depends on it.

/// Starts to load a value into the cache, and does not wait for it.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T: ?Sized>(value: &T) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    const CACHE_LINE_BYTES: usize = 64;

    let start = std::ptr::from_ref(value).cast::<i8>();
    let mut line = start.wrapping_sub(start.addr() % CACHE_LINE_BYTES);
    while line < start.wrapping_add(size_of_val(value)) {
        // SAFETY: every x86-64 processor has this instruction, and it takes any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line) };
        line = line.wrapping_add(CACHE_LINE_BYTES);
    }
}

/// Does nothing, since stable Rust has the instruction only for x86.
#[cfg(not(target_arch = "x86_64"))]
pub fn prefetch<T: ?Sized>(_: &T) {}
