//! Turns a request in the protobuf JSON mapping into an encoded message, and an encoded answer into JSON.

use std::io::Write;

use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::field::Field;
use crate::import::{Document, ParseError};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The JSON form of one method's request and answer.
#[derive(Clone, Copy)]
pub struct Json {
    encode: fn(&Document) -> Result<Vec<u8>, ParseError>,
    write: fn(&[u8], &mut dyn Write) -> serde_json::Result<()>,
}

impl Json {
    pub const fn of<Q: Message + DeserializeOwned, A: Message + Default + Serialize>() -> Self {
        Self {
            encode: |document| document.read::<Q>().map(|request| request.encode_to_vec()),
            write: |answer, buffer| {
                let answer = A::decode(answer).expect("the method has just encoded it");
                serde_json::to_writer(buffer, &answer)
            },
        }
    }

    /// Turns an encoded answer into JSON. It fails only if the buffer does.
    pub fn write(&self, answer: &[u8], buffer: &mut dyn Write) -> serde_json::Result<()> {
        (self.write)(answer, buffer)
    }

    /// Turns a JSON request into an encoded message. An empty one stands for `{}`. `check_items` may refuse it by its count of
    /// strings and objects, before any memory is spent on those.
    pub fn read(
        &self,
        request: &[u8],
        check_items: impl Fn(usize) -> Result<(), Error>,
    ) -> Result<Vec<u8>, Error> {
        let invalid = |problem: String| Error::from(Field::top("request").invalid(problem));
        let text = str::from_utf8(request).map_err(|_| invalid("JSON must be in UTF-8".to_owned()))?;
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let (document, items) = Document::json(if text.is_empty() { "{}" } else { text })
            .map_err(|error| invalid(error.problem))?;
        check_items(items)?;
        (self.encode)(&document).map_err(|error| invalid(error.problem))
    }
}
