//! Turns a caller's pointers into Rust values, and a result or a panic into a status.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use footpath::prost::Message;
use footpath::proto::Failure;

use crate::FootpathBytes;

const INVALID_ARGUMENT: i32 = 3;
const INTERNAL: i32 = 13;

fn failure(code: i32, reason: &str, message: String) -> Failure {
    let mut failure = Failure::default();
    (failure.code, failure.reason, failure.message) = (code, reason.to_owned(), message);
    failure
}

pub fn invalid(field: &str, problem: &str) -> Failure {
    failure(INVALID_ARGUMENT, "INVALID_FIELD", format!("{field}: {problem}"))
}

/// Runs a call, writes its answer or its failure to `answer`, and returns its status code. With nowhere to write, nothing is run.
///
/// # Safety
/// `answer` must be null or writable.
pub unsafe fn answer_with(
    answer: *mut FootpathBytes,
    encode_failure: fn(&Failure) -> Vec<u8>,
    call: impl FnOnce() -> Result<Vec<u8>, Failure>,
) -> i32 {
    if answer.is_null() {
        return INVALID_ARGUMENT;
    }
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        Err(failure(
            INTERNAL,
            "INTERNAL",
            "internal error, please report it with what went to standard error".into(),
        ))
    });
    let (code, bytes) =
        result.map_or_else(|failure| (failure.code, encode_failure(&failure)), |bytes| (0, bytes));
    // SAFETY: the caller vouches for the pointer, and what it holds need not be initialised.
    unsafe { answer.write(bytes.into()) };
    code
}

/// # Safety
/// The pointer must be null, or valid for as long as the result is used.
pub unsafe fn handle_at<'a, T>(pointer: *const T, field: &str) -> Result<&'a T, Failure> {
    // SAFETY: the caller vouches for the pointer.
    unsafe { pointer.as_ref() }.ok_or_else(|| invalid(field, "must not be null"))
}

/// # Safety
/// The pointer must be null, or a C string that outlives the result.
pub unsafe fn text_at<'a>(pointer: *const c_char, field: &str) -> Result<&'a str, Failure> {
    // SAFETY: the caller vouches for the pointer.
    let text = unsafe { handle_at(pointer, field).map(|_| CStr::from_ptr(pointer)) }?;
    text.to_str().map_err(|_| invalid(field, "must be in UTF-8"))
}

/// # Safety
/// The pointer must be null, or point to `length` bytes that outlive the result.
pub unsafe fn bytes_at<'a>(pointer: *const u8, length: usize) -> Result<&'a [u8], Failure> {
    match length {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(invalid("request", "must not be null unless its length is 0")),
        _ if isize::try_from(length).is_err() => Err(invalid("length", "must not be negative")),
        // SAFETY: the caller vouches for the bytes.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, length) }),
    }
}

pub fn decoded<M: Message + Default>(bytes: &[u8]) -> Result<M, Failure> {
    M::decode(bytes).map_err(|error| invalid("request", &error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        let mut answer = FootpathBytes { data: std::ptr::null_mut(), length: 0 };
        // SAFETY: the answer is writable, and is read and freed as it was given.
        unsafe {
            assert_eq!(answer_with(&mut answer, Failure::encode_to_vec, || panic!("on purpose")), INTERNAL);
            assert_eq!(
                decoded::<Failure>(bytes_at(answer.data, answer.length).unwrap()).unwrap().reason,
                "INTERNAL"
            );
            crate::footpath_bytes_free(answer);
        }
    }

    /// Run it with `FOOTPATH_WRITE_HEADER=1` to write the header again.
    #[test]
    fn the_header_is_up_to_date() {
        let (config, mut header) = (cbindgen::Config::from_file("cbindgen.toml").unwrap(), Vec::new());
        cbindgen::Builder::new()
            .with_config(config)
            .with_src("src/lib.rs")
            .generate()
            .unwrap()
            .write(&mut header);
        if std::env::var_os("FOOTPATH_WRITE_HEADER").is_some() {
            std::fs::write("include/footpath.h", &header).unwrap();
        }
        assert_eq!(
            std::fs::read_to_string("include/footpath.h").unwrap(),
            String::from_utf8(header).unwrap()
        );
    }
}
