//! Tells the protocols on the one port apart. It also answers the requests that are not calls: CORS
//! preflights, and requests for the inspector's files.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::header::{self, HeaderValue};
use http::{Method, StatusCode, Version};
use tonic::Status;
use tonic::codegen::{BoxFuture, Service};
use tonic_web::GrpcWebLayer;
use tower_layer::Layer;

use super::connect::{self, Format};
use super::{Request, Response};
use crate::error::quoted;
use crate::server::admission::bodies::DrainedBody;
use crate::server::inspector;
use crate::server::router::{Endpoints, Protocol, Router};

const CONTENT_TYPES: &str = "application/json, application/proto, application/connect+json, application/connect+proto, \
    application/grpc, application/grpc-web, application/grpc-web-text";
const EXPOSED_HEADERS: &str = "grpc-status, grpc-message, grpc-status-details-bin, server-timing";
const PREFLIGHT_SECONDS: u32 = 7200;

/// The service that receives every HTTP request.
#[derive(Clone)]
pub struct Demux(pub Arc<Endpoints>);

impl Service<Request> for Demux {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request) -> Self::Future {
        if is_native_grpc(&request) {
            return Router(Arc::clone(&self.0), Protocol::Grpc).call(request);
        }
        // A client that waits for `100 Continue` sends nothing once it is refused.
        if request.version() < Version::HTTP_2 && !request.headers().contains_key(header::EXPECT) {
            request = request.map(|body| DrainedBody::wrap(body, self.0.scheduler.limits.stall_timeout));
        }
        let origin = self.0.origins.listed_origin(&request).cloned();
        let response = self.call_from_web(request);
        Box::pin(async move {
            let mut response = response.await?;
            let headers = response.headers_mut();
            headers.insert(header::VARY, HeaderValue::from_static("origin"));
            headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
            if let Some(origin) = origin {
                headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
                headers
                    .insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(EXPOSED_HEADERS));
            }
            Ok(response)
        })
    }
}

impl Demux {
    fn call_from_web(&self, mut request: Request) -> BoxFuture<Response, Infallible> {
        let router = |protocol| Router(Arc::clone(&self.0), protocol);
        let response = match *request.method() {
            Method::POST => match protocol_of(&request) {
                Some((Protocol::GrpcWeb, exact_type)) => {
                    request.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(exact_type));
                    return Box::pin(GrpcWebLayer::new().layer(router(Protocol::GrpcWeb)).call(request));
                }
                Some((protocol, _)) => return router(protocol).call(request),
                None => unknown_content_type(&request),
            },
            Method::OPTIONS => self.preflight(&request),
            Method::GET | Method::HEAD if !self.0.has_method(request.uri().path()) => {
                inspector::respond(&request)
            }
            _ => {
                let status = Status::unimplemented("a call must be a POST");
                refusal(StatusCode::METHOD_NOT_ALLOWED, &status, ("allow", "POST, OPTIONS"))
            }
        };
        Box::pin(std::future::ready(Ok(response)))
    }

    fn preflight(&self, request: &Request) -> Response {
        if let Err(error) = self.0.origins.check(request) {
            return connect::failure(error.into());
        }
        let mut response = Response::default();
        *response.status_mut() = StatusCode::NO_CONTENT;
        let headers = response.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("POST"));
        headers.insert(header::ACCESS_CONTROL_MAX_AGE, PREFLIGHT_SECONDS.into());
        if let Some(wanted) = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
            headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
        }
        response
    }
}

/// Returns whether the request is gRPC from a program. A browser could send the same content type, but it
/// always adds an `origin` header.
#[inline]
fn is_native_grpc(request: &Request) -> bool {
    let headers = request.headers();
    let is_grpc = |kind: &HeaderValue| {
        kind.as_bytes().strip_prefix(b"application/grpc").is_some_and(|rest| !rest.starts_with(b"-"))
    };
    request.version() == Version::HTTP_2
        && headers.get(header::CONTENT_TYPE).is_some_and(is_grpc)
        && !headers.contains_key(header::ORIGIN)
}

/// Returns the protocol of a POST, and its content type in canonical spelling. A web page cannot send any of
/// these types from a form, or without a preflight.
fn protocol_of(request: &Request) -> Option<(Protocol, &'static str)> {
    const BY_TYPE: [(Protocol, &str); 8] = [
        (Protocol::Connect(Format::Json), "application/json"),
        (Protocol::Connect(Format::Proto), "application/proto"),
        (Protocol::ConnectStream(Format::Json), "application/connect+json"),
        (Protocol::ConnectStream(Format::Proto), "application/connect+proto"),
        (Protocol::GrpcWeb, "application/grpc-web"),
        (Protocol::GrpcWeb, "application/grpc-web+proto"),
        (Protocol::GrpcWeb, "application/grpc-web-text"),
        (Protocol::GrpcWeb, "application/grpc-web-text+proto"),
    ];
    let given = request.headers().get(header::CONTENT_TYPE)?.to_str().ok()?.split(';').next()?.trim();
    BY_TYPE.into_iter().find(|(_, name)| name.eq_ignore_ascii_case(given))
}

fn unknown_content_type(request: &Request) -> Response {
    let given =
        request.headers().get(header::CONTENT_TYPE).and_then(|given| given.to_str().ok()).unwrap_or_default();
    let advice = if given == "application/grpc" || given.starts_with("application/grpc+") {
        "gRPC needs HTTP/2, and no `origin` header; from a browser, use gRPC-Web or JSON"
    } else {
        "for JSON, send the header `content-type: application/json`"
    };
    let status =
        Status::invalid_argument(format!("cannot take the content type {}; {advice}", quoted(given)));
    refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, &status, ("accept-post", CONTENT_TYPES))
}

fn refusal(code: StatusCode, status: &Status, (name, value): (&'static str, &'static str)) -> Response {
    let mut response = connect::failure(status.clone());
    *response.status_mut() = code;
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}
