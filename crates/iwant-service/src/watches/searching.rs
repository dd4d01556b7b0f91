//! The checks that search: a watch's first, and each one of a watch that uses live sources.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::{StreamExt as _, stream};
use iwant_core::watch::Watch;
use iwant_core::{Listing, Match, Result, limits};
use iwant_match::Scope;
use iwant_store::listings::{FeedPosition, ListingKey, Seq};
use iwant_store::watches::{CheckKind, DueWatch, Shards, Start};

use super::Watches;
use super::check::{Draft, MATCHES_PER_CHECK, sort_best_first};
use super::novelty::{Known, News};
use super::share::Share;
use crate::jobs::{Job, Progress};

const BATCH: usize = 64;
const SEARCHES_AT_ONCE: usize = 16;
/// A buyer waits for a first check, so after this long any worker makes it.
const FIRST_CHECK_GRACE: Duration = Duration::from_secs(1);

/// The job that makes the checks of one kind.
pub(super) struct Searching {
    watches: Arc<Watches>,
    share: Arc<Share>,
    kind: CheckKind,
}

/// The matches of a search, as deep as one check goes.
#[derive(Default)]
struct Walk {
    matches: Vec<(Match, Listing)>,
    /// The last change that the catalogue's index had.
    position: Option<Seq>,
    /// There may be further matches.
    is_cut: bool,
    /// Some source was asked.
    has_sources: bool,
}

impl Searching {
    pub(super) fn new(watches: Arc<Watches>, share: Arc<Share>, kind: CheckKind) -> Self {
        Self { watches, share, kind }
    }

    async fn check_due(&self, shards: Shards, overdue_by: Duration) -> Result<Progress> {
        let watches = &self.watches;
        if watches.search.matcher().lacks_the_model() {
            return Ok(Progress::Idle);
        }
        let due = watches
            .store
            .due_watches(self.kind, shards, BATCH, watches.context.now() - overdue_by)
            .await?;
        if due.is_empty() {
            return Ok(Progress::Idle);
        }
        let feed = watches.changes.position().await?;
        let checks = stream::iter(due).map(|due| self.check(due, &feed));
        let (mut drafts, mut failure) = (Vec::new(), None);
        for made in checks.buffered(SEARCHES_AT_ONCE).collect::<Vec<_>>().await {
            match made {
                Ok(draft) => drafts.extend(draft),
                Err(error) => failure = Some(error),
            }
        }
        let recorded = watches.record(drafts).await?;
        failure.filter(|_| recorded == 0).map_or(Ok(Progress::of(recorded)), Err)
    }

    async fn check(&self, due: DueWatch, feed: &FeedPosition) -> Result<Option<Draft>> {
        match self.kind {
            CheckKind::First => self.first_check(due, feed).await,
            CheckKind::Changes | CheckKind::Live => self.live_check(due, feed.head).await,
        }
    }

    /// Announces the best page of what exists, and remembers the rest. It is put off while the
    /// index, or the model, lacks listings that were there before the watch.
    async fn first_check(&self, mut due: DueWatch, feed: &FeedPosition) -> Result<Option<Draft>> {
        let matcher = self.watches.search.matcher();
        let meaning = matcher.meaning().filter(|_| matcher.has_an_index());
        let embedded = meaning.as_ref().map_or(Seq::MAX, |_| matcher.embedded_through(feed));
        if embedded < due.start.since {
            return Ok(None);
        }
        let Walk { mut matches, position, is_cut, .. } =
            self.walk(&due.watch, Scope::Catalogue).await?;
        if position.is_some_and(|position| position < due.start.since) {
            return Ok(None);
        }
        // What came since is followed, once it has its vector.
        let since = position.unwrap_or(feed.head).min(embedded);
        if let Some(meaning) = meaning.filter(|_| Some(since) < position) {
            matches.retain(|(_, listing)| {
                meaning.knows(matcher.reader().read_listing(listing).gist())
            });
        }
        let live = self.walk_live(&due.watch).await;
        matches.extend(live.matches);
        sort_best_first(&mut matches);

        due.start = Start { since, overflowed: is_cut || live.is_cut };
        let mut draft = Draft::new(due);
        draft.is_live = live.has_sources;
        // A watch whose budget was changed has been checked before.
        let known = match draft.due.checked_at {
            Some(_) => self.known(&draft, &matches).await?,
            None => vec![Known::default(); matches.len()],
        };
        for ((shown, listing), known) in matches.into_iter().zip(known) {
            let has_room = MATCHES_PER_CHECK - draft.room() < limits::PAGE_SIZE;
            match News::of(&listing, None, known, draft.due.start).filter(|_| has_room) {
                Some(news) => draft.announce(shown, listing, news, since, known),
                None => drop(draft.note(&shown, &listing, since, known)),
            }
        }
        Ok(Some(draft))
    }

    async fn live_check(&self, due: DueWatch, head: Seq) -> Result<Option<Draft>> {
        let Walk { matches, has_sources, .. } = self.walk_live(&due.watch).await;
        let Some(mut draft) = self.watches.review(vec![Draft::new(due)]).await?.pop() else {
            return Ok(None);
        };
        draft.is_live = has_sources;
        let known = self.known(&draft, &matches).await?;
        for ((shown, listing), known) in matches.into_iter().zip(known) {
            if let Some(news) =
                News::of(&listing, None, known, draft.due.start).filter(|_| draft.room() > 0)
            {
                draft.announce(shown, listing, news, head, known);
            }
        }
        Ok(Some(draft))
    }

    /// What a watch remembers of each of some matches.
    async fn known(&self, draft: &Draft, matches: &[(Match, Listing)]) -> Result<Vec<Known>> {
        let keys = matches.iter().flat_map(|(shown, listing)| {
            let own = ListingKey::new(&shown.source, &shown.source_id);
            [Some(own), draft.product(&shown.source, listing)]
        });
        let known = self.watches.announced(draft, keys.collect()).await?;
        Ok(known.as_chunks().0.iter().map(|&[own, product]| Known { own, product }).collect())
    }

    /// A source that is down or out of budget is asked again at the next check.
    async fn walk_live(&self, watch: &Watch) -> Walk {
        if self.watches.search.matcher().live_sources().next().is_none() {
            return Walk::default();
        }
        self.walk(watch, Scope::Live).await.unwrap_or(Walk { has_sources: true, ..Walk::default() })
    }

    async fn walk(&self, watch: &Watch, scope: Scope) -> Result<Walk> {
        let (search, demand) = (&self.watches.search, watch.want.demand());
        let mut options = search.options();
        (options.limit, options.min_score) = (limits::PAGE_SIZE, watch.notify.min_score);
        (options.scope, options.is_background) = (scope, true);
        let mut walk = Walk::default();
        loop {
            let found = search.matcher().search(&demand, options.clone()).await?;
            // A later page of a newer index could hold news, which must not pass for old supply.
            if options.cursor.is_some() && found.position != walk.position {
                return Ok(walk);
            }
            let page = found.response;
            walk.matches.extend(page.matches.into_iter().zip(found.listings));
            walk.position = found.position;
            walk.is_cut =
                page.next_cursor.is_some() || (page.degraded && scope == Scope::Catalogue);
            walk.has_sources = !page.sources_consulted.is_empty();
            options.cursor = page.next_cursor;
            if options.cursor.is_none() || walk.matches.len() >= MATCHES_PER_CHECK {
                return Ok(walk);
            }
        }
    }
}

#[async_trait]
impl Job for Searching {
    fn name(&self) -> &'static str {
        if self.kind == CheckKind::First { "first checks" } else { "live checks" }
    }

    fn rest(&self) -> Duration {
        Duration::from_millis(if self.kind == CheckKind::First { 250 } else { 1000 })
    }

    async fn step(&self) -> Result<Progress> {
        match self.check_due(self.share.shards().await?, Duration::ZERO).await? {
            Progress::Idle if self.kind == CheckKind::First => {
                self.check_due(Shards::ALL, FIRST_CHECK_GRACE).await
            }
            progress => Ok(progress),
        }
    }

    async fn step_alone(&self) -> Result<Progress> {
        self.check_due(Shards::ALL, Duration::ZERO).await
    }

    async fn finish(&self) -> Result<()> {
        self.share.leave().await
    }
}
