//! Turns a request in the protobuf JSON mapping into an encoded message, and an encoded answer into JSON.

use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::field::Field;
use crate::import::{Document, ParseError};
use crate::server::admission::item_limit::too_many_items;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The JSON form of one method's request and answer.
#[derive(Clone, Copy)]
pub struct Json {
    encode: fn(&Document) -> Result<Vec<u8>, ParseError>,
    /// This turns an encoded answer into JSON.
    pub write: fn(&[u8]) -> Vec<u8>,
}

impl Json {
    pub const fn of<Q: Message + DeserializeOwned, A: Message + Default + Serialize>() -> Self {
        Self {
            encode: |document| document.read::<Q>().map(|request| request.encode_to_vec()),
            write: |answer| {
                let answer = A::decode(answer).expect("the server has just encoded it");
                serde_json::to_vec(&answer).expect("an answer's enums have known values")
            },
        }
    }

    /// Turns a JSON request into an encoded message. An empty body stands for `{}`. The request may hold `most_items`
    /// strings and objects, and `setting` names the limit that this number comes from.
    pub fn read(&self, request: &[u8], (most_items, setting): (usize, &str)) -> Result<Vec<u8>, Error> {
        let invalid = |problem: String| Error::from(Field::top("request").invalid(problem));
        let text = str::from_utf8(request).map_err(|_| invalid("JSON must be in UTF-8".to_owned()))?;
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let (document, items) = Document::json(if text.is_empty() { "{}" } else { text })
            .map_err(|error| invalid(error.problem))?;
        if items > most_items {
            return Err(too_many_items(most_items, setting));
        }
        (self.encode)(&document).map_err(|error| invalid(error.problem))
    }
}
