//! Reads a gRPC request's message and writes its answer, within the limits on memory and time.

use std::pin::pin;
use std::time::Instant;

use bytes::Bytes;
use tonic::Status;
use tonic::server::{Grpc, ServerStreamingService, UnaryService};

use super::codec::BytesCodec;
use super::{Request, Response, deadline};
use crate::calls::{Method, decoded};
use crate::error::Error;
use crate::server::changes::WatchStream;
use crate::server::exec::scheduler::{Job, Scheduler};
use crate::server::net::accept::caller_of;

pub async fn unary(
    scheduler: &Scheduler,
    method: &'static Method,
    request: Request,
    deadline: Option<Instant>,
) -> Response {
    let (most_bytes, _) = scheduler.limits.size_limit(method.uploads());
    let mut grpc = Grpc::new(BytesCodec).max_decoding_message_size(most_bytes);
    let (caller, (head, body)) = (caller_of(&request), request.into_parts());
    let (body, _reservation) = scheduler.limits.count(body, method.uploads());
    let mut answer_reservation = None;
    let slot = &mut answer_reservation;
    let service = Once(Some(move |request| async move {
        let job = Job { method, request, is_request_json: false, is_answer_json: false, caller, deadline };
        let answer;
        (answer, *slot) = scheduler.answer(job).await?;
        Ok(answer.into())
    }));
    let response =
        deadline::within(deadline, pin!(grpc.unary(service, http::Request::from_parts(head, body)))).await;
    let response = response.unwrap_or_else(|| Status::from(Error::DeadlineExceeded).into_http());
    response.map(|body| scheduler.limits.pace(body, answer_reservation))
}

pub async fn watch(scheduler: &Scheduler, request: Request) -> Response {
    let mut grpc = Grpc::new(BytesCodec).max_decoding_message_size(scheduler.limits.size_limit(false).0);
    let (head, body) = request.into_parts();
    let (body, _reservation) = scheduler.limits.count(body, false);
    grpc.server_streaming(WatchService(scheduler), http::Request::from_parts(head, body)).await
}

/// Adapts a closure to tonic's service trait, for a single call.
struct Once<F>(Option<F>);

impl<F: FnOnce(Bytes) -> A, A: Future<Output = Result<tonic::Response<Vec<u8>>, Status>>> UnaryService<Bytes>
    for Once<F>
{
    type Response = Vec<u8>;
    type Future = A;

    fn call(&mut self, request: tonic::Request<Bytes>) -> A {
        self.0.take().expect("a unary call has one request")(request.into_inner())
    }
}

struct WatchService<'a>(&'a Scheduler);

impl ServerStreamingService<Bytes> for WatchService<'_> {
    type Response = Vec<u8>;
    type ResponseStream = WatchStream;
    type Future = std::future::Ready<Result<tonic::Response<WatchStream>, Status>>;

    fn call(&mut self, request: tonic::Request<Bytes>) -> Self::Future {
        let watch = decoded(request.get_ref()).and_then(|request| self.0.changes.watch(request));
        std::future::ready(watch.map(tonic::Response::new).map_err(Status::from))
    }
}
