//! Sending requests on a few connections, each as soon as the last was answered.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use reqwest::RequestBuilder;

/// How long each request of a run took.
pub(crate) struct Timings {
    sorted: Vec<Duration>,
    elapsed: Duration,
}

impl Timings {
    pub(crate) fn per_second(&self) -> f64 {
        self.sorted.len() as f64 / self.elapsed.as_secs_f64()
    }

    pub(crate) fn percentile(&self, percent: usize) -> Duration {
        self.sorted.get(self.sorted.len() * percent / 100).copied().unwrap_or_default()
    }
}

/// Sends the request of each number in turn for as long as `goes_on`. Any failure ends the run.
pub(crate) async fn run(
    connections: usize,
    request: impl Fn(usize) -> RequestBuilder,
    goes_on: impl Fn() -> bool,
) -> Result<Timings> {
    let (began, sent) = (Instant::now(), Cell::new(0));
    let connection = async |_| {
        let mut timings = Vec::new();
        while goes_on() {
            let (request, began) = (request(sent.replace(sent.get() + 1)), Instant::now());
            let reply = request.send().await?;
            let (status, body) = (reply.status(), reply.bytes().await?);
            timings.push(began.elapsed());
            ensure!(status.is_success(), "{status}: {}", String::from_utf8_lossy(&body));
        }
        Ok(timings)
    };
    let mut sorted = try_join_all((0..connections).map(connection)).await?.concat();
    sorted.sort_unstable();
    Ok(Timings { sorted, elapsed: began.elapsed() })
}

/// True until so much time has passed.
pub(crate) fn lasting(time: Duration) -> impl Fn() -> bool {
    let end = Instant::now() + time;
    move || Instant::now() < end
}
