//! The demo's seller, and made-up buyers who wait for what its catalogue lacks.

use iwant_core::watch::{Notify, Watch};
use iwant_core::{Amount, Currency, Demand, Want, WantId, WatchId};
use iwant_service::watches::SECRET_PURPOSE;
use iwant_store::Owner;
use iwant_store::reports::Thing;
use iwant_store::watches::{IncomingWatch, WatchLimits};
use serde_json::json;

use crate::{App, Base, Grant, Result, Role};

const KEY_NAME: &str = "demo seller";
const SOURCE: &str = "demo-seller";
const LISTING_ID: &str = "microscope-1";
const WANTED: &str = "microscope";
const BUDGETS_IN_DOLLARS: [u64; 12] = [280, 300, 350, 400, 420, 450, 480, 500, 550, 600, 700, 900];
/// Sooner than an agent may ask for, so that nobody has to wait to see the alert.
const CHECK_INTERVAL_SECONDS: u32 = 5;

/// Sets the scene afresh. The buyers are end users of `agent_key`, which so hears their alerts.
pub(super) async fn tour(app: &App, agent_key: &str) -> Result<String> {
    app.delete_listings(SOURCE, &[LISTING_ID.into()]).await?;
    let agent = app.api().identify(agent_key).await?.agent;
    for dollars in BUDGETS_IN_DOLLARS {
        let owner = Owner { agent: agent.clone(), user: Some(format!("buyer with ${dollars}")) };
        add_buyer(app, &owner, Amount(dollars * 100)).await?;
    }
    let key =
        super::kept_key(app, KEY_NAME, Role::Supplier { source: SOURCE.into() }, "seller.key")
            .await?;
    app.keys().set_grant(KEY_NAME, Grant::SeesDemand, true).await?;

    let curl = |route| {
        let link = app.base().context.link(&["v1", "supply", route]);
        format!("curl {link} -H 'Authorization: Bearer {key}'")
    };
    let (demand, listings) = (curl("demand"), curl("listings"));
    let draft = json!({"title": "Binocular microscope, 1000x"});
    let listing = json!({
        "source_id": LISTING_ID, "title": draft["title"], "price_cents": 50_000, "price_currency": "USD",
    });
    let batch = json!({"listings": [listing]});
    Ok(format!(
        "Be a seller, with a key that has its own tools over MCP too. See what buyers are waiting for, try a\n\
         draft, and list it. `iwant listen` then shows the alerts of those who can afford it:\n\n\
         {demand}\n{demand} -d '{draft}'\n{listings} -d '{batch}'"
    ))
}

/// Gives a buyer a new watch. One from an earlier start would not announce the listing again.
async fn add_buyer(app: &App, owner: &Owner, budget: Amount) -> Result<()> {
    let Base { settings, store, context, .. } = app.base();
    let (mut demand, mut notify, now) = (Demand::new(WANTED), Notify::poll(), context.now());
    demand.price_cents = Some(budget);
    notify.check_interval_seconds = CHECK_INTERVAL_SECONDS;
    let id = WantId::from_random_bytes(context.random.bytes());
    let want = Want::new(id, demand, Currency::USD, now, now + settings.want_lifetime)?;
    let secret = iwant_webhook::new_secret(context.random.bytes());
    let watch = IncomingWatch {
        thing: Thing { kind: WANTED.into(), wording: WANTED.into() },
        watch: Watch::new(WatchId::from_random_bytes(context.random.bytes()), want, notify),
        host: None,
        secret: context.vault.seal(SECRET_PURPOSE, secret.as_bytes()),
        head: store.position().await?.head,
    };
    store.delete_owner(owner).await?;
    store.create_watch(owner, &watch, None, WatchLimits { own: 1, total: u32::MAX }).await?;
    Ok(())
}
