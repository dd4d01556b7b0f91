//! Reading events, and asking for deliveries.

use iwant_core::watch::{Event, EventPage, EventType};
use iwant_core::{Error, EventId, Result, WatchId, wire};
use iwant_store::watches::Number;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Paging, WatchName, Watches, cursor_at, page_of};
use crate::Agent;

#[derive(Deserialize, JsonSchema)]
pub(super) struct EventsArguments {
    /// The id of the watch.
    watch_id: WatchId,
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct FeedArguments {
    /// Only the events of this watch.
    watch_id: Option<WatchId>,
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct EventName {
    /// The id of the watch.
    watch_id: WatchId,
    /// The id of one of its events.
    event_id: EventId,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Queued {
    /// Its attempts appear among the watch's events.
    event_id: EventId,
}

impl Watches {
    pub(super) async fn events(
        &self,
        agent: Agent,
        EventsArguments { watch_id, paging }: EventsArguments,
    ) -> Result<EventPage> {
        let (limit, before) = paging.read()?;
        self.owned(&agent.owner, watch_id).await?;
        let events = self.store.watch_events(
            &agent.owner,
            watch_id,
            before.unwrap_or(Number::MAX),
            limit + 1,
        );
        let (events, next) = page_of(events.await?, limit);
        let has_more = next.is_some();
        Ok(EventPage::new(events, next, has_more))
    }

    pub(super) async fn feed(
        &self,
        agent: Agent,
        FeedArguments { watch_id, paging }: FeedArguments,
    ) -> Result<EventPage> {
        let (limit, after) = paging.read()?;
        let after = after.unwrap_or(0);
        if let Some(id) = watch_id {
            self.owned(&agent.owner, id).await?;
        }
        let events = self.store.event_feed(&agent.owner, watch_id, after, limit + 1).await?;
        let end = cursor_at(events.last().map_or(after, |(number, _)| *number));
        let (events, next) = page_of(events, limit);
        let has_more = next.is_some();
        Ok(EventPage::new(events, next.or(Some(end)), has_more))
    }

    pub(super) async fn redeliver(
        &self,
        agent: Agent,
        EventName { watch_id, event_id }: EventName,
    ) -> Result<Queued> {
        if self.owned(&agent.owner, watch_id).await?.notify.url.is_none() {
            return Err(Error::invalid(
                "watch_id",
                "this watch has no webhook; read its events instead",
            ));
        }
        let exists =
            self.store.redeliver(&agent.owner, watch_id, event_id, self.context.now()).await?;
        let missing = "event_id: this watch has no such event of matches. It may be older than events are kept.";
        exists.then_some(Queued { event_id }).ok_or_else(|| Error::not_found(missing))
    }

    pub(super) async fn test(
        &self,
        agent: Agent,
        WatchName { watch_id }: WatchName,
    ) -> Result<Queued> {
        let watch = self.running(&agent, watch_id).await?;
        let mut event = Event::new(EventType::Matches, self.event_id(), &watch, self.context.now());
        event.is_test = true;
        self.store.add_test_event(&agent.owner, &event).await?;
        Ok(Queued { event_id: event.event_id })
    }
}
