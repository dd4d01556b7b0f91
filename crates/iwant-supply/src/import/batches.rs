//! Listings on their way from a reader's thread to the store.

use std::io::{self, BufRead as _, BufReader, Seek as _, Write as _};
use std::mem;
use std::ops::ControlFlow;

use iwant_core::{JsonObject, Listing};
use serde_json::Value;
use tempfile::SpooledTempFile;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::record::Each;
use crate::{Error, Result};

/// A batch is one transaction: large enough to be fast, short enough to let other writers in.
pub(super) const BATCH_LISTINGS: usize = 4096;
const BATCH_BYTES: usize = 4 * 1024 * 1024;

#[derive(Default)]
pub(super) struct Batch {
    pub listings: Vec<Listing>,
    /// Whether something later in the feed could still stop the import.
    pub can_stop: bool,
}

/// What a blocking reader finds, while it goes on to the next batch.
pub(super) struct Batches<T> {
    receiver: mpsc::Receiver<Batch>,
    reader: JoinHandle<Result<T>>,
}

impl<T: Send + 'static> Batches<T> {
    pub(super) fn of(read: impl FnOnce(Each) -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel(2);
        let reader = tokio::task::spawn_blocking(move || {
            let (mut batch, mut bytes) = (Batch::default(), 0);
            let outcome = read(&mut |listing, can_stop| {
                bytes += rough_size(&listing);
                batch.listings.push(listing);
                batch.can_stop |= can_stop;
                if batch.listings.len() < BATCH_LISTINGS && bytes < BATCH_BYTES {
                    return ControlFlow::Continue(());
                }
                bytes = 0;
                let next = Batch { listings: Vec::with_capacity(BATCH_LISTINGS), can_stop: false };
                let sent = sender.blocking_send(mem::replace(&mut batch, next));
                sent.map_or(ControlFlow::Break(()), ControlFlow::Continue)
            })?;
            if !batch.listings.is_empty() {
                // The receiver is gone only if the import has already failed or been dropped.
                let _ = sender.blocking_send(batch);
            }
            Ok(outcome)
        });
        Self { receiver, reader }
    }

    pub(super) async fn next(&mut self) -> Option<Batch> {
        self.receiver.recv().await
    }

    /// How the reader ended.
    pub(super) async fn finish(self) -> Result<T> {
        self.reader.await.map_err(|error| Error::Io(error.into()))?
    }
}

/// Listings that wait for the end of their feed, in a temporary file if they are many.
pub(super) struct Waiting(SpooledTempFile);

impl Default for Waiting {
    fn default() -> Self {
        Self(SpooledTempFile::new(BATCH_BYTES))
    }
}

impl Waiting {
    pub(super) fn add<'a>(&mut self, listings: impl Iterator<Item = &'a Listing>) -> Result<()> {
        let mut lines = Vec::new();
        for listing in listings {
            serde_json::to_writer(&mut lines, listing).map_err(io::Error::from)?;
            lines.push(b'\n');
        }
        self.0.write_all(&lines).map_err(|error| {
            let message = format!(
                "cannot write a temporary file ({error}); set TMPDIR to a folder with room"
            );
            Error::Io(io::Error::new(error.kind(), message))
        })
    }

    pub(super) fn into_batches(mut self) -> Batches<()> {
        Batches::of(move |each| {
            self.0.rewind()?;
            for line in BufReader::with_capacity(1 << 16, self.0).lines() {
                if each(serde_json::from_str(&line?).map_err(io::Error::from)?, false).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }
}

/// The memory in those parts of a listing that can be large.
fn rough_size(listing: &Listing) -> usize {
    fn of_facts(facts: &JsonObject) -> usize {
        facts.iter().map(|(key, value)| key.len() + of_value(value)).sum()
    }
    fn of_value(value: &Value) -> usize {
        size_of::<Value>()
            + match value {
                Value::String(text) => text.len(),
                Value::Array(list) => list.iter().map(of_value).sum(),
                Value::Object(facts) => of_facts(facts),
                _ => 0,
            }
    }
    let texts = listing.description.iter().chain(&listing.url).chain(&listing.images);
    texts.map(String::len).sum::<usize>() + of_facts(&listing.specs) + of_facts(&listing.attributes)
}
