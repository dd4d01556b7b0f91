//! What an index records with each commit, to tell later whether it can follow the feed on.

use iwant_core::{Result, Timestamp};
use iwant_store::listings::{ChangeFeed, Seq};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) store_id: String,
    /// The head when the build began. The index never had what was deleted before that.
    began_at: Seq,
    /// The last change that is in the index.
    pub(crate) position: Seq,
    /// When the [furthest](Self::furthest) change was made.
    changed_at: Option<Timestamp>,
}

/// How an index stands to the feed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub(crate) head: Seq,
    /// False for an index of another store, or of a history that this store no longer has.
    pub(crate) is_own: bool,
    /// Also false once deletions that the index has yet to see have left the feed.
    pub(crate) can_follow: bool,
}

impl Stamp {
    /// The stamp of an empty index.
    pub(crate) async fn begin(feed: &dyn ChangeFeed) -> Result<Self> {
        let now = feed.position().await?;
        let stamp = Self { store_id: now.store_id, began_at: now.head, ..Self::default() };
        stamp.moved_to(0, feed).await
    }

    pub(crate) async fn moved_to(mut self, position: Seq, feed: &dyn ChangeFeed) -> Result<Self> {
        self.position = position;
        self.changed_at = self.time_in(feed).await?;
        Ok(self)
    }

    /// Whether the index has had the whole catalogue at some time.
    pub(crate) fn is_built(&self) -> bool {
        self.position >= self.began_at.max(1)
    }

    pub(crate) async fn standing(&self, feed: &dyn ChangeFeed) -> Result<Standing> {
        let now = feed.position().await?;
        let is_own = self.store_id == now.store_id
            && self.furthest() <= now.head
            && self.changed_at == self.time_in(feed).await?;
        let can_follow = is_own && self.furthest() >= now.purged_through;
        Ok(Standing { head: now.head, is_own, can_follow })
    }

    /// The last position of the feed that the index has learnt anything of.
    fn furthest(&self) -> Seq {
        self.position.max(self.began_at)
    }

    async fn time_in(&self, feed: &dyn ChangeFeed) -> Result<Option<Timestamp>> {
        match self.furthest() {
            0 => Ok(None),
            seq => Ok(feed.changed_at(seq).await?),
        }
    }
}
