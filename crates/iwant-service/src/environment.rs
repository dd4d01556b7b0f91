//! Time and randomness, passed in so that a test covers a month in a moment.

use std::fmt::Debug;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use iwant_core::Timestamp;
use ring::rand::SecureRandom as _;

/// Tells the time.
pub trait Clock: Debug + Send + Sync {
    /// The present instant.
    fn now(&self) -> Timestamp;
}

/// The system's clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        SystemTime::now().into()
    }
}

/// A clock that moves only when told to, for tests.
#[derive(Debug)]
pub struct ManualClock(AtomicI64);

impl ManualClock {
    /// A clock that stands at `start`.
    pub fn new(start: Timestamp) -> Self {
        Self(start.unix_millis().into())
    }

    /// Moves the clock forward.
    pub fn advance(&self, duration: Duration) {
        self.0.store((self.now() + duration).unix_millis(), Ordering::SeqCst);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_unix_millis(self.0.load(Ordering::SeqCst))
    }
}

/// The source of ids, secrets and jitter.
pub trait Random: Debug + Send + Sync {
    /// Fills the buffer with unpredictable bytes.
    fn fill(&self, buffer: &mut [u8]);
}

impl dyn Random {
    /// `N` random bytes.
    #[doc(hidden)]
    pub fn bytes<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    /// A text of ASCII letters and digits, with nearly six bits of entropy in each.
    #[doc(hidden)]
    pub fn token(&self, length: usize) -> String {
        let bytes = std::iter::repeat_with(|| self.bytes::<64>()).flatten();
        let ascii = bytes.map(|byte| char::from(byte & 0x7f));
        ascii.filter(char::is_ascii_alphanumeric).take(length).collect()
    }
}

/// The operating system's generator.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemRandom;

impl Random for SystemRandom {
    fn fill(&self, buffer: &mut [u8]) {
        // No secret could be made safely without it, so there is nothing to fall back on.
        ring::rand::SystemRandom::new().fill(buffer).expect("the system has no randomness");
    }
}
