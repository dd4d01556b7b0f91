//! Standing Wants (§16).

use iwant_core::watch::{CreatedWatch, EventPage, NewWatch, Watch, WatchPage};
use iwant_core::{Amount, EventId, WatchId};
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::retry::Repeat::{Harmful, Harmless};
use crate::wire::new_token;
use crate::{Client, Result};

impl Client {
    /// Creates a watch. Keep its `webhook_secret`, which is shown once.
    ///
    /// If that one reply was lost on the way, the secret is rotated and the new one returned. With
    /// a `client_token` of your own it is not, because you may hold the secret from an earlier call.
    pub async fn create_watch(&self, mut watch: NewWatch) -> Result<CreatedWatch> {
        let is_first_call = watch.client_token.is_none();
        watch.client_token.get_or_insert_with(new_token);
        let mut created: CreatedWatch = self.tool("demand.create_watch", Harmless, &watch).await?;
        if is_first_call && created.webhook_secret.is_none() && watch.notify.url.is_some() {
            created.webhook_secret = Some(self.rotate_watch_secret(created.watch.id).await?);
        }
        Ok(created)
    }

    /// A page of the caller's watches: the first, or the one that a `next_cursor` names.
    pub async fn list_watches(&self, cursor: Option<&str>) -> Result<WatchPage> {
        let arguments = cursor.map_or(json!({}), |cursor| json!({"cursor": cursor}));
        self.tool("demand.list_watches", Harmless, &arguments).await
    }

    /// Ends a watch.
    pub async fn cancel_watch(&self, id: WatchId) -> Result<()> {
        self.tool::<IgnoredAny>("demand.cancel_watch", Harmless, &named(id)).await.map(drop)
    }

    /// Returns a new signing secret for a watch. The old one stops working at once.
    pub async fn rotate_watch_secret(&self, id: WatchId) -> Result<String> {
        #[derive(Deserialize)]
        struct Rotated {
            webhook_secret: String,
        }

        let (route, watch) = ((Method::POST, "watches/{watch_id}/rotate-secret"), named(id));
        let rotated: Rotated =
            self.route("demand.rotate_watch_secret", route, Harmless, watch).await?;
        Ok(rotated.webhook_secret)
    }

    /// Reads a watch. This call and all below are iwant's own.
    pub async fn get_watch(&self, id: WatchId) -> Result<Watch> {
        self.on_watch("demand.get_watch", named(id)).await
    }

    /// Changes a watch's budget, in its own currency. What it now covers is announced.
    pub async fn set_watch_budget(&self, id: WatchId, budget: Amount) -> Result<Watch> {
        self.on_watch("demand.set_watch_budget", json!({"watch_id": id, "price_cents": budget}))
            .await
    }

    /// Holds back a watch's matches until it is resumed.
    pub async fn pause_watch(&self, id: WatchId) -> Result<Watch> {
        self.on_watch("demand.pause_watch", named(id)).await
    }

    /// Resumes a paused watch, which is then sent what it missed.
    pub async fn resume_watch(&self, id: WatchId) -> Result<Watch> {
        self.on_watch("demand.resume_watch", named(id)).await
    }

    /// Resumes all of the caller's paused watches, and returns how many there were.
    pub async fn resume_watches(&self) -> Result<u64> {
        #[derive(Deserialize)]
        struct Resumed {
            resumed: u64,
        }

        let route = (Method::POST, "watches/resume");
        Ok(self
            .route::<Resumed>("demand.resume_watches", route, Harmless, json!({}))
            .await?
            .resumed)
    }

    /// The events after `cursor`, oldest first, of one watch or of all. Keep the page's
    /// `next_cursor` to ask later what has happened since.
    pub async fn events(&self, id: Option<WatchId>, cursor: Option<&str>) -> Result<EventPage> {
        let arguments = json!({"watch_id": id, "cursor": cursor});
        self.route("demand.list_events", (Method::GET, "events"), Harmless, arguments).await
    }

    /// A page of a watch's events, newest first.
    pub async fn watch_events(&self, id: WatchId, cursor: Option<&str>) -> Result<EventPage> {
        let route = (Method::GET, "watches/{watch_id}/events");
        let arguments = json!({"watch_id": id, "cursor": cursor});
        self.route("demand.list_watch_events", route, Harmless, arguments).await
    }

    /// Has an event sent to its watch's webhook again.
    pub async fn redeliver_event(&self, watch: WatchId, event: EventId) -> Result<()> {
        let route = (Method::POST, "watches/{watch_id}/events/{event_id}/redeliver");
        let arguments = json!({"watch_id": watch, "event_id": event});
        self.route::<IgnoredAny>("demand.redeliver_event", route, Harmless, arguments)
            .await
            .map(drop)
    }

    /// Has an event without matches sent to a watch's webhook, and returns its id.
    pub async fn test_watch(&self, id: WatchId) -> Result<EventId> {
        #[derive(Deserialize)]
        struct Queued {
            event_id: EventId,
        }

        let route = (Method::POST, "watches/{watch_id}/test");
        Ok(self.route::<Queued>("demand.test_watch", route, Harmful, named(id)).await?.event_id)
    }

    async fn on_watch(&self, tool: &str, arguments: Value) -> Result<Watch> {
        #[derive(Deserialize)]
        struct OneWatch {
            watch: Watch,
        }

        Ok(self.tool::<OneWatch>(tool, Harmless, &arguments).await?.watch)
    }
}

fn named(id: WatchId) -> Value {
    json!({"watch_id": id})
}
