//! When to take the census anew. Each renewal shifts scores a little, so it is done seldom.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use iwant_read::{Basis, Census};

#[derive(Debug, Default)]
pub(crate) struct Renewal {
    /// While two versions of the program share a store, they must not take turns to renew.
    has_seen_own_reader: AtomicBool,
}

impl Renewal {
    /// Whether a snapshot is too old for a catalogue of this size. While changes keep coming it
    /// may grow older, because the next renewal would soon be due.
    pub(crate) fn is_due(&self, old: &Census, listings: u64, now: Basis, is_quiet: bool) -> bool {
        let then = old.basis();
        if then.reader_version == now.reader_version {
            self.has_seen_own_reader.store(true, Relaxed);
        } else if !self.has_seen_own_reader.load(Relaxed) {
            return listings > 0;
        }
        let growth = listings.abs_diff(old.listings());
        let changes = now.position.saturating_sub(then.position);
        let tolerance = old.listings() / if is_quiet { 10 } else { 1 };
        changes > 0 && (growth > tolerance || changes > tolerance * 5)
    }
}
