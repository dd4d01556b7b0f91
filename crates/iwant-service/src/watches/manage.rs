//! Reading, changing, ending, pausing and resuming watches.

use iwant_core::watch::{EventType, Watch, WatchPage, WatchStatus};
use iwant_core::{Amount, Error, Result, WatchId, wire};
use iwant_store::watches::Number;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LARGEST_PAGE, Paging, WatchName, Watches, no_such_watch, page_of};
use crate::Agent;
use crate::operation::NoArguments;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListArguments {
    /// Only watches with this status. Without it, all but the cancelled ones.
    status: Option<WatchStatus>,
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct NewBudget {
    /// The id of the watch.
    watch_id: WatchId,
    /// The highest price, in minor units of the watch's currency.
    price_cents: Amount,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct OneWatch {
    watch: Watch,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Cancelled {
    cancelled: bool,
    id: WatchId,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Rotated {
    /// It is shown this once.
    webhook_secret: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Resumed {
    /// How many watches were paused.
    resumed: u64,
}

impl Watches {
    pub(super) async fn list(
        &self,
        agent: Agent,
        ListArguments { status, mut paging }: ListArguments,
    ) -> Result<WatchPage> {
        // The protocol's own clients know no pages, and an agent may have this many watches.
        paging.limit.get_or_insert(LARGEST_PAGE);
        let (limit, before) = paging.read()?;
        let (before, now) = (before.unwrap_or(Number::MAX), self.context.now());
        let (mut watches, next) =
            page_of(self.store.watches(&agent.owner, status, before, limit + 1, now).await?, limit);
        self.add_email_status(&mut watches).await?;
        Ok(WatchPage::new(watches, next))
    }

    pub(super) async fn get(
        &self,
        agent: Agent,
        WatchName { watch_id }: WatchName,
    ) -> Result<OneWatch> {
        let mut watch = self.owned(&agent.owner, watch_id).await?;
        self.add_email_status(std::slice::from_mut(&mut watch)).await?;
        Ok(OneWatch { watch })
    }

    pub(super) async fn cancel(
        &self,
        agent: Agent,
        WatchName { watch_id }: WatchName,
    ) -> Result<Cancelled> {
        let cancelled = self.store.cancel_watch(&agent.owner, watch_id, self.context.now()).await?;
        cancelled.then_some(Cancelled { cancelled, id: watch_id }).ok_or_else(no_such_watch)
    }

    pub(super) async fn rotate(
        &self,
        agent: Agent,
        WatchName { watch_id }: WatchName,
    ) -> Result<Rotated> {
        let (webhook_secret, sealed) = self.new_secret();
        let exists = self.store.rotate_watch_secret(&agent.owner, watch_id, &sealed).await?;
        exists.then_some(Rotated { webhook_secret }).ok_or_else(no_such_watch)
    }

    pub(super) async fn set_budget(
        &self,
        agent: Agent,
        NewBudget { watch_id, price_cents }: NewBudget,
    ) -> Result<OneWatch> {
        let now = self.context.now();
        let want = self.running(&agent, watch_id).await?.want.with_budget(price_cents, now);
        want.demand().validated()?;
        let head = self.changes.position().await?.head;
        self.store.revise_watch(&agent.owner, &want, head).await?;
        self.running(&agent, watch_id).await.map(|watch| OneWatch { watch })
    }

    pub(super) async fn pause(&self, agent: Agent, name: WatchName) -> Result<OneWatch> {
        let watch = self.running(&agent, name.watch_id).await?;
        let notice = self.notice(EventType::Paused, &watch, "Its owner paused it.");
        self.store.pause_watch(&agent.owner, &notice).await?;
        self.get(agent, name).await
    }

    pub(super) async fn resume(&self, agent: Agent, name: WatchName) -> Result<OneWatch> {
        let watch = self.running(&agent, name.watch_id).await?;
        self.store.resume_watches(&agent.owner, Some(watch.id), self.context.now()).await?;
        self.get(agent, name).await
    }

    pub(super) async fn resume_all(&self, agent: Agent, _: NoArguments) -> Result<Resumed> {
        Ok(Resumed {
            resumed: self.store.resume_watches(&agent.owner, None, self.context.now()).await?,
        })
    }

    /// One of the agent's watches that has not ended.
    pub(super) async fn running(&self, agent: &Agent, id: WatchId) -> Result<Watch> {
        let watch = self.owned(&agent.owner, id).await?;
        match watch.status {
            WatchStatus::Active | WatchStatus::Paused => Ok(watch),
            ended => Err(Error::invalid(
                "watch_id",
                format_args!("this watch is {ended}; create a new one"),
            )),
        }
    }
}
