//! Matching is CPU work: it stays off the async threads, and uses every core.

use std::num::NonZero;
use std::sync::LazyLock;
use std::{panic, thread};

use iwant_core::{Error, Result};

/// Fewer items than this do not pay for a thread.
const LEAST_PART: usize = 32;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// How many threads can work at once.
pub fn cores() -> usize {
    *CORES
}

/// Runs some work on a thread that may block.
///
/// # Errors
///
/// If it panics.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)
}

/// Applies `each` to every item, and keeps the order. It blocks.
pub fn map<T: Send, R: Send>(items: &mut [T], each: impl Fn(&mut T) -> R + Sync) -> Vec<R> {
    let work = |part: &mut [T]| part.iter_mut().map(&each).collect::<Vec<_>>();
    let mut parts = items.chunks_mut(items.len().div_ceil(*CORES).max(LEAST_PART));
    thread::scope(|scope| {
        let own = parts.next();
        let others: Vec<_> = parts.map(|part| scope.spawn(|| work(part))).collect();
        let mut results = own.map(work).unwrap_or_default();
        for other in others {
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    })
}
