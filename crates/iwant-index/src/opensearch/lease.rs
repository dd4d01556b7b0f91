//! The right to write to the cluster, which one process at a time has.
//!
//! It is a number in the store: odd while it is held, and raised by each sign of life. Others take
//! it over when it has stood still for a while by their own clock, so no clocks need agree.

use std::sync::Arc;
use std::time::Duration;

use iwant_core::{Error, Result};
use iwant_store::meta::MetaStore;
use tokio::time::Instant;

/// A holder gives a sign of life with each batch, which takes well under a second.
const SILENCE: Duration = Duration::from_secs(10);

pub(super) struct Lease {
    store: Arc<dyn MetaStore>,
    name: String,
    own: Option<u64>,
    /// Another's number, and since when we have seen it.
    seen: Option<(u64, Instant)>,
}

impl Lease {
    pub(super) fn new(store: Arc<dyn MetaStore>, alias: &str) -> Self {
        Self { store, name: format!("opensearch {alias}"), own: None, seen: None }
    }

    /// Takes or keeps it, unless another process has it and is alive. Returns a number that no
    /// other holder gets.
    pub(super) async fn try_take(&mut self) -> Result<Option<u64>> {
        let stored = self.store.value(&self.name).await?;
        let number =
            stored.as_deref().and_then(<[u8]>::first_chunk).map(|it| u64::from_be_bytes(*it));
        if let Some(other) = number.filter(|number| number % 2 == 1 && Some(*number) != self.own) {
            self.seen.take_if(|(seen, _)| *seen != other);
            if self.seen.get_or_insert((other, Instant::now())).1.elapsed() < SILENCE {
                self.own = None;
                return Ok(None);
            }
        }
        let next = number.map_or(1, |number| (number + 1) | 1);
        self.own = self.swap(number, next).await?.then_some(next);
        Ok(self.own)
    }

    /// Gives a sign of life, and fails if another process has taken over.
    pub(super) async fn keep(&mut self) -> Result<()> {
        if let Some(own) = self.own {
            self.own = self.swap(Some(own), own + 2).await?.then_some(own + 2);
        }
        self.own.map(drop).ok_or_else(|| Error::unavailable("another process now feeds OpenSearch"))
    }

    pub(super) async fn release(&mut self) -> Result<()> {
        if let Some(own) = self.own.take() {
            self.swap(Some(own), own + 1).await?;
        }
        Ok(())
    }

    async fn swap(&self, expected: Option<u64>, new: u64) -> Result<bool> {
        let expected = expected.map(u64::to_be_bytes);
        let expected = expected.as_ref().map(<[u8; 8]>::as_slice);
        Ok(self.store.swap_value(&self.name, expected, &new.to_be_bytes()).await?)
    }
}
