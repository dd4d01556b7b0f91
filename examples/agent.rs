//! An agent that shops with `iwant-client`, over a connection that loses a reply.
//!
//! The client retries what the server calls retryable (§11.2), and its idempotency token keeps the
//! retry from making a second Want (§8.4).

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context as _, Result, ensure};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse as _, Response};
use iwant_app::{App, Role, Settings};
use iwant_client::Client;
use iwant_core::{Amount, Currency, Demand, Listing, Outcome, OutcomeEvent, WantStatus};
use tokio::net::TcpListener;

async fn shop(client: &Client) -> Result<()> {
    let demand = Demand::new("torque wrench").with_budget(Amount(15_000), Currency::USD);
    let created = client.create_want(demand).await?;
    let best = created.matches.iter().flat_map(|page| &page.matches).next().context("no match")?;
    println!("{}: {}", best.title, best.reasons.join("; "));

    let mut purchase = Outcome::new(created.want.id, &best.id, OutcomeEvent::Purchased);
    purchase.value_cents = Some(best.price_cents);
    client.record_outcome(&purchase).await?;
    ensure!(client.get_want(created.want.id).await?.want.status == WantStatus::Fulfilled);
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut settings = Settings::default();
    settings.data_dir = folder.path().into();
    let app = App::builder(settings).build().await?;
    app.upsert_listings(
        "shop",
        [Listing::new("1", "Click torque wrench", Amount(8999), Currency::USD)],
    )
    .await?;
    app.catch_up().await?;

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = format!("http://{}", listener.local_addr()?);
    tokio::spawn(
        axum::serve(listener, app.router().layer(from_fn(lose_the_first_reply))).into_future(),
    );

    let key = app.keys().create("shopper", Role::Agent).await?;
    shop(&Client::builder(address).key(key).build()?).await
}

async fn lose_the_first_reply(request: Request, next: Next) -> Response {
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    let reply = next.run(request).await;
    if IS_FIRST.swap(false, Ordering::Relaxed) {
        StatusCode::BAD_GATEWAY.into_response()
    } else {
        reply
    }
}
