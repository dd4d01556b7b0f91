//! A marketplace's own catalogue and search in place of our index, through a search, a watch and
//! an interest.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, ensure};
use async_trait::async_trait;
use iwant_app::{App, ManualClock, Role, Settings};
use iwant_client::Client;
use iwant_core::watch::{NewWatch, Notify};
use iwant_core::{Amount, Currency, Demand, Listing};
use iwant_match::{Candidates, SourceQuery, SupplySource};
use iwant_store::listings::{Change, ChangeFeed, FeedPosition, ListingLookup, Seq, SourcedListing};
use tokio::net::TcpListener;

const NAME: &str = "market";

/// Stands for a table of adverts, each with the number of its latest change.
#[derive(Default)]
struct Market(Mutex<Vec<Change>>);

impl Market {
    fn adverts(&self) -> MutexGuard<'_, Vec<Change>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listings(&self) -> Vec<Listing> {
        self.adverts().iter().filter_map(|advert| advert.listing.clone()).collect()
    }

    fn publish(&self, id: &str, title: &str) {
        let mut listing = Listing::new(id, title, Amount(25_000), Currency::EUR);
        listing.seller = Some("seller-1".into());
        let mut adverts = self.adverts();
        let (seq, changed_at) = (adverts.len() as Seq + 1, SystemTime::now().into());
        adverts.push(Change {
            seq,
            source: NAME.into(),
            source_id: id.into(),
            listing: Some(listing),
            changed_at,
        });
    }
}

/// Search. Rough candidates will do: iwant applies the rules, the score and the order.
#[async_trait]
impl SupplySource for Market {
    fn name(&self) -> &str {
        NAME
    }

    async fn search(&self, query: &SourceQuery) -> iwant_core::Result<Candidates> {
        let mut listings = self.listings();
        listings.retain(|listing| query.words.split(' ').any(|word| listing.title.contains(word)));
        Ok(listings.into())
    }
}

/// Single listings, for pages and interests.
#[async_trait]
impl ListingLookup for Market {
    async fn listing(&self, source: &str, id: &str) -> iwant_store::Result<Option<Listing>> {
        Ok(self.listings().into_iter().find(|listing| source == NAME && listing.source_id == id))
    }

    async fn listing_by_url(&self, url: &str) -> iwant_store::Result<Option<SourcedListing>> {
        let listing =
            self.listings().into_iter().find(|listing| listing.url.as_deref() == Some(url));
        Ok(listing.map(|listing| SourcedListing { source: NAME.into(), listing }))
    }
}

/// What changed, for watches.
#[async_trait]
impl ChangeFeed for Market {
    async fn position(&self) -> iwant_store::Result<FeedPosition> {
        Ok(FeedPosition {
            store_id: NAME.into(),
            head: self.adverts().len() as Seq,
            purged_through: 0,
        })
    }

    async fn changes(&self, after: Seq, limit: usize) -> iwant_store::Result<Vec<Change>> {
        Ok(self.adverts().iter().filter(|advert| advert.seq > after).take(limit).cloned().collect())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let (folder, listener) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0").await?);
    let address = format!("http://{}", listener.local_addr()?);
    let mut settings = Settings::default();
    settings.data_dir = folder.path().into();
    settings.public_url = Some(address.parse()?);
    // A clock that we move spares us the wait for a watch's next check.
    let (market, clock) =
        (Arc::new(Market::default()), Arc::new(ManualClock::new(SystemTime::now().into())));
    let app = App::builder(settings).catalogue(market.clone()).clock(clock.clone()).build().await?;
    app.add_seller("seller-1", "seller@example.com", true).await?;
    tokio::spawn(axum::serve(listener, app.router()).into_future());
    let client =
        Client::builder(address).key(app.keys().create("shopper", Role::Agent).await?).build()?;

    market.publish("1", "Steel city bike");
    let found = client.search(Demand::new("city bike")).await?.matches.remove(0);
    println!("Found: {}", found.title);

    let watch = client
        .create_watch(NewWatch::new(Demand::new("cargo trailer"), Notify::poll()))
        .await?
        .watch;
    app.run_once().await?;
    market.publish("2", "Folding cargo trailer");
    clock.advance(Duration::from_hours(2));
    app.run_once().await?;
    let events = client.watch_events(watch.id, None).await?.events;
    println!("The watch saw: {}", events[0].body.matches[0].title);
    ensure!(events[0].body.matches[0].source_id == "2");

    let interest = client
        .express_interest(&found.offer_url.context("the seller is not reachable")?, None)
        .await?;
    println!("The buyer confirms at {}", interest.confirm_url.context("no interest was made")?);
    Ok(())
}
