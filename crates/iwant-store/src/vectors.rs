//! The vectors of texts. They are derived, and kept because they are dear to compute.

use async_trait::async_trait;

use crate::Result;
use crate::listings::Seq;

/// Whose text a vector stands for. A text that is both has a vector for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A listing's.
    Listing,
    /// A Want's.
    Want,
}

/// A vector, and where it stands among the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredVector {
    /// Positions grow in the order of commits, with gaps, and none is used twice. 0 is before the
    /// first. They have nothing to do with those of the change feed.
    pub position: u64,
    /// The hash of its text.
    pub key: u64,
    /// The vector, which is opaque here.
    pub bytes: Vec<u8>,
}

/// The place in a change feed up to which every listing has its vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Embedded {
    /// The feed's [`store_id`](crate::listings::FeedPosition::store_id). In any other feed, as
    /// after a restore, the place means nothing.
    pub store_id: String,
    /// The last change that is done.
    pub through: Seq,
}

/// Keeps vectors under a model's name, a purpose and a key, which is a hash of the text.
#[async_trait]
pub trait VectorStore: Send + Sync {
    /// The model that all processes score with, if there is one.
    async fn model_in_force(&self) -> Result<Option<String>>;

    /// Puts a model in force, or none. No vector is removed.
    async fn set_model_in_force(&self, model: Option<&str>) -> Result<()>;

    /// Those of these keys that have no vector, each once, in their order.
    async fn missing_vectors(
        &self,
        model: &str,
        purpose: Purpose,
        keys: &[u64],
    ) -> Result<Vec<u64>>;

    /// Stores vectors under their keys, and returns how many were new. The first vector under a key
    /// stays. Processors can round differently, so score with what the store has.
    async fn put_vectors(
        &self,
        model: &str,
        purpose: Purpose,
        vectors: &[(u64, Vec<u8>)],
    ) -> Result<u64>;

    /// The vector under each of these keys, in their order.
    async fn vectors(
        &self,
        model: &str,
        purpose: Purpose,
        keys: &[u64],
    ) -> Result<Vec<Option<Vec<u8>>>>;

    /// Up to `limit` vectors whose position is later than `after`, in order. A follower that goes
    /// on from the last one misses none. Followers poll it, so it must be cheap.
    async fn vectors_after(
        &self,
        model: &str,
        purpose: Purpose,
        after: u64,
        limit: usize,
    ) -> Result<Vec<StoredVector>>;

    /// How far a model has got, if it has begun.
    async fn embedded(&self, model: &str) -> Result<Option<Embedded>>;

    /// Records how far a model has got, and returns whether it did. It does not if the model is no
    /// longer in force, or if the same feed is recorded as far already.
    async fn advance_embedded(&self, model: &str, embedded: &Embedded) -> Result<bool>;

    /// Removes how far the models that are not in force had got, and a bounded batch of their
    /// vectors. Returns how many vectors went. While no model is in force, everything stays.
    async fn purge_vectors(&self) -> Result<u64>;
}
