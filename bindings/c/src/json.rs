//! The same calls in the protobuf JSON mapping, for a program that has no protobuf library.

use std::ffi::c_char;

use footpath::proto::Failure;

use crate::boundary::{answer_with, handle_at, invalid, text_at};
use crate::{FootpathActor, FootpathBytes, FootpathNavigator};

fn in_words(failure: &Failure) -> Vec<u8> {
    format!("{}: {}", failure.reason, failure.message).into_bytes()
}

/// Does what `footpath_call` does, with the request and the response as JSON in UTF-8. A failure is the text "REASON: message".
///
/// # Safety
/// Each pointer must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_call_json(
    navigator: *const FootpathNavigator,
    method: *const c_char,
    request: *const c_char,
    answer: *mut FootpathBytes,
) -> i32 {
    // SAFETY: the caller vouches for each pointer.
    unsafe {
        answer_with(answer, in_words, || {
            let navigator = &handle_at(navigator, "navigator")?.0;
            Ok(navigator.call_json(text_at(method, "method")?, text_at(request, "request")?)?.into_bytes())
        })
    }
}

/// Does what `footpath_actor_call` does, with JSON as in `footpath_call_json`.
///
/// # Safety
/// Each pointer must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_actor_call_json(
    actor: *const FootpathActor,
    navigator: *const FootpathNavigator,
    command: *const c_char,
    answer: *mut FootpathBytes,
) -> i32 {
    // SAFETY: the caller vouches for each pointer.
    unsafe {
        answer_with(answer, in_words, || {
            let command = serde_json::from_str(text_at(command, "command")?)
                .map_err(|error| invalid("command", &error.to_string()))?;
            let response = handle_at(actor, "actor")?.obey(command, navigator.as_ref())?;
            Ok(serde_json::to_vec(&response).expect("a response's enums have known values"))
        })
    }
}
