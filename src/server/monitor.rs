//! Serves `/metrics` to Prometheus and `/healthz` to probes, in plain HTTP on a port of their own.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use http::{Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tonic::codegen::tokio_stream::StreamExt;

use super::metrics::Labels;
use super::router::Endpoints;
use crate::store::StoreSync;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Monitor {
    pub endpoints: Arc<Endpoints>,
    pub store_sync: Option<Arc<StoreSync>>,
    pub is_serving: AtomicBool,
}

impl Monitor {
    /// Answers requests for ever. Dropping the future closes its connections.
    pub async fn serve(self: Arc<Self>, listener: TcpListener) -> Infallible {
        let mut connections = JoinSet::new();
        let mut incoming = std::pin::pin!(super::net::accept::accept(listener));
        loop {
            let Some(Ok(stream)) = incoming.next().await else { continue };
            while connections.try_join_next().is_some() {}
            let monitor = Arc::clone(&self);
            let service =
                service_fn(move |request| std::future::ready(monitor.respond(request.uri().path())));
            connections.spawn(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .serve_connection(TokioIo::new(stream), service),
            );
        }
    }

    fn respond(&self, path: &str) -> http::Result<Response<String>> {
        let plain = |status: StatusCode, text: &str| (status, "text/plain", format!("{text}\n"));
        let (status, kind, body) = match path {
            "/metrics" => {
                let mut text = String::new();
                encode(&mut text, &self.registry()).expect("writing to a string cannot fail");
                (StatusCode::OK, OPEN_METRICS, text)
            }
            "/healthz" if self.is_serving.load(Relaxed) => plain(StatusCode::OK, "serving"),
            "/healthz" => plain(StatusCode::SERVICE_UNAVAILABLE, "stopping"),
            _ => plain(StatusCode::NOT_FOUND, "This port has /metrics and /healthz."),
        };
        Response::builder().status(status).header(header::CONTENT_TYPE, kind).body(body)
    }

    fn registry(&self) -> Registry {
        let scheduler = &self.endpoints.scheduler;
        let mut registry = Registry::with_prefix("footpath");
        let metrics = &scheduler.context.metrics;
        let navigator = &scheduler.context.navigator;
        let gauge = |value: usize| ConstGauge::new(value as i64);
        let counter = |value: &AtomicU64| ConstCounter::new(value.load(Relaxed));
        let queues = Family::<Labels<1>, Gauge>::default();
        for (lane, length) in scheduler.queue_lengths() {
            queues.get_or_create(&[("lane", lane)]).set(length as i64);
        }
        registry.register("calls", "Calls that have ended", metrics.calls.clone());
        registry.register(
            "call_seconds",
            "From a call's headers to its answer",
            metrics.call_seconds.clone(),
        );
        registry.register(
            "calls_in_flight",
            "Calls not yet answered",
            gauge(self.endpoints.in_flight.load(Relaxed)),
        );
        registry.register("routes", "Routes answered, in batches too", metrics.routes.clone());
        registry.register("batched_queries", "Queries answered in batches", metrics.batched_queries.clone());
        registry.register("agent_steps", "Agents moved for a tick", metrics.agent_steps.clone());
        registry.register("agent_routes", "Those that needed a new route", metrics.agent_routes.clone());
        registry.register("queue_length", "Calls waiting or running off the async threads", queues);
        registry.register("watchers", "Open WatchScenes streams", gauge(scheduler.changes.watchers()));
        registry.register("scenes", "Scenes served", gauge(navigator.scenes.len()));
        registry.register("cache_bytes", "Compiled grids held", gauge(navigator.grids.bytes()));
        registry.register("cache_limit_bytes", "The cache's limit", gauge(navigator.limits.cache_bytes));
        registry.register(
            "cache_misses",
            "Grids that a query had to compile",
            counter(&navigator.grids.misses),
        );
        registry.register(
            "cache_evictions",
            "Grids evicted to make room",
            counter(&navigator.grids.evictions),
        );
        if let Some(store_sync) = &self.store_sync {
            registry.register(
                "store_up",
                "Whether the store answered last time",
                gauge(store_sync.is_up.load(Relaxed).into()),
            );
            registry.register("store_failures", "Failed uses of the store", store_sync.failures.clone());
            registry.register("store_write_seconds", "Writes to the store", store_sync.write_seconds.clone());
        }
        registry
    }
}
