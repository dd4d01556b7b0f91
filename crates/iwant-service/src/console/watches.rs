use std::collections::HashMap;
use std::time::Duration;

use iwant_core::watch::{EventRecord, Watch, WatchStatus};
use iwant_core::{Error, ErrorKind, EventId, Result, Timestamp, WatchId};
use iwant_store::Owner;
use iwant_store::keys::Key;
use iwant_store::watches::Number;
use serde_json::{Value, json};
use url::Url;

use super::{Console, PAGE};

/// Of an event's matches, the titles that are shown.
const TITLES: usize = 3;
/// The same press of a button within this time is a double click.
const REPEAT_TIME: Duration = Duration::from_mins(1);

impl Console {
    /// How many watches have each status that any has.
    pub async fn watch_counts(&self) -> Result<HashMap<WatchStatus, u64>> {
        Ok(self.oversight.watch_counts(self.context.now()).await?.into_iter().collect())
    }

    /// A page of all agents' watches, newest first.
    pub async fn watches(
        &self,
        status: Option<WatchStatus>,
        before: Option<Number>,
    ) -> Result<Value> {
        let (before, now) = (before.unwrap_or(Number::MAX), self.context.now());
        let page = self.oversight.all_watches(status, before, PAGE + 1, now).await?;
        let shown: Vec<_> =
            page.iter().take(PAGE).map(|(_, owner, watch)| (owner, watch)).collect();
        let watches = self.views(&shown).await?;
        Ok(json!({"watches": watches, "next": page.get(PAGE).map(|(number, ..)| number + 1)}))
    }

    /// A watch, and a page of its events, newest first.
    pub async fn watch(&self, id: WatchId, before: Option<Number>) -> Result<Value> {
        let owner = self.owner_of(id).await?;
        let watch =
            self.watches.watch(&owner, id, self.context.now()).await?.ok_or_else(no_such_watch)?;
        let page =
            self.watches.watch_events(&owner, id, before.unwrap_or(Number::MAX), PAGE + 1).await?;
        Ok(json!({
            "watch": self.views(&[(&owner, &watch)]).await?.pop(),
            "events": page.iter().take(PAGE).map(|(_, event)| event_view(event)).collect::<Vec<_>>(),
            "next": page.get(PAGE).map(|(number, _)| number + 1),
        }))
    }

    /// Sends an event to its webhook again, once for each `press` of the button.
    pub async fn redeliver(&self, id: WatchId, event: EventId, press: &str) -> Result<()> {
        let (owner, now) = (self.wanting_owner(id).await?, self.context.now());
        let once = self.secrets.quota("redelivery", &format!("{event} {press}"), 1, REPEAT_TIME);
        let is_repeat = self.offers.use_quotas(&[once], &[], now).await?.is_some();
        let exists = is_repeat || self.watches.redeliver(&owner, id, event, now).await?;
        exists
            .then_some(())
            .ok_or_else(|| Error::not_found("That event is gone, or is not for a webhook."))
    }

    /// Resumes a paused watch, and sends what it missed.
    pub async fn resume(&self, id: WatchId) -> Result<()> {
        let owner = self.wanting_owner(id).await?;
        Ok(self.watches.resume_watches(&owner, Some(id), self.context.now()).await.map(drop)?)
    }

    async fn owner_of(&self, id: WatchId) -> Result<Owner> {
        self.oversight.watch_owner(id).await?.ok_or_else(no_such_watch)
    }

    async fn wanting_owner(&self, id: WatchId) -> Result<Owner> {
        let owner = self.owner_of(id).await?;
        let watch =
            self.watches.watch(&owner, id, self.context.now()).await?.ok_or_else(no_such_watch)?;
        let is_wanted = is_wanted(&watch, self.keys_by_agent().await?.get(&owner.agent));
        let refusal = "Nothing is sent for a watch that is cancelled, or whose key is revoked.";
        is_wanted.then_some(owner).ok_or_else(|| Error::new(ErrorKind::InvalidRequest, refusal))
    }

    async fn keys_by_agent(&self) -> Result<HashMap<String, Key>> {
        Ok(self.keys.list().await?.into_iter().map(|key| (key.agent.clone(), key)).collect())
    }

    async fn views(&self, watches: &[(&Owner, &Watch)]) -> Result<Vec<Value>> {
        let (keys, ids) = (
            self.keys_by_agent().await?,
            Vec::from_iter(watches.iter().map(|(_, watch)| watch.id)),
        );
        let failing: HashMap<_, _> =
            self.oversight.failing_watches(&ids, self.context.now()).await?.into_iter().collect();
        Ok(watches
            .iter()
            .map(|(owner, watch)| {
                view(watch, owner, keys.get(&owner.agent), failing.get(&watch.id))
            })
            .collect())
    }
}

/// Whether anybody still wants a watch's events.
fn is_wanted(watch: &Watch, key: Option<&Key>) -> bool {
    watch.status != WatchStatus::Cancelled && key.is_none_or(|key| key.revoked_at.is_none())
}

fn view(
    watch: &Watch,
    owner: &Owner,
    key: Option<&Key>,
    failing_since: Option<&Timestamp>,
) -> Value {
    let demand = watch.want.demand();
    // The rest of a webhook's URL is often a secret.
    let receiver = watch.notify.url.as_ref().and_then(|url| Url::parse(url).ok());
    json!({
        "id": watch.id,
        "title": demand.title,
        "budget": demand.price_ceiling(),
        "currency": demand.price_currency,
        "agent": key.map_or(&owner.agent, |key| &key.name),
        "is_revoked": key.is_some_and(|key| key.revoked_at.is_some()),
        "is_wanted": is_wanted(watch, key),
        "failing_since": failing_since,
        "receiver": receiver.map(|url| url.origin().ascii_serialization()),
        "transport": watch.notify.transport,
        "status": watch.status,
        "pause_reason": watch.pause_reason,
        "created_at": watch.created_at,
        "checked_at": watch.last_checked_at,
        "expires_at": watch.want.expires_at,
    })
}

fn event_view(
    EventRecord { body, attempts, delivery, next_attempt_at, .. }: &EventRecord,
) -> Value {
    json!({
        "id": body.event_id,
        "at": body.generated_at,
        "is_test": body.is_test,
        "reason": body.reason,
        "match_count": body.new_match_count,
        "titles": body.matches.iter().take(TITLES).map(|shown| &shown.title).collect::<Vec<_>>(),
        "delivery": delivery,
        "attempts": attempts,
        "next_attempt_at": next_attempt_at,
    })
}

fn no_such_watch() -> Error {
    Error::not_found("There is no such watch. Its owner may have deleted it.")
}
