//! A marketplace's own SQL table and search in place of our catalogue and index, through a search,
//! a watch and an interest.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, ensure};
use iwant_app::iwant_core::{self, Timestamp};
use iwant_app::iwant_store::listings::{
    Change, ChangeFeed, FeedPosition, ListingLookup, Seq, SourcedListing,
};
use iwant_app::iwant_store::{self, StoreError};
use iwant_app::{
    Amount, App, Candidates, Currency, Demand, Listing, ManualClock, NewWatch, Notify, Settings,
    SourceQuery, SqlStore, SupplySource, async_trait,
};
use sqlx::Row as _;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePool, SqliteRow};

const NAME: &str = "market";
const ADVERT_PAGES: &str = "https://market.example/adverts/";

struct Market(SqlitePool);

impl Market {
    async fn publish(&self, id: &str, title: &str, category: &str) -> sqlx::Result<()> {
        let sql = "INSERT INTO adverts (id, title, category, price_cents, seller, seq, changed_at)
                   SELECT ?, ?, ?, 25000, 'seller-1', COALESCE(MAX(seq), 0) + 1, unixepoch()
                   FROM adverts";
        sqlx::query(sql).bind(id).bind(title).bind(category).execute(&self.0).await.map(drop)
    }
}

fn listing(advert: &SqliteRow) -> Listing {
    let (id, title): (&str, &str) = (advert.get("id"), advert.get("title"));
    let mut listing = Listing::new(id, title, Amount(advert.get("price_cents")), Currency::EUR);
    listing.url = Some(format!("{ADVERT_PAGES}{id}"));
    listing.seller = advert.get("seller");
    listing
}

fn down(error: sqlx::Error) -> StoreError {
    StoreError::Unavailable(error.into())
}

/// Search, which needs no other trait. iwant applies the rules, the score and the order.
#[async_trait]
impl SupplySource for Market {
    fn name(&self) -> &str {
        NAME
    }

    async fn search(&self, query: &SourceQuery) -> iwant_core::Result<Candidates> {
        let sql = "SELECT * FROM adverts
                   WHERE NOT is_removed AND (category = ?1 OR instr(lower(title), ?1))
                       AND (?2 IS NULL OR price_cents <= ?2)
                   ORDER BY seq DESC LIMIT 500";
        let ceiling = query.rules.price_max.and_then(|most| i64::try_from(most.0).ok());
        let found = sqlx::query(sql).bind(query.words.to_lowercase()).bind(ceiling);
        let adverts = found.fetch_all(&self.0).await.map_err(down)?;
        // Our categories know what a thing is, even if its title does not say.
        Ok(Candidates::vouched(adverts.iter().map(listing).collect()))
    }
}

/// Single listings, for pages and interests.
#[async_trait]
impl ListingLookup for Market {
    async fn listing(&self, source: &str, id: &str) -> iwant_store::Result<Option<Listing>> {
        let advert = sqlx::query("SELECT * FROM adverts WHERE id = ? AND NOT is_removed").bind(id);
        let advert = advert.fetch_optional(&self.0).await.map_err(down)?;
        Ok(advert.as_ref().filter(|_| source == NAME).map(listing))
    }

    async fn listing_by_url(&self, url: &str) -> iwant_store::Result<Option<SourcedListing>> {
        let Some(id) = url.strip_prefix(ADVERT_PAGES) else { return Ok(None) };
        let listing = self.listing(NAME, id).await?;
        Ok(listing.map(|listing| SourcedListing { source: NAME.into(), listing }))
    }
}

/// What changed, so that watches need not search again.
#[async_trait]
impl ChangeFeed for Market {
    async fn position(&self) -> iwant_store::Result<FeedPosition> {
        let head = sqlx::query_scalar("SELECT COALESCE(MAX(seq), 0) FROM adverts");
        let head = head.fetch_one(&self.0).await.map_err(down)?;
        Ok(FeedPosition { store_id: NAME.into(), head, purged_through: 0 })
    }

    async fn changes(&self, after: Seq, limit: usize) -> iwant_store::Result<Vec<Change>> {
        let changed = sqlx::query("SELECT * FROM adverts WHERE seq > ? ORDER BY seq LIMIT ?");
        let changed = changed.bind(after as i64).bind(limit as i64).fetch_all(&self.0);
        let change = |advert: &SqliteRow| Change {
            seq: advert.get("seq"),
            source: NAME.into(),
            source_id: advert.get("id"),
            listing: (!advert.get::<bool, _>("is_removed")).then(|| listing(advert)),
            changed_at: Timestamp::from_unix_millis(advert.get::<i64, _>("changed_at") * 1000),
        };
        Ok(changed.await.map_err(down)?.iter().map(change).collect())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let database = SqliteConnectOptions::new().filename(folder.path().join("market.db"));
    let pool = SqlitePool::connect_with(database.create_if_missing(true)).await?;
    sqlx::raw_sql(include_str!("own_catalogue.sql")).execute(&pool).await?;
    let market = Arc::new(Market(pool.clone()));

    let mut settings = Settings::from_toml("interests.own_hosts = ['market.example']")?;
    settings.data_dir = folder.path().into();
    // A clock that we move spares us the wait for a watch's next check.
    let clock = Arc::new(ManualClock::new(SystemTime::now().into()));
    let app = App::builder(settings)
        .store(SqlStore::from_sqlite_pool(pool).await?)
        .catalogue(market.clone())
        .clock(clock.clone())
        .build()
        .await?;
    app.add_seller("seller-1", "seller@example.com", true).await?;
    let client = app.client("storefront");

    market.publish("1", "Chesterfield, three places", "couch").await?;
    let found = client.search(Demand::new("couch")).await?.matches.pop().context("no couch")?;
    println!("Found: {}", found.title);

    let watch = NewWatch::new(Demand::new("cargo trailer"), Notify::poll());
    let watch = client.create_watch(watch).await?.watch;
    app.run_once().await?;
    market.publish("2", "Folding cargo trailer", "trailer").await?;
    clock.advance(Duration::from_hours(2));
    app.run_once().await?;
    let events = client.watch_events(watch.id, None).await?.events;
    println!("The watch saw: {}", events[0].body.matches[0].title);
    ensure!(events[0].body.matches[0].source_id == "2");

    let offer = found.offer_url.context("the seller is not reachable")?;
    let interest = client.express_interest(&offer, None).await?;
    println!("The buyer confirms at {}", interest.confirm_url.context("no interest was made")?);
    Ok(())
}
