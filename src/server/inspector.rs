//! The scene inspector's files, which are built into the binary.

use http::{StatusCode, header};
use tonic::body::Body;

use super::protocol::{Request, Response};

/// It loads nothing from elsewhere, and no other page may frame it and steer a user's clicks. A blob is a
/// background picture that the user chose.
const POLICY: &str =
    "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Each file has its name, its content type and its text. `build.rs` lists them from `inspector/`.
const FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/inspector_files.rs"));

pub fn respond(request: &Request) -> Response {
    let name = Some(request.uri().path().trim_start_matches('/'))
        .filter(|name| !name.is_empty())
        .unwrap_or("index.html");
    let (status, content_type, text) = match FILES.iter().find(|(file, ..)| *file == name) {
        Some(&(_, content_type, text)) => (StatusCode::OK, content_type, text),
        None => (
            StatusCode::NOT_FOUND,
            "text/plain; charset=utf-8",
            "There is no such page. The inspector is at /.\n",
        ),
    };
    let body =
        if request.method() == http::Method::HEAD { Body::empty() } else { Body::new(text.to_owned()) };
    (http::Response::builder().status(status))
        .header(header::CONTENT_TYPE, content_type)
        .header(header::CONTENT_SECURITY_POLICY, POLICY)
        .header(header::CACHE_CONTROL, "no-cache")
        .body(body)
        .expect("the headers are constants")
}
