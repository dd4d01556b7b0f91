//! A marketplace's own backend writes its listings, under a key for one source.

use std::fmt;
use std::sync::Arc;

use iwant_core::text::excerpt;
use iwant_core::{Error, Listing, Result, Timestamp, wire};
use iwant_store::copies::CopyStore;
use iwant_store::listings::ListingStore;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::operation::{Effect, Method, Operation};
use crate::{Clock, Supplier};

/// Listings in one transaction, so that other writers get their turn within a large batch.
const WRITTEN_AT_ONCE: usize = 2000;
const REJECTIONS_SHOWN: usize = 100;

/// The operations of the push API.
pub struct Push {
    clock: Arc<dyn Clock>,
    listings: Arc<dyn ListingStore>,
    copies: Arc<dyn CopyStore>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpsertListings {
    /// Each replaces the listing with its source_id. Of two with one id, the later wins.
    #[schemars(with = "Vec<Listing>")]
    listings: Vec<Value>,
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
    source_ids: Vec<SourceId>,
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

impl Push {
    /// The push API on these stores.
    pub fn new(
        clock: Arc<dyn Clock>,
        listings: Arc<dyn ListingStore>,
        copies: Arc<dyn CopyStore>,
    ) -> Self {
        Self { clock, listings, copies }
    }

    /// Its operations.
    pub fn operations(self: &Arc<Self>) -> [Operation; 2] {
        let upsert = "Adds or replaces listings in the source that the key is for. Safe to repeat. Example: \
            {\"listings\": [{\"source_id\": \"1\", \"title\": \"Hand saw\", \"price_cents\": 1250, \"price_currency\": \"EUR\"}]}";
        let delete = "Removes listings from the source that the key is for. Safe to repeat. Example: \
            {\"source_ids\": [\"1\"], \"purge\": true}";
        [
            Operation::new("supply.upsert", upsert, self, Self::upsert)
                .route(Method::Post, "/supply/listings")
                .batch(),
            Operation::new("supply.delete", delete, self, Self::delete)
                .route(Method::Post, "/supply/listings/delete")
                .effect(Effect::Destroys)
                .batch(),
        ]
    }

    async fn upsert(
        &self,
        Supplier { source }: Supplier,
        batch: UpsertListings,
    ) -> Result<UpsertedListings> {
        let now = self.clock.now();
        let checking = tokio::task::spawn_blocking(move || check(batch.listings, now));
        let (listings, mut reply) = checking.await.map_err(Error::internal)?;
        for part in listings.chunks(WRITTEN_AT_ONCE) {
            let counts = self.listings.upsert_listings(&source, part, now).await?;
            reply.added += counts.added;
            reply.changed += counts.changed;
            reply.unchanged += counts.unchanged;
        }
        Ok(reply)
    }

    async fn delete(
        &self,
        Supplier { source }: Supplier,
        batch: DeleteListings,
    ) -> Result<DeletedListings> {
        let text = |id| match id {
            SourceId::Text(text) => text.trim().to_owned(),
            SourceId::Number(number) => number.to_string(),
        };
        let ids: Vec<_> = batch.source_ids.into_iter().map(text).collect();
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

/// The listings that are fit to store, and a reply that names the others.
fn check(batch: Vec<Value>, now: Timestamp) -> (Vec<Listing>, UpsertedListings) {
    let (mut listings, mut reply) = (Vec::new(), UpsertedListings::default());
    for (index, given) in batch.into_iter().enumerate() {
        let listing = wire::with_paths::<Listing, _>(&given).map_err(|error| error.to_string());
        match listing
            .and_then(|listing| listing.cleaned().map_err(|error| error.message().to_owned()))
        {
            Ok(mut listing) => {
                listing.advance_to(now);
                listings.push(listing);
            }
            Err(message) => {
                reply.rejected += 1;
                if reply.rejections.len() < REJECTIONS_SHOWN {
                    let source_id = given["source_id"].as_str().map(|id| excerpt(id, 256));
                    reply.rejections.push(Rejection {
                        index,
                        source_id,
                        message: excerpt(&message, 300),
                    });
                }
            }
        }
    }
    (listings, reply)
}

impl fmt::Debug for Push {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Push").finish_non_exhaustive()
    }
}
