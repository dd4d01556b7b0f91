//! What an index records with each commit, to tell later whether it can follow the feed on.

use iwant_store::listings::{FeedPosition, Seq};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    store_id: String,
    /// The head when the build began. The index never had what was deleted before that.
    began_at: Seq,
    /// The last change that is in the index.
    pub(crate) position: Seq,
}

impl Stamp {
    /// The stamp of an empty index.
    pub(crate) fn begin(feed: &FeedPosition) -> Self {
        Self { store_id: feed.store_id.clone(), began_at: feed.head, position: 0 }
    }

    pub(crate) fn is_of(&self, feed: &FeedPosition) -> bool {
        self.store_id == feed.store_id
    }

    /// False for an index of another store, of this store's future before it was restored, or of a
    /// past whose deletions have left the feed. Read `feed` after the stamp.
    pub(crate) fn can_follow(&self, feed: &FeedPosition) -> bool {
        self.is_of(feed)
            && (feed.purged_through..=feed.head).contains(&self.position.max(self.began_at))
    }
}
