//! Makes calls by name, with encoded messages. The server and every binding share this one table, so a new call needs no
//! code in any of them.
//!
//! `methods` is the table, and `json` turns its messages to and from JSON.

mod json;
mod methods;

use prost::Message;

use crate::error::{Error, choices, quoted};
use crate::field::Field;
use crate::navigator::{Navigator, NoJournal};
use crate::watchdog::Watchdog;
pub use json::Json;
pub use methods::{Context, METHODS, Method, Run};
#[cfg(feature = "server")]
pub use methods::{MethodKind, Observer};

/// These are the table's names and handlers alone, so that a program that sends no JSON links none of its code.
static HANDLERS: [(&str, Run); METHODS.len()] = {
    let (mut handlers, mut index) = ([("", METHODS[0].run); METHODS.len()], 0);
    while index < handlers.len() {
        handlers[index] = (METHODS[index].name, METHODS[index].run);
        index += 1;
    }
    handlers
};

impl Navigator {
    /// Makes a call by its name, such as `Route`, with its encoded request, and returns the encoded response. It takes each unary
    /// call of the API, and `MirrorScene` for [`Self::mirror_scene`].
    pub fn call(&self, method: &str, request: &[u8]) -> Result<Vec<u8>, Error> {
        let context = Context { navigator: self, journal: &NoJournal, observer: &() };
        HANDLERS[index_of(method)?].1(&context, request, &mut Watchdog::unlimited())
    }

    /// Does what [`Self::call`] does, in the JSON that the server reads and writes.
    pub fn call_json(&self, method: &str, request: &str) -> Result<String, Error> {
        let (Method { json, .. }, mut text) = (&METHODS[index_of(method)?], Vec::new());
        let answer = self.call(method, &json.read(request.as_bytes(), |_| Ok(()))?)?;
        json.write(&answer, &mut text).expect("a vector takes any length");
        Ok(String::from_utf8(text).expect("JSON is in UTF-8"))
    }
}

fn index_of(method: &str) -> Result<usize, Error> {
    let names = || HANDLERS.iter().map(|&(name, _)| name);
    let unknown =
        || Field::top("method").invalid(format!("there is no call {}; {}", quoted(method), choices(names())));
    Ok(names().position(|name| name == method).ok_or_else(unknown)?)
}

pub fn decoded<M: Message + Default>(bytes: &[u8]) -> Result<M, Error> {
    M::decode(bytes).map_err(|error| Field::top("request").invalid(error.to_string()).into())
}
