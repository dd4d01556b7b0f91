//! When to repeat a call (§11.2).

use std::time::Duration;

use crate::{Error, Result};

const FIRST_WAIT: Duration = Duration::from_millis(250);

/// Whether a request may be sent again when nobody knows if it arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeat {
    Harmless,
    Harmful,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Retry {
    pub(crate) retries: u32,
    pub(crate) longest_wait: Duration,
}

impl Retry {
    pub(crate) async fn run<T, F>(self, repeat: Repeat, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut retried = 0;
        loop {
            let error = match attempt().await {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            tokio::time::sleep(self.wait(&error, repeat, retried).ok_or(error)?).await;
            retried += 1;
        }
    }

    fn wait(self, error: &Error, repeat: Repeat, retried: u32) -> Option<Duration> {
        let may_succeed = match error {
            Error::Unreachable(_) => true,
            Error::NoReply(_) => repeat == Repeat::Harmless,
            Error::Refused { retryable, .. } => *retryable,
            Error::Usage(_) | Error::Unreadable(_) => false,
        };
        let backoff = (FIRST_WAIT * (1 << retried.min(16))).min(self.longest_wait);
        let wait = error.retry_after().unwrap_or(backoff);
        // Jitter only lengthens a wait, so that we never come back sooner than we were told.
        (may_succeed && retried < self.retries && wait <= self.longest_wait)
            .then(|| wait.mul_f64(1.0 + fastrand::f64() / 5.0))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const RETRY: Retry = Retry { retries: 3, longest_wait: Duration::from_secs(30) };

    fn wait(code: i32, data: serde_json::Value, retried: u32) -> Option<u128> {
        let error = Error::from_object(&json!({"code": code, "message": "", "data": data}));
        RETRY.wait(&error.unwrap(), Repeat::Harmful, retried).map(|wait| wait.as_millis())
    }

    #[test]
    fn the_server_says_whether_and_when() {
        let throttled = |millis| json!({"retryable": true, "retry_after_ms": millis});
        assert!((4200..=5040).contains(&wait(-32001, throttled(4200), 0).unwrap()));
        assert_eq!(wait(-32001, throttled(30_001), 0), None);
        assert_eq!(wait(-32603, json!({"retryable": false}), 0), None);
        assert!(wait(-32602, json!({"error_type": "x_busy", "retryable": true}), 0).is_some());
    }

    #[test]
    fn without_advice_the_code_decides_and_waits_double() {
        assert_eq!(wait(-32602, json!({}), 0), None);
        assert!((1000..=1200).contains(&wait(-32603, json!({}), 2).unwrap()));
        assert_eq!(wait(-32603, json!({}), 3), None);
    }
}
