//! The scene inspector's files, which are built into the binary.

use http::{StatusCode, header};
use tonic::body::Body;

use super::protocol::{Request, Response};

/// It loads nothing from elsewhere, and no other page may frame it and steer a user's clicks.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../inspector/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &files![
    "api.js",
    "camera.js",
    "character.js",
    "controls.js",
    "dom.js",
    "drafts.js",
    "exports.js",
    "ground.js",
    "icon.svg",
    "index.html",
    "keys.js",
    "main.js",
    "marks.js",
    "notices.js",
    "palette.js",
    "panels.js",
    "patch.js",
    "pen.js",
    "plan.js",
    "pointers.js",
    "reports.js",
    "scenery.js",
    "scenes.js",
    "state.js",
    "style.css",
    "tile.js",
    "token.js",
    "tools.js",
];

pub fn respond(request: &Request) -> Response {
    let name = Some(request.uri().path().trim_start_matches('/'))
        .filter(|name| !name.is_empty())
        .unwrap_or("index.html");
    let (status, extension, text) = match FILES.iter().find(|(file, _)| *file == name) {
        Some((_, text)) => (StatusCode::OK, name.rsplit('.').next(), *text),
        None => (StatusCode::NOT_FOUND, None, "There is no such page. The inspector is at /.\n"),
    };
    let content_type = match extension {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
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
