//! Whether an index has caught up once.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use iwant_core::{Error, Result};
use iwant_store::listings::Seq;

#[derive(Debug)]
pub(crate) struct Readiness {
    is_ready: AtomicBool,
    /// The first head that was seen. Under steady writes, an index may never be at the latest.
    target: AtomicU64,
}

impl Default for Readiness {
    fn default() -> Self {
        Self { is_ready: false.into(), target: Seq::MAX.into() }
    }
}

impl Readiness {
    /// Whether an index at `position` has all that was there when it began to catch up.
    pub(crate) fn has_caught_up(&self, position: Seq, head: Seq) -> bool {
        position >= self.target.fetch_min(head, SeqCst).min(head)
    }

    pub(crate) fn set(&self) {
        self.is_ready.store(true, SeqCst);
    }

    pub(crate) fn reset(&self) {
        self.is_ready.store(false, SeqCst);
        self.target.store(Seq::MAX, SeqCst);
    }

    pub(crate) fn get(&self) -> bool {
        self.is_ready.load(SeqCst)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let behind = || Error::unavailable("the index is catching up with the store");
        self.get().then_some(()).ok_or_else(behind)
    }
}
