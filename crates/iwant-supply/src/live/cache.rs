//! A source's recent answers. They spare calls, and keep the pages of one search consistent.

use std::collections::VecDeque;
use std::hash::{BuildHasher as _, RandomState};
use std::sync::Arc;

use iwant_core::Timestamp;
use iwant_match::Candidates;
use tokio::sync::OnceCell;

const ENTRIES: usize = 256;

/// Empty while the answer is fetched, so that equal searches wait for one call.
pub(super) type Slot = Arc<OnceCell<Candidates>>;

/// Oldest first. All entries live equally long, so they also expire in this order.
#[derive(Default)]
pub(super) struct Cache {
    entries: VecDeque<Entry>,
    /// A request can be long, so it is known by a hash that no caller can predict.
    hasher: RandomState,
}

struct Entry {
    request: u64,
    expires_at: Timestamp,
    slot: Slot,
}

impl Cache {
    pub(super) fn slot(&mut self, request: &str, now: Timestamp, expires_at: Timestamp) -> Slot {
        let request = self.hasher.hash_one(request);
        self.entries.retain(|entry| now < entry.expires_at);
        if let Some(entry) = self.entries.iter().find(|entry| entry.request == request) {
            return entry.slot.clone();
        }
        if self.entries.len() == ENTRIES {
            self.entries.pop_front();
        }
        let slot = Slot::default();
        self.entries.push_back(Entry { request, expires_at, slot: slot.clone() });
        slot
    }

    pub(super) fn forget(&mut self, slot: &Slot) {
        self.entries.retain(|entry| !Arc::ptr_eq(&entry.slot, slot));
    }
}
