//! A marketplace's own backend writes its listings, under a key for one source.

use std::fmt;
use std::sync::Arc;

use iwant_core::text::excerpt;
use iwant_core::wire::check_count;
use iwant_core::{Error, ErrorKind, Listing, Result, Timestamp, limits, wire};
use iwant_store::copies::CopyStore;
use iwant_store::feeds::FeedStore;
use schemars::JsonSchema;
use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::Writers;
use crate::operation::{Effect, Method, Operation};
use crate::{Clock, Supplier};

/// Listings in one transaction, so that other writers get their turn within a large batch.
const WRITTEN_AT_ONCE: usize = 2000;
const LISTED_AT_ONCE: usize = 200;
const REJECTIONS_SHOWN: usize = 100;
/// As many of the smallest listings as fit in a batch.
const BATCH_ENTRIES: usize = 250_000;

/// The operations of the push API.
pub struct Push {
    clock: Arc<dyn Clock>,
    listings: Arc<dyn FeedStore>,
    copies: Arc<dyn CopyStore>,
    writers: Writers,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpsertListings {
    /// Each replaces the listing with its source_id. Of two with one id, the later wins.
    #[schemars(with = "Vec<Listing>")]
    listings: Entries,
}

/// A batch's entries, each still as its text, so that only a few are ever held as values.
struct Entries(Vec<Box<RawValue>>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(entry) = list.next_element()? {
            if self.0.len() == BATCH_ENTRIES {
                let problem =
                    format_args!("is over the limit of {BATCH_ENTRIES} entries; send it in parts");
                return Err(de::Error::custom(problem));
            }
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[derive(Default, Serialize, JsonSchema)]
struct UpsertedListings {
    /// Listings that the source did not have.
    added: u64,
    /// Listings that differed from what it had.
    changed: u64,
    /// Listings that it had already.
    unchanged: u64,
    /// Listings that were not valid. The others were stored.
    rejected: u64,
    /// The first 100 of those.
    rejections: Vec<Rejection>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Rejection {
    /// Its place in the batch, from 0.
    index: usize,
    /// Its id, if it has one.
    source_id: Option<String>,
    /// The cause and the fix.
    message: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DeleteListings {
    /// The listings to remove. An id that the source does not have is no error.
    #[schemars(with = "Vec<SourceId>")]
    source_ids: Entries,
    /// Also scrubs their copies from stored matches and events, where only ids then remain.
    #[serde(default)]
    purge: bool,
}

/// A listing's id, as it was pushed.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an id must be a string")]
enum SourceId {
    Text(String),
    Number(u64),
}

#[derive(Default, Serialize, JsonSchema)]
struct DeletedListings {
    /// Listings that the source had, and no longer has.
    deleted: u64,
    /// Copies that a purge scrubbed.
    scrubbed: u64,
}

#[derive(Deserialize, JsonSchema)]
struct Page {
    /// Listings in a page. The default is 20.
    #[schemars(range(min = 1, max = LISTED_AT_ONCE))]
    limit: Option<usize>,
    /// The next_cursor of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct OwnListings {
    /// The source that the key is for.
    source: String,
    /// Each as upsert_listings takes it.
    listings: Vec<Listing>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

impl Push {
    /// The push API on these stores.
    pub fn new(
        clock: Arc<dyn Clock>,
        listings: Arc<dyn FeedStore>,
        copies: Arc<dyn CopyStore>,
        writers: Writers,
    ) -> Self {
        Self { clock, listings, copies, writers }
    }

    /// Its operations.
    pub fn operations(self: &Arc<Self>) -> [Operation; 3] {
        let upsert = "Adds or replaces listings in the source that the key is for, each one whole. Buyers find \
            them within seconds. Amounts are in minor units: 1250 is 12.50. Safe to repeat. Example: \
            {\"listings\": [{\"source_id\": \"1\", \"title\": \"Hand saw\", \"price_cents\": 1250, \"price_currency\": \"EUR\"}]}";
        let delete = "Removes listings from the source that the key is for. Safe to repeat. Example: \
            {\"source_ids\": [\"1\"], \"purge\": true}";
        let list = "Lists the listings of the source that the key is for, by source_id. Example: {\"limit\": 5}";
        [
            Operation::new("supply.upsert_listings", upsert, self, Self::upsert)
                .route(Method::Post, "/supply/listings")
                .reaches_outside()
                .batch(),
            Operation::new("supply.remove_listings", delete, self, Self::delete)
                .route(Method::Post, "/supply/listings/delete")
                .effect(Effect::Destroys)
                .batch(),
            Operation::new("supply.list_listings", list, self, Self::list)
                .route(Method::Get, "/supply/listings"),
        ]
    }

    async fn list(&self, Supplier { source }: Supplier, page: Page) -> Result<OwnListings> {
        let limit =
            check_count("limit", page.limit.unwrap_or(limits::DEFAULT_PAGE_SIZE), LISTED_AT_ONCE)?;
        let mut listings =
            self.listings.listings(&source, page.cursor.as_deref(), limit + 1).await?;
        let next_cursor = (listings.len() > limit).then(|| listings[limit - 1].source_id.clone());
        listings.truncate(limit);
        Ok(OwnListings { source, listings, next_cursor })
    }

    async fn upsert(
        &self,
        Supplier { source }: Supplier,
        batch: UpsertListings,
    ) -> Result<UpsertedListings> {
        self.writers.check_push(&source).await?;
        let (now, mut reply) = (self.clock.now(), UpsertedListings::default());
        let mut entries = batch.listings.0.into_iter().enumerate();
        while entries.len() > 0 {
            let part = entries.by_ref().take(WRITTEN_AT_ONCE).collect();
            let checking = tokio::task::spawn_blocking(move || check(part, reply, now));
            let listings;
            (listings, reply) = checking.await.map_err(Error::internal)?;
            if !listings.is_empty() {
                let counts = self.listings.upsert_listings(&source, &listings, now).await?;
                reply.added += counts.added;
                reply.changed += counts.changed;
                reply.unchanged += counts.unchanged;
            }
        }
        Ok(reply)
    }

    async fn delete(
        &self,
        Supplier { source }: Supplier,
        batch: DeleteListings,
    ) -> Result<DeletedListings> {
        // Copies outlive what a feed has dropped, so a purge is for any source.
        if !batch.purge {
            self.writers.check_push(&source).await?;
        }
        let text = |(index, id): (usize, &RawValue)| match parse(id) {
            Ok(SourceId::Text(text)) => Ok(text.trim().to_owned()),
            Ok(SourceId::Number(number)) => Ok(number.to_string()),
            Err(_) => {
                Err(Error::invalid(&format!("source_ids[{index}]"), "an id must be a string"))
            }
        };
        let ids = batch
            .source_ids
            .0
            .iter()
            .map(Box::as_ref)
            .enumerate()
            .map(text)
            .collect::<Result<Vec<_>>>()?;
        let mut reply = DeletedListings::default();
        for part in ids.chunks(WRITTEN_AT_ONCE) {
            reply.deleted += self.listings.delete_listings(&source, part, self.clock.now()).await?;
            if batch.purge {
                reply.scrubbed += self.copies.scrub_listings(&source, part).await?;
            }
        }
        Ok(reply)
    }
}

/// The listings that are fit to store, and the reply with the others named in it.
fn check(
    entries: Vec<(usize, Box<RawValue>)>,
    mut reply: UpsertedListings,
    now: Timestamp,
) -> (Vec<Listing>, UpsertedListings) {
    let mut listings = Vec::new();
    for (index, entry) in entries {
        match parse(&entry).and_then(Listing::cleaned) {
            Ok(mut listing) => {
                listing.advance_to(now);
                listings.push(listing);
            }
            Err(error) => {
                reply.rejected += 1;
                if reply.rejections.len() < REJECTIONS_SHOWN {
                    let given: Value = parse(&entry).unwrap_or_default();
                    let source_id = given["source_id"].as_str().map(|id| excerpt(id, 256));
                    reply.rejections.push(Rejection {
                        index,
                        source_id,
                        message: excerpt(error.message(), 300),
                    });
                }
            }
        }
    }
    (listings, reply)
}

fn parse<T: de::DeserializeOwned>(entry: &RawValue) -> Result<T> {
    let refuse = |message| Error::new(ErrorKind::InvalidParams, message);
    if entry.get().len() > limits::RECORD_BYTES {
        return Err(refuse(format!("it is over the limit of {} MiB", limits::RECORD_BYTES >> 20)));
    }
    let value: Value =
        serde_json::from_str(entry.get()).map_err(|error| refuse(error.to_string()))?;
    wire::with_paths(value).map_err(|error| refuse(error.to_string()))
}

impl fmt::Debug for Push {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Push").finish_non_exhaustive()
    }
}
