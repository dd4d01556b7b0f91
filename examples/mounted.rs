//! Mounts iwant under `/demand` in a shop's own axum service, which keeps its own database pool,
//! migrations, TLS provider and tokens.

use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use axum::Router;
use axum::routing::get;
use iwant_app::{App, Authenticator, Identity, Settings};
use iwant_client::Client;
use iwant_core::{Amount, Currency, Demand, Listing};
use iwant_store_sql::SqlStore;
use sqlx::migrate::Migrator;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePool};
use tokio::net::TcpListener;

/// The tokens that the shop already gives out.
struct ShopTokens(SqlitePool);

#[async_trait]
impl Authenticator for ShopTokens {
    async fn authenticate(&self, token: &str) -> iwant_core::Result<Option<Identity>> {
        let query = sqlx::query_scalar("SELECT partner FROM tokens WHERE token = ?").bind(token);
        let partner: Option<String> =
            query.fetch_optional(&self.0).await.map_err(iwant_core::Error::unavailable)?;
        Ok(partner.map(Identity::agent))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    // What the shop has already. iwant touches neither its TLS provider nor its migrations' table.
    #[allow(deprecated, reason = "any provider will do here")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let folder = tempfile::tempdir()?;
    let database = SqliteConnectOptions::new().filename(folder.path().join("shop.db"));
    let pool = SqlitePool::connect_with(database.create_if_missing(true)).await?;
    let migrations =
        Migrator::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("migrations")).await?;
    migrations.run(&pool).await?;
    let shop = Router::new().route("/", get("Welcome to the shop"));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = format!("http://{}/demand", listener.local_addr()?);

    // Mounting iwant.
    let mut settings = Settings::default();
    settings.data_dir = folder.path().join("iwant");
    settings.public_url = Some(address.parse()?);
    let app = App::builder(settings)
        .store(SqlStore::from_sqlite_pool(pool.clone()).await?)
        .authenticator(ShopTokens(pool.clone()))
        .build()
        .await?;
    let service = shop.nest("/demand", app.router());
    tokio::spawn(
        axum::serve(listener, service.into_make_service_with_connect_info::<SocketAddr>())
            .into_future(),
    );
    let worker = app.clone();
    tokio::spawn(async move { worker.run(std::future::pending()).await });

    // The shop lists a saw, and a partner's agent finds it with the shop's own token.
    app.upsert_listings("shop", [Listing::new("1", "Hand saw", Amount(1299), Currency::USD)])
        .await?;
    app.catch_up().await?;
    sqlx::raw_sql("INSERT INTO tokens VALUES ('a-token', 'a-partner')").execute(&pool).await?;
    let found =
        Client::builder(&address).key("a-token").build()?.search(Demand::new("saw")).await?;
    println!("{} at {}", found.matches[0].title, found.matches[0].url);
    ensure!(found.matches[0].url == format!("{address}/offers/shop/1"));
    Ok(migrations.run(&pool).await?)
}
