//! Lets JavaScript allocate in the module's memory, which C does for itself.

use crate::{FootpathBytes, footpath_bytes_free};

/// Returns a place for answers, which lasts as long as the module.
#[unsafe(no_mangle)]
pub extern "C" fn footpath_answer_new() -> *mut FootpathBytes {
    Box::into_raw(Box::new(FootpathBytes { data: std::ptr::null_mut(), length: 0 }))
}

/// Allocates `length` bytes and a final zero.
#[unsafe(no_mangle)]
pub extern "C" fn footpath_bytes_new(length: usize) -> *mut u8 {
    FootpathBytes::from(vec![0; length]).data
}

/// Frees those bytes, or an answer's.
///
/// # Safety
/// They must be as the module gave them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_bytes_drop(data: *mut u8, length: usize) {
    // SAFETY: the caller vouches for them.
    unsafe { footpath_bytes_free(FootpathBytes { data, length }) }
}
