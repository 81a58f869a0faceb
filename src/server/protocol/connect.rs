//! Serves the Connect protocol. A unary call is a plain POST of one message, as JSON or protobuf, and a
//! stream wraps each message in an envelope.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Instant;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody};
use prost::Message;
use serde_json::{Value, json};
use tonic::body::Body;
use tonic::codegen::tokio_stream::StreamExt;
use tonic::{Code, Status};

use super::json::Json;
use super::{Request, Response, deadline};
use crate::error::Error;
use crate::field::Field;
use crate::proto::{WatchScenesRequest, WatchScenesResponse};
use crate::server::admission::byte_budget::CountedBody;
use crate::server::exec::scheduler::{Job, Scheduler};
use crate::server::methods::{Method, decoded};
use crate::server::net::accept::caller_of;

/// An envelope has a byte of flags and four of length before its message.
const ENVELOPE_BYTES: usize = 5;
/// This flag marks a stream's last envelope, which holds its status.
const END_OF_STREAM: u8 = 2;
const WATCH_JSON: Json = Json::of::<WatchScenesRequest, WatchScenesResponse>();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Proto,
}

pub async fn unary(
    scheduler: &Scheduler,
    method: &'static Method,
    format: Format,
    request: Request,
    started: Instant,
) -> Result<Response, Status> {
    refuse_compression(&request, "content-encoding")?;
    let caller = caller_of(&request);
    let deadline = deadline::of_connect(request.headers(), started)?;
    let (body, _reservation) = scheduler.limits.request_budget(method.uploads()).count(request.into_body());
    let is_json = format == Format::Json;
    let answering = async {
        let request = receive(body, scheduler.limits.size_limit(method.uploads())).await?;
        let job =
            Job { method, request, is_request_json: is_json, is_answer_json: is_json, caller, deadline };
        Ok::<_, Status>(scheduler.answer(job).await?)
    };
    let (answer, reservation) =
        deadline::within(deadline, pin!(answering)).await.ok_or(Error::DeadlineExceeded)??;
    let answer = match reservation {
        Some(reservation) => reservation.attach_to(answer.into()),
        None => answer.into(),
    };
    let content_type = if is_json { "application/json" } else { "application/proto" };
    let mut response = response(content_type, Body::new(Full::new(answer)));
    let timing = format!("call;dur={:.3}", started.elapsed().as_secs_f64() * 1000.0);
    response.headers_mut().insert("server-timing", timing.try_into().expect("it is ASCII"));
    Ok(response)
}

pub async fn watch(scheduler: &Scheduler, format: Format, request: Request) -> Result<Response, Status> {
    refuse_compression(&request, "connect-content-encoding")?;
    let (body, _reservation) = scheduler.limits.request_budget(false).count(request.into_body());
    let received = receive(body, scheduler.limits.size_limit(false)).await?;
    let message = match received.split_first_chunk::<ENVELOPE_BYTES>() {
        Some((&[0, a, b, c, d], message)) if u32::from_be_bytes([a, b, c, d]) as usize == message.len() => {
            message
        }
        _ => {
            let problem = "must be one message, after a zero byte and its length in four big-endian bytes";
            return Err(Error::from(Field::top("request").invalid(problem)).into());
        }
    };
    let request = match format {
        Format::Json => decoded(&WATCH_JSON.read(message, scheduler.limits.item_limit(false))?),
        Format::Proto => decoded(message),
    };
    let mut has_ended = false;
    let envelopes = scheduler.changes.watch(request?)?.map_while(move |change| {
        let envelope = match change {
            _ if has_ended => return None,
            Ok(change) if format == Format::Json => envelope(0, &(WATCH_JSON.write)(&change)),
            Ok(change) => envelope(0, &change),
            Err(status) => {
                has_ended = true;
                last_envelope(&status)
            }
        };
        Some(Ok::<_, Infallible>(Frame::data(envelope)))
    });
    Ok(response(stream_type(format), Body::new(StreamBody::new(envelopes))))
}

/// Builds the response to a unary call that failed. Like tonic's, it carries the status as an extension.
pub fn failure(status: Status) -> Response {
    let mut response = response("application/json", Body::new(described(&status).to_string()));
    *response.status_mut() = StatusCode::from_u16(name_and_http_status(status.code()).1).unwrap_or_default();
    if status.code() == Code::Unauthenticated {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response.extensions_mut().insert(status);
    response
}

/// Builds the response to a streaming call that failed, whose status travels in its last envelope.
pub fn stream_failure(format: Format, status: Status) -> Response {
    let mut response = response(stream_type(format), Body::new(Full::new(last_envelope(&status))));
    response.extensions_mut().insert(status);
    response
}

fn refuse_compression(request: &Request, header: &str) -> Result<(), Status> {
    match request.headers().get(header) {
        Some(encoding) if encoding != "identity" => Err(Status::unimplemented(format!(
            "compressed requests are not taken; the only {header} is identity"
        ))),
        _ => Ok(()),
    }
}

async fn receive(mut body: CountedBody, (most_bytes, setting): (usize, &str)) -> Result<Bytes, Status> {
    let mut received = Vec::new();
    while let Some(frame) = body.frame().await {
        let data = frame?.into_data().unwrap_or_default();
        if received.len() + data.len() > most_bytes {
            return Err(Status::out_of_range(format!(
                "the request is past the limit of {most_bytes} bytes ({setting})"
            )));
        }
        received.extend_from_slice(&data);
    }
    Ok(received.into())
}

fn response(content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn stream_type(format: Format) -> &'static str {
    if format == Format::Json { "application/connect+json" } else { "application/connect+proto" }
}

fn envelope(flags: u8, message: &[u8]) -> Bytes {
    [&[flags][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

fn last_envelope(status: &Status) -> Bytes {
    envelope(END_OF_STREAM, json!({"error": described(status)}).to_string().as_bytes())
}

/// Writes a status as a Connect error. Each detail's `debug` member repeats it as JSON, for clients that have
/// no protobuf decoder.
fn described(status: &Status) -> Value {
    let details = tonic_types::Status::decode(status.details()).unwrap_or_default().details;
    let details = details.iter().filter_map(|detail| {
        let info = tonic_types::pb::ErrorInfo::decode(&*detail.value).ok()?;
        Some(json!({
            "type": detail.type_url.rsplit('/').next(),
            "value": BASE64_STANDARD_NO_PAD.encode(&detail.value),
            "debug": {"reason": info.reason, "domain": info.domain},
        }))
    });
    json!({"code": name_and_http_status(status.code()).0, "message": status.message(), "details": Vec::from_iter(details)})
}

fn name_and_http_status(code: Code) -> (&'static str, u16) {
    match code {
        Code::Cancelled => ("canceled", 499),
        Code::Ok | Code::Unknown => ("unknown", 500),
        Code::InvalidArgument => ("invalid_argument", 400),
        Code::DeadlineExceeded => ("deadline_exceeded", 504),
        Code::NotFound => ("not_found", 404),
        Code::AlreadyExists => ("already_exists", 409),
        Code::PermissionDenied => ("permission_denied", 403),
        Code::ResourceExhausted => ("resource_exhausted", 429),
        Code::FailedPrecondition => ("failed_precondition", 400),
        Code::Aborted => ("aborted", 409),
        Code::OutOfRange => ("out_of_range", 400),
        Code::Unimplemented => ("unimplemented", 501),
        Code::Internal => ("internal", 500),
        Code::Unavailable => ("unavailable", 503),
        Code::DataLoss => ("data_loss", 500),
        Code::Unauthenticated => ("unauthenticated", 401),
    }
}
