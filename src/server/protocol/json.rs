//! Turns a request in the protobuf JSON mapping into an encoded message, and an encoded answer into JSON.

use std::sync::Arc;

use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::field::Field;
use crate::import::{Document, ParseError};
use crate::server::admission::byte_budget::{ByteBudget, CountedBuffer};
use crate::server::admission::item_limit::too_many_items;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// An answer takes about this many times its encoded size while it is held both so and decoded.
const DECODED_FACTOR: usize = 4;

/// The JSON form of one method's request and answer.
#[derive(Clone, Copy)]
pub struct Json {
    encode: fn(&Document) -> Result<Vec<u8>, ParseError>,
    /// This turns an encoded answer into JSON. It fails only if the buffer does.
    write: fn(&[u8], &mut CountedBuffer) -> serde_json::Result<()>,
}

impl Json {
    pub const fn of<Q: Message + DeserializeOwned, A: Message + Default + Serialize>() -> Self {
        Self {
            encode: |document| document.read::<Q>().map(|request| request.encode_to_vec()),
            write: |answer, buffer| {
                let answer = A::decode(answer).expect("the server has just encoded it");
                serde_json::to_writer(buffer, &answer)
            },
        }
    }

    /// Turns an encoded answer into JSON, or fails with [`Error::Overloaded`] before that takes more memory than the budget has.
    pub fn write(&self, answer: &[u8], budget: &Arc<ByteBudget>) -> Result<Vec<u8>, Error> {
        let reservation = budget.reserve(answer.len().saturating_mul(DECODED_FACTOR))?;
        let mut buffer = CountedBuffer { bytes: Vec::new(), reservation };
        (self.write)(answer, &mut buffer).map(|()| buffer.bytes).map_err(|_| Error::Overloaded)
    }

    /// Does the same for an answer that is too small to count.
    pub fn write_small(&self, answer: &[u8]) -> Vec<u8> {
        let mut buffer = CountedBuffer::default();
        (self.write)(answer, &mut buffer).expect("an answer's enums have known values");
        buffer.bytes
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::{RouteRequest, RouteResponse, Waypoint};

    #[test]
    fn an_answer_is_refused_before_its_json_outgrows_the_budget() {
        let answer = RouteResponse { waypoints: vec![Waypoint::default(); 50_000], ..Default::default() }
            .encode_to_vec();
        let (json, budget) = (Json::of::<RouteRequest, RouteResponse>(), ByteBudget::new(1 << 20));
        assert!(json.write(&answer, &budget).unwrap().len() > 2 << 20);
        let _other = budget.reserve(1 << 16).unwrap();
        assert_eq!(json.write(&answer, &budget), Err(Error::Overloaded));
    }
}
