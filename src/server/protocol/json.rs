//! Reads and writes JSON within the server's limits on items and memory.

use std::sync::Arc;

use crate::calls::Json;
use crate::error::Error;
use crate::server::admission::byte_budget::{ByteBudget, CountedBuffer};
use crate::server::admission::item_limit::too_many_items;

/// An answer takes about this many times its encoded size while it is held both so and decoded.
const DECODED_FACTOR: usize = 4;

/// Turns an encoded answer into JSON, or fails with [`Error::Overloaded`] before that takes more memory than the budget has.
pub fn write(json: Json, answer: &[u8], budget: &Arc<ByteBudget>) -> Result<Vec<u8>, Error> {
    let reservation = budget.reserve(answer.len().saturating_mul(DECODED_FACTOR))?;
    let mut buffer = CountedBuffer { bytes: Vec::new(), reservation };
    json.write(answer, &mut buffer).map(|()| buffer.bytes).map_err(|_| Error::Overloaded)
}

/// Does the same for an answer that is too small to count.
pub fn write_small(json: Json, answer: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    json.write(answer, &mut bytes).expect("an answer's enums have known values");
    bytes
}

/// Turns a JSON request into an encoded message. The request may hold `most_items` strings and objects, and `setting` names the
/// limit that this number comes from.
pub fn read(json: Json, request: &[u8], (most_items, setting): (usize, &str)) -> Result<Vec<u8>, Error> {
    json.read(
        request,
        |items| if items > most_items { Err(too_many_items(most_items, setting)) } else { Ok(()) },
    )
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::proto::{RouteRequest, RouteResponse, Waypoint};

    #[test]
    fn an_answer_is_refused_before_its_json_outgrows_the_budget() {
        let answer = RouteResponse { waypoints: vec![Waypoint::default(); 50_000], ..Default::default() }
            .encode_to_vec();
        let (json, budget) = (Json::of::<RouteRequest, RouteResponse>(), ByteBudget::new(1 << 20));
        assert!(write(json, &answer, &budget).unwrap().len() > 2 << 20);
        let _other = budget.reserve(1 << 16).unwrap();
        assert_eq!(write(json, &answer, &budget), Err(Error::Overloaded));
    }
}
