//! The catalogue. A listing's row is also its entry in the change feed.

use std::collections::{HashMap, HashSet};
use std::convert::identity;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Listing, Timestamp};
use iwant_store::Result;
use iwant_store::listings::{
    Change, ChangeFeed, FeedPosition, History, ListingKey, ListingLookup, ListingStore, Seq,
    SourceSummary, SourcedListing, Upserted,
};

use crate::SqlStore;
use crate::db::{Json, PURGE_ROWS, Target, Transaction, digest, failed, query};

/// A listing on its way in.
struct Incoming<'a> {
    /// Its place among those that were given.
    place: usize,
    listing: &'a Listing,
    body: String,
    hash: i64,
    sale_changes_at: Option<Timestamp>,
}

/// The last listing of each id, in the order given.
async fn incoming(listings: &[Listing], now: Timestamp) -> Result<Vec<Incoming<'_>>> {
    let (mut seen, mut batch) = (HashSet::with_capacity(listings.len()), Vec::new());
    let mut buffer = Vec::new();
    for (place, listing) in listings.iter().enumerate().rev() {
        if seen.insert(&listing.source_id) {
            buffer.clear();
            serde_json::to_writer(&mut buffer, listing).map_err(failed)?;
            let body = str::from_utf8(&buffer).map_err(failed)?.to_owned();
            let sale_changes_at = listing.next_change(now);
            batch.push(Incoming {
                place,
                listing,
                hash: digest(body.as_bytes()),
                body,
                sale_changes_at,
            });
        }
        tokio::task::coop::consume_budget().await;
    }
    batch.reverse();
    Ok(batch)
}

/// How a batch differs from what is stored.
#[derive(Default)]
struct Difference<'a> {
    counts: Upserted,
    changed: Vec<&'a Incoming<'a>>,
    /// Unchanged, but a date of theirs has passed without effect.
    rescheduled: Vec<&'a Incoming<'a>>,
}

async fn compare<'a>(
    source: &str,
    batch: &'a [Incoming<'a>],
    target: Target<'_>,
) -> Result<Difference<'a>> {
    // Only what differs comes back, which for most feeds is next to nothing. The subquery keeps
    // PostgreSQL on the index while its statistics still describe an empty table.
    let differing = query(
        "WITH new (place, source_id, hash, sale_changes_at) AS ({rows})
         SELECT {packed: place, old.hash} FROM new LEFT JOIN
             {sqlite: iwant_listings AS old ON old.source = $1 AND old.source_id = new.source_id}
             {postgres: LATERAL (SELECT hash, sale_changes_at FROM iwant_listings
                 WHERE source = $1 AND source_id = new.source_id LIMIT 1) AS old ON true}
         WHERE old.hash IS DISTINCT FROM new.hash
             OR old.sale_changes_at IS DISTINCT FROM new.sale_changes_at",
        (source,),
    )
    .rows(
        batch
            .iter()
            .enumerate()
            .map(|(place, new)| (place, &new.listing.source_id, new.hash, new.sale_changes_at)),
    );
    let mut differing: Vec<(usize, Option<i64>)> = differing.unpack(target, identity).await?;
    differing.sort_unstable();

    let mut difference = Difference::default();
    for (place, stored_hash) in differing {
        let new = &batch[place];
        match stored_hash {
            Some(hash) if hash == new.hash => {
                difference.rescheduled.push(new);
                continue;
            }
            Some(_) => difference.counts.changed += 1,
            None => difference.counts.added += 1,
        }
        difference.changed.push(new);
    }
    difference.counts.unchanged = (batch.len() - difference.changed.len()) as u64;
    Ok(difference)
}

/// The head of the feed, locked until the commit. A plain sequence would let a transaction
/// commit late with a lower number, which a follower has already passed.
pub(crate) async fn lock_head(tx: &mut Transaction) -> Result<Seq> {
    query("SELECT head FROM iwant_feed {postgres: FOR UPDATE}", ())
        .one(tx)
        .await
        .map(|(head,)| head)
}

async fn advance_head(tx: &mut Transaction, changes: u64, now: Timestamp) -> Result<()> {
    query("UPDATE iwant_feed SET head = head + $1", (changes,)).execute(&mut *tx).await?;
    let note = "INSERT INTO iwant_feed_times SELECT head, $1 FROM iwant_feed WHERE $2 > 0";
    query(note, (now, changes)).execute(tx).await.map(drop)
}

/// Writes listings that differ from what is stored, at the positions after `head`.
async fn write(
    tx: &mut Transaction,
    source: &str,
    changed: &[&Incoming<'_>],
    head: Seq,
    now: Timestamp,
) -> Result<()> {
    let upsert = query(
        "WITH new (seq, source_id, hash, url_hash, sale_changes_at, price, sold_out, body) AS ({rows})
         INSERT INTO iwant_listings AS old
             (seq, source, source_id, hash, url_hash, sale_changes_at, price, sold_out,
              added_seq, cheaper_seq, restocked_seq, changed_at, body)
         SELECT seq, $1, source_id, hash, url_hash, sale_changes_at, price, sold_out,
                seq, 0, 0, $2, body
         FROM new WHERE true
         ON CONFLICT (source, source_id) DO UPDATE SET
             seq = excluded.seq, hash = excluded.hash, url_hash = excluded.url_hash,
             sale_changes_at = excluded.sale_changes_at, price = excluded.price,
             sold_out = excluded.sold_out, changed_at = excluded.changed_at, body = excluded.body,
             added_seq = CASE WHEN old.hash IS NULL THEN excluded.seq ELSE old.added_seq END,
             cheaper_seq =
                 CASE WHEN excluded.price < old.price THEN excluded.seq ELSE old.cheaper_seq END,
             restocked_seq =
                 CASE WHEN excluded.sold_out < old.sold_out THEN excluded.seq ELSE old.restocked_seq END",
        (source, now),
    )
    .rows(changed.iter().zip(head + 1..).map(|(new, seq)| {
        let Listing { source_id, url, price_cents, in_stock, .. } = new.listing;
        let url_hash = url.as_ref().map(|url| digest(url.as_bytes()));
        let sold_out = *in_stock == Some(false);
        (seq, source_id, new.hash, url_hash, new.sale_changes_at, price_cents, sold_out, &new.body)
    }));
    if upsert.execute(&mut *tx).await? > 0 {
        advance_head(tx, changed.len() as u64, now).await?;
    }
    Ok(())
}

/// Lets the dates that have come take effect. `sale_changes_at` holds a listing's next, its expiry too.
pub(crate) async fn advance_listings(store: &SqlStore, now: Timestamp) -> Result<u64> {
    let due = |limit: usize| {
        query(
            "SELECT source, body FROM iwant_listings WHERE sale_changes_at <= $1 ORDER BY sale_changes_at LIMIT $2",
            (now, limit),
        )
    };
    if due(1).optional::<(String,)>(&store.db).await?.is_none() {
        return Ok(0);
    }
    let mut tx = store.db.begin().await?;
    let mut head = lock_head(&mut tx).await?;
    let rows: Vec<(String, Json<Listing>)> = due(PURGE_ROWS).all(&mut tx).await?;
    let (handled, mut by_source) = (rows.len() as u64, HashMap::<_, Vec<_>>::new());
    for (source, Json(mut listing)) in rows {
        listing.advance_to(now);
        by_source.entry(source).or_default().push(listing);
    }
    for (source, listings) in &by_source {
        let batch = incoming(listings, now).await?;
        let difference = compare(source, &batch, (&mut tx).into()).await?;
        write(&mut tx, source, &difference.changed, head, now).await?;
        reschedule(&mut tx, source, &difference.rescheduled).await?;
        head += difference.changed.len() as u64;
    }
    tx.commit().await.map(|()| handled)
}

async fn reschedule(tx: &mut Transaction, source: &str, listings: &[&Incoming<'_>]) -> Result<()> {
    let update = query(
        "WITH new (source_id, at) AS ({rows})
         UPDATE iwant_listings SET sale_changes_at = new.at FROM new
         WHERE source = $1 AND iwant_listings.source_id = new.source_id",
        (source,),
    );
    update
        .rows(listings.iter().map(|new| (&new.listing.source_id, new.sale_changes_at)))
        .execute(tx)
        .await
        .map(drop)
}

#[async_trait]
impl ChangeFeed for SqlStore {
    async fn position(&self) -> Result<FeedPosition> {
        let row = query("SELECT store_id, head, purged_through FROM iwant_feed", ());
        let (store_id, head, purged_through) = row.one(&self.db).await?;
        Ok(FeedPosition { store_id, head, purged_through })
    }

    async fn changes(&self, after: Seq, limit: usize) -> Result<Vec<Change>> {
        let changes = self.changes_since_added(after, limit).await?;
        Ok(changes.into_iter().map(|(change, _)| change).collect())
    }

    async fn changes_since_added(&self, after: Seq, limit: usize) -> Result<Vec<(Change, Seq)>> {
        let rows = query(
            "SELECT {packed: seq, text source, text source_id, body, changed_at, added_seq} FROM (
                 SELECT seq, source, source_id, body, changed_at, added_seq
                 FROM iwant_listings WHERE seq > $1 ORDER BY seq LIMIT $2) AS page",
            (after, limit),
        );
        let change = |(seq, source, source_id, listing, changed_at, added)| {
            let changed_at = Timestamp::from_unix_millis(changed_at);
            (Change { seq, source, source_id, listing, changed_at }, added)
        };
        let mut changes = rows.unpack(&self.db, change).await?;
        changes.sort_unstable_by_key(|(change, _)| change.seq);
        Ok(changes)
    }

    async fn changed_at(&self, seq: Seq) -> Result<Option<Timestamp>> {
        let row = query(
            "SELECT changed_at FROM iwant_feed_times WHERE head >= $1 ORDER BY head LIMIT 1",
            (seq,),
        );
        Ok(row.optional(&self.db).await?.map(|(changed_at,)| changed_at))
    }
}

#[async_trait]
impl ListingLookup for SqlStore {
    async fn listing(&self, source: &str, source_id: &str) -> Result<Option<Listing>> {
        let row = query(
            "SELECT body FROM iwant_listings WHERE source = $1 AND source_id = $2 AND hash IS NOT NULL",
            (source, source_id),
        );
        Ok(row.optional(&self.db).await?.map(|(Json(listing),)| listing))
    }

    async fn listings_with_history(
        &self,
        keys: &[ListingKey],
    ) -> Result<Vec<Option<(Listing, Option<History>)>>> {
        let rows = query(
            "WITH wanted (place, source, source_id) AS ({rows})
             SELECT {packed: place, body, added_seq, cheaper_seq, restocked_seq, seq, changed_at}
             FROM wanted CROSS JOIN iwant_listings l
             WHERE l.source = wanted.source AND l.source_id = wanted.source_id AND hash IS NOT NULL",
            (),
        )
        .rows(keys.iter().enumerate().map(|(place, key)| (place, &key.source, &key.source_id)));
        let rows: Vec<(usize, _, _, _, _, _, _)> = rows.unpack(&self.db, identity).await?;
        let mut found = vec![None; keys.len()];
        for (place, listing, added, cheaper, restocked, changed, changed_at) in rows {
            let changed_at = Timestamp::from_unix_millis(changed_at);
            found[place] =
                Some((listing, Some(History { added, cheaper, restocked, changed, changed_at })));
        }
        Ok(found)
    }

    async fn may_return(&self, source: &str, source_id: &str) -> Result<bool> {
        let dropped = query(
            "SELECT changed_at, every_s, confirmed_at FROM iwant_listings l
             JOIN iwant_scheduled_feeds f ON f.source = l.source
             LEFT JOIN iwant_imports i ON i.source = l.source
             WHERE l.source = $1 AND source_id = $2 AND hash IS NULL",
            (source, source_id),
        );
        let dropped: Option<(Timestamp, u64, Option<Timestamp>)> =
            dropped.optional(&self.db).await?;
        Ok(dropped.is_some_and(|(dropped_at, every_s, confirmed_at)| {
            confirmed_at < Some(dropped_at + Duration::from_secs(every_s.saturating_mul(2).max(30)))
        }))
    }

    async fn listing_by_url(&self, url: &str) -> Result<Option<SourcedListing>> {
        // SQLite's index is in runs of positions, and each run that has listings is probed.
        // The concatenation keeps a planner from walking the whole catalogue in that order.
        let row = query(
            "{sqlite: WITH RECURSIVE runs (run) AS (
                 SELECT min(seq) >> 16 FROM iwant_listings
                 UNION ALL
                 SELECT (SELECT min(seq) FROM iwant_listings WHERE seq >= (run + 1) << 16) >> 16
                 FROM runs WHERE run IS NOT NULL)}
             SELECT source, body FROM iwant_listings
             WHERE url_hash = $1 {sqlite: AND seq >> 16 IN runs}
             ORDER BY source || '', source_id LIMIT 1",
            (digest(url.as_bytes()),),
        );
        let found = row.optional(&self.db).await?;
        let found = found.map(|(source, Json(listing))| SourcedListing { source, listing });
        Ok(found.filter(|found| found.listing.url.as_deref() == Some(url)))
    }
}

#[async_trait]
impl ListingStore for SqlStore {
    async fn upsert_listings(
        &self,
        source: &str,
        listings: &[Listing],
        now: Timestamp,
    ) -> Result<Upserted> {
        // Comparing takes no lock, and is repeated only if another writer came between.
        let batch = incoming(listings, now).await?;
        let compared_at = self.position().await?.head;
        let mut difference = compare(source, &batch, (&self.db).into()).await?;
        let mut tx = self.db.begin().await?;
        let head = lock_head(&mut tx).await?;
        if head != compared_at {
            difference = compare(source, &batch, (&mut tx).into()).await?;
        }

        write(&mut tx, source, &difference.changed, head, now).await?;
        reschedule(&mut tx, source, &difference.rescheduled).await?;
        let count = query(
            "INSERT INTO iwant_sources AS old (name, listings, retrieved_at) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET listings = old.listings + $2, retrieved_at = $3
             WHERE $2 > 0 OR old.retrieved_at <> $3",
            (source, difference.counts.added, now),
        );
        count.execute(&mut tx).await?;
        tx.commit().await.map(|()| difference.counts)
    }

    async fn compare_listings(
        &self,
        source: &str,
        listings: &[Listing],
    ) -> Result<(Upserted, Vec<usize>)> {
        let batch = incoming(listings, Timestamp::MAX).await?;
        let difference = compare(source, &batch, (&self.db).into()).await?;
        Ok((difference.counts, difference.changed.iter().map(|new| new.place).collect()))
    }

    async fn delete_listings(
        &self,
        source: &str,
        source_ids: &[String],
        now: Timestamp,
    ) -> Result<u64> {
        let mut tx = self.db.begin().await?;
        let head = lock_head(&mut tx).await?;
        let present = query(
            "SELECT seq FROM iwant_listings
             WHERE source = $1 AND source_id {in_rows} AND hash IS NOT NULL",
            (source,),
        )
        .rows(source_ids.iter().map(|id| (id,)));
        let mut present: Vec<(Seq,)> = present.all(&mut tx).await?;
        present.sort_unstable();
        present.dedup();
        let bury = query(
            "WITH gone (old_seq, new_seq) AS ({rows})
             UPDATE iwant_listings SET seq = new_seq, changed_at = $1,
                 body = NULL, hash = NULL, url_hash = NULL, sale_changes_at = NULL
             FROM gone WHERE seq = old_seq",
            (now,),
        )
        .rows(present.iter().zip(head + 1..).map(|((old_seq,), new_seq)| (old_seq, new_seq)));
        let deleted = bury.execute(&mut tx).await?;
        advance_head(&mut tx, deleted, now).await?;
        let count = "UPDATE iwant_sources SET listings = listings - $2 WHERE name = $1";
        query(count, (source, deleted)).execute(&mut tx).await?;
        tx.commit().await.map(|()| deleted)
    }

    async fn listings(
        &self,
        source: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Listing>> {
        let rows = query(
            "SELECT body FROM iwant_listings
             WHERE source = $1 AND source_id > $2 AND hash IS NOT NULL ORDER BY source_id LIMIT $3",
            (source, after.unwrap_or_default(), limit),
        );
        Ok(rows.all(&self.db).await?.into_iter().map(|(Json(listing),)| listing).collect())
    }

    async fn sources(&self) -> Result<Vec<SourceSummary>> {
        let rows =
            query("SELECT name, listings, retrieved_at FROM iwant_sources ORDER BY name", ());
        let source =
            |(name, listings, retrieved_at)| SourceSummary { name, listings, retrieved_at };
        Ok(rows.all(&self.db).await?.into_iter().map(source).collect())
    }

    async fn purge_tombstones(&self, before: Timestamp) -> Result<u64> {
        let mut tx = self.db.begin().await?;
        lock_head(&mut tx).await?;
        let purge = query(
            "DELETE FROM iwant_listings WHERE seq IN
                 (SELECT seq FROM iwant_listings WHERE hash IS NULL AND changed_at < $1 LIMIT $2)
             RETURNING seq",
            (before, PURGE_ROWS),
        );
        let purged: Vec<(Seq,)> = purge.all(&mut tx).await?;
        if let Some(&latest) = purged.iter().max() {
            let mark = "UPDATE iwant_feed SET purged_through = $1 WHERE purged_through < $1";
            query(mark, latest).execute(&mut tx).await?;
        }
        // The latest of the old times stays, for the followers that have seen all up to then.
        let forget = query(
            "DELETE FROM iwant_feed_times WHERE head < (
                 SELECT MAX(head) FROM (SELECT * FROM iwant_feed_times ORDER BY head LIMIT $2) AS oldest
                 WHERE changed_at < $1)",
            (before, 100 * PURGE_ROWS),
        );
        forget.execute(&mut tx).await?;
        tx.commit().await.map(|()| purged.len() as u64)
    }
}
