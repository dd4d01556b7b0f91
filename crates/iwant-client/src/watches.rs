//! Standing Wants (§16).

use iwant_core::WatchId;
use iwant_core::watch::{CreatedWatch, EventPage, NewWatch, WatchPage};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use crate::retry::Repeat::Harmless;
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
        let arguments = json!({"watch_id": id});
        self.tool::<serde::de::IgnoredAny>("demand.cancel_watch", Harmless, &arguments)
            .await
            .map(drop)
    }

    /// Returns a new signing secret for a watch. The old one stops working at once.
    pub async fn rotate_watch_secret(&self, id: WatchId) -> Result<String> {
        #[derive(Deserialize)]
        struct Rotated {
            webhook_secret: String,
        }

        let url = self.addresses.rest(&["watches", &id.to_string(), "rotate-secret"]);
        Ok(self.route::<Rotated>(Method::POST, url).await?.webhook_secret)
    }

    /// The events after `cursor`, oldest first, of one watch or of all. Keep the page's
    /// `next_cursor` to ask later what has happened since. The route is iwant's own.
    pub async fn events(&self, id: Option<WatchId>, cursor: Option<&str>) -> Result<EventPage> {
        let mut url = self.addresses.rest(&["events"]);
        url.query_pairs_mut()
            .extend_pairs(id.map(|id| ("watch_id", id.to_string())))
            .extend_pairs(cursor.map(|cursor| ("cursor", cursor)));
        self.route(Method::GET, url).await
    }

    /// A page of a watch's events, newest first. The route is iwant's own.
    pub async fn watch_events(&self, id: WatchId, cursor: Option<&str>) -> Result<EventPage> {
        let mut url = self.addresses.rest(&["watches", &id.to_string(), "events"]);
        if let Some(cursor) = cursor {
            url.query_pairs_mut().append_pair("cursor", cursor);
        }
        self.route(Method::GET, url).await
    }
}
