//! The server's counters and histograms. No label's value comes from a request, so their number is bounded.

use std::sync::OnceLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tonic::Code;

use crate::calls::Observer;
use crate::proto::{BatchResponse, Outcome, RouteResponse, SteerResponse, answer};

/// The names of the gRPC status codes, indexed by code.
const CODES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

const OUTCOMES: [(Outcome, &str); 4] = [
    (Outcome::Complete, "complete"),
    (Outcome::Partial, "partial"),
    (Outcome::Unreachable, "unreachable"),
    (Outcome::BudgetExhausted, "budget_exhausted"),
];

pub type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    pub calls: Family<Labels<2>, Counter>,
    pub call_seconds: Family<Labels<1>, Histogram>,
    pub routes: Family<Labels<1>, Counter>,
    /// The members of `routes`, in the order of [`OUTCOMES`].
    by_outcome: [Counter; 4],
    pub batched_queries: Counter,
    pub agent_steps: Counter,
    pub agent_routes: Counter,
}

/// The metrics of one method, looked up once and not at each call.
pub struct MethodMetrics {
    method: &'static str,
    calls: Family<Labels<2>, Counter>,
    by_code: [OnceLock<Counter>; CODES.len()],
    seconds: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        let routes = Family::<Labels<1>, Counter>::default();
        Self {
            calls: Family::default(),
            // The buckets run from 25 microseconds to 6.5 seconds.
            call_seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(25e-6, 2.0, 19))
            }),
            by_outcome: OUTCOMES.map(|(_, name)| routes.get_or_create_owned(&[("outcome", name)])),
            routes,
            batched_queries: Counter::default(),
            agent_steps: Counter::default(),
            agent_routes: Counter::default(),
        }
    }
}

impl Metrics {
    pub fn of_method(&self, method: &'static str) -> MethodMetrics {
        let seconds = self.call_seconds.get_or_create_owned(&[("method", method)]);
        MethodMetrics { method, calls: self.calls.clone(), by_code: Default::default(), seconds }
    }
}

impl Observer for Metrics {
    fn route(&self, route: &RouteResponse) {
        if let Some(index) = OUTCOMES.iter().position(|&(other, _)| other == route.outcome()) {
            self.by_outcome[index].inc();
        }
    }

    fn steer(&self, SteerResponse { steps, .. }: &SteerResponse) {
        self.agent_steps.inc_by(steps.len() as u64);
        self.agent_routes.inc_by(steps.iter().filter(|step| step.routed).count() as u64);
    }

    fn batch(&self, batch: &BatchResponse) {
        self.batched_queries.inc_by(batch.answers.len() as u64);
        for answer in &batch.answers {
            match &answer.answer {
                Some(answer::Answer::Route(route)) => self.route(route),
                Some(answer::Answer::Steer(tick)) => self.steer(tick),
                _ => {}
            }
        }
    }
}

impl MethodMetrics {
    pub fn count(&self, code: Code, elapsed: Duration) {
        let labels = [("method", self.method), ("code", CODES[code as usize])];
        self.by_code[code as usize].get_or_init(|| self.calls.get_or_create_owned(&labels)).inc();
        self.seconds.observe(elapsed.as_secs_f64());
    }
}
