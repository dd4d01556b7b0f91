//! What one process has done since it started, for Prometheus. No label holds a caller's text.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use iwant_core::{Error, ErrorKind, Result, Timestamp};
use prometheus_client::encoding::text::{encode_eof, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels<const N: usize> = [(&'static str, String); N];
type Latencies = Family<Labels<1>, Histogram, fn() -> Histogram>;

/// The counters of a process.
#[derive(Debug)]
pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    request_seconds: Latencies,
    calls: Family<Labels<2>, Counter>,
    call_seconds: Latencies,
    source_failures: Family<Labels<1>, Counter>,
    failing_sources: Mutex<HashMap<String, Timestamp>>,
}

impl Default for Metrics {
    fn default() -> Self {
        // From half a millisecond to 16 seconds.
        let latencies = || {
            Latencies::new_with_constructor(|| Histogram::new(exponential_buckets(0.0005, 2.0, 16)))
        };
        let (requests, calls, source_failures) =
            (Family::default(), Family::default(), Family::default());
        let (request_seconds, call_seconds) = (latencies(), latencies());
        let mut registry = Registry::with_prefix("iwant");
        registry.register("http_requests", "Requests that were answered", requests.clone());
        registry.register(
            "http_request_duration_seconds",
            "Time to answer a request",
            request_seconds.clone(),
        );
        registry.register("calls", "Calls of an operation, over MCP or REST", calls.clone());
        registry.register(
            "call_duration_seconds",
            "Time to run an operation",
            call_seconds.clone(),
        );
        registry.register(
            "source_failures",
            "Searches that a source failed to answer",
            source_failures.clone(),
        );
        let failing_sources = Mutex::default();
        Self {
            registry,
            requests,
            request_seconds,
            calls,
            call_seconds,
            source_failures,
            failing_sources,
        }
    }
}

impl Metrics {
    /// Counts a request under the pattern of its route.
    pub fn request(&self, route: &str, status: u16, took: Duration) {
        self.requests
            .get_or_create(&[("route", route.into()), ("status", status.to_string())])
            .inc();
        self.request_seconds.get_or_create(&[("route", route.into())]).observe(took.as_secs_f64());
    }

    /// Counts a call. Over MCP a failed one is still a request with status 200.
    pub fn call(&self, operation: &str, failure: Option<ErrorKind>, took: Duration) {
        let result = failure.map_or("ok", ErrorKind::error_type);
        self.calls
            .get_or_create(&[("operation", operation.into()), ("result", result.into())])
            .inc();
        self.call_seconds
            .get_or_create(&[("operation", operation.into())])
            .observe(took.as_secs_f64());
    }

    /// Adds to a source's failures. Adding none makes it show, so that a rate sees its first one.
    pub fn source_failed(&self, source: &str, times: u64) {
        self.source_failures.get_or_create(&[("source", source.into())]).inc_by(times);
    }

    /// Notes whether a source answered a search in full.
    pub fn source_answered(&self, source: &str, has_answered: bool, now: Timestamp) {
        if has_answered {
            self.failing_sources().remove(source);
        } else {
            self.failing_sources().entry(source.to_owned()).or_insert(now);
        }
    }

    /// Since when a source has failed every search.
    pub fn failing_since(&self, source: &str) -> Option<Timestamp> {
        self.failing_sources().get(source).copied()
    }

    fn failing_sources(&self) -> MutexGuard<'_, HashMap<String, Timestamp>> {
        self.failing_sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The counters, and gauges given by name, help and value, as OpenMetrics text.
    ///
    /// # Errors
    ///
    /// `internal` if they cannot be written.
    pub fn render(&self, gauges: &[(&str, &str, f64)]) -> Result<String> {
        let mut now = Registry::with_prefix("iwant");
        for &(name, help, value) in gauges {
            now.register(name, help, ConstGauge::new(value));
        }
        let mut text = String::new();
        encode_registry(&mut text, &self.registry)
            .and_then(|()| encode_registry(&mut text, &now))
            .and_then(|()| encode_eof(&mut text))
            .map_err(Error::internal)?;
        Ok(text)
    }
}
