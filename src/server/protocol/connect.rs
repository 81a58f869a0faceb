//! Serves the Connect protocol. A unary call is a plain POST of one message, as JSON or protobuf, and a
//! stream wraps each message in an envelope.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Instant;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody};
use prost::Message;
use serde_json::{Value, json};
use tonic::body::Body;
use tonic::codegen::tokio_stream::StreamExt;
use tonic::{Code, Status};

use super::health_reflection::Handler;
use super::json;
use super::{Request, Response, deadline};
use crate::calls::{Json, Method, decoded};
use crate::error::Error;
use crate::field::Field;
use crate::proto::{WatchScenesRequest, WatchScenesResponse};
use crate::server::admission::bodies::CountedBody;
use crate::server::exec::scheduler::{Job, Scheduler};
use crate::server::net::accept::caller_of;

/// An envelope has a byte of flags and four of length before its message.
pub const ENVELOPE_BYTES: usize = 5;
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
    let caller = caller_of(&request);
    let deadline = deadline::of_connect(request.headers(), started)?;
    let (body, _reservation) = scheduler.limits.count(request.into_body(), method.uploads());
    let is_json = format == Format::Json;
    let answering = async {
        let request = receive(body, scheduler.limits.size_limit(method.uploads())).await?;
        let job =
            Job { method, request, is_request_json: is_json, is_answer_json: is_json, caller, deadline };
        Ok::<_, Status>(scheduler.answer(job).await?)
    };
    let (answer, reservation) =
        deadline::within(deadline, pin!(answering)).await.ok_or(Error::DeadlineExceeded)??;
    let content_type = if is_json { "application/json" } else { "application/proto" };
    let mut response =
        response(content_type, scheduler.limits.pace(Body::new(Full::new(Bytes::from(answer))), reservation));
    let timing = format!("call;dur={:.3}", started.elapsed().as_secs_f64() * 1000.0);
    response.headers_mut().insert("server-timing", timing.try_into().expect("it is ASCII"));
    Ok(response)
}

pub async fn watch(scheduler: &Scheduler, format: Format, request: Request) -> Result<Response, Status> {
    let (body, _reservation) = scheduler.limits.count(request.into_body(), false);
    let received = receive(body, scheduler.limits.size_limit(false)).await?;
    let (0, message) = only_envelope(&received)? else { return Err(bad_envelope()) };
    let request = match format {
        Format::Json => decoded(&json::read(WATCH_JSON, message, scheduler.limits.item_limit(false))?),
        Format::Proto => decoded(message),
    };
    let mut has_ended = false;
    let envelopes = scheduler.changes.watch(request?)?.map_while(move |change| {
        let envelope = match change {
            _ if has_ended => return None,
            Ok(change) if format == Format::Json => envelope(0, &json::write_small(WATCH_JSON, &change)),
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

/// Passes a stream of protobuf messages to a gRPC service. The two protocols have the same envelopes, and differ in where the
/// status goes.
pub async fn stream_by_grpc(handler: &Handler, mut request: Request) -> Result<Response, Status> {
    if let Some(encoding) = request.headers_mut().remove("connect-content-encoding") {
        request.headers_mut().insert("grpc-encoding", encoding);
    }
    let Ok(answer) = handler(request).await;
    let failure_in =
        |headers: &HeaderMap| Status::from_header_map(headers).filter(|status| status.code() != Code::Ok);
    failure_in(answer.headers()).map_or(Ok(()), Err)?;
    let body = answer.into_body().map_frame(move |frame| match frame.trailers_ref().map(failure_in) {
        Some(Some(status)) => Frame::data(last_envelope(&status)),
        Some(None) => Frame::data(envelope(END_OF_STREAM, b"{}")),
        None => frame,
    });
    Ok(response(stream_type(Format::Proto), Body::new(body)))
}

/// Returns the flags and the message of a body that has one envelope.
pub fn only_envelope(body: &[u8]) -> Result<(u8, &[u8]), Status> {
    match body.split_first_chunk::<ENVELOPE_BYTES>() {
        Some((&[flags, a, b, c, d], message))
            if u32::from_be_bytes([a, b, c, d]) as usize == message.len() =>
        {
            Ok((flags, message))
        }
        _ => Err(bad_envelope()),
    }
}

fn bad_envelope() -> Status {
    let problem = "must be one message, after a zero byte and its length in four big-endian bytes";
    Error::from(Field::top("request").invalid(problem)).into()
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

pub async fn receive(mut body: CountedBody, (most_bytes, setting): (usize, &str)) -> Result<Bytes, Status> {
    let mut received = Vec::new();
    while let Some(frame) = body.frame().await {
        let data = frame?.into_data().unwrap_or_default();
        if received.len() + data.len() > most_bytes {
            return Err(too_large((most_bytes, setting)));
        }
        received.extend_from_slice(&data);
    }
    Ok(received.into())
}

pub fn too_large((most_bytes, setting): (usize, &str)) -> Status {
    Status::out_of_range(format!("the request is past the limit of {most_bytes} bytes ({setting})"))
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
