//! Leaves a failing source alone, so that searches do not each wait out its deadline.

use std::time::Duration;

use iwant_core::Timestamp;

const FAILURES: u32 = 3;
const PAUSE: Duration = Duration::from_secs(30);
/// A wrong `Retry-After` must not turn a source off for good.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

#[derive(Debug, Default)]
pub(super) struct Breaker {
    failures: u32,
    paused_until: Option<Timestamp>,
}

impl Breaker {
    /// Whether to ask. After a pause one search tries, and the others stay out until it succeeds.
    pub(super) fn admits(&mut self, now: Timestamp) -> bool {
        match &mut self.paused_until {
            None => true,
            Some(until) if now < *until => false,
            Some(until) => {
                *until = now + PAUSE;
                true
            }
        }
    }

    pub(super) fn succeeded(&mut self) {
        *self = Self::default();
    }

    pub(super) fn failed(&mut self, now: Timestamp) {
        self.failures = self.failures.saturating_add(1);
        if self.failures >= FAILURES {
            self.paused_until = self.paused_until.max(Some(now + PAUSE));
        }
    }

    /// The source asked us to slow down, perhaps for a stated time.
    pub(super) fn throttled(&mut self, now: Timestamp, wait: Option<Duration>) {
        self.paused_until = Some(now + wait.unwrap_or(PAUSE).min(LONGEST_PAUSE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opens_after_three_failures_and_lets_one_search_try_again() {
        let at = |seconds: i64| Timestamp::from_unix_millis(seconds * 1000);
        let mut breaker = Breaker::default();
        for _ in 0..3 {
            assert!(breaker.admits(at(0)));
            breaker.failed(at(0));
        }
        assert_eq!([29, 30, 31].map(|now| breaker.admits(at(now))), [false, true, false]);
        breaker.succeeded();
        assert!(breaker.admits(at(32)));

        breaker.throttled(at(0), Some(Duration::MAX));
        assert_eq!([3599, 3600].map(|now| breaker.admits(at(now))), [false, true]);
    }
}
