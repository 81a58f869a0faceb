//! footpath's engine behind a C interface. The JavaScript package is this library built for WebAssembly, and the C# package
//! loads it.
//!
//! Every call takes an encoded message and gives one back, so nothing here knows the calls by name. `boundary` checks the
//! pointers and stops panics.

#![allow(unsafe_code)]

mod boundary;
#[cfg(not(target_family = "wasm"))]
mod json;
#[cfg(target_family = "wasm")]
mod wasm;

use std::ffi::c_char;
use std::sync::Mutex;

use boundary::{answer_with, bytes_at, decoded, handle_at, text_at};
use footpath::prost::Message;
use footpath::proto::{ActorCommand, ActorResponse, Failure};
use footpath::{Actor, Navigator};

/// Holds scenes and answers calls. Any number of threads may use one at the same time.
pub struct FootpathNavigator(Navigator);

/// A character that walks, is dragged and falls. Its calls from several threads take turns.
pub struct FootpathActor(Mutex<Option<Actor>>);

/// Bytes that the library has allocated. Pass them to `footpath_bytes_free` once.
#[repr(C)]
pub struct FootpathBytes {
    /// It is never null in an answer. A zero byte follows the last, so text can be used as a C string.
    pub data: *mut u8,
    /// It does not count that zero.
    pub length: usize,
}

/// Returns a navigator with no scenes and the default limits.
#[unsafe(no_mangle)]
pub extern "C" fn footpath_navigator_new() -> *mut FootpathNavigator {
    // A browser would have to download the level readers, and a server reads levels for it.
    let navigator =
        if cfg!(target_family = "wasm") { Navigator::without_level_files() } else { Navigator::new() };
    Box::into_raw(Box::new(FootpathNavigator(navigator)))
}

/// Frees a navigator. Null is ignored.
///
/// # Safety
/// It must have come from `footpath_navigator_new`, and no call may be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_navigator_free(navigator: *mut FootpathNavigator) {
    if !navigator.is_null() {
        // SAFETY: the caller gives the box back.
        drop(unsafe { Box::from_raw(navigator) });
    }
}

/// Makes a call. `method` is a unary call's name, such as "Route", or "MirrorScene", and `request` is its encoded message.
///
/// It returns a gRPC status code. `answer` gets the encoded response for 0, and otherwise an encoded Failure.
///
/// # Safety
/// Each pointer must be null or valid. `request` has `length` bytes, and may be null if that is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_call(
    navigator: *const FootpathNavigator,
    method: *const c_char,
    request: *const u8,
    length: usize,
    answer: *mut FootpathBytes,
) -> i32 {
    // SAFETY: the caller vouches for each pointer.
    unsafe {
        answer_with(answer, Failure::encode_to_vec, || {
            let navigator = &handle_at(navigator, "navigator")?.0;
            Ok(navigator.call(text_at(method, "method")?, bytes_at(request, length)?)?)
        })
    }
}

/// Returns an actor, whose first command must be `start`.
#[unsafe(no_mangle)]
pub extern "C" fn footpath_actor_new() -> *mut FootpathActor {
    Box::into_raw(Box::new(FootpathActor(Mutex::new(None))))
}

/// Frees an actor. Null is ignored.
///
/// # Safety
/// It must have come from `footpath_actor_new`, and no call may be using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_actor_free(actor: *mut FootpathActor) {
    if !actor.is_null() {
        // SAFETY: the caller gives the box back.
        drop(unsafe { Box::from_raw(actor) });
    }
}

/// Gives an actor an encoded ActorCommand. `navigator` answers its questions. If that is null, they are in the response, for a
/// server to answer.
///
/// It returns a gRPC status code. `answer` gets an encoded ActorResponse for 0, and otherwise an encoded Failure.
///
/// # Safety
/// Each pointer must be null or valid. `command` has `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_actor_call(
    actor: *const FootpathActor,
    navigator: *const FootpathNavigator,
    command: *const u8,
    length: usize,
    answer: *mut FootpathBytes,
) -> i32 {
    // SAFETY: the caller vouches for each pointer.
    unsafe {
        answer_with(answer, Failure::encode_to_vec, || {
            Ok(handle_at(actor, "actor")?
                .obey(decoded(bytes_at(command, length)?)?, navigator.as_ref())?
                .encode_to_vec())
        })
    }
}

impl FootpathActor {
    fn obey(
        &self,
        command: ActorCommand,
        navigator: Option<&FootpathNavigator>,
    ) -> Result<ActorResponse, Failure> {
        let mut actor = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        Ok(Actor::obey(&mut actor, command, navigator.map(|navigator| &navigator.0))?)
    }
}

/// Frees the bytes of an answer. Null data is ignored.
///
/// # Safety
/// They must be as the library gave them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn footpath_bytes_free(bytes: FootpathBytes) {
    if !bytes.data.is_null() {
        // SAFETY: `FootpathBytes::from` made this box, with its final zero.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes.data, bytes.length + 1)) });
    }
}

impl From<Vec<u8>> for FootpathBytes {
    fn from(mut bytes: Vec<u8>) -> Self {
        let length = bytes.len();
        bytes.reserve_exact(1);
        bytes.push(0);
        Self { data: Box::into_raw(bytes.into_boxed_slice()).cast(), length }
    }
}
