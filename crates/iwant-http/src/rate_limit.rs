//! Counting requests by key, or without one by address. Each process counts for itself.

use std::collections::HashMap;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use governor::clock::Clock as _;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use iwant_core::{Error, ErrorKind, Result};
use iwant_service::network_of;

/// Callers that have gone quiet are forgotten once in this many requests.
const SWEEP_EVERY: u32 = 10_000;

/// Whose requests are counted together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Agent(String),
    Network(IpAddr),
    /// All keyless callers of an embedder that passes no addresses.
    Unknown,
}

impl From<IpAddr> for Subject {
    fn from(address: IpAddr) -> Self {
        Self::Network(network_of(address))
    }
}

#[derive(Debug, Default)]
pub(crate) struct RateLimits {
    by_rate: Mutex<HashMap<NonZeroU32, Arc<DefaultKeyedRateLimiter<Subject>>>>,
    requests: AtomicU32,
}

impl RateLimits {
    /// Counts a request. A rate of 0 is no limit, and a minute's worth may come at once.
    pub(crate) fn admit(&self, subject: &Subject, per_minute: u32) -> Result<()> {
        let Some(rate) = NonZeroU32::new(per_minute) else { return Ok(()) };
        let limiter = {
            let mut by_rate = self.by_rate.lock().unwrap_or_else(PoisonError::into_inner);
            if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(SWEEP_EVERY) {
                by_rate.values().for_each(|limiter| limiter.retain_recent());
            }
            by_rate
                .entry(rate)
                .or_insert_with(|| RateLimiter::keyed(Quota::per_minute(rate)).into())
                .clone()
        };
        limiter.check_key(subject).map_err(|refusal| {
            let message =
                format!("Over the limit of {rate} requests a minute. Wait, then try again.");
            Error::new(ErrorKind::RateLimited, message)
                .with_retry_after(refusal.wait_time_from(limiter.clock().now()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ipv6_subscriber_is_one_subject() {
        let limits = RateLimits::default();
        let admit = |address: &str| limits.admit(&address.parse::<IpAddr>().unwrap().into(), 1);
        assert!(admit("2001:db8::1").is_ok());
        assert_eq!(admit("2001:db8::ffff:2").unwrap_err().kind(), ErrorKind::RateLimited);
        assert!(admit("2001:db8:0:1::1").is_ok());
    }
}
