//! The search engines that are compared, each set up as its own manual advises.

mod iwant;
mod meilisearch;
mod opensearch;

use reqwest::RequestBuilder;

pub(crate) use self::iwant::Iwant;
pub(crate) use self::meilisearch::Meilisearch;
pub(crate) use self::opensearch::OpenSearch;

/// Results that a search asks for.
const RESULTS: usize = 20;
/// The index that a peer is given. Any of this name is replaced.
const INDEX: &str = "iwant-bench";

/// An engine that has the catalogue.
pub(crate) trait Engine {
    fn name(&self) -> &'static str;

    /// A search for words, under a price.
    fn search(&self, words: &str, ceiling: u64) -> RequestBuilder;

    /// The same with the total and counts by brand, if the engine is set up for them.
    fn search_with_facets(&self, _words: &str, _ceiling: u64) -> Option<RequestBuilder> {
        None
    }

    /// Where a reply has its results, as a JSON pointer.
    fn results_at(&self) -> &'static str;
}
