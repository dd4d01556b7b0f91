//! Scrubbing the copies of listings. `iwant_shown` says which Wants have any.

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;
use iwant_core::watch::Event;
use iwant_core::{Match, MatchResponse, Timestamp, WantId, Withdrawn};
use iwant_store::Result;
use iwant_store::copies::CopyStore;

use crate::db::{Json, PURGE_ROWS, Transaction, query};
use crate::{SqlStore, watches};

/// Wants in one transaction, so that other writers get their turn.
const BATCH_WANTS: usize = 100;

/// A Want, a match that it was shown, and when the oldest copy of that was made.
type Shown = (WantId, String, Timestamp);

/// Takes the old copies of some matches out of one Want's documents, given oldest first.
struct Scrubber {
    before: Timestamp,
    /// For each match, when the oldest copy that stays was made.
    oldest_kept: HashMap<String, Option<Timestamp>>,
    scrubbed: u64,
}

impl Scrubber {
    fn must_go(&mut self, copy: &Match, made_at: Timestamp) -> bool {
        let Some(oldest_kept) = self.oldest_kept.get_mut(&copy.id) else { return false };
        if made_at >= self.before {
            oldest_kept.get_or_insert(made_at);
            return false;
        }
        self.scrubbed += 1;
        true
    }

    async fn scrub_page(&mut self, tx: &mut Transaction, want: WantId) -> Result<()> {
        let page = query(
            "SELECT matches, created_at FROM iwant_wants WHERE id = $1 AND matches IS NOT NULL",
            (want,),
        );
        let Some((Json(mut page), made_at)) =
            page.optional::<(Json<MatchResponse>, _)>(&mut *tx).await?
        else {
            return Ok(());
        };
        let MatchResponse { matches, near_misses, withdrawn, .. } = &mut page;
        withdrawn.extend(
            matches.extract_if(.., |copy| self.must_go(copy, made_at)).map(Withdrawn::from),
        );
        let misses = near_misses.extract_if(.., |miss| self.must_go(&miss.listing, made_at));
        withdrawn.extend(misses.map(|miss| miss.listing.into()));
        page.match_count = page.matches.len();
        query("UPDATE iwant_wants SET matches = $2 WHERE id = $1", (want, Json(page)))
            .execute(tx)
            .await
            .map(drop)
    }

    async fn scrub_events(
        &mut self,
        tx: &mut Transaction,
        want: WantId,
        from: Timestamp,
    ) -> Result<()> {
        let events = query(
            "SELECT number, body FROM iwant_events
             WHERE watch = (SELECT number FROM iwant_watches WHERE want_id = $1) AND created_at >= $2
             ORDER BY number",
            (want, from),
        );
        for (number, Json(mut event)) in events.all::<(u64, Json<Event>)>(&mut *tx).await? {
            let Event { matches, withdrawn, generated_at, .. } = &mut event;
            withdrawn.extend(
                matches
                    .extract_if(.., |copy| self.must_go(copy, *generated_at))
                    .map(Withdrawn::from),
            );
            if event.new_match_count != event.matches.len() {
                event.new_match_count = event.matches.len();
                let rewrite = query(
                    "UPDATE iwant_events SET body = $2 WHERE number = $1",
                    (number, Json(event)),
                );
                rewrite.execute(&mut *tx).await?;
            }
        }
        Ok(())
    }
}

impl SqlStore {
    async fn scrub(&self, shown: Vec<Shown>, before: Timestamp) -> Result<u64> {
        let mut wants = BTreeMap::<_, (Timestamp, HashMap<_, _>)>::new();
        for (want, match_id, copied_at) in shown {
            let (from, matches) = wants.entry(want).or_insert_with(|| (copied_at, HashMap::new()));
            *from = copied_at.min(*from);
            matches.insert(match_id, None);
        }
        let (mut wants, mut scrubbed) = (wants.into_iter(), 0);
        while wants.len() > 0 {
            let mut tx = watches::begin(&self.db).await?;
            for (want, (from, oldest_kept)) in wants.by_ref().take(BATCH_WANTS) {
                let mut scrubber = Scrubber { before, oldest_kept, scrubbed: 0 };
                scrubber.scrub_page(&mut tx, want).await?;
                scrubber.scrub_events(&mut tx, want, from).await?;
                scrubbed += scrubber.scrubbed;
                let mark = query(
                    "WITH kept (id, at) AS ({rows})
                     UPDATE iwant_shown SET copied_at = at FROM kept WHERE want_id = $1 AND match_id = id",
                    (want,),
                );
                mark.rows(scrubber.oldest_kept).execute(&mut tx).await?;
            }
            tx.commit().await?;
        }
        if scrubbed > 0 {
            self.db.forget_deleted().await;
        }
        Ok(scrubbed)
    }
}

#[async_trait]
impl CopyStore for SqlStore {
    async fn scrub_listings(&self, source: &str, source_ids: &[String]) -> Result<u64> {
        let shown = query(
            "SELECT want_id, match_id, copied_at FROM iwant_shown {sqlite: INDEXED BY iwant_shown_listing}
             WHERE source = $1 AND source_id {in_rows} AND copied_at IS NOT NULL",
            (source,),
        );
        let shown = shown.rows(source_ids.iter().map(|id| (id,))).all(&self.db).await?;
        self.scrub(shown, Timestamp::MAX).await
    }

    async fn scrub_source(&self, source: &str, before: Timestamp) -> Result<u64> {
        let mut scrubbed = 0;
        loop {
            let shown = query(
                "SELECT want_id, match_id, copied_at FROM iwant_shown
                 WHERE source = $1 AND copied_at < $2 ORDER BY copied_at LIMIT $3",
                (source, before, PURGE_ROWS),
            );
            match shown.all(&self.db).await? {
                shown if shown.is_empty() => return Ok(scrubbed),
                shown => scrubbed += self.scrub(shown, before).await?,
            }
        }
    }
}
