//! Asking all sources at once, each within its deadline.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt as _;
use futures_util::future::{OptionFuture, join, join_all};
use iwant_core::{Demand, Error, Result};
use iwant_store::listings::Seq;

use super::Matcher;
use super::search::{Scope, SearchOptions};
use crate::catalogue::{Hit, Misses, Page, Tally};
use crate::judge::{Judge, Sifted};
use crate::{SourceQuery, SupplySource, parallel};

/// What the catalogue is called when it fails, and so cannot name its sources.
pub(super) const CATALOGUE: &str = "catalogue";
/// An index answers in milliseconds. One that has not by now is stuck.
const CATALOGUE_DEADLINE: Duration = Duration::from_secs(10);

/// All that came back.
#[derive(Default)]
pub(super) struct Answers {
    /// The catalogue's matches within the page's bounds.
    pub(super) ranked: Vec<Hit>,
    pub(super) has_more: bool,
    /// Set if the catalogue answered.
    pub(super) position: Option<Seq>,
    /// All matches of the other sources, on whatever page they belong.
    pub(super) live: Vec<Hit>,
    pub(super) misses: Misses,
    pub(super) tally: Tally,
    pub(super) consulted: Vec<String>,
    pub(super) failed: Vec<String>,
    /// Not asked, for want of consent.
    pub(super) skipped: Vec<String>,
}

impl Matcher {
    pub(super) async fn fan_out(
        &self,
        demand: &Demand,
        options: &SearchOptions,
        judge: &Arc<Judge>,
        page: &Page,
    ) -> Result<Answers> {
        let mut answers = Answers::default();
        let may_share = demand.share.unwrap_or(self.has_consent);
        let sources = self.sources_in(options.scope);
        let (asked, skipped): (Vec<_>, Vec<_>) =
            sources.partition(|source| may_share || !source.is_outside());
        answers.skipped = skipped.iter().map(|source| source.name().to_owned()).collect();

        let catalogue = self.catalogue.as_ref().filter(|_| options.scope != Scope::Live);
        let ranked = catalogue.map(|index| in_time(index.rank(Arc::clone(judge), page.clone())));
        let live = asked.iter().map(|source| ask(source.as_ref(), demand, options, judge, page));
        let (ranked, live) = join(OptionFuture::from(ranked), join_all(live)).await;

        let mut failures = Vec::new();
        match ranked {
            Some(Ok(ranked)) => {
                answers.failed.extend(ranked.is_incomplete.then(|| CATALOGUE.to_owned()));
                (answers.ranked, answers.has_more) = (ranked.hits, ranked.has_more);
                (answers.misses, answers.consulted) = (ranked.misses, ranked.sources);
                (answers.position, answers.tally) = (Some(ranked.position), ranked.tally);
            }
            Some(Err(error)) => failures.push((CATALOGUE, error)),
            None => {}
        }
        for (source, answer) in asked.iter().zip(live) {
            match answer {
                Ok((Sifted { hits, misses, tally }, is_incomplete)) => {
                    answers.failed.extend(is_incomplete.then(|| source.name().to_owned()));
                    answers.consulted.push(source.name().to_owned());
                    answers.live.extend(hits);
                    answers.misses.absorb(misses);
                    answers.tally.absorb(tally);
                }
                Err(error) => failures.push((source.name(), error)),
            }
        }
        for (source, error) in &failures {
            tracing::warn!(source, cause = error.detail(), "a source failed");
            answers.failed.push((*source).to_owned());
        }
        // An empty catalogue has no source, so it does not count as one that answered.
        if !failures.is_empty() && answers.consulted.is_empty() {
            return Err(Error::unavailable("every source failed"));
        }
        answers.consulted.sort_unstable();
        answers.consulted.dedup();
        Ok(answers)
    }
}

/// One source's matches and misses, and whether a part of it failed.
async fn ask(
    source: &dyn SupplySource,
    demand: &Demand,
    options: &SearchOptions,
    judge: &Arc<Judge>,
    page: &Page,
) -> Result<(Sifted, bool)> {
    let query = SourceQuery {
        via: options.via.clone(),
        is_background: options.is_background,
        ..SourceQuery::of(demand, &judge.query, source.is_outside())
    };
    let candidates = within(source.deadline(), source.search(&query)).await?;
    let (judge, name, now) = (Arc::clone(judge), source.name().to_owned(), options.now);
    let (is_incomplete, page) = (candidates.is_incomplete, page.clone());
    let sifted = parallel::compute(move || judge.sift(&name, candidates, &page, now));
    Ok((sifted.await??, is_incomplete))
}

/// Gives a call to the catalogue its deadline.
pub(super) async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    within(CATALOGUE_DEADLINE, call).await
}

/// A source that hangs or panics has failed, and the others still count.
async fn within<T>(deadline: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    match tokio::time::timeout(deadline, AssertUnwindSafe(call).catch_unwind()).await {
        Ok(Ok(answer)) => answer,
        Ok(Err(_)) => Err(Error::internal("it panicked")),
        Err(_) => Err(Error::unavailable(format_args!("no answer within {deadline:?}"))),
    }
}
