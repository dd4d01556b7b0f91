use std::time::Duration;

/// Seconds from each failed attempt to the next (§16.4).
const DELAYS: [u32; 5] = [30, 5 * 60, 30 * 60, 2 * 3600, 6 * 3600];
/// Keeps the events that failed in one outage from all returning in the same second.
const JITTER: f64 = 0.2;

/// How long to wait after that many failed attempts, or `None` when it is time to give up.
///
/// `random` is any evenly distributed number. It moves the delay by up to 20% either way.
pub fn retry_delay(failures: u32, random: u32) -> Option<Duration> {
    let seconds = *DELAYS.get(usize::try_from(failures.saturating_sub(1)).ok()?)?;
    let shift = f64::from(random) / f64::from(u32::MAX) * 2.0 - 1.0;
    Some(Duration::from_secs_f64(f64::from(seconds) * (1.0 + JITTER * shift)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_retries_lie_within_a_fifth_of_the_schedule() {
        let schedule = |random| -> Vec<u64> {
            (1..).map_while(|failures| retry_delay(failures, random)).map(|d| d.as_secs()).collect()
        };
        assert_eq!(schedule(0), [24, 240, 1440, 5760, 17_280]);
        assert_eq!(schedule(u32::MAX / 2 + 1), [30, 300, 1800, 7200, 21_600]);
        assert_eq!(schedule(u32::MAX), [36, 360, 2160, 8640, 25_920]);
    }
}
