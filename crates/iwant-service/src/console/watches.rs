use std::collections::HashMap;

use iwant_core::watch::{EventRecord, Watch, WatchStatus};
use iwant_core::{Error, EventId, Result, WatchId};
use iwant_store::Owner;
use iwant_store::watches::Number;
use serde_json::{Value, json};
use url::Url;

use super::{Console, PAGE};

/// Of an event's matches, the titles that are shown.
const TITLES: usize = 3;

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
        let names = self.key_names().await?;
        let watches: Vec<_> =
            page.iter().take(PAGE).map(|(_, owner, watch)| view(watch, owner, &names)).collect();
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
            "watch": view(&watch, &owner, &self.key_names().await?),
            "events": page.iter().take(PAGE).map(|(_, event)| event_view(event)).collect::<Vec<_>>(),
            "next": page.get(PAGE).map(|(number, _)| number + 1),
        }))
    }

    /// Sends an event to its webhook again.
    pub async fn redeliver(&self, id: WatchId, event: EventId) -> Result<()> {
        let exists = self
            .watches
            .redeliver(&self.owner_of(id).await?, id, event, self.context.now())
            .await?;
        exists
            .then_some(())
            .ok_or_else(|| Error::not_found("That event is gone, or is not for a webhook."))
    }

    /// Resumes a paused watch, and sends what it missed.
    pub async fn resume(&self, id: WatchId) -> Result<()> {
        let owner = self.owner_of(id).await?;
        Ok(self.watches.resume_watches(&owner, Some(id), self.context.now()).await.map(drop)?)
    }

    async fn owner_of(&self, id: WatchId) -> Result<Owner> {
        self.oversight.watch_owner(id).await?.ok_or_else(no_such_watch)
    }

    async fn key_names(&self) -> Result<HashMap<String, String>> {
        Ok(self.keys.list().await?.into_iter().map(|key| (key.agent, key.name)).collect())
    }
}

fn view(watch: &Watch, owner: &Owner, key_names: &HashMap<String, String>) -> Value {
    let demand = watch.want.demand();
    // The rest of a webhook's URL is often a secret.
    let receiver = watch.notify.url.as_ref().and_then(|url| Url::parse(url).ok());
    json!({
        "id": watch.id,
        "title": demand.title,
        "budget": demand.price_ceiling(),
        "currency": demand.price_currency,
        "agent": key_names.get(&owner.agent).unwrap_or(&owner.agent),
        "receiver": receiver.map(|url| url.origin().ascii_serialization()),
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
