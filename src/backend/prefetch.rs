//! Asks the processor for memory before it is needed.
//!
//! A large level does not fit the processor's cache, and a search that follows pointers waits for each in turn. Memory that is asked
//! for ahead of time arrives together. No answer depends on it.

const CACHE_LINE_BYTES: usize = 64;

/// Starts to load a value into the cache, and does not wait for it. It does nothing on other processors than x86-64.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    let mut line = start.wrapping_sub(start.addr() % CACHE_LINE_BYTES);
    while cfg!(target_arch = "x86_64") && line < start.wrapping_add(size_of_val(value)) {
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        // SAFETY: every x86-64 processor has this instruction, and it takes any address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line);
        }
        line = line.wrapping_add(CACHE_LINE_BYTES);
    }
}
