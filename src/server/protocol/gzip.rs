//! Turns a request that is compressed with gzip into a plain one. The size limit and the budget apply to both forms.

use std::io::{self, Read, Write};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use http_body_util::Full;
use tonic::Status;
use tonic::body::Body;
use tonic::metadata::MetadataValue;

use super::Request;
use super::connect::{ENVELOPE_BYTES, only_envelope, receive, too_large};
use crate::error::Error;
use crate::field::Field;
use crate::server::admission::byte_budget::CountedBuffer;
use crate::server::admission::message_limits::MessageLimits;

/// This header names the compression of a whole body. With any other, the message is compressed inside its envelope.
pub const OF_THE_BODY: &str = "content-encoding";
/// Other calls get a turn after this many bytes have been inflated, which takes some tens of microseconds.
const BYTES_PER_TURN: u64 = 32 << 10;

/// `header` is the one that names the compression in the request's protocol.
pub async fn inflate(
    request: Request,
    header: &str,
    limits: &MessageLimits,
    uploads: bool,
) -> Result<Request, Status> {
    let (mut head, body) = request.into_parts();
    match head.headers.remove(header) {
        Some(encoding) if encoding == "gzip" => {}
        Some(encoding) if encoding != "identity" => {
            let mut refusal = Status::unimplemented(format!("{header} must be gzip or identity"));
            refusal
                .metadata_mut()
                .insert("grpc-accept-encoding", MetadataValue::from_static("gzip,identity"));
            return Err(refusal);
        }
        _ => return Ok(Request::from_parts(head, body)),
    }
    let (limit @ (most_bytes, setting), (body, _reservation)) =
        (limits.size_limit(uploads), limits.count(body, uploads));
    let prefix = if header == OF_THE_BODY { 0 } else { ENVELOPE_BYTES };
    let received = receive(body, (most_bytes.saturating_add(prefix), setting)).await?;
    let (flags, packed) = if prefix == 0 { (1, &received[..]) } else { only_envelope(&received)? };
    if flags != 1 || received.is_empty() {
        return Ok(Request::from_parts(head, Body::new(Full::new(received))));
    }
    let failure = |error: io::Error| match error.kind() {
        io::ErrorKind::OutOfMemory => Error::Overloaded,
        _ => Field::top("request").invalid(format!("its gzip is damaged: {error}")).into(),
    };
    let mut plain =
        CountedBuffer { bytes: Vec::new(), reservation: Some(limits.request_budget(uploads).open()) };
    plain.write_all(&[0; ENVELOPE_BYTES][..prefix]).map_err(failure)?;
    let mut decoder = MultiGzDecoder::new(packed);
    while io::copy(&mut decoder.by_ref().take(BYTES_PER_TURN), &mut plain).map_err(failure)? == BYTES_PER_TURN
        && plain.bytes.len() - prefix <= most_bytes
    {
        tokio::task::yield_now().await;
    }
    let length =
        u32::try_from(plain.bytes.len() - prefix).ok().filter(|&length| length as usize <= most_bytes);
    let length = length.ok_or_else(|| too_large(limit))?;
    if prefix > 0 {
        plain.bytes[1..prefix].copy_from_slice(&length.to_be_bytes());
    }
    Ok(Request::from_parts(head, Body::new(Full::new(Bytes::from_owner(plain)))))
}
