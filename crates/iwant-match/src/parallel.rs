//! Matching is CPU work: it stays off the async threads, and uses every core.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

use iwant_core::{Error, Result};
use rayon::prelude::*;

/// Fewer items than this do not pay for waking another thread.
const FEW_ITEMS: usize = 32;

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
    if items.len() < FEW_ITEMS {
        return items.iter_mut().map(each).collect();
    }
    items.par_iter_mut().with_min_len(FEW_ITEMS / 4).map(&each).collect()
}
