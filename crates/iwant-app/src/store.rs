use iwant_match::SupplySource;
use iwant_store::alerts::AlertStore;
use iwant_store::copies::CopyStore;
use iwant_store::feeds::FeedStore;
use iwant_store::hooks::HookStore;
use iwant_store::interests::OfferStore;
use iwant_store::keys::KeyStore;
use iwant_store::listings::{ChangeFeed, ListingLookup};
use iwant_store::meta::{MetaStore, RarityStore};
use iwant_store::oversight::OversightStore;
use iwant_store::reports::ReportStore;
use iwant_store::sessions::SessionStore;
use iwant_store::vectors::VectorStore;
use iwant_store::wants::WantStore;
use iwant_store::watches::StandingWantStore;

/// Defines [`Store`] as the sum of its capabilities, naming each once.
macro_rules! store {
    ($($capability:path,)+) => {
        /// All that the server needs of a database. Whatever implements each of these traits is one.
        ///
        /// A new feature may add to them. [`Capabilities`](crate::Capabilities) asks only for what you use.
        pub trait Store: $($capability +)+ 'static {}

        impl<S: $($capability +)+ 'static> Store for S {}
    };
}

store! {
    AlertStore,
    KeyStore,
    FeedStore,
    HookStore,
    MetaStore,
    OfferStore,
    RarityStore,
    OversightStore,
    ReportStore,
    SessionStore,
    VectorStore,
    WantStore,
    StandingWantStore,
    CopyStore,
}

/// An embedder's own catalogue: its search, its single listings for pages and interests, and its
/// changes for watches. All three must call it by the [`name`](SupplySource::name) of the source.
pub trait OwnCatalogue: SupplySource + ListingLookup + ChangeFeed + 'static {}

impl<C: SupplySource + ListingLookup + ChangeFeed + 'static> OwnCatalogue for C {}
